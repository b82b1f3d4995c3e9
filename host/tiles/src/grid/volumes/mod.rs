//! Finite volumes on a line, for fronts: switches on an unknown, diffusion that degenerates, kinks that travel, and shocks.
//!
//! They are only of the second order, but no front can stall them, and each conserves what its equation does.

mod band;
mod diffusion;
mod history;
mod nodes;
mod paths;
mod reconstruction;
mod transport;
mod waves;

use hcpinn_problem::expr::{Interval, Program};

use super::Scheme;
use super::columns::{Columns, run};
use crate::policy::grids::{self, FINEST_AIM, OF_VOLUMES, Pace};
use crate::policy::passes::CONVERGED;
use crate::refinement::{Estimate, Gridded, Level, Pass, Task};
use crate::statement::{InTime, Inputs, Kind, LineForm, Statement};
use crate::work::Ending;
use history::History;

/// The first level's aim. The next is the last difference over this, within so many times less than the last aim.
const FIRST_AIM: f64 = 3e-3;
const UNDER_THE_DIFFERENCE: f64 = 8.0;
const FALLS: [f64; 2] = [1.5, 8.0];
/// With no space, only the aim makes a level finer.
const FALLS_WITH_NO_SPACE: [f64; 2] = [10.0, 10.0];
/// On the first grid, an unknown's range counts as at least this share of its size.
const LEAST_RANGE: f64 = 1e-3;
const MOST_NODES: usize = 1 << 17;

pub struct Volumes<'a> {
    pub statement: &'a Statement,
    pub form: &'a LineForm,
}

/// One solve, on one grid.
#[derive(Clone, Copy)]
struct Setting<'a> {
    statement: &'a Statement,
    form: &'a LineForm,
    task: Task<'a>,
    aim: f64,
    /// The level before, if that reached the end of time. It gives the unknowns their sizes.
    coarser: Option<&'a Level>,
}

impl Setting<'_> {
    fn run(&self, program: &Program, inputs: Inputs) -> Columns {
        run(program, &inputs.columns(self.form.unknowns), self.task.work)
    }

    /// The initial values and rates at some places.
    fn start(&self, places: &[f64]) -> [Columns; 2] {
        let mut values = run(&self.form.in_time.start, &[places], self.task.work);
        let rates = values.split_off(self.form.unknowns);
        [values, rates]
    }

    /// What an unknown's errors count against, where it has these values now.
    fn size(&self, unknown: usize, values: &[f64]) -> f64 {
        match self.coarser {
            Some(level) => level.spreads[unknown].size,
            None => {
                let span = Interval::of(values.iter().copied());
                span.width()
                    .min(span.magnitude())
                    .max(LEAST_RANGE * span.magnitude())
                    .max(f64::MIN_POSITIVE.sqrt())
            }
        }
    }
}

impl Scheme for Volumes<'_> {
    const PACE: Pace = OF_VOLUMES;

    fn in_time(&self) -> &InTime {
        &self.form.in_time
    }

    fn finer(&self, task: Task, coarser: Option<&Level>) -> Gridded {
        let Self { statement, form } = *self;
        let falls = if form.in_time.space.is_empty() { FALLS_WITH_NO_SPACE } else { FALLS };
        let aim = coarser.map_or(FIRST_AIM, |level| {
            grids::next_aim(level.solved.aim, level.difference / UNDER_THE_DIFFERENCE, falls)
        });
        let nodes = coarser.map(|level| &level.solved.nodes[0][..]);
        let coarser = coarser.filter(|level| level.solved.ended.is_none());
        let setting = Setting { statement, form, task, aim, coarser };
        if let Some(nodes) = nodes.filter(|nodes| nodes.len() > MOST_NODES || aim < FINEST_AIM) {
            let ending = if coarser.is_some() { Ending::Enough } else { Ending::Stalled };
            return History::new(setting, nodes.to_vec(), setting.start(nodes)[0].clone())
                .finish(nodes.to_vec(), Err(ending));
        }
        match &form.kind {
            Kind::Diffusion { nodes: at_nodes, stored, ramps } => {
                diffusion::solve(setting, diffusion::Programs { at_nodes, stored, ramps }, nodes)
            }
            Kind::Waves { nodes: at_nodes, speeds } => {
                waves::solve(setting, at_nodes, speeds, nodes)
            }
            Kind::Transport { stored, carried, sources } => {
                transport::solve(setting, transport::Programs { stored, carried, sources }, nodes)
            }
        }
    }

    /// Tiles are far better where there turns out to be no front.
    fn gives_way(&self, latest: &Pass) -> bool {
        let differences =
            Vec::from_iter(latest.solution.levels.iter().map(|level| level.difference));
        let is_blind = |estimate: &Estimate| {
            estimate.error.is_infinite() && !estimate.has_a_shock_with_no_speed
        };
        latest.error() > CONVERGED
            && (grids::is_smooth(&differences) || latest.estimate.as_ref().is_some_and(is_blind))
    }

    fn conserves(&self) -> bool {
        self.form.conserves
    }
}

/// So many equal steps across each of some stretches that follow each other.
fn spaced(stretches: impl Iterator<Item = (Interval, usize)>) -> Vec<f64> {
    let mut nodes = Vec::new();
    for (span, count) in stretches {
        nodes.pop();
        nodes.extend((0..count).map(|step| span.low + span.width() * step as f64 / count as f64));
        nodes.push(span.high);
    }
    nodes
}

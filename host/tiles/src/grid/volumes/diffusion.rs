//! Implicit steps for a line that diffuses, on a grid that is first graded towards its fronts.

use hcpinn_algebra::add_scaled;
use hcpinn_problem::expr::{Interval, Program};

use super::history::History;
use super::nodes::{Nodes, State};
use super::paths::Paths;
use super::{Setting, spaced};
use crate::grid::columns::{Columns, each_zipped};
use crate::marching::{Evolving, March, Solved};
use crate::policy::grids::ROUNDING;
use crate::ranges::Step;
use crate::refinement::Gridded;
use crate::statement::{AtNodes, Inputs};
use crate::weights::{Weights, worse};
use crate::work::Ending;

/// The first grid has so many elements, and that many in each box at least.
const FIRST_ELEMENTS: usize = 24;
const LEAST_IN_A_BOX: usize = 4;
/// It is graded so often at most, until it has so many times its elements, by halving those with that share of the worst bend.
const GRADINGS: usize = 10;
const GROWTH: usize = 3;
const OF_THE_WORST: f64 = 0.05;
/// A step's error is kept this many times under the aim, with space and with none. A ramp is as wide as that.
const UNDER_THE_AIM: f64 = 5.0;
const UNDER_THE_AIM_WITH_NO_SPACE: f64 = 50.0;
/// Newton's steps end when what is left is this share of a step's tolerance.
const OF_THE_TOLERANCE: f64 = 0.05;
/// Rounding leaves this share of what the unknowns hold.
const ROUNDING_OF_AN_AMOUNT: f64 = 8.0 * f64::EPSILON;
const MOST_ITERATIONS: usize = 16;
const WORK_A_STEP: f64 = 2e5;

#[derive(Clone, Copy)]
pub struct Programs<'a> {
    pub at_nodes: &'a AtNodes,
    pub stored: &'a Program,
    pub ramps: &'a Program,
}

/// Its weights are each unknown's values at the nodes, and then the amount that each equation has stored round each.
struct Diffusion<'a> {
    setting: Setting<'a>,
    nodes: Nodes<'a>,
    stored: &'a Program,
    ramps: &'a Program,
    paths: Paths<'a>,
    history: History<'a>,
    /// The last step that was kept, from which the amounts are counted.
    kept_time: f64,
    kept_weights: Weights,
    /// By unknown, the largest size so far.
    sizes: Vec<f64>,
    /// For each node, the mean square of what a straight line between its neighbours would miss.
    bends: Vec<f64>,
}

/// On a grid that is twice as fine as some nodes, or else on a first one.
pub fn solve(setting: Setting, programs: Programs, coarser: Option<&[f64]>) -> Gridded {
    let in_time = &setting.form.in_time;
    let halved = |nodes: &[f64], is_halved: &dyn Fn(usize) -> bool| {
        let each = nodes.windows(2).enumerate();
        spaced(each.map(|(element, ends)| {
            (Interval::of([ends[0], ends[1]]), 1 + usize::from(is_halved(element)))
        }))
    };
    let Some(whole) = in_time.space.first() else {
        return march(setting, programs, vec![0.0, 1.0]).0;
    };
    if let Some(nodes) = coarser {
        return march(setting, programs, halved(nodes, &|_| true)).0;
    }
    let count = |span: Interval| {
        ((FIRST_ELEMENTS as f64 * span.width() / whole.width()).ceil() as usize).max(LEAST_IN_A_BOX)
    };
    let first = spaced(in_time.boxes.iter().map(|it| (it[0], count(it[0]))));
    let most = first.len() + (GROWTH - 1) * FIRST_ELEMENTS;
    let (mut solved, mut bends) = march(setting, programs, first);
    for _ in 0..GRADINGS {
        let least = OF_THE_WORST * bends.iter().copied().fold(0.0, f64::max);
        if solved.points() > most || least == 0.0 || setting.task.check().is_err() {
            break;
        }
        let nodes =
            halved(&solved.nodes[0], &|element| bends[element].max(bends[element + 1]) >= least);
        (solved, bends) = march(setting, programs, nodes);
    }
    solved
}

fn march(
    setting: Setting,
    Programs { at_nodes, stored, ramps }: Programs,
    places: Vec<f64>,
) -> (Gridded, Vec<f64>) {
    let (form, count) = (setting.form, places.len());
    let nodes = Nodes::new(setting, at_nodes, places);
    // A node at a jump takes the mean of its two sides.
    let near = Vec::from_iter(
        nodes
            .in_halves()
            .places
            .iter()
            .zip(nodes.by_half(std::slice::from_ref(&nodes.places)).concat())
            .map(|(middle, node)| node + 1e-6 * (middle - node)),
    );
    let of_unknown = |values: Vec<f64>| {
        let mut amounts = vec![0.0; count];
        nodes.add_halves(&mut amounts, &values);
        let mut means =
            Vec::from_iter(amounts.iter().zip(&nodes.widths).map(|(amount, width)| amount / width));
        if form.is_periodic {
            [means[0], means[count - 1]] = [(means[0] + means[count - 1]) / 2.0; 2];
        }
        means
    };
    let [values, _] = setting.start(&near);
    let values = Vec::from_iter(values.into_iter().map(of_unknown));
    let start = [values.clone(), vec![vec![0.0; count]; form.unknowns]].concat();
    let timetable = &form.in_time.timetable;
    let mut diffusion = Diffusion {
        setting,
        stored,
        ramps,
        paths: Paths::new(setting, vec![&at_nodes.along, stored], count - 1),
        history: History::new(setting, nodes.places.clone(), values),
        kept_time: timetable.span.low,
        kept_weights: start.clone(),
        sizes: vec![0.0; form.unknowns],
        bends: vec![0.0; count],
        nodes,
    };
    diffusion.notice(&start);
    let mut march = March::new(diffusion, timetable, start);
    let ending = march.run();
    let Diffusion { history, nodes, bends, .. } = march.equations;
    (history.finish(nodes.places, ending), bends)
}

impl Diffusion<'_> {
    /// For a step's error in each unknown, where those have these values.
    fn tolerances(&self, values: &[Vec<f64>]) -> Vec<f64> {
        let Setting { form, aim, coarser, .. } = self.setting;
        let share = aim
            / if form.in_time.space.is_empty() {
                UNDER_THE_AIM_WITH_NO_SPACE
            } else {
                UNDER_THE_AIM
            };
        let of_unknown = |(unknown, &size): (usize, &f64)| {
            let norm = coarser.map_or(0.0, |level| level.spreads[unknown].norm);
            (share * size.max(values.get(unknown).map_or(0.0, |it| self.setting.size(unknown, it))))
                .max(ROUNDING * norm)
        };
        self.sizes.iter().enumerate().map(of_unknown).collect()
    }

    fn length_beside(&self, change: &[Vec<f64>], tolerances: &[f64]) -> f64 {
        let (widths, places) = (&self.nodes.widths, &self.nodes.places);
        let of_unknown = |(change, tolerance): (&Vec<f64>, &f64)| {
            let squares = change
                .iter()
                .zip(widths)
                .map(|(change, width)| width * (change / tolerance) * (change / tolerance));
            (squares.sum::<f64>() / (places[places.len() - 1] - places[0])).sqrt()
        };
        change.iter().zip(tolerances).map(of_unknown).fold(0.0, worse)
    }

    /// What each equation has stored round each node, once the unknowns have these values.
    fn amounts(&self, time: f64, values: &[Vec<f64>]) -> Columns {
        let (before, amounts) = self.kept_weights.split_at(values.len());
        let [from, to] = [before, values].map(|it| self.nodes.by_half(it));
        let changes = each_zipped(&from, &to, |from, to| to - from);
        let inputs = Inputs {
            time: (self.kept_time + time) / 2.0,
            values: &from,
            rates: &changes,
            ..self.nodes.in_halves()
        };
        let mut amounts = amounts.to_vec();
        for (amounts, gains) in amounts.iter_mut().zip(self.paths.mean(self.stored, inputs, &to)) {
            self.nodes.add_halves(amounts, &gains);
        }
        amounts
    }

    /// Whether one of Newton's steps, from some values with their amounts, has stored what its matrix foresaw.
    /// Within a peak of the capacity, a step that is far under the tolerance may still lose much of a latent heat.
    fn keeps_its_amounts(
        &self,
        time: f64,
        [values, change]: [&Columns; 2],
        [before, after]: [&Columns; 2],
    ) -> bool {
        let at_halves = &self.nodes.by_half(values);
        let stored_by = |change: &Columns| {
            let rates = &self.nodes.by_half(change);
            let inputs = Inputs { time, values: at_halves, rates, ..self.nodes.in_halves() };
            let at_nodes = |densities: Vec<f64>| {
                let mut amounts = vec![0.0; self.nodes.places.len()];
                self.nodes.add_halves(&mut amounts, &densities);
                amounts
            };
            Vec::from_iter(self.setting.run(self.stored, inputs).into_iter().map(at_nodes))
        };
        let foreseen = each_zipped(before, &stored_by(change), |before, change| before - change);
        let [lost, moved] = [&foreseen[..], &self.kept_weights[values.len()..]]
            .map(|other| each_zipped(after, other, |a, b| a - b));
        let total = |amounts: &Vec<f64>| amounts.iter().map(|amount| amount.abs()).sum::<f64>();
        let held = stored_by(values);
        (0..values.len()).all(|it| {
            let rounding = ROUNDING_OF_AN_AMOUNT * (total(&held[it]) + total(&after[it]));
            total(&lost[it]) <= OF_THE_TOLERANCE * self.setting.aim * total(&moved[it]) + rounding
        })
    }

    /// Shortens a step at each node where it would pass a ramp or a jump, since the matrix says nothing of what lies beyond. Returns whether it did.
    fn shorten(&self, time: f64, ramps: &[f64], from: &[Vec<f64>], to: &mut [Vec<f64>]) -> bool {
        let mut is_shortened = false;
        if !self.ramps.outputs.is_empty() {
            let levels = |values| {
                self.setting.run(
                    self.ramps,
                    Inputs { places: &self.nodes.places, time, values, ramps, ..Inputs::default() },
                )
            };
            let [before, after] = [levels(from), levels(to)];
            for node in 0..self.nodes.places.len() {
                let each =
                    before.iter().zip(&after).map(|(before, after)| (before[node], after[node]));
                let passing = each.filter(|&(a, b)| (a <= 0.0 && b > 1.0) || (a >= 1.0 && b < 0.0));
                if let Some(share) = passing.map(|(a, b)| (0.5 - a) / (b - a)).reduce(f64::min) {
                    to.iter_mut().zip(from).for_each(|(to, from)| {
                        to[node] = from[node] + share * (to[node] - from[node])
                    });
                    is_shortened = true;
                }
            }
        }
        for (unknown, (from, to)) in from.iter().zip(to).enumerate() {
            for (&from, to) in from.iter().zip(to).filter(|(from, to)| **from != **to) {
                let end = self.paths.end_of_a_step(unknown, from, *to);
                is_shortened |= std::mem::replace(to, end) != end;
            }
        }
        is_shortened
    }
}

impl Evolving for Diffusion<'_> {
    fn solve(
        &mut self,
        time: f64,
        Step { rate, past }: &Step,
        mut forecast: Weights,
    ) -> Result<Option<Weights>, Ending> {
        self.setting.task.work.add(WORK_A_STEP);
        self.setting.task.check()?;
        forecast.truncate(self.setting.form.unknowns);
        let (mut values, mut before) = (forecast, f64::NAN);
        let (past_values, past_amounts) = past.split_at(values.len());
        let rates_of = |now: &[Vec<f64>], past: &[Vec<f64>]| {
            each_zipped(now, past, |now, past| rate * (now - past))
        };
        let ramps = &self.tolerances(&[]);
        self.shorten(time, ramps, &self.kept_weights[..values.len()], &mut values);
        for _ in 0..MOST_ITERATIONS {
            self.paths.cover(&values);
            let rates = &rates_of(&values, past_values);
            let state = State {
                time,
                gains: [1.0, *rate, 0.0],
                values: &values,
                rates,
                ramps,
                ..State::default()
            };
            let amounts = self.amounts(time, &values);
            let change =
                self.nodes.step(&self.paths, [state; 2], &rates_of(&amounts, past_amounts));
            let mut moved = each_zipped(&values, &change, |value, change| value - change);
            let length = self.length_beside(&change, &self.tolerances(&moved));
            if !length.is_finite() {
                break;
            }
            let is_shortened = self.shorten(time, ramps, &values, &mut moved);
            let left =
                if length < before / 2.0 { length * length / (before - length) } else { length };
            if left < OF_THE_TOLERANCE && (!is_shortened || length < OF_THE_TOLERANCE) {
                let after = self.amounts(time, &moved);
                let halfway = (self.kept_time + time) / 2.0;
                if !self.paths.has_a_peak
                    || self.keeps_its_amounts(halfway, [&values, &change], [&amounts, &after])
                {
                    return Ok(Some([moved, after].concat()));
                }
            }
            (values, before) = (moved, if is_shortened { f64::NAN } else { length });
        }
        Ok(None)
    }

    fn length(&self, change: &Weights, _: bool) -> f64 {
        self.length_beside(change, &self.tolerances(&[]))
    }

    fn notice(&mut self, weights: &Weights) {
        for (unknown, (size, values)) in self.sizes.iter_mut().zip(weights).enumerate() {
            *size = size.max(self.setting.size(unknown, values));
        }
    }

    fn keep(&mut self, Solved { time, weights, .. }: &Solved, order: usize) -> Result<(), Ending> {
        self.notice(weights);
        let values = &weights[..self.sizes.len()];
        let places = &self.nodes.places;
        for (values, size) in
            values.iter().zip(&self.sizes).filter(|_| self.setting.coarser.is_none())
        {
            let miss = |(values, places): (&[f64], &[f64])| {
                let share = (places[1] - places[0]) / (places[2] - places[0]);
                let miss = (values[1] - values[0] - share * (values[2] - values[0])) / size;
                (places[2] - places[0]) * miss * miss
            };
            let misses = Vec::from_iter(values.windows(3).zip(places.windows(3)).map(miss));
            add_scaled(&mut self.bends[1..places.len() - 1], time - self.kept_time, &misses);
        }
        (self.kept_time, self.kept_weights) = (*time, weights.clone());
        self.history.push(*time, order, values.to_vec())
    }
}

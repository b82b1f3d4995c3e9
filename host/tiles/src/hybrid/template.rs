//! Lets the designs of a family share one design's elements. Where a dimension moves a plane, the elements beside it stretch.
//!
//! A design then takes one solve, with no rounds and no estimate, and its outputs are smooth in the dimensions.

use hcpinn_model::tiled::Tiled;
use hcpinn_problem::expr::Interval;

use super::suitability::Probe;
use super::transfer::degrees;
use super::{Hybrid, cutting};
use crate::refinement::{Discretisation, Slab, Solution, Task};
use crate::statement::{Statement, Watched};
use crate::weights::Sizes;
use crate::work::Watcher;

/// The elements do not suit a design whose indicators are this many times those of their own.
const UNSUITED: f64 = 10.0;

pub struct Template {
    /// As in `Hybrid::planes`.
    planes: Vec<Vec<f64>>,
    /// Its weights are the guess for other designs.
    slab: Slab,
    /// What its indicators show, and what any steps in time aimed at.
    worst: f64,
    aim: f64,
    is_symmetric: bool,
}

/// A design on those.
pub struct Shared {
    pub tiled: Tiled,
    /// What each unknown's errors count against, and the relative error that the indicators show.
    pub sizes: Sizes,
    pub error: f64,
}

impl Hybrid<'_> {
    /// `None` unless planes alone draw the part, and it has one solution.
    pub(super) fn template_from(&self, solution: &Solution) -> Option<Template> {
        (self.can_stretch() && self.is_well_posed && !solution.is_cut_short()).then(|| Template {
            planes: self.planes(),
            slab: solution.slabs[0].clone(),
            worst: solution.worst,
            aim: solution.family.as_ref().map_or(solution.worst, |family| family.aim),
            is_symmetric: self.is_symmetric,
        })
    }

    fn can_stretch(&self) -> bool {
        let Statement { geometry, modes, .. } = self.statement;
        self.splitter.is_none() && geometry.oblique.is_empty() && modes.is_none()
    }

    /// Along each axis, in order: its ends, and each place where all elements meet.
    fn planes(&self) -> Vec<Vec<f64>> {
        let along = |(axis, span): (usize, Interval)| {
            let inner = [&self.statement.planes[axis][..], &self.form.output_planes[axis]].concat();
            let mut planes = [vec![span.low, span.high], inner].concat();
            planes.retain(|&plane| span.contains(plane));
            planes.sort_by(f64::total_cmp);
            planes.dedup();
            planes
        };
        self.statement.bounds().into_iter().enumerate().map(along).collect()
    }
}

impl Template {
    /// Another design's solution. `None` if it needs elements of its own.
    pub fn solve(&self, whole: &Statement, watcher: &dyn Watcher) -> Option<Shared> {
        let statement = whole.of_space();
        let hybrid = Hybrid {
            is_symmetric: self.is_symmetric,
            ..Hybrid::untried(whole, statement, statement.weak_form.as_ref().ok()?)
        };
        let start = Solution::of(vec![self.stretched_for(&hybrid)?]);
        hybrid.with_a_task(Probe { fitted: &[], watcher }, self.aim, |task| {
            let (task, slab) = (Task { most_work: f64::INFINITY, ..task }, &start.slabs[0]);
            let system = hybrid.system(task, &hybrid.spaces, &slab.layout, &degrees(slab)).ok()?;
            let solved = hybrid.solved(&system, &start, self.aim).ok()?;
            // Only an estimate checks that a contact stays within its table.
            let is_sound = solved.ended_at.is_none()
                && !solved.spans.keys().any(|watched| matches!(watched, Watched::Table(_)))
                && solved.worst <= UNSUITED * self.worst
                && !hybrid.may_step_over_a_feature(task, &solved.spreads[0], &solved.spans);
            is_sound.then(|| Shared {
                tiled: hybrid.tiled(&solved, task.instances).swap_remove(0),
                sizes: solved.slabs[0].least_sizes.clone(),
                error: solved.worst_error(),
            })
        })
    }

    /// `None` unless the design has as many planes, with the part between the same ones, and no feature that the elements would miss.
    fn stretched_for(&self, design: &Hybrid) -> Option<Slab> {
        let (statement, planes) = (design.statement, design.planes());
        let is_alike = planes.iter().map(Vec::len).eq(self.planes.iter().map(Vec::len));
        (is_alike && design.can_stretch() && !design.is_blind).then_some(())?;
        let mut mesh = self.slab.layout.mesh.clone();
        mesh.move_cuts(&|axis, place| stretched(&self.planes[axis], &planes[axis], place));
        let layout = cutting::layout_of(statement, mesh);
        let mut revealed = layout.mesh.clone();
        statement.features.reveal(&statement.domain, &mut revealed, &layout.bounds, None);
        let mut each = layout.tiles.iter().zip(&self.slab.layout.tiles);
        (revealed == layout.mesh
            && each.all(|(new, old)| new.patches == old.patches && !new.is_cut))
        .then(|| Slab { layout, ..self.slab.clone() })
    }
}

/// Where a place goes when some planes move to others. One on a plane stays exactly on it.
fn stretched(from: &[f64], to: &[f64], place: f64) -> f64 {
    let below = from.partition_point(|&plane| plane <= place).clamp(1, from.len() - 1) - 1;
    let share = (place - from[below]) / (from[below + 1] - from[below]);
    to[below] + share * (to[below + 1] - to[below])
}

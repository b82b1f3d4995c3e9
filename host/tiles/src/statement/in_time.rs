//! What any method on a grid needs of an initial-value problem.

use hcpinn_model::tiled::Jets;
use hcpinn_problem::expr::{Derivative, Expr, Interval, Leaf, Program};
use hcpinn_problem::ids::Id;
use hcpinn_problem::{Pieces, Problem};

use super::start::guess;
use super::timetable::Timetable;
use crate::features::{Features, MovingFeatures};
use crate::geometry::Mesh;

pub struct InTime {
    pub timetable: Timetable,
    /// The range of each coordinate of space, and the planes across it.
    pub space: Vec<Interval>,
    pub planes: Vec<Vec<f64>>,
    /// Boxes of space, in each of which a few points see all that the data hold.
    pub boxes: Vec<Vec<Interval>>,
    /// From a point of space: each unknown's initial value, and then each one's initial rate.
    pub start: Program,
    /// Reads the unknowns from a stored solution.
    pub values: Jets,
    /// The features in an unknown that a grid could step over.
    watched: Option<MovingFeatures>,
}

impl InTime {
    /// The problem as `in_space` makes it, if it is one on a box, with no ranges, no fit and nothing nonlocal.
    pub fn plain(written: &Problem) -> Option<Problem> {
        let domain = &written.domain;
        let is_plain = domain.shape.is_none()
            && domain.dimension() == domain.coordinates()
            && written.fitted_values().is_empty()
            && written.contacts.is_empty()
            && written.graph().nonlocals_in(&written.relations()).is_empty();
        is_plain.then(|| written.in_space()).flatten()
    }

    /// `problem` is the `plain` one. The `watched` relations are read only at the grid's points.
    pub fn new(written: &Problem, problem: &Problem, watched: &[Expr]) -> Option<Self> {
        let (graph, domain) = (problem.graph(), &problem.domain);
        let pieces = Pieces::of(problem).ok().filter(|pieces| pieces.curves.is_empty())?;
        let (features, space) = (Features::new(problem, std::iter::empty()), domain.bounds());
        let mut mesh = Mesh::along(&pieces.planes, &space);
        if !space.is_empty() {
            features.resolve(domain, &mut mesh, &space, None);
        }
        let boxes = mesh.flattened(&space).0;
        (!features.hides_in(domain, &boxes)).then_some(())?;
        let rate = |unknown| {
            let given = problem.start_rates.iter().find(|rate| rate.0 == unknown);
            given.map_or(graph.constant(0.0), |rate| rate.1)
        };
        let unknowns = || problem.unknowns().ids();
        let values = unknowns().map(|unknown| guess(problem, unknown, None));
        let start = values.chain(unknowns().map(rate));
        let at_the_start = |root| graph.restrict(root, space.len(), domain.axes[space.len()].low);
        Some(Self {
            timetable: Timetable::of(problem, &problem.relations(), &pieces, &features)?,
            start: graph
                .compile(&Vec::from_iter(start.map(at_the_start)), &graph.coordinates(space.len())),
            values: Jets::new(written, unknowns().map(|it| (it, Derivative::Value)).collect()),
            watched: MovingFeatures::in_one_instance(problem, watched),
            planes: pieces.planes,
            boxes,
            space,
        })
    }

    /// The share of an axis that the narrowest box takes.
    pub fn finest_share(&self, axis: usize) -> f64 {
        let narrowest = self.boxes.iter().map(|it| it[axis].width()).fold(f64::INFINITY, f64::min);
        narrowest / self.space[axis].width()
    }

    /// Whether a relation has a narrow feature among these values of the unknowns.
    pub fn may_step_over_a_feature(&self, spans: &[Interval]) -> bool {
        let bounds = [&self.space[..], &[self.timetable.span]].concat();
        let span = |leaf| {
            let Leaf::Unknown(unknown, by) = leaf else { return None };
            let span = spans[unknown.position()];
            let slope = by.axes().fold(span.width(), |slope, axis| slope / bounds[axis].width());
            Some(if by == Derivative::Value { span } else { Interval::of([-slope, slope]) })
        };
        self.watched.as_ref().is_some_and(|features| features.may_be_narrow(&bounds, span))
    }
}

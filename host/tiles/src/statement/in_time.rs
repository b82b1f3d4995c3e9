//! What any method on a grid needs of an initial-value problem.

use hcpinn_model::tiled::Jets;
use hcpinn_problem::expr::{Derivative, Expr, Interval, Leaf, Program};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::{Pieces, Problem};

use super::start::guess;
use super::timetable::Timetable;
use crate::features::{Features, MovingFeatures};
use crate::geometry::Mesh;

/// The unknowns whose rates a method steps as further unknowns, after the problem's own. Its equations are then of the first order in time.
#[derive(Default)]
pub struct Rates(pub Vec<UnknownId>);

impl Rates {
    /// All those of the second order in time, in a problem that `InTime::plain` has made.
    pub fn of(problem: &Problem) -> Self {
        let is_a_wave = |&it: &UnknownId| problem.order_along(it, problem.domain.coordinates()) > 1;
        Self(problem.unknowns().ids().filter(is_a_wave).collect())
    }

    /// The unknown that stands for one's rate.
    pub fn rate_of(&self, problem: &Problem, unknown: UnknownId) -> Option<UnknownId> {
        Some(UnknownId::at(problem.unknowns().len() + self.0.iter().position(|&it| it == unknown)?))
    }

    /// With those in the place of the rates.
    pub fn lowered(&self, problem: &Problem, root: Expr) -> Expr {
        let (graph, time) = (problem.graph(), problem.domain.coordinates());
        graph.substitute(root, |leaf| {
            let Leaf::Unknown(unknown, by) = leaf else { return None };
            let lower = by.with_order(time, by.order_along(time).checked_sub(1)?);
            Some(graph.leaf(Leaf::Unknown(self.rate_of(problem, unknown)?, lower)))
        })
    }

    /// The inverse of that.
    pub fn as_written(&self, problem: &Problem, root: Expr) -> Expr {
        let (graph, time) = (problem.graph(), problem.domain.coordinates());
        graph.substitute(root, |leaf| {
            let Leaf::Unknown(unknown, by) = leaf else { return None };
            let rate = unknown.position().checked_sub(problem.unknowns().len())?;
            Some(graph.leaf(Leaf::Unknown(self.0[rate], by.then(time))))
        })
    }

    /// For each, u_t less the unknown that stands for it.
    pub fn definitions(&self, problem: &Problem) -> impl Iterator<Item = Expr> {
        let (graph, time) = (problem.graph(), problem.domain.coordinates());
        let rates =
            self.0.iter().map(move |&it| graph.leaf(Leaf::Unknown(it, Derivative::First(time))));
        rates.map(move |rate| graph.sub(rate, self.lowered(problem, rate)))
    }
}

pub struct InTime {
    pub rates: Rates,
    pub timetable: Timetable,
    /// The range of each coordinate of space, and the planes across it.
    pub space: Vec<Interval>,
    pub planes: Vec<Vec<f64>>,
    /// Boxes of space, in each of which a few points see all that the data hold.
    pub boxes: Vec<Vec<Interval>>,
    /// From a point of space: each unknown's initial value, and then the initial rate of each of the `rates`, or with none of every unknown.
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
    pub fn new(
        written: &Problem,
        problem: &Problem,
        rates: Rates,
        watched: &[Expr],
    ) -> Option<Self> {
        let (graph, domain) = (problem.graph(), &problem.domain);
        let pieces = Pieces::of(problem).ok().filter(|pieces| pieces.curves.is_empty())?;
        let (features, space) = (Features::new(problem, std::iter::empty()), domain.bounds());
        let mut mesh = Mesh::along(&pieces.planes, &space);
        if !space.is_empty() {
            features.reveal(domain, &mut mesh, &space, None);
        }
        let boxes = mesh.flattened(&space).0;
        (!features.hides_in(domain, &boxes)).then_some(())?;
        let rate = |unknown| {
            let given = problem.start_rates.iter().find(|rate| rate.0 == unknown);
            given.map_or(graph.constant(0.0), |rate| rate.1)
        };
        let unknowns = || problem.unknowns().ids();
        let values = unknowns().map(|unknown| guess(problem, unknown, None));
        let has_a_rate = |unknown: &UnknownId| rates.0.is_empty() || rates.0.contains(unknown);
        let start = values.chain(unknowns().filter(has_a_rate).map(rate));
        let at_the_start = |root| graph.restrict(root, space.len(), domain.axes[space.len()].low);
        let start = Vec::from_iter(start.map(at_the_start));
        Some(Self {
            timetable: Timetable::of(problem, &problem.relations(), &pieces, &features)?,
            start: graph.compile(&start, &graph.coordinates(space.len())),
            values: Jets::new(written, unknowns().map(|it| (it, Derivative::Value)).collect()),
            watched: MovingFeatures::on_a_grid(problem, watched),
            planes: pieces.planes,
            boxes,
            space,
            rates,
        })
    }

    /// The least size of a stepped rate, from the sizes of all that is stepped. It would move its unknown by that one's size.
    pub fn least_size(&self, unknown: usize, count: usize, size_of: impl Fn(usize) -> f64) -> f64 {
        let rate = (unknown + self.rates.0.len()).checked_sub(count);
        rate.map_or(0.0, |rate| {
            size_of(self.rates.0[rate].position()) / self.timetable.span.width()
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
            let rate = self.rates.0.iter().position(|&it| it == unknown);
            if let Some(rate) = rate.filter(|_| by == Derivative::First(self.space.len())) {
                return Some(spans[spans.len() - self.rates.0.len() + rate]);
            }
            let span = spans[unknown.position()];
            let slope = by.axes().fold(span.width(), |slope, axis| slope / bounds[axis].width());
            Some(if by == Derivative::Value { span } else { Interval::of([-slope, slope]) })
        };
        self.watched.as_ref().is_some_and(|features| features.may_be_narrow(&bounds, span))
    }
}

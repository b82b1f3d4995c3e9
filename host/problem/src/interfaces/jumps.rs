//! Finds jumps. A derivative across one is a spike that no training point can land on, so the
//! loss would fall to zero at a wrong answer.

use std::collections::HashSet;

use hcpinn_core::{Binary, Unary};

use super::pieces::steps_along;
use crate::domain::{Domain, sampling};
use crate::error::{Error, Result};
use crate::expr::{Derivative, Expr, Graph, Leaf, Node};
use crate::ids::Id;
use crate::points::Points;
use crate::problem::Problem;

const LINES: usize = 48;
/// A change within one of this many steps along an axis counts as a jump: points rarely land in it.
const STEPS: usize = 2000;
/// A step is a jump when it departs from the steps around it this many times more than they vary.
const SUDDEN: f64 = 8.0;
const MOST_ON_A_LINE: usize = 16;

impl Problem {
    /// Refuses what would train to a wrong answer with a small loss.
    pub fn check_trainable(&self) -> Result<()> {
        self.check_jumps()?;
        self.network.check_smoothness(&self.derivatives())
    }

    /// Refuses what one network cannot stand for: a derivative above the second, or one across a jump.
    pub fn check_jumps(&self) -> Result<()> {
        if let Some(what) = self.beyond_one_network() {
            return Err(Error::input(format!("one network cannot take {what}")).help(
                "`solve` uses tiles for this, in up to three coordinates, unless a key under [network] or [training] says how to train, or `data` has nothing to fit",
            ));
        }
        let texts = self.equations.iter().chain(self.conditions.iter().map(|set| &set.text));
        let is_high = |relation| self.graph().highest_order(relation) > 2;
        if let Some((text, _)) =
            texts.zip(self.relations()).find(|&(_, relation)| is_high(relation))
        {
            let error = text.error("one network takes derivatives up to the second order");
            return Err(error.help("`solve` uses tiles for this, unless a key under [network] or [training] says how to train; \
                or write it as a system, as in `[\"u_xx = w\", \"w_xx = f\"]`"));
        }
        check_differentiations(self)
    }

    /// Whether this is a function of that coordinate alone, whose pieces all join.
    pub(super) fn only_kinks(&self, function: Expr, axis: usize) -> bool {
        let planes = self.is_alone_in(function, axis).then(|| steps_along(self, function, axis));
        matches!(planes, Some(Ok(planes)) if self.joins_at(function, axis, &planes) == Some(true))
    }

    pub(super) fn is_alone_in(&self, function: Expr, axis: usize) -> bool {
        Vec::from_iter(self.graph().leaves(&[function])) == [Leaf::Input(axis)]
    }

    /// Whether a function of one coordinate has no jump at any of these places. `None` for any other function.
    pub(super) fn joins_at(&self, function: Expr, axis: usize, planes: &[f64]) -> Option<bool> {
        let graph = self.graph();
        self.is_alone_in(function, axis).then_some(())?;
        let step = 2.0 * self.domain.axes[axis].slack();
        let places = planes.iter().flat_map(|at| [-3.0, -1.0, 1.0, 3.0].map(|by| at + by * step));
        let program = graph.compile(&[function], &[graph.input(axis)]);
        let jumps = |values: &[f64]| {
            let [before, across, after] = [0, 1, 2].map(|at| (values[at + 1] - values[at]).abs());
            across > SUDDEN * (before + after + f64::EPSILON * values[1].abs())
        };
        Some(!program.evaluate(&Points::new(1, places.collect())).chunks(4).any(jumps))
    }
}

/// Refuses, for one network, a problem that differentiates across a jump.
fn check_differentiations(problem: &Problem) -> Result<()> {
    let graph = problem.graph();
    let mut seen = HashSet::new();
    for used in problem.scope.differentiations() {
        let argument = with_stand_ins(graph, used.argument);
        if seen.insert((argument, used.axis))
            && let Some(point) = find_jump(graph, argument, used.axis, &problem.domain, 0.0)
        {
            return Err(used
                .place
                .error(format!("this differentiates across a jump, at {}", problem.domain.describe_point(&point)))
                .label("the residual cannot see the interface, so the answer would be wrong with a loss of zero")
                .help("one network cannot hold an interface: `solve` uses tiles for it, in up to three coordinates, unless a key under [network] or [training] says how to train"));
        }
    }
    Ok(())
}

/// Any smooth stand-in for the unknowns shows the coefficients' jumps.
pub(super) fn with_stand_ins(graph: &Graph, root: Expr) -> Expr {
    graph.substitute(root, |leaf| match leaf {
        Leaf::Unknown(unknown, Derivative::Value) => {
            Some(graph.constant(0.61 / libm::sqrt(unknown.position() as f64 + 1.0)))
        }
        Leaf::Unknown(_, Derivative::First(axis)) => {
            Some(graph.constant(0.37 / libm::sqrt(axis as f64 + 2.0)))
        }
        Leaf::Unknown(..) | Leaf::Nonlocal(_) => Some(graph.constant(0.53)),
        _ => None,
    })
}

/// Whether a point of the domain gives it a value.
pub(super) fn is_of_the_place(graph: &Graph, root: Expr) -> bool {
    graph.leaves(&[root]).iter().all(|leaf| matches!(leaf, Leaf::Input(_) | Leaf::Fitted(_)))
}

/// Whether an expression changes when one of its switches flips at the place where it does so.
pub(super) fn jumps_with_solution(problem: &Problem, argument: Expr) -> bool {
    let graph = problem.graph();
    graph.jumps_in(&[argument]).into_iter().any(|level| {
        let sign = graph.unary(Unary::Sign, level);
        let [below, above] = [-1.0, 1.0].map(|side| {
            let at_switch = |part| {
                (part == sign)
                    .then(|| graph.constant(side))
                    .or((part == level).then(|| graph.constant(0.0)))
            };
            graph.replace(argument, at_switch)
        });
        below != above
    })
}

/// Lines along an axis, the first through the middle, each with `steps` points clear of the faces.
/// One line is enough for a function that varies along that axis only.
pub fn scan_lines(
    graph: &Graph,
    function: Expr,
    axis: usize,
    domain: &Domain,
    steps: usize,
) -> Vec<Points> {
    let varies_across = domain.shape.is_some()
        || graph.leaves(&[function]).iter().any(|&leaf| leaf != Leaf::Input(axis));
    let mut anchors = sampling::centre(domain);
    sampling::held_out(domain, if varies_across { LINES } else { 0 })
        .iter()
        .for_each(|point| anchors.extend(point));
    // The odd offset keeps the points off round numbers, where a step is often 0/0.
    let along = |step: usize| domain.axes[axis].at((step as f64 + 0.4871) / steps as f64);
    let line = |anchor: &[f64]| {
        Points::from_fn(anchor.len(), steps, |step, other| {
            if other == axis { along(step) } else { anchor[other] }
        })
    };
    anchors.iter().map(line).collect()
}

/// A point at which a function of the coordinates jumps along an axis, if there is one. A change
/// that is negligible beside the function's values, or beside `size`, is rounding.
pub fn find_jump(
    graph: &Graph,
    function: Expr,
    axis: usize,
    domain: &Domain,
    size: f64,
) -> Option<Vec<f64>> {
    sudden_changes(graph, function, axis, domain, size).next().map(|change| change.ends[0].clone())
}

/// A change of a function between two neighbouring points of a scan.
pub(super) struct SuddenChange {
    /// Two points that close in on it, a millionth as far apart.
    pub ends: [Vec<f64>; 2],
    /// The share of it that lies between those.
    pub share: f64,
    pub is_on_the_middle_line: bool,
}

pub(super) fn sudden_changes(
    graph: &Graph,
    function: Expr,
    axis: usize,
    domain: &Domain,
    size: f64,
) -> impl Iterator<Item = SuddenChange> {
    let may_jump = graph.varies_along(function, axis) && !is_plainly_smooth(graph, function);
    let lines = if may_jump { scan_lines(graph, function, axis, domain, STEPS) } else { vec![] };
    let program =
        may_jump.then(|| graph.compile(&[function], &graph.coordinates(domain.dimension())));
    let has_others = lines.len() > 1;
    lines.into_iter().enumerate().flat_map(move |(index, line)| {
        let program = program.as_ref().expect("there is one if there are lines");
        let values = domain.blank_outside(&line, program.evaluate(&line));
        let size = values
            .iter()
            .filter(|value| value.is_finite())
            .fold(size, |size, value| size.max(value.abs()));
        let is_sudden = |step: &usize| {
            let change = |at: usize| values[step + at - 2] - values[step + at - 3];
            let departure = (change(3) - (change(1) + change(5)) / 2.0).abs();
            let variation = [(0, 1), (1, 5), (5, 6)].map(|(a, b)| (change(a) - change(b)).abs());
            departure > SUDDEN * variation.iter().sum::<f64>() + 1e-9 * size
        };
        // Halve the step towards the larger change.
        let closed_in_on = |step: usize| {
            let mut ends = [line.point(step).to_vec(), line.point(step + 1).to_vec()];
            let mut left = 0.0;
            for _ in 0..20 {
                let middle: Vec<f64> =
                    ends[0].iter().zip(&ends[1]).map(|(a, b)| a + (b - a) / 2.0).collect();
                let three = Points::new(middle.len(), [&ends[0][..], &middle, &ends[1]].concat());
                let at = program.evaluate(&three);
                let [low, high] = [(at[1] - at[0]).abs(), (at[2] - at[1]).abs()];
                (ends[usize::from(low > high)], left) = (middle, low.max(high));
            }
            let share = left / (values[step + 1] - values[step]).abs();
            SuddenChange { ends, share, is_on_the_middle_line: index == 0 && has_others }
        };
        Vec::from_iter((3..STEPS - 4).filter(is_sudden).take(MOST_ON_A_LINE).map(closed_in_on))
    })
}

pub(super) fn is_plainly_smooth(graph: &Graph, function: Expr) -> bool {
    graph.walk(&[function]).into_iter().all(|part| match graph.node(part) {
        Node::Unary(function, _) => {
            matches!(function, Unary::Negate | Unary::Sin | Unary::Cos | Unary::Exp)
        }
        Node::Binary(Binary::Divide, _, divisor) => graph.as_constant(divisor).is_some(),
        Node::Binary(function, ..) => {
            matches!(function, Binary::Add | Binary::Subtract | Binary::Multiply)
        }
        Node::Lookup(..) => false,
        Node::Constant(_) | Node::Leaf(_) => true,
    })
}

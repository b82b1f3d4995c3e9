//! Finds jumps. A derivative across one is a spike that no training point can land on, so the
//! loss would fall to zero at a wrong answer.

use std::collections::HashSet;

use hcpinn_core::{Binary, Unary};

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
}

/// Refuses, for one network, a problem that differentiates across a jump.
fn check_differentiations(problem: &Problem) -> Result<()> {
    let graph = problem.graph();
    let mut seen = HashSet::new();
    for used in problem.scope.differentiations() {
        // Any smooth stand-in for u shows the coefficients' jumps.
        let argument = graph.substitute(used.argument, |leaf| match leaf {
            Leaf::Unknown(unknown, Derivative::Value) => {
                Some(graph.constant(0.61 / libm::sqrt(unknown.position() as f64 + 1.0)))
            }
            Leaf::Unknown(_, Derivative::First(axis)) => {
                Some(graph.constant(0.37 / libm::sqrt(axis as f64 + 2.0)))
            }
            Leaf::Nonlocal(_) => Some(graph.constant(0.53)),
            _ => None,
        });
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
    if !graph.varies_along(function, axis) || is_plainly_smooth(graph, function) {
        return None;
    }
    let program = graph.compile(&[function], &graph.coordinates(domain.dimension()));
    scan_lines(graph, function, axis, domain, STEPS).iter().find_map(|line| {
        let values = domain.blank_outside(line, program.evaluate(line));
        let size = values
            .iter()
            .filter(|value| value.is_finite())
            .fold(size, |size, value| size.max(value.abs()));
        let step = 3 + values.windows(8).position(|window| {
            let change = |step: usize| window[step + 1] - window[step];
            let departure = (change(3) - (change(1) + change(5)) / 2.0).abs();
            let variation = [(0, 1), (1, 5), (5, 6)].map(|(a, b)| (change(a) - change(b)).abs());
            departure > SUDDEN * variation.iter().sum::<f64>() + 1e-9 * size
        })?;
        // Halve the step towards the larger change, to name the place well.
        let mut ends = [line.point(step).to_vec(), line.point(step + 1).to_vec()];
        for _ in 0..20 {
            let middle: Vec<f64> =
                ends[0].iter().zip(&ends[1]).map(|(a, b)| a + (b - a) / 2.0).collect();
            let at = program
                .evaluate(&Points::new(middle.len(), [&ends[0][..], &middle, &ends[1]].concat()));
            ends[usize::from((at[1] - at[0]).abs() > (at[2] - at[1]).abs())] = middle;
        }
        ends.into_iter().next()
    })
}

fn is_plainly_smooth(graph: &Graph, function: Expr) -> bool {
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

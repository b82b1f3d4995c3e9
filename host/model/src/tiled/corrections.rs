//! How conditions are built into the tiles that touch them, so that they hold for any weights.
//!
//! A condition that fixes an unknown's m-th derivative across a plane is missed there by some ρ.
//! With d the distance from the plane and h the tile's width, the tile subtracts ρ·dᵐ/m!·(1 − d/h)⁴.
//! That profile has an m-th derivative of 1 at the plane, and vanishes to the fourth order at the far face.

use hcpinn_problem::expr::{Derivative, Expr, Interval, Leaf};
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::{BorderKind, Condition, Domain, Problem, Role, Site, sampling};

use super::tiling::Patch;

/// A flat piece of the boundary that is square to an axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    pub axis: usize,
    pub position: f64,
    /// The part of another axis that it spans, if not all.
    pub extent: Option<(usize, Interval)>,
}

impl Plane {
    /// +1 if the patch lies above it and −1 if below, where the two touch beside this point.
    pub fn side_of(&self, patch: &Patch, point: &[f64]) -> Option<f64> {
        let bounds = patch.bounds[self.axis];
        // At an inner corner, a patch round the corner touches the edge's end, and no more of it.
        let is_beside = self
            .extent
            .is_none_or(|(axis, extent)| extent.contains(patch.nudged(axis, point[axis])));
        let side = f64::from(bounds.low == self.position) - f64::from(bounds.high == self.position);
        (is_beside && side != 0.0).then_some(side)
    }
}

pub fn plane_of(domain: &Domain, site: &Site) -> Option<Plane> {
    match site {
        &Site::Face(face) => {
            Some(Plane { axis: face.axis, position: domain.position(face), extent: None })
        }
        Site::Point(held) => match held[..] {
            [(axis, position)] => Some(Plane { axis, position, extent: None }),
            _ => None,
        },
        &Site::Border(border) => {
            let shape = domain.shape.as_ref()?;
            let BorderKind::Edge(edge) = shape.borders[border].kind else { return None };
            let [from, to] = shape.polygon.as_ref()?.edge(edge);
            let axis = (0..2).find(|&axis| from[axis] == to[axis])?;
            let extent = Interval::of([from[1 - axis], to[1 - axis]]);
            Some(Plane { axis, position: from[axis], extent: Some((1 - axis, extent)) })
        }
    }
}

#[derive(Clone)]
pub(super) struct Correction {
    pub plane: Plane,
    pub unknown: UnknownId,
    /// m.
    pub order: usize,
    /// ρ.
    pub mismatch: Expr,
    /// For a period, where the other end is. ρ is then what `mismatch` gains from there.
    pub other_end: Option<f64>,
    /// Its place among the problem's conditions.
    condition: Option<usize>,
    /// As in the condition.
    part: Option<Expr>,
}

/// The conditions that hold exactly, by their places in the problem.
pub fn built_in(problem: &Problem) -> Vec<usize> {
    stages(problem).into_iter().flatten().filter_map(|correction| correction.condition).collect()
}

/// In the order in which they apply. Those of one stage leave each other alone. A later one leaves
/// an earlier one alone where their data agree, and else wins, so the start of time comes last.
pub(super) fn stages(problem: &Problem) -> Vec<Vec<Correction>> {
    let axes = &problem.domain.axes;
    let mut all: Vec<Correction> = Vec::new();
    for (index, condition) in problem.conditions.iter().enumerate() {
        let is_free = |new: &Correction| {
            !all.iter().any(|old| {
                (&old.plane, old.unknown, old.order, old.part)
                    == (&new.plane, new.unknown, new.order, new.part)
            })
        };
        all.extend(of_condition(problem, index, condition).filter(is_free));
    }
    for (axis, range) in axes.iter().enumerate().filter(|(_, range)| range.role == Role::Periodic) {
        let graph = problem.graph();
        for trace in problem.continuous_across(&[(axis, graph.constant(1.0))]) {
            if let [(unknown, derivative)] = graph.derivatives_in(&[trace])[..]
                && trace == graph.leaf(Leaf::Unknown(unknown, derivative))
            {
                let plane = Plane { axis, position: range.high, extent: None };
                all.push(Correction {
                    plane,
                    unknown,
                    order: derivative.order(),
                    mismatch: trace,
                    other_end: Some(range.low),
                    condition: None,
                    part: None,
                });
            }
        }
    }
    let stage = |correction: &Correction| {
        (
            axes[correction.plane.axis].is_time(),
            correction.other_end.is_some(),
            correction.plane.axis,
            correction.order,
        )
    };
    all.sort_by_key(stage);
    all.chunk_by(|a, b| stage(a) == stage(b)).map(<[_]>::to_vec).collect()
}

/// A condition can be built in if it is linear in one derivative, which crosses the plane more often than its others.
fn of_condition(problem: &Problem, index: usize, condition: &Condition) -> Option<Correction> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let plane = plane_of(domain, &condition.site)
        .filter(|_| graph.nonlocals_in(&[condition.relation]).is_empty())?;
    let on_plane = graph.restrict(condition.relation, plane.axis, plane.position);
    let mut held = graph.derivatives_in(&[on_plane]);
    let order = held.iter().map(|found| found.1.order_along(plane.axis)).max()?;
    held.retain(|found| found.1.order_along(plane.axis) == order);
    let [(unknown, derivative)] = held[..] else { return None };
    let leaf = Leaf::Unknown(unknown, derivative);
    let coefficient = graph.partial(condition.relation, leaf);
    let is_across = derivative == Derivative::Value.with_order(plane.axis, order);
    // Where the coefficient vanishes, the least mismatch would become a large correction.
    let is_sound = || {
        !graph.is_given(coefficient) || {
            let sizes = Interval::of(
                graph.values(coefficient, &sampling::on_site(domain, &condition.site)),
            );
            sizes.low / sizes.high > 1e-6 && sizes.high / sizes.low > 1e-6
        }
    };
    (is_across && !graph.leaves(&[coefficient]).contains(&leaf) && is_sound()).then(|| Correction {
        plane,
        unknown,
        order,
        mismatch: condition
            .part
            .iter()
            .fold(graph.div(condition.relation, coefficient), |whole, &part| {
                graph.gate(part, whole)
            }),
        part: condition.part,
        other_end: None,
        condition: Some(index),
    })
}

impl Correction {
    /// A derivative of dᵐ/m!·(1 − d/h)⁴, where h has the sign of the side that the tile is on.
    pub fn profile(&self, distance: f64, width: f64, derivative: usize) -> f64 {
        let falling = |power: usize, times: usize| {
            (0..times).map(|step| power as f64 - step as f64).product::<f64>()
        };
        let terms =
            [1.0, -4.0, 6.0, -4.0, 1.0].into_iter().enumerate().filter_map(|(k, binomial)| {
                let left = (self.order + k).checked_sub(derivative)?;
                Some(
                    binomial
                        * falling(self.order + k, derivative)
                        * libm::pow(distance / width, left as f64),
                )
            });
        terms.sum::<f64>() * libm::pow(width, self.order as f64 - derivative as f64)
            / falling(self.order, self.order)
    }
}

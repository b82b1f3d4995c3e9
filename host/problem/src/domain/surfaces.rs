//! The distinct planes and curved surfaces that a file's inequalities draw, and the sets between them.

use hcpinn_core::{Binary, Unary};

use super::{Axis, Level, Polygon, Set, Side};
use crate::expr::{Expr, Graph, Interval, Leaf, Node};
use crate::points::Points;

/// Within this of a surface, beside the box, a depth counts only surfaces that really bound its set.
const NEAR: f64 = 1e-4;
/// How many surfaces that meet are tried on each of their sides.
const MOST_MEETING: usize = 8;
/// A surface's side is read this far from it, beside the box: further than two planes that count as one lie apart.
const OFFSET: f64 = 1e-11;

#[derive(Clone)]
pub(crate) struct Surface {
    /// As an equation.
    pub name: String,
    /// That of a plane is its coordinate less its place. Any other is about the distance, beside the box.
    pub level: Level,
    /// Its axis and its place, if it lies across one.
    pub plane: Option<(usize, f64)>,
    /// The inputs that it varies along.
    pub axes: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct Surfaces {
    pub list: Vec<Surface>,
    pub axes: Vec<Axis>,
    /// Nothing outside it counts.
    pub polygon: Option<Polygon>,
}

impl Surfaces {
    /// Positive on that side.
    pub fn level(&self, graph: &Graph, side: Side) -> Expr {
        graph.scale(side.sign(), self.list[side.surface].level.expr)
    }

    /// What a surface's level is, just clear of it.
    pub fn offset(&self, surface: usize) -> f64 {
        self.list[surface].plane.map_or(OFFSET, |(axis, at)| {
            OFFSET * self.axes[axis].length() + 16.0 * f64::EPSILON * at.abs()
        })
    }

    /// 1 in a set, and else 0. Each surface itself belongs to its negative side.
    pub fn indicator(&self, graph: &Graph, set: &Set) -> Expr {
        match set {
            Set::Side(side) => {
                let is_positive = graph.is_positive(self.list[side.surface].level.expr);
                if side.is_positive { is_positive } else { graph.not(is_positive) }
            }
            // Gates, since a later level may have no value where an earlier inequality fails.
            Set::All(parts) => (parts.iter().rev().map(|part| self.indicator(graph, part)))
                .reduce(|later, earlier| graph.gate(earlier, later))
                .unwrap_or(graph.constant(1.0)),
            Set::Any(_) => graph.not(self.indicator(graph, &set.complement())),
        }
    }

    /// Positive in a set, once that is widened by `slack`, beside the box.
    pub fn margin(&self, graph: &Graph, set: &Set, slack: f64) -> Expr {
        let joined = |parts: &[Set], function, of_none| {
            (parts.iter().map(|part| self.margin(graph, part, slack)))
                .reduce(|a, b| graph.binary(function, a, b))
                .unwrap_or(graph.constant(of_none))
        };
        match set {
            &Set::Side(side) => {
                let plane = self.list[side.surface].plane;
                let unit = plane.map_or(1.0, |(axis, _)| self.axes[axis].length());
                graph.shift(slack * unit, self.level(graph, side))
            }
            Set::All(parts) => joined(parts, Binary::Min, 1.0),
            Set::Any(parts) => joined(parts, Binary::Max, -1.0),
        }
    }

    /// `root` on a surface, with the switches that lie in it as they are on one side.
    pub fn on_side(&self, graph: &Graph, root: Expr, side: Side) -> Expr {
        let surface = &self.list[side.surface];
        graph.replace(root, |part| {
            let Node::Unary(Unary::Sign, level) = graph.node(part) else { return None };
            match surface.plane {
                Some((axis, at)) if graph.leaves(&[level]).into_iter().eq([Leaf::Input(axis)]) => {
                    Some(graph.restrict(part, axis, at + side.sign() * self.offset(side.surface)))
                }
                _ => (level == surface.level.expr).then(|| graph.constant(side.sign())),
            }
        })
    }

    /// Whether a level is positive all over a box, or nowhere in it.
    pub fn is_positive_in(&self, surface: usize, bounds: &[Interval]) -> Option<bool> {
        let values = match self.list[surface].plane {
            Some((axis, at)) => {
                Interval { low: bounds[axis].low - at, high: bounds[axis].high - at }
            }
            None => self.list[surface].level.bounds(bounds),
        };
        (values.low >= 0.0 || values.high <= 0.0).then_some(values.high > 0.0)
    }

    /// About how far inside a set each point is, beside the box; negative outside. A seam between two of its parts is inside.
    pub fn depths(&self, set: &Set, points: &Points) -> Vec<f64> {
        let used = set.surfaces();
        let mut to_curves = vec![Vec::new(); self.list.len()];
        for &surface in used.iter().filter(|&&surface| self.list[surface].plane.is_none()) {
            to_curves[surface] = self.list[surface].level.distances(points);
        }
        let used = Vec::from_iter(used);
        let mut distances = vec![0.0; self.list.len()];
        let of_point = |(index, point): (usize, &[f64])| {
            for &surface in &used {
                distances[surface] = match self.list[surface].plane {
                    Some((axis, at)) => (point[axis] - at) / self.axes[axis].length(),
                    None => to_curves[surface][index],
                };
            }
            let depth = set.depth(&|surface| distances[surface]);
            if depth.abs() < NEAR { depth_past_seams(set, &used, &distances) } else { depth }
        };
        points.iter().enumerate().map(of_point).collect()
    }
}

/// The distance to the first of the nearest surfaces at which crossing some of them changes whether a point is in the set.
fn depth_past_seams(set: &Set, used: &[usize], distances: &[f64]) -> f64 {
    let mut near = Vec::from_iter(used.iter().copied().filter(|&at| distances[at].abs() < NEAR));
    near.sort_by(|&a, &b| distances[a].abs().total_cmp(&distances[b].abs()));
    let holds = |crossed: usize| {
        let is_crossed = |surface| {
            let rank = near.iter().take(MOST_MEETING).position(|&other| other == surface);
            rank.is_some_and(|rank| crossed >> rank & 1 == 1)
        };
        let sign = |at: usize| if (distances[at] > 0.0) != is_crossed(at) { 1.0 } else { -1.0 };
        set.depth(&sign) > 0.0
    };
    let is_in = holds(0);
    let change = (1..1 << near.len().min(MOST_MEETING)).find(|&crossed| holds(crossed) != is_in);
    let rank = change.map_or(MOST_MEETING, |crossed: usize| crossed.ilog2() as usize);
    let depth = near.get(rank).map_or(NEAR, |&surface| distances[surface].abs());
    if is_in { depth } else { -depth }
}

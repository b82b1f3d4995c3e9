//! Where the tiles are: a tree of cuts, and a patch for each material in each tile.

use std::ops::Range;

use hcpinn_problem::expr::{Interval, Program};
use hcpinn_problem::points::Points;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// What lies below `at` is the next node, and the rest is node `high`.
    Cut { axis: usize, at: f64, high: usize },
    /// Its patches. A tile outside the domain has none.
    Tile(Range<usize>),
}

/// One material's share of a tile.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    /// The box that maps to [−1, 1] along each coordinate.
    pub bounds: Vec<Interval>,
    pub material: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Tiling {
    /// The root is the first.
    pub nodes: Vec<Node>,
    /// In the order of their tiles.
    pub patches: Vec<Patch>,
}

impl Patch {
    pub fn volume(&self) -> f64 {
        self.bounds.iter().map(|span| span.width()).product()
    }

    /// ξ.
    pub fn place_of(&self, axis: usize, value: f64) -> f64 {
        let Interval { low, high } = self.bounds[axis];
        ((value - low) - (high - value)) / (high - low)
    }

    /// The inverse of `place_of`, exact at both ends.
    pub fn value_at(&self, axis: usize, place: f64) -> f64 {
        let bounds = self.bounds[axis];
        let half = bounds.width() / 2.0;
        if place > 0.0 {
            bounds.high - (1.0 - place) * half
        } else {
            bounds.low + (1.0 + place) * half
        }
    }

    /// Moves a point on its faces just inside, where every switch is on this patch's side.
    pub fn nudge(&self, point: &mut [f64]) {
        (0..self.bounds.len()).for_each(|axis| point[axis] = self.nudged(axis, point[axis]));
    }

    pub fn nudged(&self, axis: usize, value: f64) -> f64 {
        let bounds = self.bounds[axis];
        let margin = (1e-9 * bounds.width())
            .max(16.0 * f64::EPSILON * value.abs())
            .min(bounds.width() / 4.0);
        if bounds.contains(value) {
            value.clamp(bounds.low + margin, bounds.high - margin)
        } else {
            value
        }
    }

    fn distance_to(&self, point: &[f64]) -> f64 {
        self.bounds
            .iter()
            .zip(point)
            .map(|(bounds, &x)| (bounds.low - x).max(x - bounds.high).max(0.0))
            .sum()
    }
}

impl Tiling {
    /// Joins some that follow each other along an axis, each with the place where it starts, under a balanced tree.
    pub fn stacked(each: &[(&Self, f64)], axis: usize) -> Self {
        let mut whole = Self::default();
        whole.append(each, axis);
        whole
    }

    fn append(&mut self, each: &[(&Self, f64)], axis: usize) {
        let (first, before) = (self.nodes.len(), self.patches.len());
        if let [(Self { nodes, patches }, _)] = each {
            self.nodes.extend(nodes.iter().map(|node| match *node {
                Node::Cut { axis, at, high } => Node::Cut { axis, at, high: first + high },
                Node::Tile(ref range) => Node::Tile(before + range.start..before + range.end),
            }));
            return self.patches.extend_from_slice(patches);
        }
        let (low, high) = each.split_at(each.len() / 2);
        self.nodes.push(Node::Tile(0..0));
        self.append(low, axis);
        self.nodes[first] = Node::Cut { axis, at: high[0].1, high: self.nodes.len() };
        self.append(high, axis);
    }

    pub fn tiles(&self) -> usize {
        self.nodes
            .iter()
            .filter(|node| matches!(node, Node::Tile(patches) if !patches.is_empty()))
            .count()
    }

    /// The patch that holds a point of this material, or else the nearest.
    pub fn locate(&self, point: &[f64], material: u32) -> usize {
        let mut node = 0;
        loop {
            match self.nodes[node] {
                Node::Cut { axis, at, high } => {
                    node = if point[axis] < at { node + 1 } else { high }
                }
                Node::Tile(ref patches) => {
                    let found =
                        patches.clone().find(|&patch| self.patches[patch].material == material);
                    return found.unwrap_or_else(|| self.nearest(point, material));
                }
            }
        }
    }

    /// For a point on the edge of a tile that is empty, or outside the shape.
    fn nearest(&self, point: &[f64], material: u32) -> usize {
        let mut best = (f64::INFINITY, true, 0);
        // Each node, with the least distance that a patch in it can have. The near side of a cut is searched first.
        let mut pending = vec![(0, 0.0)];
        while let Some((node, least)) = pending.pop() {
            match self.nodes[node] {
                _ if least > best.0 => {}
                Node::Cut { axis, at, high } => {
                    let [near, far] =
                        if point[axis] < at { [node + 1, high] } else { [high, node + 1] };
                    pending
                        .extend([(far, f64::max(least, (point[axis] - at).abs())), (near, least)]);
                }
                Node::Tile(ref patches) => {
                    for (index, patch) in patches.clone().zip(&self.patches[patches.clone()]) {
                        let rank = (patch.distance_to(point), patch.material != material, index);
                        best = if rank < best { rank } else { best };
                    }
                }
            }
        }
        best.2
    }
}

/// Tells the materials apart, by the sign of each curved interface's level.
#[derive(Clone)]
pub struct Materials(pub Program);

impl Materials {
    /// A bit for each level that is positive.
    pub fn at(&self, points: &Points) -> Vec<u32> {
        if self.0.outputs.is_empty() {
            return vec![0; points.count()];
        }
        let bits = |levels: &[f64]| {
            levels.iter().rev().fold(0, |bits, &level| bits << 1 | u32::from(level > 0.0))
        };
        self.0.evaluate(points).chunks(self.0.outputs.len()).map(bits).collect()
    }
}

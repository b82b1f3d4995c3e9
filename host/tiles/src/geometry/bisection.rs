//! An order of elimination that does not follow the tree of cuts.
//!
//! Tiles gather along edges, and those lie in the very planes that the mesh is cut at. A cut that
//! crosses them meets far fewer joins. So the patches are split by the sparsest plane through their middles.
//! That leaves a jagged border among patches of mixed sizes, which Fiduccia and Mattheyses's moves then smooth.

use std::collections::BinaryHeap;

use hcpinn_model::tiled::Patch;

use super::dissection::{Join, Tree};

/// Each half has at least this share of the patches, which bounds the tree's depth.
const LEAST_SHARE: f64 = 0.2;
/// A sweep of moves ends after so many that gain nothing, and there are at most that many sweeps.
const IDLE_MOVES: usize = 150;
const MOST_SWEEPS: usize = 6;
/// With fewer patches, the plane will do, and one thread.
const MANY: usize = 24;

/// Some patches, and the joins among them.
struct Graph {
    patches: Vec<usize>,
    /// By their places in that list, each with the unknowns of their join.
    neighbours: Vec<Vec<(usize, i64)>>,
}

#[derive(Clone)]
struct Cut {
    is_high: Vec<bool>,
    /// The patches above it, and the unknowns that it crosses.
    high: usize,
    crossed: i64,
}

/// `None` if there are no patches.
pub fn bisected(patches: &[Patch], joins: &[Join]) -> Option<Tree> {
    let mut neighbours = vec![Vec::new(); patches.len()];
    for &([a, b], unknowns) in joins {
        neighbours[a].push((b, unknowns as i64));
        neighbours[b].push((a, unknowns as i64));
    }
    let graph = Graph { patches: Vec::from_iter(0..patches.len()), neighbours };
    (!patches.is_empty()).then(|| graph.tree(patches, 0))
}

impl Cut {
    /// The unknowns that it crosses, over the product of the halves' sizes. Infinite if one of those is too small.
    fn sparsity(&self) -> f64 {
        let (all, low) = (self.is_high.len(), self.is_high.len() - self.high);
        let least = ((LEAST_SHARE * all as f64) as usize).max(1);
        if low.min(self.high) < least {
            f64::INFINITY
        } else {
            self.crossed as f64 / (low * self.high) as f64
        }
    }

    /// By how many the crossed unknowns would fall, if a patch changed sides.
    fn gain(&self, graph: &Graph, patch: usize) -> i64 {
        let signed = |&(other, unknowns): &(usize, i64)| {
            if self.is_high[other] == self.is_high[patch] { -unknowns } else { unknowns }
        };
        graph.neighbours[patch].iter().map(signed).sum()
    }

    fn flip(&mut self, graph: &Graph, patch: usize) {
        self.crossed -= self.gain(graph, patch);
        self.high = if self.is_high[patch] { self.high - 1 } else { self.high + 1 };
        self.is_high[patch] ^= true;
    }
}

impl Graph {
    /// `first` is the number of patches before these.
    fn tree(self, all: &[Patch], first: usize) -> Tree {
        if let [patch] = self.patches[..] {
            return Tree::Patch(patch);
        }
        let cuts = (0..all[0].bounds.len()).map(|axis| {
            let middle = |place: usize| all[self.patches[place]].bounds[axis].middle();
            let mut order = Vec::from_iter(0..self.patches.len());
            order.sort_by(|&a, &b| middle(a).total_cmp(&middle(b)));
            let mut cut = self.sparsest_along(&order);
            let sweeps = if order.len() < MANY { 0 } else { MOST_SWEEPS };
            (0..sweeps).all(|_| self.improve(&mut cut));
            cut
        });
        let cut =
            cuts.min_by(|a, b| a.sparsity().total_cmp(&b.sparsity())).expect("there is an axis");
        let [low, high] = [false, true].map(|is_high| self.half(&cut, is_high));
        let middle = first + low.patches.len();
        let halves = match self.patches.len() < MANY {
            true => (low.tree(all, first), high.tree(all, middle)),
            false => rayon::join(|| low.tree(all, first), || high.tree(all, middle)),
        };
        Tree::Halves(middle, Box::new(halves.into()))
    }

    /// Among the cuts that keep an order.
    fn sparsest_along(&self, order: &[usize]) -> Cut {
        let mut cut = Cut { is_high: vec![true; order.len()], high: order.len(), crossed: 0 };
        let mut best = (f64::INFINITY, 0);
        for (count, &patch) in (1..).zip(order) {
            cut.flip(self, patch);
            best = if cut.sparsity() < best.0 { (cut.sparsity(), count) } else { best };
        }
        order[best.1..].iter().for_each(|&patch| cut.flip(self, patch));
        cut
    }

    /// Moves each patch at most once, always the one that gains most, and keeps the best cut on the way. Returns whether that is a new one.
    fn improve(&self, cut: &mut Cut) -> bool {
        let is_at_the_cut = |&patch: &usize| {
            self.neighbours[patch]
                .iter()
                .any(|&(other, _)| cut.is_high[other] != cut.is_high[patch])
        };
        let at_the_cut = (0..self.patches.len()).filter(is_at_the_cut);
        // Of equal gains the latest goes first, so that a whole dent can move.
        let mut queues = [false, true].map(|is_high| {
            let on_its_side = at_the_cut.clone().filter(|&patch| cut.is_high[patch] == is_high);
            BinaryHeap::from_iter(on_its_side.map(|it| (cut.gain(self, it), 0, it)))
        });
        // Between the two sides, the larger gives way first.
        let next = |queues: &mut [BinaryHeap<(i64, usize, usize)>; 2], cut: &Cut| {
            let larger = usize::from(2 * cut.high > self.patches.len());
            let [of_larger, of_smaller] =
                [larger, 1 - larger].map(|side| queues[side].peek().map(|entry| entry.0));
            queues[if of_larger >= of_smaller { larger } else { 1 - larger }].pop()
        };
        let (mut moves, mut has_moved) = (Vec::new(), vec![false; self.patches.len()]);
        let mut best = (cut.sparsity(), 0);
        while let Some((gain, _, patch)) =
            next(&mut queues, cut).filter(|_| moves.len() < best.1 + IDLE_MOVES)
        {
            if has_moved[patch] || gain != cut.gain(self, patch) {
                continue;
            }
            cut.flip(self, patch);
            if cut.sparsity().is_infinite() {
                cut.flip(self, patch);
                continue;
            }
            has_moved[patch] = true;
            moves.push(patch);
            best = if cut.sparsity() < best.0 { (cut.sparsity(), moves.len()) } else { best };
            let others = self.neighbours[patch].iter().filter(|(other, _)| !has_moved[*other]);
            for &(other, _) in others {
                queues[usize::from(cut.is_high[other])].push((
                    cut.gain(self, other),
                    moves.len(),
                    other,
                ));
            }
        }
        moves[best.1..].iter().for_each(|&patch| cut.flip(self, patch));
        best.1 > 0
    }

    fn half(&self, cut: &Cut, is_high: bool) -> Self {
        let kept = Vec::from_iter((0..self.patches.len()).filter(|&it| cut.is_high[it] == is_high));
        let mut places = vec![None; self.patches.len()];
        kept.iter().enumerate().for_each(|(place, &patch)| places[patch] = Some(place));
        let neighbours = |&patch: &usize| {
            let each = self.neighbours[patch].iter();
            each.filter_map(|&(other, unknowns)| Some((places[other]?, unknowns))).collect()
        };
        Self {
            patches: kept.iter().map(|&patch| self.patches[patch]).collect(),
            neighbours: kept.iter().map(neighbours).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_straighten_a_jagged_cut() {
        // Ten rows of ten, whose cut runs in and out of the middle.
        let around = |at: usize| {
            let all = [
                (!at.is_multiple_of(10), at.wrapping_sub(1)),
                (at % 10 < 9, at + 1),
                (at > 9, at.wrapping_sub(10)),
                (at < 90, at + 10),
            ];
            all.into_iter().filter(|found| found.0).map(|(_, other)| (other, 1)).collect()
        };
        let graph =
            Graph { patches: Vec::from_iter(0..100), neighbours: (0..100).map(around).collect() };
        let mut cut = Cut { is_high: vec![false; 100], high: 0, crossed: 0 };
        (0..100).filter(|at| at % 10 > 3 + 2 * (at / 10 % 2)).for_each(|at| cut.flip(&graph, at));
        assert_eq!(cut.crossed, 28);
        while graph.improve(&mut cut) {}
        assert_eq!((cut.crossed, cut.high), (10, 50));
    }
}

//! An order of elimination that does not follow the tree of cuts.
//!
//! Tiles gather along edges, and those lie in the very planes that the mesh is cut at. A cut that
//! crosses them meets far fewer joins. So the patches are split by the sparsest plane through their middles.

use hcpinn_model::tiled::Patch;

use super::dissection::{Join, Tree};

/// Each half has at least this share of the patches, which bounds the tree's depth.
const LEAST_SHARE: f64 = 0.2;

/// `None` if there are no patches.
pub fn bisected(patches: &[Patch], joins: &[Join]) -> Option<Tree> {
    let mut neighbours = vec![Vec::new(); patches.len()];
    for &([a, b], unknowns) in joins {
        neighbours[a].push((b, unknowns));
        neighbours[b].push((a, unknowns));
    }
    let mut bisection = Bisection { patches, neighbours, ranks: vec![None; patches.len()] };
    (!patches.is_empty()).then(|| bisection.tree(Vec::from_iter(0..patches.len()), 0))
}

struct Bisection<'a> {
    patches: &'a [Patch],
    /// Each with the unknowns of their join.
    neighbours: Vec<Vec<(usize, usize)>>,
    /// For the patches that are being split, their places in one order.
    ranks: Vec<Option<usize>>,
}

impl Bisection<'_> {
    /// `first` is the number of patches before these.
    fn tree(&mut self, members: Vec<usize>, first: usize) -> Tree {
        if let [patch] = members[..] {
            return Tree::Patch(patch);
        }
        let along = |axis: usize| {
            let mut order = members.clone();
            let middle = |patch: usize| self.patches[patch].bounds[axis].middle();
            order.sort_by(|&a, &b| middle(a).total_cmp(&middle(b)));
            order
        };
        let orders = Vec::from_iter((0..self.patches[0].bounds.len()).map(along));
        let cuts = orders.into_iter().map(|order| (self.sparsest_cut(&order), order));
        let ((_, count), mut low) =
            cuts.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).expect("there is an axis");
        let high = low.split_off(count);
        Tree::Halves(
            first + count,
            Box::new([self.tree(low, first), self.tree(high, first + count)]),
        )
    }

    /// The unknowns that it crosses, over the product of the halves' sizes, and the size of the first half.
    fn sparsest_cut(&mut self, order: &[usize]) -> (f64, usize) {
        order.iter().enumerate().for_each(|(rank, &patch)| self.ranks[patch] = Some(rank));
        let least = ((LEAST_SHARE * order.len() as f64) as usize).max(1);
        let mut crossed = 0.0;
        let mut best = (f64::INFINITY, least);
        for (count, &patch) in (1..=order.len() - least).zip(order) {
            for &(other, unknowns) in &self.neighbours[patch] {
                let sign =
                    self.ranks[other].map_or(0.0, |rank| if rank < count { -1.0 } else { 1.0 });
                crossed += sign * unknowns as f64;
            }
            let sparsity = crossed / (count * (order.len() - count)) as f64;
            if count >= least && sparsity < best.0 {
                best = (sparsity, count);
            }
        }
        order.iter().for_each(|&patch| self.ranks[patch] = None);
        best
    }
}

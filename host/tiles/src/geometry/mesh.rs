//! A box, cut again and again.

use hcpinn_model::tiled::Node;
use hcpinn_problem::Domain;
use hcpinn_problem::expr::Interval;

/// No tile is narrower than this, beside its distance from zero, and beside its axis. Its points would run out of digits.
pub const FINEST: f64 = 1e-13;
const FINEST_AT_ZERO: f64 = 1e-24;
/// A share of a tile's side that is near its middle, and that no round number in a problem falls on.
pub const OFF_CENTRE: f64 = 0.4871;

#[derive(Clone, Debug, PartialEq)]
pub enum Mesh {
    Tile,
    /// A cut is fixed where the problem has an edge or a switch.
    Cut {
        axis: usize,
        at: f64,
        is_fixed: bool,
        halves: Box<[Mesh; 2]>,
    },
}

pub fn can_halve(domain: &Domain, tile: &[Interval], axis: usize) -> bool {
    let span = tile[axis];
    span.width() > (FINEST * span.magnitude()).max(FINEST_AT_ZERO * domain.axes[axis].length())
}

pub fn halves_of(bounds: &[Interval], axis: usize, at: f64) -> [Vec<Interval>; 2] {
    let mut halves = [bounds.to_vec(), bounds.to_vec()];
    halves[0][axis].high = at;
    halves[1][axis].low = at;
    halves
}

impl Mesh {
    /// Cut at every one of these places, which are in order on each axis.
    pub fn along(planes: &[Vec<f64>], bounds: &[Interval]) -> Self {
        let inner = |axis: usize| {
            let above = &planes[axis][planes[axis].partition_point(|&at| at <= bounds[axis].low)..];
            &above[..above.partition_point(|&at| at < bounds[axis].high)]
        };
        let Some((axis, places)) = (0..bounds.len())
            .map(|axis| (axis, inner(axis)))
            .max_by_key(|found| found.1.len())
            .filter(|found| !found.1.is_empty())
        else {
            return Self::Tile;
        };
        let at = places[places.len() / 2];
        Self::Cut {
            axis,
            at,
            is_fixed: true,
            halves: Box::new(halves_of(bounds, axis, at).map(|half| Self::along(planes, &half))),
        }
    }

    /// A tile that is halved along each of these axes.
    pub fn halved(axes: &[usize], bounds: &[Interval]) -> Self {
        let Some((&axis, rest)) = axes.split_first() else { return Self::Tile };
        let at = bounds[axis].middle();
        Self::Cut {
            axis,
            at,
            is_fixed: false,
            halves: Box::new(halves_of(bounds, axis, at).map(|half| Self::halved(rest, &half))),
        }
    }

    /// Puts a mesh in the place of each tile, in their order.
    pub fn refine(&mut self, bounds: &[Interval], finer: &mut impl FnMut(&[Interval]) -> Self) {
        match self {
            Self::Tile => *self = finer(bounds),
            Self::Cut { axis, at, halves, .. } => halves
                .iter_mut()
                .zip(halves_of(bounds, *axis, *at))
                .for_each(|(half, bounds)| half.refine(&bounds, finer)),
        }
    }

    /// `moved` gives a cut's new place from its axis and its place, and must keep their order.
    pub fn move_cuts(&mut self, moved: &impl Fn(usize, f64) -> f64) {
        if let Self::Cut { axis, at, halves, .. } = self {
            *at = moved(*axis, *at);
            halves.iter_mut().for_each(|half| half.move_cuts(moved));
        }
    }

    /// Adds the cuts of another mesh of the same box.
    pub fn overlay(&mut self, bounds: &[Interval], other: &Self) {
        self.refine(bounds, &mut |tile| other.within(tile));
    }

    /// Its cuts through a part of its box.
    fn within(&self, part: &[Interval]) -> Self {
        let &Self::Cut { axis, at, is_fixed, ref halves } = self else { return Self::Tile };
        if at <= part[axis].low || at >= part[axis].high {
            return halves[usize::from(at <= part[axis].low)].within(part);
        }
        let [low, high] = halves_of(part, axis, at);
        let halves = Box::new([halves[0].within(&low), halves[1].within(&high)]);
        Self::Cut { axis, at, is_fixed, halves }
    }

    /// Joins two halves where `may_join` agrees, given the whole and the first one's place among the tiles.
    /// Returns how many tiles there were.
    pub fn coarsen(
        &mut self,
        bounds: &[Interval],
        first: usize,
        may_join: &impl Fn(&[Interval], usize) -> bool,
    ) -> usize {
        let Self::Cut { axis, at, is_fixed, halves } = self else { return 1 };
        if !*is_fixed && **halves == [Self::Tile, Self::Tile] && may_join(bounds, first) {
            *self = Self::Tile;
            return 2;
        }
        let [low, high] = halves_of(bounds, *axis, *at);
        let count = halves[0].coarsen(&low, first, may_join);
        count + halves[1].coarsen(&high, first + count, may_join)
    }

    /// Each tile, and the nodes, in which a tile stands with its index in that list.
    pub fn flattened(&self, bounds: &[Interval]) -> (Vec<Vec<Interval>>, Vec<Node>) {
        let mut flat = (Vec::new(), Vec::new());
        self.flatten(bounds, &mut flat.0, &mut flat.1);
        flat
    }

    fn flatten(&self, bounds: &[Interval], tiles: &mut Vec<Vec<Interval>>, nodes: &mut Vec<Node>) {
        let node = nodes.len();
        nodes.push(Node::Tile(tiles.len()..tiles.len() + 1));
        let &Self::Cut { axis, at, ref halves, .. } = self else {
            return tiles.push(bounds.to_vec());
        };
        let [low, high] = halves_of(bounds, axis, at);
        halves[0].flatten(&low, tiles, nodes);
        nodes[node] = Node::Cut { axis, at, high: nodes.len() };
        halves[1].flatten(&high, tiles, nodes);
    }
}

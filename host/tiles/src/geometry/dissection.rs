//! Nested dissection: the order in which the unknowns are eliminated, along the tree of cuts.
//!
//! Patches are coupled only through unknowns on their joins. A patch eliminates its weights, and
//! passes on a matrix in the unknowns of its joins. Each cut eliminates those that lie on it, and so on up.

use std::ops::Range;

use hcpinn_model::tiled::Node;

/// Fronts with fewer entries than this are not worth another thread.
const LEAST_SHARED: usize = 20_000;

/// Which unknowns one step of the elimination has. It depends on the mesh alone.
pub struct Front {
    pub parts: Parts,
    /// The joins, in the order of their elimination, each with its number of unknowns.
    joins: Vec<(usize, usize)>,
    /// How many of them it eliminates.
    inner: usize,
    /// How many unknowns it eliminates, with a patch's weights.
    pub eliminated: usize,
    pub rows: usize,
    /// The entries of its matrix, and of all those below it.
    pub entries: usize,
}

pub enum Parts {
    Patch(usize),
    Halves(Box<[Front; 2]>),
}

/// A join: its two patches and its number of unknowns.
pub type Join = ([usize; 2], usize);

/// The order of the patches, as halves of halves.
pub enum Tree {
    Patch(usize),
    /// The second half starts after so many patches of the whole tree.
    Halves(usize, Box<[Tree; 2]>),
}

impl Tree {
    /// That of the cuts. `None` if there are no patches.
    pub fn of_cuts(nodes: &[Node]) -> Option<Self> {
        Some(Self::of(nodes, 0)?.0)
    }

    fn patches(&self) -> Vec<usize> {
        match self {
            &Self::Patch(patch) => vec![patch],
            Self::Halves(_, halves) => halves.iter().flat_map(Self::patches).collect(),
        }
    }

    fn of(nodes: &[Node], node: usize) -> Option<(Self, Range<usize>)> {
        let join = |(low, first): (Self, Range<usize>), (high, second): (Self, Range<usize>)| {
            (Self::Halves(second.start, Box::new([low, high])), first.start..second.end)
        };
        match nodes[node] {
            Node::Tile(ref patches) => {
                patches.clone().map(|patch| (Self::Patch(patch), patch..patch + 1)).reduce(join)
            }
            Node::Cut { high, .. } => {
                [node + 1, high].into_iter().filter_map(|half| Self::of(nodes, half)).reduce(join)
            }
        }
    }

    /// How far down two patches part, given their places in the order.
    fn depth_of(&self, patches: [usize; 2]) -> usize {
        match self {
            Self::Halves(middle, halves) if (patches[0] < *middle) == (patches[1] < *middle) => {
                1 + halves[usize::from(patches[0] >= *middle)].depth_of(patches)
            }
            _ => 0,
        }
    }
}

struct Builder<'a> {
    weights: &'a [usize],
    rows: &'a dyn Fn(&Front) -> usize,
    /// By join, and by patch.
    depths: Vec<usize>,
    touching: Vec<Vec<(usize, usize)>>,
}

impl Builder<'_> {
    fn front(&self, tree: &Tree, depth: usize) -> Front {
        let (parts, mut joins, weights, below) = match tree {
            &Tree::Patch(patch) => {
                (Parts::Patch(patch), self.touching[patch].clone(), self.weights[patch], 0)
            }
            Tree::Halves(_, halves) => {
                let halves = halves.each_ref().map(|half| self.front(half, depth + 1));
                let joins =
                    halves.iter().flat_map(|half| &half.joins[half.inner..]).copied().collect();
                let below = halves.iter().map(|half| half.entries).sum();
                (Parts::Halves(Box::new(halves)), joins, 0, below)
            }
        };
        joins.sort_by_key(|&(join, _)| (std::cmp::Reverse(self.depths[join]), join));
        joins.dedup();
        let inner = joins.iter().take_while(|join| self.depths[join.0] == depth).count();
        let eliminated = weights + unknowns_of(&joins[..inner]);
        let mut front = Front { parts, joins, inner, eliminated, rows: 0, entries: 0 };
        front.rows = (self.rows)(&front);
        front.entries = below + front.rows * front.columns();
        front
    }
}

fn unknowns_of(joins: &[(usize, usize)]) -> usize {
    joins.iter().map(|&(_, unknowns)| unknowns).sum()
}

impl Front {
    /// Each patch has so many `weights`. The factorisation says how many `rows` a front needs.
    pub fn new(
        tree: &Tree,
        weights: &[usize],
        joins: &[Join],
        rows: &dyn Fn(&Self) -> usize,
    ) -> Self {
        let mut ranks = vec![0; weights.len()];
        tree.patches().into_iter().enumerate().for_each(|(rank, patch)| ranks[patch] = rank);
        let mut touching = vec![Vec::new(); weights.len()];
        for (index, &(patches, size)) in joins.iter().enumerate() {
            patches.into_iter().for_each(|patch| touching[patch].push((index, size)));
        }
        let depths =
            joins.iter().map(|join| tree.depth_of(join.0.map(|patch| ranks[patch]))).collect();
        Builder { weights, rows, depths, touching }.front(tree, 0)
    }

    /// Each patch below it, with its joins in the order of their columns.
    pub fn leaves(&self) -> Vec<(usize, Vec<usize>)> {
        match &self.parts {
            &Parts::Patch(patch) => vec![(patch, self.joins.iter().map(|join| join.0).collect())],
            Parts::Halves(halves) => halves.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// None for a patch.
    pub fn halves(&self) -> &[Self] {
        match &self.parts {
            Parts::Patch(_) => &[],
            Parts::Halves(halves) => &halves[..],
        }
    }

    pub fn columns(&self) -> usize {
        self.eliminated + unknowns_of(&self.joins[self.inner..])
    }

    /// The columns before those of the joins.
    pub fn weights(&self) -> usize {
        self.columns() - unknowns_of(&self.joins)
    }

    pub fn first_column_of(&self, wanted: usize) -> usize {
        let before = self.joins.iter().take_while(|join| join.0 != wanted).count();
        self.columns() - unknowns_of(&self.joins[before..])
    }

    /// The columns that a half passes on, in stretches, each with the column that it starts at here.
    pub fn stretches_of(&self, half: &Self) -> Vec<(Range<usize>, usize)> {
        let mut stretches: Vec<(Range<usize>, usize)> = Vec::new();
        let mut passed_on = half.joins[half.inner..].iter().peekable();
        let (mut from, mut to) = (half.eliminated, 0);
        for join @ &(_, size) in &self.joins {
            if passed_on.next_if_eq(&join).is_some() {
                match stretches.last_mut() {
                    Some((last, start)) if *start + last.len() == to => last.end += size,
                    _ => stretches.push((from..from + size, to)),
                }
                from += size;
            }
            to += size;
        }
        stretches
    }

    /// Its column for each unknown that a half passes on.
    pub fn columns_of(&self, half: &Self) -> Vec<usize> {
        self.stretches_of(half).into_iter().flat_map(|(from, to)| to..to + from.len()).collect()
    }

    pub fn is_small(&self) -> bool {
        self.entries < LEAST_SHARED
    }

    /// Does some work for each half, on two threads where that pays.
    pub fn both<R: Send>(&self, work: impl Fn(usize) -> R + Sync) -> [R; 2] {
        if self.is_small() {
            [work(0), work(1)]
        } else {
            rayon::join(|| work(0), || work(1)).into()
        }
    }
}

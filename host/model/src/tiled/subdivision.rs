//! A mesh whose elements are split, as a tree for each.

use std::ops::Range;
use std::sync::Arc;

use hcpinn_problem::expr::Interval;
use hcpinn_problem::mesh::affine::{difference, length};
use hcpinn_problem::{Affine, ElementMesh, Figure};

/// A leaf that is deeper than this has too few floats across it.
const DEEPEST: usize = 50;

#[derive(Clone)]
pub struct Subdivision {
    mesh: Arc<ElementMesh>,
    leaves: Vec<Leaf>,
}

/// A piece of an element, of the same figure.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    pub element: usize,
    /// From the whole element down.
    pub path: Vec<Child>,
    /// From its reference figure into the element's.
    pub affine: Affine,
}

/// One of `Figure::graded_children`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Child {
    towards: u8,
    number: u8,
}

impl Child {
    /// Into its parent.
    pub fn map(self, figure: Figure) -> &'static Affine {
        &figure.graded_children(self.towards)[usize::from(self.number)]
    }
}

impl Leaf {
    /// From its reference coordinates to space, near a point.
    pub fn map(&self, mesh: &ElementMesh, point: [f64; 3]) -> Affine {
        let map = mesh.map(self.element, self.affine.apply(point));
        Affine { columns: self.affine.columns.map(|column| map.apply_to_vector(column)), ..map }
    }

    fn children(&self, figure: Figure, towards: u8) -> impl DoubleEndedIterator<Item = Self> {
        figure.graded_children(towards).iter().enumerate().map(move |(number, child)| Self {
            element: self.element,
            path: [&self.path[..], &[Child { towards, number: number as u8 }]].concat(),
            affine: child.then(&self.affine),
        })
    }
}

impl Subdivision {
    /// Each element is one leaf.
    pub fn whole(mesh: Arc<ElementMesh>) -> Self {
        let leaf = |element| Leaf { element, path: Vec::new(), affine: Affine::IDENTITY };
        Self { leaves: (0..mesh.elements.len()).map(leaf).collect(), mesh }
    }

    /// Its trees, each parent before its children: 0 for a leaf, and for a parent 1 more than its grading.
    pub(super) fn splits(&self) -> Vec<u8> {
        let of_leaf = |leaf: &Leaf| {
            let firsts = leaf.path.iter().rev().take_while(|child| child.number == 0).count();
            let parents =
                leaf.path[leaf.path.len() - firsts..].iter().map(|child| child.towards + 1);
            Vec::from_iter(parents.chain([0]))
        };
        self.leaves.iter().flat_map(of_leaf).collect()
    }

    /// The one that has these, if there is any.
    pub(super) fn with_splits(mesh: Arc<ElementMesh>, splits: &[u8]) -> Option<Self> {
        let mut pending = Self::whole(mesh.clone()).leaves;
        pending.reverse();
        let mut leaves = Vec::new();
        for &split in splits {
            let leaf = pending.pop().filter(|leaf| leaf.path.len() <= DEEPEST && split <= 16)?;
            match split.checked_sub(1) {
                Some(towards) => {
                    pending.extend(leaf.children(mesh.elements[leaf.element].figure, towards).rev())
                }
                None => leaves.push(leaf),
            }
        }
        pending.is_empty().then_some(Self { mesh, leaves })
    }

    pub fn mesh(&self) -> &Arc<ElementMesh> {
        &self.mesh
    }

    /// By element, and then depth first.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    pub fn leaves_of(&self, element: usize) -> Range<usize> {
        let first = |element: usize| self.leaves.partition_point(|leaf| leaf.element < element);
        first(element)..first(element + 1)
    }

    pub fn figure(&self, leaf: usize) -> Figure {
        self.mesh.elements[self.leaves[leaf].element].figure
    }

    /// Each leaf that has a grading gives way to its children, which are graded towards those corners.
    pub fn split(&self, gradings: &[Option<u8>]) -> Self {
        let mut leaves = Vec::new();
        for (index, leaf) in self.leaves.iter().enumerate() {
            match gradings[index] {
                Some(towards) => leaves.extend(leaf.children(self.figure(index), towards)),
                None => leaves.push(leaf.clone()),
            }
        }
        Self { mesh: self.mesh.clone(), leaves }
    }

    /// A box of the coordinates that holds a leaf.
    pub fn bounds(&self, leaf: usize) -> Vec<Interval> {
        let Leaf { element, affine, .. } = &self.leaves[leaf];
        self.mesh.bounds_of(*element, self.figure(leaf), affine).spans(self.mesh.dimension)
    }

    /// As `ElementMesh::map`, from a leaf's reference figure.
    pub fn map(&self, leaf: usize, point: [f64; 3]) -> Affine {
        self.leaves[leaf].map(&self.mesh, point)
    }

    /// The leaf that holds a reference point of an element, or the nearest, and that point in the leaf's figure.
    pub fn locate(&self, element: usize, point: [f64; 3]) -> (usize, [f64; 3]) {
        let figure = self.mesh.elements[element].figure;
        let (mut range, mut inside) = (self.leaves_of(element), figure.clamp(point));
        let mut depth = 0;
        while range.len() > 1 {
            let children = figure.graded_children(self.leaves[range.start].path[depth].towards);
            let in_children = children.iter().map(|child| child.inverse().apply(inside));
            let excess = |point: [f64; 3]| length(difference(point, figure.clamp(point)));
            let nearest = in_children.zip(0..).min_by(|a, b| excess(a.0).total_cmp(&excess(b.0)));
            let Some((in_child, child)) = nearest else { break };
            let leaves = &self.leaves[range.clone()];
            let first = |child: u8| {
                range.start + leaves.partition_point(|it| it.path[depth].number < child)
            };
            (range, inside, depth) = (first(child)..first(child + 1), in_child, depth + 1);
        }
        (range.start, self.leaves[range.start].affine.inverse().apply(point))
    }
}

//! The first leaves of a mesh, and how they are refined.

use std::sync::Arc;

use hcpinn_model::tiled::{Leaf, Subdivision};
use hcpinn_problem::mesh::{ElementMesh, affine};
use rayon::prelude::*;

use super::singular::Singularities;
use super::transfer::parents;
use crate::geometry::Layout;
use crate::policy::hp::{self, CellError};
use crate::statement::Statement;

/// Leaves find their neighbours by exact sums. Those hold for so many splits, over the dimension, and down to that share of an element.
const MOST_SPLITS: usize = 45;
const SMALLEST: f64 = 1e-6;
/// How often the first leaves are split where the data have a narrow feature.
const MOST_SPLITS_FOR_FEATURES: usize = 12;

/// The two sides of a face must split it alike, so the grading rests only on where a leaf's corners lie.
pub struct Splitter {
    singularities: Singularities,
    /// Only simplices can be.
    is_graded: bool,
}

impl Splitter {
    pub fn new(mesh: &ElementMesh, unknowns: usize) -> Self {
        Self {
            singularities: Singularities::of(mesh, unknowns),
            is_graded: mesh.elements.iter().all(|element| element.figure.is_a_simplex()),
        }
    }

    /// `None` if the leaf is too small to be split.
    fn grading(&self, mesh: &ElementMesh, leaf: &Leaf) -> Option<u8> {
        let is_large = leaf.path.len() < MOST_SPLITS / mesh.dimension
            && leaf.affine.inverse().columns.iter().all(|&it| affine::length(it) < 1.0 / SMALLEST);
        is_large.then(|| if self.is_graded { self.singularities.at_corners(mesh, leaf) } else { 0 })
    }

    /// The mesh's elements, split until their points see every feature, and whether they may still miss one.
    pub fn first_leaves(&self, statement: &Statement, mesh: &Arc<ElementMesh>) -> (Layout, bool) {
        let mut subdivision = Subdivision::whole(mesh.clone());
        for round in 0.. {
            let hides = |leaf| !statement.features.hidden_in(&subdivision.bounds(leaf)).is_empty();
            let hiding: Vec<_> =
                (0..subdivision.leaves().len()).into_par_iter().map(hides).collect();
            let each = subdivision.leaves().iter().zip(&hiding);
            let gradings = Vec::from_iter(
                each.map(|(leaf, hides)| hides.then(|| self.grading(mesh, leaf)).flatten()),
            );
            let split = gradings.iter().flatten().count();
            if split == 0
                || split << mesh.dimension > hp::MOST_FIRST_LEAVES
                || round == MOST_SPLITS_FOR_FEATURES
            {
                return (
                    Layout::of_leaves(subdivision, statement.bounds()),
                    hiding.contains(&true),
                );
            }
            subdivision = subdivision.split(&gradings);
        }
        unreachable!("the last round returns")
    }

    /// The next layout, with each leaf's degree. `marked` gives the error of a leaf that is to be refined.
    pub fn refined<'a>(
        &self,
        (layout, subdivision): (&Layout, &Subdivision),
        mut degrees: Vec<usize>,
        marked: impl Fn(usize) -> Option<&'a CellError>,
    ) -> (Layout, Vec<usize>) {
        let mesh = subdivision.mesh();
        let is_at_an_edge = |leaf: &Leaf| self.singularities.at_corners(mesh, leaf) != 0;
        let mut gradings = vec![None; degrees.len()];
        for (index, leaf) in subdivision.leaves().iter().enumerate() {
            match marked(index)
                .map(|it| it.splits_a_leaf(degrees[index], mesh.dimension, is_at_an_edge(leaf)))
            {
                Some(true) => gradings[index] = self.grading(mesh, leaf),
                Some(false) => degrees[index] += 1,
                None => {}
            }
        }
        let finer = Layout::of_leaves(subdivision.split(&gradings), layout.bounds.clone());
        let degree = |parent: usize| match gradings[parent] {
            Some(_) => hp::degree_of_children(degrees[parent]),
            None => degrees[parent],
        };
        let degrees = parents(layout, &finer).into_iter().map(degree).collect();
        (finer, degrees)
    }
}

//! The faces of a layout's elements, cut into pieces that each lie against one neighbour or against nothing.

mod of_leaves;
mod of_tiles;

use hcpinn_problem::points::Points;

use super::side::Piece;
use super::spaces::Spaces;
use crate::geometry::Layout;
use crate::statement::{Contact, Relations, Statement, WeakForm};

/// A piece that two elements share.
pub struct Join<'a> {
    pub piece: Piece,
    pub patches: [usize; 2],
    pub degree: usize,
    pub contact: Option<&'a Contact>,
}

pub struct Faces<'a> {
    pub joins: Vec<Join<'a>>,
    /// By patch, each with its conditions.
    pub boundary: Vec<Vec<(Piece, &'a Relations)>>,
}

/// What the faces are found from.
#[derive(Clone, Copy)]
pub struct Survey<'a, 'b> {
    pub statement: &'a Statement,
    pub form: &'a WeakForm,
    pub spaces: &'b Spaces,
    pub layout: &'b Layout,
    pub degrees: &'b [usize],
}

enum Face<'a> {
    Join(Join<'a>),
    Boundary(usize, Piece, &'a Relations),
}

impl<'a> Join<'a> {
    /// `beside` gives a point in each of the patches. A contact's first side becomes the join's.
    fn new(
        contacts: &'a [Contact],
        piece: Piece,
        patches: [usize; 2],
        degree: usize,
        beside: impl FnOnce() -> [Vec<f64>; 2],
    ) -> Self {
        let beside = std::cell::LazyCell::new(|| {
            let beside = beside();
            Points::new(beside[0].len(), beside.concat())
        });
        for contact in contacts {
            match contact.sides.evaluate(&beside)[..] {
                [1.0, _, _, 1.0] => return Self { piece, patches, degree, contact: Some(contact) },
                [_, 1.0, 1.0, _] => {
                    let patches = [patches[1], patches[0]];
                    return Self {
                        piece: piece.reversed(),
                        patches,
                        degree,
                        contact: Some(contact),
                    };
                }
                _ => {}
            }
        }
        Self { piece, patches, degree, contact: None }
    }

    /// How many sets of weights an unknown has here. It has one for each side of a contact.
    pub fn sets(&self, form: &WeakForm, unknown: usize) -> usize {
        let is_open = self.contact.is_some_and(|contact| contact.is_open[unknown]);
        usize::from(form.has_faces(unknown)) * (1 + usize::from(is_open))
    }

    /// How many sets the unknowns before one have.
    pub fn sets_before(&self, form: &WeakForm, unknown: usize) -> usize {
        (0..unknown).map(|earlier| self.sets(form, earlier)).sum()
    }
}

impl<'a> Survey<'a, '_> {
    /// `None` if some piece of the boundary has no condition.
    pub fn faces(self) -> Option<Faces<'a>> {
        let all = match &self.layout.subdivision {
            Some(subdivision) => self.faces_of_leaves(subdivision),
            None => self.faces_of_tiles(),
        };
        let mut faces = Faces { joins: Vec::new(), boundary: vec![Vec::new(); self.degrees.len()] };
        for face in all? {
            match face {
                Face::Join(join) => faces.joins.push(join),
                Face::Boundary(patch, piece, conditions) => {
                    faces.boundary[patch].push((piece, conditions))
                }
            }
        }
        Some(faces)
    }
}

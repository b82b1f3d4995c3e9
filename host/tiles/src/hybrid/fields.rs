//! Some relations at a tile's points, with their slopes by each term.

use hcpinn_problem::expr::Derivative;
use hcpinn_problem::ids::Id;

use crate::ranges::Instance;
use crate::statement::{Linearised, Located, Relations};

pub struct Fields<'a> {
    relations: &'a Relations,
    found: Vec<Linearised>,
    coordinates: usize,
}

impl<'a> Fields<'a> {
    /// `term` gives the values of a derivative of an unknown.
    pub fn new(
        relations: &'a Relations,
        located: &Located,
        instance: &Instance,
        term: impl Fn(usize, Derivative) -> Vec<f64>,
    ) -> Self {
        let terms = Vec::from_iter(
            relations
                .terms
                .iter()
                .map(|&(unknown, derivative)| term(unknown.position(), derivative)),
        );
        Self {
            relations,
            found: relations.at(located, instance, &terms),
            coordinates: located.points.len(),
        }
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn points(&self) -> usize {
        self.found[0].values.len()
    }

    pub fn values(&self, row: usize) -> &[f64] {
        &self.found[row].values
    }

    /// The terms that a row depends on at these points, each with its slopes.
    pub fn held(&self, row: usize) -> impl Iterator<Item = (usize, Derivative, &[f64])> {
        let each = self.relations.held[row].iter().zip(&self.found[row].slopes);
        each.filter(|(_, slopes)| slopes.iter().any(|&slope| slope != 0.0)).map(
            |(&term, slopes)| {
                let (unknown, derivative) = self.relations.terms[term];
                (unknown.position(), derivative, &slopes[..])
            },
        )
    }

    pub fn slope(&self, row: usize, unknown: usize, derivative: Derivative) -> Option<&[f64]> {
        self.held(row)
            .find(|held| (held.0, held.1) == (unknown, derivative))
            .map(|(.., slopes)| slopes)
    }

    /// In the weak form, the row of an equation's flux along an axis, and of its source.
    pub fn flux(&self, equation: usize, axis: usize) -> usize {
        equation * (self.coordinates + 1) + axis
    }

    pub fn source(&self, equation: usize) -> usize {
        self.flux(equation, self.coordinates)
    }
}

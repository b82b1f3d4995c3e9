//! What integrals and values from elsewhere add to a step.
//!
//! The factorisation knows only the local terms. With g(w) the step that it takes from w, the whole step
//! solves g′·step = g. That is near the identity, so a few rounds of conjugate residuals do, and each keeps serving.

use std::cell::RefCell;

use hcpinn_algebra::{add_scaled, dot, norm};

use crate::system::{Case, Linearisation, System, Weights};

/// In a nonlinear problem, g′ is a difference over this share of the unknowns' sizes.
const DIFFERENCE: f64 = 1e-4;
/// Newton's method takes care of the rest.
const ENOUGH: f64 = 1e-6;
const MOST_DIRECTIONS: usize = 250;

pub struct Coupling<'a> {
    system: &'a System<'a>,
    case: &'a Case<'a>,
    at: &'a Linearisation,
    /// The weights that it is linearised about and g there, as flat lists. There are none if all terms are local.
    base: Option<[Vec<f64>; 2]>,
    /// Each with its image under g′. Those are orthonormal.
    directions: RefCell<Vec<[Vec<f64>; 2]>>,
}

impl<'a> Coupling<'a> {
    pub fn new(
        system: &'a System,
        case: &'a Case,
        at: &'a Linearisation,
        weights: &Weights,
    ) -> Self {
        let mut coupling = Self { system, case, at, base: None, directions: RefCell::default() };
        coupling.base = system
            .statement
            .is_nonlocal()
            .then(|| [coupling.flat(weights), coupling.local_step(weights)]);
        coupling
    }

    /// In units of each unknown's size.
    fn flat(&self, weights: &Weights) -> Vec<f64> {
        let each = weights
            .iter()
            .flat_map(|own| own.chunks(self.system.basis.functions()).zip(&self.at.sizes));
        each.flat_map(|(own, size)| own.iter().map(move |weight| weight / size)).collect()
    }

    fn weights(&self, flat: &[f64]) -> Weights {
        let functions = self.system.basis.functions();
        let of_patch = |own: &[f64]| {
            own.chunks(functions)
                .zip(&self.at.sizes)
                .flat_map(|(own, size)| own.iter().map(move |entry| entry * size))
                .collect()
        };
        flat.chunks(functions * self.at.sizes.len()).map(of_patch).collect()
    }

    fn local_step(&self, weights: &Weights) -> Vec<f64> {
        let Self { system, case, at, .. } = *self;
        self.flat(
            &system.solve(at, &system.rows(case, weights, &system.evaluate(case, weights), at).0),
        )
    }

    /// The whole step, given that of the local terms.
    pub fn completed(&self, local: Weights) -> Weights {
        let Some([base, from_base]) = &self.base else { return local };
        let mut left = self.flat(&local);
        let enough = ENOUGH * norm(&left);
        let mut step = vec![0.0; left.len()];
        let difference = if self.system.statement.is_linear() { 1.0 } else { DIFFERENCE };
        let mut directions = self.directions.borrow_mut();
        for index in 0..MOST_DIRECTIONS {
            let length = norm(&left);
            if length <= enough || !length.is_finite() {
                break;
            }
            if index == directions.len() {
                let mut direction =
                    Vec::from_iter(left.iter().map(|entry| difference * entry / length));
                let mut moved = base.clone();
                add_scaled(&mut moved, 1.0, &direction);
                let mut image = self.local_step(&self.weights(&moved));
                add_scaled(&mut image, -1.0, from_base);
                for [other, its_image] in directions.iter() {
                    let overlap = dot(its_image, &image);
                    add_scaled(&mut image, -overlap, its_image);
                    add_scaled(&mut direction, -overlap, other);
                }
                let length = norm(&image).max(f64::MIN_POSITIVE);
                direction.iter_mut().chain(&mut image).for_each(|entry| *entry /= length);
                directions.push([direction, image]);
            }
            let [direction, image] = &directions[index];
            let amount = dot(image, &left);
            add_scaled(&mut step, amount, direction);
            add_scaled(&mut left, -amount, image);
        }
        add_scaled(&mut step, 1.0, &left);
        self.weights(&step)
    }
}

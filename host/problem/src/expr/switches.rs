//! Where an expression changes from one piece to the next.

use std::collections::BTreeSet;

use hcpinn_core::{Binary, Lookup, Unary};

use super::{Derivative, Expr, Graph, Leaf, Node};

impl Graph {
    /// What the roots' jumps and kinks depend on the sign of.
    pub fn switches(&self, roots: &[Expr]) -> BTreeSet<Expr> {
        let is_jump = |part| matches!(self.node(part), Node::Unary(Unary::Sign, _));
        let level = |part| match self.node(part) {
            Node::Unary(Unary::Sign | Unary::Abs, level) => Some(level),
            Node::Binary(Binary::Min | Binary::Max, a, b) => Some(self.sub(a, b)),
            _ => None,
        };
        self.walk_until(roots, is_jump).into_iter().filter_map(level).collect()
    }

    /// The axis and the place at which a level is zero, if it is linear in one input.
    pub fn plane_of(&self, level: Expr) -> Option<(usize, f64)> {
        let [leaf @ Leaf::Input(axis)] = Vec::from_iter(self.leaves(&[level]))[..] else {
            return None;
        };
        let slope = self.as_constant(self.partial(level, leaf))?;
        let start = self.as_constant(self.restrict(level, axis, 0.0))?;
        (slope != 0.0 && self.jumps_in(&[level]).is_empty()).then_some((axis, -start / slope))
    }

    /// What the roots' jumps depend on the sign of.
    pub fn jumps_in(&self, roots: &[Expr]) -> Vec<Expr> {
        let level = |part| {
            if let Node::Unary(Unary::Sign, level) = self.node(part) { Some(level) } else { None }
        };
        self.walk(roots).into_iter().filter_map(level).collect()
    }

    /// The parts of an expression that say which piece holds, as far as that is known before a solve.
    pub fn given_selectors(&self, root: Expr) -> Vec<Expr> {
        let selects = |&part: &Expr| match self.node(part) {
            Node::Unary(Unary::Sign, of) | Node::Lookup(Lookup::Find, _, of) => self.is_given(of),
            Node::Lookup(Lookup::Pick, _, of) => self.node(of) == Node::Leaf(Leaf::Group),
            _ => false,
        };
        self.walk(&[root]).into_iter().filter(selects).collect()
    }

    fn selects_along(&self, selectors: &[Expr], axis: usize) -> bool {
        selectors.iter().any(|&it| self.varies_along(it, axis) || self.differs_by_group(it))
    }

    /// Whether it may jump at known places along an axis.
    pub fn switches_along(&self, root: Expr, axis: usize) -> bool {
        self.selects_along(&self.given_selectors(root), axis)
    }

    pub fn has_given_jumps(&self, root: Expr) -> bool {
        !self.given_selectors(root).is_empty()
    }

    /// The `derivative` of an argument that may jump, with a zero of its own that still switches there. Tiles then meet at the
    /// jump, even where the rest is a constant, and no term that only looks the same is taken for one with a spike.
    pub fn with_its_jumps(&self, derivative: Expr, argument: Expr, axis: usize) -> Expr {
        let [all, kept] = [argument, derivative].map(|it| self.given_selectors(it));
        if !self.selects_along(&all, axis) {
            return derivative;
        }
        // The gate never opens. What it holds only tells it from every other.
        let zero = |selectors: &[Expr], part: f64| {
            let closed = self.neg(self.shift(1.0, self.sum_of_squares(selectors.iter().copied())));
            self.gate(closed, self.constant(f64::from(argument.0) + part / (axis + 3) as f64))
        };
        let is_lost = |selector: &Expr| self.is_given(argument) || !kept.contains(selector);
        let lost = Vec::from_iter(all.iter().copied().filter(is_lost));
        let is_leading =
            |&(_, by): &(_, Derivative)| by.order() > 1 && by.axes().all(|it| it == axis);
        if self.selects_along(&lost, axis) {
            let is_complex = self.leaves(&[argument]).contains(&Leaf::Imaginary);
            let imaginary =
                is_complex.then(|| self.mul(self.leaf(Leaf::Imaginary), zero(&lost, -1.0)));
            self.sum([derivative, zero(&lost, 1.0)].into_iter().chain(imaginary))
        } else if self.derivatives_in(&[derivative]).iter().any(is_leading) {
            // No other axis gives `k*u_xx`, and a user who writes it is refused.
            derivative
        } else {
            // As a factor, it leaves an equation with no source as it was.
            self.mul(derivative, self.shift(1.0, zero(&all, 1.0)))
        }
    }
}

//! Where an expression changes from one piece to the next.

use std::collections::BTreeSet;

use hcpinn_core::{Binary, Unary};

use super::{Expr, Graph, Node};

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

    /// What the roots' jumps depend on the sign of.
    pub fn jumps_in(&self, roots: &[Expr]) -> Vec<Expr> {
        let level = |part| {
            if let Node::Unary(Unary::Sign, level) = self.node(part) { Some(level) } else { None }
        };
        self.walk(roots).into_iter().filter_map(level).collect()
    }
}

//! Vectors and tensors, and their algebra.
//!
//! A vector is a sum over the unit vectors, and a tensor a sum over their pairs; both are leaves. Zero is any of them.

use super::Scope;
use crate::error::{Error, Place, Result};
use crate::expr::{Derivative, Expr, Geometry, Leaf, Node};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rank {
    Number,
    Vector,
    Tensor,
}

fn is_basis(leaf: Leaf) -> bool {
    matches!(leaf, Leaf::Unit(_) | Leaf::Dyad(..))
}

impl Scope {
    pub(super) fn rank(&self, root: Expr) -> Rank {
        let leaves = self.graph.leaves(&[root]);
        if leaves.iter().any(|leaf| matches!(leaf, Leaf::Dyad(..))) {
            Rank::Tensor
        } else if leaves.into_iter().any(is_basis) {
            Rank::Vector
        } else {
            Rank::Number
        }
    }

    pub fn is_vector(&self, root: Expr) -> bool {
        self.rank(root) == Rank::Vector
    }

    /// Whether the file writes a vector in brackets, or has a tensor.
    pub(crate) fn has_tensors(&self) -> bool {
        self.has_tensors.get()
    }

    /// Those of a vector, or else the number itself.
    pub fn components(&self, root: Expr, place: &Place) -> Result<Vec<Expr>> {
        if self.is_vector(root) {
            self.space().map(|axis| self.component(root, axis, place)).collect()
        } else {
            self.refuse_vector(root, place).map(|()| vec![root])
        }
    }

    /// The same, or a tensor's entries by rows.
    pub(super) fn entries(&self, root: Expr, place: &Place) -> Result<Vec<Expr>> {
        match self.rank(root) {
            Rank::Tensor => {
                self.pairs().into_iter().map(|at| self.entry(root, at, place)).collect()
            }
            _ => self.components(root, place),
        }
    }

    fn pairs(&self) -> Vec<[usize; 2]> {
        let directions = self.directions();
        directions.iter().flat_map(|&row| directions.iter().map(move |&at| [row, at])).collect()
    }

    pub(super) fn component(&self, vector: Expr, axis: usize, place: &Place) -> Result<Expr> {
        self.factor_of(vector, Leaf::Unit(axis), Rank::Vector, place)
    }

    pub(super) fn entry(&self, tensor: Expr, [row, at]: [usize; 2], place: &Place) -> Result<Expr> {
        self.factor_of(tensor, Leaf::Dyad(row, at), Rank::Tensor, place)
    }

    fn factor_of(&self, root: Expr, basis: Leaf, rank: Rank, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        let factor = graph.partial(root, basis);
        let is_of_its_rank = |leaf| std::mem::discriminant(&leaf) == std::mem::discriminant(&basis);
        if self.rank(factor) != Rank::Number || !graph.is_zero(graph.without(root, is_of_its_rank))
        {
            return Err(self.wrong_shape(root, rank, place));
        }
        Ok(factor)
    }

    pub(super) fn wrong_shape(&self, root: Expr, needed: Rank, place: &Place) -> Error {
        let (message, help) = match (needed, self.rank(root)) {
            (Rank::Number, Rank::Tensor) => (
                "a tensor stands where a number is needed",
                "make a number of it with `trace`, `inner` or `norm`, or take an entry such as `stress[x, y]`",
            ),
            (Rank::Number, _) => (
                "a vector stands where a number is needed",
                "make a number of it with `div`, `dot` or `abs`, or take a component such as `grad(u)[x]`; to group terms, use round brackets",
            ),
            (Rank::Vector, _) => (
                "this needs a vector",
                "a vector is `[u, v]`, `grad(u)` or the normal `n`, times numbers, or a sum of such; the product of two is `dot(a, b)`",
            ),
            (Rank::Tensor, _) => (
                "this needs a tensor",
                "a tensor is `grad` of a vector, `[[a, b], [c, d]]` or `identity`, times numbers, or a sum of such; the product of two is `dot(a, b)` or `inner(a, b)`",
            ),
        };
        let has_normal = self.graph.leaves(&[root]).iter().any(|it| matches!(it, Leaf::Outward(_)));
        place.error(message).help(match has_normal {
            true => format!("{help}. `n` is the outward normal, unless [parameters] has `n = 1.0`"),
            false => help.into(),
        })
    }

    pub(super) fn vector(&self, component: impl Fn(usize) -> Result<Expr>) -> Result<Expr> {
        let graph = &self.graph;
        let term = |axis| Ok(graph.mul(graph.leaf(Leaf::Unit(axis)), component(axis)?));
        Ok(graph.sum(self.space().map(term).collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn tensor(&self, entry: impl Fn([usize; 2]) -> Result<Expr>) -> Result<Expr> {
        let graph = &self.graph;
        self.has_tensors.set(true);
        let term = |at: [usize; 2]| Ok(graph.mul(graph.leaf(Leaf::Dyad(at[0], at[1])), entry(at)?));
        Ok(graph.sum(self.pairs().into_iter().map(term).collect::<Result<Vec<_>>>()?))
    }

    /// Applies what is linear to each component.
    pub(super) fn by_components(
        &self,
        root: Expr,
        place: &Place,
        linear: impl Fn(Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        match self.rank(root) {
            Rank::Number => linear(root),
            Rank::Vector => self.vector(|axis| linear(self.component(root, axis, place)?)),
            Rank::Tensor => self.tensor(|at| linear(self.entry(root, at, place)?)),
        }
    }

    /// `[a, b]`: a vector of numbers, or a tensor of its rows.
    pub(super) fn listed(&self, items: &[Expr], place: &Place) -> Result<Expr> {
        let space = Vec::from_iter(self.space());
        if items.len() != space.len() {
            let names = Vec::from_iter(space.iter().map(|&axis| self.input_name(axis)));
            let error = place.error(format!(
                "a vector has one component for each coordinate of space, so {} here and not {}",
                space.len(),
                items.len()
            ));
            return Err(error.help(format!(
                "list them in the order `[{}]`; to group terms, use round brackets",
                names.join(", ")
            )));
        }
        self.has_tensors.set(true);
        let item = |axis| space.iter().position(|&other| other == axis).map(|at| items[at]);
        let zero = self.graph.constant(0.0);
        if items.iter().any(|&item| self.rank(item) != Rank::Number) {
            return self.tensor(|[row, at]| self.component(item(row).unwrap_or(zero), at, place));
        }
        let radial = self.input_named(Geometry::RADIUS).and_then(item);
        self.radial.borrow_mut().extend(radial.into_iter().flat_map(|radial| {
            let parts = self.graph.split(radial).into_iter().flatten();
            parts.filter_map(|part| match self.graph.node(part) {
                Node::Leaf(Leaf::Unknown(unknown, Derivative::Value)) => Some(unknown),
                _ => None,
            })
        }));
        self.vector(|axis| Ok(item(axis).unwrap_or(zero)))
    }

    /// `a[x]` or `a[x, y]`. One index of a tensor takes a row.
    pub(super) fn indexed(&self, root: Expr, indices: &[usize], place: &Place) -> Result<Expr> {
        match (self.rank(root), indices) {
            (Rank::Tensor, &[row]) => self.vector(|at| self.entry(root, [row, at], place)),
            (_, &[axis]) => self.component(root, axis, place),
            (_, &[row, at]) => self.entry(root, [row, at], place),
            _ => Err(place
                .error("a tensor has two indices, and a vector one")
                .help("write `stress[x, y]` or `flow[x]`")),
        }
    }

    /// Sums over the last index of `a` and the first of `b`.
    pub(super) fn dot(&self, a: Expr, b: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        let transposed = |tensor| self.transpose(tensor, place);
        let row = |tensor, row| self.indexed(tensor, &[row], place);
        match (self.rank(a), self.rank(b)) {
            (Rank::Tensor, Rank::Tensor) => self.tensor(|[row, at]| {
                let term = |via| {
                    Ok(graph
                        .mul(self.entry(a, [row, via], place)?, self.entry(b, [via, at], place)?))
                };
                Ok(graph.sum(self.directions().into_iter().map(term).collect::<Result<Vec<_>>>()?))
            }),
            (Rank::Tensor, _) => self.vector(|axis| self.dot(row(a, axis)?, b, place)),
            (_, Rank::Tensor) => self.dot(transposed(b)?, a, place),
            _ => self.sum_over_space("dot", place, |axis| {
                Ok(graph.mul(self.component(a, axis, place)?, self.component(b, axis, place)?))
            }),
        }
    }

    /// Sums over every index.
    pub(super) fn inner(&self, a: Expr, b: Expr, place: &Place) -> Result<Expr> {
        if self.rank(a) != Rank::Tensor && self.rank(b) != Rank::Tensor {
            return self.dot(a, b, place);
        }
        let term = |at| Ok(self.graph.mul(self.entry(a, at, place)?, self.entry(b, at, place)?));
        Ok(self.graph.sum(self.pairs().into_iter().map(term).collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn identity(&self) -> Result<Expr> {
        self.tensor(|[row, at]| Ok(self.graph.constant(f64::from(row == at))))
    }

    pub(super) fn transpose(&self, tensor: Expr, place: &Place) -> Result<Expr> {
        self.tensor(|[row, at]| self.entry(tensor, [at, row], place))
    }

    pub(super) fn symmetric_part(&self, tensor: Expr, place: &Place) -> Result<Expr> {
        self.tensor(|[row, at]| {
            let [entry, mirrored] = [[row, at], [at, row]].map(|at| self.entry(tensor, at, place));
            if row == at {
                entry
            } else {
                Ok(self.graph.scale(0.5, self.graph.add(entry?, mirrored?)))
            }
        })
    }

    pub(super) fn trace(&self, tensor: Expr, place: &Place) -> Result<Expr> {
        let diagonal = self.directions().into_iter().map(|at| self.entry(tensor, [at; 2], place));
        Ok(self.graph.sum(diagonal.collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn deviator(&self, tensor: Expr, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        let count = graph.constant(self.directions().len() as f64);
        let mean = graph.div(self.trace(tensor, place)?, count);
        Ok(graph.sub(tensor, graph.mul(mean, self.identity()?)))
    }
}

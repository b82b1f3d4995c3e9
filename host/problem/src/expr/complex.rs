//! Splits an expression that holds i into its real and its imaginary part.

use std::collections::HashMap;

use hcpinn_core::{Binary, Unary};

use super::{Expr, Graph, Leaf, Node};

/// The real and the imaginary part.
pub type Complex = [Expr; 2];

impl Graph {
    pub(crate) fn is_complex(&self, root: Expr) -> bool {
        self.leaves(&[root]).contains(&Leaf::Imaginary)
    }

    pub fn joined(&self, [re, im]: Complex) -> Expr {
        self.add(re, self.mul(self.leaf(Leaf::Imaginary), im))
    }

    /// `None` if it takes a function that is only real of something complex.
    pub(crate) fn split(&self, root: Expr) -> Option<Complex> {
        let zero = self.constant(0.0);
        let mut made = HashMap::<Expr, Complex>::new();
        for part in self.walk(&[root]) {
            let node = self.node(part);
            let is_real = node.operands().all(|operand| made[&operand][1] == zero);
            let new = match node {
                Node::Leaf(Leaf::Imaginary) => [zero, self.constant(1.0)],
                Node::Constant(_) | Node::Leaf(_) => [part, zero],
                Node::Unary(function, a) if is_real => [self.unary(function, made[&a][0]), zero],
                Node::Binary(function, a, b) if is_real => {
                    [self.binary(function, made[&a][0], made[&b][0]), zero]
                }
                Node::Lookup(lookup, column, a) => {
                    is_real.then(|| [self.lookup(lookup, column, made[&a][0]), zero])?
                }
                Node::Unary(function, a) => self.complex_unary(function, made[&a])?,
                Node::Binary(function, a, b) => {
                    self.complex_binary(function, made[&a], made[&b])?
                }
            };
            self.label(part).into_iter().for_each(|label| self.set_label(new[0], label));
            made.insert(part, new);
        }
        Some(made[&root])
    }

    fn complex_unary(&self, function: Unary, z @ [a, b]: Complex) -> Option<Complex> {
        use Unary::{Abs, Cos, Cosh, Exp, Log, Negate, Sin, Sinh, Sqrt, Tan, Tanh};
        let both = |of_a, of_b| self.mul(self.unary(of_a, a), self.unary(of_b, b));
        let ratio = |above, below| {
            let [above, below] = [above, below].map(|function| self.complex_unary(function, z));
            self.complex_binary(Binary::Divide, above?, below?)
        };
        Some(match function {
            Negate => [self.neg(a), self.neg(b)],
            Exp => [both(Exp, Cos), both(Exp, Sin)],
            Sin => [both(Sin, Cosh), both(Cos, Sinh)],
            Cos => [both(Cos, Cosh), self.neg(both(Sin, Sinh))],
            Sinh => [both(Sinh, Cos), both(Cosh, Sin)],
            Cosh => [both(Cosh, Cos), both(Sinh, Sin)],
            Tan => ratio(Sin, Cos)?,
            Tanh => ratio(Sinh, Cosh)?,
            Abs => [self.sqrt(self.sum_of_squares(z)), self.constant(0.0)],
            Log => [
                self.scale(0.5, self.unary(Log, self.sum_of_squares(z))),
                self.binary(Binary::Atan2, b, a),
            ],
            Sqrt => {
                self.complex_binary(Binary::Power, z, [0.5, 0.0].map(|part| self.constant(part)))?
            }
            _ => return None,
        })
    }

    fn complex_binary(
        &self,
        function: Binary,
        z @ [a, b]: Complex,
        w @ [c, d]: Complex,
    ) -> Option<Complex> {
        Some(match function {
            Binary::Add | Binary::Subtract => {
                [self.binary(function, a, c), self.binary(function, b, d)]
            }
            Binary::Multiply => {
                [self.sub(self.mul(a, c), self.mul(b, d)), self.add(self.mul(a, d), self.mul(b, c))]
            }
            Binary::Divide if self.is_zero(d) => z.map(|part| self.div(part, c)),
            Binary::Divide => self
                .complex_binary(Binary::Multiply, z, [c, self.neg(d)])?
                .map(|part| self.div(part, self.sum_of_squares(w))),
            Binary::Power => {
                let exponent =
                    self.complex_binary(Binary::Multiply, w, self.complex_unary(Unary::Log, z)?)?;
                self.complex_unary(Unary::Exp, exponent)?
            }
            Binary::Gate if self.is_zero(b) => w.map(|part| self.gate(a, part)),
            _ => return None,
        })
    }
}

//! Builds nodes, folding constants and dropping what has no effect.

use hcpinn_core::{Binary, Lookup, Unary};

use super::{Expr, Graph, Node};

/// Whole powers up to this become products, which are faster and need no `pow` on a chip.
const LARGEST_UNROLLED_POWER: f64 = 16.0;

impl Graph {
    pub fn unary(&self, function: Unary, a: Expr) -> Expr {
        match (function, self.node(a)) {
            (_, Node::Constant(bits)) => self.constant(function.apply(f64::from_bits(bits))),
            (Unary::Negate, Node::Unary(Unary::Negate, inner)) => inner,
            _ => self.intern(Node::Unary(function, a)),
        }
    }

    pub fn binary(&self, function: Binary, a: Expr, b: Expr) -> Expr {
        use Binary::{Add, Divide, Gate, Multiply, Power, Subtract};
        match (function, self.as_constant(a), self.as_constant(b)) {
            (_, Some(a), Some(b)) => self.constant(function.apply(a, b)),
            (Gate, Some(open), _) => {
                if open > 0.0 {
                    b
                } else {
                    self.constant(0.0)
                }
            }
            (Gate, _, Some(0.0))
            | (Add, Some(0.0), _)
            | (Multiply, Some(1.0), _)
            | (Multiply, _, Some(0.0)) => b,
            (Add | Subtract, _, Some(0.0)) | (Multiply | Divide, _, Some(1.0)) => a,
            (Multiply | Divide, Some(0.0), _) => a,
            (Subtract, Some(0.0), _) | (Multiply, Some(-1.0), _) => self.neg(b),
            (Multiply | Divide, _, Some(-1.0)) => self.neg(a),
            (Subtract, ..) if a == b => self.constant(0.0),
            (Power, _, Some(0.5)) => self.unary(Unary::Sqrt, a),
            (Power, _, Some(p)) if p.fract() == 0.0 && p.abs() <= LARGEST_UNROLLED_POWER => {
                let product = self.whole_power(a, p.abs() as u32);
                if p < 0.0 { self.div(self.constant(1.0), product) } else { product }
            }
            (Add | Multiply, ..) => self.intern(Node::Binary(function, a.min(b), a.max(b))),
            _ => self.intern(Node::Binary(function, a, b)),
        }
    }

    pub fn lookup(&self, lookup: Lookup, column: u32, a: Expr) -> Expr {
        match self.as_constant(a) {
            Some(a) => self.constant(lookup.apply(&self.tables(), column, a)),
            None => self.intern(Node::Lookup(lookup, column, a)),
        }
    }

    /// `value` where a condition is 1, and else 0.
    pub fn gate(&self, condition: Expr, value: Expr) -> Expr {
        self.binary(Binary::Gate, condition, value)
    }

    fn whole_power(&self, base: Expr, exponent: u32) -> Expr {
        if exponent == 0 {
            return self.constant(1.0);
        }
        let half = self.whole_power(base, exponent / 2);
        let even = self.mul(half, half);
        if exponent % 2 == 1 { self.mul(even, base) } else { even }
    }

    pub fn neg(&self, a: Expr) -> Expr {
        self.unary(Unary::Negate, a)
    }

    pub fn add(&self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Add, a, b)
    }

    pub fn sub(&self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Subtract, a, b)
    }

    pub fn mul(&self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Multiply, a, b)
    }

    pub fn div(&self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Divide, a, b)
    }

    pub fn scale(&self, factor: f64, a: Expr) -> Expr {
        self.mul(self.constant(factor), a)
    }

    pub fn power(&self, base: Expr, exponent: f64) -> Expr {
        self.binary(Binary::Power, base, self.constant(exponent))
    }

    pub fn sqrt(&self, a: Expr) -> Expr {
        self.unary(Unary::Sqrt, a)
    }

    pub fn max(&self, a: Expr, b: Expr) -> Expr {
        self.binary(Binary::Max, a, b)
    }

    /// 1 where `level` is positive, and else 0. Like every other jump, it is made of a `Sign`.
    pub fn is_positive(&self, level: Expr) -> Expr {
        self.gate(self.unary(Unary::Sign, level), self.constant(1.0))
    }

    /// The opposite of a condition that is 1 or 0.
    pub fn not(&self, condition: Expr) -> Expr {
        self.sub(self.constant(1.0), condition)
    }

    pub fn choose(&self, condition: Expr, yes: Expr, no: Expr) -> Expr {
        self.add(self.gate(condition, yes), self.gate(self.not(condition), no))
    }

    /// `constant` + a.
    pub fn shift(&self, constant: f64, a: Expr) -> Expr {
        self.add(self.constant(constant), a)
    }

    pub fn sum_of_squares(&self, terms: impl IntoIterator<Item = Expr>) -> Expr {
        self.sum(terms.into_iter().map(|term| self.mul(term, term)))
    }

    pub fn sum(&self, terms: impl IntoIterator<Item = Expr>) -> Expr {
        terms.into_iter().fold(self.constant(0.0), |sum, term| self.add(sum, term))
    }

    pub fn product(&self, factors: impl IntoIterator<Item = Expr>) -> Expr {
        factors.into_iter().fold(self.constant(1.0), |product, factor| self.mul(product, factor))
    }
}

//! From what may be complex or a vector to the real numbers that the solver knows.

use super::Scope;
use super::tensors::Rank;
use crate::error::{Place, Result};
use crate::expr::{Complex, Expr};

impl Scope {
    pub fn names_of_parts(name: &str) -> [String; 2] {
        ["re", "im"].map(|part| format!("{part}({name})"))
    }

    pub(super) fn refuse_vector(&self, expr: Expr, place: &Place) -> Result<()> {
        if self.rank(expr) != Rank::Number {
            return Err(self.wrong_shape(expr, Rank::Number, place));
        }
        Ok(())
    }

    pub(super) fn parts(&self, expr: Expr, place: &Place) -> Result<Complex> {
        self.refuse_vector(expr, place)?;
        self.graph.split(expr).ok_or_else(|| {
            let error = place.error("this takes a real function of something complex");
            error.help("take it of `re(...)`, `im(...)` or `abs(...)`; powers, `exp`, `log`, `sqrt`, `sin`, `cos`, `tan` and their hyperbolic kin may be complex")
        })
    }

    /// As many as an unknown has.
    pub fn one_or_both_parts(&self, expr: Expr, place: &Place) -> Result<Vec<Expr>> {
        if self.is_complex() {
            self.parts(expr, place).map(Vec::from)
        } else {
            Ok(vec![self.real(expr, place)?])
        }
    }

    pub(crate) fn real(&self, expr: Expr, place: &Place) -> Result<Expr> {
        if !self.graph.is_complex(expr) {
            return self.refuse_vector(expr, place).map(|()| expr);
        }
        let [re, im] = self.parts(expr, place)?;
        if !self.graph.is_zero(im) {
            let error = place.error("this must be real");
            return Err(error.help("take `re(...)`, `im(...)` or `abs(...)` of it"));
        }
        Ok(re)
    }

    /// A real expression with its name, or each part of a complex one with a name of its own.
    pub fn named_parts(
        &self,
        name: &str,
        expr: Expr,
        place: &Place,
    ) -> Result<Vec<(String, Expr)>> {
        Ok(match self.solved_parts(self.refuse_normal(expr, place)?, place)?[..] {
            [re, im] if !self.graph.is_zero(im) => {
                Self::names_of_parts(name).into_iter().zip([re, im]).collect()
            }
            ref parts => vec![(name.into(), parts[0])],
        })
    }

    /// Applies what is linear to each part of each component.
    pub(super) fn by_parts(
        &self,
        expr: Expr,
        place: &Place,
        linear: impl Fn(Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        self.by_components(expr, place, |component| {
            match self.one_or_both_parts(component, place)?[..] {
                [re, im] if !self.graph.is_zero(im) => {
                    Ok(self.graph.joined([linear(re)?, linear(im)?]))
                }
                ref parts => linear(parts[0]),
            }
        })
    }

    /// `norm` of a vector, of a tensor, or of something complex.
    pub(super) fn length(&self, expr: Expr, place: &Place) -> Result<Expr> {
        let mut parts = Vec::new();
        for component in self.entries(expr, place)? {
            parts.extend(self.one_or_both_parts(component, place)?);
        }
        let length = self.graph.sqrt(self.graph.sum_of_squares(parts));
        self.lengths.borrow_mut().push(length);
        Ok(length)
    }

    pub(super) fn is_length(&self, expr: Expr) -> bool {
        self.lengths.borrow().contains(&expr)
    }
}

//! An unknown function, as a sum of cosines whose amounts are fitted.
//!
//! A model stores those amounts, so the waves and their order are part of its format.

use std::f64::consts::PI;

use hcpinn_core::Unary;

use super::Problem;
use crate::document::Value;
use crate::error::{Result, Text};
use crate::expr::{Expr, Graph, Interval, Leaf};
use crate::scope::Scope;

/// Along each argument, by the number of those.
const WAVES: [usize; 2] = [32, 8];
/// The cosines are level this share of the range beyond each end of it, so that the function need not be.
const MARGIN: f64 = 0.25;

#[derive(Clone)]
pub struct UnknownFunction {
    pub name: Text,
    /// Each as written, and what it stands for.
    pub arguments: Vec<(String, Expr)>,
    /// With a dummy for each argument.
    pub body: Expr,
    /// Whether its guess says how large it is.
    pub has_a_size: bool,
    /// Among the graph's fitted values: the start and the length of each argument's range, and then the amounts.
    first: usize,
}

impl UnknownFunction {
    /// One that `keeps_its_sign` is the guess times the exponential of the sum.
    pub(crate) fn read(
        name: &Text,
        of: &Value,
        guess: f64,
        keeps_its_sign: bool,
        first: usize,
        scope: &Scope,
    ) -> Result<Self> {
        let graph = &scope.graph;
        if !(1..=WAVES.len()).contains(&of.one_or_many().len()) {
            return Err(of.expected("one argument or two", "[\"x\"]"));
        }
        let argument = |value: &Value| {
            let text = value.text()?;
            let argument = scope.refuse_normal(scope.expression(&text)?, &text.place)?;
            if graph.variables_of(argument, 1).is_empty() {
                return Err(value.expected("a coordinate or an unknown", "\"x\""));
            }
            Ok((text.value.trim().to_owned(), argument))
        };
        let arguments = of.one_or_many().iter().map(argument).collect::<Result<_>>()?;
        let mut function = Self {
            name: name.clone(),
            arguments,
            body: graph.constant(guess),
            has_a_size: guess != 0.0,
            first,
        };
        let fitted = |index| graph.leaf(Leaf::Fitted(index));
        let wave = |(argument, turns): (usize, f64)| {
            let along = graph.sub(graph.leaf(Leaf::Dummy(argument)), fitted(first + 2 * argument));
            let place = graph.shift(MARGIN, graph.div(along, fitted(first + 2 * argument + 1)));
            graph.unary(Unary::Cos, graph.scale(turns, place))
        };
        let terms = function.amounts().zip(function.wavenumbers()).map(|(index, wavenumbers)| {
            graph.mul(fitted(index), graph.product(wavenumbers.into_iter().enumerate().map(wave)))
        });
        let sum = graph.sum(terms);
        function.body = match guess {
            0.0 => sum,
            _ if keeps_its_sign => graph.scale(guess, graph.unary(Unary::Exp, sum)),
            _ => graph.scale(guess, graph.shift(1.0, sum)),
        };
        Ok(function)
    }

    /// Their places among the graph's fitted values.
    pub fn amounts(&self) -> std::ops::Range<usize> {
        let count = self.arguments.len();
        self.first + 2 * count..self.first + 2 * count + WAVES[count - 1].pow(count as u32)
    }

    /// For each amount, its wave's radians over the range of each argument.
    pub fn wavenumbers(&self) -> Vec<Vec<f64>> {
        let waves = WAVES[self.arguments.len() - 1];
        let along = |index: usize, argument: usize| {
            (index / waves.pow(argument as u32) % waves) as f64 * PI / (1.0 + 2.0 * MARGIN)
        };
        let of_amount =
            |index| (0..self.arguments.len()).map(|argument| along(index, argument)).collect();
        (0..self.amounts().len()).map(of_amount).collect()
    }

    pub fn range(&self, argument: usize, fitted: &[f64]) -> Interval {
        let low = fitted[self.first + 2 * argument];
        Interval { low, high: low + fitted[self.first + 2 * argument + 1] }
    }

    /// A range with no length is left as it was.
    pub fn set_range(&self, argument: usize, range: Interval, fitted: &mut [f64]) {
        if range.width() > 0.0 && range.width().is_finite() {
            fitted[self.first + 2 * argument..][..2].copy_from_slice(&[range.low, range.width()]);
        }
    }

    /// Whether it multiplies a highest derivative, which could not then pass through zero.
    pub(crate) fn is_a_leading_coefficient(&self, problem: &Problem) -> bool {
        let graph = problem.graph();
        problem.residuals.iter().any(|&residual| {
            let held = graph.derivatives_in(&[residual]);
            held.iter().any(|&(unknown, derivative)| {
                let is_highest = derivative
                    .axes()
                    .any(|axis| problem.order_along(unknown, axis) == derivative.order_along(axis));
                is_highest
                    && self.is_in(
                        graph,
                        &[graph.partial(residual, Leaf::Unknown(unknown, derivative))],
                    )
            })
        })
    }

    pub(crate) fn is_in(&self, graph: &Graph, roots: &[Expr]) -> bool {
        graph.leaves(roots).contains(&Leaf::Fitted(self.amounts().start))
    }
}

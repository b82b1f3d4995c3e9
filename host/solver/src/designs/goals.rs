//! How accurate a family's outputs should be, and how well its designs are solved for that.

use hcpinn_model::error_scale;
use hcpinn_problem::error::Text;
use hcpinn_problem::{Designs, Problem};

use super::errors::Extent;
use super::samples::Fidelity;

pub struct Effort {
    /// The relative error that is aimed at.
    goal: f64,
    /// That of each design, where the usual is not right.
    tolerance: Option<f64>,
    /// Where solves are costly, most take this one. What that leaves out is smooth and small, so a few better solves supply it.
    rough: Option<f64>,
    pub most_designs: f64,
    pub held_out: usize,
    /// So many are in memory at once.
    pub at_once: usize,
}

/// By the number of coordinates.
const EFFORTS: [Effort; 3] = [
    Effort {
        goal: 1e-7,
        tolerance: None,
        rough: None,
        most_designs: 1000.0,
        held_out: 16,
        at_once: 256,
    },
    Effort {
        goal: 2e-6,
        tolerance: Some(5e-7),
        rough: None,
        most_designs: 250.0,
        held_out: 8,
        at_once: 16,
    },
    Effort {
        goal: 1e-3,
        tolerance: Some(2e-4),
        rough: Some(3e-3),
        most_designs: 320.0,
        held_out: 4,
        at_once: 2,
    },
];
/// So many times as many rough designs fit in the memory.
pub const ROUGH_AT_ONCE: usize = 8;
/// A design is solved to this share of the user's tolerance.
const OF_THE_GOAL: f64 = 0.3;
/// Where its errors take more than this share of a goal, its tolerance is multiplied by at least that.
const MOST_OF_THE_GOAL: f64 = 0.6;
const MOST_TIGHTENING: f64 = 1e-3;
/// Unless the user asks for more, this relative error needs no finer solves. Its verdict is `converged`.
const GOOD_ENOUGH: f64 = 1e-5;

/// What the outputs of a family are wanted to.
pub struct Goals<'a> {
    pub problem: &'a Problem,
    pub effort: &'static Effort,
}

impl<'a> Goals<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, effort: &EFFORTS[problem.domain.coordinates().min(3) - 1] }
    }

    /// An output may vary far less along the ranges than the field does in space, and then needs more digits of that.
    /// `None` unless some term does, and finer solves are cheap.
    pub fn finer(&self, fidelity: &Fidelity, extents: &[Extent]) -> Option<Fidelity> {
        let each = extents.iter().enumerate().map(|(term, extent)| self.shortfall(term, extent));
        let shortfall = each.fold(0.0, f64::max);
        (shortfall > MOST_OF_THE_GOAL && self.effort.rough.is_none()).then_some(())?;
        let tolerance = fidelity.tolerance? * (OF_THE_GOAL / shortfall).max(MOST_TIGHTENING);
        Some(Fidelity { tolerance: Some(tolerance), ..Fidelity::default() })
    }

    /// Whether finer solves have helped a term that needed them. One that is zero, as by symmetry, stays unresolved however fine they are.
    pub fn has_gained(&self, before: &[Extent], after: &[Extent]) -> bool {
        before.iter().zip(after).enumerate().any(|(term, (before, after))| {
            self.shortfall(term, before) > MOST_OF_THE_GOAL
                && after.of_solves < before.of_solves / 2.0
                && !after.is_unresolved()
        })
    }

    /// The share of a term's goal that its solves' error takes.
    fn shortfall(&self, term: usize, extent: &Extent) -> f64 {
        let scale = error_scale(extent.span);
        let least =
            if self.problem.training.tolerance.is_some() { 0.0 } else { GOOD_ENOUGH * scale };
        match () {
            _ if extent.is_unresolved() => f64::INFINITY,
            _ if extent.is_constant() => 0.0,
            _ => extent.of_solves / self.of_term(term, scale).max(least),
        }
    }

    /// The absolute error for a term, whose errors count against this scale.
    pub fn of_term(&self, term: usize, scale: f64) -> f64 {
        let Problem { scope, accuracy, outputs, training, .. } = self.problem;
        let root = scope.expression(&Text::standalone("", &Designs::name_of(term))).ok();
        let bounds = accuracy.iter().filter(|(output, _)| Some(outputs[*output].1) == root);
        let usual = training.tolerance.unwrap_or(self.effort.goal) * scale;
        bounds.map(|&(_, bound)| bound).fold(usual, f64::min)
    }

    pub fn fine(&self) -> Fidelity {
        let usual = self.effort.tolerance.filter(|_| self.problem.accuracy.is_empty());
        let tolerance = self.problem.training.tolerance.map(|it| OF_THE_GOAL * it).or(usual);
        Fidelity { tolerance, ..Fidelity::default() }
    }

    /// `None` unless rough solves would serve. With one range, the designs that correct them would be most of all.
    pub fn rough(&self, ranges: usize) -> Option<Fidelity> {
        let is_usual = self.problem.accuracy.is_empty() && self.of_term(0, 1.0) >= self.effort.goal;
        let tolerance = self.effort.rough.filter(|_| is_usual && ranges > 1)?;
        Some(Fidelity { tolerance: Some(tolerance), is_rough: true, template: None })
    }
}

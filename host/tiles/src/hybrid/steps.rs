//! Solves a system by Newton's method, or by Picard's where its matrix leaves a term out.

use super::frontal::Factors;
use super::system::{Iterate, System};
use crate::newton::{Descent, Goal, Step};
use crate::policy::newton::{self as policy, Outcome};
use crate::policy::rounds::Continuation;
use crate::ranges::Instance;
use crate::weights::{Spread, Weights, add_weights};
use crate::work::Ending;

/// Flat tiles and high contrasts amplify rounding, so a step this short may be followed by no shorter one.
const ROUNDING: f64 = 1e-9;

/// Undamped steps end after so many that have not halved their length.
const IDLE_STEPS: usize = 3;

impl System<'_> {
    /// Whether one step from any weights would be the last, but for rounding.
    pub fn is_solved_by_one_step(
        &self,
        instance: &Instance,
        weights: &Weights,
        factors: &Factors,
    ) -> bool {
        let iterate = self.iterate(instance, self.with_faces(weights));
        let steps = Steps { system: self, instance, factors, sizes: Default::default() };
        let step = steps.step_from(&iterate);
        steps.step_from(&steps.moved(&iterate, &step, 1.0)).length <= ROUNDING * step.length
    }

    /// As `solve`, where the guess may be too far off. The nonlinear terms are then brought in by degrees, from the share of them
    /// that the guess has. It returns the instance with the share that it has reached.
    pub fn solve_by_degrees(
        &self,
        instance: &Instance,
        (guess, share): (&Weights, f64),
        factors: &mut Option<Factors>,
    ) -> Result<(Iterate, Instance), Ending> {
        let at = |nonlinearity| Instance { nonlinearity, ..instance.clone() };
        if share == 1.0 {
            match self.solve(instance, guess, factors) {
                Err(Ending::Stalled) if !self.statement.is_linear() => *factors = None,
                found => return found.map(|iterate| (iterate, instance.clone())),
            }
        }
        let mut solve = |share, guess: &Weights| {
            self.solve(&at(share), guess, factors).inspect_err(|_| *factors = None)
        };
        let resumed = (share < 1.0).then(|| solve(share, guess).ok()).flatten();
        let mut way =
            Continuation::after_a_failure_from(if resumed.is_some() { share } else { 0.0 });
        let mut reached = resumed.map_or_else(|| solve(0.0, guess), Ok)?;
        while way.done < 1.0 {
            self.task.check()?;
            way = match solve(way.next(), &reached.weights) {
                Ok(iterate) => {
                    reached = iterate;
                    way.after_success()
                }
                Err(Ending::Stalled) => match way.after_failure() {
                    Some(shorter) => shorter,
                    None => break,
                },
                Err(ending) => return Err(ending),
            }
        }
        Ok((reached, at(way.done)))
    }

    /// From a guess at each cell's polynomials, and the factors of an earlier solve if there are any. It leaves the last that it made.
    pub fn solve(
        &self,
        instance: &Instance,
        guess: &Weights,
        factors: &mut Option<Factors>,
    ) -> Result<Iterate, Ending> {
        let is_exact = self.setting.is_exact;
        let mut iterate = self.iterate(instance, self.with_faces(guess));
        for attempt in 0..policy::STEADY_FACTORISATIONS {
            let factors = &*match factors.take().filter(|_| attempt == 0) {
                Some(earlier) => factors.insert(earlier),
                None => factors.insert(self.factor(instance, &iterate.weights)?),
            };
            let goal = Goal { aim: policy::aim(self.task.tolerance), rounding: ROUNDING, is_exact };
            let steps = || Steps { system: self, instance, factors, sizes: Default::default() };
            let damped = |iterate: &mut Iterate| steps().descend(iterate, goal);
            let undamped = |iterate: &mut Iterate| take_undamped(&steps, iterate, goal.aim);
            // Where the matrix leaves a coupling out, the steps need not shrink one by one. Several unknowns mostly have one.
            let mut ways: [&dyn Fn(&mut Iterate) -> Outcome; 2] = [&damped, &undamped];
            if self.setting.unknowns > 1 && !is_exact {
                ways.reverse();
            }
            let mut outcomes = ways.into_iter().map(|way| way(&mut iterate));
            match outcomes.find(|&outcome| outcome != Outcome::Stuck).unwrap_or(Outcome::Stuck) {
                Outcome::Settled => {
                    self.meet_the_gauges(instance, &mut iterate.weights);
                    return Ok(iterate);
                }
                Outcome::Slowed => {}
                Outcome::Stuck => break,
            }
        }
        Err(Ending::Stalled)
    }
}

/// Where one unknown drives another, as a current does a temperature, each moves a step after the other. The steps then
/// shrink only over several, and each must be measured by the sizes that it has shown. If it is `Stuck`, the iterate is as it was.
fn take_undamped<'a>(steps: &dyn Fn() -> Steps<'a>, iterate: &mut Iterate, aim: f64) -> Outcome {
    let (mut latest, mut least, mut idle) = (None, f64::INFINITY, 0);
    let mut outcome = Outcome::Stuck;
    while idle < IDLE_STEPS {
        let (steps, from) = (steps(), latest.as_ref().unwrap_or(&*iterate));
        let step = steps.step_from(from);
        let moved = steps.moved(from, &step, 1.0);
        if step.length <= aim {
            *iterate = moved;
            return Outcome::Settled;
        }
        let before = latest.replace(moved);
        idle += 1;
        if step.length < least / 2.0 {
            (least, idle) = (step.length, 0);
            before.into_iter().for_each(|before| (*iterate, outcome) = (before, Outcome::Slowed));
        }
    }
    if least < ROUNDING { Outcome::Settled } else { outcome }
}

struct Steps<'a> {
    system: &'a System<'a>,
    instance: &'a Instance,
    factors: &'a Factors,
    /// After the first step, which may be the first to show them.
    sizes: std::cell::OnceCell<Vec<Spread>>,
}

impl Descent for Steps<'_> {
    type Iterate = Iterate;

    fn step_from(&self, iterate: &Iterate) -> Step {
        let system = self.system;
        let change =
            system.solve_each(self.factors, std::slice::from_ref(&iterate.residuals)).remove(0);
        let spreads = self.sizes.get_or_init(|| {
            let mut after = iterate.weights.clone();
            add_weights(&mut after, -1.0, &change);
            system.spreads(&after)
        });
        Step { length: system.length(&change, spreads), change, mismatch: 0.0 }
    }

    fn moved(&self, iterate: &Iterate, step: &Step, share: f64) -> Iterate {
        let mut weights = iterate.weights.clone();
        add_weights(&mut weights, -share, &step.change);
        self.system.iterate(self.instance, weights)
    }
}

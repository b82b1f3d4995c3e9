//! Hands a problem on to the next method where one falls short, and keeps the best of them.

use super::discretisation::{Discretisation, Pass};
use super::passes::Refinement;
use crate::policy::budget;
use crate::policy::passes::CONVERGED;
use crate::statement::Statement;
use crate::work::{Ending, Watcher};

/// Sets up a discretisation, given the fitted parameters' values.
type Builder = for<'a> fn(&'a Statement, &[f64], &dyn Watcher) -> Box<dyn Discretisation + 'a>;

#[derive(Clone, Copy)]
pub struct Method {
    pub build: Builder,
    /// Whether it soon gives way, unless it has converged by then.
    pub is_hurried: bool,
}

#[derive(Default)]
pub struct Others<'a> {
    is_hurried: bool,
    /// Those still to try, and the best that has been.
    waiting: Vec<Method>,
    tried: Option<Box<Refinement<'a>>>,
}

impl<'a> Refinement<'a> {
    /// By the first of some methods.
    pub(crate) fn by_turns(
        methods: &[Method],
        statement: &'a Statement,
        (fitted, enough_residual): (Vec<f64>, f64),
        watcher: &dyn Watcher,
    ) -> Self {
        let first = (methods[0].build)(statement, &fitted, watcher);
        let mut refinement = Self::by(first, statement, fitted, enough_residual);
        refinement.others = Others {
            is_hurried: methods[0].is_hurried,
            waiting: methods[1..].to_vec(),
            tried: None,
        };
        refinement
    }

    /// Takes one more pass, unless none is worth it. Returns how that ended.
    pub fn take_pass(&mut self, watcher: &dyn Watcher) -> Option<Ending> {
        self.take_own_pass(watcher).or_else(|| {
            let gives_way = self.best().is_some_and(|best| self.discretisation.gives_way(best));
            (gives_way && !self.others.waiting.is_empty() && !self.has_met_tolerance())
                .then_some(())?;
            let mut next = Self::by_turns(
                &self.others.waiting,
                self.statement,
                (self.fitted.clone(), self.enough_residual),
                watcher,
            );
            (next.effort, next.history) = (self.effort, self.history.clone());
            self.keep_the_best_method();
            let tried = std::mem::replace(self, next);
            self.others.tried = Some(Box::new(tried));
            self.take_own_pass(watcher)
        })
    }

    /// Goes back to an earlier method, if that did better. Where none has an answer, one that found why has.
    pub fn keep_the_best_method(&mut self) {
        let Some(mut tried) = self.others.tried.take() else { return };
        let was_cut_short = |pass: &Pass| {
            matches!(
                pass.solution.ending,
                Ending::OutOfWork | Ending::OutOfMemory | Ending::Sliding
            )
        };
        let has_a_cause = self.best().is_some_and(|it| it.estimate.is_none())
            && tried.best().is_some_and(|it| !was_cut_short(it));
        if tried.error() < self.error() || has_a_cause {
            (tried.history, tried.others.waiting) = (std::mem::take(&mut self.history), Vec::new());
            *self = *tried;
        }
    }

    fn error(&self) -> f64 {
        self.best().map_or(f64::INFINITY, Pass::error)
    }

    /// The work after which it gives way.
    pub(super) fn patience(&self) -> f64 {
        match self.others.is_hurried && self.error() > CONVERGED {
            true => {
                self.statement.budget.effort
                    * budget::before_giving_way(self.statement.switches_in_time())
            }
            false => f64::INFINITY,
        }
    }
}

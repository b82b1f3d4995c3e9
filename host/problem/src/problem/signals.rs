//! What a problem keeps of its signals, and the outputs that follow them.

use super::Problem;
use crate::document::Value;
use crate::domain::Axis;
use crate::error::Text;
use crate::expr::{Expr, Program};

#[derive(Clone)]
pub struct Signals {
    /// Its range says only where it starts, and which times matter most.
    pub time: Axis,
    /// The outputs that depend on no place, or else the unknowns of a problem in time alone.
    pub followed: Vec<String>,
    /// The file without time's range and conditions.
    pub(crate) steady: Value,
    /// Each unknown's value at the start and then its rate, of the steady problem's inputs.
    pub(crate) starts: Vec<Program>,
}

impl Problem {
    /// What its signals' problem follows, each in as many parts as an unknown has.
    pub fn followed(&self) -> Vec<Expr> {
        let parts =
            self.as_written().map(|(root, name)| self.scope.solved_parts(root, &name.place));
        parts.flat_map(|parts| parts.expect(READ)).collect()
    }

    /// The same at the start, where the conditions there say what they are.
    pub fn followed_at_the_start(&self) -> Vec<Option<Expr>> {
        let at_the_start = |root| self.scope.frequency.as_ref()?.at_the_start(self.graph(), root);
        self.as_written().map(|found| at_the_start(found.0)).collect()
    }

    fn as_written(&self) -> impl Iterator<Item = (Expr, Text)> {
        let names = self.signals.iter().flat_map(|signals| &signals.followed);
        names
            .map(|name| Text::standalone("outputs", name))
            .map(|name| (self.scope.any_expression(&name).expect(READ), name))
    }
}

const READ: &str = "outputs are checked when a problem is read";

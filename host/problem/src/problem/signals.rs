//! What a problem keeps of its signals, and the outputs that follow them.

use super::Problem;
use crate::document::Value;
use crate::domain::Axis;
use crate::error::Text;
use crate::expr::{Expr, Interval, Program};

#[derive(Clone)]
pub struct Signals {
    /// Its range says only where it starts, and which times matter most.
    pub time: Axis,
    /// The outputs that depend on no place, or else the unknowns of a problem in time alone.
    pub followed: Vec<String>,
    /// Each signal's standard deviation. The signals are the first of the ranged parameters.
    pub noises: Vec<f64>,
    /// How far each tracked value may wander in the range of time. Those follow the signals.
    pub drifts: Vec<f64>,
    pub sensors: Vec<Sensor>,
    /// By unknown, what `[limits]` says that it stays within.
    pub limits: Vec<Option<Interval>>,
    /// The same problem at a frequency, or else why it is no plain linear one that settles.
    pub(crate) linear: Result<Linear, String>,
}

#[derive(Clone)]
pub struct Sensor {
    pub name: String,
    pub(crate) reads: Text,
    /// Its standard deviation.
    pub noise: f64,
}

#[derive(Clone)]
pub(crate) struct Linear {
    /// The file without time's range and conditions.
    pub steady: Value,
    /// Each unknown's value at the start and then its rate, of the steady problem's inputs.
    pub starts: Vec<Program>,
}

impl Signals {
    /// Whether its outputs are sums of decaying modes. The problem that has it is then that of where it settles, and
    /// else the one that was written.
    pub fn is_linear(&self) -> bool {
        self.linear.is_ok()
    }

    pub(crate) fn linear(steady: Value, starts: Vec<Program>) -> Linear {
        Linear { steady, starts }
    }

    pub(crate) fn sensor(name: &Text, reads: Text, noise: f64) -> Sensor {
        Sensor { name: name.value.clone(), reads, noise }
    }
}

impl Problem {
    /// The ranges of its signals, and those of its tracked values.
    pub fn signals_and_tracked(&self) -> (&[Axis], &[Axis]) {
        let count = self.signals.as_ref().map_or(0, |signals| signals.noises.len());
        self.domain.axes[self.domain.coordinates()..].split_at(count)
    }

    /// Whether it has signals, and only a reduced model can follow them.
    pub fn is_a_device(&self) -> bool {
        self.signals.as_ref().is_some_and(|signals| !signals.is_linear())
    }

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

//! A problem with signals. A linear one is read as steady ones: that of where it settles, and one at any frequency.

mod checks;
mod device_form;
mod linear;
mod sensors;

pub use device_form::DeviceForm;

use crate::conditions::read_sites;
use crate::document::inputs::varying_range;
use crate::document::{Kind, Value};
use crate::domain::{Axis, Face, Site};
use crate::error::{Result, Text};
use crate::expr::{Expr, Graph};
use crate::problem::{Problem, Signals};

impl Signals {
    /// `written` has time as a coordinate, and takes its signals for ranged parameters.
    pub(super) fn of(written: &Problem) -> Result<Option<Self>> {
        let top = written.document.table()?;
        let parameters = top.table("parameters")?;
        let Some((first, _)) = parameters.0.iter().find(|entry| varying_range(&entry.1).is_some())
        else {
            return sensors::refuse_without_signals(top).map(|()| None);
        };
        let time = checks::declarations(written, first)?;
        checks::relations(written, time)?;
        let [noises, drifts] = sensors::noises_and_drifts(written, first)?;
        let starts = checks::starts(written, time, noises.len())?;
        let mut signals = Self {
            time: written.domain.axes[time].clone(),
            followed: checks::followed(written, first, time, &starts)?,
            sensors: Vec::new(),
            limits: sensors::limits(written)?,
            noises,
            drifts,
            linear: Err(String::new()),
        };
        sensors::read(written, time, &mut signals)?;
        let graph = written.graph();
        let mut inputs = graph.coordinates(written.domain.dimension());
        if written.domain.coordinates() > 1 {
            inputs.remove(time);
        }
        signals.linear = match linear::obstacle(written, &signals, time) {
            Some(obstacle) => Err(obstacle),
            None => Ok(Self::linear(
                without_time(written, time)?,
                starts.iter().map(|start| graph.compile(start, &inputs)).collect(),
            )),
        };
        Ok(Some(signals))
    }

    pub(super) fn starts_in(&self, graph: &Graph) -> Vec<Vec<Expr>> {
        let starts = self.linear.iter().flat_map(|linear| &linear.starts);
        starts.map(|program| graph.decompile(program)).collect()
    }

    /// Of a linear one. Above 0, its unknowns are complex.
    pub fn problem_at(&self, radians: f64) -> Result<Problem> {
        let flag = format!("complex={}", radians > 0.0);
        let steady = &self.linear.as_ref().expect("it is linear").steady;
        Problem::read(steady.clone().with(&[flag])?, &[], Some((self, radians)))
    }
}

impl Problem {
    /// The problem as it is written, for so long, with its signals at their first `levels` until `jump` after the start and then at
    /// their second. It comes with what the signals' problem follows.
    pub fn in_time(
        &self,
        levels: &[Vec<f64>; 2],
        jump: f64,
        duration: f64,
    ) -> Result<(Self, Vec<Expr>)> {
        let signals = self.signals.as_ref().expect("it has signals");
        let Axis { name: time, low, .. } = &signals.time;
        let axes = &self.domain.axes[self.domain.coordinates()..];
        let courses =
            axes.iter().zip(levels[0].iter().zip(&levels[1])).map(|(axis, (first, second))| {
                format!(
                    "parameters.'{}'=if({time} < {:e}, {first:e}, {second:e})",
                    axis.name,
                    low + jump
                )
            });
        let range = format!("domain.{time}=[{low:e}, {:e}]", low + duration);
        let problem = Self::from_document(
            self.document.clone().with(&Vec::from_iter(courses.chain([range])))?,
        )?;
        let followed = signals
            .followed
            .iter()
            .map(|name| problem.scope.any_expression(&Text::standalone("outputs", name)));
        let followed = followed.collect::<Result<_>>()?;
        Ok((problem, followed))
    }
}

/// Where time is the only coordinate it stays, as one that nothing varies along.
fn without_time(written: &Problem, time: usize) -> Result<Value> {
    let axis = &written.domain.axes[time];
    let is_at_the_start = |key: &Text| {
        let start = Site::Face(Face { axis: time, is_high: false });
        read_sites(key, &written.scope, &written.domain).is_ok_and(|found| found.0.contains(&start))
    };
    let mut document = written.document.clone();
    retain(&mut document, "conditions", |key| !is_at_the_start(key));
    if written.domain.coordinates() > 1 {
        retain(&mut document, "domain", |key| key.value != axis.name);
        return Ok(document);
    }
    document.with(&[format!("domain.{}=[{:e}, {:e}]", axis.name, axis.low, axis.high)])
}

fn retain(document: &mut Value, table: &str, keeps: impl Fn(&Text) -> bool) {
    if let Kind::Table(tables) = &mut document.kind
        && let Some((_, Value { kind: Kind::Table(entries), .. })) =
            tables.iter_mut().find(|entry| entry.0.value == table)
    {
        entries.retain(|entry| keeps(&entry.0));
    }
}

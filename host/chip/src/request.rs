//! What a chip is to compute. `export` and `eval` make the same function of the same request.

use std::collections::BTreeMap;

use hcpinn_core::Outside;
use hcpinn_model::Model;
use hcpinn_problem::Signals;
use hcpinn_problem::error::{Error, Result, Text, quoted_list};
use serde::{Deserialize, Serialize};

use crate::OutputError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arithmetic {
    #[default]
    F32,
    F64,
    Fixed,
}

/// What may be asked for outside the ranges, in place of the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Beyond {
    Clamp,
    Extrapolate,
}

impl From<Beyond> for Outside {
    fn from(beyond: Beyond) -> Self {
        match beyond {
            Beyond::Clamp => Self::Clamp,
            Beyond::Extrapolate => Self::Extrapolate,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub precision: Arithmetic,
    /// In place of the unknowns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub smallest: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_error: Option<f64>,
    /// Bounds on single outputs, in their own units.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub max_errors: BTreeMap<String, f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside: Option<Beyond>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<f64>,
}

impl Request {
    /// The outputs that it asks of a model with signals: their places among those followed, and their names.
    pub fn followed(&self, signals: &Signals) -> Result<(Vec<usize>, Vec<String>)> {
        let outputs = chosen(&self.outputs, &signals.followed)?;
        let names = outputs.iter().map(|&output| signals.followed[output].clone()).collect();
        Ok((outputs, names))
    }

    /// Whether the function is fitted for the occasion, and so depends on `max_error`.
    pub fn is_searched(&self) -> bool {
        self.smallest || self.precision == Arithmetic::Fixed || !self.outputs.is_empty()
    }

    pub fn has_bounds(&self) -> bool {
        self.max_error.is_some() || !self.max_errors.is_empty()
    }

    /// Integers have no NaN. Steps extrapolate, unless the stepper finds that its model is not affine.
    pub fn outside(&self) -> Outside {
        match self.outside {
            Some(chosen) => chosen.into(),
            None if self.precision == Arithmetic::Fixed => Outside::Clamp,
            None if self.step.is_some() => Outside::Extrapolate,
            None => Outside::Nan,
        }
    }

    /// The bound that names this output, if it is the one that counts: with that name, in the output's own units.
    pub fn named_bound(&self, output: &str, scale: f64) -> Option<(&str, f64)> {
        let named = self.max_errors.iter().filter(|(name, _)| is_part(output, name));
        let tightest =
            named.map(|(name, &bound)| (name.as_str(), bound)).min_by(|a, b| a.1.total_cmp(&b.1));
        tightest.filter(|(_, bound)| self.max_error.is_none_or(|share| bound / scale < share))
    }

    /// For each output, the most that its total error may be, over its scale.
    pub fn bounds(&self, outputs: &[String], errors: &[OutputError]) -> Result<Vec<Option<f64>>> {
        let is_stray = |name: &&String| !outputs.iter().any(|output| is_part(output, name));
        if let Some(stray) = self.max_errors.keys().find(is_stray) {
            let names = || outputs.iter().map(String::as_str);
            let place = Text::standalone("--max-error", stray).place;
            let help =
                format!("bound one of {}, or choose another with `--output`", quoted_list(names()));
            return Err(place.error(format!("`{stray}` is not exported")).suggest(
                stray,
                names(),
                help,
            ));
        }
        let bound = |(output, error): (&String, &OutputError)| {
            self.named_bound(output, error.scale)
                .map(|(_, bound)| bound / error.scale)
                .or(self.max_error)
        };
        Ok(outputs.iter().zip(errors).map(bound).collect())
    }

    /// What the export may add to each output's error, if there is any bound. An output with none aims at the tightest of the others'.
    pub(crate) fn allowances(
        &self,
        outputs: &[String],
        errors: &[OutputError],
    ) -> Result<Option<Vec<f64>>> {
        let bounds = self.bounds(outputs, errors)?;
        let Some(tightest) = bounds.iter().flatten().copied().reduce(f64::min) else {
            return Ok(None);
        };
        let allowance = |(bound, error): (&Option<f64>, &OutputError)| {
            bound.map_or(tightest.max(error.of_solution), |bound| bound - error.of_solution)
        };
        Ok(Some(bounds.iter().zip(errors).map(allowance).collect()))
    }

    /// Refuses steps without signals, signals without steps, and integers that extrapolate.
    pub fn check(&self, model: &Model) -> Result<()> {
        if self.precision == Arithmetic::Fixed && self.outside == Some(Beyond::Extrapolate) {
            return Err(Error::input("integers cannot extrapolate, as they are scaled for the ranges")
                .help("leave out `--outside extrapolate`, and they saturate; or widen the ranges, and solve again"));
        }
        match (&model.problem.signals, self.step) {
            (Some(_), None) => Err(Error::input("this model has signals, so a chip follows it step by step")
                .help("add `--step DT`, with the time between two calls")),
            (None, Some(_)) => Err(Error::input("this model has no signals to step")
                .help("declare what changes while the device runs, as in `power = { signal = [0, 5] }`, and solve again; a ranged parameter is constant in time")),
            _ => Ok(()),
        }
    }
}

/// Whether a name is that of the whole, or of its real or its imaginary part.
fn is_part(name: &str, whole: &str) -> bool {
    name == whole || ["re", "im"].iter().any(|part| name == format!("{part}({whole})"))
}

/// The places of some names among those known, in the order of the latter. With none, of all.
pub fn chosen(wanted: &[String], known: &[String]) -> Result<Vec<usize>> {
    let wanted = if wanted.is_empty() { known } else { wanted };
    if let Some(stray) =
        wanted.iter().find(|wanted| !known.iter().any(|name| is_part(name, wanted)))
    {
        let names = || known.iter().map(String::as_str);
        let error = Text::standalone("--output", stray)
            .place
            .error(format!("the model has no output `{stray}`"));
        return Err(error.suggest(
            stray,
            names(),
            format!(
                "choose from {}; for another, name it under [outputs] and solve again",
                quoted_list(names())
            ),
        ));
    }
    Ok((0..known.len())
        .filter(|&index| wanted.iter().any(|wanted| is_part(&known[index], wanted)))
        .collect())
}

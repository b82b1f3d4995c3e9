//! A problem whose shape depends on a ranged or a fitted parameter, or that has many ranges. Each design, which is a value
//! for each of those, is a problem of its own.

mod answers;
mod mentions;
mod terms;

use std::sync::Arc;

use super::{declarations, domain};
use crate::document::inputs::{ranged, varying_range};
use crate::document::{Kind, Value};
use crate::domain::{Axis, Role};
use crate::error::{Result, Text};
use crate::format::rounded;
use crate::problem::{Fitted, Problem};
use mentions::Mentions;
use terms::Splitter;

/// Up to so many ranges can share one mesh, on a grid of their values.
const MOST_ON_A_GRID: usize = 6;
/// Up to so many dimensions, each corner of their ranges is checked before the solve.
const MOST_AT_CORNERS: usize = 4;
const HALVINGS: usize = 14;

#[derive(Clone)]
pub struct Designs {
    /// The problem file.
    document: Value,
    /// What differs between designs: either some ranges, or some parameters with their guesses.
    pub ranges: Vec<Axis>,
    pub fitted: Vec<(Fitted, f64)>,
    /// The numbers that each design gives, as the user wrote them.
    pub terms: Vec<Text>,
    /// The outputs of a design, and those of the family.
    of_each: Vec<(Text, Value)>,
    of_all: Vec<(Text, Value)>,
    /// Each coordinate, over the space that any design takes.
    hull: Vec<Axis>,
}

impl Value {
    fn holding(&self, kind: Kind) -> Self {
        Self { kind, place: self.place.clone() }
    }

    fn of_text(text: Text) -> Self {
        Self { kind: Kind::Text(text.value), place: text.place }
    }

    /// Sets a key of a table, or removes it.
    fn set(&mut self, key: &str, kind: Option<Kind>) {
        let (name, value) = (
            Text { value: key.into(), place: self.place.clone() },
            kind.map(|kind| self.holding(kind)),
        );
        let Kind::Table(entries) = &mut self.kind else { return };
        match (entries.iter().position(|entry| entry.0.value == key), value) {
            (Some(at), Some(value)) => entries[at].1.kind = value.kind,
            (Some(at), None) => drop(entries.remove(at)),
            (None, value) => entries.extend(value.map(|value| (name, value))),
        }
    }
}

impl Problem {
    /// As it was `read` in the usual way, if one mesh can serve all its parameters.
    pub(super) fn or_by_designs(document: &Value, read: Result<Self>) -> Result<Self> {
        let top = document.table()?;
        let (Ok(mentions), Ok(parameters)) = (Mentions::of(top), top.table("parameters")) else {
            return read;
        };
        let (Ok(ranges), Ok(placing)) = (ranged(parameters), mentions.dimensions()) else {
            return read;
        };
        let is_guessed =
            |value: &Value| value.table().is_ok_and(|table| table.get("guess").is_some());
        let varied =
            ranges.iter().copied().chain(parameters.0.iter().filter(|entry| is_guessed(&entry.1)));
        let dimensions = Vec::from_iter(
            varied.map(|entry| &entry.0).filter(|name| placing.contains(&name.value)),
        );
        let has_signals = ranges.iter().any(|entry| varying_range(&entry.1).is_some());
        let is_served = |problem: &Self| {
            !problem.keys_for_one_network().is_empty()
                || (ranges.len() <= MOST_ON_A_GRID
                    && !problem.has_a_place_that_moves()
                    && problem
                        .check_meaning()
                        .and_then(|()| problem.lowered()?.check_interfaces())
                        .is_ok())
        };
        let mut plain = ranges.iter().filter(|entry| varying_range(&entry.1).is_none());
        let ranged_dimension = plain.find(|entry| placing.contains(&entry.0.value));
        if let Some((name, _)) = ranged_dimension.filter(|_| has_signals && read.is_err()) {
            let error = name.error(format!(
                "signals cannot go with `{}`, which is a dimension that varies",
                name.value
            ));
            return Err(error.help(format!("give it one value, and solve for several with `hcpinn sweep --vary parameters.{}=...`", name.value)));
        } else if has_signals
            || (dimensions.is_empty() && ranges.len() <= MOST_ON_A_GRID)
            || read.as_ref().is_ok_and(is_served)
        {
            return read;
        }
        let (scope, sought) = declarations::read(top, &[])?;
        let first = dimensions.first().copied().unwrap_or_else(|| &ranges[MOST_ON_A_GRID].0);
        let refuse = |what: &str, help: &str| {
            Err(first
                .error(format!(
                    "with `{}`, each design is solved apart, and so {what}",
                    first.value
                ))
                .help(help))
        };
        match (ranges.is_empty(), top.get("data").is_some()) {
            _ if !sought.functions.is_empty() => {
                return refuse(
                    "no unknown function can be fitted",
                    "write it with a few parameters that each have a `guess`",
                );
            }
            (false, has_data) if has_data || !sought.fitted.is_empty() => {
                return refuse(
                    "ranges cannot go with `data`",
                    "fit one design first, and then give the ranges",
                );
            }
            (true, false) => {
                return Err(first
                    .error(format!("`{}` cannot be fitted: there is no `data`", first.value))
                    .help("add `data = \"measurements.csv\"` at the top, or give it a value"));
            }
            _ => {}
        }
        let axis = |(name, range): &&(Text, Value)| {
            domain::read_axis(name, range, Role::Parameter, &scope)
        };
        let mut designs = Designs {
            document: document.clone(),
            ranges: ranges.iter().map(axis).collect::<Result<_>>()?,
            fitted: sought.fitted.into_iter().zip(scope.graph.fitted_values()).collect(),
            terms: Vec::new(),
            of_each: top.table("outputs")?.0.to_vec(),
            of_all: Vec::new(),
            hull: Vec::new(),
        };
        if ranges.is_empty() {
            let guessed = designs.design(&designs.guesses())?;
            return Ok(Self {
                data: top.read("data", Value::text)?,
                designs: Some(Arc::new(designs)),
                ..guessed
            });
        }
        designs.split_outputs(&mentions)?;
        designs.find_hull(&Vec::from_iter(
            (0..ranges.len()).filter(|&at| placing.contains(&ranges[at].0.value)),
        ))?;
        // Until a solve, each term is something that depends on every range.
        Arc::new(designs).answers(&|graph, ranges, _| graph.sum_of_squares(ranges.iter().copied()))
    }

    fn has_a_place_that_moves(&self) -> bool {
        let moves = |root| {
            self.inputs_of(root).iter().any(|&axis| axis >= self.domain.coordinates())
                || !self.graph().is_known(root)
        };
        (self.domain.coordinates()..self.domain.dimension()).any(|axis| self.domain.is_shaped(axis))
            || self.regions().iter().any(|region| moves(region.indicator))
    }
}

impl Designs {
    pub fn middle(&self) -> Vec<f64> {
        self.ranges.iter().map(|axis| axis.at(0.5)).collect()
    }

    pub fn guesses(&self) -> Vec<f64> {
        self.fitted.iter().map(|it| it.1).collect()
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.ranges
            .iter()
            .map(|axis| &axis.name)
            .chain(self.fitted.iter().map(|it| &it.0.name.value))
    }

    /// "R = 0.003, h = 5".
    pub fn describe(&self, values: &[f64]) -> String {
        Vec::from_iter(
            self.names()
                .zip(values)
                .map(|(name, &value)| format!("{name} = {}", rounded(value, 4))),
        )
        .join(", ")
    }

    /// The output of a design that gives a term.
    pub fn name_of(term: usize) -> String {
        terms::name_of(term)
    }

    pub fn design(&self, values: &[f64]) -> Result<Problem> {
        let mut document = self.document.clone();
        document.set("outputs", Some(Kind::Table(self.of_each.clone())));
        document.set("data", None);
        if !self.ranges.is_empty() {
            document.set("accuracy", None);
        }
        for (_, parameters) in
            document.entries_mut().iter_mut().filter(|entry| entry.0.value == "parameters")
        {
            self.names()
                .zip(values)
                .for_each(|(name, &value)| parameters.set(name, Some(Kind::Number(value))));
        }
        let problem = Problem::from_document(document)?;
        problem.check_meaning().map(|()| problem)
    }

    /// The same, with an error that says where on the way from the middle the problem stops making sense.
    fn design_or_limit(&self, values: &[f64]) -> Result<Problem> {
        self.design(values).map_err(|mut error| {
            let (mut sound, mut unsound) = (self.middle(), values.to_vec());
            for _ in 0..HALVINGS {
                let between =
                    Vec::from_iter(sound.iter().zip(&unsound).map(|(a, b)| (a + b) / 2.0));
                match self.design(&between) {
                    Ok(_) => sound = between,
                    Err(nearer) => (unsound, error) = (between, nearer),
                }
            }
            let moved =
                self.ranges.iter().zip(unsound).filter(|(axis, value)| *value != axis.at(0.5));
            let moved = Vec::from_iter(
                moved.map(|(axis, value)| format!("{} = {}", axis.name, rounded(value, 3))),
            );
            error
                .within(&format!(
                    "past about {}, seen from the middle of the ranges",
                    moved.join(", ")
                ))
                .help("end the ranges before that")
        })
    }

    /// An output that varies from place to place, or is complex, stays with each design.
    fn split_outputs(&mut self, mentions: &Mentions) -> Result<()> {
        let written = std::mem::take(&mut self.of_each);
        let ranges = self.ranges.clone();
        let mut splitter = Splitter {
            mentions,
            ranges: ranges.iter().map(|axis| axis.name.as_str()).collect(),
            terms: Vec::new(),
        };
        self.of_each = written
            .iter()
            .filter(|entry| !entry.1.text().is_ok_and(|text| splitter.crosses(&text)))
            .cloned()
            .collect();
        let middle = self.design(&self.middle())?;
        let is_a_number =
            |problem: &Problem, name: &str| problem.scalar_outputs().any(|output| output.0 == name);
        for (name, value) in written {
            let text = value.text()?;
            if splitter.crosses(&text) || is_a_number(&middle, &name.value) {
                self.of_all.push((name, value.holding(Kind::Text(splitter.whole(&text)))));
            }
        }
        self.terms = splitter.terms;
        let named = |(at, term): (usize, &Text)| {
            (
                Text { value: Self::name_of(at), place: term.place.clone() },
                Value::of_text(term.clone()),
            )
        };
        self.of_each.extend(self.terms.iter().enumerate().map(named));
        let middle = self.design(&self.middle())?;
        if let Some(term) =
            (0..self.terms.len()).find(|&term| !is_a_number(&middle, &Self::name_of(term)))
        {
            let error = self.terms[term].error(
                "each design is solved apart, so only a real number can be followed along a range",
            );
            return Err(
                error.help("say where and when it is taken, with `at`, `mean` or `maximum`")
            );
        }
        self.hull = middle.domain.axes;
        Ok(())
    }

    /// It checks the ends of the dimensions on the way.
    fn find_hull(&mut self, dimensions: &[usize]) -> Result<()> {
        let at_ends = |is_high: &dyn Fn(usize) -> Option<bool>| {
            let mut values = self.middle();
            for (place, &at) in dimensions.iter().enumerate() {
                is_high(place).into_iter().for_each(|is_high| {
                    values[at] = if is_high { self.ranges[at].high } else { self.ranges[at].low }
                });
            }
            values
        };
        let alone = (0..2 * dimensions.len())
            .map(|end| at_ends(&|place| (place == end / 2).then_some(end % 2 == 1)));
        let corners: Vec<usize> = match dimensions.len() {
            0 | 1 => Vec::new(),
            count @ ..=MOST_AT_CORNERS => (0..1 << count).collect(),
            _ => vec![0, usize::MAX],
        };
        let corners =
            corners.into_iter().map(|corner| at_ends(&|place| Some(corner >> place & 1 == 1)));
        for values in Vec::from_iter(alone.chain(corners)) {
            let axes = self.design_or_limit(&values)?.domain.axes;
            self.hull.iter_mut().zip(axes).for_each(|(all, own)| {
                (all.low, all.high) = (all.low.min(own.low), all.high.max(own.high))
            });
        }
        Ok(())
    }
}

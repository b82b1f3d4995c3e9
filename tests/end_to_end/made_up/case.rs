//! A made-up problem: its files, and what must come of them.

use super::features::Feature::*;
use super::features::{Features, ONE_COORDINATE, QUESTIONS, RANGES, TOLERANCES};
use super::units::{Unit, Units};
use super::{derived, frequency, ill_posed, modes, signals, sudden, wells};

pub struct Case {
    pub input: Input,
    pub reference: Reference,
}

impl Case {
    pub fn new(features: &Features, seed: u64) -> Self {
        let make = match features.of(QUESTIONS) {
            Some(Modes) => modes::case,
            Some(Signals | LongSignals) => signals::case,
            Some(FittedFrequency) => frequency::case,
            Some(SuddenHeating) => sudden::case,
            Some(TwoWells) => wells::case,
            Some(NoBalance | FreeMultiple | Resonance) => ill_posed::case,
            _ => derived::case,
        };
        make(features, Units::new(features, seed), seed)
    }
}

/// A case that would take seconds stops early, which its verdict's promise must survive.
fn tolerance(features: &Features) -> Option<f64> {
    let is_costly = features.0.iter().any(|feature| feature.is_costly(features.layout()));
    let has_two_coordinates = !features.has_any(ONE_COORDINATE);
    let is_busy_range = features.has_any(RANGES) && features.0.len() > 3;
    match features.of(TOLERANCES) {
        Some(LooseTolerance) => Some(1e-3),
        Some(_) if is_costly && has_two_coordinates => Some(1e-4),
        Some(_) => Some(1e-7),
        None if is_costly && has_two_coordinates => Some(1e-3),
        None => (is_costly && is_busy_range).then_some(1e-5),
    }
}

/// Values are scaled, by the unit that comes with them.
#[derive(Default)]
pub struct Reference {
    pub is_ill_posed: bool,
    /// Each unknown at the rows of `points.csv`.
    pub unknowns: Vec<(Unit, Vec<f64>)>,
    /// Whether any multiple of them is as right, as for a mode.
    pub is_up_to_a_factor: bool,
    /// Each output at the rows of `signals.csv`.
    pub responses: Vec<(Unit, Vec<f64>)>,
    pub outputs: Vec<(Unit, f64)>,
    pub eigenvalues: Vec<(Unit, f64)>,
    pub fitted: Vec<(Unit, f64)>,
    /// The scatter of the data in a fit.
    pub noise: f64,
    pub rounding: f64,
}

/// The lines of a problem file by section, and the files beside it.
#[derive(Default)]
pub struct Input {
    pub keys: Vec<String>,
    pub domain: Vec<String>,
    pub conditions: Vec<(String, String)>,
    pub parameters: Vec<String>,
    pub outputs: Vec<String>,
    pub files: Vec<(String, String)>,
}

impl Input {
    pub fn new(features: &Features) -> Self {
        let mut input = Self::default();
        let tolerance = tolerance(features);
        input.keys.extend(tolerance.map(|tolerance| format!("training.tolerance = {tolerance:?}")));
        if features.has_any(&[Rod, Pipe, Sphere]) {
            let geometry = if features.has(Sphere) { "spherical" } else { "cylindrical" };
            input.domain.push(format!("geometry = '{geometry}'"));
        }
        input
    }

    pub fn condition(&mut self, place: &str, relation: String) {
        self.conditions.push((place.into(), relation));
    }

    pub fn csv(&mut self, file: &str, header: &[&str], rows: impl Iterator<Item = Vec<f64>>) {
        let mut text = header.join(",") + "\n";
        for row in rows {
            text += &(Vec::from_iter(row.iter().map(|cell| format!("{cell:?}"))).join(",") + "\n");
        }
        self.files.push((file.into(), text));
    }

    pub fn problem(&self) -> String {
        let mut by_place = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (place, relation) in &self.conditions {
            by_place.entry(place).or_default().push(relation);
        }
        let conditions = by_place.iter().map(|(place, list)| format!("{place:?} = {list:?}"));
        let mut text = self.keys.join("\n") + "\n";
        for (section, lines) in [
            ("domain", &self.domain),
            ("conditions", &conditions.collect()),
            ("parameters", &self.parameters),
            ("outputs", &self.outputs),
        ] {
            if !lines.is_empty() {
                text += &format!("\n[{section}]\n{}\n", lines.join("\n"));
            }
        }
        text
    }
}

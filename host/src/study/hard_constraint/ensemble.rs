//! Kn of one network over many seeds, and how such ensembles compare.

use hcpinn_algebra::statistics::{deviation, mean};
use hcpinn_algebra::{View, add_scaled, dot};
use hcpinn_analysis::{Kernels, Kind, Spectrum, Summary, alignment, normalised};
use hcpinn_problem::error::Result;
use hcpinn_problem::points::Points;
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use hcpinn_solver::train::{Probe, draw};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::setting::POISSON;
use crate::report::{Figure, Plot, matrix_map};
use crate::runs::Case;
use crate::study::Findings;
use crate::study::claims::{Claim, Rule};

/// Evenly spaced on [0, 1], with both ends.
pub const POINTS: usize = 100;
/// Seeds run side by side only while their weights together are fewer than this.
const MOST_WEIGHTS_AT_ONCE: usize = 16_000_000;

#[derive(Serialize)]
pub struct Network {
    pub hidden: Vec<usize>,
    pub activation: &'static str,
    pub seeds: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Ensemble {
    /// By seed.
    pub summaries: Vec<Summary>,
    /// Each seed's mean CKA with the others.
    pub alignments: Vec<f64>,
    /// Element by element, over the seeds.
    pub mean: Vec<f64>,
    pub deviation: Vec<f64>,
}

impl Ensemble {
    pub fn measure(network: &Network, observer: &dyn Observer) -> Result<Self> {
        let case = POISSON.case(
            &network.hidden,
            POINTS,
            vec![format!("network.activation={}", network.activation)],
        );
        let at_once = (MOST_WEIGHTS_AT_ONCE / case.load()?.setup.weights.len())
            .clamp(1, rayon::current_num_threads());
        let seeds = Vec::from_iter(0..network.seeds as u64);
        let shares = seeds
            .par_chunks(seeds.len().div_ceil(at_once))
            .map(|seeds| kernels(&case, seeds, observer));
        let (kernels, summaries): (Vec<_>, Vec<_>) =
            shares.collect::<Result<Vec<_>>>()?.into_iter().flatten().unzip();

        let direction = |kernel: &Vec<f64>| normalised(View::new(kernel, POINTS));
        let mut sum = vec![0.0; POINTS * POINTS];
        kernels.iter().for_each(|kernel| add_scaled(&mut sum, 1.0, &direction(kernel)));
        let alignment = |kernel| (dot(&direction(kernel), &sum) - 1.0) / (kernels.len() - 1) as f64;
        let over_seeds = |statistic: fn(&[f64]) -> f64| {
            (0..sum.len())
                .map(|entry| statistic(&Vec::from_iter(kernels.iter().map(|kernel| kernel[entry]))))
                .collect()
        };
        Ok(Self {
            summaries,
            alignments: kernels.iter().map(alignment).collect(),
            mean: over_seeds(mean),
            deviation: over_seeds(deviation),
        })
    }

    /// `cka`, or one of the summary's keys, for each seed.
    pub fn by_seed(&self, key: &str) -> Vec<f64> {
        if key == "cka" {
            self.alignments.clone()
        } else {
            self.summaries.iter().map(|summary| summary.get(key)).collect()
        }
    }

    /// Each element's deviation over its mean.
    pub fn variation(&self) -> Vec<f64> {
        self.deviation.iter().zip(&self.mean).map(|(deviation, mean)| deviation / mean).collect()
    }

    /// That a mean over the seeds is the published one.
    pub fn claim(&self, claim: impl Into<String>, key: &str, published: f64, rule: Rule) -> Claim {
        Claim::number(claim, published, self.mean_of(key), rule)
    }

    /// The mean over the seeds; for `cv`, over the elements.
    pub fn mean_of(&self, key: &str) -> f64 {
        mean(&if key == "cv" { self.variation() } else { self.by_seed(key) })
    }
}

fn kernels(
    case: &Case,
    seeds: &[u64],
    observer: &dyn Observer,
) -> Result<Vec<(Vec<f64>, Summary)>> {
    let mut loaded = case.load()?;
    loaded.setup.weights = Vec::new();
    let points = Points::from_fn(1, POINTS, |index, _| index as f64 / (POINTS - 1) as f64);
    let of_seed = |&seed: &u64| {
        observer.check()?;
        let weights = draw(&loaded.setup.networks, loaded.problem.network.init, seed);
        let (kernel, _) =
            Kernels { probe: Probe { weights: &weights, ..loaded.probe() }, points: &points }
                .matrix(Kind::Network)?;
        Ok((kernel.entries(), Spectrum::of(kernel.view(), &mut [])?.summary))
    };
    seeds.iter().map(of_seed).collect()
}

/// Ensembles that differ in one thing.
pub struct Comparison<'a> {
    /// That thing.
    pub name: &'static str,
    pub labels: Vec<String>,
    pub ensembles: &'a [Ensemble],
}

impl Comparison<'_> {
    /// The CKA of two ensembles' mean kernels.
    pub fn alignment(&self, a: usize, b: usize) -> f64 {
        let [a, b] = [a, b].map(|index| View::new(&self.ensembles[index].mean, POINTS));
        alignment(a, b)
    }

    pub fn report(&self, findings: &mut Findings) {
        let indices = Vec::from_iter(0..self.labels.len());
        let labelled =
            || Table::of(&indices).column(self.name, |&index| self.labels[index].as_str());
        let keys = [&["cka"], &Summary::KEYS[..]].concat();
        let metrics = labelled()
            .column("seeds", |&index| self.ensembles[index].summaries.len())
            .column("cv", |&index| self.ensembles[index].mean_of("cv"))
            .columns("", &keys, |&index, key| self.ensembles[index].mean_of(key))
            .columns("deviation_of_", &keys, |&index, key| {
                deviation(&self.ensembles[index].by_seed(key))
            });
        findings.table("metrics.csv", metrics.finish());
        let pairs = indices
            .iter()
            .fold(labelled(), |table, &b| table.column(&self.labels[b], |&a| self.alignment(a, b)));
        findings.table("pairwise_cka.csv", pairs.finish());

        let variation = self
            .ensembles
            .iter()
            .zip(0..)
            .map(|(ensemble, place)| (f64::from(place), ensemble.mean_of("cv")));
        findings.figures(
            "Kn over the seeds: each seed, and their mean",
            [
                self.spread("1 − CKA with the other seeds", "cka", true, |cka| 1.0 - cka),
                self.spread("effective rank", "effective_rank", false, |rank| rank),
                self.spread("trace", "trace", true, |trace| trace),
                self.spread("Frobenius norm", "frobenius", true, |norm| norm),
                self.spread("numerical rank", "numerical_rank", false, |rank| rank),
                self.plot("mean CV of the elements").linked("", variation).draw(),
            ],
        );
        let distance = |at: usize| match (at / indices.len(), at % indices.len()) {
            (a, b) if a == b => f64::NAN,
            (a, b) => libm::log10(1.0 - self.alignment(a, b)),
        };
        let distances = Vec::from_iter((0..indices.len().pow(2)).map(distance));
        let map = matrix_map(
            "log₁₀(1 − CKA) of the mean kernels",
            View::new(&distances, indices.len()),
            self.name,
            Some(&self.labels),
        );
        findings.figures("Pair by pair", [map]);
    }

    fn plot(&self, caption: &str) -> Plot {
        Plot::new(caption, self.name, "").categories(&self.labels)
    }

    fn spread(
        &self,
        caption: &str,
        key: &str,
        is_logarithmic: bool,
        shown: fn(f64) -> f64,
    ) -> Figure {
        let placed = || self.ensembles.iter().zip((0..).map(f64::from));
        let seeds = placed().flat_map(|(ensemble, place)| {
            ensemble.by_seed(key).into_iter().map(move |value| (place, shown(value)))
        });
        let means = placed().map(|(ensemble, place)| (place, shown(ensemble.mean_of(key))));
        self.plot(caption).log_y(is_logarithmic).dots("a seed", seeds).line("mean", means).draw()
    }
}

//! A kernel of the untrained network for one power of a boundary function.

use hcpinn_analysis::{Features, Kernels, Kind, Spectrum, Summary};
use hcpinn_problem::error::Result;
use hcpinn_problem::expr::Derivative;
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use serde::{Deserialize, Serialize};

use super::setting::{LINE_POINTS, POISSON, WIDTH};
use crate::report::{Figure, Plot};

/// How many of the largest eigenvalues a plot shows.
const SHOWN_EIGENVALUES: usize = 50;

/// B = q^p with q = x(1 − x), or B = x^p.
#[derive(Clone, Copy, Serialize)]
pub struct Power {
    pub is_symmetric: bool,
    pub exponent: f64,
    pub kind: Kind,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub name: String,
    pub exponent: f64,
    pub matrix: Vec<f64>,
    pub spectrum: Spectrum,
    pub features: Features,
    /// B, B′ and B″, each against x.
    curves: [Vec<(f64, f64)>; 3],
}

pub fn setting() -> String {
    format!(
        "Two untrained tanh layers of {WIDTH} from seed 0, on the {LINE_POINTS} inner points of an even grid on [0, 1], in f64."
    )
}

impl Measured {
    pub fn of(&Power { is_symmetric, exponent, kind }: &Power, _: &dyn Observer) -> Result<Self> {
        let (name, overrides) = match is_symmetric {
            true => (
                format!("q^{exponent}"),
                vec![format!("trial={{family='power',alpha={exponent}}}")],
            ),
            false => (
                format!("x^{exponent}"),
                vec!["conditions={'x = 0'='u = 0'}".into(), format!("trial.b=x^{exponent}")],
            ),
        };
        let loaded = POISSON.case(&[WIDTH; 2], LINE_POINTS, overrides).load()?;
        let graph = loaded.problem.graph();
        let points = &loaded.setup.points;
        let (matrix, _) = Kernels { probe: loaded.probe(), points }.matrix(kind)?;
        let curve = |order| {
            points
                .iter()
                .map(|x| x[0])
                .zip(graph.values(
                    graph.derivative(loaded.trial.parts[UnknownId::FIRST].b, order),
                    points,
                ))
                .collect()
        };
        Ok(Self {
            name,
            exponent,
            spectrum: Spectrum::of(matrix.view(), &mut [])?,
            matrix: matrix.entries(),
            features: Features::of(&loaded.problem, &loaded.trial.parts[UnknownId::FIRST], points),
            curves: [Derivative::Value, Derivative::First(0), Derivative::Second(0, 0)].map(curve),
        })
    }

    /// The exponent, a metric of the kernel, or a feature of B.
    pub fn get(&self, key: &str) -> f64 {
        match key {
            "exponent" => self.exponent,
            _ if Features::KEYS.contains(&key) => self.features.get(key),
            _ => self.spectrum.summary.get(key),
        }
    }
}

pub fn table(all: &[Measured]) -> Table {
    Table::of(all)
        .column("b", |one| one.name.as_str())
        .column("exponent", |one| one.exponent)
        .columns("", &[&Summary::KEYS[..], &Features::KEYS].concat(), Measured::get)
        .finish()
}

/// B, or one of its first two derivatives.
pub fn shapes(caption: &str, all: &[Measured], order: usize) -> Figure {
    let series = all.iter().map(|one| (&one.name, one.curves[order].iter().copied()));
    Plot::new(caption, "x", "").each(Plot::line, series).draw()
}

pub fn spectra(caption: &str, all: &[Measured]) -> Figure {
    let plot = Plot::new(caption, "index", "eigenvalue").log_y(true);
    let series = all.iter().map(|one| (&one.name, one.spectrum.resolved().take(SHOWN_EIGENVALUES)));
    plot.each(Plot::linked, series).draw()
}

/// One quantity against another, with a line for each named series.
pub fn against(x: &str, y: &str, series: &[(&str, &[Measured])]) -> Figure {
    let spans_decades =
        |key| !["exponent", "effective_rank", "numerical_rank", "gini"].contains(&key);
    let [x_name, y_name] = [x, y].map(|key| key.replace('_', " "));
    let plot = Plot::new(y_name, &x_name, "").log_x(spans_decades(x)).log_y(spans_decades(y));
    let point = |one: &Measured| (one.get(x), one.get(y));
    plot.each(Plot::linked, series.iter().map(|(name, all)| (name, all.iter().map(point)))).draw()
}

pub fn correlation(all: &[Measured], a: &str, b: &str) -> f64 {
    hcpinn_algebra::statistics::spearman(all.iter().map(|one| (one.get(a), one.get(b))))
}

/// Spearman's ρ of each feature of B with the effective rank and with κ, for each named series.
pub fn correlations(series: &[(&str, &[Measured])]) -> Table {
    let rows: Vec<_> =
        series.iter().flat_map(|series| Features::KEYS.map(|feature| (series, feature))).collect();
    Table::of(&rows)
        .column("b", |(series, _)| series.0)
        .column("feature", |&(_, feature)| feature)
        .columns("spearman_", &["effective_rank", "condition_number"], |(series, feature), key| {
            correlation(series.1, feature, key)
        })
        .finish()
}

//! The floor under NTK_d's least eigenvalue, and the growth of its largest singular value.

use hcpinn_algebra::random::Random;
use hcpinn_analysis::Spectrum;
use hcpinn_analysis::depth::{Draw, Factors, Network};
use hcpinn_core::Activation;
use hcpinn_problem::ACTIVATIONS;
use hcpinn_problem::error::Result;
use hcpinn_problem::format::named;
use hcpinn_problem::points::Points;
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use serde::Serialize;

use super::over_seeds::{Estimate, for_seeds, with_spread};
use super::shape;
use crate::report::Plot;
use crate::study::claims::Claim;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "depth-spectrum",
    about: "NTK_d's least eigenvalue against d and K, and its largest against K",
    conduct,
};

const POINTS: usize = 32;
const WIDTH: usize = 64;
/// d and K, while the other varies.
const FIXED_DIMENSION: usize = 16;
const FIXED_SHORTCUTS: usize = 4;
/// Leaky ReLU keeps a signal's size with this draw.
const PRESERVING: Draw = Draw::Variances(2.0, 0.0);
const QUANTITIES: [&str; 3] = ["lambda_min", "lambda_max", "pair"];

/// One network and its data, as d or K varies.
#[derive(Serialize)]
struct Series {
    name: &'static str,
    activation: &'static str,
    draw: Draw,
    varies: &'static str,
    places: &'static [usize],
    seeds: usize,
}

/// By quantity, by place, by seed.
type Measured = [Vec<Vec<f64>>; 3];

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let (dimensions, counts, seeds): (&[usize], &[usize], _) = lab.size(
        (&[4, 8, 16, 32, 64, 128, 256], &[1, 2, 4, 8, 16, 32, 64], 20),
        (&[4, 8, 16], &[1, 2, 4], 3),
    );
    let series = |name, activation, draw, varies| Series {
        name,
        activation,
        draw,
        varies,
        places: if varies == "d" { dimensions } else { counts },
        seeds,
    };
    let all = [
        series("the paper's draw", "leaky-relu", Draw::PAPER_DEEP, "d"),
        series("W ~ N(0, 2), no biases", "leaky-relu", PRESERVING, "d"),
        series("the paper's draw", "leaky-relu", Draw::PAPER_DEEP, "K"),
        series("W ~ N(0, 2), no biases", "leaky-relu", PRESERVING, "K"),
        series("tanh", "tanh", Draw::PAPER_DEEP, "K"),
        series("sigmoid", "sigmoid", Draw::PAPER_DEEP, "K"),
    ];
    let measured = lab.measure_all(&all, measure)?;
    let setting = format!(
        "{POINTS} standard Gaussian points, and {seeds} seeds. The network is ours: width {WIDTH}, ħ = 2, and d = {} or K = {} while the other varies. \
         λ_min is for leaky ReLU. An exponent is the slope of a log-log fit, made for each seed; ± is its standard error, and dashes lie two away.",
        FIXED_DIMENSION, FIXED_SHORTCUTS
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    judge(&mut findings, &all, &measured);

    let rows: Vec<(usize, usize)> = all
        .iter()
        .enumerate()
        .flat_map(|(index, series)| (0..series.places.len()).map(move |place| (index, place)))
        .collect();
    let table = Table::of(&rows)
        .column("series", |row| all[row.0].name)
        .column("varies", |row| all[row.0].varies)
        .column("value", |row| all[row.0].places[row.1]);
    let table = QUANTITIES.iter().enumerate().fold(table, |table, (quantity, &name)| {
        let estimate = |row: &(usize, usize)| Estimate::of(&measured[row.0][quantity][row.1]);
        table
            .column(name, |row| estimate(row).mean)
            .column(format!("{name}_error"), |row| estimate(row).standard_error)
    });
    findings.table("spectra.csv", table.finish());

    let plot = |caption: &str, first: usize, quantity: usize| {
        let plot = Plot::new(caption, all[first].varies, "").log_x(true).log_y(true);
        (first..first + 2)
            .fold(plot, |plot, index| {
                with_spread(plot, all[index].name, all[index].places, &measured[index][quantity])
            })
            .draw()
    };
    findings.figures(
        "The least eigenvalue",
        [plot("λ_min against d", 0, 0), plot("λ_min against K", 2, 0)],
    );
    findings.figures(
        "The largest singular value",
        [plot("for one pair of inputs", 4, 2), plot("for the Gram matrix", 4, 1)],
    );
    Ok(findings)
}

fn judge(findings: &mut Findings, all: &[Series], measured: &[Measured]) {
    let exponent = |index: usize, quantity: usize| {
        Estimate::of_exponent(all[index].places, &measured[index][quantity])
    };
    for index in [0, 1] {
        let name = all[index].name;
        let by_d = exponent(index, 0);
        let by_k = exponent(index + 2, 0);
        findings.claims([
            Claim::statement(format!("{name}: exponent of λ_min in d"), "λ_min is bounded below by d", by_d.to_string(), "not clearly under 1", by_d.high() >= 1.0),
            Claim::statement(format!("{name}: exponent of λ_min in K"), "the bound holds for any depth", by_k.to_string(), "not clearly under 0", by_k.high() >= 0.0)
                .differs_because("the output's scale s² falls as 1/K, and layers that have forgotten the input add nothing to λ_min to make up for it"),
        ]);
    }
    for (index, (quantity, words)) in [4, 5]
        .into_iter()
        .flat_map(|index| [(2, "one pair"), (1, "the Gram matrix")].map(|part| (index, part)))
    {
        let growth = exponent(index, quantity);
        findings.claims([Claim::statement(
            format!("{}: exponent of σ_max in K, for {words}", all[index].name),
            "at most 2",
            growth.to_string(),
            "not clearly over 2",
            growth.low() <= 2.0,
        )]);
    }
}

fn measure(series: &Series, observer: &dyn Observer) -> Result<Measured> {
    let activation = named(series.activation, ACTIVATIONS).unwrap_or(Activation::Tanh);
    let mut measured = Measured::default();
    for &place in series.places {
        let (dimension, count) =
            if series.varies == "d" { (place, FIXED_SHORTCUTS) } else { (FIXED_DIMENSION, place) };
        let by_seed = for_seeds(series.seeds, observer, |seed| {
            let mut random = Random::new(!seed);
            let points =
                Points::new(dimension, (0..POINTS * dimension).map(|_| random.normal()).collect());
            let kernel = Factors::of(
                &Network::deep(dimension, shape(WIDTH, count), activation, series.draw, seed),
                &points,
            )
            .gram();
            let values = Spectrum::of(kernel.view(), &mut [])?.values;
            Ok([values[POINTS - 1], values[0], kernel.row(0)[1].abs()])
        })?;
        measured.iter_mut().enumerate().for_each(|(quantity, rows)| {
            rows.push(by_seed.iter().map(|values| values[quantity]).collect())
        });
    }
    Ok(measured)
}

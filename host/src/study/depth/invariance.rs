//! How far NTK_d drifts during gradient descent.

use std::f64::consts::PI;

use hcpinn_algebra::{add_scaled, norm};
use hcpinn_analysis::depth::{Draw, Factors, Lessons, Network, train};
use hcpinn_core::Activation::Tanh;
use hcpinn_problem::error::Result;
use hcpinn_problem::points::Points;
use hcpinn_problem::table::Table;
use hcpinn_solver::{Observer, Unobserved};

use super::over_seeds::{Estimate, for_seeds, with_spread};
use super::shape;
use crate::report::Plot;
use crate::study::claims::Claim;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "depth-invariance",
    about: "The change in NTK_d during gradient descent, against the width and K",
    conduct,
};

const POINTS: usize = 16;
const RATE: f64 = 0.1;

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let (widths, counts, joint): (&[usize], &[usize], &[usize]) = lab.size(
        (&[8, 16, 32, 64, 128, 256], &[2, 4, 8], &[2, 3, 4, 5, 6]),
        (&[8, 16, 32], &[2, 4], &[2, 3]),
    );
    let (steps, seeds) = lab.size((100, 8), (20, 2));
    let grid = counts.iter().flat_map(|&count| widths.iter().map(move |&width| (width, count)));
    let settings: Vec<_> = grid
        .chain(joint.iter().map(|&count| (count.pow(3), count)))
        .map(|(width, count)| (width, count, steps, seeds))
        .collect();
    let drifts = lab.measure_all(&settings, measure)?;
    let (on_grid, on_path) = drifts.split_at(widths.len() * counts.len());
    let setting = format!(
        "The drift is ‖NTK_d after − NTK_d before‖ over ‖NTK_d before‖, for {seeds} seeds. The task is ours: sin x at {POINTS} even points on [0, π], \
         tanh, ħ = 2, the paper's draw, and {steps} steps of full-batch gradient descent at {RATE}. The path n = K³ is the theorem's, with λ = 2/3. \
         An exponent is the slope of a log-log fit, made for each seed; ± is its standard error, and dashes lie two away."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    let falls = |claim: String, exponent: Estimate| {
        Claim::statement(
            claim,
            "the drift vanishes",
            exponent.to_string(),
            "clearly under 0",
            exponent.high() < 0.0,
        )
    };
    let by_count = || counts.iter().zip(on_grid.chunks(widths.len()));
    findings.claims(by_count().map(|(count, drifts)| {
        falls(
            format!("exponent of the drift in the width, at K = {count}"),
            Estimate::of_exponent(widths, drifts),
        )
    }));
    findings.claims([falls(
        "exponent of the drift in K, along n = K³".into(),
        Estimate::of_exponent(joint, on_path),
    )]);

    let rows =
        Vec::from_iter(settings.iter().zip(drifts.iter().map(|drifts| Estimate::of(drifts))));
    let table = Table::of(&rows)
        .column("width", |row| row.0.0)
        .column("shortcuts", |row| row.0.1)
        .column("drift", |row| row.1.mean)
        .column("drift_error", |row| row.1.standard_error);
    findings.table("drift.csv", table.finish());

    let plot = Plot::new("against the width", "width", "drift").log_x(true).log_y(true);
    let plot = by_count().fold(plot, |plot, (count, drifts)| {
        with_spread(plot, &format!("K = {count}"), widths, drifts)
    });
    let path = with_spread(Plot::new("along n = K³", "K", "drift").log_y(true), "", joint, on_path);
    findings.figures("The drift", [plot.draw(), path.draw()]);
    Ok(findings)
}

fn measure(
    &(width, count, steps, seeds): &(usize, usize, usize, usize),
    observer: &dyn Observer,
) -> Result<Vec<f64>> {
    let points = Points::from_fn(1, POINTS, |index, _| PI * index as f64 / (POINTS - 1) as f64);
    let targets = Vec::from_iter(points.iter().map(|x| libm::sin(x[0])));
    for_seeds(seeds, observer, |seed| {
        let mut network = Network::deep(1, shape(width, count), Tanh, Draw::PAPER_DEEP, seed);
        let before = Factors::of(&network, &points).gram().entries();
        train(
            &mut network,
            &points,
            &targets,
            Lessons { epochs: steps, batch: POINTS, rate: RATE, is_adam: false },
            seed,
            &Unobserved,
        )?;
        let mut change = Factors::of(&network, &points).gram().entries();
        add_scaled(&mut change, -1.0, &before);
        Ok(norm(&change) / norm(&before))
    })
}

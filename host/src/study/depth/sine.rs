//! Both kernels fit sin x.

use std::f64::consts::FRAC_PI_2;

use hcpinn_algebra::random::Random;
use hcpinn_analysis::depth::{Draw, KernelFit, Lessons, Network, Samples, Targets, train};
use hcpinn_core::Activation::Tanh;
use hcpinn_problem::error::Result;
use hcpinn_problem::points::Points;
use hcpinn_problem::table::Table;
use hcpinn_solver::{Observer, Unobserved};

use super::over_seeds::{Estimate, for_seeds};
use super::shape;
use crate::report::{errors_in_band, predictions};
use crate::study::claims::Claim;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "depth-sine",
    about: "Kernel regression of sin x with NTK_d and with NTK_w",
    conduct,
};

const TRAINING_POINTS: usize = 300;
const TEST_POINTS: usize = 200;
const EPOCHS: usize = 5;
const DEEP_WIDTH: usize = 30;
const WIDE_WIDTH: usize = 200;
const GOOD_FIT: f64 = 1e-2;

/// The shortcuts of the deep network, or none for the wide one; and the seeds.
type Setting = (Option<usize>, usize);

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let (deepest, seeds) = lab.size((100, 10), (20, 2));
    let settings: [Setting; 3] = [(Some(deepest), seeds), (Some(10), seeds), (None, seeds)];
    let scores = lab.measure_all(&settings, |&(shortcuts, seeds), observer| {
        for_seeds(seeds, observer, |seed| {
            fit(shortcuts, seed, &Unobserved).map(|(fit, _, test_targets)| {
                [fit.rmse(&test_targets), fit.coverage(&test_targets)]
            })
        })
    })?;
    let names = settings.map(|(shortcuts, _)| {
        shortcuts.map_or("NTK_w".into(), |count| format!("NTK_d, K = {count}"))
    });
    let Lessons { batch, rate, .. } = Lessons::standard(EPOCHS);
    let setting = format!(
        "{} random points on [0, π] to train and {} to test, for each of {seeds} seeds. The kernels are taken after {EPOCHS} epochs. \
         The paper's table of settings is missing from our copy, so these are ours: tanh; a deep network of width {} with ħ = 2; \
         a wide one with two layers of {}; Adam at {rate} in batches of {batch}. A band is a Gaussian process's deviation, \
         scaled to cover 95% of the leave-one-out errors. ± is a standard error.",
        TRAINING_POINTS, TEST_POINTS, DEEP_WIDTH, WIDE_WIDTH
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    judge(&mut findings, &names, &scores);

    let rows: Vec<(usize, usize)> =
        (0..names.len()).flat_map(|kernel| (0..seeds).map(move |seed| (kernel, seed))).collect();
    let table = Table::of(&rows)
        .column("kernel", |row| names[row.0].as_str())
        .column("seed", |row| row.1)
        .column("rmse", |row| scores[row.0][row.1][0])
        .column("coverage", |row| scores[row.0][row.1][1]);
    findings.table("scores.csv", table.finish());

    let first = settings
        .iter()
        .map(|setting| fit(setting.0, 0, &Unobserved))
        .collect::<Result<Vec<_>>>()?;
    let named = || names.iter().zip(&first);
    findings.figures(
        "The test points, for seed 0",
        named().map(|(name, (fit, x, test_targets))| {
            predictions(name, fit, test_targets, Some(x), "x")
        }),
    );
    findings.figures(
        "Their errors",
        named()
            .map(|(name, (fit, x, test_targets))| errors_in_band(name, fit, test_targets, x, "x")),
    );
    Ok(findings)
}

/// `scores` are by kernel and seed: the RMSE and the coverage.
fn judge(findings: &mut Findings, names: &[String], scores: &[Vec<[f64; 2]>]) {
    let column = |kernel: usize, score: usize| {
        Vec::from_iter(scores[kernel].iter().map(|scores| scores[score]))
    };
    for (kernel, name) in names.iter().enumerate() {
        let errors = column(kernel, 0);
        let coverage = Estimate::of(&column(kernel, 1));
        let fits = errors.iter().all(|&error| error < GOOD_FIT);
        findings.claims([
            Claim::statement(
                format!("{name}: test RMSE"),
                "fits well",
                Estimate::of(&errors).to_string(),
                "under 1e-2 for every seed",
                fits,
            ),
            Claim::statement(
                format!("{name}: share of test points in the band"),
                "0.95",
                coverage.to_string(),
                "within 0.05",
                (coverage.mean - 0.95).abs() <= 0.05,
            ),
        ]);
    }
    let ratios = Vec::from_iter(
        column(0, 0).iter().zip(column(2, 0)).map(|(deep, wide)| libm::log10(deep / wide)),
    );
    let ratio = Estimate::of(&ratios);
    findings.claims([Claim::statement(format!("log₁₀ of the RMSE of {}, over NTK_w's", names[0]), "comparable", ratio.to_string(), "within 1 of 0", ratio.mean.abs() <= 1.0)
        .differs_because("with no noise, the error is set by how many eigenvalues lie above rounding; under the paper's \
             draw the deep network's first layer is nearly linear, so NTK_d has fewer")]);
}

/// The fit, with the test points and their sines.
fn fit(
    shortcuts: Option<usize>,
    seed: u64,
    observer: &dyn Observer,
) -> Result<(KernelFit, Vec<f64>, Vec<f64>)> {
    let mut random = Random::new(seed ^ 0x5eed_da7a);
    let [x, test] = [TRAINING_POINTS, TEST_POINTS]
        .map(|count| Vec::from_iter((0..count).map(|_| FRAC_PI_2 + random.within(FRAC_PI_2))));
    let [y, test_targets] =
        [&x, &test].map(|places| Vec::from_iter(places.iter().copied().map(libm::sin)));
    let mut network = match shortcuts {
        Some(count) => Network::deep(1, shape(DEEP_WIDTH, count), Tanh, Draw::PAPER_DEEP, seed),
        None => Network::wide(1, WIDE_WIDTH, Tanh, Draw::PAPER_WIDE, seed),
    };
    let points = Points::new(1, x);
    train(&mut network, &points, &y, Lessons::standard(EPOCHS), seed, observer)?;
    let fit = KernelFit::by_network(
        &network,
        &Samples { points, targets: Targets::Numbers(y) },
        &Points::new(1, test.clone()),
        observer,
    )?;
    Ok((fit, test, test_targets))
}

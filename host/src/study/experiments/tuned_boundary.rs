//! Optimises B for the untrained Kr, and sees whether it then trains better than the plain one.

use hcpinn_analysis::{Kernels, Kind, Prediction, Spectrum};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use serde::{Deserialize, Serialize};

use super::trained::{
    Ratio, Trained, by_seed, first_order_stages, levenberg_marquardt_stages, median_of,
};
use crate::report::Plot;
use crate::runs::Loaded;
use crate::study::claims::Claim;
use crate::study::depth::over_seeds::for_seeds;
use crate::study::hard_constraint::setting::{DIFFUSION, LINE_POINTS};
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "tuned-boundary",
    about: "A B that is optimised for the untrained Kr, against the plain one",
    conduct,
};

/// B is x(1 − x) times the exponential of a sum of cos(kπx), for k from 1 to this.
const WAVES: usize = 4;
const LARGEST_AMOUNT: f64 = 2.0;
const FIRST_STEP: f64 = 0.5;
/// The loss is predicted after so many steps of gradient descent, at a tenth of the stable rate.
const PREDICTED_STEPS: f64 = 1e4;

type Amounts = [f64; WAVES];

#[derive(Clone, Copy, PartialEq, Serialize)]
enum Goal {
    Plain,
    Rank,
    PredictedLoss,
}

impl Goal {
    const ALL: [Self; 3] = [Self::Plain, Self::Rank, Self::PredictedLoss];

    fn name(self) -> &'static str {
        ["plain", "effective rank", "predicted loss"][self as usize]
    }
}

#[derive(Serialize)]
struct Setting {
    goal: Goal,
    optimizer: &'static str,
    overrides: Vec<String>,
    width: usize,
    points: usize,
    /// The search tries each amount both ways this many times.
    rounds: usize,
    seeds: usize,
}

#[derive(Serialize, Deserialize)]
struct Tuned {
    b: String,
    predicted_loss: f64,
    trained: Trained,
}

fn expression(amounts: Amounts) -> String {
    let waves = (1..).zip(amounts).map(|(k, amount)| format!("({amount})*cos({k}*pi*x)"));
    format!("x*(1 - x)*exp({})", Vec::from_iter(waves).join(" + "))
}

/// Kr's effective rank, and the loss that it predicts.
fn forecast(loaded: &Loaded) -> Result<(f64, f64)> {
    let points = &loaded.setup.points;
    let (kr, residuals) = Kernels { probe: loaded.probe(), points }.matrix(Kind::Residual)?;
    let mut modes = [residuals];
    let spectrum = Spectrum::of(kr.view(), &mut modes)?;
    let prediction = Prediction::new(&spectrum, &modes[0], points.count(), None);
    Ok((spectrum.summary.effective_rank, prediction.loss(PREDICTED_STEPS)))
}

/// Compass search from zero, whose step halves after a round that gains nothing.
fn minimise(rounds: usize, cost: impl Fn(Amounts) -> Result<f64>) -> Result<Amounts> {
    let mut best = [0.0; WAVES];
    let mut least = cost(best)?;
    let mut step = FIRST_STEP;
    for _ in 0..rounds {
        let before = least;
        for (wave, change) in (0..WAVES).flat_map(|wave| [(wave, step), (wave, -step)]) {
            let mut tried = best;
            tried[wave] = (tried[wave] + change).clamp(-LARGEST_AMOUNT, LARGEST_AMOUNT);
            let found = cost(tried)?;
            if found < least {
                (best, least) = (tried, found);
            }
        }
        step /= if least < before { 1.0 } else { 2.0 };
    }
    Ok(best)
}

impl Setting {
    fn measure(&self, observer: &dyn Observer) -> Result<Vec<Tuned>> {
        for_seeds(self.seeds, observer, |seed| {
            let load = |amounts| {
                let chosen =
                    [format!("training.seed={seed}"), format!("trial.b={}", expression(amounts))];
                let overrides = [&self.overrides[..], &chosen].concat();
                DIFFUSION[0].case(&[self.width; 2], self.points, overrides).load()
            };
            let rounds = if self.goal == Goal::Plain { 0 } else { self.rounds };
            let amounts = minimise(rounds, |amounts| {
                let (rank, loss) = forecast(&load(amounts)?)?;
                Ok(if self.goal == Goal::Rank { -rank } else { loss })
            })?;
            let loaded = load(amounts)?;
            let trained = Trained::of(&loaded, observer)?.0;
            Ok(Tuned { b: expression(amounts), predicted_loss: forecast(&loaded)?.1, trained })
        })
    }
}

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let (width, points, rounds, seeds) = lab.size((32, LINE_POINTS, 12, 16), (6, 16, 1, 2));
    let (adam, lbfgs, lm) = lab.size((10_000, 500, 100), (20, 10, 3));
    let gauss_newton = [
        levenberg_marquardt_stages(lm),
        "training.precision=f64".into(),
        "network.inputs=scaled".into(),
        "network.init=auto".into(),
    ];
    let optimizers = [
        ("Adam and L-BFGS", vec![first_order_stages(adam, lbfgs)]),
        ("Levenberg–Marquardt", gauss_newton.into()),
    ];
    let settings = Vec::from_iter(optimizers.iter().flat_map(|(optimizer, overrides)| {
        Goal::ALL.map(|goal| Setting {
            goal,
            optimizer,
            overrides: overrides.clone(),
            width,
            points,
            rounds,
            seeds,
        })
    }));
    let results = lab.measure_all(&settings, Setting::measure)?;

    let setting = format!(
        "The first paper's problem on an interval, with {points} even points and two tanh layers of {width}. For each of {seeds} seeds, \
         a compass search chooses B = x(1 − x)·exp(Σ cₖ cos kπx), with k up to {WAVES} and |cₖ| up to {LARGEST_AMOUNT}: for the largest effective rank of Kr, or for the least \
         loss that Kr predicts after {PREDICTED_STEPS} steps of gradient descent. That network then trains as in the paper, by Adam for {adam} steps and L-BFGS for up to {lbfgs} in f32; \
         or with scaled inputs, our own draw and f64, by Levenberg–Marquardt for {lm}. A ratio is a geometric mean over the seeds, with two standard errors to each side."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);
    for ((optimizer, _), results) in optimizers.iter().zip(results.chunks(Goal::ALL.len())) {
        let runs = Vec::from_iter(
            results.iter().map(|seeds| Vec::from_iter(seeds.iter().map(|tuned| tuned.trained))),
        );
        findings.claims(
            (1..Goal::ALL.len())
                .map(|goal| claim(optimizer, Goal::ALL[goal], &runs[goal], &runs[0])),
        );
        let scatter = |name: &str, figure: fn(&Tuned) -> f64| {
            let series = Goal::ALL.iter().zip(results).map(|(goal, seeds)| {
                (goal.name(), seeds.iter().map(move |tuned| (figure(tuned), tuned.trained.error)))
            });
            let plot =
                Plot::new(format!("the error against the {name}"), name, "relative L2 error");
            plot.log_x(true).log_y(true).each(Plot::dots, series).draw()
        };
        findings.figures(
            &format!("Under {optimizer}"),
            [
                scatter("effective rank", |tuned| tuned.trained.effective_rank),
                scatter("predicted loss", |tuned| tuned.predicted_loss),
            ],
        );
    }
    let rows = by_seed(&settings, &results);
    let table = Table::of(&rows)
        .column("tuned_for", |(setting, _)| setting.goal.name())
        .column("optimizer", |(setting, _)| setting.optimizer);
    let table = Trained::columns(table, |(_, tuned)| &tuned.trained)
        .column("predicted_loss", |(_, tuned)| tuned.predicted_loss)
        .column("b", |(_, tuned)| tuned.b.as_str());
    findings.table("seeds.csv", table.finish());
    Ok(findings)
}

fn claim(optimizer: &str, goal: Goal, tuned: &[Trained], plain: &[Trained]) -> Claim {
    let ratio = Ratio::of(tuned, plain, |run| run.error);
    Claim::statement(
        format!(
            "under {optimizer}, a B tuned for Kr's {} trains worse than the plain one",
            goal.name()
        ),
        "4 to 30 times, in a trial of ours",
        format!("{ratio} the plain one's {}", rounded(median_of(plain, |run| run.error), 2)),
        "the ratio of the errors is from 4 to 30, and above 1 by two standard errors",
        (4.0..=30.0).contains(&ratio.mean()) && ratio.low() > 1.0,
    )
}

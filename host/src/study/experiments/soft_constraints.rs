//! The first paper's premise: the same problem, network and optimizer, with hard and with soft constraints.

use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use serde::Serialize;

use super::trained::{Ratio, Trained, by_seed, first_order_stages, median_of};
use crate::report::{Figure, Plot};
use crate::study::claims::Claim;
use crate::study::depth::over_seeds::for_seeds;
use crate::study::hard_constraint::setting::{DIFFUSION, LINE_POINTS};
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "soft-constraints",
    about: "Soft constraints against hard ones, over penalties and seeds, in one to three coordinates",
    conduct,
};

const PENALTIES: [f64; 5] = [0.1, 1.0, 10.0, 100.0, 1000.0];

#[derive(Clone, Copy, Serialize)]
struct Setting {
    dimension: usize,
    points: usize,
    /// `None` for hard constraints.
    penalty: Option<f64>,
    width: usize,
    steps: [usize; 2],
    seeds: usize,
}

impl Setting {
    fn measure(&self, observer: &dyn Observer) -> Result<Vec<Trained>> {
        for_seeds(self.seeds, observer, |seed| {
            let mut overrides = vec![
                format!("training.seed={seed}"),
                first_order_stages(self.steps[0], self.steps[1]),
            ];
            if let Some(penalty) = self.penalty {
                overrides.extend([
                    "trial.constraints=soft".into(),
                    format!("training.penalty={penalty}"),
                ]);
            }
            let case = DIFFUSION[self.dimension - 1].case(&[self.width; 2], self.points, overrides);
            Ok(Trained::of(&case.load()?, observer)?.0)
        })
    }
}

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let (width, steps, seeds) = lab.size((32, [3000, 500], 8), (6, [20, 10], 2));
    let counts = lab.size([LINE_POINTS, 400, 512], [16, 16, 27]);
    let penalties = lab.size(&PENALTIES[..], &PENALTIES[1..2]);
    let settings = Vec::from_iter((1..).zip(counts).flat_map(|(dimension, points)| {
        let kinds = [None].into_iter().chain(penalties.iter().copied().map(Some));
        kinds.map(move |penalty| Setting { dimension, points, penalty, width, steps, seeds })
    }));
    let results = lab.measure_all(&settings, Setting::measure)?;

    let [adam, lbfgs] = steps;
    let setting = format!(
        "The first paper's three diffusion problems, on {counts:?} even points. Two tanh layers of {width} train in f32 from {seeds} seeds: \
         Adam for {adam} steps at 1e-3, then L-BFGS for up to {lbfgs}. The loss gains the penalty times each face's mean square. \
         A ratio is a geometric mean over the seeds, with two standard errors to each side."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);
    for (dimension, runs) in (1..).zip(results.chunks(1 + penalties.len())) {
        findings.claims(claims(dimension, penalties, runs));
        let plot = |caption, figure| against_penalty(caption, penalties, runs, figure);
        findings.figures(
            &format!("In {dimension}D"),
            [
                plot("relative L2 error", |run| run.error),
                plot("the untrained Kr's effective rank", |run| run.effective_rank),
                plot("the conditions' share of its trace", |run| run.condition_share),
            ],
        );
    }
    let rows = by_seed(&settings, &results);
    let table = Table::of(&rows)
        .column("dimension", |(setting, _)| setting.dimension)
        .column(
            "constraints",
            |(setting, _)| if setting.penalty.is_some() { "soft" } else { "hard" },
        )
        .column("penalty", |(setting, _)| setting.penalty.unwrap_or(f64::NAN));
    let table = Trained::columns(table, |(_, run)| run)
        .column("kr_condition_share", |(_, run)| run.condition_share);
    findings.table("seeds.csv", table.finish());
    Ok(findings)
}

/// `runs` are those with hard constraints, and then those with each penalty.
fn claims(dimension: usize, penalties: &[f64], runs: &[Vec<Trained>]) -> [Claim; 3] {
    let error = |run: &Trained| run.error;
    let mut soft = Vec::from_iter(penalties.iter().zip(&runs[1..]));
    soft.sort_by(|a, b| median_of(a.1, error).total_cmp(&median_of(b.1, error)));
    let [(best_penalty, best), (worst_penalty, worst)] = [soft[0], soft[soft.len() - 1]];
    let over_hard = Ratio::of(best, &runs[0], error);
    let over_best = Ratio::of(worst, best, error);
    let at_unity = penalties.iter().position(|&penalty| penalty == 1.0).expect("every size has it");
    let share = median_of(&runs[1 + at_unity], |run| run.condition_share);
    [
        Claim::statement(
            format!("in {dimension}D, the conditions dominate training at a penalty of 1"),
            "often",
            format!("they have {}% of the untrained Kr's trace", rounded(100.0 * share, 2)),
            "the median share is above a half",
            share > 0.5,
        ),
        Claim::statement(
            format!("in {dimension}D, hard constraints beat soft ones at their best penalty"),
            "yes",
            format!(
                "hard ends at {}; a penalty of {best_penalty} at {over_hard} that",
                rounded(median_of(&runs[0], error), 2)
            ),
            "the ratio of the errors is above 1 by two standard errors",
            over_hard.low() > 1.0,
        ),
        Claim::statement(
            format!("in {dimension}D, the penalty needs tuning"),
            "yes",
            format!("a penalty of {worst_penalty} ends at {over_best} the best one's error"),
            "the worst penalty's error over the best one's is above 3 by two standard errors",
            over_best.low() > 3.0,
        ),
    ]
}

fn against_penalty(
    caption: &str,
    penalties: &[f64],
    runs: &[Vec<Trained>],
    figure: fn(&Trained) -> f64,
) -> Figure {
    let soft = || penalties.iter().copied().zip(&runs[1..]);
    let hard = median_of(&runs[0], figure);
    Plot::new(caption, "penalty", "")
        .log_x(true)
        .log_y(true)
        .dots(
            "soft, each seed",
            soft().flat_map(|(penalty, runs)| runs.iter().map(move |run| (penalty, figure(run)))),
        )
        .line("soft, median", soft().map(|(penalty, runs)| (penalty, median_of(runs, figure))))
        .dashed("hard, median", soft().filter(|_| hard > 0.0).map(|(penalty, _)| (penalty, hard)))
        .draw()
}

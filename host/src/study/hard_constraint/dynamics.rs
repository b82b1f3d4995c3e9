//! How the kernels change in training, and how well the first Kr predicts it.

use hcpinn_algebra::{View, norm};
use hcpinn_analysis::{Kernels, Kind, Prediction, Spectrum, Summary};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{EquationId, Id};
use hcpinn_problem::table::Table;
use hcpinn_solver::Observer;
use hcpinn_solver::engine::{Engine, Plan};
use hcpinn_solver::train::{Probe, start_optimizer};
use serde::{Deserialize, Serialize};

use super::setting::{LINE_POINTS, POISSON, WIDTH};
use crate::report::{Figure, Plot, matrix_map};
use crate::runs::Loaded;
use crate::study::claims::{Claim, Rule};
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "dynamics",
    about: "The kernels along SGD and along Adam with L-BFGS, and the loss that Kr predicts",
    conduct,
};

/// The kernels are taken at the start, and after each of this many parts of a run.
const PARTS: usize = 20;
const MODES: usize = 3;

#[derive(Serialize)]
struct Course {
    width: usize,
    stages: String,
}

#[derive(Serialize, Deserialize)]
struct Trajectory {
    losses: Vec<f64>,
    snapshots: Vec<Snapshot>,
    /// The residual's coordinates along the first Kr's eigenvectors, at some steps.
    modes: Vec<(f64, Vec<f64>)>,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    step: usize,
    /// In the order of `Kind::ALL`.
    kernels: Vec<(Vec<f64>, Spectrum)>,
}

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    const RATE: f64 = 1e-5;
    let (width, sgd, adam, lbfgs) = lab.size((WIDTH, 20_000, 2000, 500), (40, 2000, 200, 60));
    let stages = [
        format!("[{{optimizer='sgd',steps={sgd},rate={RATE}}}]"),
        format!(
            "[{{optimizer='adam',steps={adam},rate=1e-3}},{{optimizer='lbfgs',steps={lbfgs}}}]"
        ),
    ];
    let trajectories =
        lab.measure_all(&stages.map(|stages| Course { width, stages }), Trajectory::take)?;
    let named = [("SGD", &trajectories[0]), ("Adam + L-BFGS", &trajectories[1])];
    let setting = format!(
        "Poisson's equation with B = x(1 − x) on {LINE_POINTS} points. Two tanh layers of {width} train in f32 from seed 0: \
         SGD for {sgd} steps at {RATE:e}, or Adam for {adam} at 1e-3 and then L-BFGS for up to {lbfgs}. Kernels are taken in f64."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);
    judge(&mut findings, &trajectories[0], &trajectories[1]);

    let snapshots: Vec<_> = named
        .iter()
        .flat_map(|&(name, trajectory)| {
            trajectory.snapshots.iter().map(move |snapshot| (name, snapshot))
        })
        .collect();
    let table =
        Table::of(&snapshots).column("optimizer", |row| row.0).column("step", |row| row.1.step);
    let table = Kind::ALL.into_iter().fold(table, |table, kind| {
        table.columns(&format!("{}_", kind.key()), &Summary::KEYS, |row, key| {
            row.1.summary(kind).get(key)
        })
    });
    findings.table("kernels.csv", table.finish());
    let losses: Vec<_> = named
        .iter()
        .flat_map(|&(name, trajectory)| trajectory.curve().map(move |point| (name, point)))
        .collect();
    let table = Table::of(&losses)
        .column("optimizer", |row| row.0)
        .column("step", |row| row.1.0)
        .column("loss", |row| row.1.1);
    findings.table("losses.csv", table.finish());

    let curves = named.map(|(name, trajectory)| (name, trajectory.curve()));
    let curves = Plot::new("loss", "step", "").log_x(true).log_y(true).each(Plot::line, curves);
    let [predicted, modes] = compare_with_prediction(&mut findings, &trajectories[0], RATE);
    findings.figures("Training, and what the first Kr predicts", [curves.draw(), predicted, modes]);
    named.into_iter().for_each(|(name, trajectory)| draw_kernels(&mut findings, name, trajectory));
    Ok(findings)
}

fn draw_kernels(findings: &mut Findings, name: &str, trajectory: &Trajectory) {
    let along = |caption: &str, value: &dyn Fn(&Snapshot, Kind) -> f64| {
        let points = |kind| {
            trajectory
                .snapshots
                .iter()
                .map(move |snapshot| (snapshot.step as f64, value(snapshot, kind)))
        };
        let series = Kind::ALL.map(|kind| (kind.name(), points(kind)));
        Plot::new(caption, "step", "").each(Plot::line, series).draw()
    };
    let rank = along("effective rank", &|snapshot, kind| snapshot.summary(kind).effective_rank);
    let change = along("relative change from the start", &|snapshot, kind| {
        snapshot.change_from(&trajectory.snapshots[0], kind)
    });
    findings.figures(&format!("The kernels under {name}"), [rank, change]);
    let shown = [0, trajectory.snapshots.len() / 4, trajectory.snapshots.len() - 1]
        .map(|index| &trajectory.snapshots[index]);
    let maps = Kind::ALL.map(|kind| shown.map(|snapshot| snapshot.map(kind)));
    findings.figures(&format!("Their elements under {name}"), maps.into_iter().flatten());
}

fn judge(findings: &mut Findings, sgd: &Trajectory, adam: &Trajectory) {
    let last = |trajectory: &Trajectory| trajectory.losses[trajectory.losses.len() - 1];
    let late = &sgd.snapshots[sgd.snapshots.len() * 3 / 4];
    let end = &sgd.snapshots[sgd.snapshots.len() - 1];
    let drift = Kind::ALL.map(|kind| end.change_from(late, kind)).into_iter().fold(0.0, f64::max);
    let ranks = [0, adam.snapshots.len() - 1]
        .map(|index| adam.snapshots[index].summary(Kind::Residual).effective_rank);
    findings.claims([
        Claim::number("final loss under SGD", 2.64, last(sgd), Rule::ORDER).differs_because("Kr grows during this run, so the loss leaves its plateau sooner than the first Kr predicts; the published loss lies on that plateau"),
        Claim::number("final loss under Adam and L-BFGS", 2.36e-6, last(adam), Rule::ORDER).differs_because("where rounding hides the loss's fall in f32, our L-BFGS goes on by the slopes"),
        Claim::statement(
            "the kernels settle under SGD",
            "yes",
            format!("they change by at most {}% in the last quarter", rounded(100.0 * drift, 2)),
            "each changes by under 5% in the last quarter",
            drift < 0.05,
        ),
        Claim::statement(
            "Kr's effective rank grows under Adam",
            "yes",
            format!("{} to {}", rounded(ranks[0], 3), rounded(ranks[1], 3)),
            "it ends higher than it began",
            ranks[1] > ranks[0],
        ),
    ]);
}

/// Adds the table, and returns the plots of the loss and of the modes.
fn compare_with_prediction(findings: &mut Findings, sgd: &Trajectory, rate: f64) -> [Figure; 2] {
    let prediction = Prediction::new(
        &sgd.snapshots[0].kernels[Kind::Residual as usize].1,
        &sgd.modes[0].1,
        LINE_POINTS,
        Some(rate),
    );
    let mut table = Table::of(&sgd.modes)
        .column("step", |at| at.0)
        .column("loss", |at| sgd.losses[at.0 as usize])
        .column("predicted_loss", |at| prediction.loss(at.0));
    let mut modes = Plot::new(
        "SGD: the residual along Kr's first eigenvectors; dashes are predicted",
        "step",
        "",
    )
    .log_x(true);
    for mode in 0..MODES {
        table = table
            .column(format!("mode_{mode}"), |at| at.1[mode])
            .column(format!("predicted_mode_{mode}"), |at| prediction.mode(mode, at.0));
        modes = modes
            .line(&format!("mode {mode}"), sgd.modes.iter().map(|at| (at.0, at.1[mode])))
            .echo(sgd.modes.iter().map(|at| (at.0, prediction.mode(mode, at.0))));
    }
    findings.table("prediction.csv", table.finish());
    let loss =
        Plot::new("SGD: the loss", "step", "").log_x(true).log_y(true).line("actual", sgd.curve());
    [
        loss.dashed("predicted", sgd.modes.iter().map(|at| (at.0, prediction.loss(at.0)))).draw(),
        modes.draw(),
    ]
}

impl Trajectory {
    fn take(course: &Course, observer: &dyn Observer) -> Result<Self> {
        let loaded = POISSON
            .case(
                &[course.width; 2],
                LINE_POINTS,
                vec![format!("training.stages={}", course.stages)],
            )
            .load()?;
        let Loaded { problem, trial, setup, .. } = &loaded;
        let stages = problem.training.stages.as_deref().unwrap_or_default();
        let part = stages.iter().filter_map(|stage| stage.steps).sum::<usize>() / PARTS;
        let plan =
            Plan::for_training(problem.graph(), trial, trial.residual(problem, EquationId::FIRST));
        let mut engine = Engine::<f32>::new(&setup.networks, plan, &setup.points);
        let mut weights: Vec<f32> = setup.weights.iter().map(|&weight| weight as f32).collect();

        let mut residuals = vec![engine.outputs(&weights)];
        let mut losses = vec![hcpinn_algebra::mean_square(&residuals[0])];
        let mut steps = vec![0];
        let mut snapshots = vec![Snapshot::of(&loaded, 0, &weights)?];
        for stage in stages {
            let mut optimizer = start_optimizer(stage, &mut engine, &weights);
            for _ in 0..stage.steps.unwrap_or(0) {
                observer.check()?;
                let (step, Some(loss)) = (losses.len(), optimizer.step(&mut engine, &mut weights))
                else {
                    break;
                };
                losses.push(loss);
                // Evenly spaced in the logarithm, as the modes decay at such different rates.
                if 5 * step > 6 * steps[steps.len() - 1] {
                    steps.push(step);
                    residuals.push(engine.outputs(&weights));
                }
                if step % part == 0 {
                    snapshots.push(Snapshot::of(&loaded, step, &weights)?);
                }
            }
        }
        if (losses.len() - 1) % part != 0 {
            snapshots.push(Snapshot::of(&loaded, losses.len() - 1, &weights)?);
        }
        Spectrum::of(
            View::new(&snapshots[0].kernels[Kind::Residual as usize].0, LINE_POINTS),
            &mut residuals,
        )?;
        Ok(Self {
            losses,
            snapshots,
            modes: steps.into_iter().map(|step| step as f64).zip(residuals).collect(),
        })
    }

    fn curve(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..).map(f64::from).zip(self.losses.iter().copied())
    }
}

impl Snapshot {
    fn of(loaded: &Loaded, step: usize, weights: &[f32]) -> Result<Self> {
        let weights: Vec<f64> = weights.iter().copied().map(f64::from).collect();
        let source = Kernels {
            probe: Probe { weights: &weights, ..loaded.probe() },
            points: &loaded.setup.points,
        };
        let kernel = |kind| {
            source.matrix(kind).and_then(|(matrix, _)| {
                Ok((matrix.entries(), Spectrum::of(matrix.view(), &mut [])?))
            })
        };
        Ok(Self { step, kernels: Kind::ALL.into_iter().map(kernel).collect::<Result<_>>()? })
    }

    fn summary(&self, kind: Kind) -> Summary {
        self.kernels[kind as usize].1.summary
    }

    /// In the Frobenius norm, relative to the earlier kernel.
    fn change_from(&self, earlier: &Self, kind: Kind) -> f64 {
        let now = &self.kernels[kind as usize].0;
        let then = &earlier.kernels[kind as usize].0;
        norm(&Vec::from_iter(now.iter().zip(then).map(|(now, then)| now - then))) / norm(then)
    }

    fn map(&self, kind: Kind) -> Figure {
        let caption = format!("{} at step {}", kind.name(), self.step);
        matrix_map(&caption, View::new(&self.kernels[kind as usize].0, LINE_POINTS), "point", None)
    }
}

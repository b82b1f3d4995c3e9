//! Joins the two papers: at equal weights, the second's deep, narrow network against the first's shallow, wide one.

use hcpinn_chip::{Footprint, Function, Origin, Request, Surrogate, Target};
use hcpinn_core::Math;
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::table::Table;
use hcpinn_solver::{NoCache, Observer, Solution};
use serde::{Deserialize, Serialize};

use super::trained::{Ratio, Trained, first_order_stages, levenberg_marquardt_stages, median_of};
use crate::report::Plot;
use crate::study::claims::Claim;
use crate::study::depth::over_seeds::for_seeds;
use crate::study::hard_constraint::setting::DIFFUSION;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "deep-or-wide",
    about: "Deep and narrow against shallow and wide at equal weights: the error, Kr's drift, and the cost on a chip",
    conduct,
};

/// The papers say nothing of these; they are what we expected.
const EXPECTED: &str = "not published; expected";

/// A name, `network.hidden`, and the shortcuts, which are two layers apart. Each has about 550 weights.
type Shape = (&'static str, &'static [usize], usize);

/// The claims compare the first two.
const SHAPES: [Shape; 4] = [
    ("2 layers of 21", &[21, 21], 0),
    ("8 layers of 8", &[8], 4),
    ("1 layer of 136", &[136], 0),
    ("14 layers of 6", &[6], 7),
];

#[derive(Serialize)]
struct Setting {
    shape: Shape,
    optimizer: &'static str,
    stages: String,
    points: usize,
    seeds: usize,
}

/// Of a value from the C export, in `f32` on a Cortex-M4F. They do not depend on the weights.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cost {
    weights: usize,
    flash: usize,
    stack: usize,
    instructions: usize,
}

impl Cost {
    fn of(solution: &Solution) -> Result<Self> {
        let assessment = solution.judgement.assessment();
        let function =
            Function::new(&solution.model, &Request::default(), Math::Exact, assessment, &NoCache)?;
        let origin = Origin { assessment, sha256: String::new(), name: "model".into() };
        let surrogate = Surrogate::<f32>::of(&function, origin, Math::Exact);
        let bytes = Target::C.export(&surrogate)?.footprint.expect("a function in floats has one");
        Ok(Self {
            weights: function.weights(),
            flash: bytes.flash,
            stack: bytes.stack_for_value,
            instructions: Footprint::instructions_in_c(&surrogate) as usize,
        })
    }
}

impl Setting {
    fn measure(&self, observer: &dyn Observer) -> Result<(Vec<Trained>, Cost)> {
        let (_, hidden, shortcuts) = self.shape;
        let each = for_seeds(self.seeds, observer, |seed| {
            // Under PyTorch's draw, a deep network forgets its input.
            let defaults = [
                "network.inputs=scaled",
                "network.init=auto",
                "training.precision=f64",
                "training.sampling=auto",
            ];
            let mut overrides = Vec::from(defaults.map(String::from));
            overrides.extend([format!("training.seed={seed}"), self.stages.clone()]);
            overrides.extend((shortcuts > 0).then(|| format!("network.shortcuts={shortcuts}")));
            let loaded = DIFFUSION[1].case(hidden, self.points, overrides).load()?;
            let (trained, solution) = Trained::of(&loaded, observer)?;
            Ok((trained, (seed == 0).then(|| Cost::of(&solution)).transpose()?))
        })?;
        let cost = each[0].1.expect("the first seed has it");
        Ok((each.into_iter().map(|(trained, _)| trained).collect(), cost))
    }
}

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let (points, adam, lbfgs, lm, seeds) = lab.size((400, 3000, 500, 100, 8), (25, 10, 5, 2, 2));
    let shapes = lab.size(&SHAPES[..], &SHAPES[..2]);
    let optimizers = [
        ("Adam and L-BFGS", first_order_stages(adam, lbfgs)),
        ("Levenberg–Marquardt", levenberg_marquardt_stages(lm)),
    ];
    let settings = Vec::from_iter(optimizers.iter().flat_map(|(optimizer, stages)| {
        shapes.iter().map(|&shape| Setting {
            shape,
            optimizer,
            stages: stages.clone(),
            points,
            seeds,
        })
    }));
    let results = lab.measure_all(&settings, Setting::measure)?;

    let setting = format!(
        "The first paper's problem on a square, with {points} Chebyshev points, scaled inputs, our own draw and f64. \
         Each network trains from {seeds} seeds: by Adam for {adam} steps at 1e-3 and L-BFGS for up to {lbfgs}, or by Levenberg–Marquardt for {lm}. \
         The deep ones have a shortcut after every second layer. A ratio is that of {} over {}: a geometric mean over the seeds, with two standard errors to each side. \
         The costs are estimates for a value from the C export, in f32 on a Cortex-M4F.",
        SHAPES[1].0, SHAPES[0].0
    );
    let mut findings = Findings::new(setting, !lab.is_quick);
    let names = Vec::from_iter(shapes.iter().map(|shape| shape.0.to_owned()));
    for ((optimizer, _), results) in optimizers.iter().zip(results.chunks(shapes.len())) {
        findings.claims(of_training(optimizer, &results[0].0, &results[1].0));
        let plot = |caption: &str, figure: fn(&Trained) -> f64| {
            let placed = (0..).map(f64::from).zip(results);
            let dots = placed
                .flat_map(|(place, (runs, _))| runs.iter().map(move |run| (place, figure(run))));
            Plot::new(caption, "", "").log_y(true).categories(&names).dots("", dots).draw()
        };
        findings.figures(
            &format!("Under {optimizer}"),
            [plot("relative L2 error", |run| run.error), plot("Kr's drift", |run| run.drift)],
        );
    }
    findings.claims(of_cost(results[0].1, results[1].1));

    let rows = Vec::from_iter(
        settings
            .iter()
            .zip(&results)
            .flat_map(|(setting, (runs, cost))| runs.iter().map(move |run| (setting, run, cost))),
    );
    let table = Table::of(&rows)
        .column("network", |(setting, ..)| setting.shape.0)
        .column("optimizer", |(setting, ..)| setting.optimizer);
    let table = Trained::columns(table, |(_, run, _)| run)
        .column("weights", |(.., cost)| cost.weights)
        .column("flash", |(.., cost)| cost.flash)
        .column("stack", |(.., cost)| cost.stack)
        .column("instructions", |(.., cost)| cost.instructions);
    findings.table("seeds.csv", table.finish());
    Ok(findings)
}

fn of_training(optimizer: &str, wide: &[Trained], deep: &[Trained]) -> [Claim; 2] {
    let errors = Ratio::of(deep, wide, |run| run.error);
    let drifts = Ratio::of(deep, wide, |run| run.drift);
    let beside = |ratio: &Ratio, figure| {
        format!("{ratio} the wide one's {}", rounded(median_of(wide, figure), 2))
    };
    [
        Claim::statement(
            format!("under {optimizer}, the deep network's error is comparable"),
            EXPECTED,
            beside(&errors, |run| run.error),
            "within a factor of 10",
            (0.1..=10.0).contains(&errors.mean()),
        ),
        Claim::statement(
            format!("under {optimizer}, its Kr drifts further"),
            EXPECTED,
            beside(&drifts, |run| run.drift),
            "the ratio is above 1 by two standard errors",
            drifts.low() > 1.0,
        ),
    ]
}

fn of_cost(wide: Cost, deep: Cost) -> [Claim; 3] {
    let claim = |what: &str, figure: fn(Cost) -> usize| {
        Claim::statement(
            format!("it takes about as much {what}"),
            EXPECTED,
            format!("{} against {}", figure(deep), figure(wide)),
            "within 25%",
            4 * figure(deep).abs_diff(figure(wide)) <= figure(wide),
        )
    };
    [
        claim("flash", |cost| cost.flash).differs_because("each layer has code of its own"),
        claim("RAM", |cost| cost.stack).differs_because(
            "the export gives each layer an array on the stack, and it has more neurons",
        ),
        claim("time, in instructions", |cost| cost.instructions).differs_because(
            "it has more neurons for its weights, and a tanh costs as much as ten weights",
        ),
    ]
}

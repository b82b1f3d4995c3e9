//! Trains with each boundary function, and sets the error against the untrained Kr.

use std::path::Path;

use hcpinn_algebra::statistics::{mean, spearman};
use hcpinn_problem::error::Result;
use hcpinn_problem::format::rounded;
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::sampling;
use hcpinn_problem::table::Table;

use super::setting::{DIFFUSION, LINE_POINTS, WIDTH};
use crate::files::MODEL;
use crate::report::Plot;
use crate::runs::Case;
use crate::study::claims::{Claim, Rule};
use crate::study::solved::{self, Run, Solved};
use crate::study::sweep_plots::{PREDICTORS, against_predictor};
use crate::study::{Findings, Halt, Lab, Study};

pub const LINE: Study = Study {
    name: "diffusion-1d",
    about: "The error with 25 boundary functions on an interval, against the untrained Kr",
    conduct: line,
};
pub const SQUARE: Study = Study {
    name: "diffusion-2d",
    about: "The error with 16 boundary functions on a square, against the untrained Kr",
    conduct: square,
};
pub const CUBE: Study = Study {
    name: "diffusion-3d",
    about: "The error with 13 boundary functions on a cube, against the untrained Kr",
    conduct: cube,
};

/// By dimension: the training points, those for `--quick`, and the error's grid along each axis.
const SIZES: [(usize, usize, usize); 3] = [(LINE_POINTS, 30, 1000), (400, 64, 32), (512, 125, 50)];

/// The name in the results, the value of `trial.family`, and each member's α for each axis.
type Group = (&'static str, &'static str, &'static [&'static [f64]]);

const POWER: Group = ("power", "power", &[&[0.5], &[1.0], &[1.5], &[2.0], &[2.5]]);
const TANH: Group = ("tanh", "tanh", &[&[1.0], &[3.0], &[5.0], &[7.0], &[10.0]]);

struct Row {
    group: &'static str,
    alphas: &'static [f64],
    error: f64,
    run: Solved,
}

fn line(lab: &Lab) -> std::result::Result<Findings, Halt> {
    const RATES: &[&[f64]] = &[&[0.0], &[2.0], &[5.0], &[10.0], &[20.0]];
    let sine: Group = ("sine", "sine", &[&[1.0], &[2.0], &[3.0], &[4.0], &[5.0]]);
    let groups =
        [POWER, sine, ("rational", "rational", RATES), ("exponential", "exponential", RATES), TANH];
    let (mut findings, rows) = conduct(lab, 1, &groups)?;
    let lost = rows.iter().filter(|row| row.run.kr("effective_rank").is_nan()).count();
    findings.claims([
        best_is_tanh(&rows),
        mean_error(&rows, "tanh", 3.66e-6),
        rank_predicts(&rows, -0.671),
        Claim::number("runs lost to the eigensolver", 4.0, lost as f64, Rule::Margin(0.0))
            .differs_because(
                "our eigensolvers scale their input, and converge on every one of these kernels",
            ),
    ]);
    Ok(findings)
}

fn square(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let mixed: Group = (
        "mixed",
        "power",
        &[&[0.5, 0.5], &[1.0, 1.0], &[1.5, 1.5], &[2.0, 2.0], &[1.0, 2.0], &[2.0, 1.0]],
    );
    let (mut findings, rows) = conduct(lab, 2, &[POWER, TANH, mixed])?;
    let high: Vec<&Row> = rows.iter().filter(|row| row.run.kr("effective_rank") >= 1.9).collect();
    let good = high.iter().filter(|row| row.error < 1e-3).count();
    findings.claims([
        best_is_tanh(&rows),
        mean_error(&rows, "tanh", 1.02e-5).differs_because(
"our even grid leaves a strip along each face untrained, where the residual stays large; the paper does not give its grid"),
        mean_error(&rows, "power", 0.392),
        rank_predicts(&rows, -0.987),
        Claim::statement(
            "an effective rank of 1.9 or more trains well",
            "yes",
            format!("{} runs reach 1.9, and {good} of them an error under 1e-3", high.len()),
            "some run reaches 1.9, and all that do end under 1e-3",
            !high.is_empty() && good == high.len(),
        )
        .differs_because(
            "the effective rank depends on the training grid, which the paper does not give",
        ),
    ]);
    Ok(findings)
}

fn cube(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let (name, family, powers) = POWER;
    let uneven: Group = (
        "uneven",
        "power",
        &[&[1.0, 1.0, 2.0], &[1.0, 2.0, 2.0], &[2.0, 1.0, 1.0], &[0.5, 1.0, 2.0]],
    );
    let (mut findings, rows) = conduct(lab, 3, &[(name, family, &powers[..4]), TANH, uneven])?;
    findings.claims([
        best_is_tanh(&rows),
        mean_error(&rows, "tanh", 1.61e-2),
        mean_error(&rows, "uneven", 1.02),
        rank_predicts(&rows, -0.736),
    ]);
    Ok(findings)
}

fn conduct(
    lab: &Lab,
    dimension: usize,
    groups: &[Group],
) -> std::result::Result<(Findings, Vec<Row>), Halt> {
    let (full_points, quick_points, grid) = SIZES[dimension - 1];
    let (width, points, adam, lbfgs) =
        lab.size((WIDTH, full_points, 10_000, 500), (16, quick_points, 300, 50));
    let members: Vec<_> = groups
        .iter()
        .flat_map(|&(group, family, members)| {
            members.iter().map(move |&alphas| (group, family, alphas))
        })
        .collect();
    let plan = |&(_, family, alphas): &(&str, &str, &[f64])| {
        // Spelt out for each axis, so that the same B in two groups is one run.
        let alphas: Vec<f64> = alphas.iter().copied().cycle().take(dimension).collect();
        let overrides = vec![
            format!("trial={{family='{family}',alpha={alphas:?}}}"),
            format!(
                "training.stages=[{{optimizer='adam',steps={adam},rate=1e-3}},{{optimizer='lbfgs',steps={lbfgs}}}]"
            ),
        ];
        Run::new(
            DIFFUSION[dimension - 1].case(&[width; 2], points, overrides),
            &format!("{family} {}", spell(&alphas)),
            false,
        )
    };
    let runs =
        solved::solve_all(&lab.batch, &mut members.iter().map(plan).collect::<Result<Vec<_>>>()?)?;
    let row = |((group, _, alphas), run): ((_, &str, _), Solved)| {
        Ok(Row {
            group,
            alphas,
            error: error_on_grid(&lab.batch.folder.path().join(&run.name), grid)?,
            run,
        })
    };
    let rows = members.into_iter().zip(runs).map(row).collect::<Result<Vec<_>>>()?;

    let setting = format!(
        "Two tanh layers of {width} train in f32 from seed 0: Adam for {adam} steps at 1e-3, then L-BFGS for up to {lbfgs}. \
         The paper gives no training grid; ours has {points} even points inside. The error is relative L2 on a grid with {grid} \
         points along each axis, and Kr is taken in f64 before training."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);
    tabulate(&mut findings, &rows);
    draw(&mut findings, &rows);
    Ok((findings, rows))
}

fn error_on_grid(run: &Path, per_axis: usize) -> Result<f64> {
    let loaded = Case::read_problem_or_model(&run.join(MODEL), Vec::new())?.load()?;
    let problem = &loaded.problem;
    let mut sums = [0.0; 2];
    let graph = problem.graph();
    let exact = problem.exact[UnknownId::FIRST].expect("the paper's problems have solutions");
    for points in sampling::closed_grid(&problem.domain, per_axis) {
        let columns = loaded
            .probe()
            .columns(&[graph.sub(graph.unknown(UnknownId::FIRST), exact), exact], &points);
        sums.iter_mut()
            .zip(columns)
            .for_each(|(sum, column)| *sum += hcpinn_algebra::dot(&column, &column));
    }
    Ok((sums[0] / sums[1]).sqrt())
}

fn spell(alphas: &[f64]) -> String {
    alphas.iter().map(f64::to_string).collect::<Vec<_>>().join(" ")
}

fn by_group(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| a.group == b.group)
}

fn group_error(rows: &[Row]) -> f64 {
    mean(&Vec::from_iter(rows.iter().map(|row| row.error)))
}

fn correlation(rows: &[Row], key: &str) -> f64 {
    spearman(rows.iter().map(|row| (row.run.kr(key), row.error)))
}

fn tabulate(findings: &mut Findings, rows: &[Row]) {
    let runs = Table::of(rows)
        .column("run", |row| row.run.name.as_str())
        .column("family", |row| row.group)
        .column("alpha", |row| spell(row.alphas))
        .column("grid_error", |row| row.error);
    findings.table("runs.csv", Solved::columns(runs, |row| &row.run).finish());
    let groups: Vec<(&str, &[Row])> = [("all", rows)]
        .into_iter()
        .chain(by_group(rows).map(|rows| (rows[0].group, rows)))
        .collect();
    let families = Table::of(&groups)
        .column("family", |group| group.0)
        .column("runs", |group| group.1.len())
        .column("mean_error", |group| group_error(group.1))
        .columns("spearman_", &PREDICTORS.map(|predictor| predictor.0), |group, key| {
            correlation(group.1, key)
        });
    findings.table("correlations.csv", families.finish());
}

fn draw(findings: &mut Findings, rows: &[Row]) {
    let labels: Vec<String> = rows.iter().map(|row| spell(row.alphas)).collect();
    let outcome = |name: &str, value: fn(&Row) -> f64| {
        let mut plot = Plot::new(name, "α", "").log_y(true).categories(&labels).wide();
        let mut places = (0..).map(f64::from);
        for rows in by_group(rows) {
            plot = plot.dots(
                rows[0].group,
                rows.iter().zip(places.by_ref()).map(|(row, place)| (place, value(row))),
            );
        }
        plot.draw()
    };
    findings.figures(
        "After training",
        [
            outcome("relative L2 error", |row| row.error),
            outcome("loss", |row| row.run.number("loss")),
        ],
    );

    let scatter = |rows: &[Row]| {
        PREDICTORS.map(|predictor| {
            let points = |rows: &[Row]| {
                rows.iter().map(|row| (row.run.kr(predictor.0), row.error)).collect()
            };
            against_predictor(
                predictor,
                by_group(rows).map(|rows| (rows[0].group, points(rows))).collect(),
                "error",
            )
        })
    };
    findings.figures("The error against the untrained Kr, over all runs", scatter(rows));
    by_group(rows).for_each(|rows| {
        findings.figures(&format!("Within the {} family", rows[0].group), scatter(rows))
    });
}

fn best_is_tanh(rows: &[Row]) -> Claim {
    let best =
        by_group(rows).min_by(|a, b| group_error(a).total_cmp(&group_error(b))).unwrap_or(rows);
    let measured = format!("{} ({})", best[0].group, rounded(group_error(best), 3));
    Claim::statement(
        "the family with the least mean error",
        "tanh",
        measured,
        "the same family",
        best[0].group == "tanh",
    )
}

fn mean_error(rows: &[Row], group: &str, published: f64) -> Claim {
    let measured = by_group(rows).find(|rows| rows[0].group == group).map_or(f64::NAN, group_error);
    Claim::number(format!("mean error of the {group} family"), published, measured, Rule::ORDER)
}

fn rank_predicts(rows: &[Row], published: f64) -> Claim {
    Claim::number(
        "ρ of Kr's effective rank and the error",
        published,
        correlation(rows, "effective_rank"),
        Rule::CORRELATION,
    )
}

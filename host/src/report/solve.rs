//! The report of `solve`.

use hcpinn_model::VerdictWords;
use hcpinn_problem::format::exact;
use hcpinn_problem::{Axis, Condition, Problem, Role, Site};
use hcpinn_solver::Solution;
use hcpinn_solver::train::Record;
use hcpinn_solver::trial::Trial;

use super::page::{Figure, Page};
use super::plot::Plot;
use super::{accuracy, band, data, pictures};

/// The facts that a user asked for. The others say how the solve went.
const ANSWERS: [&str; 5] = ["eigenvalue", "output", "fitted", "misfit to data", "estimated error"];

/// The verdict and the answers come first, then their pictures, and then the evidence.
pub fn solve_report(title: &str, solution: &Solution, trial: &Trial) -> String {
    let model = &solution.model;
    let judgement = &solution.judgement;
    let mut page = Page::new(title);
    page.paragraph(
        judgement.verdict.name(),
        &format!("{}: {}", judgement.verdict.name(), judgement.verdict.meaning()),
    );
    let (answers, evidence): (Vec<_>, Vec<_>) =
        solution.facts().into_iter().partition(|fact| ANSWERS.contains(&fact.0));
    page.facts(&answers);
    solution.warnings().for_each(|warning| page.paragraph("note", &format!("Warning: {warning}.")));
    judgement
        .advice
        .iter()
        .for_each(|advice| page.paragraph("note", &format!("What to try: {advice}.")));

    let functions = solution.results.functions.iter().flat_map(band::band);
    let data =
        solution.course.measurements.iter().flat_map(|measured| data::plots(model, measured));
    let sections = [
        ("Fit", functions.chain(data).collect()),
        (
            if model.modes.is_empty() { "Solution" } else { "Modes" },
            pictures::solution(model).collect(),
        ),
        ("Outputs", pictures::outputs(model)),
    ];
    for (heading, figures) in sections.into_iter().filter(|(_, figures)| !figures.is_empty()) {
        page.heading(heading);
        page.figures(figures);
    }
    page.heading("Problem");
    page.code(&statement(&model.problem));
    page.heading("Accuracy and training");
    page.facts(&evidence);
    let misses = accuracy::figures(model, &*solution.field(trial));
    page.figures(misses.into_iter().chain([loss_curve(&solution.course.history)]));
    page.finish()
}

pub(super) fn statement(problem: &Problem) -> String {
    let range = |axis: &Axis| {
        let note = if axis.role == Role::Periodic { " (periodic)" } else { "" };
        format!(
            "{} in [{}, {}]{note}",
            axis.name,
            exact(axis.whole().low),
            exact(axis.whole().high)
        )
    };
    let mut written = Vec::from_iter(
        problem
            .conditions
            .iter()
            .chain(&problem.at_infinity)
            .filter(|condition| !condition.is_implied),
    );
    // The two parts of what is complex have one text.
    written.dedup_by_key(|set| (&set.text.value, &set.site, set.part));
    // One relation on many edges of a polygon is said once.
    let is_alike = |a: &&Condition, b: &&Condition| {
        a.text.value == b.text.value
            && matches!((&a.site, &b.site), (Site::Border(_), Site::Border(_)))
    };
    let conditions = written.chunk_by(is_alike).flat_map(|run| match run.len() {
        ..=2 => run
            .iter()
            .map(|condition| condition.describe(&problem.domain).replace('`', ""))
            .collect(),
        count => vec![format!("{} on {count} borders", run[0].text.value.trim())],
    });
    let equations = problem.equations.iter().step_by(1 + usize::from(problem.scope.is_complex()));
    let equations = equations.map(|equation| equation.value.trim().to_owned());
    let lines = [
        Vec::from_iter(problem.domain.axes.iter().map(range)).join(", "),
        Vec::from_iter(conditions).join(";  "),
    ];
    Vec::from_iter(equations.chain(lines)).join("\n")
}

fn loss_curve(history: &[Record]) -> Figure {
    let series = |value: fn(&Record) -> Option<f64>| {
        history
            .iter()
            .enumerate()
            .filter_map(move |(iteration, record)| Some((iteration as f64, value(record)?)))
    };
    let change = |index: usize| {
        let before = history[index.saturating_sub(1)];
        let now = history[index];
        match now.method {
            _ if now.is_tiled => None,
            _ if now.weights != before.weights => Some("neurons"),
            _ if now.points != before.points => Some("points"),
            Some(method) if index == 0 || before.method != now.method => Some(method.name()),
            _ => None,
        }
    };
    let stages = (0..history.len())
        .filter_map(|index| Some((index.saturating_sub(1) as f64, change(index)?)));
    stages
        .fold(Plot::new("loss curve", "iteration", "").log_y(true), |plot, (at, name)| {
            plot.mark(at, name)
        })
        .line("loss", series(|record| Some(record.loss)))
        .line("held-out residual", series(|record| record.holdout_residual))
        .draw()
}

//! The report of `solve`.

use hcpinn_model::VerdictWords;
use hcpinn_solver::Solution;
use hcpinn_solver::trial::Trial;

use super::device::HeldCourses;
use super::page::Page;
use super::responses::responses;
use super::statement::statement;
use super::{accuracy, band, data, flows, pictures, ranges, training};

/// The facts that a user asked for. The others say how the solve went.
const ANSWERS: [&str; 7] = [
    "eigenvalue",
    "output",
    "fitted",
    "misfit to data",
    "relative L2 error",
    "estimated error",
    "estimated maximum",
];
const SETTLED: &str = "These show where the solution settles when the signals are held, for any values within their ranges.";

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

    let misses = match HeldCourses::of(model) {
        Some(courses) => {
            page.section("Fit", courses.log(&solution.course.measurements));
            page.section("Response to the signals", courses.figures());
            Vec::new()
        }
        None if model.interpolants().is_some() => {
            ranges::add_to(&mut page, model);
            Vec::new()
        }
        None => {
            add_fields(&mut page, solution);
            accuracy::figures(model, &*solution.field(trial))
        }
    };
    page.heading("Problem");
    page.code(&statement(&model.problem));
    page.heading("Accuracy and training");
    page.facts(&evidence);
    page.figures(misses.into_iter().chain(training::figures(&solution.course.history)));
    page.finish()
}

fn add_fields(page: &mut Page, solution: &Solution) {
    let model = &solution.model;
    let functions = solution.results.functions.iter().flat_map(band::band);
    let data =
        solution.course.measurements.iter().flat_map(|measured| data::plots(model, measured));
    page.section("Fit", functions.chain(data).collect());
    let outputs = pictures::outputs(model);
    let of_solution = pictures::solution(model);
    if model.problem.signals.is_some() {
        page.section("Response to the signals", responses(model));
        page.heading("Settled state");
        page.paragraph("plain", SETTLED);
        page.figures(of_solution.chain(outputs));
    } else {
        page.section("Outputs", outputs);
        ranges::add_to(page, model);
        page.section(
            if model.modes().is_empty() { "Solution" } else { "Modes" },
            of_solution.collect(),
        );
    }
    flows::add_to(page, model);
}

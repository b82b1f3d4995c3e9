//! The report of `advise`.

use hcpinn_analysis::{Advice, Candidate};
use hcpinn_problem::table::Table;

use super::{Page, Plot};

pub fn advise_report(title: &str, advice: &Advice, table: &Table) -> String {
    let mut page = Page::new(&format!("{title}: which B?"));
    advice
        .warnings
        .iter()
        .for_each(|warning| page.paragraph("note", &format!("Warning: {warning}.")));
    page.paragraph(
        "plain",
        &format!(
            "{} The first choice is {}. To use it, paste this into the problem file:",
            advice.finding, advice.candidates[0].name
        ),
    );
    page.code(&advice.to_paste);

    page.heading("The ranking");
    page.paragraph(
        "plain",
        "A B that vanishes to another order than the conditions ask for goes last. The others are ordered by \
         the effective rank of the untrained Kr, and pilot runs try the top few. Both are taken over several seeds. \
         A B comes before the built one only if its pilots win by more than the seeds scatter.",
    );
    page.table(&table.select(|column| {
        ["rank", "name", "mean_effective_rank", "pilot_error", "pilot_scatter", "reason"]
            .contains(&column)
    }));

    let names: Vec<String> =
        advice.candidates.iter().map(|candidate| candidate.name.clone()).collect();
    let ranks = |fits: bool| {
        let placed = (0..).map(f64::from).zip(&advice.candidates);
        let point = |(place, candidate): (f64, &Candidate)| (place, candidate.mean_rank());
        placed.filter(move |(_, candidate)| candidate.misfit.is_none() == fits).map(point)
    };
    let plot = Plot::new("Kr's effective rank", "", "").categories(&names).wide();
    page.figures([plot
        .dots("vanishes to the right order", ranks(true))
        .dots("does not", ranks(false))
        .draw()]);
    page.finish()
}

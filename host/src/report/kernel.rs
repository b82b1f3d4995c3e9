//! The report of `kernel`.

use hcpinn_analysis::{Explanation, Features, Spectrum};
use hcpinn_problem::Problem;
use hcpinn_problem::table::Table;

use super::statement::statement;
use super::{Figure, Page, Plot, matrix_map};

/// How many eigenvalues under the rounding floor are shown, for each one above it.
const NOISE_SHOWN: usize = 2;
const TERM_NAMES: [&str; 3] = ["α (N)", "β (∇N)", "γ (∇∇N)"];

pub fn kernel_report(title: &str, problem: &Problem, explanation: &Explanation) -> String {
    let mut page = Page::new(&format!("{title}: kernels"));
    page.code(&statement(problem));
    explanation
        .warnings
        .iter()
        .for_each(|warning| page.paragraph("note", &format!("Warning: {warning}.")));
    page.paragraph("plain", "Kn belongs to the network, Kt to the trial function, and Kr to the residual. Kr governs training.");
    if explanation.depth.is_some() {
        page.paragraph("plain", "Kd is the network's depth-induced kernel, summed over the layers that have a shortcut.");
    }
    if !explanation.blocks.is_empty() {
        page.paragraph("plain", "The constraints are soft, so Kr has the equations' rows and then the conditions', each weighted as in the loss. The block with the larger eigenvalues is learnt first.");
    }
    page.table(&explanation.table());
    page.paragraph(
        "plain",
        "Eigenvalues under the rounding floor are noise, so λ_min and κ are taken over those above it. \
         Where the numerical rank is less than the number of points, the true κ is larger than f64 can measure.",
    );
    page.figures(explanation.matrices().map(|(_, name, (matrix, _))| {
        matrix_map(
            name,
            matrix.view(),
            if problem.unknowns().len() > 1 || problem.has_soft_constraints() {
                "row"
            } else {
                "point"
            },
            None,
        )
    }));
    let spectra = explanation.spectra().into_iter();
    page.figures(spectra.map(|(_, name, spectrum)| spectrum_plot(name, spectrum)));

    page.heading("Gradient descent, as Kr predicts it");
    page.facts(&explanation.facts());
    page.paragraph(
        "plain",
        "This holds while Kr stays as it is, which it does best for wide networks and small rates.",
    );
    let plot = Plot::new("predicted loss", "step", "").log_x(true).log_y(true).wide();
    page.figures([plot.line("", explanation.prediction.curve()).draw()]);

    page.heading("The nine terms' shares of Kr's trace");
    let rows = Table::of(&[0, 1, 2]).column("", |&a| TERM_NAMES[a]);
    page.table(
        &(0..3)
            .fold(rows, |table, b| table.column(TERM_NAMES[b], |&a| explanation.shares[a][b]))
            .finish(),
    );

    page.heading("B over the points");
    page.table(
        &Table::of(&Vec::from_iter(problem.unknowns().iter().zip(&explanation.features)))
            .column("unknown", |row| row.0.as_str())
            .columns("", &Features::KEYS, |row, key| row.1.get(key))
            .finish(),
    );
    page.finish()
}

pub(super) fn spectrum_plot(name: &str, spectrum: &Spectrum) -> Figure {
    let rank = spectrum.summary.numerical_rank;
    let floor = spectrum.summary.rounding_floor;
    let end = spectrum.values.len().min((1 + NOISE_SHOWN) * rank.max(4));
    let noise = (rank..end).map(|index| (index as f64, spectrum.values[index].abs()));
    Plot::new(format!("{name}'s eigenvalues"), "index", "")
        .log_y(true)
        .dots("resolved", spectrum.resolved())
        .dashed("rounding floor", [(0.0, floor), ((end - 1) as f64, floor)])
        .dots("noise", noise)
        .draw()
}

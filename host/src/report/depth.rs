//! The report of `depth`.

use hcpinn_algebra::Matrix;
use hcpinn_algebra::statistics::extent;
use hcpinn_analysis::Spectrum;
use hcpinn_analysis::depth::KernelFit;
use hcpinn_problem::format::rounded;
use hcpinn_problem::table::Table;

use super::kernel::spectrum_plot;
use super::{Figure, Page, Plot, matrix_map};

const NAMES: [&str; 2] = ["NTK_d", "NTK_w"];
const MOST_DOTS: usize = 1500;

/// For the depth-induced kernel, and then for the width-induced one.
pub struct DepthResults<'a> {
    pub fits: &'a [KernelFit],
    pub spectra: &'a [Spectrum],
    pub test_targets: &'a [f64],
    pub training_targets: &'a [f64],
    pub classes: Option<&'a [String]>,
    pub only_feature: Option<&'a (String, Vec<f64>)>,
}

pub fn depth_report(
    title: &str,
    target: &str,
    table: &Table,
    warnings: &[String],
    results: DepthResults,
) -> String {
    let DepthResults { fits, spectra, test_targets, training_targets, classes, only_feature } =
        results;
    let mut page = Page::new(&format!("{title}: depth and width"));
    let named = || NAMES.into_iter().zip(fits);
    warnings.iter().for_each(|warning| page.paragraph("note", &format!("Warning: {warning}.")));
    page.paragraph(
        "plain",
        &format!("Kernel ridge regression of {target}, with NTK_d of a deep network with shortcuts and NTK_w of a wide plain one. \
         The ridge has the least leave-one-out error on the training rows. The scores are on the test rows."),
    );
    page.table(table);
    let cka = fits[0].alignment(&fits[1]);
    page.facts(&[(
        "CKA of the two kernels",
        if cka.is_nan() { "none".into() } else { rounded(cka, 4) },
    )]);

    page.heading("The test rows");
    match (classes, only_feature) {
        (Some(classes), _) => {
            page.figures(named().map(|(name, fit)| confusion(name, fit, test_targets, classes)))
        }
        (None, feature) => {
            page.paragraph("plain", "A band is a Gaussian process's deviation, scaled so that it covers 95% of the leave-one-out errors.");
            let (axis, places) = feature.map_or((target, test_targets), |(name, values)| {
                (name.as_str(), values.as_slice())
            });
            page.figures(named().map(|(name, fit)| {
                predictions(name, fit, test_targets, feature.is_some().then_some(places), axis)
            }));
            page.figures(
                named().map(|(name, fit)| errors_in_band(name, fit, test_targets, places, axis)),
            );
        }
    }
    page.heading("The kernels, on the training rows");
    let mut order = Vec::from_iter(0..training_targets.len());
    order.sort_by(|&a, &b| training_targets[a].total_cmp(&training_targets[b]));
    let sorted = |fit: &KernelFit| {
        Matrix::from_fn(order.len(), order.len(), |i, j| fit.kernel.row(order[i])[order[j]])
    };
    page.figures(
        named()
            .map(|(name, fit)| matrix_map(name, sorted(fit).view(), "rows, by their target", None)),
    );
    let shares = Plot::new("each shortcut's share of NTK_d's trace", "shortcut", "")
        .line("", (1..).map(f64::from).zip(fits[0].shares.iter().copied()));
    page.figures(
        NAMES
            .into_iter()
            .zip(spectra)
            .map(|(name, spectrum)| spectrum_plot(name, spectrum))
            .chain([shares.draw()]),
    );
    page.finish()
}

/// Not too many of the rows, in the order of their places.
fn shown(places: &[f64]) -> Vec<usize> {
    let mut rows = Vec::from_iter((0..places.len()).step_by(places.len().div_ceil(MOST_DOTS)));
    rows.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
    rows
}

/// Against the one feature if there is one, and else against the targets.
pub fn predictions(
    name: &str,
    fit: &KernelFit,
    test_targets: &[f64],
    feature: Option<&[f64]>,
    axis: &str,
) -> Figure {
    let plot = Plot::new(format!("{name}: predictions"), axis, "");
    let rows = shown(feature.unwrap_or(test_targets));
    let along = |places: &[f64], values: &[f64]| {
        Vec::from_iter(rows.iter().map(|&row| (places[row], values[row])))
    };
    let (low, high) = extent(test_targets.iter().copied());
    match feature {
        Some(places) => plot
            .dots("target", along(places, test_targets))
            .line("prediction", along(places, &fit.predictions)),
        None => plot
            .dots("prediction", along(test_targets, &fit.predictions))
            .dashed("target", [(low, low), (high, high)]),
    }
    .draw()
}

pub fn errors_in_band(
    name: &str,
    fit: &KernelFit,
    test_targets: &[f64],
    places: &[f64],
    axis: &str,
) -> Figure {
    let rows = shown(places);
    let edge = |side: f64| rows.iter().map(move |&row| (places[row], side * fit.half_widths[row]));
    let errors = rows.iter().map(|&row| (places[row], test_targets[row] - fit.predictions[row]));
    Plot::new(format!("{name}: errors"), axis, "")
        .dashed("95% band", edge(1.0))
        .echo(edge(-1.0))
        .dots("target − prediction", errors)
        .draw()
}

fn confusion(name: &str, fit: &KernelFit, test_targets: &[f64], classes: &[String]) -> Figure {
    let mut counts = Matrix::zeros(classes.len(), classes.len());
    test_targets
        .iter()
        .zip(&fit.predictions)
        .for_each(|(&class, &predicted)| counts.row_mut(class as usize)[predicted as usize] += 1.0);
    matrix_map(&format!("{name}: true class (up) by prediction"), counts.view(), "", Some(classes))
}

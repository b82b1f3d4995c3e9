//! The plots of a sweep: the error against each key, and against Kr's metrics.

use hcpinn_algebra::statistics::{extent, spearman};
use hcpinn_problem::format::rounded;

use super::solved::Solved;
use super::vary::Varied;
use crate::report::{Figure, Page, Plot};

/// The metrics that the first paper sets against the error, and whether each spans decades.
pub const PREDICTORS: [(&str, bool); 4] = [
    ("effective_rank", false),
    ("convergence_rate", true),
    ("condition_number", true),
    ("frobenius", true),
];
/// A key with more values than this does not colour the dots.
const MOST_COLOURS: usize = 8;

/// One run of a sweep.
pub struct Row {
    /// The index of each varied key's value.
    pub choice: Vec<usize>,
    pub run: Solved,
}

pub fn draw(page: &mut Page, varied: &[Varied], rows: &[Row], error: &str) {
    page.heading("The error against each key");
    page.figures((0..varied.len()).map(|index| against_key(varied, index, rows, error)));

    page.heading("The error against the untrained Kr");
    let groups = groups(varied, None, rows);
    page.figures(PREDICTORS.map(|predictor| {
        let point = |row: &&Row| (row.run.kr(predictor.0), row.run.number(error));
        let series =
            groups.iter().map(|(name, rows)| (name.as_str(), rows.iter().map(point).collect()));
        against_predictor(predictor, series.collect(), error)
    }));
}

/// A scatter plot of errors, with the rank correlation over all its series.
pub fn against_predictor(
    (key, spans_decades): (&str, bool),
    series: Vec<(&str, Vec<(f64, f64)>)>,
    error: &str,
) -> Figure {
    let rho = spearman(series.iter().flat_map(|(_, points)| points.iter().copied()));
    let name = key.replace('_', " ");
    let caption = if rho.is_nan() {
        name.clone()
    } else {
        format!("{name}: Spearman's ρ = {}", rounded(rho, 2))
    };
    let plot = Plot::new(caption, &name, &error.replace('_', " ")).log_x(spans_decades).log_y(true);
    plot.each(Plot::dots, series).draw()
}

fn against_key(varied: &[Varied], index: usize, rows: &[Row], error: &str) -> Figure {
    let key = &varied[index];
    let mut plot = Plot::new(&key.key, &key.key, &error.replace('_', " ")).log_y(true);
    let numbers =
        key.values.iter().map(|value| value.parse().ok().filter(|number: &f64| number.is_finite()));
    let places: Vec<f64> = match numbers.collect::<Option<Vec<_>>>() {
        Some(numbers) => {
            let (low, high) = extent(numbers.iter().copied());
            plot = plot.log_x(low > 0.0 && high >= 100.0 * low);
            numbers
        }
        None => {
            plot = plot.categories(&key.values);
            (0..key.values.len()).map(|place| place as f64).collect()
        }
    };
    let point = |row: &&Row| (places[row.choice[index]], row.run.number(error));
    let groups = groups(varied, Some(index), rows);
    plot.each(Plot::dots, groups.iter().map(|(name, rows)| (name, rows.iter().map(point)))).draw()
}

/// The rows by the value of the first key that has few, leaving one key aside.
fn groups<'a>(
    varied: &[Varied],
    aside: Option<usize>,
    rows: &'a [Row],
) -> Vec<(String, Vec<&'a Row>)> {
    let can_colour = |&index: &usize| {
        Some(index) != aside && (2..=MOST_COLOURS).contains(&varied[index].values.len())
    };
    let Some(index) = (0..varied.len()).find(can_colour) else {
        return vec![(String::new(), rows.iter().collect())];
    };
    let Varied { key, values } = &varied[index];
    let short = key.rsplit('.').next().unwrap_or(key);
    let group = |value: usize| {
        (
            format!("{short} = {}", values[value]),
            rows.iter().filter(|row| row.choice[index] == value).collect(),
        )
    };
    (0..values.len()).map(group).collect()
}

//! Whether NTK_d, over draws of the weights, turns Gaussian as the shortcuts grow in number.

use hcpinn_algebra::statistics::{Normality, normal_quantile, standardised};
use hcpinn_analysis::depth::{Draw, Factors, Network};
use hcpinn_core::Activation::Tanh;
use hcpinn_problem::format::rounded;
use hcpinn_problem::points::Points;
use hcpinn_problem::table::Table;

use super::over_seeds::for_seeds;
use super::shape;
use crate::report::{Figure, Plot};
use crate::study::claims::Claim;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "depth-gaussian",
    about: "The distribution of NTK_d over seeds, as K grows",
    conduct,
};

const WIDTH: usize = 8;
const PAIR: [f64; 4] = [0.6, -0.3, 0.4, 0.8];
/// The most skew and excess kurtosis that count as Gaussian.
const NEAR: f64 = 0.3;
/// A name, the deviations of W and of b, and whether C_φ‖Ŵ‖, about twice W's, is under 1.
const DRAWS: [(&str, f64, f64, bool); 3] = [
    ("small weights", 0.45, 0.3, true),
    ("small weights, no biases", 0.45, 0.0, true),
    ("large weights", 3.0, 0.3, false),
];

fn conduct(lab: &Lab) -> Result<Findings, Halt> {
    let (counts, seeds): (&[usize], _) = lab.size((&[1, 4, 16, 64, 256], 2000), (&[1, 4, 16], 100));
    let settings: Vec<_> = DRAWS
        .iter()
        .flat_map(|&draw| counts.iter().map(move |&count| (draw, count, seeds)))
        .collect();
    let samples =
        lab.measure_all(&settings, |&((_, weight, bias, _), count, seeds), observer| {
            for_seeds(seeds, observer, |seed| {
                let network = Network::deep(
                    2,
                    shape(WIDTH, count),
                    Tanh,
                    Draw::Variances(weight * weight, bias * bias),
                    seed,
                );
                Ok(Factors::of(&network, &Points::new(2, PAIR.into())).gram().row(0)[1])
            })
        })?;
    let shapes: Vec<Normality> = samples.iter().map(|values| Normality::of(values)).collect();
    let errors @ [skew_error, kurtosis_error] =
        [6.0, 24.0].map(|variance| (variance / seeds as f64).sqrt());
    let setting = format!(
        "NTK_d between one pair of inputs, for {seeds} seeds. The network is ours: tanh, width {WIDTH}, ħ = 2. W has a deviation of 0.45, \
         which puts C_φ‖Ŵ‖ near 0.9, or of 3; b has one of 0.3, or is zero. ± is the standard error for a Gaussian, and p is Jarque and Bera's."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    judge(&mut findings, counts, &shapes, errors);

    let rows = Vec::from_iter(settings.iter().zip(&shapes));
    let table = Table::of(&rows)
        .column("draw", |(setting, _)| setting.0.0)
        .column("shortcuts", |(setting, _)| setting.1)
        .column("skew", |(_, shape)| shape.skew)
        .column("skew_error", |_| skew_error)
        .column("excess_kurtosis", |(_, shape)| shape.excess_kurtosis)
        .column("kurtosis_error", |_| kurtosis_error)
        .column("p_value", |(_, shape)| shape.p_value);
    findings.table("normality.csv", table.finish());

    draw(&mut findings, counts, &shapes, &samples);
    Ok(findings)
}

fn judge(
    findings: &mut Findings,
    counts: &[usize],
    shapes: &[Normality],
    [skew_error, kurtosis_error]: [f64; 2],
) {
    for (&(name, _, _, is_covered), shapes) in DRAWS.iter().zip(shapes.chunks(counts.len())) {
        let first = shapes[0];
        let last = shapes[shapes.len() - 1];
        let [skew, kurtosis, p] =
            [last.skew, last.excess_kurtosis, last.p_value].map(|value| rounded(value, 2));
        let measured = format!(
            "skew {} at K = 1; at K = {}, skew {skew} ± {skew_error:.2}, excess kurtosis {kurtosis} ± {kurtosis_error:.2}, p = {p}",
            rounded(first.skew, 2),
            counts[counts.len() - 1]
        );
        let is_gaussian = last.skew.abs().max(last.excess_kurtosis.abs()) < NEAR;
        let (published, rule) = match is_covered {
            true => ("turns Gaussian", format!("both are within {NEAR} of 0 at the largest K")),
            false => ("needs C_φ‖W‖ < 1", format!("one is beyond {NEAR} at the largest K")),
        };
        let cause = "with no biases the signal dies away, so the first shortcut's term outweighs all the others and nothing is averaged";
        findings.claims([Claim::statement(
            name,
            published,
            measured,
            &rule,
            is_gaussian == is_covered,
        )
        .differs_because(if name.contains("no biases") { cause } else { "" })]);
    }
}

fn draw(findings: &mut Findings, counts: &[usize], shapes: &[Normality], samples: &[Vec<f64>]) {
    let along = |caption: &str, value: fn(&Normality) -> f64| {
        let series = DRAWS.iter().zip(shapes.chunks(counts.len()));
        let points = |shapes: &[Normality]| {
            Vec::from_iter(
                counts.iter().zip(shapes).map(|(&count, shape)| (count as f64, value(shape).abs())),
            )
        };
        let plot = Plot::new(caption, "K", "").log_x(true).log_y(true);
        plot.each(Plot::linked, series.map(|(draw, shapes)| (draw.0, points(shapes)))).draw()
    };
    findings.figures(
        "Against K",
        [
            along("|skew|", |shape| shape.skew),
            along("|excess kurtosis|", |shape| shape.excess_kurtosis),
        ],
    );
    findings.figures(
        "Quantiles, against a Gaussian's",
        DRAWS
            .iter()
            .zip(samples.chunks(counts.len()))
            .map(|(draw, samples)| quantiles(draw.0, counts, samples)),
    );
}

fn quantiles(name: &str, counts: &[usize], samples: &[Vec<f64>]) -> Figure {
    let mut plot = Plot::new(name, "Gaussian", "standardised NTK_d");
    for (count, values) in counts.iter().zip(samples).step_by(2) {
        let mut sorted = standardised(values);
        sorted.sort_by(f64::total_cmp);
        let place = |index: usize| normal_quantile((index as f64 + 0.5) / sorted.len() as f64);
        plot = plot.line(
            &format!("K = {count}"),
            sorted.iter().enumerate().map(|(index, &value)| (place(index), value)),
        );
    }
    plot.dashed("Gaussian", [(-3.5, -3.5), (3.5, 3.5)]).draw()
}

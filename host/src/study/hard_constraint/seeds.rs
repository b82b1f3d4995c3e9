//! How much Kn depends on the draw of the weights.

use hcpinn_algebra::View;
use hcpinn_algebra::statistics::{deviation, extent};
use hcpinn_analysis::Summary;
use hcpinn_problem::table::Table;

use super::ensemble::{Ensemble, Network, POINTS};
use super::setting::{ROUNDING_NOISE, WIDTH};
use crate::report::{histogram, matrix_map};
use crate::study::claims::{Claim, Rule};
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study =
    Study { name: "seeds", about: "Kn over 1,000 draws of the weights", conduct };

fn conduct(lab: &Lab) -> Result<Findings, Halt> {
    let (width, seeds) = lab.size((WIDTH, 1000), (50, 40));
    let network = Network { hidden: vec![width; 2], activation: "tanh", seeds };
    let ensemble = &lab.measure_all(&[network], Ensemble::measure)?[0];
    let setting = format!(
        "Two tanh layers of {width}, {seeds} seeds, and {POINTS} even points on [0, 1], in f64. \
         Weights and biases are drawn from U(±1/√fan_in). A seed's CKA is its mean with all the others."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    let mean = |name: &str, key, published, rule| {
        ensemble.claim(format!("mean {name}"), key, published, rule)
    };
    let spread = |name: &str, key, published| {
        Claim::number(
            format!("deviation of the {name}"),
            published,
            deviation(&ensemble.by_seed(key)),
            Rule::SPREAD,
        )
    };
    let (least, greatest) = extent(ensemble.mean.iter().copied());
    findings.claims([
        mean("CKA", "cka", 0.999965, Rule::ALIGNMENT),
        mean("effective rank", "effective_rank", 1.114, Rule::MEAN),
        spread("effective rank", "effective_rank", 0.011),
        mean("trace", "trace", 7950.0, Rule::MEAN),
        spread("trace", "trace", 326.0),
        mean("Frobenius norm", "frobenius", 7530.0, Rule::MEAN),
        Claim::number("least mean element", 57.5, least, Rule::MEAN),
        Claim::number("greatest mean element", 95.2, greatest, Rule::MEAN),
        mean("CV of the elements", "cv", 0.046, Rule::SPREAD),
        mean("condition number", "condition_number", 1e10, Rule::ORDER)
            .differs_because(ROUNDING_NOISE),
    ]);

    let indices = Vec::from_iter(0..seeds);
    let table = Table::of(&indices)
        .count("seed", 0)
        .column("cka", |&seed| ensemble.alignments[seed])
        .columns("", &Summary::KEYS, |&seed, key| ensemble.summaries[seed].get(key));
    findings.table("seeds.csv", table.finish());

    draw(&mut findings, ensemble);
    Ok(findings)
}

fn draw(findings: &mut Findings, ensemble: &Ensemble) {
    let spread = |name, key, shown: fn(f64) -> f64| {
        histogram(name, &Vec::from_iter(ensemble.by_seed(key).into_iter().map(shown)))
    };
    findings.figures(
        "Over the seeds",
        [
            spread("log₁₀(1 − CKA)", "cka", |cka| libm::log10(1.0 - cka)),
            spread("effective rank", "effective_rank", |rank| rank),
            spread("trace", "trace", |trace| trace),
            spread("Frobenius norm", "frobenius", |norm| norm),
            spread("numerical rank", "numerical_rank", |rank| rank),
            spread(
                "log₁₀ of the condition number above the rounding floor",
                "condition_number",
                libm::log10,
            ),
        ],
    );
    let maps = [
        ("mean", &ensemble.mean),
        ("deviation", &ensemble.deviation),
        ("CV", &ensemble.variation()),
    ];
    findings.figures(
        "Element by element",
        maps.map(|(name, values)| matrix_map(name, View::new(values, POINTS), "point", None)),
    );
}

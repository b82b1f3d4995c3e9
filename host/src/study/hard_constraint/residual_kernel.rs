//! How B and its derivatives shape Kr.

use hcpinn_algebra::View;
use hcpinn_algebra::statistics::extent;
use hcpinn_analysis::Kind;

use super::exponents::{self, Measured, Power, against, correlation, shapes, spectra};
use super::setting::{LINE_POINTS, ROUNDING_NOISE};
use crate::report::matrix_map;
use crate::study::claims::{Claim, Rule};
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "residual-kernel",
    about: "Kr of Poisson's equation for the powers of x(1 − x)",
    conduct,
};

const EXPONENTS: [f64; 6] = [0.5, 1.0, 1.5, 2.0, 3.0, 5.0];
const CURVATURES: [(&str, &str); 3] = [
    ("curvature_max", "max |B″|"),
    ("curvature_norm", "the norm of B″"),
    ("curvature_variation", "the variation of B″"),
];

/// The paper's sizes are quick already.
fn conduct(lab: &Lab) -> Result<Findings, Halt> {
    let powers =
        EXPONENTS.map(|exponent| Power { is_symmetric: true, exponent, kind: Kind::Residual });
    let all = lab.measure_all(&powers, Measured::of)?;
    let mut findings = Findings::new(exponents::setting(), true);

    let peak = all
        .iter()
        .max_by(|a, b| a.get("effective_rank").total_cmp(&b.get("effective_rank")))
        .map_or(f64::NAN, |one| one.exponent);
    let (least, greatest) =
        extent(all.iter().map(|one| extent(one.matrix.iter().map(|entry| entry.abs())).1));
    findings.claims([
        Claim::number(
            "the exponent at which the effective rank peaks",
            1.0,
            peak,
            Rule::Margin(0.0),
        ),
        Claim::number(
            "orders of magnitude that the largest element spans",
            8.0,
            libm::log10(greatest / least),
            Rule::Margin(1.0),
        ),
        Claim::number(
            "κ at the exponent 0.5",
            3.19e12,
            all[0].get("condition_number"),
            Rule::ORDER,
        )
        .differs_because(ROUNDING_NOISE),
    ]);
    findings.claims(CURVATURES.map(|(feature, words)| {
        Claim::number(format!("ρ of {words} and the effective rank"), -0.9, correlation(&all, feature, "effective_rank"), Rule::CORRELATION)
            .differs_because("B″ and the effective rank both fall as the exponent rises from 1, which makes ρ positive")
    }));

    let series = [("q^α", all.as_slice())];
    findings.table("metrics.csv", exponents::table(&all));
    findings.table("correlations.csv", exponents::correlations(&series));
    findings.figures(
        "B and its derivatives",
        ["B", "B′", "B″"].into_iter().zip(0..).map(|(name, order)| shapes(name, &all, order)),
    );
    findings.figures(
        "Kr",
        all.iter()
            .map(|one| matrix_map(&one.name, View::new(&one.matrix, LINE_POINTS), "point", None)),
    );
    let metrics = ["effective_rank", "condition_number", "trace", "frobenius"]
        .map(|key| against("exponent", key, &series));
    findings.figures(
        "Kr's spectrum",
        [spectra("eigenvalues above the rounding floor", &all)].into_iter().chain(metrics),
    );
    let pairs = ["effective_rank", "condition_number"]
        .map(|key| CURVATURES.map(|(feature, _)| against(feature, key, &series)));
    findings.figures("Against the features of B″", pairs.into_iter().flatten());
    Ok(findings)
}

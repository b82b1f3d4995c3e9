//! How B shapes Kt.

use hcpinn_analysis::Kind;
use hcpinn_problem::format::rounded;

use super::exponents::{self, Measured, Power, against, correlation, shapes, spectra};
use super::setting::ROUNDING_NOISE;
use crate::study::claims::{Claim, Rule};
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study =
    Study { name: "trial-kernel", about: "Kt for the powers of x(1 − x) and of x", conduct };

const EXPONENTS: [f64; 8] = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0];
const FEATURES: [&str; 5] =
    ["gradient_norm", "total_variation", "gini", "dynamic_range", "curvature_norm"];

/// The paper's sizes are quick already.
fn conduct(lab: &Lab) -> Result<Findings, Halt> {
    let powers = [true, false].map(|is_symmetric| {
        EXPONENTS.map(|exponent| Power { is_symmetric, exponent, kind: Kind::Trial })
    });
    let all = lab.measure_all(powers.as_flattened(), Measured::of)?;
    let (symmetric, one_sided) = all.split_at(EXPONENTS.len());
    let series = [("q^p", symmetric), ("x^p", one_sided)];
    let setting = format!(
        "{} The paper does not say which family its correlations are for, so each is judged.",
        exponents::setting()
    );
    let mut findings = Findings::new(setting, true);

    for (name, all) in series {
        let ranks: Vec<f64> = all.iter().map(|one| one.get("effective_rank")).collect();
        let with_kappa = FEATURES.map(|feature| correlation(all, feature, "condition_number"));
        let strongest =
            with_kappa.into_iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(f64::NAN);
        let with_rank = |words: &str, feature, published| {
            Claim::number(
                format!("{name}: ρ of {words} and the effective rank"),
                published,
                correlation(all, feature, "effective_rank"),
                Rule::CORRELATION,
            )
        };
        findings.claims([
            Claim::statement(
                format!("{name}: the effective rank falls with p"),
                "yes",
                format!("{} to {}", rounded(ranks[0], 4), rounded(ranks[ranks.len() - 1], 4)),
                "it falls at every step",
                ranks.is_sorted_by(|a, b| a > b),
            ),
            with_rank("the curvature's norm", "curvature_norm", 1.0)
                .differs_because("B″ of x^p is zero at p = 1 and grows from there, while the effective rank goes on falling"),
            with_rank("Gini's coefficient", "gini", -1.0),
            Claim::number(format!("{name}: the strongest ρ of a feature and κ"), 0.0, strongest, Rule::CORRELATION).differs_because(ROUNDING_NOISE),
        ]);
    }
    findings.table("metrics.csv", exponents::table(&all));
    findings.table("correlations.csv", exponents::correlations(&series));
    findings.figures("B", series.map(|(name, all)| shapes(name, all, 0)));
    findings.figures(
        "Kt's eigenvalues above the rounding floor",
        series.map(|(name, all)| spectra(name, all)),
    );
    let keys = ["effective_rank", "condition_number"].into_iter().chain(FEATURES);
    findings.figures("Against the exponent", keys.map(|key| against("exponent", key, &series)));
    findings.figures(
        "The effective rank against B's features",
        FEATURES.map(|feature| against(feature, "effective_rank", &series)),
    );
    Ok(findings)
}

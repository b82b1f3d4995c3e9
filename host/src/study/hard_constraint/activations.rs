//! Kn for each activation.

use hcpinn_problem::ACTIVATIONS;

use super::ensemble::{Comparison, Ensemble, Network, POINTS};
use super::setting::WIDTH;
use crate::study::claims::Rule;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study =
    Study { name: "activations", about: "Kn for the six activations", conduct };

/// The trace, the effective rank and the CV.
const PUBLISHED: [(&str, f64, f64, f64); 2] =
    [("sigmoid", 33_300.0, 1.0004, 0.0106), ("relu", 2000.0, 1.18, 0.093)];

const OTHER_SCALE: &str = "the draw that gives the paper's trace for tanh does not give this one; \
    the paper may have scaled its weights by the activation, which it does not state";

fn conduct(lab: &Lab) -> Result<Findings, Halt> {
    let (width, seeds) = lab.size((WIDTH, 20), (30, 5));
    let networks = ACTIVATIONS.iter().map(|&(activation, _)| Network {
        hidden: vec![width; 2],
        activation,
        seeds,
    });
    let ensembles = lab.measure_all(&Vec::from_iter(networks), Ensemble::measure)?;
    let setting = format!(
        "Two layers of {width}, {seeds} seeds for each activation, and {POINTS} even points on [0, 1], in f64."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    let labels: Vec<String> = ACTIVATIONS.iter().map(|&(name, _)| name.into()).collect();
    for (label, ensemble) in labels.iter().zip(&ensembles) {
        let Some(&(_, trace, rank, variation)) =
            PUBLISHED.iter().find(|published| published.0 == label)
        else {
            continue;
        };
        findings.claims([
            ensemble
                .claim(format!("trace with {label}"), "trace", trace, Rule::SMALL_SAMPLE_MEAN)
                .differs_because(OTHER_SCALE),
            ensemble.claim(
                format!("effective rank with {label}"),
                "effective_rank",
                rank,
                Rule::MEAN,
            ),
            ensemble.claim(format!("CV with {label}"), "cv", variation, Rule::SPREAD),
        ]);
    }
    Comparison { name: "activation", labels, ensembles: &ensembles }.report(&mut findings);
    Ok(findings)
}

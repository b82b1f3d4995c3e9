//! Kn as the network widens.

use super::ensemble::{Comparison, Ensemble, Network, POINTS};
use crate::study::claims::{Claim, Rule};
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study { name: "widths", about: "Kn for widths from 5 to 5,000", conduct };

const WIDTHS: [usize; 10] = [5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000];

fn conduct(lab: &Lab) -> Result<Findings, Halt> {
    let (widths, seeds) = lab.size((&WIDTHS[..], 50), (&WIDTHS[..5], 6));
    let networks =
        widths.iter().map(|&width| Network { hidden: vec![width; 2], activation: "tanh", seeds });
    let ensembles = lab.measure_all(&Vec::from_iter(networks), Ensemble::measure)?;
    let setting = format!(
        "Two tanh layers, {seeds} seeds for each width, and {POINTS} even points on [0, 1], in f64."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    let narrow = &ensembles[0];
    let wide = &ensembles[ensembles.len() - 1];
    findings.claims([
        narrow.claim("CKA between seeds at width 5", "cka", 0.9966, Rule::ALIGNMENT),
        Claim::statement(
            "CKA between seeds at width 5,000",
            "0.9999",
            hcpinn_problem::format::rounded(wide.mean_of("cka"), 7),
            "at least that",
            wide.mean_of("cka") >= 0.9999,
        ),
        narrow.claim("effective rank at width 5", "effective_rank", 1.03, Rule::MEAN),
        wide.claim("effective rank at width 5,000", "effective_rank", 1.12, Rule::MEAN),
        narrow.claim("CV at width 5", "cv", 0.171, Rule::SPREAD),
        wide.claim("CV at width 5,000", "cv", 0.015, Rule::SPREAD),
    ]);
    Comparison {
        name: "width",
        labels: widths.iter().map(usize::to_string).collect(),
        ensembles: &ensembles,
    }
    .report(&mut findings);
    Ok(findings)
}

//! Kn as the network deepens.

use super::ensemble::{Comparison, Ensemble, Network, POINTS};
use super::setting::WIDTH;
use crate::study::claims::Rule;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study { name: "layers", about: "Kn for 1 to 8 hidden layers", conduct };

const DEEPEST: usize = 8;

fn conduct(lab: &Lab) -> Result<Findings, Halt> {
    let (width, seeds) = lab.size((WIDTH, 20), (30, 5));
    let networks = (1..=DEEPEST).map(|layers| Network {
        hidden: vec![width; layers],
        activation: "tanh",
        seeds,
    });
    let ensembles = lab.measure_all(&Vec::from_iter(networks), Ensemble::measure)?;
    let setting = format!(
        "Tanh layers of {width}, {seeds} seeds for each depth, and {POINTS} even points on [0, 1], in f64."
    );
    let mut findings = Findings::new(setting, !lab.is_quick);

    let shallow = &ensembles[0];
    let deep = &ensembles[DEEPEST - 1];
    findings.claims([
        shallow.claim("trace with 1 layer", "trace", 13_600.0, Rule::SMALL_SAMPLE_MEAN),
        deep.claim("trace with 8 layers", "trace", 265.0, Rule::SMALL_SAMPLE_MEAN),
        shallow.claim("effective rank with 1 layer", "effective_rank", 1.117, Rule::MEAN),
        deep.claim("effective rank with 8 layers", "effective_rank", 1.018, Rule::MEAN),
    ]);
    let labels = (1..=DEEPEST).map(|layers| layers.to_string()).collect();
    Comparison { name: "layers", labels, ensembles: &ensembles }.report(&mut findings);
    Ok(findings)
}

//! Incompressible flow, steady and in time.

use crate::hard::{hard, meet};
use crate::hybrid::{assert_hybrid, assert_published};
use crate::support::{Scratch, assert_converged};

#[test]
fn vortices_drift_and_decay() {
    let summary = Scratch::new().solve(&hard("vortices"), &["training.tolerance=2e-5"]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 2e-5);
}

#[test]
fn a_cylinder_has_its_published_forces() {
    let summary = Scratch::new().solve(&hard("cylinder"), &["training.tolerance=1e-4"]);
    assert_published(&summary, &[("drag", "5.579535"), ("drop", "0.11752")], 1e-3);
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn the_costly_flows_meet_their_targets() {
    meet(&[("vortices", 1e-7)]);
    let scratch = Scratch::new();
    let references = [("drag", "5.57953523"), ("lift", "0.01061895"), ("drop", "0.11752017")];
    assert_published(&scratch.solve(&hard("cylinder"), &[]), &references, 1e-4);
    assert_published(&scratch.solve(&hard("heated_cavity"), &[]), &[("nusselt", "8.8252")], 1e-4);
}

//! Incompressible flow, steady and in time.

use crate::hard::{assert_fails, hard, meet};
use crate::hybrid::{assert_hybrid, assert_published};
use crate::support::{Scratch, assert_converged, assert_outputs};

/// It ends among its conditions, with no walls yet.
const CHANNEL: &str = "unknowns = ['u', 'v', 'p']\ndomain = { x = [0, 2], y = [0, 1], t = [0, 2] }
    equation = ['diff(flow, t) + dot(grad(flow), flow) + grad(p) = 0.1*laplacian(flow)', 'div(flow) = 0']
    parameters.flow = '[u, v]'\noutputs.volume = 'at(integral(u, x = 2), t = 2)'
    [conditions]\n't = 0' = 'flow = 0'\n'x = 0' = ['v = 0', 'p = 1']\n'x = 2' = ['v = 0', 'p = 0']";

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
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_pressure_on_an_end_that_boundary_has_closed_is_a_condition_too_many() {
    let summary = Scratch::new().solve_text(&format!("{CHANNEL}\nboundary = 'flow = 0'"), &[]);
    assert_fails(&summary, "x = 0 has a condition too many");
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn pressures_at_both_ends_start_a_flow_through_a_channel() {
    let text = format!("{CHANNEL}\n'y = 0' = 'flow = 0'\n'y = 1' = 'flow = 0'");
    let mode = |waves: f64| 40.0 / libm::pow(waves, 4.0) * libm::exp(-0.2 * waves * waves);
    let volume =
        5.0 / 12.0 - [1.0, 3.0].map(|it| mode(it * std::f64::consts::PI)).iter().sum::<f64>();
    let summary = Scratch::new().solve_text(&text, &["training.tolerance=2e-5"]);
    assert_outputs(&summary, &[("volume", volume)], 1e-3);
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

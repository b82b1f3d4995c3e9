//! Equations between vectors and tensors, against closed forms.

use crate::support::{Scratch, assert_converged, assert_outputs};

const ELASTIC: &str = "equation = 'div(stress) = 0'\ntraining.tolerance = 1e-8
    parameters.E = 200\nparameters.nu = 0.3\nparameters.strain = 'sym(grad(shift))'
    parameters.stress = 'E/(1 + nu) * (strain + nu/(1 - 2*nu) * trace(strain) * identity)'\n";

#[test]
fn a_thick_sphere_under_pressure_has_lame_s_stresses() {
    let text = format!(
        "{ELASTIC}parameters.shift = '[u]'\ndomain = {{ geometry = 'spherical', r = [1, 2] }}
        exact = 'r/(7*E) * (1 - 2*nu + (1 + nu)*4/r^3)'
        conditions = {{ 'r = 1' = 'dot(stress, n) = -n', boundary = 'dot(stress, n) = 0' }}
        outputs.peak = 'maximum(sqrt(1.5 * inner(dev(stress), dev(stress))))'
        outputs.hoop = 'at(stress[theta, theta], r = 2)'"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_converged(&summary, 1e-7);
    assert_outputs(&summary, &[("peak", 12.0 / 7.0), ("hoop", 1.5 / 7.0)], 1e-3);
}

#[test]
fn a_pulled_rod_narrows_round_its_axis() {
    let text = format!(
        "{ELASTIC}unknowns = ['u', 'w']\nparameters.shift = '[u, w]'\nexact = {{ u = '-nu*r/E', w = 'z/E' }}
        domain = {{ geometry = 'cylindrical', r = [0, 1], z = [0, 2] }}
        conditions = {{ 'z = 0' = 'w = 0', 'z = 2' = 'dot(stress, n) = [0, 1]', boundary = 'dot(stress, n) = 0' }}
        outputs.peak = 'maximum(norm(stress))'\noutputs.force = 'integral(dot(stress, n), z = 0)[z]'"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_converged(&summary, 1e-8);
    assert_outputs(&summary, &[("peak", 1.0), ("force", -std::f64::consts::PI)], 1e-4);
}

#[test]
fn a_flow_in_a_channel_drags_its_wall() {
    let text = "unknowns = ['u', 'v', 'p']\nequation = ['dot(grad(flow), flow) + grad(p) = laplacian(flow)', 'div(flow) = 0']
        domain = { x = [0, 2], y = [0, 1] }\nexact = { u = 'y*(1 - y)', p = '2*(2 - x)' }\ntraining.tolerance = 1e-8
        parameters = { flow = '[u, v]', traction = 'dot(grad(flow), n) - p*n' }
        conditions = { 'x = 0' = 'flow = [y*(1 - y), 0]', 'x = 2' = 'traction = 0', boundary = 'flow = 0' }
        outputs.drag = '-integral(dot(traction, [1, 0]), y = 0)'";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("drag", 2.0)], 1e-4);
}

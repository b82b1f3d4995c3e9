//! Smooth evolutions on a periodic box, by Fourier modes.

use crate::hard::meet;
use crate::support::{Scratch, assert_converged, assert_outputs, number};

#[track_caller]
fn assert_spectral(text: &str, target: f64) -> Scratch {
    let scratch = Scratch::new();
    let summary = scratch.solve_text(text, &["training.tolerance=1e-7"]);
    assert_eq!(summary["method"], "Fourier modes with exponential steps", "{summary:#}");
    assert_converged(&summary, target.min(2.0 * number(&summary["estimated_error"])));
    scratch
}

#[test]
fn a_viscous_wave_steepens_as_cole_and_hopf_found() {
    let scratch = assert_spectral(
        "equation = 'u_t + u*u_x = 0.1*u_xx'\ndomain = { t = [0, 2], x = [0, '2*pi'] }
        exact = '0.2*sin(x)/(1.2*exp(0.1*t) + cos(x))'
        conditions = { periodic = ['x'], 't = 0' = 'u = 0.2*sin(x)/(1.2 + cos(x))' }",
        1e-7,
    );
    assert!(scratch.at("t=1.3,x=2.9", "residual").abs() < 1e-4);
    assert!(scratch.at("t=0,x=2.9", "u - exact").abs() < 1e-15);
}

#[test]
fn unknowns_in_very_different_units_and_a_switch_in_time_are_followed_in_a_plane() {
    assert_spectral(
        "unknowns = ['u', 'v']\ndomain = { x = [0, 1], y = [0, 2], t = [0, 1] }
        equation = ['u_t + u_x = 0.01*laplacian(u)', 'v_t = if(t < 0.5, 1e9, 0)*u^2']
        parameters.mode = 'cos(pi*y)*exp(-0.01*pi^2*t)'
        exact = { u = 'mode', v = '1e9*cos(pi*y)^2*(1 - exp(-0.02*pi^2*min(t, 0.5)))/(0.02*pi^2)' }
        conditions = { periodic = ['x', 'y'], 't = 0' = ['u = cos(pi*y)', 'v = 0'] }",
        1e-7,
    );
}

#[test]
fn a_damped_wave_of_the_second_order_crosses_a_plane() {
    assert_spectral(
        "equation = 'u_tt + 6*u_t = laplacian(u) + 6'\nexact = 'sin(3*x + 4*y)*sin(4*t)*exp(-3*t) + t'
        domain = { x = [0, '2*pi'], y = [0, '2*pi'], t = [0, 1] }
        conditions = { periodic = ['x', 'y'], 't = 0' = ['u = 0', 'u_t = 1 + 4*sin(3*x + 4*y)'] }",
        1e-7,
    );
}

#[test]
fn a_wave_that_the_first_grids_take_for_a_constant_is_found() {
    let text = "equation = 'u_t = 1e-3*laplacian(u)'\ndomain = { x = [0, '2*pi'], y = [0, '2*pi'], t = [0, 1] }
        conditions = { periodic = ['x', 'y'], 't = 0' = 'u = 300 + sin(y) + cos(48*x)' }\noutputs.left = 'at(u, x = 0, y = 0, t = 1) - 300'";
    let summary = Scratch::new().solve_text(text, &["training.tolerance=1e-6"]);
    assert_outputs(&summary, &[("left", libm::exp(-2.304))], 1e-3);
}

#[test]
fn a_brief_or_steep_source_gives_all_of_its_heat() {
    for (source, heat) in
        [("exp(-((t - 3.1)/0.03)^2)/0.03/sqrt(pi)", 1.0), ("(1 + tanh((t - 3.1)/0.01))/2", 6.9)]
    {
        let text = format!(
            "equation = 'u_t = 0.1*laplacian(u) + {source}'\noutputs.heat = 'at(mean(u), t = 10)'
            domain = {{ x = [0, '2*pi'], y = [0, '2*pi'], t = [0, 10] }}
            conditions = {{ periodic = ['x', 'y'], 't = 0' = 'u = sin(y)' }}"
        );
        let summary = Scratch::new().solve_text(&text, &["training.tolerance=1e-6"]);
        assert_outputs(&summary, &[("heat", heat)], 1e-4);
    }
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_cube_of_space_is_stepped_through_too() {
    assert_spectral(
        "equation = 'u_t + u_z = 0.1*laplacian(u)'\nexact = 'sin(x + y)*cos(z - t)*exp(-0.3*t)'
        domain = { x = [0, '2*pi'], y = [0, '2*pi'], z = [0, '2*pi'], t = [0, 1] }
        conditions = { periodic = ['x', 'y', 'z'], 't = 0' = 'u = sin(x + y)*cos(z)' }",
        1e-7,
    );
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn spots_form_where_they_should() {
    meet(&[("gray_scott", 1e-5)]);
}

//! The places that outputs are taken over, in the spellings and the sizes that are easy to miss.

use std::f64::consts::{PI, SQRT_2};

use crate::support::{Scratch, assert_outputs};

#[track_caller]
fn assert_each(problem: &str, outputs: &[(&str, f64)]) {
    for &(output, value) in outputs {
        let summary =
            Scratch::new().solve_text(&format!("outputs.it = '{output}'\n{problem}"), &[]);
        assert_outputs(&summary, &[("it", value)], 1e-6);
    }
}

const SADDLE: &str = "equation = 'laplacian(u) = 0'\ndomain = { x = [-2, 2], y = [-1, 1] }
    conditions.boundary = 'u = x^2 - y^2'\nparameters.a = 2";

#[test]
fn a_small_curve_is_found_whole() {
    assert_each(
        SADDLE,
        &[
            ("integral(1, (x - 0.6)^2 + (y - 0.2)^2 = 0.05^2)", 0.1 * PI),
            ("integral(1, (x - 0.37)^2 + (y - 0.41)^2 = 0.001^2)", 0.002 * PI),
        ],
    );
}

#[test]
fn the_cut_of_an_angle_is_no_part_of_a_ray() {
    assert_each(SADDLE, &[("integral(1, atan2(y, x) = pi/4)", SQRT_2)]);
}

#[test]
fn a_face_has_its_outward_normal_however_it_is_spelt() {
    let outputs = ["x/a = -1", "x + a = 0", "a - x = 0"].map(|it| format!("integral(u_n, {it})"));
    assert_each(SADDLE, &outputs.each_ref().map(|output| (output.as_str(), 8.0)));
}

#[test]
fn an_interface_is_read_on_the_side_that_is_named() {
    let layers = "equation = 'div(k*grad(u)) = 0'\ndomain = { x = [0, 1], y = [0, 1] }
        conditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 1', boundary = 'u_n = 0' }";
    assert_each(
        &format!("{layers}\nparameters.k = 'if(x < 0.5, 1, 4)'"),
        &[("integral(u_x, x = 0.5, x <= 0.5)", 1.6), ("integral(u_x, x = 0.5, x >= 0.5)", 0.4)],
    );
    assert_each(
        &format!("{layers}\nregions = {{ b = {{ k = 4 }}, a = {{ inside = 'x < 0.5', k = 1 }} }}"),
        &[("integral(u_x, x - 0.5 = 0, a)", 1.6)],
    );
}

#[test]
fn a_threshold_that_the_solution_barely_passes_is_found() {
    let arch = "equation = 'u_xx = -2'\ndomain.x = [0, 1]\nconditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = -0.26' }";
    let in_the_band = 0.1369_f64 + 0.1;
    assert_each(
        arch,
        &[
            ("integral(1, u > 0.37^2 - 0.003^2)", 0.006),
            (
                "integral(1, abs(u + 0.1) < 0.001)",
                0.002 / ((in_the_band + 0.001).sqrt() + (in_the_band - 0.001).sqrt()),
            ),
        ],
    );
    let dome = "equation = 'laplacian(u) = -4'\ndomain = { x = [0, 1], y = [0, 1] }
        conditions.boundary = 'u = 1 - (x - 0.37)^2 - (y - 0.41)^2'";
    assert_each(dome, &[("integral(1, u > 0.99)", 0.01 * PI)]);
}

#[test]
fn a_switch_at_the_very_end_of_a_range_is_refused_if_that_end_throws_it() {
    let text = "equation = 'u_t + u = if(k > 0, 1, 0)'\ndomain.t = [0, 1]\nconditions.'t = 0' = 'u = 0'\nparameters.k = [0, 2]";
    Scratch::new().refuses(text, "switches at k = 0");
    let at_the_end = [("at(u, t = 1, k = 0)", 1.0 - libm::exp(-1.0))];
    assert_each(&text.replace("k > 0", "k >= 0"), &at_the_end);
}

#[test]
fn an_arc_that_reaches_across_the_period_is_written_in_two_pieces() {
    let disc = "equation = 'laplacian(u) = 0'\nconditions = { 'r = 1' = 'u = cos(theta)', periodic = ['theta'] }
        domain = { r = [0, 1], theta = [0, '2*pi'], geometry = 'cylindrical' }";
    for arc in ["-pi/2 < theta < pi/2", "abs(theta) < pi/2"] {
        let text = format!("outputs.it = 'integral(u, r = 1, {arc})'\n{disc}");
        Scratch::new().refuses(&text, "outside the period of `theta`");
    }
    assert_each(
        disc,
        &[
            ("integral(u, r = 1, theta < pi/2 or theta > 3*pi/2)", 2.0),
            ("integral(u, r = 1, abs(theta) < pi/2 or abs(theta - 2*pi) < pi/2)", 2.0),
            ("integral(u, r = 1, cos(theta) > 0)", 2.0),
        ],
    );
}

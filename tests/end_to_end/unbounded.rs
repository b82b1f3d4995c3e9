//! Axes that reach to infinity.

use std::f64::consts::PI;

use crate::support::{Scratch, assert_close, assert_converged, assert_outputs};

#[test]
fn the_length_scale_is_found_in_any_units() {
    let scratch = Scratch::new();
    let stagnation = "unknowns = ['f']\nequation = 'nu*f_xxx + f*f_xx + 1 - f_x^2 = 0'\ndomain.x = [0, inf]\nparameters.nu = 1
        conditions = { 'x = 0' = ['f = 0', 'f_x = 0'], 'x = inf' = 'f_x = 1' }\noutputs.shear = 'at(f_xx, x = 0)*sqrt(nu)'";
    for nu in ["1e-14", "3e10"] {
        let summary = scratch.solve_text(stagnation, &[&format!("parameters.nu={nu}")]);
        assert_outputs(&summary, &[("shear", 1.232_587_656_820_281)], 1e-10);
        assert_close(&[scratch.at("x=1e200", "f/x"), scratch.at("x=1e9", "f_x")], &[1.0; 2], 1e-14);
    }
}

#[test]
fn slow_tails_fronts_growth_and_time() {
    let scratch = Scratch::new();
    let ball = "equation = 'laplacian(u) = 0'\nexact = '0.01/r'\ndomain = { geometry = 'spherical', r = [0.01, inf] }
        conditions = { 'r = 0.01' = 'u = 1', 'r = inf' = 'u = 0' }\noutputs.energy = 'integral(dot(grad(u), grad(u)))'";
    assert_outputs(&scratch.solve_text(ball, &[]), &[("energy", 0.04 * PI)], 1e-11);
    let others = [
        "equation = 'u_xx + u - u^3 = 0'\nexact = 'tanh(x/sqrt(2))'\ndomain.x = [-inf, inf]
            conditions = { 'x = -inf' = 'u = -1', 'x = inf' = 'u = 1', 'x = 0' = 'u = 0' }",
        "equation = 'laplacian(u) = 0'\nexact = '(r + 1/r)*cos(theta)'\ndomain = { geometry = 'cylindrical', r = [1, inf], theta = [0, 'pi'] }
            conditions = { 'r = inf' = 'u = r*cos(theta)', boundary = 'u_n = 0' }",
        "equation = 'u_t = 1e-6*u_xx'\nexact = 'g'\ndomain = { x = [-inf, 0], t = [0, 100] }\nparameters.g = 'erfc(-x/sqrt(4e-6*(t + 50)))'
            conditions = { boundary = 'u = g', 't = 0' = 'u = g' }",
        "equation = 'u_t = 1 - u^2'\nexact = 'tanh(t)'\ndomain.t = [0, inf]\nconditions.'t = 0' = 'u = 0'",
        "equation = 'diff(if(x < 1, 1, 4)*u_x, x) = if(x < 1, 0, m^2)*u'\ndomain.x = [0, inf]\nparameters.m = [1, 2]
            exact = 'if(x < 1, 1 + 2*m*(1 - x), exp(m*(1 - x)/2))/(1 + 2*m)'\nconditions = { 'x = 0' = 'u = 1', 'x = inf' = 'u = 0' }",
    ];
    others.into_iter().for_each(|text| assert_converged(&scratch.solve_text(text, &[]), 1e-9));
}

#[test]
fn what_cannot_reach_infinity_is_refused() {
    let scratch = Scratch::new();
    let line = "equation = 'u_xx = u'\ndomain.x = [0, inf]\nconditions = { 'x = 0' = 'u = 1', 'x = inf' = 'u = 0' }\n";
    let cases = [
        (line.replace("u_xx = u", "u_xx + u_x/x = -u"), "waves never die out towards x = inf"),
        (line.replace("[0, inf]", "[0, 9]"), "`x = inf` is not"),
        (line.replace("'u = 0'", "'u_xx = 2'"), "does not spell out"),
        (format!("{line}parameters.m = [1, inf]"), "only a coordinate may be unbounded"),
        (
            format!("{line}domain.y = [0, 1]\ndomain.inside = 'x^2 + y^2 > 0.25'"),
            "a shape cannot be cut from an unbounded axis",
        ),
    ];
    cases.iter().for_each(|(text, words)| scratch.refuses(text, words));
}

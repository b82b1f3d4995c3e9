//! Complex unknowns.

use crate::support::{Scratch, assert_close, assert_converged, assert_outputs};

const WAVE: &str = "complex = true\nequation = 'diff(a*u_x, x) + k^2*a*u = 0'\nexact = 'exp(i*k*x)'\ndomain.x = [0, 3]
    conditions = { 'x = 0' = 'u = 1', 'x = 3' = 'u_n = i*k*u' }\nparameters = { k = 'sqrt((4 + 0.3*i)^2)', a = '2 - i' }\n";

#[test]
fn a_damped_wave_leaves_by_an_absorbing_end() {
    let scratch = Scratch::new();
    let summary = scratch.solve_text(
        &format!("{WAVE}outputs = {{ end = 'at(u, x = 3)', power = 'integral(abs(u)^2)' }}"),
        &[],
    );
    assert_converged(&summary, 1e-12);
    let size = libm::exp(-0.9);
    let expected = [
        ("re(end)", size * libm::cos(12.0)),
        ("im(end)", size * libm::sin(12.0)),
        ("power", (1.0 - size * size) / 0.6),
    ];
    assert_outputs(&summary, &expected, 1e-10);
    assert_eq!(scratch.eval(["--grid", "2"], &[]).0[0], ["x", "re(u)", "im(u)"]);
    assert_eq!(
        scratch.eval(["--grid", "2"], &["u_x", "abs(u)"]).0[0],
        ["x", "re(u_x)", "im(u_x)", "abs(u)"]
    );
    let identities = [
        "arg(u) - 4*x",
        "abs(u*conj(u) - exp(-0.6*x))",
        "abs(log(u) - i*k*x)",
        "abs(cos(k*x) + i*sin(k*x) - u)",
        "abs(tanh(i*k*x) - i*tan(k*x))",
        "abs(u^2/u - exact)",
    ];
    assert_close(&identities.map(|column| 1.0 + scratch.at("x=0.4", column)), &[1.0; 6], 1e-12);
}

#[test]
fn the_flux_is_continuous_between_complex_materials() {
    let text = "complex = true\nequation = 'div(if(x < 0.5, 1, m)*grad(u)) = 0'\nexact = '2*(m*min(x, 0.5) + max(x - 0.5, 0))/(1 + m)'
        domain.x = [0, 1]\nconditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 1' }\nparameters.m = '2 + 3*i'";
    assert_converged(&Scratch::new().solve_text(text, &[]), 1e-13);
}

#[test]
fn what_must_be_real_is_refused() {
    let scratch = Scratch::new();
    for (equation, words) in [
        ("if(u > 0, 1, 2)*u_xx = 0", "must be real"),
        ("erf(u) = u_xx", "a real function of something complex"),
    ] {
        scratch.refuses(&WAVE.replace("diff(a*u_x, x) + k^2*a*u = 0", equation), words);
    }
}

//! Nonlocal terms, which are integrals and values at other places, in equations and conditions.

use crate::support::{Scratch, assert_close, assert_converged, assert_warns, number};

#[test]
fn memories_and_delays_march_in_time() {
    let scratch = Scratch::new();
    let cases = [
        "equation = 'u_t = -integral(exp(s - t)*at(u, t = s), s, 0, t)'\nexact = 'exp(-t/2)*(cos(w*t) + sin(w*t)/(2*w))'
            domain.t = [0, 20]\nconditions.'t = 0' = 'u = 1'\nparameters.w = 'sqrt(3)/2'",
        "equation = 'u_t + 4*integral(u, t, 0, t) = 0'\nexact = 'cos(2*t)'\ndomain.t = [-9, 12]\nconditions.'t = 0' = 'u = 1'",
        "equation = 'u = t - integral((t - s)*at(u, t = s), s, 0, t)'\nexact = 'sin(t)'\ndomain.t = [0, 10]",
        "equation = 'u + integral(at(u, t = s)/sqrt(t - s), s, 0, t) = t + 4/3*t^1.5'\nexact = 't'\ndomain.t = [0, 1]",
        "equation = 'u_t = -if(t > 1, at(u, t = t - 1), 1)'\nexact = '1 - t + max(t - 1, 0)^2/2 - max(t - 2, 0)^3/6'
            domain.t = [0, 3]\nconditions.'t = 0' = 'u = 1'",
        "equation = 'u_t = u_xx + 6*mean(u) + 2*exp(t) + x*(1 - x)*exp(t) - exp(t)'\nexact = 'x*(1 - x)*exp(t)'
            domain = { x = [0, 1], t = [0, 0.5] }\nconditions = { boundary = 'u = 0', 't = 0' = 'u = x*(1 - x)' }",
    ];
    for text in cases {
        let summary = scratch.solve_text(text, &[]);
        assert_converged(&summary, 1e-9);
        assert_eq!(summary["warnings"].as_array().unwrap().len(), 0, "{summary:#}");
    }
    assert_warns(
        &scratch.solve_text(
            &cases[4].replace("if(t > 1, at(u, t = t - 1), 1)", "at(u, t = t - 1)"),
            &[],
        ),
        "at t = -1, outside",
    );
}

#[test]
fn fredholm_s_equations_combine_with_the_rest() {
    let scratch = Scratch::new();
    let cases = [
        "equation = 'u = x*integral(s*at(u, x = s)^3, s, 0, 1)/4 + 0.95*x'\nexact = 'x'\ndomain.x = [0, 1]",
        "equation = 'u = m*integral(x*s*at(u, x = s), s, 0, 1) + x'\nexact = 'x/(1 - m/3)'\ndomain.x = [0, 1]\nparameters.m = [0, 1]",
        "equation = 'u = exp(-x)*(1 + integral(at(u, x = s)*exp(-s), s, 0, inf))'\nexact = '2*exp(-x)'\ndomain.x = [0, inf]",
        "equation = 'u_xx = 2'\nexact = 'x^2 + 2*x/3'\ndomain.x = [0, 1]\nconditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 1 + mean(u)' }",
        // No point of a plain rule would land on this kernel.
        "equation = 'u = 1 + integral(exp(-((s - 0.3137)/1e-5)^2)*at(u, x = s), s, 0, 1)/sqrt(4e-10*pi)'\nexact = '2'\ndomain.x = [0, 1]",
        // It looks ahead, so it cannot march.
        "equation = 'u_t = at(u, t = 1)/2'\nexact = '1 + t'\ndomain.t = [0, 1]\nconditions.'t = 0' = 'u = 1'",
    ];
    cases.into_iter().for_each(|text| assert_converged(&scratch.solve_text(text, &[]), 1e-9));
    scratch.write("data.csv", "x,u\n0.3,0.3600001\n0.6,0.7199999\n1,1.2\n");
    let fitted = scratch.solve_text(
        &cases[1].replace(
            "[0, 1]\nparameters.m = [0, 1]",
            "[0, 1]\nparameters.m = { guess = 1 }\ndata = 'data.csv'",
        ),
        &[],
    );
    assert_close(&[number(&fitted["fitted"]["m"]["value"])], &[0.5], 1e-6);
}

#[test]
fn one_with_no_one_answer_is_told_so() {
    let scratch = Scratch::new();
    assert_warns(
        &scratch.solve_text("equation = 'u = integral(u) + sin(2*pi*x)'\ndomain.x = [0, 1]", &[]),
        "not unique",
    );
    scratch
        .refuses("equation = 'integral(u, x, 0, x) = x^2'\ndomain.x = [0, 1]", "of the first kind");
}

#[test]
fn a_singularity_that_cannot_be_integrated_is_not_called_converged() {
    let scratch = Scratch::new();
    // Rounding cuts off a fortieth of the first, and the second diverges.
    for kernel in ["(1 - s)^-0.9/20", "1/(1 - s)/20"] {
        let text = format!(
            "equation = 'u = 1 - integral(at(u, x = s)*{kernel}, s, 0, 1)'\ndomain.x = [0, 1]"
        );
        assert_ne!(scratch.solve_text(&text, &[])["verdict"], "converged", "{kernel}");
    }
}

#[test]
fn abel_s_equation_keeps_its_digits_at_a_singular_start() {
    let text = "equation = 'u + integral(at(u, t = s)/sqrt(t - s), s, 0, t) = 1'\nexact = 'exp(pi*t)*erfc(sqrt(pi*t))'\ndomain.t = [0, 1]";
    assert_converged(&Scratch::new().solve_text(text, &[]), 1e-9);
}

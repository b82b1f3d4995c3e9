//! Equations that differentiate a step. Each must get the whole spike, or be refused.

use std::f64::consts::{E, PI};

use crate::support::{Scratch, assert_outputs, number};

const BAR: &str =
    "domain.x = [0, 1]\nconditions.boundary = 'u = 0'\noutputs.last = 'at(u, x = 0.5)'";
const IN_TIME: &str =
    "domain.t = [0, 1]\nconditions.'t = 0' = 'u = 1'\noutputs.last = 'at(u, t = 1)'";

fn stated(equation: &str, rest: &str) -> String {
    format!("equation = '{equation}'\n{rest}")
}

#[track_caller]
fn assert_gives(equation: &str, rest: &str, last: f64) {
    let scratch = Scratch::new();
    scratch.write("g.csv", "t,g\n0,0\n0.3,1\n0.6,3\n1,3\n");
    assert_outputs(&scratch.solve_text(&stated(equation, rest), &[]), &[("last", last)], 1e-5);
}

#[test]
fn a_step_in_space_makes_a_source_at_a_point() {
    assert_gives("diff(u_x - if(x < 0.3, 1, 0), x) = 0", BAR, 0.15);
    assert_gives("u_xx = diff(if(x < 0.3, 1, 0), x)", BAR, 0.15);
    assert_gives("u_xx = diff(abs(x - 0.3), x, 2)", BAR, -0.3);
    assert_gives("u_xx - 4*diff(if(x < 0.5, 0, 1), x)*u = -1", BAR, 0.0625);
    let clamped = BAR.replace("'u = 0'", "['u = 0', 'u_x = 0']");
    assert_gives("u_xxxx = diff(if(x < 0.5, 0, 1), x)", &clamped, 1.0 / 192.0);
}

#[test]
fn a_step_in_time_makes_an_impulse() {
    assert_gives("u_t + u = diff(if(t < 0.3, 0, 1), t)", IN_TIME, 1.0 / E + libm::exp(-0.7));
    let logged =
        format!("{IN_TIME}\nparameters.g = {{ table = 'g.csv', interpolation = 'previous' }}");
    assert_gives("u_t = diff(g(t), t)", &logged, 4.0);
    let rod = "domain = { x = [0, 1], t = [0, 1] }\nconditions = { 't = 0' = 'u = 0', boundary = 'u = 0' }
        outputs.last = 'at(u, x = 0.5, t = 0.4)'";
    let equation = "u_t = u_xx + sin(pi*x)*diff(if(t < 0.3, 0, 1), t)";
    assert_gives(equation, rod, libm::exp(-0.1 * PI * PI));
}

#[test]
fn the_derivative_of_a_kink_has_no_spike_for_a_capacity_to_act_on() {
    assert_gives("if(t < 0.5, 1, 2)*u_t = diff(if(t < 0.25, t, 0.25), t)", IN_TIME, 1.25);
    let logged = format!("{IN_TIME}\nparameters.g = {{ table = 'g.csv' }}");
    assert_gives("(1 + u)*u_t = diff(g(t), t)", &logged, 10f64.sqrt() - 1.0);
}

#[test]
fn a_spike_may_end_within_a_plane() {
    let plate = "domain = { x = [0, 1], y = [0, 1] }\noutputs.last = 'mean(u, x = 0.5)'
        conditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 0', boundary = 'u_n = 0' }\ntraining.tolerance = 1e-6";
    let text = stated("laplacian(u) = diff(if(x < 0.3 and y < 0.4, 1, 0), x)", plate);
    assert_outputs(&Scratch::new().solve_text(&text, &[]), &[("last", 0.06)], 1e-2);
}

#[test]
fn a_part_of_one_stiffness_is_strained_by_a_region_that_swells() {
    let part = "unknowns = ['u', 'v']\ndomain = { x = [0, 1], y = [0, 1] }
        regions.hot = { inside = 'x < 0.3', g = 1 }\noutputs.last = 'at(u, x = 0.5, y = 0.5)'
        parameters = { g = 0, stress = 'sym(grad([u, v])) - g*identity' }
        conditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 0', 'y = 0' = 'v = 0', 'y = 1' = 'v = 0', boundary = 'dot(stress, n) = 0' }";
    assert_gives("div(stress) = 0", part, 0.15);
}

#[test]
fn each_part_of_a_complex_spike_counts() {
    let bar = format!("complex = true\n{}", BAR.replace("at(u, x = 0.5)", "im(at(u, x = 0.5))"));
    let equation = "u_xx = (1 + 2*i)*diff(if(x < 0.3, 1, 0), x) + diff(if(x < 0.7, i, 0), x)";
    assert_gives(equation, &bar, 0.45);
}

#[test]
fn a_barrier_of_no_width_raises_the_even_modes() {
    let well =
        "domain.x = [0, 1]\nconditions.boundary = 'u = 0'\nparameters.lambda = { eigenvalues = 2 }";
    let text = stated("-u_xx + 10*diff(if(x < 0.5, 0, 1), x)*u = lambda*u", well);
    let found = &Scratch::new().solve_text(&text, &[])["eigenvalues"];
    let [even, odd] = [0, 1].map(|mode| number(&found[mode]).sqrt());
    assert!((libm::tan(even / 2.0) + even / 5.0).abs() < 1e-9, "{found}");
    assert!((odd - 2.0 * PI).abs() < 1e-9, "{found}");
}

#[test]
fn a_flux_on_an_unbounded_axis_is_weighed_in_the_users_coordinate() {
    let line = "domain.x = [-inf, inf]\noutputs.last = 'at(u, x = 0)'";
    assert_gives("u_xx - u = -2*diff(if(x < 0.3, 0, 1), x)", line, libm::exp(-0.3));
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_round_inclusion_in_an_unbounded_plane_has_its_uniform_field() {
    let plane = "parameters.k = 'if(x^2 + y^2 < 1, 3, 1)'\ndomain = { x = [0, inf], y = [0, inf] }
        conditions = { 'x = 0' = 'u = 0', 'y = 0' = 'u_y = 0', 'x = inf' = 'u = x', 'y = inf' = 'u_y = 0' }
        outputs.last = 'at(u, x = 0.5, y = 0.3)'";
    assert_gives("div(k*grad(u)) = 0", plane, 0.25);
}

#[test]
fn a_term_that_looks_like_the_derivative_of_a_flux_is_not_taken_for_it() {
    let layers = "domain = { x = [0, 1], y = [0, 1] }\nconditions.boundary = 'u = v'\noutputs.last = 'at(u, x = 0.75, y = 0.5)'
        parameters = { b = 'if(x < 0.5, 0.5, 0)', k = 'if(x < 0.5, 1, 2)', v = 'y + if(x < 0.5, x, 0.125 + 0.75*x)' }";
    for rest in ["diff(b*u_x, y) + u_yy", "diff(b*u_x + u_y, y)", "b*u_xy + u_yy"] {
        assert_gives(&format!("diff(k*u_x, x) + diff(b*u_y, x) + {rest} = 0"), layers, 1.1875);
    }
    // Beyond the step, u = a + b·exp(2x), and its slope has jumped by its value.
    let channel = "domain.x = [0, 1]\nconditions = { 'x = 0' = 'u = 1', 'x = 1' = 'u = 0' }
        parameters.b = 'if(x < 0.5, 0, 1)'\noutputs.last = 'at(u, x = 0.5)'";
    assert_gives("u_xx = diff(b*u, x) + b*u_x", channel, 2.0 * (E - 1.0) / (3.0 * E - 1.0));
}

#[test]
fn a_stepped_plate_carries_its_twisting_moment_in_either_order() {
    let plate = "domain = { x = [0, 1], y = [0, 1] }\noutputs.last = 'at(u, x = 0.8, y = 0.5)'
        parameters = { D = 'if(x < 0.5, 1, 2)', v = 'x*y^2 - max(x - 0.5, 0)^3/6' }
        conditions.boundary = ['u = v', 'u_n = dot(grad(v), n)']";
    for twist in ["diff(diff(D*u_xy, x), y)", "diff(diff(D*u_xy, y), x)"] {
        let equation = format!("diff(D*u_xx, x, 2) + {twist} + diff(D*u_yy, y, 2) = 0");
        assert_gives(&equation, plate, 0.2 - 0.027 / 6.0);
    }
}

#[test]
fn a_smooth_factor_on_a_high_derivative_is_no_step() {
    let plate = "domain = { r = [0, 1], geometry = 'cylindrical' }\noutputs.last = 'at(u, r = 0.5)'
        conditions.'r = 1' = ['u = 0', 'u_r = 0']";
    assert_gives("laplacian(laplacian(u)) = 64", plate, 0.5625);
}

#[test]
fn a_coefficient_that_does_not_join_across_a_period_is_refused_unless_it_switches() {
    let ring = "domain.x = [0, 1]\nconditions.periodic = ['x']\noutputs.last = 'mean(u)'";
    for flux in ["(1 + x)*u_x", "u_x - x*u", "u_x + diff(x*(1 - x), x)*u"] {
        let text = stated(&format!("u - diff({flux}, x) = 1 + sin(2*pi*x)"), ring);
        Scratch::new().refuses(&text, "where the period of `x` closes");
    }
    for flux in ["if(x < 0.5, 1 + x, 2)*u_x", "(2 + sin(2*pi*x))*diff(x + u, x)"] {
        assert_gives(&format!("u - diff({flux}, x) = 1 + sin(2*pi*x)"), ring, 1.0);
    }
}

#[test]
fn a_spike_that_no_edge_can_hold_is_refused() {
    let scratch = Scratch::new();
    let square = "domain = { x = [0, 1], y = [0, 1] }\nconditions.boundary = 'u = 0'";
    let pulsed = "domain = { x = [0, 1], t = [0, 1] }
        conditions = { 't = 0' = 'u = 0', boundary = 'u_n = diff(if(t < 0.3, 0, 1), t)' }";
    for (equation, rest, words) in [
        ("u_t = u_xx", pulsed, "stands in a condition"),
        ("u_xx = diff(step, x, 2)", BAR, "differentiated again"),
        ("laplacian(u) = diff(diff(if(y < 0.5, step, 0), x), y)", square, "differentiated again"),
        ("u_xx = diff(step, x)^2", BAR, "multiplied by a spike"),
        ("u_xx = exp(diff(step, x))", BAR, "stands in a function"),
        ("u_xx = integral(diff(step, x))", BAR, "stands in an integral"),
        ("u_xx + diff(step*u, x, 2) = 1", BAR, "twice across a jump"),
        ("diff((2 + (x - 0.3)/abs(x - 0.3))*u_x, x) = 1", BAR, "where nothing switches"),
        ("diff((2 + tanh(1e12*(x - 0.3)))*u_x, x) = 1", BAR, "where nothing switches"),
        ("u_t + u = diff(if(t > 0, 1, 0), t)", IN_TIME, "at the very start"),
        ("(1 + u)*u_t = diff(if(t < 0.3, 0, 1), t)", IN_TIME, "factor may jump"),
        ("if(t < 0.5, 1, 2)*u_t = diff(if(t < 0.3, 0, 1), t)", IN_TIME, "factor may jump"),
    ] {
        scratch.refuses(&stated(&equation.replace("step", "if(x < 0.3, 0, 1)"), rest), words);
    }
}

//! Parts in time and over ranges, with events, totals and unknowns of time alone.

use std::f64::consts::{LN_2, PI};

use crate::hard::{assert_fails, hard, meet};
use crate::hybrid::assert_hybrid;
use crate::support::{Scratch, assert_converged, assert_outputs, number};

const ROUGHLY: &[&str] = &["training.tolerance=2e-5"];

#[test]
fn a_cube_cools_to_half_when_its_slowest_mode_says() {
    let text = "equation = 'u_t = laplacian(u)'\ndomain = { x = [0, 1], y = [0, 1], z = [0, 1], t = [0, 0.2] }
        exact = 'cos(pi*x/2)*cos(pi*y/2)*cos(pi*z/2)*exp(-0.75*pi^2*t)'
        [conditions]\n't = 0' = 'u = cos(pi*x/2)*cos(pi*y/2)*cos(pi*z/2)'
        'x = 1' = 'u = 0'\n'y = 1' = 'u = 0'\n'z = 1' = 'u = 0'\nboundary = 'u_n = 0'
        [outputs]\ncorner = 'at(u, x = 0, y = 0, z = 0)'\nhalved = 'when(corner < 0.5)'\nnever = 'when(corner < 0)'
        peak = 'argmax(t*corner, t)'";
    let summary = Scratch::new().solve_text(text, ROUGHLY);
    assert_converged(&summary, 2e-5);
    let rate = 0.75 * PI * PI;
    assert_outputs(&summary, &[("halved", LN_2 / rate), ("peak", 1.0 / rate)], 1e-2);
    assert!(summary["outputs"]["never"].is_null(), "{summary:#}");
}

const CHIP: &str = "unknowns = ['T']\ndomain = { t = [0, 3], x = [0, 2], y = [0, 1] }
    equation = 'c*T_t = div(k*grad(T)) + q*power'
    regions.board = { k = 1, c = 2, q = 0 }
    regions.chip = { inside = '(x - 1)^2 + (y - 0.5)^2 < 0.09', k = 20, c = 1, q = 1 }
    conditions = { 't = 0' = 'T = 300', boundary = 'T_n = 0' }
    outputs.stored = 'at(integral(c*(T - 300)), t = 3)'\n";

#[test]
fn a_part_stores_what_a_log_of_its_power_gives_it() {
    let scratch = Scratch::new();
    scratch.write("log.csv", "t,power\n0,0\n0.5,4\n1,4\n1.25,0\n2,0\n3,2\n");
    let text =
        format!("{CHIP}parameters = {{ logged = {{ table = 'log.csv' }}, power = 'logged(t)' }}");
    let summary = scratch.solve_text(&text, ROUGHLY);
    assert_hybrid(&summary, "converged");
    assert_outputs(&summary, &[("stored", 4.5 * 0.09 * PI)], 1e-3);
}

#[test]
fn a_battery_heats_its_part_until_it_is_flat() {
    let text = format!("{CHIP}parameters.power = 'if(charge > 0.25, 8*charge, 0)'");
    let overrides = [
        "unknowns=['T', 'charge(t)']",
        "equation=['c*T_t = div(k*grad(T)) + q*power', 'charge_t = -power/8']",
        "conditions.'t = 0'=['T = 300', 'charge = 1']",
        "outputs.left=at(charge, t = 1)",
        "training.tolerance=2e-4",
    ];
    let summary = Scratch::new().solve_text(&text, &overrides);
    assert_outputs(&summary, &[("stored", 6.0 * 0.09 * PI), ("left", libm::exp(-1.0))], 1e-2);
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_heater_that_reads_the_mean_temperature_brings_it_to_its_goal() {
    let text = format!("{CHIP}parameters.power = '(310*integral(c) - integral(c*T))/integral(q)'");
    let summary = Scratch::new().solve_text(&text, &["training.tolerance=2e-4"]);
    assert_eq!(summary["method"], "hybrid high-order elements");
    assert_outputs(
        &summary,
        &[("stored", 10.0 * (4.0 - 0.09 * PI) * (1.0 - libm::exp(-3.0)))],
        1e-2,
    );
}

const PATCH: &str = "equation = 'u_t = laplacian(u) + if(x < 0.5 and y < 0.5, 4*power, 0) - u/2'
    domain = { x = [0, 1], y = [0, 1], t = [0, 4] }
    conditions = { 't = 0' = 'u = 0', boundary = 'u_n = 0' }\n";

#[test]
fn the_mean_over_a_plate_peaks_when_its_heater_says() {
    let text = format!(
        "{PATCH}parameters.power = 'cos(t) + sin(t)/2'
        outputs = {{ peak = 'argmax(mean(u), t)', half = 'when(mean(u) > 0.5)' }}"
    );
    let summary = Scratch::new().solve_text(&text, ROUGHLY);
    assert_hybrid(&summary, "converged");
    assert_outputs(&summary, &[("peak", PI / 2.0), ("half", PI / 6.0)], 1e-3);
}

#[test]
fn a_scan_through_time_follows_what_is_held_on_a_face_and_what_its_own_body_varies_with() {
    let text = "equation = 'u_t = laplacian(u) + k*cos(t)*(1 + x)'\ndomain = { x = [0, 1], y = [0, 1], t = [0, 3] }
        regions = { plate = {}, corner = { inside = ['x > 0.5', 'y < 0.5'], k = 1.0000000000001 } }
        parameters.k = 1\nconditions = { 't = 0' = 'u = 0', 'x = 0' = 'u = sin(t)', 'x = 1' = 'u_x = sin(t)', boundary = 'u_n = 0' }
        outputs = { peak = 'argmax(mean(u - x*cos(t)), t)', half = 'when(mean(u) > 0.75)', root = 'when(mean(u^2) > 7/12)' }";
    let summary = Scratch::new().solve_text(text, ROUGHLY);
    assert_hybrid(&summary, "converged");
    let peak = PI - libm::atan(3.0);
    assert_outputs(&summary, &[("peak", peak), ("half", PI / 6.0), ("root", PI / 6.0)], 1e-3);
}

#[test]
fn a_spot_that_moves_along_an_edge_leaves_its_heat_where_it_should() {
    let text = "equation = 'u_t = laplacian(u) + spot*(16*s - 64*(s^2 + y^2) + 16)*t + spot'
        domain = { x = [-4, 6], y = [0, 4], t = [0, 1] }\nexact = 't*spot'
        parameters = { s = 'x - 2*t', spot = 'exp(-4*(s^2 + y^2))' }\nconditions = { 't = 0' = 'u = 0', boundary = 'u_n = 0' }";
    let summary = Scratch::new().solve_text(text, &["training.tolerance=1e-3"]);
    assert_eq!(summary["method"], "hybrid high-order elements");
    let [error, stated] = ["relative_l2_error", "estimated_error"].map(|key| number(&summary[key]));
    assert!(error < stated && stated < 1e-2, "{summary:#}");
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_narrow_spot_that_crosses_a_plate_briefly_and_late_leaves_all_its_heat() {
    let text = "equation = 'u_t = laplacian(u) + 100*exp(-((x - 10*(t - 8))^2 + (y - 0.37)^2)/0.03^2)/(pi*0.03^2)'
        domain = { x = [0, 1], y = [0, 1], t = [0, 10] }\noutputs.heat = 'at(mean(u), t = 10)'
        conditions = { 't = 0' = 'u = 0', boundary = 'u_n = 0' }";
    let summary = Scratch::new().solve_text(text, &["training.tolerance=1e-3"]);
    assert_outputs(&summary, &[("heat", 10.0)], 1e-2);
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn a_spot_hands_all_its_heat_on_as_it_passes_an_insert_and_a_hole() {
    let text = "equation = 'c*u_t = div(k*(1 + u/100)*grad(u)) + exp(-((x - 0.2 - 1.6*t)^2 + (y - 0.5)^2)/0.04^2)/(pi*0.04^2)'
        domain = { x = [0, 2], y = [0, 1], t = [0, 1] }\nconditions = { 't = 0' = 'u = 0', boundary = 'u_n = 0' }
        regions.sheet = { k = 0.02, c = 1 }
        regions.insert = { inside = '(x - 0.8)^2 + (y - 0.7)^2 < 0.01', k = 0.2, c = 2 }
        regions.hole = { inside = '(x - 1.3)^2 + (y - 0.2)^2 < 0.01', void = true }
        outputs = { heat = 'at(integral(c*u), t = 1)', half = 'when(integral(c*u) > 0.5)' }";
    let summary = Scratch::new().solve_text(text, &["training.tolerance=1e-3"]);
    assert_outputs(&summary, &[("heat", 1.0), ("half", 0.5)], 1e-2);
}

#[test]
fn a_heater_that_chatters_on_a_part_fails_and_says_so() {
    let text = format!("{PATCH}parameters.power = 'if(mean(u) < 1, 1, 0)'");
    assert_fails(&Scratch::new().solve_text(&text, &[]), "stuck at a switch");
}

const STIRRED: &str = "unknowns = ['T', 'bath(t)']\ndomain = { x = [0, 1], t = [0, 1] }
    equation = ['T_t = T_xx + bath - T', 'bath_t = mean(T) - bath']
    conditions = { 't = 0' = ['T = 1 + cos(pi*x)', 'bath = 0'], boundary = 'T_x = 0' }
    outputs = { warm = 'when(bath > 0.25)', last = 'at(bath, t = 1)' }";

#[test]
fn a_bath_and_the_rod_in_it_share_their_heat() {
    let summary = Scratch::new().solve_text(STIRRED, &["training.tolerance=1e-7"]);
    assert_outputs(
        &summary,
        &[("warm", LN_2 / 2.0), ("last", (1.0 - libm::exp(-2.0)) / 2.0)],
        1e-5,
    );
}

#[test]
fn an_unknown_of_time_alone_that_would_vary_with_the_place_is_refused() {
    let scratch = Scratch::new();
    scratch.refuses(&STIRRED.replace("mean(T)", "T"), "its equation varies from place to place");
    scratch.refuses(
        &STIRRED.replace("bath = 0", "bath = x"),
        "this condition on it depends on the place",
    );
    scratch.refuses(&STIRRED.replace("bath(t)", "bath(x)"), "only `(t)` may follow");
}

#[test]
fn a_part_is_solved_for_a_whole_range_of_its_film() {
    let scratch = Scratch::new();
    let text = "equation = 'div(k*grad(u)) = 0'\ndomain = { x = [0, 2], y = [0, 1] }\nparameters.h = [1, 4]
        regions = { left = { k = 1 }, right = { inside = 'x > 1', k = 2 } }
        outputs = { flow = 'integral(h*u, x = 2)', enough = 'when(flow > 0.4, h)' }
        conditions = { 'x = 0' = 'u = 1', 'x = 2' = '-k*u_n = h*u', 'left | right' = '-k*u_n = 2*jump(u)', boundary = 'u_n = 0' }";
    let summary = scratch.solve_text(text, &["training.tolerance=1e-7"]);
    assert_hybrid(&summary, "converged");
    assert_outputs(&summary, &[("enough", 2.0)], 1e-3);
    assert!((scratch.at("x=1.5,y=0.3,h=3", "flow") - 3.0 / 7.0).abs() < 1e-6);
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn two_walls_that_disagree_at_their_corner_still_converge() {
    meet(&[("warm_sides", 1e-5)]);
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn the_costly_parts_in_time_meet_their_targets() {
    meet(&[("quenched_block", 1e-5), ("pierced_plate", 1e-5)]);
    let summary = Scratch::new().solve(&hard("laser"), &[]);
    // From Green's function, and from the heat that has come in.
    assert_outputs(&summary, &[("spot", 714.13706), ("avg", 20.0 + 75.0 / 3.95)], 1e-4);
    assert_hybrid(&summary, "converged");
}

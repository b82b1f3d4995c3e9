//! Fronts on a line: switches that move or slide, diffusion that degenerates, kinks and shocks.

use serde_json::Value as Json;

use crate::hard::{assert_fails, error, hard, meet};
use crate::support::{Scratch, assert_converged, assert_outputs, number};

/// Where a rough answer shows as much as a fine one.
const ROUGHLY: [&str; 1] = ["--effort=0.15"];

fn solved(scratch: &Scratch, text: &str) -> Json {
    scratch.write("p.toml", text);
    scratch
        .run_on_one_thread(&[&["solve", "p.toml", "--out", "out", "--json"], &ROUGHLY[..]].concat())
        .json()
}

/// Asserts that finite volumes have met a target, and have stated their error truly.
#[track_caller]
fn assert_followed(text: &str, target: f64) {
    let summary = solved(&Scratch::new(), text);
    let [error, stated] = ["relative_l2_error", "estimated_error"].map(|key| number(&summary[key]));
    assert!(summary["method"] == "finite volumes" && stated < 2.0 * target, "{summary:#}");
    assert!(error < target && error < 2.0 * stated, "{summary:#}");
}

#[test]
fn a_heater_with_no_hysteresis_holds_its_level_for_as_long_as_it_can() {
    let scratch = Scratch::new();
    assert_converged(&scratch.solve(&hard("thermostat"), &[]), 1e-6);
    // The room warms until it needs no heat, at t = 5.
    let overtaken = "equation = 'u_t = 10 + 2*t - u + if(u < 20, 30, 0)'\ndomain.t = [0, 8]\nconditions.'t = 0' = 'u = 20'
        exact = 'if(t < 5, 20, 8 + 2*t + 2*exp(5 - t))'";
    assert_converged(&scratch.solve_text(overtaken, &[]), 1e-6);
}

#[test]
fn a_narrow_latent_heat_is_not_lost_at_the_finest_tolerance() {
    let text = "equation = 'if(0.9 < u < 0.9002, 1001, 1)*u_t = 1 + cos(9*t)'\ndomain.t = [0, 1.5]
        conditions.'t = 0' = 'u = 0'\noutputs.last = 'at(u, t = 1.5)'";
    let summary = Scratch::new().solve_text(text, &["training.tolerance=1e-12"]);
    assert_outputs(&summary, &[("last", 1.3 + libm::sin(13.5) / 9.0)], 1e-6);
}

#[test]
fn a_tank_runs_dry_and_stays_so() {
    let text =
        "equation = 'u_t = -sqrt(max(u, 0))'\ndomain.t = [0, 3]\nconditions.'t = 0' = 'u = 1'
        outputs = { half = 'at(u, t = 1)', held = 'integral(u, t, 0, 3)' }";
    assert_outputs(
        &Scratch::new().solve_text(text, &[]),
        &[("half", 0.25), ("held", 2.0 / 3.0)],
        1e-2,
    );
}

#[test]
fn the_heat_that_an_ideal_thermostat_lets_through_is_within_its_error() {
    let text = "equation = 'u_t = heat - u'\nparameters.heat = 'if(u < 1, 2, 0)'\ndomain.t = [0, 2]
        conditions.'t = 0' = 'u = 0'\noutputs.used = 'integral(heat, t, 0, 2)'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_outputs(&summary, &[("used", 2.0 + std::f64::consts::LN_2)], 2.0);
}

#[test]
fn dry_friction_stops_a_mass_short_of_its_rest() {
    let text = "unknowns = ['u', 'v']\nequation = ['u_t = v', 'v_t = -u - 0.3*sign(v)']\ndomain.t = [0, 12]
        conditions.'t = 0' = ['u = 1', 'v = 0']\noutputs.rest = 'at(u, t = 12)'";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("rest", -0.2)], 1e-4);
}

#[test]
fn dry_friction_may_be_written_in_the_second_order_beside_an_equation_of_the_first() {
    let text = "unknowns = ['u', 'heat']\nequation = ['heat_t = 0.3*abs(u_t)', 'u_tt = -u - 0.3*sign(u_t)']\ndomain.t = [0, 12]
        conditions.'t = 0' = ['u = 1', 'u_t = 0', 'heat = 0']\noutputs = { rest = 'at(u, t = 12)', lost = 'at(heat, t = 12)' }";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("rest", -0.2), ("lost", 0.48)], 1e-4);
}

/// Against Neumann's solution, in which the latent heat has no width.
#[track_caller]
fn assert_melts(scratch: &Scratch, capacity: &str) {
    let text = format!(
        "unknowns = ['T']\nequation = '800*c*T_t = 0.2*T_xx'\ndomain = {{ x = [0, 0.2], t = [0, 3600] }}
        conditions = {{ 't = 0' = 'T = 20', 'x = 0' = 'T = 60', 'x = 0.2' = 'T_x = 0' }}\nparameters = {{ {capacity} }}
        outputs = {{ warm = 'at(T, x = 0.005, t = 3600)', melted = 'when(at(T, x = 0.005) > 28)' }}"
    );
    let summary = scratch.solve_text(&text, &[]);
    assert_outputs(&summary, &[("warm", 48.91444)], 2e-3);
    assert_outputs(&summary, &[("melted", 401.886)], 0.1);
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_narrow_peak_in_a_table_takes_all_its_latent_heat() {
    let scratch = Scratch::new();
    scratch.write("c.csv", "T,c\n0,2000\n27.995,2000\n28,40002000\n28.005,2000\n100,2000\n");
    assert_melts(&scratch, "of = { table = 'c.csv' }, c = 'of(T)'");
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_narrow_smooth_peak_takes_all_its_latent_heat() {
    assert_melts(&Scratch::new(), "c = '2000 + 2e7*exp(-((T - 28)/0.01)^2)/sqrt(pi)'");
}

#[test]
fn a_queue_at_a_jump_in_the_flux_fails_and_names_the_jump() {
    let text = "equation = 'u_t + diff(if(x < 0.25, 1, 0.5)*u*(1 - u), x) = 0'\ndomain = { x = [-1, 1], t = [0, 1] }
        conditions = { 't = 0' = 'u = 0.4', 'x = -1' = 'u = 0.4' }";
    assert_fails(&solved(&Scratch::new(), text), "jumps at x = 0.25");
}

#[test]
fn a_ball_that_melts_right_through_keeps_all_the_heat_that_it_takes_in() {
    let text = "unknowns = ['T']\nequation = '800*c*T_t = 0.2*laplacian(T)'
        domain = { r = [0, 0.01], t = [0, 3000], geometry = 'spherical' }
        conditions = { 't = 0' = 'T = 293', 'r = 0.01' = '0.2*T_r = 300' }
        parameters.c = '2000 + if(300 < T < 302, 1e5, 0)'\noutputs.last = 'at(mean(T), t = 3000)'";
    assert_outputs(&solved(&Scratch::new(), text), &[("last", 293.0 + 137_500.0 / 2000.0)], 1e-3);
}

#[test]
fn wax_melts_as_far_as_its_latent_heat_allows() {
    let summary = solved(&Scratch::new(), &std::fs::read_to_string(hard("paraffin")).unwrap());
    for (name, reference) in [("T5", 48.866), ("melted", 0.015041)] {
        assert!((number(&summary["outputs"][name]) / reference - 1.0).abs() < 1e-3, "{summary:#}");
    }
}

#[test]
fn a_drop_spreads_through_a_porous_medium_as_barenblatt_found() {
    assert_followed(
        "equation = 'u_t = laplacian(u^2)'\ndomain = { r = [0, 4], t = [1, 3], geometry = 'cylindrical' }
        exact = 'max(0.25 - r^2/(16*sqrt(t)), 0)/sqrt(t)'
        conditions = { 't = 1' = 'u = max(0.25 - r^2/16, 0)', 'r = 4' = 'u = 0' }",
        1e-3,
    );
}

#[test]
fn a_shock_goes_at_the_speed_that_its_conserved_quantity_gives() {
    let start = "domain = { t = [0, 1], x = [-1, 3] }\nconditions = { 't = 0' = 'u = if(x < 0, 2, 1)', 'x = -1' = 'u = 2' }";
    assert_followed(
        &format!("equation = 'u_t + u*u_x = 0'\nexact = 'if(x < 1.5*t, 2, 1)'\n{start}"),
        2e-2,
    );
    let squared =
        "equation = 'diff(u^2/2, t) + diff(u^3/3, x) = 0'\nexact = 'if(x < 14/9*t, 2, 1)'";
    assert_followed(&format!("{squared}\n{start}"), 2e-2);
}

#[test]
fn a_jump_that_the_entropy_forbids_opens_into_a_fan() {
    // The flux is not convex, so a shock runs ahead of the fan.
    assert_followed(
        "equation = 'u_t + diff(u^3, x) = 0'\ndomain = { x = [-1, 4], t = [0, 1] }
        exact = 'if(x < 0.75*t, -1, min(sqrt(max(x, 0)/(3*t)), 1))'
        conditions = { 't = 0' = 'u = sign(x)', 'x = -1' = 'u = -1' }",
        4e-2,
    );
}

#[test]
fn a_kink_passes_into_a_second_string_and_is_partly_thrown_back() {
    assert_followed(
        "equation = 'rho*u_tt = u_xx'\ndomain = { x = [0, 2], t = [0, 1.9] }
        exact = 'if(x < 1, max(t - x, 0) - max(t + x - 2, 0)/3, 2/3*max(t + 1 - 2*x, 0))'
        parameters.rho = 'if(x < 1, 1, 4)'
        conditions = { 't = 0' = ['u = 0', 'u_t = 0'], 'x = 0' = 'u_x = -1', 'x = 2' = 'u = 0' }",
        1e-3,
    );
}

#[test]
fn two_fronts_meet_in_a_ridge() {
    assert_followed(
        "equation = 'u_t + u_x^2/2 = 0'\ndomain = { x = [-1, 1], t = [0, 0.5] }
        exact = 'if(abs(x) > 1 - t, (1 - abs(x))^2/(2*t), 1 - abs(x) - t/2)'
        conditions = { 't = 0' = 'u = 1 - abs(x)', periodic = ['x'] }",
        2e-2,
    );
}

#[test]
fn a_kink_that_should_open_is_not_kept_in_a_plane() {
    let text = "equation = 'u_t + (u_x^2 + u_y^2)/2 = 0'\ndomain = { x = [-1, 1], y = [0, 1], t = [0, 0.5] }
        conditions = { 't = 0' = 'u = abs(x)', periodic = ['x', 'y'] }";
    assert_fails(&solved(&Scratch::new(), text), "should open into a fan");
}

#[test]
fn a_shock_in_equations_that_conserve_nothing_has_no_speed() {
    let text = "unknowns = ['r', 'u', 'p']\ndomain = { x = [-1, 1], t = [0, 0.4] }
        equation = ['r_t + diff(r*u, x) = 0', 'u_t + u*u_x + p_x/r = 0', 'p_t + u*p_x + 1.4*p*u_x = 0']
        conditions = { 't = 0' = ['r = if(x < 0, 1, 0.125)', 'u = 0', 'p = if(x < 0, 1, 0.1)'], boundary = 'u = 0' }";
    assert_fails(&solved(&Scratch::new(), text), "conserv");
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn travel_times_grow_away_from_where_they_are_given() {
    let scratch = Scratch::new();
    assert_converged(&scratch.solve(&hard("travel_plane"), &[]), 1e-10);
    let level = "equation = 'u_x^2 + u_y^2 = 1/(1 + y)^2'\ndomain = { x = [0, 1], y = [0, 1] }\nexact = 'log(1 + y)'
        conditions = { 'y = 0' = 'u = 0', periodic = ['x'] }";
    assert_converged(&scratch.solve_text(level, &[]), 1e-10);
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn the_costly_fronts_meet_their_targets() {
    meet(&[("richards", 1e-4), ("sharp_front", 1e-4), ("driven_string", 1e-4)]);
    let scratch = Scratch::new();
    let summary = scratch.solve(&hard("dam_break"), &[]);
    assert!(
        summary["verdict"] == "approximate" && error(&scratch, "dam_break", &summary) < 2e-2,
        "{summary:#}"
    );
}

//! Parts in two and three coordinates, on hybrid elements.

use std::f64::consts::PI;

use serde_json::Value as Json;

use crate::hard::{assert_fails, hard};
use crate::modes::assert_spectrum;
use crate::support::{
    Scratch, assert_close, assert_converged, assert_outputs, assert_warns, example, number, path,
};

pub const CUBE: &str = "domain = { x = [0, 1], y = [0, 1], z = [0, 1] }";

pub fn part(name: &str) -> String {
    path(&format!("tests/reference/parts/{name}.toml"))
}

#[track_caller]
pub fn assert_hybrid(summary: &Json, verdict: &str) {
    let found = [&summary["method"], &summary["verdict"]];
    assert_eq!(found, ["hybrid high-order elements", verdict], "{summary:#}");
}

/// Each reference is good to half a unit of its last digit. The stated error must cover the rest.
#[track_caller]
pub fn assert_published(summary: &Json, references: &[(&str, &str)], target: f64) {
    for (name, reference) in references {
        let [value, error] = ["outputs", "output_errors"].map(|key| number(&summary[key][name]));
        let decimals = reference.split_once('.').map_or(20, |(_, decimals)| decimals.len());
        let reference: f64 = reference.parse().unwrap();
        let miss = (value - reference).abs() - libm::exp10(-(decimals as f64)) / 2.0;
        assert!(miss <= error && miss < target * reference, "{name}: {summary:#}");
    }
}

#[test]
#[ignore = "the gallery's test solves both; `tests/run --slow` runs it"]
fn a_roof_and_a_die_on_a_spreader_have_their_reference_values() {
    let scratch = Scratch::new();
    let summary = scratch.solve(&example("roof"), &[]);
    assert_hybrid(&summary, "converged");
    assert_published(&summary, &[("flow", "9.491448"), ("coldest", "16.76717")], 1e-5);
    let summary = scratch.solve(&example("die_stack"), &["training.tolerance=2e-5"]);
    assert_hybrid(&summary, "converged");
    let references = [("hottest", "84.0475"), ("die_mean", "57.5939"), ("through_paste", "40")];
    assert_published(&summary, &references, 1e-4);
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn the_costly_parts_meet_their_targets() {
    let scratch = Scratch::new();
    let iron_bar = [("flow", "0.539985"), ("warmest", "0.80413")];
    let heat_sink = [("hottest", "83.711"), ("resistance", "2.28900")];
    for (name, references, target) in [("iron_bar", iron_bar, 2e-4), ("heat_sink", heat_sink, 1e-4)]
    {
        let summary = scratch.solve(&example(name), &[]);
        assert_hybrid(&summary, "converged");
        assert_published(&summary, &references, target);
    }
    assert_converged(&scratch.solve(&part("ripples3d"), &[]), 2e-5);
    let summary = scratch.solve(&part("angle"), &[]);
    assert_published(&summary, &[("sag", "0.00008436")], 1e-3);
    assert!(summary["outputs"]["peak"].is_null(), "{summary:#}");
}

#[test]
fn a_union_written_with_min_and_max_keeps_its_shape_and_its_heat() {
    let summary = Scratch::new().solve(&hard("lost_shape"), &["training.tolerance=2e-5"]);
    assert_hybrid(&summary, "converged");
    assert_outputs(&summary, &[("heat", 100.0)], 1e-4);
}

#[test]
fn a_checkerboard_conducts_as_the_geometric_mean_of_its_materials() {
    let text = "equation = 'div(k*grad(u)) = 0'\ndomain = { x = [-1, 1], y = [-1, 1] }
        regions.poor.k = 1
        regions.good = { inside = '(x > 0 and y > 0) or (x < 0 and y < 0)', k = 100 }
        conditions = { 'x = -1' = 'u = 0', 'x = 1' = 'u = 1', boundary = 'u_n = 0' }
        outputs.flow = 'integral(k*u_x, x = 1)'";
    for (tolerance, share) in [("training.tolerance=1e-3", 1e-1), ("training.tolerance=1e-5", 1e-3)]
    {
        assert_outputs(&Scratch::new().solve_text(text, &[tolerance]), &[("flow", 10.0)], share);
    }
}

#[test]
fn a_contact_on_a_line_adds_its_resistance_when_steady_and_in_time() {
    let wall = "regions = { a = { inside = 'x < 0.5', k = 1 }, b = { inside = 'x > 0.5', k = 2 } }
        [conditions]\n'x = 0' = 'u = 0'\n'x = 1' = 'u = 1'\n'a | b' = '-k*u_n = jump(u)/0.1'";
    let steady =
        "equation = 'div(k*grad(u)) = 0'\ndomain.x = [0, 1]\noutputs.flux = 'at(k*u_x, x = 0)'";
    let in_time = "equation = 'div(k*grad(u)) = u_t'\ndomain = { x = [0, 1], t = [0, 4] }
        outputs.flux = 'at(k*u_x, x = 0, t = 4)'";
    for text in [format!("{steady}\n{wall}"), format!("{in_time}\n{wall}\n't = 0' = 'u = x'")] {
        let summary = Scratch::new().solve_text(&text, &[]);
        assert_hybrid(&summary, "converged");
        assert_outputs(&summary, &[("flux", 1.0 / (0.5 + 0.1 + 0.25))], 1e-5);
    }
}

#[test]
fn a_heated_sphere_with_a_contact_converges() {
    let text = "equation = 'div(k*grad(u)) + 6 = 0'\ndomain = { geometry = 'spherical', r = [0, 1] }
        regions = { core = { inside = 'r < 0.5', k = 2 }, shell = { inside = 'r > 0.5', k = 2 } }
        conditions = { 'core | shell' = '-k*u_n = jump(u)/0.25', 'r = 1' = 'u = 0' }\noutputs.centre = 'at(u, r = 0)'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_hybrid(&summary, "converged");
    assert_outputs(&summary, &[("centre", 0.75)], 1e-8);
}

#[test]
fn a_contact_adds_its_resistance_whichever_side_is_named_first() {
    for key in ["low | high", "high | low"] {
        let text = format!(
            "equation = 'div(k*grad(u)) = 0'\n{CUBE}
            regions = {{ low.k = 2, high = {{ inside = 'y > 0.4', k = 3 }} }}
            outputs = {{ flow = 'integral(k*u_y, y = 0)', below = 'mean(u, low)' }}
            [conditions]
            'y = 0' = 'u = 0'\n'y = 1' = 'u = 1'\nboundary = 'u_n = 0'
            '{key}' = '-k*u_n = jump(u)/0.6'"
        );
        let summary = Scratch::new().solve_text(&text, &[]);
        assert_hybrid(&summary, "converged");
        assert_outputs(&summary, &[("flow", 1.0), ("below", 0.1)], 1e-10);
    }
}

#[test]
fn what_flows_in_flows_out_even_on_rough_tiles() {
    let text = format!(
        "equation = 'laplacian(u) = 0'\n{CUBE}\ntraining.tolerance = 1e-2
        regions = {{ body = {{}}, gap = {{ inside = ['x > 0.3', 'y > 0.6', 'z > 0.5'], void = true }} }}
        conditions = {{ 'x = 0' = 'u = 0', gap = 'u_n = 2*(1 - u)', boundary = 'u_n = 0' }}
        outputs = {{ out = 'integral(u_x, x = 0)', given = 'integral(2*(1 - u), gap)', read = 'integral(u_n, gap)' }}"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    let [out, given, read] = ["out", "given", "read"].map(|name| number(&summary["outputs"][name]));
    assert!(number(&summary["estimated_error"]) > 1e-4, "{summary:#}");
    assert!((out / given - 1.0).abs() < 1e-6 && (read / given - 1.0).abs() < 1e-6, "{summary:#}");
}

#[test]
fn a_conductivity_that_depends_on_the_temperature_converges_beside_radiation() {
    // Kirchhoff's variable u + u²/2 is harmonic.
    let text = format!(
        "equation = 'div((1 + u)*grad(u)) = 0'\nexact = 'U'\n{CUBE}\ntraining.tolerance = 1e-6
        parameters.U = 'sqrt(2 + x*y + exp(z)*cos(x)) - 1'
        conditions = {{ 'z = 1' = '(1 + u)*u_n + u^4 = e*cos(x)/2 + U^4', boundary = 'u = U' }}"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 1e-5);
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_bar_on_three_rollers_stretches_by_hooke_s_law() {
    let text = format!(
        "unknowns = ['u', 'v', 'w']\nequation = 'div(stress) = 0'\n{CUBE}
        training.tolerance = 1e-6
        exact = {{ u = 'x/200', v = '-0.3*y/200', w = '-0.3*z/200' }}
        parameters.strain = 'sym(grad([u, v, w]))'
        parameters.stress = '200/1.3 * (strain + 0.75*trace(strain)*identity)'
        [conditions]
        'x = 0' = ['u = 0', 'stress[x, y] = 0', 'stress[x, z] = 0']
        'y = 0' = ['v = 0', 'stress[x, y] = 0', 'stress[y, z] = 0']
        'z = 0' = ['w = 0', 'u_z = 0', 'v_z = 0']
        'x = 1' = 'dot(stress, n) = [1, 0, 0]'\nboundary = 'dot(stress, n) = 0'"
    );
    assert_converged(&Scratch::new().solve_text(&text, &[]), 1e-10);
}

#[test]
fn a_wall_bears_the_whole_load_of_a_cantilever_even_on_rough_tiles() {
    let text = format!(
        "unknowns = ['u', 'v', 'w']\nequation = 'div(stress) = 0'\n{CUBE}\ntraining.tolerance = 1e-2
        parameters.strain = 'sym(grad([u, v, w]))'
        parameters.stress = 'strain + 0.75*trace(strain)*identity'
        outputs = {{ pull = 'integral(stress[x, x], x = 0)', shear = 'integral(stress[x, z], x = 0)' }}
        [conditions]
        'x = 0' = '[u, v, w] = 0'\n'z = 1' = 'dot(stress, n) = [2, 0, 3]'\nboundary = 'dot(stress, n) = 0'"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    let forces = ["pull", "shear"].map(|name| number(&summary["outputs"][name]));
    assert!(number(&summary["estimated_error"]) > 1e-4, "{summary:#}");
    // A stored tile holds its highest degree to only four digits.
    assert_close(&forces, &[2.0, 3.0], 2e-5);
}

#[test]
fn a_conductivity_is_fitted_through_a_contact() {
    let scratch = Scratch::new();
    scratch.write("data.csv", "x,y,u\n0.2,0.1,0.05\n0.7,0.3,0.15\n0.5,0.7,0.9\n0.1,0.85,0.95\n");
    let text = "equation = 'div(k*grad(u)) = 0'\ndata = 'data.csv'\ndomain = { x = [0, 1], y = [0, 1] }
        regions = { low.k = 2, high = { inside = 'y > 0.4', k = 'upper' } }
        parameters.upper.guess = 1
        [conditions]
        'y = 0' = 'u = 0'\n'y = 1' = 'u = 1'\nboundary = 'u_n = 0'\n'low | high' = '-k*u_n = jump(u)/0.6'";
    let summary = scratch.solve_text(text, &[]);
    assert_hybrid(&summary, "converged");
    assert!((number(&summary["fitted"]["upper"]["value"]) - 3.0).abs() < 1e-5, "{summary:#}");
}

#[test]
fn a_contact_fails_with_no_level_and_is_refused_where_it_cannot_be_solved() {
    let scratch = Scratch::new();
    let text = "equation = 'laplacian(u) = x - 0.5'\ndomain = { x = [0, 1], y = [0, 1] }
        regions = { low = {}, high.inside = 'y > 0.4' }
        conditions = { boundary = 'u_n = 0', 'low | high' = '-u_n = jump(u)' }";
    assert_fails(&scratch.solve_text(text, &[]), "");
    let nonlocal = text.replace("x - 0.5", "at(u, y = 0)").replace("'u_n = 0'", "'u = x'");
    let periodic = text.replace("boundary =", "periodic = ['y'], boundary =");
    scratch.refuses(&periodic, "a contact cannot go with a periodic axis");
    scratch.refuses(&nonlocal, "a contact cannot go with a nonlocal term");
}

#[test]
fn the_passes_stop_at_the_accuracy_that_is_asked_or_say_that_they_missed_it() {
    let scratch = Scratch::new();
    let error = |summary: &Json| number(&summary["output_errors"]["flow"]);
    let summary = scratch.solve(&example("roof"), &["accuracy.flow=1e-3"]);
    assert!((1e-6..1e-3).contains(&error(&summary)), "{summary:#}");
    assert_published(&summary, &[("flow", "9.491448")], 1e-4);
    let summary =
        scratch.solve(&example("roof"), &["accuracy.flow=1e-14", "training.effort=0.003"]);
    assert_warns(&summary, "that [accuracy] asks for");
}

#[test]
fn an_unknown_in_small_units_is_resolved_beside_one_in_large_units() {
    let text = format!(
        "unknowns = ['c', 'V']\nequation = ['laplacian(c) = 0', 'laplacian(V) = 1e4*V']\n{CUBE}
        outputs.level = 'mean(V)'\ntraining.tolerance = 1e-6
        [conditions]
        'x = 0' = ['c = 1e20', 'V = 1']\n'x = 1' = ['c = 2e20', 'V = 0']\nboundary = ['c_n = 0', 'V_n = 0']"
    );
    assert_outputs(&Scratch::new().solve_text(&text, &[]), &[("level", 0.01)], 1e-5);
}

fn with_a_contact(conductance: &str) -> String {
    format!(
        "equation = 'div(k*grad(u)) = 0'\ndomain = {{ x = [0, 1], y = [0, 1] }}
        regions = {{ left.k = 1, right = {{ inside = 'x > 0.5', k = 2 }} }}
        outputs.flow = 'integral(k*u_x, x = 0)'\ntraining.tolerance = 1e-5
        [conditions]
        'x = 0' = 'u = 0'\n'x = 1' = 'u = 1'\nboundary = 'u_n = 0'
        'left | right' = '-k*u_n = jump(u)*({conductance})'"
    )
}

#[test]
fn a_narrow_bridge_in_a_contact_is_found() {
    let peak = "10*exp(-((y - 0.37)/0.003)^2)";
    // The switches put the tiles' edges round the bridge.
    let [open, fenced] =
        [format!("0.1 + {peak}"), format!("0.1 + if(y > 0.35 and y < 0.39, {peak}, 0)")]
            .map(|conductance| Scratch::new().solve_text(&with_a_contact(&conductance), &[]))
            .map(|summary| number(&summary["outputs"]["flow"]));
    assert!(open > 0.13 && (open / fenced - 1.0).abs() < 1e-4, "{open} and {fenced}");
}

#[test]
fn a_contact_may_depend_on_its_jump_but_not_past_the_end_of_a_table() {
    // With a jump of −1/2 and a conductance of 4/3, the flow of 2/3 leaves the other half to the two materials.
    let scratch = Scratch::new();
    let summary = scratch.solve_text(&with_a_contact("1 + 4*jump(u)^2/3"), &[]);
    assert_outputs(&summary, &[("flow", 2.0 / 3.0)], 1e-6);
    let text = format!("parameters.h.table = 'h.csv'\n{}", with_a_contact("h(-jump(u))"));
    scratch.write("h.csv", "drop,h\n0,1\n1.5,2\n");
    assert_outputs(&scratch.solve_text(&text, &[]), &[("flow", 2.0 / 3.0)], 1e-6);
    scratch.write("h.csv", "drop,h\n0,1\n0.3,1.2\n");
    assert_fails(&scratch.solve_text(&text, &[]), "the table `h` runs");
}

#[test]
fn a_contact_goes_with_a_flux_of_either_sign_and_with_an_unknown_that_does_not_jump() {
    let text = "unknowns = ['u', 'v']\nequation = ['div(-2*grad(u)) = 0', 'laplacian(v) = 0']
        domain = { x = [0, 1], y = [0, 1] }\nregions = { left = {}, right.inside = 'x > 0.5' }
        outputs = { flow = 'integral(2*u_x, x = 0)', other = 'integral(v_x, x = 0)' }
        [conditions]
        'x = 0' = ['u = 0', 'v = 0']\n'x = 1' = ['u = 1', 'v = 3']\nboundary = ['u_n = 0', 'v_n = 0']
        'left | right' = ['-2*u_n = 2*jump(u)', 'jump(v) = 0']";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("flow", 1.0), ("other", 3.0)], 1e-9);
    let perfect = text.replace("-2*u_n = 2*jump(u)", "jump(u) = 0");
    assert_outputs(&Scratch::new().solve_text(&perfect, &[]), &[("flow", 2.0)], 1e-9);
}

#[test]
fn a_heater_spreads_its_power_over_its_volume_and_follows_its_mean_temperature() {
    // Of a power P, the layer's mean is P·(1/2 + 1/4 + 1/6), so P = 12/23.
    let text = format!(
        "equation = 'laplacian(u) + q = 0'\n{CUBE}\noutputs.power = 'integral(u_z, z = 0)'
        regions = {{ base.q = 0, heater = {{ inside = 'z > 0.5', q = '(1 - mean(u, heater))/integral(1, heater)' }} }}
        conditions = {{ 'z = 0' = 'u = 0', boundary = 'u_n = 0', 'base | heater' = '-u_n = 4*jump(u)' }}"
    );
    assert_outputs(&Scratch::new().solve_text(&text, &[]), &[("power", 12.0 / 23.0)], 1e-8);
}

#[test]
fn a_stream_carries_its_layer_to_the_outflow() {
    let text = format!(
        "equation = '-0.02*laplacian(u) + u_x + 0.3*u_y = f'\nexact = 'U'\n{CUBE}\ntraining.tolerance = 1e-5
        regions = {{ low = {{}}, high.inside = 'z > 0.5' }}
        parameters = {{ U = 'exp(50*(x - 1)) + sin(3*y)', f = '0.18*sin(3*y) + 0.9*cos(3*y)' }}
        conditions = {{ 'z = 0' = 'u_n = 0', 'z = 1' = 'u_n = 0', boundary = 'u = U' }}"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 2e-5);
}

#[test]
fn a_current_heats_its_conductor_as_kohlrausch_found() {
    // With the Wiedemann–Franz law, T² + V² is linear in V whatever the shape.
    let text = format!(
        "unknowns = ['V', 'T']\n{CUBE}\ntraining.tolerance = 1e-3\noutputs.hottest = 'maximum(T)'
        equation = ['div(grad(V)/T) = 0', 'laplacian(T) + dot(grad(V), grad(V))/T = 0']
        regions = {{ bar = {{}}, notch = {{ inside = ['x > 0.6', 'y > 0.5'], void = true }} }}
        conditions = {{ 'x = 0' = ['V = 0', 'T = 2'], 'x = 1' = ['V = 3', 'T = 2'], boundary = ['V_n = 0', 'T_n = 0'] }}"
    );
    assert_outputs(&Scratch::new().solve_text(&text, &[]), &[("hottest", 2.5)], 1e-2);
}

#[test]
fn a_complex_unknown_whose_imaginary_part_is_zero_converges() {
    let text = format!(
        "complex = true\nequation = 'laplacian(u) + 30*i*u = 30*i*g'\nexact = 'g'\n{CUBE}\ntraining.tolerance = 1e-5
        regions = {{ body = {{}}, gap = {{ inside = ['x > 0.5', 'y > 0.5'], void = true }} }}
        parameters.g = 'exp(x)*sin(y)'\nconditions.boundary = 'u = g'"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 2e-5);
}

#[test]
fn a_ball_of_revolution_is_squeezed_evenly_up_to_its_axis() {
    let text =
        "unknowns = ['u', 'w']\nequation = 'div(stress) = 0'\nexact = { u = '-r/4', w = '-z/4' }
        domain = { geometry = 'cylindrical', r = [0, 1], z = [0, 1], inside = 'r^2 + z^2 < 0.9' }
        parameters = { strain = 'sym(grad([u, w]))', stress = 'strain + trace(strain)*identity' }
        conditions = { 'z = 0' = ['w = 0', 'stress[r, z] = 0'], boundary = 'dot(stress, n) = -n' }
        training.tolerance = 1e-6";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 1e-6);
}

#[test]
fn a_pipe_is_periodic_round_its_axis() {
    let text = "equation = 'div(k*grad(u)) = 0'\nexact = 'U'\ntraining.tolerance = 1e-5
        domain = { geometry = 'cylindrical', r = [1, 2], theta = [0, '2*pi'], z = [0, 1] }
        parameters = { k = 'if(z < 0.5, 1, 2)', U = 'r*sin(theta + 1)*if(z < 0.5, 2*z, z + 0.5) + log(r)' }
        conditions = { periodic = ['theta'], boundary = 'u = U' }";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 2e-5);
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_cube_has_each_of_its_repeated_modes_and_an_l_its_singular_one() {
    let modes = "equation = '-laplacian(u) = E*u'\nconditions.boundary = 'u = 0'\nparameters.E.eigenvalues = 4";
    let summary =
        Scratch::new().solve_text(&format!("{modes}\n{CUBE}"), &["training.tolerance=2e-5"]);
    assert_hybrid(&summary, "converged");
    assert_spectrum(&summary, &[3.0, 6.0, 6.0, 6.0].map(|waves| waves * PI * PI), 1e-7);
    // Trefethen and Betcke's values.
    let shape = "domain = { x = [-1, 1], y = [-1, 1], polygon = [[-1, -1], [1, -1], [1, 0], [0, 0], [0, 1], [-1, 1]] }";
    let summary =
        Scratch::new().solve_text(&format!("{modes}\n{shape}"), &["training.tolerance=1e-6"]);
    assert_hybrid(&summary, "converged");
    assert_spectrum(
        &summary,
        &[9.639723844022, 15.197251926454, 2.0 * PI * PI, 29.521481114145],
        1e-5,
    );
}

#[test]
fn a_source_that_jumps_inside_a_derivative_acts_on_its_surface() {
    let text = format!(
        "equation = 'div(k*grad(u)) + diff(P, x) = 0'\n{CUBE}\ntraining.tolerance = 1e-4
        parameters = {{ k = 'if(x < 0.5, 1, 1.0000001)', P = 'if(x < 0.5, x, 0)' }}
        conditions = {{ 'x = 0' = 'u = 0', 'x = 1' = 'u = 1', boundary = 'u_n = 0' }}
        outputs.middle = 'at(u, x = 0.5, y = 0.5, z = 0.5)'"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert!((number(&summary["outputs"]["middle"]) - 0.4375).abs() < 1e-4, "{summary:#}");
}

#[test]
#[ignore = "slow"]
fn a_held_value_that_jumps_still_converges_in_a_plane() {
    let text = "equation = 'laplacian(u) = 0'\ndomain = { x = [0, 1], y = [0, 1] }
        conditions = { 'x = 1' = 'u = 1', boundary = 'u = 0' }
        outputs.middle = 'at(u, x = 0.5, y = 0.5)'\ntraining.tolerance = 1e-5";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("middle", 0.25)], 1e-4);
}

#[test]
fn conductors_that_touch_only_at_a_corner_fail_where_the_rounds_stall() {
    let text = "equation = 'div(k*grad(u)) = 0'\ndomain = { x = [-1, 1], y = [-1, 1] }
        regions.poor.k = 1
        regions.good = { inside = ['x < 0.9', '(x > 0 and y > 0) or (x < 0 and y < 0)'], k = 1e6 }
        regions.cap = { inside = 'x > 0.9', k = 1e6 }
        outputs.flow = 'integral(k*u_x, x = -1)'\ntraining.tolerance = 1e-2
        [conditions]
        'x = -1' = 'u = 0'\n'x = 1' = 'u = 1'\nboundary = 'u_n = 0'\n'good | cap' = '-k*u_n = 1e9*jump(u)'";
    assert_fails(&Scratch::new().solve_text(text, &[]), "");
}

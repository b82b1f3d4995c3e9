//! Regions, voids and unions, and the outputs over them, against closed forms.

use std::f64::consts::PI;

use crate::support::{Scratch, assert_converged, assert_outputs, assert_warns, number};

#[test]
fn a_wall_of_layers_passes_one_flow() {
    let text = "equation = 'div(k*grad(u)) = 0'\ndomain.x = [0, 1]\nparameters.k = 1
        [regions]\nfoam = { inside = '0.1 < x < 0.2', k = 0.1, repeat = { x = 0.3, count = 2 } }
        room = { inside = 'x > 0.7', void = true }
        [conditions]\n'x = 0' = 'u = 0'\nroom = '-k*u_n = 2*(u - 3)'
        [outputs]\nflow = 'integral(k*u_n, room)'\nmiddle = 'mean(u, foam)'\ntop = 'maximum(u, foam)'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_outputs(&summary, &[("flow", 1.0), ("middle", 1.2), ("top", 2.3)], 1e-7);
    assert!((number(&summary["output_places"]["top"]["x"]) - 0.5).abs() < 1e-9);
}

#[test]
fn a_pipe_of_two_materials_has_its_bore_as_a_void() {
    let text = "equation = 'div(k*grad(u)) = 0'\nexact = 'if(s < 4, log(s)/2, log(2) + log(s/4)/4)'
        parameters.s = 'x^2 + y^2'\ndomain = { x = [0, 3], y = [0, 3], inside = 's < 9' }\ntraining.tolerance = 1e-6
        [regions]\nouter = { k = 2 }\ninner = { inside = 's < 4', k = 1 }\nbore = { inside = 's < 1', void = true }
        [conditions]\nbore = 'u = 0'\n's = 9' = 'k*u_n = 1/3'\nboundary = 'u_n = 0'
        [outputs]\nin = 'integral(k*u_n, bore)'\nacross = 'integral(u_n, outer | inner)'
        area = 'integral(1, inner)'\nsteepest = 'maximum(norm(grad(u)), outer)'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_converged(&summary, 1e-5);
    let expected =
        [("in", -PI / 2.0), ("across", -PI / 4.0), ("area", 0.75 * PI), ("steepest", 0.25)];
    assert_outputs(&summary, &expected, 1e-2);
}

/// The plane y = 1 bounds it from above on the left, and from below on the right.
#[test]
fn one_plane_may_bound_a_union_on_both_its_sides() {
    let text = "equation = 'laplacian(u) = u - g'\nexact = 'g'\nparameters.g = 'x*y + y'
        domain = { x = [0, 3], y = [0, 2], inside = '(x < 2 and y < 1) or (x > 1 and y > 1)' }
        conditions.boundary = 'u_n = dot(grad(g), n)'\noutputs.total = 'integral(u)'";
    let scratch = Scratch::new();
    let summary = scratch.solve_text(text, &[]);
    assert_converged(&summary, 1e-9);
    assert_outputs(&summary, &[("total", 11.0)], 1e-8);
    assert!((scratch.at("x=1.5,y=1", "u") - 2.5).abs() < 1e-9);
    assert!(scratch.at("x=0.5,y=1.5", "u").is_nan());
}

#[test]
fn a_mean_over_a_region_may_stand_in_an_equation() {
    let text = "equation = '-u_xx = q'\ndomain.x = [0, 2]\nparameters.q = 0
        regions.heater = { inside = 'x < 1', q = '1 + mean(u, heater)/2' }
        conditions = { 'x = 0' = 'u_x = 0', 'x = 2' = 'u = 0' }\noutputs.hottest = 'maximum(u)'";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("hottest", 4.5)], 1e-8);
}

#[test]
fn extremes_come_with_their_places_on_tiles_and_on_a_network() {
    let text = "equation = 'laplacian(u) = laplacian(g)'\nparameters.g = 'x*exp(-2*x)*(1 + y*(1.4 - y))'
        domain = { x = [0, 1], y = [0, 1] }\nconditions.boundary = 'u = g'\ntraining.tolerance = 1e-5
        [outputs]\ntop = 'maximum(u)'\nedge = 'minimum(u_n, x = 1)'\nswing = 'maximum(u, y < 0.2) - minimum(u)'";
    let peak = 0.5 * libm::exp(-1.0);
    let expected =
        [("top", 1.49 * peak), ("edge", -1.49 * libm::exp(-2.0)), ("swing", 1.24 * peak)];
    for method in ["training.adapt=true", "network.hidden=[8, 8]"] {
        let scratch = Scratch::new();
        let summary = scratch.solve_text(text, &[method]);
        assert_outputs(&summary, &expected, 0.05);
        let places = &summary["output_places"];
        assert!((number(&places["top"]["y"]) - 0.7).abs() < 1e-3 && places["swing"].is_null());
        assert!((scratch.at("x=0,y=0", "top") - number(&summary["outputs"]["top"])).abs() < 1e-14);
    }
}

#[test]
fn a_maximum_follows_time_and_is_printed_with_its_place() {
    let text = "equation = 'u_t = u_xx'\ndomain = { x = [0, 'pi'], t = [0, 1] }
        conditions = { boundary = 'u = 0', 't = 0' = 'u = sin(x)' }\ntraining.tolerance = 1e-8
        outputs = { top = 'maximum(u)', last = 'at(top, t = 1)' }";
    let scratch = Scratch::new();
    assert_outputs(&scratch.solve_text(text, &[]), &[("last", libm::exp(-1.0))], 1e-4);
    assert!((scratch.at("x=0,t=0.5", "top") - libm::exp(-0.5)).abs() < 1e-6);
    let printed = scratch.run_on_one_thread(&["solve", "p.toml", "--out", "again"]).stdout;
    assert!(printed.contains(" at x = 1.571"), "{printed}");
    scratch.refuses(&text.replace("u_xx'", "u_xx + top'"), "only in an output");
}

#[test]
fn the_largest_slope_at_a_notch_has_no_value() {
    let text = "equation = '-laplacian(u) = 1'\nconditions.boundary = 'u = 0'\ntraining.tolerance = 1e-3
        domain = { x = [0, 2], y = [0, 2], inside = 'x < 1 or y < 1' }
        outputs = { peak = 'maximum(norm(grad(u)))', away = 'maximum(norm(grad(u)), x < 0.5)', top = 'maximum(u)' }";
    let summary = Scratch::new().solve_text(text, &[]);
    let outputs = &summary["outputs"];
    assert!(
        outputs["peak"].is_null() && outputs["away"].is_f64() && outputs["top"].is_f64(),
        "{summary:#}"
    );
    assert_warns(&summary, "singular at x = 1, y = 1");
}

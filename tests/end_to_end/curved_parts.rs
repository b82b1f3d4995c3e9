//! Parts with curved and slanted surfaces, on the tiles that those cut.

use std::f64::consts::PI;

use crate::hybrid::{CUBE, assert_hybrid, part};
use crate::support::{Scratch, assert_converged, assert_outputs, number};

#[test]
fn a_round_core_passes_its_heat_through_a_contact() {
    let text = "equation = 'div(k*grad(u)) + q = 0'\ntraining.tolerance = 1e-8
        exact = 'if(R < 0.25, 0.05 + log(2)/4 + (0.25 - R)/10, -log(R)/8)'\nparameters.R = 'x^2 + y^2'
        domain = { x = [-1, 1], y = [-1, 1], inside = ['x^2 + y^2 < 1'] }
        regions = { shell = { k = 2, q = 0 }, core = { inside = 'x^2 + y^2 < 0.25', k = 10, q = 4 } }
        conditions = { 'core | shell' = '-k*u_n = jump(u)/0.05', boundary = 'u = 0' }
        outputs.through = 'integral(-k*u_n, core | shell)'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 1e-7);
    assert_outputs(&summary, &[("through", PI)], 1e-6);
}

#[test]
fn a_ball_that_conducts_well_has_maxwell_s_field() {
    let text = format!(
        "equation = 'div(k*grad(u)) = 0'\nexact = 'if(R < 0.25, x/4, outer)'\n{CUBE}\ntraining.tolerance = 3e-5
        parameters = {{ R = 'x^2 + y^2 + z^2', k = 'if(R < 0.25, 10, 1)', outer = 'x*(1 - 0.09375/R^1.5)' }}
        conditions = {{ 'x = 0' = 'u = 0', 'y = 0' = 'u_n = 0', 'z = 0' = 'u_n = 0', boundary = 'u = outer' }}"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 3e-5);
}

#[test]
fn a_pin_gives_off_what_its_plate_takes_in_even_on_rough_tiles() {
    let text = format!(
        "equation = 'laplacian(u) = 0'\n{CUBE}\ntraining.tolerance = 1e-2
        regions = {{ air = {{ inside = 'z > 0.3', void = true }}, pin.inside = 'x^2 + y^2 < 0.16' }}
        conditions = {{ 'z = 0' = 'u_n = 1', air = '-u_n = u', boundary = 'u_n = 0' }}
        outputs = {{ read = 'integral(-u_n, air)', given = 'integral(u, air)' }}"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert!(number(&summary["estimated_error"]) > 1e-4, "{summary:#}");
    for name in ["read", "given"] {
        assert!((number(&summary["outputs"][name]) - 1.0).abs() < 1e-5, "{summary:#}");
    }
}

#[test]
fn two_cylinders_that_cross_have_steinmetz_s_volume() {
    let text = format!(
        "equation = '-laplacian(u) = 1'\n{CUBE}\ntraining.tolerance = 1e-2
        regions = {{ air.void = true, solid.inside = ['x^2 + z^2 < 0.81', 'y^2 + z^2 < 0.81'] }}
        conditions = {{ 'z = 0' = 'u = 0', boundary = 'u_n = 0' }}
        outputs = {{ volume = 'integral(1)', out = 'integral(-u_n, z = 0)' }}"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_outputs(&summary, &[("volume", 0.486), ("out", 0.486)], 1e-2);
    assert!((number(&summary["outputs"]["out"]) / 0.486 - 1.0).abs() < 1e-4, "{summary:#}");
}

#[test]
fn no_polynomial_bridges_a_narrow_slanted_slit() {
    // The slit parts the square, so each side keeps the value that is held on it.
    let text = "equation = 'div(k*grad(u)) = 0'\ndomain = { x = [0, 1], y = [0, 1] }\ntraining.tolerance = 1e-4
        regions = { all.k = 1, cap = { inside = 'x > 0.9', k = 2 }, slit = { inside = '(x - 0.4 - 0.2*y)^2 < 1e-4', void = true } }
        conditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 1', boundary = 'u_n = 0', 'all | cap' = '-k*u_n = jump(u)' }
        outputs.right = 'at(u, x = 0.6, y = 0.3)'";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("right", 1.0)], 1e-2);
}

#[test]
fn a_round_heater_on_a_flat_face_gives_all_of_its_heat() {
    let text = format!(
        "equation = 'laplacian(u) = 0'\n{CUBE}\ntraining.tolerance = 3e-3
        conditions = {{ 'z = 1' = 'u_n = if(x^2 + y^2 < 0.25, 1, 0)', 'z = 0' = 'u = 0', boundary = 'u_n = 0' }}
        outputs = {{ out = 'integral(-u_n, z = 0)', level = 'mean(u, z = 0.5)' }}"
    );
    let summary = Scratch::new().solve_text(&text, &[]);
    assert_outputs(&summary, &[("out", PI / 16.0), ("level", PI / 32.0)], 1e-2);
}

#[test]
fn a_slanted_notch_has_the_singular_solution_of_its_angle() {
    let text = "equation = 'laplacian(u) = 0'\nexact = 'U'\ntraining.tolerance = 1e-7
        domain = { x = [-1, 1], y = [-1, 1], polygon = [[0, 0], [-1, -1], [1, -1], [1, 1], [-1, 1]] }
        parameters.U = '(x^2 + y^2)^(1/3)*cos(2*atan2(y, x)/3)'\nconditions.boundary = 'u = U'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 1e-6);
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn a_vessel_under_pressure_has_lame_s_solution() {
    let summary = Scratch::new().solve(&part("vessel"), &[]);
    assert_hybrid(&summary, "converged");
    assert_converged(&summary, 1e-5);
    assert_outputs(&summary, &[("peak", 1.2e8)], 2e-2);
    assert!((number(&summary["outputs"]["peak"]) / 1.2e8 - 1.0).abs() < 1e-3, "{summary:#}");
}

#[test]
fn a_speck_of_a_source_is_neither_lost_by_the_solve_nor_by_an_integral() {
    let text = "equation = 'laplacian(u) + q = 0'\ndomain = { x = [0, 1], y = [0, 1] }\ntraining.tolerance = 1e-3
        regions = { plate.q = 0, speck = { inside = '(x - 0.13)^2 + (y - 0.6)^2 < 4e-12', q = '1/(4e-12*pi)' } }
        conditions = { 'x = 0' = 'u = 0', boundary = 'u_n = 0' }
        outputs = { made = 'integral(q)', out = 'integral(-u_n, x = 0)' }";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("made", 1.0), ("out", 1.0)], 1e-2);
}

#[test]
fn heat_radiates_across_a_round_gap() {
    let text = "equation = 'laplacian(T) + q = 0'\nunknowns = ['T']\ntraining.tolerance = 1e-5
        domain = { x = [-1, 1], y = [-1, 1], inside = 'x^2 + y^2 < 0.81' }
        regions = { shell.q = 0, core = { inside = 'x^2 + y^2 < 0.25', q = 100 } }
        conditions = { boundary = 'T = 300', 'core | shell' = '-T_n = 5.67e-8*(T^4 - (T - jump(T))^4)' }
        outputs.drop = 'mean(jump(T), core | shell)'";
    let outer = 300.0 + 12.5 * libm::log(1.8);
    let drop = libm::pow(libm::pow(outer, 4.0) + 25.0 / 5.67e-8, 0.25) - outer;
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("drop", drop)], 1e-3);
}

/// A switch on the unknown keeps it on least squares, which loses heat where the curved interface meets the flat one.
#[test]
fn heat_that_least_squares_loses_counts_as_error() {
    let text = "unknowns = ['T']\nequation = 'div(k*grad(T)) + q*if(T < 1000, 1, 0) = 0'\nparameters.q = 0
        domain = { x = [0, 0.358584], y = [0, 0.164552] }
        conditions = { 'y = 0' = '-k*T_n = 8.171*(T - 300)', boundary = 'T_n = 0' }
        outputs = { rise = 'mean(T, y = 0) - 300', made = 'integral(q)/(8.171*0.358584)' }
        [regions]
        cover = { k = 0.788519 }
        base = { inside = 'y < 0.0449227', k = 0.883 }
        [regions.heater]
        inside = ['0.0224613 < y < 0.0740524', '((x - 0.214075)/0.0458988)^2 + ((y - 0.0449227)/0.0582595)^2 < 0.9']
        k = 30.8167
        q = 1536.74";
    let scratch = Scratch::new();
    scratch.write("p.toml", text);
    let summary =
        scratch.run(&["solve", "p.toml", "--out", "out", "--json", "--effort=0.03"]).json();
    assert_eq!(summary["method"], "least-squares spectral elements");
    if summary["verdict"] != "failed" {
        assert_outputs(&summary, &[("rise", number(&summary["outputs"]["made"]))], 1.0);
    }
}

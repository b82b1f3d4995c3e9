//! Conditions on part of a face or a border.

use crate::support::{Scratch, assert_converged, assert_warns};

const SQUARE: &str = "equation = 'laplacian(u) = 0'\nexact = 'g'\ndomain = { x = [0, 1], y = [0, 1] }\nparameters.g = 'exp(x)*sin(y + 1)'\n[conditions]\n";

#[test]
fn the_rest_of_a_face_takes_its_own_key_and_else_the_boundary_s() {
    let scratch = Scratch::new();
    let parts = "'y = 0, 0.2 < x < 0.6' = 'u = g'\n'y = 0' = 'u_y = diff(g, y)'\n'x = 1, y > 0.5' = 'u_n = diff(g, x)'\nboundary = 'u = g'";
    let summary = scratch.solve_text(&format!("{SQUARE}{parts}"), &["training.tolerance=1e-6"]);
    assert_converged(&summary, 1e-6);
    for (point, column) in [
        ("x=0.3,y=0", "u - g"),
        ("x=0.8,y=0", "u_y - diff(g, y)"),
        ("x=1,y=0.7", "u_x - g"),
        ("x=1,y=0.2", "u - g"),
    ] {
        assert!(scratch.at(point, column).abs() < 1e-14, "{column} at {point}");
    }
}

#[test]
fn part_of_a_curve_and_part_of_the_time() {
    let scratch = Scratch::new();
    let disc = "equation = 'laplacian(u) = 0'\nexact = 'x*y + x'\ndomain = { x = [-1, 1], y = [-1, 1], inside = 'x^2 + y^2 < 1' }
        conditions = { 'x^2 + y^2 = 1, y > 0.3' = 'u_x*n_x + u_y*n_y = 2*x*y + x', boundary = 'u = x*y + x' }";
    assert_converged(&scratch.solve_text(disc, &[]), 1e-11);
    let bar = "equation = 'u_t = u_xx'\nexact = 'g'\ndomain = { x = [0, 1], t = [0, 1] }\nparameters.g = 'exp(x + t)'
        conditions = { 'x = 0, t < 0.4' = 'u_x = u', boundary = 'u = g', 't = 0' = 'u = g' }";
    assert_converged(&scratch.solve_text(bar, &[]), 1e-10);
}

#[test]
fn two_tractions_replace_both_displacements() {
    let text = "unknowns = ['u', 'v']\nequation = ['diff(sxx, x) + diff(sxy, y) = 0', 'diff(sxy, x) + diff(syy, y) = 0']
        exact = { u = '-0.3e-3*x', v = '1e-3*y' }\ndomain = { x = [0, 1], y = [0, 1] }
        parameters = { E = 2e11, sxx = 'E/0.91*(u_x + 0.3*v_y)', syy = 'E/0.91*(v_y + 0.3*u_x)', sxy = 'E/2.6*(u_y + v_x)' }
        [conditions]\n'y = 1' = ['sxy = 0', 'syy = 2e8']\nboundary = ['u = -0.3e-3*x', 'v = 1e-3*y*if(y > 0.999999 and 0.01 < x < 0.99, 0, 1)']";
    assert_converged(&Scratch::new().solve_text(text, &["training.tolerance=1e-6"]), 1e-7);
}

#[test]
fn parts_that_overlap_or_leave_a_gap_are_told_so() {
    let scratch = Scratch::new();
    let cases = [
        ("'y = 0, x < 0.6' = 'u = g'\n'y = 0, x > 0.4' = 'u = 0'", "overlap"),
        ("'y = 0, x > 2' = 'u = g'", "is nowhere"),
        ("'y = 0, x = [0.4, 0.6]' = 'u = g'", "0.4 < x < 0.6"),
        ("'y = 0, u < 1' = 'u = g'", "can move"),
    ];
    cases
        .into_iter()
        .for_each(|(conditions, words)| scratch.refuses(&format!("{SQUARE}{conditions}"), words));
    let gap = "'y = 0, x < 0.6' = 'u = g'\n'y = 1' = 'u = g'\n'x = 0' = 'u = g'\n'x = 1' = 'u = g'";
    assert_warns(&scratch.solve_text(&format!("{SQUARE}{gap}"), &[]), "needs another on y = 0");
}

//! Domains other than a box.

use crate::support::{Scratch, assert_close, assert_converged, assert_warns, example};

#[test]
fn shapes_meet_their_closed_forms() {
    let cases = [
        ("polygon = [[-1, 0], [0, 1], [1, 0.2]]", "boundary = 'u = g'"),
        (
            "inside = 'x^2 + y^2 < 1'",
            "'y = 0' = 'u = x', '1 = y^2 + x^2' = 'u = exp(x)*sin(y) + x*(x^2 + y^2)'",
        ),
    ];
    for (shape, conditions) in cases {
        let text = format!(
            "equation = 'laplacian(u) = 0'\nexact = 'g'\nparameters.g = 'exp(x)*sin(y) + x'
            domain = {{ x = [-1, 1], y = [0, 1], {shape} }}\nconditions = {{ {conditions} }}"
        );
        let summary = Scratch::new().solve_text(&text, &[]);
        assert_converged(&summary, 1e-10);
        assert!(summary["iterations"].as_u64() > Some(0), "A gave the answer away");
    }
}

#[test]
fn a_flux_through_a_curve_is_imposed() {
    let text = "equation = 'laplacian(u) = 0'\nexact = 'exp(x)*sin(y)'\ndomain = { x = [0, 1], y = [0, 1], inside = 'x^2 + y^2 < 1' }
        conditions = { 'x^2 + y^2 = 1' = 'u_n = exp(x)*(x*sin(y) + y*cos(y))', boundary = 'u = exp(x)*sin(y)' }";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_converged(&summary, 1e-9);
    assert_warns(&summary, "on x^2 + y^2 = 1 is imposed by least squares");
}

#[test]
fn time_is_a_further_axis() {
    let text = "equation = 'u_t = laplacian(u) + exp(-t)*(3 + x^2 + y^2)'\nexact = 'exp(-t)*(1 - x^2 - y^2)'
        domain = { x = [-1, 1], y = [-1, 1], t = [0, 1], inside = 'sqrt(x^2 + y^2) <= 1' }
        conditions = { boundary = 'u = 0', 't = 0' = 'u = 1 - x^2 - y^2' }";
    assert_converged(&Scratch::new().solve_text(text, &[]), 1e-10);
}

#[test]
fn tables_keep_to_the_shape_and_are_finite_on_its_edges() {
    let scratch = Scratch::new();
    scratch.solve(&example("l_shape"), &["training.stages=[]"]);
    for (table, side) in
        [(scratch.table("out/solution.csv"), 101), (scratch.eval(["--grid", "21"], &[]), 21)]
    {
        let [x, y, u] = ["x", "y", "u"].map(|column| table.numbers(column));
        assert_eq!(u.len(), side * side - (side / 2) * (side / 2));
        let is_on_edge =
            |row: &usize| x[*row].min(y[*row]) == 0.0 || x[*row].abs().max(y[*row].abs()) == 1.0;
        assert!(
            u.iter().all(|u| u.is_finite())
                && (0..u.len()).filter(is_on_edge).all(|row| u[row].abs() < 1e-12)
        );
    }
    scratch.write("edge.csv", "x,y\n0.5,0\n0.5,-1e-7\n");
    let slopes = scratch.eval(["--at", "edge.csv"], &["u_y"]).numbers("u_y");
    assert_close(&slopes[..1], &slopes[1..], 1e-5);
    scratch.write("notch.csv", "x,y\n0.5,0.5\n");
    scratch
        .run(&["eval", "out/model.safetensors", "--at", "notch.csv"])
        .exits(0)
        .says("outside the polygon");
}

#[test]
fn a_wrong_shape_is_refused() {
    let cases = [
        ("domain.inside=['x^2 + y^2 < 1', 'x^2 + y^2 > 4']", "the shape is empty"),
        ("domain.inside=x^2 + y^2", "expected an inequality"),
        ("domain.inside=u > 0", "no unknown"),
        ("domain.polygon=[[-2, -2], [2, 2], [2, -2], [-2, 2]]", "crosses itself"),
        ("domain.polygon=[[0, 0], [1, 1], [2, 2]]", "the polygon is empty"),
        ("domain.polygon=[[0, 0], [3, 0], [0, 1]]", "outside the box"),
        ("conditions.\"x^2 + y^2 = 2\"=u = 0", "not a curve of `domain.inside`"),
        ("conditions.\"x = 2\"=u = 0", "not a face"),
        ("conditions.\"y^2 + x^2 = 1\"=u = 0", "contradict"),
    ];
    for (setting, words) in cases {
        let scratch = Scratch::new();
        scratch
            .run(&["solve", &example("annulus"), "--set", setting])
            .exits(2)
            .says(words)
            .says("= help: ");
        assert!(scratch.list("").is_empty());
    }
}

#[test]
fn on_a_line_one_border_may_be_two_points() {
    let text = "equation = 'u_xx = u'\nexact = 'cosh(x)'\ndomain = { x = [-2, 2], inside = 'x^2 < 1' }\nconditions.boundary = 'u_n = sinh(1)'";
    assert_converged(&Scratch::new().solve_text(text, &[]), 1e-10);
}

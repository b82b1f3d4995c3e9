//! Seven to twelve coordinates.

use serde_json::Value as Json;

use crate::support::{Scratch, assert_converged, assert_warns, number, path};

const BRIEFLY: [&str; 3] =
    ["network.hidden=[10]", "training.points=300", "training.stages=[{optimizer='lm',steps=15}]"];

fn each(count: usize, separator: &str, term: impl Fn(String) -> String) -> String {
    Vec::from_iter((1..=count).map(|axis| term(format!("x{axis}")))).join(separator)
}

/// `f` is the exact solution, and may use the sum `s`, the sum of squares `q`, and `p` and `w`, which vanish on the box.
fn problem(coordinates: usize, equation: &str, f: &str, rest: &str) -> String {
    format!(
        "equation = '{equation}'\nexact = 'f'\nparameters = {{ f = '{f}', s = '{}', q = '{}', p = '{}', w = '{}' }}\n[domain]\n{}\n{rest}",
        each(coordinates, " + ", |x| x),
        each(coordinates, " + ", |x| format!("{x}^2")),
        each(coordinates, "*", |x| format!("cos(pi*{x}/2)")),
        each(coordinates, "*", |x| format!("(1 - {x}^2)")),
        each(coordinates, "\n", |x| format!("{x} = [-1, 1]"))
    )
}

#[track_caller]
fn assert_honest(summary: &Json, target: f64) {
    let [error, estimate] =
        ["relative_l2_error", "estimated_error"].map(|key| number(&summary[key]));
    assert!(error < target && error < estimate && estimate < 30.0 * error, "{summary:#}");
}

#[test]
fn a_box_of_twelve_has_its_condition_built_in() {
    let scratch = Scratch::new();
    let text = problem(
        12,
        "laplacian(u) = laplacian(f)",
        "sin(s/4) + 50*w*exp(s/8)",
        "[conditions]\nboundary = 'u = sin(s/4)'",
    );
    let summary = scratch.solve_text(&text, &BRIEFLY);
    assert_honest(&summary, 0.1);
    assert!(
        number(&summary["condition_error"]) < 1e-14 && summary["warnings"] == serde_json::json!([])
    );
    assert_eq!(scratch.table("out/solution.csv").cells("x12").len(), 1024);
}

#[test]
fn time_is_interpolated_beside_many_axes_that_share_their_data() {
    let rest = "t = [0, 1]\n[conditions]\nboundary = 'u = 0'\n't = 0' = 'u = p'";
    let summary = Scratch::new()
        .solve_text(&problem(7, "u_t = laplacian(u)/20", "p*exp(-7*pi^2*t/80)", rest), &BRIEFLY);
    assert_honest(&summary, 0.05);
    assert!(number(&summary["condition_error"]) < 1e-14);
}

/// Inside, it has no residual but at its pole.
#[test]
fn boundary_data_with_a_pole_inside_is_not_taken_for_the_solution() {
    let text = problem(7, "laplacian(u) = 0", "0", "[conditions]\nboundary = 'u = 1/q^2.5'");
    let summary = Scratch::new().solve_text(&text, &[BRIEFLY[0], BRIEFLY[1], "training.stages=[]"]);
    assert_eq!(summary["verdict"], "failed");
    assert_warns(&summary, "imposed by least squares");
}

#[test]
fn a_ball_of_ten_meets_a_tolerance() {
    let summary =
        Scratch::new().solve(&path("tests/reference/ten_ball.toml"), &["training.tolerance=1e-3"]);
    assert_honest(&summary, 1e-3);
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn balls_of_ten_and_twelve_converge() {
    let scratch = Scratch::new();
    assert_converged(&scratch.solve(&path("tests/reference/ten_ball.toml"), &[]), 1e-8);
    let rest = "inside = 'q < 1'\n[conditions]\nboundary = 'u = x1'";
    let text = problem(12, "laplacian(u) = laplacian(f)", "x1 + (1 - q)*sin(s)", rest);
    let summary = scratch.solve_text(&text, &["training.tolerance=1e-6"]);
    assert_converged(&summary, 1e-5);
    assert_honest(&summary, 1e-5);
}

#[test]
fn too_many_inputs_are_refused() {
    let scratch = Scratch::new();
    scratch.refuses(&problem(13, "u = 1", "1", ""), "at most 12 coordinates");
    let ranges = format!("parameters = {{ {},", each(5, ", ", |x| format!("k{x} = [0, 1]")));
    let text = problem(12, "u = 1", "1", "").replace("parameters = {", &ranges);
    scratch.refuses(&text, "at most 16 coordinates and ranges together");
}

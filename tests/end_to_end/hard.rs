//! Hard problems meet their targets with no flags, and those that have no answer are told so.

use serde_json::Value as Json;

use crate::support::{
    Scratch, Table, assert_converged, assert_warns, number, path, relative_error,
};

pub fn hard(name: &str) -> String {
    path(&format!("tests/reference/hard/{name}.toml"))
}

/// Against `exact`, or else against the independent answer.
pub fn error(scratch: &Scratch, name: &str, summary: &Json) -> f64 {
    summary["relative_l2_error"].as_f64().unwrap_or_else(|| {
        let answer = hard(name).replace(".toml", ".answer.csv");
        let found = scratch.eval(["--at", &answer], &[]);
        let expected = Table::read(&answer);
        expected.0[0]
            .iter()
            .map(|column| relative_error(&found.numbers(column), &expected.numbers(column)))
            .fold(0.0, f64::max)
    })
}

pub fn meet(targets: &[(&str, f64)]) {
    for &(name, target) in targets {
        let scratch = Scratch::new();
        let summary = scratch.solve(&hard(name), &[]);
        let error = error(&scratch, name, &summary);
        assert!(error < target, "{name}: {error}, {summary:#}");
        assert!(
            summary["verdict"] == "converged"
                || (target > 1e-5 && summary["verdict"] == "approximate"),
            "{name}: {summary:#}"
        );
    }
}

#[test]
fn hard_problems_in_one_coordinate_meet_their_targets() {
    meet(&[
        ("many_cycles", 1e-8),
        ("thin_layer", 1e-9),
        ("hot_spot", 1e-8),
        ("hot_brick", 1e-7),
        ("glowing_slab", 1e-9),
        ("cantilever", 1e-11),
        ("growth", 1e-8),
        ("epidemic", 1e-7),
        ("long_wave", 1e-8),
        ("middle_start", 1e-9),
        ("singular_source", 1e-6),
        ("flat_plate", 1e-8),
    ]);
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn hard_problems_in_space_and_time_meet_their_targets() {
    meet(&[
        ("allen_cahn", 5e-7),
        ("transport", 1e-10),
        ("overtone", 1e-10),
        ("laminate", 1e-6),
        ("pulse", 1e-6),
        ("radiating_slab", 1e-6),
        ("inclusion", 1e-7),
        ("ranged_cell", 1e-5),
    ]);
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn the_costly_hard_problems_meet_their_targets() {
    meet(&[
        ("kdv", 1e-8),
        ("helmholtz", 1e-7),
        ("cavity", 1e-5),
        ("bracket", 1e-4),
        ("forced_beam", 1e-5),
        ("endless_cycles", 1e-4),
        ("flame_front", 1e-6),
    ]);
}

#[test]
fn passes_over_ranges_stop_once_they_gain_nothing() {
    let summary = Scratch::new().solve(&hard("reactor"), &[]);
    assert_converged(&summary, 1e-6);
    assert!(number(&summary["iterations"]) < 10.0, "{summary:#}");
}

#[test]
fn a_thin_layer_is_right_inside_too() {
    let scratch = Scratch::new();
    scratch.solve(&hard("thin_layer"), &[]);
    scratch.write("at.csv", "x\n0.9999\n0.99998\n0.999995\n0.9999999\n1\n");
    let table = scratch.eval(["--at", "at.csv"], &["u - exact"]);
    assert!(table.numbers("u - exact").iter().all(|error| error.abs() < 1e-10), "{:?}", table.0);
}

#[track_caller]
pub fn assert_fails(summary: &Json, words: &str) {
    assert_eq!(summary["verdict"], "failed", "{summary:#}");
    assert!(
        format!("{} {}", summary["warnings"], summary["advice"]).contains(words),
        "no `{words}` in {summary:#}"
    );
}

#[test]
fn a_problem_with_no_one_answer_fails_with_its_cause_and_its_place() {
    let scratch = Scratch::new();
    for (name, words) in [
        ("backward_heat", "ill-posed"),
        ("resonant_plate", "not unique"),
        ("resonant_range", "k = 9.87"),
    ] {
        assert_fails(&scratch.solve(&hard(name), &[]), words);
    }
    let cases = [
        ("equation = 'u_t = u^2'\ndomain.t = [0, 2]\nconditions.'t = 0' = 'u = 1'", "near t = 1;"),
        (
            "equation = 'u_xx + 4*exp(u) = 0'\ndomain.x = [0, 1]\nconditions.boundary = 'u = 0'",
            "no solution",
        ),
        (
            "equation = 'u_tt + u_xx = 0'\ndomain = { x = [0, 1], t = [0, 0.1] }\nconditions = { boundary = 'u = 0', 't = 0' = ['u = sin(pi*x)', 'u_t = 0'] }",
            "ill-posed",
        ),
        (
            "equation = 'u_xxxx = 1'\ndomain.x = [0, 1]\nconditions = { 'x = 0' = ['u = 0', 'u_x = 0'], 'x = 1' = 'u = 0' }",
            "another on x = 1",
        ),
        (
            "equation = 'laplacian(u) = 0'\ndomain = { x = [-2, 2], y = [0, 1], inside = 'x^2 > 1' }\nconditions = { 'x = -2' = 'u = 1', boundary = 'u_n = 0' }",
            "not unique",
        ),
        (
            "unknowns = ['x', 'y', 'z']\nequation = ['x_t = 10*(y - x)', 'y_t = x*(28 - z) - y', 'z_t = x*y - 8/3*z']\ndomain.t = [0, 60]\nconditions.'t = 0' = ['x = 1', 'y = 1', 'z = 1']",
            "the error grows after t = 3",
        ),
    ];
    for (text, words) in cases {
        assert_fails(&scratch.solve_text(text, &[]), words);
    }
}

#[test]
fn one_network_is_judged_on_what_its_points_miss() {
    let scratch = Scratch::new();
    assert_eq!(scratch.solve(&hard("hot_spot"), &["training.adapt=false"])["verdict"], "failed");
    assert_fails(
        &scratch.solve(&hard("backward_heat"), &["training.stages=[{optimizer='lm',steps=5}]"]),
        "ill-posed",
    );
}

#[test]
fn stiff_kinetics_and_a_front_into_an_unstable_state_are_followed() {
    let scratch = Scratch::new();
    let robertson = "unknowns = ['a', 'b', 'c']
        equation = ['a_t = -0.04*a + 1e4*b*c', 'b_t = 0.04*a - 1e4*b*c - 3e7*b^2', 'c_t = 3e7*b^2']
        domain.t = [0, 40]\nconditions.'t = 0' = ['a = 1', 'b = 0', 'c = 0']";
    assert_eq!(scratch.solve_text(robertson, &[])["verdict"], "converged");
    // The published values at t = 40.
    let end = scratch.eval(["--grid", "2"], &[]);
    assert!(
        (end.numbers("a")[1] / 0.715_827_068_7 - 1.0).abs() < 1e-9
            && (end.numbers("b")[1] / 9.185_534_764e-6 - 1.0).abs() < 1e-9,
        "{:?}",
        end.0
    );

    let decay = "unknowns = ['a', 'b']\nequation = ['a_t = -1e4*a', 'b_t = 1e4*a - b']
        exact = { a = 'exp(-1e4*t)', b = '1e4/9999*(exp(-t) - exp(-1e4*t))' }
        domain.t = [0, 10]\nconditions.'t = 0' = ['a = 1', 'b = 0']";
    assert_converged(&scratch.solve_text(decay, &[]), 1e-11);

    let fisher = "equation = 'u_t = u_xx + 6e3*u*(1 - u)'\nexact = 'g'\ndomain = { x = [-0.2, 0.8], t = [0, 0.004] }
        conditions = { boundary = 'u = g', 't = 0' = 'u = g' }\nparameters.g = '1/(1 + exp(sqrt(1e3)*x - 5e3*t))^2'";
    let summary = scratch.solve_text(fisher, &["training.tolerance=1e-5"]);
    assert!(number(&summary["relative_l2_error"]) < 1e-5, "{summary:#}");
}

#[test]
fn max_seconds_ends_a_run_with_a_model_and_an_honest_verdict() {
    let scratch = Scratch::new();
    let summary = scratch
        .run(&["solve", &hard("flame_front"), "--out", "out", "--json", "--max-seconds", "0.001"])
        .exits(130)
        .json();
    assert_eq!(summary["verdict"], "failed");
    assert_warns(&summary, "interrupted");
    assert_eq!(scratch.eval(["--grid", "3"], &[]).numbers("u").len(), 9);
}

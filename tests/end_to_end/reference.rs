//! Agreement with values made by JAX and Optax; see `tests/reference/README.md`.

use crate::support::{Scratch, Table, assert_close, path, sets};

pub const CASES: [&str; 3] = ["line", "plate", "nonlinear"];
pub const TOLERANCE: f64 = 1e-11;

pub fn file(case: &str, name: &str) -> String {
    path(&format!("tests/reference/{case}/{name}"))
}

fn solve_from_weights(case: &str, overrides: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    let problem = file(case, "problem.toml");
    let weights = file(case, "weights.safetensors");
    let arguments = ["solve", &problem, "--weights", &weights, "--out", "out"];
    // So few steps leave a verdict of `failed`, and every file all the same.
    scratch.run(&[&arguments, &sets(overrides)[..]].concat()).exits(1);
    scratch
}

#[test]
fn values_derivatives_and_residuals_agree() {
    for case in CASES {
        let scratch = solve_from_weights(case, &["training.stages=[]"]);
        let expected = Table::read(file(case, "values.csv"));
        let points = file(case, "points.csv");
        let mut arguments = vec!["eval", "out/model.safetensors", "--at", &points];
        arguments.extend(expected.0[0].iter().flat_map(|name| ["--column", name]));
        let found = scratch.run(&arguments).table();
        for name in &expected.0[0] {
            assert_close(&found.numbers(name), &expected.numbers(name), TOLERANCE);
        }
    }
}

#[test]
fn adam_s_losses_agree() {
    for case in CASES {
        let found = solve_from_weights(case, &[]).table("out/history.csv");
        let expected = Table::read(file(case, "adam_losses.csv"));
        assert_close(&found.numbers("loss"), &expected.numbers("loss"), TOLERANCE);
    }
}

//! `--weights` with a PyTorch state dict keeps its function, or says why it cannot.

use crate::reference::{CASES, TOLERANCE, file};
use crate::support::{Scratch, Table, assert_close, assert_warns, sets};

fn start(scratch: &Scratch, problem: &str, case: &str, overrides: &[&str]) -> serde_json::Value {
    let weights = file(case, "weights.safetensors");
    let arguments = ["solve", problem, "--weights", &weights, "--out", "out", "--json"];
    scratch.run(&[&arguments[..], &sets(&["training.stages=[]"]), &sets(overrides)].concat()).json()
}

#[test]
fn scaled_inputs_and_a_scaled_output_leave_the_function_as_it_was() {
    for case in CASES {
        let scratch = Scratch::new();
        let summary =
            start(&scratch, &file(case, "problem.toml"), case, &["network.inputs=scaled"]);
        assert!(!summary["warnings"].to_string().contains("state dict"), "{summary:#}");
        let found = scratch.eval(["--at", &file(case, "points.csv")], &["u", "u_x"]);
        let expected = Table::read(file(case, "values.csv"));
        for column in ["u", "u_x"] {
            assert_close(&found.numbers(column), &expected.numbers(column), TOLERANCE);
        }
    }
}

#[test]
fn so_do_other_units_and_a_range_far_from_zero() {
    let [raw, scaled] = ["raw", "scaled"].map(|inputs| {
        let scratch = Scratch::new();
        scratch.write("p.toml", "equation = 'u_xx = 1e3*m'\nparameters.m = [2, 3]\ndomain.x = [-7, -4]\nconditions.boundary = 'u = 0'");
        start(&scratch, "p.toml", "plate", &[&format!("network.inputs={inputs}")]);
        scratch.eval(["--grid", "5"], &["u"]).numbers("u")
    });
    assert_close(&scaled, &raw, TOLERANCE);
}

#[test]
fn a_feature_that_cannot_be_undone_is_named() {
    let cases = [
        ("parameters.m = [0.1, 10]\nconditions.boundary = 'u = 0'", "log(", "network.inputs=raw"),
        ("conditions = { 'x = 0' = 'u_x = 0', 'x = 1' = 'u = 0' }", "x*x*x", "trained on those"),
    ];
    for (rest, feature, fix) in cases {
        let scratch = Scratch::new();
        scratch.write("p.toml", format!("equation = 'u_xx = 1'\ndomain.x = [0, 1]\n{rest}"));
        let summary = start(&scratch, "p.toml", "plate", &[]);
        ["input 2 is", feature, fix].iter().for_each(|words| assert_warns(&summary, words));
    }
}

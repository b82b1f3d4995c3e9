//! The same bytes for any thread count and any SIMD path.

use crate::support::{Scratch, example, sets, simd_paths};

const SAME_FILES: [&str; 5] =
    ["model.safetensors", "solution.csv", "history.csv", "report.html", "run.json"];

fn assert_same_everywhere(problem: &str, overrides: &[&str]) {
    let paths = simd_paths();
    assert_eq!(paths[0], "scalar");
    let by_threads = ["1", "2", "5"].map(|threads| (threads, ""));
    let mut expected = None;
    for (threads, path) in by_threads.into_iter().chain(paths.iter().map(|path| ("3", &**path))) {
        let scratch = Scratch::new();
        let mut command =
            scratch.command(&["solve", problem, "--out", "out", "--threads", threads]);
        command.args(sets(overrides)).env("HCPINN_ISA", path).output().unwrap();
        let found = SAME_FILES.map(|name| scratch.bytes(&format!("out/{name}")));
        assert!(*expected.get_or_insert(found.clone()) == found, "{threads} threads, `{path}`");
    }
}

#[test]
fn the_default_solver_gives_the_same_bytes_everywhere() {
    assert_same_everywhere(&example("convection2d"), &[]);
}

#[test]
fn every_optimizer_gives_the_same_bytes_everywhere() {
    let stages = "training.stages=[{optimizer='sgd',steps=3},{optimizer='adam',steps=10},\
                  {optimizer='lbfgs',steps=5},{optimizer='lm',steps=2},{optimizer='banded',steps=1}]";
    for precision in ["training.precision=f32", "training.precision=f64"] {
        let settings = [stages, precision, "network.hidden=[70,45]", "training.points=210"];
        assert_same_everywhere(&example("heat"), &settings);
    }
}

#[test]
fn the_seed_changes_the_model_and_exact_does_not() {
    let scratch = Scratch::new();
    let history = |overrides: &[&str]| {
        scratch.solve(&example("catenary"), overrides);
        scratch.text("out/history.csv")
    };
    assert_ne!(history(&[]), history(&["training.seed=1"]));
    assert_eq!(history(&[]), history(&["exact=x"]));
}

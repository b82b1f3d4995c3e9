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

#[test]
fn each_method_in_time_gives_the_same_model_on_any_threads_and_any_simd_path() {
    let cases = [
        ("finite volumes", "equation = 'u_t = diff(if(u > 0.5, 1, 0.1)*u_x, x)'\ndomain = { x = [0, 1], t = [0, 0.1] }
            conditions = { 't = 0' = 'u = cos(pi*x)', boundary = 'u_x = 0' }"),
        ("finite volumes", "equation = 'u_t + u*u_x = 0'\ndomain = { x = [0, 1], t = [0, 0.1] }
            conditions = { 't = 0' = 'u = if(x < 0.5, 1, 0)', 'x = 0' = 'u = 1' }"),
        ("Fourier", "equation = 'u_t = 0.01*laplacian(u) - u^3'\ndomain = { x = [0, 1], y = [0, 1], t = [0, 0.1] }
            conditions = { 't = 0' = 'u = sin(16*pi*x)*cos(16*pi*y)', periodic = ['x', 'y'] }"),
        ("hybrid", "equation = 'u_t = laplacian(u)'\ndomain = { x = [0, 1], y = [0, 1], t = [0, 0.1] }
            regions = { low = {}, high.inside = 'y > 0.4' }
            conditions = { 't = 0' = 'u = x*y', 'low | high' = '-u_n = jump(u)', boundary = 'u_n = -u^3' }"),
    ];
    let paths = crate::support::simd_paths();
    for (method, text) in cases {
        let scratch = Scratch::new();
        scratch.write("p.toml", format!("training.tolerance = 1e-3\n{text}"));
        let model = |threads: &str, simd_path: &str| {
            let mut call = scratch.command(&[
                "solve",
                "p.toml",
                "--out",
                "out",
                "--effort=0.03",
                "--threads",
                threads,
            ]);
            call.env("HCPINN_ISA", simd_path).output().unwrap();
            assert!(
                scratch.json("out/summary.json")["method"].to_string().contains(method),
                "{text}"
            );
            scratch.bytes("out/model.safetensors")
        };
        let expected = model("1", "");
        assert!(paths.iter().all(|simd_path| model("3", simd_path) == expected), "{text}");
    }
}

//! What an output folder holds, and whose it is.

use crate::signals::{start_endless, stop};
use crate::support::{Scratch, example};

#[test]
fn solve_writes_every_file_and_says_where() {
    let scratch = Scratch::new();
    let printed = scratch.run(&["solve", &example("poisson1d")]).exits(0);
    assert!(printed.stdout.starts_with("converged") && printed.stderr.is_empty());
    assert!(printed.stdout.contains("out/poisson1d-solve/report.html"));
    let files = [
        "history.csv",
        "input.toml",
        "model.safetensors",
        "report.html",
        "run.json",
        "solution.csv",
        "summary.json",
    ];
    assert_eq!(scratch.list("out/poisson1d-solve"), files);

    let bytes = scratch.bytes("out/poisson1d-solve/model.safetensors");
    let model = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(model.tensor("layers.0.weight").unwrap().shape(), [20, 1]);
    assert_eq!(scratch.run(&["solve", &example("poisson1d"), "--quiet"]).exits(0).stdout, "");
}

#[test]
fn a_user_s_file_is_never_replaced() {
    for name in ["out/solution.csv", "out/run.json"] {
        let scratch = Scratch::new();
        scratch.write(name, "mine");
        scratch
            .run(&["solve", &example("poisson1d"), "--out", "out"])
            .exits(2)
            .says("not written by hcpinn");
        assert_eq!((scratch.text(name), scratch.list("out").len()), ("mine".into(), 1));
    }
}

#[test]
fn another_command_s_folder_and_a_locked_one_are_refused() {
    let scratch = Scratch::new();
    let problem = example("poisson1d");
    scratch.write("other/run.json", r#"{ "format": 1, "command": "kernel" }"#);
    scratch.run(&["solve", &problem, "--out", "other"]).exits(2).says("`hcpinn kernel`");
    let first = start_endless(&scratch, &[]);
    let second = scratch.run(&["solve", &problem, "--out", "out"]);
    stop(first, "KILL");
    second.exits(3).says("another run");
    scratch.run(&["solve", &problem, "--out", "out"]).exits(0);
}

#[test]
fn a_report_keeps_users_text_as_text_and_needs_no_network() {
    let scratch = Scratch::new();
    scratch.write("<script>.toml", std::fs::read(example("diffusion2d")).unwrap());
    scratch.solve("<script>.toml", &["training.stages=[]"]);
    let report = scratch.text("out/report.html");
    assert!(report.contains("&lt;script&gt;") && !report.contains("<script"));
    assert!(!report.contains("http") && !report.contains("NaN"));
    assert_eq!(report.matches("<svg").count(), 4);
}

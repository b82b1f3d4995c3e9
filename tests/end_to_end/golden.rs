//! Hashes of each optimizer's result and of the kernels, which no build or machine may change.

use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, Scratch, assert_current, build, example, sets, simd_paths};

const OPTIMIZERS: [(&str, usize); 5] =
    [("sgd", 5), ("adam", 10), ("lbfgs", 8), ("lm", 4), ("banded", 2)];

/// Large enough for several blocks, tiles and tasks, and small enough for a debug build.
fn hashes(binary: &Path, threads: &str, path: &str) -> String {
    let scratch = Scratch::new();
    let mut lines = String::new();
    let mut record = |label: &str, command: &str, overrides: &[&str], files: &[&str]| {
        let mut call = Command::new(binary);
        call.args([command, &example("heat"), "--out", command, "--threads", threads])
            .current_dir(scratch.path(""));
        call.args(sets(&["network.hidden=[13,9]", "training.points=72"])).args(sets(overrides));
        let output = call.env("HCPINN_ISA", path).output().unwrap();
        assert!(
            matches!(output.status.code(), Some(0 | 1)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let manifest = scratch.json(&format!("{command}/run.json"));
        files.iter().for_each(|&file| {
            lines += &format!("{} {label} {file}\n", manifest["outputs"][file].as_str().unwrap())
        });
    };
    for precision in ["f32", "f64"] {
        for (optimizer, steps) in OPTIMIZERS {
            let stages = format!("training.stages=[{{optimizer='{optimizer}',steps={steps}}}]");
            record(
                &format!("{optimizer} {precision}"),
                "solve",
                &[&stages, &format!("training.precision={precision}")],
                &["history.csv", "model.safetensors"],
            );
        }
    }
    record("kernel", "kernel", &[], &["kn.csv", "kt.csv", "kr.csv", "spectrum.csv"]);
    lines
}

#[test]
fn the_golden_hashes_hold_for_every_thread_count_simd_path_and_build() {
    let expected = hashes(&BINARY, "2", "");
    assert_current("tests/golden.txt", expected.as_bytes());
    for threads in ["1", "5"] {
        assert_eq!(hashes(&BINARY, threads, ""), expected, "{threads} threads");
    }
    for path in simd_paths() {
        assert_eq!(hashes(&BINARY, "3", &path), expected, "{path}");
    }
    assert_eq!(hashes(&build("dev"), "1", ""), expected, "the debug build");
}

//! Hashes of results on one network and on tiles, which no build or machine may change.

use std::path::Path;
use std::process::Command;

use safetensors::SafeTensors;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::renew::assert_current;
use crate::support::{BINARY, Finished, Scratch, debug_binary, example, path, sets, simd_paths};

const OPTIMIZERS: [(&str, usize); 5] =
    [("sgd", 5), ("adam", 10), ("lbfgs", 8), ("lm", 4), ("banded", 2)];

/// Small problems that between them take each path through the tiles.
const ON_TILES: [(&str, &str); 17] = [
    ("steady", "tests/reference/hard/thin_layer"),
    ("nonlinear", "examples/blasius"),
    ("materials", "examples/wall"),
    ("plate", "tests/golden/plate"),
    ("curve", "tests/golden/hole"),
    ("part", "tests/golden/part"),
    ("time", "tests/golden/burgers"),
    ("system", "examples/predator_prey"),
    ("ranges", "tests/golden/ranges"),
    ("modes", "tests/reference/hard/convected_modes"),
    ("integral", "examples/memory"),
    ("fit", "tests/golden/fit"),
    ("signals", "tests/golden/signals"),
    ("device", "tests/golden/device"),
    ("designs", "tests/golden/designs"),
    ("family", "tests/golden/family"),
    ("path", "tests/golden/path"),
];

/// What must not change any bits.
struct Setting<'a> {
    binary: &'a Path,
    threads: &'a str,
    simd_path: &'a str,
}

impl Setting<'_> {
    /// Runs the command, and returns a folder with its files in `out`.
    fn run(&self, arguments: &[&str]) -> Scratch {
        let scratch = Scratch::new();
        let mut call = Command::new(self.binary);
        call.args(arguments).args(["--out", "out", "--threads", self.threads]);
        call.env("HCPINN_ISA", self.simd_path).current_dir(scratch.path(""));
        let finished = Finished::from(call.output().unwrap());
        assert!(matches!(finished.code, Some(0 | 1)), "{}", finished.stderr);
        scratch
    }
}

/// Large enough for several blocks and tasks, and small enough for a debug build.
fn network_hashes(setting: &Setting) -> String {
    let mut lines = String::new();
    let mut record = |label: &str, command: &str, overrides: &[&str], files: &[&str]| {
        let size = sets(&["network.hidden=[13,9]", "training.points=72"]);
        let problem = example("heat");
        let scratch = setting.run(&[vec![command, &problem], size, sets(overrides)].concat());
        let manifest = scratch.json("out/run.json");
        for &file in files {
            lines += &format!("{} {label} {file}\n", manifest["outputs"][file].as_str().unwrap());
        }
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

/// Only numbers are hashed, so that a reworded warning moves nothing.
fn tile_hashes(setting: &Setting) -> String {
    let mut lines = String::new();
    for (label, problem) in ON_TILES {
        let scratch = setting.run(&["solve", &path(&format!("{problem}.toml"))]);
        let mut summary = scratch.json("out/summary.json");
        // These have no tiles. They stop early to be quick, as does the moving source.
        let is_reduced = ["device", "designs", "family"].contains(&label);
        assert_eq!(
            summary["verdict"],
            if is_reduced || label == "path" { "approximate" } else { "converged" },
            "{label}"
        );
        summary["seconds"].take();
        let model = scratch.bytes("out/model.safetensors");
        let mut tensors = SafeTensors::deserialize(&model).unwrap().tensors();
        assert!(
            is_reduced || tensors.iter().any(|(name, _)| name == "bounds"),
            "{label} is not on tiles"
        );
        tensors.sort_by_key(|(name, _)| name.clone());
        let weights = tensors.iter().flat_map(|(_, tensor)| tensor.data()).copied().collect();
        // The modes of a response to signals are in the model's header.
        let (_, header) = SafeTensors::read_metadata(&model).unwrap();
        let header = serde_json::from_str(&header.metadata().as_ref().unwrap()["hcpinn"]).unwrap();
        let stated = [header, summary].into_iter().flat_map(|json| numbers(&json));
        let stated = Vec::from_iter(stated.flat_map(f64::to_le_bytes));
        for (part, bytes) in [("weights", weights), ("numbers", stated)] {
            let hash = Sha256::digest(bytes).into_iter().map(|byte| format!("{byte:02x}"));
            lines += &format!("{} {label} {part}\n", String::from_iter(hash));
        }
    }
    lines
}

fn numbers(json: &Json) -> Vec<f64> {
    match json {
        Json::Array(items) => items.iter().flat_map(numbers).collect(),
        Json::Object(fields) => fields.values().flat_map(numbers).collect(),
        _ => Vec::from_iter(json.as_f64()),
    }
}

fn assert_same_everywhere(file: &str, hashes: fn(&Setting) -> String) {
    let usual = Setting { binary: &BINARY, threads: "2", simd_path: "" };
    let expected = hashes(&usual);
    assert_current(file, expected.as_bytes());
    for threads in ["1", "5"] {
        assert_eq!(hashes(&Setting { threads, ..usual }), expected, "{threads} threads");
    }
    for simd_path in &simd_paths() {
        assert_eq!(hashes(&Setting { threads: "3", simd_path, ..usual }), expected, "{simd_path}");
    }
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn a_debug_build_gives_the_same_hashes_and_nothing_overflows() {
    let debug = Setting { binary: &debug_binary(), threads: "2", simd_path: "" };
    let pinned = |file| std::fs::read_to_string(path(file)).unwrap();
    assert_eq!(network_hashes(&debug), pinned("tests/golden/network.txt"));
    assert_eq!(tile_hashes(&debug), pinned("tests/golden/tiles.txt"));
}

#[test]
fn a_network_s_golden_hashes_hold_for_every_thread_count_and_simd_path() {
    assert_same_everywhere("tests/golden/network.txt", network_hashes);
}

#[test]
fn the_tiles_golden_hashes_hold_for_every_thread_count_and_simd_path() {
    assert_same_everywhere("tests/golden/tiles.txt", tile_hashes);
}

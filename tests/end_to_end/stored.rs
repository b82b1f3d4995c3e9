//! What an earlier release stored still opens. The fixtures are never written again.

use crate::support::{Scratch, path};

fn fixture(name: &str) -> String {
    path(&format!("tests/stored/{name}"))
}

#[test]
fn a_model_in_format_1_gives_the_same_bits() {
    let (model, values) = (fixture("model-1/model.safetensors"), fixture("model-1/values.csv"));
    let columns = ["--column", "u", "--column", "u_xy", "--column", "residual"];
    let printed = Scratch::new().run(&[&["eval", &model, "--grid", "4"], &columns[..]].concat());
    assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
}

#[test]
fn a_system_with_a_range_and_a_fitted_value_in_format_1_gives_the_same_bits() {
    let (model, values) = (fixture("model-1/system.safetensors"), fixture("model-1/system.csv"));
    let printed = Scratch::new().run(&[
        "eval", &model, "--grid", "3", "--column", "u", "--column", "v_m", "--column", "k",
        "--column", "residual",
    ]);
    assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
}

#[test]
fn a_model_from_a_later_release_says_so() {
    let scratch = Scratch::new();
    let mut bytes = std::fs::read(fixture("model-1/model.safetensors")).unwrap();
    let mark = br#"format\":1"#;
    let at = bytes.windows(mark.len()).position(|window| window == mark).unwrap();
    bytes[at + mark.len() - 1] = b'9';
    scratch.write("later", bytes);
    scratch.run(&["eval", "later", "--grid", "2"]).exits(2).says("format 9").says("newer hcpinn");
}

#[test]
fn a_sweep_in_format_1_resumes_with_nothing_to_repeat() {
    let scratch = Scratch::new();
    let copied = std::process::Command::new("cp")
        .args(["-R", &fixture("sweep-1")])
        .arg(scratch.path("out"))
        .status();
    assert!(copied.unwrap().success());
    let stored = scratch.table("out/runs.csv");
    let resumed = scratch.run(&[
        "sweep",
        "out/input.toml",
        "--vary",
        "network.activation=tanh,relu",
        "--out",
        "out",
    ]);
    assert!(resumed.exits(0).stdout.contains("0 done now, 2 found finished"));
    let runs = scratch.table("out/runs.csv");
    stored.0[0].iter().for_each(|column| assert_eq!(runs.cells(column), stored.cells(column)));
}

#[test]
fn blobs_in_formats_1_to_3_give_the_same_bits() {
    for folder in ["blob-1", "blob-2", "blob-3"] {
        let mut room = hcpinn_core::StoredModel::<f32, 105, 60>::new();
        room.load(&std::fs::read(fixture(&format!("{folder}/model.bin"))).unwrap()).unwrap();
        for row in &crate::support::Table::read(fixture(&format!("{folder}/values.csv"))).0[1..] {
            let [x, t, u] = [0, 1, 2].map(|column| row[column].parse::<f32>().unwrap());
            assert_eq!(room.trial(0).unwrap().eval(&[x, t], &mut [0.0; 70]), Ok(u));
        }
    }
}

#[test]
fn models_in_format_3_give_the_same_bits() {
    let cases: [(&str, &[&str]); 3] = [
        ("modes", &["--mode", "2", "--column", "u", "--column", "E", "--column", "size"]),
        ("function", &["--column", "u_x", "--column", "k", "--column", "f(u)"]),
        ("growth", &["--column", "h", "--column", "h_x"]),
    ];
    for (name, columns) in cases {
        let model = fixture(&format!("model-3/{name}.safetensors"));
        let printed = Scratch::new().run(&[&["eval", &model, "--grid", "5"], columns].concat());
        assert_eq!(
            printed.exits(0).stdout,
            std::fs::read_to_string(fixture(&format!("model-3/{name}.csv"))).unwrap()
        );
    }
}

#[test]
fn a_model_with_signals_in_format_3_gives_the_same_bits() {
    let [model, log, values] =
        ["safetensors", "log.csv", "csv"].map(|end| fixture(&format!("model-3/signals.{end}")));
    let printed = Scratch::new().run(&["eval", &model, "--signals", &log]);
    assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
}

#[test]
fn a_model_in_format_4_gives_the_same_bits_and_its_warnings() {
    let [model, values] =
        ["model.safetensors", "values.csv"].map(|name| fixture(&format!("model-4/{name}")));
    let printed =
        Scratch::new().run(&["eval", &model, "--grid", "4", "--column", "u", "--column", "u_x"]);
    let printed = printed.exits(0).says("disagree at the corner x = 0.7, y = 0.3");
    assert_eq!(printed.stdout, std::fs::read_to_string(values).unwrap());
}

/// It rises by 0.5 from 293.15, and its stored error, 4.4e-12, is over its size.
#[test]
fn the_error_of_a_model_in_an_earlier_format_counts_against_its_range() {
    let model = fixture("model-1/kelvin.safetensors");
    let summary = Scratch::new().run(&["export", &model, "--to", "blob", "--json"]).exits(0).json();
    let error = summary["estimated_max_error"].as_f64().unwrap();
    assert!((2.5e-9..2.7e-9).contains(&error), "{error}");
}

#[test]
fn a_model_in_format_4_with_a_range_in_pieces_gives_the_same_bits() {
    let (model, values) = (fixture("model-4/pieces.safetensors"), fixture("model-4/pieces.csv"));
    let printed = Scratch::new().run(&[
        "eval",
        &model,
        "--grid",
        "x=3,a=6,b=2",
        "--column",
        "u",
        "--column",
        "u_a",
    ]);
    assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
}

#[test]
fn a_model_in_format_4_on_hybrid_elements_gives_the_same_bits() {
    let (model, values) = (fixture("model-4/hybrid.safetensors"), fixture("model-4/hybrid.csv"));
    let printed =
        Scratch::new().run(&["eval", &model, "--grid", "4", "--column", "u", "--column", "u_x"]);
    assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
}

#[test]
fn models_on_meshes_in_format_5_give_the_same_bits() {
    for name in ["plane", "solid"] {
        let [model, values] =
            ["safetensors", "csv"].map(|end| fixture(&format!("model-5/{name}.{end}")));
        let columns = ["--column", "u", "--column", "k*u_x"];
        let printed =
            Scratch::new().run(&[&["eval", &model, "--grid", "6"], &columns[..]].concat());
        assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
    }
}

#[test]
fn models_in_time_in_format_6_give_the_same_bits() {
    for name in ["part", "front", "periodic"] {
        let [model, values] =
            ["safetensors", "csv"].map(|end| fixture(&format!("model-6/{name}.{end}")));
        let columns = ["--column", "u", "--column", "u_x", "--column", "u_t"];
        let printed =
            Scratch::new().run(&[&["eval", &model, "--grid", "4"], &columns[..]].concat());
        assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
    }
}

/// A device's steps in time may change, within their tolerance.
#[test]
fn a_device_and_many_designs_in_format_7_give_their_values() {
    let log = fixture("model-7/device.log.csv");
    let cases: [(&str, &[&str], f64); 2] = [
        ("device", &["--signals", &log], 1e-6),
        ("designs", &["--grid", "4", "--column", "heat", "--column", "best"], 0.0),
    ];
    for (name, flags, tolerance) in cases {
        let [model, values] =
            ["safetensors", "csv"].map(|end| fixture(&format!("model-7/{name}.{end}")));
        let found = Scratch::new().run(&[&["eval", &model], flags].concat()).table();
        let expected = crate::support::Table::read(values);
        for name in &expected.0[0] {
            crate::support::assert_close(&found.numbers(name), &expected.numbers(name), tolerance);
        }
    }
}

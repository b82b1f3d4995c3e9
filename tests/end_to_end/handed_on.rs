//! Exports for other tools: a state space, an FMU, and projects. Each is opened or built by that tool.

use std::fs;

use crate::chip::call;
use crate::devices::{BLOWN, blown, follow, solved};
use crate::export::MODEL;
use crate::support::{Scratch, Table, assert_close, example, number, path};

/// What `tests/simulate.py` makes of a file and log.csv.
fn simulated(scratch: &Scratch, file: &str) -> Table {
    Table::parse(
        &call(
            scratch,
            &path("target/python-tools/bin/python"),
            &[&path("tests/simulate.py"), file, "log.csv"],
        )
        .stdout,
    )
}

fn export(scratch: &Scratch, flags: &[&str]) -> serde_json::Value {
    scratch.run(&[&["export", MODEL, "--out", "made", "--json"], flags].concat()).exits(0).json()
}

#[test]
fn a_step_may_be_longer_than_the_whole_range_of_time() {
    let scratch = Scratch::new();
    scratch.solve(&example("cell"), &[]);
    let summary = export(&scratch, &["--to", "state-space", "--step", "50000"]);
    assert!(number(&summary["total_error"]) < 1e-3, "{summary:#}");
}

#[test]
fn python_control_follows_the_cell_s_matrices() {
    let scratch = Scratch::new();
    scratch.solve(&example("cell"), &[]);
    let expected = follow(&scratch, &fs::read_to_string(path("examples/cell.csv")).unwrap(), &[]);
    for step in [&[][..], &["--step", "5"]] {
        let summary = export(&scratch, &[&["--to", "state-space"], step].concat());
        assert!(
            number(&summary["states"]) <= 14.0 && number(&summary["total_error"]) < 1e-3,
            "{summary:#}"
        );
        let found = simulated(&scratch, "made/model.json");
        for name in ["core", "skin"] {
            let errors = found
                .numbers(name)
                .into_iter()
                .zip(expected.numbers(name))
                .skip(1)
                .map(|(a, b)| (a - b).abs());
            assert!(
                errors.fold(0.0, f64::max) <= number(&summary["output_errors"][name]),
                "{name}: {summary:#}"
            );
        }
    }
}

#[test]
fn a_nonlinear_model_is_linearised_about_its_settled_state() {
    let scratch = solved(BLOWN);
    let summary =
        export(&scratch, &["--to", "state-space", "--at", "power=15,fan=0.5", "--at", "air=10"]);
    assert!(summary["linearised"] == true && summary["total_error"].is_null(), "{summary:#}");
    let found = scratch.json("made/model.json");
    let gain = |signal: usize| {
        -number(&found["C"][0][0]) * number(&found["B"][0][signal]) / number(&found["A"][0][0])
    };
    assert_close(&[number(&found["A"][0][0])], &[-1.5 / 50.0], 1e-8);
    assert_close(
        &[number(&found["output_offsets"][0]), gain(0), gain(1), gain(2)],
        &[20.0, 1.0 / 1.5, -30.0 / 2.25, 1.0],
        1e-7,
    );
    let refused = |flags: &[&str], words| {
        scratch.run(&[&["export", MODEL], flags].concat()).exits(2).says(words)
    };
    refused(&["--to", "state-space", "--at", "fam=1"], "did you mean `fan`?");
    refused(&["--to", "state-space", "--at", "fan=2"], "outside its range");
    refused(&["--to", "state-space", "--max-error", "1e-3"], "right only near its offsets");
    refused(&["--to", "c", "--step", "1", "--at", "fan=1"], "only a state space");
}

#[test]
fn fmpy_validates_and_simulates_the_fmu() {
    let scratch = solved(&format!("sensors.probe = {{ reads = 'T', noise = 0.1 }}\n{BLOWN}"));
    export(&scratch, &["--to", "fmu", "--max-error", "1e-5"]);
    scratch.write("log.csv", "t,power,fan,air\n0,30,0,40\n7,5,1,0\n14,0,0,0\n");
    let first = blown(20.0, 7.0, [30.0, 0.0, 40.0]);
    assert_close(
        &simulated(&scratch, "made/model.fmu").numbers("T"),
        &[20.0, first, blown(first, 7.0, [5.0, 1.0, 0.0])],
        3e-5,
    );

    // With no compiler it has only the sources, and is the same export.
    let verified = scratch.command(&["verify", "made"]).env("CC", "no-such-compiler").output();
    assert!(verified.unwrap().status.success());
}

#[test]
fn each_kind_of_project_builds() {
    let scratch = solved(BLOWN);
    let project = |to, kind| {
        scratch.run(&[
            "export",
            MODEL,
            "--to",
            to,
            "--project",
            kind,
            "--step",
            "2",
            "--name",
            "test",
            "--out",
            &format!("{kind}/test"),
        ])
    };
    for (to, kind) in [("c", "cmake"), ("c", "arduino"), ("rust", "cargo")] {
        project(to, kind).exits(0);
    }
    project("rust", "cmake").exits(2).says("use `--to c`");
    scratch.run(&["verify", "cargo/test"]).exits(0);

    let cmake = path("target/python-tools/bin/cmake");
    scratch.write(
        "cmake/main.c",
        "#include \"test.h\"\nint main(void) { return !test_self_test(); }\n",
    );
    scratch.write("cmake/CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_subdirectory(test)\nadd_executable(app main.c)\ntarget_link_libraries(app test::test)\n");
    call(&scratch, &cmake, &["-S", "cmake", "-B", "built"]);
    call(&scratch, &cmake, &["--build", "built"]);
    call(&scratch, scratch.path("built/app").to_str().unwrap(), &[]);

    scratch.write(
        "sketch/sketch.ino",
        "#include <test.h>\nvoid setup() { digitalWrite(13, test_self_test()); }\nvoid loop() {}\n",
    );
    fs::create_dir(scratch.path("uno")).unwrap();
    let uno = scratch.path("uno");
    let flags = "-compile -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder -tools /usr/bin -fqbn arduino:avr:uno -libraries arduino -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=9 -build-path";
    call(
        &scratch,
        "arduino-builder",
        &Vec::from_iter(flags.split(' ').chain([uno.to_str().unwrap(), "sketch/sketch.ino"])),
    );
    assert!(call(&scratch, "avr-nm", &["uno/sketch.ino.elf"]).stdout.contains("test_golden"));

    scratch.write("app/src/main.rs", "fn main() { assert!(model::self_test()); }\n");
    scratch.write("app/Cargo.toml", "package = { name = 'app', edition = '2021' }\ndependencies.model = { package = 'test', path = '../cargo/test' }\n[workspace]\n");
    call(
        &scratch,
        env!("CARGO"),
        &["run", "--offline", "--manifest-path", "app/Cargo.toml", "--target-dir", "app/target"],
    );
}

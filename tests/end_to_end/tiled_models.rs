//! All that takes a model works on one that is on tiles.

use std::fs;

use crate::hard::hard;
use crate::support::{Scratch, assert_close, assert_converged, example, number, path, simd_paths};

/// Two materials in series, where the second's conductivity is m.
const LAYERS: &str = "equation = 'diff(if(x < 0.5, 1, m)*u_x, x) = 0'\nexact = '2*(m*min(x, 0.5) + max(x - 0.5, 0))/(1 + m)'
    domain.x = [0, 1]\nconditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 1' }\n";

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn tiles_give_the_same_bits_on_any_threads_and_any_simd_path() {
    let scratch = Scratch::new();
    for (problem, is_split) in [
        (example("memory"), false),
        (example("hidden_conductivity"), false),
        (hard("quantum_well"), true),
        (hard("inclusion"), true),
        (example("burgers"), true),
    ] {
        let solve = |threads: &str, simd: &str| {
            let arguments = [
                "solve",
                &problem,
                "--out",
                "out",
                "--threads",
                threads,
                "--set",
                "training.tolerance=1e-2",
            ];
            assert!(
                scratch
                    .command(&arguments)
                    .env("HCPINN_ISA", simd)
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            scratch.bytes("out/model.safetensors")
        };
        let expected = solve("1", "");
        assert_eq!(number(&scratch.json("out/summary.json")["tiles"]) > 1.0, is_split, "{problem}");
        assert!(simd_paths().iter().all(|simd| solve("3", simd) == expected), "{problem}");
    }
    scratch.run(&["verify", "out"]).exits(0);
    assert!(scratch.text("out/report.html").contains("residual, with the tiles"));
}

#[test]
fn the_summary_names_the_method() {
    let scratch = Scratch::new();
    for (name, method) in [
        ("poisson1d", "hard-constrained network"),
        ("oscillator", "least-squares spectral elements"),
        ("cell", "least-squares spectral elements with a rational fit in frequency"),
    ] {
        assert_eq!(scratch.solve(&example(name), &[])["method"], method);
    }
}

#[test]
fn tiles_that_only_saved_work_still_give_the_trained_network() {
    let (scratch, heat) = (Scratch::new(), example("heat"));
    let model = "out/model.safetensors";
    let blob = |overrides: &[&str], method: &str| {
        assert_eq!(scratch.solve(&heat, overrides)["method"], method);
        scratch.run(&["export", model, "--to", "blob", "--out", "chip"]).exits(0);
        scratch.bytes("chip/model.bin")
    };
    let of_network = blob(&["training.seed=0"], "hard-constrained network");
    assert!(blob(&[], "least-squares spectral elements") == of_network);
    let untrained = "training.stages=[]";
    scratch.run(&["solve", &heat, "--weights", model, "--set", untrained, "--out", "on"]).exits(0);
    assert!(number(&scratch.json("on/summary.json")["relative_l2_error"]) < 1e-12);
}

#[test]
fn conditions_hold_to_rounding_however_rough_the_tiles_are() {
    let slab = "equation = 'u_t = diff(if(x < 0.3, 1, 4)*u_x, x)'\ndomain = { x = [0, 1], t = [0, 1] }
        conditions = { 'x = 0' = 'u = 1 + sin(9*t)', 'x = 1' = 'u_x = 1 - u^4', 't = 0' = 'u = 1' }";
    let scratch = Scratch::new();
    let errors = |text: &str| {
        let summary = scratch.solve_text(text, &["training.tolerance=0.1"]);
        ["estimated_error", "condition_error"].map(|key| number(&summary[key]))
    };
    let [error, miss] = errors(&slab.replace("u^4", "u"));
    assert!(error > 1e-8 && miss < 1e-13, "{error}, {miss}");
    // In the tile at its corner with the start, a nonlinear one keeps a miss of the second order.
    let [error, miss] = errors(slab);
    assert!(error > 1e-8 && miss < error * error, "{error}, {miss}");
    scratch.write("at.csv", "x,t\n0,0.37\n1,0.61\n0.45,0\n");
    let columns = ["u - 1 - sin(9*t)", "u_x - 1 + u^4", "u - 1"];
    let table = scratch.eval(["--at", "at.csv"], &columns);
    assert!(
        columns.iter().enumerate().all(|(row, column)| table.numbers(column)[row].abs() < 1e-14),
        "{:?}",
        table.0
    );
}

#[test]
fn a_range_is_one_model_with_its_derivatives() {
    let scratch = Scratch::new();
    assert_converged(&scratch.solve_text(&format!("{LAYERS}parameters.m = [0.1, 10]"), &[]), 1e-10);
    scratch.write("at.csv", "x,m\n0.25,3\n");
    let table = scratch.eval(["--at", "at.csv"], &["u_m", "u_mm", "u_xmm"]);
    assert_close(
        &table.0[1][2..].iter().map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>(),
        &[1.0 / 32.0, -1.0 / 64.0, -1.0 / 16.0],
        1e-7,
    );
}

#[test]
fn a_material_is_fitted_to_data_with_the_standard_error_of_its_closed_form() {
    // With q = 2m/(1 + m), these say u = qx. Their errors are square to x, so q is 1.5 and m is 3.
    let scratch = Scratch::new();
    scratch.write("d.csv", "x,u\n0.1,0.152\n0.2,0.299\n0.3,0.45\n");
    let summary = scratch
        .solve_text(&format!("data = 'd.csv'\n{LAYERS}parameters.m = {{ guess = 0.4 }}"), &[]);
    assert_converged(&summary, 1e-12);
    let fit = &summary["fitted"]["m"];
    assert_close(&[number(&fit["value"])], &[3.0], 1e-7);
    assert_close(&[number(&fit["standard_error"])], &[8.0 * (5e-6f64 / 2.0 / 0.14).sqrt()], 1e-3);
}

#[test]
fn a_sweep_uses_tiles_unless_it_is_told_not_to_adapt() {
    let scratch = Scratch::new();
    scratch.write("p.toml", format!("{LAYERS}parameters.m = 2"));
    scratch.run(&["sweep", "p.toml", "--vary", "parameters.m=2,5", "--out", "out"]).exits(0);
    assert_eq!(scratch.table("out/runs.csv").cells("tiles"), ["2", "2"]);
    let run = scratch.list("out").into_iter().find(|name| name.starts_with("run-")).unwrap();
    scratch.run(&["verify", &format!("out/{run}")]).exits(0);
    scratch
        .run(&["sweep", "p.toml", "--vary", "parameters.m=2,5", "--set", "training.adapt=false"])
        .exits(2)
        .says("across a jump");
}

#[test]
fn tiles_export_through_a_fitted_network_whose_error_is_stated() {
    let scratch = Scratch::new();
    scratch.solve(&hard("cantilever"), &[]);
    let export = [
        "export",
        "out/model.safetensors",
        "--to",
        "c",
        "--out",
        "c",
        "--json",
        "--max-error",
        "1e-5",
    ];
    let stated = number(&scratch.run(&export).exits(0).json()["max_error"]);
    let [single, double] = ["f32", "f64"].map(|precision| {
        scratch
            .run(&["eval", "out/model.safetensors", "--grid", "200", "--precision", precision])
            .table()
            .numbers("w")
    });
    assert!(stated > 0.0 && single != double);
    assert_close(&single, &double, 2.0 * stated);
}

#[test]
fn a_model_in_format_2_gives_the_same_bits_and_a_damaged_one_is_refused() {
    let scratch = Scratch::new();
    let model = path("tests/stored/model-2/model.safetensors");
    let printed = scratch.run(&[
        "eval", &model, "--grid", "4", "--column", "u", "--column", "u_xy", "--column", "u_m",
    ]);
    // The stored values are wrong at these points, where a condition was built in from beyond the interface.
    let right_values = [
        ("0,0.6666666666666666,", 0.817787),
        ("0.3333333333333333,0.6666666666666666,", 0.792755),
        ("0.6666666666666666,0,", 0.374811),
        ("0.6666666666666666,0.3333333333333333,", 0.437881),
        ("0.6666666666666666,0.6666666666666666,", 0.656024),
    ];
    let stored = fs::read_to_string(path("tests/stored/model-2/values.csv")).unwrap();
    let printed = &printed.exits(0).stdout;
    assert_eq!(printed.lines().count(), stored.lines().count());
    for (row, stored) in printed.lines().zip(stored.lines()) {
        match right_values.iter().find(|(point, _)| row.starts_with(point)) {
            Some((_, at_one)) => {
                let cells = Vec::from_iter(row.split(',').map(|cell| cell.parse::<f64>().unwrap()));
                assert!((cells[3] / cells[2] - at_one).abs() < 1e-4, "{row}");
            }
            None => assert_eq!(row, stored),
        }
    }

    let whole = fs::read(&model).unwrap();
    let (header, tensors) = safetensors::SafeTensors::read_metadata(&whole).unwrap();
    let nodes = 8 + header + tensors.info("nodes").unwrap().data_offsets.0;
    // The root's axis, and its link to the high half.
    for (place, value) in [(0, 7.0), (2, 0.0), (2, 1e9), (1, f64::NAN)] {
        let mut bytes = whole.clone();
        bytes[nodes + 8 * place..][..8].copy_from_slice(&f64::to_le_bytes(value));
        scratch.write("damaged", bytes);
        scratch.run(&["eval", "damaged", "--grid", "2"]).exits(2).says("its tiles are damaged");
    }
}

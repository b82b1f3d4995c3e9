//! An export states the solution's error beside its own, and `--max-error` bounds their sum.

use libm::cosh;
use safetensors::SafeTensors;

use crate::export::{ALLOW, MODEL, export};
use crate::hard::hard;
use crate::support::{Finished, Scratch, assert_close, assert_warns, example, number, path};

fn cut_short(steps: usize) -> (Scratch, serde_json::Value) {
    let scratch = Scratch::new();
    let summary = scratch
        .solve(&example("fin"), &[&format!("training.stages=[{{optimizer='lm',steps={steps}}}]")]);
    (scratch, summary)
}

fn within(scratch: &Scratch, bound: f64) -> Finished {
    scratch.run(&[
        "export",
        MODEL,
        "--to",
        "c",
        "--out",
        "bound",
        "--max-error",
        &bound.to_string(),
    ])
}

#[test]
fn the_bound_is_on_the_sum_and_a_miss_writes_nothing() {
    let (scratch, solved) = cut_short(4);
    let summary = export(&scratch, "c", &[]);
    let solution = number(&solved["estimated_max_error"]);
    let added = number(&summary["max_error"]);
    assert_eq!(number(&summary["total_error"]), solution + added);

    within(&scratch, 100.0 * added).exits(1).says("solve to more digits");
    within(&scratch, solution + added / 2.0).exits(1).says("--precision f64");
    assert!(!scratch.path("bound").exists());
    let printed = within(&scratch, solution + added).exits(0).stdout;
    assert!(
        printed.contains(&format!("{solution:.1e}")) && printed.contains(&format!("{added:.1e}"))
    );

    let good = scratch.bytes("bound/model.c");
    scratch.solve(&example("fin"), &["training.stages=[{optimizer='lm',steps=3}]"]);
    within(&scratch, added).exits(1).says("nothing was written");
    assert_eq!(scratch.bytes("bound/model.c"), good);
    scratch.run(&["verify", "bound"]).exits(0);
}

#[test]
fn a_failed_model_is_exported_only_if_allowed_and_meets_no_bound() {
    let (scratch, solved) = cut_short(1);
    assert!(solved["verdict"] == "failed" && number(&solved["estimated_max_error"]) < 1e3);
    scratch.run(&["export", MODEL, "--to", "c", "--out", "c"]).exits(1).says(ALLOW);
    assert!(!scratch.path("c").exists());
    scratch
        .run(&["eval", MODEL, "--grid", "2"])
        .exits(0)
        .says("warning: the model's verdict is `failed`");
    let summary = export(&scratch, "c", &[]);
    scratch.run(&["verify", "c"]).exits(0);
    assert_warns(&summary, "`failed`");
    assert!(
        summary["total_error"].is_null()
            && scratch.text("c/model.h").contains("failed: do not trust")
    );
    let bounded = ["export", MODEL, "--to", "c", "--out", "bound", "--max-error", "1e9", ALLOW];
    scratch.run(&bounded).exits(1).says("`failed` cannot meet");
    assert!(!scratch.path("bound").exists());
}

#[test]
fn each_source_is_headed_by_the_errors_the_verdict_the_hash_and_the_version() {
    let (scratch, solved) = cut_short(4);
    for (to, file) in [("c", "c/model.h"), ("c", "c/model.c"), ("rust", "rust/model.rs")] {
        let summary = export(&scratch, to, &[]);
        let errors = ["estimated_max_error", "max_error"]
            .map(|key| format!("{:.1e}", number(&summary[key])));
        let head = scratch.text(file).lines().take(8).collect::<String>();
        let hash = solved["model_sha256"].as_str().unwrap();
        for words in [&errors[0], &errors[1], "approximate", hash, env!("CARGO_PKG_VERSION")] {
            assert!(head.contains(words), "no `{words}` in {head}");
        }
    }
}

#[test]
fn a_model_with_no_verdict_is_judged_as_its_solve_would_have() {
    for steps in [1, 4, 40] {
        let (scratch, solved) = cut_short(steps);
        let bytes = scratch.bytes(MODEL);
        let mut metadata =
            SafeTensors::read_metadata(&bytes).unwrap().1.metadata().clone().unwrap();
        let mut facts: serde_json::Map<_, _> = serde_json::from_str(&metadata["hcpinn"]).unwrap();
        let keys = ["verdict", "estimated_error", "estimated_max_error"];
        keys.iter().for_each(|&key| assert!(facts.remove(key).is_some()));
        metadata.insert("hcpinn".into(), serde_json::to_string(&facts).unwrap());
        let tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
        scratch.write(MODEL, safetensors::serialize(tensors, Some(metadata)).unwrap());
        let summary = export(&scratch, "blob", &[]);
        keys.iter().for_each(|&key| assert_eq!(summary[key], solved[key], "{key}"));
    }
}

#[test]
fn so_is_each_model_that_an_earlier_release_stored() {
    for name in ["model", "system"] {
        let model = path(&format!("tests/stored/model-1/{name}.safetensors"));
        let summary =
            Scratch::new().run(&["export", &model, "--to", "c", "--json", ALLOW]).exits(0).json();
        assert!(
            summary["verdict"].is_string() && number(&summary["estimated_max_error"]) > 0.0,
            "{summary:#}"
        );
    }
}

#[test]
fn eval_and_export_repeat_the_warnings_of_the_solve() {
    let scratch = Scratch::new();
    let plate = "equation = 'laplacian(u) = 0'\ndomain = { x = [0, 0.7], y = [0, 0.3] }
        conditions = { boundary = 'u = 0', 'y = 0.3' = 'u = 1' }\ntraining.stages = [{ optimizer = 'lm', steps = 15 }]";
    let warning = scratch.solve_text(plate, &[])["warnings"][0].as_str().unwrap().to_owned();
    scratch.run(&["eval", MODEL, "--grid", "2"]).exits(0).says(&warning);
    let exported =
        scratch.run(&["export", MODEL, "--to", "c", "--out", "c"]).exits(0).says(&warning);
    // The jumps at its corners are no error of the export's.
    assert!(exported.stdout.contains("a corner where the solution jumps"));
    assert!(number(&scratch.json("c/summary.json")["max_error"]) < 2e-4);
}

/// Between the last column of `eval` and a function of its row.
fn largest_gap(
    scratch: &Scratch,
    points: [&str; 2],
    flags: &[&str],
    exact: impl Fn(&[f64]) -> f64,
) -> f64 {
    let table = scratch.run(&[&["eval", MODEL], &points[..], flags].concat()).table();
    let gap = |row: &Vec<String>| {
        let row = Vec::from_iter(row.iter().map(|cell| cell.parse::<f64>().unwrap()));
        (row[row.len() - 1] - exact(&row)).abs()
    };
    table.0[1..].iter().map(gap).max_by(f64::total_cmp).unwrap()
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn an_offset_hides_no_error_in_floats_or_in_integers() {
    let scratch = Scratch::new();
    scratch.solve(&hard("fin_in_kelvin"), &[]);
    let exact = |at: &[f64]| 293.15 + 0.5 * cosh(at[1] * (1.0 - at[0])) / cosh(at[1]);
    for (precision, bound, kelvin) in
        [("f32", "1e-3", 5e-4), ("fixed", "1e-3", 5e-4), ("f32", "u=0.01", 0.01)]
    {
        let flags = ["--smallest", "--max-error", bound, "--precision", precision];
        let stated = number(&export(&scratch, "c", &flags)["output_errors"]["u"]);
        let error = largest_gap(&scratch, ["--grid", "201"], &flags, exact);
        assert!(0.2 * kelvin < error && error <= stated && stated <= kelvin, "{error}, {stated}");
    }
    let bounded = |bound| {
        scratch.run(&["export", MODEL, "--to", "c", "--max-error", "1", "--max-error", bound])
    };
    bounded("u=1e-6").exits(1).says("above `--max-error u=1e-6`");
    bounded("v=1").exits(2).says("`v` is not exported");
    bounded("u=").exits(2).says("`core=0.05`");
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_spike_that_only_the_tiles_know_of_fails_the_export() {
    let scratch = Scratch::new();
    scratch.solve(&hard("spike"), &[]);
    within(&scratch, 1e-3).exits(1).says("near t = 6.137");
    scratch.run(&["export", MODEL, "--to", "blob"]).exits(1).says("near t = 6.137");
    scratch
        .run(&["eval", MODEL, "--at", "t=6.137", "--precision", "f32"])
        .exits(0)
        .says("is off by 1");
}

/// Each is 1 higher in a place a ten-millionth wide, which no even points land on.
#[test]
fn narrow_features_of_outputs_count_and_a_constant_has_no_range_to_count_against() {
    let scratch = Scratch::new();
    let text = "equation = 'u_x = m'\ndomain.x = [0, 1]\nconditions.'x = 0' = 'u = 0'\nparameters.m = [1, 3]
        [outputs]\npeak = 'm + exp(-((m - 2.137)/1e-7)^2)'\nwindow = 'm + if(abs(m - 2.137) < 1e-7, 1, 0)'
        in_u = 'm + exp(-((at(u, x = 1) - 2.137)/1e-7)^2)'\nconstant = '300*at(u, x = 1)/m'\nzero = 'at(u, x = 1) - m'";
    scratch.solve_text(text, &[]);
    let output = |name, bound| {
        export(&scratch, "c", &["--output", name, "--smallest", "--max-error", bound])
    };
    for name in ["peak", "window", "in_u"] {
        let stated = number(&output(name, "0.9")["output_errors"][name]);
        assert!((0.98..1.1).contains(&stated), "{name}: {stated}");
    }
    for name in ["constant", "zero"] {
        assert_eq!(output(name, "1e-3")["weights"], 2);
    }
}

#[test]
fn a_stepper_in_kelvin_meets_each_bound_in_its_own_units() {
    let scratch = Scratch::new();
    let text = "equation = 'u_t = u_xx'\ndomain = { x = [0, 1], t = [0, 2] }\nparameters.air = { signal = [293, 294] }
        conditions = { 'x = 0' = 'u_x = 0', 'x = 1' = '-u_x = 5*(u - air)', 't = 0' = 'u = 293' }
        outputs = { core = 'at(u, x = 0)', skin = 'at(u, x = 1)' }";
    scratch.solve_text(text, &[]);
    let rows = (0..100).map(|row| format!("{},{}\n", f64::from(row) / 100.0, 293 + row / 7 % 2));
    scratch.write("log.csv", format!("t,air\n{}", rows.collect::<String>()));
    let follow = |flags: &[&str]| {
        scratch.run(&[&["eval", MODEL, "--signals", "log.csv"], flags].concat()).table()
    };
    let whole = follow(&[]);
    let cases: [(&str, &[&str], [f64; 2]); 3] = [
        ("f32", &["--max-error", "1e-3"], [1e-3, 1e-3]),
        ("fixed", &["--max-error", "1e-3"], [1e-3, 1e-3]),
        ("f32", &["--max-error", "core=0.05", "--max-error", "skin=0.002"], [0.05, 0.002]),
    ];
    for (precision, bounds, kelvins) in cases {
        let flags = [&["--step", "0.01", "--precision", precision], bounds].concat();
        let (summary, found) = (export(&scratch, "c", &flags), follow(&flags));
        for (name, kelvin) in ["core", "skin"].into_iter().zip(kelvins) {
            let stated = number(&summary["output_errors"][name]);
            assert!(
                stated <= kelvin && number(&summary["error_scales"][name]) < 1.1,
                "{summary:#}"
            );
            assert_close(&found.numbers(name), &whole.numbers(name), stated / 294.0);
        }
    }
}

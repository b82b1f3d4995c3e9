//! An export states the solution's error beside its own, and `--max-error` bounds their sum.

use safetensors::SafeTensors;

use crate::export::{MODEL, export};
use crate::support::{Finished, Scratch, assert_warns, example, number, path};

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
    let own = number(&summary["max_error"]);
    assert_eq!(number(&summary["total_error"]), solution + own);

    within(&scratch, 100.0 * own).exits(1).says("solve to more digits");
    within(&scratch, solution + own / 2.0).exits(1).says("--precision f64");
    assert!(!scratch.path("bound").exists());
    let printed = within(&scratch, solution + own).exits(0).stdout;
    assert!(
        printed.contains(&format!("{solution:.1e}")) && printed.contains(&format!("{own:.1e}"))
    );

    let good = scratch.bytes("bound/model.c");
    scratch.solve(&example("fin"), &["training.stages=[{optimizer='lm',steps=3}]"]);
    within(&scratch, own).exits(1).says("nothing was written");
    assert_eq!(scratch.bytes("bound/model.c"), good);
    scratch.run(&["verify", "bound"]).exits(0);
}

#[test]
fn a_failed_model_is_warned_of_and_meets_no_bound() {
    let (scratch, solved) = cut_short(1);
    assert!(solved["verdict"] == "failed" && number(&solved["estimated_max_error"]) < 1e3);
    let summary = export(&scratch, "c", &[]);
    assert_warns(&summary, "`failed`");
    assert!(
        summary["total_error"].is_null()
            && scratch.text("c/model.h").contains("failed: do not trust")
    );
    within(&scratch, 1e9).exits(1).says("`failed` cannot meet");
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
        let mut own: serde_json::Map<_, _> = serde_json::from_str(&metadata["hcpinn"]).unwrap();
        let keys = ["verdict", "estimated_error", "estimated_max_error"];
        keys.iter().for_each(|&key| assert!(own.remove(key).is_some()));
        metadata.insert("hcpinn".into(), serde_json::to_string(&own).unwrap());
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
            Scratch::new().run(&["export", &model, "--to", "c", "--json"]).exits(0).json();
        assert!(
            summary["verdict"].is_string() && number(&summary["estimated_max_error"]) > 0.0,
            "{summary:#}"
        );
    }
}

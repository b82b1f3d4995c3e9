//! The estimate of the largest error is near the true one, and the model keeps it.

use safetensors::SafeTensors;
use serde_json::Value as Json;

use crate::support::{Scratch, example, number};

fn largest(values: Vec<f64>) -> f64 {
    values.into_iter().map(f64::abs).fold(0.0, f64::max)
}

fn stored(scratch: &Scratch) -> Json {
    let (_, header) = SafeTensors::read_metadata(&scratch.bytes("out/model.safetensors")).unwrap();
    serde_json::from_str(&header.metadata().as_ref().unwrap()["hcpinn"]).unwrap()
}

#[test]
fn it_is_at_least_the_true_one_and_under_three_times_that() {
    for (name, steps) in [("fin", 4), ("fin", 40), ("catenary", 4), ("annulus", 12), ("wave", 12)] {
        let scratch = Scratch::new();
        let stages = format!("training.stages=[{{optimizer='lm',steps={steps}}}]");
        let summary = scratch.solve(&example(name), &[&stages]);
        let stored = stored(&scratch);
        for key in ["verdict", "estimated_error", "estimated_max_error"] {
            assert_eq!(stored[key], summary[key]);
        }
        let gap = format!("u - ({})", stored["problem"]["exact"].as_str().unwrap());
        let table = scratch.eval(["--grid", "101"], &["u", &gap]);
        let error = largest(table.numbers(&gap)) / largest(table.numbers("u"));
        let ratio = number(&summary["estimated_max_error"]) / error;
        assert!((1.0..3.0).contains(&ratio), "{name} after {steps} steps: {ratio}");
    }
}

#[test]
fn it_is_null_where_nothing_bounds_it() {
    let scratch = Scratch::new();
    let text = "equation = 'u_xx = 1'\ndomain.x = [0, 1]\nconditions.'x = 0' = 'u = 0'";
    let summary = scratch.solve_text(text, &[]);
    for json in [summary, stored(&scratch)] {
        assert_eq!(json["verdict"], "failed");
        assert_eq!(json.get("estimated_max_error"), Some(&Json::Null));
    }
}

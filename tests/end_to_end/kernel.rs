//! `kernel`.

use crate::reference::{CASES, TOLERANCE, file};
use crate::support::{Scratch, Table, assert_close, example, number, sets};

#[test]
fn kernels_and_spectra_agree_with_the_reference() {
    for case in CASES {
        let scratch = Scratch::new();
        let [problem, weights, points] =
            ["problem.toml", "weights.safetensors", "points.csv"].map(|name| file(case, name));
        let summary = scratch
            .run(&[
                "kernel",
                &problem,
                "--weights",
                &weights,
                "--at",
                &points,
                "--out",
                "out",
                "--json",
            ])
            .json();
        for name in ["kn.csv", "kt.csv", "kr.csv"] {
            assert_close(
                &scratch.table(&format!("out/{name}")).entries(),
                &Table::read(file(case, name)).entries(),
                TOLERANCE,
            );
        }
        let expected = Table::read(file(case, "kr_eigenvalues.csv")).entries();
        assert_close(&scratch.table("out/spectrum.csv").numbers("kr"), &expected, TOLERANCE);
        let (sum, squares): (f64, f64) =
            (expected.iter().sum(), expected.iter().map(|value| value * value).sum());
        for (key, expected) in
            [("trace", sum), ("frobenius", squares.sqrt()), ("effective_rank", sum * sum / squares)]
        {
            assert_close(&[number(&summary["kr"][key])], &[expected], TOLERANCE);
        }
        assert_close(
            &[summary["shares"].as_object().unwrap().values().map(number).sum()],
            &[1.0],
            1e-12,
        );
    }
}

#[test]
fn a_model_gives_the_kernels_of_its_problem_and_weights() {
    let scratch = Scratch::new();
    let problem = example("microwire");
    let model = "out/model.safetensors";
    let solved = scratch.solve(&problem, &["training.stages=[{optimizer='lm',steps=2}]"]);
    let summary = scratch.run(&["kernel", model, "--out", "a", "--json"]).json();
    scratch.run(&["kernel", &problem, "--weights", model, "--out", "b"]).exits(0);
    assert_close(&scratch.table("a/kr.csv").entries(), &scratch.table("b/kr.csv").entries(), 1e-13);
    assert_close(
        &[number(&summary["prediction"]["initial_loss"])],
        &[number(&solved["loss"])],
        1e-9,
    );
    scratch.run(&["kernel", model, "--set", "network.hidden=[3]"]).exits(2).says("are fixed");
    scratch.run(&["kernel", model, "--set", "training.points=other.csv"]).exits(2).says("--at");
}

#[test]
fn sgd_on_a_wide_network_follows_the_predicted_curve() {
    let scratch = Scratch::new();
    let problem = example("poisson1d");
    let settings = [
        "network={hidden=[500,500],inputs='raw',init='pytorch'}",
        "training={points=32,stages=[{optimizer='sgd',steps=1000,rate=1e-6}]}",
    ];
    scratch.solve(&problem, &settings);
    scratch
        .run(&[&["kernel", &problem, "--out", "kernel"], &sets(&settings)[..]].concat())
        .exits(0);
    let actual = scratch.table("out/history.csv").numbers("loss");
    let predicted = scratch.table("kernel/prediction.csv");
    assert!(actual[1000] < 0.6 * actual[0], "the loss must move for the test to mean anything");
    for (step, loss) in predicted
        .numbers("step")
        .into_iter()
        .zip(predicted.numbers("loss"))
        .filter(|at| at.0 <= 1000.0)
    {
        assert_close(&[actual[step as usize]], &[loss], 0.02);
    }
}

#[test]
fn noise_is_kept_out_of_the_condition_number() {
    let scratch = Scratch::new();
    let summary =
        scratch.run(&["kernel", &example("diffusion2d"), "--out", "out", "--json"]).json();
    let kr = &summary["kr"];
    let values = scratch.table("out/spectrum.csv").numbers("kr");
    let rank = number(&kr["numerical_rank"]) as usize;
    let floor = number(&kr["rounding_floor"]);
    assert!(values.is_sorted_by(|a, b| a >= b) && values[values.len() - 1].abs() < floor);
    assert!(values[rank - 1] > floor && values[rank] <= floor);
    assert_eq!(number(&kr["condition_number"]), values[0] / values[rank - 1]);
}

#[test]
fn every_activation_has_kernels_and_too_many_points_have_none() {
    let scratch = Scratch::new();
    let problem = example("poisson1d");
    for (activation, jumps) in [
        ("tanh", false),
        ("sigmoid", false),
        ("elu", false),
        ("relu", true),
        ("leaky-relu", true),
        ("selu", true),
    ] {
        let summary = scratch
            .run(&[
                "kernel",
                &problem,
                "--json",
                "--set",
                &format!("network.activation={activation}"),
            ])
            .json();
        assert!(number(&summary["kr"]["trace"]) > 0.0);
        assert_eq!(
            summary["warnings"][0].as_str().is_some_and(|warning| warning.contains("slope jumps")),
            jumps
        );
    }
    scratch
        .run(&["kernel", &problem, "--set", "training.points=4001"])
        .exits(2)
        .says("at most 4000");
}

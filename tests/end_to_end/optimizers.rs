//! Each optimizer does its job, in stages, and training can be stopped and taken up again.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Finished, Scratch, assert_converged, example, number};

#[test]
fn each_optimizer_reaches_what_it_is_good_for() {
    let cases = [
        ("[{optimizer='sgd',steps=2000,rate=0.01}]", "f64", 5e-2),
        ("[{optimizer='adam',steps=2000}]", "f64", 5e-3),
        ("[{optimizer='adam',steps=200},{optimizer='lbfgs',steps=1000}]", "f64", 2e-5),
        ("[{optimizer='adam',steps=200},{optimizer='lbfgs',steps=1000}]", "f32", 1e-4),
        ("[{optimizer='lm'}]", "f64", 1e-9),
        ("[{optimizer='lm'},{optimizer='banded'}]", "f32", 1e-6),
    ];
    for (stages, precision, target) in cases {
        let settings = format!("training={{stages={stages},precision='{precision}'}}");
        let summary = Scratch::new().solve(&example("poisson1d"), &[&settings]);
        assert!(number(&summary["relative_l2_error"]) < target, "{settings}: {summary:#}");
    }
}

#[test]
fn history_has_a_row_for_the_start_and_for_each_step() {
    let scratch = Scratch::new();
    let stages = "training.stages=[{optimizer='adam',steps=2},{optimizer='lm',steps=1}]";
    let summary = scratch.solve(&example("poisson1d"), &[stages]);
    let history = scratch.table("out/history.csv");
    assert_eq!(history.cells("iteration"), ["0", "1", "2", "3"]);
    assert_eq!(history.cells("optimizer"), ["adam", "adam", "adam", "lm"]);
    assert_eq!(history.cells("holdout_residual")[1], "");
    assert_eq!(history.numbers("loss")[3], number(&summary["loss"]));
    assert_eq!(summary["iterations"], 3);
}

#[test]
fn a_tolerance_stops_training_and_binds_the_verdict() {
    let loose = Scratch::new()
        .solve(&example("diffusion2d"), &["training.tolerance=1e-5", "network.activation=tanh"]);
    assert!((1e-8..=1e-5).contains(&number(&loose["holdout_residual"])), "{loose:#}");
    assert_eq!(loose["verdict"], "converged");
    let unmet = Scratch::new().solve(&example("poisson1d"), &["training.tolerance=1e-30"]);
    assert_eq!(unmet["verdict"], "approximate");
}

#[test]
fn gauss_newton_on_a_wide_network_is_factored_or_refused() {
    let scratch = Scratch::new();
    let problem = example("poisson1d");
    let wide = "network.hidden=[500,500]";
    let summary = scratch.solve(&problem, &[wide, "training.tolerance=1e-5"]);
    assert_eq!(summary["verdict"], "converged", "{summary:#}");
    assert!(summary["warnings"][0].as_str().unwrap().contains("only `lm` ran"));

    let many = "training.points=100000";
    let refused = scratch.run(&["solve", &problem, "--set", wide, "--set", many, "--out", "none"]);
    refused.exits(2).says("GB").says("`adam` and then `lbfgs`");
    assert!(!scratch.path("none").exists());
}

#[test]
fn ctrl_c_saves_the_best_model_and_weights_go_on_from_it() {
    let scratch = Scratch::new();
    let problem = example("poisson1d");
    let endless = "training.stages=[{optimizer='adam',steps=5000000,rate=1e-5}]";
    let mut command = scratch.command(&["solve", &problem, "--out", "out", "--set", endless]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The folder appears once the handler is in place.
    while !scratch.path("out").exists() {
        std::thread::sleep(Duration::from_millis(50));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    Finished::from(child.wait_with_output().unwrap()).exits(130).says("interrupted");

    let saved = scratch.json("out/summary.json");
    let history = scratch.table("out/history.csv");
    let seen = history.cells("holdout_residual").into_iter().filter_map(|cell| cell.parse().ok());
    assert_eq!(number(&saved["holdout_residual"]), seen.fold(f64::INFINITY, f64::min));

    let model = "out/model.safetensors";
    let resumed = scratch.run(&["solve", &problem, "--weights", model, "--out", "out", "--json"]);
    assert_eq!(resumed.json()["verdict"], "converged");
    assert_eq!(scratch.table("out/history.csv").numbers("loss")[0], number(&saved["loss"]));
}

#[test]
fn a_periodic_system_keeps_its_networks_near_the_size_of_its_solution() {
    let text = "unknowns = ['u', 'w']\nexact = { u = 'sin(x)', w = 'cos(x)' }\ndomain.x = [0, '2*pi']\nconditions.periodic = ['x']
equation = ['u - u_xx + 0.1*exp(u) + 0.3*w = 2*sin(x) + 0.1*exp(sin(x)) + 0.3*cos(x)', 'w - w_xx - 0.3*u = 2*cos(x) - 0.3*sin(x)']";
    let summary = Scratch::new().solve_text(text, &["training.stages=[{optimizer='lm',steps=30}]"]);
    assert_converged(&summary, 1e-5);
}

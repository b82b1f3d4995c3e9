//! Parameters that are fitted to data.

use std::fmt::Write;

use nalgebra::{SMatrix, SVector};

use crate::support::{Scratch, Table, assert_warns, example, number, path};

const DECAY: &str =
    "equation = 'u_t = -a*u'\ndata = 'data.csv'\ndomain.t = [0, 2]\nconditions.'t = 0' = 'u = b'
parameters = { a = { guess = 0.3 }, b = { guess = 1 } }";

/// 40 rows of 3·exp(−1.5t), with a scatter that is the same on every run.
fn decay() -> Scratch {
    let scratch = Scratch::new();
    let mut data = "t,u\n".to_owned();
    for row in 0..40 {
        let t = f64::from(row) / 20.0;
        writeln!(
            data,
            "{t},{}",
            3.0 * libm::exp(-1.5 * t) + 0.02 * libm::sin(f64::from(row * row))
        )
        .unwrap();
    }
    scratch.write("data.csv", data);
    scratch
}

/// Gauss–Newton on a closed form that gives a row's value and its slopes: each parameter, with its standard error.
fn least_squares<const P: usize>(
    data: &[f64],
    mut at: [f64; P],
    model: impl Fn(usize, [f64; P]) -> (f64, [f64; P]),
) -> [[f64; 2]; P] {
    let mut errors = [0.0; P];
    for _ in 0..30 {
        let mut gram = SMatrix::<f64, P, P>::zeros();
        let mut pull = SVector::<f64, P>::zeros();
        let mut misfit = 0.0;
        for (row, measured) in data.iter().enumerate() {
            let (value, slopes) = model(row, at);
            let slopes = SVector::from(slopes);
            let gap = measured - value;
            (gram, pull, misfit) =
                (gram + slopes * slopes.transpose(), pull + slopes * gap, misfit + gap * gap);
        }
        let inverse = gram.try_inverse().unwrap();
        at = (SVector::from(at) + inverse * pull).into();
        errors =
            std::array::from_fn(|p| (inverse[(p, p)] * misfit / (data.len() - P) as f64).sqrt());
    }
    std::array::from_fn(|parameter| [at[parameter], errors[parameter]])
}

#[track_caller]
fn assert_fit(fit: &serde_json::Value, [value, error]: [f64; 2]) {
    assert!((number(&fit["value"]) - value).abs() < 0.02 * error, "{fit} for {value}");
    assert!((number(&fit["standard_error"]) / error - 1.0).abs() < 0.02, "{fit} for {error}");
}

#[test]
fn the_diffusivity_and_its_standard_error_are_those_of_the_closed_form() {
    let scratch = Scratch::new();
    let data = Table::read(path("examples/diffusivity.csv"));
    let summary = scratch.solve(&example("diffusivity"), &[]);
    let [x, t, u] = ["x", "t", "u"].map(|column| data.numbers(column));
    let pi = std::f64::consts::PI;
    let [expected] = least_squares(&u, [0.2], |row, [k]| {
        let value = libm::exp(-k * pi * pi * t[row]) * libm::sin(pi * x[row]);
        (value, [-pi * pi * t[row] * value])
    });
    assert_eq!(summary["verdict"], "converged");
    assert_fit(&summary["fitted"]["k"], expected);
    let k = number(&summary["fitted"]["k"]["value"]);
    assert!((k / 0.23 - 1.0).abs() < 0.01);
    assert_eq!(scratch.eval(["--grid", "1"], &["k"]).numbers("k"), [k]);
}

#[test]
fn a_parameter_in_a_condition_is_fitted_and_the_run_repeats_without_its_data() {
    let scratch = decay();
    let summary = scratch.solve_text(DECAY, &[]);
    let data = scratch.table("data.csv");
    let t = data.numbers("t");
    let [a, b] = least_squares(&data.numbers("u"), [1.5, 3.0], |row, [a, b]| {
        let value = b * libm::exp(-a * t[row]);
        (value, [-t[row] * value, value / b])
    });
    assert_fit(&summary["fitted"]["a"], a);
    assert_fit(&summary["fitted"]["b"], b);
    scratch.run(&["sweep", "p.toml", "--vary", "training.seed=1,2", "--out", "sweep"]).exits(0);
    assert!(
        scratch
            .table("sweep/runs.csv")
            .numbers("fitted.a.value")
            .iter()
            .all(|value| (value - a[0]).abs() < a[1])
    );

    std::fs::remove_file(scratch.path("data.csv")).unwrap();
    for arguments in [["verify", "out"], ["verify", "sweep"], ["kernel", "out/model.safetensors"]] {
        scratch.run(&arguments).exits(0);
    }
}

#[test]
fn what_the_data_cannot_determine_is_warned_of() {
    let summary =
        decay().solve_text(DECAY, &["equation=u_t = -a*b*u", "conditions.\"t = 0\"=u = 3"]);
    assert_warns(&summary, "the data cannot determine `a`: other parameters");
    assert!(
        summary["fitted"]["b"]["standard_error"].is_null() && summary["verdict"] != "converged"
    );
}

#[test]
fn an_empty_cell_is_not_measured() {
    let scratch = Scratch::new();
    let rows = (1..=8).map(f64::from).map(|t| match t < 5.0 {
        true => format!("{t};{};\n", libm::cos(t / 2.0)),
        false => format!("{t};;{}\n", libm::sin(t / 2.0)),
    });
    scratch.write("data.csv", format!("T;U;V\n{}", rows.collect::<String>().replace('.', ",")));
    let text = "unknowns = ['u', 'v']\nequation = ['u_t = -w*v', 'v_t = w*u']\ndata = 'data.csv'\ndomain.t = [0, 8]
        conditions.'t = 0' = ['u = 1', 'v = 0']\nparameters.w = { guess = 0.4 }";
    let summary = scratch.solve_text(text, &[]);
    assert!((number(&summary["fitted"]["w"]["value"]) - 0.5).abs() < 1e-8, "{summary:#}");
}

#[test]
fn wrong_data_is_refused_with_its_line() {
    let cases = [
        ("t,u\n1,2\n3,1\n", "data.csv:3", "outside the domain"),
        ("t,v\n1,2\n", "data.csv:1", "no column of measurements"),
        ("t,u\n1,n/a\n", "data.csv:2", "not a finite number"),
    ];
    for (data, line, words) in cases {
        let scratch = Scratch::new();
        scratch.write("data.csv", data);
        scratch.write("p.toml", DECAY);
        scratch.run(&["solve", "p.toml"]).exits(2).says(line).says(words);
    }
}

#[test]
fn one_network_s_outputs_carry_the_scatter_of_the_data() {
    let summary = decay()
        .solve_text(&format!("{DECAY}\noutputs.first = 'at(u, t = 0)'"), &["network.hidden=[12]"]);
    let share = number(&summary["output_errors"]["first"])
        / number(&summary["fitted"]["b"]["standard_error"]);
    assert!((0.9..3.0).contains(&share), "{summary:#}");
}

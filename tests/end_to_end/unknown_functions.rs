//! Functions that are fitted to data, and their bands.

use hcpinn_algebra::random::Random;
use serde_json::Value as Json;

use crate::support::{Scratch, example, number, relative_error};

pub fn conductivity(x: f64) -> f64 {
    1.0 + 0.8 * libm::exp(-(x - 0.6) * (x - 0.6) / 0.04)
}

/// The argument, the value and the standard error at each point.
pub fn band(summary: &Json, name: &str, argument: &str) -> [Vec<f64>; 3] {
    let function = &summary["functions"][name];
    [&function["at"][argument], &function["value"], &function["standard_error"]]
        .map(|list| list.as_array().unwrap().iter().map(number).collect())
}

#[test]
fn the_band_covers_the_true_function_and_opens_where_the_data_say_nothing() {
    const SEEDS: u64 = 12;
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(example("hidden_conductivity")).unwrap();
    let temperature = |x: f64| {
        let step = (1.0 - x) / 2000.0;
        (0..2000)
            .map(|index| x + (f64::from(index) + 0.5) * step)
            .map(|s| step * (1.0 + s) / conductivity(s))
            .sum::<f64>()
    };
    // How many are within two standard errors, and how many there are; with data, and beyond them.
    let mut counts = [[0; 2]; 2];
    for seed in 0..SEEDS {
        let mut random = Random::new(seed);
        let rows = (0..30)
            .map(|row| f64::from(row) / 60.0)
            .map(|x| format!("{x},{}\n", temperature(x) + 1e-3 * random.normal()));
        scratch.write("hidden_conductivity.csv", format!("x,u\n{}", String::from_iter(rows)));
        let [places, values, errors] = band(&scratch.solve_text(&text, &[]), "k", "x");
        assert!(errors[20] < 0.03 && errors[80] > 10.0 * errors[20], "{errors:?}");
        for ((x, value), error) in places.into_iter().zip(values).zip(errors) {
            let [covered, all] = &mut counts[usize::from(x > 0.5)];
            *covered += i32::from((value - conductivity(x)).abs() < 2.0 * error);
            *all += 1;
        }
    }
    assert!(counts.iter().all(|&[within, all]| 10 * within >= 9 * all), "{counts:?}");
    assert!(scratch.text("out/report.html").contains("two standard errors"));
}

#[test]
fn a_function_of_the_unknown_is_found_from_a_poor_guess() {
    let scratch = Scratch::new();
    let mut random = Random::new(1);
    let rise = libm::exp(1.5) - 1.0;
    let row = |x: f64| {
        format!("{x},{}\n", 300.0 + libm::log(1.0 + rise * x) / 0.015 + 0.02 * random.normal())
    };
    scratch.write(
        "data.csv",
        format!("x,u\n{}", String::from_iter((1..=60).map(|step| f64::from(step) / 60.0).map(row))),
    );
    let text = "equation = 'diff(k(u)*u_x, x) = 0'\ndata = 'data.csv'\ndomain.x = [0, 1]\nparameters.k = { guess = 0.5, of = ['u'] }
        conditions = { 'x = 0' = 'u = 300', 'x = 1' = 'k*u_x = (exp(1.5) - 1)/0.015' }";
    let [places, values, _] = band(&scratch.solve_text(text, &[]), "k", "u");
    let expected = Vec::from_iter(places.iter().map(|u| libm::exp(0.015 * (u - 300.0))));
    assert!(
        relative_error(&values, &expected) < 1e-2 && (places[100] - 400.0).abs() < 15.0,
        "{places:?}, {values:?}"
    );
    assert!((scratch.at("x=0.5", "k") / (1.0 + rise / 2.0) - 1.0).abs() < 1e-2);
}

#[test]
fn a_source_that_changes_its_sign_is_found_beside_a_number() {
    let scratch = Scratch::new();
    let mut random = Random::new(2);
    let row = |t: f64| format!("{t},{}\n", 7.0 + 1e3 * libm::sin(t) + random.normal());
    scratch.write(
        "data.csv",
        format!(
            "t,u\n{}",
            String::from_iter((0..=100).map(|step| f64::from(step) / 20.0).map(row))
        ),
    );
    let text = "equation = 'u_t = q'\ndata = 'data.csv'\ndomain.t = [0, 5]\nconditions.'t = 0' = 'u = start'
        parameters = { q = { guess = 0, of = ['t'] }, start = { guess = 1 } }";
    let summary = scratch.solve_text(text, &[]);
    let [times, values, _] = band(&summary, "q", "t");
    assert!(
        relative_error(&values, &Vec::from_iter(times.into_iter().map(|t| 1e3 * libm::cos(t))))
            < 1e-2,
        "{values:?}"
    );
    let [start, error] =
        ["value", "standard_error"].map(|key| number(&summary["fitted"]["start"][key]));
    assert!((start - 7.0).abs() < 3.0 * error && error < 2.0, "{summary:#}");
}

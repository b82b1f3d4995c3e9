//! Eigenproblems, against spectra that are known.

use std::f64::consts::PI;

use serde_json::Value as Json;

use crate::hard::hard;
use crate::support::{Scratch, assert_close, number};

#[track_caller]
pub fn assert_spectrum(summary: &Json, expected: &[f64], tolerance: f64) {
    assert_eq!(summary["verdict"], "converged", "{summary:#}");
    let [values, errors] = ["eigenvalues", "eigenvalue_errors"]
        .map(|key| Vec::from_iter(summary[key].as_array().unwrap().iter().map(number)));
    assert_close(&values, expected, tolerance);
    for ((value, error), reference) in values.iter().zip(errors).zip(expected) {
        // Some are published to twelve digits.
        assert!(
            (value - reference).abs() < error + 1e-11 * reference.abs(),
            "{reference}: {summary:#}"
        );
    }
}

pub fn on_a_line(equation: &str, range: &str, conditions: &str, count: usize) -> String {
    format!(
        "equation = '{equation}'\ndomain.x = {range}\nconditions = {{ {conditions} }}\nparameters.E = {{ eigenvalues = {count} }}\n"
    )
}

#[test]
fn bound_states_on_unbounded_axes() {
    let scratch = Scratch::new();
    let levels = [1.060_362_090_484, 3.799_673_029_801, 7.455_697_937_987, 11.644_745_511_378];
    assert_spectrum(&scratch.solve(&hard("quantum_well"), &[]), &levels, 1e-11);
    // By the virial theorem, and for all the weight that this gives to the tails.
    assert_close(&[scratch.at("x=0", "3*integral(x^4*psi^2)")], &levels[..1], 1e-10);
    let hydrogen = on_a_line("-u_xx/2 - u/x = E*u", "[0, inf]", "boundary = 'u = 0'", 4)
        + "outputs.radius = 'integral(x*u^2)'";
    let summary = scratch.solve_text(&hydrogen, &[]);
    assert_spectrum(&summary, &[1.0, 2.0, 3.0, 4.0].map(|n| -0.5 / (n * n)), 1e-10);
    assert_close(&[number(&summary["outputs"]["radius"])], &[1.5], 1e-9);
    let second = scratch
        .run(&[
            "eval",
            "out/model.safetensors",
            "--mode",
            "2",
            "--at",
            "x=1",
            "--column",
            "abs(u)",
            "--column",
            "E",
        ])
        .table();
    assert_close(
        &second.0[1][1..].iter().map(|cell| cell.parse().unwrap()).collect::<Vec<_>>(),
        &[libm::exp(-0.5) / 8f64.sqrt(), -0.125],
        1e-9,
    );
    scratch
        .run(&["eval", "out/model.safetensors", "--mode", "5", "--grid", "2"])
        .exits(2)
        .says("from 1 to 4");
    assert!(scratch.text("out/report.html").contains("mode 4, E = -0.03125"));
    scratch.run(&["verify", "out"]).exits(0);
}

#[test]
fn repeats_and_close_pairs_are_all_found() {
    let scratch = Scratch::new();
    let ring = on_a_line("u_xx + E*u = 0", "[0, '2*pi']", "periodic = 'x'", 6);
    assert_spectrum(&scratch.solve_text(&ring, &[]), &[0.0, 1.0, 1.0, 4.0, 4.0, 9.0], 1e-11);
    // Each half of a double well has the modes of one parity.
    let well = |range, conditions, count| {
        scratch.solve_text(
            &on_a_line("-u_xx + 300*(x^2 - 1)^2*u = E*u", range, conditions, count),
            &[],
        )
    };
    let [even, odd] = ["'x = 0' = 'u_x = 0', 'x = inf' = 'u = 0'", "boundary = 'u = 0'"]
        .map(|conditions| well("[0, inf]", conditions, 2)["eigenvalues"].clone());
    let expected = [&even[0], &odd[0], &even[1], &odd[1]].map(number);
    assert!((1e-9..1e-6).contains(&(expected[1] - expected[0])), "{expected:?}");
    assert_spectrum(&well("[-inf, inf]", "boundary = 'u = 0'", 4), &expected, 1e-12);
}

#[test]
fn materials_frequencies_loads_and_faces_that_bind_a_mode() {
    let scratch = Scratch::new();
    // With tan(k/2) = −tan(k/4)/2, or both sines at zero.
    let turn = 4.0 * libm::atan(5f64.sqrt());
    let layers =
        on_a_line("-div(if(x < 0.5, 1, 4)*grad(u)) = E*u", "[0, 1]", "boundary = 'u = 0'", 3);
    assert_spectrum(
        &scratch.solve_text(&layers, &[]),
        &[turn, 4.0 * PI - turn, 4.0 * PI].map(|k| k * k),
        1e-11,
    );
    let pinned = "boundary = ['u = 0', 'u_xx = 0']";
    let beam = on_a_line("2.1e6*u_xxxx = 84*E^2*u", "[0, 3]", pinned, 3);
    assert_spectrum(
        &scratch.solve_text(&beam, &[]),
        &[1.0, 4.0, 9.0].map(|n| n * PI * PI / 9.0 * 25e3f64.sqrt()),
        1e-11,
    );
    let column = on_a_line("u_xxxx + E*u_xx = 0", "[0, 1]", pinned, 2);
    assert_spectrum(&scratch.solve_text(&column, &[]), &[PI * PI, 4.0 * PI * PI], 1e-11);
    let fed = on_a_line("u_xx = -E*u", "[0, 1]", "'x = 0' = 'u_x = -20*u', 'x = 1' = 'u = 0'", 1);
    assert_spectrum(&scratch.solve_text(&fed, &[]), &[-400.0], 1e-11);
    let drifting = on_a_line("u_xx + 4*u_x = E*u", "[0, 'pi']", "boundary = 'u = 0'", 2);
    assert_spectrum(&scratch.solve_text(&drifting, &[]), &[-8.0, -5.0], 1e-11);
}

#[test]
fn what_has_no_such_modes_is_told_so() {
    let scratch = Scratch::new();
    let shallow =
        on_a_line("-u_xx + if(abs(x) < 1, 0, 4)*u = E*u", "[-inf, inf]", "boundary = 'u = 0'", 3);
    let summary = scratch.solve_text(&shallow, &[]);
    assert!(
        summary["verdict"] == "failed"
            && summary["advice"].to_string().contains("2 of the modes settle"),
        "{summary:#}"
    );
    let plain = on_a_line("-u_xx = E*u", "[0, 1]", "boundary = 'u = 0'", 2);
    let cases = [
        (plain.replace("E*u", "E*u + 1"), "must hold an unknown"),
        (plain.replace("E*u", "E*u^3"), "linear in the unknowns"),
        (plain.replace("E*u", "(E + E^2)*u"), "the same power"),
        (plain.replace("E*u", "E*u*m") + "parameters.m = [1, 2]", "a ranged parameter"),
        (plain.replace("eigenvalues = 2", "guess = 25"), "`E = { eigenvalues = 6 }`"),
        (plain + "network.hidden = [5]", "one network cannot take an eigenproblem"),
    ];
    cases.iter().for_each(|(text, words)| scratch.refuses(text, words));
}

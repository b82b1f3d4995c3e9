//! What two solves would agree on and still have wrong: skipped modes, fast parts of a response, and fits in a wrong minimum.

use std::f64::consts::PI;
use std::fmt::Write;

use libm::{cos, exp, expm1, sin};
use serde_json::Value as Json;

use crate::export::MODEL;
use crate::hard::hard;
use crate::modes::{assert_spectrum, on_a_line};
use crate::support::{Scratch, Table, assert_close, assert_warns, number};

const FIXED: &str = "boundary = 'u = 0'";

/// The lowest of the eigenvalues of the waves that fit into a length.
fn lowest(length: f64, count: usize, of_wave: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut all = Vec::from_iter((1..1000).map(|n| of_wave(f64::from(n) * PI / length)));
    all.sort_by(f64::total_cmp);
    all[..count].to_vec()
}

#[track_caller]
fn assert_fails(summary: &Json, words: &str) {
    assert_eq!(summary["verdict"], "failed", "{summary:#}");
    assert_warns(summary, words);
}

#[test]
fn short_waves_can_be_the_lowest() {
    let scratch = Scratch::new();
    let of_wave = |k: f64| (k * k - 1.0) * (k * k - 1.0) - 0.1;
    let unstable = hard("unstable_mode");
    assert_spectrum(&scratch.solve(&unstable, &[]), &lowest(20.0, 3, of_wave), 1e-11);
    let long = scratch.solve(&unstable, &["domain.x=[0, 300]"]);
    assert_spectrum(&long, &lowest(300.0, 3, of_wave), 1e-11);
}

#[test]
fn modes_that_are_bound_far_below_the_others_are_found() {
    let scratch = Scratch::new();
    let solve = |equation, conditions, count| {
        scratch.solve_text(&on_a_line(equation, "[0, 1]", conditions, count), &[])
    };
    let fed = solve("-u_xx = E*u", "'x = 0' = 'u_x = -1000*u', 'x = 1' = 'u_x = 30*u'", 4);
    assert_spectrum(&fed, &[-1e6, -900.0, 10.581_045_769_395, 42.291_058_056_314], 1e-11);
    let loaded = solve("-u_xx = E*u", "'x = 0' = 'u = 0', 'x = 1' = 'u_x = -0.002*E*u'", 3);
    assert_spectrum(&loaded, &[-2.5e5, 2.477_300_359_845, 22.295_700_877_410], 1e-11);
    // Pöschl and Teller's well.
    let well = solve("-u_xx - 6e4/cosh(100*(x - 0.37))^2*u = E*u", FIXED, 2);
    assert_spectrum(&well, &[-4e4, -1e4], 1e-11);
    let crossed = "'x = 0' = ['u_x = -200*v', 'v_x = -200*u'], 'x = 1' = ['u = 0', 'v = 0']";
    let system = format!(
        "unknowns = ['u', 'v']\nequation = ['-u_xx = E*u', '-v_xx = E*v']\ndomain.x = [0, 1]
        conditions = {{ {crossed} }}\nparameters.E = {{ eigenvalues = 1 }}"
    );
    assert_spectrum(&scratch.solve_text(&system, &[]), &[-4e4], 1e-10);
    let plate = "equation = '-laplacian(u) = E*u'\ndomain = { x = [0, 1], y = [0, 1] }
        conditions = { 'x = 0' = 'u_x = -200*u', boundary = 'u = 0' }\nparameters.E = { eigenvalues = 2 }";
    assert_spectrum(&scratch.solve_text(plate, &[]), &lowest(1.0, 2, |k| k * k - 4e4), 1e-11);
}

#[test]
fn a_spectrum_that_does_not_begin_with_real_values_fails_for_that() {
    let scratch = Scratch::new();
    let with_a_pair = |potential: f64| {
        let text = format!(
            "unknowns = ['u', 'v', 'w']\ndomain.x = [0, 1]\nparameters.E = {{ eigenvalues = 2 }}
            equation = ['-u_xx = E*u', '-v_xx + {potential}*v + 400*w = E*v', '-w_xx + {potential}*w - 400*v = E*w']
            conditions.boundary = ['u = 0', 'v = 0', 'w = 0']"
        );
        scratch.solve_text(&text, &[])
    };
    assert_fails(&with_a_pair(-15.0), "E = -5.13 ± 400i");
    assert_spectrum(&with_a_pair(50.0), &[PI * PI, 4.0 * PI * PI], 1e-10);
    let indefinite = on_a_line("-u_xx = E*(x - 0.3)*u", "[0, 1]", FIXED, 3);
    assert_fails(&scratch.solve_text(&indefinite, &[]), "no end on either side");
}

#[test]
fn modes_in_a_stream_are_within_their_errors() {
    let scratch = Scratch::new();
    for speed in [18.0, 38.0, -41.0, 60.0] {
        let equation = format!("equation=-u_xx + {speed}*u_x = lambda*u");
        let summary = scratch.solve(&hard("convected_modes"), &[&equation]);
        assert_spectrum(&summary, &lowest(1.0, 4, |k| speed * speed / 4.0 + k * k), 1e-9);
    }
}

/// The outputs of the model in `out` for a log, which must raise no doubt.
fn followed(scratch: &Scratch, log: &str) -> Table {
    scratch.write("log.csv", log);
    let finished = scratch.run(&["eval", MODEL, "--signals", "log.csv"]);
    assert!(!finished.stderr.contains("warning"), "{}", finished.stderr);
    finished.table()
}

#[test]
fn the_first_seconds_are_right_whatever_the_range_of_time() {
    let scratch = Scratch::new();
    assert_eq!(scratch.solve(&hard("long_life"), &[])["verdict"], "converged");
    let found = followed(&scratch, "t,power,air\n0,0,60\n5,0,60\n");
    assert_close(&["core", "skin"].map(|name| found.numbers(name)[1]), &[25.0, 27.925], 2e-5);
}

#[test]
fn a_fast_part_beside_a_slow_one_is_followed() {
    let scratch = Scratch::new();
    let text = "unknowns = ['a', 'b', 'c']\nequation = ['1e3*a_t = p - a', '1e-4*b_t = p - b', '3e-4*c_t = p - c']
        domain.t = [0, 1e4]\nconditions.'t = 0' = ['a = 0', 'b = 0', 'c = 0']\nparameters.p = { signal = [0, 1] }";
    // The second is a pulse, which leaves no trace in where the response starts or ends.
    for share in [0.0, 1.0] {
        let summary = scratch.solve_text(&format!("{text}\noutputs.y = 'a + b - {share}*c'"), &[]);
        assert_eq!(summary["verdict"], "converged", "{summary:#}");
        let found = followed(&scratch, "t,p\n0,1\n2e-4,1\n1,1\n500,1\n");
        let exact = |t: f64| -expm1(-t / 1e3) - expm1(-t / 1e-4) + share * expm1(-t / 3e-4);
        assert_close(&found.numbers("y"), &[0.0, 2e-4, 1.0, 500.0].map(exact), 1e-5);
    }
}

#[test]
fn a_rough_solve_in_time_overrules_no_modes() {
    let text = "equation = '0.0096*u_t = u_xx + p'\ndomain = { x = [0, 1], t = [0, 0.0015] }\noutputs.y = 'at(u, x = 0.5)'
        conditions = { 'x = 0' = 'u_x = 0', 'x = 1' = '-u_x = 618*(u - air)', 't = 0' = 'u = 25' }
        parameters = { p = { signal = [0, 1] }, air = { signal = [24, 26] } }";
    assert_eq!(Scratch::new().solve_text(text, &[])["verdict"], "converged");
}

#[test]
fn an_offset_hides_no_error_of_a_response() {
    let scratch = Scratch::new();
    let text = "equation = 'u_t = u_xx + p'\ndomain = { x = [0, 1], t = [0, 1] }\nparameters.p = { signal = [0, 1] }
        conditions = { boundary = 'u = 300', 't = 0' = 'u = 300' }\noutputs.middle = 'at(u, x = 0.5)'";
    let summary = scratch.solve_text(text, &[]);
    assert_eq!(summary["verdict"], "converged");
    let rise = followed(&scratch, "t,p\n0,1\n0.002,1\n").numbers("middle")[1] - 300.0;
    assert!((rise - 0.002).abs() < 0.125 * number(&summary["estimated_max_error"]), "{rise}");
}

/// Writes `data.csv`, with evenly spaced rows up to `end` and a scatter that is the same on every run.
fn measured(
    axis: &str,
    end: f64,
    rows: u32,
    scatter: f64,
    reference: impl Fn(f64) -> f64,
) -> Scratch {
    let scratch = Scratch::new();
    let mut data = format!("{axis},u\n");
    for row in 1..=rows {
        let place = end * f64::from(row) / f64::from(rows);
        writeln!(data, "{place},{}", reference(place) + scatter * sin(f64::from(row * row)))
            .unwrap();
    }
    scratch.write("data.csv", data);
    scratch
}

#[track_caller]
fn assert_fitted(summary: &Json, name: &str, reference: f64, most_error: f64) {
    let [value, error] =
        ["value", "standard_error"].map(|key| number(&summary["fitted"][name][key]));
    assert!(summary["verdict"] != "failed" && error < most_error, "{summary:#}");
    assert!((value - reference).abs() < 4.0 * error, "{summary:#}");
}

#[test]
fn a_fit_leaves_a_wrong_minimum() {
    let summary = Scratch::new().solve(&hard("wrong_valley"), &[]);
    assert_eq!(summary["verdict"], "converged");
    assert_fitted(&summary, "w", 7.0, 2e-3);
}

#[test]
fn a_steep_trend_and_few_rows_hide_no_wrong_minimum() {
    let text = "data = 'data.csv'\nequation = 'u_tt + w^2*(u - 20*t) = 0'\ndomain.t = [0, 10]\nparameters.w = { guess = 3 }
        conditions.'t = 0' = ['u = 1', 'u_t = 20']\noutputs.end = 'at(u, t = 10)'";
    let scratch = measured("t", 10.0, 40, 0.05, |t| 20.0 * t + cos(8.0 * t));
    assert_fitted(&scratch.solve_text(text, &[]), "w", 8.0, 0.01);
}

#[test]
fn one_network_leaves_a_wrong_minimum() {
    let summary = Scratch::new().solve(&hard("wrong_valley"), &["training.adapt=false"]);
    assert_fitted(&summary, "w", 7.0, 2e-3);
}

#[test]
fn a_phase_and_a_wavenumber_are_found_from_far_off_with_the_sign_of_the_guess() {
    let ringing = "data = 'data.csv'\nequation = 'u_tt + w^2*u = 0'\ndomain.t = [0, 10]
        conditions.'t = 0' = ['u = a*cos(p)', 'u_t = -a*w*sin(p)']\noutputs.start = 'at(u, t = 0)'
        parameters = { w = { guess = 2 }, a = { guess = 1 }, p = { guess = 0.5 } }";
    let summary =
        measured("t", 10.0, 200, 0.05, |t| 2.0 * cos(6.0 * t + 2.5)).solve_text(ringing, &[]);
    assert_fitted(&summary, "w", 6.0, 2e-3);
    assert_close(&[number(&summary["outputs"]["start"])], &[2.0 * cos(2.5)], 2e-2);
    let standing = "data = 'data.csv'\nequation = 'u_xx + k^2*u = 0'\ndomain.x = [0, 1]\noutputs.slope = 'at(u_x, x = 0)'
        conditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 1' }\nparameters.k = { guess = -8 }";
    let scratch = measured("x", 1.0, 60, 0.03, |x| sin(20.0 * x) / sin(20.0));
    assert_fitted(&scratch.solve_text(standing, &[]), "k", -20.0, 0.02);
}

#[test]
fn a_pattern_that_stays_widens_the_errors_or_fails_the_fit() {
    let decay = "data = 'data.csv'\nequation = 'u_t = -a*u'\ndomain.t = [0, 4]\nconditions.'t = 0' = 'u = 1'
        parameters.a = { guess = 2 }\noutputs.end = 'at(u, t = 4)'";
    let with_a_drift = |size: f64| {
        measured("t", 4.0, 400, 1e-3, |t| exp(-t) + size * sin(1.5 * t)).solve_text(decay, &[])
    };
    let faint = with_a_drift(2e-3);
    assert_warns(&faint, "the standard errors are widened");
    assert_fitted(&faint, "a", 1.0, 0.02);
    assert!(
        (number(&faint["outputs"]["end"]) - exp(-4.0)).abs()
            < 4.0 * number(&faint["output_errors"]["end"])
    );
    assert_fails(&with_a_drift(0.05), "has a pattern");
}

#[test]
fn a_fit_that_is_stopped_has_no_standing() {
    let scratch = Scratch::new();
    let arguments = [
        "solve",
        &hard("wrong_valley"),
        "--set",
        "outputs.end=at(u, t = 10)",
        "--max-seconds",
        "1e-3",
        "--json",
    ];
    assert_fails(
        &scratch.run_on_one_thread(&arguments).json(),
        "stopped before the fit had settled",
    );
}

//! Devices whose signals stand anywhere: the model against independent answers, and its steps on chips.

use libm::{exp, sin, tanh};

use crate::chip::{FOR_M4F, call, on_host};
use crate::export::MODEL;
use crate::rows::Exported;
use crate::support::{Scratch, Table, assert_close, number, path};

/// A lump whose fan scales its cooling. With the signals held, it tends to air + power/h at the rate h/50.
pub const BLOWN: &str = "unknowns = ['T']\nequation = '50*T_t = power - (0.5 + 2*fan)*(T - air)'
    domain.t = [0, 600]\nconditions.'t = 0' = 'T = 20'
    [parameters]\npower = { signal = [0, 30] }\nfan = { signal = [0, 1] }\nair = { signal = [0, 40] }";

pub fn blown(from: f64, time: f64, [power, fan, air]: [f64; 3]) -> f64 {
    let cooling = 0.5 + 2.0 * fan;
    air + power / cooling + (from - air - power / cooling) * exp(-cooling * time / 50.0)
}

pub fn reference(name: &str) -> String {
    path(&format!("tests/reference/devices/{name}"))
}

pub fn solved(text: &str) -> Scratch {
    let scratch = Scratch::new();
    let summary = scratch.solve_text(text, &[]);
    assert_eq!(summary["verdict"], "converged", "{summary:#}");
    scratch
}

pub fn follow(scratch: &Scratch, log: &str, more: &[&str]) -> Table {
    scratch.write("log.csv", log);
    scratch.run(&[&["eval", MODEL, "--signals", "log.csv"], more].concat()).table()
}

/// The flash of the export in `c` on a Cortex-M4F, with only these of its functions.
pub fn flash(scratch: &Scratch, functions: &[&str]) -> u32 {
    let kept = Vec::from_iter(functions.iter().map(|name| format!("-Wl,-u,model_{name}")));
    let flags = FOR_M4F.split(' ').chain([
        "-nostartfiles",
        "-Wl,--gc-sections,-e,model_start",
        "c/model.c",
        "-lm",
        "-o",
        "sized.elf",
    ]);
    call(
        scratch,
        "arm-none-eabi-gcc",
        &Vec::from_iter(flags.chain(kept.iter().map(String::as_str))),
    );
    let sizes = call(scratch, "arm-none-eabi-size", &["sized.elf"]).stdout;
    sizes
        .lines()
        .nth(1)
        .unwrap()
        .split_whitespace()
        .take(2)
        .map(|size| size.parse::<u32>().unwrap())
        .sum()
}

/// Each chip, in C and in Rust, prints the bits that `eval` does.
pub fn assert_same_bits_everywhere(exported: &Exported, shim: &str, header: &str) {
    let printed = exported.printed(&[]);
    assert!(exported.printed_by_rust(shim, &[]) == printed);
    let (rows, signals) = (exported.values(&printed), header.split(',').count() - 1);
    let timed = |(step, row): (usize, &Vec<f64>)| {
        [&[number(&exported.summary["step"]) * step as f64], &row[..signals]].concat()
    };
    let expected = exported.evaluated(
        "--signals",
        header,
        &Vec::from_iter(rows.iter().enumerate().map(timed)),
    );
    assert!(
        rows.iter().zip(&expected[1..]).all(|(found, expected)| found[signals..] == expected[1..])
    );
}

#[test]
fn a_fan_scales_the_cooling_between_uneven_rows_in_every_precision() {
    let scratch = solved(BLOWN);
    let log = "t,power,fan,air\n0,30,0,40\n14,5,1,0\n16,0,0.3,10\n200,0,0,0\n";
    let first = blown(20.0, 14.0, [30.0, 0.0, 40.0]);
    let second = blown(first, 2.0, [5.0, 1.0, 0.0]);
    let expected = [20.0, first, second, blown(second, 184.0, [0.0, 0.3, 10.0])];
    assert_close(&follow(&scratch, log, &[]).numbers("T"), &expected, 1e-8);
    for (precision, step) in [("f32", "2"), ("f32", "3.7"), ("fixed", "2")] {
        let flags = ["--precision", precision, "--step", step, "--max-error", "1e-5"];
        assert_close(&follow(&scratch, log, &flags).numbers("T"), &expected, 3e-5);
    }
    scratch
        .run(&["eval", MODEL, "--signals", "log.csv", "--step", "3.7", "--precision", "fixed"])
        .exits(2)
        .says("no whole number of steps");
    assert_same_bits_everywhere(
        &Exported::new(&scratch, "fixed", &["--step", "2"]),
        "steps!(i32);",
        "t,power,fan,air",
    );
}

#[test]
fn a_signal_outside_its_range_gives_no_number_unless_it_is_clamped() {
    let scratch = solved(BLOWN);
    let log = "t,power,fan,air\n0,30,2,40\n10,0,0,0\n";
    assert!(follow(&scratch, log, &[]).numbers("T")[1].is_nan());
    assert_close(
        &follow(&scratch, log, &["--outside", "clamp"]).numbers("T")[1..],
        &[blown(20.0, 10.0, [30.0, 1.0, 40.0])],
        1e-8,
    );
    scratch
        .run(&["eval", MODEL, "--signals", "log.csv"])
        .exits(0)
        .says("fan = 2 at t = 0 is outside [0, 1]");
}

#[test]
fn a_nonlinear_device_has_the_host_s_bits_on_every_chip_and_no_integers() {
    let scratch = solved(
        "equation = 'u_t = gain^0.8*(1 - u^2)'\ndomain.t = [0, 4]\nconditions.'t = 0' = 'u = 0'\nparameters.gain = { signal = [0, 1] }
        outputs = { level = 'u', mixed = 'exp(u) + log(2 + u) + sin(3*u) + tanh(u) + sqrt(1 + u)' }",
    );
    let mixed = |u: f64| exp(u) + libm::log(2.0 + u) + sin(3.0 * u) + tanh(u) + (1.0 + u).sqrt();
    let expected = [0.0, tanh(0.5), tanh(0.5 + libm::pow(0.4, 0.8))];
    for (flags, tolerance) in
        [(&[][..], 1e-7), (&["--precision", "f32", "--step", "0.05", "--max-error", "1e-5"], 1e-5)]
    {
        let found = follow(&scratch, "t,gain\n0,1\n0.5,0.4\n1.5,0\n", flags);
        assert_close(&found.numbers("level"), &expected, tolerance);
        assert_close(&found.numbers("mixed"), &expected.map(mixed), tolerance);
    }
    assert_same_bits_everywhere(
        &Exported::new(&scratch, "f32", &["--step", "0.05"]),
        "steps!(f32);",
        "t,gain",
    );
    scratch
        .run(&["export", MODEL, "--to", "c", "--step", "0.05", "--precision", "fixed"])
        .exits(2)
        .says("integers cannot step a model with");
}

#[test]
fn a_charge_keeps_four_digits_over_a_million_steps() {
    let scratch = Scratch::new();
    scratch.solve(&reference("charge.toml"), &[]);
    for precision in ["f32", "fixed"] {
        let found = follow(
            &scratch,
            "t,current\n0,0.00324\n1000,9.7\n2000,0\n",
            &["--precision", precision, "--step", "0.001"],
        );
        assert_close(&found.numbers("soc"), &[1.0, 0.9997, 0.9997 - 9.7 / 10.8], 1e-5);
    }
    scratch.write("log.csv", "t,current\n0,10\n2000,0\n");
    scratch
        .run(&["eval", MODEL, "--signals", "log.csv"])
        .exits(0)
        .says("leaves [0, 1] at t = 2000");
}

#[test]
fn a_spring_that_nothing_damps_rings_on() {
    let scratch = solved(
        "equation = 'u_tt + u = q'\ndomain.t = [0, 20]\nconditions.'t = 0' = ['u = 0', 'u_t = 0']\nparameters.q = { signal = [0, 1] }",
    );
    let expected = [0.0, 1.0 - libm::cos(2.0), libm::cos(15.0) - libm::cos(17.0)];
    for (flags, tolerance) in [(&[][..], 1e-6), (&["--precision", "f32", "--step", "0.1"], 5e-3)] {
        assert_close(
            &follow(&scratch, "t,q\n0,1\n2,0\n17,0\n", flags).numbers("u"),
            &expected,
            tolerance,
        );
    }
}

#[test]
fn late_ticks_settling_and_the_state_s_tag_work_in_c() {
    let scratch = solved(BLOWN);
    let tags = ["2", "3"].map(|step| {
        let exported = Exported::new(&scratch, "f32", &["--step", step, "--max-error", "1e-5"]);
        let printed =
            exported.values(&on_host(&scratch, "cc", "print_ticks.c", "f32", &["c/model.c"]));
        let ticked =
            blown(20.0, (0.3 + 1.9) * number(&exported.summary["step"]), [30.0, 1.0, 40.0]);
        assert_close(&printed.concat(), &[ticked, 0.0, 52.0, 0.0, 52.0, 1.0], 1e-4);
        scratch
            .text("c/model.h")
            .lines()
            .find(|line| line.contains("define model_STATE_ID"))
            .unwrap()
            .to_owned()
    });
    assert_ne!(tags[0], tags[1]);
}

#[test]
fn an_export_that_misses_its_usual_goal_says_so() {
    let scratch = solved("equation = 'u_t = (0.5 + fan)*(1e6 + q - u)'\ndomain.t = [0, 10]\nconditions.'t = 0' = 'u = 1e6'
        [parameters]\nq = { signal = [0, 5] }\nfan = { signal = [0, 1] }");
    scratch
        .run(&["export", MODEL, "--to", "c", "--step", "0.1"])
        .says("misses the usual goal of 0.001");
}

#[test]
fn a_device_that_runs_away_is_failed() {
    let text = "equation = 'u_t = q*exp(u) - u'\ndomain.t = [0, 10]\nconditions.'t = 0' = 'u = 0'\nparameters.q = { signal = [0, 1] }";
    assert_eq!(Scratch::new().solve_text(text, &[])["verdict"], "failed");
}

/// The largest errors on its log, in the model and on a chip; and a step's instructions and flash.
fn assert_targets(name: &str, step: &str, errors: [f64; 2], costs: [u32; 2]) -> Scratch {
    let scratch = Scratch::new();
    assert_ne!(scratch.solve(&reference(&format!("{name}.toml")), &[])["verdict"], "failed");
    let (exported, expected) = (
        Exported::new(&scratch, "f32", &["--step", step]),
        Table::read(reference(&format!("{name}.answer.csv"))),
    );
    for (flags, allowed) in [&[][..], &exported.flags].into_iter().zip(errors) {
        let found = scratch
            .run(
                &[&["eval", MODEL, "--signals", &reference(&format!("{name}.signals.csv"))], flags]
                    .concat(),
            )
            .table();
        for name in &expected.0[0] {
            let error = found
                .numbers(name)
                .iter()
                .zip(expected.numbers(name))
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f64::max);
            assert!(
                error <= allowed && found.0.len() == expected.0.len(),
                "{name}, {flags:?}: {error}"
            );
        }
    }
    let found = [exported.instructions(FOR_M4F, &[]), flash(&scratch, &["step"])];
    assert!(found[0] <= costs[0] && found[1] <= costs[1], "{found:?}");
    scratch
}

#[test]
#[ignore = "takes half a minute; `tests/run --slow` runs it"]
fn the_cell_under_a_fan_keeps_its_errors_and_its_cost_and_stays_in_bounds_for_ten_million_steps() {
    let scratch = assert_targets("fan_cell", "5", [0.002, 0.05], [3600, 6000]);
    let exported = Exported::new(&scratch, "f32", &["--step", "5"]);
    assert_same_bits_everywhere(&exported, "steps!(f32);", "t,current,fan,air");
    let printed = on_host(
        &scratch,
        "cc",
        "print_rows.c",
        "f32",
        &["-O2", "-DPOINTS=10000000L", "-DPRINTED=100", "c/model.c"],
    );
    assert!(
        exported.values(&printed).iter().all(|row| (-20.0..100.0).contains(&row[3])),
        "{printed}"
    );
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn the_power_module_meets_its_targets() {
    assert_targets("power_module", "0.02", [0.03, 0.1], [5000, 10_000]);
}

#[test]
#[ignore = "takes half a minute; `tests/run --slow` runs it"]
fn the_cell_on_a_cold_plate_meets_its_target() {
    assert_targets("cold_plate", "5", [0.01, 0.02], [2500, 6000]);
}

#[test]
fn a_source_that_acts_in_a_narrow_window_of_a_signal_is_followed() {
    let scratch = solved(
        "equation = 'u_t = u_xx + 1 + if(0.61 < f and f < 0.62, 100, 0)*cos(3*pi*x)'\ndomain = { x = [0, 1], t = [0, 1] }
        conditions = { 't = 0' = 'u = 0', boundary = 'u_n = 0' }\nparameters.f = { signal = [0, 1] }\noutputs.end = 'at(u, x = 0)'",
    );
    let rate = 9.0 * std::f64::consts::PI * std::f64::consts::PI;
    let expected = [0.0, 0.01 + 100.0 * (1.0 - exp(-0.01 * rate)) / rate];
    assert_close(&follow(&scratch, "t,f\n0,0.615\n0.01,0\n", &[]).numbers("end"), &expected, 1e-4);
}

/// Settled, it is a parabola whose top moves with the signal.
#[test]
fn a_peak_that_moves_along_a_line_is_found() {
    let scratch = Scratch::new();
    let text = "equation = 'u_t = u_xx + 8'\ndomain = { x = [0, 1], t = [0, 2] }\nparameters.air = { signal = [0, 3] }\noutputs.peak = 'maximum(u)'
        conditions = { 't = 0' = 'u = 0', 'x = 0' = 'u = 0', 'x = 1' = 'u_x = 4*(air - u)' }\ntraining.tolerance = 1e-3";
    let summary = scratch.solve_text(text, &[]);
    let slope = (24.0 + 4.0 * 1.3) / 5.0;
    let error = (follow(&scratch, "t,air\n0,1.3\n9,0\n", &[]).numbers("peak")[1]
        - slope * slope / 16.0)
        .abs();
    assert!(
        summary["verdict"] != "failed" && error < number(&summary["output_errors"]["peak"]),
        "{error}: {summary:#}"
    );
}

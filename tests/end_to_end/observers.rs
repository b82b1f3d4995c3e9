//! Sensors that correct a device's state, and logs that its parameters are fitted to.

use hcpinn_algebra::random::Random;

use crate::devices::{blown, follow, reference, solved};
use crate::export::MODEL;
use crate::support::{Scratch, assert_warns, number};

const HEADER: &str = "t,power,fan,air,probe";
const GAP: f64 = 2.0;
const NOISE: f64 = 0.2;

/// The lump of `blown`, which gets only a share of the power. These say what is known of that and of its start.
fn lump(share: &str, start: &str) -> String {
    format!(
        "unknowns = ['T']\nequation = '50*T_t = share*power - (0.5 + 2*fan)*(T - air)'
        domain.t = [0, 600]\nconditions.'t = 0' = 'T = start'\nsensors.probe = {{ reads = 'T', noise = {NOISE} }}
        [parameters]\npower = {{ signal = [0, 30] }}\nfan = {{ signal = [0, 1] }}\nair = {{ signal = [0, 40] }}
        share = {share}\nstart = {start}\n"
    )
}

fn watched() -> Scratch {
    solved(&lump("{ tracked = [0.5, 1.5] }", "{ tracked = [0, 40] }"))
}

struct Run {
    /// The cells of each row.
    log: Vec<[f64; 5]>,
    /// The temperature and the share.
    truth: Vec<[f64; 2]>,
}

impl Run {
    /// The share wanders by `drift` in the range of time.
    fn new(random: &mut Random, rows: usize, [mut value, mut share]: [f64; 2], drift: f64) -> Self {
        let (mut run, mut signals) = (Self { log: Vec::new(), truth: Vec::new() }, [0.0; 3]);
        for row in 0..rows {
            if row % 20 == 0 {
                signals = [30.0, 1.0, 40.0].map(|most| most * (0.5 + random.within(0.5)));
            }
            run.log.push([
                GAP * row as f64,
                signals[0],
                signals[1],
                signals[2],
                value + NOISE * random.normal(),
            ]);
            run.truth.push([value, share]);
            value = blown(value, GAP, [share * signals[0], signals[1], signals[2]]);
            share += drift * (GAP / 600.0).sqrt() * random.normal();
        }
        run
    }

    /// A NaN is an empty cell.
    fn text(&self) -> String {
        let line = |row: &[f64; 5]| {
            row.map(|it| if it.is_nan() { String::new() } else { it.to_string() }).join(",") + "\n"
        };
        format!("{HEADER}\n{}", self.log.iter().map(line).collect::<String>())
    }

    /// For each row, how many stated deviations the temperature and the share are off by.
    fn misses(&self, scratch: &Scratch) -> Vec<[f64; 2]> {
        let found = follow(scratch, &self.text(), &["--precision", "f32"]);
        let [values, deviations] = [["T", "share"], ["sd(T)", "sd(share)"]]
            .map(|names| names.map(|name| found.numbers(name)));
        let row = |(row, truth): (usize, &[f64; 2])| {
            [0, 1].map(|at| (values[at][row] - truth[at]).abs() / deviations[at][row])
        };
        self.truth.iter().enumerate().map(row).collect()
    }
}

#[test]
fn two_deviations_cover_the_truth_nineteen_times_in_twenty() {
    let scratch = watched();
    let misses = Vec::from_iter((0..24).flat_map(|seed| {
        let mut random = Random::new(seed);
        let first = [20.0 + random.within(17.0), 1.0 + random.within(0.3)];
        Run::new(&mut random, 300, first, 0.1).misses(&scratch)
    }));
    for at in 0..2 {
        let covered = misses.iter().filter(|it| it[at] < 2.0).count() as f64 / misses.len() as f64;
        assert!((0.92..0.985).contains(&covered), "{at}: {covered}");
    }
}

#[test]
fn a_sensor_that_is_lost_wild_or_stuck_does_not_ruin_the_estimate_unflagged() {
    let scratch = watched();
    let spoiled = |reading: &dyn Fn(usize, f64) -> f64| {
        let mut run = Run::new(&mut Random::new(7), 300, [30.0, 0.8], 0.0);
        let last_good = run.log[99][4];
        (100..200).for_each(|row| run.log[row][4] = reading(row, last_good));
        let worst = run.misses(&scratch).iter().map(|it| it[0]).fold(0.0, f64::max);
        (
            worst,
            run.misses(&scratch)[299][0],
            scratch
                .run(&["eval", MODEL, "--signals", "log.csv"])
                .exits(0)
                .stderr
                .contains("cannot explain"),
        )
    };
    let (worst, last, is_flagged) = spoiled(&|_, _| f64::NAN);
    assert!(worst < 4.0 && last < 3.0 && !is_flagged, "{worst} {last}");
    let (worst, last, is_flagged) = spoiled(&|_, _| -127.0);
    assert!(worst < 4.0 && last < 3.0 && is_flagged, "{worst} {last}");
    let (worst, last, is_flagged) = spoiled(&|_, last_good| last_good);
    assert!(last < 3.0 && is_flagged, "{worst} {last}");
}

#[test]
fn a_tracked_value_that_the_sensors_cannot_determine_is_named() {
    let text = lump("'a*b'", "20") + "a = { tracked = [0.5, 1.5] }\nb = { tracked = [0.5, 1.5] }";
    assert_warns(
        &Scratch::new().solve_text(&text, &[]),
        "the sensors cannot determine `a`: other tracked values can make up",
    );
}

fn fit(scratch: &Scratch, log: &str) -> serde_json::Value {
    scratch.write("bench.csv", log);
    scratch.solve_text(&lump("{ guess = 0.3 }", "{ guess = 10 }"), &["data=bench.csv"])
}

#[test]
fn a_log_as_loggers_save_it_gives_the_parameters_within_their_errors() {
    let (scratch, mut run) = (Scratch::new(), Run::new(&mut Random::new(1), 400, [31.0, 0.8], 0.0));
    let clean = fit(&scratch, &run.text());
    assert_eq!(clean["verdict"], "converged", "{clean:#}");
    for (name, truth, error) in [("share", 0.8, 2e-3), ("start", 31.0, 0.2)] {
        let [value, stated] =
            ["value", "standard_error"].map(|key| number(&clean["fitted"][name][key]));
        assert!(
            (value - truth).abs() < 3.0 * stated && stated < error,
            "{name}: {value} ± {stated}"
        );
    }
    assert!(scratch.text("out/report.html").contains("probe"));

    // A signal is written only when it changes.
    (0..400).filter(|row| row % 20 > 0).for_each(|row| run.log[row][1..4].fill(f64::NAN));
    let windows =
        format!("\u{feff}{}", run.text().replace(',', ";").replace('.', ",").replace('\n', "\r\n"));
    assert_eq!(fit(&scratch, &windows)["fitted"], clean["fitted"]);

    run.log[77][4] = 85.0;
    let spiked = fit(&scratch, &run.text());
    assert_warns(&spiked, "lone spikes");
    assert!(
        (number(&spiked["fitted"]["share"]["value"]) - number(&clean["fitted"]["share"]["value"]))
            .abs()
            < 1e-4
    );

    run.log[40][2] = 255.0;
    scratch.write("bench.csv", run.text());
    scratch.refuses(
        &format!("data = 'bench.csv'\n{}", lump("{ guess = 0.3 }", "31")),
        "fan = 255 at t = 80 is outside [0, 1]",
    );
}

#[test]
fn a_log_that_the_model_cannot_explain_gets_no_good_verdict() {
    let mut run = Run::new(&mut Random::new(1), 400, [31.0, 0.8], 0.0);
    run.log.iter_mut().for_each(|row| row[2] = 1.0 - row[2]);
    assert_ne!(fit(&Scratch::new(), &run.text())["verdict"], "converged");
}

#[test]
#[ignore = "takes ten seconds; `tests/run --slow` runs it"]
fn the_logged_cell_gives_the_values_of_an_independent_fit() {
    let summary = Scratch::new().solve(&reference("logged_cell.toml"), &[]);
    for (name, expected, error) in
        [("capacity", 2.6004e6, 1.6e3), ("still", 10.995, 0.055), ("blown", 58.02, 0.12)]
    {
        let [value, stated] =
            ["value", "standard_error"].map(|key| number(&summary["fitted"][name][key]));
        assert!(
            (value - expected).abs() < error / 5.0 && (stated - error).abs() < error / 5.0,
            "{name}: {value} ± {stated}"
        );
    }
}

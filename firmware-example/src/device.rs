//! A device that watches a battery cell's core temperature through a thermistor on its skin, and finds a fin's parameter from three readings.

use core::fmt;
use core::hint::black_box;

use crate::{Board, cell, fin};

/// It stands in for the sensors: a row of time, power, fan, air and thermistor every five seconds.
const LOG: &str = include_str!("../../examples/watched_cell.csv");
const SECONDS_PER_ROW: usize = 5;
const SECONDS_PER_REPORT: u32 = 300;

/// Each thermometer's place along the fin, and what it reads. These are of a fin with m = 1.7, to three digits.
const READINGS: [(f32, f32); 3] = [(0.25, 0.669), (0.5, 0.462), (1.0, 0.277)];
const BIOT_NUMBER: f32 = 0.5;
const MOST_STEPS: usize = 20;
const SETTLED: f32 = 1e-5;

pub fn run(board: &mut dyn Board) -> fmt::Result {
    if !(cell::self_test() && fin::self_test()) {
        writeln!(board, "the self-test FAILED")?;
        return Err(fmt::Error);
    }
    watch_the_cell(board)?;
    let m = calibrate_the_fin().ok_or(fmt::Error)?;
    writeln!(board, "fin: m = {m}")?;
    print_costs(board)
}

fn watch_the_cell(board: &mut dyn Board) -> fmt::Result {
    let mut state = cell::start();
    for (row, seconds) in LOG.lines().skip(1).zip((0..).step_by(SECONDS_PER_ROW)) {
        let (signals, thermistor) = sensors(row).ok_or(fmt::Error)?;
        let (outputs, _) = cell::correct(&mut state, [thermistor]);
        if seconds > 0 && seconds % SECONDS_PER_REPORT == 0 {
            let core = outputs[cell::OUTPUT_core];
            let deviation = cell::deviations(&state)[cell::OUTPUT_core];
            let cooling = outputs[cell::OUTPUT_cooling];
            writeln!(
                board,
                "cell: t = {seconds}, core = {core} ± {deviation}, cooling = {cooling}"
            )?;
        }
        cell::step(&mut state, signals);
    }
    if state.status() != 0 {
        writeln!(board, "cell: a signal was out of its range, or a reading was not explained")?;
        return Err(fmt::Error);
    }
    Ok(())
}

fn sensors(row: &str) -> Option<([f32; cell::SIGNALS], f32)> {
    let mut cells = row.split(',').skip(1);
    let mut signals = [0.0; cell::SIGNALS];
    for signal in [cell::SIGNAL_power, cell::SIGNAL_fan, cell::SIGNAL_air] {
        signals[signal] = cells.next()?.parse().ok()?;
    }
    Some((signals, cells.next()?.parse().ok()?))
}

/// Least squares by Gauss and Newton. `None` if the readings fit no fin in the model's range.
fn calibrate_the_fin() -> Option<f32> {
    let [low, high] = [fin::LOW, fin::HIGH].map(|ends| ends[fin::INPUT_m]);
    let mut m = (low + high) / 2.0;
    for _ in 0..MOST_STEPS {
        let mut pull = 0.0;
        let mut stiffness = 0.0;
        for (x, reading) in READINGS {
            let [(u, gradient)] = fin::gradient(fin_at(x, m));
            let slope = gradient[fin::INPUT_m];
            pull += slope * (reading - u);
            stiffness += slope * slope;
        }
        let change = pull / stiffness;
        m = (m + change).max(low).min(high);
        if change.abs() < SETTLED {
            return Some(m);
        }
    }
    None
}

fn fin_at(x: f32, m: f32) -> [f32; fin::INPUTS] {
    let mut input = [0.0; fin::INPUTS];
    input[fin::INPUT_x] = x;
    input[fin::INPUT_m] = m;
    input[fin::INPUT_Bi] = BIOT_NUMBER;
    input
}

fn print_costs(board: &mut dyn Board) -> fmt::Result {
    const CALLS: u32 = 100;
    let mut cost = |work: &mut dyn FnMut()| {
        board.instructions(&mut || (0..CALLS).for_each(|_| work())) / CALLS
    };
    let mut state = cell::start();
    let step = cost(&mut || _ = black_box(cell::step(&mut state, black_box([3.0, 0.5, 25.0]))));
    let correction = cost(&mut || _ = black_box(cell::correct(&mut state, black_box([28.0]))));
    let value = cost(&mut || _ = black_box(fin::eval(black_box(fin_at(0.5, 1.7)))));
    let gradient = cost(&mut || _ = black_box(fin::gradient(black_box(fin_at(0.5, 1.7)))));
    writeln!(
        board,
        "instructions: step {step}, correction {correction}, value {value}, gradient {gradient}"
    )
}

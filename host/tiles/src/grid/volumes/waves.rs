//! Leapfrog steps for a wave. Each takes it across very nearly one element, and it is then carried with hardly any dispersion.

use hcpinn_problem::expr::{Interval, Program};

use super::history::History;
use super::nodes::{Nodes, State};
use super::paths::Paths;
use super::{Setting, spaced};
use crate::grid::columns::{Columns, each_zipped};
use crate::refinement::Gridded;
use crate::statement::{AtNodes, Inputs};
use crate::work::Ending;

/// The share of the longest stable step that is taken.
const COURANT: f64 = 0.99;
/// The first grid has so many elements, that many in its narrowest box, and at most that many.
const LEAST_FIRST_ELEMENTS: f64 = 64.0;
const IN_THE_NARROWEST: f64 = 2.0;
const MOST_FIRST_ELEMENTS: f64 = 2048.0;
const STEPS_TO_A_PULSE: f64 = 2.0;

/// On a grid that is twice as fine as some nodes, or else on a first one.
pub fn solve(
    setting: Setting,
    at_nodes: &AtNodes,
    speeds: &Program,
    coarser: Option<&[f64]>,
) -> Gridded {
    let in_time = &setting.form.in_time;
    let span = in_time.timetable.span;
    let crossings = |stretches: &[Interval]| {
        let places = &Vec::from_iter(stretches.iter().map(|it| it.middle()));
        let squares = setting.run(speeds, Inputs { places, ..Inputs::default() });
        let fastest = |index: usize| squares.iter().map(|it| it[index]).fold(0.0, f64::max).sqrt();
        Vec::from_iter(stretches.iter().enumerate().map(|(index, it)| it.width() / fastest(index)))
    };
    let least = |times: &[f64]| times.iter().copied().fold(f64::INFINITY, f64::min);
    let boxes = Vec::from_iter(in_time.boxes.iter().map(|it| it[0]));
    let times = crossings(&boxes);
    let whole: f64 = times.iter().sum();
    let briefest = least(&times).min(in_time.timetable.briefest_stretch() * span.width() / 4.0);
    let first =
        (IN_THE_NARROWEST * whole / briefest).clamp(LEAST_FIRST_ELEMENTS, MOST_FIRST_ELEMENTS);
    let count = coarser.map_or(first, |nodes| 2.0 * (nodes.len() - 1) as f64);
    let places = spaced(
        boxes
            .into_iter()
            .zip(times)
            .map(|(it, time)| (it, ((count * time / whole).round() as usize).max(1))),
    );
    let elements = Vec::from_iter(places.windows(2).map(|ends| Interval::of([ends[0], ends[1]])));
    // No step ends at a switch, so each must be far shorter than any pulse.
    let for_the_data = count / first * STEPS_TO_A_PULSE / in_time.timetable.briefest_pulse();
    let for_the_waves = span.width() / (COURANT * least(&crossings(&elements)));
    let steps = for_the_waves.max(for_the_data).max(count / 4.0).ceil();
    let [values, rates] = setting.start(&places);
    let mut history = History::new(setting, places.clone(), values.clone());
    let nodes = Nodes::new(setting, at_nodes, places);
    let ending = leap(setting, &nodes, &mut history, [values, rates], steps as usize);
    history.finish(nodes.places, ending)
}

fn leap(
    setting: Setting,
    nodes: &Nodes,
    history: &mut History,
    [mut now, mut rates]: [Columns; 2],
    steps: usize,
) -> Result<(), Ending> {
    let (span, paths) = (setting.form.in_time.timetable.span, Paths::new(setting, Vec::new(), 1));
    let length = span.width() / steps as f64;
    let time_of =
        |step: usize| if step == steps { span.high } else { span.low + length * step as f64 };
    let ramps = &Vec::from_iter(
        now.iter().enumerate().map(|(unknown, it)| setting.aim * setting.size(unknown, it)),
    );
    for step in 0..steps {
        setting.task.check()?;
        // The guess has no acceleration. The first step has the initial rate itself, and so half the way for that to act in.
        let guess = each_zipped(&now, &rates, |value, rate| value + length * rate);
        let gains = if step == 0 {
            [0.0, 0.0, 2.0 / (length * length)]
        } else {
            [0.0, 0.5 / length, 1.0 / (length * length)]
        };
        let time = time_of(step) + setting.form.in_time.timetable.slack;
        let state = State { time, gains, values: &now, rates: &rates, ramps, ..State::default() };
        let held = State {
            time: time_of(step + 1),
            gains: [1.0, 0.0, 0.0],
            values: &guess,
            ramps,
            ..State::default()
        };
        let next = each_zipped(&guess, &nodes.step(&paths, [state, held], &[]), |guess, change| {
            guess - change
        });
        rates = each_zipped(&next, &now, |next, now| (next - now) / length);
        history.push(time_of(step + 1), 1, next.clone())?;
        now = next;
    }
    Ok(())
}

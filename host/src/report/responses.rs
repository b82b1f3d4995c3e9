//! How the outputs of a problem with signals answer a step of each.

use hcpinn_model::dynamics::{Dynamics, Response};
use hcpinn_model::{Kind, Model};
use hcpinn_problem::format::exact;
use hcpinn_problem::{Role, sampling};

use super::curves::are_alike;
use super::device::HeldCourses;
use super::page::Figure;
use super::plot::{Curve, Plot};

const TIMES: u32 = 2000;
/// A plot ends when every curve is this near to where it settles, beside the farthest that it has been.
const SETTLED: f64 = 3e-3;

/// A step of each signal across its range, and then the course from the start with all held at their middles.
pub fn responses(model: &Model) -> Vec<Figure> {
    let (Some(signals), Kind::Signals { dynamics, .. }) = (&model.problem.signals, &model.kind)
    else {
        return HeldCourses::of(model).map_or(Vec::new(), |courses| courses.figures());
    };
    let domain = &model.problem.domain;
    let time = &signals.time;
    let draw = |column: usize, (origin, factor): (f64, f64), when: &str, up: &str| {
        let traces =
            Vec::from_iter(courses(dynamics, column, time.length()).into_iter().map(|curve| {
                Vec::from_iter(
                    curve.into_iter().map(|(time, value)| (origin + time, factor * value)),
                )
            }));
        let in_each = if are_alike(&traces) { traces.len() } else { 1 };
        let plot = |(names, traces): (&[String], &[Curve])| {
            let plot = Plot::new(format!("{} {when}", names.join(", ")), &time.name, up);
            plot.each(Plot::line, names.iter().zip(traces.to_vec())).draw()
        };
        Vec::from_iter(signals.followed.chunks(in_each).zip(traces.chunks(in_each)).map(plot))
    };
    let is_signal = |axis: usize| domain.axes[axis].role == Role::Parameter;
    let steps = (1..).zip(&domain.axes[domain.coordinates()..]).flat_map(|(column, signal)| {
        let when = format!(
            "after {} steps from {} to {}",
            signal.name,
            exact(signal.low),
            exact(signal.high)
        );
        // A column is for half of the range.
        draw(column, (0.0, 2.0), &when, "change")
    });
    let middles = domain.describe_along(sampling::centre(domain).point(0), is_signal);
    steps.chain(draw(0, (time.low, 1.0), &format!("from the start, at {middles}"), "")).collect()
}

/// One column of each output, until all have settled or `longest` has passed.
fn courses(dynamics: &Dynamics, column: usize, longest: f64) -> Vec<Curve> {
    let response = &dynamics.response;
    let entries = (column..response.settled.len()).step_by(response.columns);
    let whole = sampled(response, longest);
    let settling = |entry: usize| {
        let left = |sample: &(f64, Vec<f64>)| (sample.1[entry] - response.settled[entry]).abs();
        let farthest = whole.iter().map(left).fold(0.0, f64::max);
        whole.iter().rfind(|sample| left(sample) > SETTLED * farthest).map(|sample| sample.0)
    };
    let shown =
        sampled(response, entries.clone().filter_map(settling).reduce(f64::max).unwrap_or(longest));
    let course = |entry: usize| {
        let later = shown.iter().map(|(time, values)| (*time, values[entry]));
        [(0.0, dynamics.start[entry])].into_iter().chain(later).collect()
    };
    entries.map(course).collect()
}

/// Closer at first, where a surface answers as √t.
fn sampled(response: &Response, end: f64) -> Vec<(f64, Vec<f64>)> {
    let shares = (1..=TIMES).map(|step| f64::from(step) / f64::from(TIMES));
    shares.map(|share| end * share * share).map(|time| (time, response.at(time))).collect()
}

//! Finds the values of a signal at which a term acts only over a narrow window. Signals that are drawn at random would miss those.

use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Interval, Leaf};
use hcpinn_problem::points::Points;

const SAMPLES: usize = 4096;
/// A peak is narrow if it is above half its height over less than this share of the range.
const NARROW: f64 = 0.25;

/// Between each two switches along an input, and at each narrow peak.
pub fn along(problem: &Problem, input: usize) -> Vec<f64> {
    let (graph, axis) = (problem.graph(), &problem.domain.axes[input]);
    let in_contacts = problem.contacts.iter().flat_map(|contact| contact.relations.clone());
    let outputs = problem.outputs.iter().map(|output| output.1);
    let roots = graph.with_bodies(&Vec::from_iter(
        problem.relations().into_iter().chain(in_contacts).chain(outputs),
    ));
    let planes = graph.switches(&roots).into_iter().filter_map(|level| graph.plane_of(level));
    let mut switches = Vec::from_iter(
        planes.filter(|&(along, at)| along == input && axis.contains(at)).map(|plane| plane.1),
    );
    switches.sort_by(f64::total_cmp);
    let mut values = Vec::from_iter(switches.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0));
    let points =
        Points::from_fn(input + 1, SAMPLES + 1, |row, _| axis.at(row as f64 / SAMPLES as f64));
    for part in graph
        .walk(&roots)
        .into_iter()
        .filter(|&part| graph.leaves(&[part]).into_iter().eq([Leaf::Input(input)]))
    {
        let found = graph.values(part, &points);
        let span = Interval::of(found.iter().copied());
        for peak in [span.low, span.high] {
            let near = found.iter().filter(|&it| (it - peak).abs() < span.width() / 2.0).count();
            let at_the_peak = Vec::from_iter((0..=SAMPLES).filter(|&row| found[row] == peak));
            let row =
                at_the_peak.get(at_the_peak.len() / 2).filter(|&row| (1..SAMPLES).contains(row));
            values.extend(
                row.filter(|_| near > 0 && (near as f64) < NARROW * SAMPLES as f64)
                    .map(|&row| points.point(row)[input]),
            );
        }
    }
    values
}

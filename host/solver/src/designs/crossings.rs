//! Finds the designs in which an edge passes another, or a place that an output reads. An output has a kink there, and may differ
//! only between two such designs, where no other sample need land.

use std::cmp::Ordering;

use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Leaf, Over};

const HALVINGS: usize = 9;
const MOST_PLACES: usize = 16;
/// Places this near, as a share of the box, are one.
const SAME: f64 = 1e-9;

/// For each pair of planes across an axis, and for each curve and probe: which lies on which side.
pub fn arrangement(problem: &Problem) -> Vec<Ordering> {
    let (graph, axes) = (problem.graph(), &problem.domain.axes);
    let regions = problem.regions().iter().map(|region| region.indicator);
    let parts = problem.conditions.iter().filter_map(|set| set.part);
    let outputs = problem.outputs.iter().map(|output| output.1);
    let roots = graph.with_bodies(&Vec::from_iter(
        problem.relations().into_iter().chain(regions).chain(parts).chain(outputs),
    ));
    let (mut planes, mut probes) = (Vec::new(), Vec::new());
    for (_, nonlocal) in graph.nonlocals_in(&roots) {
        let held = match &nonlocal.over {
            Over::Point(held) => held.clone(),
            Over::Line(line) => {
                if let Leaf::Input(axis) = line.variable {
                    line.limits.map(|end| (axis, end)).into()
                } else {
                    Vec::new()
                }
            }
            _ => Vec::new(),
        };
        planes.extend(held.iter().filter_map(|&(axis, at)| Some((axis, graph.as_constant(at)?))));
        probes.extend(matches!(nonlocal.over, Over::Point(_)).then_some(held));
    }
    let side = |gap: f64, size: f64| {
        if gap.abs() > SAME * size { gap.total_cmp(&0.0) } else { Ordering::Equal }
    };
    let mut sides = Vec::new();
    for level in graph.switches(&roots).into_iter().filter(|&level| graph.is_known(level)) {
        match graph.plane_of(level) {
            Some(plane) => planes.push(plane),
            None => sides.extend(
                probes
                    .iter()
                    .filter_map(|held| graph.as_constant(graph.placed(level, held)))
                    .map(|it| side(it, 0.0)),
            ),
        }
    }
    for (at, &(axis, place)) in planes.iter().enumerate() {
        let others = planes[..at].iter().filter(|other| other.0 == axis).map(|other| other.1);
        sides.extend(
            others
                .chain([axes[axis].low, axes[axis].high])
                .map(|other| side(place - other, axes[axis].length())),
        );
    }
    sides
}

/// On the way from the middle of the ranges to each of some ends: the places at which the `arrangement` changes, and one between each two.
pub fn places(ends: &[Vec<f64>], arrangement: &dyn Fn(&[f64]) -> Vec<Ordering>) -> Vec<Vec<f64>> {
    let mut found = Vec::new();
    let middle = arrangement(&vec![0.0; ends[0].len()]);
    for end in ends {
        let place = |share: f64| Vec::from_iter(end.iter().map(|it| share * it));
        let (mut shares, mut pending) =
            (Vec::new(), vec![([0.0, 1.0], [middle.clone(), arrangement(end)], 0)]);
        while let Some(([near, far], [before, after], depth)) =
            pending.pop().filter(|_| found.len() + shares.len() < MOST_PLACES)
        {
            let share = (near + far) / 2.0;
            if before != after && depth < HALVINGS {
                let there = arrangement(&place(share));
                pending.extend([
                    ([share, far], [there.clone(), after], depth + 1),
                    ([near, share], [before, there], depth + 1),
                ]);
            } else if before != after && far < 1.0 {
                // One that comes only at the end of a range leaves the rest smooth.
                shares.push(share);
            }
        }
        let between = Vec::from_iter(shares.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0));
        found.extend(between.into_iter().chain(shares).map(place));
    }
    found
}

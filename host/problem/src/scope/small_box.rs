//! Bounds a small surface, which lines across the whole domain would pass by.

use crate::domain::{Axis, Domain};
use crate::expr::{Expr, Graph, Interval};

/// Boxes are halved so often, or until so many may hold some of it.
const HALVINGS: usize = 60;
const MOST_BOXES: usize = 256;
/// Lines find whatever fills this share of an axis.
const LARGE: f64 = 0.25;

/// A span of each input, outside which its bounds show that a level is never zero. It is the whole range wherever that is not much more.
pub(super) fn small_box(graph: &Graph, domain: &Domain, level: Expr) -> Vec<Interval> {
    let mut whole = Vec::from_iter(domain.axes.iter().map(Axis::whole));
    let is_halved = |&axis: &usize| {
        domain.axes[axis].is_spatial()
            && whole[axis].width().is_finite()
            && graph.varies_along(level, axis)
    };
    let axes = Vec::from_iter((0..domain.coordinates()).filter(is_halved));
    if axes.len() < 2 || !graph.is_known(level) {
        return whole;
    }
    let program = graph.compile(&[level], &graph.coordinates(domain.dimension()));
    let mut boxes = vec![whole.clone()];
    for &axis in axes.iter().cycle().take(HALVINGS) {
        let halves = boxes.iter().flat_map(|spans| {
            let span = spans[axis];
            [span.low, span.high].map(|end| {
                let mut half = spans.clone();
                half[axis] = Interval::of([end, span.middle()]);
                half
            })
        });
        boxes = halves
            .filter(|half| program.bounds(half)[program.outputs[0] as usize].contains(0.0))
            .collect();
        if boxes.len() > MOST_BOXES {
            break;
        }
    }
    for axis in axes {
        let Some(held) = boxes.iter().map(|spans| spans[axis]).reduce(Interval::hull) else {
            break;
        };
        let (range, margin) = (whole[axis], held.width() / 4.0);
        if held.width() < LARGE * range.width() {
            whole[axis] = Interval::of([
                (held.low - margin).max(range.low),
                (held.high + margin).min(range.high),
            ]);
        }
    }
    whole
}

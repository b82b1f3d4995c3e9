//! The largest value over some cells. Each is sampled, however small it is, and those that may hold it are closed in on.

use std::f64::consts::PI;

use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::cells::{Cell, Cells};
use super::cubature::Body;
use super::cut_rule::Nodes;

/// How many points a cell may have.
const MOST_POINTS: f64 = 4096.0;
/// Between its points, a cell may rise by so many times their range: on the coarse grid, and on later ones.
const OVERSHOOTS: [f64; 2] = [2.0, 0.25];
/// How many cells are closed in on, with how many points along an axis, and how often.
const MOST_CANDIDATES: usize = 64;
const ZOOM_POINTS: usize = 5;
const MOST_ZOOMS: usize = 60;
/// That ends at this share of the cell. A smooth peak's value is then good to its square.
const FINEST: f64 = 1e-7;
const CELLS_PER_TASK: usize = 16;

#[derive(Clone, Debug)]
pub struct Peak {
    pub value: f64,
    /// Its inputs.
    pub place: Vec<f64>,
}

pub struct Search<'a> {
    pub cells: &'a Cells<'a>,
    pub body: Body<'a>,
    /// The solution's.
    pub degree: usize,
    pub inputs: usize,
}

struct Candidate {
    cell: Cell,
    /// The part of it that is sampled.
    window: Vec<Interval>,
    peak: Peak,
    /// That of the values in the window.
    range: f64,
    has_risen: bool,
}

/// Chebyshev's extreme points, in [0, 1].
fn nodes(count: usize) -> Vec<(f64, f64)> {
    let place = |index: usize| (1.0 - libm::cos(PI * index as f64 / (count - 1) as f64)) / 2.0;
    (0..count).map(|index| (place(index), 1.0)).collect()
}

impl Search<'_> {
    /// `None` if the body has no value anywhere.
    pub fn largest(&self, cells: Vec<Cell>) -> Option<Peak> {
        let most = libm::pow(MOST_POINTS, 1.0 / self.cells.free().len() as f64).round() as usize;
        let candidate = |cell: Cell| Candidate {
            window: cell.bounds.clone(),
            cell,
            peak: Peak { value: f64::NEG_INFINITY, place: Vec::new() },
            range: 0.0,
            has_risen: false,
        };
        let mut candidates = Vec::from_iter(cells.into_iter().map(candidate));
        let counts =
            [self.degree / 2 + 2, 2 * self.degree + 1].map(|count| count.clamp(4, most.max(4)));
        for (count, overshoot) in counts.into_iter().zip(OVERSHOOTS) {
            self.sample(&mut candidates, &nodes(count));
            keep_contenders(&mut candidates, overshoot);
        }
        candidates.truncate(MOST_CANDIDATES);
        let mut share = (4.0 / counts[1] as f64).min(1.0);
        let mut best: Option<Peak> = None;
        for _ in 0..MOST_ZOOMS {
            candidates.iter_mut().for_each(|candidate| candidate.zoom(self.cells.free(), share));
            self.sample(&mut candidates, &nodes(ZOOM_POINTS));
            keep_contenders(&mut candidates, 1.0);
            let leader = candidates.first().map(|leader| &leader.peak);
            if leader.is_some_and(|new| best.as_ref().is_none_or(|old| new.value > old.value)) {
                best = leader.cloned();
            }
            candidates.retain(|candidate| !candidate.is_settled(self.cells.free()));
            share = 0.5;
        }
        best
    }

    fn sample(&self, candidates: &mut [Candidate], nodes: &Nodes) {
        candidates.par_chunks_mut(CELLS_PER_TASK).for_each(|batch| {
            let sample = |it: &Candidate| {
                self.cells.sample(&it.cell.with_bounds(it.window.clone()), nodes).0
            };
            let samples = Vec::from_iter(batch.iter().map(sample));
            let values = (self.body)(&Vec::from_iter(&samples));
            for ((candidate, sample), values) in batch.iter_mut().zip(&samples).zip(values) {
                let counted =
                    values.iter().copied().enumerate().filter(|it| it.1 > f64::NEG_INFINITY);
                let top =
                    counted.clone().reduce(|top, next| if next.1 > top.1 { next } else { top });
                candidate.range = Interval::of(counted.map(|it| it.1)).width().max(0.0);
                candidate.has_risen = top.is_some_and(|top| top.1 > candidate.peak.value);
                if let Some((index, value)) = top.filter(|_| candidate.has_risen) {
                    candidate.peak = Peak { value, place: sample.point(index, self.inputs) };
                }
            }
        });
    }
}

/// Those that may hold the largest value, the highest first.
fn keep_contenders(candidates: &mut Vec<Candidate>, overshoot: f64) {
    candidates.retain(|candidate| candidate.peak.value > f64::NEG_INFINITY);
    candidates.sort_by(|a, b| b.peak.value.total_cmp(&a.peak.value));
    let Some(best) = candidates.first().map(|leader| leader.peak.value) else { return };
    // Where the body is the same all over, every cell would stay by its rounding.
    let beaten = best + 1e-13 * best.abs();
    let mut is_leader = true;
    candidates.retain(|it| {
        std::mem::take(&mut is_leader) || it.peak.value + overshoot * it.range > beaten
    });
}

impl Candidate {
    /// Centres the window on the peak, and shrinks it to a share, unless the peak has just run into its edge.
    fn zoom(&mut self, free: &[usize], share: f64) {
        let Self { cell, window, peak, .. } = self;
        let is_at_an_edge = |&axis: &usize| {
            let near = |end: f64| (peak.place[axis] - end).abs() < 1e-3 * window[axis].width();
            let (window, whole) = (window[axis], cell.bounds[axis]);
            (near(window.low) && window.low > whole.low)
                || (near(window.high) && window.high < whole.high)
        };
        let share = if self.has_risen && free.iter().any(is_at_an_edge) { 1.0 } else { share };
        for &axis in free {
            let (whole, width) = (cell.bounds[axis], share * window[axis].width());
            let low = (peak.place[axis] - width / 2.0).min(whole.high - width).max(whole.low);
            window[axis] = Interval { low, high: whole.high.min(low + width) };
        }
    }

    fn is_settled(&self, free: &[usize]) -> bool {
        free.iter().all(|&axis| self.window[axis].width() < FINEST * self.cell.bounds[axis].width())
    }
}

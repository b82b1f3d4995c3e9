//! The largest value over the pieces of a mesh. Each is sampled, and those that may hold it are closed in on.

use hcpinn_problem::Affine;
use hcpinn_problem::expr::Interval;
use hcpinn_problem::mesh::affine::scaled;
use rayon::prelude::*;

use super::cut_simplex::Barycentric;
use super::division::{Allowance, Division};
use super::piece::{Piece, barycentric};
use super::pointwise::Sample;

/// A search keeps this share of a piece from its sides, so that its place names one element and one face.
const CLEARANCE: f64 = 1e-9;
const CLEARANCE_IN_A_FACE: f64 = 1e-8;
/// Between its points, a piece may rise by this share of their range: on the first lattice, and on later ones.
const OVERSHOOTS: [f64; 2] = [1.0, 0.25];
/// How many pieces are closed in on, with how many steps along an edge, and how often.
const MOST_CANDIDATES: usize = 48;
const ZOOM_STEPS: usize = 6;
const MOST_ZOOMS: usize = 80;
/// That ends at this share of the piece. A smooth peak's value is then good to its square.
const FINEST: f64 = 1e-7;

#[derive(Clone, Copy)]
pub struct Peak {
    pub value: f64,
    pub sample: Sample,
}

struct Candidate {
    /// A simplex.
    piece: Piece,
    peak: Peak,
    /// That of the values in the latest window.
    range: f64,
    /// The next window reaches this far from the peak, in the piece's barycentric coordinates.
    reach: f64,
}

/// The highest point of some pieces, at so many steps along an edge, and the range of their values.
fn sampled(division: Division, pieces: &[Piece], steps: usize) -> Option<(Peak, f64)> {
    let mut samples = Vec::new();
    for piece in pieces {
        if piece.is_cut() {
            // The ends of each stretch lie just on its own side of a surface.
            let parts = (steps / 2).max(2);
            let node = |step| ((step as f64 / parts as f64).clamp(CLEARANCE, 1.0 - CLEARANCE), 1.0);
            let rule = division.cut_rule(piece, &Vec::from_iter((0..=parts).map(node)));
            samples.extend(rule.into_iter().map(|(sample, _)| sample));
        } else {
            samples.extend(
                piece.figure.lattice(steps).into_iter().map(|it| division.sample(piece, it)),
            );
        }
    }
    let values = division.reduction.body.values(division.solution, &samples);
    let counted = values.into_iter().zip(&samples).filter(|&(value, _)| value > f64::NEG_INFINITY);
    let range = Interval::of(counted.clone().map(|(value, _)| value)).width();
    let (value, &sample) = counted.reduce(|top, next| if next.0 > top.0 { next } else { top })?;
    Some((Peak { value, sample }, range))
}

/// The simplex in which each barycentric coordinate is at least its bound.
fn window(piece: &Piece, lows: Barycentric) -> (Affine, f64) {
    let size = 1.0 - lows.iter().sum::<f64>();
    let mut inner = Affine { origin: [lows[1], lows[2], lows[3]], ..Affine::IDENTITY };
    inner.columns[..piece.figure.dimension()].iter_mut().for_each(|it| *it = scaled(size, *it));
    (inner, size)
}

fn cleared(piece: &Piece) -> Piece {
    let (figure, is_face) = (piece.figure, piece.face.is_some());
    let clearance = if is_face { CLEARANCE_IN_A_FACE } else { CLEARANCE };
    let lows = std::array::from_fn(|vertex| clearance * f64::from(vertex <= figure.dimension()));
    let (mut inner, _) = window(piece, lows);
    if is_face {
        inner.origin[figure.dimension()] = -CLEARANCE;
    }
    piece.part(figure, &inner, 1.0)
}

impl Candidate {
    fn weights(&self) -> Barycentric {
        let mut point = self.piece.map.inverse().apply(self.peak.sample.point);
        point[self.piece.figure.dimension()..].fill(0.0);
        barycentric(point)
    }

    /// Samples a window round the peak. The next is smaller, unless the peak has run into this one's side.
    fn zoom(&mut self, division: Division) {
        let lows = self.weights().map(|weight| (weight - self.reach).max(0.0));
        let (inner, size) = window(&self.piece, lows);
        let part = self.piece.part(self.piece.figure, &inner, 1.0);
        let pieces = division.resolved(vec![part], &mut Allowance::none());
        let found = sampled(division, &pieces, ZOOM_STEPS + usize::from(division.is_check));
        self.range = found.map_or(0.0, |(_, range)| range);
        let higher = found.filter(|(peak, _)| peak.value > self.peak.value);
        self.peak = higher.map_or(self.peak, |(peak, _)| peak);
        let is_at_a_side = |(weight, low): (f64, f64)| low > 0.0 && weight - low < 1e-3 * size;
        if !(higher.is_some() && self.weights().into_iter().zip(lows).any(is_at_a_side)) {
            self.reach *= 0.6;
        }
    }
}

/// Those that may hold the largest value, the highest first.
fn keep_contenders(candidates: &mut Vec<Candidate>, overshoot: f64) {
    candidates.sort_by(|a, b| b.peak.value.total_cmp(&a.peak.value));
    let Some(best) = candidates.first().map(|leader| leader.peak.value) else { return };
    let rivals = candidates.split_off(1).into_iter();
    // Where the body is the same all over, every piece would stay by its rounding.
    let beaten = best + 1e-13 * best.abs();
    candidates.extend(rivals.filter(|it| it.peak.value + overshoot * it.range > beaten));
}

/// `None` if the body has no value anywhere. A check that may have missed something gives NaN.
pub fn largest(division: Division) -> Option<Peak> {
    let simplices = division.leaves().into_iter().flat_map(|leaf| leaf.simplices());
    let mut allowance = Allowance::default();
    let mut pieces = division.resolved(simplices.map(|it| cleared(&it)).collect(), &mut allowance);
    let mut candidates = Vec::new();
    for (round, overshoot) in OVERSHOOTS.into_iter().enumerate() {
        let candidate = |piece: Piece| {
            let degree = division.solution.polynomials.degrees.each[piece.leaf];
            let steps = [degree / 2 + 2, 2 * degree + 4][round] + usize::from(division.is_check);
            let (peak, range) = sampled(division, std::slice::from_ref(&piece), steps)?;
            Some(Candidate { piece, peak, range, reach: 1.5 / steps as f64 })
        };
        candidates = pieces.into_par_iter().with_min_len(8).filter_map(candidate).collect();
        keep_contenders(&mut candidates, overshoot);
        pieces = candidates.iter().map(|candidate| candidate.piece.clone()).collect();
    }
    candidates.truncate(MOST_CANDIDATES);
    for _ in 0..MOST_ZOOMS {
        let unsettled = candidates.par_iter_mut().filter(|candidate| candidate.reach > FINEST);
        if unsettled.map(|candidate| candidate.zoom(division)).count() == 0 {
            break;
        }
        keep_contenders(&mut candidates, 1.0);
    }
    let peak = candidates.first()?.peak;
    Some(if division.is_check && allowance.has_run_out {
        Peak { value: f64::NAN, ..peak }
    } else {
        peak
    })
}

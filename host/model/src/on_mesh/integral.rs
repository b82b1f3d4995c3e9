//! An integral over the pieces of a mesh. Each takes rules of two orders, and those where they disagree most take
//! more points, and are then split.

use std::sync::OnceLock;

use hcpinn_problem::Figure;
use rayon::prelude::*;

use super::division::{Allowance, Division};
use super::piece::Piece;

/// Beside the integral of the absolute value, in a plane and in space.
const TOLERANCES: [f64; 2] = [1e-10, 1e-8];
/// A rule has at most this many points along an axis beyond a piece's first.
const SPARE_POINTS: usize = 5;
const MOST_POINTS_ALONG: usize = 16;
/// How many points may follow the first two rules, and after how many the error must first have halved.
const FIRST_MILESTONE: usize = 10_000;
const MOST_POINTS: usize = 300_000;
const MOST_ROUNDS: usize = 40;
/// An integral that is still in doubt by this share of its size may have no value.
const DIVERGENT: f64 = 1e-2;

fn rule(figure: Figure, points: usize) -> &'static [([f64; 3], f64)] {
    type Rules = [OnceLock<Vec<([f64; 3], f64)>>; MOST_POINTS_ALONG + 1];
    static RULES: [Rules; 6] = [const { [const { OnceLock::new() }; MOST_POINTS_ALONG + 1] }; 6];
    RULES[figure as usize][points].get_or_init(|| figure.rule(points))
}

struct Term {
    piece: Piece,
    /// Along an axis, in its latest rule.
    points: usize,
    value: f64,
    /// Of the absolute values.
    size: f64,
    /// The difference from the rule before.
    error: f64,
    /// How many points that rule had.
    cost: usize,
}

/// A rule with so many is exact for the solution itself.
fn first_points(division: Division, piece: &Piece) -> usize {
    let is_given = !division.reduction.body.reads_an_unknown();
    let degree = if is_given { 0 } else { division.solution.polynomials.degrees.each[piece.leaf] };
    degree / 2 + 2 + usize::from(division.is_check)
}

impl Term {
    fn new(division: Division, piece: Piece) -> Self {
        let points = first_points(division, &piece);
        let mut term = Self { piece, points, value: 0.0, size: 0.0, error: 0.0, cost: 0 };
        term.measure(division, points);
        term.measure(division, points + 1);
        term
    }

    fn measure(&mut self, division: Division, points: usize) {
        let piece = &self.piece;
        let (samples, shares): (Vec<_>, Vec<_>) = if piece.is_cut() {
            let nodes =
                rule(Figure::Line, points).iter().map(|&([place, ..], share)| (place, share));
            division.cut_rule(piece, &Vec::from_iter(nodes)).into_iter().unzip()
        } else {
            let rule = rule(piece.figure, points).iter();
            rule.map(|&(point, share)| (division.sample(piece, point), share)).unzip()
        };
        let values = division.reduction.body.values(division.solution, &samples);
        let (measure, mut sum, mut size) = (division.measure(piece), 0.0, 0.0);
        for ((sample, share), value) in samples.iter().zip(shares).zip(values) {
            let term = share * measure(sample) * value;
            (sum, size) = (sum + term, size + term.abs());
        }
        self.error = (sum - self.value).abs();
        (self.points, self.value, self.size, self.cost) = (points, sum, size, samples.len());
    }
}

pub fn integral(division: Division) -> f64 {
    let tolerance = TOLERANCES[division.solution.mesh().dimension - 2];
    let mut allowance = Allowance::default();
    let mut measured = |pieces: Vec<Piece>| -> Vec<Term> {
        let pieces = division.resolved(pieces, &mut allowance).into_par_iter();
        pieces.with_min_len(8).map(|piece| Term::new(division, piece)).collect()
    };
    let mut terms = measured(division.leaves());
    let total = |terms: &[Term], of: fn(&Term) -> f64| terms.iter().map(of).sum::<f64>();
    let (mut spent, mut milestone) = (0, FIRST_MILESTONE);
    let mut earlier_error = f64::INFINITY;
    for _ in 0..MOST_ROUNDS {
        let allowed = tolerance * total(&terms, |term| term.size);
        let error = total(&terms, |term| term.error);
        if error <= allowed || !error.is_finite() || spent > MOST_POINTS {
            break;
        }
        // Rounding does not fall with more points, and a difference that is nearly zero may be all rounding.
        if spent > milestone {
            if error > earlier_error / 2.0 {
                break;
            }
            (milestone, earlier_error) = (2 * spent, error);
        }
        let largest = terms.iter().map(|term| term.error).fold(0.0, f64::max);
        let bad = (0.02 * largest).max(allowed / terms.len() as f64);
        let (mut raised, split): (Vec<_>, Vec<_>) = (terms
            .extract_if(.., |term| term.error >= bad))
        .partition(|term| term.points < first_points(division, &term.piece) + SPARE_POINTS);
        raised.par_iter_mut().for_each(|term| term.measure(division, term.points + 2));
        raised.extend(measured(split.iter().flat_map(|term| term.piece.children()).collect()));
        spent += raised.iter().map(|term| term.cost + 1).sum::<usize>();
        terms.append(&mut raised);
    }
    let value = total(&terms, |term| term.value) + 0.0;
    let (size, error) = (total(&terms, |term| term.size), total(&terms, |term| term.error));
    // A check is off by what is left unsettled, or by all of its size if it may diverge.
    match () {
        _ if !division.is_check => value,
        _ if allowance.has_run_out => f64::NAN,
        _ if error > DIVERGENT * size => value + size.copysign(value),
        _ if error > tolerance * size => value + error.copysign(value),
        _ => value,
    }
}

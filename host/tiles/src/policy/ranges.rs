//! The degree and the pieces along each ranged parameter.

use crate::features::MOST_PIECES;
use crate::ranges::{Division, Spectrum};

/// By the number of ranged parameters that the solution is not linear in. The instances are their product.
const FIRST_DEGREES: [usize; 6] = [0, 8, 6, 4, 4, 2];
/// A range that would need over twice this degree holds a kink, where a cut does more.
const HIGHEST_DEGREE: usize = 48;
/// From this degree on, the weights' fall is known well enough to tell that.
const ENOUGH_TO_CUT: usize = 20;
/// Under this, weights that do not fall may be rounding.
const ROUGH_TAIL: f64 = 1e-9;
/// A pass multiplies a degree by at most this, as a rough pass foresees the fall badly.
const MOST_GROWTH: usize = 3;
/// Weights that do not fall at all are taken to fall by this many decades a degree.
const SLOWEST_FALL: f64 = 0.05;
/// The pieces whose tails are within this share of the worst are cut together.
const WORST_SHARE: f64 = 0.03;
/// These bound the model's size and the time that a pass takes.
const MOST_VALUES_OF_A_RANGE: usize = 2048;
const MOST_INSTANCES: usize = 8000;

/// The ranges as a pass solved them.
#[derive(Clone, Copy, Default)]
pub struct Solved<'a> {
    pub divisions: &'a [Division],
    pub spectra: &'a [Spectrum],
    /// The middle of each piece of each range.
    pub middles: &'a [Vec<f64>],
}

/// For the first pass, where the solution is not linear in `curved` of the ranges.
pub fn first_degree(is_linear: bool, has_a_narrow_feature: bool, curved: usize) -> usize {
    match () {
        _ if is_linear => 1,
        _ if has_a_narrow_feature => ENOUGH_TO_CUT,
        _ => FIRST_DEGREES[curved.min(FIRST_DEGREES.len() - 1)],
    }
}

pub fn instances(divisions: &[Division]) -> usize {
    divisions.iter().map(Division::values).product()
}

impl Solved<'_> {
    pub fn tail(self) -> f64 {
        self.spectra.iter().map(Spectrum::tail).fold(0.0, f64::max)
    }

    /// How each range must be solved for this error.
    pub fn divided_for(self, error: f64) -> Vec<Division> {
        let divided = |((last, spectrum), middles): ((&Division, &Spectrum), &Vec<f64>)| {
            let degree = needed_degree(spectrum, error);
            let is_rough = spectrum.tail() > ROUGH_TAIL;
            if degree <= 2 * HIGHEST_DEGREE || last.degree < ENOUGH_TO_CUT || !is_rough {
                let degree = degree.min(MOST_GROWTH * last.degree).min(HIGHEST_DEGREE);
                return Division { degree, ..last.clone() };
            }
            let pieces = spectrum.tails().zip(middles);
            let worst = pieces.filter(|&(tail, _)| tail > WORST_SHARE * spectrum.tail());
            let mut breaks = last.breaks.clone();
            let room = MOST_PIECES.saturating_sub(breaks.len());
            breaks.extend(worst.map(|(_, middle)| middle).take(room));
            breaks.sort_by(f64::total_cmp);
            Division { breaks, ..*last }
        };
        affordable(self.divisions.iter().zip(self.spectra).zip(self.middles).map(divided).collect())
    }
}

/// If the weights go on falling as they have over the upper half of the degrees.
fn needed_degree(spectrum: &Spectrum, error: f64) -> usize {
    let sizes = spectrum.envelope();
    let last = sizes.len() - 1;
    // In pairs, as a symmetric solution has every other weight zero.
    let at = |degree: usize| sizes[degree].max(sizes[degree - 1]).max(1e-300);
    if at(last) < error {
        let enough = (3.min(last)..last).rev().take_while(|&degree| at(degree) < error);
        return enough.last().unwrap_or(last);
    }
    let half = last.div_ceil(2);
    let decades_each = (libm::log10(at(half) / at(last)) / (last - half) as f64).max(SLOWEST_FALL);
    last + (libm::log10(at(last) / error) / decades_each).ceil() as usize
}

/// With lower degrees along the finest ranges, if there would be too many instances.
pub fn affordable(mut divisions: Vec<Division>) -> Vec<Division> {
    while instances(&divisions) > MOST_INSTANCES
        || divisions.iter().any(|division| division.values() > MOST_VALUES_OF_A_RANGE)
    {
        let reducible = divisions.iter_mut().filter(|division| division.values() > 2);
        match reducible.max_by_key(|division| (division.degree > 1, division.values())) {
            Some(finest) if finest.degree > 1 => finest.degree -= 1,
            Some(finest) => finest.breaks.clear(),
            None => break,
        }
    }
    divisions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_gets_a_higher_degree_where_that_helps_and_else_its_worst_piece_is_cut() {
        let divisions = &[Division { degree: 24, breaks: vec![5.0] }];
        let falling =
            |each: f64| (0..=24).map(|degree| libm::pow(each, f64::from(degree))).collect();
        let next = |each: f64| {
            let spectra = &[Spectrum { pieces: vec![falling(0.2), falling(each)] }];
            Solved { divisions, spectra, middles: &[vec![2.5, 7.5]] }.divided_for(1e-10)
        };
        assert_eq!(next(0.5), [Division { degree: 35, breaks: vec![5.0] }]);
        assert_eq!(next(0.9), [Division { degree: 24, breaks: vec![5.0, 7.5] }]);
    }

    #[test]
    fn too_many_instances_lower_the_degree_of_the_finest_range() {
        let divisions = [48, 48, 8].map(|degree| Division { degree, breaks: Vec::new() });
        let kept = affordable(divisions.to_vec());
        assert!(instances(&kept) <= MOST_INSTANCES);
        assert!(kept[0].degree >= 28 && kept[2].degree == 8, "{kept:?}");
    }
}

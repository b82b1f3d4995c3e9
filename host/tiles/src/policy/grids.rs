//! What the differences between ever finer grids say of the last one's error, and what the next one aims at.

use super::budget::Allowances;
use super::hp::share_of_the_difference;

pub const LEVELS_COMPARED: usize = 3;
/// However small an unknown's range is, its errors count against this share of its size. Many steps leave that much rounding.
pub const FINEST_SCALE: f64 = 1e-6;
pub const ROUNDING: f64 = 1e-14;
/// Finite volumes aim no lower.
pub const FINEST_AIM: f64 = 1e-10;
/// A difference that falls faster than this from one halving to the next has done so by chance.
const FASTEST_FALL: f64 = 0.15;
/// Where the grid only now begins to resolve a front, an error may be this share of a difference that has fallen quickly.
const LEAST_SHARE: f64 = 0.75;
const MARGIN_AT_A_SHOCK: f64 = 1.4;
/// One that falls this fast belongs to a solution with no front, and that fast to one with no shock.
const FALL_IF_SMOOTH: f64 = 0.27;
const FALL_WITH_NO_SHOCK: f64 = 0.5;

/// How a method's work grows and its error falls.
pub struct Pace {
    pub allowances: Allowances,
    /// As a power of the tolerance, and from one level to the next.
    pub work_exponent: f64,
    pub growth: f64,
    /// Whether its error falls only as a power of the spacing, so that it takes two differences to show which.
    pub is_algebraic: bool,
    /// A grid with fewer points may find no solution only because it is too coarse.
    pub most_points_in_vain: usize,
}

/// A front gets a few seconds, since each further digit of it costs a hundred times as much.
pub const OF_VOLUMES: Pace = Pace {
    allowances: Allowances(&[(1.5e-2, 11.0), (3e-5, 9.0), (3e-7, 1.5), (0.0, 0.3)]),
    work_exponent: 0.4,
    growth: 4.0,
    is_algebraic: true,
    most_points_in_vain: 300,
};

pub const OF_FOURIER: Pace = Pace {
    allowances: Allowances(&[(1e-5, 40.0), (1e-7, 6.0), (1e-11, 1.5), (0.0, 0.4)]),
    work_exponent: 0.25,
    growth: 3.0,
    is_algebraic: false,
    most_points_in_vain: 0,
};

impl Pace {
    /// From each level's difference from the one before.
    pub fn error(&self, differences: &[f64]) -> f64 {
        match *differences {
            [.., 0.0] => 0.0,
            [.., before, last] if before.is_finite() && self.is_algebraic => {
                let fall = last / before;
                // What two grids miss of a shock hardly overlaps, so their errors add up in squares.
                let beside_a_shock = MARGIN_AT_A_SHOCK * fall / (1.0 - fall * fall).sqrt();
                last.max(FASTEST_FALL * before)
                    * share_of_the_difference(fall).min(beside_a_shock).max(LEAST_SHARE)
            }
            [.., before, last] if !self.is_algebraic => {
                last * share_of_the_difference(last / before)
            }
            _ => f64::INFINITY,
        }
    }
}

pub fn is_smooth(differences: &[f64]) -> bool {
    matches!(*differences, [.., before, last] if last < FALL_IF_SMOOTH * before)
}

pub fn may_have_a_shock([before, last]: [f64; 2]) -> bool {
    last > FALL_WITH_NO_SHOCK * before
}

/// The next level's, after one with this aim and this difference. It falls by a factor between these, and else keeps pace with the error.
pub fn next_aim(aim: f64, wanted: f64, [least, most]: [f64; 2]) -> f64 {
    wanted.clamp(aim / most, aim / least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_fall_counts_for_more_and_a_sudden_one_is_not_believed() {
        let error = |differences: &[f64]| OF_VOLUMES.error(differences);
        assert_eq!(
            [error(&[4.0, 1.0]), error(&[4.0, 4.0]), error(&[4.0, 1e-9])],
            [0.75, 40.0, 0.6 * 0.75]
        );
        assert_eq!(error(&[f64::INFINITY, 1.0]), f64::INFINITY);
        assert_eq!(OF_FOURIER.error(&[f64::INFINITY, 1.0]), 0.5);
        assert!(is_smooth(&[4.0, 1.0]) && !is_smooth(&[4.0, 2.0]));
    }
}

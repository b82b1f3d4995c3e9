//! What an error counts against, and how much is added for what both solutions may share.

use hcpinn_problem::expr::Interval;

/// Tiles conserve so closely that a leak from here on comes from the problem.
pub const NOTABLE_LEAK: f64 = 1e-5;
/// Coarse tiles leak up to this many times their error, and a leak counts as that much error.
const EXPLAINED: f64 = 10.0;
const LEAKED: f64 = 0.3;
/// Where Newton's method stalled, both solutions may lie this many times further from the true one than from each other.
const STALLED: f64 = 10.0;
/// The share of what even the second solution leaves of its rows that counts as error.
const UNMET: f64 = 0.1;
/// The same where Newton's method did not find the second solution, which may then be just a copy of the first.
const UNSETTLED: f64 = 100.0;
/// An unknown that stays this far under the size that it is solved at is zero or constant.
pub const NEGLIGIBLE: f64 = 1e-3;

/// How many sets of values of the ranged parameters are held out for one of them. Two fix a straight line.
pub fn held_out_values(is_linear: bool) -> usize {
    if is_linear { 2 } else { 8 }
}

pub fn weight_of_unmet_rows(has_settled: bool) -> f64 {
    if has_settled { UNMET } else { UNSETTLED }
}

/// Whether a leak is more than coarse tiles explain. A point carries no flux, so nothing explains one beside a condition there.
pub fn is_unbalanced(leak: f64, error: f64, has_point_condition: bool) -> bool {
    leak > NOTABLE_LEAK.max(if has_point_condition { 0.0 } else { EXPLAINED * error })
}

/// What is added to the difference between the two solutions.
pub fn shared_error(leak: f64, error: f64, has_stalled: bool) -> f64 {
    if has_stalled { STALLED * error + leak } else { LEAKED * leak }
}

/// What the error of an unknown with this norm and span counts against, if it was solved at `size`.
pub fn scale(norm: f64, span: Interval, size: f64, is_in_a_system: bool) -> f64 {
    let scale = span.error_scale(norm);
    let is_level = scale <= NEGLIGIBLE * size && (is_in_a_system || scale < norm);
    if is_level { size } else { scale }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coarse_tiles_explain_a_leak_except_beside_a_point_condition() {
        assert!(!is_unbalanced(1e-2, 1e-2, false) && is_unbalanced(1e-2, 1e-2, true));
        assert!(is_unbalanced(1e-2, 1e-4, false) && !is_unbalanced(1e-6, 0.0, true));
        assert!(shared_error(0.0, 1e-3, true) > 1e-3 && shared_error(0.0, 1e-3, false) == 0.0);
    }

    #[test]
    fn an_error_counts_against_the_range_unless_the_unknown_is_level() {
        assert_eq!(scale(300.0, Interval::of([300.0, 301.0]), 1.0, false), 1.0);
        let faint = Interval::of([-1e-9, 1e-9]);
        assert_eq!([true, false].map(|is_system| scale(1e-9, faint, 1.0, is_system)), [1.0, 1e-9]);
    }
}

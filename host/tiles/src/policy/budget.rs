//! How much work and memory a solve may take. Work is in multiply-adds, so every machine stops at the same place.

/// The multiply-adds that two cores do in about a second.
pub const SECOND: f64 = 1.3e10;
/// A user will wait for a usable answer, but hardly for its twelfth digit.
pub const FOR_TEN_DIGITS: Allowances =
    Allowances(&[(1e-5, 40.0), (1e-7, 15.0), (3e-9, 6.0), (1e-11, 1.5), (0.0, 0.4)]);
/// A pass that is cut short is lost, so it may take this many times its allowance.
pub const OVERRUN: f64 = 1.5;
/// A steady problem that is still costly under this error has a singularity, which each further
/// digit costs more to resolve. It gets at most that many seconds.
const BESIDE_A_SINGULARITY: (f64, f64) = (3e-6, 2.7);
/// Each switch in time starts a slab, whatever the tolerance. The allowances cover this many.
const SWITCHES_COVERED: f64 = 1000.0;

/// What the program takes with no system in it, and the share of the rest that is counted on.
const BYTES_AT_REST: f64 = 1e8;
const USABLE_SHARE: f64 = 0.95;
/// A slab is kept in the last pass, the best one, the second solution, the model and its file. All of those take this much.
const BYTES_A_PATCH: f64 = 3000.0;
const BYTES_A_WEIGHT: f64 = 80.0;

/// While the error is above the first number of a pair, all the passes may take the second, in seconds.
#[derive(Clone, Copy)]
pub struct Allowances(pub &'static [(f64, f64)]);

impl Allowances {
    /// The error under which the allowance first falls.
    pub fn first_goal(self) -> f64 {
        self.0[0].0
    }

    /// The most work that a solve with this error may have done.
    pub fn of(self, error: f64) -> f64 {
        SECOND * self.0.iter().find(|allowance| error >= allowance.0).unwrap_or(&self.0[0]).1
    }
}

impl Default for Allowances {
    fn default() -> Self {
        FOR_TEN_DIGITS
    }
}

pub fn allowance(error: f64) -> f64 {
    FOR_TEN_DIGITS.of(error)
}

pub fn steady_allowance(error: f64) -> f64 {
    let (below, seconds) = BESIDE_A_SINGULARITY;
    if error < below { allowance(error).min(seconds * SECOND) } else { allowance(error) }
}

/// What the allowances are multiplied by, with so many switches in time.
pub fn effort_for_switches(switches: usize) -> f64 {
    (switches as f64 / SWITCHES_COVERED).max(1.0)
}

/// The same with so many windows of time, so that a long path is solved as well as a short one.
pub fn effort_for_windows(windows: usize) -> f64 {
    const COVERED: f64 = 8.0;
    (windows as f64 / COVERED).max(1.0)
}

/// What a method may spend while its error is still large, if one for fronts is waiting to be tried.
pub fn before_giving_way(switches: usize) -> f64 {
    SECOND * (1.2 + 0.02 * switches as f64)
}

/// Whether a pass in time would take several times the largest allowance, once there has been enough work to tell: in all, and in this
/// pass, which has come through a share of the time.
pub fn is_hopeless([in_all, in_the_pass]: [f64; 2], share: f64) -> bool {
    in_all > 5.0 * SECOND && in_the_pass > SECOND.max(3.0 * share * allowance(f64::INFINITY))
}

/// The effort with which a first pass ends at this much work.
pub fn effort_for(work: f64) -> f64 {
    work / (OVERRUN * allowance(f64::INFINITY))
}

/// What the second solution's system may take, if the whole process may take `limit`.
pub fn most_bytes(limit: f64) -> f64 {
    USABLE_SHARE * limit - BYTES_AT_REST
}

/// The same for the first solution. A factorisation grows as the square of a tile's functions.
pub fn most_bytes_at_first(limit: f64, functions: usize, in_the_second: usize) -> f64 {
    most_bytes(limit) / libm::pow(in_the_second as f64 / functions as f64, 2.0)
}

/// How many solves fit in the memory at once. Each may have a second solution, of about twice its `bytes`.
pub fn side_by_side(limit: f64, bytes: f64) -> usize {
    ((most_bytes(limit) / (2.0 * bytes)) as usize).clamp(1, usize::from(u16::MAX))
}

/// What a slab with so many weights on each patch comes to by the end.
pub fn bytes_kept(weights: impl Iterator<Item = usize>) -> f64 {
    weights.map(|weights| BYTES_A_PATCH + BYTES_A_WEIGHT * weights as f64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_digits_get_less_work_and_least_beside_a_singularity() {
        let seconds =
            [f64::NAN, 1.0, 1e-6, 1e-8, 1e-10, 0.0].map(|error| allowance(error) / SECOND);
        assert_eq!(seconds, [40.0, 40.0, 15.0, 6.0, 1.5, 0.4]);
        assert_eq!([5e-6, 1e-6].map(|error| steady_allowance(error) / SECOND), [15.0, 2.7]);
        assert_eq!([10, 5000].map(effort_for_switches), [1.0, 5.0]);
    }

    #[test]
    fn a_solve_leaves_room_for_its_second_solution() {
        assert_eq!(most_bytes_at_first(2e9, 100, 200), 4.5e8);
        assert_eq!([1e8, 1e10].map(|bytes| side_by_side(2e9, bytes)), [9, 1]);
    }
}

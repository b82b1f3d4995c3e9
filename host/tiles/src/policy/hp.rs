//! Which hybrid tiles are refined, and whether each is cut or gets a higher degree.
//!
//! A degree here is that of a tile's faces and of its gradient. Its polynomial has one more.

use hcpinn_problem::expr::Interval;

use super::budget::Allowances;

/// The first tiles have this. With less, the weights of the second solution would be too few to show a decay.
pub const LEAST_DEGREE: usize = 3;
/// A degree costs little on a line. With this one, the second solution also holds a low polynomial times a sphere's r² exactly.
pub const FIRST_DEGREE_ON_A_LINE: usize = 8;
/// By the number of coordinates. Beyond it, forming a tile costs more than cutting it.
const HIGHEST_DEGREES: [usize; 3] = [12, 12, 11];
/// Above these, Legendre's polynomials are too nearly dependent: on what a surface leaves of a tile, and on a simplex, by dimension.
pub const HIGHEST_IF_CUT: usize = 8;
const HIGHEST_ON_LEAVES: [usize; 2] = [9, 7];
/// A mesh has far more elements than a part has first tiles, so it starts at this degree; and with more than so many, at one less.
const DEGREE_OF_LEAVES: usize = 2;
pub const MOST_FIRST_LEAVES: usize = 30_000;
/// A split makes eight leaves, all along an edge too. It gains more than a degree only where the weights fall slower than this.
const DECAY_AT_AN_EDGE_OF_A_MESH: f64 = 0.3;
/// No pass aims at more than this error, since a rougher one cannot show whether the rounds converge.
pub const ROUGHEST: f64 = 1e-3;
/// They do not if twice that is left when the worst tile is under this share of the box along two axes.
const TINY: f64 = 1e-4;
/// A stored model has every tile at the highest degree of any, and may have so many weights.
const MOST_STORED: usize = 4_000_000;
/// A degree gains more than a cut where the weights fall faster than this: at a singularity, and elsewhere.
const DECAY_AT_A_SINGULARITY: f64 = 0.25;
const DECAY_ELSEWHERE: f64 = 0.7;
/// A degree is taken to leave at most this share of a tile's error.
const LEFT_BY_A_DEGREE: f64 = 0.3;
/// Up to this degree, weights that do not fall yet may belong to a wave that is nearly resolved.
const TELLING_DEGREE: usize = 6;
/// Weights that vanish by symmetry are taken to fall at least this share as slowly as those before them.
const LEAST_SLOWING: f64 = 0.3;
/// A tile is cut along each axis that has this share of what the worst one has of its highest weights.
const WORST_AXES: f64 = 0.6;
/// With a larger error, its weights say little of where that lies. It is then halved, along each axis that has that share.
const UNRESOLVED: f64 = 0.02;
const AXES_IF_UNRESOLVED: f64 = 0.02;
/// With this correlation, the weights lean towards a singularity. The cut is then this near to it, as in a geometric mesh.
const LEANING: f64 = 0.5;
const GRADING: f64 = 0.25;
const AT_BOTH_ENDS: f64 = 0.2;
/// A round refines the worst tiles that hold a share of the error within these (Dörfler's marking), and takes that much off theirs.
pub const MARKED_SHARES: [f64; 2] = [0.3, 0.85];
const GAIN_OF_REFINING: f64 = 0.55;
/// A patch lies round a place within so many of its widths from its middle. It is refined with that share of the worst error there.
const NEAR_A_PLACE: f64 = 1.0;
const OF_THE_WORST_NEAR: f64 = 0.1;
/// So many modes beyond the wanted ones are followed, in a Krylov space that restarts after that many blocks.
pub const GUARDS: usize = 2;
pub const BLOCKS: usize = 4;
/// Those need only be so good that none of them could belong among those.
pub const WEIGHT_OF_A_GUARD: f64 = 0.01;
/// An earlier round is compared with the latest if its indicators are this many times as large.
pub const COARSER: f64 = 3.0;
/// The error of a solution is at least this share of its difference from a rougher one, and at most that many times as large.
const OF_THE_DIFFERENCE: [f64; 2] = [0.5, 10.0];

/// A roller on a slanted face is a spring that gives way by this share of what the part does. A stiffer one would only add rounding.
pub const GIVE_OF_A_ROLLER: f64 = 1e-8;

/// In time, a round aims its steps at the last round's error over these, for one degree a round and for two, and at no more than that.
/// They are taken to add that share of their aim.
const GAINS_OF_A_ROUND: [f64; 2] = [4.0, 8.0];
const ROUGHEST_AIM: f64 = 1e-2;
pub const OF_THE_AIM_IN_TIME: f64 = 0.3;
/// The second solution's steps aim at so many times the error.
pub const ROUGHER_IN_TIME: f64 = 4.0;
/// A field is known to this share of its norm at best.
pub const ROUNDING_OF_A_FIELD: f64 = 3e-14;
/// A grid of instances misses most at the ends of the ranges, and by about this share of that in the mean.
pub const OF_THE_MISS_AT_A_PROBE: f64 = 0.7;

/// For a round's steps in time, after one whose elements had this error.
pub fn aim_in_time(error: Option<f64>, tolerance: f64, dimension: usize) -> f64 {
    let gain = GAINS_OF_A_ROUND[usize::from(takes_two_degrees(dimension))];
    error.map_or(ROUGHEST_AIM, |error| error / gain).min(ROUGHEST_AIM).max(tolerance)
}

/// In time, a round is too costly to spend on one degree. Only in a solid does a degree too many cost more than a round.
fn takes_two_degrees(dimension: usize) -> bool {
    dimension < 3
}

/// In time, the error above which one of so many tiles may gain two degrees in a round.
pub fn worth_two_degrees(tolerance: f64, tiles: usize, dimension: usize) -> f64 {
    const OF_ITS_SHARE: f64 = 3.0;
    if takes_two_degrees(dimension) {
        OF_ITS_SHARE * tolerance / tiles as f64
    } else {
        f64::INFINITY
    }
}

/// A part's data have three digits, so it gets just enough for the verdict
/// `converged`. With no interfaces the error falls far faster, and five digits cost little more.
pub fn allowances(has_interfaces: bool) -> Allowances {
    Allowances(match has_interfaces {
        true => &[(3e-5, 40.0), (1e-8, 1.0), (0.0, 0.3)],
        false => &[(1e-5, 40.0), (3e-7, 3.0), (1e-8, 1.0), (0.0, 0.55)],
    })
}

/// A round in time takes hundreds of steps. Its error gathers in the early layers, which few samples see, so it is worth a digit more.
pub const ALLOWANCES_IN_TIME: Allowances =
    Allowances(&[(3e-5, 70.0), (3e-6, 11.0), (3e-7, 3.0), (1e-8, 1.0), (0.0, 0.42)]);

/// What is known of one tile's error.
#[derive(Clone, Default)]
pub struct CellError {
    /// Its share of the relative error.
    pub error: f64,
    /// The relative error within it, however small it is.
    pub local: f64,
    /// The ratio of the weights of two successive degrees.
    pub decay: f64,
    pub directions: Vec<Direction>,
    /// Its largest relative mismatch at a join.
    pub jump: f64,
    /// How many curved surfaces bound it.
    pub surfaces: usize,
}

/// A tile, along one axis.
#[derive(Clone, Copy)]
pub struct Direction {
    /// Its share of the highest weights, and the end at which they gather: from −1 for the low one to 1.
    pub error: f64,
    pub leaning: f64,
    /// Whether every other weight changes its sign.
    pub is_a_wave: bool,
}

#[derive(Debug, PartialEq)]
pub enum Change {
    Raise,
    /// For each axis, at this share of its width. The parts get that degree.
    Cut {
        cuts: Vec<Option<f64>>,
        degree: usize,
    },
}

pub fn highest_degree(coordinates: usize, tiles: usize, unknowns: usize) -> usize {
    let fits =
        |degree: &usize| tiles * unknowns * (degree + 2).pow(coordinates as u32) <= MOST_STORED;
    (LEAST_DEGREE..=HIGHEST_DEGREES[coordinates - 1]).rfind(fits).unwrap_or(LEAST_DEGREE)
}

/// The numbers that the search for so many modes holds, for each of a system's weights.
pub fn numbers_for_modes(count: usize) -> usize {
    2 * (BLOCKS + 2) * (count + GUARDS)
}

pub fn first_degree_of_leaves(leaves: usize) -> usize {
    DEGREE_OF_LEAVES - usize::from(leaves > MOST_FIRST_LEAVES)
}

pub fn degree_of_children(parent: usize) -> usize {
    (parent - 1).max(DEGREE_OF_LEAVES)
}

/// As where two good conductors touch along an edge. The differences between rounds then say nothing of the error.
/// `shares` are the worst tile's widths, beside the box's.
pub fn has_stalled(error: f64, shares: impl Iterator<Item = f64>) -> bool {
    error > 2.0 * ROUGHEST && shares.filter(|&share| share < TINY).count() >= 2
}

/// How fast weights fall with the degree, and what the highest would be but for symmetry, from the sizes of the last three degrees.
pub fn decay_and_tail([third, second, last]: [f64; 3]) -> (f64, f64) {
    let ratio = if second > last { last / second } else { (last / third).sqrt() };
    let decay = ratio.max(LEAST_SLOWING * (second / third).min(1.0)).min(1.0);
    (decay, last.max(decay * second))
}

/// What an end of a tile lies on.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Free,
    /// A face of the box.
    Outer,
    /// A plane at which the shape, a material or a condition changes.
    Inner,
}

impl CellError {
    /// A singularity lies only on an edge, where two planes of the part meet, and only cuts towards it help.
    /// An edge of the box itself seldom has one, so there the weights must not be those of a wave.
    pub fn change(&self, degree: usize, highest: usize, ends: &[[End; 2]]) -> Change {
        let largest = self.directions.iter().map(|along| along.error).fold(0.0, f64::max);
        let is_at_an_edge =
            ends.iter().filter(|&&ends| ends != [End::Free; 2]).count() + self.surfaces > 1;
        let is_at_a_feature =
            self.surfaces > 1 || ends.iter().any(|ends| ends.contains(&End::Inner));
        let is_unresolved = self.error > UNRESOLVED && !is_at_a_feature;
        let cut = |(along, ends): (&Direction, &[End; 2])| {
            let is_high = along.leaning > 0.0;
            let leans = along.leaning.abs() > LEANING && ends[usize::from(is_high)] != End::Free;
            let share = match is_at_an_edge
                && leans
                && !is_unresolved
                && (is_at_a_feature || !along.is_a_wave)
            {
                true if is_high => 1.0 - GRADING,
                true => GRADING,
                false => 0.5,
            };
            let least = if is_unresolved { AXES_IF_UNRESOLVED } else { WORST_AXES };
            (along.error >= least * largest).then_some(share)
        };
        let cuts = Vec::from_iter(self.directions.iter().zip(ends).map(cut));
        let is_graded = cuts.iter().flatten().any(|&share| share != 0.5);
        let gains_by_degree = match is_graded || (is_at_an_edge && is_at_a_feature) {
            true => self.decay < DECAY_AT_A_SINGULARITY,
            false => self.decay < DECAY_ELSEWHERE || degree < TELLING_DEGREE,
        };
        // Halving a resolved tile gains far more than two degrees do, and a singularity has little use for them.
        let fewer = if gains_by_degree { 2 } else { usize::from(is_at_a_feature) };
        match gains_by_degree && degree < highest {
            true => Change::Raise,
            false => Change::Cut { cuts, degree: (degree - fewer).max(LEAST_DEGREE) },
        }
    }

    /// How many it gains where it is to gain any: two if one would leave it above the `wanted` error.
    pub fn degrees_towards(&self, wanted: f64) -> usize {
        1 + usize::from(self.error * self.decay.min(LEFT_BY_A_DEGREE) > wanted)
    }

    /// A cut tile's functions mix the axes that its surfaces vary along. The widest of those take the worst error of any.
    pub fn with_mixed_axes(&self, axes: &[usize], widths: &[f64]) -> Self {
        let largest = |of: &dyn Fn(usize) -> f64| axes.iter().map(|&it| of(it)).fold(0.0, f64::max);
        let [error, width] = [largest(&|it| self.directions[it].error), largest(&|it| widths[it])];
        let mut mixed = self.clone();
        for &axis in axes {
            let share = (2.0 * widths[axis] / width).min(1.0);
            mixed.directions[axis].error = share * share * error;
        }
        mixed
    }

    /// Whether a leaf of a mesh is split. Otherwise it gets one degree more.
    pub fn splits_a_leaf(&self, degree: usize, dimension: usize, is_at_an_edge: bool) -> bool {
        let gains_by_degree = match is_at_an_edge {
            true => self.decay < DECAY_AT_AN_EDGE_OF_A_MESH || degree < LEAST_DEGREE,
            false => self.decay < DECAY_ELSEWHERE || degree < TELLING_DEGREE,
        };
        !gains_by_degree || degree >= HIGHEST_ON_LEAVES[dimension - 2]
    }
}

/// The shares of a tile's width at which it is cut, for one that `change` gives. Where nothing inside it varies, an error that leans to
/// neither of two faces lies at both.
pub fn cuts(share: f64, ends: [End; 2], is_driven_from_faces: bool) -> Vec<f64> {
    let is_at_both = is_driven_from_faces && share == 0.5 && !ends.contains(&End::Free);
    if is_at_both { vec![AT_BOTH_ENDS, 1.0 - AT_BOTH_ENDS] } else { vec![share] }
}

/// The share of the error to mark, for it to fall to this share of itself. A round that goes too far can double the work.
pub fn marked_share(wanted: f64) -> f64 {
    ((1.0 - 0.8 * wanted) / GAIN_OF_REFINING).clamp(MARKED_SHARES[0], MARKED_SHARES[1])
}

/// The error above which a tile is marked.
pub fn threshold(cells: &[CellError], share: f64) -> f64 {
    let mut errors = Vec::from_iter(cells.iter().map(|cell| cell.error));
    errors.sort_by(|a, b| b.total_cmp(a));
    let mut left = share * errors.iter().sum::<f64>();
    let is_enough = |error: &f64| {
        left -= error;
        left <= 0.0
    };
    // A little less, so that tiles which differ by rounding are refined alike.
    0.99 * errors.into_iter().find(is_enough).unwrap_or(0.0)
}

/// In time, a round is too costly to spend on the worst few tiles. So it marks any that is well above its share of the tolerance,
/// unless the others dwarf it.
pub fn threshold_in_time(cells: &[CellError], share: f64, tolerance: f64) -> f64 {
    const OF_THE_MEAN: f64 = 0.3;
    let whole: f64 = cells.iter().map(|cell| cell.error).sum();
    threshold(cells, share).min((OF_THE_MEAN * whole).max(tolerance) / cells.len() as f64)
}

/// The worst of some patches that lie round a place, each with its box.
pub fn round_a_place<'a>(
    patches: impl Iterator<Item = (&'a CellError, &'a [Interval])>,
    place: &[f64],
) -> impl Iterator<Item = usize> {
    let is_near = |bounds: &[Interval]| {
        bounds
            .iter()
            .zip(place)
            .all(|(span, at)| (at - span.middle()).abs() <= NEAR_A_PLACE * span.width())
    };
    let near = Vec::from_iter(
        patches
            .enumerate()
            .filter(|(_, (_, bounds))| is_near(bounds))
            .map(|(patch, (cell, _))| (patch, cell.local)),
    );
    let worst = near.iter().map(|&(_, local)| local).fold(0.0, f64::max);
    near.into_iter()
        .filter(move |&(_, local)| local > OF_THE_WORST_NEAR * worst)
        .map(|(patch, _)| patch)
}

/// A solution's error over its difference from a rougher one, if their errors are in this ratio.
pub fn share_of_the_difference(ratio: f64) -> f64 {
    let [least, most] = OF_THE_DIFFERENCE;
    if ratio < 1.0 { (ratio / (1.0 - ratio)).clamp(least, most) } else { most }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cell(decay: f64, along: &[(f64, f64)], is_a_wave: bool) -> CellError {
        let direction = |&(error, leaning)| Direction { error, leaning, is_a_wave };
        CellError {
            error: 1e-3,
            decay,
            directions: along.iter().map(direction).collect(),
            ..CellError::default()
        }
    }

    #[test]
    fn an_edge_is_graded_across_but_not_along_itself() {
        let singular = cell(0.5, &[(1.0, -1.0), (0.8, 0.9), (0.01, 1.0)], false);
        let cuts = vec![Some(0.25), Some(0.75), None];
        assert_eq!(singular.change(5, 9, &[[End::Inner; 2]; 3]), Change::Cut { cuts, degree: 4 });
        let beside_a_face = [[End::Inner, End::Free], [End::Free; 2], [End::Free; 2]];
        assert_eq!(singular.change(5, 9, &beside_a_face), Change::Raise);
    }

    #[test]
    fn a_wave_gets_degrees_until_they_show_that_it_is_far_from_resolved() {
        let change = |decay, degree| {
            cell(decay, &[(1.0, 1.0); 2], true).change(degree, 9, &[[End::Outer; 2]; 2])
        };
        assert_eq!([change(1.0, 3), change(0.4, 8)], [Change::Raise, Change::Raise]);
        let halved = |degree| Change::Cut { cuts: vec![Some(0.5); 2], degree };
        assert_eq!([change(1.0, 6), change(0.1, 9)], [halved(6), halved(7)]);
        assert_eq!([100, 10_000].map(|tiles| highest_degree(3, tiles, 1)), [11, 5]);
    }

    #[test]
    fn a_leaf_is_split_only_where_its_weights_fall_slowly_at_an_edge_or_at_the_highest_degree() {
        let change = |decay, degree, is_at_an_edge| {
            cell(decay, &[], false).splits_a_leaf(degree, 3, is_at_an_edge)
        };
        assert_eq!([change(0.5, 4, false), change(0.1, 4, true)], [false; 2]);
        assert_eq!([change(0.5, 4, true), change(0.1, 7, false)], [true; 2]);
    }

    #[test]
    fn only_a_large_error_on_a_tile_that_is_tiny_along_two_axes_has_stalled() {
        let stalled = |error, shares: [f64; 3]| has_stalled(error, shares.into_iter());
        assert!(stalled(0.01, [1e-5, 1e-5, 1.0]));
        assert!(!stalled(0.01, [1e-5, 0.1, 1.0]) && !stalled(1e-4, [1e-5; 3]));
    }

    #[test]
    fn symmetry_does_not_hide_a_tail() {
        assert_eq!(decay_and_tail([4.0, 2.0, 1.0]), (0.5, 1.0));
        assert_eq!(
            [decay_and_tail([4.0, 0.0, 1.0]), decay_and_tail([0.0, 1.0, 0.0])],
            [(0.5, 1.0), (0.3, 0.3)]
        );
    }

    #[test]
    fn a_round_marks_no_more_than_its_goal_needs() {
        let cells = [8.0, 4.0, 4.0, 1.0].map(|error| CellError { error, ..CellError::default() });
        let marked = |wanted| {
            cells.iter().filter(|cell| cell.error > threshold(&cells, marked_share(wanted))).count()
        };
        assert_eq!([0.99, 0.1].map(marked), [1, 3]);
    }

    #[test]
    fn slow_convergence_makes_a_difference_count_for_more() {
        assert_eq!(
            [0.01, 0.75, 2.0, f64::NAN].map(share_of_the_difference),
            [0.5, 3.0, 10.0, 10.0]
        );
    }
}

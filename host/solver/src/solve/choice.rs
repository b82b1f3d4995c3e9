//! Which method solves a problem. It only decides, so it is tested without a solve.
//!
//! A first, rough pass on tiles takes milliseconds, and shows how much there is to resolve. One
//! network is trained where that is little, since it is then as accurate and goes onto a chip as it is.

use hcpinn_model::Verdict;
use hcpinn_model::tiled::plane_of;
use hcpinn_problem::{Problem, Site};
use hcpinn_tiles::Statement;

use crate::method::{MOST_TILED_COORDINATES, Method};
use crate::tiled::Look;
use crate::train::Setup;
use crate::trial::Trial;
use crate::verdict::Judgement;

/// A problem is smooth if so few tiles already have so small an error. A curved border takes more tiles.
const FEW_TILES: usize = 2;
const FEW_TILES_WITH_CURVES: usize = 8;
const SMOOTH_ERROR: f64 = 3e-6;
/// In three coordinates, a tile has a far lower degree, and many tiles cost far more.
const SMOOTH_ERROR_IN_3D: f64 = 3e-3;
/// With a larger estimate, another method is tried: in general, and where that is costly too.
const GOOD_ERROR: f64 = 1e-9;
const FAIR_ERROR: f64 = 1e-5;

/// False where the call says how to train a network, or the problem is beyond tiles.
pub fn allows_tiles(problem: &Problem, setup: &Setup) -> bool {
    setup.is_fresh
        && problem.keys_for_one_network().is_empty()
        && problem.domain.coordinates() <= MOST_TILED_COORDINATES
        // Data that fits no parameter stands in for conditions, and only a network is drawn towards it.
        && (setup.measurements.is_empty() || problem.has_a_fit())
}

/// What the choice needs to know of a problem that allows tiles.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    needs_tiles: bool,
    has_data: bool,
    /// Whether a network would be small, with every condition built in.
    suits_a_network: bool,
    /// Only a network's A can hold the singular solution at a corner, and only its B can vanish on a curve.
    has_singular_corner: bool,
    has_curved_border: bool,
    is_3d: bool,
    has_tolerance: bool,
}

impl Traits {
    pub fn of(problem: &Problem, trial: &Trial, setup: &Setup, statement: &Statement) -> Self {
        let domain = &problem.domain;
        let has_data = !setup.measurements.is_empty();
        let has_singular_corner = trial.carries_a_corner();
        let is_3d = domain.coordinates() == 3;
        // Only tiles carry the data's scatter into the outputs, and refine for one near a singular corner.
        let has_delicate_output =
            (has_data || has_singular_corner) && problem.scalar_outputs().next().is_some();
        // A step of training costs as the cube of the unknowns, and more inputs need more points.
        let is_small = problem.unknowns().len() == 1 && domain.dimension() <= 2;
        let is_curved =
            |site: &Site| matches!(site, Site::Border(_)) && plane_of(domain, site).is_none();
        Self {
            needs_tiles: statement.has_pieces
                || problem.beyond_one_network().is_some()
                || has_delicate_output,
            has_data,
            suits_a_network: (is_small || is_3d)
                && trial.imposed().count() == 0
                && problem.check_trainable().is_ok(),
            has_singular_corner,
            has_curved_border: problem.conditions.iter().any(|set| is_curved(&set.site)),
            is_3d,
            has_tolerance: problem.training.tolerance.is_some(),
        }
    }

    /// It takes the first pass on tiles only where the answer depends on it.
    pub fn first_method(self, first_pass: impl FnOnce() -> Option<Look>) -> Method {
        let is_easy = |pass: Look| {
            !pass.meets_tolerance && (self.has_singular_corner || self.is_smooth(&pass))
        };
        if !self.needs_tiles
            && (self.has_data || (self.suits_a_network && first_pass().is_some_and(is_easy)))
        {
            Method::Network
        } else {
            Method::Tiles
        }
    }

    fn is_smooth(self, first_pass: &Look) -> bool {
        let most_tiles = if self.has_curved_border { FEW_TILES_WITH_CURVES } else { FEW_TILES };
        let most_error = if self.is_3d { SMOOTH_ERROR_IN_3D } else { SMOOTH_ERROR };
        first_pass.tiles <= most_tiles && first_pass.error < most_error
    }

    fn is_accurate(self, judgement: &Judgement) -> bool {
        let most_error = if self.has_data || self.is_3d { FAIR_ERROR } else { GOOD_ERROR };
        judgement.estimated_error < most_error
            || (self.has_tolerance && judgement.verdict == Verdict::Converged)
    }

    /// Whether a solution leaves no reason to try another method.
    pub fn is_final(self, judgement: &Judgement) -> bool {
        self.is_accurate(judgement) && !judgement.fits.is_suspect
    }

    /// Where both have run. `is_ill_posed` says that the tiles found fault with the problem itself.
    pub fn keeps_network(self, network: &Judgement, tiled: &Judgement, is_ill_posed: bool) -> bool {
        let is_as_accurate = network.estimated_error < tiled.estimated_error
            || (self.is_accurate(network) && network.verdict == tiled.verdict);
        let fits_as_well = !network.fits.is_suspect || network.fits.is_as_close_as(&tiled.fits);
        // Only data can make up for such a fault.
        is_as_accurate && fits_as_well && (self.has_data || !is_ill_posed)
    }
}

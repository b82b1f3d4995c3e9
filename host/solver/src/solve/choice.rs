//! Which method solves a problem. It only decides, so it is tested without a solve.
//!
//! A first, rough pass on tiles takes milliseconds, and shows how much there is to resolve. Where
//! that is little, one network is as accurate as tiles, and a count of multiply-adds decides between them.

use hcpinn_model::Verdict;
use hcpinn_model::tiled::plane_of;
use hcpinn_problem::{Problem, Site};
use hcpinn_tiles::Statement;

use crate::method::{MOST_TILED_COORDINATES, Method};
use crate::tiled::Look;
use crate::train::Setup;
use crate::trial::Trial;
use crate::verdict::Judgement;

const TILES_ONLY: &[Method] = &[Method::Tiles];
const NETWORK_FIRST: &[Method] = &[Method::Network, Method::Tiles];
pub const TILES_FIRST: &[Method] = &[Method::Tiles, Method::Network];

/// A problem is smooth if so few tiles already have so small an error. A curved border takes more tiles, and so does a third coordinate.
const FEW_TILES: usize = 2;
const MORE_TILES: usize = 8;
const SMOOTH_ERROR: f64 = 3e-6;
/// In three coordinates, a tile has a far lower degree, and many tiles cost far more.
const SMOOTH_ERROR_IN_3D: f64 = 1e-2;
/// With a larger estimate, another method is tried: in general, and where that is costly too.
const GOOD_ERROR: f64 = 1e-9;
const FAIR_ERROR: f64 = 1e-5;
/// A smooth problem takes about so many Gauss–Newton steps of training.
const TRAINING_STEPS: f64 = 50.0;
/// The tiles' work grows as this power of the gain in accuracy: the coordinates over a tile's degree.
const GROWTH_OF_WORK: f64 = 2.0 / 16.0;
/// About the error that a network reaches on a smooth problem, which the tiles must match.
const NETWORK_ERROR: f64 = 1e-13;
/// A tenth of a second. For less, a model that goes onto a chip as it is has the advantage.
const NOTABLE_WORK: f64 = 1e9;

/// False where the call says how to train a network, or the problem is beyond tiles.
pub fn allows_tiles(problem: &Problem, setup: &Setup) -> bool {
    setup.is_fresh
        && problem.keys_for_one_network().is_empty()
        && problem.domain.axes.iter().filter(|axis| axis.is_spatial()).count() <= MOST_TILED_COORDINATES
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
    /// Only a network has a use for one.
    has_seed: bool,
    /// What training is expected to take, in multiply-adds.
    network_work: f64,
}

impl Traits {
    pub fn of(problem: &Problem, trial: &Trial, setup: &Setup, statement: &Statement) -> Self {
        let domain = &problem.domain;
        let has_data = !setup.measurements.is_empty();
        let has_singular_corner = trial.carries_a_corner();
        let is_3d = domain.coordinates() >= 3;
        // Only tiles carry the data's scatter into the outputs, and refine for one near a singular corner.
        let has_delicate_output =
            (has_data || has_singular_corner) && problem.scalar_outputs().next().is_some();
        // A step of training costs as the cube of the unknowns, and more inputs need more points.
        let is_small = problem.unknowns().len() == 1 && domain.dimension() <= 2;
        let is_curved =
            |site: &Site| matches!(site, Site::Border(_)) && plane_of(domain, site).is_none();
        let [points, weights] =
            [setup.points.count(), setup.weights.len()].map(|count| count as f64);
        Self {
            needs_tiles: statement.has_pieces
                || problem.beyond_one_network().is_some()
                || has_delicate_output
                || statement.line_form.as_ref().is_some_and(|form| form.is_needed)
                || (is_3d && statement.spectral_form.is_some())
                // A network would as soon find the front that runs backwards.
                || hcpinn_tiles::advancing_front(problem).is_some()
                || !problem.accuracy.is_empty(),
            has_data,
            suits_a_network: (is_small || is_3d)
                && trial.imposed().count() == 0
                && problem.check_trainable().is_ok(),
            has_singular_corner,
            has_curved_border: problem.conditions.iter().any(|set| is_curved(&set.site)),
            is_3d,
            has_tolerance: problem.training.tolerance.is_some(),
            has_seed: !problem.document.to_json()["training"]["seed"].is_null(),
            network_work: TRAINING_STEPS * points * weights * points.min(weights),
        }
    }

    /// The methods to try, in order. It takes the first pass on tiles only where the answer depends on it.
    pub fn methods(self, first_pass: impl FnOnce() -> Option<Look>) -> &'static [Method] {
        if self.needs_tiles {
            return TILES_ONLY;
        } else if self.has_data {
            return NETWORK_FIRST;
        }
        match self.suits_a_network.then(first_pass).flatten().filter(|pass| !pass.meets_tolerance) {
            Some(_) if self.has_singular_corner => NETWORK_FIRST,
            Some(pass) if !self.is_smooth(&pass) => TILES_ONLY,
            Some(pass)
                if self.has_seed || self.has_curved_border || !self.tiles_save_work(&pass) =>
            {
                NETWORK_FIRST
            }
            Some(_) => TILES_FIRST,
            None => TILES_ONLY,
        }
    }

    /// In three coordinates they are quicker only because their allowances end some digits short of a network.
    fn tiles_save_work(self, first_pass: &Look) -> bool {
        let gain = (first_pass.error / NETWORK_ERROR).max(1.0);
        !self.is_3d
            && first_pass.work * libm::pow(gain, GROWTH_OF_WORK) + NOTABLE_WORK < self.network_work
    }

    fn is_smooth(self, first_pass: &Look) -> bool {
        let most_tiles = if self.has_curved_border || self.is_3d { MORE_TILES } else { FEW_TILES };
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

#[cfg(test)]
mod tests {
    use super::*;

    fn square() -> Traits {
        Traits { suits_a_network: true, network_work: 6e9, ..Traits::default() }
    }

    fn pass(tiles: usize, error: f64, work: f64) -> Option<Look> {
        Some(Look { tiles, error, work, meets_tolerance: false })
    }

    #[test]
    fn a_smooth_problem_goes_to_the_tiles_only_if_they_save_notable_work() {
        assert_eq!(square().methods(|| pass(1, 1e-7, 1e8)), TILES_FIRST);
        assert_eq!(square().methods(|| pass(1, 1e-7, 2e9)), NETWORK_FIRST);
        let interval = Traits { network_work: 4e8, ..square() };
        assert_eq!(interval.methods(|| pass(1, 1e-7, 1e5)), NETWORK_FIRST);
        let cube = Traits { is_3d: true, network_work: 1.4e10, ..square() };
        assert_eq!(cube.methods(|| pass(1, 1e-5, 3e8)), NETWORK_FIRST);
        assert_eq!(cube.methods(|| pass(1, 1e-15, 3e8)), NETWORK_FIRST);
    }

    #[test]
    fn what_only_a_network_can_do_outweighs_the_work() {
        for traits in [
            Traits { has_seed: true, ..square() },
            Traits { has_curved_border: true, ..square() },
            Traits { has_singular_corner: true, ..square() },
        ] {
            assert_eq!(traits.methods(|| pass(1, 1e-7, 1e8)), NETWORK_FIRST);
        }
        assert_eq!(Traits { has_data: true, ..square() }.methods(|| unreachable!()), NETWORK_FIRST);
    }

    #[test]
    fn no_network_is_trained_on_a_rough_or_a_large_problem() {
        assert_eq!(square().methods(|| pass(3, 1e-7, 1e8)), TILES_ONLY);
        assert_eq!(square().methods(|| pass(1, 1e-4, 1e8)), TILES_ONLY);
        assert_eq!(square().methods(|| None), TILES_ONLY);
        assert_eq!(Traits::default().methods(|| unreachable!()), TILES_ONLY);
        let pieces = Traits { needs_tiles: true, has_data: true, ..square() };
        assert_eq!(pieces.methods(|| unreachable!()), TILES_ONLY);
    }
}

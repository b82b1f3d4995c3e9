//! What a solution fails to conserve. Where sources and fluxes do not add up, least squares loses the
//! difference in a few tiny tiles, whose rows are then met well beside their large terms.

use hcpinn_problem::expr::{Derivative, Interval};

use super::residuals::Solved;
use crate::geometry::share;
use crate::least_squares::discretisation::{Block, ByBlock, Case, Evaluated, Kind, System};
use crate::weights::{Sizes, relative};

/// A block's mean is rounding under this share of its terms, for waves of so many radians across its patch.
const ROUNDING: f64 = 100.0 * f64::EPSILON;
const RADIANS: f64 = 20.0;
/// An offset has no waves. Its rounding only tilts a patch, so this share of it counts.
const OF_THE_OFFSET: f64 = 0.1;
/// Higher derivatives count as across the whole domain. A thin tile's rounding in those is the whole flux, which is then lost.
const EXCUSED_ORDER: usize = 2;

/// The mean size of a relation's slope by each of its terms, times the size of that term's unknown.
struct Gains(Vec<(Derivative, f64)>);

impl Gains {
    fn of(block: &Block, found: &Evaluated, relation: usize, sizes: &Sizes) -> Self {
        let terms = block.relations.held[relation].iter().zip(&found.relations[relation].slopes);
        let gain = |(&term, slopes): (&usize, &Vec<f64>)| {
            let (unknown, derivative) = block.relations.terms[term];
            (derivative, sizes[unknown] * block.mean(slopes.iter().map(|slope| slope.abs())))
        };
        Self(terms.map(gain).collect())
    }

    /// Each term's order, and its size if the unknowns change by their sizes across a box.
    fn across(&self, bounds: &[Interval]) -> impl Iterator<Item = (usize, f64)> {
        self.0.iter().map(move |&(derivative, gain)| {
            let length: f64 = derivative.axes().map(|axis| bounds[axis].width()).product();
            (derivative.order(), gain / length)
        })
    }

    /// The weakest term of each order, as a long, thin part passes a leak on along its length.
    fn strength(&self, whole: &[Interval]) -> f64 {
        let weakest = |order: usize| {
            let terms = self.across(whole).filter(|term| term.0 == order && term.1 > 0.0);
            terms.map(|term| term.1).reduce(f64::min)
        };
        (0..=Derivative::HIGHEST).filter_map(weakest).sum()
    }
}

/// For each patch, how many times better it conducts than the poorest way that a flux which it loses would have taken:
/// through the poorest material, or out through the films.
fn contrasts(system: &System, evaluated: &ByBlock<Evaluated>, sizes: &Sizes) -> Vec<f64> {
    let (whole, patches) = (system.statement.bounds(), system.layout.patches());
    let mut contrasts = vec![1.0; patches.len()];
    if system.statement.is_a_line() {
        return contrasts;
    }
    // Of the terms with derivatives, and of the rest.
    let strengths = |patch: usize, block: usize, relation: usize| {
        let gains =
            Gains::of(&system.blocks.each[patch][block], &evaluated[patch][block], relation, sizes);
        [true, false].map(|has_order| {
            gains
                .across(&whole)
                .filter(|term| (term.0 > 0) == has_order)
                .map(|term| term.1)
                .sum::<f64>()
        })
    };
    for equation in 0..system.statement.equations.count() {
        let each = Vec::from_iter((0..patches.len()).map(|patch| strengths(patch, 0, equation)));
        let hold_of = |patch: usize| {
            let blocks = system.blocks.each[patch]
                .iter()
                .enumerate()
                .filter(|(_, block)| block.kind == Kind::Condition);
            let films = blocks.map(|(index, block)| {
                let [slope, value] = strengths(patch, index, 0);
                let area = block.share * share(&patches[patch].bounds, &whole)
                    / depth(block, &patches[patch].bounds, &whole);
                if value > 0.0 { area * each[patch][0] * value / slope } else { 0.0 }
            });
            films.sum::<f64>() + system.volume(patch) * each[patch][1]
        };
        let hold = if sizes.len() == 1 { (0..patches.len()).map(hold_of).sum() } else { 0.0 };
        let poorest = each
            .iter()
            .map(|strengths| strengths[0])
            .chain([hold])
            .filter(|&it| it > 0.0)
            .fold(f64::INFINITY, f64::min);
        contrasts
            .iter_mut()
            .zip(&each)
            .for_each(|(contrast, its)| *contrast = contrast.max(its[0] / poorest));
    }
    contrasts
}

/// A patch's extent across the place of one of its blocks, beside the domain.
fn depth(block: &Block, bounds: &[Interval], whole: &[Interval]) -> f64 {
    let width = |axis: usize| bounds[axis].width() / whole[axis].width();
    match (block.kind, block.flat_axes()) {
        (Kind::Inside, _) => 1.0,
        (_, flat) if flat.is_empty() => (0..bounds.len()).map(width).fold(0.0, f64::max),
        (_, flat) => flat.into_iter().map(width).product(),
    }
}

/// For each patch, the net of its worst block, beside what the unknowns' sizes would move through the whole domain.
pub fn leaks(
    system: &System,
    case: &Case,
    solved: &Solved,
    evaluated: &ByBlock<Evaluated>,
) -> Vec<f64> {
    let Solved { weights, sizes, .. } = solved;
    let norms = system.norms(weights);
    let left = system.left_over(case, evaluated, &system.scale(evaluated, sizes));
    let whole = system.statement.bounds();
    // Where a coefficient peaks, the tiles there would make any leak look small.
    let largest = system.largest_patch();
    let usual = |relation: usize| {
        largest.map_or(0.0, |patch| {
            Gains::of(&system.blocks.each[patch][0], &evaluated[patch][0], relation, sizes)
                .strength(&whole)
        })
    };
    let usual = Vec::from_iter((0..system.statement.equations.count()).map(usual));
    let contrasts = contrasts(system, evaluated, sizes);
    let offset = relative(&norms, sizes).fold(1.0, f64::max);
    system.each_patch(|patch| {
        let bounds = &system.layout.patches()[patch].bounds;
        let width = |axis: usize| bounds[axis].width() / whole[axis].width();
        let of_block = |((block, found), left): ((&Block, &Evaluated), &Vec<f64>)| {
            let net = |(relation, left): (usize, &[f64])| {
                let gains = Gains::of(block, found, relation, sizes);
                let thinnest = (0..bounds.len()).map(width).fold(1.0, f64::min);
                let terms = gains.across(bounds).map(|(order, term)| {
                    let unexcused = order.saturating_sub(EXCUSED_ORDER) as f64;
                    let sizes = libm::pow(RADIANS, order as f64) + OF_THE_OFFSET * offset;
                    term * sizes * libm::pow(thinnest, unexcused)
                });
                let rounding = ROUNDING * terms.sum::<f64>();
                let most = if block.kind == Kind::Inside { usual[relation] } else { f64::INFINITY };
                let holds_a_flux = gains.0.iter().any(|(derivative, _)| derivative.order() > 0);
                let contrast = if holds_a_flux { contrasts[patch] } else { 1.0 };
                (block.mean(left.iter().copied()).abs() - rounding)
                    / (gains.strength(&whole) / contrast).min(most)
            };
            let nets = left.chunks(block.sample.count()).enumerate().map(net);
            nets.filter(|net| net.is_finite()).fold(0.0, f64::max)
                * block.share
                * share(bounds, &whole)
                / depth(block, bounds, &whole)
        };
        let blocks = system.blocks.each[patch].iter().zip(&evaluated[patch]).zip(&left[patch]);
        blocks.map(of_block).fold(0.0, f64::max)
    })
}

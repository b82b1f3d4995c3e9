//! Reads a patch's solution between its points, to find the moving features that those have missed.

use hcpinn_algebra::{dot, gauss_in_unit};
use hcpinn_model::tiled::Contraction;
use hcpinn_problem::expr::{Derivative, Interval, Leaf};
use hcpinn_problem::ids::UnknownId;

use super::capacity;
use super::indicators::falls_slowly;
use super::residuals::Solved;
use crate::features::{Candidate, Missed, Residual, SLIVER};
use crate::geometry::Cloud;
use crate::least_squares::discretisation::{Block, Kind, System};
use crate::ranges::Instance;
use crate::statement::{Located, rate};

/// The radians across a patch of the waves that rounding makes.
const SHORTEST_WAVES: f64 = 40.0;

/// A higher degree gains next to nothing across a kink, so a second solution hides this many times the mismatch there.
const ACROSS_A_KINK: f64 = 10.0;
/// Gauss's points in each piece between a patch's kinks.
const ON_A_PIECE: usize = 32;
/// The multiply-adds that these count as.
const WORK_A_READING: usize = 40_000;
const WORK_A_POINT: usize = 1500;

/// Fills in what each patch has missed, and counts its errors as they will be past a peak of the capacity.
pub fn examine(system: &System, instance: &Instance, solved: &mut Solved) {
    if system.statement.moving_features().next().is_none() || system.linearised_about.is_some() {
        return;
    }
    let reader = |patch: usize| Reader { system, instance, solved, patch };
    // The tiles are not refined for what only the second solution counts: the next pass's tolerance sees to that.
    let is_a_check = system.is_check && system.statement.is_a_line();
    let evolves = system.statement.evolution.is_some();
    let patches = system.layout.patches();
    let usual = system
        .largest_patch()
        .filter(|_| is_a_check && !evolves)
        .map(|patch| reader(patch).strengths());
    let found = system.each_patch(|patch| {
        let of_block = |block: &Block| {
            let usual = usual.as_deref().filter(|_| block.kind == Kind::Inside);
            reader(patch).missed(block, usual.unwrap_or_default())
        };
        let each = system.blocks.each[patch].iter().filter_map(of_block);
        let worst = each.max_by(|a, b| a.imbalance.total_cmp(&b.imbalance)).unwrap_or_default();
        let lost = reader(patch).net_residual(&worst.events);
        Missed { imbalance: worst.imbalance.max(lost), ..worst }
    });
    let Solved { weights, sizes, residuals, .. } = solved;
    let amplification = capacity::amplification(system, instance, weights, sizes);
    for (index, (residual, missed)) in residuals.iter_mut().zip(found).enumerate() {
        let is_seen =
            |&at: &f64| patches[index].place_of(missed.axes[0], at).abs() < 1.0 - 2.0 * SLIVER;
        let is_kinked = system.statement.is_a_line() && missed.events.iter().any(is_seen);
        // However short such a slab is, its error is handed on.
        let is_rough = is_a_check && evolves && falls_slowly(&weights[index], system.basis, sizes);
        let unmet = residual.mismatch - residual.rounding;
        let least = if is_kinked || is_rough { ACROSS_A_KINK * unmet } else { 0.0 };
        residual.missed = Missed { imbalance: missed.imbalance.max(least), ..missed };
        residual.amplify(amplification);
    }
}

struct Reader<'a> {
    system: &'a System<'a>,
    instance: &'a Instance,
    solved: &'a Solved,
    patch: usize,
}

impl Reader<'_> {
    /// Those of the equations, in the middle of a line's patch.
    fn strengths(&self) -> Vec<f64> {
        let middle = self.system.layout.patches()[self.patch].bounds[0].middle();
        let inside = &self.system.blocks.each[self.patch][0];
        let found = self.residuals(inside, &Cloud::line(&[middle], 0, &[middle]));
        found.iter().map(|residual| residual.strengths[0]).collect()
    }

    /// What a steady line's equations leave over the patch, integrated from kink to kink, in the units of the whole line.
    /// The rows of a small patch can be met to rounding, beside their own large terms, while a load is lost between them.
    fn net_residual(&self, events: &[f64]) -> f64 {
        let System { statement, layout, blocks, .. } = self.system;
        let is_steady_and_local = statement.evolution.is_none() && !statement.is_nonlocal();
        if events.is_empty() || !statement.is_a_line() || !is_steady_and_local {
            return 0.0;
        }
        let span = layout.patches()[self.patch].bounds[0];
        let ends = [&[span.low], events, &[span.high]].concat();
        let rule = &gauss_in_unit(ON_A_PIECE);
        let (places, lengths): (Vec<_>, Vec<_>) = (ends.windows(2))
            .flat_map(|piece| {
                let (start, width) = (piece[0], piece[1] - piece[0]);
                rule.iter().map(move |(place, share)| (start + place * width, share * width))
            })
            .unzip();
        let points = Cloud::line(&[span.low], 0, &places);
        let of_equation = |Residual { values, strengths, .. }| {
            let mean_strength = dot(&strengths, &lengths) / span.width();
            dot(&values, &lengths).abs() / (mean_strength * statement.bounds()[0].width())
        };
        let each = self.residuals(&blocks.each[self.patch][0], &points).into_iter();
        each.map(of_equation).filter(|share| share.is_finite()).fold(0.0, f64::max)
    }

    fn missed(&self, block: &Block, usual: &[f64]) -> Option<Missed> {
        let moving = block.relations.moving.as_ref()?;
        let patch = &self.system.layout.patches()[self.patch];
        let mut region = patch.bounds.clone();
        for axis in block.flat_axes() {
            region[axis] = Interval::of([block.located.points[axis][0]]);
        }
        // A condition on a curve fills no box.
        (block.kind == Kind::Inside || region != patch.bounds).then_some(())?;
        region.extend(self.instance.ranged.iter().map(|&value| Interval::of([value])));
        let terms = |points: &Cloud| {
            let held = moving.leaves.iter().filter_map(|&leaf| match leaf {
                Leaf::Unknown(unknown, derivative) => Some((unknown, derivative)),
                _ => None,
            });
            let mut columns = self.terms(&Vec::from_iter(held), points).into_iter();
            Vec::from_iter(moving.leaves.iter().map(|&leaf| match leaf {
                Leaf::Fitted(index) => vec![self.instance.fitted[index]; points.count()],
                _ => columns.next().unwrap_or_default(),
            }))
        };
        let candidate = Candidate {
            region: &region,
            whole: &self.system.statement.bounds(),
            terms: &terms,
            residuals: &|points| self.residuals(block, points),
        };
        Some(moving.missed_by(candidate, usual))
    }

    fn places(&self, points: &Cloud) -> Cloud {
        let patch = &self.system.layout.patches()[self.patch];
        let axes = points.axes[..patch.bounds.len()].to_vec();
        Cloud { axes, weights: points.weights.clone() }.map(|axis, at| patch.place_of(axis, at))
    }

    fn terms(&self, terms: &[(UnknownId, Derivative)], points: &Cloud) -> Vec<Vec<f64>> {
        let System { basis, layout, work, .. } = self.system;
        let bounds = &layout.patches()[self.patch].bounds;
        work.add(
            (WORK_A_READING + points.count() * (WORK_A_POINT + 4 * terms.len() * basis.functions()))
                as f64,
        );
        let table = |(axis, places): (usize, &Vec<f64>)| {
            let order = terms.iter().map(|term| term.1.order_along(axis)).max();
            order.map(|order| basis.lines[axis].family.at(places, order))
        };
        let tables = Vec::from_iter(self.places(points).axes.iter().enumerate().filter_map(table));
        let counts = basis.counts();
        let mut contraction = Contraction::default();
        let column = |&(unknown, derivative): &(UnknownId, Derivative)| {
            let weights = basis.of_unknown(&self.solved.weights[self.patch], unknown);
            let at = |point: usize| {
                let factor = |axis: usize, function: usize| {
                    tables[axis].row(derivative.order_along(axis) * counts[axis] + function)[point]
                };
                rate(bounds, derivative) * contraction.sum(weights, &counts, 0, factor)
            };
            (0..points.count()).map(at).collect()
        };
        terms.iter().map(column).collect()
    }

    fn residuals(&self, block: &Block, points: &Cloud) -> Vec<Residual> {
        let System { statement, layout, .. } = self.system;
        let relations = block.relations;
        let patch = &layout.patches()[self.patch];
        let mut located = Located::in_patch(patch, &self.places(points));
        located.points = points.axes[..patch.bounds.len()].to_vec();
        // A switch that moves may lie nearer to a face than the margin that keeps fixed ones off it.
        let flat = block.flat_axes();
        for axis in (0..patch.bounds.len()).filter(|axis| !flat.contains(axis)) {
            located.sides[axis].clone_from(&located.points[axis]);
        }
        let mut terms = self.terms(&relations.terms, points);
        // Integrals are smooth, so without them a residual still jumps as much at a switch.
        terms.extend(relations.nonlocal.iter().map(|_| vec![0.0; points.count()]));
        let classes =
            statement.geometry.classes(points.count(), |at, axis| located.sides[axis][at]);
        let is_cut = layout.tile_of(self.patch).is_cut;
        let whole = statement.bounds();
        let found = relations.at(&located, self.instance, &terms).into_iter().zip(&relations.held);
        let of_relation = found.map(|(found, held)| {
            let strength = |point: usize, bounds: &[Interval], radians: f64| {
                let each = found.slopes.iter().zip(held).map(|(slopes, &term)| {
                    let (unknown, derivative) = relations.terms[term];
                    let waves: f64 =
                        derivative.axes().map(|axis| radians / bounds[axis].width()).product();
                    slopes[point].abs() * self.solved.sizes[unknown] * waves
                });
                each.sum::<f64>()
            };
            let within = |(&value, &class): (&f64, &Option<u32>)| {
                if is_cut && class != Some(patch.material) { 0.0 } else { value }
            };
            Residual {
                values: found.values.iter().zip(&classes).map(within).collect(),
                strengths: (0..points.count()).map(|point| strength(point, &whole, 1.0)).collect(),
                rounding: f64::EPSILON * strength(0, &patch.bounds, SHORTEST_WAVES),
            }
        });
        of_relation.collect()
    }
}

//! Finds what a tile's points would miss, such as a source that is narrower than their spacing.
//!
//! Every part of the given expressions is bounded over the tile. Where the bounds reach far past what
//! the samples show, a search by halving looks for a point that really does.

use hcpinn_core::{Binary, Op, Unary};
use hcpinn_problem::Problem;
use hcpinn_problem::expr::{Expr, Interval, Node, Program};

use crate::quadrature::Cloud;

/// Samples along each axis. They are fewer than a tile's points, so what they see, those resolve.
/// There are two grids, as one may land on a feature by chance.
const SAMPLES: [usize; 2] = [9, 10];
/// How many boxes one search looks at.
const MOST_BOXES: usize = 150;
/// It halves no box that is this small beside the tile. A curve that only touches a tile is not in it.
const FINEST: f64 = 1e-13;
const FINEST_ON_A_CURVE: f64 = 1e-5;
/// A part is hidden where it passes its samples by this many times their spread,
const HIDDEN: f64 = 4.0;
/// and by this share of its size in the whole domain.
const NEGLIGIBLE: f64 = 1e-14;

pub struct Features {
    /// From the inputs, with the fitted parameters at their guesses.
    program: Program,
    /// For each operation, its size in the whole domain; or zero if it can hide nothing of its own.
    sizes: Vec<f64>,
    /// The operations that tell the sides of a curve apart.
    curves: Vec<usize>,
    /// Each input's range.
    whole: Vec<Interval>,
}

impl Features {
    pub fn new(problem: &Problem, curves: impl Iterator<Item = Expr>) -> Self {
        let graph = problem.graph();
        let domain = &problem.domain;
        let relations =
            problem.residuals.iter().copied().chain(problem.conditions_on_their_sites());
        let roots = Vec::from_iter(relations.map(|root| graph.settled(root)));
        let mut parts = graph.known_parts(&roots);
        let curves = Vec::from_iter(curves.map(|level| graph.unary(Unary::Sign, level)));
        parts.extend(&curves);
        let program = graph.compile(&parts, &graph.coordinates(domain.dimension()));
        let whole =
            Vec::from_iter(domain.axes.iter().map(|axis| Interval::of([axis.low, axis.high])));
        let bounds = program.bounds(&whole);

        // A sum or a product of plain parts is plain. Tiles already meet wherever one coordinate switches.
        let mut can_hide: Vec<bool> = Vec::new();
        for (op, part) in program.ops.iter().zip(graph.walk(&parts)) {
            can_hide.push(match (*op, graph.node(part)) {
                (_, Node::Unary(Unary::Sign, _)) => curves.contains(&part),
                (Op::Unary(Unary::Negate | Unary::Sin | Unary::Cos | Unary::Abs, a), _) => {
                    can_hide[a as usize]
                }
                (Op::Unary(..), _) => true,
                (Op::Binary(Binary::Divide, _, b), _) if bounds[b as usize].width() > 0.0 => true,
                (Op::Binary(Binary::Power | Binary::Atan2, ..), _) => true,
                (Op::Binary(Binary::Add | Binary::Subtract, a, b), _) => {
                    can_hide[a as usize] || can_hide[b as usize]
                }
                (Op::Binary(_, a, b), _) => a == b && can_hide[a as usize],
                _ => false,
            });
        }
        let size = |(bounds, can_hide): (&Interval, bool)| {
            if can_hide { bounds.low.abs().max(bounds.high.abs()).min(1.0) } else { 0.0 }
        };
        let curves = graph
            .walk(&parts)
            .into_iter()
            .enumerate()
            .filter(|found| curves.contains(&found.1))
            .map(|found| found.0)
            .collect();
        Self { curves, sizes: bounds.iter().zip(can_hide).map(size).collect(), program, whole }
    }

    /// The axes along which a tile must be halved for its points to see all that is in it.
    pub fn hidden_in(&self, tile: &[Interval]) -> Vec<usize> {
        if self.sizes.iter().all(|&size| size == 0.0) {
            return Vec::new();
        }
        let region = [tile, &self.whole[tile.len()..]].concat();
        let samples =
            SAMPLES.map(|count| self.ranges_seen(&region, tile.len(), count, 0.15 / count as f64));
        // A curve counts as seen if the survey of the tile finds it.
        let surveyed =
            std::cell::LazyCell::new(|| self.ranges_seen(&region, tile.len(), SAMPLES[0], 1e-9));
        let bounds = self.program.bounds(&region);
        for part in (0..bounds.len()).filter(|&part| self.sizes[part] > 0.0) {
            let [first, second] = samples.each_ref().map(|ranges| {
                if self.curves.contains(&part) { surveyed[part] } else { ranges[part] }
            });
            let seen = Interval::of([first.low.max(second.low), first.high.min(second.high)]);
            let margin =
                (HIDDEN * seen.width()).max(NEGLIGIBLE * self.sizes[part].max(seen.low.abs()));
            let usual = Interval { low: seen.low - margin, high: seen.high + margin };
            // What grows without bound is wide at its foot, and the residual shows it.
            if bounds[part].width().is_finite()
                && let Some(point) = self.search(part, usual, &region, tile.len())
            {
                return self.narrow_axes(part, &point, tile);
            }
        }
        Vec::new()
    }

    fn ranges_seen(
        &self,
        region: &[Interval],
        coordinates: usize,
        count: usize,
        margin: f64,
    ) -> Vec<Interval> {
        let along = |(axis, span): (usize, &Interval)| {
            let at = |step: usize| {
                span.low
                    + span.width()
                        * (margin + (1.0 - 2.0 * margin) * step as f64 / (count - 1) as f64)
            };
            if axis < coordinates {
                (0..count).map(|step| (at(step), 1.0)).collect()
            } else {
                vec![(span.low, 1.0), (span.high, 1.0)]
            }
        };
        let samples = Cloud::grid(&Vec::from_iter(region.iter().enumerate().map(along)));
        let mut slots = vec![0.0; samples.count() * self.program.ops.len()];
        self.program.run(samples.count(), &mut slots, |input, lanes| {
            lanes.copy_from_slice(&samples.axes[input])
        });
        slots.chunks(samples.count()).map(|values| Interval::of(values.iter().copied())).collect()
    }

    fn value(&self, part: usize, point: &[f64]) -> f64 {
        let mut slots = vec![0.0; self.program.ops.len()];
        self.program.run(1, &mut slots, |input, lanes| lanes[0] = point[input]);
        slots[part]
    }

    /// A point at which a part leaves its usual range.
    fn search(
        &self,
        part: usize,
        usual: Interval,
        region: &[Interval],
        coordinates: usize,
    ) -> Option<Vec<f64>> {
        let excess = |region: &[Interval]| {
            let bounds = self.program.bounds(region)[part];
            (usual.low - bounds.low).max(bounds.high - usual.high)
        };
        let mut pending = vec![(excess(region), region.to_vec())];
        for _ in 0..MOST_BOXES {
            // Of equals the last, which is the smallest.
            let best = (0..pending.len())
                .max_by(|&a, &b| pending[a].0.total_cmp(&pending[b].0))
                .filter(|&best| pending[best].0 > 0.0)?;
            let own = pending.remove(best).1;
            let middle = Vec::from_iter(own.iter().map(|span| span.low + span.width() / 2.0));
            let value = self.value(part, &middle);
            if value < usual.low || value > usual.high {
                return Some(middle);
            }
            let share = |axis: usize| own[axis].width() / region[axis].width();
            let axis = (0..coordinates).max_by(|&a, &b| share(a).total_cmp(&share(b)))?;
            if share(axis) < if self.curves.contains(&part) { FINEST_ON_A_CURVE } else { FINEST } {
                continue;
            }
            for half in [
                Interval { high: middle[axis], ..own[axis] },
                Interval { low: middle[axis], ..own[axis] },
            ] {
                let mut half_box = own.clone();
                half_box[axis] = half;
                pending.push((excess(&half_box), half_box));
            }
        }
        None
    }

    /// Those along which the part changes most within a sample's spacing of the point.
    fn narrow_axes(&self, part: usize, point: &[f64], tile: &[Interval]) -> Vec<usize> {
        let change = |axis: usize| {
            let moved = [-1.0, 1.0].map(|way| {
                let mut moved = point.to_vec();
                moved[axis] = (point[axis] + way * tile[axis].width() / SAMPLES[0] as f64)
                    .clamp(tile[axis].low, tile[axis].high);
                self.value(part, &moved)
            });
            Interval::of([moved[0], moved[1], self.value(part, point)]).width()
        };
        let changes = Vec::from_iter((0..tile.len()).map(change));
        let most = changes.iter().copied().fold(0.0, f64::max);
        (0..tile.len()).filter(|&axis| most > 0.0 && changes[axis] >= most / 2.0).collect()
    }
}

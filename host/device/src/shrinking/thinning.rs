//! Leaves out the points that a smaller model can do without: those of its integrals, and those of its maxima.

use hcpinn_algebra::{add_scaled, dot, norm};
use hcpinn_core::Binary;
use hcpinn_problem::expr::{Expr, Interval, Node};

use super::Draft;
use crate::cubature;
use crate::dense::{self, Lu, Rows};
use crate::load_response::LoadResponse;

/// So many samples choose the points.
const SAMPLES: usize = 60;
const MOST_EXTRAPOLATED: usize = 6;
/// What a limit bounds is watched to this share of its range.
const FOR_A_LIMIT: f64 = 0.03;

impl Draft<'_> {
    /// Positive weights keep what dissipates dissipating, but take a point for each state. A source that is nearly even needs only
    /// one or two, from which it `may_extrapolate` to the others.
    pub(super) fn thin_points(&mut self, tolerance: f64, may_extrapolate: bool) {
        let (loads, count) = (&self.reduced.loads, self.reduced.states());
        let mut points = Vec::from_iter(loads.iter().filter_map(|load| load.point));
        points.dedup();
        let fields = self
            .reduced
            .ranges()
            .filter(|(block, _)| block.is_a_field)
            .map(|(_, states)| states.end)
            .max()
            .unwrap_or(0);
        let (factors, values) =
            (dense::transposed(&self.values(&self.parts.terms)), self.values(&self.parts.loads));
        let terms = Vec::from_iter(&self.reduced.terms);
        let mut columns: Rows = vec![Vec::new(); points.len()];
        let samples =
            self.samples.iter().zip(&factors).enumerate().step_by(self.samples.len() / SAMPLES + 1);
        let mut seen = Vec::new();
        for (at, (sample, factors)) in samples.clone().filter(|_| !points.is_empty()) {
            let response =
                LoadResponse::new(&terms, factors, 1.0 / sample.lag, &self.reduced.blocks, fields);
            for (column, &point) in columns.iter_mut().zip(&points) {
                let mut sum = vec![0.0; count];
                let at_point =
                    loads.iter().zip(&values).filter(|(load, _)| load.point == Some(point));
                at_point.for_each(|(load, values)| add_scaled(&mut sum, values[at], &load.weights));
                column.extend(response.to(&sum[..fields]));
            }
            seen.push((at, response));
        }
        if may_extrapolate {
            let enough = tolerance * (seen.len() as f64).sqrt();
            return self.extrapolate(&values, &seen, fields, enough);
        }
        let target = dense::combined(&columns, &vec![1.0; points.len()]);
        let rule = cubature::choose(
            &columns,
            &target,
            tolerance * (samples.count() as f64).sqrt(),
            points.len(),
        );
        let each =
            std::mem::take(&mut self.reduced.loads).into_iter().zip(self.parts.loads.clone());
        let kept = each.filter_map(|(mut load, factor)| {
            let weight = load.point.map_or(Some(1.0), |point| {
                rule.iter().find(|&&(at, _)| points[at] == point).map(|&(_, weight)| weight)
            })?;
            load.weights = dense::scaled(&load.weights, weight);
            Some((load, factor))
        });
        (self.reduced.loads, self.parts.loads) = kept.unzip();
    }

    /// Keeps the loads whose `values` best predict the others', and adds those to them, until the responses to what is left are small `enough`.
    fn extrapolate(
        &mut self,
        values: &Rows,
        seen: &[(usize, LoadResponse)],
        fields: usize,
        enough: f64,
    ) {
        let loads = &mut self.reduced.loads;
        let mut open = Vec::from_iter((0..loads.len()).filter(|&at| loads[at].point.is_some()));
        let (all, mut left, mut kept) = (open.clone(), values.clone(), Vec::new());
        let size = |left: &Rows| {
            let of_sample = |(at, response): &(usize, LoadResponse)| {
                let mut sum = vec![0.0; fields];
                all.iter().for_each(|&load| {
                    add_scaled(&mut sum, left[load][*at], &loads[load].weights[..fields])
                });
                response.to(&sum)
            };
            norm(&Vec::from_iter(seen.iter().flat_map(of_sample)))
        };
        let without = |left: &Rows, chosen: usize| {
            let along = |row: &[f64]| {
                dot(row, &left[chosen]) / dot(&left[chosen], &left[chosen]).max(f64::MIN_POSITIVE)
            };
            Rows::from_iter(
                left.iter()
                    .map(|row| dense::difference(row, &dense::scaled(&left[chosen], along(row)))),
            )
        };
        while size(&left) > enough && kept.len() < MOST_EXTRAPOLATED {
            let each = open
                .iter()
                .enumerate()
                .step_by(open.len() / SAMPLES + 1)
                .map(|(place, &load)| (size(&without(&left, load)), place));
            let Some((_, place)) = each.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            left = without(&left, open[place]);
            kept.push(open.remove(place));
        }
        let chosen = Rows::from_iter(kept.iter().map(|&load| values[load].clone()));
        let gram = Lu::new(chosen.iter().map(|row| dense::times(&chosen, row)).collect());
        let Some(gram) = gram.filter(|_| size(&left) <= enough) else { return };
        for &load in &open {
            let (weights, amounts) =
                (loads[load].weights.clone(), gram.solve(&dense::times(&chosen, &values[load])));
            kept.iter().zip(amounts).for_each(|(&other, amount)| {
                add_scaled(&mut loads[other].weights, amount, &weights)
            });
        }
        let each = std::mem::take(loads).into_iter().zip(self.parts.loads.clone()).enumerate();
        (self.reduced.loads, self.parts.loads) =
            each.filter(|(at, _)| !open.contains(at)).map(|(_, load)| load).unzip();
    }

    pub(super) fn thin_extremes(&mut self, tolerance: f64) {
        let thinned = |roots: &[Expr], share: f64| {
            Vec::from_iter(roots.iter().map(|&root| self.thinned(root, share)))
        };
        (self.parts.bounded, self.parts.observed) =
            (thinned(&self.parts.bounded, FOR_A_LIMIT), thinned(&self.parts.observed, tolerance));
    }

    /// With the operands of each outermost maximum or minimum that make it right to this share of its range in the samples.
    fn thinned(&self, root: Expr, share: f64) -> Expr {
        let graph = self.graph;
        let function = |part| match graph.node(part) {
            Node::Binary(function @ (Binary::Max | Binary::Min), ..) => Some(function),
            _ => None,
        };
        let outermost = graph.walk_until(&[root], |part| function(part).is_some());
        graph.replace(root, |part| {
            let extreme = function(part).filter(|_| outermost.contains(&part))?;
            let mut operands = graph.walk_until(&[part], |it| function(it) != Some(extreme));
            operands.retain(|&it| function(it) != Some(extreme));
            // One that a user wrote may matter where no sample is.
            (operands.len() > 2 && operands.iter().all(|&it| graph.as_constant(it).is_none()))
                .then_some(())?;
            let sign = if extreme == Binary::Max { 1.0 } else { -1.0 };
            let values = Vec::from_iter(
                self.values(&operands).iter().map(|values| dense::scaled(values, sign)),
            );
            let larger =
                |a: &[f64], b: &[f64]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a.max(*b)));
            let whole = values.iter().fold(values[0].clone(), |so_far, it| larger(&so_far, it));
            let deficit =
                |reached: &[f64]| Interval::of(dense::difference(&whole, reached)).magnitude();
            let (mut reached, mut kept) = (vec![f64::MIN; whole.len()], Vec::new());
            while kept.len() < operands.len()
                && deficit(&reached) > share * Interval::of(whole.iter().copied()).width()
            {
                let left = |at: usize| {
                    dense::difference(&whole, &larger(&reached, &values[at])).iter().sum::<f64>()
                };
                let best = (0..operands.len()).min_by(|&a, &b| left(a).total_cmp(&left(b)))?;
                reached = larger(&reached, &values[best]);
                kept.push(operands[best]);
            }
            kept.into_iter().reduce(|a, b| graph.binary(extreme, a, b))
        })
    }
}

//! A maximum, or an integral that is not linear, from the values at a few points. Those are chosen on the snapshots.

use std::f64::consts::PI;

use hcpinn_algebra::{norm, spread};
use hcpinn_core::Binary;
use hcpinn_problem::expr::{Expr, Graph, Interval, Leaf, MeshPlace, Over};
use hcpinn_tiles::{Operator, Reader};
use rayon::prelude::*;

use super::basis::Basis;
use super::symbols::Symbols;
use crate::cubature;
use crate::dense::transposed;

/// A maximum is read this share of the box off its place, on the side where it is reached.
const NUDGE: f64 = 1e-9;
/// Two of its places this near are one.
const SAME_PLACE: f64 = 1e-4;
const MOST_CANDIDATES: usize = 400;
const MOST_POINTS: usize = 40;

#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    pub symbols: &'a Symbols<'a>,
    pub operator: &'a Operator<'a>,
    pub basis: &'a Basis,
    /// Places all over the part, as the integrands read them.
    pub places: &'a [Vec<f64>],
    pub aim: f64,
}

fn held(graph: &Graph, point: &[f64]) -> Vec<(usize, Expr)> {
    point.iter().map(|&at| graph.constant(at)).enumerate().collect()
}

impl Sampler<'_> {
    /// As a lowered expression.
    pub fn sampled(self, total: Expr) -> Expr {
        let nonlocal = self.symbols.graph.nonlocals_in(&[total]).remove(0).1;
        if nonlocal.is_search() { self.maximum(total, nonlocal.body) } else { self.integral(total) }
    }

    fn reader(self, roots: &[Expr]) -> Reader {
        Reader::new(&self.symbols.form.fields, roots)
    }

    fn in_each_snapshot<T: Send>(self, read: impl Fn(&Operator, &[f64]) -> T + Sync) -> Vec<T> {
        let Self { basis, operator, .. } = self;
        basis.snapshots.par_iter().map(|it| read(operator, &basis.field(&it.state))).collect()
    }

    fn maximum(self, total: Expr, body: Expr) -> Expr {
        let Self { symbols, operator, basis, .. } = self;
        let (graph, bounds, reader) =
            (symbols.graph, symbols.form.fields.domain.bounds(), self.reader(&[total]));
        let peaks = self.in_each_snapshot(|operator, field| operator.peak(&reader, field));
        let (mut places, mut readings) = (Vec::<Vec<f64>>::new(), Vec::new());
        for ((value, place), snapshot) in
            peaks.into_iter().zip(&basis.snapshots).filter_map(|it| Some((it.0?, it.1)))
        {
            let is_near = |other: &Vec<f64>| {
                bounds
                    .iter()
                    .zip(other)
                    .zip(&place)
                    .all(|((all, a), b)| (a - b).abs() <= SAME_PLACE * all.width())
            };
            if places.iter().any(is_near) {
                continue;
            }
            let nudged = (0..1usize << bounds.len()).map(|corner| {
                let along = bounds.iter().zip(&place).enumerate().map(|(axis, (all, at))| {
                    (at + NUDGE * all.width() * if corner >> axis & 1 == 1 { 1.0 } else { -1.0 })
                        .clamp(all.low, all.high)
                });
                held(graph, &Vec::from_iter(along))
            });
            let nudged = Vec::from_iter(nudged);
            let reader =
                self.reader(&Vec::from_iter(nudged.iter().map(|it| graph.at(body, it.clone()))));
            let each =
                operator.totals(&reader, &basis.field(&snapshot.state)).into_iter().zip(nudged);
            let best = each
                .filter(|it| it.0.is_finite())
                .min_by(|a, b| (a.0 - value).abs().total_cmp(&(b.0 - value).abs()));
            readings.extend(best.map(|(_, point)| symbols.at(symbols.lowered(body), &point)));
            places.push(place);
        }
        // On a line a peak can be anywhere between those, and a few hundred points show it.
        let spans_the_line = |all: &Interval| {
            let ends = graph.nonlocals_in(&[total])[0].1.places();
            ends.into_iter().map(|it| graph.as_constant(it)).eq([Some(all.low), Some(all.high)])
        };
        if let [all] = &bounds[..]
            && spans_the_line(all)
        {
            let chebyshev_points = (0..MOST_CANDIDATES).map(|at| {
                all.low
                    + all.width()
                        * (1.0 - libm::cos(PI * (at as f64 + 0.5) / MOST_CANDIDATES as f64))
                        / 2.0
            });
            let points = Vec::from_iter(chebyshev_points.map(|at| held(graph, &[at])));
            let reader =
                self.reader(&Vec::from_iter(points.iter().map(|it| graph.at(body, it.clone()))));
            let values = basis
                .snapshots
                .first()
                .map_or(Vec::new(), |it| operator.totals(&reader, &basis.field(&it.state)));
            let within = points.iter().zip(values).filter(|it| it.1.is_finite());
            readings.extend(within.map(|(point, _)| symbols.at(symbols.lowered(body), point)));
        }
        let largest = readings.into_iter().reduce(|a, b| graph.binary(Binary::Max, a, b));
        largest.unwrap_or_else(|| symbols.refuse("a maximum that lies nowhere"))
    }

    fn integral(self, total: Expr) -> Expr {
        let Self { symbols, places, aim, .. } = self;
        let (graph, axes) = (symbols.graph, symbols.coordinates);
        let (mut body, mut places) = (total, places.to_vec());
        let is_on_a_surface = |place: &Vec<f64>| place[2 * axes..].iter().any(|&part| part != 0.0);
        // Each line or plane of the nest keeps the points to where it is.
        while let [(leaf, nonlocal)] = &graph.nonlocals_in(&[body])[..]
            && *leaf == body
        {
            match &nonlocal.over {
                Over::Point(held) => held.iter().for_each(|&(axis, at)| {
                    places
                        .iter_mut()
                        .for_each(|it| it[axis] = graph.as_constant(at).unwrap_or(it[axis]))
                }),
                Over::Line(line) if line.level.is_some() => places.retain(is_on_a_surface),
                Over::Mesh(over) if over.place != MeshPlace::Volume => {
                    places.retain(is_on_a_surface)
                }
                _ => {}
            }
            body = nonlocal.body;
        }
        let points = places
            .iter()
            .step_by(places.len() / MOST_CANDIDATES + 1)
            .map(|it| held(graph, &it[..axes]));
        let points = Vec::from_iter(points);
        if points.is_empty()
            || graph.leaves(&[body]).iter().any(|it| matches!(it, Leaf::Outward(_)))
        {
            return symbols.refuse("a normal in a total that is not linear");
        }
        let reader = self.reader(&Vec::from_iter(
            points.iter().map(|it| graph.at(body, it.clone())).chain([total]),
        ));
        let mut columns =
            transposed(&self.in_each_snapshot(|operator, field| operator.totals(&reader, field)));
        let target = columns.pop().unwrap_or_default();
        columns.iter_mut().filter(|it| !norm(it).is_finite()).for_each(|column| column.fill(0.0));
        let varying = spread(target.iter().copied()) * (target.len() as f64).sqrt();
        let rule = cubature::choose(&columns, &target, 0.03 * aim * varying, MOST_POINTS);
        graph.sum(
            rule.into_iter().map(|(at, weight)| graph.scale(weight, symbols.at(body, &points[at]))),
        )
    }
}

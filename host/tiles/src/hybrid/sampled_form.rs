//! The weak form as sums over points, with some fields' values and gradients at each.

use hcpinn_algebra::{Matrix, add_scaled, dot};
use hcpinn_problem::expr::Expr;
use rayon::prelude::*;

use super::cell::Cell;
use super::element::Metric;
use super::legendre::{add_transposed, times};
use super::operator::Operator;
use super::side::{OnSurface, Side};
use super::surface::Law;
use super::system::System;
use crate::statement::Located;
use crate::weights::Weights;

#[derive(Clone, Copy, PartialEq)]
pub enum SitePlace {
    Inside,
    Boundary,
    /// On its first side. The second side's unknowns follow the first's.
    Contact,
}

/// What holds in some cells, or on some of their sides.
#[derive(Clone, PartialEq)]
pub struct SiteKind {
    pub place: SitePlace,
    /// For each unknown, its flux along each axis and then its source.
    pub equations: Vec<Expr>,
    pub conditions: Vec<Expr>,
}

/// A cell's inside, or one of its sides.
pub struct SiteSamples {
    pub kind: usize,
    pub located: Located,
    /// By axis. It is zero inside.
    pub normal: Vec<Vec<f64>>,
    pub weights: Vec<f64>,
    /// By unknown: its value, and then its slope along each axis. Each has a row for each field and then for each lifting.
    pub terms: Vec<Vec<Matrix<f64>>>,
}

/// A part of the values that a condition holds an unknown at. Those act on the gradients as a further field would, which is its lifting.
pub struct Held {
    pub unknown: usize,
    pub lifting: usize,
    pub values: Vec<f64>,
}

pub struct Survey {
    kinds: Vec<SiteKind>,
    /// By cell: the kind of its inside, and its sides.
    cells: Vec<(usize, Vec<OfSide>)>,
}

struct OfSide {
    kind: Option<usize>,
    /// By unknown: τ, if it has a jump here.
    penalties: Vec<Option<f64>>,
}

type HeldOnASide<'a> = dyn Fn(usize, &Located, &[Vec<f64>]) -> Vec<Held> + 'a;

impl Survey {
    /// The penalties are those of these weights. `None` if some conditions cannot be read as values and fluxes.
    pub fn of(system: &System, weights: &Weights) -> Option<Self> {
        let setting = system.setting;
        let of_cell = |(cell, weights): (&Cell, &Vec<f64>)| {
            let found = cell.evaluate(setting, weights)?;
            let equations = &setting.form.relations[cell.element.outline.group()].roots;
            let kind =
                |place, conditions| SiteKind { place, equations: equations.clone(), conditions };
            let slopes = cell.slopes(setting.unknowns, weights);
            let of_side = |(index, side): (usize, &Side)| {
                let kind = side.conditions.as_ref().zip(side.rule.as_ref()).map(|(sets, rule)| {
                    let ([rows], _) =
                        cell.on_side(setting, (side, rule), [sets.relations], weights, &slopes);
                    let holding = (0..rows.count()).filter(|&row| rows.held(row).next().is_some());
                    let place = if sets.contact.is_some() {
                        SitePlace::Contact
                    } else {
                        SitePlace::Boundary
                    };
                    kind(place, holding.map(|row| sets.relations.roots[row]).collect())
                });
                let penalty = |unknown: usize| {
                    let is_held = matches!(found.laws[index].get(unknown), Some(Law::Value(_)));
                    let has_a_jump =
                        setting.form.has_faces(unknown) && (is_held || !side.columns.is_empty());
                    has_a_jump
                        .then(|| cell.element.volume * cell.stabilisation(&found, side, unknown))
                };
                (kind, Vec::from_iter((0..setting.unknowns).map(penalty)))
            };
            let sides = Vec::from_iter(cell.sides.iter().enumerate().map(of_side));
            Some((kind(SitePlace::Inside, Vec::new()), sides))
        };
        let each: Vec<_> =
            system.cells.par_iter().zip(weights).map(of_cell).collect::<Option<_>>()?;
        let mut kinds = Vec::new();
        let mut numbered = |kind: SiteKind| {
            kinds.iter().position(|known| *known == kind).unwrap_or_else(|| {
                kinds.push(kind);
                kinds.len() - 1
            })
        };
        let cells = each.into_iter().map(|(inside, sides)| {
            let inside = numbered(inside);
            let of_side = |(kind, penalties): (Option<_>, _)| OfSide {
                kind: kind.map(&mut numbered),
                penalties,
            };
            (inside, sides.into_iter().map(of_side).collect())
        });
        Some(Self { cells: cells.collect(), kinds })
    }
}

impl Operator<'_> {
    pub fn kinds(&self) -> &[SiteKind] {
        &self.survey.kinds
    }

    /// One cell's sites for some fields and so many liftings, and the products of their jumps, which stabilise the form.
    /// `held` gives what a kind of side holds the unknowns at, from some places and their normals.
    pub fn sampled(
        &self,
        index: usize,
        (fields, liftings): (&[Vec<f64>], usize),
        held: &HeldOnASide,
    ) -> (Vec<SiteSamples>, Matrix<f64>) {
        let (cell, (kind, sides)) = (&self.system.cells[index], &self.survey.cells[index]);
        let (element, unknowns) = (&cell.element, self.system.setting.unknowns);
        let zeros = vec![0.0; cell.columns];
        let of_fields = fields.iter().map(|field| &field[self.starts[index]..][..cell.columns]);
        let rows = Vec::from_iter(of_fields.chain(std::iter::repeat_n(&zeros[..], liftings)));
        rows.iter().for_each(|_| self.system.count_an_evaluation(cell));
        let slopes = Vec::from_iter(rows.iter().map(|weights| cell.slopes(unknowns, weights)));
        let mut gradients = slopes.clone();
        let mut products = Matrix::zeros(rows.len(), rows.len());
        let mut sites = Vec::new();
        for (side, OfSide { kind, penalties }) in cell.sides.iter().zip(sides) {
            let mut data = Vec::new();
            if let Some((kind, rule)) = kind.zip(side.rule.as_ref()) {
                let OnSurface { located, metric, normal, density } = side.on_surface(element, rule);
                let moments = |it: Held| {
                    (it.unknown, it.lifting, rule.space.moments(&it.values, side.trace.rows()))
                };
                data.extend(held(kind, &located, &normal).into_iter().map(moments));
                let of_trace = |weights: &[f64]| rule.space.values(&times(&side.trace, weights));
                let of_unknown = |slot: usize| {
                    let value =
                        |row: usize| match side.columns.get(slot).filter(|it| !it.is_empty()) {
                            Some(columns) => rule.space.values(&rows[row][columns.clone()]),
                            None => of_trace(&rows[row][cell.of_unknown(slot % unknowns)]),
                        };
                    let parts = |row: usize| {
                        slopes[row][slot % unknowns].iter().map(|it| of_trace(it)).collect()
                    };
                    terms(rows.len(), value, parts, metric.as_ref())
                };
                let weights = weights(
                    element.volume * side.share,
                    &rule.space.places.weights,
                    density.as_ref(),
                );
                let terms = (0..side.columns.len().max(unknowns)).map(of_unknown).collect();
                sites.push(SiteSamples { kind, located, normal, weights, terms });
            }
            for (unknown, penalty) in
                penalties.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)))
            {
                let jump = |weights: &&[f64]| {
                    let of_face =
                        side.columns.get(unknown).map(|columns| weights[columns.clone()].to_vec());
                    let mut jump = of_face.unwrap_or_else(|| vec![0.0; side.trace.rows()]);
                    add_scaled(
                        &mut jump,
                        -1.0,
                        &times(&side.trace, &weights[cell.of_unknown(unknown)]),
                    );
                    jump
                };
                let mut jumps = Vec::from_iter(rows.iter().map(jump));
                for (_, lifting, moments) in data.iter().filter(|it| it.0 == unknown) {
                    add_scaled(&mut jumps[fields.len() + lifting], 1.0, moments);
                }
                for (row, jump) in jumps.iter().enumerate() {
                    let each = products.row_mut(row).iter_mut().zip(&jumps).skip(row);
                    each.for_each(|(sum, other)| *sum += penalty * dot(jump, other));
                    for (axis, part) in gradients[row][unknown].iter_mut().enumerate() {
                        side.lift(axis)
                            .inspect(|(factor, lift)| add_transposed(part, *factor, lift, jump));
                    }
                }
            }
        }
        products.mirror_upper();
        let (space, (located, metric)) = (&element.space, element.locate(&element.space.places));
        let of_unknown = |unknown: usize| {
            let value = |row: usize| space.values(&rows[row][cell.of_unknown(unknown)]);
            let parts =
                |row: usize| gradients[row][unknown].iter().map(|it| space.values(it)).collect();
            terms(rows.len(), value, parts, metric.as_ref())
        };
        sites.push(SiteSamples {
            kind: *kind,
            normal: vec![vec![0.0; space.places.count()]; element.dimension()],
            weights: weights(
                element.volume,
                &space.places.weights,
                metric.as_ref().map(|it| &it.density),
            ),
            terms: (0..unknowns).map(of_unknown).collect(),
            located,
        });
        (sites, products)
    }
}

fn weights(measure: f64, shares: &[f64], density: Option<&Vec<f64>>) -> Vec<f64> {
    let each = shares.iter().enumerate();
    each.map(|(point, share)| measure * share * density.map_or(1.0, |it| it[point])).collect()
}

/// From each row's values, and from the parts of its gradient along the element's own coordinates.
fn terms(
    rows: usize,
    value: impl Fn(usize) -> Vec<f64>,
    parts: impl Fn(usize) -> Vec<Vec<f64>>,
    metric: Option<&Metric>,
) -> Vec<Matrix<f64>> {
    let mut terms = Vec::new();
    for row in 0..rows {
        let (value, mut parts) = (value(row), parts(row));
        if let Some(metric) = metric {
            parts = (0..parts.len()).map(|axis| metric.in_space(&parts, axis)).collect();
        }
        terms.resize_with(1 + parts.len(), || Matrix::zeros(rows, value.len()));
        let each = terms.iter_mut().zip([value].into_iter().chain(parts));
        each.for_each(|(term, values)| term.row_mut(row).copy_from_slice(&values));
    }
    terms
}

//! A solution that varies with time or with ranges, as a sum of a few fields in space, each times an amount.
//!
//! A field has a polynomial of some total degree on each patch, as a mesh's leaves have. On a tile, its ξ runs from 0 to 1 across the patch.

use std::collections::BTreeMap;

use hcpinn_algebra::{Matrix, add_scaled};
use hcpinn_core::Op;
use hcpinn_problem::expr::{Derivative, Interval};
use hcpinn_problem::ids::Id;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain};

use super::family::{Family, Scale, piece_of};
use super::polynomials::{Degrees, indices, legendre};
use super::{Node, Tiled, Tiling};
use crate::formula::Terms;

/// More than the orders of derivative that an output usually asks for, and that anything does.
const FEW_ORDERS: usize = 2;
const MOST_ORDERS: usize = 2 * Derivative::HIGHEST;

#[derive(Clone)]
pub struct Separated {
    pub degrees: Degrees,
    /// Time, if there is any, and then each ranged parameter.
    pub along: Vec<Along>,
    pub unknowns: Vec<Expansion>,
}

/// An input that the amounts vary with, in pieces of one degree.
#[derive(Clone)]
pub struct Along {
    pub input: usize,
    pub axis: Axis,
    pub degree: usize,
    /// The first value of each piece but the first.
    pub breaks: Vec<f64>,
}

/// One unknown.
#[derive(Clone)]
pub struct Expansion {
    /// By field, by patch and by function.
    pub fields: Vec<f64>,
    /// By piece and function along each input, the last one fastest, and then by field.
    pub amounts: Vec<f64>,
}

impl Along {
    /// The inputs of a domain that are not of space.
    pub fn inputs(domain: &Domain) -> impl Iterator<Item = usize> {
        domain.time().into_iter().chain(domain.coordinates()..domain.dimension())
    }

    /// On all its pieces.
    pub fn functions(&self) -> usize {
        (self.degree + 1) * (self.breaks.len() + 1)
    }
}

impl Tiled {
    /// From one whose patches and levels have only the axes of space, with any time after those.
    pub fn with_time_inserted(mut self, domain: &Domain) -> Self {
        let Some(time) = domain.time() else { return self };
        let last = domain.coordinates() - 1;
        let moved = |axis: usize| match axis {
            _ if axis == last => time,
            _ => axis + usize::from((time..last).contains(&axis)),
        };
        self.tiling
            .patches
            .iter_mut()
            .for_each(|patch| patch.bounds.insert(time, domain.axes[time].span()));
        for node in &mut self.tiling.nodes {
            if let Node::Cut { axis, .. } = node {
                *axis = moved(*axis);
            }
        }
        for op in &mut self.materials.0.ops {
            if let Op::Input(input) = op {
                *input = moved(*input as usize) as u32;
            }
        }
        self
    }

    /// With that in the place of its weights.
    pub fn with_separated(mut self, separated: Separated, domain: &Domain) -> Self {
        self.degrees = vec![separated.degrees.highest(); domain.dimension()];
        separated.along.iter().for_each(|along| self.degrees[along.input] = along.degree);
        self.materials.0.inputs = domain.dimension();
        let ranges = separated.along.iter().filter(|along| !along.axis.is_time());
        let breaks = ranges.map(|along| along.breaks.clone()).collect();
        Self { breaks, weights: Vec::new(), separated: Some(separated), ..self }
    }
}

/// The functions along each input of a separated solution, at some points.
pub struct Amounts<'a> {
    separated: &'a Separated,
    /// Each point's piece, and the table of `Family::at`.
    tables: Vec<(Vec<usize>, Matrix<f64>)>,
}

impl<'a> Amounts<'a> {
    /// `wanted` are the derivatives that will be asked for.
    pub fn new(separated: &'a Separated, points: &Points, wanted: &[Derivative]) -> Self {
        let table = |Along { input, axis, degree, breaks }: &Along| {
            let values = Vec::from_iter(points.iter().map(|point| point[*input]));
            let pieces = Vec::from_iter(values.iter().map(|&value| piece_of(breaks, value)));
            let scales =
                Vec::from_iter(pieces.iter().map(|&it| Scale::of_piece(axis, breaks, *degree, it)));
            let order = wanted.iter().map(|by| by.order_along(*input)).max().unwrap_or(0);
            (pieces, Family::new(*degree).at_values(&values, &scales, order))
        };
        Self { separated, tables: separated.along.iter().map(table).collect() }
    }

    /// Of each of an unknown's fields, at one of the points. Only the derivative's part along their inputs counts.
    pub fn at(&self, point: usize, unknown: usize, by: Derivative) -> Vec<f64> {
        let mut terms = vec![(0, 1.0)];
        for (along, (pieces, table)) in self.separated.along.iter().zip(&self.tables) {
            let count = along.degree + 1;
            let each = terms.iter().flat_map(|&(index, factor)| {
                (0..count).rev().map(move |function| {
                    let value = table.row(by.order_along(along.input) * count + function)[point];
                    (index * along.functions() + pieces[point] * count + function, factor * value)
                })
            });
            terms = each.collect();
        }
        let rank = self.separated.rank(unknown);
        let mut amounts = vec![0.0; rank];
        for (index, factor) in terms {
            add_scaled(
                &mut amounts,
                factor,
                &self.separated.unknowns[unknown].amounts[index * rank..][..rank],
            );
        }
        amounts
    }
}

impl Separated {
    /// How many fields an unknown has.
    pub fn rank(&self, unknown: usize) -> usize {
        self.unknowns[unknown].fields.len() / self.degrees.functions()
    }

    pub(super) fn first_piece_along(&self, input: usize) -> Option<Interval> {
        let Along { axis, breaks, .. } = self.along.iter().find(|along| along.input == input)?;
        Some(Interval { low: axis.low, high: breaks.first().copied().unwrap_or(axis.high) })
    }

    /// The part of a derivative that the amounts take.
    pub fn outside_space(&self, by: Derivative) -> Derivative {
        Derivative::of(by.axes().filter(|&axis| self.along.iter().any(|along| along.input == axis)))
    }

    /// The polynomial that some amounts of an unknown's fields make on one patch.
    pub fn polynomial(&self, patch: usize, unknown: usize, amounts: &[f64]) -> Vec<f64> {
        let functions = self.degrees.functions_of(patch);
        let mut weights = vec![0.0; functions.len()];
        let fields = self.unknowns[unknown].fields.chunks(self.degrees.functions());
        for (field, &amount) in fields.zip(amounts).rev() {
            add_scaled(&mut weights, amount, &field[functions.clone()]);
        }
        weights
    }

    /// Some derivatives, point by point.
    pub(super) fn on_tiles(
        &self,
        tiling: &Tiling,
        wanted: &Terms,
        points: &Points,
        patches: &[usize],
    ) -> Vec<f64> {
        let moved = self.within_windows(tiling, points, patches);
        let points = moved.as_ref().unwrap_or(points);
        // Small tables are far quicker to make.
        let evaluate = match wanted.iter().all(|(_, by)| by.order() < FEW_ORDERS) {
            true => Self::with_tables_of::<FEW_ORDERS>,
            false => Self::with_tables_of::<MOST_ORDERS>,
        };
        evaluate(self, tiling, wanted, points, patches)
    }

    fn with_tables_of<const ORDERS: usize>(
        &self,
        tiling: &Tiling,
        wanted: &Terms,
        points: &Points,
        patches: &[usize],
    ) -> Vec<f64> {
        let is_of_space = |&axis: &usize| self.along.iter().all(|along| along.input != axis);
        let space = Vec::from_iter((0..points.dimension()).filter(is_of_space));
        let derivatives = Vec::from_iter(wanted.iter().map(|&(_, by)| by));
        let table = Amounts::new(self, points, &derivatives);
        let sources =
            Vec::from_iter(wanted.iter().map(|&(of, by)| (of.position(), self.outside_space(by))));
        let orders = |by: Derivative| {
            [0, 1, 2].map(|axis| space.get(axis).map_or(0, |&it| by.order_along(it)))
        };
        let orders = Vec::from_iter(derivatives.iter().copied().map(orders));
        let highest = orders.as_flattened().iter().copied().max().unwrap_or(0);
        // Points that follow each other mostly share their time, and often their patch and a coordinate.
        let mut functions = [legendre::<ORDERS>(0.0, 0, 0); 3];
        let (mut amounts, mut polynomials) = (BTreeMap::new(), BTreeMap::new());
        let mut values = Vec::with_capacity(points.count() * wanted.len());
        for (index, (point, &patch)) in points.iter().zip(patches).enumerate() {
            let before = points.point(index.saturating_sub(1));
            let is_on_the_same_patch = index > 0 && patches[index - 1] == patch;
            if self.along.iter().any(|along| before[along.input] != point[along.input]) {
                amounts.clear();
                polynomials.clear();
            } else if !is_on_the_same_patch {
                polynomials.clear();
            }
            let bounds = &tiling.patches[patch];
            for (&axis, functions) in space.iter().zip(&mut functions) {
                if !is_on_the_same_patch || before[axis] != point[axis] {
                    let place = (1.0 + bounds.place_of(axis, point[axis])) / 2.0;
                    *functions = legendre(place, self.degrees.each[patch], highest);
                }
            }
            let [x, y, z] = &functions;
            for (&source @ (unknown, by), &[i, j, k]) in sources.iter().zip(&orders) {
                let weights: &Vec<f64> = polynomials.entry(source).or_insert_with(|| {
                    let amounts =
                        amounts.entry(source).or_insert_with(|| table.at(index, unknown, by));
                    self.polynomial(patch, unknown, amounts)
                });
                let terms = weights.iter().zip(indices(space.len())).rev();
                let sum: f64 =
                    terms.map(|(weight, &[a, b, c])| weight * x[i][a] * y[j][b] * z[k][c]).sum();
                let widths = space.iter().zip([i, j, k]).flat_map(|(&axis, order)| {
                    std::iter::repeat_n(bounds.bounds[axis].width(), order)
                });
                values.push(widths.fold(sum, |value, width| value / width));
            }
        }
        values
    }
}

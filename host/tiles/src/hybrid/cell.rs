//! One tile's weights, and its share of the weak form.
//!
//! On each piece of a face, the jump J is the face's polynomial less the projection of the tile's. The gradient is
//! G = ∇u + lift(J·n), and the form is ∫F(u, G)·G(v) + ∫s·v + Σ τ∫J(u)·J(v), less the fluxes that conditions give.

use std::ops::Range;

use hcpinn_algebra::{Matrix, add_scaled, dot};
use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Derivative;

use super::faces::{Join, Piece};
use super::fields::Fields;
use super::legendre::{Space, Spaces, add_transposed, count, times};
use super::surface::{Law, laws};
use crate::ranges::Instance;
use crate::statement::{Located, Relations, WeakForm};

/// What all the tiles share.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub form: &'a WeakForm,
    pub spaces: &'a Spaces,
    pub unknowns: usize,
    pub instance: &'a Instance,
    /// Whether the matrix is the whole derivative of a linear problem, so that one step solves it.
    pub is_exact: bool,
}

/// Its weights are those of each unknown in turn, and then those of each of its joins.
pub struct Cell<'a> {
    pub patch: &'a Patch,
    /// That of its gradient.
    pub degree: usize,
    pub space: &'a Space,
    pub sides: Vec<Side<'a>>,
    pub columns: usize,
}

pub struct Side<'a> {
    pub piece: Piece,
    /// Its area over the tile's volume.
    pub share: f64,
    /// From the tile's polynomial to the face's.
    pub trace: Matrix<f64>,
    /// Where a join's weights stand among the tile's: for each unknown on this side, and then on the other.
    pub columns: Vec<Range<usize>>,
    pub conditions: Option<Conditions<'a>>,
    /// Whether it is on the boundary, or on either side of a contact.
    pub has_a_law: bool,
}

pub struct Conditions<'a> {
    relations: &'a Relations,
    is_open: Vec<bool>,
    pub space: &'a Space,
}

/// The form at some weights, with what its derivative is made of.
pub struct Evaluated<'a> {
    pub equations: Fields<'a>,
    /// By side, and then by unknown.
    pub laws: Vec<Vec<Law>>,
    pub jumps: Vec<Vec<Option<Vec<f64>>>>,
    /// By unknown, and then by axis: the weights of G and of F, and the mean of F's slope by G.
    pub gradients: Vec<Vec<Vec<f64>>>,
    pub fluxes: Vec<Vec<Vec<f64>>>,
    pub stiffness: Vec<Vec<f64>>,
}

impl<'a> Cell<'a> {
    pub fn new(setting: Setting<'a>, patch: &'a Patch, degree: usize) -> Self {
        let space = setting.spaces.on_box(degree + 1);
        Self {
            patch,
            degree,
            space,
            sides: Vec::new(),
            columns: setting.unknowns * space.indices.len(),
        }
    }

    /// `side` is its place among the join's two patches. The first evaluates a contact.
    pub fn add_join(
        &mut self,
        Setting { spaces, unknowns, .. }: Setting<'a>,
        join: &Join<'a>,
        side: usize,
    ) {
        let piece = Piece { is_high: join.piece.is_high == (side == 0), ..join.piece.clone() };
        let functions = count(spaces.dimension - 1, join.degree);
        let of_side = |side| (0..unknowns).map(move |unknown| join.slot(unknown, side));
        let firsts =
            of_side(side).chain(of_side(1 - side)).map(|slot| self.columns + slot * functions);
        let columns = firsts.map(|first| first..first + functions).collect();
        let conditions = join.contact.filter(|_| side == 0).map(|contact| Conditions {
            relations: &contact.relations[piece.axis][usize::from(piece.is_high)],
            is_open: contact.is_open.clone(),
            space: spaces.on_face(join.degree.max(self.degree + 1), piece.axis),
        });
        self.columns += join.slot(unknowns, 0) * functions;
        let side = self.side(spaces, piece, join.degree);
        self.sides.push(Side { columns, conditions, has_a_law: join.contact.is_some(), ..side });
    }

    pub fn add_boundary(
        &mut self,
        Setting { spaces, unknowns, .. }: Setting<'a>,
        piece: &Piece,
        relations: &'a Relations,
    ) {
        let space = spaces.on_face(self.degree + 1, piece.axis);
        let conditions = Conditions { relations, is_open: vec![true; unknowns], space };
        let side = self.side(spaces, piece.clone(), self.degree + 1);
        self.sides.push(Side { conditions: Some(conditions), ..side });
    }

    fn side(&self, spaces: &Spaces, piece: Piece, degree: usize) -> Side<'a> {
        let onto = &spaces.on_face(degree, piece.axis).indices;
        let trace = spaces.restriction(self.patch, self.degree + 1, &piece.bounds, onto);
        let lengths = piece
            .bounds
            .iter()
            .enumerate()
            .map(|(axis, span)| if axis == piece.axis { 1.0 } else { span.width() });
        let share = lengths.product::<f64>() / self.volume();
        Side { piece, share, trace, columns: Vec::new(), conditions: None, has_a_law: true }
    }

    pub fn width(&self, axis: usize) -> f64 {
        self.patch.bounds[axis].width()
    }

    pub fn volume(&self) -> f64 {
        self.patch.bounds.iter().map(|span| span.width()).product()
    }

    /// Where an unknown's polynomial stands among its weights.
    pub fn of_unknown(&self, unknown: usize) -> Range<usize> {
        unknown * self.space.indices.len()..(unknown + 1) * self.space.indices.len()
    }

    /// How many weights a component of the gradient has.
    pub fn gradient_count(&self) -> usize {
        count(self.patch.bounds.len(), self.degree)
    }

    /// τ, times the side's share.
    pub fn penalty(&self, side: &Side, stiffness: &[f64]) -> f64 {
        (self.degree + 1) as f64 * stiffness[side.piece.axis] / self.width(side.piece.axis)
            * side.share
    }

    /// `None` if the conditions on some side cannot be read as values and fluxes.
    pub fn evaluate(&self, setting: Setting<'a>, weights: &[f64]) -> Option<Evaluated<'a>> {
        let (axes, count) = (0..self.patch.bounds.len(), self.gradient_count());
        let polynomial = |unknown: usize| &weights[self.of_unknown(unknown)];
        let slopes =
            |unknown| {
                Vec::from_iter(axes.clone().map(|axis| {
                    self.space.slope(polynomial(unknown), axis, self.width(axis), count)
                }))
            };
        let mut gradients = Vec::from_iter((0..setting.unknowns).map(slopes));
        let laws = self
            .sides
            .iter()
            .map(|side| self.laws(setting, side, weights, &gradients))
            .collect::<Option<Vec<_>>>()?;
        let jumps_on = |(side, laws): (&Side, &Vec<Law>)| {
            Vec::from_iter((0..setting.unknowns).map(|unknown| {
                match (side.columns.get(unknown), laws.get(unknown)) {
                    (Some(columns), _) => {
                        let mut jump = weights[columns.clone()].to_vec();
                        add_scaled(&mut jump, -1.0, &times(&side.trace, polynomial(unknown)));
                        Some(jump)
                    }
                    (None, Some(Law::Value(gains))) => {
                        Some(side.conditions.as_ref()?.space.moments(gains, side.trace.rows()))
                    }
                    _ => None,
                }
            }))
        };
        let jumps = Vec::from_iter(self.sides.iter().zip(&laws).map(jumps_on));
        for (side, jumps) in self.sides.iter().zip(&jumps) {
            for (gradient, jump) in gradients
                .iter_mut()
                .zip(jumps)
                .filter_map(|(gradient, jump)| Some((gradient, jump.as_ref()?)))
            {
                add_transposed(
                    &mut gradient[side.piece.axis],
                    side.piece.sign() * side.share,
                    &side.trace,
                    jump,
                );
            }
        }
        let term = |unknown: usize, derivative: Derivative| {
            self.space.values(
                derivative
                    .axes()
                    .next()
                    .map_or(polynomial(unknown), |axis| &gradients[unknown][axis]),
            )
        };
        let located = Located::in_patch(self.patch, &self.space.places);
        let equations = Fields::new(&setting.form.relations, &located, setting.instance, term);
        let flux = |unknown, axis| {
            self.space.moments(equations.values(equations.flux(unknown, axis)), count)
        };
        let stiffness = |unknown, axis| {
            let slopes =
                equations.slope(equations.flux(unknown, axis), unknown, Derivative::First(axis));
            slopes.map_or(0.0, |slopes| self.space.mean(slopes))
        };
        Some(Evaluated {
            fluxes: (0..setting.unknowns)
                .map(|unknown| axes.clone().map(|axis| flux(unknown, axis)).collect())
                .collect(),
            stiffness: (0..setting.unknowns)
                .map(|unknown| axes.clone().map(|axis| stiffness(unknown, axis)).collect())
                .collect(),
            equations,
            laws,
            jumps,
            gradients,
        })
    }

    /// None for a plain join.
    fn laws(
        &self,
        setting: Setting<'a>,
        side: &Side<'a>,
        weights: &[f64],
        slopes: &[Vec<Vec<f64>>],
    ) -> Option<Vec<Law>> {
        let Some(Conditions { relations, is_open, space }) = &side.conditions else {
            return Some(Vec::new());
        };
        let piece = Patch { bounds: side.piece.bounds.clone(), material: 0 };
        let points = space.places.map(|axis, place| piece.value_at(axis, place));
        let located = Located {
            sides: points.map(|axis, at| self.patch.nudged(axis, at)).axes,
            points: points.axes,
        };
        let term = |unknown: usize, derivative: Derivative| match (
            derivative.axes().next(),
            side.columns.get(unknown),
        ) {
            (Some(axis), _) => space.values(&times(&side.trace, &slopes[unknown][axis])),
            (None, Some(columns)) => space.values(&weights[columns.clone()]),
            (None, None) => space.values(&times(&side.trace, &weights[self.of_unknown(unknown)])),
        };
        let [conditions, equations] = [relations, &setting.form.relations]
            .map(|relations| Fields::new(relations, &located, setting.instance, term));
        laws(
            &conditions,
            &equations,
            &side.piece,
            is_open,
            side.columns.len().max(setting.unknowns),
        )
    }

    /// The form, for each of its weights as the test function.
    pub fn residual(&self, found: &Evaluated) -> Vec<f64> {
        let mut residual = vec![0.0; self.columns];
        for (unknown, fluxes) in found.fluxes.iter().enumerate() {
            let sources = found.equations.values(found.equations.source(unknown));
            let mut inside = self.space.moments(sources, self.space.indices.len());
            for (axis, flux) in fluxes.iter().enumerate() {
                let entries = self.space.derivatives[axis].iter();
                entries.for_each(|&(row, column, value)| {
                    inside[column] += 2.0 / self.width(axis) * value * flux[row]
                });
            }
            for ((side, jumps), laws) in self.sides.iter().zip(&found.jumps).zip(&found.laws) {
                if let Some(jump) = &jumps[unknown] {
                    let mut outflow = times(&side.trace, &fluxes[side.piece.axis]);
                    outflow.iter_mut().for_each(|entry| *entry *= side.piece.sign() * side.share);
                    add_scaled(&mut outflow, self.penalty(side, &found.stiffness[unknown]), jump);
                    add_transposed(&mut inside, -1.0, &side.trace, &outflow);
                    side.columns.get(unknown).into_iter().for_each(|columns| {
                        add_scaled(&mut residual[columns.clone()], 1.0, &outflow)
                    });
                }
                if let (Some(Law::Flux { values, .. }), Some(conditions)) =
                    (laws.get(unknown), &side.conditions)
                {
                    let given = conditions.space.moments(values, side.trace.rows());
                    if side.columns.is_empty() {
                        add_transposed(&mut inside, -side.share, &side.trace, &given);
                    }
                    for (columns, sign) in side
                        .columns
                        .iter()
                        .skip(unknown)
                        .step_by(found.fluxes.len())
                        .zip([-1.0, 1.0])
                    {
                        add_scaled(&mut residual[columns.clone()], sign * side.share, &given);
                    }
                }
            }
            residual[self.of_unknown(unknown)].copy_from_slice(&inside);
        }
        let volume = self.volume();
        residual.iter_mut().for_each(|entry| *entry *= volume);
        residual
    }
}

pub fn squared(weights: &[f64]) -> f64 {
    dot(weights, weights)
}

//! One element's weights, and its share of the weak form.
//!
//! On each piece of a face, the jump J is the face's polynomial less the projection of the element's. The gradient is
//! G = ∇u + lift(J·n), and the form is ∫F(u, G)·G(v) + ∫s·v + Σ τ∫J(u)·J(v), less the fluxes that conditions give.

use std::ops::Range;

use hcpinn_algebra::{add_scaled, dot};
use hcpinn_problem::expr::{Derivative, Interval};

use super::element::{Element, Metric};
use super::faces::Join;
use super::fields::Fields;
use super::legendre::{add_transposed, times};
use super::side::{Conditions, OnSurface, Piece, Rule, Side};
use super::spaces::Spaces;
use super::surface::{Law, laws};
use crate::ranges::{Instance, Step};
use crate::statement::{Relations, WeakForm};

/// What all the elements share.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub form: &'a WeakForm,
    pub spaces: &'a Spaces,
    pub unknowns: usize,
    pub instance: &'a Instance,
    /// Whether the matrix is the whole derivative of a linear problem, so that one step solves it.
    pub is_exact: bool,
    /// Whether it is only the symmetric part of the derivative.
    pub is_symmetric: bool,
}

/// Its weights are those of each unknown in turn, and then those of each of its joins.
pub struct Cell<'a> {
    /// Its patch's.
    pub index: usize,
    pub element: Element<'a>,
    pub sides: Vec<Side<'a>>,
    pub columns: usize,
}

/// The form at some weights, with what its derivative is made of.
pub struct Evaluated {
    pub equations: Fields,
    /// By side, and then by unknown.
    pub laws: Vec<Vec<Law>>,
    pub jumps: Vec<Vec<Option<Vec<f64>>>>,
    /// By unknown, and then by axis: the weights of G and of F, and the mean of F's slope by G.
    pub gradients: Vec<Vec<Vec<f64>>>,
    pub fluxes: Vec<Vec<Vec<f64>>>,
    pub stiffness: Vec<Vec<f64>>,
    /// By axis: that mean, for a flux that is the gradient itself.
    pub unit_stiffness: Vec<f64>,
    /// By unknown, and then by axis: how fast it is carried along. Empty where the matrix is symmetric.
    speeds: Vec<Vec<f64>>,
}

impl<'a> Cell<'a> {
    pub fn new(setting: Setting<'a>, index: usize, element: Element<'a>) -> Self {
        Self {
            index,
            columns: setting.unknowns * element.space.functions(),
            element,
            sides: Vec::new(),
        }
    }

    /// `side` is its place among the join's two patches. The first evaluates a contact.
    pub fn add_join(&mut self, setting: Setting<'a>, join: &Join<'a>, side: usize) {
        let Setting { spaces, unknowns, form, .. } = setting;
        let piece = if side == 0 { &join.piece } else { &join.piece.reversed() };
        let functions = piece.functions(spaces.dimension, join.degree);
        let of_unknown = |(side, unknown): (usize, usize)| {
            let sets = join.sets(form, unknown);
            let first =
                self.columns + (join.sets_before(form, unknown) + side * (sets / 2)) * functions;
            first..first + sets.min(1) * functions
        };
        let sides = [side, 1 - side].into_iter();
        let columns = sides
            .flat_map(|side| (0..unknowns).map(move |unknown| (side, unknown)))
            .map(of_unknown)
            .collect();
        let conditions = join.contact.filter(|_| side == 0).map(|contact| Conditions {
            relations: &contact.relations[self.element.outline.group()],
            contact: Some(contact),
        });
        self.columns += join.sets_before(form, unknowns) * functions;
        let is_named =
            piece.plane().is_some_and(|(axis, at)| form.output_planes[axis].contains(&at));
        let is_read = is_named || join.contact.is_some();
        let side = Side::new(spaces, &self.element, piece, join.degree, is_read);
        self.sides.push(Side { columns, conditions, ..side });
    }

    pub fn add_boundary(&mut self, setting: Setting<'a>, piece: &Piece, relations: &'a Relations) {
        let conditions = Conditions { relations, contact: None };
        let side = Side::new(setting.spaces, &self.element, piece, self.element.degree + 1, true);
        self.sides.push(Side { conditions: Some(conditions), ..side });
    }

    /// Where an unknown's polynomial stands among its weights.
    pub fn of_unknown(&self, unknown: usize) -> Range<usize> {
        let functions = self.element.space.functions();
        unknown * functions..(unknown + 1) * functions
    }

    /// Each unknown's polynomial in turn, as weights of Legendre's on its patch.
    pub fn in_legendre(&self, setting: Setting, weights: &[f64]) -> Vec<f64> {
        let Element { space, degree, .. } = &self.element;
        let each = weights.chunks(space.functions()).take(setting.unknowns);
        each.flat_map(|it| space.in_legendre(setting.spaces.on_box(degree + 1), it)).collect()
    }

    /// A pressure has the gradient's degree. These are its weights of the next, which stay zero.
    pub fn idle_weights(&self, pressure: usize) -> Range<usize> {
        let all = self.of_unknown(pressure);
        all.start + self.element.gradient_count()..all.end
    }

    /// The weights of u_t, from some of its own.
    fn rates(&self, setting: Setting, weights: &[f64], columns: Range<usize>) -> Vec<f64> {
        let Some(Step { rate, past }) = &setting.instance.step else {
            return vec![0.0; columns.len()];
        };
        columns.map(|column| rate * (weights[column] - past[self.index][column])).collect()
    }

    /// What diffusion gives of τ, times the side's share.
    pub fn penalty(&self, side: &Side, stiffness: &[f64]) -> f64 {
        (self.element.degree + 1) as f64 * side.across(stiffness) / side.width * side.share
    }

    /// All of it. The speed across the side makes the flux that of the upwind element.
    pub fn stabilisation(&self, found: &Evaluated, side: &Side, unknown: usize) -> f64 {
        let speeds = found.speeds.get(unknown).into_iter().flatten();
        let speed: f64 =
            speeds.zip(&side.squares).map(|(speed, square)| speed * square.sqrt()).sum();
        self.penalty(side, &found.stiffness[unknown]) + speed * side.share
    }

    /// By unknown, and then by axis: the weights of its polynomial's own slope.
    pub fn slopes(&self, unknowns: usize, weights: &[f64]) -> Vec<Vec<Vec<f64>>> {
        let slope = |unknown, axis| self.element.slope(&weights[self.of_unknown(unknown)], axis);
        by_unknown_and_axis(unknowns, self.element.dimension(), slope)
    }

    /// `None` if the conditions on some side cannot be read as values and fluxes.
    pub fn evaluate(&self, setting: Setting, weights: &[f64]) -> Option<Evaluated> {
        let Element { space, outline, .. } = &self.element;
        let (axes, count) = (0..self.element.dimension(), self.element.gradient_count());
        let mut gradients = self.slopes(setting.unknowns, weights);
        let laws = (self.sides.iter().map(|side| self.laws(setting, side, weights, &gradients)))
            .collect::<Option<Vec<_>>>()?;
        let each = self.sides.iter().zip(&laws);
        let jumps =
            Vec::from_iter(each.map(|(side, laws)| self.jumps(setting, side, laws, weights)));
        for (side, jumps) in self.sides.iter().zip(&jumps) {
            for (gradient, jump) in gradients.iter_mut().zip(jumps) {
                for (axis, part) in gradient.iter_mut().enumerate() {
                    if let (Some(jump), Some((factor, lift))) = (jump, side.lift(axis)) {
                        add_transposed(part, factor, lift, jump);
                    }
                }
            }
        }
        let (located, metric) = self.element.locate(&space.places);
        let at_points = Gradients::new(&gradients, |part| space.values(part), metric.as_ref());
        let term = |unknown: usize, by: Derivative| match by.axes().next() {
            Some(axis) if axis < axes.len() => at_points.part(unknown, axis),
            Some(_) => space.values(&self.rates(setting, weights, self.of_unknown(unknown))),
            None => space.values(&weights[self.of_unknown(unknown)]),
        };
        let relations = &setting.form.relations[outline.group()];
        let mut equations = Fields::new(relations, &located, setting.instance, term, &[]);
        if let Some(metric) = &metric {
            equations = equations.pulled_back(metric);
        }
        let flux =
            |unknown, axis| space.moments(equations.values(equations.flux(unknown, axis)), count);
        let stiffness = |unknown, axis| {
            let row = equations.flux(unknown, axis);
            equations.slope(row, unknown, Derivative::First(axis)).map_or(0.0, |it| space.mean(it))
        };
        let unit = |axis| metric.as_ref().map_or(1.0, |metric| space.mean(&metric.stretch(axis)));
        let speed = |unknown, axis| {
            let carried =
                equations.slope(equations.flux(unknown, axis), unknown, Derivative::Value);
            let drifting =
                equations.slope(equations.source(unknown), unknown, Derivative::First(axis));
            let each = [carried, drifting].into_iter().flatten();
            each.map(|slopes| Interval::of(slopes.iter().copied()).magnitude()).sum::<f64>()
        };
        let unknowns = setting.unknowns;
        Some(Evaluated {
            fluxes: by_unknown_and_axis(unknowns, axes.len(), flux),
            stiffness: by_unknown_and_axis(unknowns, axes.len(), stiffness),
            speeds: by_unknown_and_axis(
                usize::from(!setting.is_symmetric) * unknowns,
                axes.len(),
                speed,
            ),
            unit_stiffness: axes.map(unit).collect(),
            equations,
            laws,
            jumps,
            gradients,
        })
    }

    /// By unknown. One whose flux is given has none.
    fn jumps(
        &self,
        setting: Setting,
        side: &Side,
        laws: &[Law],
        weights: &[f64],
    ) -> Vec<Option<Vec<f64>>> {
        let of_unknown = |unknown: usize| match (side.columns.get(unknown), laws.get(unknown)) {
            _ if !setting.form.has_faces(unknown) => None,
            (Some(columns), _) => {
                let mut jump = weights[columns.clone()].to_vec();
                add_scaled(
                    &mut jump,
                    -1.0,
                    &times(&side.trace, &weights[self.of_unknown(unknown)]),
                );
                Some(jump)
            }
            (None, Some(Law::Value(gains))) => {
                Some(side.rule.as_ref()?.space.moments(gains, side.trace.rows()))
            }
            _ => None,
        };
        (0..setting.unknowns).map(of_unknown).collect()
    }

    /// Some relations on a side, from the element's own slopes.
    pub fn on_side<const N: usize>(
        &self,
        setting: Setting,
        (side, rule): (&Side, &Rule),
        relations: [&Relations; N],
        weights: &[f64],
        slopes: &[Vec<Vec<f64>>],
    ) -> ([Fields; N], OnSurface) {
        let surface = side.on_surface(&self.element, rule);
        let of_trace = |weights: &[f64]| rule.space.values(&times(&side.trace, weights));
        let at_points = Gradients::new(slopes, of_trace, surface.metric.as_ref());
        let term = |unknown: usize, by: Derivative| {
            let of_face = side.columns.get(unknown).filter(|columns| !columns.is_empty());
            let columns =
                of_face.cloned().unwrap_or_else(|| self.of_unknown(unknown % setting.unknowns));
            let values = |weights: &[f64]| {
                if of_face.is_some() { rule.space.values(weights) } else { of_trace(weights) }
            };
            match by.axes().next() {
                Some(axis) if axis < self.element.dimension() => at_points.part(unknown, axis),
                Some(_) => values(&self.rates(setting, weights, columns)),
                None => values(&weights[columns]),
            }
        };
        let OnSurface { located, normal, .. } = &surface;
        (relations.map(|it| Fields::new(it, located, setting.instance, term, normal)), surface)
    }

    /// None for a plain join.
    fn laws(
        &self,
        setting: Setting,
        side: &Side,
        weights: &[f64],
        slopes: &[Vec<Vec<f64>>],
    ) -> Option<Vec<Law>> {
        let (Some(Conditions { relations, contact }), Some(rule)) = (&side.conditions, &side.rule)
        else {
            return Some(Vec::new());
        };
        let both = [*relations, &setting.form.relations[self.element.outline.group()]];
        let ([conditions, equations], surface) =
            self.on_side(setting, (side, rule), both, weights, slopes);
        let is_open =
            contact.map_or(vec![true; setting.unknowns], |contact| contact.is_open.clone());
        let values = side.columns.len().max(setting.unknowns);
        laws(
            [&conditions, &equations],
            &surface,
            (&setting.form.natures, &is_open),
            (values, setting.form.length),
        )
    }

    /// The face's weights of F·n, times the side's share.
    pub fn normal_flux(side: &Side, fluxes: &[Vec<f64>]) -> Vec<f64> {
        let mut sum = vec![0.0; side.trace.rows()];
        for (axis, flux) in fluxes.iter().enumerate() {
            side.lift(axis)
                .inspect(|(factor, lift)| add_scaled(&mut sum, *factor, &times(lift, flux)));
        }
        sum
    }

    /// The same for the flux that the method conserves.
    pub fn outflow(&self, found: &Evaluated, side: usize, unknown: usize) -> Vec<f64> {
        let (jump, law) = (&found.jumps[side][unknown], found.laws[side].get(unknown));
        let side = &self.sides[side];
        match (jump, law, &side.rule) {
            (None, Some(Law::Flux { values, .. }), Some(rule)) => {
                let given = rule.space.moments(values, side.trace.rows());
                given.into_iter().map(|weight| side.share * weight).collect()
            }
            _ => {
                let mut outflow = Self::normal_flux(side, &found.fluxes[unknown]);
                let penalty = self.stabilisation(found, side, unknown);
                jump.iter().for_each(|jump| add_scaled(&mut outflow, penalty, jump));
                outflow
            }
        }
    }

    /// The form, for each of its weights as the test function.
    pub fn residual(&self, form: &WeakForm, weights: &[f64], found: &Evaluated) -> Vec<f64> {
        let space = &self.element.space;
        let mut residual = vec![0.0; self.columns];
        for (unknown, fluxes) in found.fluxes.iter().enumerate() {
            let sources = found.equations.values(found.equations.source(unknown));
            let mut inside = space.moments(sources, space.functions());
            for (axis, flux) in fluxes.iter().enumerate() {
                let rate = 2.0 / self.element.width(axis);
                add_transposed(&mut inside, rate, &space.derivatives[axis], flux);
            }
            for (index, side) in self.sides.iter().enumerate().filter(|_| form.has_faces(unknown)) {
                let outflow = self.outflow(found, index, unknown);
                add_transposed(&mut inside, -1.0, &side.trace, &outflow);
                let Some(columns) = side.columns.get(unknown) else { continue };
                add_scaled(&mut residual[columns.clone()], 1.0, &outflow);
                if let (Some(Law::Flux { values, .. }), Some(rule)) =
                    (found.laws[index].get(unknown), &side.rule)
                {
                    // What leaves the first side of a contact enters the second.
                    let given = rule.space.moments(values, side.trace.rows());
                    let both = side.columns.iter().skip(unknown).step_by(found.fluxes.len());
                    for (columns, sign) in both.zip([-1.0, 1.0]) {
                        add_scaled(&mut residual[columns.clone()], sign * side.share, &given);
                    }
                }
            }
            residual[self.of_unknown(unknown)].copy_from_slice(&inside);
        }
        residual.iter_mut().for_each(|entry| *entry *= self.element.volume);
        for idle in form.pressures().map(|pressure| self.idle_weights(pressure)) {
            residual[idle.clone()].copy_from_slice(&weights[idle]);
        }
        residual
    }
}

/// Each unknown's gradient at some points.
struct Gradients<'a> {
    /// By unknown, and then along each of the element's own coordinates.
    parts: Vec<Vec<Vec<f64>>>,
    metric: Option<&'a Metric>,
}

impl<'a> Gradients<'a> {
    fn new(
        weights: &[Vec<Vec<f64>>],
        values: impl Fn(&[f64]) -> Vec<f64>,
        metric: Option<&'a Metric>,
    ) -> Self {
        let of_unknown = |parts: &Vec<Vec<f64>>| parts.iter().map(|part| values(part)).collect();
        Self { parts: weights.iter().map(of_unknown).collect(), metric }
    }

    /// Along an axis of space.
    fn part(&self, unknown: usize, axis: usize) -> Vec<f64> {
        let parts = &self.parts[unknown];
        self.metric.map_or_else(|| parts[axis].clone(), |metric| metric.in_space(parts, axis))
    }
}

fn by_unknown_and_axis<T>(
    unknowns: usize,
    axes: usize,
    of: impl Fn(usize, usize) -> T,
) -> Vec<Vec<T>> {
    (0..unknowns).map(|unknown| (0..axes).map(|axis| of(unknown, axis)).collect()).collect()
}

pub fn squared(weights: &[f64]) -> f64 {
    dot(weights, weights)
}

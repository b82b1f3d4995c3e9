//! The equations and conditions of a derived problem. Each is monotone in the unknown, so the
//! chosen solution is the only one.

use super::case::Input;
use super::expr::{Expr, if_less, name};
use super::features::Feature::*;
use super::features::{CLOSED_FORMS, CONDITIONS, Features, PLATES, RADIAL, RANGES, TERMS};
use super::materials::{Form, LATENT, Material};
use super::shapes;
use super::solution::orders;
use super::units::{Unit, Units};

/// The value of a fitted factor.
pub const FITTED: f64 = 1.7;

pub struct Equations<'a> {
    pub features: &'a Features,
    pub units: &'a Units,
    pub material: &'a Material,
    pub profiles: &'a [Expr; 2],
}

/// An unknown's index selects its equation. The second has a plain one.
impl Equations<'_> {
    fn unknown(&self, index: usize, form: Form) -> Expr {
        match form {
            Form::Written => self.units.unknowns[index].scaled(),
            Form::Derived => self.profiles[index].clone(),
        }
    }

    /// Of the scaled unknown, by the scaled coordinate.
    fn derivative(&self, index: usize, by: Unit, order: i32, form: Form) -> Expr {
        let unknown = self.units.unknowns[index];
        if form == Form::Derived || order == 0 {
            return (0..order).fold(self.unknown(index, form), |v, _| v.diff(by.name) * by.scale);
        }
        let written = name(format!("{}_{}", unknown.name, by.name.repeat(order as usize)));
        written * (libm::pow(by.scale, order.into()) / unknown.scale)
    }

    fn coefficient(&self, index: usize, form: Form) -> Expr {
        if index == 1 {
            return 1.0.into();
        }
        let parameter = match form {
            Form::Written if self.features.has(Fit) => name("p"),
            Form::Derived if self.features.has(Fit) => FITTED.into(),
            _ if self.features.has_any(RANGES) => self.units.range.scaled() + 1.0,
            _ => 1.0.into(),
        };
        let of_unknown = self.material.of_unknown(&self.unknown(0, form), form);
        parameter * self.material.of_place(self.units.along, form) * of_unknown
    }

    /// div(k grad v)
    fn diffusion(&self, index: usize, form: Form) -> Expr {
        let Units { along, y, unknowns, .. } = *self.units;
        let k = self.coefficient(index, form);
        if form == Form::Written {
            let u = unknowns[index].name;
            let text = if self.features.has_any(&[Interval, IntervalInTime]) {
                format!("diff({}, x)", k * name(format!("{u}_x")))
            } else {
                format!("div({})", k * name(format!("grad({u})")))
            };
            return name(text) * (along.scale * along.scale / unknowns[index].scale);
        }
        let flux = |by| &k * self.derivative(index, by, 1, form);
        let sum = flux(along).diff(along.name) + flux(y).diff(y.name);
        let angles =
            f64::from(self.features.has_any(RADIAL)) + f64::from(self.features.has(Sphere));
        (sum + flux(along) * angles / name("r")) * along.scale
    }

    fn lower_terms(&self, index: usize, form: Form) -> Expr {
        let v = self.unknown(index, form);
        let is_closed_form = self.features.has_any(CLOSED_FORMS);
        if index == 1 {
            return if is_closed_form { v } else { v - self.unknown(0, form) * 0.3 };
        }
        let Material { level, width, .. } = *self.material;
        let level = level + 0.1;
        let term = match self.features.of(TERMS) {
            Some(Convection) => self.derivative(0, self.units.along, 1, form) * 5.0,
            Some(Cubic) => v.pow(3) * 5.0,
            Some(Exponential) => (&v * 2.0).call("exp"),
            Some(KinkOnUnknown) => if_less(&v, level, 0.0, (&v - level) * 10.0),
            Some(SwitchOnUnknown) => if_less(&v, level, 0.0, 0.5),
            Some(StepInUnknown) => ((&v - level) / width).call("tanh") * 0.5,
            _ => 0.0.into(),
        };
        let coupling = self.unknown(1, form) * (0.3 * f64::from(self.features.has(System)));
        v * f64::from(!is_closed_form) + term + coupling
    }

    pub fn left_side(&self, index: usize, form: Form) -> Expr {
        let [order, order_in_time] = orders(self.features);
        let mut sum = self.lower_terms(index, form);
        if self.features.has(IntervalInTime) {
            sum = sum + self.derivative(index, self.units.time, order_in_time, form);
        }
        if order == 2 && !self.features.has(Time) {
            return sum - self.diffusion(index, form);
        }
        sum + self.coefficient(index, form) * self.derivative(index, self.units.along, order, form)
    }

    /// The true scaled unknown, where it is known to be above any narrow feature in it.
    fn beyond_feature(&self, index: usize) -> Expr {
        let is_potential = index == 0 && self.features.has_any(CLOSED_FORMS);
        &self.profiles[index] - LATENT * f64::from(is_potential)
    }

    /// Sets a derivative across a face, or for order 0 the value.
    fn set(&self, input: &mut Input, index: usize, axis: Unit, end: f64, order: i32) {
        let unknown = self.units.unknowns[index];
        let place = [(axis.name, axis.physical(end))];
        let relation = if order == 0 {
            let v =
                if end == 0.0 { self.profiles[index].clone() } else { self.beyond_feature(index) };
            format!("{} = {}", unknown.name, v.at(&place) * unknown.scale + unknown.offset)
        } else {
            let side = |form| self.derivative(index, axis, order, form);
            format!("{} = {}", side(Form::Written), side(Form::Derived).at(&place))
        };
        input.condition(&axis.equals(end), relation);
    }

    /// The condition of the case's kind, on the high end or all round a plate.
    fn outer_condition(&self, index: usize) -> String {
        let Units { along, y, unknowns, .. } = *self.units;
        let unknown = unknowns[index];
        let is_plate = self.features.has_any(PLATES);
        let place = if is_plate { vec![] } else { vec![(along.name, along.physical(1.0))] };
        let solution =
            self.beyond_feature(index) + shapes::zero_on_borders(self.features, self.units);
        let loss = |v: &Expr| match self.features.of(CONDITIONS) {
            Some(Flux) => 0.0.into(),
            Some(NonlinearFlux) => (v + 3.0).pow(3) * 0.1,
            _ => v * 3.0,
        };
        if !self.features.has_any(CONDITIONS) {
            let value = solution.at(&place) * unknown.scale + unknown.offset;
            return format!("{} = {value}", unknown.name);
        }
        let slope = |by| self.derivative(index, by, 1, Form::Derived);
        let outward = if is_plate {
            slope(along) * name("n_x") + slope(y) * name("n_y")
        } else {
            slope(along)
        };
        let written = name(format!("{}_n", unknown.name)) * (along.scale / unknown.scale);
        let left = self.coefficient(index, Form::Written) * written + loss(&unknown.scaled());
        let right = self.coefficient(index, Form::Derived) * outward + loss(&solution);
        format!("{left} = {}", right.at(&place))
    }

    pub fn write_conditions(&self, input: &mut Input, index: usize) {
        let Units { along, y, time, unknowns, .. } = *self.units;
        let [order, order_in_time] = orders(self.features);
        let mut set = |axis, pairs: &[(f64, i32)]| {
            pairs.iter().for_each(|&(end, order)| self.set(input, index, axis, end, order));
        };
        let initial = |order| Vec::from_iter((0..order).map(|order| (0.0, order)));
        if self.features.has(IntervalInTime) {
            set(time, &initial(order_in_time));
        }
        match order {
            _ if self.features.has(Time) => set(along, &initial(order)),
            1 => set(along, &[(0.0, 0)]),
            3 => set(along, &[(0.0, 0), (1.0, 0), (1.0, 1)]),
            4 if self.features.has(Flux) => set(along, &[(0.0, 0), (0.0, 1), (1.0, 2), (1.0, 3)]),
            4 => set(along, &[(0.0, 0), (0.0, 1), (1.0, 0), (1.0, 1)]),
            _ if self.features.has(Periodic) => {
                input.conditions = vec![("periodic".into(), "x".into())];
            }
            _ => {
                if self.features.has(PartOfFace) {
                    let Unit { name, offset, scale } = unknowns[index];
                    let part = format!("{}, y < {:?}", along.equals(0.0), y.physical(0.4));
                    let value = &self.profiles[index] * scale + offset;
                    input.condition(&part, format!("{name} = {value}"));
                } else if !self.features.has_any(&[Rod, Sphere, Disc]) {
                    set(along, &[(0.0, 0)]);
                }
                let is_plate = self.features.has_any(PLATES);
                let place = if is_plate { "boundary".into() } else { along.equals(1.0) };
                input.condition(&place, self.outer_condition(index));
            }
        }
    }
}

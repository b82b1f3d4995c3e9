//! What the conditions at the two ends of an axis make of it: a factor of B, the network's
//! features, and the polynomials that carry the data into A.

use std::f64::consts::TAU;

use hcpinn_core::Unary;
use hcpinn_model::tiled::WIDE_RANGE;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::{Derivative, Expr, Leaf};
use hcpinn_problem::{Axis, Face, Inputs, Problem, Role};

use super::constraints::{Built, Constraints};
use super::faces::{Fractions, away_from, on_face};
use super::tolerance::least;

/// A polynomial is used while what it is divided by stays above this, for every value of the parameters.
const LEAST_DIVISOR: f64 = 0.3;
/// After this share of the time.
const LEVELS_OFF: f64 = 0.05;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// B vanishes to this order: 0 where nothing is set, 1 for a value, and 2 with the slope too.
    Held(usize),
    /// u_n + h·u is set. This holds h times the axis's length.
    Flux(Expr),
}

impl End {
    pub(super) fn of(problem: &Problem, constraints: &Constraints, face: Face) -> Self {
        let forms = Vec::from_iter(
            constraints
                .on(face)
                .filter(|built| built.whole_face(problem).is_some())
                .map(|built| built.form.slope),
        );
        match forms[..] {
            [Some((axis, h))] => Self::Flux(
                problem.graph().scale(face.outward() * problem.domain.axes[axis].length(), h),
            ),
            _ => Self::Held(forms.len()),
        }
    }

    pub fn is_flux(self) -> bool {
        matches!(self, Self::Flux(_))
    }
}

impl Constraints {
    /// What is built in at the low and the high end of an axis that the shape leaves alone.
    pub fn ends(&self, problem: &Problem, axis: usize) -> [End; 2] {
        [false, true].map(|is_high| End::of(problem, self, Face { axis, is_high }))
    }

    /// The plainest B that every built condition takes to zero.
    pub fn boundary(&self, problem: &Problem) -> Expr {
        let factors = (0..problem.domain.dimension()).map(|axis| factor(problem, self, axis));
        problem.graph().mul(self.blend.b, problem.graph().product(factors))
    }
}

/// Whether a flux's h is not so far below zero that a polynomial B would vanish inside.
fn is_tame(problem: &Problem, h: Expr) -> bool {
    least(problem, h) > -0.5
}

/// On the time axis of an ordinary differential equation, a factor that makes t − t₀ level off.
/// Were A and B to keep growing, N would have to span orders of magnitude over a long time.
fn levelling(problem: &Problem, axis: usize) -> Expr {
    let graph = problem.graph();
    if problem.evolution_axis() != Some(axis) || problem.domain.axes.iter().any(Axis::is_spatial) {
        return graph.constant(1.0);
    }
    graph.div(
        graph.constant(LEVELS_OFF),
        graph.shift(LEVELS_OFF, Fractions::of(problem, axis).from_low),
    )
}

/// Vanishes at a held end, and has B_n = −h·B at a flux.
pub(super) fn factor(problem: &Problem, constraints: &Constraints, axis: usize) -> Expr {
    let graph = problem.graph();
    let ends = constraints.ends(problem, axis);
    let Fractions { from_low, from_high } = Fractions::of(problem, axis);
    let sides = [(ends[0], from_low, from_high), (ends[1], from_high, from_low)];
    let order = |end| if let End::Held(order) = end { order } else { 0 };
    let held = graph.product(
        sides
            .iter()
            .flat_map(|&(end, s, _)| vec![graph.mul(s, levelling(problem, axis)); order(end)]),
    );
    let rest = match ends {
        [End::Flux(low), End::Flux(high)] if is_tame(problem, low) && is_tame(problem, high) => {
            let at_low = graph.shift(2.0, high);
            let at_high = graph.shift(2.0, low);
            let bulge =
                graph.scale(0.5, graph.add(graph.mul(low, at_low), graph.mul(high, at_high)));
            let terms = [
                graph.mul(at_low, from_high),
                graph.mul(at_high, from_low),
                graph.product([bulge, from_low, from_high]),
            ];
            let middle =
                graph.add(graph.scale(0.5, graph.add(at_low, at_high)), graph.scale(0.25, bulge));
            graph.div(graph.sum(terms), middle)
        }
        _ => graph.product(sides.into_iter().filter_map(|(end, s, opposite)| {
            let End::Flux(h) = end else { return None };
            // What the slope must gain, beside that of the factor that holds the other end.
            let gain = graph.shift((order(ends[0]) + order(ends[1])) as f64, h);
            Some(if ends.iter().all(|end| end.is_flux()) || !is_tame(problem, gain) {
                graph.unary(Unary::Exp, graph.product([gain, s, opposite, opposite]))
            } else {
                graph.div(
                    graph.shift(1.0, graph.mul(gain, s)),
                    graph.shift(1.0, graph.scale(0.5, gain)),
                )
            })
        })),
    };
    graph.mul(held, rest)
}

/// The network's inputs. At a flux their slope is zero, so that the network cannot disturb it.
pub(super) fn features(problem: &Problem, constraints: &Constraints) -> Result<Vec<Expr>> {
    let graph = problem.graph();
    let is_raw = problem.network.inputs == Inputs::Raw;
    let centred = |fraction| graph.sub(graph.scale(2.0, fraction), graph.constant(1.0));
    let mut features = Vec::new();
    for (index, axis) in problem.domain.axes.iter().enumerate() {
        let Fractions { from_low, from_high } = Fractions::of(problem, index);
        let pair = match constraints.ends(problem, index).map(End::is_flux) {
            _ if axis.role == Role::Periodic => {
                [Unary::Cos, Unary::Sin].map(|turn| graph.unary(turn, graph.scale(TAU, from_low)))
            }
            [false, false] => {
                let is_wide = axis.role == Role::Parameter
                    && axis.low > 0.0
                    && axis.high >= WIDE_RANGE * axis.low;
                let logarithm =
                    || graph.unary(Unary::Log, graph.scale(1.0 / axis.low, graph.input(index)));
                let fraction = if is_wide {
                    graph.scale(1.0 / libm::log(axis.high / axis.low), logarithm())
                } else {
                    from_low
                };
                features.push(if is_raw { graph.input(index) } else { centred(fraction) });
                continue;
            }
            [true, true] => {
                let s = centred(from_low);
                let hump = graph.scale(4.0, graph.mul(from_low, from_high));
                [
                    graph.mul(s, graph.shift(1.0, graph.scale(0.5, hump))),
                    centred(graph.mul(hump, hump)),
                ]
            }
            [is_low, _] => [2.0, 3.0].map(|power| {
                centred(graph.power(if is_low { from_low } else { from_high }, power))
            }),
        };
        if is_raw {
            let error = Error::input(format!(
                "the conditions along `{}` need features, which `inputs = \"raw\"` rules out",
                axis.name
            ));
            return Err(error.help("remove `network.inputs`"));
        }
        features.extend(pair);
    }
    features.extend(constraints.blend.features.iter().filter(|_| !is_raw));
    Ok(features)
}

/// A low polynomial that this condition takes to 1, and the others of its axis to 0.
pub(super) fn cardinal(
    problem: &Problem,
    constraints: &Constraints,
    built: &Built,
    face: Face,
) -> Expr {
    let graph = problem.graph();
    let s = away_from(problem, face);
    let opposite = away_from(problem, face.opposite());
    let flat = graph.mul(opposite, opposite);
    let lowest = match End::of(problem, constraints, face.opposite()) {
        End::Held(order) => graph.power(opposite, order as f64),
        // A slope's polynomial is a multiple of this one, so here it must be flat.
        End::Flux(_) if constraints.on(face).count() > 1 => flat,
        End::Flux(h) => graph.shift(1.0, graph.mul(h, opposite)),
    };
    // The first of those that the far end takes to 0, and that `measure` does not come near doing so.
    let normalised = |measure: &dyn Fn(Expr) -> Expr, unit: f64| {
        let divisor = |polynomial| on_face(problem, measure(polynomial), face);
        // A fitted h may go anywhere from its guess down to zero.
        let at_zero = |expr| {
            graph.substitute(expr, |leaf| {
                matches!(leaf, Leaf::Fitted(_)).then(|| graph.constant(0.0))
            })
        };
        let is_sound = |&polynomial: &Expr| {
            let divisor = graph.scale(unit, divisor(polynomial));
            [divisor, at_zero(divisor)]
                .into_iter()
                .all(|divisor| least(problem, divisor) > LEAST_DIVISOR)
        };
        let polynomial = [lowest, flat].into_iter().find(is_sound).unwrap_or(graph.mul(s, flat));
        graph.div(polynomial, divisor(polynomial))
    };
    if End::of(problem, constraints, face).is_flux() {
        return normalised(
            &|polynomial| built.form.applied_to(graph, polynomial),
            face.outward() * built.form.length(&problem.domain),
        );
    }
    let for_value = normalised(&|polynomial| polynomial, 1.0);
    let for_slope = graph.mul(
        graph.sub(graph.input(face.axis), graph.constant(problem.domain.position(face))),
        for_value,
    );
    match (built.form.slope, constraints.on(face).count()) {
        (Some(_), _) => graph.mul(for_slope, levelling(problem, face.axis)),
        (None, 1) => for_value,
        (None, _) => {
            let slope =
                on_face(problem, graph.derivative(for_value, Derivative::First(face.axis)), face);
            graph.sub(for_value, graph.mul(slope, for_slope))
        }
    }
}

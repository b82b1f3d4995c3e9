//! Pairs each unknown with its equation, as a flux and a source, and says what kind of unknown that makes it.

use hcpinn_problem::expr::{Derivative, Expr, Leaf};
use hcpinn_problem::ids::{Each, Id, UnknownId};
use hcpinn_problem::{Conservation, Problem, sampling};

/// How many points show the sign and the size of a coefficient.
const POINTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nature {
    /// It has a flux, and so weights on the faces.
    Diffusing,
    /// Its equation holds at each point by itself, as a degree of cure's does.
    Pointwise,
    /// Its equation does not hold it, but binds the gradients of others.
    Pressure,
}

pub struct Balance {
    /// Its flux grows with its unknown's gradient.
    pub equation: Conservation,
    pub nature: Nature,
}

/// A problem, with where its solve starts.
#[derive(Clone, Copy)]
pub struct Guessed<'a> {
    pub problem: &'a Problem,
    pub guess: &'a Each<UnknownId, Expr>,
}

impl Guessed<'_> {
    /// The slope of an expression by one term, at a few points.
    pub fn slopes(self, root: Expr, unknown: UnknownId, by: Derivative) -> Vec<f64> {
        let graph = self.problem.graph();
        let guessed = graph.substitute(graph.partial(root, Leaf::Unknown(unknown, by)), |leaf| {
            let Leaf::Unknown(other, derivative) = leaf else { return None };
            Some(graph.derivative(self.guess[other], derivative))
        });
        graph.values(
            graph.settled(graph.local_part(guessed)),
            &sampling::held_out(&self.problem.domain, POINTS),
        )
    }

    /// By unknown. Or else what keeps the equations from having that form.
    pub fn balances(self) -> Result<Vec<Balance>, &'static str> {
        let Self { problem, .. } = self;
        let (graph, coordinates) = (problem.graph(), problem.domain.coordinates());
        let equations = problem
            .in_divergence_form()
            .ok_or("an equation that is not `div(flux) + source = 0`")?;
        let each = problem.unknowns().ids().zip(paired(problem, equations));
        let mut balances = Vec::from_iter(each.map(|(unknown, equation)| {
            let nature = match graph
                .derivatives_in(&[equation.source])
                .iter()
                .any(|term| term.0 == unknown)
            {
                _ if !equation.flux.iter().all(|&flux| graph.is_zero(flux)) => Nature::Diffusing,
                true => Nature::Pointwise,
                false => Nature::Pressure,
            };
            // As in `div(-k*grad(u))`.
            let is_reversed = self
                .slopes(equation.flux[0], unknown, Derivative::First(0))
                .iter()
                .all(|&slope| slope < 0.0);
            let signed = |root| graph.scale(if is_reversed { -1.0 } else { 1.0 }, root);
            let flux = equation.flux.into_iter().map(signed).collect();
            Balance { equation: Conservation { flux, source: signed(equation.source) }, nature }
        }));
        let natures = Vec::from_iter(balances.iter().map(|balance| balance.nature));
        let pressures = Vec::from_iter(
            problem.unknowns().ids().filter(|it| natures[it.position()] == Nature::Pressure),
        );
        for (unknown, Balance { equation, nature }) in problem.unknowns().ids().zip(&mut balances) {
            for &pressure in pressures.iter().filter(|_| *nature == Nature::Diffusing) {
                move_into_the_flux(problem, equation, pressure);
            }
            let held = graph.derivatives_in(&[&equation.flux[..], &[equation.source]].concat());
            let is_of_first_order = |&(of, by): &(UnknownId, Derivative)| {
                natures[of.position()] != Nature::Diffusing
                    && by.axes().any(|axis| axis < coordinates)
            };
            let rate = Derivative::First(coordinates);
            if held.iter().any(is_of_first_order) || !natures.contains(&Nature::Diffusing) {
                return Err("an unknown that is carried along but does not diffuse");
            } else if graph.derivatives_in(&equation.flux).iter().any(|term| term.1 == rate)
                || held.iter().any(|term| term.1.order() > 1)
                || (held.iter().any(|term| term.1 == rate) && !held.contains(&(unknown, rate)))
            {
                return Err("a wave in time");
            } else if *nature == Nature::Diffusing
                && self.slopes(equation.source, unknown, rate).iter().any(|&slope| slope < 0.0)
            {
                return Err("a diffusion that runs backwards in time");
            }
        }
        let measured = |Balance { equation, nature }| Balance {
            equation: problem.times_the_measure(equation),
            nature,
        };
        Ok(balances.into_iter().map(measured).collect())
    }
}

/// In the order of their unknowns. An equation belongs to one that diffuses by it, or whose rate it gives, and else to that in its own place.
pub(super) fn paired(problem: &Problem, equations: Vec<Conservation>) -> Vec<Conservation> {
    let graph = problem.graph();
    let holds = |root, unknown, axis| {
        graph.derivatives_in(&[root]).contains(&(unknown, Derivative::First(axis)))
    };
    let diffuses = |it: &Conservation, unknown| {
        it.flux.iter().enumerate().all(|(axis, &flux)| holds(flux, unknown, axis))
    };
    let evolves = |it: &Conservation, unknown| holds(it.source, unknown, it.flux.len());
    type Claim<'a> = &'a dyn Fn(&Conservation, UnknownId) -> bool;
    let claims: [Claim; 3] = [&diffuses, &evolves, &|_, _| true];
    let mut left = Vec::from_iter(equations.into_iter().map(Some));
    let mut chosen = Vec::from_iter(left.iter().map(|_| None));
    for (claims, in_its_place) in
        claims.into_iter().flat_map(|claims| [(claims, true), (claims, false)])
    {
        for (unknown, chosen) in
            problem.unknowns().ids().zip(&mut chosen).filter(|(_, chosen)| chosen.is_none())
        {
            let mut candidates = left
                .iter_mut()
                .enumerate()
                .filter(|(at, _)| !in_its_place || *at == unknown.position());
            *chosen =
                candidates.find_map(|(_, equation)| equation.take_if(|it| claims(it, unknown)));
        }
    }
    chosen.into_iter().flatten().collect()
}

/// A pressure's gradient is the divergence of a stress, which is then what passes through a face.
fn move_into_the_flux(
    problem: &Problem,
    Conservation { flux, source }: &mut Conservation,
    pressure: UnknownId,
) {
    let graph = problem.graph();
    for (axis, flux) in flux.iter_mut().enumerate() {
        let slope = Leaf::Unknown(pressure, Derivative::First(axis));
        let factor = graph.partial(*source, slope);
        if graph.is_given(factor)
            && graph.jumps_in(&[factor]).is_empty()
            && !graph.differs_by_group(factor)
        {
            let times_the_pressure = |factor| graph.mul(factor, graph.unknown(pressure));
            *flux = graph.sub(*flux, times_the_pressure(factor));
            let widening = times_the_pressure(graph.derivative(factor, Derivative::First(axis)));
            *source = graph.sub(graph.without(*source, |leaf| leaf == slope), widening);
        }
    }
}

//! Finds the unknowns of a system that are the components of one vector.

use std::collections::BTreeSet;

use hcpinn_model::Model;
use hcpinn_problem::expr::{Derivative, Expr, Leaf};
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::{Problem, sampling};
use hcpinn_solver::Field;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Velocity,
    Displacement,
    /// Only the names say that it is a vector.
    Unknown,
}

pub struct SystemVector {
    pub name: String,
    pub meaning: Meaning,
    /// Each axis of space, with the unknown along it.
    pub components: Vec<(usize, UnknownId)>,
}

type Components = Vec<(usize, UnknownId)>;

impl SystemVector {
    /// The equations come first, since `u` and `v` may as well be two chemicals.
    pub fn all_in(model: &Model) -> Vec<Self> {
        let problem = &model.problem;
        let axes = &problem.domain.axes;
        let space = Vec::from_iter((0..axes.len()).filter(|&axis| axes[axis].is_spatial()));
        if space.len() < 2 || problem.unknowns().len() < space.len() || problem.scope.is_complex() {
            return Vec::new();
        }
        let equations = || problem.residuals.iter().copied();
        let velocity = equations()
            .find_map(|equation| diverging(problem, &space, equation))
            .or_else(|| equations().find_map(|equation| carrying(problem, &space, equation)));
        let found = match velocity {
            Some(components) => Some(("velocity", Meaning::Velocity, components)),
            None => elastic(model, &space)
                .map(|components| ("displacement", Meaning::Displacement, components)),
        };
        let mut all = Vec::from_iter(found.map(|(name, meaning, components)| Self {
            name: name.into(),
            meaning,
            components,
        }));
        for vector in named_alike(problem, &space) {
            match all.iter_mut().find(|known| known.components == vector.components) {
                Some(known) => known.name = vector.name,
                None => all.push(vector),
            }
        }
        all
    }
}

/// If `along` names exactly one unknown for each axis, and none twice.
fn one_for_each(space: &[usize], along: impl Fn(usize) -> Vec<UnknownId>) -> Option<Components> {
    let only =
        |&axis: &usize| <[_; 1]>::try_from(along(axis)).ok().map(|[unknown]| (axis, unknown));
    let components: Components = space.iter().map(only).collect::<Option<_>>()?;
    let distinct = BTreeSet::from_iter(components.iter().map(|component| component.1));
    (distinct.len() == space.len()).then_some(components)
}

fn coefficient(problem: &Problem, equation: Expr, unknown: UnknownId, by: Derivative) -> Expr {
    problem.graph().partial(equation, Leaf::Unknown(unknown, by))
}

/// In a balance such as `u_x + v_y = 0`, each component is differentiated along its own axis alone.
fn diverging(problem: &Problem, space: &[usize], equation: Expr) -> Option<Components> {
    let graph = problem.graph();
    let held = graph.derivatives_in(&[equation]);
    let components = one_for_each(space, |axis| {
        let is_component = |&unknown: &UnknownId| {
            let slopes = held
                .iter()
                .filter(|(of, by)| *of == unknown && by.axes().any(|other| space.contains(&other)));
            slopes.map(|found| found.1).eq([Derivative::First(axis)])
        };
        problem.unknowns().ids().filter(is_component).collect()
    })?;
    // With opposite signs it is a curl.
    let signs = components.iter().filter_map(|&(axis, unknown)| {
        let factor = coefficient(problem, equation, unknown, Derivative::First(axis));
        graph.as_constant(factor).map(|factor| factor > 0.0)
    });
    (BTreeSet::from_iter(signs).len() < 2).then_some(components)
}

/// In `u*c_x + v*c_y`, each component multiplies the slope along its axis.
fn carrying(problem: &Problem, space: &[usize], equation: Expr) -> Option<Components> {
    problem.unknowns().ids().find_map(|carried| {
        one_for_each(space, |axis| {
            let factor = coefficient(problem, equation, carried, Derivative::First(axis));
            let held = problem.graph().derivatives_in(&[factor]).into_iter();
            held.filter(|found| found.1 == Derivative::Value).map(|found| found.0).collect()
        })
    })
}

/// A solid's components have mixed derivatives in each other's equations, and each is stiffest along its own axis.
fn elastic(model: &Model, space: &[usize]) -> Option<Components> {
    let problem = &model.problem;
    let graph = problem.graph();
    let is_coupled = |&unknown: &UnknownId| {
        problem.residuals.iter().any(|&equation| {
            let held = graph.derivatives_in(&[equation]).into_iter();
            let second = held.filter_map(|(of, by)| match by {
                Derivative::Second(i, j) if space.contains(&i) && space.contains(&j) => {
                    Some((of == unknown, i != j))
                }
                _ => None,
            });
            let second = Vec::from_iter(second);
            second.contains(&(true, true)) && second.contains(&(false, false))
        })
    };
    let point = sampling::held_out(&problem.domain, 1);
    let stiffest = |unknown: UnknownId| {
        let stiffnesses = space.iter().map(|&axis| {
            let each = problem.residuals.iter().map(|&equation| {
                coefficient(problem, equation, unknown, Derivative::Second(axis, axis))
            });
            graph.mul(graph.sum_of_squares(each), graph.power(problem.scope.step_length(axis), 4.0))
        });
        let found = model.columns(&Vec::from_iter(stiffnesses), &point).concat();
        space.iter().zip(found).max_by(|a, b| a.1.total_cmp(&b.1)).map(|stiffest| *stiffest.0)
    };
    let coupled = problem.unknowns().ids().filter(is_coupled);
    let coupled = Vec::from_iter(coupled.map(|unknown| (stiffest(unknown), unknown)));
    one_for_each(space, |axis| {
        coupled
            .iter()
            .filter(|component| component.0 == Some(axis))
            .map(|component| component.1)
            .collect()
    })
}

/// Such as `Ex` and `Ey`.
fn named_alike(problem: &Problem, space: &[usize]) -> Vec<SystemVector> {
    let axis_name = |axis: usize| problem.domain.axes[axis].name.as_str();
    let stems = problem.unknowns().iter().filter_map(|name| name.strip_suffix(axis_name(space[0])));
    let vector = |stem: &str| {
        let components = one_for_each(space, |axis| {
            let is_along_axis = |name: &str| name.strip_suffix(axis_name(axis)) == Some(stem);
            problem
                .unknowns()
                .entries()
                .filter(|entry| is_along_axis(entry.1))
                .map(|entry| entry.0)
                .collect()
        })?;
        let name = stem.trim_end_matches('_').into();
        Some(SystemVector { name, meaning: Meaning::Unknown, components })
    };
    stems.filter_map(vector).filter(|vector| !vector.name.is_empty()).collect()
}

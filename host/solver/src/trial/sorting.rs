//! Sorts an unknown's conditions into those that are built in, and those left to least squares.

use hcpinn_problem::error::Result;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::{Condition, Form, Problem, sampling};

use super::constraints::{Blend, Built, Constraints};
use super::data::{check_finite, roughness, seam};
use super::faces::on_face;
use super::tolerance::least;
use super::{blend, corners, many_axes};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Training,
    /// No residual is taken, so the kinks of a table may stand in A.
    Fit,
}

pub(super) fn sort(problem: &Problem, unknown: UnknownId, purpose: Purpose) -> Result<Constraints> {
    let mut constraints = Constraints {
        unknown,
        built: Vec::new(),
        imposed: Vec::new(),
        corners: Vec::new(),
        blend: Blend::empty(problem),
        taper: Vec::new(),
        warnings: Vec::new(),
    };
    for (index, condition) in
        problem.conditions.iter().enumerate().filter(|(_, set)| set.unknown == unknown)
    {
        if let Ok(form) = condition.form {
            check_finite(
                problem,
                condition,
                form.data,
                &sampling::on_site(&problem.domain, &condition.site),
            )?;
        }
        // The symmetry at a centre, like a period, is part of the geometry, and stays in the features.
        if problem.has_soft_constraints() && !condition.is_implied {
            constraints.imposed.push(index);
            continue;
        }
        match admit(problem, &constraints, index, condition, purpose) {
            Ok(built) => constraints.built.push(built),
            Err(reason) => constraints.impose(problem, index, &reason),
        }
    }
    corners::settle(problem, &mut constraints)?;
    constraints.blend = blend::build(problem, &mut constraints);
    if problem.domain.has_many_coordinates() && problem.trial[unknown].a.is_none() {
        many_axes::impose_the_rest(problem, &mut constraints);
    }
    constraints.imposed.sort_unstable();
    Ok(constraints)
}

/// The condition as it can be built in, or why it cannot.
fn admit(
    problem: &Problem,
    constraints: &Constraints,
    index: usize,
    condition: &Condition,
    purpose: Purpose,
) -> std::result::Result<Built, String> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let mut built = Built { index, site: condition.site.clone(), form: condition.form? };
    if domain.mesh().is_some() {
        return Err("it stands on a mesh".into());
    }
    let beside = Vec::from_iter(
        constraints.built.iter().filter(|other| other.site == built.site).map(|other| other.form),
    );
    match (built.form.slope, &beside[..]) {
        (Some(_), _) if built.whole_face(problem).is_none() => {
            return Err("it is a flux through a face that the shape cuts".into());
        }
        (Some((_, h)), _) if !least(problem, graph.neg(graph.mul(h, h))).is_finite() => {
            return Err("its slope's coefficient vanishes at the end of a range".into());
        }
        // With the value given, the rest of it is a plain slope.
        (Some((axis, h)), [Form { slope: None, data }]) => {
            built.form = Form {
                slope: Some((axis, graph.constant(0.0))),
                data: graph.sub(built.form.data, graph.mul(h, *data)),
            };
        }
        (_, [_, ..]) => return Err("another condition sets the slope there".into()),
        _ => {}
    }
    let data = match built.whole_face(problem) {
        Some(face) => on_face(problem, built.form.data, face),
        None => blend::data_of(problem, &built, constraints.unknown)?,
    };
    let is_a_table = purpose == Purpose::Fit && !graph.searches_in(&[data]).is_empty();
    if problem.trial[constraints.unknown].a.is_none()
        && !is_a_table
        && let Some(flaw) = roughness(problem, constraints.unknown, data)
    {
        return Err(format!("its data has {flaw}"));
    }
    let seam = seam(problem, data, &sampling::on_site(domain, &built.site));
    seam.map_or(Ok(built), |axis| {
        Err(format!(
            "its data does not join smoothly across the ends of `{}`",
            domain.axes[axis].name
        ))
    })
}

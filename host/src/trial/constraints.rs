//! Sorts an unknown's conditions into those that are built in, and those left to least squares.

use super::blend::{self, Blend};
use super::checks::{check_finite, roughness};
use super::corners::{self, Corner};
use super::ends::{self, End};
use super::on_face;
use super::tolerance::{first_nonzero, largest, least};
use crate::error::Result;
use crate::expr::{Derivative, Expr};
use crate::points::Points;
use crate::problem::{Condition, Face, Form, Problem, Role, Site, sampling};

/// Data that was typed to six digits may differ this much from other data, beside its size.
pub(super) const DATA_SLACK: f64 = 2e-6;

/// A condition that holds for any weights.
#[derive(Clone)]
pub struct Built {
    /// Its place in the problem.
    pub index: usize,
    pub site: Site,
    pub form: Form,
}

impl Built {
    /// Its face, unless the shape cuts that.
    pub(super) fn whole_face(&self, problem: &Problem) -> Option<Face> {
        match self.site {
            Site::Face(face) if !problem.domain.is_shaped(face.axis) => Some(face),
            _ => None,
        }
    }

    pub(super) fn describe(&self, problem: &Problem) -> String {
        problem.conditions[self.index].describe(&problem.domain)
    }
}

#[derive(Clone)]
pub struct Constraints {
    pub(super) unknown: usize,
    /// In the problem's order.
    pub built: Vec<Built>,
    /// The others, by their places in the problem.
    pub imposed: Vec<usize>,
    /// Where the solution is singular, in a way that A can carry.
    pub(super) corners: Vec<Corner>,
    /// What the conditions on the shape come to.
    pub(super) blend: Blend,
    /// Factors that fall from 1 to 0 towards each place where the solution is singular.
    pub(super) emphasis: Vec<Expr>,
    pub(super) warnings: Vec<String>,
}

impl Constraints {
    pub(super) fn of(problem: &Problem, unknown: usize) -> Result<Self> {
        let mut own = Self {
            unknown,
            built: Vec::new(),
            imposed: Vec::new(),
            corners: Vec::new(),
            blend: Blend::empty(problem),
            emphasis: Vec::new(),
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
            match own.admit(problem, index, condition) {
                Ok(built) => own.built.push(built),
                Err(reason) => own.impose(problem, index, &reason),
            }
        }
        corners::settle(problem, &mut own)?;
        own.blend = blend::build(problem, &mut own);
        own.imposed.sort_unstable();
        Ok(own)
    }

    /// Leaves a condition to least squares, and says why.
    pub(super) fn impose(&mut self, problem: &Problem, index: usize, reason: &str) {
        self.built.retain(|built| built.index != index);
        let condition = &problem.conditions[index];
        if !condition.is_implied {
            self.imposed.push(index);
            let condition = condition.describe(&problem.domain);
            self.warnings.push(format!(
                "{condition} is imposed by least squares and holds only approximately, as {reason}"
            ));
        }
    }

    /// The condition as it can be built in, or why it cannot.
    fn admit(
        &self,
        problem: &Problem,
        index: usize,
        condition: &Condition,
    ) -> std::result::Result<Built, String> {
        let (graph, domain) = (problem.graph(), &problem.domain);
        let mut built = Built { index, site: condition.site.clone(), form: condition.form? };
        let beside = Vec::from_iter(
            self.built.iter().filter(|other| other.site == built.site).map(|other| other.form),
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
            None => blend::data_of(problem, &built, self.unknown)?,
        };
        if problem.trial[self.unknown].a.is_none()
            && let Some(flaw) = roughness(problem, self.unknown, data)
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

    pub(super) fn on(&self, face: Face) -> impl Iterator<Item = &Built> {
        self.built.iter().filter(move |built| built.site == Site::Face(face))
    }

    /// What is built in at the low and the high end of an axis that the shape leaves alone.
    pub fn ends(&self, problem: &Problem, axis: usize) -> [End; 2] {
        [false, true].map(|is_high| End::of(problem, self, Face { axis, is_high }))
    }

    /// The plainest B that every built condition takes to zero.
    pub fn boundary(&self, problem: &Problem) -> Expr {
        let factors = (0..problem.domain.dimension()).map(|axis| ends::factor(problem, self, axis));
        problem.graph().mul(self.blend.b, problem.graph().product(factors))
    }

    /// The size that the unknown has by the conditions.
    pub(super) fn size(&self, problem: &Problem) -> f64 {
        let size = |built: &Built| {
            let points = sampling::on_site(&problem.domain, &built.site);
            let h = built.form.slope.map_or(0.0, |(_, h)| largest(problem, h, &points));
            largest(problem, built.form.data, &points)
                / h.max(1.0 / built.form.length(&problem.domain))
        };
        self.built.iter().map(size).fold(0.0, f64::max)
    }
}

/// A periodic axis at whose two ends a function has different values or slopes.
pub(super) fn seam(problem: &Problem, function: Expr, points: &Points) -> Option<usize> {
    let (graph, axes) = (problem.graph(), &problem.domain.axes);
    (0..axes.len()).filter(|&axis| axes[axis].role == Role::Periodic).find(|&axis| {
        let allowed = DATA_SLACK * largest(problem, function, points);
        let slope = graph
            .scale(axes[axis].length() / 10.0, graph.derivative(function, Derivative::First(axis)));
        [function, slope].into_iter().any(|function| {
            let [low, high] =
                [false, true].map(|is_high| on_face(problem, function, Face { axis, is_high }));
            first_nonzero(problem, graph.sub(high, low), points, allowed).is_some()
        })
    })
}

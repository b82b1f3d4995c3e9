//! What has become of an unknown's conditions: which are built in, and where the solution is singular.

use hcpinn_problem::expr::Expr;
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::{Face, Form, Problem, Site, sampling};

use super::tolerance::largest;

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
    pub(super) unknown: UnknownId,
    /// In the problem's order.
    pub built: Vec<Built>,
    /// The others, by their places in the problem.
    pub imposed: Vec<usize>,
    /// Where the solution is singular, in a way that A can carry.
    pub(super) corners: Vec<Corner>,
    /// What the conditions on the shape come to.
    pub(super) blend: Blend,
    /// Factors that fall from 1 to 0 towards each place where the solution is singular.
    pub(super) taper: Vec<Expr>,
    pub(super) warnings: Vec<String>,
}

impl Constraints {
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

    /// The built conditions whose faces no shape cuts.
    pub(super) fn whole_faces(&self, problem: &Problem) -> Vec<(Built, Face)> {
        self.built
            .iter()
            .filter_map(|built| Some((built.clone(), built.whole_face(problem)?)))
            .collect()
    }

    pub(super) fn on(&self, face: Face) -> impl Iterator<Item = &Built> {
        self.built.iter().filter(move |built| built.site == Site::Face(face))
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

/// Two conditions that meet, where the solution is singular.
#[derive(Clone)]
pub(super) struct Corner {
    pub first: Built,
    pub second: Built,
    /// The second's.
    pub face: Face,
    pub kind: Singularity,
}

#[derive(Clone, Copy)]
pub(super) enum Singularity {
    /// The second is the initial value of u_t = k·u_dd + drift·u_d + …, with d the distance from the first.
    Quench { k: Expr, drift: Expr },
    /// The same, but the values agree, and the equation starts u off at a rate that is this much above the first's.
    Rate { k: Expr, excess: Expr },
    /// The first is a value. With distances from it multiplied by `stretch`, the equation is Laplace's near the corner.
    Steady { stretch: Expr },
}

#[derive(Clone)]
pub(super) struct Blend {
    pub a: Expr,
    pub b: Expr,
    /// What the network needs in order to follow the solution into a singular vertex.
    pub features: Vec<Expr>,
}

impl Blend {
    pub fn empty(problem: &Problem) -> Self {
        Self {
            a: problem.graph().constant(0.0),
            b: problem.graph().constant(1.0),
            features: Vec::new(),
        }
    }
}

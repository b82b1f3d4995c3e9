//! A problem as the tiles take it: on a bounded domain, and linear in any eigenvalue.
//!
//! Along an unbounded axis, the coordinate becomes ξ, and each unknown becomes what is left of it
//! beside its growth. That is bounded, which stands in for any condition on a slope at infinity.
//! A model stores that remainder, so all this is part of its format.

mod in_space;
mod kirchhoff;

pub use kirchhoff::Kirchhoff;

use std::borrow::Cow;
use std::sync::Arc;

use crate::conditions::{Condition, Form, read_relation};
use crate::domain::{Face, Open, Site, sampling};
use crate::error::{Place, Result};
use crate::expr::{Derivative, Expr, Graph, Interval, Leaf};
use crate::ids::{Each, UnknownId};
use crate::problem::{EIGENVALUE, Modes, Problem};

/// So many times its scale stand for infinity, in the data of a condition: the first at which that has a value.
const FAR: [f64; 4] = [1e18, 1e9, 1e4, 200.0];

/// Between the user's coordinates and unknowns, and those of the tiles.
pub struct Lowering {
    opens: Vec<Option<Open>>,
    /// In the user's coordinates.
    pub growth: Each<UnknownId, Expr>,
}

impl Lowering {
    pub fn of(problem: &Problem) -> Self {
        let graph = problem.graph();
        let growth = |unknown| {
            let conditions = problem.at_infinity.iter().filter(|set| set.unknown == unknown);
            graph.sum(conditions.filter_map(|set| growth(problem, set)))
        };
        Self {
            opens: problem.domain.axes.iter().map(|axis| axis.open).collect(),
            growth: problem.unknowns().ids().map(growth).collect(),
        }
    }

    /// A derivative of an unknown's remainder by the user's coordinates, in terms of those by the tiles'.
    pub fn remainder(&self, graph: &Graph, unknown: UnknownId, derivative: Derivative) -> Expr {
        derivative.axes().fold(graph.unknown(unknown), |so_far, axis| {
            let slope = graph.along(so_far, axis).expect("it holds only inputs and unknowns");
            self.opens[axis]
                .map_or(slope, |open| graph.mul(open.rate(graph, graph.input(axis)), slope))
        })
    }

    /// What a nonlocal term holds stays in the user's terms.
    fn lowered(&self, graph: &Graph, root: Expr) -> Expr {
        graph.substitute(root, |leaf| match leaf {
            Leaf::Input(axis) => Some(self.opens[axis]?.value(graph, graph.input(axis))),
            Leaf::Unknown(unknown, derivative) => {
                let growth =
                    self.lowered(graph, graph.derivative(self.growth[unknown], derivative));
                Some(graph.add(growth, self.remainder(graph, unknown, derivative)))
            }
            _ => None,
        })
    }
}

impl Problem {
    pub fn is_unbounded(&self) -> bool {
        self.domain.open_faces().next().is_some()
    }

    pub fn lowered(&self) -> Result<Cow<'_, Self>> {
        let mut lowered = Cow::Borrowed(self);
        if let Some(modes) = self.modes.as_ref().filter(|modes| modes.power != 1.0) {
            let linear = lowered.to_mut();
            linear.rewrite(&|graph, root| modes.linearised(graph, root));
            linear
                .scope
                .graph
                .set_fitted(vec![libm::pow(self.graph().fitted_value(0), modes.power)]);
        }
        if self.is_unbounded() {
            lowered.to_mut().bound()?;
        }
        Ok(lowered)
    }

    pub(crate) fn rewrite(&mut self, rewritten: &dyn Fn(&Graph, Expr) -> Expr) {
        let graph = &self.scope.graph;
        let change = |root: &mut Expr| *root = rewritten(graph, *root);
        self.residuals.iter_mut().for_each(change);
        self.trial.iter_mut().flat_map(|trial| &mut trial.a).for_each(|given| change(&mut given.0));
        for set in &mut self.conditions {
            [&mut set.mismatch, &mut set.relation]
                .into_iter()
                .chain(&mut set.part)
                .for_each(change);
        }
        for contact in &mut self.contacts {
            contact.relations.iter_mut().chain(&mut contact.sides).for_each(change);
        }
        self.scope.rewrite_differentiations(rewritten);
    }

    fn bound(&mut self) -> Result<()> {
        let lowering = Lowering::of(self);
        let graph = &self.scope.graph;
        let far = self.at_infinity.iter().map(|set| Ok((set.clone(), at_infinity(self, set)?)));
        let far = far.collect::<Result<Vec<_>>>()?;
        for (trial, &growth) in self.trial.iter_mut().zip(&lowering.growth) {
            trial.a.iter_mut().for_each(|given| given.0 = graph.sub(given.0, growth));
        }
        self.rewrite(&|graph, root| lowering.lowered(graph, root));
        self.scope
            .set_rates(|graph, axis| Some(lowering.opens[axis]?.rate(graph, graph.input(axis))));

        let graph = &self.scope.graph;
        let faces = Vec::from_iter(self.domain.open_faces());
        if let Some(shape) = &mut self.domain.shape {
            Arc::make_mut(shape).faces.extend(faces);
        }
        for axis in &mut self.domain.axes {
            if let Some(Open { ends, .. }) = axis.open.take() {
                [axis.low, axis.high] = [0.0 - f64::from(ends[0]), f64::from(ends[1])];
            }
        }
        let far = far.into_iter().filter_map(|(set, relation)| {
            let only_inputs = |leaf| {
                matches!(leaf, Leaf::Input(_)).then(|| lowering.lowered(graph, graph.leaf(leaf)))
            };
            Some(Condition { relation: graph.substitute(relation?, only_inputs), ..set })
        });
        self.at_infinity.clear();
        self.conditions.extend(far);
        for set in &mut self.conditions {
            if let Site::Point(held) = &mut set.site {
                held.iter_mut().for_each(|(axis, value)| {
                    *value = lowering.opens[*axis].map_or(*value, |open| open.place_of(*value))
                });
            }
            if set.part.is_none() {
                let read = read_relation(
                    set.text.clone(),
                    set.relation,
                    &set.site,
                    &self.scope,
                    &self.domain,
                )?;
                *set = Condition { is_implied: set.is_implied, ..read };
            }
        }
        if let Some(axis) =
            lowering.opens.iter().position(Option::is_some).filter(|_| self.domain.time().is_none())
        {
            for unknown in self.unknowns().ids() {
                self.trial[unknown].a =
                    self.trial[unknown].a.take().or_else(|| self.between_the_ends(unknown, axis));
            }
        }
        Ok(())
    }

    /// A start for Newton's method. Their mean would be wrong all the way to infinity, where no step could correct it.
    fn between_the_ends(&self, unknown: UnknownId, axis: usize) -> Option<(Expr, Place)> {
        let graph = self.graph();
        let [low, high] = [false, true].map(|is_high| {
            let site = Site::Face(Face { axis, is_high });
            self.conditions
                .iter()
                .filter(|set| set.site == site && set.unknown == unknown)
                .find_map(|set| {
                    let Ok(Form { slope: None, data }) = set.form else { return None };
                    Some((site.restricted(graph, &self.domain, data), set.text.place.clone()))
                })
        });
        let ((low, place), (high, _)) = low.zip(high)?;
        let range = &self.domain.axes[axis];
        let share = graph.scale(1.0 / range.length(), graph.shift(-range.low, graph.input(axis)));
        Some((graph.add(graph.mul(graph.not(share), low), graph.mul(share, high)), place))
    }
}

impl Modes {
    /// The same relation, with the eigenvalue's leaf in the place of its power.
    fn linearised(&self, graph: &Graph, root: Expr) -> Expr {
        if self.power == 1.0 {
            return root;
        }
        let slope = with_eigenvalue(graph, graph.partial(root, EIGENVALUE), 1.0);
        let term = graph.mul(graph.leaf(EIGENVALUE), graph.scale(1.0 / self.power, slope));
        graph.add(with_eigenvalue(graph, root, 0.0), term)
    }
}

pub(crate) fn with_eigenvalue(graph: &Graph, root: Expr, value: f64) -> Expr {
    graph.substitute(root, |leaf| (leaf == EIGENVALUE).then(|| graph.constant(value)))
}

fn face_of(problem: &Problem, set: &Condition) -> Option<(Face, Open)> {
    let Site::Face(face) = set.site else { return None };
    Some((face, problem.domain.axes[face.axis].open?))
}

/// The limit of a given expression on a condition's face, unless it grows.
fn limit(problem: &Problem, set: &Condition, root: Expr) -> Option<Expr> {
    let graph = problem.graph();
    let (face, open) = face_of(problem, set)?;
    let points = sampling::on_site(&problem.domain, &set.site);
    let at = |scales: f64| {
        graph.restrict(root, face.axis, open.origin + face.outward() * scales * open.scale)
    };
    let size = |root: Expr| Interval::of(graph.values(root, &points)).magnitude();
    let far = FAR.into_iter().find(|&far| size(at(far)).is_finite())?;
    (size(graph.sub(at(far), at(far / 10.0))) <= 1e-3 * size(at(far)).max(size(at(1.0))))
        .then(|| at(far))
}

/// What a condition at infinity makes its unknown grow as.
fn growth(problem: &Problem, set: &Condition) -> Option<Expr> {
    let graph = problem.graph();
    let (face, open) = face_of(problem, set)?;
    let Form { slope, data } = set.form.ok()?;
    let distance = graph.shift(-open.origin, graph.input(face.axis));
    let growth = match (slope, limit(problem, set, data)) {
        (None, None) => data,
        (Some((axis, h)), Some(slope)) if axis == face.axis && graph.is_zero(h) => {
            graph.mul(slope, distance)
        }
        _ => return None,
    };
    let fading =
        graph.unary(hcpinn_core::Unary::Tanh, graph.scale(face.outward() / open.scale, distance));
    Some(if open.ends == [true; 2] {
        graph.mul(graph.scale(0.5, graph.shift(1.0, fading)), growth)
    } else {
        growth
    })
}

/// What is left of a condition there for the remainder, whose derivatives along that axis vanish.
fn at_infinity(problem: &Problem, set: &Condition) -> Result<Option<Expr>> {
    let graph = problem.graph();
    let Some((face, open)) = face_of(problem, set) else { return Ok(None) };
    if growth(problem, set).is_some() {
        return Ok(set
            .form
            .is_ok_and(|form| form.slope.is_none())
            .then(|| graph.unknown(set.unknown)));
    }
    let rest = graph.without(
        set.relation,
        |leaf| matches!(leaf, Leaf::Unknown(_, order) if order.order_along(face.axis) > 0),
    );
    let given = graph.without(rest, |leaf| matches!(leaf, Leaf::Unknown(..) | Leaf::Nonlocal(_)));
    let far = open.origin + face.outward() * FAR[0] * open.scale;
    let relation = match (set.form, limit(problem, set, given)) {
        (Ok(Form { slope: None, data }), _) => {
            limit(problem, set, data).map(|data| graph.sub(graph.unknown(set.unknown), data))
        }
        (_, Some(_)) => Some(graph.restrict(rest, face.axis, far)),
        _ => None,
    };
    let is_met = |root| {
        graph
            .values(root, &sampling::on_site(&problem.domain, &set.site))
            .iter()
            .all(|value| value.abs() < 1e-12)
    };
    match relation {
        Some(relation) if !graph.is_given(relation) => Ok(Some(relation)),
        Some(relation) if is_met(relation) => Ok(None),
        _ => {
            let error = set.text.error("this condition at infinity makes the solution grow in a way that it does not spell out");
            Err(error.help("give the value that it tends to or grows as, such as `u = x^2/2`, or a constant slope"))
        }
    }
}

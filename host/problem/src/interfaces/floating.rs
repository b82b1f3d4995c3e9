//! Finds a separate piece of a shape on which nothing holds an unknown's value, so that any constant could be added there.

use crate::conditions::Condition;
use crate::domain::{Site, may_be_nonzero};
use crate::error::Result;
use crate::expr::{Derivative, Expr, Interval, Leaf, Program};
use crate::ids::UnknownId;
use crate::problem::Problem;

/// A box is shrunk by this share, so that a switch on one of its faces is decided.
const MARGIN: f64 = 1e-6;

impl Problem {
    /// It goes by bounds, so it refuses only what surely floats. The verdict judges a shape of one piece.
    pub(super) fn check_pieces_are_held(&self) -> Result<()> {
        let is_held_otherwise = self.modes.is_some()
            || self.data.is_some()
            || (self.domain.mesh().is_some() && self.domain.time().is_some())
            || !self.graph().nonlocals_in(&self.relations()).is_empty();
        let Some(shape) = self.domain.shape.as_ref().filter(|_| !is_held_otherwise) else {
            return Ok(());
        };
        for (unknown, name) in self.unknowns().entries() {
            if let Some(middle) = self.floating_boxes(unknown).or(self.floating_elements(unknown)) {
                let error = shape.place.error(format!(
                    "the piece round {} is free to float",
                    self.domain.describe_along(&middle, |axis| self.domain.axes[axis].is_spatial())
                ));
                return Err(error
                    .label(format!("it touches no other, and nothing on it holds the value of `{name}`"))
                    .help(format!("close the gap to the next piece, or set a condition on it that holds `{name}` itself")));
            }
        }
        Ok(())
    }

    /// A point of such a piece of a composite shape.
    fn floating_boxes(&self, unknown: UnknownId) -> Option<Vec<f64>> {
        let components = Some(self.domain.composite()?.components()).filter(|all| all.len() > 1)?;
        let inside = self.hold_on(unknown, &self.residuals);
        let holding =
            self.all_conditions().map(|set| (set, self.hold_on(unknown, &[set.mismatch])));
        let holding = Vec::from_iter(holding.filter(|found| !found.1.outputs.is_empty()));
        let is_held = |bounds: &&[Interval]| {
            may_hold(&inside, bounds)
                || holding.iter().any(|(set, hold)| {
                    self.parts_within(set, bounds).iter().any(|part| may_hold(hold, part))
                })
        };
        let floating = components.iter().find(|boxes| !boxes.iter().any(is_held))?;
        Some(floating[0].iter().map(|bounds| bounds.middle()).collect())
    }

    /// The same for a mesh.
    fn floating_elements(&self, unknown: UnknownId) -> Option<Vec<f64>> {
        let (graph, mesh) = (self.graph(), self.domain.mesh()?);
        let mut components = Some(mesh.components()).filter(|all| all.len() > 1)?;
        components.iter_mut().for_each(|elements| elements.sort_unstable());
        let factor = |root| graph.partial(root, Leaf::Unknown(unknown, Derivative::Value));
        let is_held = |elements: &&Vec<usize>| {
            let inside = || elements.iter().map(|&element| (element, None));
            let holds = |set: &Condition| {
                let faces = self.domain.mesh_border(&set.site).into_iter().flat_map(|it| &it.faces);
                let faces = faces.filter(|(element, _)| elements.binary_search(element).is_ok());
                let faces = faces.map(|&(element, face)| (element, Some(face)));
                may_be_nonzero(graph, mesh, factor(set.mismatch), faces)
            };
            self.conditions.iter().any(holds)
                || self
                    .residuals
                    .iter()
                    .any(|&it| may_be_nonzero(graph, mesh, factor(it), inside()))
        };
        let first = components.iter().find(|elements| !is_held(elements))?[0];
        Some(mesh.map(first, mesh.elements[first].figure.centre()).origin[..mesh.dimension].into())
    }

    /// The factors of an unknown's value in some relations, of the inputs and then any other leaves.
    fn hold_on(&self, unknown: UnknownId, relations: &[Expr]) -> Program {
        let graph = self.graph();
        let value = Leaf::Unknown(unknown, Derivative::Value);
        let factors = relations.iter().map(|&relation| graph.partial(relation, value));
        let factors = Vec::from_iter(factors.filter(|&factor| !graph.is_zero(factor)));
        let others = graph.leaves(&factors).into_iter().filter(|it| !matches!(it, Leaf::Input(_)));
        let mut inputs = graph.coordinates(self.domain.dimension());
        inputs.extend(others.map(|leaf| graph.leaf(leaf)));
        graph.compile(&factors, &inputs)
    }

    /// Boxes round the parts of a condition's site that lie in a box.
    fn parts_within(&self, set: &Condition, bounds: &[Interval]) -> Vec<Vec<Interval>> {
        let mut round = bounds.to_vec();
        if let Site::Point(held) = &set.site {
            held.iter().for_each(|&(axis, value)| round[axis] = Interval::of([value]));
        }
        let whole = [round];
        let boxes = self.domain.cover_of(&set.site).map_or(&whole[..], |cover| &cover.boxes);
        let shared = |other: &Vec<Interval>| {
            let each = bounds.iter().zip(other).map(|(a, b)| {
                let shared = Interval { low: a.low.max(b.low), high: a.high.min(b.high) };
                (shared.width() >= 0.0).then_some(shared)
            });
            each.collect()
        };
        boxes.iter().filter_map(shared).collect()
    }
}

fn may_hold(factors: &Program, bounds: &[Interval]) -> bool {
    let mut inputs = Vec::from_iter(bounds.iter().map(|bounds| {
        let margin = MARGIN * bounds.width();
        Interval { low: bounds.low + margin, high: bounds.high - margin }
    }));
    inputs.resize(factors.inputs, Interval::ANY);
    let slots = factors.bounds(&inputs);
    factors.outputs.iter().any(|&slot| slots[slot as usize].magnitude() != 0.0)
}

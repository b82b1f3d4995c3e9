//! `at`, `integral`, `mean` and `maximum`, as they are called.

use super::space::{Reduction, Space};
use super::{Location, Named, Scope, normal, with_normal};
use crate::domain::{Domain, Role, Site, TYPED_SLACK};
use crate::error::{Place, Result};
use crate::expr::{Expr, Leaf, Line, Sought};
use crate::format::exact;

/// Each further one multiplies the points by twenty or more.
const MOST_NESTED: usize = 4;

impl Scope {
    /// The integral over space, or over time where that is the only coordinate.
    pub(crate) fn over_domain(&self, body: Expr, domain: &Domain) -> Expr {
        let space = Space::new(self, domain, Reduction::Integral);
        match self.space().next() {
            Some(_) => space.across(None, self.graph.mul(body, self.measure())),
            None => self.graph.over_line(body, space.line(0, false, None)),
        }
    }

    pub(crate) fn over_border(&self, border: usize, body: Expr, domain: &Domain) -> Option<Expr> {
        let space = Space::new(self, domain, Reduction::Integral);
        space.border(border, self.graph.mul(body, self.measure()))
    }

    fn domain_for(&self, place: &Place) -> Result<&Domain> {
        self.domain.get().ok_or_else(|| {
            let error = place
                .error("the domain cannot depend on a nonlocal term (`integral`, `mean` or `at`)");
            error.help("write it out")
        })
    }

    /// Refuses a place along an axis that is surely outside, or that is not known before the solve.
    pub(super) fn check_place(
        &self,
        axis: Option<usize>,
        value: Expr,
        place: &Place,
    ) -> Result<()> {
        let domain = self.domain_for(place)?;
        if !self.graph.is_given(value) {
            let error = place.error("a place or a limit cannot depend on an unknown");
            return Err(error.help("use coordinates and parameters"));
        }
        self.refuse_normal(value, place)?;
        let range = axis.map(|axis| &domain.axes[axis]);
        match range.zip(self.graph.as_constant(value)) {
            Some((range, value))
                if !range.contains(value)
                    && (range.role != Role::Periodic || value.is_infinite()) =>
            {
                let [value, low, high] = [value, range.whole().low, range.whole().high].map(exact);
                let error =
                    place.error(format!("{} = {value} is outside [{low}, {high}]", range.name));
                Err(error.help("keep within the range"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn at(&self, body: Expr, location: &Location, place: &Place) -> Result<Expr> {
        let graph = &self.graph;
        let domain = self.domain_for(place)?;
        let mut held: Vec<(usize, Expr)> = Vec::new();
        for &relation in &location.relations {
            let is_new = |new: &(usize, Expr)| held.iter().all(|old| old.0 != new.0);
            let Some((axis, value)) = Location::setting(graph, relation)
                .filter(|new| is_new(new) && location.part.is_none() && location.named.is_none())
            else {
                let error = place.error("`at` gives each of some inputs one value");
                return Err(error.help(
                    "write `at(u, x = 0, y = 1)`; for a whole border, use `mean` or `integral`",
                ));
            };
            self.check_place(Some(axis), value, place)?;
            held.push((axis, value));
        }
        let fixed = |axis: usize| graph.as_constant(held.iter().find(|held| held.0 == axis)?.1);
        if let Some(shape) = domain
            .shape
            .as_ref()
            .filter(|shape| shape.axes.iter().all(|&axis| fixed(axis).is_some()))
        {
            let point = Vec::from_iter(
                (0..domain.dimension()).map(|axis| fixed(axis).unwrap_or(domain.axes[axis].low)),
            );
            if let Some(rule) = shape.broken_by(&point, TYPED_SLACK) {
                return Err(place
                    .error(format!("this point is outside {rule}"))
                    .help("choose one in the shape, or on its border"));
            }
        }
        let mut faces = domain.faces().filter(|&face| {
            domain.axes[face.axis].is_spatial() && fixed(face.axis) == Some(domain.position(face))
        });
        let outward = faces
            .next()
            .filter(|_| faces.next().is_none())
            .and_then(|face| normal(self, &Site::Face(face), domain));
        let body = self.refuse_normal(with_normal(self, body, outward.as_deref()), place)?;
        Ok(graph.at(body, held))
    }

    pub(crate) fn along_line(
        &self,
        body: Expr,
        variable: Leaf,
        limits: [Expr; 2],
        place: &Place,
    ) -> Result<Expr> {
        let graph = &self.graph;
        let domain = self.domain_for(place)?;
        refuse_across_a_mesh(domain, variable, place)?;
        let axis = if let Leaf::Input(axis) = variable { Some(axis) } else { None };
        limits.iter().try_for_each(|&limit| self.check_place(axis, limit, place))?;
        let holds_unknowns = !graph.derivatives_in(&[body]).is_empty();
        if axis.is_none() && holds_unknowns && graph.nonlocals_in(&[body]).is_empty() {
            let error =
                place.error("the unknown in this integral is not taken at the integral's variable");
            return Err(error.help(format!(
                "write it as in `integral(at(u, {} = s), s, 0, 1)`; or, if that is meant, move the unknown out of the integral",
                self.input_name(domain.time().unwrap_or(0))
            )));
        }
        let is_clipped = axis.is_some_and(|axis| domain.is_shaped(axis));
        let clipped_by = (0..domain.dimension()).filter(|&it| is_clipped && domain.is_shaped(it));
        let line = Line { variable, limits, clipped_by: clipped_by.collect(), level: None };
        self.within_limits(graph.over_line(self.refuse_normal(body, place)?, line), place)
    }

    /// Along the whole range of one input.
    pub(crate) fn scan(
        &self,
        body: Expr,
        axis: usize,
        sought: Sought,
        place: &Place,
    ) -> Result<Expr> {
        let domain = self.domain_for(place)?;
        refuse_across_a_mesh(domain, Leaf::Input(axis), place)?;
        let space = Space::new(self, domain, Reduction::Largest);
        let line = space.line(axis, domain.is_shaped(axis), None);
        Ok(self.graph.scan(self.refuse_normal(body, place)?, line, sought))
    }

    fn within_limits(&self, integral: Expr, place: &Place) -> Result<Expr> {
        if self.graph.nesting(integral) > MOST_NESTED {
            let error = place
                .error(format!("this integrates along more than {MOST_NESTED} variables at once"));
            return Err(error.help("fix some of them with `at`"));
        }
        Ok(integral)
    }

    /// Over all of space, or over a location in it.
    pub(crate) fn over_space(
        &self,
        reduction: Reduction,
        body: Expr,
        location: Option<&Location>,
        place: &Place,
    ) -> Result<Expr> {
        let domain = self.domain_for(place)?;
        if self.space().next().is_none() {
            return Err(match reduction {
                Reduction::Integral => place
                    .error("there is no space to integrate over")
                    .help("give the variable and the limits, as in `integral(u, t, 0, t)`"),
                Reduction::Largest => place
                    .error("there is no space to search")
                    .help("for the largest value in time, write `maximum(E, t)`"),
            });
        }
        let space = Space::new(self, domain, reduction);
        let reduced = space.reduced(body, location, place)?;
        if let Some(Location { named: Some((Named::Contact(_), _)), .. }) = location {
            self.over_contacts.borrow_mut().push(reduced);
        }
        self.within_limits(reduced, place)
    }

    /// Whether any part of an expression is taken over a contact.
    pub fn reads_a_contact(&self, root: Expr) -> bool {
        let terms =
            |roots: &[Expr]| self.graph.nonlocals_in(roots).into_iter().map(|(leaf, _)| leaf);
        let over_contacts = Vec::from_iter(terms(&self.over_contacts.borrow()));
        terms(&self.graph.with_bodies(&[root])).any(|term| over_contacts.contains(&term))
    }
}

fn refuse_across_a_mesh(domain: &Domain, variable: Leaf, place: &Place) -> Result<()> {
    let is_along_no_space =
        matches!(variable, Leaf::Input(axis) if !domain.axes[axis].is_spatial());
    if domain.mesh().is_none() || is_along_no_space {
        return Ok(());
    }
    let error =
        place.error("on a mesh, this can go along one variable only if that is time or a range");
    Err(error
        .help("take it over a region, a named surface or a plane, as in `integral(E, z = 0.01)`"))
}

//! `at`, `integral` and `mean`, as points and nested lines of the domain.

use hcpinn_core::Unary;

use super::sites::falling_along;
use super::{Location, Scope, named_by, normal, with_normal};
use crate::domain::{BorderKind, Domain, Face, Normal, Role, Site, TYPED_SLACK};
use crate::error::{Error, Place, Result};
use crate::expr::{Derivative, Expr, Leaf, Line};
use crate::format::exact;

/// Each further one multiplies the points by twenty or more.
const MOST_NESTED: usize = 4;

impl Scope {
    /// The integral over space, or over time where that is the only coordinate.
    pub(crate) fn over_domain(&self, body: Expr, domain: &Domain) -> Expr {
        let region = Region { scope: self, domain };
        match self.space().next() {
            Some(_) => region.without(None, self.graph.mul(body, self.measure()), true),
            None => self.graph.over_line(body, region.line(0, false, None)),
        }
    }

    fn domain_for(&self, place: &Place) -> Result<&Domain> {
        self.domain.get().ok_or_else(|| {
            let error = place
                .error("the domain cannot depend on a nonlocal term (`integral`, `mean` or `at`)");
            error.help("write it out")
        })
    }

    /// Refuses a place along an axis that is surely outside, or that is not known before the solve.
    fn check_place(&self, axis: Option<usize>, value: Expr, place: &Place) -> Result<()> {
        let domain = self.domain_for(place)?;
        if !self.graph.is_given(value) {
            let error = place.error("a place or a limit cannot depend on an unknown");
            return Err(error.help("use coordinates and parameters"));
        }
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
                .filter(|new| is_new(new) && location.part.is_none())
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
        let line = Line { variable, limits, clipped_by: clip(domain, is_clipped), level: None };
        self.within_limits(graph.over_line(self.refuse_normal(body, place)?, line), place)
    }

    fn within_limits(&self, integral: Expr, place: &Place) -> Result<Expr> {
        if self.graph.nesting(integral) > MOST_NESTED {
            let error = place
                .error(format!("this integrates along more than {MOST_NESTED} variables at once"));
            return Err(error.help("fix some of them with `at`"));
        }
        Ok(integral)
    }

    /// Over all of space, or over a surface in it.
    pub(crate) fn over_space(
        &self,
        body: Expr,
        location: Option<&Location>,
        place: &Place,
    ) -> Result<Expr> {
        let graph = &self.graph;
        let domain = self.domain_for(place)?;
        if self.space().next().is_none() {
            let error = place.error("there is no space to integrate over");
            return Err(
                error.help("give the variable and the limits, as in `integral(u, t, 0, t)`")
            );
        }
        let region = Region { scope: self, domain };
        let body = graph.mul(body, self.measure());
        let Some(Location { relations, part }) = location else {
            return self.within_limits(
                region.without(None, self.refuse_normal(body, place)?, true),
                place,
            );
        };
        let body = part.map_or(body, |part| graph.gate(part, body));
        let [relation] = relations[..] else { return Err(no_surface(place)) };
        let borders =
            Vec::from_iter(named_by(relation, graph, domain).into_iter().filter_map(|site| {
                if let Site::Border(border) = site { Some(border) } else { None }
            }));
        let setting = Location::setting(graph, relation).filter(|&(axis, value)| {
            graph.is_given(value)
                && self.space().chain([axis]).all(|other| !graph.varies_along(value, other))
        });
        let level = graph.sub(relation.1, relation.0);
        let integral = match setting {
            _ if !borders.is_empty() => {
                graph.sum(borders.into_iter().map(|border| region.border(border, body)))
            }
            Some((axis, value)) if domain.axes[axis].is_spatial() => {
                self.check_place(Some(axis), value, place)?;
                let low = Face { axis, is_high: false };
                let is_low = named_by(relation, graph, domain).contains(&Site::Face(low));
                let outward = normal(self, &Site::Face(Face { axis, is_high: !is_low }), domain);
                region.plane(axis, value, with_normal(self, body, outward.as_deref()))
            }
            Some((axis, value)) => {
                self.check_place(Some(axis), value, place)?;
                graph.at(
                    region.without(None, self.refuse_normal(body, place)?, true),
                    vec![(axis, value)],
                )
            }
            None if graph.is_known(level)
                && self.space().any(|axis| graph.varies_along(level, axis)) =>
            {
                region.surface(level, body)
            }
            None => return Err(no_surface(place)),
        };
        self.within_limits(integral, place)
    }
}

fn clip(domain: &Domain, is_clipped: bool) -> Vec<usize> {
    (0..domain.dimension()).filter(|&axis| is_clipped && domain.is_shaped(axis)).collect()
}

fn no_surface(place: &Place) -> Error {
    place.error("this does not name a face, a border or a surface").help(
        "write `integral(E, x = 0)`, `integral(E, y = 0, x < 0.5)` or `integral(E, x^2 + y^2 = 1)`; for a point, use `at`",
    )
}

struct Region<'a> {
    scope: &'a Scope,
    domain: &'a Domain,
}

impl Region<'_> {
    fn line(&self, axis: usize, is_clipped: bool, level: Option<Expr>) -> Line {
        let whole = self.domain.axes[axis].whole();
        let limits = [whole.low, whole.high].map(|end| self.scope.graph.constant(end));
        Line {
            variable: Leaf::Input(axis),
            limits,
            clipped_by: clip(self.domain, is_clipped),
            level,
        }
    }

    /// Along each axis of space but one. Only the innermost line can tell what is in the shape.
    fn without(&self, left_out: Option<usize>, body: Expr, is_clipped: bool) -> Expr {
        let axes = self.scope.space().filter(|&axis| Some(axis) != left_out).enumerate();
        axes.fold(body, |inner, (depth, axis)| {
            self.scope.graph.over_line(inner, self.line(axis, is_clipped && depth == 0, None))
        })
    }

    fn plane(&self, axis: usize, value: Expr, body: Expr) -> Expr {
        let graph = &self.scope.graph;
        let across = self.without(Some(axis), graph.div(body, self.scope.step_length(axis)), true);
        graph.at(across, vec![(axis, value)])
    }

    fn border(&self, index: usize, body: Expr) -> Expr {
        let graph = &self.scope.graph;
        let Some(shape) = &self.domain.shape else { return graph.constant(0.0) };
        let level = shape.borders[index].level();
        let (BorderKind::Edge(edge), Some(polygon)) = (shape.borders[index].kind, &shape.polygon)
        else {
            return self.surface(level, body);
        };
        let [from, to] = polygon.edge(edge);
        let between = |axis: usize| {
            let beyond = |end: [f64; 2]| graph.shift(-end[axis], graph.input(axis));
            graph.is_positive(graph.neg(graph.mul(beyond(from), beyond(to))))
        };
        match (0..2).find(|&axis| from[axis] == to[axis]) {
            Some(axis) => {
                let body = with_normal(
                    self.scope,
                    body,
                    Some(&falling_along(self.scope, level, self.domain)),
                );
                self.plane(axis, graph.constant(from[axis]), graph.gate(between(1 - axis), body))
            }
            None => self.surface(level, graph.gate(between(0), body)),
        }
    }

    /// The lines along each axis find the surface, and count by the square of its normal's part along them.
    fn surface(&self, level: Expr, body: Expr) -> Expr {
        let Self { scope, domain } = *self;
        let graph = &scope.graph;
        let outward: &Normal = &falling_along(scope, level, domain);
        let slope = |axis| graph.derivative(level, Derivative::First(axis));
        let scaled = |axis: usize| graph.scale(domain.axes[axis].length(), slope(axis));
        let steepness = graph.sqrt(graph.sum_of_squares(
            scope.space().map(|axis| graph.div(slope(axis), scope.step_length(axis))),
        ));
        let shared = graph.div(
            graph.mul(with_normal(scope, body, Some(outward)), steepness),
            graph.sum_of_squares(scope.space().map(scaled)),
        );
        graph.sum(scope.space().filter(|&axis| graph.varies_along(level, axis)).map(|axis| {
            let share =
                graph.scale(domain.axes[axis].length(), graph.unary(Unary::Abs, scaled(axis)));
            let crossings =
                graph.over_line(graph.mul(share, shared), self.line(axis, true, Some(level)));
            self.without(Some(axis), crossings, false)
        }))
    }
}

//! Integrals and maxima over space, a part of it, or a surface: as points, nested lines and searches of the domain.

use hcpinn_core::{Binary, Unary};

use super::mesh::MeshSpace;
use super::sites::{falling_along, nearest_plane};
use super::small_box::small_box;
use super::{Location, Named, Scope, named_by, normal, with_normal};
use crate::domain::{
    Axis, BorderKind, Domain, Face, Facet, Regions, Set, Side, Site, Surfaces, sampling,
};
use crate::error::{Error, Place, Result};
use crate::expr::{Derivative, Expr, Graph, Interval, Leaf, Line, MeshPlace, Node, Search};

/// A search would miss a surface that lies in the faces of tiles, so it keeps this far from one that may, beside the box.
const CLEAR_OF_TILES: f64 = 3e-9;
/// A level is zero under this share of its median size.
const NEAR_ZERO: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reduction {
    Integral,
    Largest,
}

#[derive(Clone, Copy)]
pub(super) struct Space<'a> {
    pub scope: &'a Scope,
    pub domain: &'a Domain,
    pub reduction: Reduction,
    /// A box of the inputs outside which there is nothing to find.
    within: Option<&'a [Interval]>,
}

fn no_surface(place: &Place) -> Error {
    place.error("this does not name a face, a border or a surface").help(
        "write `integral(E, x = 0)`, `integral(E, y = 0, x < 0.5)` or `integral(E, x^2 + y^2 = 1)`; for a point, use `at`",
    )
}

impl<'a> Space<'a> {
    pub fn new(scope: &'a Scope, domain: &'a Domain, reduction: Reduction) -> Self {
        Self { scope, domain, reduction, within: None }
    }

    fn graph(&self) -> &Graph {
        &self.scope.graph
    }

    fn of_mesh(&self) -> Option<MeshSpace<'_>> {
        let Self { scope, domain, reduction, .. } = *self;
        Some(MeshSpace {
            scope,
            domain,
            mesh: domain.mesh()?,
            is_search: reduction == Reduction::Largest,
        })
    }

    /// Over all of space, or over a location in it.
    pub fn reduced(&self, body: Expr, location: Option<&Location>, place: &Place) -> Result<Expr> {
        let Self { scope, domain, .. } = *self;
        let graph = self.graph();
        let mut body = body;
        if self.reduction == Reduction::Integral {
            body = graph.mul(body, scope.measure());
        }
        let part = location.and_then(|location| location.part);
        scope.named_levels.borrow_mut().extend(graph.switches(part.as_slice()));
        let body = part.map_or(body, |part| self.only_where(part, body));
        let relations = location.map_or(&[][..], |location| &location.relations);
        let named = location.and_then(|location| location.named.as_ref());
        if !matches!(named, Some((Named::Contact(_), _))) {
            scope.refuse_jump(body, place)?;
        }
        if let Some(space) = self.of_mesh() {
            return space.reduced(body, location, place);
        }
        match (relations, named.zip(scope.regions.get())) {
            ([], None) => {
                part.into_iter().try_for_each(|part| self.refuse_nowhere(part, place))?;
                Ok(self.across(None, scope.refuse_normal(body, place)?))
            }
            (&[relation], None) => self.where_equal(relation, body, part, place),
            ([] | [_], Some(((_, facets), regions))) => {
                let is_named = |facet: &&Facet| {
                    relations.iter().all(|&relation| facet.lies_in(relation, scope, domain))
                };
                let each = facets.iter().filter(is_named);
                self.joined(each.map(|facet| self.facet(&regions.surfaces, facet, body)))
                    .ok_or_else(|| no_surface(place))
            }
            _ => Err(no_surface(place)),
        }
    }

    /// It goes by bounds, so it refuses only what is surely empty.
    fn refuse_nowhere(&self, part: Expr, place: &Place) -> Result<()> {
        let Self { domain, .. } = *self;
        let graph = self.graph();
        if !graph.leaves(&[part]).iter().all(|leaf| matches!(leaf, Leaf::Input(_))) {
            return Ok(());
        }
        let program = graph.compile(&[part], &graph.coordinates(domain.dimension()));
        let whole = Vec::from_iter(domain.axes.iter().map(Axis::whole));
        if program.bounds(&whole)[program.outputs[0] as usize].high > 0.0 {
            return Ok(());
        }
        let error = place.error("this is over a part that is nowhere");
        Err(error.help("check the inequalities against the ranges under [domain]"))
    }

    /// Elsewhere, it takes no part in the result.
    fn only_where(&self, condition: Expr, body: Expr) -> Expr {
        let graph = self.graph();
        match self.reduction {
            Reduction::Integral => graph.gate(condition, body),
            Reduction::Largest => graph.choose(condition, body, graph.constant(f64::NEG_INFINITY)),
        }
    }

    fn joined(&self, pieces: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        pieces.into_iter().reduce(|a, b| match self.reduction {
            Reduction::Integral => self.graph().add(a, b),
            Reduction::Largest => self.graph().max(a, b),
        })
    }

    /// Where the two sides of a relation are equal.
    fn where_equal(
        &self,
        relation: (Expr, Expr),
        body: Expr,
        part: Option<Expr>,
        place: &Place,
    ) -> Result<Expr> {
        let Self { scope, domain, .. } = *self;
        let graph = self.graph();
        let relation = self.solved_for_its_coordinate(relation);
        let position = Location::position(graph, relation);
        if let Some((regions, surface)) = scope
            .regions
            .get()
            .and_then(|regions| Some((regions, nearest_plane(&regions.surfaces, position?)?)))
        {
            return Ok(self.section(regions, surface, body, part));
        }
        let sites = named_by(relation, graph, domain);
        let setting = Location::setting(graph, relation).filter(|&(axis, value)| {
            graph.is_given(value)
                && scope.space().chain([axis]).all(|other| !graph.varies_along(value, other))
        });
        let level = graph.sub(relation.1, relation.0);
        scope.named_levels.borrow_mut().push(level);
        let borders = sites.iter().filter_map(|site| match *site {
            Site::Border(border) => self.border(border, body),
            _ => None,
        });
        if let Some(over_borders) = self.joined(borders) {
            return Ok(over_borders);
        }
        setting.into_iter().try_for_each(|(axis, at)| scope.check_place(Some(axis), at, place))?;
        match setting {
            Some((axis, value)) if domain.axes[axis].is_spatial() => {
                let is_low = sites.contains(&Site::Face(Face { axis, is_high: false }));
                let outward = normal(scope, &Site::Face(Face { axis, is_high: !is_low }), domain);
                let body = with_normal(scope, body, outward.as_deref());
                let below =
                    position.zip(part).and_then(|(at, part)| self.only_below(at, part, body));
                Ok(self
                    .joined(below.into_iter().chain([self.plane(axis, value, body)]))
                    .unwrap_or(body))
            }
            Some((axis, value)) => {
                Ok(graph
                    .at(self.across(None, scope.refuse_normal(body, place)?), vec![(axis, value)]))
            }
            None if graph.is_known(level)
                && scope.space().any(|it| graph.varies_along(level, it)) =>
            {
                Ok(self.surface(level, body))
            }
            None => Err(no_surface(place)),
        }
    }

    /// `x/a + 1 = 0` as `x = -a`. Inside the box, the order of its sides says where the normal points, so `a - x = 0` stays there.
    fn solved_for_its_coordinate(&self, relation: (Expr, Expr)) -> (Expr, Expr) {
        let graph = self.graph();
        let level = graph.sub(relation.0, relation.1);
        let plane = graph.plane_of(level).filter(|_| Location::setting(graph, relation).is_none());
        let Some((axis, at)) = plane else { return relation };
        let range = &self.domain.axes[axis];
        let end = [range.low, range.high].into_iter().find(|end| (end - at).abs() <= range.slack());
        let grows = graph.as_constant(graph.partial(level, Leaf::Input(axis))) > Some(0.0);
        let place = end.or((grows && range.contains(at)).then_some(at));
        place.map_or(relation, |place| (graph.input(axis), graph.constant(place)))
    }

    /// A plane is read from above. If a part ends in it, this is what that has only below.
    fn only_below(&self, (axis, at): (usize, f64), part: Expr, body: Expr) -> Option<Expr> {
        let (graph, range) = (self.graph(), &self.domain.axes[axis]);
        let mut planes = graph.jumps_in(&[part]).into_iter().filter_map(|it| graph.plane_of(it));
        let ends_here =
            planes.any(|plane| plane.0 == axis && (plane.1 - at).abs() <= range.slack());
        let [below, above] = [-4.0, 4.0].map(|steps| at + steps * range.slack());
        (ends_here && range.low < below && above < range.high).then(|| {
            let left = self.only_where(graph.not(graph.restrict(part, axis, above)), body);
            self.plane(axis, graph.constant(below), left)
        })
    }

    /// All that the solid has of a plane in which regions end. It is read from below, or else from above.
    fn section(&self, regions: &Regions, surface: usize, body: Expr, part: Option<Expr>) -> Expr {
        let (graph, surfaces) = (self.graph(), &regions.surfaces);
        let [above, below] = Side::both(surface).map(|side| Facet {
            side,
            extent: surfaces.facing(&regions.solid, &Set::EVERYTHING, side),
        });
        let has_part = surfaces.on_side(graph, part.unwrap_or(graph.constant(1.0)), below.side);
        let is_read_below = graph.gate(surfaces.indicator(graph, &below.extent), has_part);
        let left = self.only_where(graph.not(is_read_below), body);
        let both = [self.facet(surfaces, &below, body), self.facet(surfaces, &above, left)];
        self.joined(both).unwrap_or(body)
    }

    pub fn line(&self, axis: usize, is_clipped: bool, level: Option<Expr>) -> Line {
        let whole = self.within.map_or(self.domain.axes[axis].whole(), |spans| spans[axis]);
        let limits = [whole.low, whole.high].map(|end| self.graph().constant(end));
        let shaped =
            (0..self.domain.dimension()).filter(|&it| is_clipped && self.domain.is_shaped(it));
        Line { variable: Leaf::Input(axis), limits, clipped_by: shaped.collect(), level }
    }

    fn search(&self, left_out: Option<usize>, level: Option<Expr>, body: Expr) -> Expr {
        let axes = self.scope.space().filter(|&axis| Some(axis) != left_out);
        let lines = Vec::from_iter(axes.map(|axis| self.line(axis, true, level)));
        self.graph().largest(body, Search { lines })
    }

    /// Within the shape, along each axis of space but one.
    pub fn across(&self, left_out: Option<usize>, body: Expr) -> Expr {
        if let Some(space) = self.of_mesh() {
            return space.over(MeshPlace::Volume, body);
        }
        match self.reduction {
            Reduction::Integral => self.lines_without(left_out, body, true),
            Reduction::Largest => self.search(left_out, None, body),
        }
    }

    /// Only the innermost line can tell what is in the shape.
    fn lines_without(&self, left_out: Option<usize>, body: Expr, is_clipped: bool) -> Expr {
        let axes = self.scope.space().filter(|&axis| Some(axis) != left_out).enumerate();
        axes.fold(body, |inner, (depth, axis)| {
            self.graph().over_line(inner, self.line(axis, is_clipped && depth == 0, None))
        })
    }

    fn plane(&self, axis: usize, value: Expr, body: Expr) -> Expr {
        let graph = self.graph();
        let body = match self.reduction {
            Reduction::Integral => graph.div(body, self.scope.step_length(axis)),
            Reduction::Largest => body,
        };
        graph.at(self.across(Some(axis), body), vec![(axis, value)])
    }

    pub fn border(&self, index: usize, body: Expr) -> Option<Expr> {
        let Self { scope, domain, .. } = *self;
        let graph = self.graph();
        if let Some(space) = self.of_mesh() {
            return Some(space.over_faces(space.mesh.borders[index].faces.clone(), body));
        }
        let shape = domain.shape.as_ref()?;
        let border = &shape.borders[index];
        if let Some((composite, bounding)) = shape.composite.as_ref().zip(border.bounding.as_ref())
        {
            let facet = Facet { side: bounding.side, extent: bounding.extent.clone() };
            return Some(self.facet(&composite.surfaces, &facet, body));
        }
        let level = border.level();
        let (BorderKind::Edge(edge), Some(polygon)) = (border.kind, &shape.polygon) else {
            return Some(self.surface(level, body));
        };
        let [from, to] = polygon.edge(edge);
        let between = |axis: usize| {
            let beyond = |end: [f64; 2]| graph.shift(-end[axis], graph.input(axis));
            graph.is_positive(graph.neg(graph.mul(beyond(from), beyond(to))))
        };
        Some(match (0..2).find(|&axis| from[axis] == to[axis]) {
            Some(axis) => {
                let body = with_normal(scope, body, Some(&falling_along(scope, level, domain)));
                self.plane(
                    axis,
                    graph.constant(from[axis]),
                    self.only_where(between(1 - axis), body),
                )
            }
            None => self.surface(level, self.only_where(between(0), body)),
        })
    }

    /// Taken just clear of the surface, so that everything is read on the facet's side. A jump reads the other side too.
    fn facet(&self, surfaces: &Surfaces, facet: &Facet, body: Expr) -> Expr {
        let Self { scope, domain, .. } = *self;
        let graph = self.graph();
        let Facet { side, extent } = facet;
        let body = graph.substitute(surfaces.on_side(graph, body, *side), |leaf| {
            let Leaf::Jump(unknown) = leaf else { return None };
            let beyond = graph.at(graph.unknown(unknown), self.mirrored(surfaces, *side));
            Some(graph.sub(graph.unknown(unknown), beyond))
        });
        let body = self.only_where(surfaces.indicator(graph, extent), body);
        let offset = surfaces.offset(side.surface);
        match surfaces.list[side.surface].plane {
            Some((axis, at)) => {
                let face = Site::Face(Face { axis, is_high: !side.is_positive });
                let body = with_normal(scope, body, normal(scope, &face, domain).as_deref());
                self.plane(axis, graph.constant(at + side.sign() * offset), body)
            }
            None => self.surface(graph.shift(-offset, surfaces.level(graph, *side)), body),
        }
    }

    /// From a point just clear of a surface on one side, the point just clear of it on the other.
    fn mirrored(&self, surfaces: &Surfaces, side: Side) -> Vec<(usize, Expr)> {
        let graph = self.graph();
        let offset = surfaces.offset(side.surface);
        if let Some((axis, at)) = surfaces.list[side.surface].plane {
            return vec![(axis, graph.constant(at - side.sign() * offset))];
        }
        let level = surfaces.level(graph, side);
        let scaled = |axis: usize, root| graph.scale(self.domain.axes[axis].length(), root);
        let slope = |axis| scaled(axis, graph.derivative(level, Derivative::First(axis)));
        let step = graph
            .div(graph.constant(2.0 * offset), graph.sum_of_squares(self.scope.space().map(slope)));
        let moved =
            |axis| (axis, graph.sub(graph.input(axis), graph.mul(step, scaled(axis, slope(axis)))));
        self.scope.space().filter(|&axis| graph.varies_along(level, axis)).map(moved).collect()
    }

    fn surface(&self, level: Expr, body: Expr) -> Expr {
        let within = small_box(self.graph(), self.domain, level);
        Space { within: Some(&within), ..*self }
            .surface_in_its_box(level, self.only_at_zeros(level, body))
    }

    /// A level also changes its sign at a pole, and across the cut of `atan2`.
    fn only_at_zeros(&self, level: Expr, body: Expr) -> Expr {
        let graph = self.graph();
        let may_leap = |part| match graph.node(part) {
            Node::Binary(Binary::Divide, _, divisor) => graph.as_constant(divisor).is_none(),
            Node::Binary(Binary::Atan2, ..) | Node::Unary(Unary::Tan, _) => true,
            _ => false,
        };
        if !graph.is_known(level) || !graph.walk(&[level]).into_iter().any(may_leap) {
            return body;
        }
        let mut sizes = graph.values(graph.mul(level, level), &sampling::held_out(self.domain, 64));
        sizes.sort_by(f64::total_cmp);
        let room = graph.shift(
            NEAR_ZERO * NEAR_ZERO * sizes[sizes.len() / 2],
            graph.neg(graph.mul(level, level)),
        );
        self.only_where(graph.is_positive(room), body)
    }

    /// For an integral, the lines along each axis find the surface, and count by the square of its normal's part along them.
    fn surface_in_its_box(&self, level: Expr, body: Expr) -> Expr {
        let Self { scope, domain, .. } = *self;
        let graph = self.graph();
        let outward = falling_along(scope, level, domain);
        let is_a_search = self.reduction == Reduction::Largest;
        let varying = Vec::from_iter(scope.space().filter(|&axis| graph.varies_along(level, axis)));
        if let Some((axis, at)) =
            graph.plane_of(level).filter(|_| is_a_search || scope.space().count() > 2)
            && varying == [axis]
        {
            return self.plane(axis, graph.constant(at), with_normal(scope, body, Some(&outward)));
        } else if is_a_search {
            let may_be_flat = varying.len() == 1 || !graph.switches(&[level]).is_empty();
            let offset = if may_be_flat { CLEAR_OF_TILES } else { 0.0 };
            let level = graph.sub(level, graph.scale(offset, domain.steepness(graph, level)));
            return self.search(None, Some(level), with_normal(scope, body, Some(&outward)));
        }
        let slope = |axis| graph.derivative(level, Derivative::First(axis));
        let scaled = |axis: usize| graph.scale(domain.axes[axis].length(), slope(axis));
        let steepness = graph.sqrt(graph.sum_of_squares(
            scope.space().map(|axis| graph.div(slope(axis), scope.step_length(axis))),
        ));
        let shared = graph.div(
            graph.mul(with_normal(scope, body, Some(&outward)), steepness),
            graph.sum_of_squares(scope.space().map(scaled)),
        );
        graph.sum(varying.into_iter().map(|axis| {
            let share =
                graph.scale(domain.axes[axis].length(), graph.unary(Unary::Abs, scaled(axis)));
            let crossings =
                graph.over_line(graph.mul(share, shared), self.line(axis, true, Some(level)));
            self.lines_without(Some(axis), crossings, false)
        }))
    }
}

//! Reads what cuts a shape from the box: `inside`, `polygon`, and the voids among the regions.

use super::sets::{Kink, level_of, read_inside};
use crate::document::{Table, Value};
use crate::domain::{
    Border, BorderKind, Composite, Domain, Level, Polygon, Regions, Set, Shape, TOUCHING, sampling,
};
use crate::error::{Error, Place, Result, Text};
use crate::expr::Graph;
use crate::scope::{Clause, Scope};

const MOST_CURVES: usize = 64;
/// How many points of the box look for the shape, and how many of them must find it.
const PROBES: usize = 1 << 14;
/// A ball of twelve coordinates fills a 3,000th of its box, so with many coordinates there are this many times more.
const MORE_PROBES: usize = 16;
const FEWEST_INSIDE: usize = 16;
const MOST_VERTICES: usize = 100;

/// The regions come with any shape that is more than all its inequalities holding at once.
pub(super) fn read(
    top: Table,
    scope: &Scope,
    the_box: &Domain,
) -> Result<(Option<Shape>, Option<Regions>)> {
    if let Some((shape, regions)) = super::mesh::read(top, scope, the_box)? {
        return Ok((Some(shape), Some(regions)));
    }
    let graph = &scope.graph;
    let table = top.table("domain")?;
    let polygon = table.read("polygon", |value| read_polygon(value, scope, the_box))?;
    let kept =
        table.read("inside", |value| read_inside(value, scope, the_box))?.unwrap_or_default();
    let key = table.get("inside").or(table.get("polygon")).map(|key| &key.place);
    let is_smooth = |clause: &Clause| matches!(clause, Clause::Less(sides) if Kink::outermost(graph, level_of(graph, sides)).is_none());
    if top.table("regions")?.0.is_empty()
        && kept.iter().flat_map(|entry| entry.1.conjuncts()).all(is_smooth)
    {
        let shape = key.map(|key| Shape::intersection(polygon, &kept, key, graph, the_box));
        return Ok((shape.transpose()?.flatten(), None));
    }
    let regions = Regions::read(top, &kept, polygon, scope, the_box)?;
    let void = regions.list.iter().find(|region| region.is_void).map(|void| &void.name.place);
    let shape = void.or(key).map(|key| Shape::of_solid(&regions, key, graph, the_box));
    Ok((shape.transpose()?.flatten(), Some(regions)))
}

impl Shape {
    /// The polygon alone.
    fn of_polygon(polygon: Option<Polygon>, key: &Place, graph: &Graph, the_box: &Domain) -> Self {
        let edges = polygon.iter().flat_map(|polygon| {
            (0..polygon.vertices.len()).map(|edge| Border {
                name: polygon.describe_edge(edge),
                kind: BorderKind::Edge(edge),
                level: Level::new(graph, polygon.line(graph, edge), the_box),
                bounding: None,
            })
        });
        Self {
            axes: Vec::new(),
            borders: edges.collect(),
            polygon,
            curves: Vec::new(),
            composite: None,
            mesh: None,
            faces: Vec::new(),
            filled: 1.0,
            place: key.clone(),
        }
    }

    fn intersection(
        polygon: Option<Polygon>,
        kept: &[(Text, Clause)],
        key: &Place,
        graph: &Graph,
        the_box: &Domain,
    ) -> Result<Option<Self>> {
        let mut curves = Vec::new();
        for (text, clause) in kept {
            for sides in clause.comparisons() {
                if curves.len() == MOST_CURVES {
                    return Err(text
                        .error(format!("a shape has at most {MOST_CURVES} inequalities"))
                        .help("give straight sides as a `polygon`, and holes as voids under [regions]"));
                }
                curves.push((text, sides, Level::new(graph, level_of(graph, sides), the_box)));
            }
        }
        let mut shape = Self::of_polygon(polygon, key, graph, the_box);
        for (index, (text, sides, level)) in curves.into_iter().enumerate() {
            shape.curves.push((text.value.trim().to_owned(), level.clone()));
            let name = sides.equation.clone();
            shape.borders.push(Border {
                name,
                kind: BorderKind::Curve(index),
                level,
                bounding: None,
            });
        }
        if shape.borders.is_empty() {
            return Ok(None);
        }
        shape.add_axes_of_borders(graph, the_box);
        let times = if the_box.has_many_coordinates() { MORE_PROBES } else { 1 };
        let probes = sampling::in_box(the_box, times * PROBES);
        let found = shape.depths(&probes).into_iter().filter(|&depth| depth > TOUCHING).count();
        shape.filled = filled(found, probes.count(), key)?;
        shape.keep_what_bounds(the_box, &probes.first(PROBES / 8));
        Ok(Some(shape))
    }

    fn of_solid(
        regions: &Regions,
        key: &Place,
        graph: &Graph,
        the_box: &Domain,
    ) -> Result<Option<Self>> {
        let surfaces = &regions.surfaces;
        if regions.solid == Set::EVERYTHING && surfaces.polygon.is_none() {
            return Ok(None);
        }
        let composite = Composite::new(surfaces.clone(), regions.solid.clone(), the_box);
        let mut shape = Self::of_polygon(surfaces.polygon.clone(), key, graph, the_box);
        let found = composite.volume.probed(surfaces, PROBES / 4).count();
        shape.filled = composite.volume.share() * filled(4 * found, PROBES, key)?;
        shape.axes = composite.volume.axes.clone();
        shape.add_axes_of_borders(graph, the_box);
        shape.faces = composite.faces.iter().map(|kept| kept.0).collect();
        let borders = composite.borders(graph, the_box);
        shape.composite = Some(composite);
        shape.keep_edges_that_bound(the_box, &sampling::in_box(the_box, PROBES / 8));
        shape.borders.extend(borders);
        Ok(Some(shape))
    }

    fn add_axes_of_borders(&mut self, graph: &Graph, the_box: &Domain) {
        let varies = |axis: &usize| {
            self.axes.contains(axis)
                || self.borders.iter().any(|border| graph.varies_along(border.level(), *axis))
        };
        self.axes = (0..the_box.dimension()).filter(varies).collect();
    }
}

/// The share of the probes that found the shape.
fn filled(found: usize, probes: usize, key: &Place) -> Result<f64> {
    if found < FEWEST_INSIDE {
        let error =
            key.error(if found == 0 { "the shape is empty" } else { "the shape is almost empty" });
        return Err(error.label(if probes > PROBES { "less than a 16,000th of the box is inside it" } else { "less than a thousandth of the box is inside it" })
            .help("every inequality must hold at once: check their signs, and fit the ranges closely round the shape"));
    }
    Ok(found as f64 / probes as f64)
}

fn read_polygon(value: &Value, scope: &Scope, the_box: &Domain) -> Result<Polygon> {
    let [first, second, ..] = &the_box.axes[..] else { return Err(needs_two(value)) };
    if !(first.is_spatial() && second.is_spatial()) {
        return Err(needs_two(value));
    }
    if value.one_or_many().len() > MOST_VERTICES {
        let error = value.error(format!("a polygon has at most {MOST_VERTICES} vertices"));
        return Err(error.help("give a curved side as an inequality in `inside`"));
    }
    let read_vertex = |vertex: &Value| {
        let [x, y] = vertex.one_or_many() else {
            return Err(
                vertex.expected("a list of vertices, each with two numbers", Polygon::EXAMPLE)
            );
        };
        let found = [x.constant(scope)?, y.constant(scope)?];
        match the_box.describe_outside(&found) {
            Some(how) => Err(vertex
                .error("this vertex lies outside the box")
                .label(how)
                .help("widen that range")),
            None => Ok(found),
        }
    };
    let vertices = value.one_or_many().iter().map(read_vertex).collect::<Result<_>>()?;
    Polygon::new(vertices, libm::hypot(first.length(), second.length()), &value.place)
}

fn needs_two(value: &Value) -> Error {
    value
        .error("a polygon lies in the first two coordinates, which must be spatial")
        .help("list `x` and `y` first under [domain]")
}

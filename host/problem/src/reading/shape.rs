//! Reads `inside` and `polygon`, the keys that cut a shape from the box.

use hcpinn_core::Unary;

use crate::document::{Table, Value};
use crate::domain::{Border, BorderKind, Domain, Level, Polygon, Role, Shape, TOUCHING, sampling};
use crate::error::{Error, Result};
use crate::expr::{Expr, Graph, Node};
use crate::scope::Scope;

const MOST_CURVES: usize = 64;
/// How many points of the box look for the shape, and how many of them must find it.
const PROBES: usize = 1 << 14;
const FEWEST_INSIDE: usize = 16;
const MOST_VERTICES: usize = 100;

impl Shape {
    pub(super) fn read(table: Table, scope: &Scope, the_box: &Domain) -> Result<Option<Self>> {
        let Some(key) = table.get("inside").or(table.get("polygon")) else { return Ok(None) };
        let graph = &scope.graph;
        let polygon = table.read("polygon", |value| read_polygon(value, scope, the_box))?;
        let curves =
            table.read("inside", |value| read_curves(value, scope, the_box))?.unwrap_or_default();
        let edges = polygon.iter().flat_map(|polygon| {
            (0..polygon.vertices.len()).map(|edge| Border {
                name: polygon.describe_edge(edge),
                kind: BorderKind::Edge(edge),
                level: Level::new(graph, polygon.line(graph, edge), the_box),
            })
        });
        let borders: Vec<_> = edges
            .chain(curves.iter().enumerate().map(|(index, (text, level))| Border {
                name: as_equation(
                    text,
                    index.checked_sub(1).is_some_and(|before| curves[before].0 == *text),
                ),
                kind: BorderKind::Curve(index),
                level: level.clone(),
            }))
            .collect();
        if borders.is_empty() {
            return Ok(None);
        }

        let varies =
            |&axis: &usize| borders.iter().any(|border| graph.varies_along(border.level(), axis));
        let axes = (0..the_box.dimension()).filter(varies).collect();
        let mut shape = Self {
            axes,
            polygon,
            curves,
            borders,
            faces: Vec::new(),
            filled: 1.0,
            place: key.place.clone(),
        };
        let probes = sampling::in_box(the_box, PROBES);
        let found = shape.depths(&probes).into_iter().filter(|&depth| depth > TOUCHING).count();
        if found < FEWEST_INSIDE {
            let error = key.error(if found == 0 {
                "the shape is empty"
            } else {
                "the shape is almost empty"
            });
            return Err(error.label("less than a thousandth of the box is inside it")
                .help("every inequality must hold at once: check their signs, and fit the ranges closely round the shape"));
        }
        shape.filled = found as f64 / PROBES as f64;
        shape.keep_what_bounds(the_box, &probes.first(PROBES / 8));
        Ok(Some(shape))
    }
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

fn read_curves(value: &Value, scope: &Scope, the_box: &Domain) -> Result<Vec<(String, Level)>> {
    let graph = &scope.graph;
    let mut curves = Vec::new();
    for text in value.one_or_many().iter().map(Value::text) {
        let text = text?;
        for sides in scope.comparisons(&text)? {
            let level = level_of(graph, sides);
            let is_placed = |axis: usize| {
                the_box.axes[axis].role != Role::Parameter && graph.varies_along(level, axis)
            };
            if !graph.is_known(level) || !(0..the_box.dimension()).any(is_placed) {
                let error = text.error("this inequality does not describe a part of the box");
                return Err(
                    error.help("it must hold a coordinate, and no unknown or fitted parameter")
                );
            }
            if curves.len() == MOST_CURVES {
                return Err(text
                    .error(format!("a shape has at most {MOST_CURVES} inequalities"))
                    .help("give straight sides as a `polygon`"));
            }
            curves.push((text.value.trim().to_owned(), Level::new(graph, level, the_box)));
        }
    }
    Ok(curves)
}

/// The larger side less the smaller. A root that is compared with a number goes, for its kink at zero.
fn level_of(graph: &Graph, (smaller, larger): (Expr, Expr)) -> Expr {
    let is_positive = |side| graph.as_constant(side).is_some_and(|value| value > 0.0);
    match (graph.node(smaller), graph.node(larger)) {
        (Node::Unary(Unary::Sqrt, square), _) if is_positive(larger) => {
            graph.sub(graph.mul(larger, larger), square)
        }
        (_, Node::Unary(Unary::Sqrt, square)) if is_positive(smaller) => {
            graph.sub(square, graph.mul(smaller, smaller))
        }
        _ => graph.sub(larger, smaller),
    }
}

/// The first comparison of a chain, or the last, with `=` for its sign.
fn as_equation(chain: &str, is_last: bool) -> String {
    let sides = Vec::from_iter(
        chain.split(['<', '>', '≤', '≥']).map(|side| side.trim_start_matches('=').trim()),
    );
    sides[if is_last { sides.len() - 2 } else { 0 }..][..2].join(" = ")
}

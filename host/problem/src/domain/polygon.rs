//! A simple polygon in the first two coordinates.

use std::f64::consts::PI;

use crate::error::{Place, Result};
use crate::expr::{Expr, Graph};
use crate::format::exact;

/// A vertex this close to a line, beside the polygon's size, is on it.
const ON_LINE: f64 = 1e-12;

type Vertex = [f64; 2];

#[derive(Clone)]
pub struct Polygon {
    /// Anticlockwise, with none in the middle of a straight edge.
    pub vertices: Vec<Vertex>,
    /// The diagonal of the box.
    pub size: f64,
}

fn from_to(a: Vertex, b: Vertex) -> Vertex {
    [b[0] - a[0], b[1] - a[1]]
}

fn cross(a: Vertex, b: Vertex) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}

fn dot(a: Vertex, b: Vertex) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

fn length(a: Vertex) -> f64 {
    libm::hypot(a[0], a[1])
}

fn distance_to([a, b]: [Vertex; 2], point: Vertex) -> f64 {
    let edge = from_to(a, b);
    let offset = from_to(a, point);
    let share = (dot(edge, offset) / dot(edge, edge)).clamp(0.0, 1.0);
    length(from_to(edge.map(|part| share * part), offset))
}

impl Polygon {
    pub(crate) const EXAMPLE: &str = "[[0, 0], [1, 0], [0, 1]]";

    /// Refuses one that is empty or crosses itself. `size` is the diagonal of the box.
    pub(crate) fn new(vertices: Vec<Vertex>, size: f64, place: &Place) -> Result<Self> {
        let mut polygon = Self { vertices, size };
        polygon.drop_needless_vertices();

        let count = polygon.vertices.len();
        let around = |index| polygon.edge(index).map(|vertex| from_to(polygon.vertices[0], vertex));
        let area: f64 = (0..count).map(around).map(|[a, b]| cross(a, b)).sum();
        let is_flat = |index| polygon.side(0, polygon.vertices[index]).abs() <= ON_LINE;
        if count < 3 || (0..count).all(is_flat) {
            return Err(place.error("the polygon is empty").help(format!(
                "give three or more vertices that are not on one line, as in `{}`",
                Self::EXAMPLE
            )));
        }
        let mut pairs =
            (0..count).flat_map(|i| (i + 2..count - usize::from(i == 0)).map(move |j| (i, j)));
        if let Some((i, j)) = pairs.find(|&(i, j)| polygon.edges_meet(i, j)) {
            return Err(place
                .error("the polygon crosses itself")
                .label(format!("{} meets {}", polygon.describe_edge(i), polygon.describe_edge(j)))
                .help(
                    "list the vertices in their order round the shape; cut a hole with `inside`",
                ));
        }
        if area < 0.0 {
            polygon.vertices.reverse();
        }
        Ok(polygon)
    }

    /// Drops a vertex that repeats the one before, or that an edge runs straight through.
    fn drop_needless_vertices(&mut self) {
        let is_needless = |polygon: &Self, index: usize| {
            let [before, vertex] = polygon.edge(index + polygon.vertices.len() - 1);
            let [_, after] = polygon.edge(index);
            length(from_to(before, vertex)).min(distance_to([before, after], vertex))
                <= ON_LINE * polygon.size
        };
        while let Some(index) =
            (0..self.vertices.len()).rev().find(|&index| is_needless(self, index))
        {
            self.vertices.remove(index);
        }
    }

    fn edges_meet(&self, i: usize, j: usize) -> bool {
        let straddles = |line, edge| {
            self.edge(edge).map(|end| self.side(line, end)).iter().product::<f64>() < 0.0
        };
        let touches = |edge, other| {
            self.edge(other)
                .iter()
                .any(|&end| distance_to(self.edge(edge), end) <= ON_LINE * self.size)
        };
        (straddles(i, j) && straddles(j, i)) || touches(i, j) || touches(j, i)
    }

    pub fn edge(&self, index: usize) -> [Vertex; 2] {
        [index, index + 1].map(|index| self.vertices[index % self.vertices.len()])
    }

    pub(crate) fn describe_edge(&self, index: usize) -> String {
        let [from, to] = self.edge(index).map(|[x, y]| format!("({}, {})", exact(x), exact(y)));
        format!("the edge from {from} to {to}")
    }

    /// The point a fraction of the way along an edge.
    pub fn along(&self, edge: usize, fraction: f64) -> Vertex {
        let [a, b] = self.edge(edge);
        [0, 1].map(|axis| a[axis] + fraction * (b[axis] - a[axis]))
    }

    /// The unit vector along an edge.
    pub fn direction(&self, edge: usize) -> Vertex {
        let [a, b] = self.edge(edge);
        from_to(a, b).map(|part| part / length(from_to(a, b)))
    }

    /// The distance from an edge's line, positive on its inner side, beside the size.
    fn side(&self, edge: usize, point: Vertex) -> f64 {
        cross(self.direction(edge), from_to(self.edge(edge)[0], point)) / self.size
    }

    /// The same, as an expression.
    pub fn line(&self, graph: &Graph, edge: usize) -> Expr {
        let [dx, dy] = self.direction(edge);
        let [x, y] = self.offset(graph, self.edge(edge)[0]);
        graph.sub(graph.scale(dx, y), graph.scale(dy, x))
    }

    /// The vector from a point to the coordinates, beside the size.
    pub fn offset(&self, graph: &Graph, point: Vertex) -> [Expr; 2] {
        [0, 1]
            .map(|axis| graph.scale(1.0 / self.size, graph.shift(-point[axis], graph.input(axis))))
    }

    /// The distance to the boundary, beside the size; negative outside.
    pub(super) fn depth(&self, point: &[f64]) -> f64 {
        let point = [point[0], point[1]];
        let edges = (0..self.vertices.len()).map(|index| self.edge(index));
        let passes_right = |[a, b]: &[Vertex; 2]| {
            (a[1] > point[1]) != (b[1] > point[1])
                && (cross(from_to(*a, *b), from_to(*a, point)) > 0.0) == (b[1] > a[1])
        };
        let distance =
            edges.clone().map(|edge| distance_to(edge, point)).fold(f64::INFINITY, f64::min);
        (if edges.filter(passes_right).count() % 2 == 1 { distance } else { -distance }) / self.size
    }

    /// The angle inside the polygon at a vertex.
    pub fn angle(&self, vertex: usize) -> f64 {
        let arriving = self.direction(vertex + self.vertices.len() - 1);
        let leaving = self.direction(vertex);
        PI - libm::atan2(cross(arriving, leaving), dot(arriving, leaving))
    }

    /// Whether an edge's line, drawn on for ever, cuts through the polygon.
    pub fn is_cut_by(&self, edge: usize) -> bool {
        self.vertices.iter().any(|&vertex| self.side(edge, vertex) < -ON_LINE)
    }

    pub fn are_in_line(&self, first: usize, second: usize) -> bool {
        self.edge(second).iter().all(|&end| self.side(first, end).abs() <= ON_LINE)
    }

    /// An edge's ends, each drawn out where that leads outside: halfway to the next edge in its way.
    pub fn drawn_out(&self, edge: usize) -> [Vertex; 2] {
        [0, 1].map(|end| {
            let start = self.edge(edge)[end];
            let direction = self.direction(edge).map(|part| if end == 0 { -part } else { part });
            let hit = |other: usize| {
                let [a, b] = self.edge(other);
                let [from, to] = [a, b].map(|vertex| self.side(edge, vertex));
                let crossing = self.along(other, from / (from - to));
                let reach = dot(direction, from_to(start, crossing));
                (from.min(to) <= ON_LINE
                    && from.max(to) >= -ON_LINE
                    && reach > 1e3 * ON_LINE * self.size)
                    .then_some(reach / 2.0)
            };
            let room = (0..self.vertices.len()).filter_map(hit).fold(self.size, f64::min);
            let room = if self.angle(edge + end) > PI { 0.0 } else { room };
            [0, 1].map(|axis| start[axis] + room * direction[axis])
        })
    }
}

//! Makes a network NaN outside its domain's shape, by one more factor of B. Every language that runs a tape then knows the shape.

use hcpinn_core::{Binary, Unary};
use hcpinn_model::Unknown;
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::{BorderKind, Domain, Polygon, Site, sampling};

/// How far outside a shape a point on its boundary may be, beside the box. It is far above the rounding of `f32`.
const SLACK: f64 = 1e-5;

/// The network's inputs are all of the domain's. Within the shape the factor is 1, which changes no bit.
pub fn confined(network: &Unknown, graph: &Graph, domain: &Domain) -> Unknown {
    let Some(shape) = &domain.shape else { return network.clone() };
    let curves = shape.borders.iter().enumerate();
    let composite = shape.composite_margin(graph, SLACK);
    let curves = curves
        .filter(|(_, border)| composite.is_none() && matches!(border.kind, BorderKind::Curve(_)));
    let margins = curves.map(|(index, border)| {
        let on_border = sampling::on_site(domain, &Site::Border(index));
        let slopes = graph.values(domain.steepness(graph, border.level()), &on_border);
        let steepest = slopes.into_iter().filter(|slope| slope.is_finite()).fold(0.0, f64::max);
        graph.shift(SLACK * steepest, border.level())
    });
    let margins = margins
        .chain(composite)
        .chain(shape.polygon.iter().map(|polygon| in_polygon(graph, polygon)));
    let Some(margin) = margins.reduce(|a, b| graph.binary(Binary::Min, a, b)) else {
        return network.clone();
    };
    let factor = graph.shift(1.0, graph.gate(graph.neg(margin), graph.constant(f64::NAN)));
    let mut parts = graph.decompile(&network.trial);
    parts[1] = graph.mul(parts[1], factor);
    Unknown {
        trial: graph.compile(&parts, &graph.coordinates(network.trial.inputs)),
        ..network.clone()
    }
}

/// 1 in the polygon, once that is widened by the slack, and else −1: twice its winding number, less 1.
fn in_polygon(graph: &Graph, polygon: &Polygon) -> Expr {
    let count = polygon.vertices.len();
    let outward = |edge: usize| {
        let [a, b] = [edge, edge + 1].map(|vertex| polygon.vertices[vertex % count]);
        let length = libm::hypot(b[0] - a[0], b[1] - a[1]);
        [(b[1] - a[1]) / length, (a[0] - b[0]) / length]
    };
    let widened = |vertex: usize| {
        let [before, after] = [outward(vertex + count - 1), outward(vertex)];
        let mitre = SLACK * polygon.size / (1.0 + before[0] * after[0] + before[1] * after[1]);
        [0, 1].map(|axis| {
            polygon.vertices[vertex % count][axis] + mitre * (before[axis] + after[axis])
        })
    };
    let from = |vertex: [f64; 2], axis: usize| graph.shift(-vertex[axis], graph.input(axis));
    let edges = (0..count).map(|edge| [widened(edge), widened(edge + 1)]);
    let crossings = edges.filter(|[a, b]| a[1] != b[1]).map(|[a, b]| {
        let [above_a, above_b] = [a, b].map(|end| graph.is_positive(from(end, 1)));
        let is_level = graph.unary(Unary::Abs, graph.sub(above_a, above_b));
        let left =
            graph.sub(graph.scale(b[0] - a[0], from(a, 1)), graph.scale(b[1] - a[1], from(a, 0)));
        graph.gate(is_level, graph.unary(Unary::Sign, left))
    });
    graph.shift(-1.0, graph.sum(crossings))
}

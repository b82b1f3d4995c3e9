//! A and B on a shape.
//!
//! With dᵢ a distance from each piece of the boundary and gᵢ its data, 1/B = Σ 1/dᵢ and
//! A = B·Σ gᵢ/dᵢ. Then N = Σ (u − gᵢ)/dᵢ, which is as smooth as u is, even where pieces meet.

use std::f64::consts::PI;

use hcpinn_algebra::root_mean_square;
use hcpinn_core::Unary;
use hcpinn_problem::expr::{Derivative, Expr, Graph, Leaf};
use hcpinn_problem::ids::UnknownId;
use hcpinn_problem::{BorderKind, Polygon, Problem, Role, Shape, Site, sampling};

use super::constraints::{Blend, Built, Constraints};
use super::data::{DATA_SLACK, roughness};
use super::faces::{away_from, on_face};
use super::tolerance::first_nonzero;

/// Keeps a quotient of distances from being 0/0 at a vertex.
const TINY: f64 = 1e-15;
const MOST_FEATURES: usize = 12;

/// Blends the conditions on the shape, and notes in `constraints` where they disagree.
pub(super) fn build(problem: &Problem, constraints: &mut Constraints) -> Blend {
    let graph = problem.graph();
    let mut blend = Blend::empty(problem);
    let Some(shape) = &problem.domain.shape else { return blend };
    let mut pieces = Vec::from_iter(
        constraints.built.iter().filter(|built| built.whole_face(problem).is_none()).cloned(),
    );
    let held =
        Vec::from_iter(pieces.iter().filter_map(|built| Some(edge_of(problem, &built.site)?.1)));
    let is_held = |edge: usize| held.contains(&edge);
    // One line serves all the edges on it.
    pieces.retain(|built| {
        edge_of(problem, &built.site).is_none_or(|(polygon, edge)| {
            polygon.is_cut_by(edge)
                || !held.iter().any(|&other| other < edge && polygon.are_in_line(edge, other))
        })
    });
    let distances = Vec::from_iter(pieces.iter().map(|built| distance(problem, built, &is_held)));

    for (index, (built, &d)) in pieces.iter().zip(&distances).enumerate() {
        let data = spread(problem, built);
        (blend.a, blend.b) = if index == 0 {
            (data, d)
        } else {
            let share = share_of(graph, d, blend.b);
            (graph.add(data, graph.mul(graph.sub(blend.a, data), share)), graph.mul(blend.b, share))
        };
    }

    let size = constraints.size(problem);
    for (i, j) in (0..pieces.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
        let Some(place) =
            clash(problem, [&pieces[i], &pieces[j]], [distances[i], distances[j]], size)
        else {
            continue;
        };
        let [first, second] = [i, j].map(|piece| pieces[piece].describe(problem));
        constraints.warnings.push(format!("{first} and {second} disagree at the corner {place}; A carries the jump there, and both hold everywhere else"));
        // There u depends on the direction alone, so B must not vanish, and N must see that direction.
        let both = graph.shift(TINY, graph.add(distances[i], distances[j]));
        blend.b = graph.mul(blend.b, graph.div(graph.shift(0.25, both), both));
        blend
            .features
            .push(graph.shift(-1.0, graph.scale(2.0, share_of(graph, distances[i], distances[j]))));
    }
    blend
        .features
        .extend(shape.polygon.iter().flat_map(|polygon| vertex_features(graph, polygon, &is_held)));
    blend.features.truncate(MOST_FEATURES);
    if pieces.len() > 1 {
        constraints.taper.extend(away_from_bends(problem, blend.b));
    }
    blend
}

/// d/(d + other). Outside the shape, where that sum may pass through zero, it stays finite.
fn share_of(graph: &Graph, d: Expr, other: Expr) -> Expr {
    let guard = graph.shift(TINY, graph.scale(0.5, graph.unary(Unary::Abs, graph.sub(d, other))));
    graph.div(d, graph.max(graph.add(d, other), guard))
}

fn edge_of<'a>(problem: &'a Problem, site: &Site) -> Option<(&'a Polygon, usize)> {
    let (&Site::Border(border), shape) = (site, problem.domain.shape.as_ref()?) else {
        return None;
    };
    let BorderKind::Edge(edge) = shape.borders[border].kind else { return None };
    Some((shape.polygon.as_ref()?, edge))
}

/// Zero on the whole line, face or curve of a site.
fn level(problem: &Problem, site: &Site) -> Expr {
    match (site, &problem.domain.shape) {
        (&Site::Face(face), _) => away_from(problem, face),
        (&Site::Border(border), Some(shape)) => shape.borders[border].level(),
        _ => unreachable!("nothing is built in at a point"),
    }
}

/// The data of a condition on the shape as A would use it, or why A cannot.
pub(super) fn data_of(
    problem: &Problem,
    built: &Built,
    unknown: UnknownId,
) -> Result<Expr, String> {
    let domain = &problem.domain;
    if (0..domain.dimension())
        .any(|axis| domain.is_shaped(axis) && domain.axes[axis].role == Role::Periodic)
    {
        return Err("the shape varies along a periodic axis".into());
    }
    let flaw = roughness(problem, unknown, level(problem, &built.site));
    flaw.map_or(Ok(spread(problem, built)), |flaw| {
        Err(format!("the function that describes its border has {flaw}"))
    })
}

/// The data, taken from the nearest point of its line where the piece is straight.
fn spread(problem: &Problem, built: &Built) -> Expr {
    let graph = problem.graph();
    match (&built.site, edge_of(problem, &built.site)) {
        (&Site::Face(face), _) => on_face(problem, built.form.data, face),
        (_, Some((polygon, edge))) => {
            let start = polygon.edge(edge)[0];
            let direction = polygon.direction(edge);
            let along = graph.sum([0, 1].map(|axis| {
                graph.scale(direction[axis], graph.shift(-start[axis], graph.input(axis)))
            }));
            graph.substitute(built.form.data, |leaf| match leaf {
                Leaf::Input(axis @ 0..2) => {
                    Some(graph.shift(start[axis], graph.scale(direction[axis], along)))
                }
                _ => None,
            })
        }
        _ => built.form.data,
    }
}

/// Zero on a piece, and positive inside. Near the piece it is about the distance, beside the box.
pub(super) fn distance(problem: &Problem, built: &Built, is_held: &dyn Fn(usize) -> bool) -> Expr {
    let graph = problem.graph();
    let domain = &problem.domain;
    let level = level(problem, &built.site);
    match edge_of(problem, &built.site) {
        Some((polygon, edge)) if polygon.is_cut_by(edge) => {
            // The segment's function starts from each end as the root of the distance.
            let powers = [edge, edge + 1]
                .into_iter()
                .filter(|&vertex| polygon.angle(vertex) > PI)
                .map(|vertex| {
                    graph.power(
                        square_from(graph, polygon, vertex),
                        (exponent(polygon, vertex, is_held) - 0.5) / 2.0,
                    )
                });
            graph.mul(from_segment(graph, polygon, edge), graph.product(powers))
        }
        None if matches!(built.site, Site::Border(_)) => {
            let slopes = graph
                .values(domain.steepness(graph, level), &sampling::on_site(domain, &built.site));
            graph.scale(
                1.0 / root_mean_square(slopes.into_iter().filter(|slope| slope.is_finite())),
                level,
            )
        }
        _ => level,
    }
}

/// The half-width of the ellipse through a point that has the segment's ends as its foci. It is
/// smooth everywhere off the segment, and this form of it is exact on the segment's whole line.
fn from_segment(graph: &Graph, polygon: &Polygon, edge: usize) -> Expr {
    let ends = polygon.drawn_out(edge);
    let [a, b] = ends.map(|end| polygon.offset(graph, end));
    let length = libm::hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]) / polygon.size;
    let dot = graph.add(graph.mul(a[0], b[0]), graph.mul(a[1], b[1]));
    let cross = graph.scale(length, polygon.line(graph, edge));
    // A point that rounding puts just outside still gets the slope of the inside.
    let across = graph.max(cross, graph.shift(-TINY, graph.neg(cross)));
    let sum = graph.add(graph.sqrt(graph.sum_of_squares([dot, cross])), across);
    graph.div(graph.add(sum, dot), graph.scale(2.0, graph.sqrt(graph.shift(2.0 * TINY, sum))))
}

fn square_from(graph: &Graph, polygon: &Polygon, vertex: usize) -> Expr {
    graph.shift(TINY * TINY, graph.sum_of_squares(polygon.offset(graph, polygon.edge(vertex)[0])))
}

fn held_at(polygon: &Polygon, vertex: usize, is_held: &dyn Fn(usize) -> bool) -> usize {
    let count = polygon.vertices.len();
    [vertex + count - 1, vertex].into_iter().filter(|edge| is_held(edge % count)).count()
}

/// The power of the distance from a vertex with which a solution of Laplace's equation leaves it.
fn exponent(polygon: &Polygon, vertex: usize, is_held: &dyn Fn(usize) -> bool) -> f64 {
    PI / polygon.angle(vertex) / if held_at(polygon, vertex, is_held) == 1 { 2.0 } else { 1.0 }
}

/// For each inner corner, the direction from it and a root of the distance.
fn vertex_features(graph: &Graph, polygon: &Polygon, is_held: &dyn Fn(usize) -> bool) -> Vec<Expr> {
    let inner = (0..polygon.vertices.len()).filter(|&vertex| polygon.angle(vertex) > PI);
    inner
        .flat_map(|vertex| {
            let square = square_from(graph, polygon, vertex);
            let root = graph.power(square, exponent(polygon, vertex, &|_| true) / 4.0);
            // Where B does not vanish, u stays continuous only if the features do.
            let reach =
                if held_at(polygon, vertex, is_held) == 0 { root } else { graph.constant(1.0) };
            let [x, y] = polygon
                .offset(graph, polygon.edge(vertex)[0])
                .map(|part| graph.mul(reach, graph.div(part, graph.sqrt(square))));
            [x, y, graph.shift(-1.0, graph.scale(2.0, root))]
        })
        .collect()
}

/// A point at which two pieces meet with different values.
fn clash(
    problem: &Problem,
    pieces: [&Built; 2],
    distances: [Expr; 2],
    size: f64,
) -> Option<String> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let gap = Some(graph.sub(pieces[0].form.data, pieces[1].form.data))
        .filter(|&gap| !graph.is_zero(gap))?;
    let starts = sampling::training_on(domain, &pieces[0].site, 16);
    let met =
        Shape::meeting(graph, domain, pieces.map(|built| level(problem, &built.site)), starts);
    let apart = graph.values(graph.add(distances[0], distances[1]), &met);
    first_nonzero(problem, gap, &met.filter(|index| apart[index] < 1e-3), DATA_SLACK * size)
        .map(|found| found.0)
}

/// Falls to zero where B's curvature grows without bound, as it does where two pieces meet.
fn away_from_bends(problem: &Problem, b: Expr) -> Option<Expr> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let axes = Vec::from_iter(domain.shaped_space());
    let pairs =
        axes.iter().flat_map(|&j| axes.iter().filter(move |&&i| i <= j).map(move |&i| (i, j)));
    let bend = graph.sum_of_squares(pairs.map(|(i, j)| {
        graph.scale(
            domain.axes[i].length() * domain.axes[j].length(),
            graph.derivative(b, Derivative::Second(i, j)),
        )
    }));
    let mut bends = graph.values(bend, &sampling::held_out(domain, 128));
    bends.sort_by(f64::total_cmp);
    let usual = 4.0 * bends[bends.len() * 3 / 4];
    (usual > 0.0).then(|| graph.sqrt(graph.div(graph.constant(usual), graph.shift(usual, bend))))
}

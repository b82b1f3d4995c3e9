//! Where the body of an integral is not smooth along its line: at its own switches, at the borders of the shape,
//! and where the solution's pieces meet.

use std::collections::BTreeSet;

use hcpinn_core::{Binary, Lookup, Unary};
use hcpinn_problem::expr::{Expr, Graph, Interval, Leaf, Line, Node, Nonlocal, Over, Program};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Shape};

use super::segment::Segment;
use super::switches::NEGLIGIBLE_EXPONENT;
use super::variables;

/// A line is looked at in this many steps, and each change is then closed in on by this many halvings.
const STEPS: usize = 24;
const HALVINGS: usize = 52;
/// Stands for the variable of an inner line.
const INNER: Leaf = Leaf::Channel(0);

pub type Cuts<'a> = &'a (dyn Fn(usize, &[Interval]) -> Vec<f64> + Sync);

/// From whole points, numbers that change at each break, point by point.
pub type Classes<'a> = &'a (dyn Fn(&Points) -> Vec<f64> + Sync);

pub struct Breaks {
    column: usize,
    /// From a whole point: numbers that change at each break. The line's own level comes first.
    classes: Program,
    /// From the same, for each coordinate of each point that the body reads: its start and its slope, or NaN.
    reads: Program,
    /// Of a polygon's vertices.
    corners: Vec<f64>,
}

/// A place at which the body changes, on one of the lines.
pub struct Change {
    pub line: usize,
    pub place: f64,
    pub crosses_the_level: bool,
}

/// Levels that change their sign where a function dies out or levels off. A spike that is narrower than the
/// points' spacing then gets a piece of its own.
fn flanks(graph: &Graph, root: Expr) -> Vec<Expr> {
    let of_part = |part| match graph.node(part) {
        Node::Unary(Unary::Exp, a) => vec![graph.shift(NEGLIGIBLE_EXPONENT, a)],
        Node::Unary(Unary::Cosh | Unary::Tanh | Unary::Erf | Unary::Erfc, a) => {
            vec![graph.shift(NEGLIGIBLE_EXPONENT, a), graph.shift(-NEGLIGIBLE_EXPONENT, a)]
        }
        _ => Vec::new(),
    };
    graph.walk(&[root]).into_iter().flat_map(of_part).collect()
}

/// The levels of an expression's switches. Those within a level count too, and so do its divisors: beside either, it may cross twice in one step.
fn switches_throughout(graph: &Graph, root: Expr) -> BTreeSet<Expr> {
    let mut levels = graph.switches(&[root]);
    for part in graph.walk(&Vec::from_iter(levels.clone())) {
        match graph.node(part) {
            Node::Unary(Unary::Sign | Unary::Abs, inner)
            | Node::Binary(Binary::Divide, _, inner) => levels.insert(inner),
            Node::Binary(Binary::Min | Binary::Max, a, b) => levels.insert(graph.sub(a, b)),
            _ => continue,
        };
    }
    levels
}

/// Changes its sign between two crossings of a level of the solution, and not with the rounding of a flat one.
fn turning(graph: &Graph, domain: &Domain, level: Expr, variable: Leaf) -> Option<Expr> {
    let Leaf::Input(axis) = variable else { return None };
    let slope = (graph.highest_order(level) < 2).then(|| graph.along(level, axis))??;
    Some(graph.sub(graph.scale(domain.axes[axis].length(), slope), graph.unary(Unary::Abs, level)))
}

/// What changes where a body switches on the solution itself, passes a row of a table of it, or has a spike in it.
pub fn classes_of_solution(graph: &Graph, domain: &Domain, nonlocal: &Nonlocal) -> Vec<Expr> {
    let Over::Line(Line { level: None, variable, .. }) = nonlocal.over else { return Vec::new() };
    let body = nonlocal.body;
    let rows = graph.searches_in(&[body]).into_iter();
    // A spike exp(−z²) may lie wholly between two steps, but z changes its sign there.
    let squared =
        graph.walk(&flanks(graph, body)).into_iter().filter_map(|part| match graph.node(part) {
            Node::Binary(Binary::Multiply, a, b) if a == b => Some(a),
            _ => None,
        });
    let switches = switches_throughout(graph, body)
        .into_iter()
        .filter(|&level| !graph.is_given(level) && graph.nonlocals_in(&[level]).is_empty());
    let turnings =
        Vec::from_iter(switches.filter_map(|level| turning(graph, domain, level, variable)));
    let levels = switches_throughout(graph, body)
        .into_iter()
        .chain(turnings)
        .chain(flanks(graph, body))
        .chain(squared);
    let classes = levels
        .map(|level| graph.is_positive(level))
        .chain(rows.map(|(origins, argument)| graph.lookup(Lookup::Find, origins, argument)));
    classes.filter(|&class| !graph.is_given(class) && graph.nesting(class) == 0).collect()
}

/// What changes where a body switches, passes a row of a table or leaves the shape, as far as that `moves` along the line.
fn classes_of_body(
    graph: &Graph,
    shape: Option<&Shape>,
    body: Expr,
    line: &Line,
    moves: &dyn Fn(Expr) -> bool,
) -> Vec<Expr> {
    let inner = |_: &Line| vec![graph.leaf(INNER)];
    let levels_in = |root: Expr| {
        let borders = shape.iter().flat_map(|shape| &shape.borders).map(|border| border.level());
        switches_throughout(graph, root)
            .into_iter()
            .chain(flanks(graph, root))
            .chain(borders)
            .map(|level| vec![level])
            .collect()
    };
    let switches = graph.gathered(body, &levels_in, &inner).into_iter().flatten();
    let levels = line.level.into_iter().chain(switches.filter(|_| line.level.is_none()));
    // A level that turns round may cross twice within one step.
    let levels = levels.flat_map(|level| [level, graph.partial(level, line.variable)]);
    let mut classes =
        Vec::from_iter(levels.filter(|&level| moves(level)).map(|level| graph.is_positive(level)));
    let rows = |root: Expr| {
        let each = graph.searches_in(&[root]).into_iter();
        each.map(|(origins, argument)| vec![graph.lookup(Lookup::Find, origins, argument)])
            .collect()
    };
    let rows = graph.gathered(body, &rows, &inner).into_iter().flatten();
    classes.extend(rows.filter(|&row| line.level.is_none() && moves(row)));
    classes
}

impl Breaks {
    pub fn new(
        graph: &Graph,
        domain: &Domain,
        nonlocal: &Nonlocal,
        line: &Line,
        column: usize,
    ) -> Self {
        let inputs = domain.dimension();
        let mut known = graph.passed_into(nonlocal, inputs);
        known.insert(line.variable);
        let is_known = |root: Expr| {
            graph
                .leaves(&[root])
                .iter()
                .all(|leaf| known.contains(leaf) || matches!(leaf, Leaf::Fitted(_)))
        };
        let moves = |root: Expr| is_known(root) && graph.leaves(&[root]).contains(&line.variable);
        let inner = |_: &Line| vec![graph.leaf(INNER)];

        let shape = domain.shape.as_deref().filter(|_| column < inputs && domain.is_shaped(column));
        let classes = classes_of_body(graph, shape, nonlocal.body, line, &moves);

        let start_and_slope = |place: Expr| {
            let slope = graph.partial(place, line.variable);
            match is_known(place) && !moves(slope) {
                true => [graph.without(place, |leaf| leaf == line.variable), slope],
                false => [graph.constant(f64::NAN); 2],
            }
        };
        let reads = graph.reads(nonlocal.body, domain.coordinates(), &inner).into_iter().flatten();
        let vertices = shape
            .and_then(|shape| shape.polygon.as_ref())
            .into_iter()
            .flat_map(|polygon| &polygon.vertices);
        Self {
            column,
            classes: graph.compile(&classes, &variables(graph, inputs)),
            reads: graph.compile(
                &Vec::from_iter(reads.flat_map(start_and_slope)),
                &variables(graph, inputs),
            ),
            corners: vertices.filter_map(|vertex| vertex.get(column).copied()).collect(),
        }
    }

    /// Each of these places on the line through a point.
    pub fn on_lines(&self, points: &Points, places: &[(usize, f64)]) -> Points {
        Points::from_fn(points.dimension(), places.len(), |index, column| match places[index] {
            (_, place) if column == self.column => place,
            (line, _) => points.point(line)[column],
        })
    }

    /// Along the line through each point.
    pub fn changes(&self, points: &Points, segments: &[Segment]) -> Vec<Change> {
        if self.classes.outputs.is_empty() {
            return Vec::new();
        }
        self.changes_of(&|points| self.classes.evaluate(points), usize::MAX, points, segments)
    }

    /// The same for any classes, and for up to so many changes on a line.
    pub fn changes_of(
        &self,
        of: Classes,
        most: usize,
        points: &Points,
        segments: &[Segment],
    ) -> Vec<Change> {
        let classes = |places: &[(usize, f64)]| {
            let place = |&(line, fraction): &(usize, f64)| (line, segments[line].at(fraction).0);
            let values = of(&self.on_lines(points, &Vec::from_iter(places.iter().map(place))));
            Vec::from_iter(
                values
                    .chunks((values.len() / places.len().max(1)).max(1))
                    .map(|classes| Vec::from_iter(classes.iter().map(|&class| class as u32))),
            )
        };
        let step = |step: usize| (step as f64 / STEPS as f64).clamp(1e-14, 1.0 - 1e-14);
        let samples = Vec::from_iter(
            (0..points.count()).flat_map(|line| (0..=STEPS).map(move |index| (line, step(index)))),
        );
        let found = classes(&samples);
        let mut brackets = Vec::from_iter((1..samples.len()).filter_map(|after| {
            let [(line, low), (next_line, high)] = [samples[after - 1], samples[after]];
            (line == next_line && found[after - 1] != found[after]).then(|| {
                (line, Interval { low, high }, [found[after - 1].clone(), found[after].clone()])
            })
        }));
        for _ in 0..if brackets.is_empty() { 0 } else { HALVINGS } {
            let middles =
                Vec::from_iter(brackets.iter().map(|(line, span, _)| (*line, span.middle())));
            let mut halves = Vec::with_capacity(brackets.len());
            for ((line, span, [low, high]), (class, (_, middle))) in
                brackets.into_iter().zip(classes(&middles).into_iter().zip(middles))
            {
                let below = (low != class)
                    .then(|| (line, Interval { high: middle, ..span }, [low, class.clone()]));
                halves.extend(below.into_iter().chain((class != high).then_some((
                    line,
                    Interval { low: middle, ..span },
                    [class, high],
                ))));
            }
            halves.truncate(most.saturating_mul(points.count()));
            brackets = halves;
        }
        let change = |(line, span, [low, high]): (usize, Interval, [Vec<u32>; 2])| Change {
            line,
            place: segments[line].at(span.high).0,
            crosses_the_level: low[0] != high[0],
        };
        brackets.into_iter().map(change).collect()
    }

    /// For the line through each point, the places at which the solution's pieces meet, or the polygon has a corner.
    pub fn joins(
        &self,
        points: &Points,
        segments: &[Segment],
        cuts: Cuts,
        coordinates: usize,
    ) -> Vec<Vec<f64>> {
        let count = self.reads.outputs.len();
        let reads = self.reads.evaluate(points);
        let of_line = |(line, segment): (usize, &Segment)| {
            let mut places = self.corners.clone();
            for read in reads[line * count..][..count].as_chunks().0.chunks(coordinates) {
                let reach = |&[start, slope]: &[f64; 2]| {
                    Interval::of(
                        [segment.span.low, segment.span.high]
                            .map(|end| if slope == 0.0 { start } else { start + slope * end }),
                    )
                };
                let region = Vec::from_iter(read.iter().map(reach));
                for (axis, [start, slope]) in
                    read.iter().enumerate().filter(|read| read.1[1].abs() > 0.0)
                {
                    places.extend(cuts(axis, &region).into_iter().map(|cut| (cut - start) / slope));
                }
            }
            places
        };
        segments.iter().enumerate().map(of_line).collect()
    }
}

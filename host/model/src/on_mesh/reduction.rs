//! An integral or a maximum over a mesh, compiled with the levels at which its body is not smooth.

use hcpinn_core::{Binary, Unary};
use hcpinn_problem::expr::{Expr, Graph, Leaf, MeshPlace, Node, OverMesh};

use super::pointwise::Pointwise;
use crate::formula::Switches;

/// A table with more rows than this counts as smooth.
const MOST_ROWS: usize = 32;

pub struct Reduction {
    pub body: Pointwise,
    pub is_search: bool,
    pub place: MeshPlace,
    /// For each group, whether the body takes no part there.
    pub is_left_out: Vec<bool>,
    pub switches: Switches,
    /// Those that `switches` names come first.
    pub levels: Vec<Switch>,
    pub surveyed_levels: usize,
    /// How many of the first inputs those are of. The group follows them.
    pub inputs: usize,
}

/// A level at whose zeros a body jumps or has a kink.
pub struct Switch {
    pub level: Pointwise,
    /// Whether it has switches of its own, which come earlier.
    pub has_kinks: bool,
    /// A rule that steps over a small kink in the solution misses little, and there may be one in every leaf.
    pub is_kink_in_the_solution: bool,
}

impl Reduction {
    pub fn new(graph: &Graph, body: Expr, over: OverMesh, reductions: &[Expr]) -> Self {
        let mesh = graph.mesh().expect("the term is over it");
        let inputs = graph
            .leaves(&[body])
            .into_iter()
            .filter_map(|leaf| if let Leaf::Input(axis) = leaf { Some(axis + 1) } else { None });
        let inputs = inputs.fold(mesh.dimension, usize::max);
        let variables = [graph.coordinates(inputs), vec![graph.leaf(Leaf::Group)]].concat();
        let (switches, mut levels) = Switches::new(graph, body, mesh.dimension, &variables);
        let surveyed_levels = levels.len();
        for (origins, argument) in graph.searches_in(&[body]) {
            let rows = Some(graph.knots(origins)).filter(|rows| rows.len() <= MOST_ROWS);
            let rows = rows.filter(|_| graph.is_given(argument)).unwrap_or_default();
            levels.extend(rows.into_iter().map(|row| graph.shift(-row, argument)));
        }
        let switch = |level, is_kink_in_the_solution| Switch {
            level: Pointwise::new(graph, &[level], reductions),
            has_kinks: !graph.switches(&[level]).is_empty(),
            is_kink_in_the_solution,
        };
        let mut levels = Vec::from_iter(levels.into_iter().map(|level| switch(level, false)));
        let harmless = convex_kink(graph, body).filter(|_| over.is_search);
        let parts = graph.walk(&[body]).into_iter();
        for part in parts.filter(|&part| !graph.is_given(part) && Some(part) != harmless) {
            levels.extend(match graph.node(part) {
                Node::Unary(Unary::Sign, level) => Some(switch(level, false)),
                Node::Unary(Unary::Abs, level) => Some(switch(level, true)),
                Node::Binary(Binary::Min | Binary::Max, a, b) => {
                    Some(switch(graph.sub(a, b), true))
                }
                _ => None,
            });
        }
        let neutral = Some(neutral(over.is_search));
        let is_left_out = |group| graph.as_constant(graph.in_group(body, group)) == neutral;
        Self {
            body: Pointwise::new(graph, &[body], reductions),
            is_search: over.is_search,
            place: over.place,
            is_left_out: (0..mesh.groups.len()).map(is_left_out).collect(),
            levels,
            switches,
            surveyed_levels,
            inputs,
        }
    }
}

/// The value of a body where it takes no part.
pub fn neutral(is_search: bool) -> f64 {
    if is_search { f64::NEG_INFINITY } else { 0.0 }
}

/// A body's outermost kink, if that is convex, as in `abs(u - exact)`. No maximum lies in such a one.
fn convex_kink(graph: &Graph, body: Expr) -> Option<Expr> {
    match graph.node(body) {
        Node::Unary(Unary::Abs, _) | Node::Binary(Binary::Max, ..) => Some(body),
        Node::Binary(Binary::Gate, _, inner) => convex_kink(graph, inner),
        Node::Binary(Binary::Add, inner, given) | Node::Binary(Binary::Add, given, inner)
            if graph.is_given(given) =>
        {
            convex_kink(graph, inner)
        }
        _ => None,
    }
}

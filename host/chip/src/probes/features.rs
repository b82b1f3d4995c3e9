//! Finds the narrow features of what a problem gives, by interval arithmetic: a box is halved while a function's bounds on it are wide.

use hcpinn_core::{Binary, Lookup, Unary};
use hcpinn_model::Model;
use hcpinn_problem::expr::{Expr, Graph, Interval, Leaf, Node, Program};

/// For each function.
const MOST_SPLITS: usize = 400;
/// A box is resolved when the bounds on it are within this share of all that the function has been seen to span.
const RESOLVED: f64 = 1.0 / 8.0;
/// Evenly spread points see a box that has been halved fewer times than this.
const FEWEST_HALVINGS: u32 = 7;
/// Along each axis. The first is as near as a check goes to a jump, whose very place is a matter of rounding.
const HALVINGS_AT_A_JUMP: u32 = 16;
const MOST_HALVINGS: u32 = 40;

/// Small boxes that cover the features along these inputs: of the roots, of the equations and conditions, and of A and B.
pub fn boxes(model: &Model, roots: &[Expr], inputs: &[usize]) -> Vec<Vec<Interval>> {
    let problem = &model.problem;
    let graph = problem.graph();
    let whole = problem.domain.spans();
    let trials = model.networks().iter().flat_map(|unknown| graph.decompile(&unknown.trial));
    let all = Vec::from_iter(roots.iter().copied().chain(problem.relations()).chain(trials));
    let of_function = |function: Expr| {
        let mut axes = Vec::new();
        for leaf in graph.leaves(&[function]) {
            match leaf {
                Leaf::Input(axis) if axis < whole.len() => axes.push(axis),
                Leaf::Fitted(_) => {}
                _ => return Vec::new(),
            }
        }
        if !axes.iter().any(|axis| inputs.contains(axis)) {
            return Vec::new();
        }
        bisect(&graph.compile(&[function], &graph.coordinates(whole.len())), &axes, &whole)
    };
    let parts = graph.walk(&graph.with_bodies(&all));
    parts.into_iter().filter(|&part| can_be_narrow(graph, part)).flat_map(of_function).collect()
}

/// The arguments that hold an unknown, of each function in the roots that can have a narrow feature.
pub fn arguments_in_the_solution(graph: &Graph, roots: &[Expr]) -> Vec<Expr> {
    let functions = graph.walk(roots).into_iter().filter(|&part| can_be_narrow(graph, part));
    let arguments = functions.flat_map(|function| match graph.node(function) {
        Node::Binary(Binary::Divide, _, divisor) => vec![divisor],
        node => node.operands().collect(),
    });
    arguments.filter(|&argument| !graph.is_given(argument)).collect()
}

/// Sums and products have no feature that their operands lack.
fn can_be_narrow(graph: &Graph, part: Expr) -> bool {
    match graph.node(part) {
        Node::Unary(function, _) => function != Unary::Negate,
        Node::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, ..) => false,
        Node::Binary(Binary::Divide, _, divisor) => graph.as_constant(divisor).is_none(),
        Node::Binary(..) => true,
        Node::Lookup(lookup, ..) => lookup == Lookup::Pick,
        _ => false,
    }
}

struct Cell {
    spans: Vec<Interval>,
    halvings: u32,
    /// The function's value at the middle, and the width of its bounds.
    value: f64,
    doubt: f64,
}

impl Cell {
    fn new(function: &Program, spans: Vec<Interval>, halvings: u32) -> Self {
        let bounds = |spans: &[Interval]| function.bounds(spans)[function.outputs[0] as usize];
        let value = bounds(&middle(&spans)).low;
        let width = bounds(&spans).width();
        Self { spans, halvings, value, doubt: if width.is_nan() { f64::INFINITY } else { width } }
    }
}

fn middle(spans: &[Interval]) -> Vec<Interval> {
    spans.iter().map(|span| Interval::of([span.middle()])).collect()
}

/// Halves the box of the widest bounds, along each of the function's axes in turn. Among equals it takes the smallest, and so follows a ridge down.
fn bisect(function: &Program, axes: &[usize], whole: &[Interval]) -> Vec<Vec<Interval>> {
    let count = axes.len() as u32;
    let mut cells = vec![Cell::new(function, whole.to_vec(), 0)];
    let mut seen = Interval::of([]);
    for _ in 0..MOST_SPLITS {
        let is_open = |cell: &Cell| {
            cell.doubt > RESOLVED * seen.width().max(0.0) && cell.halvings < count * MOST_HALVINGS
        };
        let open = cells.iter().enumerate().filter(|(_, cell)| is_open(cell));
        let widest = open
            .max_by(|(_, a), (_, b)| a.doubt.total_cmp(&b.doubt).then(a.halvings.cmp(&b.halvings)));
        let Some((index, _)) = widest else { break };
        let Cell { spans, halvings, .. } = cells.swap_remove(index);
        let axis = axes[(halvings % count) as usize];
        let cut = spans[axis].middle();
        for end in [spans[axis].low, spans[axis].high] {
            let mut half = spans.clone();
            half[axis] = Interval::of([end, cut]);
            let cell = Cell::new(function, half, halvings + 1);
            if cell.value.is_finite() {
                seen = Interval { low: seen.low.min(cell.value), high: seen.high.max(cell.value) };
            }
            cells.push(cell);
        }
    }
    cells.sort_by_key(|cell| cell.halvings);
    // The tiniest count only where they show a value that no larger one does, as on a narrow peak and not beside a jump.
    let mut values: Vec<f64> = Vec::new();
    cells.retain(|cell| {
        let is_far = |value: &f64| (value - cell.value).abs() > RESOLVED / 2.0 * seen.width();
        let is_new = cell.value.is_finite() && values.iter().all(is_far);
        values.extend(is_new.then_some(cell.value));
        cell.halvings >= FEWEST_HALVINGS && (is_new || cell.halvings <= count * HALVINGS_AT_A_JUMP)
    });
    cells.into_iter().map(|cell| cell.spans).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_a_billionth_wide_gets_a_box_at_its_top() {
        let graph = Graph::default();
        let offset = graph.scale(1e9, graph.shift(-0.6137, graph.input(0)));
        let peak = graph.unary(Unary::Exp, graph.neg(graph.mul(offset, offset)));
        let function = graph.compile(&[peak], &graph.coordinates(1));
        let boxes = bisect(&function, &[0], &[Interval::of([0.0, 1.0])]);
        let is_at_the_top = |span: Interval| (span.low - 0.6137).abs() + span.width() < 1e-9;
        assert!(boxes.len() < 60 && boxes.iter().any(|spans| is_at_the_top(spans[0])));
    }
}

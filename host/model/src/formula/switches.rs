//! Which of a body's given switches and spikes count in a box, by bounds on each of its operations.

use hcpinn_core::{Binary, Lookup, Op, Unary};
use hcpinn_problem::expr::{Expr, Graph, Interval, Node, Program};

use super::level::changes_sign;

/// e to minus this is rounding.
pub const NEGLIGIBLE_EXPONENT: f64 = 36.0;

pub struct Switches {
    /// From a whole point, and then all that is not given.
    program: Program,
    /// What each operation is, if it is given and may not be smooth.
    kinds: Vec<Option<Kind>>,
}

#[derive(Clone)]
enum Kind {
    /// By its place among the levels.
    Switch(usize),
    /// A function that dies out or levels off, with the inputs of its argument.
    Steep(Vec<usize>),
    Table,
}

/// What a body does in a box.
#[derive(Default)]
pub struct Survey {
    /// Bounds on its value.
    pub values: Option<Interval>,
    /// The levels that may change their sign where that matters.
    pub levels: Vec<usize>,
    /// The inputs along which it may have a spike that is far narrower than the box.
    pub steep: Vec<usize>,
    pub passes_a_row: bool,
}

impl Switches {
    /// Also the levels, by which a survey names them.
    pub fn new(graph: &Graph, body: Expr, inputs: usize, variables: &[Expr]) -> (Self, Vec<Expr>) {
        let mut levels = Vec::new();
        let mut switch = |level: Expr| {
            Kind::Switch(levels.iter().position(|&old| old == level).unwrap_or_else(|| {
                levels.push(level);
                levels.len() - 1
            }))
        };
        let kind = |&part: &Expr| match graph.node(part) {
            _ if !graph.is_given(part) => None,
            Node::Unary(Unary::Sign | Unary::Abs, level) => Some(switch(level)),
            Node::Binary(Binary::Min | Binary::Max, a, b) => Some(switch(graph.sub(a, b))),
            Node::Unary(Unary::Exp | Unary::Cosh | Unary::Tanh | Unary::Erf | Unary::Erfc, a) => {
                Some(Kind::Steep((0..inputs).filter(|&axis| graph.varies_along(a, axis)).collect()))
            }
            Node::Lookup(Lookup::Find, ..) => Some(Kind::Table),
            _ => None,
        };
        // A program has its operations in the order of this walk.
        let kinds = graph.walk(&[body]).iter().map(kind).collect();
        let leaves = graph.leaves(&[body]).into_iter().map(|leaf| graph.leaf(leaf));
        let others = Vec::from_iter(leaves.filter(|&leaf| !graph.is_given(leaf)));
        (Self { program: graph.compile(&[body], &[variables, &others].concat()), kinds }, levels)
    }

    /// It goes from the result backwards, and stops at what is constant in the box, as a closed gate is.
    pub fn survey(&self, bounds: &[Interval]) -> Survey {
        if self.kinds.iter().all(Option::is_none) {
            return Survey::default();
        }
        let mut inputs = bounds.to_vec();
        inputs.resize(self.program.inputs, Interval::ANY);
        let slots = self.program.bounds(&inputs);
        let result = self.program.outputs[0] as usize;
        let mut survey = Survey { values: Some(slots[result]), ..Survey::default() };
        let mut matters = vec![false; slots.len()];
        matters[result] = true;
        for (index, op) in self.program.ops.iter().enumerate().rev() {
            let operands = match *op {
                _ if !matters[index] || slots[index].low == slots[index].high => continue,
                Op::Unary(_, a) | Op::Lookup(_, _, a) => [a, a],
                Op::Binary(_, a, b) => [a, b],
                _ => continue,
            };
            operands.iter().for_each(|&operand| matters[operand as usize] = true);
            let [a, b] = operands.map(|operand| slots[operand as usize]);
            let level = match op {
                Op::Binary(..) => Interval { low: a.low - b.high, high: a.high - b.low },
                _ => a,
            };
            match &self.kinds[index] {
                Some(Kind::Switch(at)) if changes_sign(level) => survey.levels.push(*at),
                Some(Kind::Steep(axes)) if is_a_spike(a) => survey.steep.extend(axes),
                Some(Kind::Table) => survey.passes_a_row = true,
                _ => {}
            }
        }
        survey
    }
}

fn is_a_spike(argument: Interval) -> bool {
    argument.width() > NEGLIGIBLE_EXPONENT
        && argument.low < NEGLIGIBLE_EXPONENT
        && argument.high > -NEGLIGIBLE_EXPONENT
}

//! Expressions as one shared graph, in which equal parts are stored once.
//!
//! A node is newer than its operands, so every walk is a loop in order of age: none recurses, and
//! none visits a shared part twice.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use hcpinn_core::{Binary, Unary};

/// A node of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

/// Which derivative, by axes in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Derivative {
    Value,
    First(usize),
    Second(usize, usize),
}

impl Derivative {
    /// One order higher, up to the second.
    pub fn then(self, axis: usize) -> Option<Self> {
        match self {
            Self::Value => Some(Self::First(axis)),
            Self::First(other) => Some(Self::Second(axis.min(other), axis.max(other))),
            Self::Second(..) => None,
        }
    }

    pub fn axes(self) -> impl Iterator<Item = usize> {
        let axes = match self {
            Self::Value => [None, None],
            Self::First(i) => [Some(i), None],
            Self::Second(i, j) => [Some(i), Some(j)],
        };
        axes.into_iter().flatten()
    }

    /// The terms of this derivative of a product: which derivative of each factor.
    pub fn product_rule(self) -> impl Iterator<Item = (Self, Self)> {
        let terms = match self {
            Self::Value => vec![(self, self)],
            Self::First(_) => vec![(self, Self::Value), (Self::Value, self)],
            Self::Second(i, j) => {
                let (along_i, along_j) = (Self::First(i), Self::First(j));
                vec![
                    (self, Self::Value),
                    (along_i, along_j),
                    (along_j, along_i),
                    (Self::Value, self),
                ]
            }
        };
        terms.into_iter()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Leaf {
    /// A coordinate.
    Input(usize),
    /// The unknown u, or a derivative of it.
    Unknown(Derivative),
    /// u's outward derivative on a face.
    Normal,
    /// The network N, or a derivative of it by the coordinates scaled to [−1, 1].
    Network(Derivative),
    /// One of the engine's channels.
    Channel(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of an `f64`.
    Constant(u64),
    Leaf(Leaf),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = Expr> {
        let operands = match self {
            Self::Constant(_) | Self::Leaf(_) => [None, None],
            Self::Unary(_, a) => [Some(a), None],
            Self::Binary(_, a, b) => [Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

#[derive(Clone, Default)]
pub struct Graph(RefCell<Store>);

#[derive(Clone, Default)]
struct Store {
    nodes: Vec<Node>,
    is_known: Vec<bool>,
    index: HashMap<Node, Expr>,
    labels: HashMap<Expr, String>,
}

impl Graph {
    /// Stores a node as it is, with no simplifying.
    pub(super) fn intern(&self, node: Node) -> Expr {
        let store = &mut *self.0.borrow_mut();
        *store.index.entry(node).or_insert_with(|| {
            let is_known = match node {
                Node::Leaf(leaf) => matches!(leaf, Leaf::Input(_)),
                _ => node.operands().all(|operand| store.is_known[operand.0 as usize]),
            };
            store.nodes.push(node);
            store.is_known.push(is_known);
            Expr(store.nodes.len() as u32 - 1)
        })
    }

    pub fn size(&self) -> usize {
        self.0.borrow().nodes.len()
    }

    pub fn node(&self, expr: Expr) -> Node {
        self.0.borrow().nodes[expr.0 as usize]
    }

    pub fn constant(&self, value: f64) -> Expr {
        self.intern(Node::Constant((value + 0.0).to_bits()))
    }

    pub fn leaf(&self, leaf: Leaf) -> Expr {
        self.intern(Node::Leaf(leaf))
    }

    /// u itself.
    pub fn unknown(&self) -> Expr {
        self.leaf(Leaf::Unknown(Derivative::Value))
    }

    pub fn as_constant(&self, expr: Expr) -> Option<f64> {
        match self.node(expr) {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn is_zero(&self, expr: Expr) -> bool {
        self.as_constant(expr) == Some(0.0)
    }

    /// Whether it depends on the coordinates alone, and so not on the network's weights.
    pub fn is_known(&self, expr: Expr) -> bool {
        self.0.borrow().is_known[expr.0 as usize]
    }

    /// Everything that the roots are made of, operands first, without looking inside a `stop`.
    pub fn walk_until(&self, roots: &[Expr], stop: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let (mut pending, mut found): (BTreeSet<_>, _) =
            (roots.iter().copied().collect(), Vec::new());
        while let Some(expr) = pending.pop_last() {
            found.push(expr);
            if !stop(expr) {
                pending.extend(self.node(expr).operands());
            }
        }
        found.reverse();
        found
    }

    pub fn walk(&self, roots: &[Expr]) -> Vec<Expr> {
        self.walk_until(roots, |_| false)
    }

    pub fn leaves(&self, roots: &[Expr]) -> BTreeSet<Leaf> {
        let as_leaf = |expr| if let Node::Leaf(leaf) = self.node(expr) { Some(leaf) } else { None };
        self.walk(roots).into_iter().filter_map(as_leaf).collect()
    }

    pub fn derivatives_of_unknown(&self, roots: &[Expr]) -> Vec<Derivative> {
        let as_derivative =
            |leaf| if let Leaf::Unknown(derivative) = leaf { Some(derivative) } else { None };
        self.leaves(roots).into_iter().filter_map(as_derivative).collect()
    }

    /// How a message names this part, if it comes from something that the user wrote.
    pub fn label(&self, expr: Expr) -> Option<String> {
        self.0.borrow().labels.get(&expr).cloned()
    }

    /// Names a part, unless it has a name already or is too plain to need one.
    pub fn set_label(&self, expr: Expr, label: String) {
        if self.node(expr).operands().next().is_some() {
            self.0.borrow_mut().labels.entry(expr).or_insert(label);
        }
    }
}

//! Expressions as one shared graph, in which equal parts are stored once.
//!
//! A node is newer than its operands, so every walk is a loop in order of age: none recurses, and
//! none visits a shared part twice.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use hcpinn_core::{Binary, Lookup, Unary};

use super::Derivative;
use crate::ids::{NetworkId, UnknownId};
use crate::mesh::ElementMesh;

/// A node of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Leaf {
    /// A coordinate, or a ranged parameter.
    Input(usize),
    /// A number that the solve finds: a parameter or a coefficient that is fitted to data, or an eigenvalue.
    Fitted(usize),
    /// An unknown, or a derivative of it.
    Unknown(UnknownId, Derivative),
    /// An unknown's outward derivative on the boundary.
    Normal(UnknownId),
    /// A network, or a derivative of it by the inputs scaled to [−1, 1].
    Network(NetworkId, Derivative),
    /// One of the engine's channels.
    Channel(usize),
    /// The outward normal's component along an axis, on the boundary.
    Outward(usize),
    /// A value at another point, an integral or a maximum.
    Nonlocal(usize),
    /// The variable of an integral with a kernel, by how many such integrals are round it.
    Dummy(usize),
    /// i. It is split off as soon as an expression has been read.
    Imaginary,
    /// The unit vector along an axis. Likewise, none is left in a whole expression.
    Unit(usize),
    /// The tensor with 1 in this row and column. None of those is left either.
    Dyad(usize, usize),
    /// An unknown on the first side of a contact, less the same on the second.
    Jump(UnknownId),
    /// On a mesh, the number of the group that the element at a point is in.
    Group,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of an `f64`.
    Constant(u64),
    Leaf(Leaf),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
    /// By the column that starts at this place of the graph's tables.
    Lookup(Lookup, u32, Expr),
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = Expr> {
        let operands = match self {
            Self::Constant(_) | Self::Leaf(_) => [None, None],
            Self::Unary(_, a) | Self::Lookup(_, _, a) => [Some(a), None],
            Self::Binary(_, a, b) => [Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

/// What a `Leaf::Nonlocal` stands for.
#[derive(Clone, PartialEq)]
pub struct Nonlocal {
    pub body: Expr,
    pub over: Over,
}

#[derive(Clone, PartialEq)]
pub enum Over {
    /// With these inputs at these values.
    Point(Vec<(usize, Expr)>),
    Line(Line),
    Search(Search),
    Scan(Line, Sought),
    Mesh(OverMesh),
}

/// What a scan along one input gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Sought {
    Largest,
    PlaceOfLargest,
    /// The least place at which the body is positive, or NaN.
    FirstPositive,
}

/// An integral or a maximum over some of a mesh. It takes in all the coordinates of space.
#[derive(Clone, PartialEq)]
pub struct OverMesh {
    pub place: MeshPlace,
    pub is_search: bool,
    /// The mesh's.
    pub dimension: usize,
}

#[derive(Clone, PartialEq)]
pub enum MeshPlace {
    Volume,
    /// Each as an element and its face. The body is read in that element, and `Leaf::Outward` is its normal.
    Faces(Arc<[(usize, usize)]>),
    /// The solid just below this place along this axis.
    Section(usize, f64),
}

/// The largest value along all of some axes at once. A body is −∞ where it takes no part.
#[derive(Clone, PartialEq)]
pub struct Search {
    /// One along each axis, all with the same clipping and level. With a level, it keeps to the zeros of that.
    pub lines: Vec<Line>,
}

#[derive(Clone, PartialEq)]
pub struct Line {
    /// An input or a dummy.
    pub variable: Leaf,
    pub limits: [Expr; 2],
    /// The inputs that the domain's shape varies along, if it keeps to that.
    pub clipped_by: Vec<usize>,
    /// Where there is one, the body is summed over its zeros, and not integrated.
    pub level: Option<Expr>,
}

#[derive(Clone, Default)]
pub struct Graph(RefCell<Store>);

#[derive(Clone, Default)]
struct Store {
    nodes: Vec<Node>,
    dependence: Vec<Dependence>,
    index: HashMap<Node, Expr>,
    labels: HashMap<Expr, String>,
    /// What the fitted parameters stand for wherever they are not being trained.
    fitted: Vec<f64>,
    tables: Arc<Vec<f64>>,
    nonlocals: Vec<Nonlocal>,
    mesh: Option<Arc<ElementMesh>>,
    /// Each unknown of time alone, with each axis of space.
    uniform: Vec<(UnknownId, usize)>,
}

/// The most changeable thing that a part depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    Inputs,
    Fitted,
    Solution,
}

impl Graph {
    /// One in which `Leaf::Group` and `Leaf::Outward` are known functions of the place.
    pub(crate) fn on_mesh(mesh: Arc<ElementMesh>) -> Self {
        Self(RefCell::new(Store { mesh: Some(mesh), ..Store::default() }))
    }

    pub fn mesh(&self) -> Option<Arc<ElementMesh>> {
        self.0.borrow().mesh.clone()
    }

    /// Stores a node as it is, with no simplifying.
    pub(super) fn intern(&self, node: Node) -> Expr {
        let store = &mut *self.0.borrow_mut();
        *store.index.entry(node).or_insert_with(|| {
            let dependence = match node {
                Node::Leaf(
                    Leaf::Input(_)
                    | Leaf::Dummy(_)
                    | Leaf::Imaginary
                    | Leaf::Unit(_)
                    | Leaf::Dyad(..),
                ) => Dependence::Inputs,
                Node::Leaf(Leaf::Group | Leaf::Outward(_)) if store.mesh.is_some() => {
                    Dependence::Inputs
                }
                Node::Leaf(Leaf::Fitted(_)) => Dependence::Fitted,
                Node::Leaf(_) => Dependence::Solution,
                _ => node
                    .operands()
                    .map(|operand| store.dependence[operand.0 as usize])
                    .fold(Dependence::Inputs, Ord::max),
            };
            store.nodes.push(node);
            store.dependence.push(dependence);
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
        match leaf {
            Leaf::Unknown(unknown, by) if by.axes().any(|axis| self.is_uniform(unknown, axis)) => {
                self.constant(0.0)
            }
            _ => self.intern(Node::Leaf(leaf)),
        }
    }

    /// Whether an unknown is declared to be the same all along an axis.
    pub fn is_uniform(&self, unknown: UnknownId, axis: usize) -> bool {
        self.0.borrow().uniform.contains(&(unknown, axis))
    }

    pub(crate) fn make_uniform(&mut self, unknown: UnknownId, axis: usize) {
        self.0.get_mut().uniform.push((unknown, axis));
    }

    pub fn input(&self, axis: usize) -> Expr {
        self.leaf(Leaf::Input(axis))
    }

    /// An unknown itself.
    pub fn unknown(&self, unknown: UnknownId) -> Expr {
        self.leaf(Leaf::Unknown(unknown, Derivative::Value))
    }

    pub fn fitted_value(&self, index: usize) -> f64 {
        self.0.borrow().fitted[index]
    }

    pub fn fitted_values(&self) -> Vec<f64> {
        self.0.borrow().fitted.clone()
    }

    /// Sets as many as there are values, from the first on.
    pub fn set_fitted(&mut self, values: Vec<f64>) {
        let fitted = &mut self.0.get_mut().fitted;
        fitted.splice(..values.len().min(fitted.len()), values);
    }

    /// Adds a column for lookups, and returns where it starts.
    pub(super) fn add_column(&self, entries: &[f64]) -> u32 {
        let store = &mut *self.0.borrow_mut();
        let tables = Arc::make_mut(&mut store.tables);
        let start = tables.len() as u32;
        tables.push(entries.len() as f64);
        tables.extend(entries);
        start
    }

    pub fn tables(&self) -> Arc<Vec<f64>> {
        self.0.borrow().tables.clone()
    }

    pub(super) fn intern_nonlocal(&self, nonlocal: Nonlocal) -> Expr {
        let index = {
            let all = &mut self.0.borrow_mut().nonlocals;
            all.iter().position(|other| *other == nonlocal).unwrap_or_else(|| {
                all.push(nonlocal);
                all.len() - 1
            })
        };
        self.leaf(Leaf::Nonlocal(index))
    }

    /// Each nonlocal term that the roots hold, with its leaf.
    pub fn nonlocals_in(&self, roots: &[Expr]) -> Vec<(Expr, Nonlocal)> {
        let found = self.leaves(roots).into_iter().filter_map(|leaf| {
            let Leaf::Nonlocal(index) = leaf else { return None };
            let nonlocal = self.0.borrow().nonlocals[index].clone();
            Some((self.leaf(leaf), nonlocal))
        });
        found.collect()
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

    /// Whether it depends on the inputs alone, and so on nothing that training changes.
    pub fn is_known(&self, expr: Expr) -> bool {
        self.0.borrow().dependence[expr.0 as usize] == Dependence::Inputs
    }

    /// Whether no unknown has a part in it. A fitted parameter may.
    pub fn is_given(&self, expr: Expr) -> bool {
        self.0.borrow().dependence[expr.0 as usize] < Dependence::Solution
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

    /// The largest parts of the roots that vary with the inputs alone.
    pub fn known_parts(&self, roots: &[Expr]) -> Vec<Expr> {
        let mut parts = self.walk_until(roots, |part| self.is_known(part));
        parts.retain(|&part| self.is_known(part) && self.as_constant(part).is_none());
        parts
    }

    pub fn walk(&self, roots: &[Expr]) -> Vec<Expr> {
        self.walk_until(roots, |_| false)
    }

    pub fn leaves(&self, roots: &[Expr]) -> BTreeSet<Leaf> {
        let as_leaf = |expr| if let Node::Leaf(leaf) = self.node(expr) { Some(leaf) } else { None };
        self.walk(roots).into_iter().filter_map(as_leaf).collect()
    }

    /// Each unknown that the roots hold, with each of its derivatives there.
    pub fn derivatives_in(&self, roots: &[Expr]) -> Vec<(UnknownId, Derivative)> {
        let as_derivative = |leaf| match leaf {
            Leaf::Unknown(unknown, derivative) => Some((unknown, derivative)),
            _ => None,
        };
        self.leaves(roots).into_iter().filter_map(as_derivative).collect()
    }

    pub fn varies_along(&self, root: Expr, axis: usize) -> bool {
        self.leaves(&[root]).contains(&Leaf::Input(axis))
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

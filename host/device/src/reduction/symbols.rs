//! Writes a device's expressions in terms of a few numbers, and parts them into what those set and what varies in space.
//!
//! The numbers are `Leaf::Channel`s: the inputs, and then whatever is wanted of the states.

use std::cell::RefCell;
use std::collections::HashMap;

use hcpinn_core::{Binary, Unary};
use hcpinn_problem::DeviceForm;
use hcpinn_problem::expr::{Expr, Graph, Leaf, Node, Nonlocal, Over};
use hcpinn_problem::ids::UnknownId;

/// A product of sums is multiplied out up to so many pieces.
const MOST_PIECES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// An unknown of time alone, differentiated so often.
    Lumped(UnknownId, usize),
    /// A total that is linear in the fields, taken of those or of their rates.
    Linear { total: Expr, is_of_rates: bool },
    /// Any other, which a few points must stand for.
    Sampled(Expr),
}

/// A function of the numbers, times one of the place and the fields.
#[derive(Clone, Copy)]
pub struct Piece {
    pub factor: Expr,
    pub local: Expr,
}

pub struct Symbols<'a> {
    pub form: &'a DeviceForm,
    pub graph: &'a Graph,
    /// Those of space. Time follows them.
    pub coordinates: usize,
    pub inputs: usize,
    wanted: RefCell<Vec<Wanted>>,
    /// The first thing that was found which no reduced model takes.
    pub obstacle: RefCell<Option<&'static str>>,
}

impl<'a> Symbols<'a> {
    pub fn new(form: &'a DeviceForm) -> Self {
        let domain = &form.fields.domain;
        Self {
            form,
            graph: form.fields.graph(),
            coordinates: domain.coordinates(),
            inputs: domain.dimension() - domain.coordinates() - 1 + form.fields.fitted.len(),
            wanted: RefCell::default(),
            obstacle: RefCell::default(),
        }
    }

    /// Notes it, and gives a zero to go on with.
    pub fn refuse(&self, obstacle: &'static str) -> Expr {
        self.obstacle.borrow_mut().get_or_insert(obstacle);
        self.graph.constant(0.0)
    }

    pub fn want(&self, wanted: Wanted) -> Expr {
        let all = &mut *self.wanted.borrow_mut();
        let at = all.iter().position(|&known| known == wanted).unwrap_or_else(|| {
            all.push(wanted);
            all.len() - 1
        });
        self.graph.leaf(Leaf::Channel(self.inputs + at))
    }

    /// What a leaf stands for, unless it is an input or no number at all.
    pub fn wanted(&self, leaf: Leaf) -> Option<Wanted> {
        let Leaf::Channel(at) = leaf else { return None };
        self.wanted.borrow().get(at.checked_sub(self.inputs)?).copied()
    }

    pub fn is_lumped(&self, unknown: UnknownId) -> bool {
        self.form.lumped.iter().any(|found| found.0 == unknown)
    }

    /// With a number for each input, each unknown of time alone and each total.
    pub fn lowered(&self, root: Expr) -> Expr {
        let Self { graph, coordinates: time, form, .. } = *self;
        let fitted = form.fields.fitted.len();
        graph.substitute(root, |leaf| match leaf {
            Leaf::Input(axis) if axis > time => Some(graph.leaf(Leaf::Channel(axis - time - 1))),
            Leaf::Fitted(at) if at < fitted => {
                Some(graph.leaf(Leaf::Channel(self.inputs - fitted + at)))
            }
            Leaf::Fitted(at) => Some(self.lowered(form.exchanged[at - fitted])),
            Leaf::Unknown(unknown, by) if self.is_lumped(unknown) => {
                Some(self.want(Wanted::Lumped(unknown, by.order_along(time))))
            }
            Leaf::Nonlocal(_) => Some(self.lowered_nonlocal(graph.leaf(leaf))),
            _ => None,
        })
    }

    fn lowered_nonlocal(&self, leaf: Expr) -> Expr {
        let (graph, fields) = (self.graph, &self.form.fields);
        let nonlocal = graph.nonlocals_in(&[leaf]).remove(0).1;
        let is_a_number = |leaf: &Leaf| {
            matches!(*leaf, Leaf::Fitted(_))
                || matches!(*leaf, Leaf::Input(axis) if axis >= self.coordinates)
        };
        let places = graph.leaves(&nonlocal.places());
        if places
            .iter()
            .any(|it| is_a_number(it) || matches!(it, Leaf::Unknown(..) | Leaf::Nonlocal(_)))
        {
            return self.refuse("a total that is taken at a place which moves");
        } else if nonlocal.is_search() {
            let is_lumped =
                |leaf: &Leaf| matches!(*leaf, Leaf::Unknown(it, _) if self.is_lumped(it));
            return match graph
                .leaves(&graph.with_bodies(&[leaf]))
                .iter()
                .any(|it| is_a_number(it) || is_lumped(it))
            {
                _ if matches!(nonlocal.over, Over::Scan(..)) => {
                    self.refuse("a search along one input")
                }
                true => self.refuse("a maximum of something that holds more than the fields"),
                false => self.want(Wanted::Sampled(leaf)),
            };
        }
        let inner = self.taken(&nonlocal, self.lowered(nonlocal.body));
        let variables = graph.variables_of(leaf, fields.domain.dimension());
        if fields.varies_in_space(leaf) || variables.iter().any(|it| matches!(it, Leaf::Dummy(_))) {
            return inner;
        }
        graph.sum(
            self.pieces(inner).into_iter().map(|it| graph.mul(it.factor, self.total(it.local))),
        )
    }

    /// The same total of another body.
    fn taken(&self, nonlocal: &Nonlocal, body: Expr) -> Expr {
        match nonlocal.over.clone() {
            Over::Point(held) => self.graph.at(body, held),
            Over::Line(line) => self.graph.over_line(body, line),
            Over::Mesh(over) => self.graph.over_mesh(body, over),
            Over::Search(_) | Over::Scan(..) => unreachable!("searches are sampled"),
        }
    }

    /// From a sum of totals that varies along no coordinate.
    fn total(&self, local: Expr) -> Expr {
        let graph = self.graph;
        graph.substitute(local, |leaf| {
            let total = graph.leaf(leaf);
            let (_, nonlocal) = graph.nonlocals_in(&[total]).pop()?;
            Some(match &nonlocal.over {
                _ if self.is_affine(total) => self.linear(total),
                Over::Point(held) if graph.nesting(total) == 0 => self.at(nonlocal.body, held),
                _ if self.holds_a_number(total) => {
                    self.refuse("an integral in which a signal or a total is bound up with a field")
                }
                _ => self.want(Wanted::Sampled(total)),
            })
        })
    }

    fn linear(&self, total: Expr) -> Expr {
        let Self { graph, coordinates: time, .. } = *self;
        let zero = graph.constant(0.0);
        let part = |is_of_rates: bool| {
            let total = graph.substitute_throughout(total, &|leaf| match leaf {
                Leaf::Unknown(_, by) if (by.order_along(time) > 0) != is_of_rates => Some(zero),
                Leaf::Unknown(unknown, by) => {
                    Some(graph.leaf(Leaf::Unknown(unknown, by.with_order(time, 0))))
                }
                _ => None,
            });
            let is_idle =
                is_of_rates && graph.derivatives_in(&graph.with_bodies(&[total])).is_empty();
            if is_idle { zero } else { self.want(Wanted::Linear { total, is_of_rates }) }
        };
        graph.add(part(false), part(true))
    }

    /// A lowered body at a point, from each of its terms there.
    pub fn at(&self, body: Expr, held: &[(usize, Expr)]) -> Expr {
        let graph = self.graph;
        graph.substitute(body, |leaf| match leaf {
            Leaf::Channel(_) => None,
            Leaf::Outward(_) if graph.mesh().is_none() => {
                Some(self.refuse("a normal in a total that is not linear"))
            }
            _ => Some(self.total(graph.at(graph.leaf(leaf), held.to_vec()))),
        })
    }

    pub fn holds_a_number(&self, root: Expr) -> bool {
        let leaves = self.graph.leaves(&self.graph.with_bodies(&[root]));
        leaves.iter().any(|leaf| matches!(leaf, Leaf::Channel(_)))
    }

    fn holds_a_field(&self, root: Expr) -> bool {
        !self.graph.derivatives_in(&self.graph.with_bodies(&[root])).is_empty()
    }

    /// Whether it is affine in the fields, with no number in it.
    pub fn is_affine(&self, local: Expr) -> bool {
        !self.holds_a_number(local) && self.graph.is_affine(local, &[])
    }

    /// They add up to a lowered expression. What cannot be parted stays in a local part, with its numbers.
    pub fn pieces(&self, root: Expr) -> Vec<Piece> {
        let mut known = HashMap::new();
        for part in self.graph.walk_until(&[root], |part| self.is_affine(part)) {
            let pieces = self.parted(part, &known).filter(|pieces| pieces.len() <= MOST_PIECES);
            let whole = Piece { factor: self.graph.constant(1.0), local: part };
            known.insert(part, pieces.map_or(vec![whole], |pieces| self.merged(pieces)));
        }
        known.remove(&root).unwrap_or_default()
    }

    /// Given those of its operands.
    fn parted(&self, part: Expr, known: &HashMap<Expr, Vec<Piece>>) -> Option<Vec<Piece>> {
        let graph = self.graph;
        let is_a_number =
            |root| graph.leaves(&[root]).iter().all(|it| matches!(it, Leaf::Channel(_)));
        if self.is_affine(part) {
            return None;
        }
        let each = |root: Expr, change: &dyn Fn(Expr) -> Expr| {
            Vec::from_iter(known[&root].iter().map(|it| Piece { local: change(it.local), ..*it }))
        };
        let paired = |function, a: Expr, b: Expr| {
            let pairs = known[&a].iter().flat_map(|a| known[&b].iter().map(move |b| (a, b)));
            Vec::from_iter(pairs.map(|(a, b)| Piece {
                factor: graph.binary(function, a.factor, b.factor),
                local: graph.binary(function, a.local, b.local),
            }))
        };
        Some(match graph.node(part) {
            _ if is_a_number(part) => vec![Piece { factor: part, local: graph.constant(1.0) }],
            Node::Leaf(_) => {
                let (_, nonlocal) =
                    graph.nonlocals_in(&[part]).pop().filter(|it| !it.1.is_search())?;
                let pieces = self.pieces(nonlocal.body).into_iter();
                pieces.map(|it| Piece { local: self.taken(&nonlocal, it.local), ..it }).collect()
            }
            Node::Unary(Unary::Negate, a) => each(a, &|it| graph.neg(it)),
            Node::Binary(Binary::Add, a, b) => [&known[&a][..], &known[&b]].concat(),
            Node::Binary(Binary::Subtract, a, b) => {
                [known[&a].clone(), each(b, &|it| graph.neg(it))].concat()
            }
            Node::Binary(Binary::Multiply, a, b)
                if !(self.holds_a_field(a) && self.holds_a_field(b))
                    || known[&a].len() * known[&b].len() == 1 =>
            {
                paired(Binary::Multiply, a, b)
            }
            Node::Binary(Binary::Divide, a, b) if known[&b].len() == 1 => {
                paired(Binary::Divide, a, b)
            }
            Node::Binary(Binary::Gate, a, b) if !self.holds_a_number(a) => {
                each(b, &|it| graph.gate(a, it))
            }
            Node::Binary(Binary::Gate, a, b)
                if is_a_number(a) && known[&b].iter().all(|it| self.is_affine(it.local)) =>
            {
                known[&b]
                    .iter()
                    .map(|it| Piece { factor: graph.gate(a, it.factor), ..*it })
                    .collect()
            }
            _ => return None,
        })
    }

    /// One for each factor that is affine, and one that is not.
    fn merged(&self, pieces: Vec<Piece>) -> Vec<Piece> {
        let mut merged = Vec::<Piece>::new();
        for piece in pieces.into_iter().filter(|it| !self.graph.is_zero(it.local)) {
            let is_alike = |other: &&mut Piece| {
                other.factor == piece.factor
                    && self.is_affine(other.local) == self.is_affine(piece.local)
            };
            match merged.iter_mut().find(is_alike) {
                Some(other) => other.local = self.graph.add(other.local, piece.local),
                None => merged.push(piece),
            }
        }
        merged
    }
}

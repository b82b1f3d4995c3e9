//! Nonlocal terms: a value at another point, an integral along a line, or a sum
//! over the places where a line crosses a surface. Every integral is a nest of those three. A maximum is a search,
//! or along one input a scan.

use std::collections::{BTreeSet, HashMap};

use hcpinn_core::{Binary, Unary};

use super::{Expr, Graph, Leaf, Line, Node, Nonlocal, Over, OverMesh, Search, Sought};

/// How many integrals with kernels may lie within each other.
pub const MOST_DUMMIES: usize = 3;

impl Nonlocal {
    /// The expressions that say where the body is taken.
    pub fn places(&self) -> Vec<Expr> {
        match &self.over {
            Over::Point(held) => held.iter().map(|held| held.1).collect(),
            Over::Line(line) | Over::Scan(line, _) => line.limits.to_vec(),
            Over::Search(search) => search.lines.iter().flat_map(|line| line.limits).collect(),
            Over::Mesh(_) => Vec::new(),
        }
    }

    fn lines(&self) -> &[Line] {
        match &self.over {
            Over::Point(_) | Over::Mesh(_) => &[],
            Over::Line(line) | Over::Scan(line, _) => std::slice::from_ref(line),
            Over::Search(search) => &search.lines,
        }
    }

    pub fn is_search(&self) -> bool {
        matches!(
            self.over,
            Over::Search(_) | Over::Scan(..) | Over::Mesh(OverMesh { is_search: true, .. })
        )
    }

    pub fn binds(&self, leaf: Leaf) -> bool {
        match &self.over {
            Over::Point(held) => held.iter().any(|held| Leaf::Input(held.0) == leaf),
            Over::Mesh(over) => matches!(leaf, Leaf::Input(axis) if axis < over.dimension),
            _ => self.lines().iter().any(|line| line.variable == leaf),
        }
    }
}

impl Graph {
    pub fn at(&self, body: Expr, held: Vec<(usize, Expr)>) -> Expr {
        let reads_the_mesh = |leaf: &Leaf| matches!(leaf, Leaf::Group | Leaf::Outward(_));
        if self.is_given(body) && !self.leaves(&[body]).iter().any(reads_the_mesh) {
            self.placed(body, &held)
        } else {
            self.intern_nonlocal(Nonlocal { body, over: Over::Point(held) })
        }
    }

    pub fn placed(&self, root: Expr, held: &[(usize, Expr)]) -> Expr {
        self.substitute(root, |leaf| {
            held.iter().find(|held| Leaf::Input(held.0) == leaf).map(|held| held.1)
        })
    }

    /// `root`, with a value for each dummy.
    pub fn with_dummies(&self, root: Expr, values: &[Expr]) -> Expr {
        self.substitute(root, |leaf| {
            if let Leaf::Dummy(index) = leaf { values.get(index).copied() } else { None }
        })
    }

    pub fn over_line(&self, body: Expr, line: Line) -> Expr {
        if self.is_zero(body) {
            body
        } else {
            self.intern_nonlocal(Nonlocal { body, over: Over::Line(line) })
        }
    }

    pub(crate) fn largest(&self, body: Expr, search: Search) -> Expr {
        if search.lines.is_empty() || self.as_constant(body) == Some(f64::NEG_INFINITY) {
            body
        } else {
            self.intern_nonlocal(Nonlocal { body, over: Over::Search(search) })
        }
    }

    pub(crate) fn scan(&self, body: Expr, line: Line, sought: Sought) -> Expr {
        self.intern_nonlocal(Nonlocal { body, over: Over::Scan(line, sought) })
    }

    /// Whether it reads other times, or other values of a range, than those of its own point. Those are the inputs from `first` on.
    pub fn reads_along(&self, roots: &[Expr], first: usize) -> bool {
        self.nonlocals_in(&self.with_bodies(roots)).iter().any(|(_, nonlocal)| {
            match &nonlocal.over {
                Over::Point(held) => held.iter().any(|&(axis, _)| axis >= first),
                Over::Line(line) | Over::Scan(line, _) => {
                    !matches!(line.variable, Leaf::Input(axis) if axis < first)
                }
                Over::Search(_) | Over::Mesh(_) => false,
            }
        })
    }

    pub fn over_mesh(&self, body: Expr, over: OverMesh) -> Expr {
        self.intern_nonlocal(Nonlocal { body, over: Over::Mesh(over) })
    }

    /// Whether it holds a maximum, anywhere within it.
    pub fn has_a_search(&self, root: Expr) -> bool {
        let all = self.nonlocals_in(&self.with_bodies(&[root]));
        all.iter().any(|(_, nonlocal)| nonlocal.is_search())
    }

    /// `substitute`, within the bodies too.
    pub fn substitute_throughout(
        &self,
        root: Expr,
        replacement: &dyn Fn(Leaf) -> Option<Expr>,
    ) -> Expr {
        self.substitute(root, |leaf| match self.nonlocals_in(&[self.leaf(leaf)]).pop() {
            Some((_, nonlocal)) => Some(self.intern_nonlocal(Nonlocal {
                body: self.substitute_throughout(nonlocal.body, replacement),
                ..nonlocal
            })),
            None => replacement(leaf),
        })
    }

    /// Which of so many inputs, and which dummies, the value of `root` depends on.
    pub fn variables_of(&self, root: Expr, inputs: usize) -> BTreeSet<Leaf> {
        let mut found = BTreeSet::new();
        for leaf in self.leaves(&[root]) {
            match leaf {
                Leaf::Input(_) | Leaf::Dummy(_) => found.extend([leaf]),
                Leaf::Unknown(unknown, _) => found.extend(
                    (0..inputs).filter(|&axis| !self.is_uniform(unknown, axis)).map(Leaf::Input),
                ),
                Leaf::Group => {
                    let space = self.mesh().map_or(inputs, |mesh| mesh.dimension);
                    found.extend((0..space.min(inputs)).map(Leaf::Input))
                }
                _ => {}
            }
        }
        for (_, nonlocal) in self.nonlocals_in(&[root]) {
            found.extend(self.passed_into(&nonlocal, inputs));
            found.extend(
                nonlocal.places().into_iter().flat_map(|place| self.variables_of(place, inputs)),
            );
        }
        found
    }

    /// Those that it depends on other than through its places.
    pub fn passed_into(&self, nonlocal: &Nonlocal, inputs: usize) -> BTreeSet<Leaf> {
        let mut inner = self.variables_of(nonlocal.body, inputs);
        for line in nonlocal.lines() {
            inner.extend(line.level.iter().flat_map(|&level| self.variables_of(level, inputs)));
            inner.extend(line.clipped_by.iter().copied().map(Leaf::Input));
        }
        inner.retain(|&leaf| !nonlocal.binds(leaf));
        inner
    }

    /// `root` with zero for each nonlocal term.
    pub fn local_part(&self, root: Expr) -> Expr {
        self.without(root, |leaf| matches!(leaf, Leaf::Nonlocal(_)))
    }

    /// The roots, and all that their nonlocal terms are made of.
    pub fn with_bodies(&self, roots: &[Expr]) -> Vec<Expr> {
        let inner = self.nonlocals_in(roots).into_iter().flat_map(|(_, nonlocal)| {
            [self.with_bodies(&[nonlocal.body]), nonlocal.places()].concat()
        });
        roots.iter().copied().chain(inner).collect()
    }

    /// What `find` makes of `root` and of each body within it, in the variables that `root` has.
    /// The variable of an inner line becomes each of what `inner` makes of that line.
    pub fn gathered(
        &self,
        root: Expr,
        find: &dyn Fn(Expr) -> Vec<Vec<Expr>>,
        inner: &dyn Fn(&Line) -> Vec<Expr>,
    ) -> BTreeSet<Vec<Expr>> {
        let mut all = BTreeSet::from_iter(find(root));
        for (_, nonlocal) in self.nonlocals_in(&[root]) {
            let mut found = Vec::from_iter(self.gathered(nonlocal.body, find, inner));
            if let Over::Point(held) = &nonlocal.over {
                found.iter_mut().flatten().for_each(|expr| *expr = self.placed(*expr, held));
            }
            for line in nonlocal.lines() {
                let each = found.iter().flat_map(|exprs| {
                    inner(line).into_iter().map(move |value| {
                        let bound = |leaf| (leaf == line.variable).then_some(value);
                        exprs.iter().map(|&expr| self.substitute(expr, bound)).collect()
                    })
                });
                found = each.collect();
            }
            all.extend(found);
        }
        all
    }

    /// Each point at which `root` reads an unknown, by so many coordinates.
    pub fn reads(
        &self,
        root: Expr,
        coordinates: usize,
        inner: &dyn Fn(&Line) -> Vec<Expr>,
    ) -> BTreeSet<Vec<Expr>> {
        let here = |part| {
            Vec::from_iter(
                self.derivatives_in(&[part]).first().map(|_| self.coordinates(coordinates)),
            )
        };
        self.gathered(root, &here, inner)
    }

    /// Whether the roots are linear in the unknowns, within their nonlocal terms too.
    pub fn is_linear(&self, roots: &[Expr]) -> bool {
        self.with_bodies(roots).into_iter().all(|root| {
            // An integral of what is given, such as the measure that a mean divides by, is given too.
            let root = self.substitute(root, |leaf| {
                let holds_none =
                    || self.derivatives_in(&self.with_bodies(&[self.leaf(leaf)])).is_empty();
                (matches!(leaf, Leaf::Nonlocal(_)) && holds_none()).then(|| self.constant(0.61))
            });
            let mut terms =
                self.leaves(&[root]).into_iter().filter(|&leaf| !self.is_given(self.leaf(leaf)));
            terms.all(|leaf| self.is_given(self.partial(root, leaf)))
                && self.jumps_in(&[root]).into_iter().all(|level| self.is_given(level))
        })
    }

    /// Whether it is linear in the unknowns and these inputs together, but for a constant.
    pub fn is_affine(&self, root: Expr, inputs: &[usize]) -> bool {
        self.degree(root, inputs) <= 1
    }

    /// 2 stands for all that is not linear.
    fn degree(&self, root: Expr, inputs: &[usize]) -> u8 {
        let mut degrees = HashMap::<Expr, u8>::new();
        for part in self.walk(&[root]) {
            let of = |operand: Expr| degrees[&operand];
            let degree = match self.node(part) {
                Node::Leaf(Leaf::Unknown(..) | Leaf::Normal(_) | Leaf::Jump(_)) => 1,
                Node::Leaf(Leaf::Input(axis)) => u8::from(inputs.contains(&axis)),
                Node::Leaf(Leaf::Nonlocal(_)) => {
                    let nonlocal = self.nonlocals_in(&[part]).swap_remove(0).1;
                    let moves =
                        nonlocal.places().into_iter().any(|place| self.degree(place, inputs) > 0);
                    let is_over_one = inputs.iter().any(|&axis| nonlocal.binds(Leaf::Input(axis)));
                    if moves || is_over_one || nonlocal.is_search() {
                        2
                    } else {
                        self.degree(nonlocal.body, inputs)
                    }
                }
                Node::Unary(Unary::Negate, a) => of(a),
                Node::Binary(Binary::Add | Binary::Subtract, a, b) => of(a).max(of(b)),
                Node::Binary(Binary::Multiply, a, b) => of(a) + of(b),
                Node::Binary(Binary::Divide, a, b) | Node::Binary(Binary::Gate, b, a) => {
                    of(a) + 2 * of(b)
                }
                other => 2 * other.operands().map(of).max().unwrap_or(0),
            };
            degrees.insert(part, degree.min(2));
        }
        degrees[&root]
    }

    /// Of the derivatives anywhere within it.
    pub fn highest_order(&self, root: Expr) -> usize {
        self.derivatives_in(&self.with_bodies(&[root]))
            .into_iter()
            .map(|found| found.1.order())
            .max()
            .unwrap_or(0)
    }

    /// How many lines lie within each other, at most.
    pub fn nesting(&self, root: Expr) -> usize {
        let each = self.nonlocals_in(&[root]).into_iter().map(|(_, nonlocal)| {
            self.nesting(nonlocal.body) + usize::from(matches!(nonlocal.over, Over::Line(_)))
        });
        each.max().unwrap_or(0)
    }

    /// The derivative of a nonlocal leaf, if that can be taken under its sign.
    pub(super) fn nonlocal_along(&self, leaf: Expr, axis: usize) -> Option<Expr> {
        let nonlocal = self.nonlocals_in(&[leaf]).pop()?.1;
        let input = Leaf::Input(axis);
        let moves = |root: Expr| self.variables_of(root, axis + 1).contains(&input);
        let slope = |root: Expr| self.along(root, axis);
        match &nonlocal.over {
            _ if !moves(leaf) => Some(self.constant(0.0)),
            Over::Point(held) => {
                let moved = held.iter().filter(|held| moves(held.1)).map(|&(input, place)| {
                    Some(self.mul(
                        self.at(self.along(nonlocal.body, input)?, held.clone()),
                        slope(place)?,
                    ))
                });
                let direct = (!nonlocal.binds(input))
                    .then(|| Some(self.at(slope(nonlocal.body)?, held.clone())));
                Some(self.sum(moved.chain(direct).collect::<Option<Vec<_>>>()?))
            }
            Over::Mesh(over) if !over.is_search => {
                let has_moving_jump =
                    self.jumps_in(&self.with_bodies(&[nonlocal.body])).into_iter().any(moves);
                (!has_moving_jump).then_some(())?;
                Some(self.over_mesh(slope(nonlocal.body)?, over.clone()))
            }
            Over::Search(_) | Over::Scan(..) | Over::Mesh(_) => None,
            // A jump in the body would add a term of its own.
            Over::Line(line) => {
                let bodies = self.with_bodies(&[nonlocal.body]);
                let has_moving_jump = self.jumps_in(&bodies).into_iter().any(moves);
                let is_fixed = !line.limits.iter().chain(&line.level).any(|&place| moves(place))
                    && (line.variable == input || !line.clipped_by.contains(&axis));
                (is_fixed && !has_moving_jump).then_some(())?;
                Some(self.over_line(slope(nonlocal.body)?, line.clone()))
            }
        }
    }
}

//! The weak form's integrands on each kind of site, parted into what fixed matrices hold and what must be sampled.

use hcpinn_problem::expr::{Derivative, Expr, Leaf, Program};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_tiles::{SiteKind, SitePlace};

use super::symbols::{Piece, Symbols};

/// An expression does not depend on a leaf if a change of that moves it by less than this share.
const IDLE: f64 = 1e-10;

/// Something of a field at a point: its value or a slope, or the rate of one.
#[derive(Clone, Copy, PartialEq)]
pub struct Term {
    /// Beyond a contact, the unknowns count on.
    pub unknown: usize,
    /// 0 for the value, and else one more than the axis.
    pub part: usize,
    pub is_of_rates: bool,
}

/// A factor, times a coefficient, a test function's term, and any term of the solution.
pub struct Product {
    pub factor: usize,
    pub test: Term,
    pub trial: Option<Term>,
}

/// Its programs read a place: the point, the same moved to its side of any switch, and the normal.
pub struct Integrands {
    pub products: Vec<Product>,
    pub coefficients: Program,
    /// What each part of the held values is, by its unknown and its lifting.
    pub held: Vec<(usize, usize)>,
    pub held_values: Program,
    /// All the rest, by the test function's term, in `Leaf::Unknown`s and numbers.
    pub sampled: Vec<(Term, Expr)>,
    /// The terms and the numbers that those hold.
    pub terms: Vec<(Term, Expr)>,
    pub numbers: Vec<Expr>,
    /// From a place, those terms and those numbers: each of the rest, and its slope by its `leading` term.
    pub sampled_values: Program,
}

/// What the kinds of site share.
#[derive(Default)]
pub struct Factors {
    pub of_products: Vec<Expr>,
    pub of_liftings: Vec<Expr>,
}

fn numbered(all: &mut Vec<Expr>, factor: Expr) -> usize {
    all.iter().position(|&known| known == factor).unwrap_or_else(|| {
        all.push(factor);
        all.len() - 1
    })
}

impl Term {
    fn of(unknown: usize, part: usize) -> Self {
        Self { unknown, part, is_of_rates: false }
    }

    /// For a test function's term: the solution's that conduction or storage multiplies it by.
    pub fn leading(self) -> Self {
        Self { is_of_rates: self.part == 0, ..self }
    }
}

impl Symbols<'_> {
    pub fn place(&self) -> Vec<Expr> {
        let normal = (0..self.coordinates).map(|axis| self.graph.leaf(Leaf::Outward(axis)));
        self.graph.coordinates(2 * self.coordinates).into_iter().chain(normal).collect()
    }

    fn leaf_of(&self, Term { unknown, part, is_of_rates }: Term) -> Leaf {
        let axes = part.checked_sub(1).into_iter().chain(is_of_rates.then_some(self.coordinates));
        Leaf::Unknown(UnknownId::at(unknown), Derivative::of(axes))
    }

    fn terms_in(&self, roots: &[Expr]) -> Vec<Term> {
        let term = |(unknown, by): (UnknownId, Derivative)| Term {
            unknown: unknown.position(),
            part: by.axes().find(|&axis| axis < self.coordinates).map_or(0, |axis| axis + 1),
            is_of_rates: by.order_along(self.coordinates) > 0,
        };
        self.graph.derivatives_in(roots).into_iter().map(term).collect()
    }

    /// `places` are some of that kind.
    pub fn integrands(
        &self,
        kind: &SiteKind,
        places: &Points,
        factors: &mut Factors,
    ) -> Integrands {
        let (graph, axes) = (self.graph, self.coordinates);
        let lowered = |roots: &[Expr]| {
            Vec::from_iter(roots.iter().map(|&it| graph.one_sided(self.lowered(it), axes)))
        };
        let (equations, conditions) = (lowered(&kind.equations), lowered(&kind.conditions));
        let (mut densities, mut held, mut held_values) = (Vec::new(), Vec::new(), Vec::new());
        let of_fields = equations
            .chunks(axes + 1)
            .enumerate()
            .filter(|&(unknown, _)| !self.is_lumped(UnknownId::at(unknown)));
        for (unknown, parts) in of_fields.filter(|_| kind.place == SitePlace::Inside) {
            densities
                .extend((0..=axes).map(|at| (Term::of(unknown, (at + 1) % (axes + 1)), parts[at])));
        }
        for condition in conditions {
            let terms = self.terms_in(&[condition]);
            let mut sloping =
                Vec::from_iter(terms.iter().filter(|it| it.part > 0).map(|it| it.unknown));
            sloping.dedup();
            match (&sloping[..], &terms[..]) {
                (&[unknown], _) => {
                    let flux = self.given_flux(
                        unknown,
                        &equations[unknown * (axes + 1)..][..axes],
                        condition,
                        places,
                    );
                    densities.push((Term::of(unknown, 0), graph.neg(flux)));
                    let beyond = Term::of(unknown + self.form.fields.unknowns().len(), 0);
                    densities.extend((kind.place == SitePlace::Contact).then_some((beyond, flux)));
                }
                ([], &[term]) if !term.is_of_rates => {
                    let leaf = self.leaf_of(term);
                    for Piece { factor, local } in self.held_value(condition, leaf) {
                        held.push((term.unknown, numbered(&mut factors.of_liftings, factor)));
                        held_values.push(self.plain_shape(local));
                    }
                }
                _ => drop(self.refuse("a condition that binds several fields, or their slopes")),
            }
        }
        let (mut products, mut coefficients, mut sampled) = (Vec::new(), Vec::new(), Vec::new());
        for (test, density) in densities {
            let (affine, rest): (Vec<_>, Vec<_>) =
                self.pieces(density).into_iter().partition(|it| self.is_affine(it.local));
            for Piece { factor, local } in affine {
                let slopes = self
                    .terms_in(&[local])
                    .into_iter()
                    .map(|it| (Some(it), graph.partial(local, self.leaf_of(it))));
                let given = graph.without(local, |leaf| matches!(leaf, Leaf::Unknown(..)));
                for (trial, coefficient) in slopes
                    .chain([(None, given)])
                    .filter(|&(_, coefficient)| !graph.is_zero(coefficient))
                {
                    products.push(Product {
                        factor: numbered(&mut factors.of_products, factor),
                        test,
                        trial,
                    });
                    coefficients.push(coefficient);
                }
            }
            let sum = graph.sum(rest.iter().map(|it| graph.mul(it.factor, it.local)));
            sampled.extend((!rest.is_empty()).then_some((test, sum)));
        }
        let roots = Vec::from_iter(sampled.iter().map(|&(_, root)| root));
        let terms = Vec::from_iter(
            self.terms_in(&roots).into_iter().map(|it| (it, graph.leaf(self.leaf_of(it)))),
        );
        let numbers = self.numbers_in(&roots);
        let with_slopes = sampled
            .iter()
            .flat_map(|&(test, root)| [root, graph.partial(root, self.leaf_of(test.leading()))]);
        let inputs = Vec::from_iter(
            self.place()
                .into_iter()
                .chain(terms.iter().map(|&(_, leaf)| leaf))
                .chain(numbers.clone()),
        );
        Integrands {
            products,
            coefficients: graph.compile(&coefficients, &self.place()),
            held,
            held_values: graph.compile(&held_values, &self.place()),
            sampled_values: graph.compile(&Vec::from_iter(with_slopes), &inputs),
            sampled,
            terms,
            numbers,
        }
    }

    /// The value of a leaf at which a condition that is affine in it holds.
    fn held_value(&self, condition: Expr, leaf: Leaf) -> Vec<Piece> {
        let graph = self.graph;
        let (rest, slope) =
            (graph.without(condition, |it| it == leaf), graph.partial(condition, leaf));
        self.pieces(graph.neg(graph.div(rest, slope)))
    }

    /// Refuses a lifting's shape if it holds a number or a field.
    fn plain_shape(&self, local: Expr) -> Expr {
        if !self.holds_a_number(local) && self.terms_in(&[local]).is_empty() {
            local
        } else {
            self.refuse("a held value that is no sum of signals times shapes")
        }
    }

    pub fn numbers_in(&self, roots: &[Expr]) -> Vec<Expr> {
        let numbers =
            self.graph.leaves(roots).into_iter().filter(|it| matches!(it, Leaf::Channel(_)));
        numbers.map(|leaf| self.graph.leaf(leaf)).collect()
    }

    /// The outward flux that a condition C allows: F·n − M·C, where M makes their normal derivatives cancel.
    fn given_flux(&self, unknown: usize, flux: &[Expr], condition: Expr, places: &Points) -> Expr {
        let graph = self.graph;
        let along_the_normal = |part: &dyn Fn(usize) -> Expr| {
            graph.sum(
                (0..self.coordinates)
                    .map(|axis| graph.mul(graph.leaf(Leaf::Outward(axis)), part(axis))),
            )
        };
        let slope = |root| {
            along_the_normal(&|axis| graph.partial(root, self.leaf_of(Term::of(unknown, axis + 1))))
        };
        let outward = along_the_normal(&|axis| flux[axis]);
        // A conductivity that both have cancels, and so do the slopes unless it differs between directions.
        let ratio = graph.div(slope(outward), slope(condition));
        let ratio = self.without_idle_leaves(ratio, ratio, places, |_| Some(1.0));
        let size = graph.unary(hcpinn_core::Unary::Abs, outward);
        let is_a_slope = |leaf| matches!(leaf, Leaf::Unknown(_, by) if by.axes().any(|axis| axis < self.coordinates));
        let allowed = graph.sub(outward, graph.mul(ratio, condition));
        self.without_idle_leaves(allowed, size, places, |leaf| is_a_slope(leaf).then_some(0.0))
    }

    /// With a value for each leaf that it does not truly depend on at these places, beside a size.
    fn without_idle_leaves(
        &self,
        root: Expr,
        size: Expr,
        places: &Points,
        value: impl Fn(Leaf) -> Option<f64>,
    ) -> Expr {
        let (graph, place) = (self.graph, self.place());
        let all =
            graph.leaves(&[root, size]).into_iter().filter(|&it| !place.contains(&graph.leaf(it)));
        let all = Vec::from_iter(all);
        let inputs =
            Vec::from_iter(place.iter().copied().chain(all.iter().map(|&it| graph.leaf(it))));
        let program = graph.compile(&[root, size], &inputs);
        // Values of many sizes, as the expression may switch or have none at some.
        const SIZES: [f64; 4] = [0.37, 7.3, 61.0, 430.0];
        let at = |moved: Option<usize>| {
            program.evaluate(&Points::from_fn(
                inputs.len(),
                SIZES.len() * places.count(),
                |row, column| match column.checked_sub(place.len()) {
                    None => places.point(row / SIZES.len())[column],
                    Some(leaf) => {
                        SIZES[row % SIZES.len()]
                            * if moved == Some(leaf) {
                                1.9
                            } else {
                                1.0 + 0.1 * leaf as f64 / all.len() as f64
                            }
                    }
                },
            ))
        };
        let base = at(None);
        let is_idle = |leaf: usize| {
            let each = base.chunks(2).zip(at(Some(leaf)).into_iter().step_by(2));
            let told = Vec::from_iter(each.filter(|(base, moved)| (base[0] + moved).is_finite()));
            !told.is_empty()
                && told.iter().all(|(base, moved)| {
                    (moved - base[0]).abs() <= IDLE * (base[0].abs() + base[1].abs())
                })
        };
        let changed = graph.substitute(root, |leaf| {
            let constant = graph.constant(value(leaf)?);
            is_idle(all.iter().position(|&it| it == leaf)?).then_some(constant)
        });
        let values = graph.compile(&[changed], &inputs).evaluate(&Points::from_fn(
            inputs.len(),
            places.count(),
            |row, column| places.point(row).get(column).copied().unwrap_or(SIZES[0]),
        ));
        if values.iter().all(|value| value.is_finite()) { changed } else { root }
    }
}

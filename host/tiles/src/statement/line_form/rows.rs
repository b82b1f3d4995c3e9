//! What a point in an element adds to the balances of its two nodes, with the slopes of that by their unknowns.

use hcpinn_core::Unary;
use hcpinn_problem::Condition;
use hcpinn_problem::expr::{Expr, Leaf, Program};
use hcpinn_problem::ids::Id;

use super::Equation;
use super::symbols::{Symbols, Term};

pub struct Rows {
    pub program: Program,
    /// For each of its outputs.
    pub entries: Vec<Entry>,
}

/// A row and a column are each a node and an unknown. The point's own node is 0, and the element's other one is 1.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: (usize, usize),
    /// A residual has none.
    pub column: Option<(usize, usize)>,
}

/// A quantity, and by node and by unknown its slopes.
struct Sloped {
    value: Expr,
    slopes: [Vec<Expr>; 2],
}

impl Sloped {
    /// A relation that is read at the point's own node, with the element's slope.
    fn at_the_node(symbols: &Symbols, value: Expr) -> Self {
        let Symbols { graph, spacing, side, gains, .. } = *symbols;
        let [by_value, by_slope, by_rate, by_acceleration] =
            [Term::Value, Term::Slope, Term::Rate, Term::Acceleration]
                .map(|it| symbols.partials(value, it));
        let through = |unknown: usize| graph.mul(by_slope[unknown], graph.div(side, spacing));
        let own = |unknown: usize| {
            let each = [
                graph.add(by_value[unknown], through(unknown)),
                by_rate[unknown],
                by_acceleration[unknown],
            ];
            graph.sum(gains.into_iter().zip(each).map(|(gain, slope)| graph.mul(gain, slope)))
        };
        let other = |unknown| graph.neg(graph.mul(gains[0], through(unknown)));
        let unknowns = 0..by_value.len();
        Self { value, slopes: [unknowns.clone().map(own).collect(), unknowns.map(other).collect()] }
    }

    /// The slopes of a relation's mean along the element, which is found elsewhere. That of k(u)·u_x by a node's u is that node's k.
    fn of_a_mean(symbols: &Symbols, root: Expr) -> Self {
        let Symbols { graph, spacing, side, gains, .. } = *symbols;
        // The mean is read at the element's middle. Beside the centre of a ball, a half's own r² is far from that.
        let place = Leaf::Input(0);
        let middle = graph.sub(graph.leaf(place), graph.scale(0.25, graph.mul(side, spacing)));
        let root = graph.substitute(root, |leaf| {
            (leaf == place && symbols.problem.domain.coordinates() > 0).then_some(middle)
        });
        let by_slope = symbols.partials(root, Term::Slope);
        let bends = Vec::from_iter(by_slope.iter().map(|&it| symbols.partials(it, Term::Value)));
        let by_value = symbols.partials(symbols.without(root, Term::Slope), Term::Value);
        let own = |unknown: usize| {
            let others =
                symbols.of(Term::Slope).into_iter().enumerate().filter(|it| it.0 != unknown);
            let twists = others.map(|(other, slope)| {
                graph.mul(slope, graph.sub(bends[other][unknown], bends[unknown][other]))
            });
            let shared = graph.scale(0.5, graph.add(by_value[unknown], graph.sum(twists)));
            graph.mul(
                gains[0],
                graph.add(shared, graph.mul(by_slope[unknown], graph.div(side, spacing))),
            )
        };
        let zero = graph.constant(0.0);
        Self { value: zero, slopes: [(0..bends.len()).map(own).collect(), vec![zero; bends.len()]] }
    }

    /// Of some, each times a factor.
    fn sum(symbols: &Symbols, terms: &[(Expr, &Self)]) -> Self {
        let graph = symbols.graph;
        let sum = |of: &dyn Fn(&Self) -> Expr| {
            graph.sum(terms.iter().map(|&(factor, term)| graph.mul(factor, of(term))))
        };
        let by_node = |node: usize| {
            (0..terms[0].1.slopes[0].len())
                .map(|unknown| sum(&|term| term.slopes[node][unknown]))
                .collect()
        };
        Self { value: sum(&|term| term.value), slopes: [0, 1].map(by_node) }
    }
}

impl Rows {
    fn new(symbols: &Symbols, rows: impl Iterator<Item = ((usize, usize), Sloped)>) -> Self {
        let mut all = Vec::new();
        for (row, Sloped { value, slopes }) in rows {
            all.push((Entry { row, column: None }, value));
            for (node, slopes) in slopes.into_iter().enumerate() {
                let each = slopes.into_iter().enumerate();
                all.extend(
                    each.map(|(unknown, slope)| {
                        (Entry { row, column: Some((node, unknown)) }, slope)
                    }),
                );
            }
        }
        let (entries, roots): (_, Vec<_>) =
            all.into_iter().filter(|&(_, root)| !symbols.graph.is_zero(root)).unzip();
        Self { program: symbols.compiled(&roots), entries }
    }
}

/// With `upwinding`, an element diffuses at least as much as keeps what it carries from oscillating.
pub fn of_halves(symbols: &Symbols, equations: &[Equation], upwinding: bool) -> Rows {
    let Symbols { graph, spacing, side, gains, .. } = *symbols;
    let (half, zero) = (graph.scale(0.5, spacing), graph.constant(0.0));
    let of_equation = |(unknown, &Equation { flux, stored, carried, rest }): (usize, &Equation)| {
        let size = |root, term| graph.unary(Unary::Abs, symbols.partials(root, term)[unknown]);
        let speed = graph.add(
            size(graph.add(carried, rest), Term::Slope),
            size(symbols.without(flux, Term::Slope), Term::Value),
        );
        let lacking = graph.max(graph.sub(graph.mul(speed, half), size(flux, Term::Slope)), zero);
        let capacity = symbols.partials(graph.add(stored, rest), Term::Rate)[unknown];
        let is_needed = upwinding && !graph.is_zero(speed);
        let diffusion =
            if is_needed { graph.mul(graph.unary(Unary::Sign, capacity), lacking) } else { zero };
        // Each half gives half of that flux, and its own slopes are left out of the matrix.
        let upwind = Sloped::at_the_node(symbols, symbols.of(Term::Slope)[unknown]);
        let diffusion = graph.scale(0.5, diffusion);
        let mut storing = Sloped::at_the_node(symbols, zero);
        storing.slopes[0] = symbols
            .partials(stored, Term::Rate)
            .into_iter()
            .map(|it| graph.mul(gains[1], it))
            .collect();
        let [flux, carried] = [flux, carried].map(|root| Sloped::of_a_mean(symbols, root));
        let through = Sloped::sum(symbols, &[(side, &flux), (graph.mul(side, diffusion), &upwind)]);
        let (one, rest) = (graph.constant(1.0), Sloped::at_the_node(symbols, rest));
        [
            (
                (0, unknown),
                Sloped::sum(
                    symbols,
                    &[(one, &through), (half, &carried), (half, &rest), (half, &storing)],
                ),
            ),
            ((1, unknown), Sloped::sum(symbols, &[(graph.neg(one), &through), (half, &carried)])),
        ]
    };
    Rows::new(symbols, equations.iter().enumerate().flat_map(of_equation))
}

/// Whether a condition takes the place of its unknown's balance. Any other gives that one's flux.
pub fn holds_a_value(symbols: &Symbols, flux: Expr, set: &Condition) -> bool {
    let by_slope = symbols.partials(set.mismatch, Term::Slope)[set.unknown.position()];
    symbols.graph.is_zero(flux) || symbols.graph.is_zero(by_slope)
}

/// From an end's conditions, by unknown.
pub fn of_values(symbols: &Symbols, fluxes: &[Expr], conditions: &[Option<&Condition>]) -> Rows {
    let row = |(unknown, set): (usize, &Option<&Condition>)| {
        let set = set.filter(|set| holds_a_value(symbols, fluxes[unknown], set))?;
        Some(((0, unknown), Sloped::at_the_node(symbols, symbols.ramped(set.mismatch))))
    };
    Rows::new(symbols, conditions.iter().enumerate().filter_map(row))
}

/// The flux that a condition allows is F less that multiple of the condition which takes the slope out of it.
pub fn of_fluxes(symbols: &Symbols, fluxes: &[Expr], conditions: &[Option<&Condition>]) -> Rows {
    let graph = symbols.graph;
    let row = |(unknown, set): (usize, &Option<&Condition>)| {
        let set = set.filter(|set| !holds_a_value(symbols, fluxes[unknown], set))?;
        let [flux, condition] = [fluxes[unknown], symbols.ramped(set.mismatch)];
        let [of_flux, of_condition] =
            [flux, condition].map(|it| symbols.partials(it, Term::Slope)[unknown]);
        let allowed = graph.sub(flux, graph.mul(graph.div(of_flux, of_condition), condition));
        Some((
            (0, unknown),
            Sloped::at_the_node(symbols, graph.neg(graph.mul(symbols.side, allowed))),
        ))
    };
    Rows::new(symbols, conditions.iter().enumerate().filter_map(row))
}

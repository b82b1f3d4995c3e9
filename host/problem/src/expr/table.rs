//! A function that is given by rows, as a polynomial between each two. Past its ends it holds their values.
//!
//! A model stores only the rows, so the pieces and the order of their columns are part of its format.

use hcpinn_core::Lookup;

use super::{Expr, Graph, Interval, Node};
use crate::error::{Error, Place};
use crate::format::{exact, rounded};

/// An argument may pass an end by this share of the range, as a bound that was typed to six digits does.
const SLACK: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq)]
pub enum Interpolation {
    /// Each row holds until the next.
    Previous,
    Linear,
    /// Monotone wherever the rows are, with a continuous slope.
    Cubic,
}

#[derive(Clone)]
pub struct Tabulated {
    /// The column of the places at which the pieces start. The first and the last piece lie beyond the rows.
    origins: u32,
    /// A column for each power of the distance from there.
    coefficients: Vec<u32>,
    range: Interval,
    /// Whether the end values are meant to hold beyond the rows: `beyond = "hold"`.
    pub may_be_exceeded: bool,
}

impl Tabulated {
    /// Of two rows or more, in ascending order.
    pub fn new(graph: &Graph, rows: &[[f64; 2]], interpolation: Interpolation) -> Self {
        let first = rows[0];
        let last = rows[rows.len() - 1];
        let widths = Vec::from_iter(rows.windows(2).map(|pair| pair[1][0] - pair[0][0]));
        let secants = Vec::from_iter(
            rows.windows(2).zip(&widths).map(|(pair, width)| (pair[1][1] - pair[0][1]) / width),
        );
        let column = |before: f64, piece: &dyn Fn(usize) -> f64, after: f64| {
            let inner = (0..widths.len()).map(piece);
            graph.add_column(&Vec::from_iter([before].into_iter().chain(inner).chain([after])))
        };
        // The last row itself still belongs to the piece before it.
        let end =
            if interpolation == Interpolation::Previous { last[0] } else { last[0].next_up() };
        let origins = column(first[0], &|piece| rows[piece][0], end);
        let mut coefficients = vec![column(first[1], &|piece| rows[piece][1], last[1])];
        match interpolation {
            Interpolation::Previous => {}
            Interpolation::Linear => coefficients.push(column(0.0, &|piece| secants[piece], 0.0)),
            Interpolation::Cubic => {
                let slopes = monotone_slopes(&widths, &secants);
                let excess =
                    |piece: usize| slopes[piece] + slopes[piece + 1] - 2.0 * secants[piece];
                let square =
                    |piece: usize| (secants[piece] - slopes[piece] - excess(piece)) / widths[piece];
                coefficients.extend([
                    column(0.0, &|piece| slopes[piece], 0.0),
                    column(0.0, &square, 0.0),
                    column(0.0, &|piece| excess(piece) / widths[piece] / widths[piece], 0.0),
                ]);
            }
        }
        let range = Interval { low: first[0], high: last[0] };
        Self { origins, coefficients, range, may_be_exceeded: false }
    }

    pub fn at(&self, graph: &Graph, argument: Expr) -> Expr {
        let piece = graph.lookup(Lookup::Find, self.origins, argument);
        let pick = |column| graph.lookup(Lookup::Pick, column, piece);
        let distance = graph.sub(argument, pick(self.origins));
        let powers = self.coefficients.iter().rev().map(|&column| pick(column));
        powers.fold(graph.constant(0.0), |sum, next| graph.add(graph.mul(sum, distance), next))
    }

    /// What the roots take it of.
    pub fn arguments_in(&self, graph: &Graph, roots: &[Expr]) -> Vec<Expr> {
        let searches = graph.searches_in(roots).into_iter().filter(|found| found.0 == self.origins);
        searches.map(|found| found.1).collect()
    }

    /// How far a value is past the ends, if that is positive.
    pub fn excess(&self, value: f64) -> f64 {
        (self.range.low - value).max(value - self.range.high) - SLACK * self.range.width()
    }

    pub fn range(&self) -> Interval {
        self.range
    }

    pub fn describe_range(&self) -> String {
        format!("from {} to {}", exact(self.range.low), exact(self.range.high))
    }

    pub fn not_covered(&self, name: &str, value: f64, place: &Place) -> Error {
        place
            .error(format!("the table `{name}` runs {}, but is needed at {}", self.describe_range(), rounded(value, 6)))
            .help("add rows, shorten the range, or give the table `beyond = \"hold\"` to keep its end values; check the units too: dates count seconds from the earliest row of all tables and `data`, or from `epoch` under [domain]")
    }

    /// `root`, with no value wherever it rests on the table at this argument.
    pub fn broken_at(&self, graph: &Graph, root: Expr, argument: Expr) -> Expr {
        let search = graph.lookup(Lookup::Find, self.origins, argument);
        let no_value = graph.sqrt(graph.shift(-1.0, graph.neg(search)));
        graph.replace(root, |part| (part == search).then(|| graph.add(part, no_value)))
    }

    /// `root`, with no value wherever it rests on a known argument that is past the ends.
    pub fn broken_outside(&self, graph: &Graph, root: Expr) -> Expr {
        let slack = SLACK * self.range.width();
        graph.replace(root, |part| {
            let Node::Lookup(Lookup::Find, column, argument) = graph.node(part) else {
                return None;
            };
            (column == self.origins && graph.is_known(argument)).then(|| {
                let above = graph.shift(slack - self.range.low, argument);
                let below = graph.shift(slack + self.range.high, graph.neg(argument));
                graph.add(part, graph.scale(f64::MIN_POSITIVE, graph.sqrt(graph.mul(above, below))))
            })
        })
    }
}

impl Graph {
    /// Each use of a table in the roots: the column of its origins, and its argument.
    pub fn searches_in(&self, roots: &[Expr]) -> Vec<(u32, Expr)> {
        let search = |part| match self.node(part) {
            Node::Lookup(Lookup::Find, column, argument) => Some((column, argument)),
            _ => None,
        };
        self.walk(roots).into_iter().filter_map(search).collect()
    }

    /// The arguments of a table's rows.
    pub fn knots(&self, origins: u32) -> Vec<f64> {
        let tables = self.tables();
        let mut knots =
            Vec::from_iter(Lookup::column(&tables, origins).into_iter().flatten().skip(1).copied());
        knots.last_mut().into_iter().for_each(|last| *last = last.next_down());
        knots
    }
}

/// Fritsch and Butland's weighted harmonic means, with a three-point rule at the ends.
fn monotone_slopes(widths: &[f64], secants: &[f64]) -> Vec<f64> {
    let Some(inner) = secants.len().checked_sub(2) else { return vec![secants[0]; 2] };
    let at_end = |near: usize, far: usize| {
        let slope = secants[near]
            + (secants[near] - secants[far]) * widths[near] / (widths[near] + widths[far]);
        let steepest = 3.0 * secants[near];
        slope.clamp(steepest.min(0.0), steepest.max(0.0))
    };
    let between = |after: usize| {
        let before = after - 1;
        let weights = [widths[before] + 2.0 * widths[after], 2.0 * widths[before] + widths[after]];
        if secants[before] * secants[after] > 0.0 {
            (weights[0] + weights[1]) / (weights[0] / secants[before] + weights[1] / secants[after])
        } else {
            0.0
        }
    };
    let slopes = [at_end(0, 1)].into_iter().chain((1..secants.len()).map(between));
    slopes.chain([at_end(inner + 1, inner)]).collect()
}

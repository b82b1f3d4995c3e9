//! Comparisons, joined by `not`, `and` and `or`: the condition of an `if`, or what `inside` says.

use hcpinn_core::Binary;

use crate::expr::{Expr, Graph};

#[derive(Clone)]
pub(crate) enum Clause {
    Less(Comparison),
    Not(Box<Clause>),
    All(Vec<Clause>),
    Any(Vec<Clause>),
}

#[derive(Clone)]
pub(crate) struct Comparison {
    pub smaller: Expr,
    pub larger: Expr,
    pub is_strict: bool,
    /// As written, with `=` for its sign.
    pub equation: String,
}

impl Clause {
    /// 1 where it holds, and else 0.
    pub fn indicator(&self, graph: &Graph) -> Expr {
        match self {
            &Self::Less(Comparison { smaller, larger, is_strict, .. }) => match is_strict {
                true => graph.is_positive(graph.sub(larger, smaller)),
                false => graph.not(graph.is_positive(graph.sub(smaller, larger))),
            },
            Self::Not(clause) => graph.not(clause.indicator(graph)),
            Self::All(clauses) => graph.product(clauses.iter().map(|each| each.indicator(graph))),
            Self::Any(clauses) => (clauses.iter().map(|each| each.indicator(graph)))
                .reduce(|any, next| graph.not(graph.mul(graph.not(any), graph.not(next))))
                .unwrap_or(graph.constant(0.0)),
        }
    }

    /// Positive where it holds. Unlike the indicator, it shows how near it comes to holding.
    pub fn margin(&self, graph: &Graph) -> Expr {
        let joined = |clauses: &[Self], by| {
            let each = clauses.iter().map(|clause| clause.margin(graph));
            each.reduce(|a, b| graph.binary(by, a, b)).unwrap_or(graph.constant(0.0))
        };
        let or_equal = |margin| graph.shift(f64::MIN_POSITIVE, margin);
        match self {
            &Self::Less(Comparison { smaller, larger, is_strict, .. }) => match is_strict {
                true => graph.sub(larger, smaller),
                false => or_equal(graph.sub(larger, smaller)),
            },
            Self::Not(clause) => or_equal(graph.neg(clause.margin(graph))),
            Self::All(clauses) => joined(clauses, Binary::Min),
            Self::Any(clauses) => joined(clauses, Binary::Max),
        }
    }

    pub fn comparisons(&self) -> Vec<&Comparison> {
        match self {
            Self::Less(comparison) => vec![comparison],
            Self::Not(clause) => clause.comparisons(),
            Self::All(clauses) | Self::Any(clauses) => {
                clauses.iter().flat_map(Self::comparisons).collect()
            }
        }
    }

    /// The clauses that must all hold.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::All(clauses) => clauses.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self],
        }
    }

    pub fn map(&self, change: &impl Fn(&Comparison) -> Comparison) -> Self {
        let each = |clauses: &[Self]| clauses.iter().map(|clause| clause.map(change)).collect();
        match self {
            Self::Less(comparison) => Self::Less(change(comparison)),
            Self::Not(clause) => Self::Not(Box::new(clause.map(change))),
            Self::All(clauses) => Self::All(each(clauses)),
            Self::Any(clauses) => Self::Any(each(clauses)),
        }
    }
}

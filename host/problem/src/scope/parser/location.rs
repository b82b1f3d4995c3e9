//! Says where: `x = 0`, `x = 0, y = 1`, `y = 0, 0.2 < x < 0.6` or `x = inf`.

use super::Parser;
use super::lexer::{Kind, Token};
use crate::error::Result;
use crate::expr::{Expr, Graph, Leaf, Node};

pub struct Location {
    /// The two sides of each `a = b`.
    pub relations: Vec<(Expr, Expr)>,
    /// 1 where the inequalities hold, if there are any.
    pub part: Option<Expr>,
}

impl Location {
    /// The input that a relation sets, and its value.
    pub fn setting(graph: &Graph, (left, right): (Expr, Expr)) -> Option<(usize, Expr)> {
        match (graph.node(left), graph.node(right)) {
            (Node::Leaf(Leaf::Input(axis)), _) => Some((axis, right)),
            (Node::Constant(_), Node::Leaf(Leaf::Input(axis))) => Some((axis, left)),
            _ => None,
        }
    }

    /// The same, where that value is a number.
    pub fn position(graph: &Graph, relation: (Expr, Expr)) -> Option<(usize, f64)> {
        let (axis, value) = Self::setting(graph, relation)?;
        Some((axis, graph.as_constant(value)?))
    }
}

impl Parser<'_> {
    pub(in crate::scope) fn whole_location(mut self) -> Result<Location> {
        let location = self.location()?;
        self.expect(Kind::End).map(|()| location)
    }

    pub(super) fn location(&mut self) -> Result<Location> {
        let graph = &self.scope.graph;
        let mut location = Location { relations: Vec::new(), part: None };
        loop {
            if self.is_relation_next()
                || (location.relations.is_empty() && self.clause_ends().1 != Kind::Symbol(','))
            {
                let left = self.real_expression()?;
                self.expect(Kind::Symbol('='))?;
                location.relations.push((left, self.limit()?));
            } else {
                let part = self.condition()?;
                location.part = Some(location.part.map_or(part, |before| graph.mul(before, part)));
            }
            // `x = 0,5` is a decimal comma, and no second clause.
            let is_decimal = matches!(
                self.tokens[self.next..],
                [
                    _,
                    Token { kind: Kind::Number(_), .. },
                    Token { kind: Kind::End | Kind::Symbol(',' | ')'), .. },
                    ..
                ]
            );
            if is_decimal || !(self.accept(',') || self.accept_word("and")) {
                return Ok(location);
            }
        }
    }

    pub(super) fn is_relation_next(&self) -> bool {
        self.tokens[self.next..self.clause_ends().0]
            .iter()
            .any(|token| token.kind == Kind::Symbol('='))
    }

    /// The place and the kind of the token that ends this argument or clause.
    pub(super) fn clause_ends(&self) -> (usize, Kind) {
        let mut depth = 0;
        let end = self.tokens.iter().enumerate().skip(self.next).find(|(_, token)| {
            depth += i32::from(token.kind == Kind::Symbol('('))
                - i32::from(token.kind == Kind::Symbol(')'));
            depth < 0 || (depth == 0 && token.kind == Kind::Symbol(','))
        });
        end.map_or((self.tokens.len() - 1, Kind::End), |(index, token)| (index, token.kind))
    }

    /// An expression, or an infinity.
    pub(super) fn limit(&mut self) -> Result<Expr> {
        let first = self.next;
        let sign = if self.accept('-') { -1.0 } else { 1.0 };
        self.accept('+');
        if !self.scope.declares("inf") && (self.accept_word("inf") || self.accept_word("∞")) {
            return Ok(self.scope.graph.constant(sign * f64::INFINITY));
        }
        self.next = first;
        self.real_expression()
    }

    pub(super) fn real_expression(&mut self) -> Result<Expr> {
        let start = self.peek().bytes.start;
        let expr = self.expression(0)?;
        self.scope.real(expr, &self.text.place_of(self.since(start)))
    }
}

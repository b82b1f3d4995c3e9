//! The condition of an `if`: comparisons, joined by `not`, `and` and `or`. It is 1 where it holds, and else 0.

use super::Parser;
use super::lexer::Kind;
use crate::error::Result;
use crate::expr::Expr;

fn is_comparison(kind: Kind) -> bool {
    matches!(kind, Kind::Symbol('<' | '>' | '≤' | '≥'))
}

impl Parser<'_> {
    pub(super) fn condition(&mut self) -> Result<Expr> {
        let graph = &self.scope.graph;
        let mut any = self.conjunction()?;
        while self.accept_word("or") {
            any = graph.not(graph.mul(graph.not(any), graph.not(self.conjunction()?)));
        }
        Ok(any)
    }

    fn conjunction(&mut self) -> Result<Expr> {
        let mut all = self.clause()?;
        while self.accept_word("and") {
            all = self.scope.graph.mul(all, self.clause()?);
        }
        Ok(all)
    }

    fn clause(&mut self) -> Result<Expr> {
        self.descend()?;
        let opening = self.peek().bytes;
        let clause = if !self.scope.declares("not") && self.accept_word("not") {
            self.scope.graph.not(self.clause()?)
        } else if self.opens_a_condition() && self.accept('(') {
            let inner = self.condition()?;
            self.close_bracket(opening).map(|()| inner)?
        } else {
            self.comparisons()?
        };
        self.depth -= 1;
        Ok(clause)
    }

    /// A chain such as `0 < x <= 1`.
    fn comparisons(&mut self) -> Result<Expr> {
        let graph = &self.scope.graph;
        let start = self.peek().bytes.start;
        let mut left = self.real_expression()?;
        let mut links = Vec::new();
        while let kind @ Kind::Symbol(sign) = self.peek().kind
            && is_comparison(kind)
        {
            self.next += 1;
            let right = self.real_expression()?;
            let level = if matches!(sign, '<' | '≥') {
                graph.sub(right, left)
            } else {
                graph.sub(left, right)
            };
            let strict = graph.is_positive(level);
            links.push(if matches!(sign, '<' | '>') { strict } else { graph.not(strict) });
            left = right;
        }
        if links.is_empty() {
            let error = self.error(self.since(start), "expected a comparison");
            return Err(error.help("use `<`, `<=`, `>` or `>=`, as in `if(x < 0.5, a, b)`"));
        }
        Ok(graph.product(links))
    }

    /// Whether a bracket is next, and what follows its end shows that it holds no number to compare.
    fn opens_a_condition(&self) -> bool {
        let mut depth = 0;
        let mut rest = self.tokens[self.next..].iter().map(|token| token.kind);
        let closed = rest.any(|kind| {
            depth += i32::from(kind == Kind::Symbol('(')) - i32::from(kind == Kind::Symbol(')'));
            depth <= 0
        });
        closed && matches!(rest.next(), Some(Kind::Name | Kind::End | Kind::Symbol(',' | ')')))
    }

    pub(super) fn accept_word(&mut self, word: &str) -> bool {
        let token = self.peek();
        let is_next = token.kind == Kind::Name && &self.text.value[token.bytes] == word;
        self.next += usize::from(is_next);
        is_next
    }
}

//! Comparisons, joined by `not`, `and` and `or`.

use super::Parser;
use super::lexer::Kind;
use crate::error::Result;
use crate::expr::Expr;
use crate::scope::clause::{Clause, Comparison};

impl Parser<'_> {
    pub(in crate::scope) fn whole_inequalities(mut self) -> Result<Clause> {
        if !self.tokens.iter().any(|token| token.kind.is_comparison()) {
            self.real_expression()?;
            let error = self.error(0..self.text.value.len(), "expected an inequality");
            return Err(error.help("say which side is inside, as in `x^2 + y^2 < 1`"));
        }
        let clause = self.disjunction()?;
        self.expect(Kind::End).map(|()| clause)
    }

    /// 1 where it holds, and else 0.
    pub(super) fn condition(&mut self) -> Result<Expr> {
        Ok(self.disjunction()?.indicator(&self.scope.graph))
    }

    pub(super) fn disjunction(&mut self) -> Result<Clause> {
        let mut any = vec![self.conjunction()?];
        while self.accept_word("or") {
            any.push(self.conjunction()?);
        }
        Ok(if any.len() == 1 { any.remove(0) } else { Clause::Any(any) })
    }

    fn conjunction(&mut self) -> Result<Clause> {
        let mut all = vec![self.clause()?];
        while self.accept_word("and") {
            all.push(self.clause()?);
        }
        Ok(Clause::All(all))
    }

    fn clause(&mut self) -> Result<Clause> {
        self.descend()?;
        let opening = self.peek().bytes;
        let clause = if !self.scope.declares("not") && self.accept_word("not") {
            Clause::Not(Box::new(self.clause()?))
        } else if self.opens_a_condition() && self.accept('(') {
            let inner = self.disjunction()?;
            self.close_bracket(opening).map(|()| inner)?
        } else {
            self.comparisons()?
        };
        self.depth -= 1;
        Ok(clause)
    }

    /// A chain such as `0 < x <= 1`.
    fn comparisons(&mut self) -> Result<Clause> {
        let (mut left, mut left_bytes) = self.side()?;
        let mut links = Vec::new();
        while let kind @ Kind::Symbol(sign) = self.peek().kind
            && kind.is_comparison()
        {
            self.next += 1;
            let (right, right_bytes) = self.side()?;
            let (smaller, larger) =
                if matches!(sign, '<' | '≤') { (left, right) } else { (right, left) };
            let equation =
                [left_bytes, right_bytes.clone()].map(|it| &self.text.value[it]).join(" = ");
            let is_strict = matches!(sign, '<' | '>');
            links.push(Clause::Less(Comparison { smaller, larger, is_strict, equation }));
            (left, left_bytes) = (right, right_bytes);
        }
        if links.is_empty() {
            let error = self.error(left_bytes, "expected a comparison");
            return Err(error.help("use `<`, `<=`, `>` or `>=`, as in `if(x < 0.5, a, b)`"));
        }
        Ok(Clause::All(links))
    }

    fn side(&mut self) -> Result<(Expr, std::ops::Range<usize>)> {
        let start = self.peek().bytes.start;
        Ok((self.real_expression()?, self.since(start)))
    }

    /// Whether a bracket is next, and what follows its end shows that it holds no number to compare.
    fn opens_a_condition(&self) -> bool {
        let mut depth = 0;
        let mut rest = self.tokens[self.next..].iter().map(|token| token.kind);
        let closed = rest.any(|kind| {
            depth += kind.nesting();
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

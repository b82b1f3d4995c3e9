//! Square brackets: a vector's components, `[u, v]`, and indices, `stress[x, y]`.

use std::ops::Range;

use super::Parser;
use super::lexer::{Kind, Token};
use crate::error::{Result, quoted_list};
use crate::expr::Expr;

impl Parser<'_> {
    pub(super) fn listed(&mut self, opening: Range<usize>) -> Result<Expr> {
        let mut items = vec![self.expression(0)?];
        while self.accept(',') {
            items.push(self.expression(0)?);
        }
        self.close_square_bracket(opening.clone())?;
        self.scope.listed(&items, &self.text.place_of(self.since(opening.start)))
    }

    /// `whole` was read from `start` on, and its `[` is next.
    pub(super) fn indexed(&mut self, whole: Expr, start: usize) -> Result<Expr> {
        let opening = self.peek().bytes;
        self.next += 1;
        let mut indices = vec![self.direction()?];
        while self.accept(',') {
            indices.push(self.direction()?);
        }
        self.close_square_bracket(opening)?;
        let part = self.scope.indexed(whole, &indices, &self.text.place_of(self.since(start)))?;
        self.checked(part, start)
    }

    fn direction(&mut self) -> Result<usize> {
        let Token { bytes, .. } = self.peek();
        let directions = self.scope.directions();
        let names = || directions.iter().map(|&direction| self.scope.direction_name(direction));
        let Some(found) = names().position(|name| name == &self.text.value[bytes.clone()]) else {
            return Err(self.error(bytes, "an index is the name of a direction").help(format!(
                "choose from {}; to group terms, use round brackets",
                quoted_list(names())
            )));
        };
        self.next += 1;
        Ok(directions[found])
    }

    fn close_square_bracket(&mut self, opening: Range<usize>) -> Result<()> {
        if matches!(self.peek().kind, Kind::End | Kind::Symbol('=' | ')')) {
            let error = self.error(opening, "unbalanced brackets");
            return Err(error.label("this `[` is never closed").help("add the missing `]`"));
        }
        self.expect(Kind::Symbol(']'))
    }
}

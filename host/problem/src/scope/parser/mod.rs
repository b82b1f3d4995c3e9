//! A Pratt parser from tokens to the graph.

use std::ops::Range;

use hcpinn_core::{Binary, Unary};

mod brackets;
mod call;
mod condition;
mod functions;
mod lexer;
mod location;
pub(crate) mod outline;

pub(super) use call::misuse;
pub(super) use functions::function_named;

use super::Scope;
use crate::error::{Error, Result, Text};
use crate::expr::{Expr, Leaf, Node};
use lexer::{Kind, Token, tokens};

/// How deep brackets, powers and named expressions may nest.
const DEEPEST: usize = 200;
/// How many operations all of a problem's expressions may hold, their `diff`s written out.
const MOST_OPERATIONS: usize = 20_000;
/// With regions, a material and each of its many borders take their share.
const MOST_OPERATIONS_WITH_REGIONS: usize = 2_000_000;
const LONGEST_LABEL: usize = 80;
/// Binds tighter than a product and looser than a power, so −x² is −(x²).
const SIGN_POWER: u8 = 3;

pub(super) struct Parser<'a> {
    scope: &'a Scope,
    text: &'a Text,
    tokens: Vec<Token>,
    next: usize,
    depth: usize,
    /// The variables of the integrals that are open.
    dummies: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    pub fn new(scope: &'a Scope, text: &'a Text, depth: usize) -> Result<Self> {
        Ok(Self { scope, text, tokens: tokens(text)?, next: 0, depth, dummies: Vec::new() })
    }

    pub fn whole_expression(mut self) -> Result<Expr> {
        let expr = self.expression(0)?;
        self.expect(Kind::End)?;
        Ok(expr)
    }

    /// The two sides of `left = right`.
    pub fn whole_relation(mut self) -> Result<(Expr, Expr)> {
        let left = self.expression(0)?;
        self.expect(Kind::Symbol('='))?;
        Ok((left, self.whole_expression()?))
    }

    fn peek(&self) -> Token {
        self.tokens[self.next].clone()
    }

    fn accept(&mut self, symbol: char) -> bool {
        let is_next = self.peek().kind == Kind::Symbol(symbol);
        self.next += usize::from(is_next);
        is_next
    }

    fn error(&self, bytes: Range<usize>, message: impl Into<String>) -> Error {
        self.text.place_of(bytes).error(message)
    }

    /// From `start` to the end of the last token read.
    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next - 1].bytes.end
    }

    /// Reads the token that must follow a complete expression.
    fn expect(&mut self, expected: Kind) -> Result<()> {
        let Token { kind, bytes } = self.peek();
        if kind == expected {
            self.next += 1;
            return Ok(());
        }
        let word = &self.text.value[bytes.clone()];
        Err(match kind {
            Kind::Number(_) | Kind::Name | Kind::Symbol('(') => {
                let before = &self.text.value[self.tokens[self.next - 1].bytes.clone()];
                self.error(bytes, format!("missing operator between `{before}` and `{word}`"))
                    .help(format!("a product needs its sign: `{before}*{word}`"))
            }
            Kind::Symbol(')') => self
                .error(bytes, "unbalanced brackets")
                .label("this `)` closes nothing")
                .help("remove it, or add the `(` that it should close"),
            Kind::Symbol(']') => self
                .error(bytes, "unbalanced brackets")
                .label("this `]` closes no `[`")
                .help("close each bracket with one of its own kind"),
            Kind::Symbol('|') => self.stray_bar(bytes),
            Kind::Symbol(',') => {
                self.error(bytes, "unexpected `,`").help("write decimals with a point: `0.5`")
            }
            Kind::Symbol('<' | '>' | '≤' | '≥') => self
                .error(bytes, format!("unexpected `{word}`"))
                .help("a comparison goes in an `if`, as in `if(x < 0.5, 1, 0)`"),
            Kind::End => self.error(0..bytes.end, "missing `=`").help("write it as `left = right`"),
            _ => self
                .error(bytes, format!("unexpected `{word}`"))
                .help("an equation or a condition has one `=`, and any other expression has none"),
        })
    }

    fn stray_bar(&self, bytes: Range<usize>) -> Error {
        self.error(bytes, "unexpected `|`")
            .help("write an absolute value as `abs(x)`, and join comparisons with `or`")
    }

    fn close_bracket(&mut self, opening: Range<usize>) -> Result<()> {
        if matches!(self.peek().kind, Kind::End | Kind::Symbol('=')) {
            let error = self.error(opening, "unbalanced brackets");
            return Err(error.label("this `(` is never closed").help("add the missing `)`"));
        }
        self.expect(Kind::Symbol(')'))
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            let message = format!("the expression nests more than {DEEPEST} levels deep");
            return Err(self
                .error(self.peek().bytes, message)
                .help("name its parts under [parameters]"));
        }
        Ok(())
    }

    /// Reads as far as operators bind tighter than `least_power`.
    fn expression(&mut self, least_power: u8) -> Result<Expr> {
        let start = self.peek().bytes.start;
        self.descend()?;

        let mut left = self.operand()?;
        while self.peek().kind == Kind::Symbol('[') {
            left = self.indexed(left, start)?;
        }
        loop {
            let (function, power, right_power) = match self.peek().kind {
                Kind::Symbol('+') => (Binary::Add, 1, 1),
                Kind::Symbol('-') => (Binary::Subtract, 1, 1),
                Kind::Symbol('*') => (Binary::Multiply, 2, 2),
                Kind::Symbol('/') => (Binary::Divide, 2, 2),
                Kind::Symbol('^') => (Binary::Power, SIGN_POWER + 1, SIGN_POWER),
                _ => break,
            };
            if power <= least_power {
                break;
            }
            self.next += 1;
            let right = self.expression(right_power)?;
            left = self.checked(self.combined(function, left, right), start)?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn combined(&self, function: Binary, left: Expr, right: Expr) -> Expr {
        let graph = &self.scope.graph;
        match (function, graph.node(left), graph.as_constant(right)) {
            // |h|² has a slope at zero, which the root in it would lose.
            (Binary::Power, Node::Unary(Unary::Sqrt, square), Some(power))
                if power % 2.0 == 0.0 && self.scope.is_length(left) =>
            {
                graph.power(square, power / 2.0)
            }
            _ => graph.binary(function, left, right),
        }
    }

    /// Checks the part that was read since `start`, and labels it for later messages.
    fn checked(&self, expr: Expr, start: usize) -> Result<Expr> {
        let graph = &self.scope.graph;
        let bytes = self.since(start);
        let written = &self.text.value[bytes.clone()];
        let label = match written.char_indices().nth(LONGEST_LABEL) {
            Some((cut, _)) => format!("`{}…`", &written[..cut]),
            None => format!("`{written}`"),
        };
        // What is built from solved designs may have no value, which is no mistake in the file.
        let is_mistaken = |value: &f64| !value.is_finite() && self.scope.built_operations == 0;
        if let Some(value) = graph.as_constant(expr).filter(is_mistaken) {
            let error = self.error(bytes, format!("{label} is {value}"));
            return Err(error.help("every constant must be a finite number"));
        }
        let most = self.scope.built_operations
            + self.scope.regions.get().map_or(MOST_OPERATIONS, |_| MOST_OPERATIONS_WITH_REGIONS);
        if graph.size() > most {
            let message = format!("the expressions hold more than {most} operations");
            return Err(self.error(bytes, message).help("shorten them, or nest fewer derivatives"));
        }
        graph.set_label(expr, label);
        Ok(expr)
    }

    fn operand(&mut self) -> Result<Expr> {
        let Token { kind, bytes } = self.peek();
        self.next += usize::from(kind != Kind::End);
        match kind {
            Kind::Number(value) => Ok(self.scope.graph.constant(value)),
            Kind::Symbol('+') => self.expression(SIGN_POWER),
            Kind::Symbol('-') => Ok(self.scope.graph.neg(self.expression(SIGN_POWER)?)),
            Kind::Symbol('(') => {
                let inner = self.expression(0)?;
                self.close_bracket(bytes).map(|()| inner)
            }
            Kind::Symbol('[') => self.listed(bytes),
            Kind::Symbol('|') => Err(self.stray_bar(bytes)),
            Kind::Name if self.peek().kind == Kind::Symbol('(') => self.call(bytes),
            Kind::Name => {
                match self
                    .dummies
                    .iter()
                    .rposition(|&dummy| dummy == &self.text.value[bytes.clone()])
                {
                    Some(dummy) => Ok(self.scope.graph.leaf(Leaf::Dummy(dummy))),
                    None => self.scope.resolve(self.text, bytes, self.depth),
                }
            }
            Kind::End => Err(self
                .error(bytes, "the expression ends too early")
                .help("add a number or a name")),
            Kind::Symbol(symbol) => Err(self
                .error(bytes, format!("expected a number or a name, found `{symbol}`"))
                .help(
                    "each operator needs a value on both sides, and an equation has a single `=`",
                )),
        }
    }
}

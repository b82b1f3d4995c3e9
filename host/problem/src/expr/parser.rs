//! A Pratt parser from tokens to the graph.

use std::ops::Range;

use hcpinn_core::Binary;

use super::lexer::{Kind, Token, tokens};
use super::names::{Function, function_named, functions};
use super::{Expr, Leaf, Node, Scope};
use crate::error::{Error, Result, Text};

mod condition;

/// How deep brackets, powers and named expressions may nest.
const DEEPEST: usize = 200;
/// How many operations all of a problem's expressions may hold, their `diff`s written out.
const MOST_OPERATIONS: usize = 20_000;
const LONGEST_LABEL: usize = 80;
/// Binds tighter than a product and looser than a power, so −x² is −(x²).
const SIGN_POWER: u8 = 3;

pub(super) struct Parser<'a> {
    scope: &'a Scope,
    text: &'a Text,
    tokens: Vec<Token>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(scope: &'a Scope, text: &'a Text, depth: usize) -> Result<Self> {
        Ok(Self { scope, text, tokens: tokens(text)?, next: 0, depth })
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

    /// The two sides of each of `a = b, c = d`.
    pub fn whole_relations(mut self) -> Result<Vec<(Expr, Expr)>> {
        let mut relations = Vec::new();
        loop {
            let left = self.expression(0)?;
            self.expect(Kind::Symbol('='))?;
            relations.push((left, self.expression(0)?));
            // `x = 0,5` is a decimal comma, and no second relation.
            let is_decimal =
                matches!(self.tokens.get(self.next + 1), Some(Token { kind: Kind::Number(_), .. }));
            if is_decimal || !self.accept(',') {
                return self.expect(Kind::End).map(|()| relations);
            }
        }
    }

    /// The smaller and the larger side of each comparison in a chain like `1 < r < 2`.
    pub fn whole_comparisons(mut self) -> Result<Vec<(Expr, Expr)>> {
        let mut left = self.expression(0)?;
        let mut pairs = Vec::new();
        while let Kind::Symbol(sign @ ('<' | '>' | '≤' | '≥')) = self.peek().kind {
            self.next += 1;
            let right = self.expression(0)?;
            pairs.push(if matches!(sign, '<' | '≤') { (left, right) } else { (right, left) });
            left = right;
        }
        if pairs.is_empty() && matches!(self.peek().kind, Kind::End | Kind::Symbol('=')) {
            let error = self.error(0..self.text.value.len(), "expected an inequality");
            return Err(error.help("say which side is inside, as in `x^2 + y^2 < 1`"));
        }
        self.expect(Kind::End).map(|()| pairs)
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
            left = self.checked(self.scope.graph.binary(function, left, right), start)?;
        }
        self.depth -= 1;
        Ok(left)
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
        if let Some(value) = graph.as_constant(expr).filter(|value| !value.is_finite()) {
            let error = self.error(bytes, format!("{label} is {value}"));
            return Err(error.help("every constant must be a finite number"));
        }
        if graph.size() > MOST_OPERATIONS {
            let message = format!("the expressions hold more than {MOST_OPERATIONS} operations");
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
            Kind::Name if self.peek().kind == Kind::Symbol('(') => self.call(bytes),
            Kind::Name => self.scope.resolve(self.text, bytes, self.depth),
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

    fn call(&mut self, name_bytes: Range<usize>) -> Result<Expr> {
        let graph = &self.scope.graph;
        let name = &self.text.value[name_bytes.clone()];
        let Some(function) = function_named(name) else {
            let error = self.error(name_bytes.clone(), format!("unknown function `{name}`"));
            return Err(if self.scope.resolve(self.text, name_bytes, self.depth).is_ok() {
                error.help(format!(
                    "`{name}` takes no arguments; for a product, write `{name}*(...)`"
                ))
            } else {
                let names = || functions().map(|(name, _)| name);
                error.suggest(
                    name,
                    names(),
                    format!("there are: {}", names().collect::<Vec<_>>().join(" ")),
                )
            });
        };
        let opening = self.peek().bytes;
        self.next += 1;
        let first = if let Function::If = function { self.condition() } else { self.expression(0) };
        let mut arguments = vec![first?];
        while self.accept(',') {
            arguments.push(self.expression(0)?);
        }
        self.close_bracket(opening)?;

        let place = || self.text.place_of(self.since(name_bytes.start));
        let misuse = |form: &str| {
            place()
                .error(format!("wrong arguments for `{name}`"))
                .help(format!("write `{name}({form})`"))
        };
        let result = match (function, arguments.as_slice()) {
            (Function::Unary(function), &[a]) => graph.unary(function, a),
            (Function::Binary(function), &[a, b]) => graph.binary(function, a, b),
            (Function::Binary(function @ (Binary::Min | Binary::Max)), &[a, ref rest @ ..])
                if !rest.is_empty() =>
            {
                rest.iter().fold(a, |a, &b| graph.binary(function, a, b))
            }
            (Function::If, &[condition, yes, no]) => graph.choose(condition, yes, no),
            (Function::If, _) => return Err(misuse("CONDITION, a, b")),
            (Function::Laplacian, &[a]) => self.scope.laplacian(a, &place())?,
            (Function::Diff, &[a, by, ref order @ ..]) if order.len() <= 1 => {
                let order = order.first().map_or(Some(1.0), |&order| graph.as_constant(order));
                match (graph.node(by), order) {
                    (Node::Leaf(Leaf::Input(axis)), Some(order))
                        if order >= 1.0 && order.fract() == 0.0 =>
                    {
                        self.scope.differentiate(a, axis, order as usize, &place())?
                    }
                    _ => {
                        return Err(misuse("EXPRESSION, COORDINATE, 2")
                            .label("it needs a coordinate and a whole order"));
                    }
                }
            }
            (Function::Unary(_) | Function::Laplacian, _) => return Err(misuse("a")),
            (Function::Binary(_), _) => return Err(misuse("a, b")),
            (Function::Diff, _) => return Err(misuse("EXPRESSION, COORDINATE")),
        };
        self.checked(result, name_bytes.start)
    }
}

//! Splits an expression into tokens.

use std::ops::Range;

use super::functions::hint_for;
use crate::error::{Error, Result, Text};
use crate::expr::continues_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number(f64),
    Name,
    /// One of `+ - * / ^ ( ) [ ] | , = < > ≤ ≥`.
    Symbol(char),
    End,
}

impl Kind {
    /// 1 if it opens a bracket, and −1 if it closes one.
    pub fn nesting(self) -> i32 {
        i32::from(matches!(self, Self::Symbol('(' | '[')))
            - i32::from(matches!(self, Self::Symbol(')' | ']')))
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Symbol('<' | '>' | '≤' | '≥'))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub bytes: Range<usize>,
}

pub(super) fn tokens(text: &Text) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text.value[start..].chars().next() {
        let rest = &text.value[start..];
        let mut length = first.len_utf8();
        let mut push = |kind, length| tokens.push(Token { kind, bytes: start..start + length });
        match first {
            _ if first.is_whitespace() => {}
            '∞' => push(Kind::Name, length),
            _ if first.is_alphabetic() => {
                length = rest.find(|c| !continues_name(c)).unwrap_or(rest.len());
                push(Kind::Name, length);
            }
            _ if rest
                .strip_prefix('.')
                .unwrap_or(rest)
                .starts_with(|c: char| c.is_ascii_digit()) =>
            {
                length = number_length(rest);
                let value = rest[..length].parse().ok().filter(|value: &f64| value.is_finite());
                let value = value.ok_or_else(|| {
                    let error =
                        text.place_of(start..start + length).error("this is not a valid number");
                    error.help("write numbers like `2`, `0.5` or `1e-3`, up to 1e308")
                })?;
                push(Kind::Number(value), length);
            }
            '*' if rest.starts_with("**") => {
                length = 2;
                push(Kind::Symbol('^'), length);
            }
            '+' | '-' | '*' | '/' | '^' | '(' | ')' | ',' | '=' | '[' | ']' | '|' => {
                push(Kind::Symbol(first), length)
            }
            '<' | '>' => {
                let or_equal = rest[1..].starts_with('=');
                length += usize::from(or_equal);
                let loose = if first == '<' { '≤' } else { '≥' };
                push(Kind::Symbol(if or_equal { loose } else { first }), length);
            }
            '≤' | '≥' => push(Kind::Symbol(first), length),
            // What arrives when a formula is pasted from a paper.
            '−' | '–' => push(Kind::Symbol('-'), length),
            '×' | '·' | '⋅' => push(Kind::Symbol('*'), length),
            '²' | '³' if !rest[length..].starts_with(['²', '³']) => {
                push(Kind::Symbol('^'), length);
                push(Kind::Number(if first == '²' { 2.0 } else { 3.0 }), length);
            }
            _ => return Err(unexpected_character(text, start, first)),
        }
        start += length;
    }
    tokens.push(Token { kind: Kind::End, bytes: start..start });
    Ok(tokens)
}

fn number_length(text: &str) -> usize {
    let digits =
        |text: &str| text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let mantissa = digits(text);
    let Some(exponent) = text[mantissa..].strip_prefix(['e', 'E']) else { return mantissa };
    let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if digits(exponent) == 0 { mantissa } else { text.len() - exponent.len() + digits(exponent) }
}

fn unexpected_character(text: &Text, start: usize, character: char) -> Error {
    let before = text.value[..start].trim_end();
    let mut words = before.split(|c| !continues_name(c));
    let help = match character {
        '∫' => "write `integral(u)` over space, or `integral(u, x, 0, 1)` along a coordinate",
        '\'' | '′' | '″' | '’' | '∂' => "write derivatives with a suffix: `u_x`, `u_xx`",
        '∇' | '∆' => "write `laplacian(u)`, `grad(u)` or `div(k*grad(u))`",
        '.' => "functions need no prefix: write `sin(x)`, not `np.sin(x)`",
        '{' | '}' => "group with round brackets",
        '&' | '!' => "join the comparisons of an `if` with `and`, `or` and `not`",
        '?' | ':' => "write a choice as `if(x < 0.5, a, b)`",
        _ => "an expression has numbers, names, brackets, functions and `+ - * / ^`",
    };
    let place = text.place_of(start..start + character.len_utf8());
    let borrowed = words.find_map(hint_for).filter(|_| character == '{');
    place.error(format!("unexpected character {character:?}")).help(borrowed.unwrap_or(help))
}

//! An expression's names and brackets, for whoever must take it apart before its names have a meaning.

use std::ops::Range;

use super::lexer::{Kind, tokens};
use crate::error::Text;

/// A pair of round brackets, with any name before it.
pub(crate) struct Call<'a> {
    pub name: &'a str,
    pub bytes: Range<usize>,
    pub arguments: Vec<Range<usize>>,
}

/// Text that is not well formed has none of either. The parser says what is wrong with it.
pub(crate) fn names_in(text: &Text) -> Vec<&str> {
    let names =
        tokens(text).unwrap_or_default().into_iter().filter(|token| token.kind == Kind::Name);
    names.map(|token| &text.value[token.bytes]).collect()
}

/// Each comes before those within it.
pub(crate) fn calls_in(text: &Text) -> Vec<Call<'_>> {
    let (tokens, mut open, mut calls) =
        (tokens(text).unwrap_or_default(), Vec::<Call>::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let rest = token.bytes.end..token.bytes.end;
        if token.kind.nesting() > 0 {
            let before = tokens[..at].last().filter(|it| {
                it.kind == Kind::Name
                    && !["and", "or", "not"].contains(&&text.value[it.bytes.clone()])
            });
            let name = before.map_or(token.bytes.start..token.bytes.start, |it| it.bytes.clone());
            open.push(Call { name: &text.value[name.clone()], bytes: name, arguments: vec![rest] });
        } else if let Some(call) =
            open.last_mut().filter(|_| matches!(token.kind, Kind::Symbol(',' | ')' | ']')))
        {
            call.arguments
                .last_mut()
                .into_iter()
                .for_each(|argument| argument.end = token.bytes.start);
            call.bytes.end = token.bytes.end;
            match token.kind.nesting() {
                0 => call.arguments.push(rest),
                _ => calls.extend(open.pop()),
            }
        }
    }
    calls.sort_by_key(|call| call.bytes.start);
    calls
}

impl Text {
    pub(crate) fn part(&self, bytes: Range<usize>) -> Self {
        Self { value: self.value[bytes.clone()].into(), place: self.place_of(bytes) }
    }
}

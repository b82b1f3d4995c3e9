//! Splits outputs into terms that one design gives, and what reads those along a range.

use super::mentions::Mentions;
use crate::error::Text;
use crate::scope::{Call, calls_in};

pub const READING_ELSEWHERE: [&str; 8] =
    ["at", "integral", "mean", "maximum", "minimum", "argmax", "argmin", "when"];

pub struct Splitter<'a> {
    pub mentions: &'a Mentions<'a>,
    pub ranges: Vec<&'a str>,
    pub terms: Vec<Text>,
}

/// What stands for a term in the outputs.
pub fn name_of(term: usize) -> String {
    format!("designterm{term}x")
}

impl Splitter<'_> {
    /// Whether an argument that follows the first names a range, or gives one a value.
    fn binds_a_range(&self, text: &Text, call: &Call, at: usize) -> bool {
        let argument = &text.value[call.arguments[at].clone()];
        let name =
            argument.split_once('=').map_or(if at == 1 { argument } else { "" }, |sides| sides.0);
        READING_ELSEWHERE.contains(&call.name) && at > 0 && self.ranges.contains(&name.trim())
    }

    fn goes_along(&self, text: &Text, call: &Call) -> bool {
        (1..call.arguments.len()).any(|at| self.binds_a_range(text, call, at))
    }

    /// Whether it needs more than one design.
    pub fn crosses(&self, text: &Text) -> bool {
        let all = self.mentions.unfolded(vec![text.clone()]);
        all.iter().any(|text| calls_in(text).iter().any(|call| self.goes_along(text, call)))
    }

    fn term(&mut self, text: Text) -> String {
        let known = self.terms.iter().position(|term| term.value.trim() == text.value.trim());
        name_of(known.unwrap_or_else(|| {
            self.terms.push(text);
            self.terms.len() - 1
        }))
    }

    /// As one term where it can be, since a whole result is smoother than its parts.
    pub fn whole(&mut self, text: &Text) -> String {
        let is_an_output = self
            .mentions
            .top
            .table("outputs")
            .is_ok_and(|outputs| outputs.get(text.value.trim()).is_some());
        if is_an_output || self.crosses(text) {
            self.in_parts(text)
        } else {
            self.term(text.clone())
        }
    }

    fn in_parts(&mut self, text: &Text) -> String {
        let (mut written, mut done) = (String::new(), 0);
        for call in calls_in(text) {
            if call.bytes.start < done || !READING_ELSEWHERE.contains(&call.name) {
                continue;
            }
            written += &text.value[done..call.bytes.start];
            done = call.bytes.end;
            written += &match self.goes_along(text, &call) {
                true => self.along_a_range(text, &call),
                false => self.term(text.part(call.bytes)),
            };
        }
        written + &text.value[done..]
    }

    fn along_a_range(&mut self, text: &Text, call: &Call) -> String {
        let is_kept = |at: &usize| call.name != "at" || self.binds_a_range(text, call, *at);
        let (kept, in_space): (Vec<_>, Vec<_>) = (1..call.arguments.len()).partition(is_kept);
        let listed = |places: Vec<usize>| {
            String::from_iter(
                places
                    .into_iter()
                    .map(|at| format!(",{}", &text.value[call.arguments[at].clone()])),
            )
        };
        let mut body = text.part(call.arguments[0].clone());
        if !in_space.is_empty() {
            body.value = format!("at({}{})", body.value, listed(in_space));
        }
        let body = if call.name == "when" { self.in_parts(&body) } else { self.whole(&body) };
        format!("{}({body}{})", call.name, listed(kept))
    }
}

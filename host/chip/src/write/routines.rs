//! A stepper's routines as source. C and Rust differ only in their spelling here.

use std::collections::BTreeSet;

use hcpinn_core::Real;

use super::source::list;
use super::{c, rust};
use crate::stepper::code::{Code, Index, NOT_FINITE, Node, OUTSIDE, Routine, Statement};

pub struct Printer<'a, T> {
    code: &'a Code,
    is_c: bool,
    literal: fn(T) -> String,
    /// The tables that have been read.
    tables: BTreeSet<usize>,
    /// The arrays and the locals that have been named since the routine began.
    named: BTreeSet<String>,
}

impl<'a, T: Real> Printer<'a, T> {
    /// All of them, with their tables and functions. Each routine's name begins with `run_`.
    pub fn source(code: &'a Code, is_c: bool) -> String {
        let literal = if is_c { c::literal::<T> } else { rust::literal::<T> };
        let mut printer =
            Self { code, is_c, literal, tables: BTreeSet::new(), named: BTreeSet::new() };
        let mut text = String::new();
        for function in &code.functions {
            let (name, argument, result) =
                (function.name, function.argument, printer.value(function.result));
            let body = printer.statements(&function.body, 1, 0);
            text += &match is_c {
                true => format!(
                    "static $REAL $_{name}(const $REAL v{argument}) {{\n{body}    return {result};\n}}\n\n"
                ),
                false => {
                    format!("fn {name}(v{argument}: $REAL) -> $REAL {{\n{body}    {result}\n}}\n\n")
                }
            };
        }
        code.routines.iter().for_each(|routine| text += &printer.routine(routine));
        let tables = printer
            .tables
            .iter()
            .map(|&at| (printer.name(at), code.arrays[at].entries.as_deref().unwrap_or_default()));
        let tables = tables.chain(
            (!code.tables.is_empty())
                .then(|| (if is_c { "$_tables" } else { "tables" }.into(), &code.tables[..])),
        );
        let tables = String::from_iter(tables.map(|(name, entries)| {
            let (length, entries) = (
                entries.len(),
                list(&Vec::from_iter(entries.iter().copied().map(T::from_f64)), literal),
            );
            match is_c {
                true => {
                    format!("$_IN_FLASH static const $REAL {name}[{length}] = {{\n{entries}}};\n\n")
                }
                false => format!("static {name}: [$REAL; {length}] = [\n{entries}];\n\n"),
            }
        }));
        let helpers = if is_c {
            include_str!("templates/bits.c.in")
        } else {
            include_str!("templates/bits.rs.in")
        };
        let is_called = |helper: &&str| {
            ["power_of_two(", "exponent(", "table_find(", "table_pick("]
                .iter()
                .any(|name| helper.contains(name) && text.contains(name))
        };
        let helpers = String::from_iter(
            helpers
                .replace("\r\n", "\n")
                .split("\n\n")
                .filter(is_called)
                .map(|it| format!("{}\n\n", it.trim_end())),
        );
        let (bits, fraction, bias) =
            if size_of::<T>() == 4 { (32, 23, 127) } else { (64, 52, 1023) };
        let helpers = helpers
            .replace("$BITS", &bits.to_string())
            .replace("$FRACTION", &fraction.to_string())
            .replace("$BIAS", &bias.to_string());
        tables + &helpers + &text
    }

    fn name(&self, array: usize) -> String {
        let found = &self.code.arrays[array];
        format!(
            "{}{}_{array}",
            if self.is_c && found.entries.is_some() { "$_" } else { "" },
            found.name
        )
    }

    fn routine(&mut self, Routine { name, parameters, scratch, body }: &Routine) -> String {
        self.named.clear();
        let body = self.statements(body, 1, 0);
        let each = |arrays: &[usize]| {
            Vec::from_iter(arrays.iter().map(|&at| (self.name(at), &self.code.arrays[at])))
        };
        let (parameters, mut scratch) = (each(parameters), each(scratch));
        scratch.retain(|it| self.named.contains(&it.0));
        if self.is_c {
            let signature = Vec::from_iter(parameters.iter().map(|(name, it)| {
                format!("{}$REAL *{name}", if it.is_written { "" } else { "const " })
            }));
            let declarations = String::from_iter(
                scratch.iter().map(|(name, it)| format!("    $REAL {name}[{}];\n", it.length)),
            );
            // A compiler warns of what is not used, or only written.
            let idle = String::from_iter(
                parameters
                    .iter()
                    .filter(|it| !self.named.contains(&it.0))
                    .chain(&scratch)
                    .map(|(name, _)| format!("    (void){name};\n")),
            );
            return format!(
                "static int $_run_{name}({}) {{\n    int status = 0;\n{declarations}{idle}{body}    return status;\n}}\n\n",
                signature.join(", ")
            );
        }
        let signature = Vec::from_iter(parameters.iter().map(|(name, it)| {
            format!("{name}: &{}[$REAL; {}]", if it.is_written { "mut " } else { "" }, it.length)
        }));
        let declarations = String::from_iter(scratch.iter().map(|(name, it)| {
            format!("    let {name}: &mut [$REAL; {0}] = &mut [0.0; {0}];\n", it.length)
        }));
        format!(
            "fn run_{name}({}) -> u32 {{\n    let mut status = 0;\n{declarations}{body}    status\n}}\n\n",
            signature.join(", ")
        )
    }

    /// Within so many loops that have a counter. The last are printed first, so that a value which nothing reads is left out.
    fn statements(&mut self, body: &[Statement], depth: usize, loops: usize) -> String {
        let (indent, is_c) = ("    ".repeat(depth), self.is_c);
        let mut lines = Vec::from_iter(body.iter().rev().filter_map(|statement| {
            let line = match *statement {
                Statement::Let(local, _) if !self.named.contains(&format!("v{local}")) => return None,
                Statement::Let(local, node) if is_c => format!("const $REAL v{local} = {};", self.value(node)),
                Statement::Let(local, node) => format!("let v{local}: $REAL = {};", self.value(node)),
                Statement::Store(array, index, node) => format!("{} = {};", self.element(array, index), self.value(node)),
                Statement::For { from, to, ref body } => {
                    let (body, [from, to]) = (self.statements(body, depth + 1, loops + 1), [from, to].map(spelt));
                    match is_c {
                        true => format!("for (int i{loops} = {from}; i{loops} < {to}; i{loops}++) {{\n{body}{indent}}}"),
                        false => format!("for i{loops} in {from}..{to} as usize {{\n{body}{indent}}}"),
                    }
                }
                Statement::Repeat(count, ref body) => {
                    let head = if is_c { format!("for (int again = 0; again < {count}; again++)") } else { format!("for _ in 0..{count}") };
                    format!("{head} {{\n{}{indent}}}", self.statements(body, depth + 1, loops))
                }
                Statement::Call(routine, ref arguments) => {
                    let (Routine { name, body, .. }, arguments) = (&self.code.routines[routine], Vec::from_iter(arguments.iter().map(|&it| self.name(it))));
                    self.named.extend(arguments.clone());
                    let call = format!("status |= {}run_{name}({});", if is_c { "$_" } else { "" }, arguments.join(", "));
                    match body.iter().any(|it| matches!(it, Statement::Refuse(_))) {
                        true if is_c => format!("{call}\n{indent}if (status & $_NOT_FINITE) return status;"),
                        true => format!("{call}\n{indent}if status & NOT_FINITE != 0 {{ return status; }}"),
                        false => call,
                    }
                }
                Statement::Flag(bit, both) => {
                    let ([a, b], bit) = (both.map(|it| self.value(it)), self.bit(bit));
                    if is_c { format!("if ({a} < {b}) status |= {bit};") } else { format!("if {a} < {b} {{ status |= {bit}; }}") }
                }
                Statement::Refuse(node) if is_c => format!("if ({} * 0 != 0) return status | $_NOT_FINITE;", self.value(node)),
                Statement::Refuse(node) => format!("if !$REAL::is_finite({}) {{ return status | NOT_FINITE; }}", self.value(node)),
            };
            Some(format!("{indent}{line}\n"))
        }));
        lines.reverse();
        lines.concat()
    }

    fn bit(&self, bit: u32) -> String {
        let name = match bit {
            OUTSIDE => "OUTSIDE",
            NOT_FINITE => "NOT_FINITE",
            _ => "UNEXPLAINED",
        };
        format!("{}{name}", if self.is_c { "$_" } else { "" })
    }

    fn element(&mut self, array: usize, index: Index) -> String {
        let (name, found) = (self.name(array), &self.code.arrays[array]);
        self.named.insert(name.clone());
        self.tables.extend(found.entries.as_ref().map(|_| array));
        match self.is_c {
            true if found.entries.is_some() => format!("$_READ({name}[{}])", spelt(index)),
            // The bound changes nothing, but shows the compiler that no index can panic.
            false if index.strides != [0; 4] => {
                format!("{name}[usize::min({}, {})]", spelt(index), found.length - 1)
            }
            _ => format!("{name}[{}]", spelt(index)),
        }
    }

    fn value(&mut self, node: usize) -> String {
        let prefix = if self.is_c { "$_" } else { "" };
        match self.code.nodes[node] {
            Node::Constant(value) if value.is_nan() && self.is_c => "$_not_a_number()".into(),
            Node::Constant(value) if value < 0.0 => {
                format!("({})", (self.literal)(T::from_f64(value)))
            }
            Node::Constant(value) => (self.literal)(T::from_f64(value)),
            Node::Local(local) => {
                self.named.insert(format!("v{local}"));
                format!("v{local}")
            }
            Node::Element(array, index) => self.element(array, index),
            Node::Negated(a) => format!("(-{})", self.value(a)),
            Node::Arithmetic('*', a, b) if self.is_c => {
                format!("$_ROUNDED({} * {})", self.value(a), self.value(b))
            }
            Node::Arithmetic(sign, a, b) => format!("({} {sign} {})", self.value(a), self.value(b)),
            Node::IfLess(all) => match (all.map(|it| self.value(it)), self.is_c) {
                ([a, b, yes, no], true) => format!("({a} < {b} ? {yes} : {no})"),
                ([a, b, yes, no], false) => format!("(if {a} < {b} {{ {yes} }} else {{ {no} }})"),
            },
            Node::PowerOfTwo(a) => format!("{prefix}power_of_two({})", self.value(a)),
            Node::Exponent(a) => format!("{prefix}exponent({})", self.value(a)),
            Node::Lookup(lookup, column, a) => {
                let (name, a) = (format!("{lookup:?}").to_lowercase(), self.value(a));
                if self.is_c {
                    format!("$_table_{name}($_tables + {column}, {a})")
                } else {
                    format!("table_{name}({column}, {a})")
                }
            }
            Node::Call(function, a) => {
                format!("{prefix}{}({})", self.code.functions[function].name, self.value(a))
            }
        }
    }
}

/// What is added comes first, so that no partial sum is negative.
fn spelt(Index { base, strides }: Index) -> String {
    let counters = strides.iter().enumerate().map(|(depth, &stride)| {
        (
            stride,
            if stride.abs() == 1 {
                format!("i{depth}")
            } else {
                format!("{} * i{depth}", stride.abs())
            },
        )
    });
    let mut terms =
        Vec::from_iter(counters.chain([(base, base.abs().to_string())]).filter(|term| term.0 != 0));
    terms.sort_by_key(|term| term.0 < 0);
    let sum = terms.into_iter().reduce(|sum, (sign, term)| {
        (1, format!("{} {} {term}", sum.1, if sign < 0 { '-' } else { '+' }))
    });
    sum.map_or("0".into(), |sum| sum.1)
}

//! What each operation is called, in expressions and in stored models.

use hcpinn_core::{Binary, Unary};

/// Where two names mean the same, models store the first.
pub const UNARY_NAMES: &[(&str, Unary)] = &[
    ("neg", Unary::Negate),
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
    ("tan", Unary::Tan),
    ("asin", Unary::Asin),
    ("acos", Unary::Acos),
    ("atan", Unary::Atan),
    ("sinh", Unary::Sinh),
    ("cosh", Unary::Cosh),
    ("tanh", Unary::Tanh),
    ("exp", Unary::Exp),
    ("log", Unary::Log),
    ("ln", Unary::Log),
    ("sqrt", Unary::Sqrt),
    ("abs", Unary::Abs),
    ("sign", Unary::Sign),
    ("erf", Unary::Erf),
    ("erfc", Unary::Erfc),
];

pub const BINARY_NAMES: &[(&str, Binary)] = &[
    ("+", Binary::Add),
    ("-", Binary::Subtract),
    ("*", Binary::Multiply),
    ("/", Binary::Divide),
    ("^", Binary::Power),
    ("atan2", Binary::Atan2),
    ("min", Binary::Min),
    ("max", Binary::Max),
    ("?", Binary::Gate),
];

#[derive(Clone, Copy)]
pub(super) enum Function {
    Unary(Unary),
    Binary(Binary),
    If,
    Diff,
    Laplacian,
}

/// The functions that an expression can call.
pub(super) fn functions() -> impl Iterator<Item = (&'static str, Function)> {
    let unary = UNARY_NAMES.iter().filter(|(_, function)| *function != Unary::Negate);
    let binary = BINARY_NAMES.iter().filter(|(name, _)| super::is_name(name));
    (unary.map(|&(name, function)| (name, Function::Unary(function))))
        .chain(binary.map(|&(name, function)| (name, Function::Binary(function))))
        .chain([("if", Function::If), ("diff", Function::Diff), ("laplacian", Function::Laplacian)])
}

pub(super) fn function_named(name: &str) -> Option<Function> {
    functions().find(|(known, _)| *known == name).map(|(_, function)| function)
}

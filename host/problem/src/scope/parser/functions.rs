//! The functions that an expression can call, and hints for those that other tools have.

use hcpinn_core::{Binary, Unary};

use crate::expr::{BINARY_NAMES, UNARY_NAMES, is_name};

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Unary(Unary),
    Binary(Binary),
    If,
    Diff,
    Laplacian,
    Grad,
    Div,
    Dot,
    Inner,
    Sym,
    Dev,
    Trace,
    Transpose,
    Norm,
    Jump,
    Re,
    Im,
    Arg,
    Conj,
    At,
    Integral,
    Mean,
    Maximum,
    Minimum,
    Argmax,
    Argmin,
    When,
}

const OTHERS: [(&str, Function); 25] = [
    ("if", Function::If),
    ("diff", Function::Diff),
    ("laplacian", Function::Laplacian),
    ("grad", Function::Grad),
    ("div", Function::Div),
    ("dot", Function::Dot),
    ("inner", Function::Inner),
    ("sym", Function::Sym),
    ("dev", Function::Dev),
    ("trace", Function::Trace),
    ("transpose", Function::Transpose),
    ("norm", Function::Norm),
    ("jump", Function::Jump),
    ("re", Function::Re),
    ("im", Function::Im),
    ("arg", Function::Arg),
    ("conj", Function::Conj),
    ("at", Function::At),
    ("integral", Function::Integral),
    ("mean", Function::Mean),
    ("maximum", Function::Maximum),
    ("minimum", Function::Minimum),
    ("argmax", Function::Argmax),
    ("argmin", Function::Argmin),
    ("when", Function::When),
];

const TABLE_HINT: &str = "put the rows in a CSV file, declare `f = { table = \"log.csv\" }` under [parameters], and write `f(t)`";

/// The spelling here of what other tools call so.
pub(super) fn hint_for(function: &str) -> Option<&'static str> {
    Some(match function.to_lowercase().as_str() {
        "interp" | "interp1" | "interp1d" | "interpolate" | "lookup" | "table" | "spline" => {
            TABLE_HINT
        }
        "where" | "piecewise" | "ifelse" | "iif" | "conditional" | "heaviside" | "step" => {
            "write a choice as `if(x < 0.5, a, b)`"
        }
        "int" | "integrate" | "quad" | "trapz" | "sum" => {
            "write `integral(u)` over space, or `integral(u, x, 0, 1)` along a coordinate"
        }
        "avg" | "average" => "write `mean(u)`",
        "nabla" | "gradient" => "write `grad(u)`",
        "tr" => "write `trace(a)`",
        "real" | "imag" | "angle" | "phase" => "write `re(h)`, `im(h)` or `arg(h)`",
        _ => return None,
    })
}

/// The functions that an expression can call.
pub(super) fn functions() -> impl Iterator<Item = (&'static str, Function)> {
    let unary = UNARY_NAMES.iter().filter(|(_, function)| *function != Unary::Negate);
    let binary = BINARY_NAMES.iter().filter(|(name, _)| is_name(name));
    (unary.map(|&(name, function)| (name, Function::Unary(function))))
        .chain(binary.map(|&(name, function)| (name, Function::Binary(function))))
        .chain(OTHERS)
}

pub(crate) fn function_named(name: &str) -> Option<Function> {
    functions().find(|(known, _)| *known == name).map(|(_, function)| function)
}

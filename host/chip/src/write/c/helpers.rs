//! The C functions that mirror the core's. A file gets only those that it calls.

use hcpinn_core::Real;

use super::literal;

pub const TEMPLATE: &str = include_str!("../templates/helpers.c.in");

/// Each function of one number as C: its name, its value f, its slope s, and its curvature.
const CHAINED: &[[&str; 4]] = &[
    ["sin", "sin$SUFFIX(x)", "cos$SUFFIX(x)", "-f"],
    ["cos", "cos$SUFFIX(x)", "-sin$SUFFIX(x)", "-f"],
    ["tan", "tan$SUFFIX(x)", "1 + f * f", "s * (f + f)"],
    [
        "asin",
        "asin$SUFFIX(x)",
        "1 / sqrt$SUFFIX((1 - x) * (1 + x))",
        "s * (x / ((1 - x) * (1 + x)))",
    ],
    [
        "acos",
        "acos$SUFFIX(x)",
        "-1 / sqrt$SUFFIX((1 - x) * (1 + x))",
        "s * (x / ((1 - x) * (1 + x)))",
    ],
    ["atan", "atan$SUFFIX(x)", "1 / (1 + x * x)", "s * (-(x + x) / (1 + x * x))"],
    ["sinh", "sinh$SUFFIX(x)", "cosh$SUFFIX(x)", "f"],
    ["cosh", "cosh$SUFFIX(x)", "sinh$SUFFIX(x)", "f"],
    ["tanh", "$_rational_tanh(x)", "1 - $_ROUNDED(f * f)", "s * -(f + f)"],
    ["exp", "exp$SUFFIX(x)", "f", "f"],
    ["log", "log$SUFFIX(x)", "1 / x", "s * (-1 / x)"],
    ["sqrt", "sqrt$SUFFIX(x)", "1 / (f + f)", "s * (-1 / (x + x))"],
    ["sign", "x > 0 ? 1 : x < 0 ? -1 : x", "0", "0"],
    ["abs", "$_magnitude(x)", "$_value_sign(x)", "0"],
    ["erf", "$_erf(x)", "1.1283791670955126$SUFFIX * exp$SUFFIX(-x * x)", "s * -(x + x)"],
    ["erfc", "$_erfc(x)", "-(1.1283791670955126$SUFFIX * exp$SUFFIX(-x * x))", "s * -(x + x)"],
    [
        "sigmoid",
        "$_ROUNDED(0.5$SUFFIX * $_rational_tanh(0.5$SUFFIX * x)) + 0.5$SUFFIX",
        "f - $_ROUNDED(f * f)",
        "s * (1 - (f + f))",
    ],
    ["relu", "x <= 0 ? 0 : x", "f <= 0 ? 0 : 1", "0"],
    ["leakyrelu", "x <= 0 ? 0.01$SUFFIX * x : x", "f <= 0 ? 0.01$SUFFIX : 1", "0"],
    ["elu", "x <= 0 ? $_expm1(x) : x", "f <= 0 ? f + 1 : 1", "f <= 0 ? s : 0"],
    [
        "selu",
        "x <= 0 ? 1.7580993408473766$SUFFIX * $_expm1(x) : 1.0507009873554805$SUFFIX * x",
        "f <= 0 ? f + 1.7580993408473766$SUFFIX : 1.0507009873554805$SUFFIX",
        "f <= 0 ? s : 0",
    ],
];

/// The helpers that `code` calls, and those that they call, each before its first use.
pub fn needed_by<T: Real>(code: &str, template: &str, inputs: usize) -> String {
    let horner = |coefficients: &[T]| {
        coefficients
            .iter()
            .map(|&coefficient| literal(coefficient))
            .reduce(|sum, next| format!("($_ROUNDED({sum} * z)\n        + {next})"))
            .unwrap_or_default()
    };
    let chained: String = CHAINED
        .iter()
        .map(|[name, value, slope, curvature]| {
            format!(
                "static $REAL $_value_{name}($REAL x) {{ return {value}; }}\n\n\
                 static $REAL $_slope_{name}($REAL f) {{ return {slope}; }}\n\n\
                 static void $_jet_{name}($_jet *result, const $_jet *a) {{\n    \
                 const $REAL x = a->v, f = $_value_{name}(x), s = {slope};\n    $_jet_chain(result, a, f, s, {curvature});\n}}\n\n"
            )
        })
        .collect();
    let all = expand(template, inputs)
        .replace("$CHAINED\n\n", &chained)
        .replace("$NUMERATOR", &horner(T::TANH.numerator))
        .replace("$DENOMINATOR", &horner(T::TANH.denominator))
        .replace("$LIMIT", &literal(T::TANH.limit));
    all.rsplit("\n\n").fold(String::new(), |later, helper| {
        let name = helper
            .find("$_")
            .and_then(|start| helper[start..].split_inclusive('(').next())
            .unwrap_or(helper);
        if code.contains(name) || later.contains(name) {
            format!("{}\n\n{later}", helper.trim_end())
        } else {
            later
        }
    })
}

/// The functions of the C library that `code` calls, whose last bits may not be the core's.
pub fn from_the_library(code: &str) -> Vec<&str> {
    let pieces: Vec<&str> = code.split("$SUFFIX(").collect();
    let names = pieces[..pieces.len() - 1]
        .iter()
        .filter_map(|before| before.rsplit(|c: char| !c.is_ascii_alphanumeric()).next());
    // These two are exact everywhere.
    let names = names.filter(|name| !["sqrt", "fabs"].contains(name));
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

/// Writes a line that holds `$i` once for each input, and one that also holds `$j` once for each pair
/// with i ≤ j. Compilers keep such named fields in registers, where they would loop over arrays.
/// Each line ends in a line feed, however the template was checked out.
pub fn expand(template: &str, inputs: usize) -> String {
    let line = |line: &str| -> String {
        let rows = if line.contains("$i") { inputs } else { 1 };
        let has_pairs = line.contains("$j");
        let pairs = (0..rows)
            .flat_map(|i| (i..if has_pairs { inputs } else { i + 1 }).map(move |j| (i, j)));
        pairs
            .map(|(i, j)| line.replace("$i", &i.to_string()).replace("$j", &j.to_string()) + "\n")
            .collect()
    };
    template.lines().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_s_line_endings_change_nothing() {
        let [unix, windows] = ["\n", "\r\n"].map(|ending| {
            let template = Vec::from_iter(TEMPLATE.lines()).join(ending);
            needed_by::<f32>("$_jet_tanh(", &template, 2)
        });
        assert!(
            unix.contains("void $_jet_tanh(")
                && !unix.contains("$CHAINED")
                && !unix.contains("power")
        );
        assert_eq!(windows, unix);
    }
}

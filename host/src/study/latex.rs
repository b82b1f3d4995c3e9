//! Text, numbers and tables as LaTeX that needs no package.

/// Text that prints as it is written, in a cell of a table.
pub fn escape(text: &str) -> String {
    let of_character = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '"' => "\\texttt{\\char34}".into(),
        // The `\\` of the row before would take the first three as its own, and the others form ligatures.
        '[' | ']' | '*' | '-' | '`' | '\'' => format!("{{{c}}}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(of_character).collect()
}

/// To so many digits, for maths mode.
pub fn number(value: f64, digits: usize) -> String {
    let text = hcpinn_problem::format::rounded(value, digits);
    match text.split_once('e') {
        _ if value.is_infinite() => format!("{}\\infty", if value < 0.0 { "-" } else { "" }),
        Some((mantissa, exponent)) => format!("{mantissa} \\times 10^{{{exponent}}}"),
        None => text,
    }
}

/// The cells are LaTeX already. The first row is the head.
pub fn tabular(rows: &[Vec<String>]) -> String {
    let lines = Vec::from_iter(rows.iter().map(|row| row.join(" & ") + " \\\\\n"));
    format!(
        "\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n{}\\hline\n\\end{{tabular}}\n",
        "l".repeat(rows[0].len()),
        lines[0],
        lines[1..].concat()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_becomes_a_command() {
        assert_eq!(escape("[1]\n\\input{a_b}%"), r"{[}1{]} \textbackslash{}input\{a\_b\}\%");
        assert_eq!(escape("^^5c&$#"), r"\textasciicircum{}\textasciicircum{}5c\&\$\#");
    }

    #[test]
    fn a_small_number_gets_a_power_of_ten() {
        let found = [1.234e-9, 0.5, f64::INFINITY].map(|value| number(value, 3));
        assert_eq!(found, [r"1.23 \times 10^{-9}", "0.5", r"\infty"]);
    }
}

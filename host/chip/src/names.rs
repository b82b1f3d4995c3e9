//! Makes users' names safe for source code.

const LONGEST: usize = 40;
/// Rust's keywords cannot name a module, and these headers must not be hidden by ours.
const TAKEN: &str = "abstract as async await become box break const continue core crate do dyn else enum extern false \
    final fn for gen if impl in let lib loop macro main match mod move mut override priv pub ref return self static std \
    struct super trait true try type typeof unsafe unsized use virtual where while yield \
    assert complex ctype errno features fenv float limits math signal stdbool stddef stdint stdio stdlib string time";

/// The name's runs of ASCII letters and digits, joined by `_`.
pub fn words(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut joined = words.collect::<Vec<_>>().join("_");
    joined.truncate(LONGEST);
    joined.trim_end_matches('_').into()
}

/// The nearest name that is safe as a file, a Rust module and a C prefix.
pub fn identifier(name: &str) -> String {
    match words(name) {
        name if name.is_empty() => "model".into(),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("model_{name}"),
        name if TAKEN.split(' ').any(|taken| taken.eq_ignore_ascii_case(&name)) => {
            format!("{name}_model")
        }
        name => name,
    }
}

/// A distinct suffix for each name: itself where that is plain, and else its index.
pub fn suffixes<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let suffix = |(index, name): (usize, &str)| {
        if words(name) == name { name.to_owned() } else { index.to_string() }
    };
    names.into_iter().enumerate().map(suffix).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        let names = ["fin_2", "my model*/", "../../x", "2d", "type", "Math", "θ", ""];
        assert_eq!(
            names.map(identifier),
            ["fin_2", "my_model", "x", "model_2d", "type_model", "Math_model", "model", "model"]
        );
        assert_eq!(suffixes(["T", "t", "θ", "x_"]), ["T", "t", "2", "3"]);
    }
}

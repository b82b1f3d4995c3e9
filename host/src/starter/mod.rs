//! The problem files that `new` writes: a built-in example, with a comment on each key.

use hcpinn_problem::error::{Error, Result};

/// A copy of `examples/`, which a packaged crate cannot reach. A test keeps it current.
const EXAMPLES: &str = include_str!("examples.txt");
const DEFAULT: &str = "diffusion2d";

/// How a line starts, and the comment that goes above it.
const COMMENTS: &[(&str, &str)] = &[
    ("unknowns", "One name for each equation."),
    (
        "equation",
        "Derivatives are u_x, u_xx, u_xy, diff(k*u_x, x) and laplacian(u). It may be nonlinear.",
    ),
    ("exact", "Only used to report the error. Remove it when you change the problem."),
    (
        "data",
        "Measurements: a column for each coordinate and each measured unknown; or a device's log of t, its signals and its sensors.",
    ),
    ("complex", "The unknowns are complex, and i, re, im, abs, arg and conj are known."),
    (
        "[outputs]",
        "Results to report: at(E, x = 0), integral(E) and mean(E), or those over a face, as in integral(E, x = 0).\n# maximum(E) and minimum(E) also give their places, and mean(E, NAME) is over a region.",
    ),
    ("[domain]", "Each coordinate with its range, in your own units. `t` is time."),
    ("[sensors]", "What the device measures, with the standard deviation of a reading."),
    ("start = { tracked", "Not known, and estimated from the sensors as the device runs."),
    ("inside", "The part of the box where all of these hold."),
    (
        "[regions]",
        "Named pieces of the box, each with its values, such as k. A later one covers an earlier one.\n# `void = true` is no part of the solid, and `repeat` makes copies.",
    ),
    (
        "\"die | spreader\"",
        "A contact: the flux is continuous, and jump(T) is the first side's T less the second's.",
    ),
    (
        "[conditions]",
        "Where, then what: \"x = 0\" = \"u = 1\", or \"x = 1\" = \"u_n + 2*u = 0\" with u_n outward.\n# `boundary` is every face in space that has no other condition.",
    ),
    (
        "[parameters]",
        "A number, an expression, a range [low, high] for one model to cover, { guess = 1 } to fit,\n# { table = \"log.csv\" } for a function, { eigenvalues = 6 }, or { signal = [low, high] } for what changes as a device runs.",
    ),
];

const SETTINGS: &str = "
# The defaults need no tuning. To change them:
# [network]
# hidden = [20, 20]
# [training]
# seed = 0
# tolerance = 1e-6
";

/// Each file's name and its text. Git may have ended the lines with CRLF.
fn files_in(examples: &str) -> impl Iterator<Item = (&str, &str)> {
    let files = examples.split("=== ").filter_map(|file| file.split_once('\n'));
    files.map(|(name, text)| (name.trim_end(), text))
}

/// Each example's name, and its first line.
pub fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    files_in(EXAMPLES).filter_map(|(file, text)| {
        Some((file.strip_suffix(".toml")?, text.lines().next()?.trim_start_matches("# ")))
    })
}

/// The extension and the text of each file of a new problem.
pub fn files(name: &str, example: Option<&str>) -> Result<Vec<(&'static str, String)>> {
    let is_example = |name: &&str| examples().any(|example| example.0 == *name);
    let example = example.unwrap_or(Some(name).filter(is_example).unwrap_or(DEFAULT));
    if !is_example(&example) {
        let error = Error::input(format!("there is no example `{example}`"));
        return Err(error.suggest(
            example,
            examples().map(|example| example.0),
            "`hcpinn new` lists them",
        ));
    }
    let commented = |line: &str| {
        let comment = COMMENTS.iter().find(|(start, _)| line.starts_with(start));
        let line = if line.starts_with("data") {
            format!("data = {}", serde_json::json!(format!("{name}.csv")))
        } else {
            line.replace(
                &format!("table = \"{example}.csv\""),
                &format!("table = {}", serde_json::json!(format!("{name}.csv"))),
            )
        };
        comment.map_or(format!("{line}\n"), |(_, comment)| format!("# {comment}\n{line}\n"))
    };
    let files = files_in(EXAMPLES)
        .filter_map(|(file, text)| Some((file.strip_prefix(example)?.strip_prefix('.')?, text)));
    Ok(files
        .map(|(extension, text)| match extension {
            "toml" => (extension, text.lines().map(commented).collect::<String>() + SETTINGS),
            _ => (extension, text.into()),
        })
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkout_with_crlf_has_the_same_examples() {
        let windows = EXAMPLES.replace('\n', "\r\n");
        let lines = |examples| {
            Vec::from_iter(
                files_in(examples).map(|(name, text)| (name, Vec::from_iter(text.lines()))),
            )
        };
        assert_eq!(lines(&windows), lines(EXAMPLES));
        assert!(files_in(&windows).any(|(name, _)| name == "heat.toml"));
    }
}

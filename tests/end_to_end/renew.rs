//! Checked-in files that hold results, and what `tests/renew` may write into them.

use std::path::Path;
use std::{env, fs};

use crate::support::{Scratch, path};

/// An error may grow by this factor. The gallery prints one digit, and a change in the last bits
/// alone can double an error.
const ALLOWED_GROWTH: f64 = 3.0;
/// An error under this is rounding.
const ROUNDING: f64 = 1e-13;
const VERDICTS_BEST_FIRST: [&str; 3] = ["converged", "approximate", "failed"];

/// Asserts that a checked-in file has these contents. Under `tests/renew`, it stages them instead.
#[track_caller]
pub fn assert_current(file: &str, contents: &[u8]) {
    let present = fs::read(path(file)).unwrap();
    if let Some(staging) = env::var_os("HCPINN_RENEW") {
        let accepts_losses = env::var_os("HCPINN_ACCEPT_LOSSES").is_some();
        let staged = stage(&Path::new(&staging).join(file), &present, contents, accepts_losses);
        assert!(staged.is_ok(), "{file} would lose accuracy: {staged:#?}");
    } else if present != contents {
        let [old, new] = [&present, contents].map(String::from_utf8_lossy);
        let changed = new.lines().filter(|&line| !old.lines().any(|kept| kept == line));
        let changed = Vec::from_iter(changed).join("\n");
        panic!("{file} is stale; if that is meant, run tests/renew. New lines:\n{changed:.4000}");
    }
}

/// Writes the new contents, or else returns the losses of accuracy that forbid it.
fn stage(file: &Path, old: &[u8], new: &[u8], accepts_losses: bool) -> Result<(), Vec<String>> {
    let losses = losses(&String::from_utf8_lossy(old), &String::from_utf8_lossy(new));
    if !losses.is_empty() && !accepts_losses {
        return Err(losses);
    }
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, new).unwrap();
    Ok(())
}

fn losses(old: &str, new: &str) -> Vec<String> {
    let after = stated_accuracy(new);
    let loss = |(name, before): (String, &str)| {
        let stated = after.iter().find(|(other, _)| *other == name);
        let after = stated.map_or("not stated", |&(_, figure)| figure);
        (!is_as_good(before, after)).then(|| format!("{name} was {before}, and is {after}"))
    };
    stated_accuracy(old).into_iter().filter_map(loss).collect()
}

/// The figures, by name, in the rows of the gallery or in the heading of an export.
fn stated_accuracy(text: &str) -> Vec<(String, &str)> {
    let mut figures = Vec::new();
    for line in text.lines() {
        if line.starts_with("| [`") {
            let (example, cells) = (line.split('`').nth(1).unwrap(), line.split(" | "));
            let names = ["error", "estimate"].map(|column| format!("{example}'s {column}"));
            figures.extend(names.into_iter().zip(cells.skip(2)));
        }
        for name in ["verdict", "solution's error", "export's error", "total error"] {
            let rest = line.strip_prefix(&format!("//   {name}"));
            let figure = rest.and_then(|rest| rest.trim_start().split([' ', ',', ':']).next());
            figures.extend(figure.map(|figure| (name.into(), figure)));
        }
    }
    figures
}

fn is_as_good(before: &str, after: &str) -> bool {
    let rank = |verdict| VERDICTS_BEST_FIRST.iter().position(|&known| known == verdict);
    match rank(before) {
        Some(before) => rank(after).is_some_and(|after| after <= before),
        None => error(after) <= (ALLOWED_GROWTH * error(before)).max(ROUNDING),
    }
}

/// Reads `k to 4e-3`, or `k = 0.2297 ± 0.0005, for 0.23`. With no number, it is unbounded.
fn error(figure: &str) -> f64 {
    let numbers = figure.split([' ', ',']).filter_map(|word| word.parse::<f64>().ok());
    match Vec::from_iter(numbers)[..] {
        [error] => error,
        [fitted, standard_error, expected] => (fitted - expected).abs().max(standard_error),
        _ => f64::INFINITY,
    }
}

fn row(error: &str, estimate: &str) -> String {
    format!("| [`bar`](../examples/bar.toml) | A bar | {error} | {estimate} | 46 | 0.6 |\n")
}

#[test]
fn an_error_may_triple_or_stay_within_rounding_and_no_more() {
    for (before, after, is_a_loss) in [
        ("1e-9", "1e-12", false),
        ("1e-9", "2e-9", false),
        ("1e-9", "4e-9", true),
        ("2e-16", "9e-14", false),
        ("2e-16", "2e-13", true),
        ("1e-9", "NaN", true),
        ("k to 4e-3", "k to 2e-2", true),
        ("k = 0.2297 ± 0.0005, for 0.23", "k = 0.2309 ± 0.0005, for 0.23", false),
        ("k = 0.2297 ± 0.0005, for 0.23", "k = 0.2340 ± 0.0005, for 0.23", true),
        ("k = 0.2297 ± 0.0005, for 0.23", "k = 0.2300 ± 0.0040, for 0.23", true),
    ] {
        let of_the_error = losses(&row(before, "1e-9"), &row(after, "1e-9"));
        let of_the_estimate = losses(&row("1e-9", before), &row("1e-9", after));
        assert_eq!([of_the_error.len(), of_the_estimate.len()], [usize::from(is_a_loss); 2]);
    }
}

#[test]
fn every_checked_in_figure_is_read() {
    let exports = ["cell", "double", "fin", "single"];
    let exports = exports.map(|name| format!("firmware-example/model/{name}.rs"));
    for file in exports.iter().map(String::as_str).chain(["docs/gallery.md"]) {
        let text = fs::read_to_string(path(file)).unwrap();
        let figures = stated_accuracy(&text);
        let is_read = |figure: &str| figure == "converged" || error(figure).is_finite();
        assert!(figures.len() >= 4 && figures.iter().all(|(_, figure)| is_read(figure)), "{file}");
    }
}

#[test]
fn a_loss_is_not_written_unless_it_is_accepted() {
    let old = "//   verdict           converged\n//   total error       9.2e-4, which is 9e-4 in u";
    for (new, loss) in [
        (old.replace("converged", "approximate"), "verdict was converged, and is approximate"),
        (old.replace("9.2e-4", "3.0e-3"), "total error was 9.2e-4, and is 3.0e-3"),
        (old.replace("9.2e-4", "unbounded"), "total error was 9.2e-4, and is unbounded"),
        (old.replace("total", "whole"), "total error was 9.2e-4, and is not stated"),
    ] {
        let scratch = Scratch::new();
        let (file, old, new) = (scratch.path("model/fin.rs"), old.as_bytes(), new.as_bytes());
        assert_eq!(stage(&file, old, new, false), Err(vec![loss.into()]));
        assert!(scratch.list("").is_empty());
        assert_eq!(stage(&file, old, new, true), Ok(()));
        assert_eq!(scratch.bytes("model/fin.rs"), new);
        assert_eq!(stage(&file, new, old, false), Ok(()), "a gain needs no flag");
    }
}

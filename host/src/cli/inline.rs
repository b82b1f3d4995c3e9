//! A value for each input, in one argument: `x=0.5,t=2`.

use hcpinn_problem::Domain;
use hcpinn_problem::error::{Result, Text, quoted_list};

const MOST_GRID_POINTS: usize = 1_000_000_000;

/// In the order of the inputs. `read` knows what a value is, and `example` is one.
fn for_each_input<T: Copy>(
    text: &Text,
    domain: &Domain,
    example: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Vec<T>> {
    let names = domain.names();
    let form = format!(
        "write `{}`",
        Vec::from_iter(names.iter().map(|name| format!("{name}={example}"))).join(",")
    );
    let refuse = |message: String| text.error(message).help(&form);
    let mut values = vec![None; names.len()];
    for entry in text.value.split(',') {
        let (name, value) = entry
            .split_once('=')
            .ok_or_else(|| refuse(format!("`{}` is not NAME=VALUE", entry.trim())))?;
        let [name, value] = [name, value].map(str::trim);
        let input = names.iter().position(|&known| known == name);
        let input = input.ok_or_else(|| {
            refuse(format!("`{name}` is none of the inputs, {}", quoted_list(names.clone())))
        })?;
        let value =
            read(value).ok_or_else(|| refuse(format!("`{value}` is no value for `{name}`")))?;
        if values[input].replace(value).is_some() {
            return Err(refuse(format!("`{name}` is given twice")));
        }
    }
    values
        .into_iter()
        .zip(&names)
        .map(|(value, name)| value.ok_or_else(|| refuse(format!("`{name}` is missing"))))
        .collect()
}

pub fn point(text: &str, domain: &Domain) -> Result<Vec<f64>> {
    for_each_input(&Text::standalone("--at", text), domain, "0.5", |value| {
        value.parse().ok().filter(|number: &f64| number.is_finite())
    })
}

/// One count serves for all.
pub fn grid(text: &str, domain: &Domain) -> Result<Vec<usize>> {
    let count = |value: &str| value.parse().ok().filter(|&count: &usize| count > 0);
    let text = Text::standalone("--grid", text);
    let counts = match count(text.value.trim()) {
        Some(count) => vec![count; domain.dimension()],
        None if text.value.contains('=') => for_each_input(&text, domain, "11", count)?,
        None => {
            return Err(text
                .error("expected a whole number above zero")
                .help("write `--grid 11`, or a count for each axis"));
        }
    };
    if counts.iter().fold(1, |all: usize, &count| all.saturating_mul(count)) > MOST_GRID_POINTS {
        let error = text
            .error(format!("`--grid {}` makes more than {MOST_GRID_POINTS} points", text.value));
        return Err(error.help("N counts the points along each axis; choose a smaller one"));
    }
    Ok(counts)
}

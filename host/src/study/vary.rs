//! Reads `--vary KEY=V1,V2`.

use hcpinn_problem::error::{Result, Text};
use hcpinn_problem::split_assignment;

pub const MOST_RUNS: usize = 10_000;

pub struct Varied {
    pub key: String,
    /// As they would be written after `--set KEY=`.
    pub values: Vec<String>,
}

pub fn read_all(arguments: &[String]) -> Result<Vec<Varied>> {
    let mut all = Vec::<Varied>::new();
    let mut runs = 1usize;
    for argument in arguments {
        let text = Text::standalone("--vary", argument);
        let varied = read(&text)?;
        runs = runs.saturating_mul(varied.values.len());
        if runs > MOST_RUNS {
            return Err(too_many(&text));
        } else if all.iter().any(|earlier| earlier.key == varied.key) {
            return Err(text
                .error(format!("`{}` is varied twice", varied.key))
                .help("put all its values in one `--vary`"));
        }
        all.push(varied);
    }
    Ok(all)
}

/// For each run, the index of each key's value. The last key changes fastest.
pub fn combinations(varied: &[Varied]) -> Vec<Vec<usize>> {
    varied.iter().fold(vec![Vec::new()], |runs, key| {
        runs.iter()
            .flat_map(|run| {
                (0..key.values.len()).map(move |value| [run.as_slice(), &[value]].concat())
            })
            .collect()
    })
}

fn too_many(text: &Text) -> hcpinn_problem::error::Error {
    text.error(format!("a sweep has at most {MOST_RUNS} runs"))
        .help("vary fewer values, or split it into several sweeps")
}

fn read(text: &Text) -> Result<Varied> {
    let example =
        "for example, `--vary training.seed=0..4` or `--vary 'network.hidden=[16,16],[32,32]'`";
    let refuse = |why: &str| text.error(why).help(example);
    let (key, list) = split_assignment(&text.value).ok_or_else(|| refuse("expected KEY=V1,V2"))?;
    let mut values = Vec::new();
    for item in split_items(list).ok_or_else(|| refuse("a bracket or a quote is not closed"))? {
        let is_bound = |bound: &str| bound.trim().parse::<f64>().is_ok();
        match item
            .split_once("..")
            .filter(|(low, high)| is_bound(low) && is_bound(high.trim_start_matches('=')))
        {
            _ if item.is_empty() => return Err(refuse("a value is empty")),
            None => values.push(item.to_owned()),
            Some((low, high)) => match [low, high.trim_start_matches('=')]
                .map(|bound| bound.trim().parse::<i64>())
            {
                [Ok(low), Ok(high)] if low > high => return Err(refuse("this range is reversed")),
                [Ok(low), Ok(high)]
                    if high.abs_diff(low) >= (MOST_RUNS.saturating_sub(values.len())) as u64 =>
                {
                    return Err(too_many(text));
                }
                [Ok(low), Ok(high)] => values.extend((low..=high).map(|value| value.to_string())),
                _ => {
                    return Err(refuse(
                        "a range takes whole numbers; list other values with commas",
                    ));
                }
            },
        }
    }
    Ok(Varied { key: key.trim().to_owned(), values })
}

/// Splits on the commas outside brackets and quotes, if those all close.
fn split_items(list: &str) -> Option<Vec<&str>> {
    let mut depth = 0;
    let mut quote = None;
    let items = list.split(|c: char| {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && quote.is_none()
    });
    let items = items.map(str::trim).collect();
    (depth == 0 && quote.is_none()).then_some(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(argument: &str) -> Vec<String> {
        read_all(&[argument.into()]).unwrap().remove(0).values
    }

    #[test]
    fn values_split_outside_brackets_and_quotes() {
        assert_eq!(
            values("a.b=[1, 2], max(x, 1),'p,q',{c=1,d=2}"),
            ["[1, 2]", "max(x, 1)", "'p,q'", "{c=1,d=2}"]
        );
        assert_eq!(values("conditions.\"x = 0\"=u = 1,u = 2"), ["u = 1", "u = 2"]);
        assert_eq!(values("k=-1..1,7,../points.csv"), ["-1", "0", "1", "7", "../points.csv"]);
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("k", "expected KEY"),
            ("k=1,,2", "empty"),
            ("k=[1,2", "not closed"),
            ("k=3..1", "reversed"),
            ("k=0.5..2", "whole numbers"),
            ("k=0..9999999999", "at most"),
        ];
        for (argument, words) in cases {
            assert!(
                read_all(&[argument.into()]).is_err_and(|error| error.brief().contains(words)),
                "{argument}"
            );
        }
    }
}

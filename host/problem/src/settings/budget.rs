//! What a solve may spend. Both are counted and never measured, so the bits repeat.

use crate::document::{Table, Value};
use crate::error::Result;

const DEFAULT_BYTES: f64 = 2e9;
/// The program itself, with a report, takes about half of this.
const FEWEST_BYTES: f64 = 2e8;
const UNITS: [(&str, f64); 3] = [("M", 1e6), ("G", 1e9), ("T", 1e12)];

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// What multiplies every allowance of work.
    pub effort: f64,
    /// For the whole process.
    pub bytes: f64,
}

impl Budget {
    pub(super) fn read(training: Table) -> Result<Self> {
        Ok(Self {
            effort: training.read("effort", Value::positive_number)?.unwrap_or(1.0),
            bytes: training.read("max_memory", read_bytes)?.unwrap_or(DEFAULT_BYTES),
        })
    }

    /// From a size such as `6G` or `500 MB`.
    pub fn parse_bytes(text: &str) -> std::result::Result<f64, &'static str> {
        let text = text.trim().to_uppercase();
        let size = text.trim_end_matches('B').trim_end_matches('I');
        let in_unit = |&(unit, bytes): &(&str, f64)| {
            Some(size.strip_suffix(unit)?.trim().parse::<f64>().ok()? * bytes)
        };
        match UNITS.iter().find_map(in_unit).filter(|bytes| bytes.is_finite()) {
            None => Err("give a number with M or G after it, such as 6G"),
            Some(..FEWEST_BYTES) => Err("a solve needs at least 200M"),
            Some(bytes) => Ok(bytes),
        }
    }

    /// The advice for a run that has spent its work.
    pub fn offer_more_work(self) -> String {
        format!("give it more with `--effort {}`", crate::format::rounded(10.0 * self.effort, 3))
    }

    /// The same for its memory.
    pub fn offer_more_memory(self) -> String {
        format!("give it more with `--max-memory {}G`", (3.0 * self.bytes / 1e9).ceil())
    }
}

fn read_bytes(value: &Value) -> Result<f64> {
    let text = value.text().map_err(|_| value.expected("a size", "\"6G\""))?;
    Budget::parse_bytes(&text.value)
        .map_err(|fix| value.error("this is not a size of memory to solve in").help(fix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_needs_its_unit() {
        let sizes = ["6G", "6 gb", "6GiB", "6000M"].map(Budget::parse_bytes);
        assert_eq!(sizes, [Ok(6e9); 4]);
        assert!(
            ["6", "G", "1M", "-2G", "infG"].iter().all(|bad| Budget::parse_bytes(bad).is_err())
        );
    }
}

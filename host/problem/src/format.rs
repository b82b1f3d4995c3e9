//! Values as text.

use std::fmt::Write;

use hcpinn_core::Real;

/// The shortest digits that read back to the same bits, with an exponent only where it helps.
pub fn exact<T: Real>(value: T) -> String {
    let mut text = String::new();
    push_exact(&mut text, value);
    text
}

/// Appends what [`exact`] returns.
pub fn push_exact<T: Real>(text: &mut String, value: T) {
    // In this range zmij, which is faster, lays a number out as the standard library does.
    match value.to_f64() {
        wide if size_of::<T>() == 8 && (1e-4..1e15).contains(&wide.abs()) => {
            text.push_str(zmij::Buffer::new().format_finite(wide))
        }
        _ => write!(text, "{value:?}").unwrap_or_default(),
    }
    if text.ends_with(".0") {
        text.truncate(text.len() - 2);
    }
}

/// Up to `digits` significant digits, for people to read.
pub fn rounded(value: f64, digits: usize) -> String {
    let value = format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0;
    // Trailing zeros would pass for digits.
    if value.abs() >= libm::exp10(digits.max(6) as f64) {
        format!("{value:e}")
    } else {
        exact(value)
    }
}

/// The first name that a table gives to a value.
pub fn name_of<T: PartialEq>(value: T, names: &[(&'static str, T)]) -> &'static str {
    names.iter().find(|(_, named)| *named == value).map_or("", |(name, _)| name)
}

/// The value that a table gives to a name.
pub fn named<T: Copy>(name: &str, names: &[(&str, T)]) -> Option<T> {
    names.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_reads_back_to_its_bits() {
        let mut random = hcpinn_algebra::random::Random::new(0);
        for _ in 0..100_000 {
            let value = libm::exp10(random.within(20.0)).copysign(random.within(1.0));
            for value in [value, value.round(), f64::from(value as f32)] {
                let text = exact(value);
                assert_eq!(text.parse::<f64>().unwrap().to_bits(), value.to_bits());
                assert_eq!(text.len(), format!("{value:?}").trim_end_matches(".0").len(), "{text}");
            }
        }
    }

    #[test]
    fn numbers_are_short() {
        assert_eq!([1.0, 0.1, 1e-7, -2.5e300].map(exact), ["1", "0.1", "1e-7", "-2.5e300"]);
        assert_eq!(exact(0.1f32), "0.1");
        assert_eq!(
            [0.30000000000000004, -0.0, 1.23456e-9].map(|x| rounded(x, 3)),
            ["0.3", "0", "1.23e-9"]
        );
    }
}

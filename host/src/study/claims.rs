//! A paper's claim beside our measurement, and the rule that compares them.

use hcpinn_problem::format::rounded;

/// How near a measured number must be to a published one.
#[derive(Clone, Copy)]
pub enum Rule {
    /// Within this many per cent.
    Percent(f64),
    /// Within this factor, either way.
    Factor(f64),
    /// Within this difference.
    Margin(f64),
    /// The distances from 1 are within this factor.
    FactorFromOne(f64),
}

impl Rule {
    /// A mean over seeds of something that varies by a few per cent.
    pub const MEAN: Self = Self::Percent(2.0);
    /// The same over a few dozen seeds.
    pub const SMALL_SAMPLE_MEAN: Self = Self::Percent(5.0);
    /// A deviation, which a sample gives less well.
    pub const SPREAD: Self = Self::Percent(25.0);
    pub const ALIGNMENT: Self = Self::FactorFromOne(3.0);
    /// An error, a loss or a condition number, which span decades.
    pub const ORDER: Self = Self::Factor(10.0);
    pub const CORRELATION: Self = Self::Margin(0.2);

    fn holds(self, published: f64, measured: f64) -> bool {
        let within = |ratio: f64, factor: f64| (1.0 / factor..=factor).contains(&ratio);
        match self {
            Self::Percent(percent) => {
                100.0 * (measured - published).abs() <= percent * published.abs()
            }
            Self::Factor(factor) => within(measured / published, factor),
            Self::Margin(margin) => (measured - published).abs() <= margin,
            Self::FactorFromOne(factor) => within((1.0 - measured) / (1.0 - published), factor),
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Percent(percent) => format!("within {percent}%"),
            Self::Factor(factor) => format!("within a factor of {factor}"),
            Self::Margin(margin) => format!("within {margin}"),
            Self::FactorFromOne(factor) => {
                format!("the distance from 1 within a factor of {factor}")
            }
        }
    }
}

pub struct Claim {
    pub claim: String,
    pub published: String,
    pub measured: String,
    pub rule: String,
    pub holds: bool,
    /// What is known to make such a measurement differ.
    pub cause: &'static str,
}

impl Claim {
    pub fn number(claim: impl Into<String>, published: f64, measured: f64, rule: Rule) -> Self {
        let digits = if matches!(rule, Rule::FactorFromOne(_)) { 7 } else { 5 };
        let [published_text, measured_text] =
            [(published, 7), (measured, digits)].map(|(value, digits)| rounded(value, digits));
        Self::statement(
            claim,
            &published_text,
            measured_text,
            &rule.describe(),
            rule.holds(published, measured),
        )
    }

    pub fn statement(
        claim: impl Into<String>,
        published: &str,
        measured: String,
        rule: &str,
        holds: bool,
    ) -> Self {
        Self {
            claim: claim.into(),
            published: published.into(),
            measured,
            rule: rule.into(),
            holds,
            cause: "",
        }
    }

    pub fn differs_because(self, cause: &'static str) -> Self {
        Self { cause, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_has_two_sides_and_rejects_nan() {
        let cases = [
            (Rule::Percent(2.0), 100.0, [98.1, 101.9], [97.9, 102.1]),
            (Rule::Factor(10.0), 1e-5, [2e-6, 9e-5], [9e-7, 2e-4]),
            (Rule::Margin(0.2), -0.9, [-1.0, -0.75], [-0.6, 0.9]),
            (Rule::FactorFromOne(3.0), 0.999, [0.998, 0.9996], [0.99, 0.9999]),
        ];
        for (rule, published, near, far) in cases {
            assert!(near.iter().all(|&measured| rule.holds(published, measured)));
            assert!(
                far.iter().chain([&f64::NAN]).all(|&measured| !rule.holds(published, measured))
            );
        }
    }
}

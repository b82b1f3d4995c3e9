//! Descriptive statistics and rank correlation.

use crate::root_mean_square;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The root mean square distance from the mean.
pub fn deviation(values: &[f64]) -> f64 {
    covariance(values, values).sqrt()
}

fn covariance(a: &[f64], b: &[f64]) -> f64 {
    let centres = (mean(a), mean(b));
    a.iter().zip(b).map(|(a, b)| (a - centres.0) * (b - centres.1)).sum::<f64>() / a.len() as f64
}

/// The least and the greatest of the finite values, or zeros if there are none.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let ranges = values.into_iter().filter(|value| value.is_finite()).map(|value| (value, value));
    ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// The value under which this share of them lie, linear between neighbours. NaN if there are none.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = share * sorted.len().saturating_sub(1) as f64;
    match [place.floor(), place.ceil()].map(|index| sorted.get(index as usize)) {
        [Some(&low), Some(&high)] if low < high => low + place.fract() * (high - low),
        [low, _] => low.copied().unwrap_or(f64::NAN),
    }
}

pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

/// Spearman's ρ over the pairs that have no NaN; NaN where either side is constant.
pub fn spearman(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let (a, b): (Vec<_>, Vec<_>) =
        pairs.into_iter().filter(|(a, b)| !a.is_nan() && !b.is_nan()).unzip();
    let a = ranks(&a);
    let b = ranks(&b);
    covariance(&a, &b) / (covariance(&a, &a) * covariance(&b, &b)).sqrt()
}

/// Equal values share the mean of their ranks.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let ends = |value: f64| {
        sorted.partition_point(|&x| x < value) + sorted.partition_point(|&x| x <= value)
    };
    values.iter().map(|&value| (ends(value) + 1) as f64 / 2.0).collect()
}

/// The least-squares slope of y against x.
pub fn slope(x: &[f64], y: &[f64]) -> f64 {
    covariance(x, y) / covariance(x, x)
}

/// The mean and the deviation. Constant values tell nothing, so an infinite one makes them zero.
pub fn standardisation(values: &[f64]) -> (f64, f64) {
    let centre = mean(values);
    let (least, greatest) = extent(values.iter().copied());
    let spread = root_mean_square(values.iter().map(|value| value - centre));
    (centre, if least < greatest { spread } else { f64::INFINITY })
}

/// The values less their mean, over their deviation.
pub fn standardised(values: &[f64]) -> Vec<f64> {
    let (centre, spread) = standardisation(values);
    values.iter().map(|value| (value - centre) / spread).collect()
}

/// How far a sample's shape is from a Gaussian's.
#[derive(Clone, Copy)]
pub struct Normality {
    pub skew: f64,
    pub excess_kurtosis: f64,
    /// Of the Jarque–Bera test, for large samples.
    pub p_value: f64,
}

impl Normality {
    pub fn of(values: &[f64]) -> Self {
        let z = standardised(values);
        let moment =
            |power: fn(f64) -> f64| z.iter().copied().map(power).sum::<f64>() / z.len() as f64;
        let skew = moment(|z| z * z * z);
        let excess_kurtosis = moment(|z| z * z * z * z) - 3.0;
        let statistic =
            z.len() as f64 / 6.0 * (skew * skew + excess_kurtosis * excess_kurtosis / 4.0);
        Self { skew, excess_kurtosis, p_value: libm::exp(-statistic / 2.0) }
    }
}

/// The x under which a standard Gaussian falls with this probability, by bisection.
pub fn normal_quantile(probability: f64) -> f64 {
    let is_low = |x: f64| libm::erfc(-x * std::f64::consts::FRAC_1_SQRT_2) < 2.0 * probability;
    (0..40)
        .fold((0.0, 8.0), |(x, step), _| (if is_low(x) { x + step } else { x - step }, step / 2.0))
        .0
}

//! Descriptive statistics and rank correlation.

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

/// Spearman's ρ over the pairs that have no NaN; NaN where either side is constant.
pub fn spearman(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let (a, b): (Vec<_>, Vec<_>) =
        pairs.into_iter().filter(|(a, b)| !a.is_nan() && !b.is_nan()).unzip();
    let (a, b) = (ranks(&a), ranks(&b));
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

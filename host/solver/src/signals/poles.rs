//! Fits modes to a response's transform at some frequencies, by vector fitting (Gustavsen and Semlyen).
//!
//! The data times σ = 1 + Σ cₖ/(s − pₖ) is fitted with the same poles, which is linear, and σ's zeros are better poles.

use hcpinn_algebra::{LeastSquares, Matrix, Qr, all_eigenvalues};
use hcpinn_model::dynamics::{Decay, Response, length};
use num_complex::Complex64;

const MOST_POLES: usize = 48;
const RELOCATIONS: usize = 4;
/// The eigenvalues of a matrix whose entries span many decades are no better than this.
const REAL: f64 = 1e-5;
const LEAST_DAMPING: f64 = 1e-7;
/// A pole under this share of the lowest frequency would only follow the solves' errors.
const SLOWEST: f64 = 0.02;
/// What keeps the amounts from growing large and cancelling, beside the goal.
const RIDGE: f64 = 1e-3;

/// Samples in ascending order of frequency.
pub struct Data<'a> {
    pub radians: &'a [f64],
    /// As `Response::change_at` gives them.
    pub changes: &'a [Vec<Complex64>],
    /// What each of those is measured against.
    pub sizes: &'a [Vec<f64>],
    /// The misfit that is enough.
    pub goal: f64,
}

pub struct RationalFit {
    pub response: Response,
    /// The largest, and the sample that has it.
    pub misfit: f64,
    pub worst_sample: usize,
}

/// From the poles of an earlier fit, with as many more as it takes.
pub fn fit(earlier: &Response, data: &Data) -> RationalFit {
    let mut latest = relocated(earlier, earlier.modes.iter().map(|mode| mode.pole).collect(), data);
    let mut best: Option<RationalFit> = None;
    for _ in 0..MOST_POLES {
        let mut poles = Vec::from_iter(latest.response.modes.iter().map(|mode| mode.pole));
        if latest.misfit < data.goal || count(&poles) + 1 >= data.radians.len().min(MOST_POLES) {
            break;
        }
        // Never where one is already.
        poles.push(Complex64::from(
            -data.radians[latest.worst_sample] * (1.0 + 0.01 * count(&poles) as f64),
        ));
        let before = std::mem::replace(&mut latest, relocated(earlier, poles, data));
        best = best.filter(|best| best.misfit < before.misfit).or(Some(before));
    }
    best.filter(|best| best.misfit < latest.misfit).unwrap_or(latest)
}

/// The best of a few rounds.
fn relocated(like: &Response, mut poles: Vec<Complex64>, data: &Data) -> RationalFit {
    let mut best = with_poles(like, &poles, data);
    for _ in 0..RELOCATIONS {
        if poles.is_empty() || best.misfit < 1e-3 * data.goal {
            break;
        }
        poles = zeros_of_sigma(&poles, data);
        let next = with_poles(like, &poles, data);
        best = if next.misfit < best.misfit { next } else { best };
    }
    best
}

/// A complex one is two.
fn count(poles: &[Complex64]) -> usize {
    poles.iter().map(|pole| 1 + usize::from(pole.im != 0.0)).sum()
}

/// For each real amount: its pole's size, and its function at each sample.
fn functions(poles: &[Complex64], radians: &[f64]) -> Vec<(f64, Vec<Complex64>)> {
    let of_pole = |&pole: &Complex64| {
        let factors = [Complex64::ONE, Complex64::I].into_iter().take(count(&[pole]));
        factors.map(move |factor| {
            let at = |&radians: &f64| {
                let s = Complex64::new(0.0, radians);
                (factor / (s - pole) + factor.conj() / (s - pole.conj())) / 2.0
            };
            (length(pole), radians.iter().map(at).collect())
        })
    };
    poles.iter().flat_map(of_pole).collect()
}

/// One entry's equations, a row for each unknown and the last for the data. The first `ridged` are held back.
fn equations(
    rows: usize,
    ridged: usize,
    entry: usize,
    data: &Data,
    term: impl Fn(usize, usize) -> Complex64,
) -> Matrix<f64> {
    let samples = data.radians.len();
    let ridge = RIDGE * data.goal / data.sizes[samples - 1][entry];
    Matrix::from_fn(rows + 1, 2 * samples + rows, |row, column| {
        match column.checked_sub(2 * samples) {
            Some(held) => f64::from(held == row && row < ridged) * ridge,
            None => {
                let sample = column / 2;
                let value =
                    if row < rows { term(row, sample) } else { data.changes[sample][entry] };
                [value.re, value.im][column % 2] / data.sizes[sample][entry]
            }
        }
    })
}

fn solved(equations: &Matrix<f64>) -> Vec<f64> {
    let rows = equations.rows() - 1;
    LeastSquares::by_qr(equations.view().part(0..rows, 0..equations.columns()), equations.row(rows))
        .amounts
}

fn with_poles(like: &Response, poles: &[Complex64], data: &Data) -> RationalFit {
    let functions = functions(poles, data.radians);
    let count = functions.len();
    let mut modes = Vec::from_iter(poles.iter().map(|&pole| Decay { pole, amounts: Vec::new() }));
    for entry in (0..like.settled.len()).filter(|_| count > 0) {
        let term = |row: usize, sample: usize| {
            functions[row].1[sample] * Complex64::new(0.0, data.radians[sample])
        };
        let mut amounts = solved(&equations(count, count, entry, data, term)).into_iter();
        for mode in &mut modes {
            let mut next = || amounts.next().unwrap_or_default();
            mode.amounts
                .push(Complex64::new(next(), if mode.pole.im == 0.0 { 0.0 } else { next() }));
        }
    }
    let response = Response { modes, ..like.clone() };
    let misfit = |sample: usize| {
        (
            distance(
                &response.change_at(data.radians[sample]),
                &data.changes[sample],
                &data.sizes[sample],
            ),
            sample,
        )
    };
    let (misfit, worst_sample) =
        (0..data.radians.len()).map(misfit).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    RationalFit { response, misfit, worst_sample }
}

/// The largest of any entry, beside its size.
pub fn distance(a: &[Complex64], b: &[Complex64], sizes: &[f64]) -> f64 {
    let each = a.iter().zip(b).zip(sizes).map(|((a, b), size)| length(a - b) / size);
    each.map(|share| if share.is_nan() { f64::INFINITY } else { share }).fold(0.0, f64::max)
}

/// Those that would grow are mirrored, so every fit is stable.
fn zeros_of_sigma(poles: &[Complex64], data: &Data) -> Vec<Complex64> {
    let functions = functions(poles, data.radians);
    let count = functions.len();
    let entries = data.changes[0].len();
    // Each entry's amounts are eliminated, which leaves it a few equations in σ's.
    let mut for_sigma = Matrix::zeros(count + 1, (entries + 1) * count);
    for entry in 0..entries {
        let term = |row: usize, sample: usize| match row.checked_sub(count) {
            None => functions[row].1[sample] * Complex64::new(0.0, data.radians[sample]),
            Some(row) => -functions[row].1[sample] * functions[row].0 * data.changes[sample][entry],
        };
        let qr = Qr::dense(equations(2 * count, count, entry, data, term).view());
        for row in 0..=count {
            let slots = &mut for_sigma.row_mut(row)[entry * count..][..count];
            slots.iter_mut().zip(qr.column(count + row, count)).for_each(|(slot, r)| *slot = r);
        }
    }
    (0..count)
        .for_each(|row| for_sigma.row_mut(row)[entries * count + row] = RIDGE * RIDGE * data.goal);
    let amounts = solved(&for_sigma);

    let mut matrix = Matrix::zeros(count, count);
    let mut row = 0;
    for pole in poles {
        for (entry, (amount, function)) in
            matrix.row_mut(row).iter_mut().zip(amounts.iter().zip(&functions))
        {
            *entry = -amount * function.0;
        }
        matrix.row_mut(row)[row] += pole.re;
        if pole.im != 0.0 {
            matrix.row_mut(row)[row + 1] += pole.im;
            matrix.row_mut(row + 1)[row..row + 2].copy_from_slice(&[-pole.im, pole.re]);
        }
        row += self::count(&[*pole]);
    }
    let slowest = SLOWEST * data.radians[0];
    let stable = |[re, im]: [f64; 2]| {
        let size = libm::hypot(re, im);
        let re = if size < slowest { slowest } else { re };
        let pole = Complex64::new(
            -re.abs().max(LEAST_DAMPING * size),
            if im.abs() < REAL * size { 0.0 } else { im },
        );
        (pole.im >= 0.0 && size.is_normal()).then_some(pole)
    };
    let mut zeros = Vec::from_iter(all_eigenvalues(&matrix).into_iter().filter_map(stable));
    // The largest first, which is the order in which such a matrix keeps its small eigenvalues best.
    zeros.sort_by(|a, b| length(*b).total_cmp(&length(*a)));
    zeros
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_and_ringing_modes_over_five_decades_are_found_from_nothing() {
        let mode = |re, im, amounts: [f64; 2]| Decay {
            pole: Complex64::new(re, im),
            amounts: amounts
                .map(|amount| Complex64::new(amount, if im == 0.0 { 0.0 } else { 0.2 }))
                .into(),
        };
        let modes = vec![
            mode(-1e3, 0.0, [0.3, -1.0]),
            mode(-0.4, 7.0, [1.0, 0.5]),
            mode(-0.01, 0.0, [-2.0, 0.1]),
        ];
        let exact = Response { columns: 2, settled: vec![1.0, 2.0], modes };
        let radians = Vec::from_iter((-6..=8).map(|half| libm::exp10(f64::from(half) / 2.0)));
        let changes = Vec::from_iter(radians.iter().map(|&radians| exact.change_at(radians)));
        let data = Data {
            radians: &radians,
            changes: &changes,
            sizes: &vec![vec![1.0; 2]; 15],
            goal: 1e-9,
        };
        let found = fit(&Response { modes: Vec::new(), ..exact.clone() }, &data).response;
        assert!(found.less(&exact).largest(1e-4)[0] < 1e-6);
    }
}

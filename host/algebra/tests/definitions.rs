//! Holds each routine to its definition, and to the same bits on every path and thread count.

use std::sync::Mutex;

use hcpinn_testing::{assert_close, seeded};
use proptest::prelude::*;

use hcpinn_algebra::random::Random;
use hcpinn_algebra::*;

fn random_matrix<T: Float>(rows: usize, columns: usize, seed: u64) -> Matrix<T> {
    let mut random = Random::new(seed);
    let mut matrix = Matrix::zeros(rows, columns);
    (0..rows).for_each(|row| matrix.row_mut(row).fill_with(|| T::from_f64(random.within(1.0))));
    matrix
}

fn copy<T: Float>(view: View<T>) -> Matrix<T> {
    let mut matrix = Matrix::default();
    matrix.assign(view);
    matrix
}

/// The result of `work`, after checking that no path and no thread count changes its bits.
fn everywhere<T: Float>(work: impl Fn() -> Vec<T> + Sync) -> Vec<T> {
    static CHOICE_OF_PATH: Mutex<()> = Mutex::new(());
    let _guard = CHOICE_OF_PATH.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let bits = |values: &[T]| values.iter().map(|v| v.to_f64().to_bits()).collect::<Vec<_>>();
    let expected = work();
    for (isa, threads) in Isa::available().zip([3, 1, 5]) {
        isa.choose();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(bits(&pool.install(&work)) == bits(&expected), "{isa:?}, {threads} threads");
    }
    expected
}

fn check_gemm<T: Float>((m, n, k): (usize, usize, usize), flips: [bool; 2], update: Update) {
    let a = random_matrix::<T>(m, k, 1);
    let b = random_matrix(k, n, 2);
    let c = random_matrix(m, n, 3);
    let a_flipped = copy(a.view().transposed());
    let b_flipped = copy(b.view().transposed());
    let found = everywhere(|| {
        let a = if flips[0] { a_flipped.view().transposed() } else { a.view() };
        let b = if flips[1] { b_flipped.view().transposed() } else { b.view() };
        let mut flat = c.entries();
        gemm(ViewMut::new(&mut flat, n), update, a, b);
        flat
    });
    let sign = if update == Update::Subtract { -T::ONE } else { T::ONE };
    for (i, j) in (0..m).flat_map(|i| (0..n).map(move |j| (i, j))) {
        let start = if update == Update::Replace { T::ZERO } else { c.row(i)[j] };
        let expected = (0..k)
            .fold(start, |sum, l| T::Portable::mul_add_one(sign * a.row(i)[l], b.row(l)[j], sum));
        assert_eq!(found[i * n + j], expected, "entry ({i}, {j})");
    }
}

fn reconstruction_error(qr: &Qr<f64>, vectors: &Matrix<f64>) -> f64 {
    let columns = copy(qr.r().view().transposed());
    let errors = qr.order().iter().enumerate().map(|(place, &vector)| {
        let mut rebuilt = columns.row(place).to_vec();
        assert!(rebuilt.iter().skip(place + 1).all(|&entry| entry == 0.0), "R is not triangular");
        rebuilt.resize(vectors.columns(), 0.0);
        qr.out_of_basis(&mut rebuilt);
        add_scaled(&mut rebuilt, -1.0, vectors.row(vector));
        norm(&rebuilt)
    });
    errors.fold(0.0, f64::max)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_product_is_one_ascending_chain_of_fused_sums(
        shape in (1..70usize, 1..150usize, prop_oneof![0..40usize, 500..700usize]),
        flips: [bool; 2],
        update in prop::sample::select(vec![Update::Replace, Update::Add, Update::Subtract]),
    ) {
        check_gemm::<f32>(shape, flips, update);
        check_gemm::<f64>(shape, flips, update);
    }

    #[test]
    fn a_transposed_copy_moves_every_entry(rows in 1..50usize, columns in 1..50usize) {
        fn check<T: Float>(source: Matrix<T>) {
            let expected = Matrix::from_fn(source.columns(), source.rows(), |i, j| source.row(j)[i]);
            assert!(everywhere(|| copy(source.view().transposed()).entries()) == expected.entries());
        }
        check(random_matrix::<f32>(rows, columns, 1));
        check(random_matrix::<f64>(rows, columns, 1));
    }

    #[test]
    fn least_squares_finds_the_combination_and_the_distance(count in 1..90usize, scale in -20..20) {
        let mut vectors = random_matrix::<f64>(count, 200, 4);
        let amounts = random_matrix(1, count, 5);
        // No vector reaches the last entry.
        let mut target = [vec![0.0; 199], vec![0.25]].concat();
        for (row, &amount) in amounts.row(0).iter().enumerate() {
            vectors.row_mut(row)[199] = 0.0;
            add_scaled(&mut target, amount, vectors.row(row));
        }
        // One vector's unit is no reason to leave Cholesky.
        let unit = libm::ldexp(1.0, 4 * scale);
        vectors.row_mut(0).iter_mut().for_each(|entry| *entry *= unit);
        let by_cholesky = LeastSquares::by_cholesky(vectors.view(), &target).unwrap();
        for mut found in [by_cholesky, LeastSquares::by_qr(vectors.view(), &target)] {
            found.amounts[0] *= unit;
            assert_close(&found.amounts, amounts.row(0), 1e-12);
            assert_close(&[found.left_over], &[0.25], 1e-12);
        }
    }

    #[test]
    fn cholesky_solves_a_gram_system(size in 1..170usize) {
        let a = random_matrix::<f64>(size, size + 30, 4);
        let x = random_matrix(1, size, 5);
        let found = everywhere(|| {
            let mut gram = Matrix::zeros(size, size);
            syrk(gram.view_mut(), Update::Replace, a.view());
            cholesky(&mut gram).unwrap();
            let entry = |i| (0..size).map(|j| dot(a.row(i), a.row(j)) * x.row(0)[j]).sum();
            let mut right_side: Vec<f64> = (0..size).map(entry).collect();
            cholesky_solve(gram.view(), &mut right_side);
            right_side
        });
        prop_assert!(found.iter().zip(x.row(0)).all(|(found, x): (&f64, &f64)| (found - x).abs() < 1e-11));
    }

    #[test]
    fn eigenvalues_and_coordinates_are_those_that_built_the_matrix(
        size in prop_oneof![1..60usize, 60..300usize], kind in 0..5usize, decade in -150..=150,
    ) {
        // Indefinite, graded, repeated, of rank one, and zero.
        let value = |i: usize| match kind {
            0 => 30.0 - i as f64,
            1 => libm::exp10(-(i as f64)),
            2 => ((size - i) / 20) as f64,
            _ => f64::from(kind == 3 && i == 0),
        };
        let expected = Vec::from_iter((0..size).map(|i| value(i) * libm::exp10(f64::from(decade))));
        let mut matrix = Matrix::zeros(size, size);
        let qr = Qr::dense(random_matrix::<f64>(size, size, 9).view());
        for i in 0..size {
            let row = matrix.row_mut(i);
            row[i] = 1.0;
            qr.to_basis(row);
            row.iter_mut().zip(&expected).for_each(|(entry, value)| *entry *= value);
            qr.out_of_basis(row);
        }
        let coordinates = Vec::from_iter((0..size).map(|i| i as f64));
        let found = everywhere(|| {
            let mut vectors = [coordinates.clone()];
            qr.out_of_basis(&mut vectors[0]);
            let values = eigenvalues(matrix.view(), &mut vectors).unwrap();
            values.into_iter().chain(vectors[0].iter().map(|c| c.abs())).collect()
        });
        assert_close(&found[..size], &expected, 1e-13);
        if kind == 0 {
            assert_close(&found[size..], &coordinates, 1e-11);
        }
    }

    #[test]
    fn plain_qr_rebuilds_its_matrix(count in 1..90usize, length in 1..90usize) {
        let vectors = random_matrix(count, length, 6);
        everywhere(|| {
            let qr = Qr::dense(vectors.view());
            assert!(qr.rank() == count.min(length) && reconstruction_error(&qr, &vectors) < 1e-13);
            let mut first = vectors.row(0).to_vec();
            qr.to_leading_basis(&mut first, 1);
            assert!(norm(&first[1..]) < 1e-13);
            qr.r().entries()
        });
    }

    #[test]
    fn pivoted_qr_finds_the_rank_of_a_graded_matrix(
        rank in 1..70usize, more_vectors in 0..60usize, more_length in 0..60usize,
    ) {
        let count = rank + more_vectors;
        let length = rank + more_length;
        let mut weights = random_matrix::<f64>(count, rank, 7);
        // The vectors that matter come last, where only pivoting finds them.
        for row in 0..count {
            weights.row_mut(row).iter_mut().skip(1 + row * rank / count).for_each(|w| *w = 0.0);
            weights.row_mut(row)[row * rank / count] = 4.0;
        }
        let mut vectors = Matrix::zeros(count, length);
        gemm(vectors.view_mut(), Update::Replace, weights.view(), random_matrix(rank, length, 8).view());
        everywhere(|| {
            let qr = Qr::pivoted(vectors.view(), 1e-11);
            assert!(qr.rank() == rank && reconstruction_error(&qr, &vectors) < 1e-11);
            qr.r().entries()
        });
    }
}

#[test]
fn cholesky_names_the_pivot_that_fails() {
    let mut indefinite = copy(View::new(&[1.0, 2.0, 2.0, 1.0], 2));
    assert_eq!(cholesky(&mut indefinite).unwrap_err().pivot, 1);
}

#[test]
fn least_squares_sees_ill_conditioning_that_no_pivot_shows() {
    // Every pivot is 1, but the inverse's entries double along each row.
    let vectors = Matrix::from_fn(22, 22, |i, j| if i == j { 1.0 } else { -f64::from(j < i) });
    let mut target = vec![0.0; 22];
    (0..22).for_each(|row| add_scaled(&mut target, 0.1, vectors.row(row)));
    assert!(LeastSquares::by_cholesky(vectors.view(), &target).is_none());
    assert_close(&LeastSquares::new(vectors.view(), &target).amounts, &[0.1; 22], 1e-7);
}

#[test]
fn a_matrix_of_zeros_has_rank_zero() {
    let qr = Qr::pivoted(Matrix::<f32>::zeros(5, 7).view(), 1e-6);
    assert_eq!(qr.rank(), 0);
}

#[test]
fn tanh_on_lines_is_within_six_ulp() {
    fn check<T: Float>(allowed_ulp: f64) {
        let inputs: Vec<T> = (-40_000..40_000).map(|i| T::from_f64(f64::from(i) * 6e-4)).collect();
        let found = everywhere(|| {
            let mut values = inputs.clone();
            tanh_in_place(&mut values);
            values
        });
        for (x, found) in inputs.iter().zip(found) {
            let exact = libm::tanh(x.to_f64());
            let ulp = libm::ldexp(T::EPSILON, libm::frexp(exact).1 - 1);
            assert!((found.to_f64() - exact).abs() <= allowed_ulp * ulp, "at {x:?}");
        }
        let mut not_numbers = vec![T::from_f64(f64::NAN); T::LINE];
        tanh_in_place(&mut not_numbers);
        assert!(not_numbers[0].to_f64().is_nan());
    }
    check::<f32>(6.0);
    check::<f64>(6.0);
}

#[test]
fn root_mean_square_survives_any_units() {
    for unit in [1e-200, 1.0, 1e200] {
        let found = root_mean_square([1.0, -7.0].into_iter().map(|value| value * unit));
        assert!((found / unit - 5.0).abs() < 1e-14);
    }
    assert_eq!(root_mean_square([0.0].into_iter()), 0.0);
    assert!(root_mean_square([1.0, f64::NAN].into_iter()).is_nan());
}

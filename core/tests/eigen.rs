//! Holds Jacobi to nalgebra's QR iteration, and to the definition of an eigenvector.

use hcpinn_core::{Eigen, Error, Metrics, jacobi};
use nalgebra::{SMatrix, SVector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const N: usize = 9;
type Square = SMatrix<f64, N, N>;

/// Indefinite, graded, with repeated eigenvalues, of rank one, and zero.
fn of_kind(kind: usize, random: Square) -> Square {
    let basis = random.qr().q();
    let with_values = |value: fn(usize) -> f64| {
        basis * Square::from_diagonal(&SVector::from_fn(|i, _| value(i))) * basis.transpose()
    };
    let matrix = match kind {
        0 => random,
        1 => with_values(|i| libm::exp10(-2.0 * i as f64)),
        2 => with_values(|i| (i / 4) as f64),
        3 => random.column(0) * random.column(0).transpose(),
        _ => Square::zeros(),
    };
    matrix + matrix.transpose()
}

fn any_square() -> impl Strategy<Value = Square> {
    prop::collection::vec(-1.0..1.0, N * N).prop_map(|entries| Square::from_row_slice(&entries))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn it_agrees_with_an_independent_solver_in_any_units(
        kind in 0..5usize, random in any_square(), decade in prop_oneof![Just(-150), Just(150), -150..150],
    ) {
        let matrix = of_kind(kind, random);
        let unit = libm::exp10(f64::from(decade));
        let mut expected = matrix.symmetric_eigenvalues();
        expected.as_mut_slice().sort_by(|a, b| b.total_cmp(a));
        let allowed = 1e-14 * expected.amax();

        let Eigen { values, vectors, .. } = Eigen::of(matrix * unit).unwrap();
        prop_assert!((values / unit - expected).amax() <= allowed);
        prop_assert!((matrix * vectors - vectors * Square::from_diagonal(&expected)).amax() <= allowed);
        prop_assert!((vectors.transpose() * vectors - Square::identity()).amax() <= 1e-14);

        let single = Eigen::of(matrix.cast::<f32>() * 1e30).unwrap().values.cast::<f64>();
        prop_assert!((single / 1e30 - expected).amax() <= 2e-6 * expected.amax());
    }

    #[test]
    fn tiny_eigenvalues_of_a_graded_matrix_keep_their_digits(random in any_square()) {
        // With D diagonal, the eigenvalues of DAD multiply to det(A)·det(D)².
        let positive = random * random.transpose() + Square::identity();
        let grades = Square::from_diagonal(&SVector::from_fn(|i, _| libm::exp10(24.0 - 6.0 * i as f64)));
        let values = Eigen::of(grades * positive * grades).unwrap().values;
        prop_assert!((values.product() / positive.determinant() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn failure_is_a_value() {
    let hilbert = Square::from_fn(|i, j| 1.0 / (1 + i + j) as f64);
    let run = |mut matrix: Square, size: usize, sweeps| {
        jacobi(matrix.as_mut_slice(), &mut vec![0.0; size], None, sweeps)
    };
    assert_eq!(run(hilbert, N, 2), Err(Error::NotConverged));
    assert!(run(hilbert, N, 12).is_ok());
    assert_eq!(run(hilbert * f64::NAN, N, 12), Err(Error::NotFinite));
    assert_eq!(run(hilbert, N - 1, 12), Err(Error::Matrix));
}

#[test]
fn metrics_leave_out_what_lies_under_the_rounding_floor() {
    for unit in [libm::ldexp(1.0, -600), 1.0, libm::ldexp(1.0, 600)] {
        let metrics = Metrics::of(&[4.0, 1e-17, 3.0, -1e-17].map(|value| value * unit));
        assert_eq!((metrics.trace, metrics.frobenius), (7.0 * unit, 5.0 * unit));
        assert_eq!((metrics.effective_rank, metrics.numerical_rank), (49.0 / 25.0, 2));
        assert_eq!(
            (metrics.lambda_min, metrics.condition_number),
            (Some(3.0 * unit), Some(4.0 / 3.0))
        );
    }
    let zero = Metrics::of(&[0.0f32; 3]);
    assert_eq!((zero.effective_rank, zero.numerical_rank, zero.condition_number), (0.0, 0, None));
}

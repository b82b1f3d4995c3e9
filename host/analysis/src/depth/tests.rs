//! The factored kernels against their definitions, and the ridge against refitting.

use hcpinn_algebra::{Matrix, dot, eigenvalues};
use hcpinn_problem::ACTIVATIONS;
use hcpinn_problem::points::Points;
use hcpinn_solver::Unobserved;
use hcpinn_testing::{assert_close, random_vector, seeded};
use proptest::prelude::*;

use super::ridge::Ridge;
use super::training::loss_and_gradient;
use super::*;

fn any_network() -> impl Strategy<Value = (Vec<Network>, Points)> {
    let shape = (
        1..7usize,
        1..4usize,
        1..4usize,
        prop::sample::select(&[Scaling::Root, Scaling::Mean][..]),
    );
    (shape, 1..5usize, 1..80usize, prop::sample::select(ACTIVATIONS), 0..1000u64).prop_map(
        |((width, count, spacing, scaling), inputs, points, (_, activation), seed)| {
            let deep = Network::deep(
                inputs,
                Shortcuts { width, count, spacing, scaling },
                activation,
                Draw::Balanced,
                seed,
            );
            let wide = Network::wide(inputs, width, activation, Draw::Balanced, seed);
            (vec![deep, wide], Points::new(inputs, random_vector(inputs * points, seed + 1)))
        },
    )
}

/// ∂f by each of W and b.
fn gradient_of_output(network: &Network, point: &[f64]) -> Vec<f64> {
    let output = network.outputs(&network.forward(&[point]))[0];
    loss_and_gradient(network, &[point], &[output - 0.5]).1
}

/// What the kernel is the inner product of: the whole gradient, or ŴᵀG at each shortcut, which is Wᵀ∂f/∂W.
fn features(network: &Network, point: &[f64]) -> Vec<f64> {
    let gradient = gradient_of_output(network, point);
    if network.is_plain() {
        return gradient;
    }
    let mut features = Vec::new();
    for (_, layer) in network
        .layers()
        .iter()
        .enumerate()
        .filter(|(index, _)| network.shortcut_at(index + 1).is_some())
    {
        let column = |all: &[f64], input: usize| {
            Vec::from_iter(all[layer.matrix()][input..].iter().step_by(layer.inputs).copied())
        };
        features.extend((0..layer.inputs.pow(2)).map(|at| {
            dot(&column(&network.weights, at / layer.inputs), &column(&gradient, at % layer.inputs))
        }));
    }
    features
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_gradient_matches_finite_differences((networks, points) in any_network()) {
        for network in networks {
            let direction = random_vector(network.weights.len(), 7);
            let output = |step: f64| {
                let mut moved = network.clone();
                hcpinn_algebra::add_scaled(&mut moved.weights, step, &direction);
                moved.outputs(&moved.forward(&[points.point(0)]))[0]
            };
            let slope = dot(&gradient_of_output(&network, points.point(0)), &direction);
            prop_assert!((slope - (output(1e-6) - output(-1e-6)) / 2e-6).abs() < 1e-6 * (1.0 + slope.abs()));
        }
    }

    #[test]
    fn the_factored_kernel_is_its_definition_symmetric_and_positive((networks, points) in any_network()) {
        for network in networks {
            let factors = Factors::of(&network, &points);
            let size = points.count();
            let rows: Vec<_> = points.iter().map(|point| features(&network, point)).collect();
            let kernel = factors.gram();
            let expected = Matrix::from_fn(size, size, |i, j| dot(&rows[i], &rows[j]));
            assert_close(&kernel.entries(), &expected.entries(), 1e-12);
            assert_close(&factors.diagonal(), &Vec::from_iter((0..size).map(|i| expected.row(i)[i])), 1e-12);
            prop_assert_eq!(factors.against(&factors).entries(), Matrix::from_fn(size, size, |i, j| kernel.row(j)[i]).entries());
            let values = eigenvalues(kernel.view(), &mut []).unwrap();
            prop_assert!(values[size - 1] >= -1e-13 * values[0]);
        }
    }
}

#[test]
fn the_leave_one_out_error_is_that_of_refitting() {
    const SIZE: usize = 150;
    let x = random_vector(SIZE, 1);
    let mut y = random_vector(SIZE, 2);
    let centre = hcpinn_algebra::statistics::mean(&y);
    y.iter_mut().for_each(|y| *y -= centre);
    let kernel = |i: usize, j: usize| libm::exp(-3.0 * (x[i] - x[j]).abs());
    let error = |out: usize| {
        let kept: Vec<usize> = (0..SIZE).filter(|&i| i != out).collect();
        let mut matrix = Matrix::from_fn(SIZE - 1, SIZE - 1, |i, j| {
            kernel(kept[i], kept[j]) + 0.1 * f64::from(i == j)
        });
        let mut weights = Vec::from_iter(kept.iter().map(|&i| y[i]));
        hcpinn_algebra::cholesky(&mut matrix).unwrap();
        hcpinn_algebra::cholesky_solve(matrix.view(), &mut weights);
        y[out] - dot(&weights, &Vec::from_iter(kept.iter().map(|&i| kernel(out, i))))
    };
    let ridge =
        Ridge::with_ridge(Matrix::from_fn(SIZE, SIZE, kernel).view(), &[y.clone()], 0.1).unwrap();
    assert_close(
        &[ridge.leave_one_out_error],
        &[hcpinn_algebra::root_mean_square((0..SIZE).map(error))],
        1e-11,
    );
}

#[test]
fn both_optimizers_lower_the_loss() {
    let points = Points::new(1, random_vector(64, 3));
    let targets = Vec::from_iter(points.iter().map(|x| x[0] * x[0]));
    let shape = Shortcuts { width: 12, count: 3, spacing: 2, scaling: Scaling::Root };
    for (is_adam, rate) in [(true, 1e-2), (false, 0.3)] {
        let mut network = Network::deep(1, shape, hcpinn_core::Activation::Tanh, Draw::Balanced, 0);
        let losses = train(
            &mut network,
            &points,
            &targets,
            Lessons { epochs: 200, batch: 16, rate, is_adam },
            0,
            &Unobserved,
        )
        .unwrap();
        assert!(losses[199] < losses[0] / 10.0, "{} to {}", losses[0], losses[199]);
    }
}

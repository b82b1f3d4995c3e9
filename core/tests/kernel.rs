//! Holds the kernels to finite differences by each weight.

use hcpinn_core::{
    Activation, Binary, Error, FixedTrial, Kernel, Mlp, Op, Operator, Tape, Trial, Unary,
};
use nalgebra::{SMatrix, SVector};

const SIZES: [usize; 4] = [2, 4, 3, 1];
const POINTS: [[f64; 2]; 3] = [[0.3, 0.8], [-0.5, 0.4], [0.9, -0.7]];
/// A = x, B = sin(xy), and the features are xy and y.
const OPS: [Op<f64>; 4] =
    [Op::Input(0), Op::Input(1), Op::Binary(Binary::Multiply, 0, 1), Op::Unary(Unary::Sin, 2)];

fn model<const SCRATCH: usize>(
    weights: &[f64],
    activation: Activation,
) -> FixedTrial<'_, f64, 2, SCRATCH> {
    let tape = Tape::new(2, &OPS, &[0, 3, 2, 1]);
    let network = Mlp::new(&SIZES, weights, activation);
    FixedTrial::new(Trial::new(tape.unwrap(), network.unwrap()).unwrap()).unwrap()
}

fn weights() -> [f64; 31] {
    std::array::from_fn(|index| libm::sin(1.0 + (index * index) as f64))
}

fn operator([x, y]: [f64; 2]) -> Operator<f64, 2> {
    Operator { value: x, gradient: [1.0, -y], hessian: [[2.0, x * y], [0.5, -1.0]] }
}

fn applied(model: FixedTrial<f64, 2, 40>, point: [f64; 2]) -> f64 {
    let u = model.derivatives(point);
    let Operator { value, gradient, hessian } = operator(point);
    let terms = gradient
        .iter()
        .zip(&u.gradient)
        .chain(hessian.as_flattened().iter().zip(u.hessian.as_flattened()));
    value * u.value + terms.map(|(c, derivative)| c * derivative).sum::<f64>()
}

#[test]
fn kr_is_j_times_its_transpose_for_every_activation() {
    use Activation::*;
    for activation in [Tanh, Sigmoid, Relu, LeakyRelu, Elu, Selu] {
        let jacobian = SMatrix::<f64, 3, 31>::from_fn(|point, weight| {
            let at = |step: f64| {
                let mut moved = weights();
                moved[weight] += step;
                applied(model(&moved, activation), POINTS[point])
            };
            (at(1e-5) - at(-1e-5)) / 2e-5
        });
        let expected = SMatrix::from_fn(|i, j| jacobian.row(i).dot(&jacobian.row(j)));
        let found = model::<40>(&weights(), activation)
            .kernel(Kernel::Residual(&POINTS.map(operator)), &POINTS);
        assert!((found.unwrap() - expected).amax() < 1e-7 * expected.amax(), "{activation:?}");
    }
}

#[test]
fn kt_is_b_kn_b() {
    let kernel = |kind| model::<40>(&weights(), Activation::Tanh).kernel(kind, &POINTS).unwrap();
    let b = SMatrix::from_diagonal(&SVector::from(POINTS.map(|[x, y]| libm::sin(x * y))));
    assert!((kernel(Kernel::Trial) - b * kernel(Kernel::Network) * b).amax() < 1e-15);
}

#[test]
fn what_does_not_fit_is_an_error() {
    let weights = weights();
    assert_eq!(
        model::<12>(&weights, Activation::Tanh).kernel(Kernel::Network, &POINTS),
        Err(Error::Scratch(38))
    );
    assert_eq!(
        model::<40>(&weights, Activation::Tanh).kernel(Kernel::Residual(&[]), &POINTS),
        Err(Error::Matrix)
    );
}

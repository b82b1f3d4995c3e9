//! The network, the tape and the trial function, against a model small enough to write out.

use hcpinn_core::{Activation, Binary, Error, FixedMlp, FixedTrial, Mlp, Op, Tape, Trial, Unary};

const SIZES: [usize; 3] = [1, 2, 1];
const WEIGHTS: [f64; 7] = [0.5, -1.5, 0.1, 0.2, 2.0, 3.0, -0.25];
/// A = sin x, B = x², φ = x.
const OPS: [Op<f64>; 3] =
    [Op::Input(0), Op::Unary(Unary::Sin, 0), Op::Binary(Binary::Multiply, 0, 0)];

fn network() -> Mlp<'static, f64> {
    Mlp::new(&SIZES, &WEIGHTS, Activation::Tanh).unwrap()
}

fn trial() -> Trial<'static, f64> {
    Trial::new(Tape::new(1, &OPS, &[1, 2, 0]).unwrap(), network()).unwrap()
}

#[test]
fn the_trial_function_matches_its_closed_form() {
    let x = 0.8;
    let p = libm::tanh(0.5 * x + 0.1);
    let q = libm::tanh(-1.5 * x + 0.2);
    let n = 2.0 * p + 3.0 * q - 0.25;
    let n_x = (1.0 - p * p) - 4.5 * (1.0 - q * q);
    let n_xx = -p * (1.0 - p * p) - 13.5 * q * (1.0 - q * q);

    assert!((FixedMlp::<_, 1, 1, 4>::new(network()).unwrap().forward([x])[0] - n).abs() < 1e-14);
    let model = FixedTrial::<_, 1, 7>::new(trial()).unwrap();
    let u = model.derivatives([x]);
    assert_eq!(u.value.to_bits(), model.value([x]).to_bits());
    assert!((u.value - (libm::sin(x) + x * x * n)).abs() < 1e-14);
    assert!((u.gradient[0] - (libm::cos(x) + 2.0 * x * n + x * x * n_x)).abs() < 1e-14);
    let u_xx = -libm::sin(x) + 2.0 * n + 4.0 * x * n_x + x * x * n_xx;
    assert!((u.hessian[0][0] - u_xx).abs() < 1e-14);
}

#[test]
fn parts_that_do_not_fit_are_errors() {
    let mlp = |sizes: &[usize]| Mlp::new(sizes, &WEIGHTS, Activation::Tanh).err();
    assert_eq!(mlp(&[3]), Some(Error::Layers));
    assert_eq!(mlp(&[1, 0, 1]), Some(Error::Layers));
    assert_eq!(mlp(&[1, 3, 1]), Some(Error::Weights));
    assert_eq!(mlp(&[usize::MAX, 2]), Some(Error::Weights));

    assert_eq!(Tape::new(0, &OPS, &[0]).err(), Some(Error::Operation(0)));
    assert_eq!(Tape::new(1, &OPS[1..], &[0]).err(), Some(Error::Operation(0)));
    assert_eq!(Tape::new(1, &OPS, &[3]).err(), Some(Error::Outputs));
    let no_feature = Tape::new(1, &OPS, &[1, 2]).unwrap();
    assert_eq!(Trial::new(no_feature, network()).err(), Some(Error::Outputs));

    assert_eq!(trial().eval(&[0.5], &mut [0.0; 6]), Err(Error::Scratch(7)));
    assert_eq!(trial().eval(&[0.5, 0.5], &mut [0.0; 7]), Err(Error::Inputs));
    assert_eq!(FixedTrial::<_, 1, 6>::new(trial()).err(), Some(Error::Scratch(7)));
    assert_eq!(FixedTrial::<_, 2, 7>::new(trial()).err(), Some(Error::Inputs));
    assert_eq!(FixedMlp::<_, 1, 2, 4>::new(network()).err(), Some(Error::Outputs));
}

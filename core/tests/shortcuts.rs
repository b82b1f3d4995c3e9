//! Holds a network with shortcuts to its formula, and its kernel to finite differences.

use hcpinn_core::{
    Activation, Dual, Error, Kernel, Mlp, Number, Op, Operator, Outside, StoredModel, Tape, Trial,
    write_blob,
};

const SIZES: [usize; 6] = [1, 2, 2, 2, 2, 1];
const WEIGHTS: usize = 4 + 3 * 6;
/// A, B and the feature are all x.
const OPS: [Op<f64>; 1] = [Op::Input(0)];

fn weights() -> [f64; WEIGHTS] {
    std::array::from_fn(|index| libm::sin(1.0 + (index * index) as f64))
}

fn trial(weights: &[f64], spacing: usize) -> Trial<'_, f64> {
    let network = Mlp::with_shortcuts(&SIZES, weights, Activation::Tanh, spacing);
    Trial::new(Tape::new(1, &OPS, &[0; 3]).unwrap(), network.unwrap()).unwrap()
}

fn jet(trial: Trial<f64>, x: f64) -> Dual<f64, 1> {
    trial.eval(&Dual::variables([x]), &mut [Dual::constant(0.0); 5]).unwrap()
}

#[test]
fn the_output_sums_the_input_and_every_layer_that_has_a_shortcut() {
    let (weights, x) = (weights(), 0.3);
    let mut layers = vec![[0, 1].map(|row| libm::tanh(weights[row] * x + weights[2 + row]))];
    for w in weights[4..].chunks(6) {
        let [a, b] = layers[layers.len() - 1];
        layers.push([0, 1].map(|row| libm::tanh(w[2 * row] * a + w[2 * row + 1] * b + w[4 + row])));
    }
    for (spacing, summed) in [(1, &[0, 1, 2, 3][..]), (2, &[1, 3]), (4, &[3])] {
        let total = x + summed.iter().flat_map(|&layer| layers[layer]).sum::<f64>();
        let expected = x + x * total / (1.0 + 2.0 * summed.len() as f64).sqrt();
        assert!((jet(trial(&weights, spacing), x).value - expected).abs() < 1e-14);
    }
}

#[test]
fn kr_is_j_times_its_transpose() {
    let operator = Operator { value: 0.5, gradient: [-1.0], hessian: [[2.0]] };
    let points = [[0.3], [-0.8]];
    for spacing in [1, 2, 4] {
        let slope = |[x]: [f64; 1], weight: usize| {
            let [above, below] = [1e-5, -1e-5].map(|step| {
                let mut moved = weights();
                moved[weight] += step;
                let u = jet(trial(&moved, spacing), x);
                0.5 * u.value - u.gradient[0] + 2.0 * u.hessian[0][0]
            });
            (above - below) / 2e-5
        };
        let mut found = [0.0; 4];
        let (kind, scratch) = (Kernel::Residual(&[operator; 2]), &mut [Dual::constant(0.0); 40]);
        trial(&weights(), spacing).kernel(kind, &points, &mut found, scratch).unwrap();
        for (index, entry) in found.into_iter().enumerate() {
            let terms =
                (0..WEIGHTS).map(|w| slope(points[index / 2], w) * slope(points[index % 2], w));
            assert!((entry - terms.sum::<f64>()).abs() < 1e-7 * found[0], "{spacing}");
        }
    }
}

#[test]
fn a_blob_keeps_the_shortcuts() {
    let weights = weights();
    let mut bytes = Vec::new();
    write_blob(&[[0.0, 1.0]], Outside::Nan, &[trial(&weights, 2)], |part| bytes.extend(part))
        .unwrap();
    let mut room = StoredModel::<f64, WEIGHTS, 1>::new();
    room.load(&bytes).unwrap();
    assert_eq!(jet(room.trial(0).unwrap(), 0.3), jet(trial(&weights, 2), 0.3));
}

#[test]
fn sizes_that_do_not_fit_the_spacing_are_refused() {
    let refusal = |sizes: &[usize], spacing| {
        Mlp::with_shortcuts(sizes, &weights(), Activation::Tanh, spacing).err()
    };
    for (sizes, spacing) in [(&SIZES[..], 0), (&SIZES, 3), (&SIZES[..5], 1), (&[1, 1], 1)] {
        assert_eq!(refusal(sizes, spacing), Some(Error::Layers));
    }
    assert_eq!(refusal(&[1, 2, 2, 1], 2), Some(Error::Weights));
}

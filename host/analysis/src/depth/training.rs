//! Trains a network on the mean squared error of its output.

use hcpinn_algebra::random::Random;
use hcpinn_algebra::{Update, ViewMut, add_scaled, gemm};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;
use hcpinn_solver::Observer;
use hcpinn_solver::train::Moments;
use serde::{Deserialize, Serialize};

use super::Network;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lessons {
    pub epochs: usize,
    pub batch: usize,
    pub rate: f64,
    /// Adam, or else plain gradient descent.
    pub is_adam: bool,
}

impl Lessons {
    /// The paper's table of settings is missing from our copy, so these are ours.
    pub fn standard(epochs: usize) -> Self {
        Self { epochs, batch: 32, rate: 1e-3, is_adam: true }
    }
}

/// Returns each epoch's mean loss. `seed` shuffles the points.
pub fn train(
    network: &mut Network,
    points: &Points,
    targets: &[f64],
    lessons: Lessons,
    seed: u64,
    observer: &dyn Observer,
) -> Result<Vec<f64>> {
    let mut order = Vec::from_iter(0..points.count());
    let mut random = Random::new(!seed);
    let mut adam = (lessons.is_adam && lessons.epochs > 0)
        .then(|| Moments::new(lessons.rate, network.weights.len()));
    let epoch = |epoch: usize| {
        observer.finished(epoch, lessons.epochs);
        random.shuffle(&mut order);
        let mut total = 0.0;
        for batch in order.chunks(lessons.batch) {
            observer.check()?;
            let (points, targets): (Vec<_>, Vec<_>) =
                batch.iter().map(|&index| (points.point(index), targets[index])).unzip();
            let (loss, gradient) = loss_and_gradient(network, &points, &targets);
            total += loss * batch.len() as f64;
            match &mut adam {
                Some(adam) => adam.descend(&mut network.weights, &gradient),
                None => add_scaled(&mut network.weights, -lessons.rate, &gradient),
            }
        }
        if !total.is_finite() {
            return Err(Error::input(format!("training diverged in epoch {}", epoch + 1))
                .help("choose a smaller `--rate`"));
        }
        Ok(total / order.len() as f64)
    };
    (0..lessons.epochs).map(epoch).collect()
}

pub(super) fn loss_and_gradient(
    network: &Network,
    points: &[&[f64]],
    targets: &[f64],
) -> (f64, Vec<f64>) {
    let pass = network.forward(points);
    let errors: Vec<f64> = network
        .outputs(&pass)
        .iter()
        .zip(targets)
        .map(|(output, target)| output - target)
        .collect();
    let seeds: Vec<f64> = errors.iter().map(|error| 2.0 * error / errors.len() as f64).collect();
    let mut gradient = vec![0.0; network.weights.len()];
    network.reverse(&pass, &seeds, |step| {
        let layer = network.layers()[step.index];
        let (matrix, biases) = gradient[layer.all()].split_at_mut(layer.matrix().len());
        gemm(
            ViewMut::new(matrix, layer.inputs),
            Update::Replace,
            step.adjoints,
            step.inputs.transposed(),
        );
        matrix.iter_mut().for_each(|entry| *entry *= network.scale(layer));
        biases
            .iter_mut()
            .enumerate()
            .for_each(|(neuron, bias)| *bias = step.adjoints.row(neuron).iter().sum());
    });
    (hcpinn_algebra::mean_square(&errors), gradient)
}

//! The neural tangent kernels of a trial function: inner products of derivatives by the weights.

use core::array;

use crate::{Activation, Dual, Error, Mlp, Number, Real, Trial};

/// A linear operator at one point: Lu = value·u + Σ gradientᵢ·∂ᵢu + Σ hessianᵢⱼ·∂ᵢ∂ⱼu.
///
/// For a nonlinear equation, these are the residual's derivatives by u and its derivatives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operator<T, const D: usize> {
    /// The coefficient of u.
    pub value: T,
    /// The coefficients of its first derivatives.
    pub gradient: [T; D],
    /// The coefficients of its second derivatives. `[0][1]` and `[1][0]` both count.
    pub hessian: [[T; D]; D],
}

/// Which kernel to assemble.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Kernel<'a, T, const D: usize> {
    /// Kn, of the network N.
    Network,
    /// Kt = B Kn B, of u.
    Trial,
    /// Kr, of Lu, with L given for each point.
    Residual(&'a [Operator<T, D>]),
}

/// An operator on a function, with a symmetric Hessian, as the dual number that pairs with its jet.
type Adjoint<T, const D: usize> = Dual<T, D>;

impl<T: Real> Trial<'_, T> {
    /// How many numbers [`kernel`](Self::kernel) needs as scratch, for any number of points.
    pub fn kernel_scratch_len(&self) -> usize {
        self.tape.scratch_len() + 2 * record_len(&self.network)
    }

    /// Writes a kernel on n points to `matrix`, which has n² entries.
    ///
    /// The scratch holds two points' passes through the network, so a kernel takes n(n + 1)/2.
    pub fn kernel<const D: usize>(
        &self,
        kind: Kernel<T, D>,
        points: &[[T; D]],
        matrix: &mut [T],
        scratch: &mut [Dual<T, D>],
    ) -> Result<(), Error> {
        let size = points.len();
        let lacks_operators =
            matches!(kind, Kernel::Residual(operators) if operators.len() != size);
        if size.checked_mul(size) != Some(matrix.len()) || lacks_operators {
            return Err(Error::Matrix);
        }
        let needed = self.kernel_scratch_len();
        let scratch = scratch.get_mut(..needed).ok_or(Error::Scratch(needed))?;
        let (slots, records) = scratch.split_at_mut(self.tape.scratch_len());
        let (left, right) = records.split_at_mut(records.len() / 2);

        let mut fill = |point: usize, record: &mut [Dual<T, D>]| {
            let mut outputs = self.tape.run(&Dual::variables(points[point]), slots)?;
            let b = outputs.nth(1).ok_or(Error::Outputs)?;
            record.iter_mut().zip(outputs).for_each(|(input, feature)| *input = feature);
            let seed = match kind {
                Kernel::Network => Dual::constant(T::ONE),
                Kernel::Trial => Dual::constant(b.value),
                Kernel::Residual(operators) => through_product(&operators[point], &b),
            };
            forward_and_back(&self.network, seed, record);
            Ok(())
        };
        for row in 0..size {
            fill(row, left)?;
            matrix[row * size + row] = entry(&self.network, left, left);
            for column in row + 1..size {
                fill(column, right)?;
                matrix[row * size + column] = entry(&self.network, left, right);
                matrix[column * size + row] = matrix[row * size + column];
            }
        }
        Ok(())
    }
}

/// A record has, for each layer, its inputs and then the adjoints of its sums.
fn record_len<T>(network: &Mlp<T>) -> usize {
    network.sizes.windows(2).map(|layer| layer[0] + layer[1]).sum()
}

/// The operator applied to a jet.
fn pair<T: Real, const D: usize>(adjoint: &Adjoint<T, D>, jet: &Dual<T, D>) -> T {
    adjoint.value * jet.value + pair_derivatives(adjoint, jet)
}

fn pair_derivatives<T: Real, const D: usize>(adjoint: &Adjoint<T, D>, jet: &Dual<T, D>) -> T {
    dot(&adjoint.gradient, &jet.gradient)
        + dot(adjoint.hessian.as_flattened(), jet.hessian.as_flattened())
}

fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::ZERO, |sum, (&a, &b)| sum + a * b)
}

/// What L does to N in L(B·N): α = LB, β = c₁B + 2c₂∇B and γ = c₂B.
fn through_product<T: Real, const D: usize>(
    operator: &Operator<T, D>,
    b: &Dual<T, D>,
) -> Adjoint<T, D> {
    let Operator { value, gradient, hessian } = *operator;
    let mean = |i: usize, j: usize| (hessian[i][j] + hessian[j][i]) * T::from_f64(0.5);
    let operator =
        Dual { value, gradient, hessian: array::from_fn(|i| array::from_fn(|j| mean(i, j))) };
    let mut seed = operator.scale(b.value);
    seed.value = pair(&operator, b);
    for (beta, row) in seed.gradient.iter_mut().zip(&operator.hessian) {
        let bend = dot(row, &b.gradient);
        *beta = *beta + bend + bend;
    }
    seed
}

/// The adjoint of an activation's input, from that of its output z.
fn through_activation<T: Real, const D: usize>(
    activation: Activation,
    adjoint: &Adjoint<T, D>,
    z: &Dual<T, D>,
) -> Adjoint<T, D> {
    let [slope, ratio, ratio_slope] = activation.slope_by_output(z.value);
    let bends = adjoint.hessian.map(|row| dot(&row, &z.gradient));
    let mut result = adjoint.scale(slope);
    result.value = result.value
        + ratio * pair_derivatives(adjoint, z)
        + ratio_slope * dot(&bends, &z.gradient);
    result
        .gradient
        .iter_mut()
        .zip(bends)
        .for_each(|(entry, bend)| *entry = *entry + ratio * (bend + bend));
    result
}

/// Completes a record that begins with the network's inputs.
fn forward_and_back<T: Real, const D: usize>(
    network: &Mlp<T>,
    seed: Adjoint<T, D>,
    record: &mut [Dual<T, D>],
) {
    let hidden = network.sizes.len() - 2;
    let mut start = 0;
    let mut first_weight = 0;
    for layer in network.sizes.windows(2).take(hidden) {
        let inputs = layer[0];
        let outputs = layer[1];
        let (matrix, biases) = network.weights[first_weight..].split_at(inputs * outputs);
        for (neuron, row) in matrix.chunks_exact(inputs).enumerate() {
            let terms = row.iter().zip(&record[start..]);
            let sum = terms.fold(Dual::constant(biases[neuron]), |sum, (&w, z)| sum + z.scale(w));
            record[start + inputs + outputs + neuron] = network.activation.apply(sum);
        }
        (start, first_weight) = (start + inputs + outputs, first_weight + (inputs + 1) * outputs);
    }
    record[record.len() - 1] = seed;
    let direct = network.shortcut_factor().map(|factor| seed.scale(factor));
    for (index, sizes) in network.sizes.windows(3).enumerate().rev() {
        let direct = direct.filter(|_| network.has_shortcut(index + 1));
        // The output of shortcuts has no weights to lead back through.
        let has_weights = direct.is_none() || index + 1 < hidden;
        let before = sizes[0];
        let inputs = sizes[1];
        let outputs = sizes[2];
        for neuron in 0..inputs {
            let weights = if has_weights { &network.weights[first_weight + neuron..] } else { &[] };
            let column = weights.iter().step_by(inputs);
            let terms = column.zip(&record[start + inputs..][..outputs]);
            let sum = terms
                .fold(direct.unwrap_or(Dual::constant(T::ZERO)), |sum, (&w, g)| sum + g.scale(w));
            record[start - inputs + neuron] =
                through_activation(network.activation, &sum, &record[start + neuron]);
        }
        (start, first_weight) = (start - before - inputs, first_weight - (before + 1) * inputs);
    }
}

/// The sum, over the weights, of the two records' derivatives by each.
fn entry<T: Real, const D: usize>(
    network: &Mlp<T>,
    left: &[Dual<T, D>],
    right: &[Dual<T, D>],
) -> T {
    let mut total = T::ZERO;
    let mut start = 0;
    for layer in network.layers() {
        let both = |first: usize, count: usize| left[first..][..count].iter().zip(&right[first..]);
        for (g, h) in both(start + layer[0], layer[1]) {
            let row = both(start, layer[0])
                .fold(g.value * h.value, |sum, (y, z)| sum + pair(g, y) * pair(h, z));
            total = total + row;
        }
        start += layer[0] + layer[1];
    }
    total
}

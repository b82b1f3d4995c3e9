//! Fits a network for its largest error: Levenberg–Marquardt on ever higher p-norms of the errors (Pólya's algorithm), with weight decay.

use hcpinn_algebra::{
    Damping, LevenbergMarquardt, Linearised, Matrix, Update, add_scaled, cholesky, cholesky_solve,
    dot, norm, syrk,
};

use super::network::{Network, Values};
use crate::probes::worst;

/// Each power, as how many times the square is squared again, and its most steps.
const STAGES: [(u32, usize); 4] = [(0, 300), (1, 40), (3, 80), (4, 60)];
/// A stage ends when so many steps gain less than that share.
const PROGRESS: (usize, f64) = (12, 0.025);
/// The largest error seldom comes under this many times the least mean one.
const HOPELESS: f64 = 1.4;
const POINTS_PER_WEIGHT: usize = 8;
const FEWEST_POINTS: usize = 300;
/// The multiply-adds that take as long as all else that a step does for one weight and one point.
const OVERHEAD: usize = 60;

/// B·N is to equal the targets, in units of the scale that errors count against.
pub struct Data {
    pub features: Values,
    pub b: Vec<f64>,
    pub targets: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Effort {
    pub goal: f64,
    /// The error that a weight of 1 counts as.
    pub decay: f64,
    /// In multiply-adds.
    pub most_work: f64,
}

impl Data {
    pub fn errors(&self, network: &Network) -> Vec<f64> {
        let outputs = network.output(&self.features).into_iter();
        outputs
            .zip(self.b.iter().zip(&self.targets))
            .map(|(output, (b, target))| b * output - target)
            .collect()
    }

    pub fn at(&self, places: &[usize]) -> Self {
        let picked = |values: &Vec<f64>| places.iter().map(|&place| values[place]).collect();
        Self {
            features: self.features.iter().map(picked).collect(),
            b: picked(&self.b),
            targets: picked(&self.targets),
        }
    }

    /// The first few, which are enough for a network of this size.
    pub fn enough_for(&self, network: &Network) -> Vec<usize> {
        (0..(POINTS_PER_WEIGHT * network.count()).max(FEWEST_POINTS).min(self.b.len())).collect()
    }
}

/// With the work that it took. It ends early once `is_enough` accepts it, or if the goal is out of reach and it need not `persist`.
pub fn fit(
    mut network: Network,
    pool: &Data,
    effort: Effort,
    persists: bool,
    is_enough: impl Fn(&Network) -> bool,
) -> (Network, f64) {
    let mut places = pool.enough_for(&network);
    let mut work = 0.0;
    for (stage, (squarings, most_steps)) in STAGES.into_iter().enumerate() {
        let data = pool.at(&places);
        let step = (places.len() * network.count() * (network.count() / 2 + OVERHEAD)) as f64;
        let share =
            most_steps as f64 / STAGES[stage..].iter().map(|stage| stage.1).sum::<usize>() as f64;
        let affordable = (share * (effort.most_work - work) / step) as usize;
        work += step
            * descend(&mut network, &data, squarings, effort.decay, most_steps.min(affordable))
                as f64;
        let errors = pool.errors(&network);
        let largest = errors.iter().fold(0.0, |largest, error| error.abs().max(largest));
        let is_hopeless = || {
            mean(&data.errors(&network), squarings) * if stage == 0 { HOPELESS } else { 0.9 }
                > effort.goal
        };
        if (largest < effort.goal && is_enough(&network)) || (!persists && is_hopeless()) {
            break;
        }
        places.extend(worst(&errors, places.len() / 8));
        places.sort_unstable();
        places.dedup();
    }
    (network, work)
}

/// Each error's power, 2^(squarings + 1) − 2, over that of `unit`.
fn powers(errors: &[f64], unit: f64, squarings: u32) -> impl Iterator<Item = f64> {
    errors.iter().map(move |error| {
        (0..squarings)
            .fold((1.0, (error / unit) * (error / unit)), |(all, square), _| {
                (all * square, square * square)
            })
            .0
    })
}

/// The mean of that power of the errors which is two more, with its root taken.
fn mean(errors: &[f64], squarings: u32) -> f64 {
    let unit = errors.iter().fold(f64::MIN_POSITIVE, |largest, error| error.abs().max(largest));
    let sum: f64 = powers(errors, unit, squarings)
        .zip(errors)
        .map(|(power, error)| power * (error / unit) * (error / unit))
        .sum();
    unit * (0..=squarings).fold(sum / errors.len() as f64, |mean, _| mean.sqrt())
}

/// Returns the steps that it took.
fn descend(
    network: &mut Network,
    data: &Data,
    squarings: u32,
    decay: f64,
    most_steps: usize,
) -> usize {
    let mut problem = Reweighted {
        data,
        squarings,
        decay,
        network: network.clone(),
        errors: data.errors(network),
        roots: Vec::new(),
        offsets: Vec::new(),
        jacobian: Matrix::zeros(network.count(), data.b.len()),
        normal: Matrix::zeros(network.count(), network.count()),
        factor: Matrix::default(),
    };
    let mut weights = network.weights();
    let mut losses = vec![problem.loss(&[])];
    let unit = losses[0] * losses[0];
    // Far under the decay's share of the diagonal, λ makes no difference.
    let least = (1e-3 * decay * decay).max(1e-30 * unit);
    let damping = Damping {
        value: 0.1 * unit,
        least,
        most: 1e9 * unit,
        easing: 2.5,
        growth: 3.0,
        escalation: 1.0,
    };
    let mut optimizer = LevenbergMarquardt::new(damping, f64::INFINITY);
    for step in 0..most_steps {
        let residuals = problem.linearise();
        let Some((next, loss)) = optimizer.step(&mut problem, &weights, &residuals, losses[step])
        else {
            return step + 1;
        };
        weights.copy_from_slice(next);
        network.set_weights(next);
        losses.push(loss);
        if step >= PROGRESS.0 && loss > (1.0 - PROGRESS.1) * losses[step + 1 - PROGRESS.0] {
            return step + 1;
        }
    }
    most_steps
}

/// The least squares whose Gauss–Newton step is Newton's for the p-norm. It has a residual √((p − 1)|e|ᵖ⁻²)·e/(p − 1) for
/// each error e, and then one for the decay of each weight.
struct Reweighted<'a> {
    data: &'a Data,
    squarings: u32,
    decay: f64,
    /// Those of the latest evaluation.
    network: Network,
    errors: Vec<f64>,
    /// A residual is root·(e − offset), with both fixed where the step starts.
    roots: Vec<f64>,
    offsets: Vec<f64>,
    jacobian: Matrix<f64>,
    normal: Matrix<f64>,
    factor: Matrix<f64>,
}

impl Reweighted<'_> {
    /// At the latest evaluation, whose residuals it returns.
    fn linearise(&mut self) -> Vec<f64> {
        let Self { data, squarings, ref errors, .. } = *self;
        let p_less_one = f64::from((2 << squarings) - 1);
        // Next to nothing is nothing, which keeps subnormal numbers out of the products.
        let root = |power: f64| {
            if power < 1e-20 { 0.0 } else { (p_less_one * power / errors.len() as f64).sqrt() }
        };
        let unit = mean(errors, squarings).max(f64::MIN_POSITIVE);
        self.roots = powers(errors, unit, squarings).map(root).collect();
        self.offsets = errors.iter().map(|error| error - error / p_less_one).collect();
        let factors = data.b.iter().zip(&self.roots).map(|(b, root)| b * root).collect();
        self.network.jacobian(&data.features, factors, &mut self.jacobian);
        syrk(self.normal.view_mut(), Update::Replace, self.jacobian.view());
        let mut residuals = vec![0.0; self.errors.len() + self.network.count()];
        self.write_residuals(&self.network.weights(), &mut residuals);
        residuals
    }

    fn write_residuals(&self, weights: &[f64], residuals: &mut [f64]) {
        let (points, decays) = residuals.split_at_mut(self.errors.len());
        let each = self.errors.iter().zip(&self.offsets).zip(&self.roots);
        points
            .iter_mut()
            .zip(each)
            .for_each(|(slot, ((error, offset), root))| *slot = root * (error - offset));
        decays.iter_mut().zip(weights).for_each(|(slot, weight)| *slot = self.decay * weight);
    }
}

impl Linearised<f64> for Reweighted<'_> {
    fn damp(&mut self, damping: f64) -> bool {
        self.factor.assign(self.normal.view());
        for row in 0..self.factor.rows() {
            self.factor.row_mut(row)[row] += damping + self.decay * self.decay;
        }
        cholesky(&mut self.factor).is_ok()
    }

    fn solve_for_step(&mut self, b: &mut [f64], step: &mut [f64]) {
        let (points, decays) = b.split_at(self.errors.len());
        for (row, entry) in step.iter_mut().enumerate() {
            *entry = -dot(self.jacobian.row(row), points) - self.decay * decays[row];
        }
        cholesky_solve(self.factor.view(), step);
    }

    fn solve(&mut self, b: &mut [f64], step: &mut [f64]) {
        self.solve_for_step(b, step);
        let (points, decays) = b.split_at_mut(self.errors.len());
        points.fill(0.0);
        for (row, &entry) in step.iter().enumerate() {
            add_scaled(points, entry, self.jacobian.row(row));
            decays[row] = self.decay * entry;
        }
    }

    fn evaluate(&mut self, weights: &[f64], residuals: &mut [f64]) {
        self.network.set_weights(weights);
        self.errors = self.data.errors(&self.network);
        self.write_residuals(weights, residuals);
    }

    fn loss(&self, _: &[f64]) -> f64 {
        libm::hypot(mean(&self.errors, self.squarings), self.decay * norm(&self.network.weights()))
    }
}

#[cfg(test)]
mod tests {
    use hcpinn_algebra::random::Random;

    use super::*;

    /// Least squares would miss by 1/6 at the ends.
    #[test]
    fn the_line_through_a_parabola_is_nearly_chebyshev_s() {
        let places = Vec::from_iter((0..=200).map(|step| f64::from(step) / 200.0));
        let data = Data {
            targets: places.iter().map(|x| x * x).collect(),
            b: vec![1.0; 201],
            features: vec![places],
        };
        let effort = Effort { goal: 0.0, decay: 0.0, most_work: 1e9 };
        let line = fit(Network::new(1, &[], &mut Random::new(0)), &data, effort, true, |_| false).0;
        let largest = data.errors(&line).into_iter().map(f64::abs).fold(0.0, f64::max);
        assert!((0.125..0.132).contains(&largest), "{largest}");
    }
}

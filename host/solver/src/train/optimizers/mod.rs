//! The optimizers, one to a file.

mod adam;
mod banded;
mod damped;
mod lbfgs;
mod levenberg_marquardt;
mod sgd;
mod wolfe;

pub use adam::Moments;

use hcpinn_algebra::Float;
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::{Budget, Method, Stage};

use crate::engine::Engine;

/// The share of the memory that an optimizer may take for its matrices or its history.
const SHARE_OF_MEMORY: f64 = 0.75;

pub trait Optimizer<T: Float> {
    /// Moves the weights and returns the new loss, or `None` when it can make no more progress.
    fn step(&mut self, engine: &mut Engine<T>, weights: &mut [T]) -> Option<f64>;
}

/// What an optimizer takes, known before it starts.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub bytes: f64,
    /// About how many multiply-adds a step takes.
    pub work: f64,
}

pub fn start_optimizer<T: Float>(
    stage: &Stage,
    engine: &mut Engine<T>,
    weights: &[T],
) -> Box<dyn Optimizer<T>> {
    match stage.method {
        Method::LevenbergMarquardt => Box::new(levenberg_marquardt::OnEngine::new(engine)),
        Method::Banded => Box::new(banded::Banded::new(engine)),
        Method::Adam => Box::new(adam::Adam::new(stage.rate, Slope::at(engine, weights))),
        Method::Lbfgs => Box::new(lbfgs::Lbfgs::new(Slope::at(engine, weights))),
        Method::Sgd => Box::new(sgd::Sgd::new(stage.rate, Slope::at(engine, weights))),
    }
}

/// What a method would take, or an error that says what to choose if that is too much.
pub fn cost<T: Float>(method: Method, engine: &Engine<T>, budget: Budget) -> Result<Cost> {
    let vectors = |count: usize| Cost {
        bytes: (count * engine.weight_count() * size_of::<T>()) as f64,
        work: 0.0,
    };
    let (cost, passes) = match method {
        Method::LevenbergMarquardt => (damped::Form::cheapest(engine).1, 12.0),
        Method::Banded => (banded::cost(engine), 100.0),
        Method::Lbfgs => (vectors(lbfgs::FEWEST_VECTORS), 4.0),
        Method::Adam | Method::Sgd => (vectors(3), 3.0),
    };
    check_bytes(method, cost.bytes, engine.weight_count(), engine.rows(), budget)?;
    Ok(Cost { work: cost.work + passes * engine.work_per_pass(), ..cost })
}

/// Refuses a Gauss–Newton method whose two square matrices alone are too large, with no engine built yet.
pub fn check_size<T: Float>(
    method: Method,
    weights: usize,
    residuals: usize,
    budget: Budget,
) -> Result<()> {
    let side = if method.is_gauss_newton() { weights.min(residuals) as f64 } else { 0.0 };
    check_bytes(method, 2.0 * side * side * size_of::<T>() as f64, weights, residuals, budget)
}

fn check_bytes(
    method: Method,
    bytes: f64,
    weights: usize,
    residuals: usize,
    budget: Budget,
) -> Result<()> {
    if bytes <= SHARE_OF_MEMORY * budget.bytes {
        return Ok(());
    }
    let instead = match method {
        Method::LevenbergMarquardt => "`adam` and then `lbfgs`",
        Method::Banded => "`lm`, which needs no Jacobian, or `adam` and then `lbfgs`",
        Method::Lbfgs => "`adam`",
        Method::Adam | Method::Sgd => "`sgd`",
    };
    let message = format!(
        "`{}` would need {:.1} GB for {weights} weights and {residuals} residuals",
        method.name(),
        bytes / 1e9
    );
    Err(Error::input(message).help(format!(
        "choose a smaller network or fewer points, or in `training.stages` {instead}; or raise `--max-memory`"
    )))
}

/// The loss and its gradient at some weights.
#[derive(Clone)]
struct Slope<T> {
    loss: f64,
    gradient: Vec<T>,
    residuals: Vec<T>,
}

impl<T: Float> Slope<T> {
    fn at(engine: &mut Engine<T>, weights: &[T]) -> Self {
        let mut slope = Self {
            loss: 0.0,
            gradient: vec![T::ZERO; weights.len()],
            residuals: vec![T::ZERO; engine.rows()],
        };
        slope.update(engine, weights);
        slope
    }

    fn update(&mut self, engine: &mut Engine<T>, weights: &[T]) -> f64 {
        engine.gradient(weights, &mut self.residuals, &mut self.gradient);
        self.loss = engine.loss(&self.residuals);
        self.loss
    }
}

/// target ← start + length · direction.
fn move_along<T: Float>(target: &mut [T], start: &[T], length: f64, direction: &[T]) {
    target.copy_from_slice(start);
    hcpinn_algebra::add_scaled(target, T::from_f64(length), direction);
}

//! Where training starts: the networks, their weights, the points and the data.

use hcpinn_model::{Architecture, Networks, Weighted};
use hcpinn_problem::points::Points;
use hcpinn_problem::{PointSource, Problem, Training};

use super::init;
use crate::Measured;
use crate::trial::Trial;

/// The width of the two hidden layers, and the number of points, by the number of inputs. The last serves for more.
const DEFAULTS: [(usize, usize); 6] =
    [(20, 128), (20, 484), (20, 1000), (24, 1500), (24, 2000), (24, 2500)];

/// The digits that those are for.
const FULL_DIGITS: f64 = 10.0;

#[derive(Clone)]
pub struct Setup {
    pub networks: Networks,
    pub weights: Vec<f64>,
    pub points: Points,
    pub measurements: Vec<Measured>,
    /// Whether the weights were just drawn, and so hold nothing worth keeping.
    pub(crate) is_fresh: bool,
}

impl Setup {
    /// Fills in what the problem and the caller leave open. It has no measurements yet.
    pub fn new(
        problem: &Problem,
        trial: &Trial,
        start: Option<Weighted>,
        points: Option<Points>,
    ) -> Self {
        let is_fresh = start.is_none();
        let (networks, weights) = start.unwrap_or_else(|| match &problem.network.hidden {
            Some(hidden) => drawn_with(problem, trial, hidden, problem.network.spacing),
            None => Self::default_networks(problem, trial),
        });
        let points = points.unwrap_or_else(|| match problem.training.points {
            PointSource::Count(count) => problem.training.sampling.points(&problem.domain, count),
            _ => Self::default_points(problem),
        });
        Self { networks, weights, points, measurements: Vec::new(), is_fresh }
    }

    pub(crate) fn default_networks(problem: &Problem, trial: &Trial) -> Weighted {
        drawn(problem, trial, &[defaults(problem).0; 2])
    }

    pub(crate) fn default_points(problem: &Problem) -> Points {
        problem.training.sampling.points(&problem.domain, defaults(problem).1)
    }
}

fn defaults(problem: &Problem) -> (usize, usize) {
    let (width, points) = DEFAULTS[problem.domain.dimension().min(DEFAULTS.len()) - 1];
    // Fewer digits need less of both, and if this proves too little, training will add more.
    let Training { tolerance, adapt, stages, .. } = &problem.training;
    let digits = tolerance
        .filter(|_| *adapt && stages.is_none())
        .map_or(FULL_DIGITS, |tolerance| -libm::log10(tolerance));
    let share = ((digits + 2.0) / (FULL_DIGITS + 2.0)).clamp(0.5, 1.0);
    // A step costs as the cube of the number of unknowns.
    let width = if problem.unknowns().len() > 2 { width * 4 / 5 } else { width };
    ((share * width as f64).ceil() as usize, (share * share * points as f64) as usize)
}

pub(crate) fn drawn(problem: &Problem, trial: &Trial, hidden: &[usize]) -> Weighted {
    drawn_with(problem, trial, hidden, None)
}

/// `spacing` is that of any shortcuts.
fn drawn_with(
    problem: &Problem,
    trial: &Trial,
    hidden: &[usize],
    spacing: Option<usize>,
) -> Weighted {
    let each = trial.features.iter().map(|features| Architecture {
        spacing,
        ..Architecture::new(features.len(), hidden, problem.network.activation)
    });
    let networks = Networks { each: each.collect(), fitted: problem.fitted.len() };
    let mut weights = init::draw(&networks, problem.network.init, problem.training.seed);
    weights.extend(problem.fitted_weights());
    (networks, weights)
}

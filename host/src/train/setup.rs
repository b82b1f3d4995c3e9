//! Where training starts: the network, its weights and the points.

use super::init;
use crate::engine::Architecture;
use crate::points::Points;
use crate::problem::{MOST_COORDINATES, PointSource, Problem};

/// The width of the two hidden layers, and the number of points, by dimension.
const DEFAULTS: [(usize, usize); MOST_COORDINATES] =
    [(20, 128), (20, 484), (20, 1000), (24, 1500), (24, 2000), (24, 2500)];

#[derive(Clone)]
pub struct Setup {
    pub architecture: Architecture,
    pub weights: Vec<f64>,
    pub points: Points,
    /// Whether the weights were just drawn, and so hold nothing worth keeping.
    pub(super) is_fresh: bool,
}

impl Setup {
    /// Fills in what the problem and the caller leave open.
    pub fn new(
        problem: &Problem,
        network: Option<(Architecture, Vec<f64>)>,
        points: Option<Points>,
    ) -> Self {
        let is_fresh = network.is_none();
        let (architecture, weights) = network.unwrap_or_else(|| match &problem.network.hidden {
            Some(hidden) => drawn(problem, hidden),
            None => Self::default_network(problem),
        });
        let points = points.unwrap_or_else(|| match problem.training.points {
            PointSource::Count(count) => problem.training.sampling.points(&problem.domain, count),
            _ => Self::default_points(problem),
        });
        Self { architecture, weights, points, is_fresh }
    }

    pub(super) fn default_network(problem: &Problem) -> (Architecture, Vec<f64>) {
        drawn(problem, &[DEFAULTS[problem.domain.dimension() - 1].0; 2])
    }

    pub(super) fn default_points(problem: &Problem) -> Points {
        problem
            .training
            .sampling
            .points(&problem.domain, DEFAULTS[problem.domain.dimension() - 1].1)
    }
}

fn drawn(problem: &Problem, hidden: &[usize]) -> (Architecture, Vec<f64>) {
    let architecture =
        Architecture::new(problem.domain.dimension(), hidden, problem.network.activation);
    let weights = init::draw(&architecture, problem.network.init, problem.training.seed);
    (architecture, weights)
}

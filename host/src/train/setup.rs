//! Where training starts: the network, its weights and the points.

use super::init;
use crate::engine::Architecture;
use crate::points::Points;
use crate::problem::{MOST_COORDINATES, PointSource, Problem};

/// The width of the two hidden layers, and the number of points, by dimension.
const DEFAULTS: [(usize, usize); MOST_COORDINATES] =
    [(20, 128), (20, 484), (20, 1000), (24, 1500), (24, 2000), (24, 2500)];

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
        let dimension = problem.domain.dimension();
        let (width, count) = DEFAULTS[dimension - 1];

        let is_fresh = network.is_none();
        let (architecture, weights) = network.unwrap_or_else(|| {
            let hidden = problem.network.hidden.clone().unwrap_or(vec![width; 2]);
            let architecture = Architecture::new(dimension, &hidden, problem.network.activation);
            let weights = init::draw(&architecture, problem.network.init, problem.training.seed);
            (architecture, weights)
        });
        let count =
            if let PointSource::Count(count) = problem.training.points { count } else { count };
        let points =
            points.unwrap_or_else(|| problem.training.sampling.points(&problem.domain, count));
        Self { architecture, weights, points, is_fresh }
    }
}

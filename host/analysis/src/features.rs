//! The shape of B over a set of points, in the first paper's measures.

use hcpinn_algebra::root_mean_square;
use hcpinn_problem::Problem;
use hcpinn_problem::expr::Derivative;
use hcpinn_problem::points::Points;
use hcpinn_solver::trial::Part;
use serde::{Deserialize, Serialize};

/// In more than one dimension, B′ is the gradient and B″ the sum of the second derivatives along
/// the axes. A variation follows the points in their order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Features {
    /// √ΣB′².
    pub gradient_norm: f64,
    /// Σ|Bᵢ₊₁ − Bᵢ|.
    pub total_variation: f64,
    /// Σ|Bᵢ − Bⱼ|/(2nΣB).
    pub gini: f64,
    /// max |B| over min |B|.
    pub dynamic_range: f64,
    /// max |B″|.
    pub curvature_max: f64,
    /// √ΣB″².
    pub curvature_norm: f64,
    /// Σ|B″ᵢ₊₁ − B″ᵢ|.
    pub curvature_variation: f64,
}

impl Features {
    pub const KEYS: [&str; 7] = [
        "gradient_norm",
        "total_variation",
        "gini",
        "dynamic_range",
        "curvature_max",
        "curvature_norm",
        "curvature_variation",
    ];

    pub fn of(problem: &Problem, part: &Part, points: &Points) -> Self {
        let graph = problem.graph();
        let axes = 0..points.dimension();
        let b = part.unscaled_b(graph);
        let values = graph.values(b, points);
        let slopes = axes
            .clone()
            .flat_map(|axis| graph.values(graph.derivative(b, Derivative::First(axis)), points));
        let curvature =
            graph.sum(axes.map(|axis| graph.derivative(b, Derivative::Second(axis, axis))));
        let curvatures = graph.values(curvature, points);

        let norm = |values: &[f64]| {
            root_mean_square(values.iter().copied()) * (values.len() as f64).sqrt()
        };
        let variation = |values: &[f64]| {
            values.windows(2).fold(0.0, |sum, pair| sum + (pair[1] - pair[0]).abs())
        };
        let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
        sizes.sort_by(f64::total_cmp);
        let count = sizes.len() as f64;
        // In sorted order, the i-th is the larger in i pairs and the smaller in the others.
        let gaps: f64 =
            sizes.iter().enumerate().map(|(i, size)| (2.0 * i as f64 + 1.0 - count) * size).sum();
        Self {
            gradient_norm: norm(&Vec::from_iter(slopes)),
            total_variation: variation(&values),
            gini: gaps / (count * sizes.iter().sum::<f64>()),
            dynamic_range: sizes[sizes.len() - 1] / sizes[0],
            curvature_max: curvatures.iter().fold(0.0, |largest, value| value.abs().max(largest)),
            curvature_norm: norm(&curvatures),
            curvature_variation: variation(&curvatures),
        }
    }

    /// In the order of `KEYS`.
    pub fn numbers(&self) -> [f64; 7] {
        [
            self.gradient_norm,
            self.total_variation,
            self.gini,
            self.dynamic_range,
            self.curvature_max,
            self.curvature_norm,
            self.curvature_variation,
        ]
    }

    /// The number under one of `KEYS`.
    pub fn get(&self, key: &str) -> f64 {
        self.numbers()
            [Self::KEYS.iter().position(|&known| known == key).expect("callers name a key")]
    }
}

//! Ranged parameters. The problem is solved for a grid of their values, all on one mesh, and a
//! network along each parameter passes through those solutions. Two values serve for a
//! parameter that the solution is linear in.

use hcpinn_algebra::{add_scaled, dot};
use hcpinn_model::tiled::Scale;
use hcpinn_problem::Domain;

use crate::basis::{Line, transform};
use crate::quadrature::Cloud;
use crate::relations::Instance;
use crate::system::Weights;

pub struct Instances {
    pub lines: Vec<Line>,
    pub scales: Vec<Scale>,
    pub all: Vec<Instance>,
}

impl Instances {
    pub fn new(domain: &Domain, neurons: &[usize], fitted: &[f64]) -> Self {
        let lines = Vec::from_iter(neurons.iter().map(|&neurons| Line::new(neurons)));
        let ranged = domain.axes[domain.coordinates()..].iter().zip(neurons);
        let scales = Vec::from_iter(ranged.map(|(axis, &neurons)| Scale::of(axis, neurons)));
        let along = |(line, scale): (&Line, &Scale)| {
            line.nodes.iter().map(|&node| (scale.value_at(node), 1.0)).collect()
        };
        let grid = Cloud::grid(&Vec::from_iter(lines.iter().zip(&scales).map(along)));
        let all = (0..grid.count())
            .map(|index| Instance {
                ranged: grid.point(index).collect(),
                fitted: fitted.to_vec(),
                nonlinearity: 1.0,
            })
            .collect();
        Self { lines, scales, all }
    }

    pub fn neurons(&self) -> impl Iterator<Item = usize> {
        self.lines.iter().map(|line| line.nodes.len() - 1)
    }

    /// The solution for other values, from those of the grid.
    pub fn between(&self, ranged: &[f64], solutions: &[Weights]) -> Weights {
        let shares =
            self.lines.iter().zip(&self.scales).zip(ranged).map(|((line, scale), &value)| {
                let functions = line.family.at(&[scale.place_of(value)], 0).entries();
                (0..functions.len())
                    .map(|node| (0.0, dot(line.cardinals().row(node), &functions)))
                    .collect()
            });
        let mut sum = Vec::from_iter(solutions[0].iter().map(|own| vec![0.0; own.len()]));
        for (share, solution) in
            Cloud::grid(&Vec::from_iter(shares)).weights.into_iter().zip(solutions)
        {
            sum.iter_mut().zip(solution).for_each(|(sum, own)| add_scaled(sum, share, own));
        }
        sum
    }

    /// The nearest instance to other values.
    pub fn nearest(&self, ranged: &[f64]) -> usize {
        self.lines.iter().zip(&self.scales).zip(ranged).fold(0, |index, ((line, scale), &value)| {
            let distance = |node: &usize| (line.nodes[*node] - scale.place_of(value)).abs();
            index * line.nodes.len()
                + (0..line.nodes.len())
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                    .unwrap_or(0)
        })
    }

    /// Adds to the squares of each parameter's weights, by function, those of one patch's unknown.
    pub fn add_spectra(&self, by_instance: &[f64], factor: f64, spectra: &mut [Vec<f64>]) {
        let weights = transform(by_instance, self.lines.iter().map(Line::cardinals));
        let mut stride = self.all.len();
        for spectrum in spectra {
            let count = spectrum.len();
            stride /= count;
            weights.iter().enumerate().for_each(|(index, weight)| {
                spectrum[index / stride % count] += (factor * weight) * (factor * weight)
            });
        }
    }
}

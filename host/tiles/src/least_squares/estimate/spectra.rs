//! How fast a solution's weights fall along each ranged parameter.

use hcpinn_problem::expr::Derivative;

use crate::geometry::share;
use crate::least_squares::discretisation::Context;
use crate::ranges::{Instances, Spectrum};
use crate::refinement::Solution;
use crate::weights::{Sizes, Weights};

pub fn spectra(
    context: Context,
    instances: &Instances,
    solution: &Solution,
    sizes: &Sizes,
) -> Vec<Spectrum> {
    let mut squares =
        Vec::from_iter(instances.ranges.iter().map(|range| vec![0.0; range.division.values()]));
    let Context { statement, basis, .. } = context;
    for slab in solution.slabs.iter().filter(|_| !instances.ranges.is_empty()) {
        let layout = &slab.layout;
        let has_whole = layout.has_whole_tiles();
        for (index, patch) in layout.patches().iter().enumerate() {
            let is_cut = layout.tile_of(index).is_cut;
            if is_cut && has_whole {
                continue;
            }
            // A cut patch's weights are as large as they like, so its values stand for them.
            let inside = is_cut.then(|| {
                let points =
                    statement.geometry.fill(&patch.bounds, &[], patch.material, &basis.rules);
                basis.sample(points.map(|axis, at| patch.place_of(axis, at)))
            });
            let root = share(&patch.bounds, &statement.bounds()).sqrt();
            for (unknown, size) in sizes.entries().filter(|found| *found.1 > 0.0) {
                let of_instance = |weights: &Weights| {
                    let weights = basis.of_unknown(&weights[index], unknown);
                    inside.as_ref().map_or(weights.to_vec(), |sample| {
                        let values = sample.values(weights, Derivative::Value);
                        values.iter().zip(&sample.roots).map(|(value, root)| value * root).collect()
                    })
                };
                let by_instance = Vec::from_iter(slab.weights.iter().flat_map(of_instance));
                instances.add_spectra(&by_instance, root / size, &mut squares);
            }
        }
    }
    instances.spectra(squares, &statement.superposes)
}

//! How far an export is from a reference model in `f64`.

use hcpinn_algebra::statistics::extent;
use hcpinn_core::{Math, Real};
use hcpinn_problem::sampling;
use serde::Serialize;

use crate::{Columns, Model};

const VALUE_POINTS: usize = 4096;
const DERIVATIVE_POINTS: usize = 256;

/// Each is the largest error over the largest size of what is measured; infinite if a result is not finite.
/// In a system, it is that of the worst unknown.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Accuracy {
    pub value: f64,
    pub gradient: f64,
    pub hessian: f64,
    /// The value's error over how much the value varies, which a large offset does not flatter.
    pub of_variation: f64,
    /// The value's error in its own units.
    pub absolute: f64,
    /// The largest value, first derivative and second derivative.
    #[serde(skip)]
    pub sizes: [f64; 3],
}

impl Accuracy {
    /// Of `exported` in this precision and math. The two models have the same inputs and unknowns.
    pub fn of<T: Real>(exported: &Model, reference: &Model, math: Math) -> Self {
        let domain = &reference.problem.domain;
        let unknowns = reference.problem.unknowns().len();
        let compare = |order: usize, count: usize| {
            let points = sampling::held_out_near_faces(domain, count).0;
            let found = Columns::<T>::jet(exported, order, math).evaluate(&points);
            let expected = Columns::<f64>::jet(reference, order, Math::Exact).evaluate(&points);
            found.into_iter().map(T::to_f64).zip(expected).collect::<Vec<_>>()
        };
        let values = compare(0, VALUE_POINTS);
        let jets = compare(2, DERIVATIVE_POINTS);
        let inputs = domain.dimension();
        let of_unknown = |unknown: usize| {
            let own = |pairs: &[(f64, f64)], length: usize| {
                pairs.chunks(length).skip(unknown).step_by(unknowns).collect::<Vec<_>>().concat()
            };
            Self::of_one(own(&values, 1), &own(&jets, 1 + inputs + inputs * inputs), inputs)
        };
        let each = Vec::from_iter((0..unknowns).map(of_unknown));
        let worst = |figure: &dyn Fn(&Self) -> f64| each.iter().map(figure).fold(0.0, f64::max);
        Self {
            value: worst(&|own| own.value),
            gradient: worst(&|own| own.gradient),
            hessian: worst(&|own| own.hessian),
            of_variation: worst(&|own| own.of_variation),
            absolute: worst(&|own| own.absolute),
            sizes: [0, 1, 2].map(|order| worst(&|own| own.sizes[order])),
        }
    }

    /// From one unknown's results, each beside what was expected.
    fn of_one(values: Vec<(f64, f64)>, jets: &[(f64, f64)], inputs: usize) -> Self {
        let part = |range: std::ops::Range<usize>| {
            jets.chunks(1 + inputs + inputs * inputs)
                .flat_map(|jet| &jet[range.clone()])
                .copied()
                .collect()
        };
        let parts: [Vec<_>; 3] =
            [values, part(1..1 + inputs), part(1 + inputs..1 + inputs + inputs * inputs)];

        let gap = |&(found, expected): &(f64, f64)| {
            if found.is_finite() { (found - expected).abs() } else { f64::INFINITY }
        };
        let errors = parts.each_ref().map(|pairs| {
            pairs.iter().filter(|pair| pair.1.is_finite()).map(gap).fold(0.0, f64::max)
        });
        let sizes = parts.each_ref().map(|pairs| extent(pairs.iter().map(|pair| pair.1.abs())).1);
        let over = |error: f64, size: f64| if error == 0.0 { 0.0 } else { error / size };
        let (least, greatest) = extent(parts[0].iter().map(|pair| pair.1));
        Self {
            value: over(errors[0], sizes[0]),
            gradient: over(errors[1], sizes[1]),
            hessian: over(errors[2], sizes[2]),
            of_variation: over(
                errors[0],
                if greatest - least > 1e-12 * sizes[0] { greatest - least } else { sizes[0] },
            ),
            absolute: errors[0],
            sizes,
        }
    }
}

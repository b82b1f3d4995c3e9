//! How far an export is from a reference model in `f64`.

use hcpinn_algebra::statistics::extent;
use hcpinn_core::{Math, Real};
use hcpinn_problem::points::Points;
use hcpinn_problem::sampling;
use serde::Serialize;

use crate::Function;

const VALUE_POINTS: usize = 4096;
const DERIVATIVE_POINTS: usize = 256;

/// Each is a largest error, of the worst unknown; infinite if a result is not finite. The value's is over its scale, and
/// a derivative's over its largest size.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Accuracy {
    pub value: f64,
    pub gradient: f64,
    pub hessian: f64,
    /// The value's error over its largest size.
    #[serde(skip)]
    pub of_size: f64,
    /// The value's error in its own units.
    pub absolute: f64,
    /// The largest value, first derivative and second derivative.
    #[serde(skip)]
    pub sizes: [f64; 3],
}

impl Accuracy {
    /// In this precision and math, against its reference.
    pub fn of<T: Real>(function: &Function, math: Math) -> Self {
        let reference = &function.reference;
        let sampled = Self::against::<T>(function, math, |order, points| {
            if order == 0 { reference.values(points) } else { reference.jets(points) }
        });
        let errors = function.errors.iter();
        Self {
            value: errors.clone().map(|error| error.of_export).fold(0.0, f64::max),
            absolute: errors.map(|error| error.of_export * error.scale).fold(0.0, f64::max),
            ..sampled
        }
    }

    /// In `f32` against itself in `f64`: how much it magnifies rounding.
    pub fn of_rounding(function: &Function) -> Self {
        let expected = |order, points: &Points| {
            function.jets(order, Math::Exact, &function.reference.projected(points))
        };
        Self::against::<f32>(function, Math::Exact, expected)
    }

    fn against<T: Real>(
        function: &Function,
        math: Math,
        expected: impl Fn(usize, &Points) -> Vec<f64>,
    ) -> Self {
        let reference = &function.reference;
        let unknowns = reference.roots.len();
        let compare = |order: usize, points: Points| {
            let found = function.jets::<T>(order, math, &reference.projected(&points));
            found.into_iter().map(T::to_f64).zip(expected(order, &points)).collect::<Vec<_>>()
        };
        let values = compare(
            0,
            sampling::held_out_near_faces(
                &reference.model.problem.domain,
                reference.affordable(VALUE_POINTS),
            )
            .0,
        );
        let jets = compare(2, reference.points_for_jets(DERIVATIVE_POINTS));
        let inputs = reference.inputs.len();
        let of_unknown = |unknown: usize| {
            let picked = |pairs: &[(f64, f64)], length: usize| {
                pairs.chunks(length).skip(unknown).step_by(unknowns).collect::<Vec<_>>().concat()
            };
            let jets = picked(&jets, 1 + inputs + inputs * inputs);
            Self::of_one(picked(&values, 1), &jets, inputs, reference.errors[unknown].scale)
        };
        let each = Vec::from_iter((0..unknowns).map(of_unknown));
        let worst = |figure: &dyn Fn(&Self) -> f64| each.iter().map(figure).fold(0.0, f64::max);
        Self {
            value: worst(&|accuracy| accuracy.value),
            gradient: worst(&|accuracy| accuracy.gradient),
            hessian: worst(&|accuracy| accuracy.hessian),
            of_size: worst(&|accuracy| accuracy.of_size),
            absolute: worst(&|accuracy| accuracy.absolute),
            sizes: [0, 1, 2].map(|order| worst(&|accuracy| accuracy.sizes[order])),
        }
    }

    /// From one unknown's results, each beside what was expected.
    fn of_one(values: Vec<(f64, f64)>, jets: &[(f64, f64)], inputs: usize, scale: f64) -> Self {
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
        Self {
            value: over(errors[0], scale),
            gradient: over(errors[1], sizes[1]),
            hessian: over(errors[2], sizes[2]),
            of_size: over(errors[0], sizes[0]),
            absolute: errors[0],
            sizes,
        }
    }
}

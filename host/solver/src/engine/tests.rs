//! Holds the engine to the core, and its derivatives by the weights to finite differences.

use hcpinn_algebra::{Float, Matrix, add_scaled, dot};
use hcpinn_core::{Activation, Math};
use hcpinn_model::{Architecture, Columns, Model, Networks};
use hcpinn_problem::error::Text;
use hcpinn_problem::ids::{EquationId, Id};
use hcpinn_problem::points::Points;
use hcpinn_problem::{ACTIVATIONS, Problem, sampling};
use hcpinn_testing::{assert_close, random_vector, seeded};
use proptest::prelude::*;

use super::*;
use crate::testing::built;
use crate::trial::Trial;

const REST: &str =
    "unknowns = ['u', 'v']\ndata = 'unread.csv'\ndomain = { x = [0, 1], y = [-2, 1], t = [0, 0.5] }
parameters = { k = { guess = 3 }, h = { guess = 0.4 } }
[conditions]\nboundary = 'u = sin(x + y*t)'\n't = 0' = 'u = sin(x)'\n'x = 1' = 'v_x + h*v = k*y'";

/// Between them, these take every kind of plan.
const EQUATIONS: &[&str] = &[
    "u = x",
    "u_t + y*u_x = u^2",
    "u_t = laplacian(u)",
    "laplacian(u) = u*v",
    "u_tt = laplacian(u)",
    "u_xx*u_yy = 1",
    "u_t = diff((2 + x*y)*u_x, x) + 0.3*u_xy - u",
    "u_t + u*u_x = (2 + sin(u))*u_yy + u_x*u_xt",
    "u_xx*u_yy - u_xy^2 = exp(t)",
    "u_t + v*u_x = k*laplacian(u) + laplacian(v)",
];

#[derive(Clone, Debug)]
struct Case {
    equation: &'static str,
    networks: Networks,
    points: usize,
    seed: u64,
}

fn any_case(activations: Vec<Activation>) -> impl Strategy<Value = Case> {
    let plain = prop::collection::vec(1..30usize, 1..4).prop_map(|hidden| (hidden, None));
    let deep = (1..12usize, 1..4usize, 1..4usize)
        .prop_map(|(width, shortcuts, spacing)| (vec![width; shortcuts * spacing], Some(spacing)));
    let hidden = prop_oneof![2 => plain, 1 => deep];
    let choices = (prop::sample::select(EQUATIONS), prop::sample::select(activations));
    (choices, hidden, prop_oneof![1..40usize, 200..400usize], 0..1000u64).prop_map(
        |((equation, activation), (hidden, spacing), points, seed)| {
            let each = [3, 4]
                .map(|features| Architecture {
                    spacing,
                    ..Architecture::new(features, &hidden, activation)
                })
                .to_vec()
                .into();
            Case { equation, networks: Networks { each, fitted: 2 }, points, seed }
        },
    )
}

fn all_activations() -> Vec<Activation> {
    ACTIVATIONS.iter().map(|named| named.1).collect()
}

impl Case {
    fn build(&self) -> (Problem, Trial, Points, Vec<f64>) {
        let (problem, trial) =
            built(&format!("equation = ['{}', 'v_xx = u_y*v']\n{REST}", self.equation), &[]);
        let points = sampling::held_out(&problem.domain, self.points);
        let weights = random_vector(self.networks.weight_count(), self.seed);
        (problem, trial, points, weights.into_iter().map(|weight| weight / 2.0).collect())
    }

    fn engine<T: Float>(&self) -> (Engine<T>, Vec<T>) {
        let (problem, trial, points, weights) = self.build();
        let plan = |equation| {
            (
                Plan::for_training(problem.graph(), &trial, trial.residual(&problem, equation)),
                &points,
            )
        };
        let weights = weights.into_iter().map(T::from_f64).collect();
        (Engine::stacked(&self.networks, [0, 1].map(EquationId::at).map(plan)), weights)
    }

    fn gradient<T: Float>(&self) -> Vec<f64> {
        let (mut engine, weights) = self.engine::<T>();
        let mut gradient = weights.clone();
        let mut residuals = vec![T::ZERO; engine.rows()];
        engine.gradient(&weights, &mut residuals, &mut gradient);
        gradient.into_iter().map(T::to_f64).collect()
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn values_derivatives_and_residuals_are_the_core_s(case in any_case(all_activations())) {
        let (problem, trial, points, weights) = case.build();
        let names = ["u", "u_x", "u_t", "u_yy", "u_xy", "u_xt", "v", "v_xx"];
        let mut columns = Vec::from(names.map(|name| Text::standalone("test", name)));
        let lowered = columns.iter().map(|name| {
            trial.in_weights(problem.graph(), problem.scope.expression(name).unwrap())
        });
        let plan = Plan::for_values(problem.graph(), &trial, &lowered.collect::<Vec<_>>());
        let found = Engine::new(&case.networks, plan, &points).outputs(&weights);
        let residuals = case.engine::<f64>().0.outputs(&weights);

        let model = crate::trial::to_model(problem, &trial, &case.networks, &weights);
        let core = |columns: &[Text]| Columns::<f64>::new(&model, columns).unwrap().1.evaluate(&points);
        assert_close(&found, &core(&columns), 1e-12);
        columns = vec![Text::standalone("test", &format!("residual_1 / {}", trial.units[EquationId::FIRST]))];
        assert_close(&residuals[..case.points], &core(&columns), 1e-12);
    }

    #[test]
    fn values_in_batches_have_the_core_s_bits(case in any_case(all_activations())) {
        fn check<T: Float>(model: &Model, points: &Points) {
            let [values, jets] = [0, 1].map(|order| Columns::<T>::jet(model, order, Math::Exact).evaluate(points));
            assert!(values.iter().eq(jets.iter().step_by(1 + points.dimension())));
        }
        let (problem, trial, points, weights) = case.build();
        let model = crate::trial::to_model(problem, &trial, &case.networks, &weights);
        check::<f32>(&model, &points);
        check::<f64>(&model, &points);
    }

    #[test]
    fn the_gradient_matches_finite_differences(
        case in any_case(vec![Activation::Tanh, Activation::Sigmoid]),
    ) {
        let (engine, weights) = case.engine::<f64>();
        let gradient = case.gradient::<f64>();
        // One direction for each layer, so that a large share cannot hide a wrong small one.
        let layers = case.networks.each.ids().flat_map(|network| {
let start = case.networks.weights_of(network).start;
            case.networks.each[network].layers().map(move |layer| start + layer.all().start..start + layer.all().end)
        });
        for layer in layers.chain([case.networks.fitted_weights()]) {
            let mut direction = vec![0.0; weights.len()];
            direction[layer.clone()].copy_from_slice(&random_vector(layer.len(), 1));
            let loss = |length: f64| {
                let mut moved = weights.clone();
                add_scaled(&mut moved, length, &direction);
                let residuals = engine.outputs(&moved);
                dot(&residuals, &residuals) / case.points as f64
            };
            let slope = (8.0 * (loss(1e-3) - loss(-1e-3)) - (loss(2e-3) - loss(-2e-3))) / 12e-3;
            let miss = (dot(&gradient, &direction) - slope).abs();
            prop_assert!(miss <= 1e-7 * slope.abs() + 1e-10 * loss(0.0), "{miss} of {slope}");
        }
    }

    #[test]
    fn the_jacobian_gives_the_gradient_and_the_factored_kernel(case in any_case(all_activations())) {
        let (mut engine, weights) = case.engine::<f64>();
        let mut residuals = vec![0.0; engine.rows()];
        let mut transposed = Matrix::default();
        engine.jacobian(&weights, &mut residuals, &mut transposed);
        let by_jacobian = (0..weights.len())
            .map(|weight| 2.0 * dot(transposed.row(weight), &residuals) / case.points as f64);
        assert_close(&case.gradient::<f64>(), &by_jacobian.collect::<Vec<_>>(), 1e-12);

        let mut jacobian = Matrix::default();
        let mut kernel = Matrix::default();
        jacobian.assign(transposed.view().transposed());
        engine.kernel(&weights, &mut residuals, &mut kernel);
        let upper = || (0..residuals.len()).flat_map(|i| (i..residuals.len()).map(move |j| (i, j)));
        let found: Vec<f64> = upper().map(|(i, j)| kernel.row(i)[j]).collect();
        let expected: Vec<f64> = upper().map(|(i, j)| dot(jacobian.row(i), jacobian.row(j))).collect();
        assert_close(&found, &expected, 1e-12);
    }

    #[test]
    fn single_precision_follows_double(case in any_case(vec![Activation::Tanh])) {
        assert_close(&case.gradient::<f32>(), &case.gradient::<f64>(), 1e-4);
    }
}

/// With many threads each block goes through the layers alone, and with one, several go together.
#[test]
fn a_wide_gradient_has_the_same_bits_however_its_blocks_are_shared() {
    let each = [3, 4].map(|features| Architecture::new(features, &[130, 140], Activation::Tanh));
    for points in [3, 36, 47, 100] {
        let networks = Networks { each: each.to_vec().into(), fitted: 2 };
        let case = Case { equation: EQUATIONS[2], networks, points, seed: 0 };
        let gradients = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| [case.gradient::<f32>(), case.gradient::<f64>()])
        };
        assert!(gradients(1) == gradients(16), "{points} points");
    }
}

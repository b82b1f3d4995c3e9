//! The kernels' identities, and the host's kernels against the core's.

use std::array::from_fn;
use std::path::Path;

use hcpinn_algebra::statistics::spearman;
use hcpinn_algebra::{Matrix, View, dot, statistics};
use hcpinn_core::{Dual, Kernel, Number, Operator};
use hcpinn_model::{Architecture, Networks};
use hcpinn_problem::error::Source;
use hcpinn_problem::expr::{Derivative, Leaf};
use hcpinn_problem::ids::{EquationId, Id, NetworkId, UnknownId};
use hcpinn_problem::points::Points;
use hcpinn_problem::{ACTIVATIONS, Problem, sampling};
use hcpinn_solver::engine::{Engine, Plan};
use hcpinn_solver::stored::read_start;
use hcpinn_solver::train::Probe;
use hcpinn_solver::trial::Trial;
use hcpinn_testing::{assert_close, random_vector, seeded};
use proptest::prelude::*;

use super::*;

const PROBLEM: &str = "equation = 'u_t + u*u_x = (1 + x)*u_xx + 0.1*u^2*u_xt'
domain = { x = [0, 1], t = [0, 2] }
conditions = { boundary = 'u = 0', 't = 0' = 'u = sin(pi*x)' }
trial.b = 'c*t*sin(pi*x)'
parameters.c = 1
network.inputs = 'raw'";

#[derive(Clone, Debug)]
struct Case {
    networks: Networks,
    points: usize,
    seed: u64,
}

fn any_case() -> impl Strategy<Value = Case> {
    let plain = prop::collection::vec(1..12usize, 1..4).prop_map(|hidden| (hidden, None));
    let deep = (1..8usize, 1..4usize, 1..4usize)
        .prop_map(|(width, shortcuts, spacing)| (vec![width; shortcuts * spacing], Some(spacing)));
    let shape = (prop_oneof![2 => plain, 1 => deep], prop::sample::select(ACTIVATIONS));
    (shape, 1..70usize, 0..1000u64).prop_map(
        |(((hidden, spacing), (_, activation)), points, seed)| {
            let architecture =
                Architecture { spacing, ..Architecture::new(2, &hidden, activation) };
            Case { networks: Networks { each: vec![architecture].into(), fitted: 0 }, points, seed }
        },
    )
}

impl Case {
    fn with<R>(&self, setting: &str, work: impl FnOnce(Kernels) -> R) -> R {
        let (problem, trial) = built(PROBLEM, &[setting.into()]);
        let weights = random_vector(self.networks.weight_count(), self.seed);
        let points = sampling::held_out(&problem.domain, self.points);
        work(Kernels {
            probe: Probe::new(&problem, &trial, &self.networks, &weights),
            points: &points,
        })
    }
}

fn flat(kernels: Kernels, kind: Kind) -> Vec<f64> {
    kernels.matrix(kind).unwrap().0.entries()
}

/// The linearised equation at a point.
fn operator<const D: usize>(probe: Probe, point: &[f64; D]) -> Operator<f64, D> {
    let graph = probe.problem.graph();
    let point = Points::new(D, point.to_vec());
    let by = |order| {
        probe.values(
            graph.partial(
                probe.problem.residuals[EquationId::FIRST],
                Leaf::Unknown(UnknownId::FIRST, order),
            ),
            &point,
        )[0]
    };
    Operator {
        value: by(Derivative::Value),
        gradient: from_fn(|i| by(Derivative::First(i))),
        hessian: from_fn(|i| from_fn(|j| if i <= j { by(Derivative::Second(i, j)) } else { 0.0 })),
    }
}

/// Kn, Kt and Kr as the core assembles them.
fn from_the_core<const D: usize>(Kernels { probe, points }: Kernels) -> [Vec<f64>; 3] {
    let program = probe.trial.program(probe.problem.graph(), UnknownId::FIRST);
    let network = probe.networks.each[NetworkId::FIRST].with_weights(probe.weights).unwrap();
    let core = hcpinn_core::Trial::new(program.tape().unwrap(), network).unwrap();
    let points: Vec<[f64; D]> = points.iter().map(|point| point.try_into().unwrap()).collect();
    let operators: Vec<_> = points.iter().map(|point| operator(probe, point)).collect();
    let mut scratch = vec![Dual::constant(0.0); core.kernel_scratch_len()];
    [Kernel::Network, Kernel::Trial, Kernel::Residual(&operators)].map(|kind| {
        let mut matrix = vec![0.0; points.len() * points.len()];
        core.kernel(kind, &points, &mut matrix, &mut scratch).unwrap();
        matrix
    })
}

/// The part of J that comes from the network's derivatives of one order, with a row for each point.
fn jacobian_part(Kernels { probe, points }: Kernels, order: usize) -> Matrix<f64> {
    let (problem, trial): (&Problem, &Trial) = (probe.problem, probe.trial);
    let graph = problem.graph();
    let residual = trial.residual(problem, EquationId::FIRST);
    let mut part = Matrix::zeros(points.count(), probe.weights.len());
    for leaf in graph.leaves(&[residual]) {
        if matches!(leaf, Leaf::Network(_, derivative) if derivative.axes().count() == order) {
            let seeds = probe.values(graph.partial(residual, leaf), points);
            let engine = Engine::new(
                probe.networks,
                Plan::for_training(graph, trial, graph.leaf(leaf)),
                points,
            );
            let mut transposed = Matrix::default();
            engine.jacobian(probe.weights, &mut seeds.clone(), &mut transposed);
            for (point, seed) in seeds.iter().enumerate() {
                let row = part.row_mut(point).iter_mut().enumerate();
                row.for_each(|(weight, entry)| *entry += seed * transposed.row(weight)[point]);
            }
        }
    }
    part
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_core_assembles_the_same_kernels(case in any_case()) {
        case.with("network.inputs=raw", |kernels| {
            for (kind, expected) in Kind::ALL.into_iter().zip(from_the_core::<2>(kernels)) {
                assert_close(&flat(kernels, kind), &expected, 1e-12);
            }
        });
    }

    #[test]
    fn kt_is_b_kn_b(case in any_case(), inputs in "raw|scaled") {
        case.with(&format!("network.inputs={inputs}"), |kernels| {
            let b: Vec<f64> = kernels.points.iter().map(|p| p[1] * libm::sin(std::f64::consts::PI * p[0])).collect();
            let kn = flat(kernels, Kind::Network).into_iter().enumerate();
            let expected: Vec<f64> = kn.map(|(i, entry)| b[i / b.len()] * entry * b[i % b.len()]).collect();
            assert_close(&flat(kernels, Kind::Trial), &expected, 1e-13);
        });
    }

    #[test]
    fn scaling_b_scales_kt_s_spectrum_by_the_square(case in any_case(), c in 0.01..100.0f64) {
        let spectrum = |c: f64| case.with(&format!("parameters.c={c}"), |kernels| kernels.spectrum(Kind::Trial).unwrap().values);
        assert_close(&spectrum(c), &Vec::from_iter(spectrum(1.0).iter().map(|value| c * c * value)), 1e-13);
    }

    #[test]
    fn the_nine_terms_sum_to_kr(case in any_case()) {
        case.with("network.inputs=scaled", |kernels| {
            let parts = [0, 1, 2].map(|order| jacobian_part(kernels, order));
            let size = case.points;
            let term = |pair: usize, i: usize, j: usize| dot(parts[pair / 3].row(i), parts[pair % 3].row(j));
            let sum: Vec<f64> = (0..size * size).map(|at| (0..9).map(|pair| term(pair, at / size, at % size)).sum()).collect();
            assert_close(&flat(kernels, Kind::Residual), &sum, 1e-12);

            let traces: Vec<f64> = (0..9).map(|pair| (0..size).map(|i| term(pair, i, i)).sum()).collect();
            let found = kernels.engine(Kind::Residual).unwrap().traces_by_order(kernels.probe.weights);
            assert_close(found.as_flattened(), &traces, 1e-12);
        });
    }
}

/// With one layer, Kd is ⟨x, x′⟩⟨Δ, Δ′⟩, and Δ is N's gradient less the inputs' own shortcut.
#[test]
fn kd_of_one_layer_comes_from_the_network_s_gradient() {
    let settings =
        ["network.hidden=[7]", "network.shortcuts=1", "network.spacing=1", "training.points=9"];
    let (problem, trial) = built(PROBLEM, &settings.map(String::from));
    let setup = hcpinn_solver::train::Setup::new(&problem, &trial, None, None);
    let network = setup.networks.each[NetworkId::FIRST].with_weights(&setup.weights).unwrap();
    let points = Vec::from_iter(setup.points.iter());
    let delta = |x: &[f64]| {
        let inputs = Dual::variables([x[0], x[1]]).into_iter();
        let output = network.forward(inputs, &mut [Dual::constant(0.0); 14]).unwrap()[0];
        output.gradient.map(|slope| slope - 1.0 / 3.0)
    };
    let expected = Matrix::from_fn(9, 9, |i, j| {
        dot(points[i], points[j]) * dot(&delta(points[i]), &delta(points[j]))
    });
    let probe = Probe::new(&problem, &trial, &setup.networks, &setup.weights);
    let found = depth::depth_kernel(probe, &setup.points).unwrap();
    assert_close(&found.entries(), &expected.entries(), 1e-13);
}

#[test]
fn a_system_s_kr_has_a_row_for_each_point_and_equation() {
    let text = "unknowns = ['u', 'v']\nequation = ['u_xx = u*v', 'v_x = sin(u_x)']\ndomain.x = [0, 1]\nconditions.'x = 0' = ['u_x = 1', 'v = 2']";
    let (problem, trial) = built(text, &["training.points=11".into(), "network.hidden=[5]".into()]);
    let setup = hcpinn_solver::train::Setup::new(&problem, &trial, None, None);
    let probe = Probe::new(&problem, &trial, &setup.networks, &setup.weights);
    let residuals = |weight: usize, step: f64| {
        let mut weights = setup.weights.clone();
        weights[weight] += step;
        Probe { weights: &weights, ..probe }.columns(&problem.residuals, &setup.points)
    };
    let mut jacobian = Matrix::zeros(22, setup.weights.len());
    for weight in 0..setup.weights.len() {
        let above = residuals(weight, 1e-5);
        let below = residuals(weight, -1e-5);
        for row in 0..22 {
            jacobian.row_mut(row)[weight] = (above[row % 2][row / 2] - below[row % 2][row / 2])
                / 2e-5
                / trial.units[EquationId::at(row % 2)];
        }
    }
    let expected = Matrix::from_fn(22, 22, |i, j| dot(jacobian.row(i), jacobian.row(j)));
    assert_close(
        &flat(Kernels { probe, points: &setup.points }, Kind::Residual),
        &expected.entries(),
        1e-8,
    );
}

#[test]
fn features_follow_their_definitions() {
    let text =
        "equation = 'u_xx = 1'\ndomain.x = [0, 4]\nconditions.'x = 0' = 'u = 0'\ntrial.b = 'x^3'";
    let (problem, trial) = built(text, &[]);
    let features = Features::of(
        &problem,
        &trial.parts[UnknownId::FIRST],
        &Points::new(1, vec![1.0, 3.0, 2.0]),
    );
    let expected = [882f64.sqrt(), 45.0, 104.0 / 216.0, 27.0, 18.0, 504f64.sqrt(), 18.0];
    assert_close(&features.numbers(), &expected, 1e-15);
}

#[test]
fn spearman_shares_ranks_between_ties() {
    // The ranks are 1, 2.5, 2.5, 4 and 1, 3, 2, 4.
    let pairs = [(1.0, 0.1), (5.0, 30.0), (5.0, 2.0), (f64::NAN, 0.0), (9.0, 400.0)];
    assert_close(&[spearman(pairs)], &[0.9f64.sqrt()], 1e-15);
    assert!(spearman([(1.0, 2.0), (1.0, 3.0)]).is_nan());
}

#[test]
fn alignment_of_linear_kernels_is_the_squared_correlation() {
    let kernel =
        |x: [f64; 3], shift: f64| Vec::from_iter((0..9).map(|at| x[at / 3] * x[at % 3] + shift));
    let a = kernel([1.0, 2.0, 3.0], 7.0);
    let b = kernel([10.0, 30.0, 20.0], 0.0);
    assert_close(&[alignment(View::new(&a, 3), View::new(&b, 3))], &[0.25], 1e-14);
}

#[test]
fn the_core_agrees_with_the_reference() {
    for name in ["line", "plate", "nonlinear"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/reference").join(name);
        let numbers = |file: &str| -> Vec<f64> {
            let text = std::fs::read_to_string(folder.join(file)).unwrap();
            text.lines()
                .flat_map(|line| line.split(','))
                .map(|cell| cell.parse().unwrap())
                .collect()
        };
        let (problem, mut trial) =
            built(&std::fs::read_to_string(folder.join("problem.toml")).unwrap(), &[]);
        let file = std::fs::read(folder.join("weights.safetensors")).unwrap();
        let (networks, weights) = read_start(&file, name, &problem, &mut trial).unwrap().unwrap();
        let table = std::fs::read_to_string(folder.join("points.csv")).unwrap();
        let cells = table.lines().skip(1).flat_map(|line| line.split(','));
        let points = Points::new(
            problem.domain.dimension(),
            cells.map(|cell| cell.parse().unwrap()).collect(),
        );
        let source =
            Kernels { probe: Probe::new(&problem, &trial, &networks, &weights), points: &points };
        let [kn, kt, mut kr] =
            if name == "line" { from_the_core::<1>(source) } else { from_the_core::<2>(source) };
        for (found, file) in [(&kn, "kn.csv"), (&kt, "kt.csv"), (&kr, "kr.csv")] {
            assert_close(found, &numbers(file), 1e-11);
        }
        let mut values = vec![0.0; source.points.count()];
        hcpinn_core::jacobi(&mut kr, &mut values, None, hcpinn_core::JACOBI_SWEEPS).unwrap();
        assert_close(&values, &numbers("kr_eigenvalues.csv"), 1e-11);
    }
}

#[test]
fn a_coin_s_shape_and_a_gaussian_s_quantile_match_their_closed_forms() {
    let shape = statistics::Normality::of(&[0.0, 0.0, 0.0, 1.0]);
    assert_close(&[shape.skew, shape.excess_kurtosis], &[2.0 / 3f64.sqrt(), -2.0 / 3.0], 1e-14);
    assert_close(&[statistics::normal_quantile(0.975)], &[1.959_963_984_540_054], 1e-10);
}

fn built(text: &str, overrides: &[String]) -> (Problem, Trial) {
    let problem = Problem::parse(&Source::new("test", text), overrides).unwrap();
    let trial = Trial::build(&problem).unwrap();
    (problem, trial)
}

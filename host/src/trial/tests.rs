//! Conditions hold for any weights, on any box, and A owes nothing to the data inside it.

use proptest::prelude::*;

use crate::engine::Architecture;
use crate::expr::Leaf;
use crate::problem::sampling;
use crate::testing::{assert_close, built, random_vector, seeded};
use crate::train::Probe;

/// What is set along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ends {
    Both,
    Low,
    High,
    ValueAndSlope,
    Free,
}

const FAMILIES: &[&str] = &["power", "sine", "rational", "exponential", "tanh"];

/// The low bound and the length of an axis, with its conditions.
fn any_axis() -> impl Strategy<Value = (f64, f64, Ends)> {
    use Ends::*;
    let ends = prop::sample::select(vec![Both, Both, Low, High, ValueAndSlope, Free]);
    (-3.0..3.0, -6..6, ends).prop_map(|(offset, decade, ends): (f64, i32, Ends)| {
        let length = 1.7 * libm::exp10(f64::from(decade));
        (offset * length, length, ends)
    })
}

/// A problem whose every condition takes its data from one smooth function.
fn problem_on(axes: &[(f64, f64, Ends)]) -> String {
    let (mut domain, mut conditions, mut phase) = (String::new(), String::new(), "1".to_owned());
    for (&(low, length, ends), name) in axes.iter().zip(["x", "y", "z", "t"]) {
        let high = low + length;
        domain += &format!("{name} = [{low:e}, {high:e}]\n");
        phase = format!("sin({phase}) + {name}/{length:e}");
        let (at_low, at_high) = (format!("'{name} = {low:e}'"), format!("'{name} = {high:e}'"));
        conditions += &match ends {
            Ends::Both => format!("{at_low} = 'u = g'\n{at_high} = '2*u - g = g'\n"),
            Ends::Low => format!("{at_low} = 'u = g'\n"),
            Ends::High => format!("{at_high} = 'g = u'\n"),
            Ends::ValueAndSlope => format!("{at_low} = ['u = g', 'u_{name} = diff(g, {name})']\n"),
            Ends::Free => String::new(),
        };
    }
    format!(
        "equation = 'laplacian(u) = u'\n[domain]\n{domain}[conditions]\n{conditions}\
         [parameters]\ng = '300 + 20*cos({phase})'\n"
    )
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn conditions_hold_to_rounding_for_random_weights(
        axes in prop::collection::vec(any_axis(), 1..=4),
        family in prop::option::of((prop::sample::select(FAMILIES), 1..4)),
        seed in 0..1000u64,
    ) {
        let family = family.filter(|_| axes.iter().any(|axis| axis.2 == Ends::Both));
        let choice = family.map(|(name, alpha)| format!("trial = {{ family = '{name}', alpha = {alpha} }}"));
        let (problem, trial) = built(&problem_on(&axes), choice.as_slice());
        let architecture = Architecture::new(axes.len(), &[9, 7], problem.network.activation);
        let weights = random_vector(architecture.weight_count(), seed);
        let (probe, graph) = (Probe::new(&problem, &trial, &architecture, &weights), problem.graph());

        for condition in &problem.conditions {
            let points = sampling::on_face(&problem.domain, condition.face);
            let found = probe.values(graph.leaf(Leaf::Unknown(condition.derivative)), &points);
            let allowed = 2e-14 * 300.0 / trial.stretch(condition.derivative);
            for (found, data) in found.into_iter().zip(graph.values(condition.data, &points)) {
                prop_assert!((found - data).abs() <= allowed, "{found} for {data}");
            }
        }
        let inside = sampling::held_out(&problem.domain, 8);
        prop_assert_ne!(probe.values(graph.unknown(), &inside), graph.values(trial.a, &inside));
    }
}

#[test]
fn a_takes_the_data_on_the_faces_only() {
    let text = "equation = 'u_xx = 0'\ndomain.x = [0, 2]\nconditions.boundary = 'u = x^5'";
    let (problem, trial) = built(text, &[]);
    assert_eq!(problem.graph().values(trial.a, &sampling::centre(&problem.domain)), [16.0]);
}

#[test]
fn each_family_is_its_formula() {
    let formulas = [
        "q^1.5",
        "sin(pi*s)^1.5",
        "q/(1 + 1.5*q)",
        "q*exp(-1.5*q)",
        "tanh(1.5*s)*tanh(1.5*(1 - s))",
    ];
    let text = "equation = 'u_xx = 1'\ndomain.x = [2, 6]\nconditions.boundary = 'u = 0'
        parameters = { s = '(x - 2)/4', q = 's*(1 - s)' }\nnetwork.inputs = 'raw'";
    let values = |choice: String| {
        let (problem, trial) = built(text, &[choice]);
        problem.graph().values(trial.b, &sampling::held_out(&problem.domain, 50))
    };
    for (family, formula) in FAMILIES.iter().zip(formulas) {
        let found = values(format!("trial = {{ family = '{family}', alpha = 1.5 }}"));
        assert_close(&found, &values(format!("trial.b = '{formula}'")), 1e-14);
    }
}

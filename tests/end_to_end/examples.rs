//! Each example meets its target with no flags.

use crate::support::{Scratch, Table, assert_warns, example, number, path, relative_error};

/// The name, the relative L2 error to reach, and the iterations allowed: a slower algorithm fails
/// here without a clock.
type Target = (&'static str, f64, f64);

const ON_A_BOX: &[Target] = &[
    ("catenary", 1e-12, 50.0),
    ("convection2d", 1e-11, 50.0),
    ("diffusion1d", 1e-12, 100.0),
    ("diffusion2d", 1e-11, 60.0),
    ("diffusion3d", 1e-6, 130.0),
    ("heat", 1e-10, 80.0),
    ("microwire", 1e-12, 50.0),
    ("poisson1d", 1e-12, 90.0),
    ("fin", 1e-9, 80.0),
    ("heat_convective", 1e-9, 100.0),
    ("heat_insulated", 1e-9, 90.0),
    ("plate_mixed", 1e-8, 110.0),
    ("ring", 1e-6, 100.0),
    ("wave", 1e-9, 110.0),
];
const HARDER: &[Target] = &[
    ("annulus", 1e-6, 250.0),
    ("heat_quench", 1e-3, 150.0),
    ("oscillator", 1e-6, 700.0),
    ("predator_prey", 1e-6, 400.0),
    ("sphere", 1e-6, 60.0),
];
const SLOW: &[Target] =
    &[("burgers", 1e-5, 500.0), ("kovasznay", 1e-6, 150.0), ("l_shape", 1e-2, 700.0)];

/// Returns the iterations that it took.
fn meet(name: &str, target: f64, seed: u64) -> f64 {
    let scratch = Scratch::new();
    let answer = path(&format!("tests/reference/answers/{name}.csv"));
    let summary = scratch.solve(&example(name), &[&format!("training.seed={seed}")]);
    let error = summary["relative_l2_error"].as_f64().unwrap_or_else(|| {
        let found = scratch.eval(["--at", &answer], &[]);
        let expected = Table::read(&answer);
        expected.0[0]
            .iter()
            .map(|column| relative_error(&found.numbers(column), &expected.numbers(column)))
            .fold(0.0, f64::max)
    });
    assert!(error < target, "{name}, seed {seed}: {error}, {summary:#}");
    assert!(
        summary["verdict"] == "converged" || (target > 1e-3 && summary["verdict"] == "approximate"),
        "{name}: {summary:#}"
    );
    assert!(number(&summary["condition_error"]) < 1e-12, "{name}: {summary:#}");
    match name {
        "heat_quench" => assert_warns(&summary, "disagree at the corner x = 1, t = 0"),
        _ => assert_eq!(summary["warnings"].as_array().unwrap().len(), 0, "{name}: {summary:#}"),
    }
    number(&summary["iterations"])
}

fn meet_all(targets: &[Target]) {
    for &(name, target, allowed) in targets {
        let iterations = meet(name, target, 0);
        assert!(iterations <= allowed, "{name}: {iterations} iterations");
    }
}

#[test]
fn every_example_has_a_target() {
    let names =
        [ON_A_BOX, HARDER, SLOW].concat().into_iter().map(|target| format!("{}.toml", target.0));
    // The inverse problem has tests of its own.
    let mut files =
        Vec::from_iter(names.chain(["diffusivity.csv".into(), "diffusivity.toml".into()]));
    files.sort();
    assert_eq!(Scratch::new().list(&path("examples")), files);
}

#[test]
fn the_examples_on_a_box_meet_their_targets() {
    meet_all(ON_A_BOX);
}

#[test]
fn the_harder_examples_meet_their_targets() {
    meet_all(HARDER);
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn the_slow_examples_and_other_seeds_meet_their_targets() {
    meet_all(SLOW);
    for (&(name, target, _), seed) in
        ON_A_BOX.iter().flat_map(|target| (1..=4).map(move |seed| (target, seed)))
    {
        meet(name, target, seed);
    }
}

#[test]
fn units_need_no_rescaling() {
    let scratch = Scratch::new();
    scratch.write(
        "bar.toml",
        "equation = 'u_t = D*u_xx'
         exact = 'U*(3 + exp(-D*(pi/L)^2*t)*sin(pi*(x - L)/L))'
         domain = { x = ['L', '2*L'], t = [0, '0.2*L^2/D'] }
         conditions = { boundary = 'u = 3*U', 't = 0' = 'u = U*(3 + sin(pi*(x - L)/L))' }
         parameters = { L = 1, D = 1, U = 1 }",
    );
    for units in ["parameters={L=3e-9,D=1e-19,U=1e24}", "parameters={L=6e8,D=50,U=1e-30}"] {
        let summary = scratch.solve("bar.toml", &[units]);
        assert_eq!(summary["verdict"], "converged", "{summary:#}");
        assert!(number(&summary["relative_l2_error"]) < 1e-11, "{summary:#}");
    }
}

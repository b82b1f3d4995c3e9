//! Each example meets its target with no flags.

use crate::support::{Scratch, example, number};

/// The name, the relative L2 error to reach, and the iterations allowed: a slower algorithm fails
/// here without a clock.
const TARGETS: &[(&str, f64, f64)] = &[
    ("catenary", 1e-12, 50.0),
    ("convection2d", 1e-11, 50.0),
    ("diffusion1d", 1e-12, 100.0),
    ("diffusion2d", 1e-11, 60.0),
    ("diffusion3d", 1e-6, 130.0),
    ("heat", 1e-10, 80.0),
    ("microwire", 1e-12, 50.0),
    ("poisson1d", 1e-12, 90.0),
];

#[test]
fn every_example_meets_its_target() {
    let files = TARGETS.iter().map(|target| format!("{}.toml", target.0));
    assert_eq!(Scratch::new().list(&crate::support::path("examples")), Vec::from_iter(files));
    for &(name, target, iterations) in TARGETS {
        let summary = Scratch::new().solve(&example(name), &[]);
        assert_eq!(summary["verdict"], "converged", "{name}: {summary:#}");
        assert!(number(&summary["relative_l2_error"]) < target, "{name}: {summary:#}");
        assert!(number(&summary["iterations"]) <= iterations, "{name}: {summary:#}");
        assert!(number(&summary["condition_error"]) < 1e-12, "{name}: {summary:#}");
        assert_eq!(summary["warnings"].as_array().unwrap().len(), 0, "{name}: {summary:#}");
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

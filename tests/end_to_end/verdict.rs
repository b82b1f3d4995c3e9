//! The verdict never promises more than is true.

use crate::support::{Scratch, assert_warns, example, number};

#[test]
fn a_run_cut_short_is_never_overrated_and_its_estimate_is_near_its_error() {
    let mut verdicts = std::collections::BTreeSet::new();
    let mut ratios = Vec::new();
    let names = [
        "annulus",
        "catenary",
        "convection2d",
        "diffusion1d",
        "fin",
        "heat_convective",
        "kovasznay",
        "oscillator",
        "plate_mixed",
        "ring",
        "sphere",
        "wave",
    ];
    for (name, steps) in names.into_iter().flat_map(|name| [1, 4, 12].map(|steps| (name, steps))) {
        let stages = format!("training.stages=[{{optimizer='lm',steps={steps}}}]");
        let summary = Scratch::new().solve(&example(name), &[&stages]);
        let verdict = summary["verdict"].as_str().unwrap().to_owned();
        let error = number(&summary["relative_l2_error"]);
        let promise = match verdict.as_str() {
            "converged" => 1e-4,
            "approximate" => 5e-2,
            _ => f64::INFINITY,
        };
        assert!(error < promise, "{name}: {summary:#}");
        verdicts.insert(verdict);
        ratios.push(number(&summary["estimated_error"]) / error);
    }
    assert_eq!(verdicts.len(), 3);
    let close = ratios.iter().filter(|ratio| (1.0 / 30.0..30.0).contains(*ratio)).count();
    assert!(10 * close >= 9 * ratios.len(), "{ratios:?}");
}

#[test]
fn a_tiny_loss_on_too_few_points_is_not_believed() {
    let summary = Scratch::new().solve(&example("diffusion1d"), &["training.points=4"]);
    assert!(number(&summary["relative_l2_error"]) > 5e-2);
    assert_eq!(summary["verdict"], "failed");
    assert!(summary["advice"].as_str().unwrap().contains("training.points"));
}

#[test]
fn a_false_minimum_fails_with_advice_that_leads_past_it() {
    let text = "equation = 'u_xx + exp(u)/3 = diff(diff(g, x), x) + exp(g)/3'
        exact = 'g'
        parameters.g = 'x^2 + exp(-x)*sin(5*x)'
        domain.x = [-1, 1.2]
        conditions = { 'x = -1' = 'u = g', 'x = 1.2' = 'u_x + 3*u = diff(g, x) + 3*g' }";
    let scratch = Scratch::new();
    let summary = scratch.solve_text(text, &[]);
    assert_eq!(summary["verdict"], "failed");
    assert!(summary["advice"].as_str().unwrap().contains("`a` under [trial]"));
    let summary = scratch.solve_text(text, &["trial.a='g + (x + 1)*(x - 1.2)^2/2'"]);
    assert!(number(&summary["relative_l2_error"]) < 1e-6);
}

#[test]
fn too_few_conditions_are_warned_of() {
    let cases = [
        ("u_xx = 1", "x = [0, 1]", "'x = 0' = 'u = 0'"),
        ("u_x = u", "x = [0, 1]", ""),
        ("u_tt + u = 0", "t = [0, 1]", "'t = 0' = 'u = 1'"),
        ("u_t = u_xx", "x = [0, 1], t = [0, 1]", "boundary = 'u = 0'"),
        ("laplacian(u) = 1", "x = [0, 1], y = [0, 1]", "'x = 0' = 'u = 0', 'x = 1' = 'u = 0'"),
        ("u_xx + pi^2*u = 0", "x = [0, 1]", "boundary = 'u = 0'"),
    ];
    for (equation, domain, conditions) in cases {
        let scratch = Scratch::new();
        let text = format!(
            "equation = '{equation}'\ndomain = {{{domain}}}\nconditions = {{{conditions}}}"
        );
        scratch.write("p.toml", text);
        scratch.run(&["solve", "p.toml"]).exits(1).says("fix the solution");
    }
}

#[test]
fn exact_has_no_part_in_the_verdict() {
    let [with, without] = ["exact=1 - x", "exact={}"]
        .map(|exact| Scratch::new().solve(&example("catenary"), &[exact]));
    assert!(with["relative_l2_error"].is_number() && without["relative_l2_error"].is_null());
    ["verdict", "estimated_error", "iterations"]
        .iter()
        .for_each(|&key| assert_eq!(with[key], without[key]));
}

#[test]
fn a_nan_names_the_term_and_the_point() {
    let scratch = Scratch::new();
    let equation = "equation=u_xx = 2 + sqrt(u - 1)";
    let finished = scratch.run(&["solve", &example("poisson1d"), "--set", equation]);
    finished.exits(1).says("`sqrt(u - 1)` is not a number (NaN) at x = ");
    assert_eq!(scratch.json("out/poisson1d-solve/summary.json")["verdict"], "failed");
}

#[test]
fn require_turns_an_approximate_verdict_into_a_failure() {
    let scratch = Scratch::new();
    let problem = example("poisson1d");
    let arguments = ["solve", &problem, "--set", "training.stages=[{optimizer='adam',steps=1000}]"];
    assert!(scratch.run(&arguments).exits(0).stdout.starts_with("approximate"));
    scratch.run(&[&arguments[..], &["--require", "converged"]].concat()).exits(1);
}

#[test]
fn a_border_that_lacks_a_condition_is_found() {
    let cases = [
        (
            "unknowns = ['u', 'v']\nequation = ['laplacian(u) = 0', 'laplacian(v) = u']",
            "['u = x', 'v = y']",
        ),
        ("equation = 'u_x + u_y = 0'", "'u = x - y'"),
    ];
    for (equations, values) in cases {
        let text = format!(
            "{equations}\ndomain = {{ x = [-1, 1], y = [-1, 1], inside = 'x^2 + y^2 > 0.1' }}\nconditions = {{ 'x = -1' = {values}, 'y = -1' = {values} }}"
        );
        assert_warns(
            &Scratch::new().solve_text(&text, &["training.stages=[]"]),
            "needs another on x^2 + y^2 = 0.1",
        );
    }
}

#[test]
fn what_hides_between_the_usual_points_is_not_believed() {
    let cases = ["equation = 'u_t = u_xx'\ndomain = { x = [0, 1], t = [0, 1] }
    conditions = { 'x = 0' = 'u_n = 500*max(0, sign(0.001 - abs(t - 0.5)))', 'x = 1' = 'u_n = 0', 't = 0' = 'u = 1' }",
"equation = 'u_x = 1'\ndomain = { x = [-2, 2], inside = 'x^2 < 1' }\nconditions.boundary = 'u = 0'"];
    for text in cases {
        assert_eq!(
            Scratch::new().solve_text(text, &["training.adapt=false"])["verdict"],
            "failed",
            "{text}"
        );
    }
}

//! `[outputs]`, with `at`, `integral` and `mean`; and `grad`, `div` and `dot`.

use std::f64::consts::PI;

use crate::hard::hard;
use crate::support::{Scratch, assert_close, assert_converged, assert_outputs, example, number};

#[test]
fn integrals_over_a_disc_its_border_and_curves_within_it() {
    let text = "equation = '-div(grad(u)) = 4'\nconditions.boundary = 'u_n + u = -2'
        domain = { x = [-1.3, 1.2], y = [-1.1, 1.4], inside = 'x^2 + y^2 < 1' }\n[outputs]
        average = 'mean(u)'\nflux = 'integral(dot(grad(u), n), x^2 + y^2 = 1)'\nhalf = 'integral(n_x, x^2 + y^2 = 1, x > 0)'
        ring = 'mean(u, x^2 + y^2 = 0.25)'\nchord = 'integral(u, y = 0)'\nline = 'at(integral(u, x, -1.3, 1.2), y = 0.6)'";
    let expected = [
        ("average", 0.5),
        ("flux", -4.0 * PI),
        ("half", 2.0),
        ("ring", 0.75),
        ("chord", 4.0 / 3.0),
        ("line", 2.048 / 3.0),
    ];
    assert_outputs(&Scratch::new().solve_text(text, &[]), &expected, 1e-8);
}

#[test]
fn integrals_over_a_polygon_and_its_edges() {
    let text = "equation = 'laplacian(u) = 0'\nconditions.boundary = 'u = x + 2*y'\ntraining.stages = []
        domain = { x = [0, 2], y = [0, 2], polygon = [[0, 0], [2, 0], [2, 1], [1, 1], [0, 2]] }\n[outputs]
        area = 'integral(1)'\nledge = 'integral(u*n_y, y = 1)'\nslope = 'integral(u, x + y = 2)'\nside = 'mean(u, x = 0)'";
    let summary = Scratch::new().solve_text(text, &[]);
    let found = ["area", "ledge", "slope", "side"].map(|name| number(&summary["outputs"][name]));
    assert_close(&found, &[2.5, 3.5, 3.5 * 2f64.sqrt(), 2.0], 1e-11);
}

#[test]
fn the_operators_and_the_measure_follow_the_geometry() {
    let scratch = Scratch::new();
    let text = "equation = '-div((1 + r)*grad(u)) = 6 + 8*r'\nexact = '1 - r^2'\nconditions.'r = 1' = 'u = 0'
        domain = { geometry = 'spherical', r = [0, 1] }
        outputs = { volume = 'integral(1)', heat = 'integral(-(1 + r)*u_n, r = 1)', energy = 'integral(abs(grad(u))^2)' }";
    let summary = scratch.solve_text(text, &[]);
    assert_converged(&summary, 1e-12);
    assert_outputs(
        &summary,
        &[("volume", 4.0 * PI / 3.0), ("heat", 16.0 * PI), ("energy", 3.2 * PI)],
        1e-9,
    );
    for (geometry, angles, point) in [
        ("cylindrical", "theta = [0, 1], z = [0, 1]", "z"),
        ("spherical", "theta = [0.5, 1], phi = [0, 1]", "phi"),
    ] {
        let text = format!("equation = 'u_r = 1'\nconditions.'r = 1' = 'u = 0'\ntraining.stages = []\ndomain = {{ geometry = '{geometry}', r = [1, 2], {angles} }}
            parameters.f = 'r^3*sin(2*theta)*exp({point})'");
        scratch.solve_text(&text, &[]);
        let at = |column| scratch.at(&format!("r=1.3,theta=0.7,{point}=0.2"), column);
        assert_close(
            &[at("div(grad(f))"), at("laplacian(f^2)")],
            &[at("laplacian(f)"), at("2*f*laplacian(f) + 2*dot(grad(f), grad(f))")],
            1e-13,
        );
    }
}

#[test]
fn an_output_over_a_ranged_model_is_a_column() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(example("fin_design")).unwrap()
        + "design = 'at(heat, m = 2, Bi = 1)'\n";
    let heat =
        |m: f64| m * (m * libm::sinh(m) + libm::cosh(m)) / (m * libm::cosh(m) + libm::sinh(m));
    let summary = scratch.solve_text(&text, &[]);
    assert_eq!(summary["outputs"].as_object().unwrap().len(), 1);
    assert_outputs(&summary, &[("design", heat(2.0))], 1e-8);
    let found = ["heat", "m^2*average + Bi*at(u, x = 1)", "diff(heat, m)"]
        .map(|column| scratch.at("x=0.3,m=3,Bi=1", column));
    assert_close(&found, &[heat(3.0), heat(3.0), (heat(3.0001) - heat(2.9999)) / 2e-4], 1e-8);
    assert_eq!(
        scratch.eval(["--grid", "m=3,x=1,Bi=2"], &["heat"]).numbers("m"),
        [0.5, 0.5, 2.25, 2.25, 4.0, 4.0]
    );
    assert!(scratch.text("out/report.html").contains("<h2>Outputs</h2>"));
}

#[test]
fn a_rough_model_s_outputs_are_within_their_errors_and_a_sweep_lists_them() {
    let scratch = Scratch::new();
    let text = "equation = 'u_xx = m^2*u'\ndomain.x = [0, 1]\nconditions = { 'x = 0' = 'u = 1', 'x = 1' = 'u_x = 0' }
        parameters.m = 9\noutputs = { heat = 'at(-u_x, x = 0)', average = 'mean(u)' }";
    let expected = [("heat", 9.0 * libm::tanh(9.0)), ("average", libm::tanh(9.0) / 9.0)];
    assert_outputs(
        &scratch.solve_text(text, &["training.stages=[{optimizer='lm',steps=25}]"]),
        &expected,
        0.1,
    );
    assert!(
        scratch
            .run(&["solve", "p.toml", "--out", "out"])
            .exits(0)
            .stdout
            .contains("heat = 8.99999972")
    );
    scratch.run(&["sweep", "p.toml", "--vary", "parameters.m=1,30", "--out", "sweep"]).exits(0);
    assert_close(
        &scratch.table("sweep/runs.csv").numbers("outputs.heat"),
        &[libm::tanh(1.0), 30.0],
        1e-10,
    );
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn a_clamped_plate_sags_as_published() {
    let summary = Scratch::new().solve(&hard("clamped_plate"), &[]);
    assert_outputs(
        &summary,
        &[("sag", 0.001_265_319_087_48), ("volume", 0.000_389_120_077_507)],
        1e-7,
    );
}

#[test]
fn a_near_miss_gets_the_right_spelling() {
    let scratch = Scratch::new();
    let cases = [
        ("where(x < 0.5, u, 0)", "`if(x < 0.5, a, b)`"),
        ("u(0.5)", "`at(u, x = ...)`"),
        ("grad(u)", "`div`, `dot` or `abs`"),
        ("div(u)", "this needs a vector"),
        ("dot(grad(u) + 1, grad(u))", "this needs a vector"),
        ("at(u, x = 2)", "x = 2 is outside [0, 1]"),
        ("at(u, 0.5)", "`at(EXPRESSION, x = 0)`"),
        ("integral(u, x)", "VARIABLE, FROM, TO"),
        ("integral(u, s, 0, 1)", "at(u, x = s)"),
        ("integral(u*n_x)", "only on a face or a border"),
        ("diff(integral(u, x, 0, x), x)", "Leibniz"),
        ("i*u", "complex = true"),
    ];
    for (output, words) in cases {
        let text = format!(
            "equation = 'u_xx = 1'\ndomain.x = [0, 1]\nconditions.boundary = 'u = 0'\noutputs.o = '{output}'"
        );
        scratch.refuses(&text, words);
    }
}

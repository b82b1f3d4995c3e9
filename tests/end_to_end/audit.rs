//! Problems on which two solutions can agree and both be wrong.

use std::f64::consts::PI;

use serde_json::Value as Json;

use crate::hard::{assert_fails, hard};
use crate::hybrid::{assert_published, part};
use crate::support::{Scratch, assert_converged, assert_outputs, assert_warns, number};

#[test]
fn a_narrow_feature_or_a_switch_in_the_unknown_is_not_stepped_over() {
    let scratch = Scratch::new();
    for (name, output, reference) in [
        ("melting_band", "end", 393.0),
        ("melting_table", "end", 393.0),
        ("late_switch", "end", 219.67),
        ("peaked_conductivity", "q", 100.0 + 10.0 * PI.sqrt()),
    ] {
        let summary = scratch.solve(&hard(name), &[]);
        assert_eq!(summary["verdict"], "converged", "{summary:#}");
        assert_eq!(summary["warnings"].to_string(), "[]");
        assert_outputs(&summary, &[(output, reference)], 1e-9);
    }
}

#[test]
fn a_steady_source_that_switches_on_the_unknown_does_so_at_the_right_place() {
    // u = x² up to x = 0.5, and goes straight on from there.
    let text = "equation = 'u_xx = if(u < 0.25, 2, 0)'\ndomain.x = [0, 1]
        conditions = { 'x = 0' = 'u = 0', 'x = 1' = 'u = 0.75' }\noutputs.q = 'at(u_x, x = 1)'";
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("q", 1.0)], 1e-7);
}

#[test]
fn an_integral_sees_a_narrow_band_of_the_unknown() {
    let text = "equation = 'u_xx = 0'\ndomain.x = [0, 1]\nconditions.boundary = 'u = x'
        outputs.band = 'integral(if(u > 0.3123 and u < 0.3124, 1, 0))'
        outputs.peak = 'integral(exp(-((u - 0.3123)/1e-5)^2))'";
    let summary = Scratch::new().solve_text(text, &[]);
    for (name, reference) in [("band", 1e-4), ("peak", 1e-5 * PI.sqrt())] {
        assert!((number(&summary["outputs"][name]) / reference - 1.0).abs() < 1e-9, "{summary:#}");
    }
}

#[test]
fn a_narrow_feature_along_a_range_gets_a_piece_of_its_own() {
    let scratch = Scratch::new();
    assert_eq!(scratch.solve(&hard("narrow_in_range"), &[])["verdict"], "converged");
    for (a, reference) in [(6.15, 1.375), (6.1, 0.125), (6.2, 0.125), (9.0, 0.125)] {
        assert!((scratch.at(&format!("x=0.5,a={a}"), "u") - reference).abs() < 1e-12, "{a}");
    }
    let peak = "equation = 'u_xx = -8*exp(-((a - 6.15)/0.002)^2) - 1'";
    let text =
        format!("{peak}\ndomain.x = [0, 1]\nconditions.boundary = 'u = 0'\nparameters.a = [0, 10]");
    assert_eq!(scratch.solve_text(&text, &[])["verdict"], "converged");
    assert!((scratch.at("x=0.5,a=6.15", "u") - 1.125).abs() < 1e-8);
    let slope = 2.0 / 0.002 * libm::exp(-1.0);
    assert!((scratch.at("x=0.5,a=6.148", "u_a") / slope - 1.0).abs() < 1e-6);
}

#[test]
fn one_network_fails_where_it_steps_over_a_feature() {
    let scratch = Scratch::new();
    let stages = "training.stages=[{optimizer='lm',steps=20}]";
    assert_fails(
        &scratch.solve(&hard("melting_table"), &[stages, "parameters.c.interpolation=cubic"]),
        "",
    );
    let text = "equation = 'u_xx = -1 - 1e3*exp(-((a - 6.15)/1e-6)^2)'\ndomain.x = [0, 1]
        conditions.boundary = 'u = 0'\nparameters.a = [0, 10]";
    assert_fails(&scratch.solve_text(text, &[stages]), "a = 6.15");
}

#[test]
fn fluxes_that_do_not_balance_the_sources_fail_and_those_that_do_converge() {
    let scratch = Scratch::new();
    assert_fails(&scratch.solve(&hard("no_balance"), &[]), "do not balance");
    let stages = "training.stages=[{optimizer='lm',steps=15}]";
    assert_fails(&scratch.solve(&hard("no_balance"), &[stages]), "do not balance");
    let line =
        "equation = 'u_xx = s + cos(pi*x)'\nexact = '300 - cos(pi*x)/pi^2'\ndomain.x = [0, 1]
        conditions = { boundary = 'u_n = 0', 'x = 0.5' = 'u = 300' }\nparameters.s = 1e-3";
    assert_fails(&scratch.solve_text(line, &[]), "do not balance");
    assert_converged(&scratch.solve_text(line, &["parameters.s=0"]), 1e-13);
    // The offset is half a million times the range.
    let faint = ["equation=40*diff((1.5 + sin(3*x))*u_x, x) = x^2 - 0.33"];
    assert_fails(&scratch.solve_text(line, &faint), "do not balance");
}

#[test]
fn a_free_function_is_found_though_the_solution_holds_none_of_it() {
    let scratch = Scratch::new();
    assert_fails(&scratch.solve(&hard("two_wells_free"), &[]), "not unique");
    assert_fails(&scratch.solve(&hard("deep_wells"), &[]), "rounding decides");
    let resonant = "equation = 'u_xx + (14*pi)^2*(u - x) = 0'\ndomain.x = [0, 1]\nconditions.boundary = 'u = x'";
    assert_fails(&scratch.solve_text(resonant, &[]), "not unique");
    assert_fails(&scratch.solve_text(resonant, &["network.hidden=[8]"]), "not unique");
    assert_converged(&scratch.solve(&hard("two_wells"), &[]), 1e-9);
}

#[test]
fn of_several_solutions_a_stable_one_is_given_unless_the_user_chooses() {
    let scratch = Scratch::new();
    let mid = |overrides: &[&str]| {
        let summary = scratch.solve(&hard("buckled_rod"), overrides);
        assert_eq!(summary["verdict"], "converged", "{summary:#}");
        (number(&summary["outputs"]["mid"]), summary)
    };
    let (found, summary) = mid(&[]);
    assert!((found - 1.748456).abs() < 1e-6, "{found}");
    assert_warns(&summary, "other solutions");
    assert!((mid(&["trial.a='-7*x*(1 - x)'"]).0 + 1.745742).abs() < 1e-6);
    let (found, summary) = mid(&["trial.a='0'"]);
    assert!((found + 0.0025).abs() < 1e-4, "{found}");
    assert_warns(&summary, "unstable");
    assert_warns(&mid(&["network.hidden=[12]"]).1, "unstable");
    let below_the_load = mid(&["equation='u_xx + 9*sin(u) + 0.01 = 0'"]).1;
    assert_eq!(below_the_load["warnings"].to_string(), "[]");
}

#[test]
fn an_offset_changes_neither_the_estimate_nor_the_tolerance() {
    let scratch = Scratch::new();
    let estimate = |offset: f64, overrides: &[&str]| {
        let text = format!(
            "equation = 'u_xx = 400*(u - {offset})'\ndomain.x = [0, 1]\nconditions.boundary = 'u = {offset} + 1'"
        );
        let summary = scratch.solve_text(&text, overrides);
        ["estimated_error", "holdout_residual"].map(|key| number(&summary[key]))
    };
    let few_steps = ["training.stages=[{optimizer='lm',steps=6}]"];
    for (plain, shifted) in estimate(0.0, &few_steps).into_iter().zip(estimate(1e4, &few_steps)) {
        assert!(shifted > plain / 30.0, "{shifted} against {plain}");
    }
}

#[test]
fn an_output_near_a_singular_corner_is_within_its_stated_error() {
    let flux = |t: f64| 1.0 / (PI * t).sqrt();
    let summary = Scratch::new().solve(&hard("early_flux"), &[]);
    assert_outputs(&summary, &[("early", flux(1e-6)), ("earlier", flux(1e-9))], 1e-4);
}

#[test]
fn an_output_with_no_value_to_converge_to_says_so() {
    let text = "equation = 'laplacian(u) = 0'\ndomain = { x = [0, 1], y = [0, 1] }\ntraining.tolerance = 1e-2
        conditions = { 'y = 0, x < 0.5' = 'u = 1', 'y = 1' = 'u = 0', boundary = 'u_n = 0' }
        outputs = { edge = 'at(u_y, x = 0.5, y = 0)', value = 'at(u, x = 0.5, y = 0)' }";
    let summary = Scratch::new().solve_text(text, &[]);
    assert!(summary["outputs"]["edge"].is_null(), "{summary:#}");
    assert_warns(&summary, "singular at x = 0.5, y = 0");
    assert_outputs(&summary, &[("value", 1.0)], 0.1);
}

#[test]
fn layers_and_borders_that_are_written_with_min_are_followed() {
    let scratch = Scratch::new();
    let summary = scratch.solve(&hard("wall_corner"), &[]);
    assert_eq!(summary["verdict"], "converged", "{summary:#}");
    let references = [("corner", "17.10579"), ("loss", "18.09624"), ("gain", "18.09624")];
    assert_published(&summary, &references, 1e-5);

    let mean = |shape: &str| {
        let text = format!(
            "equation = '-laplacian(u) = 1'\ndomain = {{ x = [0, 2], y = [0, 2], {shape} }}\ntraining.tolerance = 1e-2
            conditions = {{ 'x = 0' = 'u = 0', boundary = 'u_n + u = 0' }}\noutputs.m = 'mean(u)'"
        );
        number(&scratch.solve_text(&text, &[])["outputs"]["m"])
    };
    let polygon = mean("polygon = [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]");
    assert!((mean("inside = 'min(x, y) < 1'") / polygon - 1.0).abs() < 1e-5);
}

#[test]
fn a_side_of_a_shape_that_no_condition_can_stand_on_fails() {
    let text =
        "equation = 'laplacian(u) = 0'\ntraining.tolerance = 1e-2\nconditions.boundary = 'u = 1'
        domain = { x = [0, 1], y = [0, 1], inside = 'y < if(x < 0.45, 0.3, 0.9)' }";
    assert_fails(&Scratch::new().solve_text(text, &["training.effort=0.01"]), "");
}

#[test]
fn what_has_two_meanings_is_refused_with_a_fix_that_works() {
    let scratch = Scratch::new();
    let wall = |equation: &str| {
        format!(
            "equation = '{equation}'\ndomain.x = [0, 1]\nconditions.boundary = 'u = x'\nparameters.k = 'if(x < 0.5, 1, 3)'"
        )
    };
    for (fix, middle) in [("diff(k*u_x, x)", 0.75), ("(k*u_xx)/k = (0)/k", 0.5)] {
        scratch.refuses(&wall("k*u_xx = 0"), fix);
        scratch.solve_text(
            &wall(&if fix.contains('=') { fix.into() } else { format!("{fix} = 0") }),
            &[],
        );
        assert!((scratch.at("x=0.5", "u") - middle).abs() < 1e-12);
    }
    scratch.refuses(&wall("k*laplacian(u) = 0"), "div(k*grad(u))");
    let rod = "equation = 'laplacian(u) = 1'\ndomain.r = [1, 2]\nconditions.boundary = 'u = 0'";
    scratch.refuses(rod, "whether `r` is a radius");
    assert_eq!(scratch.solve_text(rod, &["domain.geometry=cartesian"])["verdict"], "converged");
}

#[test]
fn the_advice_names_the_limit_or_the_switch_that_ended_a_run() {
    let scratch = Scratch::new();
    let ranged =
        "equation = 'u_t = a - u + if(u < 20, 30, 0)'\ndomain.t = [0, 10]\nparameters.a = [9, 10]
        conditions.'t = 0' = 'u = 10'";
    assert_fails(&scratch.solve_text(ranged, &[]), "stuck at a switch");
    for (problem, flag, advice) in [
        (hard("many_cycles"), "--effort=1e-5", "--effort 0.0001"),
        (hard("helmholtz"), "--effort=1e-3", "--effort 0.01"),
        (part("ripples3d"), "--max-memory=200M", "--max-memory 1G"),
    ] {
        let out = flag.trim_start_matches('-');
        let summary = scratch.run(&["solve", &problem, "--out", out, "--json", flag]).json();
        assert!(summary["advice"].to_string().contains(advice), "{summary:#}");
        scratch.run(&["verify", out]).exits(0);
    }
    scratch.run(&["solve", &hard("notch"), "--max-memory", "6"]).exits(2).says("such as 6G");
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn the_costly_problems_are_right_or_say_that_they_are_not() {
    let scratch = Scratch::new();
    let summary = scratch.solve(&hard("notch"), &[]);
    assert!(
        summary["outputs"]["notch"].is_null() && summary["outputs"]["near"].is_f64(),
        "{summary:#}"
    );
    assert_outputs(&scratch.solve(&hard("front_in_kelvin"), &[]), &[("o", 301.0)], 1e-3);
    let summary = scratch.solve(&hard("lost_shape"), &[]);
    if summary["verdict"] != "failed" {
        assert_outputs(&summary, &[("hot", 80.579), ("heat", 100.0)], 1e-2);
    }
}

#[test]
fn a_loose_tolerance_does_not_let_a_step_in_time_stand_still_where_a_capacity_rises() {
    let scratch = Scratch::new();
    scratch
        .write("law.csv", "u,law\n-20,1\n0.464048,1\n0.465,158.56302521008402\n0.465952,1\n20,1\n");
    let text = "equation = 'law(u)*u_t = f'\ndomain.t = [0, 1]\nparameters.law.table = 'law.csv'
        parameters.f = '(1 + 3.06*cos(t*3.06 + 4.21)*0.08) + if(t - 0.698 < 0, 0, 1)*2'
        conditions = { 't = 0' = 'u = -0.07011477763934411' }\ntraining.tolerance = 1e-3
        outputs.inner = 'at(u, t = 0.69)'";
    // The source's integral, less the 0.15 that the peak takes up.
    let truth = -0.07011477763934411 + 0.69 - 0.15
        + 0.08 * (libm::sin(0.69 * 3.06 + 4.21) - libm::sin(4.21));
    assert_outputs(&scratch.solve_text(text, &[]), &[("inner", truth)], 1e-2);
}

/// Two equal wells of this depth, of which only the right one is drawn towards the density `p`.
fn wells(depth: f64, equation: &str, domain: &str) -> String {
    format!(
        "equation = '{equation}'\nexact = 'p'\ndomain = {{ x = [-2, 2]{domain} }}\ntraining.tolerance = 1e-3
        conditions = {{ 'x = -2' = 'u_x + V*u = 0', 'x = 2' = 'u_x + V*u = 0'{walls} }}
        [parameters]\np = 'exp(-{depth}*(x^2 - 1)^2)'\nV = '4*{depth}*x*(x^2 - 1)'\nk = 'if(x > 0, 10*x^3, 0)'",
        walls = if domain.is_empty() { "" } else { ", boundary = 'u_n = 0'" }
    )
}

#[track_caller]
fn assert_within_its_estimate(summary: &Json) {
    assert_ne!(summary["verdict"], "failed", "{summary:#}");
    let [error, estimate] =
        ["relative_l2_error", "estimated_error"].map(|key| number(&summary[key]));
    assert!(error < 3.0 * estimate + 1e-12, "{summary:#}");
}

#[test]
fn a_loose_tolerance_does_not_leave_one_of_two_wells_empty() {
    let scratch = Scratch::new();
    let (linear, nonlinear) =
        ("diff(u_x + V*u, x) = k*(u - p)", "diff(u_x + V*u, x) = k*(u - p)*(1 + u/10)");
    for (depth, equation) in [(8.0, linear), (11.2, linear), (8.0, nonlinear), (18.0, nonlinear)] {
        assert_within_its_estimate(&scratch.solve_text(&wells(depth, equation, ""), &[]));
    }
    assert_fails(&scratch.solve_text(&wells(30.0, nonlinear, ""), &[]), "rounding decides");
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_loose_tolerance_does_not_leave_one_of_two_wells_empty_in_a_plane() {
    let scratch = Scratch::new();
    let solve = |depth: f64| {
        let text = wells(depth, "diff(u_x + V*u, x) + u_yy = k*(u - p)", ", y = [0, 1]");
        scratch.solve_text(&text, &[])
    };
    [11.2, 16.0].into_iter().for_each(|depth| assert_within_its_estimate(&solve(depth)));
    assert_fails(&solve(24.0), "high barrier");
}

#[test]
fn a_multiple_that_a_gentle_stream_leaves_free_is_found() {
    let text =
        "equation = 'div(grad(u) + (u - 1)*grad(V)) = 0'\ndomain = { x = [0, 1], y = [0, 1] }
        parameters.V = '6.18*(x^2 - 0.5)^2'\ntraining.tolerance = 1e-3
        conditions.boundary = 'dot(grad(u) + (u - 1)*grad(V), n) = 0'";
    assert_fails(&Scratch::new().solve_text(text, &[]), "not unique");
}

#[test]
fn the_rounding_of_an_offset_counts_as_a_latent_heat_multiplies_it() {
    let text = "equation = '(sin(3*s) + 1.5)*c*u_t*2.66e7/0.238 = (sin(3*s) + 1.5)*(1 + 0.3632*cos(4.54*s + 1.64))'
        parameters.c = 'if((u - 300)/0.238 < 0.431, 1, if((u - 300)/0.238 < 0.431204, 736, 1))'
        parameters.s = 't/2.66e7'\ndomain.t = [0, 2.66e7]\nconditions.'t = 0' = 'u = 300.0189944255003'
        outputs.rise = 'integral(u_t, t, 0, 2.66e7)'";
    let rise = 0.238 * (1.0 + 0.08 * (libm::sin(6.18) - libm::sin(1.64)) - 735.0 * 0.000204);
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("rise", rise)], 1e-5);
}

#[test]
fn the_rounding_of_an_event_counts_as_a_latent_heat_multiplies_it() {
    let text = "equation = 'c*u_t*0.01592356687898089 = 1 + 6.6*cos(t*6.6 + 5.53)*0.08'
        parameters.c = 'if((u - 300)/62.8 < 0.486, 1, if((u - 300)/62.8 < 0.48611699999999997, 1283.051282051282, 1))'
        domain.t = [0, 1]\nconditions.'t = 0' = 'u = 296.56375505777044'
        outputs.inner = 'at(u, t = 0.6937135697561508)'";
    let time = 0.6937135697561508;
    let heat = time + 0.08 * (libm::sin(6.6 * time + 5.53) - libm::sin(5.53));
    let inner = 296.56375505777044 + 62.8 * (heat - 0.15);
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("inner", inner)], 1e-8);
}

#[test]
fn an_error_within_a_peak_of_the_capacity_counts_as_it_will_be_beyond_it() {
    let scratch = Scratch::new();
    let assert_covered = |capacity: &str, area: f64, tolerance: &str| {
        let text = format!(
            "equation = '{capacity}*u_t = 1 + cos(4*t)/3'\ndomain.t = [0, 1]\nconditions = {{ 't = 0' = 'u = 0' }}
            training.tolerance = {tolerance}\noutputs.end = 'at(u, t = 1)'\nparameters.c.table = 'c.csv'"
        );
        let end = 1.0 + libm::sin(4.0) / 12.0 - area;
        assert_outputs(&scratch.solve_text(&text, &[]), &[("end", end)], 2e-2);
    };
    for (height, centre, width, tolerance) in [
        (186.0, 0.48, 8e-4, "1e-5"),
        (6349.0, 0.25, 5e-5, "1e-3"),
        (11390.0, 0.46, 3e-5, "1e-9"),
        (253069.0, 0.27, 1e-6, "1e-7"),
    ] {
        let (low, high): (f64, f64) = (centre - width, centre + width);
        scratch.write("c.csv", format!("u,c\n-9,1\n{low},1\n{centre},{height}\n{high},1\n9,1\n"));
        assert_covered("c(u)", (height - 1.0) * (high - low) / 2.0, tolerance);
    }
    assert_covered("(1 + 223520*exp(-((u - 0.27)/2e-7)^2))", 223520.0 * 2e-7 * PI.sqrt(), "1e-7");
}

#[test]
fn a_flux_that_is_lost_beside_a_row_of_a_table_counts_in_an_output() {
    let scratch = Scratch::new();
    scratch.write("k.csv", "u,k\n-9,1\n0.358,1\n0.36,61\n0.362,1\n9,1\n");
    let text =
        "equation = 'diff(k(u)*u_x, x) = 0'\ndomain.x = [0, 1]\nconditions.boundary = 'u = x'
        parameters.k.table = 'k.csv'\ntraining.tolerance = 1e-5\noutputs.q = 'at(u_x, x = 1)'";
    assert_outputs(&scratch.solve_text(text, &[]), &[("q", 1.12)], 2e-2);
}

#[test]
fn a_condition_is_not_built_in_from_beyond_a_curve_that_meets_its_face() {
    let scratch = Scratch::new();
    // A uniform field round a hole, and round a cylinder that conducts five times as well. A switch keeps that one on least squares.
    let hole = "equation = 'laplacian(u) = 0'\nexact = 'p'\nparameters.p = 'x + x/(x^2 + y^2)'
        domain = { x = [0, 2], y = [0, 2], inside = 'x^2 + y^2 > 1' }
        conditions = { 'x = 0' = 'u = 0', 'x = 2' = 'u = p', 'y = 2' = 'u = p', boundary = 'u_n = 0' }";
    let cylinder =
        "equation = 'div(k*grad(u)) = if(u > 100, 1, 0)'\nexact = 'if(x^2 + y^2 < 1, x/3, p)'
        parameters = { k = 'if(x^2 + y^2 < 1, 5, 1)', p = 'x - 2/3*x/(x^2 + y^2)' }
        domain = { x = [0, 2], y = [0, 2] }
        conditions = { 'x = 0' = 'u = 0', 'y = 0' = 'u_n = 0', boundary = 'u = p' }";
    for text in [hole, cylinder] {
        assert_converged(&scratch.solve_text(text, &["training.tolerance=1e-2"]), 2e-5);
    }
}

#[test]
fn a_beam_does_not_lose_its_shear_force_in_a_thin_tile() {
    let scratch = Scratch::new();
    let beam = |terms: &str| {
        let text = format!(
            "equation = 'u_xxxx + {terms} = diff(diff(diff(diff(p, x), x), x), x)'\nexact = 'p'\ndomain.x = [0, 1]
            conditions.boundary = ['u = p', 'u_x = diff(p, x)']
            parameters.p = 'x + 0.08*sin(6.9*x + 5.74) + 0.15*(tanh((x - 0.593)/0.023) + 1)'"
        );
        scratch.solve_text(&text, &[])
    };
    assert_fails(&beam("if(x > 0.4 and x < 0.40001, u - p, 0)"), "two switches");
    assert_within_its_estimate(&beam("10*(max(u, 0.52) - max(p, 0.52))"));
}

#[test]
fn what_newton_s_method_leaves_across_a_peak_of_the_conductivity_counts_in_an_output() {
    let text = "equation = 'v + 5*v^3 - div(k*grad(v)) = p + 5*p^3 - div(k_p*grad(p)) + 0.5'
        domain = { geometry = 'cylindrical', r = [0, 1] }
        conditions.'r = 1' = 'k*u_n/0.0178 + 3*v = 4.4597805851565635'
        outputs.inner = 'at(u - 300, r = 0.7171962818051818)'
        [parameters]\nv = '(u - 300)/0.0178'\np = 'r^2 + 0.08*sin(3.75*r^2 + 0.353)'
        k = '1 + 406.86748813540123*exp(-((v - 0.447)/0.000208)^2)'
        k_p = '1 + 406.86748813540123*exp(-((p - 0.447)/0.000208)^2)'";
    // From finite volumes for the integral of k, on 80,000 cells.
    assert_outputs(&Scratch::new().solve_text(text, &[]), &[("inner", 0.0112639103)], 1e-3);
}

#[test]
fn a_slope_in_a_thin_layer_far_from_the_origin_is_judged_by_its_own_tile() {
    let text = "equation = 'u + m*u_t = p + m*diff(p, t)'\ndomain.t = [2810, 2811]\nconditions.'t = 2810' = 'u = p'
        parameters = { m = [1, 3], p = 'cos(m) + 0.3*exp((t - 2811)/0.0002)' }
        outputs.slope = 'at(at(u_t, t = 2811), m = 1.7)'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_outputs(&summary, &[("slope", 1500.0)], 1e-5);
    assert!(number(&summary["output_errors"]["slope"]) > 5e-7, "{summary:#}");
}

#[test]
fn one_network_on_a_line_fails_where_the_fluxes_do_not_balance_the_sources() {
    let text = "equation = 'u_xx = x^2 - 0.33'\ndomain.x = [0, 1]\ntraining.stages = [{ optimizer = 'lm', steps = 60 }]
        conditions = { boundary = 'u_n = 0', 'x = 0.5' = 'u = 0' }";
    assert_fails(&Scratch::new().solve_text(text, &[]), "do not balance");
    let balanced = Scratch::new().solve_text(&text.replace("0.33", "1/3"), &[]);
    assert_eq!(balanced["verdict"], "converged");
}

#[test]
fn a_temperature_in_kelvin_goes_through_a_latent_heat_and_back() {
    // The steps at its switches are too short to move it by more than its last bits.
    let text = "unknowns = ['u', 'w']\nequation = ['0.3*w + a*c*u_t/0.118 = 0.3*cos(3.34*t) + a*diff(heat, t)',
            'w + w_t = cos(3.34*t) - 3.34*sin(3.34*t)']
        domain.t = [0, 1]\nconditions.'t = 0' = ['u = 300 + 0.118*0.08*sin(0.946)', 'w = 1']
        outputs.last = 'at(u, t = 1)'\n[parameters]\na = 'if(t < 0.396, 1, 0.255)'
        c = 'if((u - 300)/0.118 < 0.481, 1, if((u - 300)/0.118 < 0.481436, 345, 1))'
        s = 'if(t < 0.396, t, 0.396 + (t - 0.396)/0.255)/2.764627450980392'
        heat = 's + 0.08*sin(7.07*s + 0.946) + 0.3*exp(-((s - CENTRE)/0.0094187)^2)'";
    let last = 300.0 + 0.118 * (1.0 + 0.08 * libm::sin(8.016) - 344.0 * 0.000436);
    for centre in ["0.3716133", "0.375"] {
        let summary = Scratch::new().solve_text(&text.replace("CENTRE", centre), &[]);
        assert_outputs(&summary, &[("last", last)], 1e-6);
    }
}

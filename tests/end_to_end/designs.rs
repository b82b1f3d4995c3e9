//! Dimensions as ranges and as fitted parameters, and many ranges: each design is a problem of its own.

use std::f64::consts::PI;

use hcpinn_algebra::random::Random;
use libm::{cosh, log, sinh};

use crate::export::MODEL;
use crate::rows::csv;
use crate::support::{
    Scratch, Table, assert_close, assert_outputs, assert_warns, example, number, path,
};

fn reference(name: &str) -> String {
    path(&format!("tests/reference/{name}"))
}

fn column(scratch: &Scratch, header: &str, rows: &[Vec<f64>], name: &str) -> Vec<f64> {
    scratch.write("at.csv", csv(header, rows));
    scratch.eval(["--at", "at.csv"], &[name]).numbers(name)
}

/// Two layers in series, whose interface is at `d`.
fn wall(parameters: &str, outputs: &str) -> String {
    format!(
        "equation = 'diff(k*u_x, x) = 0'\ndomain.x = [0, 1]\nconditions = {{ 'x = 0' = 'u = 0', 'x = 1' = 'u = 1' }}
        [parameters]\nk = 'if(x < d, 1, 5)'\n{parameters}\n[outputs]\nflux = 'at(k*u_x, x = 0)'\n{outputs}"
    )
}

#[test]
fn a_sleeve_s_radius_is_a_range_with_a_worst_value() {
    let scratch = Scratch::new();
    let summary = scratch.solve(&example("lagged_wire"), &[]);
    assert_eq!(summary["verdict"], "converged");
    let resistance = |from: f64, radius: f64, h: f64| log(radius / from) + 0.16 / (h * radius);
    let rows =
        [[0.002, 0.003, 5.0], [0.01, 0.05, 25.0], [0.0041, 0.0173, 11.0], [0.0173, 0.0173, 11.0]]
            .map(Vec::from);
    let fields = rows
        .iter()
        .map(|it| 20.0 + 60.0 * resistance(it[0], it[1], it[2]) / resistance(0.002, it[1], it[2]));
    assert_close(&column(&scratch, "r,R,h", &rows, "T"), &Vec::from_iter(fields), 1e-10);
    assert!(column(&scratch, "r,R,h", &[vec![0.02, 0.01, 9.0]], "T")[0].is_nan());

    let designs = rows.map(|row| row[1..].to_vec());
    for (found, design) in column(&scratch, "R,h", &designs, "loss").into_iter().zip(&designs) {
        let error = (found - 120.0 * PI * 0.16 / resistance(0.002, design[0], design[1])).abs();
        assert!(
            error <= number(&summary["output_errors"]["loss"]) && error < 1e-7 * found,
            "{error}"
        );
    }
    let films = [5.0, 13.3, 25.0].map(|h| vec![h]);
    assert_close(
        &column(&scratch, "h", &films, "worst_radius"),
        &films.clone().map(|h| 0.16 / h[0]),
        1e-5,
    );
    let safe = column(&scratch, "h", &films[1..], "safe_radius");
    let skins = safe.iter().zip(&films[1..]).map(|(&radius, h)| {
        20.0 + 60.0 * resistance(radius, radius, h[0]) / resistance(0.002, radius, h[0])
    });
    assert_close(&Vec::from_iter(skins), &[45.0; 2], 1e-7);
    assert!(scratch.text("out/report.html").contains("loss against h"));

    scratch
        .run(&[
            "export",
            MODEL,
            "--to",
            "c",
            "--output",
            "worst_radius",
            "--smallest",
            "--max-error",
            "1e-3",
            "--out",
            "c",
        ])
        .exits(0);
    scratch.run(&["export", MODEL, "--to", "c"]).exits(2).says("`export --output` take an output");
    scratch.run(&["kernel", MODEL]).exits(2).says("holds no field");
}

#[test]
fn an_interface_moves_and_an_optimum_on_an_end_says_so() {
    let scratch = Scratch::new();
    let summary = scratch.solve_text(&wall("d = [0.2, 0.8]", "best = 'argmax(flux, d)'\nhalf = 'when(flux < 2, d)'\nthere = 'at(u, x = 0.1, d = 0.3)'"), &[]);
    assert_outputs(&summary, &[("best", 0.2), ("half", 0.375), ("there", 0.1 / 0.44)], 1e-6);
    assert_warns(&summary, "the optimum in `best` lies on the end of its range, at d = 0.2");
}

#[test]
fn an_ordinary_range_s_outputs_need_no_coordinates_and_warn_at_an_end() {
    let scratch = Scratch::new();
    let text = "equation = 'u_xx = -q'\ndomain.x = [0, 1]\nconditions.boundary = 'u = 0'\nparameters.q = [1, 3]
        outputs = { peak = 'at(u, x = 0.5)', best = 'argmax(peak, q)' }";
    for overrides in [&["network.hidden=[8]"][..], &["training.tolerance=1e-10"]] {
        assert_warns(&scratch.solve_text(text, overrides), "at q = 3");
    }
    assert_close(&column(&scratch, "q", &[vec![2.0]], "peak"), &[0.25], 1e-9);
}

#[test]
fn a_range_in_which_the_shape_vanishes_is_refused_at_that_value() {
    let scratch = Scratch::new();
    let wire = std::fs::read_to_string(example("lagged_wire")).unwrap();
    scratch.refuses(&wire.replace("R = [0.003", "R = [0.001"), "past about R = 0.002,");
    scratch.refuses(&wall("d = [0.2, 0.8]", "top = 'maximum(u, d)'"), "say where and when");
}

#[test]
fn a_signal_beside_a_ranged_dimension_is_refused_for_that() {
    let text = "equation = 'u_t = u_xx + p'\ndomain = { x = [0, 'L'], t = [0, 1] }\noutputs.m = 'mean(u)'
        conditions = { boundary = 'u = 0', 't = 0' = 'u = 0' }\nparameters = { L = [1, 2], p.signal = [0, 1] }";
    Scratch::new().refuses(text, "signals cannot go with `L`");
}

#[test]
fn a_sweep_of_a_family_lists_the_span_of_each_output() {
    let scratch = Scratch::new();
    scratch.write("wall.toml", wall("d = [0.25, 0.75]\nunused = 0", "twice = '2*flux + unused'"));
    scratch
        .run(&["sweep", "wall.toml", "--vary", "parameters.unused=0,1", "--out", "swept"])
        .exits(0);
    let runs = scratch.table("swept/runs.csv");
    assert_close(&runs.numbers("outputs.twice.least"), &[2.5, 3.5], 1e-4);
    assert_close(&runs.numbers("outputs.twice.largest"), &[5.0, 6.0], 1e-4);
}

/// Two slabs with a contact between them, on hybrid elements that the designs share.
fn slabs(conductivity: &str, source: &str, rest: &str) -> String {
    format!(
        "equation = 'div(k*grad(u)) + {source} = 0'\ndomain = {{ x = [0, 'L'], y = [0, 1] }}
        regions = {{ a = {{ inside = 'x < 0.5', k = '{conductivity}' }}, b = {{ inside = 'x > 0.5', k = 1 }} }}
        {rest}\n'a | b' = '-k*u_n = jump(u)/0.1'\n'x = L' = 'u = 0'\nboundary = 'u_n = 0'"
    )
}

#[test]
fn a_table_that_only_the_last_design_runs_past_fails_the_family() {
    let scratch = Scratch::new();
    scratch.write("k.csv", "u,k\n0,2\n101,2.1\n");
    let rest = "parameters = { L = [1, 2], measured.table = 'k.csv' }\noutputs.top = 'at(u, x = 0, y = 0)'\n[conditions]";
    // At L = 2 the hottest place is just past the table's end, and at L = 1.99 within it.
    let summary =
        scratch.solve_text(&slabs("measured(u)", "51.1", rest), &["training.tolerance=1e-5"]);
    assert_eq!(summary["verdict"], "failed", "{summary:#}");
    assert!(
        summary["advice"].as_str().unwrap().contains("end the ranges before L = 1.99"),
        "{summary:#}"
    );
}

#[test]
fn an_output_far_smaller_than_its_field_is_resolved_and_a_zero_stays_zero() {
    let rest = "parameters.L = [1, 2]\ntraining.tolerance = 1e-3
        outputs = { ripple = 'at(u, x = 0, y = 0) - at(u, x = 0, y = 1)', zero = 'at(u_y, x = 0.2, y = 0)' }
        [conditions]\n'x = 0' = 'u_n = 50 + 0.01*L*cos(3*pi*y)'";
    let scratch = Scratch::new();
    let summary = scratch.solve_text(&slabs("1", "0", rest), &[]);
    assert_ne!(summary["verdict"], "failed", "{summary:#}");
    // It has died away before it reaches the contact, but for a part in 10,000.
    let expected = [1.0, 1.7].map(|length| 0.02 * length / (3.0 * PI));
    assert_close(&column(&scratch, "L", &[vec![1.0], vec![1.7]], "ripple"), &expected, 1e-3);
    assert!(number(&summary["output_errors"]["ripple"]) < 1e-4, "{summary:#}");
}

#[test]
fn an_output_at_one_design_has_no_value_where_the_family_has_none() {
    let outputs = "never = 'at(sqrt(-flux), d = 0.5)'";
    let summary = Scratch::new().solve_text(&wall("d = [0.25, 0.75]", outputs), &[]);
    assert!(summary["outputs"]["never"].is_null(), "{summary:#}");
    let text = "equation = 'u_xx = 1'\ndomain.x = [0, 'L']\nconditions.boundary = 'u_n = 0'
        parameters.L = [1, 2]\noutputs.level = 'at(mean(u), L = 1.5)'";
    assert_eq!(Scratch::new().solve_text(text, &[])["verdict"], "failed");
}

#[test]
fn a_narrow_peak_along_a_range_is_not_stepped_over() {
    let text =
        wall("d = [0.2, 0.8]", "").replace("'u = 1'", "'u = 1 + exp(-((d - 0.613)/0.0002)^2)'");
    let summary = Scratch::new().solve_text(&text, &[]);
    assert!(
        summary["verdict"] == "failed"
            && summary["advice"].as_str().unwrap().contains("narrow feature"),
        "{summary:#}"
    );
}

#[test]
fn a_kink_along_a_range_stays_within_the_stated_error() {
    let scratch = Scratch::new();
    let summary = scratch.solve_text(&wall("d = [0.2, 0.8]", "probe = 'at(u, x = 0.47)'"), &[]);
    let rows = Vec::from_iter((0..=600).map(|at| vec![0.2 + 0.001 * f64::from(at)]));
    let exact = |d: f64| (d.min(0.47) + (0.47 - d).max(0.0) / 5.0) / (d + (1.0 - d) / 5.0);
    let error = column(&scratch, "d", &rows[..600], "probe")
        .into_iter()
        .zip(&rows)
        .map(|(found, d)| (found - exact(d[0])).abs())
        .fold(0.0, f64::max);
    assert!(
        summary["verdict"] != "converged" && error <= number(&summary["output_errors"]["probe"]),
        "{error}: {summary:#}"
    );
}

/// Made-up fins with up to twelve ranges, of which the length may be one.
#[test]
fn many_ranges_keep_their_stated_error() {
    for (seed, count) in [(0, 3), (1, 7), (2, 12)] {
        let (scratch, mut random) = (Scratch::new(), Random::new(seed));
        let ends = Vec::from_iter((0..count).map(|_| {
            [1.0 - 0.3 * random.within(1.0).abs(), 1.1 + random.within(1.0).abs() / count as f64]
        }));
        let names = Vec::from_iter((0..count).map(|at| format!("p{at}")));
        let ranges = String::from_iter(
            names.iter().zip(&ends).map(|(name, ends)| format!("{name} = {ends:?}\n")),
        );
        let (length, squared) = (if count == 7 { "1" } else { "p0" }, names[2..].join(" + "));
        let text = format!(
            "equation = 'u_xx = ({squared})/{count}*u'\ndomain.x = [0, '{length}']\noutputs.heat = 'at(-u_x, x = 0)'\ntraining.tolerance = 1e-3
            conditions = {{ 'x = 0' = 'u = 1', 'x = {length}' = 'u_x + p0*p1*u = 0' }}\n[parameters]\n{ranges}"
        );
        let summary = scratch.solve_text(&text, &[]);
        assert!(number(&summary["estimated_error"]) < 1e-3, "{summary:#}");
        let rows = Vec::from_iter((0..300).map(|_| {
            Vec::from_iter(ends.iter().map(|&[low, high]| {
                (low + (high - low) * (0.5 + random.within(0.8))).clamp(low, high)
            }))
        }));
        for (found, row) in column(&scratch, &names.join(","), &rows, "heat").into_iter().zip(&rows)
        {
            let (m, film) = ((row[2..].iter().sum::<f64>() / count as f64).sqrt(), row[0] * row[1]);
            let along = m * if count == 7 { 1.0 } else { row[0] };
            let error = (found
                - m * (m * sinh(along) + film * cosh(along))
                    / (m * cosh(along) + film * sinh(along)))
            .abs();
            assert!(
                error <= number(&summary["output_errors"]["heat"]),
                "{count}: {error}, {summary:#}"
            );
        }
    }
}

#[test]
fn a_layer_s_thickness_is_fitted_to_data() {
    let (scratch, mut random) = (Scratch::new(), Random::new(0));
    let exact = |x: f64| (x.min(0.37) + (x - 0.37).max(0.0) / 5.0) / (0.37 + 0.63 / 5.0);
    let rows = Vec::from_iter(
        (1..40).map(|at| f64::from(at) / 40.0).map(|x| vec![x, exact(x) + 1e-3 * random.normal()]),
    );
    scratch.write("probes.csv", csv("x,u", &rows));
    let summary = scratch.solve_text(&wall("d = { guess = 0.6 }", ""), &["data=probes.csv"]);
    let [value, error] =
        ["value", "standard_error"].map(|key| number(&summary["fitted"]["d"][key]));
    assert!(
        summary["verdict"] == "converged" && (value - 0.37).abs() < 3.0 * error && error < 5e-4,
        "{summary:#}"
    );
    let flux = 1.0 / (0.37 + 0.63 / 5.0);
    assert!(
        (number(&summary["outputs"]["flux"]) - flux).abs()
            < 3.0 * number(&summary["output_errors"]["flux"]),
        "{summary:#}"
    );
    assert_close(&[scratch.at("x=0.2", "u")], &[exact(0.2)], 2e-3);
}

#[test]
#[ignore = "takes half a minute; `tests/run --slow` runs it"]
fn a_hole_s_radius_and_a_fin_s_length_are_ranges() {
    let scratch = Scratch::new();
    assert_outputs(
        &scratch.solve(&reference("hard/cut_fin.toml"), &[]),
        &[("T10", 84.135_867)],
        1e-6,
    );
    assert_eq!(scratch.solve(&reference("hard/ranged_hole.toml"), &[])["verdict"], "converged");
    assert_close(
        &column(&scratch, "a", &[0.005, 0.0125, 0.02].map(|a| vec![a]), "flow"),
        &[38.741_500_2, 32.070_952_5, 19.179_980_2],
        5e-6,
    );
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn every_heat_sink_of_a_family_fits_in_two_kilobytes() {
    let (scratch, answer) = (Scratch::new(), reference("designs/sink_design.answer.csv"));
    scratch.solve(&reference("designs/sink_design.toml"), &[]);
    let found = scratch.eval(["--at", &answer], &["resistance"]).numbers("resistance");
    let ratios = found
        .iter()
        .zip(Table::read(&answer).numbers("resistance"))
        .map(|(found, expected)| found / expected);
    assert_close(&Vec::from_iter(ratios), &[1.0; 8], 1e-3);
    let flags = ["--output", "resistance", "--smallest", "--max-error", "1e-3", "--json"];
    let exported =
        scratch.run(&[&["export", MODEL, "--to", "c"], &flags[..]].concat()).exits(0).json();
    assert!(number(&exported["bytes"]["flash"]) < 2000.0, "{exported:#}");
}

#[test]
fn a_heater_that_passes_a_probe_in_few_designs_is_not_missed() {
    let text = "equation = 'u_xx = -q'\ndomain.x = [0, 1]\nconditions.boundary = 'u = 0'\nparameters = { q = 0, p = [0.1, 0.9] }
        regions.heater = { inside = 'p < x < p + 0.02', q = 50 }\ntraining.effort = 0.02\n";
    let scratch = Scratch::new();
    let summary = scratch.solve_text(
        &format!("{text}outputs.absorbed = 'at(u_x, x = 0.6) - at(u_x, x = 0.62) + 1'"),
        &[],
    );
    assert_eq!(summary["verdict"], "failed", "{summary:#}");
    assert_eq!(scratch.solve_text(text, &[])["verdict"], "converged");
    assert_close(&[scratch.at("x=0.4,p=0.49", "u")], &[0.2], 1e-9);
}

#[test]
fn a_narrow_switch_in_an_output_is_not_stepped_over() {
    let text = "equation = '-u_xx = 1'\ndomain.x = [0, 'L']\nconditions.boundary = 'u = 0'\nparameters.L = [1, 3]
        outputs.sag = 'maximum(u)*if(2.2 < L < 2.25, 2, 1)'";
    let summary = Scratch::new().solve_text(text, &[]);
    assert_eq!(summary["verdict"], "failed", "{summary:#}");
    assert!(summary["advice"].to_string().contains("has a switch"), "{summary:#}");
}

//! Each example, with no flags, gives the figures in its row of the gallery.

use std::{env, fs};

use serde_json::Value as Json;

use crate::renew::assert_current;
use crate::support::{
    Scratch, Table, assert_outputs, assert_warns, example, number, path, relative_error,
};
use crate::unknown_functions::{band, conductivity};

const GALLERY: &str = "docs/gallery.md";
/// How far the answer for `l_shape` may itself be from the exact solution.
const L_SHAPE_ANSWER_ERROR: f64 = 2e-4;
/// The first of J₀, of J₁ and of J₂, and the second of J₀.
const BESSEL_ZEROS: [f64; 6] = [
    2.404_825_557_695_773,
    3.831_705_970_207_512,
    3.831_705_970_207_512,
    5.135_622_301_840_683,
    5.135_622_301_840_683,
    5.520_078_110_286_311,
];
/// Each part's outputs, from NGSolve at two resolutions. Each is good to half a unit of its last digit.
const PARTS: [(&str, [(&str, &str); 2]); 4] = [
    ("roof", [("flow", "9.491448"), ("coldest", "16.76717")]),
    ("die_stack", [("hottest", "84.0475"), ("die_mean", "57.5939")]),
    ("iron_bar", [("flow", "0.539985"), ("warmest", "0.80413")]),
    ("heat_sink", [("hottest", "83.711"), ("resistance", "2.28900")]),
];
pub const COSTLY: [&str; 4] = ["iron_bar", "heat_sink", "logged_cell", "watched_cell"];
/// The smooth problems that one network solves when it is given a seed.
const FOR_OTHER_SEEDS: &str = "poisson1d diffusion1d diffusion2d diffusion3d convection2d catenary heat microwire heat_insulated heat_convective plate_mixed wave ring fin";

struct Row {
    name: String,
    /// The cells for the error, the estimate and the iterations. The last fails a slower
    /// algorithm without a clock.
    figures: String,
    line: String,
}

fn rows(page: &str) -> Vec<Row> {
    let row = |line: &str| {
        let cells = Vec::from_iter(line.split(" | "));
        let name = line.split('`').nth(1).unwrap().into();
        Row { name, figures: cells[2..5].join(" | "), line: line.into() }
    };
    page.lines().filter(|line| line.starts_with("| [`")).map(row).collect()
}

fn gallery() -> String {
    fs::read_to_string(path(GALLERY)).unwrap()
}

/// Solves an example, which must converge with its conditions met, and returns the summary.
fn solve(scratch: &Scratch, name: &str, overrides: &[&str]) -> Json {
    let summary = scratch.solve(&example(name), overrides);
    assert_eq!(summary["verdict"], "converged", "{name}: {summary:#}");
    let is_built_in = !["drum", "plate_with_hole"].contains(&name);
    assert!(!is_built_in || number(&summary["condition_error"]) < 1e-12, "{name}: {summary:#}");
    match name {
        "drum" => assert_warns(&summary, "x^2 + y^2 = 1 is imposed by least squares"),
        "heat_quench" => assert_warns(&summary, "disagree at the corner x = 1, t = 0"),
        _ => assert_eq!(summary["warnings"].as_array().unwrap().len(), 0, "{name}: {summary:#}"),
    }
    summary
}

/// Against `exact`, or else against the independent answer.
fn error(scratch: &Scratch, name: &str, summary: &Json) -> f64 {
    summary["relative_l2_error"].as_f64().unwrap_or_else(|| {
        let answer = path(&format!("tests/reference/answers/{name}.csv"));
        let log = path("examples/cell.csv");
        let points = if name == "cell" { ["--signals", &log] } else { ["--at", &answer] };
        let found = scratch.eval(points, &[]);
        let expected = Table::read(&answer);
        expected.0[0]
            .iter()
            .map(|column| relative_error(&found.numbers(column), &expected.numbers(column)))
            .fold(0.0, f64::max)
    })
}

/// The largest relative error, if it is a part. None can be shown to be under its reference's own.
fn error_of_outputs(name: &str, summary: &Json) -> Option<f64> {
    let (_, references) = PARTS.iter().find(|(part, _)| *part == name)?;
    let error = |&(output, text): &(&str, &str)| {
        let reference: f64 = text.parse().unwrap();
        let half_a_unit = libm::exp10(-(text.split_once('.').unwrap().1.len() as f64)) / 2.0;
        (number(&summary["outputs"][output]) - reference).abs().max(half_a_unit) / reference
    };
    references.iter().map(error).reduce(f64::max)
}

fn measure_figures(name: &str) -> String {
    let scratch = Scratch::new();
    let summary = solve(&scratch, name, &[]);
    let error = match name {
        "diffusivity" => {
            let k = &summary["fitted"]["k"];
            format!(
                "k = {:.4} ± {:.4}, for 0.23",
                number(&k["value"]),
                number(&k["standard_error"])
            )
        }
        "logged_cell" => {
            let [value, error] =
                ["value", "standard_error"].map(|key| number(&summary["fitted"]["blown"][key]));
            format!("blown = {value:.1} ± {error:.1}, for 70")
        }
        "watched_cell" => {
            let found = scratch
                .eval(["--signals", &path("examples/watched_cell.csv")], &[])
                .numbers("core");
            let expected =
                Table::read(path("tests/reference/answers/watched_cell.csv")).numbers("core");
            format!("core to {:.0e} after a minute", relative_error(&found[12..], &expected[12..]))
        }
        "hidden_conductivity" => {
            let [places, values, _] = band(&summary, "k", "x");
            format!(
                "k to {:.0e}",
                relative_error(&values, &Vec::from_iter(places.into_iter().map(conductivity)))
            )
        }
        "drum" => {
            let found =
                Vec::from_iter(summary["eigenvalues"].as_array().unwrap().iter().map(number));
            format!(
                "eigenvalues to {:.0e}",
                relative_error(&found, &BESSEL_ZEROS.map(|zero| zero * zero))
            )
        }
        "l_shape" => {
            assert!(error(&scratch, name, &summary) < L_SHAPE_ANSWER_ERROR, "{summary:#}");
            format!("within the answer's own {L_SHAPE_ANSWER_ERROR:.0e}")
        }
        _ => match error_of_outputs(name, &summary) {
            Some(error) => format!("outputs to {error:.0e}"),
            None => format!("{:.0e}", error(&scratch, name, &summary)),
        },
    };
    let published = [("shear", 0.332_057_336_215_196), ("concentration", 3.0)];
    assert_outputs(
        &summary,
        &Vec::from_iter(
            published.into_iter().filter(|(name, _)| !summary["outputs"][name].is_null()),
        ),
        1e-7,
    );
    format!("{error} | {:.0e} | {}", number(&summary["estimated_error"]), summary["iterations"])
}

#[test]
fn every_example_is_in_the_gallery() {
    let mut listed = Vec::from_iter(rows(&gallery()).into_iter().map(|row| row.name + ".toml"));
    listed.sort();
    let mut files = Scratch::new().list(&path("examples"));
    files.retain(|file| file.ends_with(".toml"));
    assert_eq!(listed, files);
}

/// A solve gives the same bits everywhere, so each figure holds to the digit that is printed.
fn assert_rows_are_current(is_chosen: impl Fn(&str) -> bool) {
    let mut page = gallery();
    for row in rows(&page).into_iter().filter(|row| is_chosen(&row.name)) {
        let line = row.line.replace(&row.figures, &measure_figures(&row.name));
        page = page.replace(&row.line, &line);
    }
    assert_current(GALLERY, page.as_bytes());
}

/// `tests/renew` writes the page once, so it measures every row here.
#[test]
fn the_examples_give_the_gallery_s_figures() {
    let is_renewing = env::var_os("HCPINN_RENEW").is_some();
    assert_rows_are_current(|name| is_renewing || !COSTLY.contains(&name));
}

#[test]
#[ignore = "takes half a minute; `tests/run --slow` runs it"]
fn the_costly_examples_give_the_gallery_s_figures() {
    assert_rows_are_current(|name| COSTLY.contains(&name));
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn other_seeds_come_near_the_first_seed_s_error() {
    for name in FOR_OTHER_SEEDS.split(' ') {
        let [first, mut errors @ ..] = [0, 1, 2, 3, 4].map(|seed| {
            let scratch = Scratch::new();
            let summary = solve(&scratch, name, &[&format!("training.seed={seed}")]);
            error(&scratch, name, &summary)
        });
        errors.sort_by(f64::total_cmp);
        assert!(errors[2] < 10.0 * first && errors[3] < 1e3 * first, "{name}: {errors:?}");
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

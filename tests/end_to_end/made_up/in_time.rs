//! Made-up evolutions with closed forms: fronts of each kind on a line, and layered parts in time. Each must be right, or `failed`.

use std::env;

use hcpinn_algebra::root_mean_square;

use super::draw::Draw;
use crate::support::{Scratch, number};

const KINDS: u64 = 7;

/// In `xi` and `tau`, which stand for the place and the time in any units. `w` does so for the unknown, with any offset.
fn evolution(seed: u64) -> String {
    let mut draw = Draw::new(seed);
    let [length, duration, unit] = [(); 3].map(|()| draw.magnitude(1e-3, 1e3));
    let offset = if draw.chance(0.5) { 0.0 } else { 300.0 * unit };
    let [a, b] = [draw.magnitude(0.3, 1.0), draw.magnitude(0.3, 0.9)];
    let held = String::from("boundary = 'u = U'");
    let (equation, exact, conditions) = match seed % KINDS {
        0 => (
            "D*diff(w, t) + L*diff(w^2/2, x) = 0",
            "if(xi < 0.2 + (a + a*b)/2*tau, a, a*b)",
            "'x = 0' = 'u = U'".into(),
        ),
        1 => (
            "D*diff(w, t) + L*diff(w*(1 - w), x) = 0",
            "min(max((1 - (xi - 0.5)/(tau + 1e-300))/2, 0.5 - a/4), 0.5 + b/4)",
            String::new(),
        ),
        2 => ("D*diff(w, t) = L^2*diff(w^2, x, 2)", "max(a/2*(0.1 + a*tau - xi), 0)", held),
        3 => ("D^2*diff(w, t, 2) = (a*L)^2*diff(w, x, 2)", "sin(7*b*max(a*tau - xi, 0))", held),
        4 => (
            "D*diff(w, t) + a*L*diff(w, x) = -b*w",
            "max(0.3 - abs(xi - a*tau - 0.1), 0)*exp(-b*tau)",
            "'x = 0' = 'u = U'".into(),
        ),
        5 => (
            "D*diff(w, t) = L^2*diff(if(w > 0, 1, b)*diff(w, x), x)",
            "exp(0.7*a*(0.2 + 0.7*a*tau - xi)/if(xi < 0.2 + 0.7*a*tau, 1, b)) - 1",
            held,
        ),
        _ => ("", "", String::new()),
    };
    let scales = format!(
        "[parameters]\nL = {length}\nD = {duration}\na = {a}\nb = {b}\nxi = 'x/L'\ntau = 't/D'\nw = '(u - {offset})/{unit}'\n"
    );
    let axes = [format!("x = [0, {length}]\n"), format!("t = [0, {duration}]\n")];
    let axes = if draw.chance(0.5) { axes.concat() } else { [&axes[1][..], &axes[0]].concat() };
    if equation.is_empty() {
        // Two layers with one diffusivity, so a wave along both is one along each.
        return format!(
            "equation = 'k*D*diff(w, t) = L^2*div(k*grad(w))/10'\nexact = 'U'\n{scales}\
             U = '{offset} + {unit}*cos(pi*xi)*exp(-pi^2*tau/10)'\n[domain]\n{axes}y = [0, {length}]\n\
             [regions]\nlow = {{ k = 1 }}\nhigh = {{ inside = 'y > b*L', k = {} }}\n\
             [conditions]\n't = 0' = 'u = U'\n'low | high' = '-k*u_n = jump(u)/(a*L)'\nboundary = 'u_n = 0'\n",
            draw.magnitude(1e-2, 1e2)
        );
    }
    let start = if equation.starts_with("D^2") { "['u = U', 'u_t = 0']" } else { "'u = U'" };
    format!(
        "equation = '{equation}'\nexact = 'U'\n{scales}U = '{offset} + {unit}*({exact})'\n\
         [domain]\n{axes}[conditions]\n't = 0' = {start}\n{conditions}\n"
    )
}

fn run(seeds: impl Iterator<Item = u64>) {
    let [mut cases, mut failed, mut broken] = [0; 3];
    for seed in seeds {
        let (scratch, text) = (Scratch::new(), evolution(seed));
        scratch.write("p.toml", &text);
        let summary = scratch
            .run_on_one_thread(&["solve", "p.toml", "--out", "out", "--json", "--effort=0.1"])
            .json();
        cases += 1;
        if summary["verdict"] == "failed" {
            println!("needless {seed} {} {}\n{text}", summary["warnings"], summary["advice"]);
            failed += 1;
            continue;
        }
        let grid = if text.contains("[regions]") { "x=23,y=7,t=19" } else { "x=331,t=97" };
        let table = scratch.eval(["--grid", grid], &["u", "U"]);
        let [found, exact] = ["u", "U"].map(|column| table.numbers(column));
        let range = exact.iter().copied().fold(f64::MIN, f64::max)
            - exact.iter().copied().fold(f64::MAX, f64::min);
        let error = root_mean_square(found.iter().zip(&exact).map(|(a, b)| a - b))
            / root_mean_square(exact.iter().copied()).min(range);
        let stated = number(&summary["estimated_error"]);
        if error > 3.0 * stated.max(1e-12) {
            println!(
                "BROKEN {seed}: off by {error:.1e}, not {stated:.1e}, by {}\n{text}",
                summary["method"]
            );
            broken += 1;
        }
    }
    println!("{cases} evolutions: {broken} broken promises, {failed} needless failures");
    assert!(broken == 0 && 4 * failed <= cases);
}

#[test]
fn a_sample_of_evolutions_breaks_no_promise() {
    run(0..KINDS);
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn many_evolutions_break_no_promise() {
    let count = env::var("HCPINN_EVOLUTIONS").map_or(Ok(70), |count| count.parse());
    run(KINDS..count.expect("HCPINN_EVOLUTIONS should be a count"));
}

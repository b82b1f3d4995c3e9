//! `--smallest`, `--output` and `--precision fixed`, on a fin whose closed form is known.

use libm::{cos, cosh, exp, sin, sinh, sqrt, tanh};

use crate::chip::{FOR_M0, FOR_M4F, STRICT, call};
use crate::export::{MODEL, export};
use crate::hard::hard;
use crate::renew::assert_current;
use crate::rows::Exported;
use crate::support::{Scratch, assert_close, example, number};

const SMALLEST: [&str; 3] = ["--smallest", "--max-error", "1e-3"];

fn solved() -> Scratch {
    let scratch = Scratch::new();
    scratch.solve(&example("fin_design"), &[]);
    scratch
}

/// Its largest value is 1.
fn fin(x: f64, m: f64, bi: f64) -> f64 {
    (m * cosh(m - m * x) + bi * sinh(m - m * x)) / (m * cosh(m) + bi * sinh(m))
}

fn heat(m: f64, bi: f64) -> f64 {
    m * (m * tanh(m) + bi) / (m + bi * tanh(m))
}

/// Asserts that the stated error meets the goal, and is no less than the true one and not far above it.
fn assert_as_stated(exported: &Exported, misses: impl Iterator<Item = f64>) {
    let error = misses.map(f64::abs).fold(0.0, f64::max);
    let stated = number(&exported.summary["total_error"]);
    assert!(
        error <= stated && stated <= 1e-3 && stated < 2.0 * error,
        "{error}: {:#}",
        exported.summary
    );
}

#[test]
fn the_smallest_fin_is_small_and_quick_and_keeps_its_conditions() {
    let scratch = solved();
    let exported = Exported::new(&scratch, "f32", &SMALLEST);
    let summary = &exported.summary;
    assert!(
        number(&summary["weights"]) <= 90.0 && number(&summary["table_bytes"]) > 1e4,
        "{summary:#}"
    );
    let printed = exported.printed(&["-DGRADIENT"]);
    assert!(exported.printed_by_rust("gradient!(f32);", &["-DGRADIENT"]) == printed);
    let rows = exported.values(&printed);
    assert_as_stated(&exported, rows.iter().map(|row| row[3] - fin(row[0], row[1], row[2])));
    for row in &rows {
        let &[x, m, bi, u, u_x, u_m, u_bi] = &row[..] else { panic!("{row:?}") };
        assert!(x > 0.0 || (u - 1.0).abs() < 2e-7, "{row:?}");
        assert!(x < 1.0 || (u_x + bi * u).abs() < 1e-5, "{row:?}");
        let slope = |[dx, dm, dbi]: [f64; 3]| {
            (fin(x + dx, m + dm, bi + dbi) - fin(x - dx, m - dm, bi - dbi)) / 2e-6
        };
        let expected = [[1e-6, 0.0, 0.0], [0.0, 1e-6, 0.0], [0.0, 0.0, 1e-6]].map(slope);
        assert!(
            [u_x, u_m, u_bi]
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found - expected).abs() < 0.05),
            "{row:?}"
        );
    }

    let [value, gradient] =
        [&[][..], &["-DGRADIENT"]].map(|more| exported.instructions(FOR_M4F, more));
    assert!((100..700).contains(&value) && gradient < 2 * value, "{value}, {gradient}");
    scratch
        .run(
            &[
                &["export", MODEL, "--to", "rust", "--name", "fin", "--out", "firmware"],
                &SMALLEST[..],
            ]
            .concat(),
        )
        .exits(0);
    assert_current("firmware-example/model/fin.rs", &scratch.bytes("firmware/fin.rs"));
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn the_fin_in_integers_needs_no_floats_and_saturates() {
    let scratch = solved();
    let exported = Exported::new(&scratch, "fixed", &SMALLEST);
    let printed = exported.printed(&[]);
    assert!(printed.contains(" 80000000") && printed.contains(" 7fffffff"));
    assert!(exported.printed_by_rust("values!(i32);", &[]) == printed);
    let rows = exported.values(&printed);
    assert!(exported.evaluated("--at", "x,m,Bi", &rows) == rows);
    assert_as_stated(&exported, rows.iter().map(|row| row[3] - fin(row[0], row[1], row[2])));

    let instructions = exported.instructions(FOR_M0, &[]);
    assert!((500..3000).contains(&instructions), "{instructions}");
    // With no library at all, a call of any routine would not link.
    let alone = "-nostdlib -Wl,--gc-sections,-e,model_eval c/model.c -o alone.elf";
    call(
        &scratch,
        "arm-none-eabi-gcc",
        &Vec::from_iter(FOR_M0.split(' ').chain(alone.split(' ')).chain(STRICT)),
    );
    let sizes = call(&scratch, "arm-none-eabi-size", &["alone.elf"]).stdout;
    let flash: u32 = sizes.split_whitespace().nth(9).unwrap().parse().unwrap();
    assert!((500..1600).contains(&flash), "{sizes}");
}

/// Its worst errors lie in a thin layer, at the ends of three ranges, between the points of the first fit.
#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn a_peak_that_only_the_check_finds_is_fitted_too() {
    let reactor = |x: f64, pe: f64, da: f64, bi: f64| {
        let [p, q] = [1.0, -1.0].map(|sign| (pe + sign * sqrt(pe * pe + 4.0 * da)) / 2.0);
        ((p + bi) * exp(q * x) - (q + bi) * exp(q + p * (x - 1.0)))
            / (p + bi - (q + bi) * exp(q - p))
    };
    let scratch = Scratch::new();
    scratch.solve(&hard("reactor"), &[]);
    let exported = Exported::new(&scratch, "f32", &SMALLEST);
    let grid = ["eval", MODEL, "--grid", "x=41,Pe=9,Da=9,Bi=9", "--precision", "f32"];
    let table = scratch.run(&[&grid[..], &SMALLEST].concat()).table();
    let [x, pe, da, bi, u] = ["x", "Pe", "Da", "Bi", "u"].map(|name| table.numbers(name));
    assert_as_stated(
        &exported,
        (0..u.len()).map(|at| u[at] - reactor(x[at], pe[at], da[at], bi[at])),
    );
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn an_output_is_a_function_of_the_parameters_alone() {
    let scratch = solved();
    for precision in ["f32", "fixed"] {
        let exported =
            Exported::new(&scratch, precision, &[&["--output", "heat"], &SMALLEST[..]].concat());
        let rows = exported.values(&exported.printed(&[]));
        assert!(exported.evaluated("--at", "m,Bi", &rows) == rows);
        assert_as_stated(
            &exported,
            rows.iter().map(|row| (row[2] - heat(row[0], row[1])) / heat(4.0, 2.0)),
        );
    }
    scratch.run(&["verify", "c"]).exits(0);

    let export = |more: &[&str]| {
        scratch.run(&[&["export", MODEL, "--to", "c", "--out", "refused"], more].concat())
    };
    export(&["--output", "haet"]).exits(2).says("did you mean `heat`?");
    export(&["--smallest"]).exits(2).says("--max-error");
    export(&["--step", "1"]).exits(2).says("no signals to step");
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_system_in_integers_keeps_each_unknown_s_own_scale() {
    let scratch = Scratch::new();
    let text =
        "unknowns = ['p', 'q']\nequation = ['p_x = -3e8*q', 'q_x = 3e-8*p']\ndomain.x = [-1, 0]
        conditions.'x = 0' = ['p = 2e5', 'q = 0']";
    scratch.solve_text(text, &[]);
    let exported = Exported::new(&scratch, "fixed", &SMALLEST);
    let rows = exported.values(&exported.printed(&[]));
    let column = |of: &dyn Fn(&Vec<f64>) -> f64| Vec::from_iter(rows.iter().map(of));
    assert_close(&column(&|row| row[1]), &column(&|row| 2e5 * cos(3.0 * row[0])), 1e-3);
    assert_close(&column(&|row| row[2]), &column(&|row| 2e-3 * sin(3.0 * row[0])), 1e-3);

    let call = [
        "export",
        MODEL,
        "--to",
        "c",
        "--out",
        "refused",
        "--precision",
        "fixed",
        "--max-error",
        "1e-8",
    ];
    scratch.run(&call).exits(1).says("--precision f32");
    assert_eq!(
        export(&scratch, "rust", &exported.flags)["max_error"],
        exported.summary["max_error"]
    );
}

#[test]
#[ignore = "takes a minute; `tests/run --slow` runs it"]
fn a_cell_that_is_linear_in_three_ranges_gets_more_digits_than_one_network_gives() {
    let scratch = Scratch::new();
    scratch.solve(&crate::support::path("tests/reference/hard/ranged_cell.toml"), &[]);
    let exported = Exported::new(&scratch, "f32", &["--smallest", "--max-error", "1e-4"]);
    let answer = crate::support::path("tests/reference/hard/ranged_cell.answer.csv");
    let found = scratch
        .run(&[&["eval", MODEL, "--at", &answer], &exported.flags[..]].concat())
        .table()
        .numbers("T");
    assert_close(&found, &crate::support::Table::read(&answer).numbers("T"), 1e-4);
}

//! The C export on a simulated Arduino Uno, which has 2 kB of RAM.

use crate::chip::{STRICT, call};
use crate::export::{ANY_A, beside_the_core, export, model_with};
use crate::support::{Scratch, assert_close, example, number, path};

const POINTS: usize = 20;

/// What print_jets.c prints, beside the core's results. It fails if the self-test does.
fn on_an_uno(scratch: &Scratch, language: &str, axes: &[&str]) -> [Vec<Vec<f64>>; 2] {
    let stated = export(scratch, "c", &[])["bytes"]["static_ram_on_avr"].clone();
    let flags = [&["-mmcu=atmega328p", "-Os", "-fdata-sections"], &STRICT[..]].concat();
    let compile = |more: &[&str]| call(scratch, "avr-gcc", &[&flags, more].concat());
    compile(&[&Vec::from_iter(language.split(' '))[..], &["-c", "c/model.c"]].concat());
    let sections = call(scratch, "avr-size", &["-A", "model.o"]).stdout;
    let in_ram = sections
        .lines()
        .filter(|line| [".data", ".rodata", ".bss"].iter().any(|name| line.starts_with(name)));
    let sizes = in_ram.map(|line| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap());
    assert_eq!(sizes.sum::<f64>(), number(&stated), "{sections}");

    let [driver, board] = ["print_jets.c", "uno.c"].map(|name| path(&format!("tests/chip/{name}")));
    let points = format!("-DPOINTS={POINTS}");
    compile(&[
        "-Ic",
        "-DON_BOARD",
        "-DREAL=float",
        "-Dmain=program",
        &points,
        &driver,
        &board,
        "model.o",
        "-lm",
        "-o",
        "uno.elf",
    ]);
    // After a crash simavr waits for a debugger.
    let printed = call(
        scratch,
        "timeout",
        &["120", "simavr", "-m", "atmega328p", "-f", "16000000", "uno.elf"],
    )
    .stderr;
    // It colours each line, and shows its end as dots.
    let printed = printed.replace("\x1b[32m", "").replace("\x1b[0m", "").replace('.', "");
    let rows = printed.strip_suffix("passed\n").unwrap_or_else(|| panic!("{printed}"));
    assert_eq!(rows.lines().count(), POINTS);
    beside_the_core(scratch, "f32", axes, rows)
}

#[test]
fn weights_that_would_fill_the_ram_stay_in_flash_and_give_the_core_s_bits() {
    let scratch = Scratch::new();
    scratch.solve(&example("fin"), &["training.stages=[{optimizer='lm',steps=4}]"]);
    for language in ["-std=gnu11", "-xc++ -std=gnu++11"] {
        let [found, expected] = on_an_uno(&scratch, language, &["x", "m"]);
        assert_eq!(found, expected);
    }
    assert!(number(&scratch.json("c/summary.json")["bytes"]["weights"]) > 2048.0);
}

#[test]
fn every_function_links_and_keeps_within_the_stated_difference() {
    let far = "x*(erf(8*y) + erfc(8*y - 4*x))";
    for (activation, a) in [("elu", far), ("selu", ANY_A)] {
        let scratch = model_with(a, &format!("hidden = [6, 5], activation = '{activation}'"));
        let [found, expected] = on_an_uno(&scratch, "-std=c99", &["x", "y"]);
        let stated = number(&scratch.json("c/summary.json")["difference_from_core"]);
        let values = |rows: &[Vec<f64>]| Vec::from_iter(rows.iter().map(|row| row[2]));
        assert_close(&values(&found), &values(&expected), stated);
        assert_close(&found.concat(), &expected.concat(), 10.0 * stated);
    }
}

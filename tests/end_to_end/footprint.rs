//! The flash and the stack that an export states are those of real builds.

use serde_json::Value as Json;

use crate::chip::{FOR_M4F, call, on_chip, rust_library};
use crate::export::{ALLOW, MODEL, export};
use crate::support::{Scratch, example, number};

/// Holds the summary in `folder` against a program for each function, linked with `built`.
pub fn assert_as_built(scratch: &Scratch, folder: &str, built: &str) {
    let summary = scratch.json(&format!("{folder}/summary.json"));
    let inside = summary["inputs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|input| (0.7 * number(&input["low"]) + 0.3 * number(&input["high"])).to_string());
    let point = format!("-DPOINT={}", Vec::from_iter(inside).join(","));
    let measure = |function: &str| {
        let chosen = format!("-DFUNCTION={function}");
        let stack = on_chip(
            scratch,
            FOR_M4F,
            "print_stack.c",
            summary["precision"].as_str().unwrap(),
            &[&chosen, &point, built],
        );
        let sizes = call(scratch, "arm-none-eabi-size", &["chip.elf"]).stdout;
        let flash =
            sizes.split_whitespace().skip(6).take(2).map(|size| size.parse::<f64>().unwrap());
        (flash.sum::<f64>(), stack.parse::<f64>().unwrap())
    };
    let (bare, _) = measure("nothing");
    let bytes = &summary["bytes"];
    for (function, key) in [
        ("value", "flash"),
        ("derivatives", "flash_for_derivatives"),
        ("self_test", "flash_for_self_test"),
    ] {
        if folder == "blob" && function == "self_test" {
            assert_eq!(bytes[key], Json::Null);
            continue;
        }
        let (flash, stack) = measure(function);
        let of_flash = number(&bytes[key]) / (flash - bare);
        let of_stack = number(&bytes[format!("stack_for_{function}")]) / stack;
        assert!(
            (0.9..1.6).contains(&of_flash) && (1.0..1.8).contains(&of_stack),
            "{folder}, {function}: {of_flash} of the flash, and {of_stack} of the stack, in {summary:#}"
        );
    }
}

fn untrained(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.solve(&example(name), &["training.stages=[]", "network.init=pytorch"]);
    scratch
}

#[test]
fn for_c() {
    for (name, precision) in
        [("fin", "f32"), ("kovasznay", "f32"), ("ring", "f32"), ("heat_convective", "f64")]
    {
        let scratch = untrained(name);
        export(&scratch, "c", &["--precision", precision]);
        call(
            &scratch,
            "arm-none-eabi-gcc",
            &Vec::from_iter(FOR_M4F.split(' ').chain(["-c", "c/model.c"])),
        );
        assert_as_built(&scratch, "c", "model.o");
    }
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn for_rust_and_blobs() {
    for (name, to, precision) in [
        ("heat_convective", "rust", "f32"),
        ("ring", "blob", "f32"),
        ("diffusion3d", "blob", "f64"),
    ] {
        let scratch = untrained(name);
        export(&scratch, "c", &["--precision", precision]);
        let printed = scratch
            .run(&["export", MODEL, "--to", to, "--out", to, "--precision", precision, ALLOW])
            .exits(0)
            .stdout;
        let summary = scratch.json(&format!("{to}/summary.json"));
        let mut real = format!("type Real = {precision};");
        if let Some(storage) = summary["storage"].as_str() {
            let (room, numbers) = storage.split_once(", and a scratch of ").unwrap();
            let numbers = numbers.trim_end_matches(" numbers");
            let inputs = summary["inputs"].as_array().unwrap().len();
            real += &format!(
                "type Room = {room}; const SCRATCH: usize = {numbers}; const INPUTS: usize = {inputs};"
            );
        }
        let shim = if to == "blob" { "blob.rs" } else { "shim.rs" };
        assert_as_built(
            &scratch,
            to,
            &rust_library(&scratch, to, &printed, shim, &real, &["build"]),
        );
    }
}

//! A compiler's flag leaves the C export's bits alone, or else the source refuses it.

use std::process::Command;

use crate::chip::{STRICT, assert_same_bits, call, jets_on_host};
use crate::export::{EXACT_A, beside_the_core, export, model_with};
use crate::support::{Finished, Scratch};

fn compile(scratch: &Scratch, command: &str) -> Finished {
    let words = Vec::from_iter(command.split(' '));
    let mut compiler = Command::new(words[0]);
    compiler.args(&words[1..]).args(["-c", "c/model.c"]).current_dir(scratch.path(""));
    compiler.output().unwrap().into()
}

#[test]
fn the_source_defends_itself_where_it_can() {
    let builds = [
        ("clang", "-O2 -march=native -ffp-contract=fast", "f32", "tanh"),
        ("clang", "-O2 -march=native -ffp-contract=fast -xc++", "f64", "sigmoid"),
        ("gcc", "-O2 -march=native -ffast-math -fsingle-precision-constant", "f32", "tanh"),
    ];
    for (compiler, flags, precision, activation) in builds {
        let scratch =
            model_with(EXACT_A, &format!("hidden = [40, 7], activation = '{activation}'"));
        export(&scratch, "c", &["--precision", precision]);
        call(
            &scratch,
            compiler,
            &Vec::from_iter(flags.split(' ').chain(STRICT).chain(["-c", "c/model.c"])),
        );
        let printed = jets_on_host(&scratch, "cc", precision, &["model.o"]);
        let [found, expected] = beside_the_core(&scratch, precision, &["x", "y"], &printed);
        assert_same_bits(&found, &expected);
    }
}

#[test]
fn clang_fuses_nothing_on_any_processor() {
    let scratch = model_with("x*y/(2 + x)", "hidden = [4]");
    scratch.write("plain.c", "float f(float a, float b, float c) { return a * b + c; }");
    let targets = [
        "--target=x86_64-none-elf -mfma",
        "--target=aarch64-none-elf",
        "--target=thumbv7em-none-eabihf -mcpu=cortex-m7",
        "--target=riscv32-none-elf -march=rv32imafd",
    ];
    for precision in ["f32", "f64"] {
        export(&scratch, "c", &["--precision", precision]);
        for target in targets {
            let fuses = |file: &str| {
                let flags =
                    format!("{target} -ffreestanding -O2 -ffp-contract=fast -S -o - {file}");
                let assembly = call(&scratch, "clang", &Vec::from_iter(flags.split(' '))).stdout;
                ["fmadd", "fmsub", "fnm", "vfma", "vfms", "fmla", "fmls"]
                    .iter()
                    .any(|fused| assembly.contains(fused))
            };
            assert!(fuses("plain.c") && !fuses("c/model.c"), "{target}, {precision}");
        }
    }
}

#[test]
fn it_refuses_the_others_and_names_the_fix() {
    let scratch = model_with("0", "hidden = [3]");
    export(&scratch, "c", &["--precision", "f64"]);
    let x87 = "clang --target=i386-none-elf -ffreestanding -mno-sse";
    let narrow = "gcc -fsingle-precision-constant";
    let refused = [
        ("clang -ffast-math", "-fno-fast-math"),
        (x87, "-mfpmath=sse"),
        (narrow, "fno_single_precision_constant"),
    ];
    for (command, fix) in refused {
        compile(&scratch, command).exits(1).says(fix);
        compile(&scratch, &format!("{command} -Dmodel_ALLOW_OTHER_BITS")).exits(0);
    }
    compile(&scratch, "clang -ffast-math -fno-fast-math").exits(0);
    compile(&scratch, &format!("{narrow} -fno-single-precision-constant")).exits(0);
}

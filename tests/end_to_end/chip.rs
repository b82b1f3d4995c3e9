//! Support for running exports: compilers, the emulator, and the host's bits to compare with.

use std::fs::{self, File};
use std::process::Command;

use crate::support::{Finished, Scratch, path};

pub const M4F: &str = "thumbv7em-none-eabihf";
pub const M0: &str = "thumbv6m-none-eabi";
pub const FOR_M4F: &str =
    "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -O2 -ffunction-sections -fdata-sections";
pub const FOR_M0: &str = "-mcpu=cortex-m0 -mthumb -O2 -ffunction-sections -fdata-sections";
pub const FOR_UNO: [&str; 3] = ["-mmcu=atmega328p", "-Os", "-fdata-sections"];
const POINTS_ON_AN_UNO: usize = 20;
pub const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-pedantic", "-Werror"];

#[track_caller]
pub fn call(scratch: &Scratch, program: &str, arguments: &[&str]) -> Finished {
    let output = Command::new(program).args(arguments).current_dir(scratch.path("")).output();
    Finished::from(
        output.unwrap_or_else(|cause| panic!("{program}, which tests/run installs: {cause}")),
    )
    .exits(0)
}

pub fn real(precision: &str) -> &'static str {
    match precision {
        "f32" => "-DREAL=float",
        "f64" => "-DREAL=double",
        _ => "-DREAL=int32_t",
    }
}

/// What print_jets.c prints when built on the host with these sources and flags.
pub fn jets_on_host(scratch: &Scratch, compiler: &str, precision: &str, more: &[&str]) -> String {
    on_host(scratch, compiler, "print_jets.c", precision, more)
}

pub fn on_host(
    scratch: &Scratch,
    compiler: &str,
    program: &str,
    precision: &str,
    more: &[&str],
) -> String {
    let driver = path(&format!("tests/chip/{program}"));
    call(
        scratch,
        compiler,
        &[&["-Ic", real(precision), "-o", "host"], &STRICT[..], more, &[&driver, "-lm"]].concat(),
    );
    call(scratch, scratch.path("host").to_str().unwrap(), &[]).stderr
}

/// The same on an emulated Cortex-M4F, in GNU C, which fuses multiplies and adds unless told not to.
pub fn jets_on_chip(scratch: &Scratch, precision: &str, export: &str) -> String {
    on_chip(scratch, FOR_M4F, "print_jets.c", precision, &[export])
}

/// Builds a program of tests/chip into chip.elf, and returns what it prints. The M4F's board runs the M0's instructions too.
pub fn on_chip(
    scratch: &Scratch,
    core: &str,
    program: &str,
    precision: &str,
    more: &[&str],
) -> String {
    let [driver, board, script] =
        [program, "board.c", "board.ld"].map(|name| path(&format!("tests/chip/{name}")));
    let flags = format!(
        "{core} -nostartfiles -Wl,--gc-sections,-z,noexecstack -DON_BOARD -Ic -o chip.elf -T"
    );
    let files = [&[&script, real(precision), &driver, &board], more, &["-lm"]].concat();
    call(
        scratch,
        "arm-none-eabi-gcc",
        &Vec::from_iter(flags.split(' ').chain(files).chain(STRICT)),
    );
    let flags = "-M mps2-an386 -display none -icount shift=0 -semihosting-config enable=on,target=native -kernel chip.elf";
    call(scratch, "qemu-system-arm", &Vec::from_iter(flags.split(' '))).stderr
}

/// Builds a program of tests/chip for an Arduino Uno, and returns what it prints. It must pass.
pub fn on_an_uno(scratch: &Scratch, program: &str, precision: &str, more: &[&str]) -> String {
    let [driver, board] = [program, "uno.c"].map(|name| path(&format!("tests/chip/{name}")));
    let points = format!("-DPOINTS={POINTS_ON_AN_UNO}");
    let flags = ["-Ic", "-DON_BOARD", real(precision), "-Dmain=program", &points, &driver, &board];
    call(
        scratch,
        "avr-gcc",
        &[&FOR_UNO[..], &STRICT, &flags, more, &["-lm", "-o", "uno.elf"]].concat(),
    );
    // After a crash simavr waits for a debugger.
    let simulator = ["120", "simavr", "-m", "atmega328p", "-f", "16000000", "uno.elf"];
    let printed = call(scratch, "timeout", &simulator).stderr;
    // It colours each line, and shows its end as dots.
    let printed = printed.replace("\x1b[32m", "").replace("\x1b[0m", "").replace('.', "");
    let rows = printed.strip_suffix("passed\n").unwrap_or_else(|| panic!("{printed}"));
    assert_eq!(rows.lines().count(), POINTS_ON_AN_UNO);
    rows.into()
}

/// Builds an export's folder outside the workspace, as a library for the Cortex-M4F, and returns its path.
/// `printed` is what the export printed, `shim` a file of tests/chip, and `real` what that includes.
pub fn rust_library(
    scratch: &Scratch,
    folder: &str,
    printed: &str,
    shim: &str,
    real: &str,
    commands: &[&str],
) -> String {
    let dependency =
        printed.lines().find_map(|line| line.trim().strip_prefix("dependency")).unwrap_or("");
    let read = |name: &str| fs::read_to_string(path(name)).unwrap();
    let manifest = format!("{folder}/Cargo.toml");
    scratch.write(&manifest, read("tests/chip/Cargo.toml.in") + dependency.trim());
    scratch.write(&format!("{folder}/Cargo.lock"), read("Cargo.lock"));
    scratch.write(&format!("{folder}/shim.rs"), read(&format!("tests/chip/{shim}")));

    // Tests share what is compiled, and so the library's path, until it is copied.
    let built = format!("{}/outside", env!("CARGO_TARGET_TMPDIR"));
    let lock = File::create(format!("{built}.lock")).unwrap();
    lock.lock().unwrap();
    // Written now, it is newer than the last test's build, which Cargo would else take for this one.
    scratch.write(&format!("{folder}/real.rs"), real);
    for command in commands {
        call(
            scratch,
            env!("CARGO"),
            &[
                command,
                "--release",
                "--manifest-path",
                &manifest,
                "--target",
                M4F,
                "--target-dir",
                &built,
            ],
        );
    }
    let library = format!("{folder}/libshim.a");
    fs::copy(format!("{built}/{M4F}/release/libshim.a"), scratch.path(&library)).unwrap();
    library
}

/// The floats whose bits a line gives in hexadecimal, widened.
pub fn floats(line: &str) -> Vec<f64> {
    let float = |word: &str| match (word.len(), u64::from_str_radix(word, 16).unwrap()) {
        (8, bits) => f32::from_bits(bits as u32).into(),
        (_, bits) => f64::from_bits(bits),
    };
    line.split_whitespace().map(float).collect()
}

/// What `eval` gives at the points that begin each row: the points, and then the columns.
pub fn from_the_core(
    scratch: &Scratch,
    model: &str,
    precision: &str,
    axes: &[&str],
    columns: &[String],
    rows: &[Vec<f64>],
) -> Vec<Vec<f64>> {
    let line = |row: &Vec<f64>| {
        row[..axes.len()].iter().map(|x| format!("{x:e}")).collect::<Vec<_>>().join(",") + "\n"
    };
    scratch.write("at.csv", axes.join(",") + "\n" + &rows.iter().map(line).collect::<String>());
    let mut arguments = vec!["eval", model, "--at", "at.csv", "--precision", precision];
    arguments.extend(columns.iter().flat_map(|column| ["--column", column]));
    let read = |cell: &String| {
        if precision == "f32" {
            cell.parse::<f32>().unwrap().into()
        } else {
            cell.parse::<f64>().unwrap()
        }
    };
    scratch.run(&arguments).table().0[1..]
        .iter()
        .map(|row| row.iter().map(read).collect())
        .collect()
}

#[track_caller]
pub fn assert_same_bits(found: &[Vec<f64>], expected: &[Vec<f64>]) {
    assert!(found.len() >= 1000 && found.len() == expected.len());
    let bits = |row: &[f64]| Vec::from_iter(row.iter().map(|x| (!x.is_nan()).then(|| x.to_bits())));
    found.iter().zip(expected).for_each(|(found, expected)| {
        assert!(bits(found) == bits(expected), "{found:?}, not {expected:?}")
    });
}

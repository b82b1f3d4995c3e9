//! The firmware example, on both emulated boards.

use std::fmt::{self, Write};

use hcpinn_firmware::bits::{self, Memory, POINTS};
use hcpinn_firmware::{Board, device};

use crate::chip::{M0, M4F, assert_same_bits, floats, from_the_core};
use crate::renew::assert_current;
use crate::support::{Finished, Scratch, Table, assert_close, cargo, path};

const MODEL: &str = "firmware-example/model/model.safetensors";

struct Host(String);

impl Write for Host {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_str(text)
    }
}

impl Board for Host {
    fn instructions(&mut self, work: &mut dyn FnMut()) -> u32 {
        work();
        0
    }
}

fn printed_by(arguments: &[&str]) -> String {
    Finished::from(cargo().args(arguments).output().unwrap()).exits(0).stdout
}

fn rows(printed: &str, label: &str) -> Vec<Vec<f64>> {
    printed.lines().filter_map(|line| line.strip_prefix(label)).map(floats).collect()
}

#[test]
fn the_device_watches_the_cell_and_finds_the_fin_on_both_boards() {
    let mut host = Host(String::new());
    device::run(&mut host).unwrap();
    let (results, _) = host.0.split_once("instructions").unwrap();
    for board in ["m4", "m0"] {
        let printed = printed_by(&[board, "--locked"]);
        assert!(printed.starts_with(results) && printed.contains("peak stack"), "{printed}");
        let counts =
            printed[results.len()..].split([' ', ',']).filter_map(|word| word.parse::<u32>().ok());
        assert!(board == "m0" || counts.take(2).sum::<u32>() <= 8000, "{printed}");
    }

    let numbers = |line: &str| {
        let words = line.split([' ', ',']);
        Vec::from_iter(words.filter_map(|word| word.parse::<f64>().ok()))
    };
    let found = Vec::from_iter(results.lines().map(numbers));
    let (m, reports) = found.split_last().unwrap();
    assert_close(m, &[1.7], 3e-3);
    let answer = Table::read(path("tests/reference/answers/watched_cell.csv")).numbers("core");
    assert_eq!(reports.len(), 12);
    for (report, core) in reports.iter().zip(answer.into_iter().step_by(60).skip(1)) {
        assert!((report[1] - core).abs() < (3.0 * report[2]).min(0.2), "{report:?}, not {core}");
    }
    assert_close(&reports[11][3..], &[0.62], 0.03);
}

#[test]
fn both_boards_print_the_host_s_bits() {
    let scratch = Scratch::new();
    let model = path(MODEL);
    let mut host = Host(String::new());
    bits::run(&mut host, &mut Memory::new()).unwrap();
    let results = |printed: &str| {
        Vec::from_iter(
            printed
                .lines()
                .filter(|line| line.starts_with('f') && !line.contains("instructions"))
                .map(String::from),
        )
    };
    for board in ["m4-bits", "m0-bits"] {
        let traced = cargo().args([board, "--locked", "--", "-trace", "systick_write"]).output();
        let Finished { stdout: printed, stderr: trace, .. } =
            Finished::from(traced.unwrap()).exits(0);
        // QEMU gives the micro:bit's nRF51 a SysTick, which the real chip lacks.
        assert_eq!(trace.contains("systick write"), board == "m4-bits", "{trace}");
        assert!(!printed.contains("instructions: value 0,"), "{board}");
        assert!(results(&printed) == results(&host.0), "{board}");
        assert!(printed.contains("f64 instructions: value ") && printed.contains("peak stack"));
    }

    let columns = ["u", "u_x", "u_m", "u_xx", "u_xm", "u_mm", "residual"].map(String::from);
    for (precision, tolerance) in [("f32", 1e-5), ("f64", 1e-12)] {
        let found = rows(&host.0, &format!("{precision} point "));
        assert_eq!(found.len(), POINTS);
        assert_same_bits(
            &found,
            &from_the_core(&scratch, &model, precision, &["x", "m"], &columns, &found),
        );

        let points = rows(&host.0, &format!("{precision} kernel-points ")).concat();
        scratch.write(
            "at.csv",
            points.chunks(2).fold("x,m\n".to_owned(), |text, point| {
                format!("{text}{},{}\n", point[0], point[1])
            }),
        );
        let summary =
            scratch.run(&["kernel", &model, "--at", "at.csv", "--out", "out", "--json"]).json();
        let unit = summary["residual_unit"].as_f64().unwrap();
        let expected = Vec::from_iter(
            scratch.table("out/spectrum.csv").numbers("kr").iter().map(|value| value * unit * unit),
        );
        assert_close(
            &rows(&host.0, &format!("{precision} eigenvalues ")).concat(),
            &expected,
            tolerance,
        );
    }
}

#[test]
fn the_checked_in_exports_are_current() {
    for (name, precision) in [("single", "f32"), ("double", "f64")] {
        for (to, extension) in [("rust", "rs"), ("blob", "bin")] {
            let scratch = Scratch::new();
            scratch
                .run(&[
                    "export",
                    &path(MODEL),
                    "--to",
                    to,
                    "--name",
                    name,
                    "--precision",
                    precision,
                    "--out",
                    ".",
                ])
                .exits(0);
            assert_current(
                &format!("firmware-example/model/{name}.{extension}"),
                &scratch.bytes(&format!("{name}.{extension}")),
            );
        }
    }
}

/// The counts move with the compiler, so they need only be near.
#[test]
fn the_savings_that_export_reports_for_fast_math_are_those_on_the_boards() {
    const TABLE: &str = "host/chip/src/fast_math_savings.csv";
    let [m0, m4f] = [M0, M4F].map(|target| {
        printed_by(&[
            "run",
            "--locked",
            "--profile=firmware",
            "--package",
            "hcpinn-firmware",
            "--example",
            "function_costs",
            "--target",
            target,
        ])
    });
    let rows: String = m0
        .lines()
        .zip(m4f.lines())
        .map(|(m0, m4f)| format!("{m0},{}\n", m4f.split_once(',').unwrap().1))
        .collect();
    let measured = format!("function,cortex_m0,cortex_m4f\n{rows}");
    let [found, stated] = [Table::parse(&measured), Table::read(path(TABLE))];
    let is_near = |column| {
        found
            .numbers(column)
            .iter()
            .zip(stated.numbers(column))
            .all(|(found, stated)| (found - stated).abs() < 100.0 + 0.4 * stated.abs())
    };
    if found.cells("function") != stated.cells("function")
        || !is_near("cortex_m0")
        || !is_near("cortex_m4f")
    {
        assert_current(TABLE, measured.as_bytes());
    }
}

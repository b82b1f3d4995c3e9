//! Support for running print_rows.c on an export, in every build that a user might make.

use serde_json::Value as Json;

use crate::chip::{FOR_M0, FOR_M4F, floats, on_an_uno, on_chip, on_host, rust_library};
use crate::export::{MODEL, export};
use crate::support::{Scratch, number};

const PROGRAM: &str = "print_rows.c";
const SOURCE: &str = "c/model.c";

/// What the C export in `c` was written with.
pub struct Exported<'a> {
    scratch: &'a Scratch,
    precision: &'a str,
    pub flags: Vec<&'a str>,
    pub summary: Json,
}

impl<'a> Exported<'a> {
    pub fn new(scratch: &'a Scratch, precision: &'a str, flags: &[&'a str]) -> Self {
        let flags = [&["--precision", precision], flags].concat();
        Self { scratch, precision, summary: export(scratch, "c", &flags), flags }
    }

    /// What the host prints under UBSan. Each chip must print the same.
    pub fn printed(&self, more: &[&str]) -> String {
        let Self { scratch, precision, .. } = *self;
        let wild: &[&str] = if precision == "fixed" { &["-DWILD"] } else { &[] };
        let sources = [&[SOURCE], wild, more].concat();
        let checked = ["-std=c99", "-O1", "-fsanitize=undefined", "-fno-sanitize-recover"];
        let printed =
            on_host(scratch, "cc", PROGRAM, precision, &[&checked[..], &sources].concat());
        for core in [FOR_M4F, FOR_M0] {
            assert!(on_chip(scratch, core, PROGRAM, precision, &sources) == printed, "{core}");
        }
        let on_avr = on_an_uno(scratch, PROGRAM, precision, &sources);
        assert!(printed.starts_with(&on_avr), "{on_avr}");
        printed
    }

    /// What the same export prints as one file of Rust, on the M4F. `shim` calls a macro of rows.rs.
    pub fn printed_by_rust(&self, shim: &str, more: &[&str]) -> String {
        let Self { scratch, precision, .. } = *self;
        let call = ["export", MODEL, "--to", "rust", "--standalone", "--out", "rust"];
        let printed = scratch.run(&[&call[..], &self.flags].concat()).exits(0).stdout;
        assert!(!scratch.text("rust/model.rs").contains("hcpinn_core"));
        let library =
            rust_library(scratch, "rust", &printed, "rows.rs", shim, &["clippy", "build"]);
        let wild: &[&str] = if precision == "fixed" { &["-DWILD"] } else { &[] };
        on_chip(scratch, FOR_M4F, PROGRAM, precision, &[&[library.as_str()], wild, more].concat())
    }

    /// Those of one call, with a few for the loop around it.
    pub fn instructions(&self, core: &str, more: &[&str]) -> u32 {
        let flags = [&[SOURCE, "-DCOUNT"], more].concat();
        let printed = on_chip(self.scratch, core, PROGRAM, self.precision, &flags);
        u32::from_str_radix(printed.trim(), 16).unwrap()
    }

    /// The printed rows in the problem's units, with each input held within its range.
    pub fn values(&self, printed: &str) -> Vec<Vec<f64>> {
        let Some(scales) = self.summary["scales"].as_object() else {
            return printed.lines().map(floats).collect();
        };
        let value = |(place, (word, scale)): (usize, (&str, &Json))| {
            let value = f64::from(u32::from_str_radix(word, 16).unwrap() as i32) / number(scale);
            let input = &self.summary["inputs"][place];
            if input.is_null() {
                value
            } else {
                value.clamp(number(&input["low"]), number(&input["high"]))
            }
        };
        let row = |line: &str| {
            line.split_whitespace().zip(scales.values()).enumerate().map(value).collect()
        };
        printed.lines().map(row).collect()
    }

    /// Writes a table, and returns what `eval` gives for it with the export's flags.
    pub fn evaluated(&self, flag: &str, header: &str, rows: &[Vec<f64>]) -> Vec<Vec<f64>> {
        self.scratch.write("rows.csv", csv(header, rows));
        let table = self
            .scratch
            .run(&[&["eval", MODEL, flag, "rows.csv"], &self.flags[..]].concat())
            .table();
        let read = |cell: &String| match self.precision {
            "f32" => cell.parse::<f32>().unwrap().into(),
            _ => cell.parse::<f64>().unwrap(),
        };
        table.0[1..].iter().map(|row| row.iter().map(read).collect()).collect()
    }
}

/// As many columns of the rows as the header names.
pub fn csv(header: &str, rows: &[Vec<f64>]) -> String {
    let line = |row: &Vec<f64>| {
        Vec::from_iter(row.iter().take(header.split(',').count()).map(f64::to_string)).join(",")
            + "\n"
    };
    format!("{header}\n{}", rows.iter().map(line).collect::<String>())
}

//! Source that steps a model with signals.

use std::any::type_name;

use hcpinn_core::Real;

use super::routines::Printer;
use super::source::{Values, list, sizes, table};
use super::{Exported, Target, c, integers, rust};
use crate::Stepper;
use crate::stepper::{Floats, Form, IntegerProgram, IntegerSteps};

const C_DECLARATIONS: &str = include_str!("templates/steps.h.in");
const C_SOURCE: &str = include_str!("templates/steps.c.in");
const RUST_SOURCE: &str = include_str!("templates/steps.rs.in");

pub fn export(target: Target, stepper: &Stepper) -> Exported {
    match &stepper.form {
        Form::Floats(floats) if floats.is_wide => in_floats::<f64>(target, stepper, floats),
        Form::Floats(floats) => in_floats::<f32>(target, stepper, floats),
        Form::Table(IntegerSteps { table, settling, starts, .. }) => {
            let templates = [
                include_str!("templates/table_steps.c.in"),
                include_str!("templates/table_steps.rs.in"),
            ];
            in_integers(target, stepper, (templates, Vec::new()), [table, settling], starts)
        }
        Form::Program(IntegerProgram {
            words: [(words, substeps), (settling, turns)],
            values,
            start,
            ..
        }) => {
            let templates = [
                include_str!("templates/program_steps.c.in"),
                include_str!("templates/program_steps.rs.in"),
            ];
            let interpreter = include_str!("../stepper/run_program.rs")
                .lines()
                .skip(2)
                .map(|line| format!("    {line}\n"));
            let counts = [("SUBSTEPS", substeps), ("TURNS", turns), ("VALUES", values)]
                .map(|(key, it)| (key, it.to_string()));
            let values = [counts.into(), vec![("INTERPRETER", interpreter.collect())]].concat();
            in_integers(target, stepper, (templates, values), [words, settling], start)
        }
    }
}

/// The state's type and its start.
fn state<T: Copy>(
    stepper: &Stepper,
    stored: &str,
    starts: &[T],
    literal: fn(T) -> String,
) -> Values {
    let step = stepper.heading.step.as_ref().map_or(0.0, |steps| steps.length);
    vec![
        ("STEP", format!("{step:?}")),
        ("STORED", stored.into()),
        ("NUMBERS", starts.len().to_string()),
        ("STARTS", list(starts, literal)),
        ("IDENTITY", format!("{:#010x}", stepper.identity())),
    ]
}

fn in_floats<T: Real>(
    target: Target,
    stepper: &Stepper,
    Floats { code, start, .. }: &Floats,
) -> Exported {
    let (heading, is_c) = (&stepper.heading, target == Target::C);
    let literal = if is_c { c::literal::<T> } else { rust::literal::<T> };
    let rounded = |values: &[f64]| Vec::from_iter(values.iter().copied().map(T::from_f64));
    let golden = Vec::from_iter(stepper.golden().iter().map(|row| rounded(row)));
    let ranges =
        Vec::from_iter(heading.inputs.iter().map(|axis| [axis.low, axis.high].map(T::from_f64)));
    let sensors = heading.step.as_ref().map_or(0, |steps| steps.sensors.len());
    let with_any_observer =
        |[plain, observer]: [&str; 2]| [plain, if sensors > 0 { observer } else { "" }].concat();
    let functions = match is_c {
        true => {
            [include_str!("templates/float_steps.c.in"), include_str!("templates/observer.c.in")]
        }
        false => {
            [include_str!("templates/float_steps.rs.in"), include_str!("templates/observer.rs.in")]
        }
    };
    let values = vec![
        (
            "FUNCTIONS",
            if is_c { "#include <stdint.h>\n\n" } else { "" }.to_owned()
                + &with_any_observer(functions),
        ),
        (
            "FURTHER",
            with_any_observer([
                include_str!("templates/float_steps.h.in"),
                include_str!("templates/observer.h.in"),
            ]),
        ),
        ("ROUTINES", Printer::<T>::source(code, is_c)),
        ("SENSOR_COUNT", sensors.to_string()),
        ("SCALES", String::new()),
        ("ROWS", golden.len().to_string()),
        ("GOLDEN", table(&golden, if is_c { ['{', '}'] } else { ['[', ']'] }, literal)),
    ];
    let state =
        state(stepper, if is_c { "$REAL" } else { type_name::<T>() }, &rounded(start), literal);
    let values = [values, state, sizes(heading, &ranges, literal)].concat();
    let tables = code.arrays.iter().flat_map(|array| &array.entries).map(Vec::len);
    let arrays = Vec::from_iter(
        tables
            .chain([golden.concat().len(), code.tables.len(), start.len()])
            .map(|it| size_of::<T>() * it),
    );
    let exported = match is_c {
        true => Exported::of(c::in_floats::<T>(
            heading,
            heading.lines(),
            C_DECLARATIONS,
            C_SOURCE,
            values,
            &arrays,
        )),
        false => rust::module::<T>(heading, RUST_SOURCE, values, rust::Needs::Nothing, target),
    };
    Exported {
        bytes: vec![
            ("weights", size_of::<T>() * code.constants()),
            ("state", size_of::<T>() * start.len()),
        ],
        ..exported
    }
}

/// The templates are for C and for Rust. The tables are for a step, and for settling.
fn in_integers(
    target: Target,
    stepper: &Stepper,
    (templates, values): ([&str; 2], Values),
    tables: [&[i32]; 2],
    starts: &[i64],
) -> Exported {
    let (heading, is_c) = (&stepper.heading, target == Target::C);
    let scales = stepper.integer_scales().expect("it is in integers");
    let row = |row: Vec<f64>| {
        row.into_iter().zip(scales.concat()).map(|(value, scale)| scale.integer(value)).collect()
    };
    let golden = Vec::from_iter(stepper.golden().into_iter().map(row));
    let of_tables = vec![
        ("FUNCTIONS", templates[usize::from(!is_c)].into()),
        ("FURTHER", String::new()),
        ("LENGTH", tables[0].len().to_string()),
        ("LONG", tables[1].len().to_string()),
        ("TABLE", list(tables[0], |word| word.to_string())),
        ("SETTLING", list(tables[1], |word| word.to_string())),
    ];
    let literal: fn(i64) -> String =
        if is_c { |it| format!("{it}LL") } else { |it| it.to_string() };
    let state = state(stepper, if is_c { "int64_t" } else { "i64" }, starts, literal);
    let values =
        [of_tables, values, state, integers::shared(target, heading, &golden, scales)].concat();
    let exported = match is_c {
        true => {
            let arrays =
                [size_of_val(tables[0]), size_of_val(tables[1]), size_of_val(&golden.concat()[..])];
            integers::in_c(heading, C_DECLARATIONS, C_SOURCE, values, &arrays)
        }
        false => rust::module::<i32>(heading, RUST_SOURCE, values, rust::Needs::Integers, target),
    };
    Exported {
        bytes: vec![("weights", size_of_val(tables[0])), ("state", size_of_val(starts))],
        ..exported
    }
}

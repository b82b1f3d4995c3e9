//! Source in fixed point: a table, and in C the core's few lines that run it.

use super::source::{Values, list, sizes, table};
use super::{Exported, Target, c, rust};
use crate::integers::Scale;
use crate::{Heading, Integers};

fn literal<T: ToString>(value: T) -> String {
    value.to_string()
}

pub fn function(
    target: Target,
    integers: &Integers,
    golden: &[Vec<i32>],
    heading: &Heading,
) -> Exported {
    let offsets = integers.offsets.iter().enumerate().filter(|(_, offset)| **offset != 0);
    let values = vec![
        (
            "OFFSETS",
            offsets
                .map(|(index, offset)| match target {
                    Target::C => format!("    (out - $_OUTPUTS)[{index}] += {offset};\n"),
                    _ => {
                        format!("    outputs[{index}] = outputs[{index}].wrapping_add({offset});\n")
                    }
                })
                .collect(),
        ),
        ("SLOTS", integers.slots.to_string()),
        ("LENGTH", integers.program.len().to_string()),
        ("TABLE", list(&integers.program, literal)),
    ];
    let values =
        [values, shared(target, heading, golden, [&integers.inputs, &integers.outputs])].concat();
    let exported = match target {
        Target::C => {
            let declarations = "$SCALES/* Each input saturates at its range. */\nint $_eval(const int32_t *in, int32_t *out);\n";
            let arrays = [size_of_val(&integers.program[..]), size_of_val(&golden.concat()[..])];
            in_c(heading, declarations, include_str!("templates/run.c.in"), values, &arrays)
        }
        _ => rust::module::<i32>(
            heading,
            include_str!("templates/integers.rs.in"),
            values,
            rust::Needs::Integers,
            target,
        ),
    };
    let bytes = vec![
        ("weights", size_of_val(&integers.program[..])),
        ("slots", size_of::<i32>() * integers.slots),
    ];
    Exported { bytes, ..exported }
}

pub fn in_c(
    heading: &Heading,
    declarations: &str,
    source: &str,
    values: Values,
    arrays: &[usize],
) -> Exported {
    let source = include_str!("templates/integers.c.in").replace("$REST\n", source);
    let types = vec![("TYPES", "#include <stdint.h>\n\n".into()), ("REAL", "int32_t".into())];
    Exported::of(c::files(
        heading,
        heading.lines(),
        declarations,
        &source,
        [values, types].concat(),
        arrays,
    ))
}

/// `scales` are those of the inputs, and of the outputs.
pub fn shared(
    target: Target,
    heading: &Heading,
    golden: &[Vec<i32>],
    scales: [&[Scale]; 2],
) -> Values {
    let is_c = target == Target::C;
    let lines = heading.indices().zip(scales.concat()).map(|((kind, name, _), Scale(shift))| {
        let scale = libm::ldexp(1.0, shift);
        match is_c {
            true => format!("#define $_SCALE_{kind}_{name} {scale:?}\n#define $_SHIFT_{kind}_{name} ({shift})\n"),
            false => format!(
                "/// An integer is its value times this.\npub const SCALE_{kind}_{name}: f64 = {scale:?};\n\
                 /// That scale is 2 to this power.\npub const SHIFT_{kind}_{name}: i32 = {shift};\n"
            ),
        }
    });
    let lines: String = lines.collect();
    let values = vec![
        (
            "SCALES",
            if is_c {
                format!(
                    "/* An integer is its value times SCALE, which is 2 to the power SHIFT. */\n{lines}\n"
                )
            } else {
                lines
            },
        ),
        ("ROWS", golden.len().to_string()),
        ("GOLDEN", table(golden, if is_c { ['{', '}'] } else { ['[', ']'] }, literal)),
    ];
    [values, sizes(heading, &Vec::from_iter(heading.inputs.iter().map(Scale::ends)), literal)]
        .concat()
}

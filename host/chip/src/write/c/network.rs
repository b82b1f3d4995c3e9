//! One output's functions in C: its value, its jet and its gradient.

use hcpinn_core::{Op, Real};

use super::{expression, literal};
use crate::surrogate::Output;
use crate::write::source::{LONGEST_UNROLLED, list, places, table};

/// What a function computes with.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Value,
    /// A value with its derivatives.
    Jet,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Value, Self::Jet];

    /// The statement that sets `target` to a helper's result.
    fn call(self, target: &str, helper: &str, operands: &[String]) -> String {
        let helper = helper.to_lowercase();
        match self {
            Self::Value => format!("{target} = $_value_{helper}({});", operands.join(", ")),
            Self::Jet => format!("$_jet_{helper}(&{target}, &{});", operands.join(", &")),
        }
    }

    fn constant(self, target: &str, value: &str) -> String {
        match self {
            Self::Value => format!("{target} = {value};"),
            Self::Jet => format!("$_jet_constant(&{target}, {value});"),
        }
    }
}

pub fn tables<T: Real>(numbers: &[T]) -> String {
    if numbers.is_empty() {
        return String::new();
    }
    format!(
        "/* Each column's length, and then its entries. */\n$_IN_FLASH static const $REAL $_tables[{}] = {{\n{}}};\n\n",
        numbers.len(),
        list(numbers, literal)
    )
}

pub fn weights<T: Real>(index: usize, output: &Output<T>) -> String {
    let layer = |(layer, rows): (usize, Vec<Vec<T>>)| {
        format!(
            "/* Each row is a neuron's bias, and then its weights. */\n$_IN_FLASH static const $REAL $_weights_{index}_{layer}[{}][{}] = {{\n{}}};\n\n",
            rows.len(),
            rows[0].len(),
            table(&rows, ['{', '}'], literal)
        )
    };
    output.layers().enumerate().map(layer).collect()
}

/// One unknown.
pub fn function<T: Real>(index: usize, output: &Output<T>, kind: Kind) -> String {
    let sizes = &output.architecture.sizes;
    let (places, count) = places(&output.trial);
    let slot = |slot: u32| format!("s[{}]", places[slot as usize]);
    let (signature, number) = match kind {
        Kind::Value => (format!("$REAL $_value_output_{index}(const $REAL *in)"), "$REAL"),
        Kind::Jet => {
            (format!("void $_jet_output_{index}($_jet *result, const $_jet *in)"), "$_jet")
        }
    };
    let layers: String =
        sizes.iter().enumerate().map(|(layer, size)| format!(", z{layer}[{size}]")).collect();
    let mut lines = vec![format!("{number} s[{count}]{layers};")];
    for (op, target) in output.trial.ops.iter().zip((0..).map(slot)) {
        lines.push(match *op {
            Op::Input(input) => format!("{target} = in[{input}];"),
            Op::Constant(value) => kind.constant(&target, &literal(value)),
            Op::Unary(function, a) => kind.call(&target, &format!("{function:?}"), &[slot(a)]),
            Op::Binary(function, a, b) => {
                kind.call(&target, &format!("{function:?}"), &[slot(a), slot(b)])
            }
            Op::Lookup(lookup, column, a) => {
                let argument = slot(a) + if kind == Kind::Jet { ".v" } else { "" };
                let helper = format!("{lookup:?}").to_lowercase();
                kind.constant(
                    &target,
                    &format!("$_table_{helper}($_tables + {column}, {argument})"),
                )
            }
            _ => unreachable!("nothing here makes {op:?}"),
        });
    }
    let slots = &output.trial.outputs;
    lines.extend(
        slots[2..]
            .iter()
            .enumerate()
            .map(|(feature, &from)| format!("z0[{feature}] = {};", slot(from))),
    );
    lines.extend(forward(index, output, kind));
    let a = slot(slots[0]);
    let b = slot(slots[1]);
    let network = format!("z{}[0]", sizes.len() - 1);
    match kind {
        Kind::Value => lines.push(format!("return {a} + $_ROUNDED({b} * {network});")),
        Kind::Jet => lines.extend([
            format!("$_jet_multiply(result, &{b}, &{network});"),
            format!("$_jet_add(result, &{a}, result);"),
        ]),
    }
    format!("static {signature} {{\n    {}\n}}\n\n", lines.join("\n    "))
}

/// From `z0` through each layer.
fn forward<T: Real>(index: usize, output: &Output<T>, kind: Kind) -> Vec<String> {
    let sizes = &output.architecture.sizes;
    let mut lines = Vec::new();
    for layer in 0..output.architecture.layers().len() {
        let target = format!("z{}[neuron]", layer + 1);
        lines.push(format!("for (int neuron = 0; neuron < {}; neuron++) {{", sizes[layer + 1]));
        lines.push(format!("    const $REAL *w = $_weights_{index}_{layer}[neuron];"));
        lines.push(format!("    {}", sum(kind, &target, layer, sizes[layer])));
        if layer + 2 < sizes.len() {
            let activation = format!("{:?}", output.architecture.activation);
            lines.push(format!(
                "    {}",
                kind.call(&target, &activation, std::slice::from_ref(&target))
            ));
        }
        lines.push("}".into());
    }
    lines.extend(sum_of_shortcuts(output, kind));
    lines
}

/// Sets the last `z`, if the network has shortcuts.
fn sum_of_shortcuts<T: Real>(output: &Output<T>, kind: Kind) -> Vec<String> {
    let architecture = &output.architecture;
    let Some(factor) = architecture.shortcut_factor::<T>().map(literal) else { return Vec::new() };
    let total = format!("z{}[0]", architecture.sizes.len() - 1);
    let mut lines = vec![kind.constant(&total, "0")];
    lines.extend(architecture.shortcuts().map(|depth| {
        let add = kind.call(&total, "add", &[total.clone(), format!("z{depth}[k]")]);
        format!("for (int k = 0; k < {}; k++) {add}", architecture.sizes[depth])
    }));
    lines.push(match kind {
        Kind::Value => format!("{total} = $_ROUNDED({total} * {factor});"),
        Kind::Jet => format!("$_jet_scale(&{total}, {factor});"),
    });
    lines
}

/// One unknown and its gradient, by one pass back through its layers.
pub fn gradient<T: Real>(index: usize, output: &Output<T>) -> String {
    let sizes = &output.architecture.sizes;
    let last = sizes.len() - 1;
    let inputs = output.trial.inputs;
    let statement = |slot: usize| {
        let value = match output.gradient.ops[slot] {
            Op::Input(input) if input as usize == inputs => format!("z{last}[0]"),
            Op::Input(input) if input as usize > inputs => {
                format!("d0[{}]", input as usize - inputs - 1)
            }
            ref op => expression(op),
        };
        format!("const $REAL s{slot} = {value};")
    };
    let (features, results) = output.gradient.outputs.split_at(sizes[0]);
    let (before, after) = output.around_the_network();
    let arrays =
        sizes.iter().enumerate().map(|(layer, size)| format!("z{layer}[{size}], d{layer}[{size}]"));
    let mut lines = vec![format!("$REAL {};", Vec::from_iter(arrays).join(", "))];
    lines.extend(before.into_iter().map(statement));
    lines.extend(
        features.iter().enumerate().map(|(feature, slot)| format!("z0[{feature}] = s{slot};")),
    );
    lines.extend(forward(index, output, Kind::Value));
    // With shortcuts, it is the slope by each value that they sum.
    let factor = output.architecture.shortcut_factor::<T>();
    lines.push(format!("d{last}[0] = {};", factor.map_or("1".into(), literal)));
    for layer in (0..last).rev() {
        let term = |neuron: &str| {
            format!(
                "$_ROUNDED(d{}[{neuron}] * $_READ($_weights_{index}_{layer}[{neuron}][k + 1]))",
                layer + 1
            )
        };
        let neurons = if layer < output.architecture.layers().len() { sizes[layer + 1] } else { 0 };
        let written_out = (0..if neurons <= LONGEST_UNROLLED { neurons } else { 1 })
            .map(|neuron| term(&neuron.to_string()));
        let direct = output.architecture.has_shortcut(layer).then(|| format!("d{last}[0]"));
        lines.push(format!("for (int k = 0; k < {}; k++) {{", sizes[layer]));
        lines.push(format!(
            "    $REAL sum = {};",
            Vec::from_iter(direct.into_iter().chain(written_out)).join("\n            + ")
        ));
        lines.extend((neurons > LONGEST_UNROLLED).then(|| {
            format!("    for (int n = 1; n < {neurons}; n++) sum = sum + {};", term("n"))
        }));
        let slope =
            format!("$_slope_{:?}(z{layer}[k])", output.architecture.activation).to_lowercase();
        lines.push(if layer > 0 {
            format!("    d{layer}[k] = sum * {slope};\n    }}")
        } else {
            "    d0[k] = sum;\n    }".into()
        });
    }
    lines.extend(after.into_iter().map(statement));
    lines.extend(
        results[1..]
            .iter()
            .enumerate()
            .map(|(input, slot)| format!("gradient[{input}] = s{slot};")),
    );
    lines.push(format!("return s{};", results[0]));
    format!(
        "static $REAL $_gradient_output_{index}(const $REAL *in, $REAL *gradient) {{\n    {}\n}}\n\n",
        lines.join("\n    ")
    )
}

fn sum(kind: Kind, target: &str, layer: usize, inputs: usize) -> String {
    match kind {
        Kind::Jet => format!("$_jet_neuron(&{target}, w, z{layer}, {inputs});"),
        Kind::Value if inputs > LONGEST_UNROLLED => {
            format!("{target} = $_value_neuron(w, z{layer}, {inputs});")
        }
        Kind::Value => {
            let term = |input: usize| {
                format!(
                    "{}+ $_ROUNDED(z{layer}[{input}] * $_READ(w[{}]))",
                    if input.is_multiple_of(2) { "\n            " } else { " " },
                    input + 1
                )
            };
            format!("{target} = $_READ(w[0]){};", (0..inputs).map(term).collect::<String>())
        }
    }
}

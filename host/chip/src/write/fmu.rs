//! What a functional mock-up unit holds beside a stepper's C: its description, and the interface of FMI 2.0 for co-simulation.

use hcpinn_problem::expr::Interval;

use super::source::fill;
use crate::{Arithmetic, Stepper};

/// Each file's path in the archive, and its contents. The last is the one to compile. `time` is the problem's range of t.
pub fn fmu_files(
    stepper: &Stepper,
    time: Interval,
    in_c: Vec<(&'static str, Vec<u8>)>,
) -> Vec<(String, Vec<u8>)> {
    let (heading, name) = (&stepper.heading, stepper.heading.name());
    let steps = heading.step.as_ref().expect("it steps");
    // Names are letters, digits and brackets, which XML takes as they are.
    let signals = heading
        .inputs
        .iter()
        .map(|axis| (axis.name.clone(), "input", format!(r#"Real start="{:?}""#, axis.at(0.5))));
    let readings = steps
        .sensors
        .iter()
        .map(|name| (format!("reading({name})"), "input", r#"Real start="NaN""#.to_owned()));
    let deviations = heading
        .outputs
        .iter()
        .filter(|_| !steps.sensors.is_empty())
        .map(|name| format!("sd({name})"));
    let outputs = heading
        .outputs
        .iter()
        .cloned()
        .chain(deviations)
        .map(|name| (name, "output", "Real".to_owned()));
    let all = Vec::from_iter(signals.chain(readings).chain(outputs).chain([(
        "status()".into(),
        "output",
        "Integer".into(),
    )]));
    let variable = |(at, (name, causality, kind)): (usize, &(String, &str, String))| {
        let variability = if kind == "Integer" { "discrete" } else { "continuous" };
        format!(
            "    <ScalarVariable name=\"{name}\" valueReference=\"{at}\" causality=\"{causality}\" variability=\"{variability}\"><{kind}/></ScalarVariable>\n"
        )
    };
    let unknowns = all
        .iter()
        .zip(1..)
        .filter(|found| found.0.1 == "output")
        .map(|(_, index)| format!("      <Unknown index=\"{index}\"/>\n"));
    let errors = heading.error_facts().map(|(name, value)| format!("{name}: {value}"));
    let values = [
        ("VARIABLES", all.iter().enumerate().map(variable).collect()),
        ("UNKNOWNS", unknowns.collect()),
        ("DESCRIPTION", errors.join("; ")),
        ("GUID", format!("{{{:.32}-{:08x}}}", heading.origin.sha256, stepper.identity())),
        ("VERSION", env!("CARGO_PKG_VERSION").into()),
        ("START", format!("{:?}", time.low)),
        ("STOP", format!("{:?}", time.high)),
        ("STEP", format!("{:?}", steps.length)),
        (
            "MIDDLES",
            Vec::from_iter(heading.inputs.iter().map(|axis| format!("{:?}", axis.at(0.5))))
                .join(", "),
        ),
        ("READINGS", steps.sensors.len().to_string()),
        ("REAL", if stepper.precision == Arithmetic::F64 { "double" } else { "float" }.into()),
        ("NAME", name.clone()),
        ("_", format!("{name}_")),
    ];
    let filled = |template| fill(template, &values).replace("\r\n", "\n").into_bytes();
    let mut files = vec![(
        "modelDescription.xml".to_owned(),
        filled(include_str!("templates/modelDescription.xml.in")),
    )];
    files.extend(
        in_c.into_iter().map(|(extension, bytes)| (format!("sources/{name}.{extension}"), bytes)),
    );
    files.push((format!("sources/{name}_fmi.c"), filled(include_str!("templates/fmu.c.in"))));
    files
}

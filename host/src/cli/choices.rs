//! The values that flags choose among. The crates that define them know nothing of the command line.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use hcpinn_analysis::depth::Scaling;
use hcpinn_chip::{Arithmetic, Beyond, Project, Target};

pub fn precision() -> impl TypedValueParser<Value = Arithmetic> {
    among([
        (PossibleValue::new("f32"), Arithmetic::F32),
        (PossibleValue::new("f64"), Arithmetic::F64),
        (PossibleValue::new("fixed").help("Integers only"), Arithmetic::Fixed),
    ])
}

pub fn beyond() -> impl TypedValueParser<Value = Beyond> {
    among([
        (PossibleValue::new("clamp").help("The value at the nearest end"), Beyond::Clamp),
        (PossibleValue::new("extrapolate").help("Unchecked values"), Beyond::Extrapolate),
    ])
}

pub fn target() -> impl TypedValueParser<Value = Target> {
    among([
        (PossibleValue::new("rust").help("A no_std module on hcpinn-core"), Target::Rust),
        (PossibleValue::new("c").help("C99 with no dependencies"), Target::C),
        (PossibleValue::new("blob").help("Bytes that hcpinn-core loads at run time"), Target::Blob),
        (
            PossibleValue::new("state-space")
                .help("For a model with signals: A, B, C and D, as JSON"),
            Target::StateSpace,
        ),
        (
            PossibleValue::new("fmu").help("For a model with signals: FMI 2.0 co-simulation"),
            Target::Fmu,
        ),
    ])
}

pub fn project() -> impl TypedValueParser<Value = Project> {
    among([
        (PossibleValue::new("cmake").help("With `--to c`"), Project::Cmake),
        (PossibleValue::new("arduino").help("With `--to c`"), Project::Arduino),
        (PossibleValue::new("cargo").help("With `--to rust`"), Project::Cargo),
    ])
}

pub fn scaling() -> impl TypedValueParser<Value = Scaling> {
    among([
        (PossibleValue::new("root").help("1/√M"), Scaling::Root),
        (PossibleValue::new("mean").help("1/M"), Scaling::Mean),
    ])
}

fn among<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(PossibleValue, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.clone().map(|(name, _)| name)).map(move |word| {
        let chosen = choices.iter().find(|(name, _)| name.get_name() == word);
        chosen.expect("clap has checked the word").1
    })
}

//! The languages that an export is written in.

mod blob;
mod c;
mod fmu;
mod footprint;
mod integers;
mod project;
mod routines;
mod rust;
mod source;
mod standalone;
mod steps;

pub use fmu::fmu_files;
pub use footprint::Footprint;
pub use project::Project;

use hcpinn_core::{Math, Real};
use hcpinn_problem::error::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{Arithmetic, Function, Heading, Integers, Request, Stepper, Surrogate, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// A no_std module on hcpinn-core
    Rust,
    /// The same with what it needs of that
    Standalone,
    /// C99 with no dependencies
    C,
    /// Bytes that hcpinn-core loads at run time
    Blob,
    /// The matrices of a linear system, as JSON
    StateSpace,
    /// A functional mock-up unit for co-simulation
    Fmu,
}

/// What a target makes of a model.
pub struct Exported {
    /// Each file's extension, and its contents.
    pub files: Vec<(&'static str, Vec<u8>)>,
    /// In floats, for a function.
    pub footprint: Option<Footprint>,
    /// For the others: the bytes of their constants, and of a state.
    pub bytes: Vec<(&'static str, usize)>,
    /// What a project needs in order to use the files, by name.
    pub usage: Vec<(&'static str, String)>,
    /// How far its results may be from the core's, over the largest value.
    pub difference: f64,
}

impl Exported {
    pub fn of(files: Vec<(&'static str, Vec<u8>)>) -> Self {
        Self { files, footprint: None, bytes: Vec::new(), usage: Vec::new(), difference: 0.0 }
    }
}

impl Target {
    /// Refuses what cannot be written, before any work is spent on it.
    pub fn check(
        self,
        name: &str,
        request: &Request,
        math: Math,
        project: Option<Project>,
    ) -> Result<()> {
        names::check(name, matches!(self, Self::C | Self::Fmu))?;
        let is_plain = request.precision != Arithmetic::Fixed && request.step.is_none();
        let is_rust = matches!(self, Self::Rust | Self::Standalone);
        let (message, help) = match self {
            _ if project == Some(Project::Cargo) && !is_rust => {
                ("a Cargo project holds Rust", "use `--to rust`")
            }
            _ if project.is_some_and(|it| it != Project::Cargo) && self != Self::C => {
                ("a CMake or an Arduino project holds C", "use `--to c`")
            }
            Self::Rust if project.is_some() && math == Math::Fast => (
                "fast math needs hcpinn-core, and a project stands alone",
                "leave out `--math fast`, or `--project`",
            ),
            Self::StateSpace | Self::Fmu
                if request.precision == Arithmetic::Fixed
                    || math == Math::Fast
                    || request.smallest =>
            {
                (
                    "a state space or an FMU is for a simulator, so it has no integers, fast math or smallest network",
                    "leave out `--precision fixed`, `--math fast` and `--smallest`",
                )
            }
            Self::Blob if !is_plain => (
                "a blob holds a function in floats, so neither integers nor steps",
                "use `--to c` or `--to rust`",
            ),
            _ if math == Math::Exact => return Ok(()),
            _ if !is_plain => (
                "fast math has nothing to speed up in integers or steps",
                "leave out `--math fast`",
            ),
            _ if request.precision == Arithmetic::F64 => (
                "fast math has too few digits for f64",
                "leave out `--precision f64`, or `--math fast`",
            ),
            Self::C => (
                "fast math comes from micromath, which is Rust",
                "use `--to rust`, or `--math exact`",
            ),
            Self::Standalone => (
                "fast math comes from micromath, so it cannot stand alone",
                "leave out `--standalone`, or `--math fast`",
            ),
            _ => return Ok(()),
        };
        Err(Error::input(message).help(help))
    }

    pub fn export<T: Real>(self, surrogate: &Surrogate<T>) -> Result<Exported> {
        match self {
            Self::Rust | Self::Standalone => Ok(rust::export(surrogate, self)),
            Self::C => Ok(c::export(surrogate)),
            Self::Blob => blob::export(surrogate),
            Self::StateSpace | Self::Fmu => unreachable!("they take only models with signals"),
        }
    }

    pub fn export_integers(
        self,
        integers: &Integers,
        function: &Function,
        heading: &Heading,
    ) -> Exported {
        integers::function(self, integers, &integers.golden(&function.golden_points()), heading)
    }

    pub fn export_steps(self, stepper: &Stepper) -> Exported {
        steps::export(self, stepper)
    }
}

/// The line for a firmware's Cargo.toml, with the core from a folder or else from the registry.
pub fn dependency_line(folder: Option<&str>) -> String {
    let version = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    let path =
        folder.map(|folder| format!("path = {}, ", serde_json::json!(folder))).unwrap_or_default();
    format!("hcpinn-core = {{ version = \"{version}\", {path}default-features = false }}")
}

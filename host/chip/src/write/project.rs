//! The files that make an export's folder a library of a build system.

use serde::{Deserialize, Serialize};

use super::source::fill;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Project {
    Cmake,
    Arduino,
    Cargo,
}

impl Project {
    /// Each one's name and contents. `dependency` is the line that a Cargo.toml needs.
    pub fn files(self, name: &str, dependency: Option<&str>) -> Vec<(String, Vec<u8>)> {
        let templates: &[_] = match self {
            Self::Cmake => &[("CMakeLists.txt", include_str!("templates/CMakeLists.txt.in"))],
            Self::Arduino => {
                &[("library.properties", include_str!("templates/library.properties.in"))]
            }
            // No export is called `lib`.
            Self::Cargo => &[
                ("Cargo.toml", include_str!("templates/Cargo.toml.in")),
                ("lib.rs", include_str!("templates/lib.rs.in")),
            ],
        };
        let values =
            [("NAME", name.to_owned()), ("DEPENDENCY", dependency.unwrap_or_default().to_owned())];
        templates
            .iter()
            .map(|&(file, template)| {
                (file.to_owned(), fill(template, &values).replace("\r\n", "\n").into_bytes())
            })
            .collect()
    }
}

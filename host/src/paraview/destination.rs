//! Names the files, and replaces only those that are as hcpinn wrote them.

use std::fs;
use std::path::{Path, PathBuf};

use hcpinn_problem::error::{Error, Result};

use super::xml;
use crate::files::{sha256, write_whole};

/// A file starts with this, and the hash of all that follows that comment.
const SIGNATURE: &str = "<?xml version=\"1.0\"?>\n<!-- hcpinn ";
const SIGNATURE_END: &str = " -->\n";
/// ParaView chooses its reader by the ending, so any of VTK's gives way to the right one.
const ENDINGS: [&str; 7] = ["vtu", "pvd", "vtk", "vti", "vtp", "vtr", "vts"];

pub struct Destination {
    folder: PathBuf,
    stem: String,
    is_series: bool,
}

impl Destination {
    /// Checks every name before anything is written.
    pub fn claim(out: &Path, steps: usize) -> Result<Self> {
        let is_folder = out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator);
        let name = out.file_name().and_then(|name| name.to_str());
        let Some(name) = name.filter(|name| !is_folder && !name.contains(char::is_control)) else {
            return Err(Error::input(format!("`{}` is no name for a file", out.display()))
                .help("give `--out` one such as `results/plate.vtu`"));
        };
        let (stem, ending) = name
            .rsplit_once('.')
            .filter(|(_, ending)| ENDINGS.contains(&ending.to_lowercase().as_str()))
            .unwrap_or((name, ""));
        let destination = Self {
            folder: out.parent().unwrap_or(Path::new("")).into(),
            stem: stem.into(),
            is_series: steps > 1 || ending.eq_ignore_ascii_case("pvd"),
        };
        let names = (0..steps).map(|step| destination.step(step)).chain([destination.main()]);
        let mut paths = names.map(|name| destination.folder.join(name));
        match paths.find(|path| path.symlink_metadata().is_ok() && !is_intact(path)) {
            Some(path) => Err(Error::input(format!(
                "`{}` is there already, and is not as hcpinn wrote it",
                path.display()
            ))
            .help("move it, or choose another name with `--out`")),
            None => Ok(destination),
        }
    }

    fn main(&self) -> String {
        format!("{}.{}", self.stem, if self.is_series { "pvd" } else { "vtu" })
    }

    fn step(&self, step: usize) -> String {
        if self.is_series { format!("{}_{step:04}.vtu", self.stem) } else { self.main() }
    }

    pub fn write_step(&self, step: usize, text: &str) -> Result<()> {
        self.write(&self.step(step), text)
    }

    /// Returns the file to open.
    pub fn finish(self, times: &[f64]) -> Result<PathBuf> {
        if self.is_series {
            let steps = times.iter().enumerate().map(|(step, &time)| (time, self.step(step)));
            self.write(&self.main(), &xml::series(steps))?;
            // ParaView would list what is left of a longer series with the new steps.
            let later = (times.len()..).map(|step| self.folder.join(self.step(step)));
            later.take_while(|path| is_intact(path)).for_each(|path| drop(fs::remove_file(path)));
        }
        Ok(self.folder.join(self.main()))
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let signed = [SIGNATURE, &sha256(text.as_bytes()), SIGNATURE_END, text].concat();
        let folder = Path::new(".").join(&self.folder);
        // If this fails, so does the writing, which tells why.
        fs::create_dir_all(&folder).ok();
        write_whole(&folder, name, signed.as_bytes())
    }
}

fn is_intact(path: &Path) -> bool {
    let text = path.is_file().then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default();
    let signed = text.strip_prefix(SIGNATURE).and_then(|rest| rest.split_once(SIGNATURE_END));
    signed.is_some_and(|(hash, text)| hash == sha256(text.as_bytes()))
}

//! Writes files under names that nobody reads, and then puts all of them in place, or none.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use hcpinn_problem::error::{Error, Result};
use tempfile::TempPath;

const UNFINISHED: &str = ".hcpinn-unfinished-";
/// Ends the second name that a file has while it is being replaced.
const REPLACED: &str = ".replaced";

/// Writes a file that is not there yet, whole or not at all.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let written = fs::create_dir_all(folder)
        .and_then(|()| Ok(stage(folder, bytes)?.persist_noclobber(path)?));
    written.map_err(|cause| {
        Error::surroundings(format!("cannot write `{}`: {cause}", path.display()))
            .help("check the folder's permissions and free space")
    })
}

pub(super) fn stage(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    // Made by hand, since a temporary file would be readable by its owner alone.
    let mut file = tempfile::Builder::new()
        .prefix(UNFINISHED)
        .make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}

/// What killed runs left in a folder.
pub(super) fn leftovers(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(UNFINISHED))
        .map(|entry| entry.path())
}

/// Whether a leftover is a file that the killed run was replacing, and not one that it made.
pub(super) fn was_being_replaced(leftover: &Path) -> bool {
    leftover.to_string_lossy().ends_with(REPLACED)
}

pub(super) struct Change<'a> {
    pub target: PathBuf,
    /// None removes the target.
    pub staged: Option<&'a Path>,
}

/// Makes the changes in their order. If one is refused, as Windows does for a file that is open in
/// a spreadsheet, those before it are undone, and their files are staged again.
pub(super) fn change_all(folder: &Path, changes: &[Change]) -> io::Result<()> {
    let mut made = Vec::new();
    for change in changes {
        match change.make(folder) {
            Ok(old) => made.push((change, old)),
            Err(cause) => {
                let mut message = format!("cannot replace `{}`: {cause}", change.target.display());
                for (change, old) in made.into_iter().rev() {
                    if let Err(cause) = change.undo(old) {
                        message +=
                            &format!("; nor put `{}` back: {cause}", change.target.display());
                    }
                }
                return Err(io::Error::other(message));
            }
        }
    }
    Ok(())
}

impl Change<'_> {
    /// Returns the old file, under a second name. The target's own name is never left empty.
    fn make(&self, folder: &Path) -> io::Result<Option<TempPath>> {
        let old = tempfile::Builder::new().prefix(UNFINISHED).suffix(REPLACED).make_in(
            folder,
            // FAT has no links.
            |old| {
                fs::hard_link(&self.target, old).or_else(|_| fs::copy(&self.target, old).map(drop))
            },
        );
        let old = match old {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            old => Some(old?.into_temp_path()),
        };
        match (self.staged, &old) {
            (Some(staged), _) => fs::rename(staged, &self.target)?,
            (None, Some(_)) => fs::remove_file(&self.target)?,
            (None, None) => {}
        }
        Ok(old)
    }

    fn undo(&self, old: Option<TempPath>) -> io::Result<()> {
        let unplaced = self.staged.map_or(Ok(()), |staged| fs::rename(&self.target, staged));
        old.map_or(Ok(()), |old| fs::rename(old, &self.target)).and(unplaced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_rename_undoes_the_changes_before_it() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        let text = |path: &Path| fs::read_to_string(folder.join(path)).ok();
        let names = ["replaced", "added", "removed", "refused"].map(Path::new);
        for name in ["replaced", "removed", "refused"] {
            fs::write(folder.join(name), name).unwrap();
        }
        let before = names.map(text);
        let staged = ["first", "second"].map(|text| stage(folder, text.as_bytes()).unwrap());
        let absent = folder.join("absent");
        let sources = [Some(&*staged[0]), Some(&*staged[1]), None, Some(&*absent)];
        let changes = Vec::from_iter(
            names
                .iter()
                .zip(sources)
                .map(|(name, staged)| Change { target: folder.join(name), staged }),
        );

        assert!(change_all(folder, &changes).unwrap_err().to_string().contains("refused`"));
        assert_eq!(names.map(text), before);
        assert_eq!(leftovers(folder).count(), staged.len());

        change_all(folder, &changes[..3]).unwrap();
        let after = [Some("first"), Some("second"), None, Some("refused")];
        assert_eq!(names.map(text), after.map(|text| text.map(String::from)));
        assert_eq!(leftovers(folder).count(), 0);
    }
}

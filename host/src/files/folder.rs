//! An output folder: claimed before the work, and filled with whole files after it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use hcpinn_problem::error::{Error, Result};
use serde_json::Value as Json;
use tempfile::TempPath;

use super::manifest::InputRecord;
use super::{Input, Manifest, sha256};

/// Inputs up to this size are copied beside the results.
const LARGEST_COPY: usize = 8 << 20;
const UNFINISHED: &str = ".hcpinn-unfinished-";
const ELSEWHERE: &str = "choose another folder with `--out`";

pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    /// The run that wrote here before, whose files are ours to replace.
    earlier: Option<Manifest>,
    /// On the disk, under names that nobody reads until the commit.
    staged: Vec<(String, TempPath)>,
    /// Released when the process ends, however it ends.
    _lock: Option<File>,
}

impl Folder {
    /// Makes the folder if need be, and checks that this command may write these files there, and
    /// is able to.
    pub fn claim(path: &Path, command: &str, names: &[&str]) -> Result<Self> {
        let folder = Self::open(path, command, names, File::try_lock)?;
        folder.remove_unfinished();
        Ok(folder)
    }

    /// The same for one of several shards, which keep out only a run that wants the whole folder.
    pub fn share(path: &Path, command: &str, names: &[&str]) -> Result<Self> {
        Self::open(path, command, names, File::try_lock_shared)
    }

    fn open(
        path: &Path,
        command: &str,
        names: &[&str],
        take_lock: fn(&File) -> std::result::Result<(), TryLockError>,
    ) -> Result<Self> {
        let shown = path.display();
        if path.as_os_str().is_empty() || (path.exists() && !path.is_dir()) {
            return Err(Error::input(format!("`{shown}` is not a folder")).help(ELSEWHERE));
        }
        fs::create_dir_all(path).map_err(|cause| unwritable(path, cause))?;
        // Not every system can open or lock a folder; there, runs are trusted not to overlap.
        let lock = File::open(path).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(take_lock) {
            return Err(Error::surroundings(format!("another run is writing to `{shown}`"))
                .help(format!("wait for it, or {ELSEWHERE}")));
        }
        let earlier = Manifest::read(path).map_err(|error| error.help(ELSEWHERE))?;
        if let Some(other) = earlier.as_ref().filter(|earlier| earlier.command != command) {
            let message = format!("`{shown}` holds the results of `hcpinn {}`", other.command);
            return Err(Error::input(message).help(ELSEWHERE));
        }
        let manifest = Manifest::new(command);
        let folder =
            Self { path: path.to_owned(), manifest, earlier, staged: Vec::new(), _lock: lock };
        names.iter().try_for_each(|name| folder.check_ours(name))?;
        stage(path, b"").map_err(|cause| unwritable(path, cause))?;
        Ok(folder)
    }

    fn check_ours(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        if path.symlink_metadata().is_err()
            || self.earlier.iter().flat_map(Manifest::files).any(|ours| ours == name)
        {
            return Ok(());
        }
        let message =
            format!("`{}` was not written by hcpinn, so it will not be replaced", path.display());
        Err(Error::input(message).help(format!("move it, or {ELSEWHERE}")))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Marks a new folder as this command's, before work that fills it bit by bit.
    pub fn mark(&self) -> Result<()> {
        match self.earlier {
            Some(_) => Ok(()),
            None => write_whole(&self.path, Manifest::NAME, &self.manifest.to_bytes()),
        }
    }

    /// Records an input, and copies it under this name if it is small.
    pub fn add_input(&mut self, name: &str, input: &Input) -> Result<()> {
        if self.manifest.inputs.contains_key(name) {
            return Ok(());
        }
        let path = (input.bytes.len() > LARGEST_COPY).then(|| input.name.clone());
        if path.is_none() {
            self.stage(name, &input.bytes)?;
        }
        self.manifest
            .inputs
            .insert(name.into(), InputRecord { sha256: sha256(&input.bytes), path });
        Ok(())
    }

    pub fn add(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.add_timed(name, bytes.as_ref(), bytes.as_ref())
    }

    /// Adds a file that holds times. It is hashed without them, so that run.json never varies.
    pub fn add_timed(&mut self, name: &str, bytes: &[u8], timeless: &[u8]) -> Result<()> {
        self.manifest.outputs.insert(name.into(), sha256(timeless));
        self.stage(name, bytes)
    }

    /// Adds summary.json, and returns it with its `seconds`.
    pub fn add_summary(&mut self, mut summary: Json, started: Instant) -> Result<Json> {
        let timeless = format!("{summary:#}\n");
        summary["seconds"] = (started.elapsed().as_millis() as f64 / 1e3).into();
        self.add_timed("summary.json", format!("{summary:#}\n").as_bytes(), timeless.as_bytes())?;
        Ok(summary)
    }

    fn stage(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.check_ours(name)?;
        let file = stage(&self.path, bytes).map_err(|cause| unwritable(&self.path, cause))?;
        self.staged.push((name.into(), file));
        Ok(())
    }

    /// Leaves the earlier run's files in place, but for those that have been added anew.
    pub fn keep_earlier(&mut self) {
        let is_left = |name: &&str| {
            self.path.join(name).exists() && self.staged.iter().all(|staged| staged.0 != *name)
        };
        self.manifest.kept = self
            .earlier
            .iter()
            .flat_map(Manifest::files)
            .filter(is_left)
            .map(String::from)
            .collect();
    }

    /// Puts the files in place of the earlier run's. Until now, nothing was replaced.
    pub fn commit(mut self, settings: Json) -> Result<()> {
        self.manifest.settings = settings;
        let unwritable = |cause| unwritable(&self.path, cause);
        let manifest = stage(&self.path, &self.manifest.to_bytes()).map_err(unwritable)?;
        for stale in self.earlier.iter().flat_map(Manifest::files) {
            if self.manifest.files().all(|name| name != stale) {
                // It may be gone already.
                fs::remove_file(self.path.join(stale)).ok();
            }
        }
        // The manifest lands first, so whatever a kill leaves behind is still known to be ours.
        let mut files = [(Manifest::NAME.into(), manifest)].into_iter().chain(self.staged);
        files.try_for_each(|(name, file)| {
            file.persist(self.path.join(name)).map_err(|failure| unwritable(failure.error))
        })
    }

    /// Clears away what a killed run had staged.
    fn remove_unfinished(&self) {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        for entry in
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(UNFINISHED))
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Writes one file in a folder, whole or not at all.
pub fn write_whole(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let written = stage(folder, bytes).and_then(|file| Ok(file.persist(folder.join(name))?));
    written.map_err(|cause| unwritable(folder, cause))
}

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

fn stage(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    // Made by hand, since a temporary file would be readable by its owner alone.
    let mut file = tempfile::Builder::new()
        .prefix(UNFINISHED)
        .make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::surroundings(format!("cannot write to `{}`: {cause}", path.display()))
        .help(format!("check its permissions and free space, or {ELSEWHERE}"))
}

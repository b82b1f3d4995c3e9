//! An output folder: claimed before the work, and filled with whole files after it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use hcpinn_problem::error::{Error, Result};
use serde_json::Value as Json;
use tempfile::TempPath;

use super::lock::{Access, Lock};
use super::manifest::InputRecord;
use super::ownership::{Owner, Ownership, fingerprint};
use super::staging::{self, Change, stage};
use super::{Input, Manifest, sha256};

/// Inputs up to this size are copied beside the results.
const LARGEST_COPY: usize = 8 << 20;
const ANOTHER_FOLDER: &str = "choose another folder with `--out`";

pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    /// The run that wrote here before.
    earlier: Option<Manifest>,
    ownership: Ownership,
    /// On the disk, under names that nobody reads until the commit.
    staged: Vec<(String, TempPath)>,
    _lock: Lock,
}

impl Folder {
    /// Makes the folder if need be, and checks that this command may write these files there, and
    /// is able to.
    pub fn claim(path: &Path, command: &str, names: &[&str]) -> Result<Self> {
        let folder = Self::open(path, command, names, Access::Whole)?;
        // The others still tell whose files are here, until the commit.
        remove(staging::leftovers(path).filter(|file| !staging::was_being_replaced(file)));
        Ok(folder)
    }

    /// The same for one of several shards, which keep out only a run that wants the whole folder.
    pub fn share(path: &Path, command: &str, names: &[&str]) -> Result<Self> {
        Self::open(path, command, names, Access::Shared)
    }

    fn open(path: &Path, command: &str, names: &[&str], access: Access) -> Result<Self> {
        let shown = path.display();
        if path.as_os_str().is_empty() || (path.exists() && !path.is_dir()) {
            return Err(Error::input(format!("`{shown}` is not a folder")).help(ANOTHER_FOLDER));
        }
        let lock = fs::create_dir_all(path).and_then(|()| Lock::take(path, access));
        let Some(lock) = lock.map_err(|cause| unwritable(path, cause))? else {
            return Err(Error::surroundings(format!("another run is writing to `{shown}`"))
                .help(format!("wait for it, or {ANOTHER_FOLDER}")));
        };
        let earlier = Manifest::read(path).map_err(|error| error.help(ANOTHER_FOLDER))?;
        if let Some(other) = earlier.as_ref().filter(|earlier| earlier.command != command) {
            let message = format!("`{shown}` holds the results of `hcpinn {}`", other.command);
            return Err(Error::input(message).help(ANOTHER_FOLDER));
        }
        let folder = Self {
            path: path.to_owned(),
            manifest: Manifest::new(command),
            ownership: Ownership::of(path, earlier.as_ref()),
            earlier,
            staged: Vec::new(),
            _lock: lock,
        };
        names.iter().try_for_each(|name| folder.check_ours(name))?;
        stage(path, b"").map_err(|cause| unwritable(path, cause))?;
        Ok(folder)
    }

    fn check_ours(&self, name: &str) -> Result<()> {
        self.objection(name).map_or(Ok(()), |objection| {
            Err(Error::input(objection).help(format!("move it, or {ANOTHER_FOLDER}")))
        })
    }

    /// Why what has this name must stay.
    fn objection(&self, name: &str) -> Option<String> {
        let why = match self.ownership.owner(name) {
            Owner::Nobody | Owner::Program => return None,
            Owner::Editor => "has been changed since hcpinn wrote it",
            Owner::Author => "was not written by hcpinn",
        };
        Some(format!("`{}` {why}, so it will not be replaced", self.path.join(name).display()))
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
            if let Err(refusal) = self.check_ours(name) {
                // The user may have edited the copy, and given that.
                if !fs::read(self.path.join(name)).is_ok_and(|there| there == input.bytes) {
                    return Err(refusal);
                }
                self.manifest.originals.push(name.into());
            }
            self.stage(name, &input.bytes)?;
        }
        self.manifest
            .inputs
            .insert(name.into(), InputRecord { sha256: sha256(&input.bytes), path });
        Ok(())
    }

    pub fn add(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.manifest.outputs.insert(name.into(), fingerprint(name, bytes.as_ref()));
        self.stage(name, bytes.as_ref())
    }

    /// Adds summary.json, and returns it with its `seconds`.
    pub fn add_summary(&mut self, mut summary: Json, started: Instant) -> Result<Json> {
        summary["seconds"] = (started.elapsed().as_millis() as f64 / 1e3).into();
        self.add("summary.json", format!("{summary:#}\n"))?;
        Ok(summary)
    }

    fn stage(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let file = stage(&self.path, bytes).map_err(|cause| unwritable(&self.path, cause))?;
        self.staged.push((name.into(), file));
        Ok(())
    }

    /// Leaves the earlier run's wanted files in place, but for those that have been added anew.
    pub fn keep_earlier(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let is_left = |(name, _): &(&str, _)| {
            is_wanted(name)
                && self.path.join(name).exists()
                && self.staged.iter().all(|staged| staged.0 != *name)
        };
        for (name, hash) in self.earlier.iter().flat_map(Manifest::hashes).filter(is_left) {
            self.manifest.kept.push(name.into());
            self.manifest.kept_sha256.extend(hash.map(|hash| (name.into(), hash.into())));
        }
    }

    /// Puts the files in place of the earlier run's. Until now, nothing was replaced.
    pub fn commit(mut self, settings: Json) -> Result<()> {
        self.stage_manifest(settings)?;
        self.replace().map_err(|cause| self.rescue(cause))
    }

    /// The same, once the earlier run is copied to a new subfolder, which this returns.
    pub fn commit_with_backup(mut self, settings: Json) -> Result<PathBuf> {
        self.stage_manifest(settings)?;
        let backup = self.back_up().and_then(|backup| self.replace().map(|()| backup));
        backup.map_err(|cause| self.rescue(cause))
    }

    /// Leaves the earlier run as it is, and puts the files in a new subfolder, which this returns.
    pub fn commit_aside(mut self, settings: Json, label: &str) -> Result<PathBuf> {
        self.stage_manifest(settings)?;
        self.set_aside(label).map_err(|cause| unwritable(&self.path, cause))
    }

    /// The manifest lands first, so whatever a kill leaves behind is still known to be ours.
    fn stage_manifest(&mut self, settings: Json) -> Result<()> {
        self.manifest.settings = settings;
        self.stage(Manifest::NAME, &self.manifest.to_bytes())?;
        self.staged.rotate_right(1);
        Ok(())
    }

    fn replace(&self) -> io::Result<()> {
        let is_copy = |name: &String| !self.manifest.originals.contains(name);
        let new = Vec::from_iter(self.staged.iter().filter(|(name, _)| is_copy(name)));
        // The user may have been at work here while the run was.
        let mut names = new.iter().map(|(name, _)| name).filter(|&name| name != Manifest::NAME);
        if let Some(objection) = names.find_map(|name| self.objection(name)) {
            return Err(io::Error::other(objection));
        }
        let stale = self.ownership.names().filter(|&stale| {
            self.manifest.files().all(|name| name != stale)
                && self.ownership.owner(stale) == Owner::Program
        });
        let change = |name: &str, staged| Change { target: self.path.join(name), staged };
        let changes = new.iter().map(|(name, file)| change(name, Some(&**file)));
        let changes = Vec::from_iter(changes.chain(stale.map(|name| change(name, None))));
        staging::change_all(&self.path, &changes)?;
        remove(staging::leftovers(&self.path));
        Ok(())
    }

    /// Saves the work that could not be put in place.
    fn rescue(&self, cause: io::Error) -> Error {
        let Ok(aside) = self.set_aside("unplaced") else { return unwritable(&self.path, cause) };
        Error::surroundings(cause.to_string()).help(format!(
            "this run's files are in `{}`; before the next run, close or move what is in the way",
            aside.display()
        ))
    }

    fn set_aside(&self, label: &str) -> io::Result<PathBuf> {
        let aside = self.new_subfolder(label)?;
        self.staged.iter().try_for_each(|(name, file)| fs::rename(file, aside.join(name)))?;
        Ok(aside)
    }

    fn back_up(&self) -> io::Result<PathBuf> {
        let backup = self.new_subfolder("earlier")?;
        let names = self.earlier.iter().flat_map(Manifest::files).chain([Manifest::NAME]);
        for name in names.filter(|name| self.path.join(name).exists()) {
            fs::copy(self.path.join(name), backup.join(name)).map_err(|cause| {
                io::Error::other(format!("cannot copy `{name}` to `{}`: {cause}", backup.display()))
            })?;
        }
        Ok(backup)
    }

    /// `LABEL-1`, or the first free name after it.
    fn new_subfolder(&self, label: &str) -> io::Result<PathBuf> {
        let mut number = 1;
        loop {
            let path = self.path.join(format!("{label}-{number}"));
            match fs::create_dir(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
                made => return made.map(|()| path),
            }
        }
    }
}

/// What stays is cleared away by the next run.
fn remove(leftovers: impl Iterator<Item = PathBuf>) {
    leftovers.for_each(|file| drop(fs::remove_file(file)));
}

/// Writes one file in a folder, whole or not at all.
pub fn write_whole(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let written = stage(folder, bytes).and_then(|file| Ok(file.persist(folder.join(name))?));
    written.map_err(|cause| unwritable(folder, cause))
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::surroundings(format!("cannot write to `{}`: {cause}", path.display()))
        .help(format!("check its permissions and free space, or {ANOTHER_FOLDER}"))
}

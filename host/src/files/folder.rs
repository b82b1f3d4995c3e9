//! An output folder: claimed before the work, and filled with whole files after it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json, json};
use sha2::{Digest, Sha256};

use super::Input;
use crate::error::{Error, Result};

const MANIFEST: &str = "run.json";
const FORMAT: u64 = 1;
/// Inputs up to this size are copied beside the results.
const LARGEST_COPY: usize = 8 << 20;
const UNFINISHED: &str = ".hcpinn-unfinished-";

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// What a command is about to do.
pub struct Run<'a> {
    pub command: &'static str,
    /// Each input, under the name that its copy gets.
    pub inputs: Vec<(&'static str, &'a Input)>,
    pub outputs: &'a [&'static str],
}

pub struct Folder<'a> {
    path: PathBuf,
    run: Run<'a>,
    /// The files of an earlier run, which are ours to replace.
    earlier: Vec<String>,
    /// Released when the process ends, however it ends.
    _lock: Option<File>,
}

impl<'a> Folder<'a> {
    /// Makes the folder if need be, and checks that this run may write there, and is able to.
    pub fn claim(path: &Path, run: Run<'a>) -> Result<Self> {
        let (shown, elsewhere) = (path.display(), "choose another folder with `--out`");
        if path.as_os_str().is_empty() || (path.exists() && !path.is_dir()) {
            return Err(Error::input(format!("`{shown}` is not a folder")).help(elsewhere));
        }
        fs::create_dir_all(path).map_err(|cause| unwritable(path, cause))?;
        // Not every system can open or lock a folder; there, runs are trusted not to overlap.
        let lock = File::open(path).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(Error::surroundings(format!("another run is writing to `{shown}`"))
                .help(format!("wait for it, or {elsewhere}")));
        }
        let earlier = earlier_files(path, run.command).map_err(|error| error.help(elsewhere))?;
        let copies = run.inputs.iter().map(|input| input.0);
        let is_foreign = |name: &&str| {
            path.join(name).symlink_metadata().is_ok() && !earlier.iter().any(|ours| ours == name)
        };
        if let Some(name) = run.outputs.iter().copied().chain(copies).find(is_foreign) {
            let error = Error::input(format!(
                "`{}` was not written by hcpinn, so it will not be replaced",
                path.join(name).display()
            ));
            return Err(error.help(format!("move it, or {elsewhere}")));
        }
        let folder = Self { path: path.to_owned(), run, earlier, _lock: lock };
        folder.remove_unfinished();
        folder.stage(b"").map_err(|cause| unwritable(path, cause))?;
        Ok(folder)
    }

    /// Writes the outputs, in the order of `Run::outputs`, each with its hash.
    pub fn commit(self, settings: Json, outputs: &[(Vec<u8>, String)]) -> Result<()> {
        assert_eq!(outputs.len(), self.run.outputs.len());
        let (mut inputs, mut hashes, mut files) = (Map::new(), Map::new(), Vec::new());
        for &(name, input) in &self.run.inputs {
            let mut entry = json!({ "sha256": sha256(&input.bytes) });
            if input.bytes.len() <= LARGEST_COPY {
                files.push((name, input.bytes.as_slice()));
            } else {
                entry["path"] = input.name.as_str().into();
            }
            inputs.insert(name.into(), entry);
        }
        for (&name, (bytes, hash)) in self.run.outputs.iter().zip(outputs) {
            hashes.insert(name.into(), hash.as_str().into());
            files.push((name, bytes));
        }
        let manifest = json!({
            "format": FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "command": self.run.command,
            "settings": settings,
            "inputs": inputs,
            "outputs": hashes,
        });
        let manifest = format!("{manifest:#}\n");
        // The manifest lands first, so whatever a kill leaves behind is still known to be ours.
        files.insert(0, (MANIFEST, manifest.as_bytes()));
        self.replace(&files).map_err(|cause| unwritable(&self.path, cause))
    }

    /// Nothing is replaced until everything is on the disk.
    fn replace(&self, files: &[(&str, &[u8])]) -> io::Result<()> {
        let staged =
            files.iter().map(|(_, bytes)| self.stage(bytes)).collect::<io::Result<Vec<_>>>()?;
        for stale in
            self.earlier.iter().filter(|earlier| files.iter().all(|(name, _)| name != earlier))
        {
            // It may be gone already.
            fs::remove_file(self.path.join(stale)).ok();
        }
        staged
            .into_iter()
            .zip(files)
            .try_for_each(|(file, (name, _))| Ok(file.persist(self.path.join(name)).map(drop)?))
    }

    fn stage(&self, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
        // Made by hand, since a temporary file would be readable by its owner alone.
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(&self.path, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        Ok(file)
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

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::surroundings(format!("cannot write to `{}`: {cause}", path.display()))
        .help("check its permissions and free space, or choose another folder with `--out`")
}

/// The files that the folder's manifest lists, if the same command wrote it.
fn earlier_files(path: &Path, command: &str) -> Result<Vec<String>> {
    let manifest_path = path.join(MANIFEST);
    let manifest: Json = match fs::read(&manifest_path) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        Err(cause) => {
            return Err(Error::surroundings(format!(
                "cannot read `{}`: {cause}",
                manifest_path.display()
            )));
        }
    };
    match (manifest["format"].is_u64(), manifest["command"].as_str()) {
        (true, Some(earlier)) if earlier == command => {
            let entries = ["inputs", "outputs"]
                .into_iter()
                .filter_map(|key| manifest[key].as_object())
                .flatten();
            let names = entries
                .filter(|(_, entry)| entry.get("path").is_none())
                .map(|(name, _)| name.clone());
            // A manifest can claim only what lies beside it.
            Ok(names
                .filter(|name| {
                    Path::new(name).file_name().is_some_and(|last| last == name.as_str())
                })
                .collect())
        }
        (true, Some(earlier)) => Err(Error::input(format!(
            "`{}` holds the results of `hcpinn {earlier}`",
            path.display()
        ))),
        _ => Err(Error::input(format!(
            "`{}` was not written by hcpinn, so it will not be replaced",
            manifest_path.display()
        ))),
    }
}

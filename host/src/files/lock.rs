//! Keeps two runs from writing to one folder at once.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

/// A file, since Windows cannot lock a folder, and NFS locks only what is open for writing.
const NAME: &str = ".hcpinn-lock";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Whole,
    /// Keeps out only a run that wants the whole folder.
    Shared,
}

/// Released when the process ends, however it ends.
pub(super) struct Lock {
    path: PathBuf,
    file: File,
    access: Access,
}

impl Lock {
    /// None if another run is in the way.
    pub fn take(folder: &Path, access: Access) -> io::Result<Option<Self>> {
        let path = folder.join(NAME);
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        let locked = match access {
            Access::Whole => file.try_lock(),
            Access::Shared => file.try_lock_shared(),
        };
        // Where the file system has no locks, runs are trusted not to overlap.
        let is_held = matches!(locked, Err(TryLockError::WouldBlock));
        // Its holder may have removed the file, and marked it so, since it was opened here.
        let is_removed = file.metadata()?.len() > 0
            && !fs::metadata(&path).is_ok_and(|present| present.len() > 0);
        Ok((!is_held && !is_removed).then(|| Self { path, file, access }))
    }
}

impl Drop for Lock {
    /// A shard leaves the file to the others, and the merge removes it.
    fn drop(&mut self) {
        if self.access == Access::Whole && fs::remove_file(&self.path).is_ok() {
            self.file.set_len(1).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn shards_share_a_folder_and_a_whole_run_has_it_alone() {
        let folder = tempfile::tempdir().unwrap();
        let take = |access| Lock::take(folder.path(), access).unwrap();
        let shards = [take(Access::Shared), take(Access::Shared)];
        assert!(shards.iter().all(Option::is_some) && take(Access::Whole).is_none());
        drop(shards);
        let whole = take(Access::Whole).unwrap();
        assert!(take(Access::Whole).is_none() && take(Access::Shared).is_none());
        drop(whole);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn runs_that_come_and_go_never_overlap() {
        let folder = tempfile::tempdir().unwrap();
        let inside = AtomicUsize::new(0);
        let come_and_go = || {
            for _lock in (0..5000).flat_map(|_| Lock::take(folder.path(), Access::Whole)).flatten()
            {
                assert_eq!(inside.fetch_add(1, SeqCst), 0);
                std::thread::yield_now();
                inside.fetch_sub(1, SeqCst);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(come_and_go))));
    }
}

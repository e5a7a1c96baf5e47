//! The hidden folder in which a command's files wait until all are written.
//!
//! Beside it is a file that the command keeps locked. The system lifts the lock however the command
//! ends, which tells the folder of a killed command from that of a running one.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const PREFIX: &str = ".retrysim-partial-";
const LOCK: &str = "lock";

pub struct Staging {
    path: PathBuf,
    _lock: NamedTempFile,
}

impl Staging {
    /// Makes one inside `folder`, and clears those of commands that were killed.
    pub fn new(folder: &Path) -> io::Result<Self> {
        for entry in fs::read_dir(folder)?.flatten() {
            let is_staging = entry.file_name().to_string_lossy().starts_with(PREFIX)
                && entry.file_type().is_ok_and(|kind| kind.is_dir());
            let lock = entry.path().with_extension(LOCK);
            if is_staging && !is_held(&lock) && fs::remove_dir_all(entry.path()).is_ok() {
                _ = fs::remove_file(lock);
            }
        }
        let suffix = format!(".{LOCK}");
        let lock = tempfile::Builder::new().prefix(PREFIX).suffix(&suffix).tempfile_in(folder)?;
        // Locked before the folder exists, so that the folder never looks dead. Where the file
        // system has no locks, `is_held` says yes.
        _ = lock.as_file().lock();
        let path = lock.path().with_extension("");
        fs::create_dir(&path)?;
        Ok(Self { path, _lock: lock })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.path);
    }
}

fn is_held(lock: &Path) -> bool {
    match File::open(lock).map_err(TryLockError::Error).and_then(|file| file.try_lock()) {
        Ok(()) => false,
        Err(TryLockError::Error(error)) => error.kind() != io::ErrorKind::NotFound,
        Err(TryLockError::WouldBlock) => true,
    }
}

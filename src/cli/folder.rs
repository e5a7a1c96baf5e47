//! An output folder that is replaced whole or not at all, and in which others' files are safe.
//!
//! Files are written to a hidden folder inside it and moved into place at the end. A manifest lists
//! them, so that the next run knows which are its own to replace or remove.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::answer::Failure;

const MANIFEST: &str = ".retrysim-files";

pub struct Folder {
    path: PathBuf,
    names: BTreeSet<String>,
    // Dropped in this order: the staged files go, and then the folders that were made for them.
    staging: TempDir,
    _made: MadeFolders,
}

/// Folders that did not exist, deepest first. Those that are still empty go when this does.
struct MadeFolders(Vec<PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

impl Folder {
    /// Makes the folder, so that one that cannot be written is found before any long work.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let made = MadeFolders(
            path.ancestors().take_while(|folder| !folder.exists()).map(Path::to_path_buf).collect(),
        );
        let staging = fs::create_dir_all(path)
            .and_then(|()| TempDir::with_prefix_in(".retrysim-partial-", path));
        let staging = staging.map_err(|error| {
            Failure::new(format!("cannot write to the folder {}: {}", path.display(), error.kind()))
        })?;
        Ok(Self { path: path.into(), names: BTreeSet::new(), staging, _made: made })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A failure to write the file `name`.
    pub fn failure(&self, name: &str, error: io::Error) -> Failure {
        Failure::writing(&self.path.join(name), error)
    }

    /// Starts a file, unless somebody else's has its name.
    pub fn create(&mut self, name: &str) -> Result<File, Failure> {
        let target = self.path.join(name);
        if target
            .symlink_metadata()
            .is_ok_and(|found| found.is_dir() || !self.earlier_names().contains(name))
        {
            let cause = format!(
                "{} exists and retrysim did not write it; move it, or choose another folder with --out",
                target.display()
            );
            return Err(Failure::new(cause));
        }
        self.names.insert(name.into());
        File::create(self.staging.path().join(name)).map_err(|error| self.failure(name, error))
    }

    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.create(name)?.write_all(bytes).map_err(|error| self.failure(name, error))
    }

    /// What the last run wrote. Only plain names count, so that no line can reach outside.
    fn earlier_names(&self) -> BTreeSet<String> {
        let manifest = fs::read_to_string(self.path.join(MANIFEST)).unwrap_or_default();
        manifest
            .lines()
            .filter(|name| Path::new(name).file_name().is_some_and(|plain| plain == *name))
            .map(String::from)
            .collect()
    }

    /// Puts the new files in place, and removes the earlier ones that they do not replace.
    pub fn commit(self) -> Result<(), Failure> {
        let earlier = self.earlier_names();
        // Both lists are staged first, so that a full disk stops it before anything has moved.
        let stage = |name: &str, names: Vec<&String>| {
            let (staged, lines) = (
                self.staging.path().join(name),
                names.iter().flat_map(|name| [name, "\n"]).collect::<String>(),
            );
            fs::write(&staged, lines)
                .map(|()| staged)
                .map_err(|error| self.failure(MANIFEST, error))
        };
        let during = stage(".during", earlier.union(&self.names).collect())?;
        let after = stage(".after", self.names.iter().collect())?;
        let put = |staged: PathBuf, name: &str| {
            fs::rename(staged, self.path.join(name)).map_err(|error| self.failure(name, error))
        };
        put(during, MANIFEST)?;
        self.names.iter().try_for_each(|name| put(self.staging.path().join(name), name))?;
        for stale in earlier.difference(&self.names).filter(|name| self.path.join(name).is_file()) {
            fs::remove_file(self.path.join(stale)).map_err(|error| self.failure(stale, error))?;
        }
        put(after, MANIFEST)
    }
}

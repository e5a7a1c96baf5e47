//! An output folder in which a command replaces its own files, all or none, and no others.
//!
//! A file is a command's own if the manifest says that it wrote it, it has not changed since, and
//! it is not one of the command's inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::answer::Failure;
use super::manifest::{self, Entry, Fingerprint};
use super::staging::Staging;

pub struct Folder {
    path: PathBuf,
    command: &'static str,
    staged: BTreeSet<String>,
    // Dropped in this order: the staged files go, and then the folders that were made for them.
    staging: Staging,
    _made: MadeFolders,
}

/// Folders that did not exist, deepest first. Those that are still empty go when this does.
struct MadeFolders(Vec<PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// What has a name in the folder.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Nothing,
    OwnFile,
    OtherCommand,
    Input,
    ChangedFile,
    UsersFile,
}

impl Folder {
    /// Makes the folder, so that one that cannot be written is found before any long work.
    pub fn open(path: &Path, command: &'static str) -> Result<Self, Failure> {
        let made = MadeFolders(
            path.ancestors().take_while(|folder| !folder.exists()).map(Path::to_path_buf).collect(),
        );
        let staging = fs::create_dir_all(path).and_then(|()| Staging::new(path));
        let staging = staging.map_err(|error| {
            Failure::new(format!("cannot write to the folder {}: {}", path.display(), error.kind()))
        })?;
        Ok(Self { path: path.into(), command, staged: BTreeSet::new(), staging, _made: made })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A failure to write the file `name`.
    pub fn failure(&self, name: &str, error: io::Error) -> Failure {
        Failure::writing(&self.path.join(name), error)
    }

    /// Refuses to go on if a user's file has this name, which the command will need.
    pub fn claim(&self, name: &str, inputs: &[PathBuf]) -> Result<(), Failure> {
        let cause = match self.holder(name, &manifest::read(&self.path), inputs) {
            Holder::Nothing | Holder::OwnFile | Holder::OtherCommand => return Ok(()),
            Holder::Input => "is an input of this command, which would replace it",
            Holder::ChangedFile => "has changed since retrysim wrote it",
            Holder::UsersFile => "exists and retrysim did not write it",
        };
        Err(Failure::new(format!(
            "{} {cause}; move it, or choose another folder with --out",
            self.path.join(name).display()
        )))
    }

    fn holder(&self, name: &str, listed: &[Entry], inputs: &[PathBuf]) -> Holder {
        let path = self.path.join(name);
        if path.symlink_metadata().is_err() {
            return Holder::Nothing;
        }
        let mut entries = listed.iter().filter(|entry| entry.name == name).peekable();
        let is_listed = entries.peek().is_some();
        let is_input = |real: PathBuf| {
            inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real))
        };
        match entries.find(|entry| entry.is_unchanged_in(&self.path)) {
            Some(entry) if ![self.command, ""].contains(&&*entry.command) => Holder::OtherCommand,
            _ if path.canonicalize().is_ok_and(is_input) => Holder::Input,
            Some(_) => Holder::OwnFile,
            None if is_listed => Holder::ChangedFile,
            None => Holder::UsersFile,
        }
    }

    /// Starts a file.
    pub fn create(&mut self, name: &str) -> Result<File, Failure> {
        self.staged.insert(name.into());
        File::create(self.staging.file(name)).map_err(|error| self.failure(name, error))
    }

    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.create(name)?.write_all(bytes).map_err(|error| self.failure(name, error))
    }

    /// Puts the new files in place, and removes the command's earlier ones that they do not replace.
    ///
    /// A file whose name is taken gets the command's name in front. Gives each such file's new name.
    pub fn commit(self, inputs: &[PathBuf]) -> Result<BTreeMap<String, String>, Failure> {
        // Commands that end together take turns, where the system can lock a folder.
        let _turn = File::open(&self.path).inspect(|folder| _ = folder.lock());
        let listed = manifest::read(&self.path);
        let holder = |name: &str| self.holder(name, &listed, inputs);
        let mut new = Vec::new();
        for staged in &self.staged {
            let mut name = staged.clone();
            while !matches!(holder(&name), Holder::Nothing | Holder::OwnFile) {
                name = format!("{}-{name}", self.command);
            }
            let fingerprint = Fingerprint::of(&self.staging.file(staged))
                .map_err(|error| self.failure(staged, error))?;
            new.push(Entry { name, command: self.command.into(), fingerprint });
        }
        let unreplaced = listed.iter().filter(|old| new.iter().all(|new| new.name != old.name));
        let (stale, kept): (Vec<_>, Vec<_>) = unreplaced
            .filter(|old| self.path.join(&old.name).exists())
            .partition(|old| old.command == self.command && holder(&old.name) == Holder::OwnFile);

        // Both lists are staged first, so that a full disk stops it before anything has moved.
        let stage = |name: &str, text: String| {
            fs::write(self.staging.file(name), text)
                .map_err(|error| self.failure(manifest::NAME, error))
        };
        stage(".during", manifest::text(listed.iter().chain(&new)))?;
        stage(".after", manifest::text(kept.into_iter().chain(&new)))?;
        let put = |staged: &str, name: &str| {
            fs::rename(self.staging.file(staged), self.path.join(name))
                .map_err(|error| self.failure(name, error))
        };
        put(".during", manifest::NAME)?;
        let moves = || self.staged.iter().zip(new.iter().map(|entry| &entry.name));
        moves().try_for_each(|(staged, name)| put(staged, name))?;
        for name in stale.iter().map(|old| &old.name).collect::<BTreeSet<_>>() {
            fs::remove_file(self.path.join(name)).map_err(|error| self.failure(name, error))?;
        }
        put(".after", manifest::NAME)?;
        Ok(moves().filter(|(from, to)| from != to).map(|(a, b)| (a.clone(), b.clone())).collect())
    }
}

//! The list of what each command wrote to a folder, by which its files are told from a user's.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

pub const NAME: &str = ".retrysim-files";

/// A file's length and CRC-32.
#[derive(Clone, Copy, PartialEq)]
pub struct Fingerprint(u64, u32);

impl Fingerprint {
    /// That of a plain file. A link or a folder has none.
    pub fn of(path: &Path) -> io::Result<Self> {
        if !path.symlink_metadata()?.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let (mut length, mut crc) = (0, crc32fast::Hasher::new());
        while let bytes @ [_, ..] = file.fill_buf()? {
            let read = bytes.len();
            crc.update(bytes);
            length += read as u64;
            file.consume(read);
        }
        Ok(Self(length, crc.finalize()))
    }
}

/// A file as a command wrote it.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// Empty where the list does not say.
    pub command: String,
    pub fingerprint: Fingerprint,
}

impl Entry {
    pub fn is_unchanged_in(&self, folder: &Path) -> bool {
        Fingerprint::of(&folder.join(&self.name)).is_ok_and(|found| found == self.fingerprint)
    }
}

/// A folder's list. Only plain names count, so that no line can reach outside.
pub fn read(folder: &Path) -> Vec<Entry> {
    let modified = |name: &str| folder.join(name).metadata().and_then(|file| file.modified()).ok();
    let entry = |line: &str| {
        let (name, command, fingerprint) = match line.split('\t').collect::<Vec<_>>()[..] {
            [name, command, length, crc] => {
                (name, command, Fingerprint(length.parse().ok()?, crc.parse().ok()?))
            }
            // Release 0.1 lists only names, and writes the list after the files.
            [name] if modified(name)? <= modified(NAME)? => {
                (name, "", Fingerprint::of(&folder.join(name)).ok()?)
            }
            _ => return None,
        };
        let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == name);
        is_plain.then(|| Entry { name: name.into(), command: command.into(), fingerprint })
    };
    fs::read_to_string(folder.join(NAME)).unwrap_or_default().lines().filter_map(entry).collect()
}

pub fn text<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> String {
    let line = |Entry { name, command, fingerprint: Fingerprint(length, crc) }: &Entry| {
        format!("{name}\t{command}\t{length}\t{crc}\n")
    };
    entries.into_iter().map(line).collect()
}

//! What a key is: its path, kind, default and meaning. The reader, the suggestions, the JSON Schema
//! and the reference page all come from the keys that `tables/` lists.

/// What a key holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Any text.
    Text,
    /// A name, or a list of them.
    Names,
    /// `true` or `false`.
    Flag,
    /// A whole number.
    Whole,
    /// A whole number, or this word.
    WholeOr(&'static str),
    /// Any number.
    Number,
    /// A length of time, with its unit.
    Duration,
    /// A duration, or a list of them.
    Durations,
    /// So many per unit of time.
    Rate,
    /// A percentage, or a fraction below 1.
    Share,
    /// One of these words.
    Words(&'static [&'static str]),
    /// One of these words, or a share.
    WordsOrShare(&'static [&'static str]),
    /// A duration, or a table with the keys under `traffic.service`.
    Distribution,
    /// `"none"`, a duration, a list of them, or a table with the keys under it.
    Waits,
    /// A table with the keys under it.
    Table,
    /// Any number of such tables.
    Tables,
    /// A table whose keys are not listed here.
    Open,
}

/// One scenario key.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// Its dotted path.
    pub path: &'static str,
    /// What it holds.
    pub kind: Kind,
    /// Its default, as TOML; empty if it has no fixed one.
    pub default: &'static str,
    /// What it means, in Markdown.
    pub meaning: &'static str,
}

impl Key {
    /// The path of the table that holds it; empty at the top level.
    pub fn parent(&self) -> &'static str {
        self.path.rsplit_once('.').map_or("", |(parent, _)| parent)
    }

    /// The last part of its path.
    pub fn name(&self) -> &'static str {
        self.path.rsplit_once('.').map_or(self.path, |(_, name)| name)
    }

    /// The path under which the keys of its own table are listed.
    pub fn table_path(&self) -> &'static str {
        match self.kind {
            Kind::Distribution => "traffic.service",
            Kind::Waits => "retry.backoff",
            _ => self.path,
        }
    }
}

pub(super) const fn key(
    path: &'static str,
    kind: Kind,
    default: &'static str,
    meaning: &'static str,
) -> Key {
    Key { path, kind, default, meaning }
}

/// Lists of keys, in the order of the reference page.
#[derive(Clone, Copy, Debug)]
pub struct Keys(pub(super) &'static [&'static [Key]]);

impl Keys {
    /// Every key.
    pub fn iter(self) -> impl Iterator<Item = &'static Key> + Clone {
        self.0.iter().copied().flatten()
    }

    /// The keys of the table at `parent`; empty for the top level.
    pub fn children(self, parent: &str) -> impl Iterator<Item = &'static Key> {
        self.iter().filter(move |key| key.parent() == parent)
    }

    /// The key at a dotted path.
    pub fn find(self, path: &str) -> Option<&'static Key> {
        let (mut parent, mut found) = ("", None);
        for name in path.split('.').filter(|name| name.parse::<usize>().is_err()) {
            let key = self.children(parent).find(|key| key.name() == name)?;
            (parent, found) = (key.table_path(), Some(key));
        }
        found
    }
}

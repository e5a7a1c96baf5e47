//! Rows from JSON: one for each object, with a column for each dotted path to a value.

use std::fmt;
use std::io::BufRead;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::envelopes;
use super::error::FileError;
use super::row::{MAX_COLUMNS, Row, Visit};
use super::source::Source;

/// How many lines are searched for an object, below a program's banner.
const PREVIEW_LINES: usize = 20;

/// How a file holds its objects.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// One on each line.
    Lines,
    /// In lists or envelopes, or spread over lines.
    Documents,
}

impl Form {
    /// The form of a file, if it is JSON.
    pub fn of(source: &Source) -> Result<Option<Self>, FileError> {
        let marks = source.head(1_000)?.into_iter().filter(|byte| !byte.is_ascii_whitespace());
        let start: Vec<u8> = marks.take(2).collect();
        if matches!(&start[..], b"[{" | b"[]") {
            return Ok(Some(Self::Documents));
        }
        for line in source.open()?.lines().take(PREVIEW_LINES) {
            match serde_json::from_str(line?.trim()) {
                Ok(Value::Object(object)) if !envelopes::is_one(&object) => {
                    return Ok(Some(Self::Lines));
                }
                Err(error) if error.column() == 0 => {}
                _ if start == b"{\"" => return Ok(Some(Self::Documents)),
                _ => {}
            }
        }
        Ok(None)
    }
}

/// The number of each path's column. A scan adds those that it meets.
pub type Paths = FxHashMap<String, usize>;

/// Visits each object. Gives how many lines were not one, and were left out.
pub fn scan(
    source: &Source,
    form: Form,
    paths: &mut Paths,
    visit: Visit,
) -> Result<u64, FileError> {
    let mut flat = Flattener { paths, path: String::new(), row: Row::default() };
    let mut text = source.open()?;
    if form == Form::Documents {
        let mut each = |document: Value| {
            for record in envelopes::records(document)? {
                flat.restart(0);
                if flat.deserialize(&record).is_ok() && !visit(&flat.row)? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        return documents(text, &mut each).map(|()| 0);
    }
    let (mut line, mut number, mut skipped) = (String::new(), 0, 0);
    while text.read_line(&mut line)? > 0 {
        number += 1;
        flat.restart(number);
        let object = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let mut json = serde_json::Deserializer::from_str(object);
        if !(object.starts_with('{') && flat.deserialize(&mut json).and(json.end()).is_ok()) {
            skipped += u64::from(!object.is_empty());
        } else if !visit(&flat.row)? {
            break;
        }
        line.clear();
    }
    Ok(skipped)
}

type Each<'a> = &'a mut dyn FnMut(Value) -> Result<bool, FileError>;

/// Visits each object at the top of the text, or in a list there, without holding the list.
fn documents(text: impl BufRead, each: Each) -> Result<(), FileError> {
    let mut json = serde_json::Deserializer::from_reader(text);
    let mut top = Top { each, stopped: None };
    while json.end().is_err() {
        if let Err(error) = json.deserialize_any(&mut top) {
            let broken = || Err(FileError::whole(format!("the JSON cannot be read: {error}")));
            return top.stopped.unwrap_or_else(broken);
        }
    }
    Ok(())
}

struct Top<'a> {
    each: Each<'a>,
    /// Why `each` ended the reading, if it did.
    stopped: Option<Result<(), FileError>>,
}

impl Top<'_> {
    fn pass<E: de::Error>(&mut self, document: Value) -> Result<(), E> {
        match (self.each)(document) {
            Ok(true) => Ok(()),
            stop => {
                self.stopped = Some(stop.map(drop));
                Err(E::custom("stopped"))
            }
        }
    }
}

impl<'de> Visitor<'de> for &mut Top<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object or a list of them")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(document) = list.next_element()? {
            self.pass(document)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<(), A::Error> {
        self.pass(Value::deserialize(MapAccessDeserializer::new(object))?)
    }
}

/// Writes an object's values straight into a row: a tree for each of millions of lines is slow.
struct Flattener<'a> {
    paths: &'a mut Paths,
    path: String,
    row: Row,
}

impl Flattener<'_> {
    fn restart(&mut self, line: u64) {
        self.path.clear();
        self.row.restart(line);
    }

    fn put<E>(&mut self, text: &str) -> Result<(), E> {
        let next = self.paths.len();
        match self.paths.get(&self.path) {
            Some(&column) => self.row.set(column, text),
            None if next < MAX_COLUMNS => {
                self.paths.insert(self.path.clone(), next);
                self.row.set(next, text);
            }
            None => {}
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Flattener<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Flattener<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let parent = self.path.len();
        while object.next_key_seed(PathStep(&mut self.path))?.is_some() {
            object.next_value_seed(&mut *self)?;
            self.path.truncate(parent);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        IgnoredAny.visit_seq(list).map(drop)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.put(text.trim())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.put(if flag { "true" } else { "false" })
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.put(itoa::Buffer::new().format(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.put(itoa::Buffer::new().format(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.put(&number.to_string())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.put("")
    }
}

/// Adds a key to a path.
struct PathStep<'a>(&'a mut String);

impl<'de> DeserializeSeed<'de> for PathStep<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for PathStep<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<(), E> {
        let dot = if self.0.is_empty() { "" } else { "." };
        self.0.extend([dot, key]);
        Ok(())
    }
}

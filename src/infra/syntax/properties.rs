//! Java properties, as Spring reads them.

use java_properties::{LineContent, PropertiesIter};

use crate::infra::limits;
use crate::infra::place::{Place, Problem};
use crate::infra::value::{Value, too_many_values};

/// The documents of a file, which `#---` separates. Each is a map of whole keys.
pub(in crate::infra) fn properties(text: &str, file: &Place) -> Result<Vec<Value>, Problem> {
    if text.lines().count() > limits::VALUES as usize {
        return Err(file.problem(too_many_values()));
    }
    let (mut documents, mut entries) = (Vec::new(), Vec::new());
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
        let line = line.map_err(|error| {
            file.at(error.line_number().unwrap_or(0)).problem("it is not a valid properties file")
        })?;
        let place = file.at(line.line_number());
        match line.consume_content() {
            LineContent::KVPair(key, value) => {
                entries.push((key.clone(), Value::of_text(value.trim(), &place.named(&key))));
            }
            LineContent::Comment(comment) if comment == "---" => {
                documents.push(Value::map(entries.drain(..), file));
            }
            LineContent::Comment(_) => {}
        }
    }
    documents.push(Value::map(entries, file));
    match documents.iter().find_map(Value::reason) {
        Some(reason) => Err(file.problem(reason)),
        None => Ok(documents),
    }
}

//! JSON, with the comments and trailing commas that .NET and editors allow.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

use crate::infra::limits;
use crate::infra::place::{Lines, Place, Problem};
use crate::infra::value::{Kind, Value, too_deep, too_many_values};

pub(in crate::infra) fn json(text: &str, file: &Place) -> Result<Value, Problem> {
    let lines = Lines::of(text);
    parse(text, &|offset| file.at(lines.at(offset)), &Value::of_text)
}

/// What a string holds, where AWS puts JSON inside one. Any other value is returned as it is.
pub(in crate::infra) fn embedded(value: &Value) -> Value {
    if value.is_opaque() || !matches!(value.kind, Kind::Text(_) | Kind::Unknown(_)) {
        return value.clone();
    }
    let string = |text: &str, place: &Place| match value.reason() {
        Some(reason) if text.contains("${") => Value::sketched(text, reason, place),
        _ => Value::of_text(text, place),
    };
    parse(&value.sketch(), &|_| value.place.clone(), &string).unwrap_or_else(|_| {
        Value::unknown(value.reason().unwrap_or("it is not valid JSON"), &value.place)
    })
}

type Locate<'a> = &'a dyn Fn(usize) -> Place;
type MakeString<'a> = &'a dyn Fn(&str, &Place) -> Value;

fn parse(text: &str, locate: Locate, string: MakeString) -> Result<Value, Problem> {
    // Counted first, as the parser's own tree is many times the size of the text.
    if text.bytes().filter(|byte| b",[{".contains(byte)).count() > limits::VALUES as usize {
        return Err(locate(0).problem(too_many_values()));
    }
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(
        |error| {
            let cause = error.kind().to_string().to_lowercase();
            locate(error.range().start).problem(format!("it is not valid JSON: {cause}"))
        },
    )?;
    let Some(root) = parsed.value else { return Ok(Value::null(&locate(0))) };
    let value = convert(&root, locate(root.start()), locate, string, 0)?;
    match value.reason() {
        Some(reason) => Err(value.place.problem(reason)),
        None => Ok(value),
    }
}

fn convert(
    node: &ast::Value,
    place: Place,
    locate: Locate,
    string: MakeString,
    depth: u8,
) -> Result<Value, Problem> {
    if depth > limits::NESTING {
        return Err(place.problem(too_deep()));
    }
    let inner = |node, place| convert(node, place, locate, string, depth + 1);
    Ok(match node {
        ast::Value::NullKeyword(_) => Value::null(&place),
        ast::Value::BooleanLit(flag) => Value::new(Kind::Bool(flag.value), &place),
        ast::Value::StringLit(text) => string(&text.value, &place),
        ast::Value::NumberLit(number) => {
            let text = Value::of_text(number.value, &place);
            text.number().map_or(text, |number| Value::new(Kind::Number(number), &place))
        }
        ast::Value::Array(array) => {
            let items = (array.elements.iter())
                .map(|item| inner(item, Place { key: place.key.clone(), ..locate(item.start()) }));
            Value::list(items.collect::<Result<Vec<_>, _>>()?, &place)
        }
        ast::Value::Object(object) => {
            let entries = object.properties.iter().map(|entry| {
                let place = locate(entry.name.start()).named(entry.name.as_str());
                Ok((place.key.clone(), inner(&entry.value, place)?))
            });
            Value::map(entries.collect::<Result<Vec<_>, _>>()?, &place)
        }
    })
}

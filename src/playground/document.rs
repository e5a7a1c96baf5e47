//! Changes to a TOML document that leave its comments and layout as they were typed.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::refusal::Refusal;

/// Sets the key at a dotted path. As for `--set`, `value` is TOML, or else a string.
pub fn set_path(document: &mut DocumentMut, path: &str, value: &str) -> Result<(), Refusal> {
    let value = value.parse().unwrap_or_else(|_| Value::from(value));
    let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
    set(table(document, parent)?, key, value);
    Ok(())
}

/// The table at a dotted path, in whichever way it is written. A list of one table stands for that
/// table, and a missing one is added.
pub fn table<'d>(document: &'d mut DocumentMut, path: &str) -> Result<&'d mut Item, Refusal> {
    let mut item = document.as_item_mut();
    for (depth, name) in path.split_terminator('.').enumerate() {
        let mut missing = Table::new();
        missing.set_dotted(depth > 0);
        let missing = match item.is_inline_table() {
            true => missing.into_inline_table().into(),
            false => missing.into(),
        };
        item = entries(item).entry(name).or_insert(missing);
        if item.as_array_of_tables().is_some_and(|tables| tables.len() == 1) {
            item = &mut item[0];
        }
        if !item.is_table_like() {
            return Err(Refusal::unusable(format!("`{path}` must be a table, such as [{path}]")));
        }
    }
    Ok(item)
}

pub fn entries(table: &mut Item) -> &mut dyn TableLike {
    table.as_table_like_mut().expect("the caller checked that it is a table")
}

/// Keeps the spaces and the comment around a value that was there.
pub fn set(table: &mut Item, key: &str, mut value: Value) {
    let old = entries(table).get_mut(key).and_then(Item::as_value_mut);
    if let Some(old) = old.filter(|old| !old.as_inline_table().is_some_and(|old| old.is_dotted())) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
        return;
    }
    entries(table).remove(key);
    entries(table).insert(key, value.decorated(" ", "").into());
    tidy(table);
}

pub fn remove(table: &mut Item, key: &str) {
    if entries(table).remove(key).is_some() {
        tidy(table);
    }
}

/// An inline table that gained or lost an entry would keep the spaces of its old last one.
fn tidy(table: &mut Item) {
    if let Some(inline) = table.as_inline_table_mut()
        && !inline.to_string().trim().contains('\n')
    {
        inline.fmt();
    }
}

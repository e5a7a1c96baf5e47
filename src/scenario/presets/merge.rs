//! A preset's keys joined to the user's own. A default yields; one thing set both ways is an error.

use super::expansion::Expansion;
use crate::scenario::model::{Expanded, ScenarioError, is_within};
use crate::scenario::read::{Node, Read, Value};

const BACKOFF: &str = "retry.backoff";
/// A key of these lists is a default for their entries.
const LISTS: [&str; 2] = ["replay", "error"];

/// The scenario with ordinary keys in place of its `[broker]` table, and the keys that it took.
pub(super) fn merge(expansion: &Expansion) -> Read<(Node, Vec<Expanded>)> {
    let (mut merged, mut kept) = (expansion.root.clone(), Vec::new());
    if let Value::Table(entries) = &mut merged.value {
        entries.retain(|(name, _)| name != "broker");
    }
    for entry in &expansion.keys {
        match (rival(expansion.root, entry.key).filter(|_| !entry.amends), entry.by.first()) {
            (Some((key, node)), Some(setting)) => return Err(both_ways(key, node, setting)),
            (Some(_), None) => {}
            (None, None) if is_contradicted(expansion, entry.key) => {}
            (None, _) => {
                insert(&mut merged, expansion, entry)?;
                kept.push(entry.clone());
            }
        }
    }
    Ok((merged, kept))
}

/// The user's key that sets the same thing as `key`. A backoff table that names no kind refines
/// the preset's part by part; any other backoff replaces it whole.
fn rival<'a>(root: &'a Node, key: &'static str) -> Option<(&'static str, &'a Node)> {
    let replaces =
        |node: &&Node| !matches!(node.value, Value::Table(_)) || node.get("kind").is_some();
    match root.get(BACKOFF).filter(replaces) {
        Some(backoff) if is_in_backoff(key) => Some((BACKOFF, backoff)),
        _ if key.split_once('.').is_some_and(|(list, _)| LISTS.contains(&list)) => None,
        _ => root.get(key).map(|node| (key, node)),
    }
}

fn is_in_backoff(key: &str) -> bool {
    is_within(key, BACKOFF)
}

fn both_ways(key: &str, node: &Node, setting: &str) -> ScenarioError {
    let cause = format!("`{key}` and `{setting}` under [broker] set the same thing");
    let fix = match node.origin.text.is_override {
        true => format!("set `{setting}` instead"),
        false => "remove one of the two".into(),
    };
    ScenarioError::at(&node.key_origin, cause).help(fix)
}

/// Whether other keys of the user's leave no room for this default.
fn is_contradicted(expansion: &Expansion, key: &str) -> bool {
    let guards_lanes = || expansion.has("dlq.lane") && !expansion.has_word("dlq.lane", "skip");
    match key {
        "retry.overtake" => expansion.has_word("retry.wait", "worker") || guards_lanes(),
        "dlq.max_depth" => guards_lanes(),
        "queue.prefetch" => expansion.has("queue.batch"),
        _ if is_in_backoff(key) => {
            expansion.has_word("retry.wait", "lease")
                && !expansion.keys.iter().any(|entry| entry.key == "retry.backoff_after_lease")
        }
        _ => false,
    }
}

/// Adds a key under the origin of the setting that produced it, so that errors point there.
fn insert(root: &mut Node, expansion: &Expansion, entry: &Expanded) -> Read<()> {
    let Some(value) = &entry.value else { return Ok(()) };
    let source = expansion.node_of(&entry.by);
    let node = Node::from_toml(value, &source.key_origin, &source.origin);
    let path: Vec<_> = entry.key.split('.').collect();
    if let [list, name] = path[..]
        && LISTS.contains(&list)
    {
        let items = expansion.root.get(list).map_or(&[][..], Node::items);
        for (index, item) in items.iter().enumerate() {
            let kind = item.get("name").and_then(Node::text).unwrap_or_default();
            let is_meant = list != "error" || entry.errors.contains(&kind);
            if is_meant && !item.entries().is_empty() && item.get(name).is_none() {
                root.set(&[list, &index.to_string(), name], node.clone())?;
            }
        }
        return Ok(());
    }
    // What the user wrote in place of a table stays, for the reader to refuse.
    let is_blocked = (1..path.len()).any(|depth| {
        root.get(&path[..depth].join("."))
            .is_some_and(|node| !matches!(node.value, Value::Table(_)))
    });
    if is_blocked { Ok(()) } else { root.set(&path, node) }
}

//! Which of a preset's versions stands for a release.

use crate::scenario::model::Release;
use crate::scenario::read::Node;

/// The version of `known`, which is newest first, that the release written at `node` follows.
pub(super) fn nearest(known: &[&'static str], node: &Node) -> (&'static str, Release) {
    let (given, newest) = (numbers(&written(node)), known[0]);
    // Only the parts that both have are compared, so 8 is the newest 8.x, and 4.2.5 is 4.2.
    let compared = |version: &str| {
        given.iter().zip(numbers(version)).map(|(a, b)| a.cmp(&b)).find(|order| order.is_ne())
    };
    match known.iter().find(|version| compared(version).is_none_or(|order| order.is_gt())) {
        _ if given.is_empty() => (newest, Release::Unreadable),
        Some(&version) if version == newest && compared(newest).is_some() => {
            (newest, Release::Newer)
        }
        Some(version) => (version, Release::Known),
        None => (known[known.len() - 1], Release::Older),
    }
}

/// A bare 2.10 is a number to TOML, and would come back as 2.1.
fn written(node: &Node) -> String {
    let source = node.origin.text.content.get(node.origin.span.clone()).unwrap_or("");
    match node.to_toml().as_float() {
        Some(number) if source.parse() == Ok(number) => source.into(),
        _ => node.text().unwrap_or_default(),
    }
}

/// The numbers that a version starts with: `v3.3.9-rc1` has 3, 3 and 9.
fn numbers(version: &str) -> Vec<u32> {
    let version = version.trim().trim_start_matches(['v', 'V']);
    let end = version.find(|letter: char| !letter.is_ascii_digit() && letter != '.');
    version[..end.unwrap_or(version.len())].split('.').map_while(|part| part.parse().ok()).collect()
}

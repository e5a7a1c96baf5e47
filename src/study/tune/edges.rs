//! Whether an answer lies on the edge of a range that was searched.

use crate::scenario::Scenario;
use crate::study::vary::{Space, Vary, plain, typed};
use crate::units::parse_duration;

/// A key whose chosen value is the lowest or the highest that was tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The key.
    pub key: String,
    /// Whether the value is the highest; else it is the lowest.
    pub is_highest: bool,
}

/// The keys for which a better value may lie outside the range.
pub(super) fn of(space: &Space, variant: usize, scenario: &Scenario) -> Vec<Edge> {
    let edge = |(key, vary): (usize, &Vary)| {
        let sizes = sizes(vary)?;
        let chosen = sizes[space.place(variant, key)].filter(|size| size.is_finite())?;
        let any = |is_beyond: fn(&f64, &f64) -> bool| {
            sizes.iter().flatten().any(|size| is_beyond(size, &chosen))
        };
        // Nothing lies below no wait, or below one attempt or worker.
        let is_floor = chosen == 0.0 || vary.values[space.place(variant, key)] == "1";
        let value = plain(&vary.values[space.place(variant, key)]);
        match (any(f64::lt), any(f64::gt)) {
            (is_highest, _) if is_at_end(scenario, &vary.key, &value, is_highest) => None,
            (true, false) => Some(Edge { key: vary.key.clone(), is_highest: true }),
            (false, true) if !is_floor => Some(Edge { key: vary.key.clone(), is_highest: false }),
            _ => None,
        }
    };
    space.varies.iter().enumerate().filter_map(edge).collect()
}

/// The size of each value. That of a backoff is its `base`.
fn sizes(vary: &Vary) -> Option<Vec<Option<f64>>> {
    let base = |value: &String| match typed(value).get("base").and_then(toml::Value::as_str) {
        Some(base) if parse_duration(base).is_ok() => base.into(),
        _ => value.clone(),
    };
    let bases = Vary { key: String::new(), values: vary.values.iter().map(base).collect() };
    let unlimited =
        |value: &String| plain(value).eq_ignore_ascii_case("unlimited").then_some(f64::INFINITY);
    let sizes = bases.sizes()?.1.into_iter().zip(&vary.values);
    Some(sizes.map(|(size, value)| size.or(unlimited(value))).collect())
}

/// Whether the broker allows nothing beyond this value of `key`, above it or else below it.
fn is_at_end(scenario: &Scenario, key: &str, value: &str, is_top: bool) -> bool {
    let name = key.strip_prefix("broker.").unwrap_or(key);
    (scenario.notes.broker.as_ref().and_then(|broker| broker.preset().setting(name)))
        .is_some_and(|setting| setting.is_at_end(value, is_top))
}

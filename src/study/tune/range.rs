//! What `tune` searches by default, and whether its answer lies on the edge of a range.

use super::broker;
use crate::scenario::{Draft, Scenario, Wait};
use crate::study::vary::{Space, Vary, plain, typed};
use crate::units::parse_duration;

const CAP: &str = "retry.max_attempts";
/// The first waits of the doubling backoffs that are tried.
const BASES: [&str; 4] = ["100ms", "1s", "5s", "30s"];

/// The caps and backoffs to try, the scenario's own among them.
pub fn default_space(draft: &Draft) -> Vec<Vary> {
    let own = |key| draft.get(key).map(|value| value.to_string());
    // The scenario may leave the cap to the search, and cannot be read without one.
    let outline = draft.outline().or_else(|_| draft.clone().set(CAP, "1")?.outline());
    let scenario = outline.ok().map(|outline| outline.scenario);
    let runs = || (1..=16).chain([20, 25, 30, 50, 100]);
    let caps = (scenario.as_ref().and_then(|scenario| broker::caps(scenario, runs())))
        .unwrap_or_else(|| Vary::new(CAP, runs().map(|cap| cap.to_string()).chain(own(CAP))));
    if let Some(scenario) = &scenario {
        // A broker waits only as its settings allow, unless the handler brings its own backoff.
        let is_brokers = scenario.notes.broker.is_some() && own("retry.backoff").is_none();
        let waits = broker::waits(draft, scenario);
        if waits.is_some() || is_brokers || scenario.retry.wait == Wait::Lease {
            return std::iter::once(caps).chain(waits).collect();
        }
    }
    let kept: String = [("max", "retry.backoff.max"), ("jitter", "retry.backoff.jitter")]
        .into_iter()
        .filter_map(|(name, key)| Some(format!(", {name} = {}", own(key)?)))
        .collect();
    let doubling = BASES
        .map(|base| format!(r#"{{ kind = "exponential", base = "{base}", factor = 2{kept} }}"#));
    let in_full = |mut backoff: toml::Value| {
        backoff.as_table_mut().map(|table| table.entry("factor").or_insert(2.into()));
        backoff
    };
    let given = draft.get("retry.backoff").map(in_full);
    let others = doubling.into_iter().filter(|backoff| Some(typed(backoff)) != given);
    let unchanged = own("retry.backoff").unwrap_or("none".into());
    vec![caps, Vary::new("retry.backoff", [unchanged].into_iter().chain(others))]
}

/// A key whose chosen value is the lowest or the highest that was tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The key.
    pub key: String,
    /// Whether the value is the highest; else it is the lowest.
    pub is_highest: bool,
}

/// The keys for which a better value may lie outside the range.
pub(super) fn edges(space: &Space, variant: usize, scenario: &Scenario) -> Vec<Edge> {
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
            (is_highest, _) if broker::is_at_end(scenario, &vary.key, &value, is_highest) => None,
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

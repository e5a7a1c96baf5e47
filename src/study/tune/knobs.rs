//! The settings that `tune` turns by itself: the cap and the waits, in the system's own words.

use super::candidate::Settings;
use crate::scenario::presets::{Role, Setting};
use crate::scenario::{Broker, Draft, Scenario, Wait};
use crate::sort;
use crate::study::vary::{Vary, plain, typed};
use crate::units::{MILLISECOND, MINUTE, Nanos, SECOND, parse_duration, write_duration};

pub(super) const CAP: &str = "retry.max_attempts";
const BACKOFF: &str = "retry.backoff";
/// Past this many attempts, longer waits are the answer.
const MOST_ATTEMPTS: u32 = 1_000;
/// The same where there is no wait, and more attempts would only hammer what is down.
const MOST_AT_ONCE: u32 = 20;
/// The first waits of the doubling backoffs that are tried.
const BASES: [Nanos; 4] = [100 * MILLISECOND, SECOND, 5 * SECOND, 30 * SECOND];
/// The waits of a system's own setting. They reach further, since many do not grow.
const WAITS: [Nanos; 6] =
    [100 * MILLISECOND, SECOND, 5 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE];
/// The longest waits to hold a growing backoff to.
const MAXIMA: [Nanos; 5] = [5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 60 * MINUTE];

/// The scenario, which may leave its cap to the search although it cannot be read without one.
pub(super) fn scenario_of(draft: &Draft) -> Option<Scenario> {
    let outline = draft.outline().or_else(|_| draft.clone().set(CAP, "1")?.outline());
    outline.ok().map(|outline| outline.scenario)
}

/// The setting that caps a scenario's attempts, and the caps to consider.
#[derive(Clone)]
pub(super) struct Caps {
    pub key: String,
    /// The system, if the key is its own setting.
    broker: Option<Broker>,
    /// In attempts, rising.
    pub allowed: Vec<u32>,
    /// The scenario's own, if it has one.
    pub given: Option<u32>,
}

impl Caps {
    pub fn of(draft: &Draft) -> Option<Self> {
        let Scenario { retry, notes, .. } = scenario_of(draft)?;
        let broker = notes.broker.filter(|broker| broker.setting_for(CAP).is_some());
        let key = broker.as_ref().map_or(CAP.into(), |broker| key(broker.cap().0));
        let waits = retry.wait == Wait::Lease || !retry.backoff.is_none();
        let given = retry.max_attempts;
        let most = if waits {
            MOST_ATTEMPTS
        } else {
            given.unwrap_or(0).clamp(MOST_AT_ONCE, MOST_ATTEMPTS)
        };
        let caps = Self { key, broker, allowed: Vec::new(), given };
        Some(Self {
            allowed: (1..=most).filter(|&cap| caps.setting(cap).is_some()).collect(),
            ..caps
        })
    }

    /// How many more attempts than its key's value a message gets.
    pub fn extra_runs(&self) -> u32 {
        self.broker.as_ref().map_or(0, |broker| broker.cap().1)
    }

    /// Whether `name` is its key, in any spelling.
    pub fn is_named(&self, name: &str) -> bool {
        let setting = self
            .broker
            .as_ref()
            .and_then(|it| it.preset().setting(name.strip_prefix("broker.").unwrap_or(name)));
        setting.map_or(name.into(), key) == self.key
    }

    /// The key and value that give so many attempts, if the system allows that.
    pub fn setting(&self, cap: u32) -> Option<(String, String)> {
        let value = match self.broker.as_ref().map(Broker::cap) {
            Some((setting, extra_runs)) => {
                Some(cap.checked_sub(extra_runs)?.to_string()).filter(|it| setting.takes(it))?
            }
            None => Some(cap).filter(|&cap| cap > 0)?.to_string(),
        };
        Some((self.key.clone(), value))
    }
}

/// The caps and waits that `--minimize` searches without `--vary`, the scenario's own among them.
pub fn default_space(draft: &Draft) -> Vec<Vary> {
    let (Some(scenario), Some(caps)) = (scenario_of(draft), Caps::of(draft)) else {
        return vec![Vary::new(CAP, [1])];
    };
    let mut runs: Vec<_> =
        (1..=16).chain([20, 25, 30, 50, 100]).chain(scenario.retry.max_attempts).collect();
    runs.sort_unstable();
    let values = runs.into_iter().filter_map(|runs| Some(caps.setting(runs)?.1));
    std::iter::once(Vary::new(&caps.key, values)).chain(waits(draft, &scenario)).collect()
}

/// Other waits than the scenario's own, the most like them first. `longest` is its longest wait.
pub(super) fn other_waits(draft: &Draft, longest: Nanos) -> Vec<Settings> {
    let Some(scenario) = scenario_of(draft) else { return Vec::new() };
    let Some(Vary { key, values }) = waits(draft, &scenario) else {
        // A system's delay may take several settings to turn on.
        let ways = scenario.notes.broker.iter().flat_map(|broker| &broker.ways);
        let own = |(name, value): &(&str, &str)| (format!("broker.{name}"), (*value).to_owned());
        return (ways.filter(|way| way.key == "retry.backoff.base"))
            .map(|way| way.settings.iter().map(own).collect())
            .collect();
    };
    let own = first_wait(&scenario);
    let unit = broker_wait(draft, &scenario)
        .and_then(|setting| setting.write(SECOND)?.parse::<f64>().ok());
    let length = |value: &String| {
        let value = typed(value);
        let text = value.get("base").map_or(value.to_string(), |base| base.to_string());
        let in_unit = unit.and_then(|unit| Some(text.parse::<f64>().ok()? / unit * SECOND as f64));
        in_unit.or(parse_duration(&plain(&text)).ok().map(|time| time as f64)).unwrap_or(own as f64)
    };
    let distance = |value: &String| {
        let (length, own) = (length(value).max(1.0), if own == 0 { SECOND } else { own } as f64);
        (length / own).max(own / length)
    };
    let is_own = |value: &String| match &*key {
        BACKOFF => *value == values[0],
        _ => length(value) == own as f64,
    };
    let mut others: Vec<_> = values.iter().filter(|value| !is_own(value)).collect();
    sort::rising(&mut others, |value| distance(value));
    let mut options: Vec<_> =
        others.into_iter().map(|value| vec![(key.clone(), value.clone())]).collect();

    // A maximum shortens the last waits, which hold messages long after an outage is over.
    let maxima = MAXIMA.into_iter().rev().filter(|&max| max > own && 2 * max <= longest).take(2);
    let max_setting =
        scenario.notes.broker.as_ref().and_then(|it| it.setting_for("retry.backoff.max"));
    options.extend(maxima.filter_map(|max| match max_setting {
        _ if key == BACKOFF => Some(vec![(format!("{BACKOFF}.max"), quoted(max))]),
        Some(setting) => Some(vec![(self::key(setting), setting.nearest_time(max)?)]),
        None => None,
    }));
    // Jitter helps only where messages that return together can overload something.
    let backoff = &scenario.retry.backoff;
    if key == BACKOFF && scenario.failures.dependency.is_some() && !backoff.is_random() {
        let base = if backoff.is_none() { SECOND } else { own };
        options.push(vec![(key, doubling(base, r#", jitter = "full""#))]);
    }
    options
}

/// The setting that decides the waits, with the values to try. A backoff's own comes first.
fn waits(draft: &Draft, scenario: &Scenario) -> Option<Vary> {
    // A lease that a run could outlast makes duplicates, and is no way to wait less.
    let shortest = match scenario.retry.wait {
        Wait::Lease => 10.0 * scenario.mean_run().unwrap_or(0.0) * f64::from(scenario.queue.batch),
        _ => 0.0,
    };
    let own = first_wait(scenario);
    let mut times: Vec<_> =
        WAITS.into_iter().filter(|&wait| wait as f64 >= shortest).chain([own]).collect();
    times.sort_unstable();
    if let Some(setting) = broker_wait(draft, scenario) {
        // Systems take whole numbers of their unit.
        let texts = times.into_iter().filter_map(|time| {
            setting
                .write(time)
                .filter(|text| (!text.contains('.') || time == own) && setting.takes(text))
        });
        return Some(Vary::new(&key(setting), texts)).filter(|vary| !vary.values.is_empty());
    }
    // A broker waits only as its settings allow, unless the handler brings its own backoff.
    let given = |key| draft.get(key).map(|value| value.to_string());
    if scenario.notes.broker.is_some() && given(BACKOFF).is_none() {
        return None;
    }
    if scenario.retry.wait == Wait::Lease {
        return Some(Vary::new("queue.lease", times.into_iter().map(quoted)));
    }
    let kept: String = [("max", "retry.backoff.max"), ("jitter", "retry.backoff.jitter")]
        .into_iter()
        .filter_map(|(name, key)| Some(format!(", {name} = {}", given(key)?)))
        .collect();
    let is_own = |base: &Nanos| *base == own && scenario.retry.backoff.nominal(2) == 2 * own;
    let others = BASES.into_iter().filter(|base| !is_own(base)).map(|base| doubling(base, &kept));
    let unchanged = given(BACKOFF).unwrap_or("none".into());
    Some(Vary::new(BACKOFF, [unchanged].into_iter().chain(others)))
}

fn first_wait(scenario: &Scenario) -> Nanos {
    match scenario.retry.wait {
        Wait::Lease => scenario.queue.lease(1).unwrap_or(0),
        _ => scenario.retry.backoff.nominal(1),
    }
}

/// The system's setting that decides the wait, if it has one.
fn broker_wait(draft: &Draft, scenario: &Scenario) -> Option<&'static Setting> {
    let broker: &Broker = scenario.notes.broker.as_ref()?;
    // An older version may lack it, and the scenario may have a backoff of its own.
    let is_open = |setting: &&Setting| {
        setting.role != Role::FirstWait
            || draft.clone().set(&key(setting), "1s").is_ok_and(|draft| draft.outline().is_ok())
    };
    match scenario.retry.wait {
        Wait::Lease => broker.setting_for("queue.lease"),
        _ => broker.setting_for("retry.backoff.base").filter(is_open),
    }
}

fn doubling(base: Nanos, more: &str) -> String {
    format!(r#"{{ kind = "exponential", base = {}, factor = 2{more} }}"#, quoted(base))
}

fn quoted(time: Nanos) -> String {
    format!("\"{}\"", write_duration(time))
}

fn key(setting: &Setting) -> String {
    format!("broker.{}", setting.name)
}

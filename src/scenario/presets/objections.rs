//! Where a system does not do what its settings seem to say: it overrides one, or refuses it.

use super::behaviour::{crashes, waits_before};
use super::expansion::Expansion;
use super::reading::Reading;
use crate::scenario::model::{
    Backoff, CrashCount, Expanded, Mend, Overridden, Override, Quoted, Refusal, Scenario,
};
use crate::units::{Nanos, show_duration};

/// The waits that are looked at for one that a default maximum cuts.
const WAITS_LOOKED_AT: u32 = 100;

impl Expansion<'_> {
    pub fn quoted(&self, name: &str) -> Quoted {
        let value = match self.reading(name) {
            Reading::Off | Reading::Flag(true) => String::new(),
            reading => reading.show(),
        };
        Quoted { name: name.into(), value, is_default: !self.gave(&[name]) }
    }

    /// Notes how a setting, if it was given, is overridden.
    pub fn overridden(&mut self, name: &'static str, how: Overridden) {
        if self.gave(&[name]) {
            self.overrides.push(Override { setting: self.quoted(name), how });
        }
    }

    pub fn replaced(&mut self, name: &'static str, by: &'static str) {
        self.unused(name, "another setting replaces it");
        self.overridden(name, Overridden::ReplacedBy(self.quoted(by)));
    }

    pub fn bypassed(&mut self, name: &'static str, reason: &'static str) {
        self.unused(name, reason);
        self.overridden(name, Overridden::Bypassed(reason));
    }

    /// These settings do nothing, as `switch` is off. Unless the user turned it off, that is a slip.
    pub fn need(
        &mut self,
        names: &[&'static str],
        (switch, value): (&'static str, &str),
        instead: &'static str,
    ) {
        names.iter().for_each(|name| self.unused(name, "what it belongs to is not turned on"));
        let first = names.iter().find(|name| self.gave(&[name]));
        if let Some(name) = first.filter(|_| !self.gave(&[switch])) {
            self.overridden(name, Overridden::Needs { switch: (switch, value.into()), instead });
        }
    }

    /// Notes that the real system refuses a setting, by a rule that may end with another.
    pub fn refuses(&mut self, name: &str, rule: &str, other: Option<&str>, mend: Option<Mend>) {
        let (setting, other) = (self.quoted(name), other.map(|other| self.quoted(other)));
        self.refusals.push(Refusal { setting, rule: rule.into(), other, mend });
    }

    /// The setting's value nearest to `time`, as a fix.
    pub fn mend_to(&self, name: &'static str, time: Nanos) -> Option<Mend> {
        Some((name, self.setting(name).nearest_time(time)?))
    }
}

/// The overrides that follow from the keys alone, whatever the system.
pub(super) fn between_keys(
    expansion: &Expansion,
    keys: &[Expanded],
    scenario: &Scenario,
) -> Vec<Override> {
    let keys = Keys { expansion, keys, scenario };
    [keys.cut_waits(), keys.crash_cap(), keys.age_limit()].into_iter().flatten().collect()
}

struct Keys<'a> {
    expansion: &'a Expansion<'a>,
    keys: &'a [Expanded],
    scenario: &'a Scenario,
}

impl Keys<'_> {
    fn entry(&self, key: &str) -> Option<&Expanded> {
        self.keys.iter().find(|entry| entry.key == key && entry.value.is_some())
    }

    /// The setting that a key follows from, given or not.
    fn source(&self, key: &str) -> Option<Quoted> {
        Some(self.expansion.quoted(self.entry(key)?.setting?))
    }

    /// The first setting that the user gave for a key.
    fn given(&self, key: &str) -> Option<Quoted> {
        Some(self.expansion.quoted(self.entry(key)?.by.first()?))
    }

    /// A longest wait that cuts the very first, or that is a default and cuts any before the cap.
    fn cut_waits(&self) -> Option<Override> {
        let retry = &self.scenario.retry;
        let setting = self.given("retry.backoff.base").or(self.given("retry.backoff.factor"))?;
        let (by, most) = (self.source("retry.backoff.max")?, retry.backoff.max?);
        let by = Quoted { value: show_duration(most), ..by };
        let waits = retry.max_attempts.map_or(1, |cap| cap - 1);
        let waits = waits.min(if by.is_default { WAITS_LOOKED_AT } else { 1 });
        let uncut = Backoff { max: None, ..retry.backoff.clone() };
        let wait = (1..=waits).find(|&wait| uncut.nominal(wait) > most)?;
        Some(Override { setting, how: Overridden::Cut { by, wait, from: uncut.nominal(wait) } })
    }

    fn crash_cap(&self) -> Option<Override> {
        let retry = &self.scenario.retry;
        let (setting, by) = (self.given("retry.max_attempts")?, self.source("retry.crash.max")?);
        let runs = retry.crash.max.filter(|&runs| Some(runs) < retry.max_attempts)?;
        let applies = (crashes(self.scenario) || self.expansion.kills_workers())
            && retry.crash.count != CrashCount::Attempt;
        applies.then_some(Override { setting, how: Overridden::EndedByCrashes { by, runs } })
    }

    fn age_limit(&self) -> Option<Override> {
        let retry = &self.scenario.retry;
        let (setting, by) = (self.given("retry.max_attempts")?, self.source("retry.max_age")?);
        // Without a look ahead, the attempt that follows the wait that passes the limit is made.
        let last = retry.max_attempts? - u32::from(!retry.look_ahead);
        let waits = waits_before(self.scenario, retry.max_attempts?);
        (waits_before(self.scenario, last) >= retry.max_age?)
            .then_some(Override { setting, how: Overridden::EndedByAge { by, waits } })
    }
}

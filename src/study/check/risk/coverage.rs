//! What the unqueued figure cannot know of a scenario.

use crate::scenario::{Scenario, Wait};
use crate::study::check::exposure::Exposure;
use crate::study::check::line::{MARGIN, longest_outage, longest_wait, may_fill_in_flight};
use crate::study::check::long_run::{LongRun, Outlook};
use crate::study::check::omissions::{Form, Omission};
use crate::units::seconds;

#[derive(Clone, Debug)]
pub(in crate::study::check) struct Coverage {
    /// The keys that can give up good messages in ways that the figure leaves out.
    pub left_out: Vec<&'static str>,
    /// The key that holds messages back in an outage, so that fewer may be given up.
    pub held_back_by: Option<&'static str>,
}

impl Coverage {
    pub fn of(exposure: &Exposure, omissions: &[Omission], long_run: Option<LongRun>) -> Self {
        let Scenario { queue, retry, .. } = exposure.scenario;
        let mut left_out: Vec<_> = omissions
            .iter()
            .filter(|it| it.spoils.contains(&Form::Risk))
            .map(|it| it.key)
            .collect();
        let outlook = long_run.map(|it| it.outlook);
        if queue.max_length.is_some() && outlook.is_some_and(|it| it != Outlook::KeepsUp) {
            left_out.push("queue.max_length");
        }
        let stalls = matches!(outlook, Some(Outlook::Overloaded | Outlook::LanesHeld));
        let wait = if stalls { f64::INFINITY } else { longest_wait(exposure) };
        // Time in line counts toward these limits, and leaves less for the retries.
        let life = exposure.most_of_good(|life| life.end.most);
        let can_fail = exposure.failing() > 0.0 || longest_outage(exposure.scenario) > 0.0;
        let is_used = exposure.effects.why_unused("retry.max_age").is_none();
        let max_age = retry.max_age.filter(|_| can_fail && is_used);
        let expiry = queue.expiry.map(|expiry| expiry.after);
        for (key, limit) in [
            ("queue.retention", queue.retention),
            ("queue.expiry", expiry),
            ("retry.max_age", max_age),
        ] {
            let limit = limit.map_or(f64::INFINITY, seconds);
            if limit.is_finite() && MARGIN * wait > (limit - life).max(limit / 10.0) {
                left_out.push(key);
            }
        }
        left_out.sort_unstable();
        left_out.dedup();
        let holders = [
            ("retry.breaker", retry.breaker.is_some()),
            ("error.pauses", exposure.errors_pause()),
            ("retry.budget", retry.budget.is_some()),
            ("queue.ordering", exposure.keeps_order()),
            ("queue.max_in_flight", may_fill_in_flight(exposure)),
            ("retry.wait", retry.wait == Wait::Worker && !retry.backoff.is_none()),
        ];
        Self { left_out, held_back_by: holders.into_iter().find(|it| it.1).map(|it| it.0) }
    }
}

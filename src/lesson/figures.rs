//! The value of each figure that a lesson can ask for, and its name in the playground.

use super::reading::*;
use crate::engine::{Event, MessageId, Observer};
use crate::measure::Metric;
use crate::measure::metrics::DEAD_LETTERED;
use crate::report::names;
use crate::scenario::Scenario;
use crate::study::Run;
use crate::units::{Nanos, seconds, show_number};

const BY_JOB: &str = "Dead letters by type";
const NAMES: [(Reading, &str); 15] = [
    (COMPLETED, "Messages completed"),
    (WASTED, "Worker-seconds wasted"),
    (WASTED_SHARE, "Share of worker time wasted"),
    (BLOCKED_MESSAGES, "Messages blocked"),
    (DELAY_ADDED, "Message-seconds of delay added"),
    (GOOD_DEAD_LETTERS, "Good messages dead-lettered"),
    (DLQ_DEPTH, "Messages in the DLQ at the end"),
    (OUT_OF_ORDER, "Messages out of order"),
    (POISON_COST, "Worker time for one poison message"),
    (POISON_LIFETIME, "Time until poison is dead-lettered"),
    (REPLAYED, "Dead letters replayed"),
    (CAME_BACK, "Replayed messages that come back"),
    (REPEATED_EFFECTS, "Side effects applied again"),
    (LAST_ATTEMPT, "Last attempt of the followed message"),
    (FOLLOWED_LATENCY, "Time to complete the followed message"),
];

/// Listens for what a lesson can ask about one message.
#[derive(Clone, Debug)]
pub struct Followed {
    id: Option<MessageId>,
    attempts: Option<f64>,
    latency: Option<f64>,
}

impl Followed {
    /// Follows the message that the results call `name`, if there is one.
    pub fn new(scenario: &Scenario, name: Option<&str>) -> Self {
        let id = name.and_then(|name| names::find_message(scenario, name));
        Self { id, attempts: None, latency: None }
    }
}

impl Observer for Followed {
    fn observe(&mut self, now: Nanos, event: Event) {
        match event {
            Event::AttemptStarted { message, attempt, .. } if Some(message.id) == self.id => {
                self.attempts = Some(attempt.into());
            }
            Event::Completed { message, .. } if Some(message.id) == self.id => {
                self.latency = Some(seconds(now - message.arrived_at));
            }
            _ => {}
        }
    }
}

impl Reading {
    /// What the playground calls it.
    pub fn name(&self) -> &'static str {
        let named = NAMES.iter().find(|(reading, _)| reading.measured == self.measured);
        named.map_or(BY_JOB, |(_, name)| name)
    }

    pub(super) fn of(&self, run: &Run, followed: &Followed) -> Option<f64> {
        match (self.measured, self.printed_in) {
            (Measured::Metric(metric), PrintedIn::JobRow(job)) => of_job(run, metric, job),
            (Measured::Metric(metric), _) => run.summary.mean(metric),
            (Measured::FollowedAttempts, _) => followed.attempts,
            (Measured::FollowedLatency, _) => followed.latency,
        }
    }
}

/// Every figure that the run has, by its [name](Reading::name), as a key writes it.
pub fn figures(run: &Run, followed: &Followed) -> Vec<(&'static str, String)> {
    let shown =
        |(reading, name): (Reading, _)| Some((name, reading.show(reading.of(run, followed)?)));
    let by_job = run.scenario.jobs.iter().filter(|job| !job.name.is_empty()).filter_map(|job| {
        Some(format!("{} {}", job.name, show_number(of_job(run, DEAD_LETTERED, &job.name)?)))
    });
    let by_job = (BY_JOB, by_job.collect::<Vec<_>>().join(", "));
    NAMES.into_iter().filter_map(shown).chain([by_job]).collect()
}

fn of_job(run: &Run, metric: &Metric, job: &str) -> Option<f64> {
    let job = run.scenario.jobs.iter().position(|found| found.name == job)?;
    Some(run.summary.estimate_of_job(metric, job)?.mean)
}

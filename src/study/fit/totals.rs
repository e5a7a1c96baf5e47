//! The totals that a log and a simulation are compared by, measured alike in both.

use rustc_hash::FxHashMap;

use super::endings::{Endings, Fate};
use crate::engine::{Event, MessageId, Observer};
use crate::scenario::data::log::Log;
use crate::units::{Nanos, seconds};

/// Totals over the messages whose first attempt is in a log.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// Messages that ran.
    pub messages: f64,
    /// Runs of the handler.
    pub runs: f64,
    /// Messages that were given up.
    pub dead_letters: f64,
    /// Seconds of all runs but each message's first success.
    pub waste: f64,
    /// Messages that completed after two failures or more.
    pub late_successes: f64,
    /// The mean seconds to a success: from the arrival if the log has that, or else the first start.
    pub latency_mean: Option<f64>,
    /// The 99th percentile of the same.
    pub latency_p99: Option<f64>,
}

/// Totals as they are gathered.
#[derive(Default)]
struct Counter {
    totals: Totals,
    latencies: Vec<f32>,
}

impl Counter {
    fn complete(&mut self, latency: Nanos, failures: usize, length: Nanos) {
        self.latencies.push(seconds(latency) as f32);
        self.totals.late_successes += f64::from(failures >= 2);
        self.totals.waste -= seconds(length);
    }

    fn run(&mut self, length: Nanos) {
        self.totals.runs += 1.0;
        self.totals.waste += seconds(length);
    }

    fn finish(mut self) -> Totals {
        let count = self.latencies.len();
        let sum: f64 = self.latencies.iter().copied().map(f64::from).sum();
        let p99 = || {
            f64::from(
                *self.latencies.select_nth_unstable_by(count - 1 - count / 100, f32::total_cmp).1,
            )
        };
        Totals {
            latency_mean: (count > 0).then(|| sum / count as f64),
            latency_p99: (count > 0).then(p99),
            waste: ((self.totals.waste * 1e6).round() / 1e6).max(0.0),
            ..self.totals
        }
    }
}

pub fn observed(log: &Log, endings: &Endings) -> Totals {
    let mut counter = Counter::default();
    for message in log.messages().filter(|message| !endings.is_carried_over(message)) {
        counter.totals.messages += 1.0;
        counter.totals.dead_letters += f64::from(endings.fate(message) == Fate::GivenUp);
        message.iter().for_each(|attempt| counter.run(attempt.length().unwrap_or(0)));
        if let Some(failures) = message.iter().position(|attempt| !attempt.has_failed()) {
            let success = &message[failures];
            let latency = success.end().saturating_sub(message[0].arrival().unwrap_or(0));
            counter.complete(latency, failures, success.length().unwrap_or(0));
        }
    }
    counter.finish()
}

/// Keeps of a simulation what a log would have kept.
#[derive(Default)]
pub struct Witness {
    /// Whether latency counts from the arrival.
    has_arrivals: bool,
    counter: Counter,
    /// When each worker's run started.
    starts: Vec<Nanos>,
    /// When each unresolved message's latency started, and its failures so far.
    open: FxHashMap<MessageId, (Nanos, usize)>,
}

impl Witness {
    pub fn new(has_arrivals: bool) -> Self {
        Self { has_arrivals, ..Self::default() }
    }

    pub fn finish(self) -> Totals {
        self.counter.finish()
    }
}

impl Observer for Witness {
    fn observe(&mut self, now: Nanos, event: Event) {
        match event {
            Event::RunStarted { message, worker, run, .. } => {
                self.starts.resize(self.starts.len().max(worker as usize + 1), 0);
                self.starts[worker as usize] = now;
                if run == 1 {
                    self.counter.totals.messages += 1.0;
                    self.open.insert(
                        message.id,
                        (if self.has_arrivals { message.arrived_at } else { now }, 0),
                    );
                }
            }
            Event::RunEnded { message, worker, failure, .. } => {
                let length = now - self.starts[worker as usize];
                self.counter.run(length);
                if failure.is_some() {
                    self.open.entry(message.id).and_modify(|(_, failures)| *failures += 1);
                } else if let Some((since, failures)) = self.open.remove(&message.id) {
                    self.counter.complete(now - since, failures, length);
                }
            }
            Event::DeadLettered { message, .. } | Event::Lost { message, .. } => {
                self.counter.totals.dead_letters +=
                    f64::from(self.open.remove(&message.id).is_some());
            }
            _ => {}
        }
    }
}

//! Finds the part of a replication that is worth playing.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::shot::Shot;
use crate::engine::{Cause, Event, MessageId, Observer};
use crate::measure::series::Bucket;
use crate::scenario::Scenario;
use crate::units::{NEVER, Nanos};

/// A shot lasts at least as long as this many messages take to arrive.
const FEWEST_MESSAGES: f64 = 400.0;
/// A replication with no more than this is played whole, and a crowd draws no more.
const HANDFUL: f64 = 600.0;
/// With more messages or workers than these, a shot is of a crowd.
const MOST_MESSAGES: f64 = 2_000.0;
const MOST_WORKERS: u32 = 128;
/// A calm of this part of the duration ends an incident.
const CALM: u64 = 8;
/// This part of an incident's length is played before it, and after it.
const MARGIN: u64 = 10;

/// Listens to a replication for its incidents: outages, overloads, deploys, restarts, bursts and
/// replays, each until the messages that it struck are resolved.
pub struct Scout {
    calm: Nanos,
    workers: u32,
    struck: FxHashSet<MessageId>,
    /// With the events in each.
    incidents: Vec<(Range<Nanos>, u64)>,
    /// The first message to fail, from its arrival to the last that was heard of it.
    first_failure: Option<(MessageId, Range<Nanos>)>,
}

impl Scout {
    /// A scout that has heard nothing yet.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            calm: scenario.duration.map_or(NEVER, |duration| duration / CALM),
            workers: scenario.queue.most_workers(),
            struck: FxHashSet::default(),
            incidents: Vec::new(),
            first_failure: None,
        }
    }

    /// What to play, given the replication's buckets: its largest incident; or else all of it, if
    /// it falls behind; or else its first failure.
    pub fn shot(&self, buckets: &[Bucket]) -> Shot {
        let last = buckets.last().map(|bucket| bucket.end).unwrap_or_default();
        let (end, all) = (last.now, arrivals(buckets, 0..NEVER));
        let largest = self.incidents.iter().max_by_key(|(_, events)| events);
        let span = match (largest, &self.first_failure) {
            _ if all <= HANDFUL => 0..end,
            (Some((incident, _)), _) => incident.clone(),
            _ if f64::from(last.backlog) > HANDFUL => 0..end,
            (None, Some((_, life))) => life.clone(),
            (None, None) => 0..0,
        };
        let margin = (span.end - span.start) / MARGIN;
        let from = span.start.saturating_sub(margin);
        let last_arrival = buckets.iter().rfind(|bucket| bucket.arrived > 0);
        let shortest = (last_arrival.map_or(end, |bucket| bucket.end.now) as f64 * FEWEST_MESSAGES
            / all) as Nanos;
        let to = (span.end + margin).max(from.saturating_add(shortest)).min(end);
        // What is left after the last arrival brings no more messages to draw.
        let to = if arrivals(buckets, to..NEVER) == 0.0 && self.calm == NEVER { end } else { to };

        let first = buckets.iter().find(|bucket| bucket.end.now > from).filter(|_| from > 0);
        let present = first.map_or(0, |bucket| bucket.levels.backlog.most + bucket.levels.dlq.most);
        let messages = (present as f64 + arrivals(buckets, from..to)).min(all);
        let is_crowd = messages > MOST_MESSAGES || self.workers > MOST_WORKERS;
        Shot { from, to, one_in: is_crowd.then(|| round_up(messages / HANDFUL)) }
    }

    fn note_incident(&mut self, now: Nanos) {
        match self.incidents.last_mut() {
            Some((span, events)) if now - span.end < self.calm => {
                (span.end, *events) = (now, *events + 1);
            }
            _ => self.incidents.push((now..now, 1)),
        }
    }
}

/// About how many messages arrive in `span`.
fn arrivals(buckets: &[Bucket], span: Range<Nanos>) -> f64 {
    let within = |bucket: &Bucket| {
        let (start, end) = (bucket.start.now, bucket.end.now.max(bucket.start.now + 1));
        let overlap = end.min(span.end).saturating_sub(start.max(span.start));
        bucket.arrived as f64 * overlap as f64 / (end - start) as f64
    };
    buckets.iter().map(within).sum()
}

/// The first of 1, 2, 5, 10, 20, 50 and so on that is at least `number`.
fn round_up(number: f64) -> u32 {
    let mut round = (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u32.pow(power)));
    round.find(|&round| f64::from(round) >= number).unwrap_or(u32::MAX)
}

impl Observer for Scout {
    fn observe(&mut self, now: Nanos, event: Event) {
        let Some(message) = event.message() else { return };
        let is_of_incident = match event {
            Event::RunEnded {
                failure: Some(Cause::Outage | Cause::Overload | Cause::Quota),
                ..
            }
            | Event::AttemptFailed { cause: Cause::Restart | Cause::ScaleIn, .. }
            | Event::BecamePoison { .. }
            | Event::Replayed { .. } => {
                self.struck.insert(message.id);
                true
            }
            Event::Arrived { .. } if message.id.source.burst().is_some() => {
                self.struck.insert(message.id)
            }
            Event::Completed { .. } | Event::DeadLettered { .. } | Event::Lost { .. } => {
                self.struck.remove(&message.id)
            }
            Event::Unfinished { .. } => self.struck.contains(&message.id),
            _ => false,
        };
        if is_of_incident {
            self.note_incident(now);
        }
        match (&mut self.first_failure, event) {
            (Some((id, life)), _) if *id == message.id => life.end = now,
            (None, Event::AttemptFailed { .. }) => {
                self.first_failure = Some((message.id, message.arrived_at..now));
            }
            _ => {}
        }
    }
}

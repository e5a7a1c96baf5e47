//! How messages fall on their keys, and whether a key's messages were kept in order.
//!
//! The keys are fitted by the Zipf law that gives as many different keys as the log has, and the
//! same chance that two messages share one. That chance is what makes a hot key block.

use super::figure::{Figure, Z, boundary};
use super::pool::Pool;
use crate::scenario::data::log::{Attempt, Log};
use crate::scenario::limits;

/// What a log shows of its keys.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    /// How many different ones it has.
    pub seen: u64,
    /// How many there are, seen or not.
    pub count: u32,
    /// The Zipf exponent.
    pub skew: Figure,
    /// The share of the messages that the hottest has.
    pub hottest: Figure,
    /// Whether a key's messages never overlapped, where chance would have had them do so.
    pub are_ordered: bool,
    /// Whether each key also stayed with one worker.
    pub are_partitioned: bool,
}

impl Keys {
    /// `None` unless keys repeat.
    pub(super) fn of(log: &Log, pool: Pool) -> Option<Self> {
        let keyed = log.messages().filter(|message| message[0].key > 0 && message[0].number <= 1);
        let held = |message: &[Attempt]| {
            (
                message[0].key,
                message[0].worker,
                message[0].start(),
                message[message.len() - 1].end(),
            )
        };
        let mut messages: Vec<_> = keyed.map(held).collect();
        messages.sort_unstable_by_key(|&(key, _, start, _)| (key, start));
        let counts = || messages.chunk_by(|a, b| a.0 == b.0).map(|same| same.len() as f64);
        let (total, seen) = (messages.len() as f64, counts().count() as f64);
        if total - seen < 5.0 {
            return None;
        }
        let pairs = counts().map(|n| n * (n - 1.0)).sum::<f64>() / (total * (total - 1.0));
        let triples = counts().map(|n| n * (n - 1.0) * (n - 2.0)).sum::<f64>()
            / (total * (total - 1.0) * (total - 2.0));
        // The variance of a U-statistic; and the keys seen once are those that might have been missed.
        let pairs_slack =
            Z * ((4.0 * (triples - pairs * pairs).max(0.0) + 2.0 * pairs / total) / total).sqrt();
        let seen_slack =
            Z * (counts().filter(|&n| n == 1.0).count() as f64).min(total - seen).sqrt();
        let (count, skew) = zipf(total, seen, pairs);
        let reach = |sign: f64| {
            let by_pairs = zipf(total, seen, pairs + sign * pairs_slack).1 - skew;
            by_pairs.hypot(
                zipf(total, (seen + sign * seen_slack).clamp(1.0, total - 1.0), pairs).1 - skew,
            )
        };

        let neighbours = || messages.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        let overlaps =
            neighbours().filter(|pair| pair[1].2 + 2 * log.resolution < pair[0].3).count() as f64;
        let by_chance = (total * pool.held * pairs).min(total / 4.0);
        let are_ordered =
            pool.workers > Some(1) && by_chance >= 8.0 && overlaps * 20.0 <= by_chance;
        let moves = neighbours().filter(|pair| pair[0].1 != pair[1].1).count() as f64;
        Some(Self {
            seen: seen as u64,
            count: count.round() as u32,
            skew: Figure {
                value: skew,
                low: (skew - reach(-1.0)).max(0.0),
                high: skew + reach(1.0),
            },
            hottest: Figure::share(counts().fold(0.0, f64::max), total),
            are_ordered,
            are_partitioned: are_ordered && log.workers > 1 && moves * 100.0 <= total - seen,
        })
    }
}

/// The number of keys and the exponent under which `messages` have so many different keys, and that
/// chance of sharing one.
fn zipf(messages: f64, seen: f64, pairs: f64) -> (f64, f64) {
    let count_for = |skew: f64| {
        let has_enough = |count: f64| {
            let expected = over_keys(count.exp(), skew, |share| -(-messages * share).exp_m1());
            expected >= seen - 0.25
        };
        boundary(seen.ln(), f64::from(limits::KEYS).ln(), 18, has_enough).exp()
    };
    let skew = boundary(0.0, 8.0, 14, |skew| {
        over_keys(count_for(skew), skew, |share| share * share) >= pairs
    });
    (count_for(skew), (skew * 1e3).round() / 1e3)
}

/// The sum of a function of each key's share. Keys of nearly the same rank are taken together.
fn over_keys(count: f64, skew: f64, function: impl Fn(f64) -> f64) -> f64 {
    let (mut groups, mut taken) = (Vec::new(), 0.0_f64);
    while taken < count {
        let keys = (taken / 10.0).floor().max(1.0).min(count - taken);
        groups.push((keys, (taken + (keys.max(1.0) + 1.0) / 2.0).powf(-skew)));
        taken += keys;
    }
    let total: f64 = groups.iter().map(|(keys, weight)| keys * weight).sum();
    groups.iter().map(|(keys, weight)| keys * function(weight / total)).sum()
}

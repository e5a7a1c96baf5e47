//! How fast messages arrived, and whether steadily.

use super::figure::Figure;
use super::pool::Crowding;
use crate::scenario::data::log::{Attempt, Log};
use crate::units::{Nanos, SECOND, seconds};

/// The widths that a bucket may have, in seconds.
const WIDTHS: [u64; 16] =
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 21_600, 86_400, 2_592_000];
const MOST_BUCKETS: u64 = 5_000;
/// Buckets hold about this many messages or more, so that they follow the traffic and not chance.
const LEAST_IN_A_BUCKET: u64 = 10;

/// How arrivals are spread over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// At random, at one rate.
    Steady,
    /// At equal gaps.
    Even,
    /// At a rate that changes.
    Varying,
}

/// The arrivals of a log.
#[derive(Clone, Debug)]
pub struct Arrivals {
    /// How many messages arrived within the log.
    pub count: u64,
    /// How many more were already queued at its start.
    pub backlog: u64,
    /// Their mean rate. `None` if all came at once.
    pub per_second: Option<Figure>,
    /// Their spread.
    pub shape: Shape,
    /// The width of a bucket.
    pub width: Nanos,
    /// The messages in each bucket.
    pub buckets: Vec<f64>,
    /// Whether they stopped well before the log did.
    pub have_stopped: bool,
    /// The share of the time for which a queue hid when messages arrived.
    pub hidden_share: f64,
}

impl Arrivals {
    pub(super) fn of(log: &Log, crowding: &Crowding, is_new: impl Fn(&[Attempt]) -> bool) -> Self {
        let firsts = || log.messages().filter(|message| is_new(message)).map(|message| &message[0]);
        let times = || firsts().filter_map(Attempt::arrival);
        let (count, last) = (times().count() as u64, times().max().unwrap_or(0));
        let suits = |width: &Nanos| {
            let buckets = last / width + 1;
            buckets <= MOST_BUCKETS
                && (buckets * LEAST_IN_A_BUCKET <= count || buckets <= 10)
                && *width >= log.resolution
        };
        let width =
            WIDTHS.map(|width| width * SECOND).into_iter().find(suits).unwrap_or(last.max(SECOND));
        let mut buckets = vec![0.0; (last / width + 1) as usize];
        times().for_each(|time| buckets[(time / width) as usize] += 1.0);

        // Without arrival times, a first attempt is an arrival only while nothing queues. So buckets
        // that end with the pool full are joined, and share their messages.
        let (mut stretches, mut from, mut hidden) = (Vec::new(), 0, 0);
        let covered = (last + log.resolution) as f64 / width as f64;
        for to in 1..=buckets.len() {
            if to < buckets.len() && !log.has_arrivals && crowding.is_full_at(to as Nanos * width) {
                hidden += 1;
                continue;
            }
            let messages: f64 = buckets[from..to].iter().sum();
            buckets[from..to].fill(messages / (to - from) as f64);
            stretches.push(((to as f64).min(covered) - from as f64, messages));
            from = to;
        }
        let last_start = log.attempts.iter().map(Attempt::start).max().unwrap_or(0);
        let lull = u128::from(last_start.saturating_sub(last));
        Self {
            count,
            backlog: firsts().count() as u64 - count,
            // The last arrival only marks the end of the time.
            per_second: (last > 0 && count > 1)
                .then(|| Figure::count(count as f64 - 1.0).map(|count| count / seconds(last))),
            shape: shape(&stretches),
            width,
            hidden_share: f64::from(hidden) / buckets.len() as f64,
            buckets,
            have_stopped: lull * u128::from(count) > 12 * u128::from(last),
        }
    }
}

/// Holds the counts in stretches of time, each given as its length and its count, against Poisson's.
fn shape(stretches: &[(f64, f64)]) -> Shape {
    let sum = |stretches: &[(f64, f64)]| {
        stretches.iter().fold((0.0, 0.0), |(time, count), part| (time + part.0, count + part.1))
    };
    let (time, count) = sum(stretches);
    // Pearson's statistic, as a standard normal deviate by Wilson and Hilferty's cube root.
    let deviate = |together: usize| {
        let parts =
            stretches.chunks(together).map(sum).map(|(length, seen)| (seen, length * count / time));
        let parts: Vec<_> = parts.filter(|(_, expected)| *expected >= 3.0).collect();
        let statistic: f64 =
            parts.iter().map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
        let freedom = Some(parts.len() as f64 - 1.0).filter(|&freedom| freedom >= 1.0)?;
        let variance = 2.0 / (9.0 * freedom);
        Some((
            ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt(),
            statistic / freedom,
        ))
    };
    // Long stretches show a slow change that short ones would miss.
    let scales = [1, stretches.len().div_ceil(60), stretches.len().div_ceil(6)].map(deviate);
    match scales {
        _ if scales.iter().flatten().any(|(deviate, _)| *deviate > 3.3) => Shape::Varying,
        [Some((..-3.3, ..0.15)), ..] => Shape::Even,
        _ => Shape::Steady,
    }
}

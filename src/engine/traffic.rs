//! Arrivals: when each message comes, from all sources in order.

use rand::RngExt;
use rand_distr::{Distribution, Exp1};

use super::event::{MessageId, TrafficSource};
use super::luck::{Bits, Luck};
use crate::scenario::Bucket;
use crate::scenario::{Arrivals, Scenario};
use crate::units::{NEVER, Nanos, Rate};

/// Rounds a length that is not negative, to at most 2^63: a time can be added to it without
/// overflow.
#[inline(always)]
pub(super) fn to_nanos(length: f64) -> Nanos {
    const WHOLE: f64 = (1_u64 << 52) as f64;
    // A cast is slow. Adding 2^52 rounds too, and a last bit of 1 makes it round a half up.
    match length < WHOLE / 4.0 {
        true => (f64::from_bits(length.to_bits() | 1) + WHOLE).to_bits() - WHOLE.to_bits(),
        false => cast_to_nanos(length),
    }
}

#[cold]
#[inline(never)]
fn cast_to_nanos(length: f64) -> Nanos {
    (length + 0.5) as i64 as Nanos
}

#[inline(always)]
pub(super) fn exponential(mean: f64, bits: &mut Bits) -> Nanos {
    let unit: f64 = Exp1.sample(bits);
    to_nanos(mean * unit)
}

enum Spacing<'s> {
    AllAtOnce,
    Listed(&'s [Nanos]),
    Even {
        start: Nanos,
        rate: Rate,
    },
    Poisson {
        mean_gap: f64,
    },
    /// `left` messages remain to arrive before `end`, and then the `later` buckets.
    Buckets {
        later: &'s [Bucket],
        left: u64,
        end: Nanos,
    },
}

struct Stream<'s> {
    source: TrafficSource,
    /// When the next message arrives, and its number.
    at: Nanos,
    number: u32,
    count: u32,
    until: Nanos,
    spacing: Spacing<'s>,
    rng: Bits,
}

impl Stream<'_> {
    /// Takes the times of the next messages that arrive `before` then. Gives how many there are.
    fn take(&mut self, before: Nanos, times: &mut [Nanos]) -> usize {
        let (before, first) = (before.min(self.until), self.number);
        let most = times.len().min((self.count - first) as usize);
        let mut times = times[..most].iter_mut();
        if let Spacing::Poisson { mean_gap } = self.spacing {
            // The usual kind has a loop of its own, with the state in registers.
            let (mut at, mut rng) = (self.at, self.rng.clone());
            while at < before
                && let Some(time) = times.next()
            {
                (*time, at) = (at, at.saturating_add(exponential(mean_gap, &mut rng)));
            }
            (self.number, self.rng) = (first + (most - times.len()) as u32, rng);
            self.set_next(at);
        }
        while self.at < before
            && let Some(time) = times.next()
        {
            (*time, self.number) = (self.at, self.number + 1);
            self.schedule();
        }
        (self.number - first) as usize
    }

    fn set_next(&mut self, at: Nanos) {
        self.at = if at < self.until && self.number < self.count { at } else { NEVER };
    }

    /// Sets `at` for message `number`, from the time of the one before.
    fn schedule(&mut self) {
        let at = match &mut self.spacing {
            // Only the first comes here, and its gap has been drawn.
            Spacing::Poisson { .. } => self.at,
            Spacing::AllAtOnce => 0,
            Spacing::Listed(times) => times.get(self.number as usize).copied().unwrap_or(NEVER),
            Spacing::Even { start, rate } => {
                start.saturating_add(rate.time_for(self.number.into()))
            }
            Spacing::Buckets { later, left, end } => {
                while let (0, Some(bucket)) = (*left, later.first()) {
                    (self.at, *end, *left) =
                        (bucket.start, bucket.start + bucket.length, bucket.count);
                    *later = &later[1..];
                }
                match left.checked_sub(1) {
                    None => NEVER,
                    Some(fewer) => {
                        // The least of `left` uniform times, so that a bucket needs no sorting.
                        let part = -libm::expm1(-self.rng.sample::<f64, _>(Exp1) / *left as f64);
                        *left = fewer;
                        (self.at + (part * (*end - self.at) as f64) as Nanos).min(*end - 1)
                    }
                }
            }
        };
        self.set_next(at);
    }
}

/// All the sources, merged.
pub(super) struct Traffic<'s> {
    earliest: Stream<'s>,
    /// Latest first. There are seldom more than two, and never more than the limit on bursts.
    others: Vec<Stream<'s>>,
}

impl<'s> Traffic<'s> {
    pub fn new(scenario: &'s Scenario, luck: Luck) -> Self {
        let (traffic, end) = (&scenario.traffic, scenario.arrivals_end());
        let stream = |source, spacing, start, until: Nanos, count| {
            let (until, rng) = (until.min(end), luck.arrivals(source));
            let mut stream = Stream { source, at: start, number: 0, count, until, spacing, rng };
            stream.schedule();
            stream
        };
        let at_rate = |source, rate: Rate, start, until, count| {
            let (spacing, start) = match traffic.arrivals {
                Arrivals::Even => (Spacing::Even { start, rate }, start),
                Arrivals::Poisson => {
                    let mean_gap = rate.per as f64 / rate.amount;
                    let gap = exponential(mean_gap, &mut luck.first_gap(source));
                    (Spacing::Poisson { mean_gap }, gap.saturating_add(start))
                }
            };
            stream(source, spacing, start, until, if rate.amount > 0.0 { count } else { 0 })
        };
        let whole = |source, spacing| stream(source, spacing, 0, NEVER, u32::MAX);
        let mut others = vec![
            whole(TrafficSource::SCRIPT, Spacing::Listed(traffic.script.messages.times())),
            whole(TrafficSource::TRACE, Spacing::Listed(traffic.script.trace.times())),
        ];
        let count = traffic.count.unwrap_or(u32::MAX);
        others
            .extend(traffic.rate.map(|rate| at_rate(TrafficSource::STEADY, rate, 0, NEVER, count)));
        others.extend((traffic.buckets.iter()).map(|file| {
            whole(TrafficSource::STEADY, Spacing::Buckets { later: &file.buckets, left: 0, end: 0 })
        }));
        others.extend((traffic.bursts.iter().enumerate()).map(|(index, burst)| {
            at_rate(
                TrafficSource::of_burst(index),
                burst.rate,
                burst.at,
                burst.at + burst.lasts,
                u32::MAX,
            )
        }));
        others.retain(|stream| stream.at != NEVER);
        others.sort_by_key(|stream| std::cmp::Reverse((stream.at, stream.source)));
        let earliest =
            stream(TrafficSource::BACKLOG, Spacing::AllAtOnce, 0, NEVER, traffic.backlog);
        let mut merged = Self { earliest, others };
        merged.reorder();
        merged
    }

    /// When the next message arrives.
    pub fn next(&self) -> Nanos {
        self.earliest.at
    }

    pub fn next_id(&self) -> MessageId {
        MessageId { source: self.earliest.source, number: self.earliest.number }
    }

    /// Takes the times of the next messages, while they come from one source. Gives how many.
    pub fn take(&mut self, times: &mut [Nanos]) -> usize {
        let source = self.earliest.source;
        let before =
            self.others.last().map_or(NEVER, |rival| rival.at + u64::from(source < rival.source));
        let count = self.earliest.take(before, times);
        self.reorder();
        count
    }

    fn reorder(&mut self) {
        let order = |stream: &Stream| (stream.at, stream.source);
        if let Some(sooner) = self.others.pop_if(|other| order(other) < order(&self.earliest)) {
            let later = std::mem::replace(&mut self.earliest, sooner);
            if later.at != NEVER {
                let index = self.others.partition_point(|other| order(other) > order(&later));
                self.others.insert(index, later);
            }
        }
    }
}

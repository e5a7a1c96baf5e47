//! The poison rate and the transient rate, by maximum likelihood.
//!
//! A message is poison with chance p, and a run of any other fails with chance q. So a message that
//! completed after n failures had the chance (1 - p) q^n (1 - q), and one that only ever failed, n
//! times, had p + (1 - p) q^n. That holds whether it was given up or the log ended, and shares each
//! such message between poison and bad luck. Failures in an outage say nothing, and are left out of n.

use std::collections::BTreeMap;

use super::figure::{Figure, Z, boundary};

/// The chances that a message is poison, and that a run of another fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chances {
    pub poison: f64,
    pub transient: f64,
}

impl Chances {
    /// The chance that a message's first `runs` all fail.
    pub fn all_fail(self, runs: u32) -> f64 {
        self.poison + (1.0 - self.poison) * self.transient.powi(runs as i32)
    }
}

/// All that the likelihood needs of some messages. Only runs outside outages count.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub completed: f64,
    /// The runs of the completed messages.
    pub failures: f64,
    pub successes: f64,
    /// Their runs that followed a failure, and how many of those failed too.
    pub retries: f64,
    pub failed_retries: f64,
    /// Messages that the handler knew to be poison.
    pub recognized: f64,
    /// How many other messages only failed: by their failures, and by -10 ln of the chance that a
    /// good message would have failed its runs in outages.
    failing: BTreeMap<(u32, u32), f64>,
}

impl Tally {
    pub fn add_failing(&mut self, failures: u32, chance_in_outages: f64) {
        let tenths = (-10.0 * chance_in_outages.ln()).round().min(300.0) as u32;
        *self.failing.entry((failures.min(200), tenths)).or_default() += 1.0;
    }

    pub fn messages(&self) -> f64 {
        self.completed + self.recognized + self.failing.values().sum::<f64>()
    }

    /// The logarithm of the likelihood at one transient rate, as a function of the poison rate.
    fn likelihood(&self, q: f64) -> impl Fn(f64) -> f64 {
        let times = |count: f64, chance: f64| {
            if count > 0.0 { count * chance.max(1e-300).ln() } else { 0.0 }
        };
        let by_luck = |(&(runs, tenths), &count): (&(u32, u32), &f64)| {
            (count, q.powi(runs as i32) * (-f64::from(tenths) / 10.0).exp())
        };
        let failing: Vec<_> = self.failing.iter().map(by_luck).collect();
        let runs = times(self.failures, q) + times(self.successes, 1.0 - q);
        move |p| {
            let failing: f64 =
                failing.iter().map(|&(count, luck)| times(count, p + (1.0 - p) * luck)).sum();
            runs + times(self.completed, 1.0 - p) + times(self.recognized, p) + failing
        }
    }

    /// The likeliest chances. With no retries the two cannot be told apart, and all is transient.
    pub fn chances(&self, has_retries: bool) -> Chances {
        let poison_at = |q| if has_retries { peak(self.likelihood(q)) } else { 0.0 };
        let transient = peak(|q| self.likelihood(q)(poison_at(q)));
        Chances { poison: poison_at(transient), transient }
    }

    /// The poison rate and the transient rate, with intervals from the profile likelihood.
    pub fn figures(&self, has_retries: bool) -> [Figure; 2] {
        let Chances { poison, transient } = self.chances(has_retries);
        let least = self.likelihood(transient)(poison) - Z * Z / 2.0;
        let figure = |value: f64, profile: &dyn Fn(f64) -> f64| {
            let end = |limit: f64| match profile(limit) >= least {
                true => limit,
                false => boundary(value, limit, 36, |at| profile(at) < least),
            };
            Figure { value, low: end(0.0), high: end(1.0) }
        };
        let at_poison = |p| self.likelihood(peak(|q| self.likelihood(q)(p)))(p);
        let at_transient =
            |q| self.likelihood(q)(if has_retries { peak(self.likelihood(q)) } else { 0.0 });
        [figure(poison, &at_poison), figure(transient, &at_transient)]
    }
}

/// Where between 0 and 1 a function with one peak has it, by golden sections. A tie goes low.
fn peak(function: impl Fn(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let (mut low, mut high) = (0.0, 1.0);
    let (mut left, mut right) = (function(1.0 - GOLDEN), function(GOLDEN));
    for _ in 0..48 {
        if left >= right {
            high = low + GOLDEN * (high - low);
            (left, right) = (function(high - GOLDEN * (high - low)), left);
        } else {
            low = high - GOLDEN * (high - low);
            (left, right) = (right, function(low + GOLDEN * (high - low)));
        }
    }
    // The search is good to about nine digits.
    ((low + high) / 2.0 * 1e9).round() / 1e9
}

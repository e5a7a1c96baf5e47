//! The chance that a good message fails every one of some runs, whose times are known.

use super::lengths::Lengths;
use crate::scenario::RandomOutages;
use crate::study::check::cost::geometric_sum;
use crate::units::Nanos;

/// Where an outage ends between two runs is told apart in this many parts of the time.
pub(super) const CELLS: usize = 4;

/// A run, or several that count as starting together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Try {
    /// From the first delivery.
    pub at: Nanos,
    pub count: f64,
    /// The chance that it does not end in time to count.
    pub slow: f64,
}

/// The chances that a try fails and is followed by the next, and that it is misjudged as permanent.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    pub goes_on: f64,
    pub misjudged: f64,
}

impl Try {
    /// Its step, if each run raises an error with chance `errs`.
    pub fn step(&self, errs: f64, misjudged: f64) -> Step {
        let errs = (1.0 - self.slow) * errs;
        let (goes_on, misjudged) = (self.slow + errs * (1.0 - misjudged), errs * misjudged);
        match self.count {
            1.0 => Step { goes_on, misjudged },
            count => Step {
                goes_on: goes_on.powf(count),
                misjudged: misjudged * geometric_sum(goes_on, count),
            },
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fate {
    /// The chance that every try fails.
    pub exhausted: f64,
    /// The part of that in which two or more random outages failed a try.
    pub by_second_outage: f64,
    pub misjudged: f64,
}

/// The fate with no random outages.
pub(super) fn plain(steps: &[Step]) -> Fate {
    steps.iter().fold(Fate { exhausted: 1.0, ..Fate::default() }, |fate, step| Fate {
        exhausted: fate.exhausted * step.goes_on,
        misjudged: fate.misjudged + fate.exhausted * step.misjudged,
        ..fate
    })
}

/// The chance that every try so far has failed, with none, one, and more random outages among the causes.
#[derive(Clone, Copy, Default)]
struct Mass([f64; 3]);

impl Mass {
    fn total(self) -> f64 {
        self.0.iter().sum()
    }

    fn times(self, chance: f64) -> Self {
        Self(self.0.map(|mass| mass * chance))
    }

    fn plus(self, other: Self) -> Self {
        Self([0, 1, 2].map(|index| self.0[index] + other.0[index]))
    }

    fn in_new_outage(self) -> Self {
        Self([0.0, self.0[0], self.0[1] + self.0[2]])
    }
}

/// The messages whose try at `met` was the first in an outage, and that are still in it.
struct Cohort {
    mass: Mass,
    met: f64,
    /// The outage began within this long before.
    window: f64,
    /// [`Outages::reach`] at the latest try.
    reach: f64,
}

/// Random outages, ready to be asked many times. Times are in nanoseconds.
pub(super) struct Outages<'s> {
    pub lasts: Lengths<'s>,
    /// The share of the time that is in one.
    pub down: f64,
    /// How fast the state at one time is forgotten, were lengths exponential.
    mixing: f64,
}

impl<'s> Outages<'s> {
    pub fn new(outages: &'s RandomOutages) -> Self {
        let lasts = Lengths::new(&outages.lasts);
        let mixing = 1.0 / outages.mean_gap() + 1.0 / lasts.mean;
        Self { down: outages.share_of_time(), mixing, lasts }
    }

    /// In proportion to the chance that an outage begins in a `window`, and goes on this long after it.
    fn reach(&self, after: f64, window: f64) -> f64 {
        let too_early =
            if window.is_finite() { self.lasts.mean_beyond(after + window) } else { 0.0 };
        (self.lasts.mean_beyond(after) - too_early).max(0.0)
    }

    /// The chance of being in an outage `time` after a moment in none. An outage cannot begin during
    /// another; that small correction is the one for exponential lengths.
    fn down_after(&self, time: f64) -> f64 {
        let exponential = self.down * -(-self.mixing * time).exp_m1();
        let reach = self.lasts.mean * -(-time / self.lasts.mean).exp_m1();
        (exponential * self.reach(0.0, time) / reach).min(1.0)
    }

    /// The fate of `tries`, given each one's step outside a random outage and inside one.
    pub fn fate(&self, tries: &[Try], outside: &[Step], inside: &[Step]) -> Fate {
        let (mut up, mut misjudged) = (Mass([1.0 - self.down, 0.0, 0.0]), 0.0);
        let (mass, met) = (Mass([0.0, self.down, 0.0]), tries[0].at as f64);
        let mut cohorts = vec![Cohort { mass, met, window: f64::INFINITY, reach: self.lasts.mean }];
        for (index, (outside, inside)) in outside.iter().zip(inside).enumerate() {
            let [from, to] = [index.saturating_sub(1), index].map(|index| tries[index].at as f64);
            up = match self.lasts.is_exponential() {
                _ if from == to => up,
                true => self.pass_memoryless(up, &mut cohorts[0].mass, to - from),
                false => self.pass(up, &mut cohorts, from, to),
            };
            misjudged += up.total() * outside.misjudged;
            up = up.times(outside.goes_on);
            for Cohort { mass, .. } in &mut cohorts {
                misjudged += mass.total() * inside.misjudged;
                *mass = mass.times(inside.goes_on);
            }
        }
        let all = cohorts.iter().fold(up, |all, cohort| all.plus(cohort.mass));
        Fate { exhausted: all.total(), by_second_outage: all.0[2], misjudged }
    }

    /// Lets `time` pass in a Markov chain of two states. Gives the mass that is then in no outage.
    fn pass_memoryless(&self, up: Mass, down: &mut Mass, time: f64) -> Mass {
        let (mixed, stays) = (-(-self.mixing * time).exp_m1(), (-time / self.lasts.mean).exp());
        let (falls, recovers) = (self.down * mixed, (1.0 - self.down) * mixed);
        let falls_again = down.times((1.0 - recovers - stays).max(0.0));
        let after = up.times(1.0 - falls).plus(down.times(recovers));
        *down = down.times(stays).plus(up.times(falls).plus(falls_again).in_new_outage());
        after
    }

    /// The same for any lengths, where what is left of an outage depends on when it began.
    fn pass(&self, up: Mass, cohorts: &mut Vec<Cohort>, from: f64, to: f64) -> Mass {
        let cell = (to - from) / CELLS as f64;
        let mut freed = [Mass::default(); CELLS];
        for cohort in cohorts.iter_mut() {
            for (freed, end) in
                freed.iter_mut().zip((1..).map(|cells| from + cell * f64::from(cells)))
            {
                let reach = self.reach(end - cohort.met, cohort.window).min(cohort.reach);
                let stays = if reach > 0.0 { reach / cohort.reach } else { 0.0 };
                *freed = freed.plus(cohort.mass.times(1.0 - stays));
                (cohort.mass, cohort.reach) = (cohort.mass.times(stays), reach);
            }
        }
        cohorts.retain(|cohort| cohort.mass.total() > 0.0);
        let free_for = (0..CELLS).map(|index| to - from - cell * (index as f64 + 0.5));
        let (mut after, mut fallen, mut windows) = (Mass::default(), Mass::default(), 0.0);
        for (mass, time) in freed.into_iter().zip(free_for).chain([(up, to - from)]) {
            let falls = if mass.total() > 0.0 { self.down_after(time) } else { 0.0 };
            (after, fallen) = (after.plus(mass.times(1.0 - falls)), fallen.plus(mass.times(falls)));
            windows += mass.total() * falls * time;
        }
        if fallen.total() > 0.0 {
            let (mass, window) = (fallen.in_new_outage(), windows / fallen.total());
            cohorts.push(Cohort { mass, met: to, window, reach: self.reach(0.0, window) });
        }
        after
    }
}

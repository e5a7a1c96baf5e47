//! The chance that a good message fails every one of some runs, whose times are known.

use super::lengths::Lengths;
use crate::scenario::RandomOutages;
use crate::study::check::cost::geometric_sum;
use crate::units::Nanos;

/// Where an outage ends between two runs is told apart in this many parts of the time.
pub(super) const CELLS: usize = 4;

/// The renewal equation is solved in so many steps, and so many of those make a mean outage.
const STEPS: usize = 64;
const STEPS_PER_OUTAGE: f64 = 8.0;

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
    mean_gap: f64,
    /// At each step after a moment in no outage: the chance that no other was in the way, for the
    /// outages that would be under way then. Empty for exponential lengths.
    free: Vec<f64>,
}

impl<'s> Outages<'s> {
    pub fn new(outages: &'s RandomOutages) -> Self {
        let (lasts, mean_gap) = (Lengths::new(&outages.lasts), outages.mean_gap());
        let mut new = Self { lasts, down: outages.share_of_time(), mean_gap, free: Vec::new() };
        if !new.lasts.is_exponential() {
            new.solve_renewal();
        }
        new
    }

    /// In proportion to the chance that an outage begins in a `window`, and goes on this long after it.
    fn reach(&self, after: f64, window: f64) -> f64 {
        let too_early =
            if window.is_finite() { self.lasts.mean_beyond(after + window) } else { 0.0 };
        (self.lasts.mean_beyond(after) - too_early).max(0.0)
    }

    /// The chance of being in an outage `time` after a moment in none.
    fn down_after(&self, time: f64) -> f64 {
        let place = (time / self.lasts.mean * STEPS_PER_OUTAGE).min(STEPS as f64);
        let free = match self.free.get(place as usize..place as usize + 2) {
            Some(&[before, after]) => before + (after - before) * place.fract(),
            _ => 1.0 - self.down,
        };
        (free * self.reach(0.0, time) / self.mean_gap).min(1.0)
    }

    /// Solves the renewal equation for [`free`](Self::free): an outage is under way if it began
    /// at some moment that was in none, and has lasted since.
    fn solve_renewal(&mut self) {
        let step = self.lasts.mean / STEPS_PER_OUTAGE;
        let lasting = (0..STEPS).map(|ago| self.reach(ago as f64 * step, step) / self.mean_gap);
        let (lasting, mut up): (Vec<_>, _) = (lasting.collect(), vec![1.0]);
        self.free = vec![1.0];
        for now in 1..=STEPS {
            let earlier =
                (1..now).map(|ago| lasting[ago] * f64::midpoint(up[now - ago], up[now - ago - 1]));
            let known = earlier.sum::<f64>() + lasting[0] * up[now - 1] / 2.0;
            let own = ((1.0 - known) / (1.0 + lasting[0] / 2.0)).max(0.0);
            up.push(own);
            self.free.push((known + lasting[0] * own / 2.0) / lasting[..now].iter().sum::<f64>());
        }
    }

    /// The fate of `tries`, given each one's step outside a random outage and inside one.
    pub fn fate(&self, tries: &[Try], outside: &[Step], inside: &[Step]) -> Fate {
        let (mut up, mut misjudged) = (Mass([1.0 - self.down, 0.0, 0.0]), 0.0);
        let (mass, met) = (Mass([0.0, self.down, 0.0]), tries[0].at as f64);
        let mut cohorts = vec![Cohort { mass, met, window: f64::INFINITY, reach: self.lasts.mean }];
        for (index, (outside, inside)) in outside.iter().zip(inside).enumerate() {
            let [from, to] = [index.saturating_sub(1), index].map(|index| tries[index].at as f64);
            // An outage that begins among the runs of a group comes too late for some of them.
            let may_fall = f64::from(tries[index].count == 1.0);
            up = match self.lasts.is_exponential() {
                _ if from == to => up,
                true => self.pass_memoryless(up, &mut cohorts[0].mass, to - from, may_fall),
                false => self.pass(up, &mut cohorts, (from, to), may_fall),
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
    fn pass_memoryless(&self, up: Mass, down: &mut Mass, time: f64, may_fall: f64) -> Mass {
        let mixed = -(-time / self.mean_gap - time / self.lasts.mean).exp_m1();
        let (falls, stays) = (may_fall * self.down * mixed, (-time / self.lasts.mean).exp());
        let again = may_fall * (1.0 - (1.0 - self.down) * mixed - stays).max(0.0);
        let falls_again = down.times(again);
        let after = up.times(1.0 - falls).plus(down.times((1.0 - stays - again).max(0.0)));
        *down = down.times(stays).plus(up.times(falls).plus(falls_again).in_new_outage());
        after
    }

    /// The same for any lengths, where what is left of an outage depends on when it began.
    fn pass(
        &self,
        up: Mass,
        cohorts: &mut Vec<Cohort>,
        (from, to): (f64, f64),
        may_fall: f64,
    ) -> Mass {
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
            let falls = if mass.total() > 0.0 { may_fall * self.down_after(time) } else { 0.0 };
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

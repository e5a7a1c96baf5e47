//! Whether a run fails, and why, from the conditions at its start.

use super::event::Cause;
use super::luck::{Luck, Purpose};
use super::messages::{Flags, Message};
use super::traffic::exponential;
use super::window::Window;

use crate::scenario::{Outage, Scenario};
use crate::units::{NEVER, Nanos, seconds};

/// The start and end of each random outage of a replication, in order.
pub(crate) fn random_outages(
    scenario: &Scenario,
    replication: u32,
) -> impl Iterator<Item = (Nanos, Nanos)> + use<> {
    let (means, mut rng) =
        (scenario.failures.random_outages, Luck::new(scenario.seed, replication).outages());
    let mut after = move |time: Nanos, mean: Nanos| {
        time.saturating_add(exponential(mean as f64, &mut rng).max(1))
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let means = means?;
        let start = after(end, means.every - means.lasts);
        end = after(start, means.lasts);
        Some((start, end))
    })
}

pub(super) struct Faults<'s> {
    scenario: &'s Scenario,
    /// Whether anything but chance can fail a good message.
    eventful: bool,
    outages_to_come: &'s [Outage],
    outages_begun: Vec<Outage>,
    random_outages: Box<dyn Iterator<Item = (Nanos, Nanos)>>,
    random_outage: (Nanos, Nanos),
    /// How many random outages have been drawn.
    pub random_outage_count: u32,
    dependency_calls: Option<Window>,
}

impl<'s> Faults<'s> {
    pub fn new(scenario: &'s Scenario, replication: u32) -> Self {
        let failures = &scenario.failures;
        Self {
            scenario,
            eventful: !failures.outages.is_empty()
                || !failures.deploys.is_empty()
                || failures.random_outages.is_some()
                || failures.not_ready.is_some()
                || failures.dependency.is_some(),
            outages_to_come: &failures.outages,
            outages_begun: Vec::new(),
            random_outages: Box::new(random_outages(scenario, replication)),
            random_outage: (0, 0),
            random_outage_count: 0,
            dependency_calls: failures.dependency.map(|dependency| Window::new(dependency.window)),
        }
    }

    /// Why the message's latest run, which starts `now`, fails; `None` if it succeeds. `slips` says
    /// whether it would fail by chance or by its script.
    #[inline(always)]
    pub fn of_run(
        &mut self,
        now: Nanos,
        message: &Message,
        luck: Luck,
        slips: bool,
    ) -> Option<Cause> {
        if !(self.eventful | slips | message.is(Flags::BORN_POISON)) {
            return None;
        }
        let circumstance = if self.eventful { self.circumstance(now, message, luck) } else { None };
        match message.is(Flags::BORN_POISON) {
            true => Some(Cause::Poison),
            false => circumstance.or(slips.then_some(Cause::Transient)),
        }
    }

    /// Whether the handler takes this failure of the message's latest run for permanent.
    pub fn looks_permanent(&self, message: &Message, luck: Luck, cause: Cause) -> bool {
        let failures = &self.scenario.failures;
        match cause {
            Cause::Poison => luck.happens(Purpose::Recognized, 0, failures.recognized),
            // A handler that was stopped judges nothing.
            Cause::Timeout => false,
            _ => luck.happens(Purpose::Misjudged, message.runs, failures.misjudged),
        }
    }

    fn circumstance(&mut self, now: Nanos, message: &Message, luck: Luck) -> Option<Cause> {
        // Every run loads the dependency, even one that fails for another reason.
        let overloaded = self.is_overloaded(now, message, luck);
        let not_ready = self.scenario.failures.not_ready.is_some_and(|not_ready| {
            now - message.arrived_at < not_ready.until_age
                && luck.happens(Purpose::NotReady, 0, not_ready.share)
        });
        if self.is_poisoned_by_deploy(now, message, luck) {
            Some(Cause::Poison)
        } else if self.is_in_outage(now, message, luck) {
            Some(Cause::Outage)
        } else if not_ready {
            Some(Cause::NotReady)
        } else {
            overloaded.then_some(Cause::Overload)
        }
    }

    fn is_poisoned_by_deploy(&self, now: Nanos, message: &Message, luck: Luck) -> bool {
        (self.scenario.failures.deploys.iter().zip(0..)).any(|(deploy, index)| {
            let reach = || match now - deploy.at {
                since if since < deploy.ramp => since as f64 / deploy.ramp as f64,
                _ => 1.0,
            };
            (deploy.at..deploy.fixed_at.unwrap_or(NEVER)).contains(&now)
                && deploy.job.is_none_or(|job| job == message.job)
                && luck.happens(Purpose::Deploy, index, deploy.poison_rate * reach())
        })
    }

    fn is_in_outage(&mut self, now: Nanos, message: &Message, luck: Luck) -> bool {
        while self.random_outage.1 <= now
            && self.random_outage_count <= crate::scenario::limits::RANDOM_OUTAGES
        {
            self.random_outage = self.random_outages.next().unwrap_or((NEVER, NEVER));
            self.random_outage_count += 1;
        }
        while let Some(outage) = self.outages_to_come.first().filter(|outage| outage.at <= now) {
            self.outages_begun.push(*outage);
            self.outages_to_come = &self.outages_to_come[1..];
        }
        self.outages_begun.retain(|outage| now - outage.at < outage.lasts);
        let survival: f64 = (self.outages_begun.iter())
            .filter(|outage| outage.job.is_none_or(|job| job == message.job))
            .map(|outage| 1.0 - outage.fail_rate)
            .product();
        self.random_outage.0 <= now || luck.happens(Purpose::Outage, message.runs, 1.0 - survival)
    }

    fn is_overloaded(&mut self, now: Nanos, message: &Message, luck: Luck) -> bool {
        let (Some(dependency), Some(calls)) =
            (self.scenario.failures.dependency, &mut self.dependency_calls)
        else {
            return false;
        };
        let rate = calls.add(now, 1) as f64 / seconds(dependency.window);
        let headroom = dependency.capacity.per_second() / rate;
        headroom < 1.0
            && luck.happens(
                Purpose::Overload,
                message.runs,
                1.0 - headroom.powf(1.0 + dependency.collapse),
            )
    }
}

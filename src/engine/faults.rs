//! What fails a run from outside its message: outages, deploys, data that is not ready, and the
//! dependency. The conditions at the start of a run decide.

use super::event::{Cause, MessageInfo};
use super::luck::{Luck, Purpose};
use super::outages::random_outages;
use super::window::Window;
use crate::scenario::{Outage, Scenario, limits};
use crate::units::{NEVER, Nanos, seconds};

/// A run that starts `now`.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub now: Nanos,
    /// Its number among its message's runs, from 1.
    pub number: u32,
    pub message: MessageInfo,
    /// Its message's draws.
    pub luck: Luck,
}

pub(super) struct Faults<'s> {
    scenario: &'s Scenario,
    /// Whether the scenario has any fault.
    exist: bool,
    outages_to_come: &'s [Outage],
    outages_begun: Vec<Outage>,
    random_outages: Box<dyn Iterator<Item = (Nanos, Nanos)>>,
    random_outage: (Nanos, Nanos),
    /// How many random outages have been drawn.
    random_outage_count: u32,
    dependency_calls: Option<Window>,
}

impl<'s> Faults<'s> {
    pub fn new(scenario: &'s Scenario, replication: u32) -> Self {
        let failures = &scenario.failures;
        Self {
            scenario,
            exist: !failures.outages.is_empty()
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

    pub fn has_too_many_outages(&self) -> bool {
        self.random_outage_count > limits::RANDOM_OUTAGES
    }

    /// The fault that fails a run, if any does. Call it once for every run, even one that fails
    /// for another reason, since each loads the dependency.
    #[inline(always)]
    pub fn strike(&mut self, run: Run) -> Option<Cause> {
        if self.exist { self.first_to_strike(run) } else { None }
    }

    /// Whether the handler takes this failure of a run for permanent.
    pub fn looks_permanent(&self, run: Run, cause: Cause) -> bool {
        let failures = &self.scenario.failures;
        match cause {
            Cause::Poison => run.luck.happens(Purpose::Recognized, 0, failures.recognized),
            // The handler was stopped, so it raised no error to misjudge.
            Cause::Timeout => false,
            _ => run.luck.happens(Purpose::Misjudged, run.number, failures.misjudged),
        }
    }

    fn first_to_strike(&mut self, run: Run) -> Option<Cause> {
        let overloaded = self.is_overloaded(run);
        let not_ready = self.scenario.failures.not_ready.is_some_and(|not_ready| {
            run.now - run.message.arrived_at < not_ready.until_age
                && run.luck.happens(Purpose::NotReady, 0, not_ready.share)
        });
        if self.is_poisoned_by_deploy(run) {
            Some(Cause::Poison)
        } else if self.is_in_outage(run) {
            Some(Cause::Outage)
        } else if not_ready {
            Some(Cause::NotReady)
        } else {
            overloaded.then_some(Cause::Overload)
        }
    }

    fn is_poisoned_by_deploy(&self, Run { now, luck, message, .. }: Run) -> bool {
        (self.scenario.failures.deploys.iter().zip(0..)).any(|(deploy, index)| {
            let reach = || match now - deploy.at {
                since if since < deploy.ramp => since as f64 / deploy.ramp as f64,
                _ => 1.0,
            };
            (deploy.at..deploy.fixed_at.unwrap_or(NEVER)).contains(&now)
                && deploy.job.is_none_or(|only| only == message.job)
                && luck.happens(Purpose::Deploy, index, deploy.poison_rate * reach())
        })
    }

    fn is_in_outage(&mut self, Run { now, number, luck, message, .. }: Run) -> bool {
        while self.random_outage.1 <= now && !self.has_too_many_outages() {
            self.random_outage = self.random_outages.next().unwrap_or((NEVER, NEVER));
            self.random_outage_count += 1;
        }
        while let Some(outage) = self.outages_to_come.first().filter(|outage| outage.at <= now) {
            self.outages_begun.push(*outage);
            self.outages_to_come = &self.outages_to_come[1..];
        }
        self.outages_begun.retain(|outage| now - outage.at < outage.lasts);
        let survival: f64 = (self.outages_begun.iter())
            .filter(|outage| outage.job.is_none_or(|only| only == message.job))
            .map(|outage| 1.0 - outage.fail_rate)
            .product();
        self.random_outage.0 <= now || luck.happens(Purpose::Outage, number, 1.0 - survival)
    }

    fn is_overloaded(&mut self, run: Run) -> bool {
        let (Some(dependency), Some(calls)) =
            (self.scenario.failures.dependency, &mut self.dependency_calls)
        else {
            return false;
        };
        let rate = calls.add(run.now, 1) as f64 / seconds(dependency.window);
        let chance = dependency.failure_chance(rate);
        chance > 0.0 && run.luck.happens(Purpose::Overload, run.number, chance)
    }
}

//! More demand than something can take, in quiet times or after a shock.

use super::{Hazard, any_of};
use crate::scenario::{Ordering, Scenario, Wait};
use crate::study::check::Check;
use crate::study::check::cost::geometric_sum;
use crate::study::check::load::{Demand, Load, Resource};
use crate::units::{seconds, show_count, show_number, show_rate, show_share};

impl Resource {
    /// `the workers`, `the hottest key`.
    pub(crate) fn name(self, ordering: Ordering) -> &'static str {
        match (self, ordering) {
            (Self::Workers, _) => "the workers",
            (Self::BusiestWorker, _) => "the busiest worker",
            (Self::HottestLane, Ordering::Keyed) => "the hottest key",
            (Self::HottestLane, Ordering::Partitioned) => "the hottest partition",
            (Self::HottestLane, _) => "the one lane",
            (Self::InFlightLimit, _) => "the limit in flight",
            (Self::RetryBudget, _) => "the retry budget",
            (Self::Dependency, _) => "the dependency",
        }
    }
}

pub(super) fn overload(check: &Check) -> Option<Hazard> {
    let (scenario, load) = (check.scenario(), check.load.as_ref()?);
    let demand = load.bottleneck().filter(|demand| demand.load >= 1.0)?;
    // Endless poison has a hazard of its own, which is the one to mend.
    if demand.load.is_infinite()
        && demand.load_without_poison < 1.0
        && check.poison.typical.end.is_none()
    {
        return None;
    }
    let share =
        |load: f64| if load.is_finite() { show_share(load) } else { "without bound".into() };
    let without = match load.poison_rate {
        0.0 => String::new(),
        _ => format!(" ({} without poison)", share(demand.load_without_poison)),
    };
    let cause = format!(
        "At {} the load on {} is {}{without}, so the queue does not keep up{}.",
        show_rate(load.rate),
        demand.resource.name(scenario.queue.ordering),
        share(demand.load),
        if scenario.traffic.is_finite() { " if this traffic goes on" } else { "" }
    );
    Some(Hazard::new("overload", cause, relief(check, load, demand)))
}

/// A deploy that is never fixed, and whose poison is more than the queue can take.
pub(super) fn deploy(check: &Check) -> Option<Hazard> {
    let (quiet, load) = (check.load.as_ref()?, check.load_after_deploys.as_ref()?);
    let demand =
        load.bottleneck().filter(|demand| demand.load >= 1.0 && demand.load.is_finite())?;
    let cause = format!(
        "A deploy that is never fixed takes poison to {} of messages, and the load on {} to {}. From then on the queue does not keep up.",
        show_share(load.poison_rate),
        demand.resource.name(check.scenario().queue.ordering),
        show_share(demand.load)
    );
    (quiet.bottleneck().is_none_or(|demand| demand.load < 1.0))
        .then(|| Hazard::new("overload-after-deploy", cause, relief(check, load, demand)))
}

fn relief(check: &Check, load: &Load, demand: &Demand) -> String {
    let scenario = check.scenario();
    let is_poison = demand.load_without_poison < 1.0;
    let at_least = |needed: f64| show_number(needed.floor() + 1.0);
    let (workers, in_flight) =
        (load.rate * load.cost.worker_time(), load.rate * load.cost.unresolved);
    let sleeps = scenario.retry.wait == Wait::Worker && load.cost.asleep > 0.0;
    let more = match demand.resource {
        Resource::Workers if workers.is_finite() => {
            format!("Raise `queue.workers` to {} or more", at_least(workers))
        }
        Resource::InFlightLimit if in_flight.is_finite() => {
            format!("Raise `queue.max_in_flight` to {} or more", at_least(in_flight))
        }
        Resource::Workers | Resource::InFlightLimit => "Bound the retries".into(),
        Resource::BusiestWorker => "Spread the keys over more partitions and workers".into(),
        Resource::HottestLane => {
            "More workers will not help: spread the traffic over more lanes".into()
        }
        Resource::RetryBudget => "Raise `retry.budget.ratio` or its `min_rate`".into(),
        Resource::Dependency => "Raise the dependency's capacity".into(),
    };
    let less: &[&str] = match demand.resource {
        Resource::Workers | Resource::BusiestWorker if sleeps => {
            &["free the sleeping workers with `retry.wait = \"broker\"`", "shorten the waits"]
        }
        Resource::HottestLane if is_poison => {
            &["give up sooner", "let failed messages step aside with `retry.overtake`"]
        }
        Resource::RetryBudget => &["lower `retry.max_attempts`"],
        _ if is_poison => &["give up sooner"],
        Resource::Dependency => &["lower the traffic"],
        _ => &["make the handler faster"],
    };
    any_of(check, &[&[&*more], less].concat())
}

/// Overload that feeds itself: the runs that it fails are retried often enough to sustain it.
pub(super) fn storm(check: &Check) -> Option<Hazard> {
    let Scenario { failures, retry, queue, .. } = check.scenario();
    let (dependency, load) = (failures.dependency?, check.load.as_ref()?);
    let capacity = dependency.capacity.per_second();
    let has_outage = !failures.outages.is_empty() || failures.random_outages.is_some();
    let is_guarded = retry.budget.is_some() || retry.breaker.is_some();
    if !has_outage
        || is_guarded
        || dependency.collapse == 0.0
        || load.rate * load.cost.runs >= capacity
    {
        return None;
    }
    // The fastest that runs can start, while all of them fail.
    let (failing, at_once) = (&check.failing.typical, load.workers?);
    let runs = failing.runs().unwrap_or(f64::INFINITY);
    let per_run = seconds(failing.manner.run) + failing.asleep / 1e9 / runs;
    let at_once = if queue.ordering == Ordering::Strict { 1 } else { at_once };
    let fastest = f64::from(at_once) / per_run;
    let offered = |fails: f64| (load.rate * geometric_sum(fails, runs)).min(fastest).min(1e18);
    let next =
        |rate: f64| offered(1.0 - (capacity / rate).min(1.0).powf(1.0 + dependency.collapse));
    let settled = (0..1_000).fold(offered(1.0), |rate, _| next(rate));
    let cause = format!(
        "After an outage, retries can hold the dependency at {} against its capacity of {}. It then fails enough runs to keep the overload going by itself.",
        show_rate(settled),
        show_rate(capacity)
    );
    let fix = "Add a `retry.budget` or a `retry.breaker`, or lower `retry.max_attempts`.";
    (settled > capacity).then(|| Hazard::new("retry-storm", cause, fix))
}

pub(super) fn herd(check: &Check) -> Option<Hazard> {
    let Scenario { failures, retry, queue, traffic, .. } = check.scenario();
    let dependency = failures.dependency?;
    let together = traffic.backlog.min(queue.workers);
    let takes = dependency.capacity.per_second() * seconds(dependency.window);
    let applies = f64::from(together) > takes
        && check.outline.has_workers
        && queue.ordering == Ordering::Concurrent
        && check.failing.runs.typical > 1.0
        && !retry.backoff.is_random()
        && retry.budget.is_none();
    let cause = format!(
        "{} start together on a dependency that takes {}. With no jitter, those that fail return together and fail again.",
        show_count(together, "message"),
        show_rate(dependency.capacity.per_second())
    );
    let fix = "Give the backoff `jitter = \"full\"`, or use fewer workers.";
    applies.then(|| Hazard::new("herd-without-jitter", cause, fix))
}

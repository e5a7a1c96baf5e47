//! The demand that steady traffic puts on everything that can limit it.

use super::cost::{Cost, Costs};
use super::mix::{self, Kind};
use crate::scenario::{Ordering, Outline, Scenario};
use crate::sort;

/// Something that the traffic can use up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Workers,
    BusiestWorker,
    /// The only lane, the hottest key or the hottest partition.
    HottestLane,
    InFlightLimit,
    RetryBudget,
    RateLimit,
    Dependency,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub resource: Resource,
    /// The share of it that is needed. The formula leaves out some mechanisms.
    pub load: f64,
    pub load_without_poison: f64,
    /// The rise in the load from no poison to nothing but poison.
    pub slope: f64,
    /// The poison rate at which `load` reaches 1; `None` if none does, or if it does without any.
    pub critical_poison_rate: Option<f64>,
    supply: Supply,
}

impl Demand {
    /// The load if every message had this cost.
    pub(super) fn load_of(&self, cost: &Cost) -> f64 {
        load_on(self.supply, cost)
    }
}

fn load_on((_, scale, used): Supply, cost: &Cost) -> f64 {
    if used(cost) > 0.0 { scale * used(cost) } else { 0.0 }
}

#[derive(Clone, Debug)]
pub(crate) struct Load {
    /// Messages per second.
    pub rate: f64,
    pub poison_rate: f64,
    pub workers: Option<u32>,
    /// The mean over all messages.
    pub cost: Cost,
    /// Heaviest first. Those that depend on the number of workers need it.
    pub demands: Vec<Demand>,
}

impl Load {
    /// `None` without a flow of traffic.
    pub fn of(outline: &Outline, kinds: &[Kind], costs: &[Costs]) -> Option<Self> {
        let Outline { scenario, has_workers } = outline;
        let rate = mix::rate(&scenario.traffic)?;
        let blend = |parts: Vec<f64>, pick: fn(&Costs) -> Cost| {
            Cost::blend(parts.into_iter().zip(costs.iter().map(pick)))
        };
        let cost = Costs::overall(kinds, costs);
        let healthy = blend(kinds.iter().map(|kind| kind.share).collect(), |costs| costs.good);
        // More poison is taken to fall on the job types as the present poison does.
        let poison = blend(mix::poison_parts(kinds), |costs| costs.poison);
        let replaced = blend(mix::poison_parts(kinds), |costs| costs.good);
        let workers = has_workers.then(|| mix::final_workers(scenario));
        let demand = |supply: Supply| {
            let load = |cost: &Cost| load_on(supply, cost);
            let (spare, slope) = (1.0 - load(&healthy), load(&poison) - load(&replaced));
            Demand {
                resource: supply.0,
                supply,
                load: load(&cost),
                load_without_poison: load(&healthy),
                slope,
                critical_poison_rate: (spare > 0.0 && slope >= spare).then(|| spare / slope),
            }
        };
        let mut demands: Vec<_> =
            supplies(scenario, rate, workers).into_iter().map(demand).collect();
        sort::falling(&mut demands, |demand| demand.load);
        let poison_rate = mix::poison_rate(kinds);
        Some(Self { rate, poison_rate, workers, cost, demands })
    }

    /// The heaviest demand, if all of them are known.
    pub fn bottleneck(&self) -> Option<&Demand> {
        self.demands.first().filter(|demand| self.workers.is_some() || demand.load >= 1.0)
    }

    /// The demand that a rising poison rate fills first; `None` if one is full without poison.
    pub fn first_to_fill(&self) -> Option<(Resource, f64)> {
        self.workers?;
        if self.demands.iter().any(|demand| demand.load_without_poison >= 1.0) {
            return None;
        }
        (self.demands.iter())
            .filter_map(|demand| Some((demand.resource, demand.critical_poison_rate?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// A resource, the load on it for each unit that a message uses, and how much a message uses.
type Supply = (Resource, f64, fn(&Cost) -> f64);

fn supplies(scenario: &Scenario, rate: f64, workers: Option<u32>) -> Vec<Supply> {
    let Scenario { queue, traffic, retry, failures, .. } = scenario;
    let (mut supplies, partitions) = (Vec::<Supply>::new(), queue.partitions());
    match workers {
        Some(workers @ 1..) if queue.ordering == Ordering::Partitioned => {
            let share = mix::hottest_share(traffic, partitions, workers);
            supplies.push((Resource::BusiestWorker, rate * share, Cost::worker_time));
        }
        _ => {}
    }
    if let Some(workers) = workers {
        supplies.push((Resource::Workers, rate / f64::from(workers), Cost::worker_time));
    }
    let lanes = match queue.ordering {
        Ordering::Concurrent => None,
        Ordering::Strict => Some(1),
        Ordering::Keyed => Some(u32::MAX),
        Ordering::Partitioned => queue.partitions.or(workers.map(|_| partitions)),
    };
    if let Some(lanes) = lanes {
        let share = mix::hottest_share(traffic, lanes, lanes);
        supplies.push((Resource::HottestLane, rate * share, |cost| cost.in_lane));
    }
    if let Some(limit) = queue.max_in_flight {
        supplies.push((Resource::InFlightLimit, rate / f64::from(limit), |cost| cost.unresolved));
    }
    if let Some(budget) = retry.budget {
        let earned = budget.ratio * rate + budget.min_rate.per_second();
        supplies.push((Resource::RetryBudget, rate / earned, |cost| cost.attempts - 1.0));
    }
    if let Some(limit) = queue.rate_limit {
        supplies.push((Resource::RateLimit, rate / limit.rate.per_second(), |cost| cost.attempts));
    }
    let limits =
        failures.dependency.map(|dependency| dependency.capacity).into_iter().chain(failures.quota);
    if let Some(capacity) = limits.map(|limit| limit.per_second()).reduce(f64::min) {
        supplies.push((Resource::Dependency, rate / capacity, |cost| cost.runs));
    }
    supplies
}

//! The replications of one scenario, taken together.

use super::estimate::Estimate;
use crate::measure::{Metric, Outcome, Pace};

/// The outcomes of a scenario's replications, in order. Never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// One for each replication.
    pub outcomes: Vec<Outcome>,
}

impl Summary {
    /// The estimate of any figure, over the replications that have it.
    pub fn estimate_by(&self, figure: impl Fn(&Outcome) -> Option<f64>) -> Option<Estimate> {
        Estimate::of(self.outcomes.iter().filter_map(figure))
    }

    /// The estimate of a metric, given by its constant or its name; `None` where there is no data.
    ///
    /// # Panics
    /// If no metric has that name. [`Metric::find`] checks a name that a user gave.
    pub fn estimate(&self, metric: impl AsRef<str>) -> Option<Estimate> {
        let name = metric.as_ref();
        let metric = Metric::find(name).unwrap_or_else(|| panic!("no metric is named {name}"));
        self.estimate_by(|outcome| metric.of(outcome))
    }

    /// The mean of a metric, as for [`estimate`](Self::estimate).
    pub fn mean(&self, metric: impl AsRef<str>) -> Option<f64> {
        self.estimate(metric).map(|estimate| estimate.mean)
    }

    /// How much higher a metric is here than in `other`, from the paired replications.
    pub fn difference(&self, other: &Self, metric: &Metric) -> Option<Estimate> {
        let pairs = self.outcomes.iter().zip(&other.outcomes);
        Estimate::of(pairs.filter_map(|(mine, theirs)| Some(metric.of(mine)? - metric.of(theirs)?)))
    }

    /// The pace of the middle replication, or the worse of the middle two.
    pub fn pace(&self) -> Pace {
        let mut paces: Vec<_> = self.outcomes.iter().map(|outcome| outcome.pace).collect();
        paces.sort();
        paces[paces.len() / 2]
    }

    /// Whether unfinished messages shape the latency in half of the replications or more.
    pub fn latency_is_lower_bound(&self) -> bool {
        let bounded =
            |outcome: &&Outcome| outcome.all.latency.is_some_and(|latency| latency.is_lower_bound);
        2 * self.outcomes.iter().filter(bounded).count() >= self.outcomes.len()
    }
}

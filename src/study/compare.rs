//! `compare`: a few variants side by side, with the differences between them.

use super::control::Control;
use super::error::Error;
use super::estimate::Estimate;
use super::run::{Run, run_with};
use super::variants::{Digest, difference, foresee};
use super::vary::{Space, Vary, plain, typed};
use crate::measure::Taps;
use crate::measure::{METRICS, Metric};
use crate::scenario::{Draft, Ordering, ScenarioError, limits};

/// So many variants are kept whole, to be drawn together and held against each other.
const MOST_OVERLAID: usize = 8;

/// The result of a comparison.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The keys that were varied in each file.
    pub keys: Vec<String>,
    /// Two or more. The first is the one that the others are held against.
    pub variants: Vec<Variant>,
    /// The first few in full.
    pub runs: Vec<Run>,
    /// Each variant against the first, and the first few against each other.
    pub contrasts: Vec<Contrast>,
}

impl Comparison {
    /// How much higher a metric is in one variant than in another, if the two were held against
    /// each other.
    pub(crate) fn difference(
        &self,
        mine: usize,
        theirs: usize,
        metric: &Metric,
    ) -> Option<Estimate> {
        let pair = (mine.max(theirs), mine.min(theirs));
        let place =
            self.contrasts.binary_search_by_key(&pair, |it| (it.variant, it.against)).ok()?;
        Some(self.contrasts[place].difference(metric)?.scaled(if mine > theirs {
            1.0
        } else {
            -1.0
        }))
    }
}

/// One side of a comparison.
#[derive(Clone, Debug)]
pub struct Variant {
    /// What tells it from the others.
    pub label: String,
    /// The same for people, without what the values of a table have in common.
    pub(crate) name: String,
    /// Its value for each varied key.
    pub values: Vec<String>,
    /// Its figures.
    pub digest: Digest,
    /// Whether it keeps any order.
    pub(crate) is_ordered: bool,
    /// Its pool at its largest.
    pub(crate) workers: u32,
    /// Seconds of outage that a good message survives, as `check` has it.
    pub(crate) outage_survived: Option<f64>,
}

/// How one variant differs from an earlier one.
#[derive(Clone, Debug)]
pub struct Contrast {
    /// The later variant.
    pub variant: usize,
    /// The earlier one.
    pub against: usize,
    /// Why the two did not meet the same traffic, if they did not.
    pub unpaired: Option<&'static str>,
    /// How much higher each of [`METRICS`] is in the later one.
    pub differences: Vec<Option<Estimate>>,
}

impl Contrast {
    /// The difference in a metric; `None` if a side has no data.
    pub fn difference(&self, metric: impl AsRef<str>) -> Option<Estimate> {
        self.differences[METRICS.iter().position(|known| known.name == metric.as_ref())?]
    }
}

/// Simulates each named draft with every combination of the varied keys.
pub fn compare(
    drafts: Vec<(String, Draft)>,
    varies: Vec<Vary>,
    control: &Control,
) -> Result<Comparison, Error> {
    let files = drafts.len();
    let mut spaces = Vec::new();
    for (name, draft) in drafts {
        spaces.push((name, Space::new(draft, varies.clone())?));
    }
    let count: usize = spaces.iter().map(|(_, space)| space.count()).sum();
    if count < 2 {
        return Err(ScenarioError::new("there is only one variant, so nothing to compare")
            .help("give a second file, or add --vary queue.ordering=concurrent,strict")
            .into());
    }
    if count > limits::VARIANTS {
        let cause = format!("{count} variants would pass the limit of {}", limits::VARIANTS);
        return Err(ScenarioError::new(cause).into());
    }
    let each = || {
        (spaces.iter())
            .flat_map(|(file, space)| (0..space.count()).map(move |index| (file, space, index)))
    };
    foresee(each().map(|(_, space, index)| space.scenario(index)), control)?;

    let (mut variants, mut runs, mut contrasts) = (Vec::new(), Vec::new(), Vec::new());
    for (variant, (file, space, index)) in each().enumerate() {
        let file = (files > 1).then_some(file);
        let [label, name] = [false, true].map(|is_brief| label(file, space, index, is_brief));
        let run = run_with(&space.scenario(index)?, control, Taps::default())
            .map_err(|error| error.in_variant(&label))?;
        let is_overlaid = variant < MOST_OVERLAID;
        for (against, earlier) in
            runs.iter().enumerate().take(if is_overlaid { variant } else { 1 })
        {
            let differences = METRICS.iter().map(|metric| gap(&run, earlier, metric)).collect();
            let unpaired = unpaired(&run, earlier);
            contrasts.push(Contrast { variant, against, unpaired, differences });
        }
        let values = space.settings(index).map(|(_, value)| value.into()).collect();
        let (digest, queue) = (Digest::of(&run.summary), &run.scenario.queue);
        let (is_ordered, workers) = (queue.ordering != Ordering::Concurrent, queue.most_workers());
        let outage_survived = run.check.outage_survived.map(|span| span.typical);
        variants.push(Variant {
            label,
            name,
            values,
            digest,
            is_ordered,
            workers,
            outage_survived,
        });
        runs.extend(is_overlaid.then_some(run));
    }
    let keys = varies.into_iter().map(|vary| vary.key).collect();
    Ok(Comparison { keys, variants, runs, contrasts })
}

/// The file's name and the values. If it `is_brief`, a table stands by the entries that vary.
fn label(file: Option<&String>, space: &Space, variant: usize, is_brief: bool) -> String {
    let values = space.settings(variant).zip(&space.varies).map(|((key, value), vary)| {
        let entries = typed(value).as_table().filter(|_| is_brief).map(|table| {
            let differs = |(name, own): &(&String, &toml::Value)| {
                vary.values.iter().any(|other| typed(other).get(name) != Some(own))
            };
            let named =
                table.iter().filter(differs).map(|(name, own)| named(name, &own.to_string()));
            named.collect::<Vec<_>>().join(" ")
        });
        entries.filter(|entries| !entries.is_empty()).unwrap_or_else(|| named(key, value))
    });
    file.cloned().into_iter().chain(values).collect::<Vec<_>>().join(" ")
}

/// A value that is no word also gets the last part of its key.
fn named(key: &str, value: &str) -> String {
    let value = plain(value);
    let is_word = value.starts_with(char::is_alphabetic)
        && !["true", "false", "none", "unlimited"].contains(&&*value);
    if is_word { value } else { format!("{}={value}", key.rsplit('.').next().unwrap_or(key)) }
}

/// How much higher a metric is in `mine`.
fn gap(mine: &Run, theirs: &Run, metric: &Metric) -> Option<Estimate> {
    let sides = [mine, theirs];
    let exact = sides.map(|run| !run.scenario.is_random());
    let [a, b] = sides.map(|run| run.summary.values(metric));
    if a.len() == b.len() || exact.contains(&true) {
        return difference([&a, &b], exact);
    }
    // Unequal samples cannot all be paired, so their intervals add as independent errors do.
    let (a, b) = (mine.summary.estimate(metric)?, theirs.summary.estimate(metric)?);
    let half_width = a.half_width.zip(b.half_width).map(|(a, b)| a.hypot(b));
    Some(Estimate::around(a.mean - b.mean, half_width))
}

fn unpaired(mine: &Run, theirs: &Run) -> Option<&'static str> {
    let (a, b) = (&mine.scenario, &theirs.scenario);
    let both_random = a.is_random() && b.is_random();
    let same_arrivals = (mine.summary.outcomes.iter().zip(&theirs.summary.outcomes))
        .all(|(a, b)| a.all.arrived == b.all.arrived);
    let same_source = a.notes.files == b.notes.files
        && a.traffic.rate.map(|rate| rate.per_second())
            == b.traffic.rate.map(|rate| rate.per_second());
    if both_random && a.seed != b.seed {
        Some("their seeds differ")
    } else if !same_arrivals || !same_source {
        Some("their traffic differs")
    } else if both_random && a.replications != b.replications {
        Some("their numbers of replications differ")
    } else {
        None
    }
}

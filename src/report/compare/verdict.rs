//! What a comparison means, in a few plain sentences.

use crate::measure::metrics::*;
use crate::report::figures::{listed, show_estimate};
use crate::report::variants::{Figure, losses, some_of};
use crate::scenario::Ordering;
use crate::study::compare::{Comparison, Contrast};
use crate::study::{Digest, Estimate};
use crate::units::show_seconds;

/// So many of the headline figures may be put in words; the tables have the rest.
const TOLD: usize = 7;

pub(super) fn sentences(comparison: &Comparison, figures: &[Figure]) -> Vec<String> {
    let overlaid = |contrast: &&Contrast| contrast.variant < comparison.runs.len();
    let mut sentences = Vec::from_iter(behind(comparison));
    sentences.extend(losses(comparison.variants.iter().map(|it| (it.label.clone(), &it.digest))));
    sentences.extend(cost_of_order(comparison));
    for contrast in comparison.contrasts.iter().filter(overlaid) {
        if contrast.against == 0 && is_told_apart(contrast, figures) {
            sentences.push(changes(comparison, contrast, figures));
        }
    }
    sentences.extend(ties(comparison, figures));
    sentences.extend(unpaired(comparison));
    let is_unsure = |contrast: &Contrast| {
        contrast.differences.iter().flatten().all(|difference| difference.half_width.is_none())
    };
    if comparison.contrasts.iter().any(is_unsure) {
        sentences.push(
            "With one replication a difference may be chance; raise `replications` to find out."
                .into(),
        );
    }
    if comparison.variants.len() > comparison.runs.len() {
        sentences.push(format!(
            "These sentences and the charts cover the first {} variants; the tables have all {}.",
            comparison.runs.len(),
            comparison.variants.len()
        ));
    }
    sentences
}

pub(super) fn is_told_apart(contrast: &Contrast, figures: &[Figure]) -> bool {
    figures.iter().filter_map(|figure| contrast.difference(figure.metric)).any(is_clear)
}

fn behind(comparison: &Comparison) -> Option<String> {
    let behind = comparison.variants.iter().filter(|variant| !variant.digest.pace.keeps_up());
    let labels: Vec<_> = behind.map(|variant| variant.label.clone()).collect();
    let which = match labels.len() {
        0 => return None,
        all if all == comparison.variants.len() => "any variant".into(),
        _ => some_of(labels),
    };
    Some(format!(
        "The queue does not keep up with {which}; latency there reflects only the time simulated."
    ))
}

/// Splits each ordering's extra latency into what order costs by itself and what failures add.
fn cost_of_order(comparison: &Comparison) -> Vec<String> {
    let ordering = |variant: usize| comparison.runs[variant].scenario.queue.ordering;
    let variants = 0..comparison.runs.len();
    let Some(free) = variants.clone().find(|&variant| ordering(variant) == Ordering::Concurrent)
    else {
        return Vec::new();
    };
    let latencies = |digest: &Digest| {
        digest.mean(BASELINE_LATENCY_MEAN_SECONDS).zip(digest.mean(LATENCY_MEAN_SECONDS))
    };
    let sentence = |variant: usize| {
        let (free, ordered) = (&comparison.variants[free], &comparison.variants[variant]);
        let ((calm, _), (own_calm, own)) =
            latencies(&free.digest).zip(latencies(&ordered.digest))?;
        let at_least = if ordered.digest.latency_is_lower_bound { "at least " } else { "" };
        Some(format!(
            "With no failures, mean latency is {} with {} against {} with {}; failures take it to \
             {at_least}{}.",
            show_seconds(own_calm),
            ordered.label,
            show_seconds(calm),
            free.label,
            show_seconds(own)
        ))
    };
    // With other work to do, the gap would not be the cost of order.
    let work = |variant: usize| {
        let scenario = &comparison.runs[variant].scenario;
        (scenario.mean_run(), scenario.expected_messages())
    };
    let ordered = variants.filter(|&variant| {
        ordering(variant) != Ordering::Concurrent && work(variant) == work(free)
    });
    let slowest = |&a: &usize, &b: &usize| {
        let mean = |variant: usize| comparison.variants[variant].digest.mean(LATENCY_MEAN_SECONDS);
        mean(a).unwrap_or(0.0).total_cmp(&mean(b).unwrap_or(0.0))
    };
    ordered.max_by(slowest).and_then(sentence).into_iter().collect()
}

fn changes(comparison: &Comparison, contrast: &Contrast, figures: &[Figure]) -> String {
    let change = |&figure: &Figure| {
        let difference = contrast.difference(figure.metric).filter(|&gap| is_clear(gap))?;
        let size = difference.scaled(difference.mean.signum());
        let is_higher = difference.mean > 0.0;
        let at_least = match bounds(comparison, contrast, figure) {
            [false, false] => "",
            [later, earlier] if later != earlier && later == is_higher => "at least ",
            // The side that looks lower is unfinished, so it may not be lower at all.
            _ => return None,
        };
        let way = if is_higher { "up" } else { "down" };
        Some(format!(
            "{} {way} {at_least}{}",
            figure.label,
            show_estimate(size, figure.metric.unit)
        ))
    };
    let mut changes: Vec<_> = figures.iter().take(TOLD).filter_map(change).collect();
    if changes.is_empty() {
        changes = figures.iter().filter_map(change).collect();
    }
    let [later, earlier] =
        [contrast.variant, contrast.against].map(|side| &comparison.variants[side].label);
    match changes.is_empty() {
        true => {
            format!("From {earlier} to {later}: only latencies differ, and they are unfinished.")
        }
        false => format!("From {earlier} to {later}: {}.", listed(&changes)),
    }
}

fn ties(comparison: &Comparison, figures: &[Figure]) -> Option<String> {
    let tied = comparison.contrasts.iter().filter(|contrast| !is_told_apart(contrast, figures));
    let pairs: Vec<_> = tied
        .map(|contrast| {
            let label = |side: usize| &comparison.variants[side].label;
            format!("{} from {}", label(contrast.variant), label(contrast.against))
        })
        .collect();
    (!pairs.is_empty())
        .then(|| format!("On these figures, some cannot be told apart: {}.", some_of(pairs)))
}

fn unpaired(comparison: &Comparison) -> Option<String> {
    let against_first = comparison.contrasts.iter().filter(|contrast| contrast.against == 0);
    let named = against_first.filter_map(|contrast| {
        Some(format!("{} ({})", comparison.variants[contrast.variant].label, contrast.unpaired?))
    });
    let named: Vec<_> = named.collect();
    (!named.is_empty()).then(|| {
        format!(
            "Not paired with {}, so the differences include the luck of the traffic: {}.",
            comparison.variants[0].label,
            some_of(named)
        )
    })
}

/// Whether a difference is more than chance. Without an interval that cannot be known.
pub(super) fn is_clear(difference: Estimate) -> bool {
    difference.half_width.is_some_and(|half_width| difference.mean.abs() > half_width)
}

/// Whether the figure is only a lower bound in the later variant, and in the earlier one.
pub(super) fn bounds(comparison: &Comparison, contrast: &Contrast, figure: Figure) -> [bool; 2] {
    [contrast.variant, contrast.against]
        .map(|side| figure.is_lower_bound(&comparison.variants[side].digest))
}

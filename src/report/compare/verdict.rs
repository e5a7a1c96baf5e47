//! What a comparison means, in a few plain sentences.

use super::contest::{Winner, winner};
use crate::measure::metrics::*;
use crate::report::figures::listed;
use crate::report::run::open_hazards;
use crate::report::variants::{Figure, losses, some_of};
use crate::report::verdict::{Rank, Verdict};
use crate::report::{hazards, risk};
use crate::scenario::Ordering;
use crate::study::compare::{Comparison, Contrast, Variant};
use crate::study::goals::ONE_IN_A_MILLION;
use crate::study::{Digest, Estimate, TooShort};
use crate::units::show_seconds;

pub(super) fn sentences(comparison: &Comparison) -> Vec<String> {
    let mut sentences = choice(comparison);
    // With nothing to choose, that is the news.
    let place = if comparison.variants.iter().any(|it| it.digest.pace.keeps_up()) {
        sentences.len()
    } else {
        0
    };
    sentences.splice(place..place, behind(comparison));
    sentences.extend(losses(comparison.variants.iter().map(|it| (it.name.clone(), &it.digest))));
    sentences.extend(cost_of_order(comparison));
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
    sentences
}

/// The best variant and, if that gives up order, the best of those that keep it.
fn choice(comparison: &Comparison) -> Vec<String> {
    let all: Vec<_> = (0..comparison.variants.len()).collect();
    let Some(best) = winner(comparison, &all) else { return Vec::new() };
    let ordered: Vec<_> =
        all.iter().copied().filter(|&at| comparison.variants[at].is_ordered).collect();
    let gives_up_order = !ordered.is_empty() && !ordered.contains(&best.variant);
    let mut sentences = vec![tell(comparison, &best, "", gives_up_order)];
    if gives_up_order && ordered.len() > 1 {
        let best = winner(comparison, &ordered);
        sentences
            .extend(best.map(|best| tell(comparison, &best, " of those that keep order", false)));
    }
    sentences.extend(remaining_harm(comparison, best.variant));
    sentences
}

/// What is still wrong with the best variant, since the best of them need not be good.
fn remaining_harm(comparison: &Comparison, best: usize) -> Vec<String> {
    let Variant { name, digest, .. } = &comparison.variants[best];
    let mut verdict = Verdict::default();
    if digest.risk.share > ONE_IN_A_MILLION {
        let risk = risk::with_causes(&digest.risk);
        verdict.say(Rank::GivenUp, format!("Even {name} gives up good messages: {risk}."));
    }
    if let Some(run) = comparison.runs.get(best) {
        open_hazards(run)
            .for_each(|hazard| hazards::finding(&run.check, hazard).tell(&mut verdict));
    }
    verdict.lines()
}

fn tell(comparison: &Comparison, winner: &Winner, among: &str, gives_up_order: bool) -> String {
    let label = |&variant: &usize| comparison.variants[variant].name.clone();
    let (name, equals) =
        (label(&winner.variant), some_of(winner.equals.iter().map(label).collect()));
    let order = if gives_up_order { format!(" But {name} keeps no order.") } else { String::new() };
    if winner.strengths.is_empty() && winner.prices.is_empty() {
        let all = some_of([winner.variant].iter().chain(&winner.equals).map(label).collect());
        return format!("On these figures, {all} cannot be told apart.{order}");
    }
    let mut line = match &winner.strengths[..] {
        [] => format!("The best{among} is {name}."),
        strengths => format!("The best{among} is {name}, on {}.", listed(strengths)),
    };
    let prices = (winner.prices.chunk_by(|a, b| a.1 == b.1)).map(|same| {
        let names: Vec<_> = same.iter().map(|(name, _)| *name).collect();
        format!("{} (best with {})", listed(&names), label(&same[0].1))
    });
    let order = gives_up_order.then(|| "order, which it does not keep".into());
    match &order.into_iter().chain(prices).collect::<Vec<_>>()[..] {
        [] => line += " No other does better on anything measured.",
        prices => line += &format!(" Its price is {}.", prices.join("; and ")),
    }
    if !equals.is_empty() {
        line += &format!(" It cannot be told apart from {equals}.");
    }
    line
}

pub(super) fn is_told_apart(contrast: &Contrast, figures: &[Figure]) -> bool {
    figures.iter().filter_map(|figure| contrast.difference(figure.metric)).any(is_clear)
}

fn behind(comparison: &Comparison) -> Vec<String> {
    let labels = |is_cut_short: bool| {
        let behind = comparison.variants.iter().filter(|variant| !variant.digest.pace.keeps_up());
        let behind =
            behind.filter(|it| it.digest.too_short.contains(&TooShort::Recovery) == is_cut_short);
        match behind.map(|variant| variant.name.clone()).collect::<Vec<_>>() {
            none if none.is_empty() => None,
            all if all.len() == comparison.variants.len() => Some("any variant".into()),
            some => Some(some_of(some)),
        }
    };
    let behind = labels(false).map(|which| format!("The queue does not keep up with {which}."));
    let cut_short = labels(true).map(|which| {
        format!("The run ends before the queue has recovered with {which}; lengthen `duration`.")
    });
    behind.into_iter().chain(cut_short).collect()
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
            ordered.name,
            show_seconds(calm),
            free.name,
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

fn unpaired(comparison: &Comparison) -> Option<String> {
    let against_first = comparison.contrasts.iter().filter(|contrast| contrast.against == 0);
    let named = against_first.filter_map(|contrast| {
        Some(format!("{} ({})", comparison.variants[contrast.variant].name, contrast.unpaired?))
    });
    let named: Vec<_> = named.collect();
    (!named.is_empty()).then(|| {
        format!(
            "Not paired with {}, so the differences include the luck of the traffic: {}.",
            comparison.variants[0].name,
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

//! A scenario's figures, from those of its pieces.

use crate::measure::LatencyPool;
use crate::measure::metrics::*;
use crate::study::check::risk::{Queued, Risk};
use crate::study::{Digest, Estimate, Summary};

/// How a metric's values in the pieces make its value in the whole.
#[derive(Clone, Copy)]
enum Rule {
    Sum,
    MeanOverMessages,
    Percentile,
    Highest,
}

/// `None` for a figure of an instant or of the clock, which following the last messages changes.
fn rule(metric: &Metric) -> Option<Rule> {
    let means = [RUNS_PER_POISON, WORKER_SECONDS_PER_POISON, GOOD_GIVEN_UP_SHARE];
    let of_the_end = [UNFINISHED, UNFINISHED_POISON, NEVER_RAN, LATENCY_CENSORED, DLQ_DEPTH];
    let is_of_messages =
        metric.splits_by_job() || [HOL_BLOCKED_SECONDS, ORDER_GAPS, OUT_OF_ORDER].contains(&metric);
    match metric.unit {
        _ if metric == LATENCY_MAX_SECONDS => Some(Rule::Highest),
        _ if means.contains(&metric) => Some(Rule::MeanOverMessages),
        _ if !is_of_messages || of_the_end.contains(&metric) => None,
        _ if metric.percentile().is_some() => Some(Rule::Percentile),
        Unit::Messages | Unit::Count | Unit::WorkerSeconds | Unit::MessageSeconds => {
            Some(Rule::Sum)
        }
        _ => Some(Rule::MeanOverMessages),
    }
}

/// Whether pieces give this metric.
pub(super) fn gives(metric: &Metric) -> bool {
    rule(metric).is_some()
}

/// The figures of some pieces, each with its weight. There is at least one. `unqueued` is the
/// closed form for the whole.
pub(super) fn of(pieces: &[(f64, Summary)], unqueued: &Risk) -> Digest {
    let risk = risk(pieces, unqueued);
    let figure = |metric| match metric == GOOD_GIVEN_UP_SHARE {
        true => Some(risk.estimate()),
        false => estimate(pieces, metric),
    };
    let worst = pieces.iter().map(|(_, piece)| piece).max_by_key(|piece| piece.pace());
    Digest {
        estimates: METRICS.iter().map(figure).collect(),
        risk,
        latency_is_lower_bound: pieces.iter().any(|(_, piece)| piece.latency_is_lower_bound()),
        ..Digest::of(worst.expect("there is a piece"))
    }
}

/// The closed form, which has outages of every length, and what the pieces found beyond their own.
fn risk(pieces: &[(f64, Summary)], unqueued: &Risk) -> Risk {
    let good =
        |piece: &Summary| piece.estimate_by(|it| Some(it.good_arrived())).map_or(0.0, |it| it.mean);
    let all: f64 = pieces.iter().map(|(weight, piece)| weight * good(piece)).sum();
    if all <= 0.0 {
        return unqueued.clone();
    }
    let parts = || pieces.iter().map(|(weight, piece)| (weight * good(piece) / all, piece.risk()));
    let mean =
        |figure: &dyn Fn(&Risk) -> f64| parts().map(|(part, it)| part * figure(it)).sum::<f64>();
    let simulated = |figure: fn(Queued) -> f64| mean(&|it| it.queued.map_or(0.0, figure));
    let each = || parts().filter_map(|(_, it)| it.queued);
    let mut risk = unqueued.clone();
    risk.share += mean(&|it| it.share - it.unqueued);
    risk.most = risk.share.max(risk.unqueued + mean(&|it| it.most - it.unqueued)).min(1.0);
    risk.doubt = parts().find_map(|(_, it)| it.doubt);
    risk.queued = Some(Queued {
        share: simulated(|it| it.share),
        least: simulated(|it| it.least),
        most: simulated(|it| it.most),
        good_messages: each().map(|it| it.good_messages).sum(),
        probes: each().map(|it| it.probes).sum(),
        outages: each().map(|it| it.outages).sum(),
    });
    let worst = parts().max_by(|a, b| (a.0 * a.1.share).total_cmp(&(b.0 * b.1.share)));
    if let Some((_, worst)) = worst.filter(|_| risk.share > risk.unqueued) {
        let scaled = |&(cause, part)| (cause, part / worst.share * risk.share);
        risk.causes = worst.causes.iter().map(scaled).collect();
    }
    risk
}

fn estimate(pieces: &[(f64, Summary)], metric: &Metric) -> Option<Estimate> {
    let rule = rule(metric)?;
    let known = pieces.iter().filter_map(|(weight, piece)| {
        Some((*weight, weight * piece.mean(ARRIVED)?, piece.estimate(metric)?))
    });
    let messages: f64 = known.clone().map(|(_, messages, _)| messages).sum();
    let mean = || sum(known.clone().map(|(_, own, it)| it.scaled(own / messages.max(1e-300))));
    match rule {
        Rule::Sum => sum(known.clone().map(|(weight, _, it)| it.scaled(weight))),
        Rule::MeanOverMessages => mean(),
        Rule::Highest => known.clone().map(|it| it.2).max_by(|a, b| a.mean.total_cmp(&b.mean)),
        Rule::Percentile => {
            let mut pool = LatencyPool::default();
            for (weight, piece) in pieces {
                pool.add(piece.pool_of(metric, 0)?, *weight);
            }
            // It is taken to be as uncertain, for its size, as the pieces' own are on average.
            let (pooled, mean) = (pool.percentile(metric.percentile()?)?, mean()?);
            Some(if mean.mean > 0.0 { mean.scaled(pooled / mean.mean) } else { mean })
        }
    }
}

/// Pieces share their seeds, so their errors may be alike, and the ends of their intervals add.
fn sum(parts: impl Iterator<Item = Estimate>) -> Option<Estimate> {
    parts.reduce(|a, b| match a.half_width.and(b.half_width) {
        Some(_) => {
            let mean = a.mean + b.mean;
            Estimate::exact(mean).holding(a.low() + b.low()).holding(a.high() + b.high())
        }
        None => Estimate::exact(a.mean + b.mean),
    })
}

//! What a sweep means, in a few plain sentences.

use crate::measure::metrics::*;
use crate::report::variants::{Figure, given_up, losses, some_of};
use crate::study::sweep::Sweep;
use crate::study::vary::plain;

/// The keys that have more than one value, or else the first.
pub(super) fn axes(sweep: &Sweep) -> Vec<usize> {
    let varies = &sweep.space.varies;
    let axes: Vec<_> = (0..varies.len()).filter(|&key| varies[key].values.len() > 1).collect();
    if axes.is_empty() && !varies.is_empty() { vec![0] } else { axes }
}

pub(super) fn sentences(sweep: &Sweep, figures: &[Figure]) -> Vec<String> {
    let mut sentences = Vec::from_iter(trade_off(sweep));
    sentences.push(pace(sweep));
    let points = sweep.points.iter().enumerate();
    sentences.extend(losses(points.map(|(variant, point)| (sweep.space.name(variant), point))));
    let told = [WASTED_WORKER_SECONDS, DEAD_LETTERED_GOOD, LOST_GOOD, LATENCY_P99_SECONDS];
    let told = figures.iter().filter(|figure| told.contains(&figure.metric));
    sentences.extend(told.filter_map(|&figure| span(sweep, figure)));
    if sweep.points.iter().any(|point| point.latency_is_lower_bound) {
        sentences.push(
            "A latency marked ≥ is a lower bound: unfinished messages count at their age.".into(),
        );
    }
    sentences
}

/// The point that wastes least, of those that keep up and gave up no good message.
pub(super) fn cheapest_safe(sweep: &Sweep) -> Option<usize> {
    let points = &sweep.points;
    let cost = |at: usize| points[at].mean(WASTED_WORKER_SECONDS).unwrap_or(0.0);
    (0..points.len())
        .filter(|&at| points[at].pace.keeps_up() && given_up(&points[at]) == 0.0)
        .min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
}

fn trade_off(sweep: &Sweep) -> Option<String> {
    sweep.cap_key.filter(|&key| axes(sweep) == [key])?;
    sweep.points.iter().find(|point| point.pace.keeps_up())?;
    Some(match cheapest_safe(sweep) {
        Some(variant) => format!(
            "The cheapest point that keeps up and gave up no good message is {}, which wastes {} \
             of worker time.",
            sweep.space.name(variant),
            Figure::of(WASTED_WORKER_SECONDS).show(&sweep.points[variant])
        ),
        None => "Every point that keeps up gives up some good messages.".into(),
    })
}

fn pace(sweep: &Sweep) -> String {
    let Sweep { space, points, .. } = sweep;
    let behind: Vec<_> = (0..points.len()).filter(|&at| !points[at].pace.keeps_up()).collect();
    if behind.is_empty() {
        return "The queue keeps up at every point.".into();
    }
    if behind.len() == points.len() {
        return "The queue does not keep up at any point.".into();
    }
    let &[key] = axes(sweep).as_slice() else {
        return format!(
            "The queue does not keep up at {} of {} points.",
            behind.len(),
            points.len()
        );
    };
    let vary = &space.varies[key];
    let value = |at: usize| plain(&vary.values[at]);
    let rises = vary.sizes().is_some_and(|(_, sizes)| {
        sizes.iter().map(|size| size.unwrap_or(f64::INFINITY)).is_sorted()
    });
    let (first, last) = (behind[0], behind[behind.len() - 1]);
    if rises && first + behind.len() == points.len() {
        let (sound, unsound) = (value(first - 1), value(first));
        format!(
            "The queue keeps up as far as {}={sound}, but does not keep up from {unsound} on.",
            vary.key
        )
    } else if rises && last + 1 == behind.len() {
        let (unsound, sound) = (value(last), value(last + 1));
        format!(
            "The queue does not keep up as far as {}={unsound}, but does from {sound} on.",
            vary.key
        )
    } else {
        let values = some_of(behind.into_iter().map(value).collect());
        format!("The queue does not keep up where {} is {values}.", vary.key)
    }
}

/// The lowest and the highest of a figure, unless it never changes.
fn span(sweep: &Sweep, figure: Figure) -> Option<String> {
    let means = (sweep.points.iter().enumerate())
        .filter_map(|(variant, point)| Some((variant, figure.mean(point)?)));
    let low = means.clone().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let high = means.min_by(|a, b| b.1.total_cmp(&a.1))?;
    let at = |(variant, _): (usize, f64)| {
        format!("{} ({})", figure.show_mean(&sweep.points[variant]), sweep.space.name(variant))
    };
    (low.1 < high.1).then(|| format!("{}: from {} to {}.", figure.title(), at(low), at(high)))
}

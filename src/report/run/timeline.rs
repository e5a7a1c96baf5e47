//! The timeline of a small run: each worker's runs and sleeps, and each dead letter.

use super::charts::{LAYERS, ink, marks, subtitle};
use crate::engine::Use;
use crate::report::chart::{Body, Chart, GivenUp, Span, Timeline, TimelineRow};
use crate::report::names;
use crate::study::Run;
use crate::units::seconds;

const MOST_ROWS: u32 = 16;

pub(super) fn chart(run: &Run) -> Option<Chart> {
    let (scenario, timeline) = (&run.scenario, run.detail.timeline.as_ref()?);
    let workers = timeline
        .stretches
        .iter()
        .map(|stretch| stretch.worker + 1)
        .max()
        .filter(|&used| used <= MOST_ROWS)?;
    let row = |label| TimelineRow { label, spans: Vec::new(), given_up: Vec::new() };
    let mut rows: Vec<_> = (0..workers.max(scenario.queue.workers.min(MOST_ROWS)))
        .map(|worker| row(format!("worker {worker}")))
        .collect();
    for stretch in &timeline.stretches {
        let name = names::message(scenario, stretch.message.id);
        let is_run = !matches!(stretch.on, Use::Asleep | Use::Restart);
        let label = if is_run { name.into() } else { String::new() };
        let (from, to) = (seconds(stretch.from), seconds(stretch.to));
        let span = Span { from, to, ink: ink(stretch.on), label };
        rows[stretch.worker as usize].spans.push(span);
    }
    // A dead letter sits where its last run or sleep ended; if no worker had it then, it is the broker's.
    let mut broker = row("broker".into());
    for &(at, message) in &timeline.given_up {
        let last = timeline
            .stretches
            .iter()
            .find(|stretch| stretch.message.id == message.id && stretch.to == at);
        let given_up =
            &mut last.map_or(&mut broker, |stretch| &mut rows[stretch.worker as usize]).given_up;
        let name = names::message(scenario, message.id);
        match given_up.last_mut().filter(|cross| cross.at == seconds(at)) {
            Some(cross) => cross.label += &format!(", {name}"),
            None => given_up.push(GivenUp { at: seconds(at), label: name.into() }),
        }
    }
    rows.extend((!broker.given_up.is_empty()).then_some(broker));
    let legend = (LAYERS.into_iter())
        .filter(|(uses, _)| timeline.stretches.iter().any(|stretch| uses.contains(&stretch.on)))
        .map(|(uses, label)| (ink(uses[0]), label.into()));
    let end = seconds(run.detail.buckets.last()?.end.now);
    let body = Body::Timeline(Timeline { end, rows, legend: legend.collect(), marks: marks(run) });
    let subtitle = subtitle(run, "Each run is labelled with its message, where that fits.");
    Some(Chart::new("timeline", "What each worker did", subtitle, body))
}

//! The timeline of a small run: each worker's runs and sleeps, and each dead letter.

use super::charts::{LAYERS, ink, marks, subtitle};
use crate::engine::Use;
use crate::report::chart::{Body, Chart, Pin, Span, Timeline, TimelineRow};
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
    let row = |label| TimelineRow { label, spans: Vec::new(), pins: Vec::new() };
    let mut rows: Vec<_> = (0..workers.max(scenario.queue.workers.min(MOST_ROWS)))
        .map(|worker| row(format!("worker {worker}")))
        .collect();
    for stretch in &timeline.stretches {
        let name = names::message(scenario, stretch.message.id);
        let label = if matches!(stretch.on, Use::Asleep | Use::Restart) {
            String::new()
        } else {
            name.into()
        };
        let span = Span {
            from: seconds(stretch.from),
            to: seconds(stretch.to),
            ink: ink(stretch.on),
            label,
        };
        rows[stretch.worker as usize].spans.push(span);
    }
    // A dead letter sits where its last run or sleep ended; if no worker had it then, it is the broker's.
    let mut broker = row("broker".into());
    for &(at, message) in &timeline.given_up {
        let last = timeline
            .stretches
            .iter()
            .find(|stretch| stretch.message.id == message.id && stretch.to == at);
        let pins = &mut last.map_or(&mut broker, |stretch| &mut rows[stretch.worker as usize]).pins;
        let name = names::message(scenario, message.id);
        match pins.last_mut().filter(|pin| pin.at == seconds(at)) {
            Some(pin) => pin.label += &format!(", {name}"),
            None => pins.push(Pin { at: seconds(at), label: name.into() }),
        }
    }
    rows.extend((!broker.pins.is_empty()).then_some(broker));
    let legend = (LAYERS.into_iter())
        .filter(|(uses, _)| timeline.stretches.iter().any(|stretch| uses.contains(&stretch.on)))
        .map(|(uses, label)| (ink(uses[0]), label.into()));
    let end = seconds(run.detail.buckets.last()?.end.now);
    Some(Chart {
        name: "timeline".into(),
        title: "What each worker did".into(),
        subtitle: subtitle(run, "Each run is labelled with its message, where that fits."),
        body: Body::Timeline(Timeline { end, rows, legend: legend.collect(), marks: marks(run) }),
    })
}

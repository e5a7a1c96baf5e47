//! All the observers of a replication, as one.
//!
//! Every replication uses this one type, so that the engine is compiled once.

use super::dead_letters::{Histories, Listener};
use super::series::Series;
use super::timeline::Timeline;
use super::totals::Totals;
use crate::engine::{Event, MessageInfo, Observer, Odds};
use crate::scenario::Scenario;
use crate::units::Nanos;

/// Listeners to the first replication. They hear it as it happens, so nothing piles up in memory.
#[derive(Default)]
pub struct Taps<'a> {
    /// Hears every event.
    pub events: Option<&'a mut (dyn Observer + Send)>,
    /// Hears every entry into the DLQ.
    pub dead_letters: Option<&'a mut Listener<'a>>,
}

pub(crate) struct Recorder<'a> {
    pub totals: Totals,
    pub series: Series,
    /// `None` once there is too much to draw.
    pub timeline: Option<Timeline>,
    histories: Histories,
    /// Whether the timeline or a tap wants every event.
    has_listeners: bool,
    taps: Taps<'a>,
}

impl<'a> Recorder<'a> {
    /// Keeps the totals alone.
    pub fn brief(scenario: &Scenario, replication: u32) -> Self {
        let detailed = Self::detailed(scenario, replication, Taps::default());
        Self { series: Series::undivided(), timeline: None, has_listeners: false, ..detailed }
    }

    pub fn detailed(scenario: &Scenario, replication: u32, taps: Taps<'a>) -> Self {
        Self {
            totals: Totals::new(scenario, replication),
            series: Series::new(scenario.duration),
            timeline: Some(Timeline::default()),
            histories: Histories::new(scenario),
            has_listeners: true,
            taps,
        }
    }

    /// Its memory, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        self.totals.weight() + self.histories.weight()
    }

    #[cold]
    fn pass_on(&mut self, now: Nanos, event: Event) {
        if let Some(tap) = &mut self.taps.events {
            tap.observe(now, event);
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.observe(now, event);
        }
        self.timeline.take_if(|timeline| timeline.is_too_long());
        self.has_listeners = self.timeline.is_some() || self.taps.events.is_some();
    }
}

impl Observer for Recorder<'_> {
    fn weigh(&mut self, message: MessageInfo, odds: Odds) {
        self.totals.weigh(message, odds);
    }

    #[inline(always)]
    fn observe(&mut self, now: Nanos, event: Event) {
        // `black_box` makes the copy here, so that with no listener the event stays in registers.
        if self.has_listeners {
            self.pass_on(now, std::hint::black_box(event));
        }
        let event = self.histories.observe(now, event, self.taps.dead_letters.as_deref_mut());
        self.totals.observe(now, event);
        self.series.observe(now, event);
    }
}

//! The first replication's incident, in enough detail to animate.
//!
//! It takes two passes. A [`Scout`] listens to the whole replication and picks a [`Shot`], and
//! [`Playback::record`] simulates again as far as that goes.

mod frames;
mod journeys;
mod scout;
mod shot;
mod whereabouts;

pub use frames::Frame;
pub use journeys::{Journey, Spell};
pub use scout::Scout;
pub use shot::Shot;
pub use whereabouts::Location;

use super::recorder::{Recorder, Taps};
use crate::engine::{Conditions, Engine, Event, Halt, Progress};
use crate::scenario::Scenario;
use crate::units::Nanos;
use frames::Frames;
use journeys::Journeys;
use whereabouts::Whereabouts;

/// Where messages were, and what workers did, during a [`Shot`].
#[derive(Clone, Debug)]
pub struct Playback {
    /// What it covers. It ends earlier than was asked if there was too much to keep.
    pub shot: Shot,
    /// Of the messages that are drawn, in order of arrival.
    pub journeys: Vec<Journey>,
    /// Runs, sleeps and restarts. A crowd has none.
    pub spells: Vec<Spell>,
    /// A crowd's counts, of all its messages and workers.
    pub frames: Vec<Frame>,
    /// The size of the pool from each time on.
    pub pool: Vec<(Nanos, u32)>,
}

impl Playback {
    /// Simulates the first replication up to the end of the shot, or until `is_cancelled`.
    pub fn record(
        scenario: &Scenario,
        shot: Shot,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Self, Halt> {
        let mut whereabouts = Whereabouts::new(scenario);
        let (mut journeys, mut frames) = (Journeys::new(shot), Frames::new(shot));
        let mut pool = vec![(shot.from, scenario.queue.workers)];
        let mut listen = |now: Nanos, event: Event| {
            if let Event::Scaled { workers } = event {
                pool.pop_if(|(at, _)| *at == shot.seen_at(now));
                pool.push((shot.seen_at(now), workers));
            }
            frames.hear(now, event);
            let moved = whereabouts.follow(now, event);
            moved.iter().for_each(|moved| frames.count(now, moved));
            journeys.hear(now, event, moved);
        };
        let taps = Taps { events: Some(&mut listen), dead_letters: None };
        let recorder = Recorder::detailed(scenario, 0, taps);
        let mut engine = Engine::new(scenario, 0, Conditions::AsWritten, recorder);
        let mut blocked_times = Vec::new();
        for tick in shot.ticks() {
            while !is_cancelled() && engine.advance(tick)? == Progress::Paused {}
            blocked_times.push(engine.gauges().blocked_time);
        }
        // Finishing reports the runs and the blocking that are still under way.
        while !is_cancelled() && engine.advance(shot.to + 1)? == Progress::Paused {}
        drop(engine.finish());
        let (journeys, spells, cut_at) = journeys.finish();
        let shot = Shot { to: cut_at.unwrap_or(shot.to), ..shot };
        Ok(Self { shot, journeys, spells, frames: frames.finish(&blocked_times), pool })
    }
}

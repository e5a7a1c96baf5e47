//! A playback as the playground draws it, in JSON. Times are in seconds.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::names;
use super::run::charts::marks;
use crate::engine::Use;
use crate::measure::{Frame, Journey, Location, Playback, Spell};
use crate::scenario::DlqLane;
use crate::study::Run;
use crate::units::seconds;

/// The playback, or why there is none.
pub(super) fn json(run: &Run, playback: &Playback) -> Result<Value, &'static str> {
    let (scenario, Playback { shot, journeys, spells, frames, pool }) = (&run.scenario, playback);
    if journeys.is_empty() {
        return Err("No message arrives, so there is nothing to play.");
    } else if shot.from == shot.to {
        return Err("It all happens in one instant. Try runs that take some time.");
    }
    let numbers: FxHashMap<_, _> = journeys.iter().map(|one| one.message.id).zip(0..).collect();
    let spell = |&Spell { worker, from, to, on, message }: &Spell| {
        let number: Option<&u32> = message.and_then(|message| numbers.get(&message));
        json!([seconds(from), seconds(to), worker, number, names::USES[on as usize].1])
    };
    let marks = marks(run).into_iter().map(|mark| json!([mark.at, mark.until, mark.label]));
    Ok(json!({
        "start": seconds(shot.from),
        "end": seconds(shot.to),
        "is_cut": run.detail.buckets.last().is_some_and(|bucket| shot.to < bucket.end.now),
        "one_in": shot.one_in,
        "workers": scenario.queue.most_workers(),
        "pool": pool.iter().map(|&(at, workers)| (seconds(at), workers)).collect::<Vec<_>>(),
        "dead_letters_hold_lanes": scenario.dlq.lane == DlqLane::Hold,
        "marks": marks.collect::<Vec<_>>(),
        "messages": journeys.iter().map(|one| journey(run, one)).collect::<Vec<_>>(),
        "spells": spells.iter().map(spell).collect::<Vec<_>>(),
        "frames": frames.iter().map(frame).collect::<Vec<_>>(),
    }))
}

fn journey(run: &Run, journey: &Journey) -> Value {
    let moves = journey.moves.iter().map(|&(at, location, attempts)| {
        let worker = if let Location::Delivered(worker) = location { worker } else { 0 };
        (seconds(at), Location::NAMES[location.kind()], attempts, worker)
    });
    json!({
        "name": names::message(&run.scenario, journey.message.id),
        "lane": journey.message.lane,
        "poison_from": journey.poison_from.map(seconds),
        "first_run_at": journey.first_run_at.map(seconds),
        "failing_from": journey.failing_from.map(seconds),
        "left_lane_at": journey.left_lane_at.map(seconds),
        "was_blocked": journey.was_blocked,
        "moves": moves.collect::<Vec<_>>(),
    })
}

fn frame(frame: &Frame) -> Value {
    let busy = names::USES.into_iter().filter(|&(on, _)| on != Use::Idle);
    let workers = busy.map(|(on, name)| (name, frame.workers[on as usize]));
    let workers = Value::from_iter(workers.filter(|&(_, mean)| mean > 0.0));
    let counts = Value::from_iter(Location::NAMES.into_iter().zip(frame.counts));
    json!([seconds(frame.at), counts, frame.blocked.round(), workers])
}

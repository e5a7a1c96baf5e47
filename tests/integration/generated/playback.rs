//! A playback, in either detail, ends with the messages where the metrics have them.

use retrysim::measure::{Location, Playback, Shot};

use super::for_each_scenario;
use super::generator::Reach;
use crate::support::*;

#[test]
fn a_playback_accounts_for_every_message() {
    for_each_scenario(
        100,
        |generator| generator.scenario(Reach::Everything),
        |draft| {
            let run = run(draft);
            let to = run.detail.buckets.last().unwrap().end.now;
            let record = |one_in| {
                Playback::record(&run.scenario, Shot { from: 0, to, one_in }, || false).unwrap()
            };
            let (crowd, each) = (record(Some(3)), record(None));
            let counts = crowd.frames.last().unwrap().counts;
            let [queued, delivered, waiting, done, dead, lost] = counts.map(f64::from);
            assert_eq!(
                [queued + delivered + waiting, done, dead, lost],
                ["unfinished", "completed", "dlq_depth", "lost"].map(|metric| mean(&run, metric))
            );
            let mut drawn = [0; Location::NAMES.len()];
            each.journeys.iter().for_each(|one| drawn[one.moves.last().unwrap().1.kind()] += 1);
            assert!(each.shot.to < to || drawn == counts, "{drawn:?} against {counts:?}");
        },
    );
}

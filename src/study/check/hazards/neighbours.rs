//! Harm that one failing message does to others, and a replay that repeats its effects.

use super::Hazard;
use super::leases::most_prefetched;
use crate::scenario::{BatchFailure, Dedupe, DlqLane, Identity, Ordering, Scenario};
use crate::study::check::schedule::Ending;
use crate::study::check::{Check, mix};
use crate::units::show_count;

pub(super) fn lane_never_released(check: &Check) -> Option<Hazard> {
    let Scenario { queue, dlq, .. } = check.scenario();
    let harm = match dlq.lane {
        DlqLane::Skip => return None,
        DlqLane::Hold => "stops its lane",
        DlqLane::Divert => "sends the rest of its lane to the DLQ",
    };
    let applies = queue.ordering != Ordering::Concurrent
        && mix::poison_rate(&check.kinds) > 0.0
        && check.reaches_dlq()
        && dlq.replays.is_empty()
        && dlq.retention.is_none();
    let cause = format!("Each dead letter {harm} until it is replayed, and nothing replays it.");
    let fix =
        "Plan a [[replay]], or set `dlq.lane = \"skip\"` if a gap in the order is acceptable.";
    applies.then(|| Hazard::new("lane-never-released", cause, fix))
}

/// Whether poison stays long enough for those that are charged with it to be given up too.
fn exhausts_neighbours(check: &Check) -> bool {
    matches!(check.poison.typical.ending, Ending::Cap | Ending::Age)
}

pub(super) fn batch_mates(check: &Check) -> Option<Hazard> {
    let Scenario { queue, retry, .. } = check.scenario();
    let keeps_order = queue.ordering != Ordering::Concurrent && !retry.overtake;
    let mates = match queue.batch_failure {
        BatchFailure::One if keeps_order => "its lane's followers in the batch",
        BatchFailure::Rest => "the rest of its batch",
        BatchFailure::All => "its whole batch",
        BatchFailure::One | BatchFailure::Bisect => return None,
    };
    let cause = format!(
        "A failing message returns {mates} with it, and each is charged the attempt. Up to {} can be given up with one poison message.",
        show_count(queue.batch - 1, "good message")
    );
    let fix = match keeps_order {
        true => "Set `queue.batch_failure = \"bisect\"`, or `queue.batch = 1`.",
        false => "Set `queue.batch_failure` to \"one\" or \"bisect\".",
    };
    (queue.batch > 1 && exhausts_neighbours(check))
        .then(|| Hazard::new("batch-mates-given-up", cause, fix))
}

pub(super) fn crash(check: &Check) -> Option<Hazard> {
    let others = most_prefetched(check).max(check.scenario().queue.batch) - 1;
    let cause = format!(
        "A crash returns all that the worker holds, and each is charged the attempt. Up to {} can be given up with one poison message.",
        show_count(others, "good message")
    );
    let holds = if check.scenario().queue.batch > 1 { "queue.batch" } else { "queue.prefetch" };
    let fix = format!("Set `{holds}` to 1, or make the handler fail without crashing.");
    (others > 0 && check.poison.typical.manner.crashes && exhausts_neighbours(check))
        .then(|| Hazard::new("crash-charges-neighbours", cause, fix))
}

pub(super) fn lost_in_crash(check: &Check) -> Option<Hazard> {
    let cause = "A crashed worker's messages never return. Poison, and all that was held with it, is lost with no dead letter.";
    let fix = "Acknowledge a message only after it is handled, so that `retry.crash.returns` is \"at-once\" or \"lease\".";
    check.poison.may_end_by(Ending::LostInCrash).then(|| Hazard::new("lost-in-crash", cause, fix))
}

pub(super) fn replay_defeats_dedupe(check: &Check) -> Option<Hazard> {
    let Scenario { handler, dlq, .. } = check.scenario();
    let applies = handler.dedupe == Dedupe::MessageId
        && handler.partial_effects > 0.0
        && dlq.replays.iter().any(|replay| replay.identity == Identity::New);
    let cause = "The handler dedupes by message id, but a replay gives new ids. Effects that failed runs had already applied are applied again.";
    let fix = "Replay with `identity = \"keep\"`, or make the handler idempotent.";
    applies.then(|| Hazard::new("replay-defeats-dedupe", cause, fix))
}

//! What the recommendation changes from the user's own policy, and whether that is worth it.

use crate::report::figures::show_estimate;
use crate::study::check::Check;
use crate::study::tune::Tuning;
use crate::units::{show_seconds, show_share};

/// A saving below this share is no reason to change a policy.
const NEGLIGIBLE: f64 = 0.01;

/// Says so if the saving is negligible, or may be chance.
pub(super) fn saving(tuning: &Tuning) -> Option<String> {
    let before = tuning.before.as_ref()?;
    let (saving, level) = before.saving.zip(before.digest.mean(tuning.minimize))?;
    let share = if saving.mean == 0.0 { 0.0 } else { saving.mean / level.abs() };
    let mut sentence = if share == 0.0 {
        "That saves nothing.".into()
    } else if saving.low() <= 0.0 && saving.high() >= 0.0 {
        "The difference cannot be told from chance.".into()
    } else if (0.0..NEGLIGIBLE).contains(&share) {
        format!("The saving is negligible: {}.", show_share(share))
    } else if share < 0.0 && before.flaw.is_none() {
        "That is more than your own policy costs.".into()
    } else {
        return None;
    };
    if before.flaw.is_some() {
        return Some(sentence);
    }
    if share < NEGLIGIBLE {
        sentence += " Your own policy meets the goals, and can stay.";
    }
    let in_the_end = before.cost.zip(tuning.choice.candidate.cost);
    let in_the_end = in_the_end.map(|(old, new)| 1.0 - new.mean / old.mean);
    if let Some(later) = in_the_end.filter(|later| later - share >= NEGLIGIBLE) {
        sentence += &format!(
            " Counting the retries that fall after the end of the run, the saving is {}.",
            show_share(later)
        );
    }
    Some(sentence)
}

/// The longest outage that a good message survives, after and before.
pub(super) fn outage_survived(tuning: &Tuning) -> Option<String> {
    let show = |check: &Check| {
        check.outage_survived.map(|span| match span.typical {
            0.0 => "none".into(),
            f64::INFINITY => "any".into(),
            typical if span.least < span.most => format!("about {}", show_seconds(typical)),
            typical => show_seconds(typical),
        })
    };
    let before = tuning.before.as_ref().and_then(|before| show(&before.check));
    Some(format!(
        "Longest outage that a good message survives: {}{}.",
        show(&tuning.choice.check)?,
        before.map_or(String::new(), |before| format!(", against {before} before"))
    ))
}

/// Says so if the figure that `run` gives leaves out much of what the winner was ranked by.
pub(super) fn cost_past_the_end(tuning: &Tuning) -> Option<String> {
    let (winner, metric) = (&tuning.choice.candidate, tuning.minimize);
    let (cost, within_run) = (winner.cost?, winner.digest.mean(metric)?);
    (cost.mean - within_run > 2.0 * NEGLIGIBLE * within_run.abs()).then(|| {
        let cost = show_estimate(cost, metric.unit);
        format!("With the retries that fall after the end of the run, it comes to {cost}, and was ranked by that.")
    })
}

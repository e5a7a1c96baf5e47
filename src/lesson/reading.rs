//! The figures that a lesson can ask for, and where `retrysim run` prints each.

use crate::units::{show_number, show_seconds, show_share};

/// A figure in the terminal's output.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The part of the output that holds it.
    pub place: Place,
    /// The words around it, with `_` for the figure.
    pub phrase: &'static str,
    /// Whether the terminal leaves the phrase out when the figure is 0.
    pub absent_at_zero: bool,
    pub(super) source: Source,
    notation: fn(f64) -> String,
}

/// A part of the terminal's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The sentences at the top.
    Verdict,
    /// The line with this label.
    Line(&'static str),
    /// The table by job type, in the row of this type. The phrase is the column's heading.
    JobRow(&'static str),
    /// The story of the followed message, where the phrase last occurs.
    Story,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Metric(&'static str),
    FollowedAttempts,
    FollowedLatency,
}

impl Reading {
    /// A value, written as the terminal writes it.
    pub fn show(&self, value: f64) -> String {
        (self.notation)(value)
    }

    const fn count(metric: &'static str, place: Place, phrase: &'static str) -> Self {
        let source = Source::Metric(metric);
        Self { place, phrase, absent_at_zero: false, source, notation: show_number }
    }

    const fn shown_by(self, notation: fn(f64) -> String) -> Self {
        Self { notation, ..self }
    }

    const fn absent_at_zero(self) -> Self {
        Self { absent_at_zero: true, ..self }
    }

    const fn of_followed(source: Source, phrase: &'static str) -> Self {
        Self { place: Story, phrase, absent_at_zero: false, source, notation: show_number }
    }

    pub(super) const fn dead_letters_of(job: &'static str) -> Self {
        Self::count("dead_lettered", JobRow(job), "dead letters")
    }
}

use Place::*;

pub(super) const COMPLETED: Reading = Reading::count("completed", Line("Messages"), "_ completed");
pub(super) const WASTED: Reading =
    Reading::count("wasted_worker_seconds", Line("Wasted time"), "_ worker-seconds");
pub(super) const WASTED_SHARE: Reading =
    Reading::count("wasted_share", Line("Wasted time"), "_ of the fleet").shown_by(show_share);
pub(super) const BLOCKED_MESSAGES: Reading =
    Reading::count("hol_blocked_messages", Line("Head-of-line"), "over _ message(s)")
        .absent_at_zero();
pub(super) const DELAY_ADDED: Reading =
    Reading::count("delay_added_seconds", Line("Delay added"), "_ message-seconds");
pub(super) const GOOD_DEAD_LETTERS: Reading =
    Reading::count("dead_lettered_good", Line("DLQ growth"), "_ good entered").absent_at_zero();
pub(super) const DLQ_DEPTH: Reading =
    Reading::count("dlq_depth", Line("DLQ growth"), "ends with _");
pub(super) const OUT_OF_ORDER: Reading =
    Reading::count("out_of_order", Line("Order"), "_ message(s) out of order").absent_at_zero();
pub(super) const POISON_COST: Reading =
    Reading::count("worker_seconds_per_poison", Verdict, "_ of worker time").shown_by(show_seconds);
pub(super) const POISON_LIFETIME: Reading =
    Reading::count("poison_lifetime_seconds", Verdict, "dead-lettered _ after it arrives")
        .shown_by(show_seconds);
pub(super) const REPLAYED: Reading = Reading::count("replayed", Verdict, "Replay moves _");
pub(super) const CAME_BACK: Reading =
    Reading::count("dead_lettered_again", Verdict, "_ of them come back");
pub(super) const REPEATED_EFFECTS: Reading =
    Reading::count("duplicate_effects", Verdict, "_ side effects are applied again")
        .absent_at_zero();
pub(super) const LAST_ATTEMPT: Reading =
    Reading::of_followed(Source::FollowedAttempts, "attempt _ begins");
pub(super) const FOLLOWED_LATENCY: Reading =
    Reading::of_followed(Source::FollowedLatency, "completed, _ after it arrived")
        .shown_by(show_seconds);

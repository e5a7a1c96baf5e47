//! The figures that a lesson can ask for, and where `retrysim run` prints each.

use crate::measure::{Metric, metrics};
use crate::units::{show_number, show_seconds, show_share};

/// A figure in the terminal's output.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The part of the output that holds it.
    pub printed_in: PrintedIn,
    /// The words around it, with `_` for the figure.
    pub phrase: &'static str,
    /// Whether the terminal leaves the phrase out when the figure is 0.
    pub absent_at_zero: bool,
    pub(super) measured: Measured,
    notation: fn(f64) -> String,
}

/// A part of the terminal's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintedIn {
    /// The sentences at the top.
    Verdict,
    /// The line with this label.
    Line(&'static str),
    /// The table by job type, in the row of this type. The phrase is the column's heading.
    JobRow(&'static str),
    /// The story of the followed message, where the phrase last occurs.
    Story,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measured {
    Metric(&'static Metric),
    FollowedAttempts,
    FollowedLatency,
}

impl Reading {
    /// A value, written as the terminal writes it.
    pub fn show(&self, value: f64) -> String {
        (self.notation)(value)
    }

    const fn count(metric: &'static Metric, printed_in: PrintedIn, phrase: &'static str) -> Self {
        let measured = Measured::Metric(metric);
        Self { printed_in, phrase, absent_at_zero: false, measured, notation: show_number }
    }

    const fn shown_by(self, notation: fn(f64) -> String) -> Self {
        Self { notation, ..self }
    }

    const fn absent_at_zero(self) -> Self {
        Self { absent_at_zero: true, ..self }
    }

    const fn of_followed(measured: Measured, phrase: &'static str) -> Self {
        Self { printed_in: Story, phrase, absent_at_zero: false, measured, notation: show_number }
    }

    pub(super) const fn dead_letters_of(job: &'static str) -> Self {
        Self::count(metrics::DEAD_LETTERED, JobRow(job), "dead letters")
    }
}

use PrintedIn::*;

pub(super) const COMPLETED: Reading =
    Reading::count(metrics::COMPLETED, Line("Messages"), "_ completed");
pub(super) const WASTED: Reading =
    Reading::count(metrics::WASTED_WORKER_SECONDS, Line("Wasted time"), "_ worker-second(s)");
pub(super) const WASTED_SHARE: Reading =
    Reading::count(metrics::WASTED_SHARE, Line("Wasted time"), "_ of the fleet")
        .shown_by(show_share);
pub(super) const BLOCKED_MESSAGES: Reading =
    Reading::count(metrics::HOL_BLOCKED_MESSAGES, Line("Head-of-line"), "over _ message(s)")
        .absent_at_zero();
pub(super) const DELAY_ADDED: Reading =
    Reading::count(metrics::DELAY_ADDED_SECONDS, Line("Delay added"), "_ message-second(s)");
pub(super) const GOOD_DEAD_LETTERS: Reading =
    Reading::count(metrics::DEAD_LETTERED_GOOD, Line("DLQ growth"), "_ good entered")
        .absent_at_zero();
pub(super) const DLQ_DEPTH: Reading =
    Reading::count(metrics::DLQ_DEPTH, Line("DLQ growth"), "ends with _");
pub(super) const OUT_OF_ORDER: Reading =
    Reading::count(metrics::OUT_OF_ORDER, Line("Order"), "_ message(s) out of order")
        .absent_at_zero();
pub(super) const POISON_COST: Reading =
    Reading::count(metrics::WORKER_SECONDS_PER_POISON, Verdict, "_ of worker time")
        .shown_by(show_seconds);
pub(super) const POISON_LIFETIME: Reading =
    Reading::count(metrics::POISON_LIFETIME_SECONDS, Verdict, "dead-lettered _ after it arrives")
        .shown_by(show_seconds);
pub(super) const REPLAYED: Reading = Reading::count(metrics::REPLAYED, Verdict, "Replay moves _");
pub(super) const CAME_BACK: Reading =
    Reading::count(metrics::DEAD_LETTERED_AGAIN, Verdict, "_ of them come back");
pub(super) const REPEATED_EFFECTS: Reading =
    Reading::count(metrics::DUPLICATE_EFFECTS, Verdict, "_ side effects are applied again")
        .absent_at_zero();
pub(super) const LAST_ATTEMPT: Reading =
    Reading::of_followed(Measured::FollowedAttempts, "attempt _ begins");
pub(super) const FOLLOWED_LATENCY: Reading =
    Reading::of_followed(Measured::FollowedLatency, "completed, _ after it arrived")
        .shown_by(show_seconds);

//! Which column of a log is which, from the names that loggers and OpenTelemetry use.

use super::options::Options;
use super::outcome::Outcomes;
use crate::scenario::data::error::FileError;
use crate::scenario::data::layout::is_value;
use crate::scenario::data::sheet::Sheet;
use crate::scenario::data::times::{first_stamp, holds_epochs};
use crate::scenario::data::{heading, time_column};

/// What a column is for: the option that names it, and its usual names, the surest first. Two
/// columns with names of one rank are ambiguous.
pub struct Role {
    option: &'static str,
    ranks: &'static [&'static str],
    /// Whether a name of one word still means this under any parent, as `http.status` does.
    may_be_nested: bool,
}

const fn role(option: &'static str, ranks: &'static [&'static str], may_be_nested: bool) -> Role {
    Role { option, ranks, may_be_nested }
}

#[rustfmt::skip]
mod roles {
    use super::{Role, role};

    pub const ID: Role = role("--id", &["message_id msg_id", "job_id jid task_id activity_id", "event_id", "id uuid", "message msg", "correlation_id request_id"], false);
    pub const START: Role = role("--start", &["start start_time started started_at start_at start_ts start_timestamp start_time_unix begin began_at begin_time", "received_at delivered_at dequeued_at attempted_at processed_on"], false);
    pub const END: Role = role("--end", &["end end_time ended ended_at end_at end_ts end_timestamp end_time_unix finish finish_time finished finished_at finished_on completed_at stop stop_time"], false);
    pub const TIME: Role = role("--time", &["time timestamp ts t at datetime date_time time_unix", "event_time logged_at asctime when epoch date"], true);
    pub const ARRIVAL: Role = role("--arrival", &["enqueued enqueued_at enqueue_time enqueued_time queued_at published published_at publish_time sent sent_at sent_timestamp arrived arrived_at arrival arrival_time", "created created_at"], false);
    pub const DURATION: Role = role("--duration", &["duration elapsed elapsed_time took runtime run_time dur processing_time execution_time service service_time", "latency"], true);
    pub const ATTEMPT: Role = role("--attempt", &["attempt attempt_number attempt_no attempt_num attempt_count try try_number", "attempts attempts_made delivery_count delivery_attempt receive_count approximate_receive_count dequeue_count num_delivered deliveries executions", "retry retries retry_count retry_attempt retry_number resend_count redelivery_count"], true);
    pub const OUTCOME: Role = role("--outcome", &["outcome job_status", "result status state", "success succeeded successful ok is_success failed failure is_error", "status_code exit_code return_code http_status code", "event action"], true);
    pub const ERROR: Role = role("--error", &["error_type error_class error_name error_kind exception_type exception_class", "error exception err error_code", "error_message exception_message"], false);
    pub const KEY: Role = role("--key", &["key message_key ordering_key partition_key message_group_id", "group_id session_id"], false);
    pub const JOB: Role = role("--job", &["job job_type job_name job_class task task_name task_type activity_type", "class handler message_type event_type type"], false);
    pub const WORKER: Role = role("--worker", &["worker worker_id worker_name consumer consumer_id", "thread thread_id thread_name tid"], false);
}
pub use roles::*;

/// Parents that only hold a record's fields, and say nothing of what they are.
const HOLDERS: &str = "attributes attrs fields field data payload jsonpayload labels tags context \
    ctx extra properties props meta metadata record log span body source mdc job task message msg";

impl Role {
    /// How surely a heading has this role; less is surer.
    fn rank(&self, heading: &str) -> Option<usize> {
        let squashed = |name: &str| name.replace('_', "");
        let steps: Vec<&str> = heading.split('.').collect();
        let holds =
            |step: &&str| HOLDERS.split(' ').any(|word| word == squashed(&heading::plain(step)));
        let under = |parents: usize| {
            let tail = steps[parents..].join(".");
            let names = [heading::plain(&tail), heading::name_and_unit(&tail).0];
            let names = names.map(|name| squashed(&name));
            let (rank, name) = self.ranks.iter().enumerate().find_map(|(rank, usual)| {
                Some((rank, usual.split(' ').find(|usual| names.contains(&squashed(usual)))?))
            })?;
            match name.contains('_') || steps[..parents].iter().all(holds) {
                true => Some(rank),
                false => self.may_be_nested.then_some(rank + self.ranks.len()),
            }
        };
        (0..steps.len()).filter_map(under).min()
    }

    pub fn is_named(&self, heading: &str) -> bool {
        self.rank(heading).is_some()
    }

    /// The column that the user `named`, or else the surest of those that `suit`.
    pub fn find(
        &self,
        sheet: &Sheet,
        named: &Option<String>,
        suit: impl Fn(usize) -> bool,
    ) -> Result<Option<usize>, FileError> {
        if let Some(name) = named {
            return sheet.named(self.option, name).map(Some);
        }
        let ranked = |column: usize| Some((self.rank(&sheet.headings[column])?, column));
        let mut found: Vec<_> = sheet.filled_columns().into_iter().filter_map(ranked).collect();
        found.retain(|&(_, column)| suit(column));
        let surest = found.iter().map(|(rank, _)| *rank).min();
        found.retain(|(rank, _)| Some(*rank) == surest);
        let columns: Vec<usize> = found.into_iter().map(|(_, column)| column).collect();
        let cells = |column: usize| sheet.examples(column).map(|cell| cell.text);
        match columns[..] {
            [] => Ok(None),
            // Loggers often repeat a field under a second name.
            [first, ..] if columns.iter().all(|&other| cells(other).eq(cells(first))) => {
                Ok(Some(first))
            }
            _ => Err(FileError::whole(format!(
                "any of {} could be the {}; name one with {}",
                sheet.list(&columns),
                self.option.trim_start_matches('-'),
                self.option
            ))),
        }
    }

    fn missing(&self, sheet: &Sheet, what: &str) -> FileError {
        FileError::whole(format!(
            "none of the columns {} is known as {what}; name it with {}",
            sheet.list(&sheet.filled_columns()),
            self.option
        ))
    }
}

/// Which end of a run a log's time is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Start,
    End,
    /// The heading does not say, and the log has run lengths, so it matters.
    Unstated,
}

/// A log's columns.
pub struct Columns {
    pub id: usize,
    /// One column, or the dates and the times of day.
    pub time: Vec<usize>,
    pub edge: Edge,
    pub end: Option<usize>,
    pub duration: Option<usize>,
    pub arrival: Option<usize>,
    pub attempt: Option<usize>,
    pub outcomes: Outcomes,
    pub error: Option<usize>,
    pub key: Option<usize>,
    pub job: Option<usize>,
    pub worker: Option<usize>,
}

impl Columns {
    pub fn find(sheet: &Sheet, options: &Options) -> Result<Self, FileError> {
        let any = |_| true;
        let has_values = |column: usize| {
            sheet.examples(column).any(|cell| is_value(cell.text) || cell.text.starts_with("PT"))
        };
        let id = ID.find(sheet, &options.id, any)?;
        let id = id.ok_or_else(|| ID.missing(sheet, "a message's id"))?;

        let is_free = |column: usize| {
            let named =
                [&options.start, &options.end, &options.time, &options.arrival, &options.duration];
            let is_this = |name: &String| sheet.named("", name).is_ok_and(|named| named == column);
            has_values(column) && !named.into_iter().flatten().any(is_this)
        };
        let mut start =
            START.find(sheet, &options.start, |c| is_free(c) && options.time.is_none())?;
        let mut end = END.find(sheet, &options.end, is_free)?;
        let mut arrival = ARRIVAL.find(sheet, &options.arrival, is_free)?;
        let mut duration = DURATION.find(sheet, &options.duration, |column| {
            is_free(column) && (start.is_none() || end.is_none())
        })?;
        let is_complete =
            |column: usize| first_stamp(sheet, column).is_some() || holds_epochs(sheet, column);
        let mut edge = Edge::Start;
        if start.is_none() {
            let is_needed = end.is_none() || duration.is_none();
            let time = TIME.find(sheet, &options.time, |column| is_needed && is_free(column))?;
            let mut unnamed = sheet.filled_columns();
            unnamed.retain(|&column| column != id && is_complete(column) && is_free(column));
            (start, edge) = match (time, end, &unnamed[..]) {
                (Some(time), Some(_), _) => (Some(time), Edge::Start),
                (None, Some(_), _) => (end.take(), Edge::End),
                (Some(time), ..) | (None, _, &[time]) => (Some(time), Edge::Unstated),
                _ => (None, edge),
            };
        }
        let start = start.ok_or_else(|| TIME.missing(sheet, "an attempt's time"))?;
        arrival = arrival.filter(|&arrival| arrival != start);
        if options.duration.is_some() && edge == Edge::Start {
            end = None;
        }
        duration = duration.filter(|_| end.is_none());

        let is_whole =
            |column: usize| sheet.examples(column).any(|c| c.text.starts_with(char::is_numeric));
        let attempt = ATTEMPT.find(sheet, &options.attempt, is_whole)?;
        let error = ERROR.find(sheet, &options.error, any)?;
        let has_verdicts =
            |column| Outcomes::in_column(sheet, column, &options.success).are_any_known(sheet);
        let outcome = match OUTCOME.find(sheet, &options.outcome, has_verdicts)? {
            None if error.is_none() || !options.success.is_empty() => {
                OUTCOME.find(sheet, &None, any)?
            }
            found => found,
        };
        let outcomes = match (outcome, error) {
            (Some(column), _) if outcome != error || !options.success.is_empty() => {
                Outcomes::in_column(sheet, column, &options.success)
            }
            (_, Some(column)) => Outcomes::by_error(column),
            _ => return Err(OUTCOME.missing(sheet, "an attempt's outcome")),
        };
        let other = |role: &Role, named| {
            role.find(sheet, named, |column| column != id && Some(column) != outcome)
        };
        Ok(Self {
            id,
            time: time_column::with_partner(sheet, start),
            edge: if duration.is_some() { edge } else { Edge::Start },
            end,
            duration,
            arrival,
            attempt,
            outcomes,
            error,
            key: other(&KEY, &options.key)?,
            job: other(&JOB, &options.job)?,
            worker: other(&WORKER, &options.worker)?,
        })
    }

    /// Each role that has a column, with that column's name.
    pub fn describe(&self, sheet: &Sheet) -> String {
        let time = match self.edge {
            Edge::Start if self.end.or(self.duration).is_some() => "start",
            Edge::End => "end",
            _ => "time",
        };
        let roles = [
            ("id", Some(self.id)),
            (time, self.time.last().copied()),
            ("end", self.end),
            ("duration", self.duration),
            ("arrival", self.arrival),
            ("attempt", self.attempt),
            ("outcome", Some(self.outcomes.column)),
            ("error", self.error),
            ("key", self.key),
            ("job", self.job),
            ("worker", self.worker),
        ];
        let found = roles.map(|(role, column)| Some(format!("{role} {}", sheet.list(&[column?]))));
        found.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

//! What a log's word for an outcome means.

use crate::scenario::data::cell::is_null;
use crate::scenario::data::error::FileError;
use crate::scenario::data::heading;
use crate::scenario::data::row::Row;
use crate::scenario::data::sheet::Sheet;

/// How an attempt ended. A message's rows with one time are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Failed,
    /// A failure with which the message was given up, or a row that only says that it was.
    GivenUp,
    Succeeded,
}

// In lower case, without the marks that join words.
const SUCCEEDED: &str = "ok success succeeded successful succeed done complete completed ack acked \
    acknowledged processed finished pass passed handled delivered deleted committed unset";
const FAILED: &str = "fail failed failure error errored err exception timeout timedout retry \
    retrying retried retryable nack nacked nak reject rejected requeue requeued crash crashed \
    killed abandoned aborted panic throttled stalled";
const GIVEN_UP: &str =
    "dead dlq deadletter deadlettered discarded dropped exhausted gaveup givenup";
/// Rows that tell of a message, but not of how an attempt ended.
const UNDER_WAY: &str = "start started starting begin running active inprogress processing \
    received enqueued queued published sent scheduled pending waiting";

/// What a column's flags and numbers say.
#[derive(Clone, Copy, PartialEq)]
enum Sense {
    Unknown,
    TrueIsSuccess,
    /// Also an exit code.
    TrueIsFailure,
    /// OpenTelemetry's `status.code`: 0 is unset, 1 is OK and 2 is an error.
    SpanStatus,
    /// The column names an error, if there was one.
    ErrorName,
}

/// Reads the outcome of each row.
pub struct Outcomes {
    pub column: usize,
    sense: Sense,
    success: Vec<String>,
    /// The first few different cells, each with its meaning.
    known: Vec<(String, Option<Outcome>)>,
}

impl Outcomes {
    /// Outcomes in words, flags or codes. If any `success` is given, any other outcome is a failure.
    pub fn in_column(sheet: &Sheet, column: usize, success: &[String]) -> Self {
        let name = heading::plain(&sheet.headings[column]);
        let ends = |words: &str| words.split(' ').any(|word| name.ends_with(word));
        let is_span_code = sheet.examples(column).all(|cell| ["0", "1", "2"].contains(&cell.text))
            && sheet.headings[column].ends_with("status.code");
        let sense = match () {
            () if is_span_code => Sense::SpanStatus,
            () if ends("success succeeded successful ok") => Sense::TrueIsSuccess,
            () if ends("failed failure error exit_code return_code") => Sense::TrueIsFailure,
            () => Sense::Unknown,
        };
        Self { column, sense, success: success.to_vec(), known: Vec::new() }
    }

    /// Outcomes from a column of errors, which is empty for a success.
    pub fn by_error(column: usize) -> Self {
        Self { column, sense: Sense::ErrorName, success: Vec::new(), known: Vec::new() }
    }

    pub fn are_any_known(&self, sheet: &Sheet) -> bool {
        sheet.examples(self.column).any(|cell| match self.success.is_empty() {
            true => self.usual_meaning(cell.text).flatten().is_some(),
            false => self.meaning(cell.text) == Some(Some(Outcome::Succeeded)),
        })
    }

    /// A row's outcome, or `None` if it is not the end of an attempt.
    pub fn read(&mut self, row: &Row, sheet: &Sheet) -> Result<Option<Outcome>, FileError> {
        let cell = row.cell(self.column);
        if let Some((_, meaning)) = self.known.iter().find(|(text, _)| text == cell.text) {
            return Ok(*meaning);
        }
        let meaning = self.meaning(cell.text).ok_or_else(|| {
            cell.error(format_args!(
                "in {} could be a success or a failure; give the outcomes that mean success with \
                 --success, or another column with --outcome",
                sheet.list(&[self.column])
            ))
        })?;
        if self.known.len() < 32 {
            self.known.push((cell.text.into(), meaning));
        }
        Ok(meaning)
    }

    fn meaning(&self, cell: &str) -> Option<Option<Outcome>> {
        match self.usual_meaning(cell) {
            usual if self.success.is_empty() => usual,
            _ if self
                .success
                .iter()
                .any(|word| word.trim().to_lowercase() == cell.to_lowercase()) =>
            {
                Some(Some(Outcome::Succeeded))
            }
            usual @ Some(None | Some(Outcome::GivenUp)) => usual,
            _ => Some(Some(Outcome::Failed)),
        }
    }

    fn usual_meaning(&self, cell: &str) -> Option<Option<Outcome>> {
        let by =
            |succeeded| Some(Some(if succeeded { Outcome::Succeeded } else { Outcome::Failed }));
        let plain = heading::plain(cell.strip_suffix(".0").unwrap_or(cell));
        let is_in = |words: &str, word: &str| words.split(' ').any(|known| known == word);
        let (flag, code) = (
            [("true t yes y 1", true), ("false f no n 0", false)]
                .into_iter()
                .find_map(|(words, flag)| is_in(words, &plain).then_some(flag)),
            plain.parse::<u32>().ok(),
        );
        match (self.sense, flag, code) {
            (Sense::ErrorName, ..) => {
                by(is_null(cell) || flag == Some(false) || is_in("nil ok success", &plain))
            }
            (Sense::SpanStatus, _, code) => by(code != Some(2)),
            _ if is_null(cell) => Some(None),
            (Sense::TrueIsSuccess, Some(flag), _) => by(flag),
            (Sense::TrueIsFailure, Some(flag), _) => by(!flag),
            (Sense::TrueIsFailure, _, Some(_)) => by(false),
            (_, _, Some(status @ (200..300 | 400..600))) => by(status < 300),
            _ => {
                let lists = [
                    (SUCCEEDED, Some(Outcome::Succeeded)),
                    (FAILED, Some(Outcome::Failed)),
                    (GIVEN_UP, Some(Outcome::GivenUp)),
                    (UNDER_WAY, None),
                ];
                // `job.failed` and `STATUS_CODE_OK` put a subject first; `not_ok` does not.
                let subjects = "job task message msg attempt run status code activity";
                let word: String = plain.split('_').skip_while(|w| is_in(subjects, w)).collect();
                let is_error_name = ["error", "exception"].iter().any(|end| word.ends_with(end))
                    && !word.starts_with("no");
                let found = lists.into_iter().find(|(words, _)| is_in(words, &word));
                found.map(|(_, meaning)| meaning).or(by(false).filter(|_| is_error_name))
            }
        }
    }
}

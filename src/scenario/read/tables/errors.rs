//! Kinds of error: `[[error]]`, and the names by which other tables refer to them.

use super::backoff::backoff;
use super::policy::cap;
use crate::scenario::model::{ErrorKind, Errors, limits};
use crate::scenario::read::keys::Kind::{self, *};
use crate::scenario::read::keys::{Key, key};
use crate::scenario::read::section::{Read, Section, any_text, flag};
use crate::text::nearest;
use crate::units::{parse_duration, parse_share, show_share};

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key("error", Tables, "", "A kind of error. It strikes by its own `rate`, or where poison, an outage, the dependency or a message names it."),
    key("error.name", Kind::Text, "", "Required."),
    key("error.rate", Share, "0", "Chance that any one run of a good message fails so."),
    key("error.job", Kind::Text, "", "`rate` applies to this job type only."),
    key("error.takes", Duration, "", "The length of a run that fails so: a timeout is slow, and a refusal quick. By default the run keeps its length."),
    key("error.max_attempts", WholeOr("unlimited"), "", "Replaces `retry.max_attempts` after this error. All attempts count toward it, whatever failed them."),
    key("error.backoff", Waits, "", "Replaces `retry.backoff` after this error, and is written as that is."),
    key("error.counts", Flag, "true", "With `false` it uses up no attempt, as with a 429 and Retry-After. Its `backoff` and `max_attempts` then go by the number of such errors."),
    key("error.pauses", Flag, "false", "Nothing else is delivered during its backoff."),
];

pub(super) fn names(top: &Section) -> Read<Vec<String>> {
    let mut names = Vec::new();
    top.each("error", limits::ERRORS, |error| {
        let name = error.need("name", any_text)?;
        if name.trim().is_empty() || names.contains(&name) {
            return Err(error.invalid("name", "each kind of error needs a name of its own"));
        }
        names.push(name);
        Ok(())
    })?;
    Ok(names)
}

pub(super) fn error_number(names: &[String], name: &str) -> Result<u8, String> {
    let position = names.iter().position(|known| known == name);
    position.map(|number| number as u8).ok_or_else(|| {
        match nearest(name, names.iter().map(String::as_str)) {
            Some(known) => format!("no [[error]] is named \"{name}\"; did you mean \"{known}\"?"),
            None => format!("no [[error]] is named \"{name}\""),
        }
    })
}

/// `job` gives the number of one of the `jobs` job types.
pub(super) fn read(
    top: &Section,
    jobs: usize,
    job: impl Fn(&str) -> Result<u8, String>,
) -> Read<Errors> {
    let kinds = top.each("error", limits::ERRORS, |error| {
        Ok(ErrorKind {
            name: error.need("name", any_text)?,
            rate: error.need("rate", parse_share)?,
            job: error.get("job", &job)?,
            takes: error.get("takes", parse_duration)?,
            max_attempts: error.get("max_attempts", cap)?,
            backoff: error.given("backoff").map(|_| backoff(error, "backoff")).transpose()?,
            counts: error.need("counts", flag)?,
            pauses: error.need("pauses", flag)?,
        })
    })?;
    let total = |job: usize| kinds.iter().map(|kind| kind.rate_for(job as u8)).sum::<f64>();
    if let Some(total) = (0..jobs).map(total).find(|&total| total > 1.0 + 1e-9) {
        return Err(top
            .error("error", format!("the errors' rates add up to {}", show_share(total)))
            .help("a run fails in one way at most, so keep them to 100% in all"));
    }
    let names = names(top)?;
    let named_by = |table: Section| table.get("error", |name| error_number(&names, name));
    Ok(Errors {
        kinds,
        of_poison: top.table("failures")?.get("poison_error", |name| error_number(&names, name))?,
        of_random_outages: named_by(top.table("failures")?.table("outages")?)?,
        of_dependency: named_by(top.table("dependency")?)?,
    })
}

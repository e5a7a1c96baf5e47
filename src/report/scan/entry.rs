//! One row of a scan in words.

use std::collections::HashMap;

use rayon::prelude::*;
use serde_json::Value;

use super::faults;
use crate::infra::DLQ_RETENTION;
use crate::report::edits::{self, Edit};
use crate::report::figures::show_finite_seconds;
use crate::report::hazards::{Finding, findings};
use crate::report::origins::{show_settings, show_value};
use crate::report::{check, overrides};
use crate::scenario::DlqClock;
use crate::study::check::life::Span;
use crate::study::check::schedule::Ending;
use crate::study::check::{Check, Severity};
use crate::study::scan::{Fault, Flag, Row, Scan};
use crate::units::{show_duration, show_number};

pub(super) struct Entry<'a> {
    pub row: &'a Row,
    pub items: Vec<Item>,
    pub notes: Vec<String>,
    /// What `check --json` gives for its policy.
    pub json: Option<Value>,
}

/// A hazard of one row.
pub(super) struct Item {
    pub finding: Finding,
    /// Whether the other checkout has it too.
    pub is_old: bool,
    /// Its best fix, as lines of the queue's files.
    pub edits: Vec<Edit>,
}

pub(super) fn all(scan: &Scan) -> Vec<Entry<'_>> {
    // Trying the fixes is most of a scan's work, and many rows share one check.
    let key = |check: &Check| std::ptr::from_ref(check).addr();
    let checks: HashMap<_, _> =
        scan.rows.iter().filter_map(Row::check).map(|it| (key(it), it)).collect();
    let word = |(key, check): (usize, &Check)| {
        let findings = findings(check);
        (key, (check::json(check, &findings), findings))
    };
    let worded: HashMap<_, _> = checks.into_par_iter().map(word).collect();
    let entry = |row: &'_ Row| -> (Vec<Item>, Option<Value>) {
        let worded = row.check().map(|check| &worded[&key(check)]);
        let item = |flag: &Flag| {
            let finding = match *flag {
                Flag::Hazard(_) => worded?.1.iter().find(|it| it.code == flag.code())?.clone(),
                Flag::Fault(fault) => faults::finding(fault, row),
            };
            let finding =
                Finding { accepted: row.reason_to_accept(flag).map(String::from), ..finding };
            Some(Item { edits: edits_of(&finding, row), is_old: row.had(flag), finding })
        };
        (row.flags().iter().filter_map(item).collect(), worded.map(|(json, _)| json.clone()))
    };
    let entries = scan.rows.iter().map(|row| (row, entry(row)));
    entries.map(|(row, (items, json))| Entry { row, items, notes: notes(row), json }).collect()
}

/// The first fix that can be made in the queue's own files.
fn edits_of(finding: &Finding, row: &Row) -> Vec<Edit> {
    let Some(queue) = row.source() else { return Vec::new() };
    let mut fixes = finding.changes.iter().filter_map(Value::as_object).filter_map(|settings| {
        let settings: Vec<_> =
            settings.iter().map(|(key, value)| (key.clone(), value.to_string())).collect();
        let (edits, others) = edits::of(queue, &settings);
        others.is_empty().then_some(edits)
    });
    fixes.next().unwrap_or_default()
}

fn notes(row: &Row) -> Vec<String> {
    let mut notes = Vec::from_iter(
        row.check().into_iter().flat_map(|check| overrides::sentences(check.scenario())),
    );
    notes.extend(row.queue.iter().flat_map(|queue| queue.notes.iter().cloned()));
    let scenario = row
        .check()
        .filter(|check| row.queue.is_some() && check.dlq_stay().is_some_and(|it| it.least > 0.0))
        .map(Check::scenario);
    if let Some(scenario) = scenario.filter(|it| it.dlq.clock == DlqClock::Arrival)
        && let Some((dlq, own)) =
            scenario.dlq.retention.zip(scenario.queue.retention).filter(|(dlq, own)| dlq < own)
    {
        let [dlq, own] = [dlq, own].map(show_duration);
        notes.push(format!("Its DLQ keeps a message for {dlq} and the queue for {own}. That matters only behind a backlog older than {dlq}."));
    }
    let flags = row.flags();
    let stale = row
        .accepted
        .iter()
        .filter(|(code, _)| row.check().is_some() && flags.iter().all(|it| it.code() != code));
    notes.extend(stale.map(|(code, _)| format!("It accepts {code}, which it does not have.")));
    notes
}

/// Its runs, its time to give up and the outage that it survives.
pub(super) fn figures(row: &Row) -> [String; 3] {
    let Some(check) = row.check() else { return ["unknown"; 3].map(String::from) };
    let about = |span: Span, show: fn(f64) -> String| {
        format!(
            "{}{}",
            if show(span.least) == show(span.most) { "" } else { "about " },
            show(span.typical)
        )
    };
    let runs = about(check.runs_per_poison, |runs| {
        if runs.is_finite() { show_number(runs) } else { "no limit".into() }
    });
    let end = match check.poison.typical.ending {
        Ending::Never => "never".into(),
        Ending::Retention | Ending::Expiry => {
            format!("{} (expires)", about(check.poison_end, show_finite_seconds))
        }
        _ => about(check.poison_end, show_finite_seconds),
    };
    let outage = match check.outage_survived {
        None | Some(Span { most: 0.0, .. }) => "none".into(),
        Some(Span { least: f64::INFINITY, .. }) => "any length".into(),
        Some(span) => about(span, show_finite_seconds),
    };
    [runs, end, outage]
}

impl Item {
    /// `code`, or with what tempers it: `code (warning)`.
    pub fn label(&self) -> String {
        let Finding { code, accepted, severity, .. } = &self.finding;
        match severity {
            _ if accepted.is_some() => format!("{code} (accepted)"),
            _ if self.is_old => format!("{code} (as before)"),
            Severity::Warning => format!("{code} (warning)"),
            Severity::Error => (*code).into(),
        }
    }
}

impl Entry<'_> {
    pub fn cells(&self) -> Vec<String> {
        let labels: Vec<_> = self.items.iter().map(Item::label).collect();
        let hazards = if labels.is_empty() { "none".into() } else { labels.join(", ") };
        [self.row.name.clone(), self.row.place.to_string()]
            .into_iter()
            .chain(figures(self.row))
            .chain([hazards])
            .collect()
    }

    /// `orders (lambda-sqs, read by ship) at sqs.tf:12`.
    pub fn heading(&self) -> String {
        let Row { name, place, queue, .. } = self.row;
        let kind = if queue.is_none() { Some("scenario") } else { self.row.preset() };
        let consumer =
            queue.as_ref().and_then(|it| it.consumer.as_ref()).filter(|it| !name.ends_with(*it));
        let facts: Vec<_> = kind
            .map(String::from)
            .into_iter()
            .chain(consumer.map(|it| format!("read by {it}")))
            .collect();
        if facts.is_empty() {
            format!("{name} at {place}")
        } else {
            format!("{name} ({}) at {place}", facts.join(", "))
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for item in &self.items {
            lines.push(item.finding.line());
            for edit in item.edits.iter().filter(|_| item.finding.accepted.is_none()) {
                lines.extend(edit.line().lines().map(String::from));
            }
        }
        lines.extend(self.notes.iter().map(|note| note.replace('`', "")));
        let queue = self.row.queue.as_ref().filter(|queue| !queue.settings.is_empty());
        lines.extend(queue.map(|queue| format!("Settings: {}.", show_settings(queue))));
        lines
    }

    /// Whether the time for which a dead letter stays rests on a value that is not known.
    pub fn has_unknown_dlq(&self) -> bool {
        let Row { queue, follows, faults, .. } = self.row;
        let is_unknown =
            |queue| show_value(queue, queue.setting(DLQ_RETENTION)?).eq("unknown").then_some(());
        queue.as_ref().and_then(is_unknown).is_some()
            || (follows.is_some() && faults.iter().any(|it| matches!(it, Fault::NotJudged)))
    }
}

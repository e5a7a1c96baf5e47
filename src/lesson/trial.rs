//! Runs a lesson's scenario as a student's command would, and reads answers and charts from it.

use std::ops::Range;

use super::exercise::{Formula, Question};
use super::reading::{Measured, PrintedIn, Reading};
use crate::engine::Event;
use crate::measure::{Bucket, Metric};
use crate::report::chart::{
    Axis, Bar, BarPanel, Body, Chart, Ink, Plot, Scale, Series, Style, Timeline, TimelineRow,
};
use crate::report::{self, names};
use crate::scenario::Draft;
use crate::study::{self, Control, Error, Run, Taps};
use crate::units::seconds;

/// A lesson's scenario, ready to run.
pub(super) struct Bench(pub Draft);

/// One command and its result.
pub(super) struct Trial {
    pub run: Run,
    options: Vec<String>,
    followed_attempts: Option<f64>,
    followed_latency: Option<f64>,
}

impl Bench {
    /// Runs with a `--set` for each of the `KEY=VALUE` words in `settings`.
    pub fn run(&self, settings: &str) -> Result<Trial, Error> {
        self.simulate(settings, None)
    }

    /// The same, with `--follow`.
    pub fn follow(&self, id: &str, settings: &str) -> Result<Trial, Error> {
        self.simulate(settings, Some(id))
    }

    fn simulate(&self, settings: &str, follow: Option<&str>) -> Result<Trial, Error> {
        let (mut draft, mut options) = (self.0.clone(), Vec::new());
        for setting in settings.split_whitespace() {
            let (key, value) = setting.split_once('=').expect("a setting is KEY=VALUE");
            draft.set(key, value)?;
            options.push(format!("--set {setting}"));
        }
        options.extend(follow.map(|id| format!("--follow {id}")));
        let scenario = draft.check()?;
        let followed = follow.and_then(|id| names::find_message(&scenario, id));
        let (mut followed_attempts, mut followed_latency) = (None, None);
        let mut listen = |now, event| match event {
            Event::AttemptStarted { message, attempt, .. } if Some(message.id) == followed => {
                followed_attempts = Some(attempt.into());
            }
            Event::Completed { message, .. } if Some(message.id) == followed => {
                followed_latency = Some(seconds(now - message.arrived_at));
            }
            _ => {}
        };
        let taps = Taps { events: Some(&mut listen), dead_letters: None };
        let run = study::run_with(&scenario, &Control::default(), taps)?;
        Ok(Trial { run, options, followed_attempts, followed_latency })
    }
}

impl Trial {
    /// The figure, or NaN if the run has none.
    pub fn read(&self, reading: Reading) -> f64 {
        let value = match (reading.measured, reading.printed_in) {
            (Measured::Metric(metric), PrintedIn::JobRow(job)) => self.of_job(metric, job),
            (Measured::Metric(metric), _) => self.run.summary.mean(metric),
            (Measured::FollowedAttempts, _) => self.followed_attempts,
            (Measured::FollowedLatency, _) => self.followed_latency,
        };
        value.unwrap_or(f64::NAN)
    }

    fn of_job(&self, metric: &Metric, job: &str) -> Option<f64> {
        let job = self.run.scenario.jobs.iter().position(|found| found.name == job)?;
        Some(self.run.summary.estimate_of_job(metric, job)?.mean)
    }

    /// A question that this trial answers.
    pub fn ask(
        &self,
        text: impl Into<String>,
        reading: Reading,
        by_hand: Formula,
        reason: impl Into<String>,
    ) -> Question {
        Question {
            text: text.into(),
            options: self.options.clone(),
            reading,
            simulated: self.read(reading),
            by_hand,
            reason: reason.into(),
        }
    }

    /// One of the charts that the command itself writes, under a new title.
    pub fn chart(&self, name: &str, title: &str) -> Chart {
        let chart = report::of_run(&self.run).charts.into_iter().find(|chart| chart.name == name);
        let chart = chart.expect("a lesson asks only for charts that its run has");
        Chart { title: title.into(), subtitle: String::new(), ..chart }
    }
}

/// A chart with a title and no subtitle.
pub(super) fn chart(title: &str, body: Body) -> Chart {
    Chart { name: String::new(), title: title.into(), subtitle: String::new(), body }
}

/// A bar of one figure for each labelled trial.
pub(super) fn bars(
    heading: &str,
    ink: Ink,
    reading: Reading,
    trials: &[(impl AsRef<str>, &Trial)],
) -> BarPanel {
    let bars = trials.iter().map(|(label, trial)| Bar {
        label: label.as_ref().into(),
        ink,
        value: trial.read(reading),
        interval: None,
    });
    BarPanel { value: Axis::new(heading, Scale::Number), bars: bars.collect() }
}

/// The first `end` seconds of trials with one worker, a row for each.
pub(super) fn timelines(end: f64, trials: &[(&str, &Trial)]) -> Timeline {
    let mut all = Timeline { end, rows: Vec::new(), legend: Vec::new(), marks: Vec::new() };
    for &(label, trial) in trials {
        let Body::Timeline(one) = trial.chart("timeline", "").body else { continue };
        let mut row = TimelineRow { label: label.into(), spans: Vec::new(), given_up: Vec::new() };
        for TimelineRow { spans, given_up, .. } in one.rows {
            row.spans.extend(spans.into_iter().filter(|span| span.from < end));
            row.given_up.extend(given_up.into_iter().filter(|cross| cross.at <= end));
        }
        row.spans.iter_mut().for_each(|span| span.to = span.to.min(end));
        all.rows.push(row);
        for entry in one.legend {
            if !all.legend.contains(&entry) {
                all.legend.push(entry);
            }
        }
        all.marks = one.marks.into_iter().filter(|mark| mark.at > 0.0 && mark.at <= end).collect();
    }
    all
}

/// A line for each labelled trial, of a level that holds through each bucket of time.
pub(super) fn over_time(
    quantity: &str,
    shown: Range<f64>,
    trials: &[(&str, &Trial)],
    level: fn(&Bucket) -> f64,
) -> Plot {
    let series = trials.iter().enumerate().map(|(index, (label, trial))| {
        let points = (trial.run.detail.buckets.iter())
            .map(|bucket| (seconds(bucket.start.now), level(bucket)))
            .filter(|(at, _)| shown.contains(at));
        Series::new(*label, Ink::Nth(index), Style::Steps, points.collect())
    });
    let (x, y) = (Axis::new("time", Scale::Seconds), Axis::new(quantity, Scale::Whole));
    Plot::new(x, y, series.collect())
}

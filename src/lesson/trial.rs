//! Runs a lesson's scenario as a student's command would, and reads answers and charts from it.

use std::ops::Range;

use super::exercise::{Formula, Question, Step};
use super::figures::Followed;
use super::reading::Reading;
use crate::measure::Bucket;
use crate::report;
use crate::report::chart::{
    Axis, Bar, BarPanel, Body, Chart, Ink, Plot, Scale, Series, Style, Timeline, TimelineRow,
};
use crate::scenario::Draft;
use crate::study::{self, Control, Error, Run, Taps};
use crate::units::seconds;

/// A lesson's scenario, ready to run.
pub(super) struct Bench(pub Draft);

/// One command and its result.
pub(super) struct Trial {
    pub run: Run,
    step: Step,
    followed: Followed,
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
        let settings = settings.split_whitespace().map(|setting| {
            let (key, value) = setting.split_once('=').expect("a setting is KEY=VALUE");
            (key.into(), value.into())
        });
        let step = Step { settings: settings.collect(), follow: follow.map(String::from) };
        let scenario = self.0.with(&step.settings)?.check()?;
        let mut followed = Followed::new(&scenario, follow);
        let taps = Taps { events: Some(&mut followed), dead_letters: None };
        let run = study::run_with(&scenario, &Control::default(), taps)?;
        Ok(Trial { run, step, followed })
    }
}

impl Trial {
    /// The figure, or NaN if the run has none.
    pub fn read(&self, reading: Reading) -> f64 {
        reading.of(&self.run, &self.followed).unwrap_or(f64::NAN)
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
            step: self.step.clone(),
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

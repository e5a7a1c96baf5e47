//! When an alarm on the depth of the DLQ would have fired.

use crate::scenario::Alert;
use crate::units::Nanos;

pub(super) struct Alarm {
    alert: Alert,
    deep_since: Option<Nanos>,
    fired_at: Option<Nanos>,
}

impl Alarm {
    pub fn new(alert: Alert) -> Self {
        Self { alert, deep_since: None, fired_at: None }
    }

    pub fn on_depth(&mut self, now: Nanos, depth: u64) {
        self.fired_at = self.fired_by(now);
        self.deep_since =
            (depth >= u64::from(self.alert.depth)).then(|| self.deep_since.unwrap_or(now));
    }

    /// When it first fired, if it has by `now`.
    pub fn fired_by(&self, now: Nanos) -> Option<Nanos> {
        self.fired_at
            .or(self.deep_since.map(|since| since + self.alert.lasting).filter(|&at| at <= now))
    }
}

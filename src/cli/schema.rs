//! `retrysim schema`.

use retrysim::measure::metrics::{CHECK_FIGURES, METRICS};
use retrysim::scenario::schema;

use super::answer::{Answer, print};

pub fn execute() -> Answer {
    let metrics = METRICS.iter().chain(CHECK_FIGURES).map(|metric| (metric.name, metric.meaning));
    print(&format!("{:#}\n", schema::json(metrics)))?;
    Ok(true)
}

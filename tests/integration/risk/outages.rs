//! Random outages: their lengths, and their steady state.

use retrysim::Draft;
use retrysim::engine::{Conditions, Engine, Event};

use crate::support::{checked, draft};

/// One run a second with one attempt, so that the dead letters count the seconds that are down.
const TICKS: &str = r#"
    queue = { workers = 1 }
    traffic = { rate = "1/s", arrivals = "even", service = "1ms" }
    retry = { max_attempts = 1 }
"#;

#[test]
fn a_short_run_is_down_for_the_long_run_share_of_its_time() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lengths.csv"), "lasts\n1s\n1s\n1s\n17s\n").unwrap();
    let sigma = 4.0_f64.ln() / 2.326_348;
    for (lasts, mean_length) in [
        ("'5s'", 5.0),
        ("{ kind = 'uniform', min = '1s', max = '9s' }", 5.0),
        ("{ kind = 'uniform', min = '5s', max = '5s' }", 5.0),
        ("{ kind = 'lognormal', p50 = '4s', p99 = '16s' }", 4.0 * (sigma * sigma / 2.0).exp()),
        ("{ kind = 'samples', file = 'lengths.csv' }", 5.0),
    ] {
        let file = folder.path().join("ticks.toml");
        let outages = format!("failures.outages = {{ every = '20s', lasts = {lasts} }}");
        std::fs::write(&file, format!("duration = '8s'\n{TICKS}\n{outages}")).unwrap();
        let (scenario, mut down) = (checked(&Draft::load(&file).unwrap()), 0.0);
        for replication in 0..4_000 {
            let count = |_, event| down += f64::from(matches!(event, Event::DeadLettered { .. }));
            _ = Engine::new(&scenario, replication, Conditions::AsWritten, count).run().unwrap();
        }
        let down = down / (4_000.0 * 8.0);
        // The standard error is under 0.006. Starting with no outage would give about 0.14.
        assert!((down - mean_length / 20.0).abs() < 0.02, "{lasts}: {down}");
    }
}

#[test]
fn lengths_that_leave_no_gap_or_no_outage_are_refused() {
    for (lasts, cause) in [
        ("{ kind = 'uniform', min = '1s', max = '39s' }", "shorter than `every`"),
        ("{ kind = 'uniform', min = 0, max = 0 }", "above 0"),
        ("{ kind = 'uniform', min = '1s' }", "`failures.outages.lasts.max` is missing"),
    ] {
        let outages = format!("failures.outages={{ every = '20s', lasts = {lasts} }}");
        let error = draft(TICKS, &["duration=8s", &outages]).check().unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("[traffic.service]"), "{error}");
    }
}

//! Traffic files of each kind, logs of attempts, and the engine behind them.
#![no_main]

mod simulate;

use retrysim::Draft;
use retrysim::report::{self, FittedFiles};
use retrysim::scenario::data::Source;
use retrysim::scenario::data::log::{Log, Options};
use retrysim::study::Control;
use retrysim::study::fit::{Fit, Trial};

const SCENARIO: &str = "baseline = false\nreplications = 1\ntraffic.service = '1s'\n\
    queue = { workers = 2, ordering = 'keyed' }\nretry = { max_attempts = 2, backoff = '1s' }";

const USES: [&[(&str, &str)]; 4] = [
    &[("traffic.trace", "file.csv")],
    &[("traffic.counts", "file.csv")],
    &[
        ("traffic.rates", "file.csv"),
        ("traffic.date_order", "day-first"),
        ("traffic.decimal", "comma"),
    ],
    &[("traffic.service", "{ kind = 'samples', file = 'file.csv' }"), ("traffic.backlog", "3")],
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for overrides in USES {
        let draft = Draft::parse("fuzz.toml", SCENARIO).unwrap();
        let mut draft = draft.with_files([("file.csv".into(), bytes.into())]);
        overrides.iter().for_each(|(key, value)| _ = draft.set(key, value).unwrap());
        simulate::simulate(&draft);
    }
    fit(bytes);
});

fn fit(bytes: &[u8]) -> Option<()> {
    let files = [("file.csv".into(), Source::in_memory(bytes, 1 << 20))];
    let fit = Fit::of(&Log::read(&files, &Options::default(), &|| false).ok()?);
    let files = FittedFiles::new(&fit, "fuzz");
    let scenario = files.draft().expect("it is TOML").check().ok()?;
    let trial = Trial::of(&fit, &scenario, &Control::with_budget(300_000, 30_000)).ok()?;
    let text = report::of_fit(&fit, &trial, &files, "fuzz.toml").terminal(80);
    assert!(!text.contains('\u{1b}'), "{text}");
    Some(())
}

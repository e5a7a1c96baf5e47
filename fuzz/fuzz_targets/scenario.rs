//! Scenario files, with overrides after a NUL byte, and the engine behind them.
#![no_main]

mod simulate;

use retrysim::Draft;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = retrysim::text::decode(bytes);
    let (file, overrides) = text.split_once('\0').unwrap_or((&text, ""));
    let draft = Draft::parse("fuzz.toml", file).and_then(|mut draft| {
        for (key, value) in overrides.lines().filter_map(|line| line.split_once('=')) {
            draft.set(key, value)?;
        }
        Ok(draft)
    });
    match draft {
        Ok(draft) => simulate::simulate(&draft),
        Err(error) => assert!(!error.to_string().contains('\u{1b}')),
    }
});

//! Durations, rates and shares: any text is read within its limits, or refused.
#![no_main]

use retrysim::units::*;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(duration) = parse_duration(text) {
        assert!(duration <= LONGEST);
        assert_eq!(parse_duration(&write_duration(duration)), Ok(duration));
        assert!(!show_duration(duration).is_empty());
    }
    if let Ok(rate) = parse_rate(text) {
        assert!((0.0..=1e9).contains(&rate.per_second()));
        assert!(rate.time_for(1) <= rate.time_for(2));
    }
    if let Ok(share) = parse_share(text) {
        assert!((0.0..=1.0).contains(&share));
    }
});

//! Durations, rates and shares as people type them.

use super::show::show_number;
use super::time::{DAY, HOUR, LONGEST, MILLISECOND, MINUTE, Nanos, Rate, SECOND};

fn unit_length(word: &str) -> Result<Nanos, String> {
    if word == "M" {
        return Err("`M` could mean minutes or months; write `min`, or use days".into());
    }
    Ok(match word.to_lowercase().as_str() {
        "ns" | "nanosecond" | "nanoseconds" => 1,
        "us" | "µs" | "μs" | "microsecond" | "microseconds" => 1_000,
        "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => MILLISECOND,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
        "h" | "hr" | "hrs" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "week" | "weeks" => 7 * DAY,
        _ => return Err(format!("`{word}` is not a unit of time; use ms, s, min, h or d")),
    })
}

/// Reads a number that is finite and not negative. `_` may group its digits.
fn parse_amount(text: &str) -> Result<f64, String> {
    let text = text.trim();
    if text.contains(',') {
        return Err(format!(
            "the comma in `{text}` could mark decimals or thousands; write 1.5 or 1500"
        ));
    }
    match text.replace('_', "").parse::<f64>() {
        Ok(amount) if amount < 0.0 => Err("it cannot be negative".into()),
        Ok(amount) if amount.is_finite() => Ok(amount.abs()),
        _ => Err(format!("`{text}` is not a number")),
    }
}

/// Splits off the leading characters that `belongs` accepts, and the spaces after them.
fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    let (head, tail) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
    (head, tail.trim_start())
}

/// Reads `"250ms"`, `"1.5 min"`, `"1h30m"`, `"4 days"` or `"PT30S"`. Only `0` may lack a unit.
///
/// The parts are read here because no crate takes both `1.5d` and ISO 8601.
pub fn parse_duration(text: &str) -> Result<Nanos, String> {
    let text = text.trim();
    if text.starts_with('-') {
        return Err("it cannot be negative".into());
    }
    if let Ok(amount) = parse_amount(text) {
        return match amount == 0.0 {
            true => Ok(0),
            false => Err(format!("it needs a unit, such as \"{text}s\" or \"{text}ms\"")),
        };
    }
    let total = match text.starts_with(['P', 'p']) {
        true => parse_iso_duration(text)?,
        false => parse_duration_parts(text)?,
    };
    match Nanos::try_from(total) {
        Ok(total) if total <= LONGEST => Ok(total),
        _ => Err("it is over the limit of 100 years".into()),
    }
}

fn parse_iso_duration(text: &str) -> Result<u128, String> {
    text.parse::<jiff::Span>()
        .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
        .map(|duration| duration.as_nanos().unsigned_abs())
        .map_err(|_| "it is not an ISO 8601 duration in days or less, such as \"PT30S\"".into())
}

fn parse_duration_parts(text: &str) -> Result<u128, String> {
    let (mut rest, mut total) = (text, 0_u128);
    loop {
        let (amount, tail) = split_while(rest, |c| c.is_ascii_digit() || "._,".contains(c));
        let (unit, tail) = split_while(tail, char::is_alphabetic);
        if amount.is_empty() || unit.is_empty() {
            return Err("write a number and a unit, such as \"250ms\" or \"1h30m\"".into());
        }
        let (digits, unit) = (amount.replace('_', ""), unit_length(unit)?);
        let amount = parse_amount(amount)?;
        // From the digits, since a float cannot hold every nanosecond of a long duration.
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let whole = format!("0{whole}").parse::<u128>().unwrap_or(u128::MAX);
        let fraction = parse_amount(&format!("0.{fraction}"))? * unit as f64;
        let part = whole.saturating_mul(unit.into()).saturating_add(fraction.round() as u128);
        if part == 0 && amount > 0.0 {
            return Err("it is shorter than 1 ns, the smallest step of time".into());
        }
        total = total.saturating_add(part);
        rest = tail.trim_start_matches([',', ' ']);
        if rest.is_empty() {
            return Ok(total);
        }
    }
}

/// Reads `"100/s"`, `"30/min"`, `"200 per day"` or `"50/5min"`. Only `0` may lack a unit.
pub fn parse_rate(text: &str) -> Result<Rate, String> {
    let text = text.trim();
    let Some((amount, per)) = text.split_once('/').or_else(|| text.split_once(" per ")) else {
        return match parse_amount(text) {
            Ok(0.0) => Ok(Rate { amount: 0.0, per: SECOND }),
            Ok(_) => Err(format!("it needs a unit, such as \"{text}/s\" or \"{text}/min\"")),
            Err(_) => Err("write a number per unit of time, such as \"100/s\"".into()),
        };
    };
    let per = match per.trim().starts_with(|c: char| c.is_ascii_digit()) {
        true => parse_duration(per)?,
        false => unit_length(per.trim())?,
    };
    let rate = Rate { amount: parse_amount(amount)?, per };
    match per > 0 && rate.per_second() <= 1e9 {
        true => Ok(rate),
        false => Err("it is over the limit of one per nanosecond".into()),
    }
}

/// Reads `"1%"`, `"1ppm"`, or a bare fraction below 1, as a number from 0 to 1.
pub fn parse_share(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let share = match text.strip_suffix('%') {
        Some(percent) => parse_amount(percent)? / 100.0,
        None if text.ends_with("ppm") => parse_amount(&text[..text.len() - 3])? / 1e6,
        None => match parse_amount(text)? {
            1.0 => return Err("a bare 1 could mean \"1%\" or \"100%\"; write one of those".into()),
            bare if bare > 1.0 && bare <= 100.0 => {
                return Err(format!(
                    "a bare {text} is not a fraction below 1; write \"{text}%\" or {}",
                    show_number(bare / 100.0)
                ));
            }
            bare => bare,
        },
    };
    match share <= 1.0 {
        true => Ok(share),
        false => Err("a share cannot be over 100%".into()),
    }
}

/// Writes a duration exactly, as a scenario file would give it: `90s`, `2h`, `1500ms`.
pub fn write_duration(duration: Nanos) -> String {
    let units = [
        (DAY, "d"),
        (HOUR, "h"),
        (MINUTE, "min"),
        (SECOND, "s"),
        (MILLISECOND, "ms"),
        (1_000, "us"),
    ];
    let (length, name) = match duration {
        0 => (SECOND, "s"),
        _ => units
            .into_iter()
            .find(|(length, _)| duration.is_multiple_of(*length))
            .unwrap_or((1, "ns")),
    };
    format!("{}{name}", duration / length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for (text, expected) in [
            ("250ms", 250 * MILLISECOND),
            ("1.5 min", 90 * SECOND),
            ("1h30m", 90 * MINUTE),
            ("1 hour, 30 minutes", 90 * MINUTE),
            ("1.5d", 36 * HOUR),
            ("4 Days", 4 * DAY),
            (" 30\u{a0}S ", 30 * SECOND),
            ("PT30S", 30 * SECOND),
            ("P1DT2H", 26 * HOUR),
            ("0.1s", 100 * MILLISECOND),
            ("0", 0),
            ("602.8w", 6_028 * (7 * DAY / 10)),
            ("364573439999999973ns", 364_573_439_999_999_973),
        ] {
            assert_eq!(parse_duration(text), Ok(expected), "{text}");
            assert_eq!(parse_duration(&write_duration(expected)), Ok(expected));
        }
    }

    #[test]
    fn a_bad_duration_names_its_cause() {
        for (text, cause) in [
            ("30", "needs a unit"),
            ("-5s", "negative"),
            ("1M", "minutes or months"),
            ("1,5s", "comma"),
            ("5 parsecs", "not a unit"),
            ("1h30", "number and a unit"),
            ("", "number and a unit"),
            ("P1M", "ISO 8601"),
            ("0.1ns", "shorter than 1 ns"),
            ("99999999999999999999999999999999999999999d", "100 years"),
        ] {
            let error = parse_duration(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn rates_space_things_exactly() {
        assert_eq!(parse_rate("200/day").unwrap().time_for(200), DAY);
        assert_eq!(parse_rate("3 per second").unwrap().time_for(3), SECOND);
        assert_eq!(parse_rate("600/5min").unwrap().per_second(), 2.0);
        assert!(parse_rate("100").unwrap_err().contains("\"100/s\""));
        assert!(parse_rate("1/0s").is_err());
    }

    #[test]
    fn a_bare_share_of_one_or_more_is_refused_with_its_spellings() {
        assert_eq!(parse_share("1 %"), Ok(0.01));
        assert_eq!(parse_share("0.25"), Ok(0.25));
        assert!(parse_share("1").unwrap_err().contains("\"1%\" or \"100%\""));
        assert!(parse_share("5").unwrap_err().contains("\"5%\" or 0.05"));
        assert!(parse_share("101%").is_err() && parse_share("nan").is_err());
    }
}

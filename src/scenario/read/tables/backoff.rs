//! A backoff, wherever one is given. Its keys are listed under `retry.backoff`.

use crate::scenario::model::*;
use crate::scenario::read::section::{Read, Section, flag, number, positive_duration, word};
use crate::scenario::read::tree::Value;
use crate::text::squashed;
use crate::units::{parse_duration, parse_share};

words!(BackoffKind { Exponential = "exponential", Linear = "linear", Polynomial = "polynomial", Fixed = "fixed" });

words!(JitterKind { None = "none", Full = "full", Equal = "equal", Decorrelated = "decorrelated", Added = "added", Bounded = "bounded" });

pub(super) fn backoff(owner: &Section, key: &str) -> Read<Backoff> {
    let wait = |text: &str| match squashed(text).as_str() {
        "none" => Ok(0),
        kind @ ("exponential" | "linear" | "polynomial" | "fixed") => {
            Err(format!("write it as a table: {{ kind = \"{kind}\", base = \"1s\" }}"))
        }
        _ => parse_duration(text),
    };
    match owner.given(key).map(|node| &node.value) {
        Some(Value::Table(_)) => backoff_formula(&owner.table(key)?),
        Some(Value::List(_)) => owner.list(key, wait).map(Backoff::list),
        _ => Ok(Backoff::list(vec![owner.need(key, wait)?])),
    }
}

fn backoff_formula(table: &Section) -> Read<Backoff> {
    let kind = table.word("kind")?;
    let base = table.need("base", parse_duration)?;
    let growth = match kind {
        BackoffKind::Exponential => {
            Growth::Exponential { base, factor: table.need("factor", number(1.0..=1e6))? }
        }
        BackoffKind::Linear => Growth::Polynomial { base, power: 1.0, offset: 0, lag: 0 },
        BackoffKind::Polynomial => Growth::Polynomial {
            base,
            power: table.need("power", number(0.0..=100.0))?,
            offset: table.need("offset", parse_duration)?,
            lag: table.need("from_zero", flag)?.into(),
        },
        BackoffKind::Fixed => Growth::List(vec![base]),
    };
    Ok(Backoff {
        growth,
        max: table.get("max", parse_duration)?,
        jitter: jitter(table)?,
        step: table.get("step", positive_duration)?,
        is_shared: table.need("shared", flag)?,
    })
}

fn jitter(table: &Section) -> Read<Jitter> {
    let share = |text: &str| -> Result<Jitter, String> {
        let (down, up) = (!text.starts_with('+'), !text.starts_with('-'));
        let share = parse_share(text.strip_prefix(['+', '-', '±']).unwrap_or(text))?;
        let (low, high) = (1.0 - share * f64::from(down), 1.0 + share * f64::from(up));
        Ok(if share > 0.0 { Jitter::Between { low, high } } else { Jitter::None })
    };
    let is_word = |text: &str| text.trim().starts_with(char::is_alphabetic);
    let (kind, jitter) = table.need("jitter", |text| match is_word(text) {
        true => match word(text) {
            Ok(kind) => Ok((kind, Jitter::None)),
            Err(cause) => Err(format!("{cause}, or a share such as \"20%\"")),
        },
        false => Ok((JitterKind::None, share(text.trim())?)),
    })?;
    let spread = table.get("spread", positive_duration)?.ok_or_else(|| table.missing("spread"));
    Ok(match kind {
        JitterKind::None => jitter,
        JitterKind::Full => Jitter::Between { low: 0.0, high: 1.0 },
        JitterKind::Equal => Jitter::Between { low: 0.5, high: 1.0 },
        JitterKind::Decorrelated => Jitter::Decorrelated,
        JitterKind::Added => Jitter::Added(spread?),
        JitterKind::Bounded => Jitter::Bounded(spread?),
    })
}

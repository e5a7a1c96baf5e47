//! A setting of a real system: its names, unit, range and default, and the reading of its value.

use crate::scenario::model::limits;
use crate::scenario::read::{Node, flag};
use crate::text::word_index;
use crate::units::{
    HOUR, LONGEST, MILLISECOND, Nanos, SECOND, parse_duration, show_duration, write_duration,
};

/// The top of a range that the system leaves open.
pub(super) const ANY: u64 = u64::MAX;

/// One setting.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The system's own name for it.
    pub name: &'static str,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// What it holds.
    pub form: Form,
    /// Its default, as it would be typed; empty if it is unset by default.
    pub default: &'static str,
    /// Values that mean no limit, or none at all.
    pub off: &'static [&'static str],
    /// Values that stand for another.
    pub synonyms: &'static [(&'static str, &'static str)],
    /// What it expands into by itself.
    pub role: Role,
    /// Its value in a starter file, as TOML; empty to leave it out.
    pub example: &'static str,
    /// What it means.
    pub meaning: &'static str,
}

/// What a setting holds. Ranges include both ends.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Form {
    /// A whole number in this range.
    Whole(u64, u64),
    /// A number in this range.
    Number(f64, f64),
    /// A length of time, with a range in that unit.
    Time(Unit, u64, u64),
    /// A list of lengths of time, each above 0.
    Times(Unit),
    /// One of these words.
    Word(&'static [&'static str]),
    /// `true` or `false`.
    Flag,
    /// Something that is on once it is named, such as a dead-letter topic; or `true` or `false`.
    Named,
}

/// What a bare number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Milliseconds.
    Millis,
    /// Seconds.
    Seconds,
    /// Hours.
    Hours,
    /// Seconds, as some clients take it, or nanoseconds, as the API does. Its size tells which.
    SecondsOrNanos,
}

/// What a setting expands into by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Nothing: the preset's own function uses it.
    Other,
    /// This key, with the same value.
    Key(&'static str),
    /// `retry.max_attempts`.
    Cap {
        /// 1 if the setting counts retries, 0 if it counts runs.
        extra_runs: u32,
    },
    /// The workers of one process: `queue.workers`, unless that gives the total of several.
    Concurrency,
    /// Nothing, but giving it turns on a backoff that the system does not have by default.
    FirstWait,
}

/// A setting's value.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reading {
    Off,
    Whole(u64),
    Number(f64),
    Time(Nanos),
    Times(Vec<Nanos>),
    Word(&'static str),
    Flag(bool),
}

/// A setting that the user gave.
#[derive(Clone)]
pub(super) struct Given {
    pub setting: &'static Setting,
    pub reading: Reading,
    pub node: Node,
}

/// A name without its letter case, or the marks that join and quote its words.
pub(super) fn letters(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', '.', ' ', '"', '\''], "")
}

pub(super) const fn setting(name: &'static str, form: Form, meaning: &'static str) -> Setting {
    let role = Role::Other;
    Setting {
        name,
        aliases: &[],
        form,
        default: "",
        off: &[],
        synonyms: &[],
        role,
        example: "",
        meaning,
    }
}

impl Setting {
    pub(super) const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(super) const fn default(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    pub(super) const fn off(self, off: &'static [&'static str]) -> Self {
        Self { off, ..self }
    }

    pub(super) const fn synonyms(self, synonyms: &'static [(&'static str, &'static str)]) -> Self {
        Self { synonyms, ..self }
    }

    pub(super) const fn example(self, example: &'static str) -> Self {
        Self { example, ..self }
    }

    pub(super) const fn sets(self, key: &'static str) -> Self {
        Self { role: Role::Key(key), ..self }
    }

    pub(super) const fn caps_runs(self) -> Self {
        Self { role: Role::Cap { extra_runs: 0 }, ..self }
    }

    pub(super) const fn caps_retries(self) -> Self {
        Self { role: Role::Cap { extra_runs: 1 }, ..self }
    }

    pub(super) const fn concurrency(self) -> Self {
        Self { role: Role::Concurrency, ..self }
    }

    pub(super) const fn waits(self) -> Self {
        Self { role: Role::FirstWait, ..self }
    }

    /// Whether the system takes this value.
    pub fn takes(&self, text: &str) -> bool {
        self.parse(text).is_ok()
    }

    /// Whether the system takes nothing above this value, or else nothing below it.
    pub fn is_at_end(&self, text: &str, is_top: bool) -> bool {
        let end = |least, most| if is_top { most } else { least };
        match (self.form, self.parse(text)) {
            (Form::Whole(least, most), Ok(Reading::Whole(whole))) => whole == end(least, most),
            (Form::Time(unit, least, most), Ok(Reading::Time(time))) => {
                time == end(least, most).saturating_mul(unit.length())
            }
            _ => false,
        }
    }

    /// A length of time as the system would have it, if this setting holds one.
    pub fn write(&self, time: Nanos) -> Option<String> {
        match self.form {
            Form::Time(Unit::SecondsOrNanos, ..) => Some(write_duration(time)),
            Form::Time(unit, ..) => Some((time as f64 / unit.length() as f64).to_string()),
            _ => None,
        }
    }

    /// The value nearest to a key's `count` that the system takes, as TOML.
    pub(crate) fn nearest_count(&self, count: u32) -> Option<String> {
        let Form::Whole(least, most) = self.form else { return None };
        let extra_runs = if let Role::Cap { extra_runs } = self.role { extra_runs } else { 0 };
        Some(u64::from(count.saturating_sub(extra_runs)).clamp(least, most).to_string())
    }

    /// The same for a length of time, which is rounded up to the system's unit.
    pub(crate) fn nearest_time(&self, time: Nanos) -> Option<String> {
        match self.form {
            Form::Time(Unit::SecondsOrNanos, ..) => Some(format!("\"{}\"", write_duration(time))),
            Form::Time(unit, least, most) => {
                Some(time.div_ceil(unit.length()).clamp(least, most).to_string())
            }
            Form::Times(_) => Some(format!("[\"{}\"]", write_duration(time))),
            _ => None,
        }
    }

    /// Its name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// The values that it takes, in words: `5 to 100`.
    pub fn allowed(&self) -> String {
        let range = |least: u64, most: u64, unit: &str| match most {
            ANY => format!("{least}{unit} or more"),
            _ => format!("{least} to {most}{unit}"),
        };
        let values = match self.form {
            Form::Whole(least, most) => range(least, most, ""),
            Form::Number(least, f64::MAX) => format!("{least} or more"),
            Form::Number(least, most) => format!("{least} to {most}"),
            Form::Time(Unit::SecondsOrNanos, ..) => "seconds or nanoseconds".into(),
            Form::Time(unit, least, most) => range(least, most, unit.suffix()),
            Form::Times(_) => "a list of durations".into(),
            Form::Word(words) => words.join(", "),
            Form::Flag => "true, false".into(),
            Form::Named => "a name, true, false".into(),
        };
        match self.off {
            [] => values,
            off => format!("{values}, or {} for none", off.join(" or ")),
        }
    }

    pub(super) fn read(&self, node: &Node) -> Result<Reading, String> {
        let texts: Option<Vec<String>> = node.items().iter().map(Node::text).collect();
        match (self.form, texts.as_deref()) {
            (Form::Times(_), Some([])) => Ok(Reading::Off),
            (Form::Word(_), Some([])) if !self.off.is_empty() => Ok(Reading::Off),
            (Form::Times(unit), Some(texts)) => {
                let positive = |text: &String| match unit.read(text)? {
                    0 => Err("each entry must be longer than 0".to_owned()),
                    time => Ok(time),
                };
                texts.iter().map(positive).collect::<Result<_, _>>().map(Reading::Times)
            }
            (Form::Named, Some(names)) if names.len() != 1 => Ok(Reading::Flag(!names.is_empty())),
            (_, Some([text])) => self.parse(text),
            _ => Err("it must be a single value".into()),
        }
    }

    pub(super) fn parse(&self, text: &str) -> Result<Reading, String> {
        let text = text.trim();
        let is = |word: &str| word.eq_ignore_ascii_case(text);
        let text = self.synonyms.iter().find(|(word, _)| is(word)).map_or(text, |(_, meant)| meant);
        let is_cap = matches!(self.role, Role::Cap { .. });
        if self.off.iter().any(|word| is(word) || (is_cap && is("unlimited"))) {
            return Ok(Reading::Off);
        }
        let outside = || format!("it must be {}", self.allowed());
        let number = || text.parse::<f64>().ok().filter(|number| number.is_finite());
        match self.form {
            Form::Whole(least, most) => match number().ok_or_else(outside)? {
                number if number < least as f64 || number > most as f64 => Err(outside()),
                number if number.fract() != 0.0 => Err("it must be a whole number".into()),
                // Java's largest int and long are the usual ways to write "for ever".
                number if is_cap && number >= i32::MAX.into() => Ok(Reading::Off),
                number => Ok(Reading::Whole(number.min(limits::MESSAGES.into()) as u64)),
            },
            Form::Number(least, most) => (number()
                .filter(|number| (least..=most).contains(number)))
            .map(Reading::Number)
            .ok_or_else(outside),
            Form::Time(..) if number().is_some_and(|number| number < 0.0) => Err(outside()),
            Form::Time(unit, least, most) => match unit.read(text)? {
                0 if self.off.contains(&"0") => Ok(Reading::Off),
                time if time < least * unit.length() => Err(outside()),
                time if time > most.saturating_mul(unit.length()) => Err(outside()),
                time => Ok(Reading::Time(time)),
            },
            Form::Times(unit) => unit.read(text).map(|time| Reading::Times(vec![time])),
            Form::Word(words) => word_index(text, words).map(|index| Reading::Word(words[index])),
            Form::Flag => flag(text).map(Reading::Flag),
            Form::Named => Ok(Reading::Flag(!["false", "none"].contains(&&*letters(text)))),
        }
    }
}

impl Unit {
    /// How long one is.
    pub fn length(self) -> Nanos {
        match self {
            Self::Millis => MILLISECOND,
            Self::Seconds | Self::SecondsOrNanos => SECOND,
            Self::Hours => HOUR,
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Millis => " ms",
            Self::Seconds | Self::SecondsOrNanos => " s",
            Self::Hours => " h",
        }
    }

    /// Reads a bare number in this unit, a duration, or a .NET time span such as `00:01:30`.
    fn read(self, text: &str) -> Result<Nanos, String> {
        if let [hours, minutes, seconds] = text.split(':').collect::<Vec<_>>()[..] {
            let (days, hours) = hours.split_once('.').unwrap_or(("0", hours));
            return parse_duration(&format!("{days}d {hours}h {minutes}min {seconds}s"));
        }
        let length = match text.trim().parse::<f64>() {
            Ok(number) if self == Self::SecondsOrNanos && number >= 1e6 => number,
            Ok(number) if self == Self::SecondsOrNanos && number >= 1e3 => {
                return Err(format!(
                    "a bare {text} could be seconds or milliseconds; write \"{text}s\" or \"{text}ms\""
                ));
            }
            Ok(number) if number >= 0.0 => number * self.length() as f64,
            _ => return parse_duration(text),
        };
        match length <= LONGEST as f64 {
            true => Ok(length.round() as Nanos),
            false => Err("it is over the limit of 100 years".into()),
        }
    }
}

impl Reading {
    /// As the value of an ordinary key.
    pub fn to_toml(&self) -> Option<toml::Value> {
        Some(match self {
            Self::Off => return None,
            Self::Whole(whole) => (*whole as i64).into(),
            Self::Number(number) => (*number).into(),
            Self::Time(time) => write_duration(*time).into(),
            Self::Times(times) => {
                times.iter().map(|&time| write_duration(time)).collect::<Vec<_>>().into()
            }
            Self::Word(word) => (*word).into(),
            Self::Flag(flag) => (*flag).into(),
        })
    }

    /// As it was understood, for a reader.
    pub fn show(&self) -> String {
        match self {
            Self::Off => "none".into(),
            Self::Whole(whole) => whole.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Time(time) => show_duration(*time),
            Self::Times(times) => {
                times.iter().map(|&time| show_duration(time)).collect::<Vec<_>>().join(" then ")
            }
            Self::Word(word) => (*word).into(),
            Self::Flag(flag) => flag.to_string(),
        }
    }
}

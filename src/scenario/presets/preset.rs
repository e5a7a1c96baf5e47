//! One system: its settings, what they expand into, and what is known of its behaviour.

use super::behaviour::{Basis, Behaviour};
use super::expansion::Expansion;
use super::setting::{Role, Setting, letters};

/// Prefixes that may stand before one name.
const MOST_PREFIXES: usize = 4;

/// A broker or a job library.
#[derive(Debug)]
pub struct Preset {
    /// What `preset` is set to.
    pub name: &'static str,
    /// What it stands for.
    pub system: &'static str,
    /// The versions that it tells apart, newest first. Each stands for those up to the next.
    pub versions: &'static [&'static str],
    /// The wait before a retry, by default.
    pub wait: &'static str,
    /// What a failing message holds up.
    pub blocks: &'static str,
    /// Its settings. At least one is a cap.
    pub settings: &'static [Setting],
    /// What may stand before a setting's name: a prefix, or the table that the system keeps it in.
    pub prefixes: &'static [&'static str],
    /// Settings that have no effect, and are accepted with all that they hold, so that a
    /// configuration can be copied whole. Each text has several, with spaces between.
    pub(super) ignored: &'static [&'static str],
    /// Its rules, each with how it is known.
    pub behaviours: &'static [&'static [Behaviour]],
    /// Adds the keys that are not just one setting's value.
    pub(super) expand: fn(&mut Expansion),
}

impl Preset {
    /// The setting that caps attempts, and how many more runs than its value a message gets.
    pub fn cap(&self) -> (&'static Setting, u32) {
        let cap = self.settings.iter().find_map(|setting| match setting.role {
            Role::Cap { extra_runs } => Some((setting, extra_runs)),
            _ => None,
        });
        cap.expect("every preset has a cap")
    }

    /// The setting that `name` is a spelling of.
    pub fn setting(&self, name: &str) -> Option<&'static Setting> {
        let name = letters(name);
        let is_named = |setting: &&Setting| setting.names().any(|known| self.spells(&name, known));
        self.setting_named(&name).or_else(|| self.settings.iter().find(is_named))
    }

    /// Its rules.
    pub fn behaviours(&self) -> impl Iterator<Item = &'static Behaviour> + use<> {
        self.behaviours.iter().copied().flatten()
    }

    /// Whether any of its rules was measured on the real system.
    pub fn is_measured(&self) -> bool {
        self.behaviours().any(|behaviour| matches!(behaviour.basis, Basis::Measured(_)))
    }

    /// The settings that are accepted and have no effect.
    pub fn ignored(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.ignored.iter().flat_map(|names| names.split_whitespace())
    }

    /// Whether `name`, or a table around it, is one of those.
    pub fn ignores(&self, name: &str) -> bool {
        let tables = name.match_indices('.').map(|(dot, _)| &name[..dot]);
        let mut names = tables.chain([name]).map(letters);
        names.any(|name| self.ignored().any(|known| self.spells(&name, known)))
    }

    /// The setting that `name` spells with no prefix.
    pub(super) fn setting_named(&self, name: &str) -> Option<&'static Setting> {
        let name = letters(name);
        self.settings.iter().find(|setting| setting.names().any(|known| is_spelled(&name, known)))
    }

    /// Whether these letters are those of `known`, after any prefixes.
    fn spells(&self, name: &str, known: &str) -> bool {
        let mut rests = vec![name];
        for _ in 0..=MOST_PREFIXES {
            if rests.iter().any(|rest| is_spelled(rest, known)) {
                return true;
            }
            rests = (rests.iter())
                .flat_map(|rest| self.prefixes.iter().filter_map(|prefix| after(rest, prefix)))
                .collect();
        }
        false
    }
}

/// What is left of some letters after those of `start`.
fn after<'a>(name: &'a str, start: &str) -> Option<&'a str> {
    (start.chars().filter(char::is_ascii_alphanumeric))
        .try_fold(name, |rest, letter| rest.strip_prefix(letter.to_ascii_lowercase()))
}

fn is_spelled(name: &str, known: &str) -> bool {
    after(name, known) == Some("")
}

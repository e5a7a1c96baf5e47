//! One system: its settings, what they expand into, and what is known of its behaviour.

use super::behaviour::{Basis, Behaviour};
use super::expansion::Expansion;
use super::setting::{Role, Setting, letters};

/// A broker or a job library.
#[derive(Debug)]
pub struct Preset {
    /// What `preset` is set to.
    pub name: &'static str,
    /// What it stands for.
    pub system: &'static str,
    /// The versions that it tells apart. The first is the default.
    pub versions: &'static [&'static str],
    /// The wait before a retry, by default.
    pub wait: &'static str,
    /// What a failing message holds up.
    pub blocks: &'static str,
    /// Its settings. Exactly one is the cap.
    pub settings: &'static [Setting],
    /// What may stand before a setting's name: a prefix, or the table that the system keeps it in.
    pub prefixes: &'static [&'static str],
    /// Settings that are accepted, so that a configuration can be copied whole, and have no effect.
    pub ignored: &'static [&'static str],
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
        let is_named = |setting: &&Setting| setting.names().any(|known| self.spells(name, known));
        self.settings.iter().find(is_named)
    }

    /// Its rules.
    pub fn behaviours(&self) -> impl Iterator<Item = &'static Behaviour> + use<> {
        self.behaviours.iter().copied().flatten()
    }

    /// Whether any of its rules was measured on the real system.
    pub fn is_measured(&self) -> bool {
        self.behaviours().any(|behaviour| matches!(behaviour.basis, Basis::Measured(_)))
    }

    pub(super) fn ignores(&self, name: &str) -> bool {
        self.ignored.iter().any(|known| self.spells(name, known))
    }

    fn spells(&self, name: &str, known: &str) -> bool {
        let (name, known) = (letters(name), letters(known));
        name.strip_suffix(&known).is_some_and(|prefix| {
            prefix.is_empty() || self.prefixes.iter().any(|known| letters(known) == prefix)
        })
    }
}

//! A scenario with a `[broker]` table to a checked one, which remembers what the preset did.

use super::expansion::{Expansion, Input};
use super::merge::merge;
use super::table::{NOT_SIMULATED, Table};
use super::{endless, objections};
use crate::scenario::model::{Broker, Expanded, LeftOut, Release, Scenario};
use crate::scenario::read::{Node, Read};
use crate::text::printable;

type ReadKeys<'a> = &'a dyn Fn(&Node) -> Read<Scenario>;

/// Reads `root`, with its preset if it has one, and tells whether it says how many workers there are.
pub(in crate::scenario) fn read(root: &Node, read_keys: ReadKeys) -> Read<(Scenario, bool)> {
    let Some(table) = root.get("broker") else {
        return Ok((read_keys(root)?, root.get("queue.workers").is_some()));
    };
    let resolver = Resolver { table: &Table::read(table)?, root, read_keys };
    let scenario = resolver.scenario()?;
    let broker = scenario.notes.broker.as_ref().expect("it was just resolved");
    let sets_workers = |entry: &Expanded| entry.key == "queue.workers" && entry.value.is_some();
    let has_workers = root.get("queue.workers").is_some() || broker.keys.iter().any(sets_workers);
    Ok((scenario, has_workers))
}

/// The ordinary keys that the settings given under `[broker]` set.
pub(in crate::scenario) fn keys_of_given_settings(root: &Node) -> Vec<&'static str> {
    let Some(Ok(table)) = root.get("broker").map(Table::read) else { return Vec::new() };
    let keys = expand(&table, input(&table, root)).keys;
    keys.iter().filter(|entry| !entry.by.is_empty()).map(|entry| entry.key).collect()
}

fn input<'a>(table: &'a Table, root: &'a Node) -> Input<'a> {
    Input {
        settings: table.preset.settings,
        version: table.version,
        is_version_given: table.release != Release::NotGiven,
        given: &table.given,
        named_at: &table.node,
        root,
        first: None,
    }
}

fn expand<'a>(table: &Table, input: Input<'a>) -> Expansion<'a> {
    let mut expansion = Expansion::new(input);
    (table.preset.expand)(&mut expansion);
    endless::set_duration(&mut expansion);
    expansion
}

struct Resolver<'a> {
    table: &'a Table,
    root: &'a Node,
    read_keys: ReadKeys<'a>,
}

impl Resolver<'_> {
    fn read(&self, expansion: &Expansion) -> Read<(Scenario, Vec<Expanded>)> {
        let (merged, keys) = merge(expansion)?;
        match (self.read_keys)(&merged) {
            Ok(scenario) => Ok((scenario, keys)),
            Err(error) => {
                let broker = self.broker(expansion, keys);
                Err(error.with_keys_renamed(|key| broker.name_for(key)))
            }
        }
    }

    /// Expands twice: blind, and then with the scenario that the first expansion gave.
    fn scenario(&self) -> Read<Scenario> {
        let blind = expand(self.table, input(self.table, self.root)).finish()?;
        let (first, first_keys) = self.read(&blind)?;
        let input = Input { first: Some(&first), ..input(self.table, self.root) };
        let mut expansion = expand(self.table, input).finish()?;
        let (mut scenario, keys) = match expansion.keys == blind.keys {
            true => (first.clone(), first_keys),
            false => self.read(&expansion)?,
        };
        let effects = scenario.effects();
        // A setting that does nothing itself may still tell the preset what else to assume.
        let mut idle = std::mem::take(&mut expansion.unused);
        idle.retain(|(name, _)| {
            let mut changed = self.keys_that_differ(name, input, &expansion).into_iter();
            changed.all(|key| effects.why_unused(key).is_some())
        });
        expansion.unused = idle;
        let between_keys = objections::between_keys(&expansion, &keys, &scenario);
        let mut broker = self.broker(&expansion, keys);
        broker.overrides.extend(between_keys);
        broker.influences = (broker.given.iter())
            .map(|&(name, _)| (name, self.keys_that_follow(name, input, &expansion)))
            .collect();
        self.add_omissions(&mut broker, &scenario);
        // Only what the user wrote can be called unused.
        let mut unused = effects.unused_among(|key| self.root.get(key).is_some());
        unused.retain(|(key, _)| !self.steers_others(key, &expansion));
        let notes = &mut scenario.notes;
        notes.unused = [broker.unused(&effects), unused].concat();
        notes
            .resolved
            .insert_str(0, &format!("# Expanded from the preset {}\n", broker.describe()));
        notes.broker = Some(broker);
        Ok(scenario)
    }

    fn broker(&self, expansion: &Expansion, keys: Vec<Expanded>) -> Broker {
        let table = self.table;
        let unused = [&table.unused[..], &expansion.unused].concat();
        let given = (table.given.iter())
            .filter(|given| unused.iter().all(|(unused, _)| unused != given.setting.name))
            .map(|given| (given.setting.name, given.reading.show()))
            .collect();
        Broker {
            name: table.preset.name,
            version: expansion.version(),
            release: table.release,
            given,
            influences: Vec::new(),
            keys,
            terms: expansion.terms,
            ways: expansion.ways.clone(),
            unused,
            left_out: expansion.left_out.clone(),
            overrides: [&table.overrides[..], &expansion.overrides].concat(),
            refusals: [&table.refusals[..], &expansion.refusals].concat(),
            borrowed: table.borrowed.clone(),
        }
    }

    fn add_omissions(&self, broker: &mut Broker, scenario: &Scenario) {
        for (name, omission) in &self.table.omitted {
            let instead = omission.reason;
            match broker.left_out.iter_mut().find(|known| known.instead == instead) {
                _ if !(omission.matters)(scenario) => {
                    broker.unused.push((name.clone(), NOT_SIMULATED))
                }
                Some(known) => known.names.push(printable(name)),
                None => broker.left_out.push(LeftOut { names: vec![printable(name)], instead }),
            }
        }
    }

    /// Whether the preset would set other keys differently without this key of the user's.
    fn steers_others(&self, key: &str, with: &Expansion) -> bool {
        let mut root = self.root.clone();
        if root.take(key).is_none() {
            return false;
        }
        let blind = input(self.table, &root);
        let Ok((first, _)) = self.read(&expand(self.table, blind)) else { return true };
        let without = expand(self.table, Input { first: Some(&first), ..blind });
        let mut entries =
            with.keys.iter().chain(&without.keys).filter(|it| !it.key.starts_with(key));
        entries.any(|entry| with.value(entry.key) != without.value(entry.key))
    }

    /// The keys that name this setting as their source, or that would differ without it.
    fn keys_that_follow(&self, setting: &str, input: Input, with: &Expansion) -> Vec<&'static str> {
        let named = with.keys.iter().filter(|entry| entry.by.contains(&setting));
        named.map(|entry| entry.key).chain(self.keys_that_differ(setting, input, with)).collect()
    }

    fn keys_that_differ(&self, setting: &str, input: Input, with: &Expansion) -> Vec<&'static str> {
        let others: Vec<_> =
            input.given.iter().filter(|given| given.setting.name != setting).cloned().collect();
        let without = expand(self.table, Input { given: &others, ..input });
        (with.keys.iter().chain(&without.keys))
            .map(|entry| entry.key)
            .filter(|key| with.value(key) != without.value(key))
            .collect()
    }
}

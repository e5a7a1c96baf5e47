//! What `terraform show -json` prints, for a plan or a state.
//!
//! A plan leaves out what is not known until it is applied, such as the ARN of a new queue. Its
//! `configuration` tells that from a value that is not set, and says what the value refers to.

use std::collections::HashMap;

use crate::infra::cloud::{self, Dialect, Resource, Type};
use crate::infra::limits;
use crate::infra::place::Place;
use crate::infra::queue::Queue;
use crate::infra::value::{Budget, Value};

/// What the provider fills in. A plan shows these as if they were chosen.
const DEFAULTS: &[(&str, f64)] = &[
    ("visibility_timeout_seconds", 30.0),
    ("message_retention_seconds", 345_600.0),
    ("delay_seconds", 0.0),
    ("timeout", 3.0),
    ("maximum_batching_window_in_seconds", 0.0),
];

pub(in crate::infra) fn read(document: &Value) -> Option<Vec<Queue>> {
    // Some tools keep a plan under a key of their own.
    let is_plan =
        |it: &&Value| it.find("format_version").is_some() && it.find("terraform_version").is_some();
    let plan = [document].into_iter().chain(document.parts()).find(is_plan)?;
    let root = Module {
        prefix: String::new(),
        planned: plan.get("planned_values").or(plan.get("values")).get("root_module"),
        configured: plan.path("configuration.root_module"),
        caller: None,
    };
    let mut plan = Plan {
        modules: vec![root],
        children: HashMap::new(),
        ids: HashMap::new(),
        budget: Budget::default(),
    };
    plan.list_modules();
    let resources = (0..plan.modules.len()).flat_map(|module| {
        let (plan, planned) = (&plan, plan.modules[module].planned.get("resources"));
        let configured = plan.modules[module].configured.get("resources");
        let configured: HashMap<_, _> =
            configured.items().iter().map(|it| (it.get("address").sketch(), it)).collect();
        let resource = |planned: &Value| {
            let address =
                format!("{}.{}", planned.get("type").sketch(), planned.get("name").sketch());
            plan.resource(module, planned, configured.get(&address).map(|it| it.get("expressions")))
        };
        planned
            .items()
            .iter()
            .filter(|it| !it.get("mode").is("data"))
            .map(resource)
            .collect::<Vec<_>>()
    });
    Some(cloud::queues(resources.collect()))
}

/// One instance of a module.
struct Module {
    prefix: String,
    planned: Value,
    configured: Value,
    /// The calling module, and the expressions of the call.
    caller: Option<(usize, Value)>,
}

struct Plan {
    modules: Vec<Module>,
    /// By the address of the call, with no index.
    children: HashMap<String, Vec<usize>>,
    /// The ids of the instances of each resource, by its address with no index.
    ids: HashMap<String, Vec<String>>,
    budget: Budget,
}

/// An address as the source reader writes it, with no quotes around keys.
fn id_of(planned: &Value) -> String {
    planned.get("address").sketch().replace(['"', '\\'], "").replace('}', "_")
}

/// An address without its last index, and that index.
fn unindexed(address: &str) -> (&str, &str) {
    address
        .rfind('[')
        .filter(|_| address.ends_with(']'))
        .map_or((address, ""), |at| address.split_at(at))
}

impl Plan {
    fn list_modules(&mut self) {
        let mut at = 0;
        while let Some(module) = self.modules.get(at) {
            let (planned, calls) = (module.planned.clone(), module.configured.get("module_calls"));
            for id in planned.get("resources").items().iter().map(id_of) {
                self.ids.entry(unindexed(&id).0.into()).or_default().push(id);
            }
            for child in planned.get("child_modules").items() {
                let id = id_of(child);
                let call = calls.get(unindexed(&id).0.rsplit('.').next().unwrap_or_default());
                self.children.entry(unindexed(&id).0.into()).or_default().push(self.modules.len());
                let caller = Some((at, call.get("expressions")));
                self.modules.push(Module {
                    prefix: id + ".",
                    planned: child.clone(),
                    configured: call.get("module"),
                    caller,
                });
            }
            at += 1;
        }
    }

    fn resource(&self, module: usize, planned: &Value, expressions: Option<Value>) -> Resource {
        let (id, place, known) =
            (id_of(planned), &planned.get("address").place, planned.get("values"));
        let kind = Type::of(&planned.get("type").sketch());
        let is_chosen = |key: &str| expressions.as_ref().is_none_or(|it| it.find(key).is_some());
        let is_filled_in = |key: &str, value: &Value| {
            !is_chosen(key) && DEFAULTS.iter().any(|it| it.0 == key && Some(it.1) == value.number())
        };
        let sensitive = planned.get("sensitive_values");
        let mut entries: Vec<_> =
            (known.entries().iter().filter(|(key, value)| !is_filled_in(key, value)))
                .map(|(key, value)| match sensitive.get(key).flag() {
                    Some(true) => (key.clone(), Value::unknown("it is sensitive", &value.place)),
                    _ => (key.clone(), value.clone()),
                })
                .collect();
        for (key, expression) in expressions.iter().flat_map(Value::entries) {
            let pending = || self.pending(module, unindexed(&id).1, expression, place);
            match (&**key, known.find(key)) {
                ("redrive_policy", None) => {
                    let reason = "the plan does not have it until the DLQ exists; check the .tf files instead";
                    let policy = [
                        ("deadLetterTargetArn", pending()),
                        ("maxReceiveCount", Value::unknown(reason, place)),
                    ];
                    entries.push((key.clone(), Value::map(policy, place)));
                }
                (_, None) if kind != Type::Other || cloud::is_dead_letter_key(key) => {
                    entries.push((key.clone(), pending()))
                }
                // A block is in the plan, but for the attributes that are pending.
                (_, Some(blocks)) if !expression.items().is_empty() => entries.push((
                    key.clone(),
                    self.with_pending(module, unindexed(&id).1, blocks, expression),
                )),
                _ => {}
            }
        }
        Resource::new(kind, Dialect::Terraform, &id, Value::map(entries, place), place)
    }

    fn with_pending(
        &self,
        module: usize,
        index: &str,
        known: &Value,
        expressions: &Value,
    ) -> Value {
        let ([block], [expressions]) = (known.items(), expressions.items()) else {
            return known.clone();
        };
        let filled = expressions.entries().iter().map(|(key, expression)| match block.find(key) {
            Some(inner) => (key.clone(), self.with_pending(module, index, inner, expression)),
            None => (key.clone(), self.pending(module, index, expression, &block.place)),
        });
        Value::list(
            [Value::map(block.entries().iter().cloned().chain(filled), &block.place)],
            &known.place,
        )
    }

    /// A value that is not known yet, with links to the resources that it refers to.
    fn pending(&self, module: usize, index: &str, expression: &Value, place: &Place) -> Value {
        let mut ids = Vec::new();
        self.follow(module, index, expression, 0, &mut ids);
        ids.sort();
        ids.dedup();
        let links: Vec<_> = ids.iter().map(|id| Value::link(id, place)).collect();
        Value::unknown("it is not known until the plan is applied", place).decides(&links)
    }

    fn follow(
        &self,
        at: usize,
        index: &str,
        expression: &Value,
        depth: usize,
        ids: &mut Vec<String>,
    ) {
        let (module, references) = (&self.modules[at], expression.get("references"));
        let references: Vec<_> =
            references.items().iter().map(|it| it.sketch().replace('"', "")).collect();
        if depth > 2 * limits::MODULE_DEPTH
            || !self.budget.spend(1 + (references.len() * references.len()) as u64)
        {
            return;
        }
        // Each reference is listed again with its last step taken off.
        let is_longest = |it: &&String| {
            !references.iter().any(|other| {
                other.strip_prefix(*it).is_some_and(|rest| rest.starts_with(['.', '[']))
            })
        };
        for reference in references.iter().filter(is_longest) {
            let parts: Vec<_> = reference.splitn(4, '.').collect();
            let [root, name, ..] = parts[..] else { continue };
            let (name, own_index) = unindexed(name);
            let address = format!("{}{root}.{name}", module.prefix);
            // `queue[each.key]` names no instance, but is the one with the key of its user.
            let wanted =
                format!("{address}{}", if own_index.is_empty() { index } else { own_index });
            match (root, &module.caller) {
                ("var", Some((caller, arguments))) => {
                    let index = unindexed(module.prefix.trim_end_matches('.')).1;
                    self.follow(*caller, index, &arguments.get(name), depth + 1, ids)
                }
                ("module", _) => {
                    let all = self.children.get(&address).map_or(&[][..], Vec::as_slice);
                    self.budget.spend(all.len() as u64);
                    let same = all.iter().find(|&&child| {
                        self.modules[child].prefix.strip_suffix('.') == Some(&wanted)
                    });
                    for &child in same.map_or(all, std::slice::from_ref) {
                        let outputs = self.modules[child].configured.get("outputs");
                        let output = outputs.get(parts.get(2).map_or("", |name| unindexed(name).0));
                        self.follow(child, "", &output.get("expression"), depth + 1, ids);
                    }
                }
                _ => {
                    let all = self.ids.get(&address).map_or(&[][..], Vec::as_slice);
                    self.budget.spend(all.len() as u64 / 8);
                    ids.extend_from_slice(if all.contains(&wanted) {
                        std::slice::from_ref(&wanted)
                    } else {
                        all
                    });
                }
            }
        }
    }
}

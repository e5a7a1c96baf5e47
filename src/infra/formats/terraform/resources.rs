//! The resources of a configuration that bear on queues, from every instance of every module.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::evaluator::{Evaluator, Instance};
use super::expression::Environment;
use super::module::ModuleSource;
use super::registry;
use crate::infra::cloud::{Dialect, Resource, Type};
use crate::infra::place::Place;
use crate::infra::value::{Kind, Value};

pub(super) fn all(evaluator: &mut Evaluator) -> Vec<Resource> {
    let (mut found, mut owners) = (Vec::new(), Vec::new());
    // Entering a module adds a scope, so this reaches them all.
    let mut scope = 0;
    while scope < evaluator.scopes.len() && evaluator.limit_passed().is_none() {
        let module = evaluator.scopes[scope].module.clone();
        evaluator.budget.spend(module.items.len() as u64 / 8);
        for (address, block) in &module.items {
            let kind = Type::of(block.labels.first().map_or("", String::as_str));
            let is_wanted = block.name == "module"
                || (block.name == "resource"
                    && (kind != Type::Other || block.names_dead_letters()));
            if !is_wanted || evaluator.limit_passed().is_some() {
                continue;
            }
            let expanded = evaluator.reference(scope, address, &block.place);
            for value in expanded.parts().chain([&expanded]) {
                let Kind::Instance(number) = value.kind else { continue };
                let resources = of_instance(evaluator, number, kind);
                owners.extend(resources.iter().map(|_| evaluator.instances[number].clone()));
                found.extend(resources);
            }
        }
        scope += 1;
    }
    let mut calls = HashMap::<PathBuf, Vec<&Place>>::new();
    for scope in &evaluator.scopes {
        let places = calls.entry(scope.module.folder.clone()).or_default();
        places.extend(scope.call.as_ref().map(|call| &call.block.place));
        places.dedup();
    }
    for (resource, owner) in found.iter_mut().zip(owners) {
        let mut is_shared = true;
        for instance in with_callers(evaluator, owner) {
            resource.conditions.extend(instance.condition.clone());
            // A queue is shown at the call of a module that several calls share.
            if is_shared && !resource.calls.is_empty() {
                resource.place = instance.block.place.clone();
            }
            is_shared =
                is_shared && calls[&evaluator.scopes[instance.scope].module.folder].len() > 1;
            resource.calls.push(instance.block.place.clone());
        }
    }
    found.extend(evaluator.scopes.iter().find_map(|scope| scope.module.lost_redrive.as_ref()).map(
        |place| {
            let values = Value::unknown(format!("{} cannot be read", place.file.display()), place);
            Resource::new(Type::SqsRedrive, Dialect::Terraform, "", values, place)
        },
    ));
    found
}

/// An instance, and the module calls around it from the inside out.
fn with_callers(
    evaluator: &Evaluator,
    instance: Rc<Instance>,
) -> impl Iterator<Item = Rc<Instance>> {
    std::iter::successors(Some(instance), |inner| evaluator.scopes[inner.scope].call.clone())
}

fn of_instance(evaluator: &mut Evaluator, number: usize, kind: Type) -> Vec<Resource> {
    let instance = evaluator.instances[number].clone();
    let Instance { id, block, scope, names, .. } = &*instance;
    let values = |evaluator: &mut Evaluator| {
        let values = evaluator.body(block, *scope, names);
        // The parts are shared, but whoever reads them walks them all.
        evaluator.budget.spend(values.weight() / 8);
        values
    };
    let resource =
        |kind, values| vec![Resource::new(kind, Dialect::Terraform, id, values, &block.place)];
    if block.name != "module" {
        return resource(kind, values(evaluator));
    }
    match ModuleSource::of(block) {
        ModuleSource::Sqs => registry::sqs(id, &values(evaluator)),
        ModuleSource::Lambda { is_alias } => registry::lambda(id, &values(evaluator), is_alias),
        ModuleSource::Local(_) => {
            if let Err(cause) = evaluator.enter(number) {
                evaluator
                    .problems
                    .push(block.place.gap(format!("this module cannot be read: {cause}")));
            }
            Vec::new()
        }
        ModuleSource::Remote { may_have_queues } => {
            let reason =
                "its module is remote, and nothing is downloaded; check the JSON of a plan instead";
            let mut resources = Vec::from_iter(
                may_have_queues.then(|| Resource::unreadable(id, &block.place, reason)),
            );
            if block.names_dead_letters() {
                resources.extend(resource(Type::Other, values(evaluator)));
            }
            resources
        }
    }
}

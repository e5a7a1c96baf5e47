//! CloudFormation's parameters, conditions, mappings and intrinsic functions.

use std::collections::HashMap;

use crate::infra::given::Given;
use crate::infra::limits;
use crate::infra::place::Place;
use crate::infra::value::{Budget, Kind, Value, too_many_references, too_many_steps};

pub(super) struct Template<'a> {
    document: &'a Value,
    given: &'a Given,
    conditions: HashMap<String, Value>,
    depth: usize,
    pub budget: Budget,
}

impl<'a> Template<'a> {
    pub fn new(document: &'a Value, given: &'a Given) -> Self {
        Self { document, given, conditions: HashMap::new(), depth: 0, budget: Budget::default() }
    }

    /// A value with every function in it applied. `AWS::NoValue` becomes null.
    pub fn evaluate(&mut self, value: &Value) -> Value {
        let place = &value.place;
        if self.depth >= limits::REFERENCE_DEPTH {
            return Value::unknown(too_many_references(), place);
        }
        if !self.budget.spend(1) {
            return Value::unknown(too_many_steps(), place);
        }
        self.depth += 1;
        let result = match (&value.kind, value.entries()) {
            (Kind::Text(text), _) if text.contains("{{resolve:") => {
                Value::unknown("it is looked up in SSM or Secrets Manager on deploy", place)
            }
            (Kind::List(items), _) => {
                let items = items.iter().map(|item| self.evaluate(item));
                Value::list(items.filter(|item| !item.is_null()).collect::<Vec<_>>(), place)
            }
            _ if value.find("Fn::Transform").is_some() => {
                Value::unknown("a macro writes it on deploy", place)
            }
            (_, [(name, argument)]) if &**name == "Ref" || name.starts_with("Fn::") => {
                self.call(name, argument, place)
            }
            (Kind::Map(entries), _) => {
                let entries = entries.iter().map(|(key, part)| (key.clone(), self.evaluate(part)));
                Value::map(entries.collect::<Vec<_>>(), place)
            }
            _ => value.clone(),
        };
        self.depth -= 1;
        result
    }

    /// The condition of this name: true, false or unknown.
    pub fn condition(&mut self, name: &Value) -> Value {
        let key = name.sketch();
        if let Some(known) = self.conditions.get(&key) {
            return known.clone();
        }
        self.conditions.insert(key.clone(), Value::unknown(too_many_references(), &name.place));
        let result = match self.document.get("Conditions").find(&key) {
            Some(test) => self.test(test),
            None => Value::unknown("its condition is not defined", &name.place),
        };
        self.conditions.insert(key, result.clone());
        result
    }

    fn test(&mut self, test: &Value) -> Value {
        let result = match test.find("Condition") {
            Some(name) if self.depth < limits::REFERENCE_DEPTH => {
                self.depth += 1;
                let result = self.condition(name);
                self.depth -= 1;
                result
            }
            _ => self.evaluate(test),
        };
        match result.flag() {
            None if !result.is_unknown() => {
                Value::unknown("its condition is neither true nor false", &test.place)
            }
            _ => result,
        }
    }

    fn call(&mut self, name: &str, argument: &Value, place: &Place) -> Value {
        let truth = |flag| Value::new(Kind::Bool(flag), place);
        match (name, argument.items()) {
            ("Ref", _) => {
                let name = self.evaluate(argument);
                name.text()
                    .map_or_else(|| malformed("Ref", &name), |name| self.reference(&name, place))
            }
            ("Fn::GetAtt", items) => {
                self.attribute(&items.first().unwrap_or(argument).sketch(), place)
            }
            ("Fn::If", [condition, yes, no]) => {
                let condition = self.condition(condition);
                match condition.flag() {
                    Some(flag) => self.evaluate(if flag { yes } else { no }),
                    None => condition.decides(&[self.evaluate(yes), self.evaluate(no)]),
                }
            }
            ("Fn::Not", [test]) => {
                let result = self.test(test);
                result.flag().map_or(result.spread(), |flag| truth(!flag))
            }
            ("Fn::And" | "Fn::Or", tests) => {
                let (decisive, results) =
                    (name == "Fn::Or", tests.iter().map(|test| self.test(test)));
                let results: Vec<_> = results.collect();
                match results.iter().find(|result| result.is_unknown()) {
                    _ if results.iter().any(|result| result.flag() == Some(decisive)) => {
                        truth(decisive)
                    }
                    Some(unknown) => unknown.spread(),
                    None => truth(!decisive),
                }
            }
            ("Fn::Equals", [a, b]) => {
                // A parameter is text, whether or not the other side is quoted.
                let [a, b] = [a, b].map(|side| self.evaluate(side)).map(|side| {
                    side.text().map_or(side.clone(), |text| Value::of_text(&text, place))
                });
                self.budget.spend(a.weight().min(b.weight()));
                a.same(&b).map_or_else(|| a.first_unknown().unwrap_or(&b).spread(), truth)
            }
            ("Fn::Sub", [text, variables]) => self.substitute(text, Some(variables), place),
            ("Fn::Sub", items) => self.substitute(items.first().unwrap_or(argument), None, place),
            ("Fn::FindInMap", [map, first, second, rest @ ..]) => {
                self.find_in_map([map, first, second], rest.first())
            }
            ("Fn::ImportValue", _) => {
                Value::sketched("${?}", "it is imported from another stack", place)
            }
            ("Fn::ToJsonString", _) => self.evaluate(argument),
            (_, [a, b]) => {
                let (a, b) = (self.evaluate(a), self.evaluate(b));
                self.call_on_two(name, &a, &b, place)
            }
            _ => malformed(name, argument),
        }
    }

    fn call_on_two(&self, name: &str, a: &Value, b: &Value, place: &Place) -> Value {
        match (name, a.text(), b.text()) {
            _ if !self.budget.spend(b.weight()) => Value::unknown(too_many_steps(), place),
            ("Fn::Join", ..) if !b.is_unknown() => {
                let parts: Vec<_> =
                    b.items().iter().flat_map(|item| [a, item]).skip(1).cloned().collect();
                Value::joined(&parts, place, &self.budget)
            }
            ("Fn::Split", Some(mark), Some(text))
                if self.budget.spend(text.matches(&mark).count() as u64) =>
            {
                Value::list(text.split(&mark).map(|part| Value::of_text(part, place)), place)
            }
            ("Fn::Select", Some(index), _) => {
                let item = index.parse().ok().and_then(|index: usize| b.items().get(index));
                item.cloned().unwrap_or_else(|| malformed(name, b))
            }
            _ => malformed(name, if a.is_unknown() { a } else { b }),
        }
    }

    fn reference(&mut self, name: &str, place: &Place) -> Value {
        match self.document.get("Parameters").find(name) {
            _ if name == "AWS::NoValue" => Value::null(place),
            Some(parameter) => self.parameter(name, parameter),
            None if name.starts_with("AWS::") => self.given.get(name).unwrap_or_else(|| {
                let reason = format!("{name} is known only on deploy; give it with --var");
                Value::sketched(&format!("${{{name}}}"), &reason, place)
            }),
            None => self.attribute(name, place),
        }
    }

    /// `Queue`, `Queue.Arn` and SAM's `Function.Alias` all stand for the resource.
    fn attribute(&self, name: &str, place: &Place) -> Value {
        Value::link(name.split('.').next().unwrap_or(name), place)
    }

    fn parameter(&self, name: &str, declaration: &Value) -> Value {
        let unknown = |predicate| Value::unknown_named(name, predicate, &declaration.place);
        let (kind, default) = (declaration.get("Type").sketch(), declaration.get("Default"));
        let value = match (self.given.get(name), declaration.get("AllowedValues").items()) {
            _ if declaration.get("NoEcho").flag() == Some(true) => return unknown("is a secret"),
            (Some(given), _) => given,
            // Its default is the name of an SSM parameter, and not that parameter's value.
            _ if kind.starts_with("AWS::SSM::Parameter::Value") => {
                return unknown("is looked up in SSM; give it with --var");
            }
            _ if !default.is_null() => default,
            (_, [only]) => only.clone(),
            _ => return unknown("has no default; give it with --var"),
        };
        match value.text().filter(|_| kind.contains("List")) {
            Some(text) if self.budget.spend(text.len() as u64) => Value::list(
                text.split(',').map(|item| Value::of_text(item.trim(), &value.place)),
                &value.place,
            ),
            _ => value,
        }
    }

    fn substitute(&mut self, text: &Value, variables: Option<&Value>, place: &Place) -> Value {
        // serverless.yml may have left holes in it already.
        let (Some(text), true) = (text.text(), self.budget.spend(text.weight())) else {
            return malformed("Fn::Sub", text);
        };
        let (mut parts, mut rest) = (Vec::new(), text.as_str());
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            parts.extend((!before.is_empty()).then(|| Value::of_text(before, place)));
            parts.push(match (name.strip_prefix('!'), variables.and_then(|it| it.find(name))) {
                (Some(literal), _) => Value::of_text(&format!("${{{literal}}}"), place),
                (_, Some(variable)) => self.evaluate(variable),
                _ => self.reference(name.trim(), place),
            });
            rest = if self.budget.spend(2) { after } else { "" };
        }
        parts.extend((!rest.is_empty()).then(|| Value::of_text(rest, place)));
        match &parts[..] {
            [only] => only.clone(),
            _ => self.evaluate(&Value::joined(&parts, place, &self.budget)),
        }
    }

    /// Where a key is unknown, the answer is still known if every entry gives the same.
    fn find_in_map(&mut self, keys: [&Value; 3], options: Option<&Value>) -> Value {
        let keys = keys.map(|key| self.evaluate(key));
        let default =
            options.and_then(|options| options.find("DefaultValue")).map(|it| self.evaluate(it));
        let mut found = vec![self.document.get("Mappings")];
        for key in &keys {
            found = match key.text() {
                Some(key) => found.iter().map(|map| map.get(&key)).collect(),
                None => found.iter().flat_map(Value::parts).cloned().collect(),
            };
            self.budget.spend(found.len() as u64);
        }
        found.retain(|value| !value.is_null());
        match keys.iter().find(|key| key.text().is_none()) {
            Some(key) if self.budget.spend(found.iter().map(Value::weight).sum()) => {
                found.extend(default);
                malformed("Fn::FindInMap", key).decides(&found)
            }
            _ => (found.pop().or(default))
                .unwrap_or_else(|| Value::unknown("the mapping has no such key", &keys[2].place)),
        }
    }
}

/// The result of a function whose argument is unknown, or is not what it takes.
fn malformed(function: &str, argument: &Value) -> Value {
    match argument.is_unknown() {
        true => argument.spread(),
        false => Value::unknown(format!("{function} cannot be evaluated here"), &argument.place),
    }
}

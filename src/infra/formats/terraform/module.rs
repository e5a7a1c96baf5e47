//! The `.tf` files of one folder, parsed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Body, Structure};

use crate::infra::cloud::{Type, is_dead_letter_key};
use crate::infra::limits;
use crate::infra::place::{Lines, Place, Problem};
use crate::infra::repository::{Repository, name_of};

#[derive(Default)]
pub(super) struct Module {
    pub folder: PathBuf,
    /// By address: `var.x`, `local.x`, `output.x`, `module.x`, `data.type.x` or `type.x`.
    pub items: BTreeMap<String, Rc<Block>>,
    pub problems: Vec<Problem>,
    /// A file that cannot be parsed, and may hold the redrive policy of a queue in another.
    pub lost_redrive: Option<Place>,
}

pub(super) struct File {
    pub place: Place,
    lines: Lines,
}

#[derive(Clone)]
pub(super) struct Block {
    pub name: String,
    pub labels: Vec<String>,
    pub place: Place,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub(super) struct Attribute {
    pub file: Rc<File>,
    /// Its key is the attribute's name.
    pub place: Place,
    pub expression: Expression,
}

impl File {
    pub fn new(path: &Path, text: &str) -> Self {
        Self { place: Place::of(path), lines: Lines::of(text) }
    }

    /// The line on which something starts, if it was parsed from this file.
    pub fn line_of(&self, part: &impl Span) -> Option<usize> {
        part.span().map(|span| self.lines.at(span.start))
    }
}

/// Adds a text's marks to the count for its configuration, unless that passes the limit.
pub(super) fn count_marks(text: &str, file: &Place, marks: &mut usize) -> Result<(), Problem> {
    let own = text
        .bytes()
        .filter(|&byte| byte == b'\n' || (byte.is_ascii_punctuation() && byte != b'_'))
        .count();
    if *marks + own > limits::TERRAFORM_MARKS {
        let limit = limits::TERRAFORM_MARKS;
        return Err(file.problem(format!(
            "its configuration is over the limit of {limit} punctuation marks and lines"
        )));
    }
    *marks += own;
    Ok(())
}

/// A whole file as a block with no name.
pub(super) fn parse(path: &Path, text: &str, marks: &mut usize) -> Result<Block, Problem> {
    let file = Rc::new(File::new(path, text));
    count_marks(text, &file.place, marks)?;
    let body = hcl_edit::parser::parse_body(text).map_err(|error| {
        file.place
            .at(error.location().line())
            .problem(format!("it is not valid HCL: {}", error.message()))
    })?;
    Ok(Block::new(String::new(), Vec::new(), file.place.clone(), body, &file))
}

impl Block {
    fn new(name: String, labels: Vec<String>, place: Place, body: Body, file: &Rc<File>) -> Self {
        let mut block = Self { name, labels, place, attributes: Vec::new(), blocks: Vec::new() };
        for structure in body {
            let place =
                |line: Option<usize>, key: &str| file.place.at(line.unwrap_or(0)).named(key);
            match structure {
                Structure::Attribute(attribute) => block.attributes.push(Attribute {
                    file: file.clone(),
                    place: place(file.line_of(&attribute.key), attribute.key.as_str()),
                    expression: attribute.value,
                }),
                Structure::Block(inner) => {
                    let place = place(file.line_of(&inner.ident), inner.ident.as_str());
                    let labels = inner.labels.iter().map(|label| label.as_str().into()).collect();
                    block.blocks.push(Self::new(
                        inner.ident.as_str().into(),
                        labels,
                        place,
                        inner.body,
                        file,
                    ));
                }
            }
        }
        block
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| *attribute.place.key == *name)
    }

    /// The key under which its values go: a `dynamic` block's is its label.
    pub fn key(&self) -> &str {
        self.labels.first().filter(|_| self.name == "dynamic").unwrap_or(&self.name)
    }

    pub fn names_dead_letters(&self) -> bool {
        self.attributes.iter().any(|attribute| is_dead_letter_key(&attribute.place.key))
            || self
                .blocks
                .iter()
                .any(|block| is_dead_letter_key(block.key()) || block.names_dead_letters())
    }

    /// What an override file does to it.
    fn overridden_by(&self, other: Self) -> Self {
        let mut block = self.clone();
        block.attributes.retain(|own| other.attribute(&own.place.key).is_none());
        block.blocks.retain(|own| other.blocks.iter().all(|new| new.key() != own.key()));
        block.attributes.extend(other.attributes);
        block.blocks.extend(other.blocks);
        block
    }
}

impl Module {
    pub fn read(folder: &Path, repository: &Repository, marks: &mut usize) -> Self {
        let mut module = Self { folder: folder.into(), ..Self::default() };
        let mut paths = repository.files_in(folder).unwrap_or_else(|problem| {
            module.problems.push(problem);
            Vec::new()
        });
        paths.retain(|path| {
            [".tf", ".tofu", ".tf.json"].iter().any(|end| name_of(path).ends_with(end))
        });
        paths.sort_by_key(|path| is_override(path));
        for path in paths {
            let text = repository.read(&path);
            let parsed = text.clone().and_then(|text| match name_of(&path).ends_with(".json") {
                true => Err(Place::of(&path)
                    .problem("Terraform's JSON syntax is not read; check a plan of it")),
                false => parse(&path, &text, marks),
            });
            match parsed {
                Ok(file) => {
                    file.blocks.into_iter().for_each(|block| module.add(block, is_override(&path)))
                }
                Err(problem) => {
                    if text.ok().is_none_or(|text| text.contains("aws_sqs_queue_redrive_policy")) {
                        module.lost_redrive = Some(problem.place.clone());
                    }
                    module.problems.push(problem);
                }
            }
        }
        module
    }

    fn add(&mut self, block: Block, is_override: bool) {
        let labels = block.labels.join(".");
        let address = match block.name.as_str() {
            "resource" => labels,
            "variable" => format!("var.{labels}"),
            "local" | "output" | "module" | "data" => format!("{}.{labels}", block.name),
            "locals" => {
                for attribute in block.attributes {
                    let (labels, place) =
                        (vec![attribute.place.key.to_string()], attribute.place.clone());
                    let local = Block {
                        name: "local".into(),
                        labels,
                        place,
                        attributes: vec![attribute],
                        blocks: Vec::new(),
                    };
                    self.add(local, is_override);
                }
                return;
            }
            _ => return,
        };
        match self.items.get(&address) {
            Some(earlier) if is_override => {
                _ = self.items.insert(address, earlier.overridden_by(block).into())
            }
            Some(_) if Type::is_queue_in(&address) => self
                .problems
                .push(block.place.gap(format!("{address} is defined twice; the first is used"))),
            Some(_) => {}
            None => _ = self.items.insert(address, block.into()),
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = (&String, &Rc<Block>)> {
        self.items.iter().filter(|(_, block)| block.name == "module")
    }
}

fn is_override(path: &Path) -> bool {
    let stem = name_of(path).split('.').next().unwrap_or_default();
    stem == "override" || stem.ends_with("_override")
}

/// Where a module call gets its module.
pub(super) enum ModuleSource {
    Local(String),
    /// terraform-aws-modules' SQS module.
    Sqs,
    /// Its Lambda module, or that module's `alias`.
    Lambda {
        is_alias: bool,
    },
    Remote {
        may_have_queues: bool,
    },
}

impl ModuleSource {
    pub fn of(call: &Block) -> Self {
        let source =
            call.attribute("source").and_then(|it| it.expression.as_str()).unwrap_or_default();
        let lower = source.to_lowercase();
        let is_ours = |name: &str| {
            [
                format!("terraform-aws-modules/{name}/aws"),
                format!("terraform-aws-modules/terraform-aws-{name}"),
            ]
            .iter()
            .find_map(|known| lower.split_once(known))
            .map(|(_, rest)| {
                rest.split_once("//").map_or("", |(_, inner)| inner.split('?').next().unwrap_or(""))
            })
        };
        let is_queue_word = |text: &str| {
            ["sqs", "queue", "pubsub", "pub-sub", "servicebus", "service-bus"]
                .iter()
                .any(|word| text.contains(word))
        };
        let is_queue_argument = |attribute: &Attribute| {
            ["max_receive_count", "visibility_timeout", "max_delivery", "event_source_mapping"]
                .iter()
                .any(|word| attribute.place.key.contains(word))
        };
        match (is_ours("sqs"), is_ours("lambda")) {
            // What `terraform init` downloaded is not in a checkout.
            _ if !source.contains(".terraform/")
                && [".", ".."].contains(&source.split(['/', '\\']).next().unwrap_or("")) =>
            {
                Self::Local(source.replace('\\', "/"))
            }
            (Some(""), _) => Self::Sqs,
            (_, Some(inner @ ("" | "modules/alias"))) => {
                Self::Lambda { is_alias: !inner.is_empty() }
            }
            _ => Self::Remote {
                may_have_queues: is_queue_word(&lower)
                    || call.attributes.iter().any(is_queue_argument),
            },
        }
    }
}

//! Every queue under some paths.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::cloud::Type;
use super::files::{self, extension, is_document, is_infrastructure, is_terraform};
use super::formats::{
    Sources, cloudformation, host_json, printed, rabbitmq, serverless, sidekiq, spring, terraform,
};
use super::place::{Place, Problem};
use super::queue::Queue;
use super::repository::{Repository, folder_of, name_of, tidy};
use super::syntax::document;
use super::variables::Variables;
use super::{accept, limits};

/// Enough for expressions that are nested and chained up to the limits, with a wide margin.
const STACK_BYTES: usize = 64 << 20;

/// What some files and folders hold.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// The queues, in the order of their files and lines.
    pub queues: Vec<Queue>,
    /// What could not be read.
    pub problems: Vec<Problem>,
    /// The `.toml` files, which may be scenarios.
    pub toml_files: Vec<PathBuf>,
    /// The names in [`Variables::values`] that nothing asked for.
    pub unused_variables: Vec<String>,
}

impl Inventory {
    /// Reads `paths`. It fails only for a path that does not exist, or a bad file of variables.
    pub fn of(
        paths: &[PathBuf],
        variables: &Variables,
        repository: &Repository,
    ) -> Result<Self, Problem> {
        std::thread::scope(|scope| {
            let reader = std::thread::Builder::new().stack_size(STACK_BYTES);
            let reader = reader.spawn_scoped(scope, || read(paths, variables, repository));
            let reader =
                reader.map_err(|error| Place::of(repository.root()).problem(error.to_string()))?;
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn add(&mut self, queues: Result<Vec<Queue>, Problem>) {
        match queues {
            Ok(queues) if self.queues.len() + queues.len() <= limits::QUEUES => {
                self.queues.extend(queues)
            }
            Ok(queues) => {
                let cause =
                    format!("its queues take the scan over the limit of {}", limits::QUEUES);
                self.problems.push(Place::of(&queues[0].unit).problem(cause));
            }
            Err(problem) => self.problems.push(problem),
        }
    }
}

/// The files that are read together, by their folder.
type Groups = BTreeMap<PathBuf, Vec<PathBuf>>;

fn read(
    paths: &[PathBuf],
    variables: &Variables,
    repository: &Repository,
) -> Result<Inventory, Problem> {
    let (given, mut found) = (variables.load(repository)?, Inventory::default());
    let sources = Sources { repository, given: &given };
    let (mut named, mut walked) = (BTreeSet::new(), BTreeSet::new());
    for path in paths {
        repository.resolve(path)?;
        match path.is_dir() {
            true => walked.extend(files::under(path, &mut found.problems)),
            false => _ = named.insert(tidy(path)),
        }
    }
    let (mut configurations, mut applications) = (Groups::new(), Groups::new());
    let mut included = BTreeSet::new();
    for path in named.union(&walked) {
        let (is_named, folder) = (named.contains(path), folder_of(path).to_path_buf());
        if is_terraform(path) || (is_named && extension(path) == "tfvars") {
            configurations.entry(folder).or_default().push(path.clone());
        } else if spring::is_application(path) {
            applications.entry(folder).or_default().push(path.clone());
        } else if is_document(path) {
            let queues = read_document(path, is_named, sources, &mut found.problems, &mut included);
            found.add(queues);
        } else if extension(path) == "toml" || (is_named && !is_infrastructure(path)) {
            found.toml_files.push(path.clone());
        }
    }
    found.queues.retain(|queue| !included.contains(&queue.unit));
    read_terraform(&configurations, &walked, sources, &mut found);
    for (folder, mut files) in applications {
        // A profile's file adds to the application's own.
        let siblings = repository.files_in(&folder).unwrap_or_default().into_iter();
        files
            .extend(siblings.filter(|it| spring::is_application(it) && !name_of(it).contains('-')));
        files.sort();
        files.dedup();
        found.add(spring::read(&files, sources));
    }
    found.queues.sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
    accept::apply(&mut found.queues, repository, &mut found.problems);
    let mut seen = BTreeSet::new();
    found
        .problems
        .retain(|it| seen.insert((it.place.file.clone(), it.place.line, it.cause.clone())));
    let names = variables.values.iter().map(|(name, _)| name);
    found.unused_variables = names.filter(|name| !given.was_used(name)).cloned().collect();
    Ok(found)
}

fn read_terraform(
    configurations: &Groups,
    walked: &BTreeSet<PathBuf>,
    sources: Sources,
    found: &mut Inventory,
) {
    let real = |folder: &Path| sources.repository.resolve(folder).ok();
    let surveys: Vec<_> =
        configurations.keys().map(|folder| terraform::survey(folder, sources.repository)).collect();
    let mut called = BTreeSet::new();
    for (folder, survey) in configurations.keys().zip(&surveys) {
        // An example calls the module that it stands in, which is still a configuration of its own.
        let is_around = |module: &PathBuf| real(folder).is_some_and(|own| own == *module);
        called.extend(
            survey
                .calls
                .iter()
                .filter_map(|module| real(module))
                .filter(|module| !is_around(module)),
        );
    }
    for ((folder, files), survey) in configurations.iter().zip(surveys) {
        found.problems.extend(survey.problems);
        // A module is judged with the values that its callers give it.
        if !survey.may_have_queues || real(folder).is_some_and(|folder| called.contains(&folder)) {
            continue;
        }
        let is_whole = files.iter().any(|file| walked.contains(file) || !is_terraform(file));
        let queues = terraform::read(folder, sources, &mut found.problems).map(|mut queues| {
            queues.retain(|queue| is_whole || files.iter().any(|file| queue.is_in(file)));
            queues
        });
        found.add(queues);
    }
}

/// Words that any file with a queue has, so that the others need not be parsed.
const SIGNS: &[&str] = &[
    "AWS::Serverless::Function",
    "VisibilityTimeout",
    "QueueArn",
    "RedrivePolicy",
    "ack_policy",
    "\"queues\"",
];

fn read_document(
    path: &Path,
    is_named: bool,
    sources: Sources,
    problems: &mut Vec<Problem>,
    included: &mut BTreeSet<PathBuf>,
) -> Result<Vec<Queue>, Problem> {
    let (name, file) = (name_of(path).to_lowercase(), Place::of(path));
    let text = sources.repository.read(path)?;
    let is_yaml = name.ends_with(".yml") || name.ends_with(".yaml");
    if is_yaml
        && name.contains("sidekiq")
        && ["queues:", "concurrency:", "max_retries:"].iter().any(|key| text.contains(key))
    {
        return sidekiq::read(&text, &file, sources.given);
    }
    let is_service = name.starts_with("serverless")
        || text.lines().any(|line| line.starts_with("service:") && text.contains("\nprovider:"));
    let has_sign = is_service
        || name == "host.json"
        || Type::is_queue_in(&text)
        || SIGNS.iter().any(|sign| text.contains(sign));
    if is_named
        && (name.ends_with(".properties") || text.lines().any(|line| line.starts_with("spring")))
    {
        return spring::read(&[path.into()], sources);
    }
    if !is_named && (!has_sign || name.ends_with(".properties")) {
        return Ok(Vec::new());
    }
    let document = document(path, &text)?;
    match terraform::plan::read(&document)
        .or_else(|| printed::sqs(&document))
        .or_else(|| printed::nats(&document))
    {
        Some(queues) => Ok(queues),
        None if cloudformation::is_template(&document) => {
            cloudformation::read(&document, sources.given)
        }
        None if serverless::is_service(&document) => {
            serverless::read(&document, sources, problems, included)
        }
        None if rabbitmq::is_definitions(&document) => rabbitmq::read(&document),
        None if name == "host.json" || (is_named && document.find("extensions").is_some()) => {
            Ok(host_json::read(&document))
        }
        None if is_named
            && is_yaml
            && [":queues", ":concurrency", ":max_retries"]
                .iter()
                .any(|key| document.find(key).is_some()) =>
        {
            sidekiq::read(&text, &file, sources.given)
        }
        None if is_named => Err(file.problem("it is not in a format that retrysim reads")),
        None => Ok(Vec::new()),
    }
}

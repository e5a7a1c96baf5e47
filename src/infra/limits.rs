//! The limits on infrastructure files, each well above real use.

/// The size of one file.
pub const FILE_BYTES: u64 = 32 << 20;
/// The values in one document, with its aliases followed. 32 bytes of text count as one more.
pub const VALUES: u32 = 1_000_000;
/// Punctuation marks and line ends in one Terraform configuration. They bound its syntax tree.
pub const TERRAFORM_MARKS: usize = 1_000_000;
/// Lists and maps inside each other.
pub const NESTING: u8 = 100;
/// Expressions, references and includes that wait for each other.
pub const REFERENCE_DEPTH: usize = 400;
/// Modules that call each other.
pub const MODULE_DEPTH: usize = 16;
/// The instances of modules and resources in one configuration, after `count` and `for_each`.
pub const INSTANCES: usize = 20_000;
/// The steps of evaluating one configuration.
pub const STEPS: u64 = 2_000_000;
/// The queues in one scan.
pub const QUEUES: usize = 10_000;
/// The length of a queue's name, as it is shown.
pub const NAME_CHARS: usize = 200;

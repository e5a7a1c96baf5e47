//! One test binary, with a module for each behaviour.

mod check;
mod command_line;
mod compare;
mod dependency;
mod diagnostics;
mod editor;
mod generated;
mod guides;
mod intervals;
mod lessons;
mod life_cycle;
mod measures;
mod memory;
mod pace;
mod presets;
mod recordings;
mod reference_docs;
mod risk;
mod scenarios;
mod serve;
mod support;
mod sweep;
mod theory;
mod timelines;
mod tune;

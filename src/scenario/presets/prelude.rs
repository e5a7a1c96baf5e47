//! What each system's file is written with.

pub(super) use super::behaviour::*;
pub(super) use super::expansion::{Expansion, duration};
pub(super) use super::preset::Preset;
pub(super) use super::setting::{ANY, Form::*, Setting, Unit::*, setting};
pub(super) use crate::scenario::model::{Requeue, Wait};
pub(super) use crate::units::{LONGEST, MILLISECOND, MINUTE, SECOND};

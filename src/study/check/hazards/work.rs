//! What takes longer than a limit allows.

use crate::units::Nanos;

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub(crate) enum Work {
    /// This share of the runs of a job type, whose name may be empty.
    Runs { share: f64, job: String },
    Batch { size: u32, time: Nanos },
    FailingAttempt(Nanos),
}

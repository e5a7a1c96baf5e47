//! Settings that will do harm. A sound scenario has none.

mod capacity;
mod endings;
mod hazard;
mod leases;
mod neighbours;
mod outages;
mod severity;

use super::Check;
pub(crate) use hazard::{Hazard, LongOutages, Work};
pub use severity::Severity;

/// The hazards of a scenario: first those that stop the queue or lose messages.
pub(super) fn of(check: &Check) -> Vec<Hazard> {
    let finders = [
        endings::no_cap,
        endings::cap_out_of_reach,
        endings::expiry_on_arrival,
        endings::retention_before_cap,
        neighbours::lost_in_crash,
        neighbours::lane_never_released,
        outages::budget_deadlock,
        capacity::overload,
        capacity::deploy,
        leases::work,
        leases::sleep,
        leases::prefetch,
        leases::timeout,
        leases::batch_timeout,
        leases::poll_interval,
        endings::bad_luck,
        outages::outlasts_retries,
        outages::outlasts_retention,
        outages::not_ready,
        neighbours::batch_mates,
        neighbours::crash,
        capacity::storm,
        capacity::herd,
        neighbours::replay_defeats_dedupe,
    ];
    finders.iter().filter_map(|find| find(check)).collect()
}

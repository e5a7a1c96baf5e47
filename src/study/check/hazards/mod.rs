//! Settings that will do harm. A sound scenario has none.

mod capacity;
mod disruption;
mod endings;
mod hazard;
mod interruptions;
mod leases;
mod neighbours;
mod outages;
mod settings;
mod severity;
mod throttles;
mod work;

use super::Check;
pub(crate) use disruption::{Disruption, Killed, Killer};
pub(crate) use hazard::{Hazard, LongOutages};
pub use severity::Severity;
pub(crate) use work::Work;

/// The hazards of a scenario: first those that stop the queue or lose messages.
pub(super) fn of(check: &Check) -> Vec<Hazard> {
    let finders: &[fn(&Check) -> Option<Hazard>] = &[
        settings::borrowed,
        settings::refused,
        settings::without_effect,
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
        |check| interruptions::deadline(check).map(Hazard::Disruption),
        |check| interruptions::restarts(check).map(Hazard::Disruption),
        |check| interruptions::scale_in(check).map(Hazard::Disruption),
        |check| throttles::refusals(check).map(Hazard::Disruption),
        |check| throttles::expiry(check).map(Hazard::Disruption),
        |check| throttles::span(check).map(Hazard::Disruption),
        |check| throttles::copies(check).map(Hazard::Disruption),
        |check| throttles::slow_errors(check).map(Hazard::Disruption),
        endings::bad_luck,
        outages::outlasts_retries,
        outages::outlasts_retention,
        outages::not_ready,
        neighbours::batch_mates,
        neighbours::crash,
        capacity::storm,
        capacity::herd,
        neighbours::replay_defeats_dedupe,
        |check| throttles::waits_in_order(check).map(Hazard::Disruption),
        |check| interruptions::idle_scale_out(check).map(Hazard::Disruption),
    ];
    finders.iter().filter_map(|find| find(check)).collect()
}

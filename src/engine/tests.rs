//! The engine's small structures against naive models, under seeded random use.

use std::collections::BTreeSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::action::Action;
use super::divisor::Divisor;
use super::event::Cause;
use super::gauges::Level;
use super::ids::{Slot, Ticket};
use super::timers::Timers;
use super::traffic::to_nanos;
use super::window::Window;
use crate::units::NEVER;

/// Runs `test` with each of some seeds.
pub(super) fn for_each_seed(test: impl Fn(&mut Xoshiro256PlusPlus)) {
    (0..40).for_each(|seed| test(&mut Xoshiro256PlusPlus::seed_from_u64(seed)));
}

#[test]
fn timers_fire_by_time_then_phase_then_order_of_setting_and_only_void_ones_are_swept() {
    for_each_seed(|rng| {
        let (mut timers, mut expected) = (Timers::new(), Vec::new());
        let is_valid = |ticket: Ticket| ticket.version.is_multiple_of(10);
        for number in 0..3_000 {
            let (at, ticket) = (rng.random_range(0..50), Ticket { slot: Slot(1), version: number });
            if rng.random_bool(0.1) {
                timers.set(at, Action::Scale(number));
                expected.push((at, "second", number));
            } else {
                timers.set_voidable(at, Action::EndLease(ticket), is_valid);
                expected.extend(is_valid(ticket).then_some((at, "first", number)));
            }
        }
        assert!(timers.count() <= 2 * expected.len() + 256);
        let mut fired = Vec::new();
        while timers.next() != NEVER {
            let now = timers.next();
            match timers.take_due(now).unwrap() {
                Action::Scale(number) => fired.push((now, "second", number)),
                Action::EndLease(ticket) if is_valid(ticket) => {
                    fired.push((now, "first", ticket.version));
                }
                _ => {}
            }
        }
        expected.sort_unstable();
        assert_eq!(fired, expected);
    });
}

#[test]
fn timers_of_few_or_many_lengths_fire_as_a_sorted_set_does_while_more_are_set() {
    for_each_seed(|rng| {
        let (mut timers, mut model, mut now) = (Timers::new(), BTreeSet::new(), 0);
        let lengths = rng.random_range(1..40);
        for number in 0..3_000 {
            if rng.random_bool(0.55) {
                let at = now + 5 * rng.random_range(0..lengths);
                timers.set(at, Action::Scale(number));
                model.insert((at, number));
            } else if let Some((at, first)) = model.pop_first() {
                now = at;
                assert_eq!(timers.take_due(now), Some(Action::Scale(first)));
            }
            let next = model.first().map_or(NEVER, |&(at, _)| at);
            assert_eq!((timers.next(), timers.count()), (next, model.len()));
        }
    });
}

#[test]
fn a_length_rounds_to_the_nearest_nanosecond_and_a_half_goes_up() {
    let known = [(0.0, 0), (0.49, 0), (0.5, 1), (2.5, 3), (3.5, 4), (1e18, 10_u64.pow(18))];
    known.into_iter().for_each(|(length, nanos)| assert_eq!(to_nanos(length), nanos));
    assert_eq!(to_nanos(f64::INFINITY), i64::MAX as u64);
    for_each_seed(|rng| {
        for power in 0..52 {
            let half = rng.random_range(0..1_u64 << power) as f64 + 0.5;
            for length in [half, half.next_down(), half.next_up(), half * rng.random::<f64>()] {
                assert_eq!(to_nanos(length), length.round() as u64, "{length}");
            }
        }
    });
}

#[test]
fn a_window_counts_what_a_list_does_to_within_a_thousandth_of_its_length() {
    for_each_seed(|rng| {
        let (mut window, mut times, mut now) = (Window::new(10_000), Vec::new(), 0);
        for _ in 0..1_500 {
            now += rng.random_range(0..30);
            times.push(now);
            let within =
                |length| (times.len() - times.partition_point(|at| now - at >= length)) as u64;
            assert!((within(9_990)..=within(10_000)).contains(&window.add(now, 1)));
        }
    });
}

#[test]
fn a_level_integrates_as_a_sum_over_every_nanosecond_does() {
    for_each_seed(|rng| {
        let (mut level, mut count, mut sum) = (Level::default(), 0, 0);
        for now in 0..200 {
            if rng.random_bool(0.3) {
                count = rng.random_range(0..9);
                level.add(now, count as i32 - level.count() as i32);
            }
            assert_eq!(level.integral(now), sum);
            sum += count;
        }
    });
}

#[test]
fn a_divisor_gives_the_remainders_of_a_division() {
    for_each_seed(|rng| {
        for divisor in [1, 2, 3, 256, u32::MAX, rng.random_range(1..1_000), rng.random::<u32>() | 1]
        {
            for number in [0, 1, divisor - 1, divisor, u32::MAX, rng.random()] {
                assert_eq!(Divisor::new(divisor).remainder(number), number % divisor);
            }
        }
    });
}

#[test]
fn the_list_of_causes_is_in_their_order() {
    assert!(Cause::ALL.into_iter().map(|cause| cause as usize).eq(0..Cause::COUNT));
}

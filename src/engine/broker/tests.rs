//! The broker's structures against naive models, under seeded random use.

use rand::RngExt;

use super::lanes::Lanes;
use super::messages::{Flags, List, Messages, Start, State};
use super::ready::{Admits, ReadyQueue};
use crate::engine::event::{MessageId, MessageInfo, TrafficSource};
use crate::engine::ids::{LaneId, Slot, Ticket, WorkerId};
use crate::engine::switches::Switches;
use crate::engine::tests::for_each_seed;
use crate::engine::workload::{NewMessage, RunDraw};
use crate::units::Nanos;

/// Adds the one message that arrives `now`.
fn add(messages: &mut Messages, now: Nanos, lane: u32) -> Slot {
    let id = MessageId { source: TrafficSource::STEADY, number: now as u32 };
    let info = MessageInfo { id, arrived_at: now, lane, job: 0, poison: false };
    messages.add(NewMessage { info, first_run: RunDraw::default() })
}

#[test]
fn the_store_keeps_ages_counts_lists_and_tickets_as_vectors_do() {
    for_each_seed(|rng| {
        let (mut messages, mut list) = (Messages::new(), List::default());
        let (mut model, mut void, mut peak) = (Vec::new(), Vec::new(), 0);
        for now in 0..300 {
            if model.is_empty() || rng.random_bool(0.4) {
                let slot = add(&mut messages, now, 0);
                list.push(slot, &mut messages);
                model.push((slot, None));
            } else if let index = rng.random_range(0..model.len())
                && rng.random_bool(0.5)
            {
                let slot = model[index].0;
                let (message, is_retry) = messages.deliver(Switches::all(), slot, Start::Later);
                let ticket = Ticket { slot, version: message.version };
                assert_eq!(is_retry, model[index].1.is_some());
                void.extend(model[index].1.replace(ticket));
            } else {
                let (slot, ticket) = model.remove(rng.random_range(0..model.len()));
                list.remove(slot, &mut messages);
                messages.resolve(slot, State::Done);
                messages.free(slot);
                void.extend(ticket);
            }
            peak = peak.max(model.len());
            let by_age =
                std::iter::successors(messages.oldest(), |&slot| messages.next_younger(slot));
            assert!(by_age.eq(model.iter().map(|entry| entry.0)));
            assert_eq!(list.first(), model.first().map(|entry| entry.0));
            let tickets: Vec<_> = model.iter().filter_map(|entry| entry.1).collect();
            assert_eq!(messages.backlog() as usize, model.len());
            assert_eq!((messages.in_flight() as usize, messages.capacity()), (tickets.len(), peak));
            assert!(tickets.iter().all(|&ticket| messages.is_valid(ticket)));
            assert!(!void.iter().any(|&ticket| messages.is_valid(ticket)));
        }
    });
}

#[test]
fn the_ready_queue_gives_what_a_scan_for_the_first_admitted_message_does() {
    for_each_seed(|rng| {
        let (retries_first, has_lanes) = (rng.random(), rng.random::<bool>());
        let (mut messages, mut ready) = (Messages::new(), ReadyQueue::new(retries_first, 0));
        // Each has its sort key, whether it was tried, and its slot.
        let mut model = Vec::new();
        for now in 0..600 {
            let admits = Admits { untried: rng.random_bool(0.7), tried: rng.random_bool(0.7) };
            match rng.random_range(0..10) {
                kind @ 0..5 => {
                    let (slot, tried) = (add(&mut messages, now, 0), kind < 2);
                    let in_order = !tried && !has_lanes;
                    let since = if in_order { now } else { rng.random_range(0..=now) };
                    if tried {
                        messages.deliver(Switches::all(), slot, Start::Later);
                    }
                    match messages.change(slot, State::Ready) {
                        _ if in_order => ready.append(slot, &mut messages),
                        ticket => ready.insert(ticket, since, None, &messages),
                    }
                    model.push(((retries_first && !tried, since, now), tried, slot));
                }
                5 if !model.is_empty() => {
                    let (.., slot) = model.remove(0);
                    messages.resolve(slot, State::Deleted);
                    ready.forget(slot, None, &mut messages);
                }
                _ => {
                    let admitted = |tried| if tried { admits.tried } else { admits.untried };
                    let first = model.iter().filter(|entry| admitted(entry.1)).min().copied();
                    assert_eq!(ready.take(admits, &mut messages), first.map(|entry| entry.2));
                    model.retain(|&entry| Some(entry) != first);
                }
            }
        }
    });
}

#[test]
fn void_entries_do_not_pile_up_behind_one_that_is_never_taken() {
    for owner in [None, Some(WorkerId(0))] {
        let (mut messages, mut ready) = (Messages::new(), ReadyQueue::new(false, 1));
        for now in 0..5_000 {
            let slot = add(&mut messages, now, 0);
            ready.insert(messages.change(slot, State::Ready), now, owner, &messages);
            if now > 0 {
                messages.resolve(slot, State::Done);
                ready.forget(slot, owner, &mut messages);
            }
        }
        assert!(ready.entries() < 300, "{}", ready.entries());
    }
}

#[test]
fn blocked_time_is_what_a_scan_of_every_lane_at_every_nanosecond_finds() {
    for_each_seed(|rng| {
        let (mut messages, mut lanes) = (Messages::new(), Lanes::new(2, 3));
        // Each lane's messages, each with its blocked time while it has not run.
        let mut model: [Vec<(Slot, Option<Nanos>)>; 5] = Default::default();
        let (mut stalled_workers, mut workers, mut total) = ([false; 3], 2, 0);
        for now in 0..500 {
            let lane = rng.random_range(0..5);
            let members = &mut model[lane as usize];
            match (rng.random_range(0..10), members.first().copied()) {
                (0..4, head) => {
                    members.push((add(&mut messages, now, lane), Some(0)));
                    let is_head = lanes.join(now, members[members.len() - 1].0, &mut messages);
                    assert_eq!(is_head, head.is_none());
                }
                (4..8, Some((head, Some(blocked)))) => {
                    assert_eq!(lanes.end_first_wait(now, head, &mut messages), blocked);
                    messages.set(head, Flags::FAILING, rng.random());
                    members[0].1 = None;
                }
                (4..8, Some((head, None))) => {
                    members.remove(0);
                    assert_eq!(lanes.leave(head, &mut messages), !members.is_empty());
                }
                (8, _) => {
                    let (worker, stalled) = (rng.random_range(0..3), rng.random());
                    stalled_workers[worker as usize] = stalled;
                    lanes.stall_worker(now, WorkerId(worker), stalled);
                }
                _ => {
                    workers = rng.random_range(1..=3);
                    lanes.rebalance(now, workers);
                }
            }
            if let Some(&(head, _)) = members.first() {
                assert_eq!(lanes.update_stall(now, LaneId(lane), &messages).0, head);
            }
            assert_eq!(lanes.blocked_and_held_time(now).0, total);
            assert_eq!(lanes.count(), model.iter().filter(|members| !members.is_empty()).count());
            for (lane, members) in model.iter_mut().enumerate() {
                let head_fails =
                    members.first().is_some_and(|head| messages[head.0].is(Flags::FAILING));
                if head_fails || stalled_workers[lane % workers as usize] {
                    for blocked in members.iter_mut().filter_map(|member| member.1.as_mut()) {
                        (*blocked, total) = (*blocked + 1, total + 1);
                    }
                }
            }
        }
    });
}

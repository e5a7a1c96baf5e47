//! What is due when, apart from arrivals and the ends of runs.
//!
//! Timers of one length, such as a lease or the nth backoff, end in the order in which they are set.
//! So a timer joins the back of the first pile whose last it follows, as in patience sorting, and only
//! one that fits no pile pays for a heap.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};

use super::action::Action;
use super::ids::Ticket;
use crate::units::{NEVER, Nanos};

/// The heap takes the next number, so this is one less than a power of two.
const PILES: usize = 7;
const FEW: usize = 256;

/// From the top bit down: the time, the phase, the order of setting, and the pile. No two tie.
type Key = u128;
const NO_TIMER: Key = Key::MAX;
const _: () = assert!((NO_TIMER >> 64) as Nanos == NEVER);

#[derive(Clone, Copy)]
struct Timer {
    key: Key,
    action: Action,
}

impl Ord for Timer {
    /// The earliest is the greatest.
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl PartialOrd for Timer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Timer {}

/// Actions by time, then by phase, then in the order in which they were set.
pub(super) struct Timers {
    piles: [VecDeque<Timer>; PILES],
    heap: BinaryHeap<Timer>,
    /// The first key of each pile and of the heap, and the least of those.
    firsts: [Key; PILES + 1],
    least: Key,
    /// The last key that each pile was given. Each is less than the one before, or 0.
    lasts: [Key; PILES],
    count: usize,
    set_so_far: u64,
    sweep_at_count: usize,
}

impl Timers {
    pub fn new() -> Self {
        Self {
            piles: Default::default(),
            heap: BinaryHeap::new(),
            firsts: [NO_TIMER; PILES + 1],
            least: NO_TIMER,
            lasts: [0; PILES],
            count: 0,
            set_so_far: 0,
            sweep_at_count: FEW,
        }
    }

    /// When the earliest is due.
    #[inline(always)]
    pub fn next(&self) -> Nanos {
        (self.least >> 64) as Nanos
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(never)]
    pub fn set(&mut self, at: Nanos, action: Action) {
        self.insert(at, action);
    }

    /// As [`set`](Self::set), for an action with a ticket. Most leases are void long before they
    /// end, so void timers are dropped whenever the count has doubled.
    #[inline(always)]
    pub fn set_voidable(&mut self, at: Nanos, action: Action, is_valid: impl Fn(Ticket) -> bool) {
        if self.count >= self.sweep_at_count {
            self.sweep(is_valid);
        }
        self.insert(at, action);
    }

    #[inline(always)]
    fn insert(&mut self, at: Nanos, action: Action) {
        (self.count, self.set_so_far) = (self.count + 1, self.set_so_far + 1);
        let rank = u64::from(action.phase()) << 60 | (self.set_so_far * (PILES as u64 + 1));
        let key = Key::from(at) << 64 | Key::from(rank);
        let pile = self.lasts.iter().filter(|&&last| key < last).count();
        let key = key | pile as Key;
        if pile < PILES {
            self.lasts[pile] = key;
            self.piles[pile].push_back(Timer { key, action });
        } else {
            self.heap.push(Timer { key, action });
        }
        self.firsts[pile] = self.firsts[pile].min(key);
        self.least = self.least.min(key);
    }

    #[inline(never)]
    fn sweep(&mut self, is_valid: impl Fn(Ticket) -> bool) {
        let stays = |timer: &Timer| timer.action.ticket().is_none_or(&is_valid);
        self.heap.retain(stays);
        self.piles.iter_mut().for_each(|pile| pile.retain(stays));
        (0..=PILES).for_each(|pile| self.find_first(pile));
        self.count = self.heap.len() + self.piles.iter().map(VecDeque::len).sum::<usize>();
        self.sweep_at_count = 2 * self.count + FEW;
    }

    /// The next action that is due at `now`. Its ticket may be void.
    #[inline(always)]
    pub fn take_due(&mut self, now: Nanos) -> Option<Action> {
        if self.next() != now {
            return None;
        }
        let pile = self.least as usize % (PILES + 1);
        let timer = self.piles.get_mut(pile).map_or_else(|| self.heap.pop(), take_first)?;
        self.count -= 1;
        self.find_first(pile);
        Some(timer.action)
    }

    #[inline(always)]
    fn find_first(&mut self, pile: usize) {
        let first = self.piles.get(pile).map_or_else(|| self.heap.peek(), VecDeque::front);
        self.firsts[pile] = first.map_or(NO_TIMER, |timer| timer.key);
        let [a, b, c, d, e, f, g, h] = self.firsts;
        self.least = (a.min(b).min(c.min(d))).min(e.min(f).min(g.min(h)));
    }
}

/// A crowd of timers can pass through every pile, so each gives its memory back as it empties.
#[inline(always)]
fn take_first(pile: &mut VecDeque<Timer>) -> Option<Timer> {
    if pile.capacity() > 4 * (pile.len() + FEW) {
        pile.shrink_to(2 * pile.len());
    }
    pile.pop_front()
}

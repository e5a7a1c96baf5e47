//! The observer that every replication has: counts, worker time and latencies.

use rustc_hash::FxHashSet;

use super::alert::Alarm;
use super::given_up::{GivenUp, Scales};
use super::latency::Latencies;
use super::levels::{Gauge, Levels};
use super::order::Order;
use super::outcome::Outcome;
use super::pace::Pace;
use super::poison::{OpenCosts, PoisonCost};
use super::strains::Strains;
use super::tally::Tally;
use crate::engine::{
    ByJob, Cause, Event, Gauges, Loss, MessageId, MessageInfo, Odds, Switches, Use,
};
use crate::scenario::{Commit, Ordering, Scenario};
use crate::units::Nanos;

#[derive(Clone, Default)]
struct JobTotals {
    tally: Tally,
    latencies: Latencies,
    /// By [`Cause`]. The tally gets them at the end.
    failed_attempts: [u64; Cause::COUNT],
    /// Poison in the DLQ now.
    dlq_poison: u64,
}

/// Adds up a replication's events, from the end of its warm-up.
pub(crate) struct Totals {
    jobs: ByJob<JobTotals>,
    /// The gauges, and the DLQ's depth, when measuring began.
    start: (Gauges, u64),
    idle_time: u128,
    /// Worker time that restarts took, which is no message's fault.
    down_time: u128,
    strains: Strains,
    backlog: Gauge,
    dlq: Gauge,
    /// Whether the last dead letter was never held, since the DLQ deletes it at once.
    is_expiring: bool,
    /// Replayed, and not resolved since.
    replayed: FxHashSet<MessageId>,
    open_costs: OpenCosts,
    scales: Scales,
    alarm: Option<Alarm>,
    order: Order,
    has_lanes: bool,
    /// Under ordering, a batch can have a follower given up while its head is still retried.
    has_ordered_batches: bool,
    /// Under ordering, a follower can be given up while its head is delivered and has not failed.
    has_early_ends: bool,
    /// Under ordering, a copy or a full queue can resolve a message before any that is ahead of it has
    /// been delivered.
    has_undelivered_ends: bool,
    /// When the last replay begins. No later dead letter can return.
    last_replay: Option<Nanos>,
}

impl Totals {
    /// Starts measuring at time 0.
    pub fn new(scenario: &Scenario, replication: u32) -> Self {
        let has_lanes = scenario.queue.ordering != Ordering::Concurrent;
        Self {
            jobs: ByJob::new(vec![JobTotals::default(); scenario.jobs.len()]),
            start: (Gauges::default(), 0),
            idle_time: 0,
            down_time: 0,
            strains: Strains::new(scenario),
            backlog: Gauge::default(),
            dlq: Gauge::default(),
            is_expiring: false,
            replayed: FxHashSet::default(),
            open_costs: OpenCosts::default(),
            scales: Scales::new(scenario),
            alarm: scenario.dlq.alert.map(Alarm::new),
            order: Order::new(scenario, replication),
            has_lanes,
            has_ordered_batches: has_lanes && scenario.queue.batch > 1,
            has_early_ends: has_lanes
                && (scenario.queue.expiry.is_some() || scenario.queue.commit == Commit::Batch),
            has_undelivered_ends: has_lanes
                && (scenario.retry.copy_after.is_some() || scenario.queue.max_length.is_some()),
            last_replay: scenario.replays().last().map(|replay| replay.at),
        }
    }

    /// Forgets what has been counted, and measures from the instant of `gauges`.
    pub fn end_warmup(&mut self, gauges: Gauges) {
        let depth_alone = |job: &JobTotals| {
            let tally = Tally { dlq_depth: job.tally.dlq_depth, ..Tally::default() };
            JobTotals { tally, dlq_poison: job.dlq_poison, ..JobTotals::default() }
        };
        self.jobs = ByJob::new(self.jobs.all().iter().map(depth_alone).collect());
        (self.start, self.idle_time) = ((gauges, self.dlq.count()), 0);
        self.down_time = 0;
        self.strains.end_warmup();
        self.scales.given_up = GivenUp::default();
        self.backlog.end_warmup();
        self.dlq.end_warmup();
        (self.order.gaps, self.order.out_of_order) = (0, 0);
    }

    /// The memory that its records of messages take, as a number of messages that would take as much.
    pub fn weight(&self) -> usize {
        self.scales.weight()
            + self.order.weight()
            + self.open_costs.displaced()
            + self.replayed.len() / 4
    }

    /// The levels since they were last read.
    pub fn read_levels(&mut self) -> Levels {
        let dlq_poison = self.jobs.all().iter().map(|job| job.dlq_poison).collect();
        Levels { backlog: self.backlog.read(), dlq: self.dlq.read(), dlq_poison }
    }

    /// The latencies so far, by job type.
    pub fn job_latencies(&self) -> impl ExactSizeIterator<Item = &Latencies> {
        self.jobs.all().iter().map(|job| &job.latencies)
    }

    /// The outcome, given the last gauges.
    ///
    /// # Panics
    /// If messages or worker time do not add up, which would be a fault in the engine.
    pub fn finish(self, end: Gauges, pace: Pace) -> (Outcome, Latencies) {
        let (start, dlq_depth_at_warmup) = self.start;
        let (mut all, mut latencies, mut jobs) =
            (Tally::default(), Latencies::default(), Vec::new());
        for job in self.jobs.all() {
            let failed = Cause::ALL.into_iter().zip(job.failed_attempts);
            let failed_attempts = failed.filter(|&(_, count)| count > 0).collect();
            let tally = Tally { failed_attempts, ..job.tally.clone() };
            all.add(&tally);
            latencies.add(&job.latencies);
            if self.jobs.all().len() > 1 {
                jobs.push(Tally { latency: job.latencies.figures(), ..tally });
            }
        }
        all.latency = latencies.figures();
        all.time[Use::Restart as usize] += self.down_time;
        let fleet_time = end.offered_time - start.offered_time;
        assert_eq!(
            all.arrived + u64::from(start.backlog) + dlq_depth_at_warmup,
            all.completed + all.dlq_depth + all.lost.iter().sum::<u64>() + all.unfinished,
            "every message is completed, dead-lettered, lost or unfinished"
        );
        assert_eq!(
            all.time.iter().sum::<u128>() + self.idle_time,
            fleet_time,
            "all worker time is useful, wasted or idle"
        );
        let outcome = Outcome {
            all,
            jobs,
            elapsed: end.now - start.now,
            backlog_at_warmup: start.backlog.into(),
            dlq_depth_at_warmup,
            backlog_peak: self.backlog.peak(),
            dlq_peak: self.dlq.peak(),
            fleet_time,
            idle_time: self.idle_time,
            obstructed_time: std::array::from_fn(|index| {
                end.obstructed_time[index] - start.obstructed_time[index]
            }),
            blocked_time: end.blocked_time - start.blocked_time,
            held_time: end.held_time - start.held_time,
            order_gaps: self.order.gaps,
            out_of_order: self.order.out_of_order,
            alert_at: self.alarm.and_then(|alarm| alarm.fired_by(end.now)),
            strains: self.strains.finish(&start, &end),
            given_up: self.scales.given_up,
            pace,
        };
        (outcome, latencies)
    }

    fn tally(&mut self, message: MessageInfo) -> &mut Tally {
        self.tally_under(Switches::JOBS, message)
    }

    #[inline(always)]
    fn tally_under(&mut self, on: Switches, message: MessageInfo) -> &mut Tally {
        &mut self.jobs.get_mut(on, message.job).tally
    }

    #[inline(always)]
    fn count_time(
        &mut self,
        on: Switches,
        (from, to): (Nanos, Nanos),
        what: Use,
        message: Option<MessageInfo>,
    ) {
        let start = self.start.0.now;
        let length = u128::from(if from < start { after_warmup(to, start) } else { to - from });
        let Some(message) = message else {
            *if what == Use::Idle { &mut self.idle_time } else { &mut self.down_time } += length;
            return;
        };
        let tally = self.tally_under(on, message);
        tally.time[what as usize] += length;
        tally.duplicate_runs += u64::from(what == Use::Duplicate);
        if what != Use::Useful && message.poison {
            tally.poison_time += length;
            self.charge_poison(
                message.id,
                message.job,
                PoisonCost { worker_time: (to - from).into(), ..PoisonCost::default() },
            );
        }
    }

    #[cold]
    fn open_cost(&mut self, id: MessageId, is_first: bool) {
        if is_first && !self.replayed.contains(&id) {
            self.open_costs.get_or_add(id);
        }
    }

    #[cold]
    fn cure(&mut self, id: MessageId) {
        self.open_costs.remove(id);
    }

    fn charge_poison(&mut self, id: MessageId, job: u8, cost: PoisonCost) {
        match self.open_costs.get(id) {
            Some(open) => *open += cost,
            None if self.replayed.contains(&id) => {}
            // A last restart, or a late copy, can follow the giving up.
            None => self.jobs.get_mut(Switches::JOBS, job).tally.poison_cost += cost,
        }
    }

    #[inline(always)]
    fn complete(&mut self, on: Switches, now: Nanos, message: MessageInfo, has_failed: bool) {
        let job = self.jobs.get_mut(on, message.job);
        job.tally.completed += 1;
        let latency = now - message.arrived_at;
        // Poison that never failed is the baseline's, and has no counterpart to be held against.
        if !message.poison || has_failed {
            job.latencies.record(latency);
        }
        if message.poison {
            job.tally.cured += u64::from(has_failed);
            job.tally.cured_latency += if has_failed { latency.into() } else { 0 };
            self.cure(message.id);
        }
        self.backlog.fall();
        if has_failed {
            self.scales.on_completed(message.id);
        }
        if on.has(Switches::LANES) {
            self.order.on_completed(message);
        }
        if on.has(Switches::REPLAYS) && !self.replayed.is_empty() {
            self.replayed.remove(&message.id);
        }
    }

    #[inline(always)]
    fn fail_attempt(&mut self, message: MessageInfo, cause: Cause) {
        self.jobs.get_mut(Switches::JOBS, message.job).failed_attempts[cause as usize] += 1;
        if self.has_ordered_batches {
            self.order.on_pending(message);
        }
    }

    /// A message left the backlog without completing. True if it had been replayed.
    fn give_up(
        &mut self,
        now: Nanos,
        message: MessageInfo,
        cause: Cause,
        may_return: bool,
    ) -> bool {
        self.backlog.fall();
        if self.has_lanes {
            self.order.on_given_up(message, may_return);
        }
        let was_replayed = self.replayed.remove(&message.id);
        self.scales.on_given_up(message, cause, was_replayed);
        if message.poison && !was_replayed {
            let cost = self.open_costs.remove(message.id).unwrap_or_default();
            let lifetime = (now - message.arrived_at).into();
            self.tally(message).poison_cost += PoisonCost { messages: 1, lifetime, ..cost };
        }
        was_replayed
    }

    fn dead_letter(&mut self, now: Nanos, message: MessageInfo, cause: Cause, expired: bool) {
        let was_replayed = self.give_up(now, message, cause, self.last_replay >= Some(now));
        let tally = self.tally(message);
        tally.dead_lettered += 1;
        tally.dead_lettered_again += u64::from(was_replayed);
        if !message.poison {
            *tally.good_dead_letters.entry(cause).or_default() += 1;
        }
        if expired {
            self.is_expiring = true;
        } else {
            self.move_dlq(now, message, true);
        }
    }

    fn lose(&mut self, now: Nanos, message: MessageInfo, loss: Loss, cause: Cause) {
        if loss == Loss::DlqRetention {
            if !std::mem::take(&mut self.is_expiring) {
                self.move_dlq(now, message, false);
            }
            self.order.on_deleted(message);
        } else {
            self.give_up(now, message, cause, false);
        }
        let tally = self.tally(message);
        tally.lost[loss as usize] += 1;
        if !message.poison {
            *tally.good_losses.entry(cause).or_default() += 1;
        }
    }

    fn replay(&mut self, now: Nanos, message: MessageInfo) {
        self.move_dlq(now, message, false);
        self.backlog.rise();
        self.tally(message).replayed += 1;
        self.replayed.insert(message.id);
        if self.has_lanes {
            self.order.on_replayed(message);
        }
    }

    fn move_dlq(&mut self, now: Nanos, message: MessageInfo, enters: bool) {
        let (job, change) =
            (self.jobs.get_mut(Switches::JOBS, message.job), if enters { 1 } else { -1 });
        job.tally.dlq_depth = job.tally.dlq_depth.wrapping_add_signed(change);
        job.dlq_poison = job.dlq_poison.wrapping_add_signed(change * i64::from(message.poison));
        if enters {
            self.dlq.rise()
        } else {
            self.dlq.fall()
        }
        if let Some(alarm) = &mut self.alarm {
            alarm.on_depth(now, self.dlq.count());
        }
    }

    fn leave_unfinished(&mut self, now: Nanos, message: MessageInfo, runs: u32) {
        let job = self.jobs.get_mut(Switches::JOBS, message.job);
        job.tally.unfinished += 1;
        job.tally.never_ran += u64::from(runs == 0);
        match message.poison {
            true => job.tally.unfinished_poison += 1,
            false => job.latencies.record_censored(now - message.arrived_at),
        }
    }
}

/// The measured part of a stretch that began in the warm-up.
#[cold]
#[inline(never)]
fn after_warmup(to: Nanos, warmup: Nanos) -> Nanos {
    to.saturating_sub(warmup)
}

impl Totals {
    pub fn weigh(&mut self, message: MessageInfo, odds: Odds) {
        self.scales.on_failing_run(message, odds);
    }

    // Inlined so that the match folds away where the engine names the event.
    #[inline(always)]
    pub fn observe(&mut self, on: Switches, now: Nanos, event: Event) {
        self.strains.observe(event);
        match event {
            Event::Arrived { message } => {
                if on.has(Switches::COPIES | Switches::MAX_LENGTH) && self.has_undelivered_ends {
                    self.order.on_pending(message);
                }
                let tally = self.tally_under(on, message);
                tally.arrived += 1;
                if message.poison {
                    tally.poison_arrived += 1;
                }
                self.backlog.rise();
            }
            Event::BecamePoison { message } => {
                self.tally(message).poison_arrived += 1;
                self.tally(message).poisoned += 1;
                self.open_cost(message.id, true);
            }
            Event::AttemptStarted { message, attempt, .. } => {
                self.tally_under(on, message).attempts += 1;
                if on.has(Switches::LANES) && self.has_early_ends {
                    self.order.on_pending(message);
                }
                if message.poison {
                    self.open_cost(message.id, attempt == 1);
                }
            }
            Event::RunStarted { message, run, .. } => {
                if run > 1 {
                    self.scales.on_later_run(message.id, run);
                }
                self.tally_under(on, message).runs += 1;
                if message.poison {
                    self.tally(message).poison_runs += 1;
                    self.charge_poison(
                        message.id,
                        message.job,
                        PoisonCost { runs: 1, ..PoisonCost::default() },
                    );
                }
            }
            Event::Spent { from, to, on: what, message, .. } => {
                self.count_time(on, (from, to), what, message)
            }
            Event::Completed { message, has_failed } => self.complete(on, now, message, has_failed),
            Event::WasBlocked { message, .. } => self.tally(message).blocked_messages += 1,
            Event::LeftLane { message } => self.order.on_pending(message),
            Event::AttemptFailed { message, cause } => self.fail_attempt(message, cause),
            Event::DeadLettered { message, cause, expired, .. } => {
                self.dead_letter(now, message, cause, expired)
            }
            Event::Lost { message, loss, cause } => self.lose(now, message, loss, cause),
            Event::Replayed { message } => self.replay(now, message),
            Event::EffectRepeated { message } => self.tally(message).duplicate_effects += 1,
            Event::Crashed { message, .. } => self.tally(message).crashes += 1,
            Event::Unfinished { message, runs } => self.leave_unfinished(now, message, runs),
            Event::RunEnded { .. }
            | Event::WaitStarted { .. }
            | Event::LeaseEnded { .. }
            | Event::Returned { .. }
            | Event::ErrorRaised { .. }
            | Event::SuccessRefused { .. }
            | Event::Copied { .. }
            | Event::FollowersRepeated { .. }
            | Event::Evicted { .. }
            | Event::BreakerMoved { .. }
            | Event::Scaled { .. } => {}
        }
    }
}

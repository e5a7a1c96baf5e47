//! What the closed forms leave out of a scenario, and how far that can put them off.
//!
//! The model's structs are taken apart here with no `..`, so a new field does not compile until it
//! has a row or an `_`. An `_` says that the forms allow for the field, that another field's row
//! covers it, or that it has no effect on the queue. A row with `ALL` and `UNBOUNDED` is always safe.

use super::exposure::{Exposure, NEGLIGIBLE};
use super::mix::Kind;
use super::schedule::Ending;
use super::{lanes, line};
use crate::scenario::{self, *};
use crate::units::{NEVER, Nanos, seconds};
use Effect::{Crowds, Disturbs, Fails, HoldsLanes, Idles, NeverEnds, Nothing, Passes, Sheds};

/// A result that is worked out with no simulation, apart from the load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Runs, worker time and dead letters per message.
    Costs,
    /// The mean latency when nothing fails.
    BaselineLatency,
    /// The mean latency, with a message's retries taken as part of its service.
    RetryLatency,
    /// That a good message fails only by its own transient rate or length of run.
    OwnFailures,
    /// That no more good messages are given up than if each were alone in the queue.
    Risk,
}

const ALL: &[Form] =
    &[Form::Costs, Form::BaselineLatency, Form::RetryLatency, Form::OwnFailures, Form::Risk];
const RISK: &[Form] = &[Form::Risk];
const FIGURES: &[Form] = &[Form::Costs, Form::BaselineLatency, Form::RetryLatency];
const LATENCY: &[Form] = &[Form::BaselineLatency, Form::RetryLatency];
const FAILURES: &[Form] = &[Form::Costs, Form::RetryLatency];
const GOOD_FAILURES: &[Form] = &[Form::Costs, Form::RetryLatency, Form::OwnFailures];
const RETRY_LATENCY: &[Form] = &[Form::RetryLatency];

/// What a mechanism can do to the load in the long run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    Nothing,
    /// It happens once, so it moves the backlog for a while but not the load.
    Passes,
    /// This share of the messages may fail every attempt.
    Fails(f64),
    /// This share of the messages may fail every attempt, or be given up with no run.
    Disturbs(f64),
    /// Retries may be cut short, down to one run for each message.
    Sheds,
    /// The queue may stand still for this share of the time.
    Idles(f64),
    /// A message may keep its lane or place in flight while it waits for a worker that holds this many.
    Crowds(f64),
    /// Dead letters hold their lanes for at least this many seconds per message.
    HoldsLanes(f64),
    /// Some messages are never resolved, so they pile up whatever the load.
    NeverEnds,
}

/// The load may be any higher.
const MAY_STALL: Effect = Idles(f64::INFINITY);
/// The load may be any higher or lower.
const UNBOUNDED: Effect = Disturbs(f64::INFINITY);
/// A limit on age that is this many times the time in question is met only in a long line.
const FAR: f64 = 100.0;

/// While fewer runs than this outlast their lease, their copies leave the other messages alone.
const FEW_COPIES: f64 = 1e-3;

/// A mechanism that a scenario has, and that some closed form leaves out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Omission {
    /// The key that turns it on.
    pub key: &'static str,
    /// The forms that are not exact with it.
    pub spoils: &'static [Form],
    pub effect: Effect,
}

/// The key, whether the scenario has the mechanism, the forms that it spoils, and its effect.
type Row = (&'static str, bool, &'static [Form], Effect);

#[rustfmt::skip]
pub(super) fn of(exposure: &Exposure) -> Vec<Omission> {
    let Scenario {
        traffic, queue, failures, retry, dlq, handler: Handler { partial_effects: _, dedupe: _ },
        jobs, duration: _, warmup: _, baseline: _, seed: _, replications: _, title: _, goals: _, notes: _,
    } = exposure.scenario;
    for Job { name: _, share: _, service: _, poison_rate: _, transient_rate: _, max_attempts: _ } in jobs {}
    let rows = [of_traffic(traffic, exposure), of_queue(queue, exposure), of_interruptions(exposure), of_failures(failures, exposure), of_policy(retry, dlq, exposure)];
    let omission = |(key, applies, spoils, effect): Row| {
        let is_negligible = matches!(effect, Fails(..=NEGLIGIBLE) | Disturbs(..=NEGLIGIBLE));
        let effect = when(!is_negligible, effect);
        (applies && exposure.effects.why_unused(key).is_none()).then_some(Omission { key, spoils, effect })
    };
    rows.into_iter().flatten().filter_map(omission).collect()
}

fn when(applies: bool, effect: Effect) -> Effect {
    if applies { effect } else { Nothing }
}

/// Whether one kind of message can fail by chance in two ways, of which one is a kind that `differs`.
pub(super) fn mixes_by_chance(exposure: &Exposure, differs: &dyn Fn(&ErrorKind) -> bool) -> bool {
    let Exposure { scenario, kinds, .. } = exposure;
    kinds.iter().any(|kind| {
        let errors = scenario.failures.errors.kinds.iter().filter(|it| kind.rate_of(it) > 0.0);
        let (special, plain): (Vec<_>, Vec<_>) = errors.partition(|it| differs(it));
        let times_out = scenario.queue.timeout.is_some_and(|it| kind.share_over(it) > 0.0);
        let has_plain = !plain.is_empty() || kind.transient_rate > 0.0 || times_out;
        special.len() + usize::from(has_plain) > 1
    })
}

/// Whether one good message can meet errors that are handled in different ways, outages included.
/// The risk follows a message through one kind at a time.
fn has_mixed_policies(exposure @ &Exposure { scenario, kinds, .. }: &Exposure) -> bool {
    let Scenario { queue, retry, failures, .. } = scenario;
    let errs = kinds.iter().any(|it| it.transient_rate > 0.0)
        || failures.errors.kinds.iter().any(|it| it.rate > 0.0);
    let has_spells = failures.outage_errors().next().is_some() || failures.not_ready.is_some();
    let has_age = retry.max_age.or(queue.retention).is_some() || queue.expiry.is_some();
    let is_final = |takes| {
        queue.timeout.is_some_and(|limit| takes > limit)
            && retry.after_timeout == AfterTimeout::GiveUp
    };
    // Lengths and waits matter only to a limit on age, or to how many attempts fall in an outage.
    let differs = |kind: &ErrorKind| {
        kind.max_attempts.is_some()
            || kind.takes.is_some_and(is_final)
            || (kind.is_special() && (has_age || (has_spells && kind.counts)))
    };
    mixes_by_chance(exposure, &differs)
        || (has_spells && failures.errors.kinds.iter().any(|it| it.rate > 0.0 && differs(it)))
        || match scenario.failures.error_of_all_outages() {
            Some(kind) => errs && kind.counts && kind.max_attempts.is_some(),
            None => scenario.failures.outage_errors().flatten().any(ErrorKind::is_special),
        }
}

/// Whether any of these times is before the end of the run.
fn any_starts(exposure: &Exposure, mut times: impl Iterator<Item = Nanos>) -> bool {
    times.any(|at| at < exposure.scenario.duration.unwrap_or(NEVER))
}

#[rustfmt::skip]
fn of_traffic(traffic: &Traffic, exposure: &Exposure) -> Vec<Row> {
    let Traffic { rate, arrivals, count, until, backlog, script, buckets, bursts, delay: _, keys: _, key_skew: _ } = traffic;
    let is_steady = rate.is_some() && buckets.is_none() && count.is_none() && until.is_none();
    let has_script = any_starts(exposure, script.all().map(|row| row.at));
    let scripts_failures = script.all().any(|row| matches!(row.fails, Some(scenario::Fails::First(1..))));
    // A single message that is added to a flow may block it for ever.
    let added = if exposure.longest_life().is_finite() { Passes } else { MAY_STALL };
    let is_unweighed = |kind: &&Kind| kind.share == 0.0 && kind.poison_rate < 1.0;
    let stops = |limit| exposure.kinds.iter().filter(is_unweighed).any(|kind| kind.share_over(limit) > NEGLIGIBLE);
    let listed_time_out = exposure.scenario.queue.timeout.is_some_and(stops);
    vec![
        ("traffic.rate", !is_steady || *arrivals != Arrivals::Poisson, LATENCY, Nothing),
        ("traffic.backlog", *backlog > 0, LATENCY, Passes),
        ("[[burst]]", any_starts(exposure, bursts.iter().map(|it| it.at)), LATENCY, Passes),
        ("[[job]]", exposure.kinds.len() > 1, LATENCY, Nothing),
        ("[[message]]", has_script, FIGURES, when(traffic.has_generated(), added)),
        ("[[message]]", listed_time_out, RISK, Nothing),
        ("traffic.delay", traffic.has_delays(), LATENCY, when(exposure.keeps_order(), Passes)),
        ("fails", scripts_failures, ALL, Fails(exposure.scripted_to_fail())),
    ]
}

#[rustfmt::skip]
fn of_queue(queue: &Queue, exposure: &Exposure) -> Vec<Row> {
    let Queue {
        ordering, overhead, leases, renew_lease: _, prefetch, batch, batch_failure, max_in_flight, retention, timeout, scales,
        batch_wait, max_span, max_length: _, rate_limit, poll, expiry, lease_sweep,
        workers: _, partitions: _, dispatch: _, restart: _, renew_for: _, late_success: _, commit: _,
        deadline: _, refusal_rate: _, fleet: _,
    } = queue;
    let (in_hand, outlasting, failing) = (exposure.in_hand(), exposure.outlasting_lease(), exposure.failing());
    let has_lanes = *ordering != Ordering::Concurrent;
    let charged_per_failure = f64::from(*batch) * match batch_failure {
        BatchFailure::One if !exposure.keeps_order() && *overhead == 0 => 0.0,
        BatchFailure::Culprit if *overhead == 0 && !queue.commits_batches() => 0.0,
        BatchFailure::Culprit | BatchFailure::One | BatchFailure::Rest | BatchFailure::All => 1.0,
        // The batch, its half, its quarter and so on add up to two batches.
        BatchFailure::Bisect => 2.0,
    };
    // A message waits for a worker if it is handed back or prefetched, or if it loses its own.
    let lines_up = (exposure.scenario.retry.wait != Wait::Worker && failing > NEGLIGIBLE) || in_hand > 1.0;
    let (loses_worker, shares) = (exposure.crashing() + outlasting > NEGLIGIBLE, exposure.lanes_share_workers());
    // A partition has no other worker to go to, so it loses nothing by being prefetched.
    let lane_hand = if shares && *ordering != Ordering::Partitioned { in_hand } else { 1.0 };
    // Retention keeps the backlog level at any load, but then the queue is not keeping up.
    let turn = exposure.cost.worker_time().max(if has_lanes { exposure.cost.in_lane } else { 0.0 });
    vec![
        ("queue.ordering", matches!(ordering, Ordering::Keyed | Ordering::Partitioned), LATENCY, Nothing),
        ("queue.ordering", has_lanes && (loses_worker || (shares && lines_up)), &[], Crowds(lane_hand)),
        ("queue.max_in_flight", max_in_flight.is_some(), LATENCY, when(loses_worker || shares || lines_up, Crowds(in_hand))),
        ("queue.prefetch", *prefetch > 1, LATENCY, Nothing),
        ("queue.batch", *batch > 1, FIGURES, Disturbs(charged_per_failure * failing)),
        ("queue.lease", !leases.is_empty() && (queue.lease_limit(1).is_some() || outlasting > NEGLIGIBLE), FAILURES, Disturbs(outlasting)),
        ("queue.batch", lanes::charge_batch_mates(exposure.scenario) && exposure.failing_apart() > 0.0, RISK, Nothing),
        ("queue.lease", outlasting > if in_hand > 1.0 { NEGLIGIBLE } else { FEW_COPIES }, RISK, Nothing),
        ("queue.timeout", timeout.is_some(), LATENCY, Nothing),
        ("queue.retention", retention.is_some(), FIGURES, when(retention.is_some_and(|age| seconds(age) < FAR * turn), MAY_STALL)),
        ("[[scale]]", any_starts(exposure, scales.iter().map(|it| it.at)), LATENCY, Passes),
        // A batch that waits keeps its lanes, its places in flight and its leases meanwhile.
        ("queue.batch_wait", *batch_wait > 0, LATENCY, when(has_lanes || max_in_flight.is_some(), MAY_STALL)),
        ("queue.lease_sweep", lease_sweep.is_some() && failing > NEGLIGIBLE, FAILURES, when(exposure.waits_block(), MAY_STALL)),
        ("queue.max_span", max_span.is_some(), LATENCY, when(exposure.may_fill_span(), MAY_STALL)),
        ("queue.max_length", line::may_overflow(exposure), ALL, MAY_STALL),
        // Tokens are lost while the workers are busy.
        ("queue.rate_limit", rate_limit.is_some(), LATENCY, Idles(exposure.rate_limit_idles())),
        ("queue.poll", poll.is_some(), LATENCY, when(rate_limit.is_some() || failing > NEGLIGIBLE && exposure.waits_block(), MAY_STALL)),
        ("queue.expiry", expiry.is_some(), FIGURES, when(expiry.is_some_and(|it| seconds(it.after) < FAR * turn), MAY_STALL)),
    ]
}

/// What cuts short, or fails, a run that would have succeeded.
#[rustfmt::skip]
fn of_interruptions(exposure: &Exposure) -> Vec<Row> {
    let Queue { deadline, refusal_rate, fleet, scales, .. } = &exposure.scenario.queue;
    let Fleet { process_size, restarts, autoscale, hand_back: _, worker_price: _ } = fleet;
    let overruns = exposure.overrunning_deadline();
    let mates = exposure.process_mates() * (exposure.crashing() + overruns);
    let outlasts = |grace: Option<Nanos>| grace.is_some_and(|grace| exposure.may_outlast(grace));
    let kills_on_scale_in = any_starts(exposure, scales.iter().filter(|it| outlasts(it.grace)).map(|it| it.at));
    let killing = || restarts.iter().filter(|it| outlasts(Some(it.grace)));
    let recurs = killing().any(|it| it.every.is_some());
    let autoscale_kills = autoscale.is_some_and(|it| outlasts(it.grace));
    // At worst the whole queue waits while each process in turn stops and is down.
    let stopped = |it: &Restart| {
        let turns = if it.stagger > 0 { exposure.scenario.queue.most_workers().div_ceil(*process_size) } else { 1 };
        f64::from(turns) * seconds(it.grace + it.down) / seconds(it.every.unwrap_or(NEVER))
    };
    vec![
        ("queue.deadline", deadline.is_some() && overruns > NEGLIGIBLE, ALL, UNBOUNDED),
        ("queue.refusal_rate", refusal_rate.is_some(), ALL, UNBOUNDED),
        ("queue.process_size", *process_size > 1 && mates > 0.0, ALL, UNBOUNDED),
        ("scale.grace", kills_on_scale_in, ALL, Passes),
        ("[[restart]]", any_starts(exposure, restarts.iter().map(|it| it.at)), LATENCY, Idles(restarts.iter().map(stopped).sum())),
        ("[[restart]]", any_starts(exposure, restarts.iter().filter(|it| it.every.is_none()).map(|it| it.at)), LATENCY, Passes),
        ("[[restart]]", any_starts(exposure, killing().map(|it| it.at)), ALL, if recurs { UNBOUNDED } else { Passes }),
        // The load is that on the largest pool, which a backlog brings about sooner or later.
        ("autoscale", autoscale.is_some(), LATENCY, when(autoscale.is_some_and(|it| it.counts == Signal::Visible), MAY_STALL)),
        ("autoscale.grace", autoscale_kills, ALL, UNBOUNDED),
    ]
}

#[rustfmt::skip]
fn of_failures(failures: &Failures, exposure: &Exposure) -> Vec<Row> {
    let Failures { outages, random_outages, deploys, not_ready, poison_effect, misjudged, dependency, quota, errors, recognized: _ } = failures;
    let outage_times = outages.iter().map(|&Outage { at, lasts: _, fail_rate: _, job: _, error: _ }| at);
    let deploy_times = deploys.iter().map(|&Deploy { at, poison_rate: _, ramp: _, job: _, fixed_at: _ }| at);
    // After an outage, the last wait that began in it has yet to end. A budget also has to refill.
    let last_wait = if exposure.waits_block() { exposure.most_of_good(|life| life.longest.longest_gap as f64) } else { 0.0 };
    let outage = random_outages.as_ref().map_or(Nothing, |RandomOutages { every, lasts }| match exposure.scenario.retry.budget {
        None => Idles((lasts.mean() + last_wait) / *every as f64),
        Some(_) => Fails(1.0),
    });
    let unready = not_ready.map_or(0.0, |NotReady { share, until_age: _ }| share);
    let overloads = exposure.may_overload_dependency();
    let Errors { kinds, of_random_outages, of_dependency, of_poison: _ } = errors;
    let is_special = |index: Option<u8>| errors.kind(index).is_some_and(ErrorKind::is_special);
    let pauses_recur = kinds.iter().zip(0..).any(|(kind, index)| kind.pauses && exposure.recurs(index));
    let recurs = (random_outages.is_some() && is_special(*of_random_outages)) || is_special(*of_dependency);
    let in_hand = exposure.in_hand();
    let neighbours = (in_hand - 1.0) * exposure.crashing();
    let deploys_crash = !deploys.is_empty() && *poison_effect == PoisonEffect::Crash;
    vec![
        ("[[outage]]", any_starts(exposure, outage_times), GOOD_FAILURES, Passes),
        ("[[deploy]]", any_starts(exposure, deploy_times), FAILURES, Passes),
        ("failures.outages", random_outages.is_some(), GOOD_FAILURES, outage),
        ("failures.not_ready", not_ready.is_some(), GOOD_FAILURES, Fails(unready)),
        ("dependency", dependency.is_some(), GOOD_FAILURES, when(overloads, Fails(1.0))),
        ("dependency.quota", quota.is_some(), ALL, Fails(1.0)),
        ("[[error]]", has_mixed_policies(exposure), RISK, Nothing),
        ("[[error]]", kinds.iter().any(|kind| kind.rate > 0.0), &[Form::RetryLatency, Form::OwnFailures], Nothing),
        ("[[error]]", kinds.iter().any(ErrorKind::is_special), RETRY_LATENCY, Nothing),
        ("[[error]]", recurs || mixes_by_chance(exposure, &ErrorKind::is_special), GOOD_FAILURES, UNBOUNDED),
        ("error.pauses", exposure.errors_pause(), FAILURES, if pauses_recur { MAY_STALL } else { Passes }),
        ("dependency", overloads || (dependency.is_some() && exposure.has_rush()), RISK, Nothing),
        ("failures.poison_effect", neighbours > 0.0 || (in_hand > 1.0 && deploys_crash), RISK, Nothing),
        ("failures.misjudged", *misjudged > 0.0, RETRY_LATENCY, when(random_outages.is_some() || overloads, Sheds)),
        ("failures.poison_effect", *poison_effect != PoisonEffect::Error, RETRY_LATENCY, Nothing),
        ("failures.poison_effect", neighbours > 0.0, FAILURES, Disturbs(neighbours)),
    ]
}

#[rustfmt::skip]
fn of_policy(retry: &Retry, dlq: &Dlq, exposure: &Exposure) -> Vec<Row> {
    let Retry {
        max_attempts, backoff, max_age, inner_attempts, budget, breaker, exhausted, crash: CrashRule { returns, count: _, max: _, requeue: _, backoff: _ },
        copy_after, repeat_followers, wait_in_order, poll, min_age, inner_backoff, first_layer: _, lease_uses_attempt: _, after_timeout,
        wait: _, requeue: _, wait_after_last: _, backoff_after_lease: _, look_ahead: _, overtake,
    } = retry;
    let Backoff { growth: _, jitter: _, max: _, step: _, is_shared: _ } = backoff;
    let Dlq { retention, clock, replays, lane, max_depth: _, alert: _ } = dlq;
    let Exposure { scenario, cost, poison, .. } = exposure;
    let lane_acts = scenario.queue.ordering != Ordering::Concurrent && *exhausted == Exhausted::DeadLetter && scenario.has_failures();
    let reaches_dlq = exposure.lives().all(|life| matches!(life.typical.ending, Ending::Cap | Ending::Age | Ending::Recognized));
    // Replays come to an end, and dead letters do not. A stay counted from arrival may be used up.
    let stay = retention.map_or(f64::INFINITY, |stay| if *clock == DlqClock::Arrival { 0.0 } else { seconds(stay) });
    let behind_dead_letter = when(lane_acts, match lane {
        DlqLane::Skip => Nothing,
        DlqLane::Hold => HoldsLanes(if reaches_dlq && cost.given_up > NEGLIGIBLE { cost.given_up * stay } else { 0.0 }),
        DlqLane::Divert => UNBOUNDED,
    });
    // An ended lease uses up an attempt where a crash may not, and a diverted lane runs nothing.
    let may_end = ((max_attempts.is_some() || poison.retry.max_attempts.is_some()) && exposure.outlasting_lease() > NEGLIGIBLE) || behind_dead_letter == UNBOUNDED;
    let ages_out = max_age.is_some_and(|age| seconds(age) < FAR * exposure.longest_life());
    // First attempts earn the tokens, so fewer are earned if retries hold them back, or if too many come at once to be saved.
    let starves = budget.is_some_and(|Budget { burst, ratio: _, min_rate: _ }| exposure.waits_block() || exposure.in_hand() > burst.into());
    let fails = exposure.failing() > NEGLIGIBLE;
    // If time earns no token, even failures that pass can stall it for good.
    let may_deadlock = budget.is_some_and(|it| it.min_rate.amount == 0.0) && scenario.has_failures();
    let allowed = scenario.queue.lease_limit(1).into_iter().chain(scenario.queue.time_before_deadline()).min();
    let followers_overrun = allowed.is_some_and(|allowed| exposure.followers_time() > seconds(allowed) / 2.0);
    vec![
        ("retry.max_attempts", max_attempts.is_none(), FAILURES, Nothing),
        ("retry.max_attempts", cost.unresolved.is_infinite(), FAILURES, if may_end { UNBOUNDED } else { NeverEnds }),
        ("retry.max_age", max_age.is_some(), FAILURES, when(ages_out && fails, Sheds)),
        ("retry.backoff.jitter", backoff.is_random(), RETRY_LATENCY, Nothing),
        ("retry.inner_attempts", *inner_attempts > 1, RETRY_LATENCY, Nothing),
        ("retry.inner_backoff", *inner_attempts > 1 && !inner_backoff.is_none(), RETRY_LATENCY, Nothing),
        ("retry.copy_after", copy_after.is_some() && exposure.waits_make_copies(), ALL, UNBOUNDED),
        ("retry.repeat_followers", *repeat_followers > 0 && scenario.has_failures(), FAILURES, when(fails, MAY_STALL)),
        ("retry.repeat_followers", *repeat_followers > 0 && fails && followers_overrun, RISK, Nothing),
        // The lane then goes on beside a run that has outlasted its lease.
        ("retry.overtake", *overtake && exposure.outlasting_lease() > NEGLIGIBLE, FAILURES, UNBOUNDED),
        // A wait then ends late, and the message meanwhile keeps whatever it holds.
        ("retry.wait_in_order", *wait_in_order, FAILURES, when(fails && exposure.waits_block(), MAY_STALL)),
        ("retry.poll", poll.is_some(), RETRY_LATENCY, Nothing),
        ("retry.min_age", *min_age > 0, FAILURES, when(fails, Sheds)),
        ("retry.after_timeout", *after_timeout == AfterTimeout::GiveUp && exposure.timing_out() > 0.0, ALL, Sheds),
        ("retry.crash.returns", *returns == CrashReturn::Never, FAILURES, Nothing),
        ("retry.budget", budget.is_some(), FAILURES, when(starves && (fails || may_deadlock), MAY_STALL)),
        ("retry.breaker", breaker.is_some(), FAILURES, when(fails, MAY_STALL)),
        ("dlq.lane", behind_dead_letter != Nothing, FAILURES, behind_dead_letter),
        ("dlq.lane", behind_dead_letter == UNBOUNDED, RISK, Nothing),
        ("[[replay]]", any_starts(exposure, replays.iter().map(|it| it.at)), FAILURES, Passes),
    ]
}

//! What might remove each hazard, in ordinary keys and with values from the hazard's figures.

use super::disruptions;
use super::fix::{Advice, Remedy, Remedy::*};
use super::proposal::*;
use super::values::{Edits, Value, Value::*, caps, round_times};
use crate::scenario::{BatchFailure, CrashReturn, DlqLane, Identity};
use crate::scenario::{Mend, Ordering, Scenario, Wait};
use crate::study::check::Check;
use crate::study::check::hazards::{Disruption::RepeatsFollowers, Hazard};
use crate::study::check::life::Life;
use crate::study::check::load::{Load, Resource};
use crate::study::check::schedule::Ending;
use crate::units::{DAY, HOUR, MINUTE, NEVER, Nanos, SECOND, nanos, write_duration};

/// The load that added capacity aims for.
const EASY_LOAD: f64 = 0.8;
/// Seconds that a dead letter should wait for someone to look: a long weekend.
pub(super) const TIME_TO_RESPOND: f64 = 4.0 * 86_400.0;

/// Settings of the system, all together.
fn give<'a>(remedy: Remedy, settings: impl Iterator<Item = &'a Mend>) -> Proposal {
    Proposal(
        remedy,
        vec![settings.map(|(name, value)| (name.to_string(), Toml(value.clone()))).collect()],
    )
}

/// The changes to try, in the order in which they are offered.
pub(super) fn changes(check: &Check, hazard: &Hazard) -> Vec<Proposal> {
    use Hazard::*;
    let scenario @ Scenario { queue, .. } = check.scenario();
    let limit_age =
        || each(LimitAge, "retry.max_age", [10 * MINUTE, MINUTE, 10 * SECOND, HOUR, DAY].map(Time));
    let poison = &check.poison;
    let renew = || each(RenewLease, "queue.renew_lease", [Toml("true".into())]);
    let twice = |key, time: Nanos| at_least(AllowLonger, key, time.saturating_mul(2));
    let half = |key, fitting: u32| each(HoldFewer, key, [fitting.div_ceil(2).max(1), 1].map(Count));
    match *hazard {
        RefusedSetting(ref refusals) => {
            vec![give(Conform, refusals.iter().filter_map(|refusal| refusal.mend.as_ref()))]
        }
        AnotherSystemsSetting { owner, .. } => {
            vec![each(ChangePreset, "broker.preset", [Toml(format!("\"{owner}\""))])]
        }
        SettingWithoutEffect(ref settings) => vec![give(TurnOn, settings.iter().map(|it| &it.1))],
        NoCapUnderOrdering { .. } | PoisonFillsInFlight { .. } | PoisonNeverLeaves => {
            vec![with_caps(Cap, scenario, poison, new_caps()), limit_age()]
        }
        CrashesEscapeCap => vec![each(CapCrashes, "retry.crash.max", new_caps().map(Count))],
        CapOutOfReach { .. } => {
            let longest = [10 * MINUTE, MINUTE, 10 * SECOND].map(Time);
            vec![
                with_caps(GiveUpSooner, scenario, poison, new_caps()),
                each(ShorterWaits, &(poison.policy.backoff_key(scenario) + ".max"), longest),
                limit_age(),
            ]
        }
        ExpireOnArrival { age, .. } => {
            let most = scenario.notes.broker.as_ref().and_then(|it| it.terms.longest_dlq_retention);
            let enough = round_times().find(|&time| time >= nanos(age + TIME_TO_RESPOND));
            let retention = enough.unwrap_or(nanos(2.0 * age)).min(most.unwrap_or(NEVER));
            vec![each(KeepLonger, "dlq.retention", [Time(retention)]), lower_cap(scenario, poison)]
        }
        RetentionBeforeCap { key, retention, .. } => {
            let deleted = check
                .lives()
                .find(|life| life.may_end_by(Ending::Retention) || life.may_end_by(Ending::Expiry));
            let deleted = deleted.unwrap_or(poison);
            let longer = deleted.retry.max_attempts.map(|_| retention.saturating_mul(2));
            vec![at_least(KeepLonger, key, longer.unwrap_or(NEVER)), lower_cap(scenario, deleted)]
        }
        LostInCrash => {
            vec![each(ReturnCrashed, "retry.crash.returns", [word(CrashReturn::AtOnce)])]
        }
        LaneNeverReleased(_) => vec![each(SkipDeadLetters, "dlq.lane", [word(DlqLane::Skip)])],
        Overload { .. } => relief(check, check.load.as_ref()),
        OverloadAfterDeploy { .. } => relief(check, check.load_after_deploys.as_ref()),
        Disruption(ref disruption) => disruptions::changes(check, disruption),
        LeaseShorterThanWork { ref work, .. } if queue.renew_lease => {
            vec![at_least(AllowLonger, "queue.renew_for", time_to_allow(check, work))]
        }
        LeaseShorterThanWork { ref work, .. } => {
            vec![at_least(AllowLonger, "queue.lease", time_to_allow(check, work)), renew()]
        }
        LeaseShorterThanSleep { ends_at, .. } => {
            vec![broker_waits(), renew(), twice("queue.lease", ends_at)]
        }
        LeaseShorterThanPrefetch { time, fitting, .. } => {
            vec![half("queue.prefetch", fitting), twice("queue.lease", time), renew()]
        }
        TimeoutShorterThanWork { ref work, .. } => {
            vec![at_least(AllowLonger, "queue.timeout", time_to_allow(check, work))]
        }
        GoodMessagesGivenUp { by_misjudging: true, .. }
        | OutageOutlastsRetries { by_misjudging: true, .. } => {
            // Only a system that takes every error for permanent has a setting for it.
            let ways = scenario.notes.broker.iter().flat_map(|broker| &broker.ways);
            (ways.filter(|way| way.key == "failures.misjudged"))
                .map(|way| each(RetryLonger, way.key, [Count(0)]))
                .collect()
        }
        OutageOutlastsRetention { retention, .. } => {
            vec![at_least(KeepLonger, "queue.retention", retention + 1)]
        }
        BudgetDeadlock { .. } => {
            let rates = ["1/s", "10/s", "100/s"].map(|rate| Toml(format!("\"{rate}\"")));
            vec![each(RefillBudget, "retry.budget.min_rate", rates), broker_waits()]
        }
        GoodMessagesGivenUp { under, share, .. } => {
            let life = check.course(under).life;
            if life.typical.ending != Ending::Cap {
                return retry_longer(scenario, &life);
            }
            // Each attempt cuts the share by the same factor.
            let cap = life.retry.max_attempts.unwrap_or(1);
            let enough = f64::from(cap) * NEGLIGIBLE.ln() / share.ln() - 1e-9;
            let (ample, fewer): (Vec<_>, Vec<_>) =
                caps().partition(|&cap| f64::from(cap) >= enough);
            let caps = ample.into_iter().take(1).chain(fewer.into_iter().rev());
            vec![with_caps(RetryLonger, scenario, &life, caps)]
        }
        OutageOutlastsRetries { under, .. } => retry_longer(scenario, &check.course(under).life),
        GivenUpBeforeReady { .. } => retry_longer(scenario, &check.plain().life),
        BatchMatesGivenUp { .. } => vec![
            each(ReportFailures, "queue.batch_failure", [word(BatchFailure::One)]),
            each(Bisect, "queue.batch_failure", [word(BatchFailure::Bisect)]),
            half("queue.batch", 1),
        ],
        CrashChargesNeighbours { .. } => {
            let process = ("queue.process_size", queue.fleet.process_size);
            let held = [("queue.batch", queue.batch), ("queue.prefetch", queue.prefetch), process];
            let edits =
                held.into_iter().filter(|it| it.1 > 1).map(|(key, _)| (key.into(), Count(1)));
            vec![Proposal(HoldFewer, vec![edits.collect()])]
        }
        RetryStorm { .. } => {
            // Without a `min_rate`, retries would stall whenever arrivals do.
            let budget = |ratio| Toml(format!(r#"{{ ratio = {ratio}, min_rate = "1/s" }}"#));
            vec![
                each(Budget, "retry.budget", [0.1, 0.2, 0.5].map(budget)),
                lower_cap(scenario, &check.overloaded()),
            ]
        }
        HerdWithoutJitter { fitting, .. } => {
            let life = check.overloaded();
            let (key, first) = (life.policy.backoff_key(scenario), life.retry.backoff.nominal(1));
            let jitters = vec![
                vec![(format!("{key}.jitter"), Toml(r#""full""#.into()))],
                vec![(
                    key,
                    doubling(if first > 0 { first } else { SECOND }, r#", jitter = "full""#),
                )],
            ];
            vec![Proposal(Jitter, jitters), each(FewerWorkers, "queue.workers", [Count(fitting)])]
        }
        ReplayDefeatsDedupe => vec![each(KeepIds, "replay.identity", [word(Identity::Keep)])],
    }
}

/// The advice to add to the changes. There is always some if they `fall_short`.
pub(super) fn advice(check: &Check, hazard: &Hazard, fall_short: bool) -> Vec<Advice> {
    use Hazard::*;
    let terms = check.scenario().notes.broker.as_ref().map(|broker| broker.terms);
    let crash_safe = terms.and_then(|terms| terms.crash_safe_edition).map(Advice::Use);
    let advice = match *hazard {
        LostInCrash => return [Advice::DoNotCrash].into_iter().chain(crash_safe).collect(),
        CrashesEscapeCap | CrashChargesNeighbours { .. } => Advice::DoNotCrash,
        LaneNeverReleased(_) => Advice::Replay,
        ReplayDefeatsDedupe | Disruption(RepeatsFollowers { .. }) => Advice::Idempotent,
        _ if !fall_short => return Vec::new(),
        Overload { demand, .. } | OverloadAfterDeploy { demand, .. } => match demand.resource {
            Resource::Dependency => Advice::EaseDependency,
            _ if demand.load_without_poison < 1.0 => Advice::RecognizePoison,
            Resource::HottestLane => Advice::SpreadLanes,
            _ => Advice::FasterHandler,
        },
        RetentionBeforeCap { .. } if check.poison.typical.manner.crashes => Advice::DoNotCrash,
        NoCapUnderOrdering { .. }
        | PoisonFillsInFlight { .. }
        | PoisonNeverLeaves
        | CapOutOfReach { .. }
        | ExpireOnArrival { .. }
        | RetentionBeforeCap { .. }
        | BatchMatesGivenUp { .. }
        | LeaseShorterThanSleep { .. } => Advice::RecognizePoison,
        LeaseShorterThanWork { .. }
        | LeaseShorterThanPrefetch { .. }
        | TimeoutShorterThanWork { .. } => Advice::FasterHandler,
        Disruption(ref disruption) => disruptions::advice(disruption),
        GoodMessagesGivenUp { by_misjudging: true, .. }
        | OutageOutlastsRetries { by_misjudging: true, .. } => Advice::MisjudgeLess,
        OutageOutlastsRetention { .. } => Advice::Resend,
        BudgetDeadlock { .. } => Advice::WaitInHandler,
        GoodMessagesGivenUp { under, .. } | OutageOutlastsRetries { under, .. }
            if check.course(under).life.typical.ending.is_by_age() =>
        {
            Advice::RaiseAgeAndCap
        }
        GivenUpBeforeReady { .. } if check.plain().life.typical.ending.is_by_age() => {
            Advice::RaiseAgeAndCap
        }
        GoodMessagesGivenUp { under, .. } | OutageOutlastsRetries { under, .. }
            if under.is_capped_by_error(check.scenario()) =>
        {
            Advice::RetryError
        }
        // A wait does nothing against errors that strike by chance.
        GoodMessagesGivenUp { .. } => Advice::RetryInHandler,
        OutageOutlastsRetries { .. } | GivenUpBeforeReady { .. } => Advice::WaitInHandler,
        RefusedSetting(_) | AnotherSystemsSetting { .. } | SettingWithoutEffect(_) => {
            Advice::MendSettings
        }
        RetryStorm { .. } => Advice::EaseDependency,
        HerdWithoutJitter { .. } => Advice::JitterInHandler,
    };
    vec![advice]
}

fn broker_waits() -> Proposal {
    each(BrokerWaits, "retry.wait", [word(Wait::Broker)])
}

fn doubling(first: Nanos, more: &str) -> Value {
    Toml(format!(r#"{{ kind = "exponential", base = "{}"{more} }}"#, write_duration(first)))
}

/// Raises whichever limit ends a good message's retries.
fn retry_longer(scenario: &Scenario, life: &Life) -> Vec<Proposal> {
    let (queue, retry, backoff) = (&scenario.queue, &life.retry, life.policy.backoff_key(scenario));
    let beyond =
        |remedy, key: &str, now: Option<Nanos>| at_least(remedy, key, now.unwrap_or(0) + 1);
    let (higher, base) = (higher_cap(scenario, life), format!("{backoff}.base"));
    let with = |caps: &[Edits], key: &String, wait: Value| -> Vec<Edits> {
        caps.iter().map(|cap| [&cap[..], &[(key.clone(), wait.clone())]].concat()).collect()
    };
    let expiry = queue.expiry.map(|expiry| expiry.after);
    let expires_first =
        expiry.is_some_and(|age| age <= retry.max_age.or(queue.retention).unwrap_or(NEVER));
    let first = retry.backoff.nominal(1);
    match life.typical.ending {
        ending if ending == Ending::Expiry || (ending == Ending::Age && expires_first) => {
            vec![beyond(RetryLonger, "queue.expiry.after", expiry)]
        }
        Ending::Age => vec![beyond(RetryLonger, "retry.max_age", retry.max_age)],
        Ending::Retention => vec![beyond(KeepLonger, "queue.retention", queue.retention)],
        _ if retry.wait == Wait::Lease => {
            vec![higher, beyond(LongerWaits, "queue.lease", queue.lease(1))]
        }
        // More attempts with no wait between them would only hammer what is down.
        _ if retry.backoff.is_none() => {
            let caps = [vec![Vec::new()], higher.1].concat();
            let growing = with(&caps, &backoff, doubling(SECOND, ""));
            vec![Proposal(RetryLonger, [growing, with(&caps, &base, Time(10 * SECOND))].concat())]
        }
        _ => {
            // Equal waits can take thousands of attempts to outlast what doubling ones do in a few.
            let is_level = first == retry.backoff.nominal(2) && life.runs.most > 2.0;
            let growing =
                with(if is_level { &higher.1 } else { &[] }, &backoff, doubling(first, ""));
            vec![higher, beyond(LongerWaits, &base, Some(first)), Proposal(GrowingWaits, growing)]
        }
    }
}

fn relief(check: &Check, load: Option<&Load>) -> Vec<Proposal> {
    let (scenario, poison) = (check.scenario(), &check.poison);
    let Some(load) = load else { return Vec::new() };
    let mut proposals = Vec::new();
    if scenario.retry.wait == Wait::Worker && load.cost.asleep > 0.0 {
        proposals.push(broker_waits());
    }
    // Lanes do not divide evenly among workers, so the first estimate can fall short.
    let capacity = [1.0, 1.5, 2.0, 4.0].map(|more| more_capacity(scenario, load, more));
    proposals.extend([Proposal(AddCapacity, capacity.into()), lower_cap(scenario, poison)]);
    if scenario.queue.ordering != Ordering::Concurrent {
        let overtake = ("retry.overtake".to_owned(), Toml("true".into()));
        let with_wait = vec![overtake.clone(), ("retry.wait".into(), word(Wait::Broker))];
        proposals.push(Proposal(Overtake, vec![vec![overtake], with_wait]));
    }
    proposals
}

/// `more` times as much of each resource as would bring its load down to [`EASY_LOAD`].
fn more_capacity(Scenario { queue, retry, .. }: &Scenario, load: &Load, more: f64) -> Edits {
    let needed = |resources: &[Resource], now: f64| {
        let heaviest = load.demands.iter().find(|demand| resources.contains(&demand.resource))?;
        let is_full = heaviest.load > EASY_LOAD && heaviest.load.is_finite();
        is_full.then(|| (now * heaviest.load * more / EASY_LOAD - 1e-9).ceil() as u32)
    };
    // A partition belongs to one worker, so more workers than partitions would idle.
    let is_partitioned = queue.ordering == Ordering::Partitioned;
    let mut pool = vec![Resource::Workers, Resource::BusiestWorker];
    pool.extend(is_partitioned.then_some(Resource::HottestLane));
    let (pool_key, size) = queue
        .fleet
        .autoscale
        .map_or(("queue.workers", queue.workers), |it| ("autoscale.max", it.max));
    let workers = needed(&pool, size.into());
    let partitions = workers
        .filter(|&workers| is_partitioned && queue.partitions.is_some_and(|now| now < workers));
    let in_flight =
        queue.max_in_flight.and_then(|now| needed(&[Resource::InFlightLimit], now.into()));
    let counts =
        [(pool_key, workers), ("queue.partitions", partitions), ("queue.max_in_flight", in_flight)];
    let percent = retry.budget.and_then(|now| needed(&[Resource::RetryBudget], 100.0 * now.ratio));
    let per_minute = queue
        .rate_limit
        .and_then(|now| needed(&[Resource::RateLimit], 60.0 * now.rate.per_second()));
    (counts.into_iter().filter_map(|(key, count)| Some((key, Count(count?)))))
        .chain(per_minute.map(|count| ("queue.rate_limit", Toml(format!("\"{count}/min\"")))))
        .chain(percent.map(|percent| ("retry.budget.ratio", Toml(format!("\"{percent}%\"")))))
        .map(|(key, value)| (key.into(), value))
        .collect()
}

//! What each setting can do in a given scenario: make a run fail, bring in chance, or nothing.
//!
//! Every struct of the model is taken apart here with no `..`, so a new field does not compile
//! until it is classified. A field matched with `_` can do none of the three.

use super::backoff::{Backoff, Growth, Jitter};
use super::errors::{ErrorKind, Errors};
use super::failures::{Deploy, Failures, NotReady, Outage, PoisonEffect};
use super::fleet::Fleet;
use super::policy::{CrashCount, CrashRule, Dlq, DlqLane, Exhausted, Handler, Retry, Wait};
use super::queue::{BatchFailure, Deadline, Dispatch, Ordering, Overrun, Queue};
use super::scenario::Scenario;
use super::script::Fails;
use super::traffic::{Arrivals, Job, Service, Traffic};
use crate::units::{NEVER, Nanos};

/// What the settings of one scenario can do.
#[derive(Default)]
pub(crate) struct Effects {
    /// Whether any run or attempt can fail.
    pub can_fail: bool,
    /// Whether replications can differ from each other.
    pub is_random: bool,
    /// Keys whose default would give the same result, given or not, each with its first reason.
    /// They are allowed, so that one file can serve every variant.
    unused: Vec<(&'static str, &'static str)>,
    /// Lists, each with how many of its entries start too late to count.
    late: Vec<(&'static str, usize)>,
    /// Whether a message can be delivered again even under a cap of one attempt.
    delivers_past_cap: bool,
    /// Whether a job type or a kind of error has a cap of its own.
    has_other_caps: bool,
    /// Whether a kind of error has a backoff of its own.
    has_other_backoffs: bool,
}

fn by_chance(share: f64) -> bool {
    share > 0.0 && share < 1.0
}

impl Scenario {
    pub(crate) fn effects(&self) -> Effects {
        let Self {
            queue,
            traffic,
            jobs,
            failures,
            retry,
            dlq,
            handler,
            title: _,
            duration: _,
            warmup: _,
            baseline: _,
            seed: _,
            replications: _,
            goals: _,
            notes: _,
        } = self;
        let Handler { partial_effects, dedupe: _ } = *handler;
        let mut effects = Effects { is_random: by_chance(partial_effects), ..Effects::default() };
        effects.of_traffic(traffic, self);
        effects.of_jobs(jobs, traffic);
        effects.of_queue(queue, self);
        effects.of_fleet(&queue.fleet, self);
        effects.of_failures(failures, self);
        effects.of_dlq(dlq, self);
        // Last, since it asks what else can deliver a message again.
        effects.of_retry(retry, self);
        effects.of_backoff(&retry.backoff);
        effects.unused_if(!effects.is_random, &["seed", "replications"], "nothing is random");
        effects
    }

    /// Whether any run or attempt can fail.
    pub(crate) fn has_failures(&self) -> bool {
        self.effects().can_fail
    }

    /// Whether replications can differ from each other.
    pub(crate) fn is_random(&self) -> bool {
        self.effects().is_random
    }
}

impl Effects {
    /// Why the key at `path` has no effect, if it or a table around it has none.
    pub fn why_unused(&self, path: &str) -> Option<&'static str> {
        let found = self.unused.iter().find(|(key, _)| is_within(path, key));
        found.map(|(_, reason)| *reason)
    }

    /// What was given and has no effect, each with the reason. A table stands for its keys.
    pub fn unused_among(&self, is_given: impl Fn(&str) -> bool) -> Vec<(String, &'static str)> {
        let given = || self.unused.iter().filter(|(key, _)| is_given(key));
        let keys = given()
            .filter(|(key, _)| given().all(|(table, _)| key == table || !is_within(key, table)));
        let late = self.late.iter().map(|(list, count)| {
            (format!("{count} of [[{list}]]"), "at or past the end of `duration`")
        });
        keys.map(|&(key, reason)| (key.into(), reason)).chain(late).collect()
    }

    fn unused_if(&mut self, applies: bool, keys: &[&'static str], reason: &'static str) {
        for &key in keys {
            if applies && self.unused.iter().all(|(known, _)| *known != key) {
                self.unused.push((key, reason));
            }
        }
    }

    fn count_late(
        &mut self,
        list: &'static str,
        starts: impl Iterator<Item = Nanos>,
        scenario: &Scenario,
    ) {
        let count = starts.filter(|&at| at >= scenario.duration.unwrap_or(NEVER)).count();
        self.late.extend((count > 0).then_some((list, count)));
    }

    #[rustfmt::skip]
    fn of_traffic(&mut self, traffic: &Traffic, scenario: &Scenario) {
        let Traffic { rate, arrivals, keys, script, buckets, bursts, count: _, until: _, backlog: _, delay: _, key_skew: _ } = traffic;
        let has_rate = rate.is_some() || !bursts.is_empty();
        let has_file = buckets.is_some() || script.trace_echo.is_some();
        let uses_keys = matches!(scenario.queue.ordering, Ordering::Keyed | Ordering::Partitioned);
        let draws_keys = traffic.any_lacks(|message| message.key.is_none());
        self.can_fail |= script.all().any(|message| message.fails.is_some_and(|fails| fails != Fails::First(0)));
        self.is_random |= (has_rate && *arrivals == Arrivals::Poisson) || buckets.is_some() || (uses_keys && draws_keys && *keys > 1);
        self.unused_if(!uses_keys, &["traffic.keys", "traffic.key_skew"], "this ordering ignores keys");
        self.unused_if(!draws_keys, &["traffic.keys", "traffic.key_skew"], "every message gives its key");
        self.unused_if(!has_rate, &["traffic.arrivals"], "there is no rate");
        self.unused_if(buckets.is_none(), &["traffic.column", "traffic.counter", "traffic.scale"], "there is no file of counts or rates");
        self.unused_if(!has_file, &["traffic.time_column", "traffic.date_order", "traffic.decimal"], "there is no traffic file");
        self.count_late("message", script.messages.iter().map(|message| message.at), scenario);
        self.count_late("burst", bursts.iter().map(|burst| burst.at), scenario);
    }

    #[rustfmt::skip]
    fn of_jobs(&mut self, jobs: &[Job], traffic: &Traffic) {
        let draws_job = traffic.any_lacks(|message| message.job.is_none());
        let draws_service = traffic.any_lacks(|message| message.service.is_none());
        let draws_failures = traffic.any_lacks(|message| message.fails.is_none());
        for Job { share, service, poison_rate, transient_rate, max_attempts, name: _ } in jobs {
            self.has_other_caps |= max_attempts.is_some();
            self.can_fail |= *poison_rate > 0.0 || *transient_rate > 0.0;
            self.is_random |= (draws_job && by_chance(*share))
                || (draws_service && !matches!(service, None | Some(Service::Fixed(_))))
                || (draws_failures && (by_chance(*poison_rate) || by_chance(*transient_rate)));
        }
        let is_scripted = traffic.script.all().next().is_some();
        self.unused_if(is_scripted && !draws_service, &["traffic.service"], "every message gives its own");
        self.unused_if(is_scripted && !draws_failures, &["failures.poison_rate", "failures.transient_rate"], "every message gives `fails`");
        let none_is = |kind: fn(&Service) -> bool| !jobs.iter().any(|job| job.service.as_ref().is_some_and(kind));
        let other_kind = "not of this kind of service";
        self.unused_if(none_is(|s| matches!(s, Service::Exponential { .. })), &["traffic.service.mean"], other_kind);
        self.unused_if(none_is(|s| matches!(s, Service::LogNormal { .. })), &["traffic.service.p50", "traffic.service.p99"], other_kind);
        self.unused_if(none_is(|s| matches!(s, Service::Uniform { .. })), &["traffic.service.min", "traffic.service.max"], other_kind);
        self.unused_if(none_is(|s| matches!(s, Service::Samples(_))), &["traffic.service.file"], other_kind);
    }

    #[rustfmt::skip]
    fn of_queue(&mut self, queue: &Queue, scenario: &Scenario) {
        let Queue {
            ordering, leases, prefetch, batch, batch_failure, timeout, scales, retention, dispatch,
            renew_lease, deadline, refusal_rate, expiry, fleet, batch_wait: _,
            workers: _, partitions: _, overhead: _, max_in_flight: _, restart: _, renew_for: _, lease_sweep: _,
            late_success: _, commit: _, max_span: _, max_length: _, rate_limit: _, poll: _,
        } = queue;
        self.can_fail |= !leases.is_empty() || timeout.is_some() || deadline.is_some() || refusal_rate.is_some();
        let copies = scenario.retry.copy_after.is_some();
        self.can_fail |= copies && scenario.traffic.has_delays();
        self.delivers_past_cap |= *batch > 1 && *batch_failure == BatchFailure::Culprit;
        self.unused_if(leases.is_empty(), &["queue.renew_for", "retry.lease_uses_attempt"], "there is no lease");
        self.unused_if(leases.is_empty() && !copies, &["queue.lease_sweep"], "there is no lease");
        self.unused_if(!renew_lease, &["queue.renew_for"], "the lease is not renewed");
        self.unused_if(timeout.is_none(), &["retry.after_timeout"], "there is no `queue.timeout`");
        self.unused_if(*batch == 1, &["queue.batch_wait", "queue.commit"], "there are no batches");
        self.unused_if(queue.rate_limit.is_none(), &["queue.rate_burst"], "there is no `queue.rate_limit`");
        if let Some(Deadline { then, after: _, pause: _, spans_retries: _ }) = deadline {
            self.unused_if(*then != Overrun::Evict, &["queue.deadline.pause", "queue.deadline.spans_retries"], "the deadline evicts nobody");
        }
        self.unused_if(leases.is_empty() && !copies, &["queue.late_success"], "there is no lease");
        // Bisection gives a culprit's followers their attempt back.
        self.delivers_past_cap |= *batch > 1 && *batch_failure == BatchFailure::Bisect;
        self.unused_if(*ordering != Ordering::Partitioned, &["queue.partitions"], "the ordering is not partitioned");
        self.unused_if(*ordering == Ordering::Concurrent, &["retry.overtake", "retry.repeat_followers", "dlq.lane"], "there are no lanes");
        self.unused_if(leases.is_empty(), &["queue.renew_lease", "retry.backoff_after_lease"], "there is no lease");
        self.unused_if(*prefetch == 1, &["queue.dispatch"], "there is no prefetch");
        self.unused_if(*batch == 1, &["queue.batch_failure"], "there are no batches");
        self.unused_if(*ordering == Ordering::Partitioned, &["queue.dispatch"], "the ordering leaves no choice of worker");
        if *ordering == Ordering::Strict && !scenario.retry.overtake {
            // Otherwise the next message can be buffered behind an old copy, or a worker that is down.
            let workers_are_free = leases.is_empty() && retention.is_none() && *batch == 1 && scales.is_empty()
                && expiry.is_none() && !copies && fleet.autoscale.is_none() && !scenario.interrupts_workers()
                && scenario.retry.repeat_followers == 0 && refusal_rate.is_none() && queue.poll.is_none() && queue.rate_limit.is_none()
                && (*dispatch == Dispatch::Emptiest || scenario.failures.poison_effect != PoisonEffect::Crash);
            let reason = "one lane offers one message at a time";
            self.unused_if(true, &["retry.requeue"], reason);
            self.unused_if(workers_are_free, &["queue.prefetch", "queue.dispatch"], reason);
        }
        self.count_late("scale", scales.iter().map(|scale| scale.at), scenario);
    }

    #[rustfmt::skip]
    fn of_fleet(&mut self, fleet: &Fleet, scenario: &Scenario) {
        let Fleet { restarts, hand_back, process_size: _, autoscale: _, worker_price: _ } = fleet;
        let stops = scenario.queue.stops_workers();
        self.can_fail |= stops;
        self.delivers_past_cap |= stops && *hand_back;
        self.unused_if(!stops, &["queue.hand_back", "queue.grace"], "no worker is stopped");
        self.count_late("restart", restarts.iter().map(|restart| restart.at), scenario);
    }

    fn of_errors(&mut self, errors: &Errors) {
        let Errors { kinds, of_poison: _, of_random_outages: _, of_dependency: _ } = errors;
        for kind in kinds {
            let ErrorKind {
                rate,
                max_attempts,
                backoff,
                counts,
                name: _,
                job: _,
                takes: _,
                pauses: _,
            } = kind;
            self.can_fail |= *rate > 0.0;
            self.is_random |= by_chance(*rate) || backoff.as_ref().is_some_and(Backoff::is_random);
            self.delivers_past_cap |= !counts;
            self.has_other_caps |= max_attempts.is_some();
            self.has_other_backoffs |= backoff.is_some();
        }
    }

    #[rustfmt::skip]
    fn of_failures(&mut self, failures: &Failures, scenario: &Scenario) {
        let Failures { outages, random_outages, deploys, not_ready, poison_effect, recognized, misjudged, dependency, quota, errors } = failures;
        self.of_errors(errors);
        self.can_fail |= quota.is_some();
        for &Outage { fail_rate, at: _, lasts: _, job: _, error: _ } in outages {
            self.can_fail = true;
            self.is_random |= by_chance(fail_rate);
        }
        for &Deploy { poison_rate, ramp, at: _, job: _, fixed_at: _ } in deploys {
            self.can_fail = true;
            self.is_random |= by_chance(poison_rate) || ramp > 0;
        }
        if let Some(NotReady { share, until_age: _ }) = *not_ready {
            self.can_fail = true;
            self.is_random |= by_chance(share);
        }
        if random_outages.is_some() || dependency.is_some() {
            (self.can_fail, self.is_random) = (true, true);
        }
        self.is_random |= by_chance(*recognized) || by_chance(*misjudged);
        let has_poison = scenario.has_any_poison();
        let crashes = (has_poison && *poison_effect == PoisonEffect::Crash) || scenario.interrupts_workers();
        let CrashRule { count, returns: _, max: _, requeue: _, backoff: _ } = scenario.retry.crash;
        self.delivers_past_cap |= crashes && count != CrashCount::Attempt;
        self.unused_if(!has_poison, &["failures.poison_effect", "failures.recognized"], "there is no poison");
        self.unused_if(!crashes, &["queue.restart", "queue.process_size", "retry.crash"], "nothing crashes");
        self.count_late("outage", outages.iter().map(|outage| outage.at), scenario);
        self.count_late("deploy", deploys.iter().map(|deploy| deploy.at), scenario);
    }

    #[rustfmt::skip]
    fn of_dlq(&mut self, dlq: &Dlq, scenario: &Scenario) {
        let Dlq { retention, lane, replays, clock: _, max_depth: _, alert: _ } = dlq;
        self.delivers_past_cap |= replays.iter().any(|replay| replay.at < scenario.duration.unwrap_or(NEVER));
        // The followers of a dead letter that holds its lane get their attempt back.
        self.delivers_past_cap |= *lane == DlqLane::Hold && scenario.queue.batch > 1;
        let drops = scenario.retry.exhausted == Exhausted::Drop;
        self.unused_if(drops, &["dlq.retention", "dlq.clock", "dlq.max_depth", "dlq.lane", "dlq.alert"], "nothing is dead-lettered");
        self.unused_if(retention.is_none(), &["dlq.clock"], "there is no `dlq.retention`");
        self.count_late("replay", replays.iter().map(|replay| replay.at), scenario);
    }

    #[rustfmt::skip]
    fn of_retry(&mut self, retry: &Retry, scenario: &Scenario) {
        let Retry {
            max_attempts, backoff, wait, wait_after_last, max_age, crash,
            min_age, lease_uses_attempt, inner_backoff, first_layer, inner_attempts, copy_after: _,
            after_timeout: _, wait_in_order: _, poll: _, repeat_followers: _,
            requeue: _, backoff_after_lease: _, look_ahead: _, overtake: _, exhausted: _, budget: _, breaker: _,
        } = retry;
        let has_layers = *inner_attempts > 1 || *first_layer > 0;
        self.is_random |= has_layers && inner_backoff.is_random();
        self.unused_if(!has_layers, &["retry.inner_backoff", "retry.layers"], "there is one inner try");
        self.delivers_past_cap |= *min_age > 0 || self.has_other_caps || (!lease_uses_attempt && !scenario.queue.leases.is_empty());
        let has_backoff = !backoff.is_none() || self.has_other_backoffs || *first_layer > 0;
        let never_retries = *max_attempts == Some(1) && !self.delivers_past_cap;
        let never_gives_up = max_attempts.is_none() && max_age.is_none() && crash.max.is_none() && !self.has_other_caps;
        let crashes = self.why_unused("retry.crash").is_none();
        let never_returns = *wait == Wait::Worker && scenario.queue.leases.is_empty() && !crashes && !self.delivers_past_cap
            && scenario.queue.refusal_rate.is_none();
        let one_attempt = "there is one attempt";
        self.unused_if(never_retries && !wait_after_last, &["retry.backoff"], one_attempt);
        self.unused_if(never_retries, &["retry.requeue", "retry.max_age", "retry.budget"], one_attempt);
        // In a batch, it also decides whether the followers of a failed message run on.
        self.unused_if(never_retries && !wait_after_last && *wait != Wait::Lease && scenario.queue.batch == 1, &["retry.overtake"], one_attempt);
        self.unused_if(!has_backoff, &["retry.wait_after_last", "retry.backoff_after_lease", "retry.look_ahead"], "there is no backoff");
        self.unused_if(never_gives_up, &["retry.wait_after_last"], "no attempt is the last");
        self.unused_if(never_returns, &["retry.requeue"], "the worker keeps a failed message");
        self.unused_if(max_age.is_none(), &["retry.look_ahead"], "there is no `max_age`");
    }

    #[rustfmt::skip]
    fn of_backoff(&mut self, backoff: &Backoff) {
        let Backoff { growth, jitter, max: _, step: _, is_shared: _ } = backoff;
        self.is_random |= backoff.is_random();
        let other_kind = "not of this kind of backoff";
        self.unused_if(!matches!(growth, Growth::Exponential { .. }), &["retry.backoff.factor"], other_kind);
        self.unused_if(!matches!(growth, Growth::Polynomial { .. }), &["retry.backoff.power", "retry.backoff.offset", "retry.backoff.from_zero"], other_kind);
        self.unused_if(!matches!(jitter, Jitter::Added(_) | Jitter::Bounded(_)), &["retry.backoff.spread"], "not of this kind of jitter");
        self.unused_if(*jitter == Jitter::None, &["retry.backoff.step", "retry.backoff.shared"], "there is no jitter");
    }
}

/// Whether a dotted path is that of `table`, or of a key inside it.
pub(crate) fn is_within(path: &str, table: &str) -> bool {
    path.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

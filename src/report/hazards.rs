//! Hazards and their fixes in words, for every report.

use serde_json::Value;

use super::disruptions::{self, show_work};
use super::figures::{listed, show_bounded, show_finite_seconds};
use super::json::settings_json;
use super::verdict::{FIX, Rank, Verdict};
use super::{names, policies, risk};
use crate::scenario::{BatchFailure, DlqLane, Exhausted, LateSuccess, Ordering, Scenario};
use crate::study::check::fixes::{self, Advice, Change, Fix, Remedy, Strain};
use crate::study::check::hazards::{Hazard, LongOutages};
use crate::study::check::life::Span;
use crate::study::check::{Check, Severity};
use crate::text::capitalized;
use crate::units::{seconds, show_count, show_duration, show_rate, show_seconds, show_share};

/// A hazard as a report gives it. Keys and settings are in backticks.
#[derive(Clone, serde::Serialize)]
pub(super) struct Finding {
    pub code: &'static str,
    pub severity: Severity,
    /// The reason for which it is accepted.
    pub accepted: Option<String>,
    pub cause: String,
    pub fix: String,
    /// The settings of each fix that has any.
    pub changes: Vec<Value>,
}

impl Finding {
    /// `code: cause Fix: fix`, with no backticks.
    pub fn line(&self) -> String {
        let Self { code, cause, fix, .. } = self;
        let line = match (&self.accepted, self.severity) {
            (Some(reason), _) => format!("{code} (accepted: {reason}): {cause}"),
            (None, Severity::Warning) => format!("{code} (warning): {cause} Fix: {fix}"),
            (None, Severity::Error) => format!("{code}: {cause} Fix: {fix}"),
        };
        line.replace('`', "")
    }

    /// Adds its cause and its fix to a verdict.
    pub fn tell(&self, verdict: &mut Verdict) {
        let kind = if self.severity == Severity::Warning { "Warning" } else { "Hazard" };
        verdict.say(Rank::Fix, format!("{kind} ({}): {}", self.code, self.cause));
        verdict.say(Rank::Fix, format!("{FIX}{}", self.fix));
    }
}

/// The hazards of a check. Their fixes are tried out here, so call it once for a report.
pub(super) fn findings(check: &Check) -> Vec<Finding> {
    check.hazards.iter().map(|hazard| finding(check, hazard)).collect()
}

pub(super) fn finding(check: &Check, hazard: &Hazard) -> Finding {
    let fixes = fixes::of(check, hazard);
    let changes = fixes.iter().filter_map(|fix| match fix {
        Fix::Change(change) => Some(settings_json(change.settings.clone())),
        Fix::Advice(_) => None,
    });
    Finding {
        code: hazard.code(),
        severity: hazard.severity(),
        accepted: check.accepted(hazard).map(String::from),
        cause: cause(hazard, check) + &whose(hazard, check),
        fix: capitalized(&choices(&fixes)) + "." + &price(&fixes, check).unwrap_or_default(),
        changes: changes.collect(),
    }
}

/// Says so where a fix makes the retries last longer, and closed forms cannot see all that this costs.
fn price(fixes: &[Fix], check: &Check) -> Option<String> {
    let lengthens = [Remedy::RetryLonger, Remedy::LongerWaits, Remedy::GrowingWaits];
    fixes.iter().find(|fix| matches!(fix, Fix::Change(it) if lengthens.contains(&it.remedy)))?;
    check.load.as_ref()?.bottleneck().filter(|_| check.keeps_up().is_none())?;
    Some(String::from(match check.scenario().retry.repeat_followers {
        0 => " Confirm with `run` that the queue then keeps up.",
        _ => {
            " Longer retries repeat more followers, which can leave the queue behind for good: end the repeats first, and confirm with `run`."
        }
    }))
}

/// What a verdict must lead with, if an `[[outage]]` begins too late to count.
pub(super) fn late_outage(scenario: &Scenario) -> Option<String> {
    let end = scenario.duration?;
    let outage = scenario.failures.outages.iter().find(|outage| outage.at >= end)?;
    Some(format!(
        "Nothing here allows for the outage of {}: it starts at {}, and `duration` is {}. Start it sooner, or lengthen `duration`.",
        show_duration(outage.lasts),
        show_duration(outage.at),
        show_duration(end)
    ))
}

/// The first lines of a check: how many hazards are open, and the cause and the fix of each.
pub(super) fn opening(findings: &[Finding]) -> Vec<String> {
    let open: Vec<_> = findings.iter().filter(|finding| finding.accepted.is_none()).collect();
    let Some((first, others)) = open.split_first() else {
        let but = if findings.is_empty() { "" } else { ", apart from those accepted" };
        return vec![format!("No hazards found{but}.")];
    };
    let code = |finding: &&Finding| match finding.severity {
        Severity::Warning => format!("{} (warning)", finding.code),
        Severity::Error => finding.code.into(),
    };
    let (count, codes) =
        (show_count(open.len() as f64, "hazard"), Vec::from_iter(open.iter().map(code)));
    let which = if others.is_empty() { "" } else { "The first: " };
    let mut verdict = Verdict::default();
    verdict.say(Rank::Fix, format!("{count}: {}. {which}{}", listed(&codes), first.cause));
    verdict.say(Rank::Fix, format!("{FIX}{}", first.fix));
    others.iter().for_each(|finding| finding.tell(&mut verdict));
    verdict.lines()
}

/// What eases a cost that was measured, as a clause, if anything does.
pub(super) fn easing(check: &Check, strain: Strain) -> Option<String> {
    Some(choices(&fixes::easing(check, strain))).filter(|choices| !choices.is_empty())
}

fn choices(fixes: &[Fix]) -> String {
    fixes.iter().map(fix).collect::<Vec<_>>().join(", or ")
}

/// `2 hazards: overload and retry-storm`, unless there are none.
pub(super) fn counted<'a>(hazards: impl Iterator<Item = &'a Hazard>) -> Option<String> {
    let codes: Vec<_> = hazards.map(Hazard::code).collect();
    (!codes.is_empty())
        .then(|| format!("{}: {}", show_count(codes.len() as f64, "hazard"), listed(&codes)))
}

/// The sentence that says which messages a hazard is about, unless `[retry]` governs them.
fn whose(hazard: &Hazard, check: &Check) -> String {
    use Hazard::*;
    let policy = match *hazard {
        GoodMessagesGivenUp { under, .. } | OutageOutlastsRetries { under, .. } => under,
        NoCapUnderOrdering { .. }
        | PoisonFillsInFlight { .. }
        | PoisonNeverLeaves
        | CapOutOfReach { .. }
        | ExpireOnArrival { .. } => check.poison.policy,
        _ => return String::new(),
    };
    match &*policies::which(check.scenario(), policy) {
        "" => String::new(),
        which => format!(" The limit in question is that of a message{which}."),
    }
}

#[rustfmt::skip]
fn cause(hazard: &Hazard, check: &Check) -> String {
    use Hazard::*;
    let scenario = check.scenario();
    // A load above 100% is proof only where nothing that it leaves out can lower it.
    let fails_to = if check.keeps_up() == Some(false) { "does not" } else { "may not" };
    let resource = |resource| names::resource(resource, scenario.queue.ordering);
    match *hazard {
        RefusedSetting(ref refusals) => super::overrides::refusals(refusals),
        AnotherSystemsSetting { ref name, owner } => format!(
            "`{name}` is a setting of {owner}, whose defaults differ, and whose cap may count runs where this one counts retries. These figures are not that system's."),
        SettingWithoutEffect(ref settings) => {
            let each = settings.iter().map(|(name, (switch, _))| format!("`{name}` is given, but `{switch}` is not"));
            format!("{}, so the policy is not the one that was written.", each.collect::<Vec<_>>().join("; "))
        }
        NoCapUnderOrdering { ordering, retention } => {
            let blocked = match ordering {
                Ordering::Keyed => "every later message of its key",
                Ordering::Partitioned => "its partition",
                Ordering::Strict | Ordering::Concurrent => "the whole queue",
            };
            let until = retention.map(|age| format!("until the queue deletes it after {}", show_duration(age)));
            format!("With no cap, one poison message blocks {blocked} {}.", until.as_deref().unwrap_or("for ever"))
        }
        PoisonFillsInFlight { limit } => format!(
            "With no cap, poison never leaves. After {} the limit in flight is full and nothing new is delivered, however many workers are idle.",
            show_count(limit, "poison message")),
        PoisonNeverLeaves => "With no cap, poison never leaves: it piles up, goes on using workers, and never reaches the DLQ.".into(),
        CrashesEscapeCap => "A crash does not count toward the cap, so poison that crashes its worker is never given up.".into(),
        CapOutOfReach { cap, in_100_years } => format!(
            "100 years hold only {}, so the cap of {} never ends the retries.",
            show_count(in_100_years as f64, "attempt"), show_count(cap as f64, "attempt")),
        ExpireOnArrival { retention, age, by_jitter } => format!(
            "The DLQ keeps a message for {} from its first arrival, and poison is given up {} age {}. It is deleted on arrival, and the DLQ looks empty.",
            show_duration(retention), if by_jitter { "as late as" } else { "at" }, show_finite_seconds(age)),
        RetentionBeforeCap { retention, attempts, by_jitter, .. } => format!(
            "{} deletes a failing message after {}{}, before it is given up, so it is lost with no dead letter.",
            if by_jitter { "When jitter draws long waits, the queue" } else { "The queue" },
            show_duration(retention),
            attempts.map(|made| format!(" and {}", show_count(made as f64, "attempt"))).unwrap_or_default()),
        LostInCrash => "A crashed worker's messages never return. Poison, and all that was held with it, is lost with no dead letter.".into(),
        LaneNeverReleased(lane) => format!(
            "Each dead letter {} until it is replayed, and nothing replays {}.",
            if lane == DlqLane::Hold { "stops its lane" } else { "sends the rest of its lane to the DLQ" },
            if scenario.dlq.replays.is_empty() { "it" } else { "those that come after the last `[[replay]]`" }),
        Overload { rate, poison_rate, demand } => {
            let [load, healthy] = [demand.load, demand.load_without_poison].map(|load| show_bounded(load, show_share));
            let without = if poison_rate > 0.0 { format!(" ({healthy} without poison)") } else { String::new() };
            let goes_on = if scenario.traffic.is_finite() { " if this traffic goes on" } else { "" };
            format!("At {} the load on {} is {load}{without}, so the queue {fails_to} keep up{goes_on}.", show_rate(rate), resource(demand.resource))
        }
        OverloadAfterDeploy { poison_rate, demand } => format!(
            "A deploy that is never fixed takes poison to {} of messages, and the load on {} to {}. From then on the queue {fails_to} keep up.",
            show_share(poison_rate), resource(demand.resource), show_share(demand.load)),
        LeaseShorterThanWork { lease, ref work } => format!(
            "The lease of {}{} is shorter than {}. The message returns while its run goes on, {}.",
            show_duration(lease), if scenario.queue.renew_lease { ", with all its renewals," } else { "" }, show_work(work, scenario),
            match (scenario.queue.late_success, scenario.retry.lease_uses_attempt) {
                (LateSuccess::Completes, true) => "so it runs twice and uses up attempts",
                (LateSuccess::Completes, false) => "so it runs twice",
                (LateSuccess::Refused, true) => "and that run's success is refused. A job that is always so slow repeats its effects until it is given up, and never completes",
                (LateSuccess::Refused, false) => "and that run's success is refused. No attempt is used up, so a job that is always so slow runs for ever",
            }),
        LeaseShorterThanSleep { ends_at, attempt } => format!(
            "A worker that keeps a message to retry it keeps its first lease, which can end at {}, in attempt {attempt}. The message then returns while the worker is still tied up.",
            show_duration(ends_at)),
        LeaseShorterThanPrefetch { lease, held, time, .. } => format!(
            "Under a backlog a worker holds {}, which take {}, but each lease of {} runs from delivery. Messages time out in the buffer, run twice and use up attempts.",
            show_count(held, "message"), show_duration(time), show_duration(lease)),
        TimeoutShorterThanWork { timeout, ref work } => format!(
            "The timeout of {} stops {}, so good messages fail for being slow.",
            show_duration(timeout), show_work(work, scenario)),
        Disruption(ref disruption) => disruptions::cause(disruption, check),
        GoodMessagesGivenUp { share, .. } => format!(
            "Even with no outage, {} of good messages are {} after transient errors.",
            show_share(share), if scenario.retry.exhausted == Exhausted::Drop { "dropped" } else { "given up" }),
        OutageOutlastsRetries { share, by_misjudging: true, .. } => format!(
            "The handler takes some of an outage's errors for permanent. Good messages given up for that: {}.", risk::part(check.risk(), share)),
        OutageOutlastsRetries { survived: Span { typical: survived, least: shortest, .. }, outages, share, .. } => {
            let (outlasts, which) = match outages {
                LongOutages::Scripted(lasts) => (seconds(lasts) > survived, format!("an outage lasts {}", show_duration(lasts))),
                LongOutages::Random(longer @ 1e-6..) => (true, format!("{} of the outages last longer", show_share(longer))),
                LongOutages::Random(_) => (false, "there are outages".into()),
            };
            let how = match outlasts {
                true => format!(", but {which}"),
                false if shortest < survived => format!(" on average, but jitter can bring it down to {}, and {which}", show_seconds(shortest)),
                false => format!(", but {which}, which can leave too few attempts for the next failures"),
            };
            format!("A good message's last chance comes {} after its first run{how}. Good messages given up to outages, if every retry is on time: {}.", show_finite_seconds(survived), risk::part(check.risk(), share))
        }
        OutageOutlastsRetention { retention, share } => format!(
            "The open breaker holds messages through an outage, but the queue deletes them after {}. Good messages lost with no dead letter: {}.",
            show_duration(retention), risk::part(check.risk(), share)),
        BudgetDeadlock { full, by_outage } => format!(
            "Only first attempts earn the budget's tokens. Once {} has spent them, {full} can end up with a retry that waits for one. Nothing new then starts, so none is ever earned.",
            if by_outage { "an outage" } else { "a run of failures" }),
        GivenUpBeforeReady { survived, late, share } => format!(
            "{} of messages are not ready until age {}, but their last chance comes at {}{}. Good messages given up for that: {}.",
            show_share(late.share), show_duration(late.until_age), show_finite_seconds(survived),
            if scenario.retry.backoff.is_random() { " on average" } else { "" }, risk::part(check.risk(), share)),
        BatchMatesGivenUp { returns, mates } => {
            let returned = match returns {
                BatchFailure::Rest => "the rest of its batch",
                BatchFailure::All => "its whole batch",
                BatchFailure::One | BatchFailure::Bisect | BatchFailure::Culprit => "its lane's followers in the batch",
            };
            format!("A failing message returns {returned} with it, and each is charged the attempt. Up to {} can be given up with one poison message.", show_count(mates, "good message"))
        }
        CrashChargesNeighbours { neighbours } => format!(
            "A crash returns all that {} holds, and each is charged the attempt. Up to {} can be given up with one poison message.",
            if scenario.queue.fleet.process_size > 1 { "its process" } else { "the worker" },
            show_count(neighbours, "good message")),
        RetryStorm { rate, capacity } => format!(
            "After an outage, retries can hold the dependency at {} against its capacity of {}. It then fails enough runs to keep the overload going by itself.",
            show_rate(rate), show_rate(capacity)),
        HerdWithoutJitter { together, capacity, .. } => format!(
            "{} start together on a dependency that takes {}. With no jitter, those that fail return together and fail again.",
            show_count(together, "message"), show_rate(capacity)),
        ReplayDefeatsDedupe => "The handler dedupes by message id, but a replay gives new ids. Effects that failed runs had already applied are applied again.".into(),
    }
}

fn fix(fix: &Fix) -> String {
    let Change { remedy, settings, brings, .. } = match *fix {
        Fix::Change(ref change) => change,
        Fix::Advice(advice) => return show_advice(advice),
    };
    let settings: Vec<_> = (settings.iter())
        .map(|(key, value)| format!("`{} = {value}`", key.trim_start_matches("broker.")))
        .collect();
    let brings = counted(brings.iter()).map(|hazards| format!(" (which brings {hazards})"));
    format!("{} with {}{}", show_remedy(*remedy), listed(&settings), brings.unwrap_or_default())
}

pub(super) fn show_remedy(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::Cap => "cap the attempts",
        Remedy::CapCrashes => "cap the crashes",
        Remedy::LimitAge => "give up by age",
        Remedy::GiveUpSooner => "give up sooner",
        Remedy::RetryLonger => "retry for longer",
        Remedy::LongerWaits => "wait longer between attempts",
        Remedy::GrowingWaits => "let the waits grow",
        Remedy::ShorterWaits => "shorten the waits",
        Remedy::Jitter => "spread the retries out",
        Remedy::Budget => "ration the retries",
        Remedy::RefillBudget => "let time earn tokens too",
        Remedy::BrokerWaits => "free the sleeping workers",
        Remedy::Overtake => "let failed messages lose their place in the order",
        Remedy::KeepLonger => "keep messages for longer",
        Remedy::ReturnCrashed => "acknowledge a message only once it is handled",
        Remedy::SkipDeadLetters => "accept a gap in the order",
        Remedy::AddCapacity => "add capacity",
        Remedy::FewerWorkers => "start fewer at once",
        Remedy::AllowLonger => "allow more time",
        Remedy::RenewLease => "have the handler renew its lease",
        Remedy::HoldFewer => "take fewer messages at a time",
        Remedy::ReportFailures => "report which items failed",
        Remedy::Bisect => "halve a failed batch",
        Remedy::LongerGrace => "let runs finish before their worker stops",
        Remedy::HandBack => "have a stopping worker hand its messages back",
        Remedy::ScaleLess => "stop scaling at the number of lanes",
        Remedy::FailSooner => "stop a hung call sooner",
        Remedy::Breaker => "stop calling what is down",
        Remedy::LongerQueue => "allow a longer queue",
        Remedy::StopAtFailure => "run a client for each worker, holding one message at a time",
        Remedy::WiderSpan => "allow a wider span",
        Remedy::QueuePerWait => "give each length of wait a queue of its own",
        Remedy::KeepIds => "replay under the same ids",
        Remedy::Conform => "meet its rules",
        Remedy::ChangePreset => "name that system",
        Remedy::TurnOn => "turn it on",
        Remedy::OneLayer => "retry in one layer only",
    }
}

pub(super) fn show_advice(advice: Advice) -> String {
    String::from(match advice {
        Advice::Use(product) => return format!("use {product}"),
        Advice::RecognizePoison => {
            "have the handler recognize poison and give it up at once, which `failures.recognized = \"100%\"` simulates"
        }
        Advice::DoNotCrash => "make the handler fail without crashing",
        Advice::Replay => "plan a `[[replay]]`",
        Advice::ReplaySooner => "replay sooner",
        Advice::Resend => "have the producers send again what the queue removed",
        Advice::SpreadLanes => "spread the traffic over more lanes, as more workers will not help",
        Advice::EaseDependency => "raise the dependency's capacity, or send it less",
        Advice::FasterHandler => "make the handler faster",
        Advice::MisjudgeLess => {
            "treat fewer errors as permanent: `failures.misjudged` is what ends the retries"
        }
        Advice::RetryError => {
            "retry that kind of error for longer, or plan to replay what is given up"
        }
        Advice::WaitInHandler => {
            "give the handler a longer backoff of its own, or plan to replay what is given up"
        }
        Advice::RetryInHandler => {
            "have the handler retry a failed call by itself, or find why so many runs fail"
        }
        Advice::RaiseAgeAndCap => {
            "raise the limit on age, and any cap with it; if it can go no higher, plan to send those messages again"
        }
        Advice::JitterInHandler => "have the handler wait a random time before it retries",
        Advice::Checkpoint => "split long jobs into short ones, or have them save their progress",
        Advice::LimitPollers => {
            "limit the deliveries to the number of workers, so that none is refused"
        }
        Advice::WaitOutsideQueue => "keep long waits outside the queue, in a scheduler",
        Advice::QueuePerWait => "give each length of wait a queue of its own",
        Advice::ShorterCallTimeout => {
            "give the call a shorter timeout, or its job type workers of its own"
        }
        Advice::Idempotent => "make the handler idempotent",
        Advice::MendSettings => "change that setting",
    })
}

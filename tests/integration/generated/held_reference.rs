//! Leases, batches, crashes and kills, played a second at a time by scanning everything. Like
//! `reference`, it shares no code or structure with the engine.

use super::generator::Generator;

/// Long enough for every case to drain.
const SECONDS: u32 = 600;
const ALWAYS: u32 = u32::MAX;

struct Row {
    at: u32,
    key: usize,
    service: u32,
    fails: u32,
}

pub struct Case {
    workers: usize,
    ordering: &'static str,
    cap: u32,
    backoff: u32,
    front: bool,
    lease: Option<u32>,
    refuses_late: bool,
    batch: usize,
    batch_failure: &'static str,
    commits_batches: bool,
    poison_crashes: bool,
    one_process: bool,
    down: u32,
    /// When a restart kills every worker.
    killed_at: Option<u32>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    InLine {
        since: u32,
    },
    /// `turn` numbers the deliveries and waits of all messages, and breaks their ties.
    Delivered {
        at: u32,
        turn: u32,
    },
    Waiting {
        until: u32,
        turn: u32,
    },
    Resolved,
}

#[derive(Clone, Copy)]
struct Message {
    phase: Phase,
    attempts: u32,
    runs: u32,
}

/// A message's number, and its phase when it was delivered.
type Held = (usize, Phase);

#[derive(Clone, Default)]
struct Worker {
    /// What it has yet to finish, the running one first.
    batch: Vec<Held>,
    uncommitted: Vec<Held>,
    /// When its run ends, and whether it fails.
    run: Option<(u32, bool)>,
    back_at: Option<u32>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Played {
    /// The start of each run, with its message's number.
    pub starts: Vec<(f64, u32)>,
    pub completed: f64,
    pub dead_lettered: f64,
    pub duplicates: f64,
}

struct Play<'c> {
    case: &'c Case,
    now: u32,
    turns: u32,
    messages: Vec<Message>,
    workers: Vec<Worker>,
    /// Longest idle first; and those that are down, in the order in which they went.
    idle: Vec<usize>,
    down: Vec<usize>,
    played: Played,
}

impl Case {
    pub fn generate(generator: &mut Generator) -> Self {
        let (mut at, mut keys) = (0, 0);
        let mut row = |generator: &mut Generator| {
            at += generator.pick(&[0, 0, 1, 3]);
            let key = generator.pick(&[0, 1, 2, 3]).min(keys);
            keys = keys.max(key + 1);
            let (service, fails) = ([1, 1, 2, 4], [0, 0, 0, 0, 1, 2, ALWAYS]);
            Row { at, key, service: generator.pick(&service), fails: generator.pick(&fails) }
        };
        Self {
            rows: (0..10).map(|_| row(generator)).collect(),
            workers: generator.pick(&[1, 2, 3]),
            ordering: generator.pick(&["concurrent", "strict", "keyed", "partitioned"]),
            cap: generator.pick(&[1, 2, 3]),
            backoff: generator.pick(&[0, 2]),
            front: generator.pick(&[false, true]),
            lease: generator.pick(&[None, Some(2), Some(3), Some(6)]),
            refuses_late: generator.pick(&[false, true]),
            batch: generator.pick(&[1, 2, 4]),
            batch_failure: generator.pick(&["one", "rest", "all"]),
            commits_batches: generator.pick(&[false, true]),
            poison_crashes: generator.pick(&[false, true]),
            one_process: generator.pick(&[false, true]),
            down: generator.pick(&[1, 3]),
            killed_at: generator.pick(&[None, None, Some(3), Some(8)]),
        }
    }

    pub fn toml(&self) -> String {
        let Self { workers, ordering, cap, backoff, batch, batch_failure, down, .. } = self;
        let either = |first: bool, words: [&'static str; 2]| words[usize::from(!first)];
        let row = |Row { at, key, service, fails }: &Row| {
            let fails = if *fails == ALWAYS { "'always'".into() } else { fails.to_string() };
            format!("  {{ at = '{at}s', key = {key}, service = '{service}s', fails = {fails} }},\n")
        };
        let lines = [
            format!("duration = '{SECONDS}s'\nbaseline = false"),
            format!("message = [\n{}]", self.rows.iter().map(row).collect::<String>()),
            self.killed_at.map_or(String::new(), |at| format!("restart.at = '{at}s'")),
            format!(
                "failures.poison_effect = '{}'",
                either(self.poison_crashes, ["crash", "error"])
            ),
            format!("[queue]\nworkers = {workers}\nordering = '{ordering}'\npartitions = 3"),
            format!("batch = {batch}\nbatch_failure = '{batch_failure}'\nrestart = '{down}s'"),
            format!("commit = '{}'", either(self.commits_batches, ["batch", "each"])),
            format!("process_size = {}", either(self.one_process, ["'all'", "1"])),
            format!("late_success = '{}'", either(self.refuses_late, ["refused", "completes"])),
            self.lease.map_or(String::new(), |lease| format!("lease = '{lease}s'")),
            format!("[retry]\nmax_attempts = {cap}\nbackoff = '{backoff}s'\nwait = 'broker'"),
            format!("requeue = '{}'", either(self.front, ["front", "back"])),
        ];
        lines.join("\n")
    }

    fn lane(&self, index: usize) -> usize {
        match self.ordering {
            "concurrent" => index,
            "strict" => 0,
            "keyed" => self.rows[index].key,
            _ => self.rows[index].key % 3,
        }
    }

    pub fn play(&self) -> Played {
        let message =
            |row: &Row| Message { phase: Phase::InLine { since: row.at }, attempts: 0, runs: 0 };
        let mut play = Play {
            case: self,
            now: 0,
            turns: 0,
            messages: self.rows.iter().map(message).collect(),
            workers: vec![Worker::default(); self.workers],
            idle: (0..self.workers).collect(),
            down: Vec::new(),
            played: Played::default(),
        };
        let is_over = |play: &Play| {
            play.idle.len() == self.workers
                && play.messages.iter().all(|it| it.phase == Phase::Resolved)
        };
        while !is_over(&play) {
            play.second();
            play.now += 1;
        }
        play.played
    }
}

impl Play<'_> {
    fn second(&mut self) {
        let (case, now, everyone) = (self.case, self.now, 0..self.case.workers);
        let crashes = everyone.clone().filter(|&worker| self.end_run(worker)).count();
        if crashes > 0 && case.one_process {
            let up: Vec<_> =
                everyone.clone().filter(|worker| !self.down.contains(worker)).collect();
            up.into_iter().for_each(|worker| self.take_down(worker));
        }
        let back =
            self.down.extract_if(.., |&mut worker| self.workers[worker].back_at == Some(now));
        self.idle.extend(back);
        for index in self.in_turn(|phase| match phase {
            Phase::Delivered { at, turn } => (case.lease == Some(now - at)).then_some(turn),
            _ => None,
        }) {
            self.fail((index, self.messages[index].phase), 0);
        }
        for index in self.in_turn(|phase| match phase {
            Phase::Waiting { until, turn } => (until == now).then_some(turn),
            _ => None,
        }) {
            self.line_up(index);
        }
        if case.killed_at == Some(now) {
            // Those with nothing to lose are down first, and so back first unless they restart together.
            let (free, busy): (Vec<_>, Vec<_>) =
                everyone.clone().partition(|&worker| self.workers[worker].batch.is_empty());
            free.into_iter().chain(busy).for_each(|worker| self.take_down(worker));
            if case.one_process {
                self.down.sort();
            }
        }
        let going_on = everyone.filter(|&worker| {
            !self.workers[worker].batch.is_empty() && self.workers[worker].run.is_none()
        });
        let mut starting: Vec<_> = going_on.collect();
        for worker in self.idle.clone() {
            if self.take_batch(worker) {
                self.idle.retain(|&other| other != worker);
                starting.push(worker);
            }
        }
        for worker in starting {
            let index = self.workers[worker].batch[0].0;
            let row = &case.rows[index];
            self.messages[index].runs += 1;
            self.workers[worker].run =
                Some((now + row.service, self.messages[index].runs <= row.fails));
            self.played.starts.push((now.into(), index as u32));
        }
    }

    /// The messages to which `turn` gives a number, in that order.
    fn in_turn(&self, turn: impl Fn(Phase) -> Option<u32>) -> Vec<usize> {
        let all = self.messages.iter().enumerate();
        let mut due: Vec<_> =
            all.filter_map(|(index, it)| Some((turn(it.phase)?, index))).collect();
        due.sort();
        due.into_iter().map(|(_, index)| index).collect()
    }

    /// The unresolved messages of this one's lane that have arrived, in order.
    fn lane_of(&self, index: usize) -> Vec<usize> {
        let is_member = |&other: &usize| {
            self.case.lane(other) == self.case.lane(index)
                && self.case.rows[other].at <= self.now
                && self.messages[other].phase != Phase::Resolved
        };
        (0..self.messages.len()).filter(is_member).collect()
    }

    fn take_batch(&mut self, worker: usize) -> bool {
        let case = self.case;
        let in_line = |play: &Self, index: usize| match play.messages[index].phase {
            Phase::InLine { since } => Some(since),
            _ => None,
        };
        while self.workers[worker].batch.len() < case.batch {
            let place = |index: usize| {
                let is_mine =
                    case.ordering != "partitioned" || case.lane(index) % case.workers == worker;
                let is_new = self.messages[index].attempts == 0;
                let is_head = self.lane_of(index).first() == Some(&index);
                in_line(self, index)
                    .filter(|_| is_mine && is_head)
                    .map(|since| (case.front && is_new, since, index))
            };
            let Some((.., head)) = (0..self.messages.len()).filter_map(place).min() else { break };
            let room = case.batch - self.workers[worker].batch.len();
            let lane =
                self.lane_of(head).into_iter().take_while(|&index| in_line(self, index).is_some());
            for index in lane.take(room).collect::<Vec<_>>() {
                self.turns += 1;
                let message = &mut self.messages[index];
                message.phase = Phase::Delivered { at: self.now, turn: self.turns };
                message.attempts += 1;
                self.workers[worker].batch.push((index, message.phase));
            }
        }
        !self.workers[worker].batch.is_empty()
    }

    /// Ends a worker's run if that is due. True if it crashes.
    fn end_run(&mut self, worker: usize) -> bool {
        let (case, now) = (self.case, self.now);
        let own = &mut self.workers[worker];
        let Some((_, fails)) = own.run.take_if(|(end, _)| *end == now) else { return false };
        let culprit = own.batch[0].0;
        if fails && case.poison_crashes && case.rows[culprit].fails == ALWAYS {
            self.take_down(worker);
            return true;
        }
        let followers = own.batch.iter().take_while(|mate| case.lane(mate.0) == case.lane(culprit));
        let failed: Vec<_> = match (fails, case.batch_failure) {
            (false, _) => {
                own.uncommitted.push(own.batch.remove(0));
                Vec::new()
            }
            (true, "one") => own.batch.drain(..followers.count()).collect(),
            (true, "rest") => own.batch.drain(..).collect(),
            (true, _) => own.uncommitted.drain(..).chain(own.batch.drain(..)).collect(),
        };
        let is_done = own.batch.is_empty();
        if is_done || !(case.commits_batches || case.batch_failure == "all") {
            std::mem::take(&mut own.uncommitted).into_iter().for_each(|held| self.succeed(held));
        }
        failed.into_iter().for_each(|held| self.fail(held, case.backoff));
        self.idle.extend(is_done.then_some(worker));
        false
    }

    fn take_down(&mut self, worker: usize) {
        let back = Worker { back_at: Some(self.now + self.case.down), ..Worker::default() };
        let lost = std::mem::replace(&mut self.workers[worker], back);
        lost.uncommitted.into_iter().chain(lost.batch).for_each(|held| self.fail(held, 0));
        self.idle.retain(|&other| other != worker);
        self.down.retain(|&other| other != worker);
        self.down.push(worker);
    }

    fn succeed(&mut self, (index, as_delivered): Held) {
        let phase = &mut self.messages[index].phase;
        if *phase == Phase::Resolved || (self.case.refuses_late && *phase != as_delivered) {
            self.played.duplicates += 1.0;
        } else {
            *phase = Phase::Resolved;
            self.played.completed += 1.0;
        }
    }

    fn fail(&mut self, (index, as_delivered): Held, wait: u32) {
        let message = &mut self.messages[index];
        self.turns += 1;
        if message.phase != as_delivered {
            return;
        }
        if message.attempts >= self.case.cap {
            message.phase = Phase::Resolved;
            self.played.dead_lettered += 1.0;
        } else if wait > 0 {
            message.phase = Phase::Waiting { until: self.now + wait, turn: self.turns };
        } else {
            self.line_up(index);
        }
    }

    /// One that returns behind another of its lane later takes the place that its arrival gives it.
    fn line_up(&mut self, index: usize) {
        let is_head = self.lane_of(index)[0] == index;
        let since = if is_head { self.now } else { self.case.rows[index].at };
        self.messages[index].phase = Phase::InLine { since };
    }
}

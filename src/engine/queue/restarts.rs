//! The processes that a restart has reached, and that wait for their last workers to stop.

use rustc_hash::FxHashMap;

use crate::engine::ids::WorkerId;
use crate::units::Nanos;

pub(super) struct Stopping {
    pub members: Vec<WorkerId>,
    /// How many of them are still at work.
    pub left: usize,
    pub kill_at: Nanos,
    pub hands_back: bool,
    pub down: Nanos,
}

pub(super) struct Processes {
    size: u32,
    most_workers: u32,
    stopping: FxHashMap<u32, Stopping>,
}

impl Processes {
    pub fn new(size: u32, most_workers: u32) -> Self {
        Self { size: size.min(most_workers), most_workers, stopping: FxHashMap::default() }
    }

    pub fn have_several_workers(&self) -> bool {
        self.size > 1
    }

    pub fn of(&self, worker: WorkerId) -> u32 {
        worker.0 / self.size
    }

    /// How many processes the first so many workers are in.
    pub fn count_for(&self, workers: u32) -> u32 {
        workers.min(self.most_workers).div_ceil(self.size)
    }

    pub fn workers(&self, process: u32) -> impl Iterator<Item = WorkerId> + use<> {
        let first = process * self.size;
        (first..(first + self.size).min(self.most_workers)).map(WorkerId)
    }

    pub fn stopping(&self, process: u32) -> Option<&Stopping> {
        self.stopping.get(&process)
    }

    pub fn begin_stopping(&mut self, process: u32, stopping: Stopping) {
        self.stopping.insert(process, stopping);
    }

    /// A second restart can only bring forward the end of a grace. True if it does.
    pub fn hasten(&mut self, process: u32, kill_at: Nanos, hands_back: bool) -> bool {
        let found = self.stopping.get_mut(&process).filter(|it| kill_at < it.kill_at);
        found.map(|it| (it.kill_at, it.hands_back) = (kill_at, hands_back)).is_some()
    }

    /// Notes that a worker has stopped. Gives its process, if it was the last.
    pub fn on_stopped(&mut self, worker: WorkerId) -> Option<Stopping> {
        let process = self.of(worker);
        let stopping = self.stopping.get_mut(&process)?;
        stopping.left -= 1;
        if stopping.left == 0 { self.stopping.remove(&process) } else { None }
    }
}

//! Who may simulate now: a few requests at a time, and each only while its page waits for it.

use std::sync::Arc;
use std::time::Duration;

use retrysim::playground::{Refusal, RefusalKind, Request};
use retrysim::study::Control;
use tokio::sync::{Semaphore, SemaphorePermit};

/// For work that events do not count, and for the wait for a turn.
const SECONDS: u64 = 60;
const RUNNING: usize = 4;
const RUNNING_OR_WAITING: usize = 32;
const THREADS_EACH: usize = 8;

pub struct Turns {
    admitted: Semaphore,
    running: Arc<Semaphore>,
}

impl Default for Turns {
    fn default() -> Self {
        let running = Arc::new(Semaphore::new(RUNNING));
        Self { admitted: Semaphore::new(RUNNING_OR_WAITING), running }
    }
}

impl Turns {
    /// Answers off the server's thread. A slow request first waits for a turn.
    pub async fn take(&self, request: Request) -> Result<Vec<u8>, Refusal> {
        let turn = self.enter(request.control())?;
        let control = turn.control.clone();
        let finished = async {
            let permit = match request.is_slow() {
                true => self.running.clone().acquire_owned().await.ok(),
                false => None,
            };
            let task = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                // In a shared pool, one tab's long run would hold up another's short one.
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(THREADS_EACH));
                pool.build().map_err(Refusal::internal)?.install(|| request.answer(&control))
            });
            task.await.map_err(Refusal::internal)?
        };
        tokio::time::timeout(Duration::from_secs(SECONDS), finished)
            .await
            .unwrap_or_else(|_| Err(Refusal::over_limit(SECONDS, "seconds of computing")))
    }

    fn enter(&self, control: Control) -> Result<Turn<'_>, Refusal> {
        let cause = "the playground is busy with other simulations; try again shortly";
        let place = self.admitted.try_acquire().map_err(|_| Refusal::new(RefusalKind::Busy, cause));
        Ok(Turn { _place: place?, control: Arc::new(control) })
    }
}

/// Dropped when a request is answered or times out, or its page hangs up; its work then stops.
struct Turn<'t> {
    _place: SemaphorePermit<'t>,
    control: Arc<Control>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.control.cancel();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_house_refuses_newcomers_until_one_leaves_and_only_that_one_is_cancelled() {
        let turns = Turns::default();
        let enter = || turns.enter(Control::default());
        let mut inside: Vec<_> = (0..32).map(|_| enter().unwrap()).collect();
        assert!(enter().is_err_and(|refusal| refusal.message.contains("busy")));
        let leaver = inside.pop().unwrap().control.clone();
        assert!(leaver.is_cancelled());
        assert!(inside.iter().all(|turn| !turn.control.is_cancelled()));
        assert!(enter().is_ok());
    }
}

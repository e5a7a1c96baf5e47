//! Who may simulate now: a few requests at a time, each on a budget, and a page's newest alone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use retrysim::study::{self, Control};
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::refusal::Refusal;
use super::scenario_text::MESSAGES_IN_MEMORY;

/// Arrivals, attempts and runs in one request: some seconds of computing.
const EVENTS: u64 = 250_000_000;
/// For work that events do not count, and for the wait for a turn.
const SECONDS: u64 = 60;
const RUNNING: usize = 4;
const RUNNING_OR_WAITING: usize = 32;
const THREADS_EACH: usize = 8;

/// Says which requests replace each other: those of one channel, by their sequence numbers.
#[derive(Clone, Copy, Deserialize)]
pub struct Ticket {
    /// Drawn at random by the page, so that two tabs never share one.
    channel: u64,
    sequence: u64,
}

type Newest = HashMap<u64, (u64, Arc<Control>)>;

pub struct Turns {
    newest: Mutex<Newest>,
    running: Arc<Semaphore>,
}

impl Default for Turns {
    fn default() -> Self {
        Self { newest: Mutex::default(), running: Arc::new(Semaphore::new(RUNNING)) }
    }
}

impl Turns {
    /// Waits for a turn, then does `work` off the server's thread.
    pub async fn take(
        &self,
        ticket: Ticket,
        work: impl FnOnce(&Control) -> Result<Vec<u8>, Refusal> + Send + 'static,
    ) -> Result<Vec<u8>, Refusal> {
        let turn = self.enter(ticket)?;
        let control = turn.control.clone();
        let finished = async {
            let permit = self.running.clone().acquire_owned().await.map_err(Refusal::internal)?;
            let task = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                if control.is_cancelled() {
                    return Err(study::Error::Cancelled.into());
                }
                // In a shared pool, one tab's long run would hold up another's short one.
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(THREADS_EACH));
                pool.build().map_err(Refusal::internal)?.install(|| work(&control))
            });
            task.await.map_err(Refusal::internal)?
        };
        tokio::time::timeout(Duration::from_secs(SECONDS), finished)
            .await
            .unwrap_or_else(|_| Err(Refusal::over_limit(SECONDS, "seconds of computing")))
    }

    fn enter(&self, ticket: Ticket) -> Result<Turn<'_>, Refusal> {
        let mut newest = self.newest();
        match newest.get(&ticket.channel) {
            Some((sequence, _)) if *sequence > ticket.sequence => {
                return Err(study::Error::Cancelled.into());
            }
            Some((_, older)) => older.cancel(),
            None if newest.len() >= RUNNING_OR_WAITING => {
                let cause = "the playground is busy with other simulations; try again shortly";
                return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, cause));
            }
            None => {}
        }
        let control = Arc::new(Control::with_budget(EVENTS, MESSAGES_IN_MEMORY));
        newest.insert(ticket.channel, (ticket.sequence, control.clone()));
        Ok(Turn { turns: self, channel: ticket.channel, control })
    }

    fn newest(&self) -> MutexGuard<'_, Newest> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropped when a request is answered, times out or loses its page; its work then stops.
struct Turn<'t> {
    turns: &'t Turns,
    channel: u64,
    control: Arc<Control>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.control.cancel();
        let mut newest = self.turns.newest();
        if newest.get(&self.channel).is_some_and(|(_, last)| Arc::ptr_eq(last, &self.control)) {
            newest.remove(&self.channel);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket(channel: u64, sequence: u64) -> Ticket {
        Ticket { channel, sequence }
    }

    #[test]
    fn a_newer_request_cancels_only_its_own_channel() {
        let turns = Turns::default();
        let (old, other) = (turns.enter(ticket(1, 1)).unwrap(), turns.enter(ticket(2, 1)).unwrap());
        let new = turns.enter(ticket(1, 3)).unwrap();
        assert!(old.control.is_cancelled());
        drop(old);
        assert!(turns.enter(ticket(1, 2)).is_err(), "one that was overtaken on its way");
        assert!(!new.control.is_cancelled() && !other.control.is_cancelled());
    }

    #[test]
    fn a_full_house_refuses_newcomers_until_one_leaves() {
        let turns = Turns::default();
        let mut inside: Vec<_> =
            (0..32).map(|channel| turns.enter(ticket(channel, 1)).unwrap()).collect();
        assert!(turns.enter(ticket(99, 1)).is_err_and(|refusal| refusal.message.contains("busy")));
        let leaver = inside.pop().unwrap().control.clone();
        assert!(leaver.is_cancelled());
        assert!(turns.enter(ticket(99, 1)).is_ok());
    }
}

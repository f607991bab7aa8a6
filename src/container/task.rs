//! Work on rayon's threads whose results are collected in order.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

/// How many blocks may be under way: enough to keep each thread busy while one is collected.
pub(super) fn most_in_flight() -> usize {
    2 * rayon::current_num_threads() + 2
}

/// The result of work that may still be running. The lock only keeps its owner `Sync`.
pub(super) struct Task<T>(Mutex<mpsc::Receiver<thread::Result<T>>>);

impl<T: Send + 'static> Task<T> {
    pub(super) fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::sync_channel(1);
        // A panic would abort the process, so it is carried to whoever joins.
        rayon::spawn_fifo(move || _ = sender.send(catch_unwind(AssertUnwindSafe(work))));
        Self(Mutex::new(receiver))
    }

    pub(super) fn join(self) -> T {
        let receiver = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        // One of the pool's own threads must not block while this work may still be in its queue.
        let outcome = loop {
            if let Ok(outcome) = receiver.try_recv() {
                break outcome;
            }
            if rayon::yield_now() != Some(rayon::Yield::Executed) {
                break receiver.recv().expect("rayon runs all that is spawned");
            }
        };
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

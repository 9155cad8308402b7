//! The operations that a guest has started, and whose results it has not taken.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::protocol::Performer;
use super::{Answer, CallError, Finished, Host, Operation};
use crate::{Limit, ToolError, ValueBudget};

/// Results that wait for the guest may take this many times `value_bytes`.
const WAITING_VALUES: u64 = 2;
/// What an entry of a listing counts as, beside its name.
const ENTRY_BYTES: usize = 32;

/// Dropping it aborts them.
#[derive(Default)]
pub(super) struct Started {
    running: Option<JoinSet<Waiting>>,
    waiting: VecDeque<Waiting>,
    held: Option<Arc<Held>>,
}

/// A result, and what it counts as.
struct Waiting {
    finished: Finished,
    bytes: u64,
}

/// What the operations in flight hold of the host's memory, counted as values are.
#[derive(Default)]
struct Held {
    arguments: AtomicU64,
    results: AtomicU64,
}

impl Host {
    /// See [`Request::Start`](super::Request::Start).
    pub(super) async fn start(&self, id: u64, operation: Operation) -> bool {
        let started = &mut *self.started.lock().await;
        let in_flight = started.waiting.len() + started.running.as_ref().map_or(0, JoinSet::len);
        let held = started.held.get_or_insert_default().clone();
        let max_bytes = self.limits().value_bytes;
        let bytes = size_of_operation(&operation);
        let too_large =
            held.arguments.load(Relaxed) + held.results.load(Relaxed) + bytes > max_bytes;
        if in_flight > 0 && (too_large || in_flight >= self.limits().tool_calls_in_flight) {
            return false;
        }
        held.arguments.fetch_add(bytes, Relaxed);

        // The task cannot share the host, which would then never be dropped to abort it.
        let language = self.language;
        let files = self.files().clone();
        let stdin = self.stdin().clone();
        let output = self.output.clone();
        let mut work = Box::pin(async move {
            let performer = Performer { language, files: &files, stdin: &stdin, output: &output };
            let result = performer.perform(operation).await;
            held.arguments.fetch_sub(bytes, Relaxed);
            held.admit(id, result, max_bytes.saturating_mul(WAITING_VALUES))
        });
        // A task of its own lets it go on while the guest computes. A quick one needs none.
        match (&mut work).now_or_never() {
            Some(waiting) => started.waiting.push_back(waiting),
            None => drop(started.running.get_or_insert_default().spawn(work)),
        }
        true
    }

    /// See [`Request::Wait`](super::Request::Wait). It takes as many results as make one value.
    pub(super) async fn wait(&self, timeout: Option<Duration>) -> Vec<Finished> {
        let Started { running, waiting, held } = &mut *self.started.lock().await;
        let running = running.get_or_insert_default();
        if waiting.is_empty() && timeout != Some(Duration::ZERO) {
            tokio::select! {
                Some(Ok(first)) = running.join_next() => waiting.push_back(first),
                () = tokio::time::sleep(timeout.unwrap_or(Duration::MAX)) => {}
            }
        }
        waiting.extend(std::iter::from_fn(|| running.try_join_next()).flatten());
        let mut taken = Vec::new();
        let mut bytes = 0;
        while let Some(next) = waiting.pop_front_if(|next| {
            taken.is_empty() || bytes + next.bytes <= self.limits().value_bytes
        }) {
            taken.push(next.finished);
            bytes += next.bytes;
        }
        if let Some(held) = held {
            held.results.fetch_sub(bytes, Relaxed);
        }
        taken
    }
}

impl Held {
    /// Counts a result, or puts an error in its place if those that wait would pass `max_bytes`.
    fn admit(&self, id: u64, result: Result<Answer, CallError>, max_bytes: u64) -> Waiting {
        let bytes = size_of_result(&result);
        if self.results.fetch_add(bytes, Relaxed) + bytes <= max_bytes {
            return Waiting { finished: Finished { id, result }, bytes };
        }
        self.results.fetch_sub(bytes, Relaxed);
        let result = Err(ToolError::new(Limit::WaitingResults(max_bytes)).into());
        Waiting { finished: Finished { id, result }, bytes: 0 }
    }
}

/// An operation that holds a long path fails before it can wait, so paths are not counted.
fn size_of_operation(operation: &Operation) -> u64 {
    match operation {
        Operation::CallTool { name, args } => name.len() as u64 + ValueBudget::size_of(args),
        Operation::Write { data, .. } => data.len() as u64,
        _ => 0,
    }
}

fn size_of_result(result: &Result<Answer, CallError>) -> u64 {
    match result {
        Ok(Answer::Value(value)) => ValueBudget::size_of(value),
        Ok(Answer::Bytes(bytes)) => bytes.capacity() as u64,
        Ok(Answer::Entries(entries)) => {
            entries.iter().map(|entry| (ENTRY_BYTES + entry.name.len()) as u64).sum()
        }
        Err(CallError::Tool(error)) => error.message().len() as u64,
        _ => 0,
    }
}

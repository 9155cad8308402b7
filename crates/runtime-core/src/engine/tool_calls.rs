//! A guest's tool calls, blocking or concurrent.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::Host;
use crate::{Limit, ToolError, Value, ValueBudget};

/// Results that wait for the guest may take this many times `value_bytes`.
const WAITING_VALUES: u64 = 2;

/// A concurrent call's id and its result.
type Finished = (u64, Result<Value, ToolError>);

/// Calls that were started and whose results the guest has not taken. Dropping it aborts them.
#[derive(Default)]
pub(super) struct ToolCalls {
    /// Each ends with the size of its result.
    running: Option<JoinSet<(Finished, u64)>>,
    finished: VecDeque<(Finished, u64)>,
    held: Option<Arc<Held>>,
}

/// What the calls in flight hold of the host's memory, counted as values are.
#[derive(Default)]
struct Held {
    arguments: AtomicU64,
    results: AtomicU64,
}

impl Host {
    /// The tools, as the guest's language spells them.
    pub fn tool_names(&self) -> Vec<String> {
        self.files().dispatch().tools().iter().map(|tool| tool.guest_name(self.language)).collect()
    }

    /// Calls a tool and waits for it.
    pub async fn call_tool(&self, name: &str, args: Value) -> Result<Value, ToolError> {
        self.files().dispatch().call_tool(self.files().scope(), name, args).await
    }

    /// Starts a call under an id of the guest's choosing. With too many in flight it returns
    /// `false` instead, and the guest tries again after [`Self::wait_for_tools`].
    pub(super) async fn start_tool(&self, id: u64, name: String, args: Value) -> bool {
        let calls = &mut *self.tool_calls.lock().await;
        let in_flight = calls.finished.len() + calls.running.as_ref().map_or(0, JoinSet::len);
        let (max_bytes, bytes) = (self.limits().value_bytes, ValueBudget::size_of(&args));
        let held = calls.held.get_or_insert_default().clone();
        let too_large =
            held.arguments.load(Relaxed) + held.results.load(Relaxed) + bytes > max_bytes;
        if in_flight > 0 && (too_large || in_flight >= self.limits().tool_calls_in_flight) {
            return false;
        }
        held.arguments.fetch_add(bytes, Relaxed);
        let (dispatch, scope) = (self.files().dispatch().clone(), self.files().scope().clone());
        let mut call = Box::pin(async move {
            let result = dispatch.call_tool(&scope, &name, args).await;
            held.arguments.fetch_sub(bytes, Relaxed);
            let (result, bytes) = held.admit(result, max_bytes.saturating_mul(WAITING_VALUES));
            ((id, result), bytes)
        });
        // A task of its own lets a call go on while the guest computes; a quick one needs none.
        match (&mut call).now_or_never() {
            Some(finished) => calls.finished.push_back(finished),
            None => drop(calls.running.get_or_insert_default().spawn(call)),
        }
        true
    }

    /// Waits until a started call has finished or `timeout` has passed, and takes results: as many
    /// as make one value. With no call in flight this is a sleep.
    pub(super) async fn wait_for_tools(&self, timeout: Option<Duration>) -> Vec<Finished> {
        let ToolCalls { running, finished, held } = &mut *self.tool_calls.lock().await;
        let running = running.get_or_insert_default();
        if finished.is_empty() && timeout != Some(Duration::ZERO) {
            tokio::select! {
                Some(Ok(first)) = running.join_next() => finished.push_back(first),
                () = tokio::time::sleep(timeout.unwrap_or(Duration::MAX)) => {}
            }
        }
        finished.extend(std::iter::from_fn(|| running.try_join_next()).flatten());
        let (mut taken, mut bytes) = (Vec::new(), 0);
        while let Some((call, size)) = finished.pop_front_if(|(_, size)| {
            taken.is_empty() || bytes + *size <= self.limits().value_bytes
        }) {
            taken.push(call);
            bytes += size;
        }
        if let Some(held) = held {
            held.results.fetch_sub(bytes, Relaxed);
        }
        taken
    }
}

impl Held {
    /// Counts a result, or puts an error in its place if those that wait would pass `max_bytes`.
    fn admit(
        &self,
        result: Result<Value, ToolError>,
        max_bytes: u64,
    ) -> (Result<Value, ToolError>, u64) {
        let bytes = match &result {
            Ok(value) => ValueBudget::size_of(value),
            Err(error) => error.message().len() as u64,
        };
        if self.results.fetch_add(bytes, Relaxed) + bytes <= max_bytes {
            return (result, bytes);
        }
        self.results.fetch_sub(bytes, Relaxed);
        (Err(ToolError::new(Limit::WaitingResults(max_bytes))), 0)
    }
}

//! A guest's tool calls, blocking or concurrent.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::Host;
use crate::{ToolError, Value, ValueBudget};

/// A concurrent call's id and its result.
type Finished = (u64, Result<Value, ToolError>);

/// Calls that were started and whose results the guest has not taken. Dropping it aborts them.
#[derive(Default)]
pub(super) struct ToolCalls {
    /// Each with the size of its arguments.
    running: Option<JoinSet<(Finished, u64)>>,
    finished: Vec<(Finished, u64)>,
    argument_bytes: u64,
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
        let mut budget = ValueBudget::new(self.limits());
        // Together the calls in flight may hold no more of the host's memory than one value may.
        let bytes = budget.value(&args).map_or(self.limits().value_bytes, |()| budget.used());
        let too_large = calls.argument_bytes.saturating_add(bytes) > self.limits().value_bytes;
        if in_flight > 0 && (too_large || in_flight >= self.limits().tool_calls_in_flight) {
            return false;
        }
        calls.argument_bytes += bytes;
        let (dispatch, scope) = (self.files().dispatch().clone(), self.files().scope().clone());
        let mut call =
            Box::pin(async move { ((id, dispatch.call_tool(&scope, &name, args).await), bytes) });
        // A task of its own lets a call go on while the guest computes; a quick one needs none.
        match (&mut call).now_or_never() {
            Some(finished) => calls.finished.push(finished),
            None => drop(calls.running.get_or_insert_default().spawn(call)),
        }
        true
    }

    /// Waits until a started call has finished or `timeout` has passed, and takes the results.
    /// With no call in flight this is a sleep.
    pub(super) async fn wait_for_tools(&self, timeout: Option<Duration>) -> Vec<Finished> {
        let ToolCalls { running, finished, argument_bytes } = &mut *self.tool_calls.lock().await;
        let running = running.get_or_insert_default();
        if finished.is_empty() && timeout != Some(Duration::ZERO) {
            tokio::select! {
                Some(Ok(first)) = running.join_next() => finished.push(first),
                () = tokio::time::sleep(timeout.unwrap_or(Duration::MAX)) => {}
            }
        }
        finished.extend(std::iter::from_fn(|| running.try_join_next()).flatten());
        *argument_bytes -= finished.iter().map(|(_, bytes)| bytes).sum::<u64>();
        finished.drain(..).map(|(call, _)| call).collect()
    }
}

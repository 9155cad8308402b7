//! A guest's tool calls, blocking or concurrent.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::Host;
use crate::{ToolError, Value};

/// A concurrent call's id and its result.
type Finished = (u64, Result<Value, ToolError>);

/// Calls that were started and whose results the guest has not taken. Dropping it aborts them.
#[derive(Default)]
pub(super) struct ToolCalls {
    running: Option<JoinSet<Finished>>,
    finished: Vec<Finished>,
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
    pub async fn start_tool(&self, id: u64, name: String, args: Value) -> bool {
        let calls = &mut *self.tool_calls.lock().await;
        let in_flight = calls.finished.len() + calls.running.as_ref().map_or(0, JoinSet::len);
        if in_flight >= self.limits().tool_calls_in_flight.max(1) {
            return false;
        }
        let (dispatch, scope) = (self.files().dispatch().clone(), self.files().scope().clone());
        let mut call = Box::pin(async move { (id, dispatch.call_tool(&scope, &name, args).await) });
        // A task of its own lets a call go on while the guest computes; a quick one needs none.
        match (&mut call).now_or_never() {
            Some(finished) => calls.finished.push(finished),
            None => drop(calls.running.get_or_insert_default().spawn(call)),
        }
        true
    }

    /// Waits until a started call has finished or `timeout` has passed, and takes the results.
    /// With no call in flight this is a sleep.
    pub async fn wait_for_tools(&self, timeout: Option<Duration>) -> Vec<Finished> {
        let ToolCalls { running, finished } = &mut *self.tool_calls.lock().await;
        let running = running.get_or_insert_default();
        if finished.is_empty() && timeout != Some(Duration::ZERO) {
            tokio::select! {
                Some(Ok(first)) = running.join_next() => finished.push(first),
                () = tokio::time::sleep(timeout.unwrap_or(Duration::MAX)) => {}
            }
        }
        finished.extend(std::iter::from_fn(|| running.try_join_next()).flatten());
        std::mem::take(finished)
    }
}

//! Saving a call's changes to overlays before the call returns, and telling its caller how it went.

use std::sync::Arc;
use std::time::Duration;

use super::admission::Shared;
use crate::fs::Group;
use crate::{CallOptions, OutputSink, RunResult, Stream};

/// How long a sink has to take the notices.
const SINK_TIMEOUT: Duration = Duration::from_millis(250);

pub(super) struct Saving<'w> {
    /// `None` in a workspace with no overlay.
    overlays: Option<&'w Arc<Group>>,
    sink: Option<Arc<dyn OutputSink>>,
    tee: bool,
}

impl Shared {
    pub(super) async fn begin_saving(&self, options: &CallOptions) -> Saving<'_> {
        let Some(overlays) = &self.overlays else {
            return Saving { overlays: None, sink: None, tee: false };
        };
        Box::pin(overlays.catch_up()).await;
        Saving { overlays: Some(overlays), sink: options.sink.clone(), tee: options.tee }
    }

    /// Saves what guests wrote as their sessions closed. The next call reports a failure.
    pub(super) async fn save_after_closing(&self) {
        if let Some(overlays) = &self.overlays {
            overlays.save().await;
        }
    }
}

impl Saving<'_> {
    pub(super) async fn end(self, result: Option<&mut RunResult>) {
        let Some(overlays) = self.overlays else { return };
        let saved = Box::pin(overlays.save()).await;
        let Some(result) = result else { return };
        let mut notices = saved.notices;
        if let Err(error) = saved.id {
            notices.push(error.notice());
            result.save_error = Some(error.to_string());
        }
        if notices.is_empty() {
            return;
        }
        let lines: String = notices.iter().map(|notice| format!("runpen: {notice}\n")).collect();
        if let Some(sink) = self.sink {
            let sent =
                tokio::time::timeout(SINK_TIMEOUT, sink.write(Stream::Stderr, lines.as_bytes()));
            if matches!(sent.await, Ok(Ok(()))) && !self.tee {
                return;
            }
        }
        if result.stderr.last().is_some_and(|last| *last != b'\n') {
            result.stderr.push(b'\n');
        }
        result.stderr.extend(lines.bytes());
    }
}

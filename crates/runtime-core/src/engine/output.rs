//! Where a guest's output goes: into the result, or on to a sink.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::capture::Capture;
use crate::fs::{Errno, FsResult};
use crate::{CallOptions, OutputLimit, OutputSink, Stream, Truncated, Wording};

/// Streamed output waits until there is this much, or the guest pauses, to spare the sink calls.
const BATCH_BYTES: usize = 64 << 10;

/// The standard output and error of one call.
pub struct Output {
    state: Mutex<State>,
    sink: Option<Arc<dyn OutputSink>>,
    /// Keeps the sink's pieces in order.
    sending: tokio::sync::Mutex<()>,
}

crate::opaque_debug!(Output);

struct State {
    capture: Option<Capture>,
    unsent: VecDeque<(Stream, Vec<u8>)>,
    unsent_bytes: usize,
    broken: [bool; 2],
    stderr_mid_line: bool,
}

impl Output {
    pub(super) fn new(limit: OutputLimit, options: &CallOptions, wording: Wording) -> Self {
        let sink = options.sink.clone();
        let capture = (sink.is_none() || options.tee).then(|| Capture::new(limit, wording));
        let state = State {
            capture,
            unsent: VecDeque::new(),
            unsent_bytes: 0,
            broken: [false; 2],
            stderr_mid_line: false,
        };
        Self { state: Mutex::new(state), sink, sending: Default::default() }
    }

    /// Takes output, and waits while a sink is behind.
    ///
    /// # Errors
    ///
    /// `EPIPE` once the sink has refused the stream.
    pub async fn write(&self, stream: Stream, data: &[u8]) -> FsResult<()> {
        for piece in data.chunks(BATCH_BYTES) {
            if self.push(stream, piece)? {
                Box::pin(self.flush()).await;
            }
        }
        Ok(())
    }

    /// Takes a bounded amount of output without waiting. Says whether a sink is now behind.
    ///
    /// # Errors
    ///
    /// `EPIPE` once the sink has refused the stream.
    pub fn push(&self, stream: Stream, data: &[u8]) -> FsResult<bool> {
        let state = &mut *self.state.lock();
        if state.broken[stream as usize] {
            return Err(Errno::EPIPE);
        }
        if let (Stream::Stderr, Some(last)) = (stream, data.last()) {
            state.stderr_mid_line = *last != b'\n';
        }
        if let Some(capture) = &mut state.capture {
            capture.push(stream, data);
        }
        if self.sink.is_none() {
            return Ok(false);
        }
        match state.unsent.back_mut() {
            Some((last, bytes)) if *last == stream => bytes.extend_from_slice(data),
            _ => state.unsent.push_back((stream, data.to_vec())),
        }
        state.unsent_bytes += data.len();
        Ok(state.unsent_bytes >= BATCH_BYTES)
    }

    pub(super) fn has_unsent(&self) -> bool {
        self.sink.is_some() && self.state.lock().unsent_bytes > 0
    }

    pub(super) async fn flush(&self) {
        let Some(sink) = &self.sink else { return };
        let _in_order = self.sending.lock().await;
        while let Some((stream, bytes)) = self.next_unsent() {
            if sink.write(stream, &bytes).await.is_err() {
                self.state.lock().broken[stream as usize] = true;
            }
        }
    }

    fn next_unsent(&self) -> Option<(Stream, Vec<u8>)> {
        let mut state = self.state.lock();
        let (stream, bytes) = state.unsent.pop_front()?;
        state.unsent_bytes -= bytes.len();
        Some((stream, bytes))
    }

    /// Ends the output with runpen's own lines, which no limit cuts.
    pub(super) fn finish(&self, notices: &[String]) -> (Vec<u8>, Vec<u8>, Truncated) {
        let mut state = self.state.lock();
        let mut lines =
            String::from(if state.stderr_mid_line && !notices.is_empty() { "\n" } else { "" });
        for notice in notices {
            lines.extend(["runpen: ", notice, "\n"]);
        }
        if self.sink.is_some() && !lines.is_empty() {
            state.unsent_bytes += lines.len();
            state.unsent.push_back((Stream::Stderr, lines.clone().into_bytes()));
        }
        let Some(capture) = state.capture.take() else { return Default::default() };
        let (stdout, mut stderr, truncated) = capture.finish();
        stderr.extend_from_slice(lines.as_bytes());
        state.broken = [true; 2];
        (stdout, stderr, truncated)
    }
}

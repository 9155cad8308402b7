//! A call's output as progress notifications.

use std::io;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use runpen::agent::for_model;
use runpen::{CancellationToken, OutputSink, Stream, async_trait};
use tokio::sync::Notify;

/// The least time between two notifications, and the most that one takes of each stream. A guest
/// that prints faster is not slowed: only its latest output is sent.
const INTERVAL: Duration = Duration::from_millis(100);
const MAX_BYTES: usize = 8 << 10;
/// How long the last one may hold up the result.
const LAST_SEND: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Progress {
    /// Standard output and error.
    unsent: Mutex<[Unsent; 2]>,
    arrived: Notify,
}

#[derive(Default)]
struct Unsent {
    bytes: Vec<u8>,
    has_gap: bool,
}

#[async_trait]
impl OutputSink for Progress {
    async fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let unsent = &mut self.unsent.lock()[stream as usize];
        unsent.bytes.extend(bytes);
        let excess = unsent.bytes.len().saturating_sub(MAX_BYTES);
        unsent.has_gap |= excess > 0;
        unsent.bytes.drain(..excess);
        self.arrived.notify_one();
        Ok(())
    }
}

impl Progress {
    /// Does `call`, and sends the client its output meanwhile.
    pub(super) async fn during<T>(
        &self,
        call: impl Future<Output = T>,
        peer: &Peer<RoleServer>,
        token: ProgressToken,
    ) -> T {
        let ended = CancellationToken::new();
        let call = async {
            let _ends = ended.drop_guard_ref();
            call.await
        };
        let send = async {
            let mut count = 0.0;
            loop {
                ended.run_until_cancelled(self.arrived.notified()).await;
                let is_last = ended.is_cancelled();
                if let Some(message) = self.take() {
                    count += 1.0;
                    let note = ProgressNotificationParam::new(token.clone(), count);
                    peer.notify_progress(note.with_message(message)).await.ok();
                }
                if is_last {
                    return;
                }
                ended.run_until_cancelled(tokio::time::sleep(INTERVAL)).await;
            }
        };
        let give_up = async {
            ended.cancelled().await;
            tokio::time::sleep(LAST_SEND).await;
        };
        let send = async { tokio::select!(() = send => {}, () = give_up => {}) };
        tokio::join!(call, send).0
    }

    fn take(&self) -> Option<String> {
        let [stdout, stderr] = self.unsent.lock().each_mut().map(Unsent::take);
        Some(stdout + &for_model(&stderr)).filter(|text| !text.is_empty())
    }
}

impl Unsent {
    /// It leaves the start of a character whose rest has not come.
    fn take(&mut self) -> String {
        let unfinished = self.bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let rest = self.bytes.split_off(self.bytes.len() - unfinished);
        let lead = if std::mem::take(&mut self.has_gap) { "[...]\n" } else { "" };
        format!("{lead}{}", String::from_utf8_lossy(&std::mem::replace(&mut self.bytes, rest)))
    }
}

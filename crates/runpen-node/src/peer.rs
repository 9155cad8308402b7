//! The JavaScript thread, as this module's threads see it: its requests, and questions to it.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use futures_util::FutureExt;
use napi::Status;
use napi::bindgen_prelude::{Buffer, FnArgs};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use parking_lot::Mutex;
use runpen::CancellationToken;
use tokio::sync::oneshot;

use crate::RUNTIME;
use crate::failure::{Failure, Result};
use crate::requests::Response;

/// Its kind, the id of a request or a question, JSON, and perhaps bytes.
type Event = FnArgs<(&'static str, i64, String, Option<Buffer>)>;
/// It takes no error first, and is weak.
pub(crate) type Listener = ThreadsafeFunction<Event, (), Event, Status, false, true>;
/// JSON, or an error's message.
pub(crate) type Answer = std::result::Result<String, String>;

pub(crate) struct Peer {
    listener: Listener,
    requests: Mutex<HashMap<i64, CancellationToken>>,
    questions: Mutex<HashMap<i64, oneshot::Sender<Answer>>>,
    last_question: AtomicI64,
    gone: CancellationToken,
}

impl Peer {
    pub(crate) fn new(listener: Listener) -> Self {
        Self {
            listener,
            requests: Mutex::default(),
            questions: Mutex::default(),
            last_question: AtomicI64::default(),
            gone: CancellationToken::new(),
        }
    }

    /// Does `work` in the background, and tells how it ended.
    pub(crate) fn spawn(
        self: &Arc<Self>,
        id: i64,
        cancel: CancellationToken,
        work: impl Future<Output = Result<Response>> + Send + 'static,
    ) {
        self.requests.lock().insert(id, cancel);
        let peer = self.clone();
        RUNTIME.spawn(async move {
            let work = AssertUnwindSafe(work).catch_unwind();
            let Some(ended) = peer.gone.run_until_cancelled(work).await else { return };
            peer.requests.lock().remove(&id);
            match ended.unwrap_or_else(|_| Err(Failure::internal("runpen panicked"))) {
                Ok(Response::Json(json)) => peer.tell("done", id, json, None),
                Ok(Response::Bytes(bytes)) => peer.tell("done", id, String::new(), Some(bytes)),
                Err(failure) => peer.tell("failed", id, failure.to_json(), None),
            }
        });
    }

    pub(crate) fn cancel(&self, id: i64) {
        if let Some(token) = self.requests.lock().get(&id) {
            token.cancel();
        }
    }

    /// Stops all that the thread started, since it is ending. The process may go on.
    pub(crate) fn leave(&self) {
        self.gone.cancel();
    }

    pub(crate) fn tell(&self, kind: &'static str, id: i64, json: String, bytes: Option<Vec<u8>>) {
        let event = (kind, id, json, bytes.map(Buffer::from));
        // The queue has no bound, so this fails only once the thread has ended.
        self.listener.call(event.into(), ThreadsafeFunctionCallMode::NonBlocking);
    }

    pub(crate) async fn ask(
        &self,
        kind: &'static str,
        json: String,
        bytes: Option<Vec<u8>>,
    ) -> Answer {
        let question = Question { peer: self, id: self.last_question.fetch_add(1, Relaxed) };
        let (sender, receiver) = oneshot::channel();
        self.questions.lock().insert(question.id, sender);
        self.tell(kind, question.id, json, bytes);
        receiver.await.unwrap_or_else(|_| Err("the host gave no answer".into()))
    }

    pub(crate) fn answer(&self, id: i64, answer: Answer) {
        let sender = self.questions.lock().remove(&id);
        if let Some(sender) = sender {
            sender.send(answer).ok();
        }
    }
}

/// Forgets a question whose call has ended, since its promise may never settle.
struct Question<'p> {
    peer: &'p Peer,
    id: i64,
}

impl Drop for Question<'_> {
    fn drop(&mut self) {
        self.peer.questions.lock().remove(&self.id);
    }
}

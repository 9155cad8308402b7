//! Talking to the Python and Node drivers. Each message of theirs is a list: `reply` and the items
//! of a reply, or an operation and its arguments.

use std::os::fd::AsFd;

use lang_python::marshal::{self, DecodeError};
use runtime_core::engine::{Answer, CallError, Host, Job, Reply, Request, ValueBudget, offload};
use runtime_core::fs::Handle;
use runtime_core::{Limit, Limits, Value};
use runtime_worker::frames::Frame;
use tokio::io::Interest;
use tokio::task::JoinHandle;

use super::streams::{when_ready, write_all};
use crate::frames::{Inbox, Message, fill, frame};

/// Sends a job, and serves the guest until it replies. `None` if it closed its channel first.
pub(super) async fn converse(link: &mut Link, job: Job, host: &Host) -> Option<Reply> {
    let mut job = job.into_value();
    if let Value::Map(fields) = &mut job {
        let bytes = host.limits().value_bytes as f64;
        let depth = host.limits().value_depth as f64;
        fields.insert(
            "limits".into(),
            Value::map([("bytes", bytes.into()), ("depth", depth.into())]),
        );
        fields.insert("has_stdin".into(), host.stdin().is_connected().into());
        fields.insert("moved".into(), link.follow(host).into());
        fields.insert("cwd".into(), link.cwd.to_string_lossy().into_owned().into());
    }
    write_all(link.channel.as_fd(), &frame(&job)).await.ok()?;
    drop(job);
    let mut finished = Vec::new();
    loop {
        let Link { channel, wakeup, inbox, decoder, .. } = &mut *link;
        let message = tokio::select! {
            message = receive(channel, inbox, host) => message?,
            // Taking more before the guest has these would let it start calls without bound.
            done = host.request(Request::Wait(None)), if finished.is_empty() => {
                if let Ok(Value::List(done)) = done.map(Answer::into_value) {
                    finished = done;
                    rustix::io::write(wakeup, b".").ok();
                }
                continue;
            }
        };
        let mut words = match decoder.decode(message, host.limits()).await {
            Ok(words) => words.into_iter(),
            Err(Refusal::Reply(reply)) => return Some(reply),
            Err(Refusal::Call(limit)) => {
                let response = Value::from_iter(["limit".to_owned(), limit.to_string()]);
                write_all(channel.as_fd(), &frame(&response)).await.ok()?;
                continue;
            }
        };
        let op = words.next().unwrap_or_default();
        let result = match op.as_str() {
            Some("reply") => return Some(reply(words.collect(), host)),
            Some("wait") => Ok(std::mem::take(&mut finished).into()),
            Some(op @ ("tool" | "tool_start" | "tool_help" | "tools" | "has_tools")) => {
                host.serve(op, words.collect()).await
            }
            Some("read_stdin") => {
                let args = [Handle::STDIN.0.into()].into_iter().chain(words.take(1));
                Ok(host.serve("read", args.collect()).await.unwrap_or(Value::Bytes(Vec::new())))
            }
            _ => return Some(malformed()),
        };
        let response: Vec<Value> = match result {
            Ok(value) => vec!["ok".into(), value],
            Err(CallError::Tool(error)) => vec!["tool".into(), error.to_string().into()],
            Err(CallError::Os(_)) => return Some(malformed()),
        };
        let response = Value::from(response);
        let is_large = ValueBudget::is_large(&response);
        let encode = move || frame(&response);
        let bytes = if is_large { offload(encode).await } else { encode() };
        write_all(channel.as_fd(), &bytes).await.ok()?;
    }
}

/// The reply of a guest that has ended, if it sent one.
pub(super) async fn last_reply(link: &mut Link, host: &Host) -> Option<Reply> {
    let decoded = loop {
        if let Some(decoded) = link.decoder.finish().await {
            break decoded;
        }
        match Message::take(&mut link.inbox, max_bytes(host)) {
            Some(message) => break link.decoder.decode(message, host.limits()).await,
            None => fill(&mut link.inbox, link.channel.as_fd()).ok().filter(|count| *count > 0)?,
        };
    };
    match decoded {
        Ok(mut words) if words.first()?.as_str() == Some("reply") => {
            Some(reply(words.split_off(1), host))
        }
        Err(Refusal::Reply(reply)) => Some(reply),
        _ => None,
    }
}

/// What a driver's messages travel on.
pub(super) struct Link {
    pub(super) channel: std::os::fd::OwnedFd,
    /// A byte here says that a tool call has finished.
    pub(super) wakeup: std::os::fd::OwnedFd,
    pub(super) inbox: Inbox,
    pub(super) decoder: Decoder,
    /// The working directory and variables that the caller last asked for.
    pub(super) cwd: std::path::PathBuf,
    pub(super) env: runtime_core::Env,
}

impl Link {
    /// Takes on the caller's working directory, and says whether that has changed.
    pub(super) fn follow(&mut self, host: &Host) -> bool {
        let cwd = host.files().cwd();
        std::mem::replace(&mut self.cwd, cwd) != self.cwd
    }
}

/// The next message. `None` once the channel is closed.
pub(super) async fn receive(
    channel: &std::os::fd::OwnedFd,
    inbox: &mut Inbox,
    host: &Host,
) -> Option<Message> {
    loop {
        if let Some(message) = Message::take(inbox, max_bytes(host)) {
            return Some(message);
        }
        let count =
            when_ready(channel.as_fd(), Interest::READABLE, || fill(inbox, channel.as_fd()));
        count.await.ok().filter(|count| *count > 0)?;
    }
}

/// A value's encoding is less than twice what its budget counts.
fn max_bytes(host: &Host) -> u64 {
    host.limits().value_bytes.saturating_mul(2).saturating_add(64 << 10)
}

enum Refusal {
    /// The job is over.
    Reply(Reply),
    /// A call's arguments are past a limit.
    Call(Limit),
}

type Decoded = Result<Vec<Value>, Refusal>;

/// Decodes long messages on another thread. A guest may end meanwhile, and its reply still counts.
#[derive(Default)]
pub(super) struct Decoder(Option<JoinHandle<Decoded>>);

impl Decoder {
    async fn decode(&mut self, message: Message, limits: &Limits) -> Decoded {
        if let Message::Short(_) = message {
            return decode(message, limits);
        }
        let limits = *limits;
        self.0 = Some(tokio::task::spawn_blocking(move || decode(message, &limits)));
        self.finish().await.expect("it has just begun")
    }

    /// The message that is being decoded, if there is one.
    async fn finish(&mut self) -> Option<Decoded> {
        let decoded = self.0.as_mut()?.await;
        self.0 = None;
        Some(decoded.unwrap_or_else(|_| Err(Refusal::Reply(malformed()))))
    }
}

fn decode(mut message: Message, limits: &Limits) -> Decoded {
    let (bytes, limit) = match message.frame() {
        Frame::TooLong(head) => (head, Limit::ValueBytes(limits.value_bytes)),
        Frame::Whole(bytes) => match marshal::decode_message(bytes, &ValueBudget::new(limits)) {
            Ok(words) => return Ok(words),
            Err(DecodeError::Malformed) => return Err(Refusal::Reply(malformed())),
            Err(DecodeError::Limit(limit)) => (bytes, limit),
        },
    };
    Err(match marshal::first_word(bytes) {
        Some("reply") => Refusal::Reply(Reply::OverLimit(limit)),
        _ => Refusal::Call(limit),
    })
}

fn reply(words: Vec<Value>, host: &Host) -> Reply {
    match words.first().and_then(Value::as_str) {
        Some("too_large") => Reply::OverLimit(Limit::ValueBytes(host.limits().value_bytes)),
        Some("too_deep") => Reply::OverLimit(Limit::ValueDepth(host.limits().value_depth)),
        _ => Reply::from_value(words.into()),
    }
}

pub(super) fn malformed() -> Reply {
    Reply::Crashed("it sent a malformed message".into())
}

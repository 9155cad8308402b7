//! The messages between a host and a worker, as bytes. Decoding trusts nothing.
//!
//! A message is a frame that starts with a tag. Output follows as it is. Any other follows in
//! postcard's encoding, and then each of its values in that of [`value`], which is read under a budget.

#[cfg(test)]
mod tests;
mod value;

use runtime_core::engine::{Answer, CallError, HoldsValues, Job, Reply, Request, ValueBudget};
use runtime_core::{Limit, Limits, Stream, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use value::{Reader, Refused, put_value};

use crate::frames::{self, Frame};
use crate::helper::Role;

const PROTOCOL: u64 = runtime_core::engine::hash_source(
    runtime_core::engine::PROTOCOL_HASH,
    &[
        include_bytes!("mod.rs"),
        include_bytes!("value.rs"),
        include_bytes!("../channel.rs"),
        include_bytes!("../frames.rs"),
        include_bytes!("../sys/shared.rs"),
    ],
);

/// The role of the template of this engine.
pub(crate) fn role(engine: &'static str) -> Role {
    Role { name: engine, protocol: PROTOCOL }
}

const LENGTH_BYTES: usize = 8;
/// The most that one request writes to a file.
pub(crate) const MAX_WRITE_BYTES: usize = 1 << 20;
/// The most that is kept of any text in a reply.
const MAX_TEXT_BYTES: usize = 4096;

const STRUCTURED: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;

pub(crate) type Inbox = frames::Inbox<LENGTH_BYTES>;

/// Bytes that are no message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Malformed;

/// What the host sends.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum FromHost {
    Job(Job, JobLimits),
    Answer(Result<Answer, CallError>),
}

/// The limits that a worker needs to know.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct JobLimits {
    memory: Option<u64>,
    value_bytes: u64,
    value_depth: usize,
}

/// What a worker sends, but for output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum FromWorker {
    /// It is confined, and waits for its first job.
    Ready,
    Request(Request),
    /// The end of the job.
    Reply(Reply),
}

/// What the host receives.
#[derive(Debug, PartialEq)]
pub(crate) enum Received<'a> {
    /// It gets no answer.
    Output(Stream, &'a [u8]),
    Message(FromWorker),
}

impl FromHost {
    pub(crate) fn encode(mut self, out: &mut Vec<u8>) {
        encode(&mut self, out);
    }

    /// The next message in `inbox`, if all of it is there. The host has checked its own values.
    pub(crate) fn receive(inbox: &mut Inbox) -> Result<Option<Self>, Malformed> {
        let unlimited = Limits::default().value_bytes(u64::MAX).value_depth(usize::MAX);
        match inbox.next_frame(u64::MAX) {
            None => Ok(None),
            Some(Frame::Whole([STRUCTURED, body @ ..])) => {
                let (message, values) = postcard::take_from_bytes(body).map_err(|_| Malformed)?;
                Ok(Some(with_values(message, values, &unlimited)?))
            }
            Some(_) => Err(Malformed),
        }
    }
}

impl FromWorker {
    pub(crate) fn encode(mut self, out: &mut Vec<u8>) {
        if let Self::Reply(reply) = &mut self {
            shorten(reply);
        }
        encode(&mut self, out);
    }

    /// The length of the longest frame that a worker within `limits` sends.
    pub(crate) fn max_bytes(limits: &Limits) -> u64 {
        // A value takes at most 9 bytes for each 8 that its budget counts.
        let counted = request_limits(limits).value_bytes;
        counted.saturating_add(counted / 4)
    }

    /// The next message in `inbox`, if all of it is there. One that is too long is refused from its
    /// header, and a reply whose value is past `limits` becomes [`Reply::OverLimit`].
    pub(crate) fn receive<'i>(
        inbox: &'i mut Inbox,
        limits: &Limits,
    ) -> Result<Option<Received<'i>>, Malformed> {
        if inbox.next_length() > Some(Self::max_bytes(limits)) {
            return Err(Malformed);
        }
        Ok(Some(match inbox.next_frame(u64::MAX) {
            None => return Ok(None),
            Some(Frame::Whole([STDOUT, data @ ..])) => Received::Output(Stream::Stdout, data),
            Some(Frame::Whole([STDERR, data @ ..])) => Received::Output(Stream::Stderr, data),
            Some(Frame::Whole([STRUCTURED, body @ ..])) => {
                Received::Message(Self::decode(body, limits)?)
            }
            Some(_) => return Err(Malformed),
        }))
    }

    fn decode(body: &[u8], limits: &Limits) -> Result<Self, Malformed> {
        let (message, values) = postcard::take_from_bytes(body).map_err(|_| Malformed)?;
        let Self::Reply(reply) = message else {
            return Ok(with_values(message, values, &request_limits(limits))?);
        };
        let mut reply = match with_values(reply, values, limits) {
            Ok(Reply::Exited(code)) => Reply::Exited(code & 0xff),
            Ok(Reply::Terminated(code)) => Reply::Terminated(code & 0xff),
            // The worker says which limit it met, and the host knows what that limit is.
            Ok(Reply::OverLimit(Limit::ValueDepth(_))) => {
                Reply::OverLimit(Limit::ValueDepth(limits.value_depth))
            }
            Ok(Reply::OverLimit(_)) => Reply::OverLimit(Limit::ValueBytes(limits.value_bytes)),
            Ok(reply) => reply,
            Err(Refused::Over(limit)) => Reply::OverLimit(limit),
            Err(Refused::Malformed) => return Err(Malformed),
        };
        shorten(&mut reply);
        Ok(Self::Reply(reply))
    }
}

/// What goes before `length` bytes of output, so that they need not be copied into a frame.
pub(crate) fn output_header(stream: Stream, length: usize) -> [u8; LENGTH_BYTES + 1] {
    let mut header = [if stream == Stream::Stdout { STDOUT } else { STDERR }; LENGTH_BYTES + 1];
    header[..LENGTH_BYTES].copy_from_slice(&Inbox::header(length + 1));
    header
}

/// Whether the host would accept the values of `request`.
pub(crate) fn check_request(request: &mut Request, limits: &Limits) -> Result<(), Limit> {
    let mut budget = ValueBudget::new(&request_limits(limits));
    let mut checked = Ok(());
    request.visit_values(&mut |value| checked = checked.and(budget.value(value)));
    checked.map_err(|limit| match limit {
        Limit::ValueBytes(_) => Limit::ValueBytes(limits.value_bytes),
        other => other,
    })
}

/// A request carries one value or one piece of a file, and a little else.
fn request_limits(limits: &Limits) -> Limits {
    limits.value_bytes(limits.value_bytes.saturating_add(2 * MAX_WRITE_BYTES as u64))
}

fn encode(message: &mut (impl Serialize + HoldsValues), out: &mut Vec<u8>) {
    Inbox::append(out, |out| {
        out.push(STRUCTURED);
        postcard::to_io(&*message, &mut *out).expect("every message has a serde form");
        message.visit_values(&mut |value| put_value(out, value));
    });
}

/// Puts the values that are encoded in `bytes` back into `message`.
fn with_values<M: DeserializeOwned + HoldsValues>(
    mut message: M,
    bytes: &[u8],
    limits: &Limits,
) -> Result<M, Refused> {
    let mut reader = Reader::new(bytes);
    let mut budget = ValueBudget::new(limits);
    let mut refusal = None;
    message.visit_values(&mut |slot: &mut Value| {
        if refusal.is_none() {
            refusal = reader.value(&mut budget).map(|value| *slot = value).err();
        }
    });
    match refusal {
        None if reader.is_at_end() => Ok(message),
        None => Err(Refused::Malformed),
        Some(refusal) => Err(refusal),
    }
}

fn shorten(reply: &mut Reply) {
    let text = match reply {
        Reply::Incomplete(text) | Reply::Crashed(text) => text,
        Reply::Failed(failure) => &mut failure.message,
        _ => return,
    };
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text.shrink_to_fit();
}

impl HoldsValues for FromHost {
    fn visit_values(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Self::Job(job, _) => job.visit_values(visit),
            Self::Answer(Ok(answer)) => answer.visit_values(visit),
            Self::Answer(Err(_)) => {}
        }
    }
}

impl HoldsValues for FromWorker {
    fn visit_values(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        match self {
            Self::Ready => {}
            Self::Request(request) => request.visit_values(visit),
            Self::Reply(reply) => reply.visit_values(visit),
        }
    }
}

impl From<&Limits> for JobLimits {
    fn from(&Limits { memory, value_bytes, value_depth, .. }: &Limits) -> Self {
        Self { memory, value_bytes, value_depth }
    }
}

impl From<JobLimits> for Limits {
    fn from(JobLimits { memory, value_bytes, value_depth }: JobLimits) -> Self {
        let mut limits = Self::default().value_bytes(value_bytes).value_depth(value_depth);
        limits.memory = memory;
        limits
    }
}

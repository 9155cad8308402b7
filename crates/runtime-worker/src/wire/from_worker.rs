//! What a worker sends.

use std::borrow::Cow;

use runtime_core::engine::{FailureKind, Reply, ValueBudget};
use runtime_core::{Limit, Limits, Stream, Value};

use super::Malformed;
use super::frame::{self, Frame, HEADER_BYTES};
use super::value::{Reader, Refused, put_all, put_bytes, put_value};

/// The most that one call writes to a file.
pub(crate) const WRITE_BYTES: usize = 1 << 20;
/// The most that is kept of any text in a reply.
const MESSAGE_BYTES: usize = 4096;

const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const READY: u8 = 3;
const CALL: u8 = 4;
const EXITED: u8 = 5;
const VALUE: u8 = 6;
const NO_VALUE: u8 = 7;
const INCOMPLETE: u8 = 8;
const FAILED: u8 = 9;
const TOO_LARGE: u8 = 10;
const TOO_DEEP: u8 = 11;
const OUT_OF_MEMORY: u8 = 12;
const CRASHED: u8 = 13;
const TERMINATED: u8 = 14;

const FAILURES: [FailureKind; 5] = [
    FailureKind::Syntax,
    FailureKind::Raised,
    FailureKind::Import,
    FailureKind::Memory,
    FailureKind::Unconvertible,
];

/// A worker's message.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum FromWorker<'a> {
    /// It is confined, and waits for its first job.
    Ready,
    /// Output, which gets no answer.
    Output(Stream, &'a [u8]),
    /// An operation of [`Host::serve`](runtime_core::engine::Host::serve), and its arguments.
    Call(Cow<'a, str>, Vec<Value>),
    /// The end of the job.
    Reply(Reply),
}

impl<'a> FromWorker<'a> {
    /// The length of the longest frame that a worker within `limits` sends.
    pub(crate) fn most_bytes(limits: &Limits) -> u64 {
        // A value takes at most 9 bytes for each 8 that its budget counts.
        let counted = call_limits(limits).value_bytes;
        counted.saturating_add(counted / 4)
    }

    /// The same message, if it borrows nothing but an operation's name.
    pub(crate) fn into_owned(self) -> Option<FromWorker<'static>> {
        match self {
            Self::Call(op, args) => Some(FromWorker::Call(op.into_owned().into(), args)),
            Self::Reply(reply) => Some(FromWorker::Reply(reply)),
            Self::Ready | Self::Output(..) => None,
        }
    }

    /// Appends the message as a frame.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        frame::append(out, |out| match self {
            Self::Ready => READY,
            Self::Output(stream, data) => {
                out.extend_from_slice(data);
                output_kind(*stream)
            }
            Self::Call(op, args) => {
                put_bytes(out, &**op);
                put_all(out, args, put_value);
                CALL
            }
            Self::Reply(reply) => encode_reply(reply, out),
        });
    }

    /// Reads a frame. A reply whose value is past `limits` becomes [`Reply::OverLimit`].
    pub(crate) fn decode(frame: Frame<'a>, limits: &Limits) -> Result<Self, Malformed> {
        let mut reader = Reader(frame.body);
        let message = match frame.kind {
            STDOUT => return Ok(Self::Output(Stream::Stdout, frame.body)),
            STDERR => return Ok(Self::Output(Stream::Stderr, frame.body)),
            READY => Self::Ready,
            CALL => {
                let mut budget = ValueBudget::new(&call_limits(limits));
                Self::Call(reader.text()?.into(), reader.all(|reader| reader.value(&mut budget))?)
            }
            VALUE => match reader.value(&mut ValueBudget::new(limits)) {
                Ok(value) => Self::Reply(Reply::Value(Some(value))),
                Err(Refused::Over(limit)) => return Ok(Self::Reply(Reply::OverLimit(limit))),
                Err(Refused::Malformed) => return Err(Malformed),
            },
            kind => Self::Reply(decode_reply(kind, &mut reader, limits)?),
        };
        reader.end(message)
    }
}

fn encode_reply(reply: &Reply, out: &mut Vec<u8>) -> u8 {
    match reply {
        Reply::Exited(code) => {
            out.push(*code as u8);
            EXITED
        }
        Reply::Terminated(code) => {
            out.push(*code as u8);
            TERMINATED
        }
        Reply::Value(Some(value)) => {
            put_value(out, value);
            VALUE
        }
        Reply::Value(None) => NO_VALUE,
        Reply::Incomplete(message) => {
            put_bytes(out, brief(message));
            INCOMPLETE
        }
        Reply::Failed(failure) => {
            out.extend(FAILURES.iter().position(|kind| *kind == failure.kind).map(|at| at as u8));
            put_bytes(out, brief(&failure.message));
            FAILED
        }
        Reply::OverLimit(Limit::ValueDepth(_)) => TOO_DEEP,
        Reply::OverLimit(_) => TOO_LARGE,
        Reply::OutOfMemory => OUT_OF_MEMORY,
        Reply::Crashed(reason) => {
            put_bytes(out, brief(reason));
            CRASHED
        }
    }
}

fn decode_reply(kind: u8, reader: &mut Reader, limits: &Limits) -> Result<Reply, Malformed> {
    Ok(match kind {
        EXITED => Reply::Exited(reader.byte()?.into()),
        TERMINATED => Reply::Terminated(reader.byte()?.into()),
        NO_VALUE => Reply::Value(None),
        INCOMPLETE => Reply::Incomplete(brief(reader.text()?).into()),
        FAILED => {
            let kind = FAILURES.get(usize::from(reader.byte()?)).ok_or(Malformed)?;
            Reply::failed(*kind, reader.text()?)
        }
        TOO_LARGE => Reply::OverLimit(Limit::ValueBytes(limits.value_bytes)),
        TOO_DEEP => Reply::OverLimit(Limit::ValueDepth(limits.value_depth)),
        OUT_OF_MEMORY => Reply::OutOfMemory,
        CRASHED => Reply::Crashed(brief(reader.text()?).into()),
        _ => return Err(Malformed),
    })
}

fn brief(text: &str) -> &str {
    &text[..text.floor_char_boundary(MESSAGE_BYTES)]
}

fn output_kind(stream: Stream) -> u8 {
    if stream == Stream::Stdout { STDOUT } else { STDERR }
}

/// What goes before `length` bytes of output, so that they need not be copied into a frame.
pub(crate) fn output_header(stream: Stream, length: usize) -> [u8; HEADER_BYTES] {
    frame::header(output_kind(stream), length)
}

/// A call carries one value or one piece of a file, and a little else.
fn call_limits(limits: &Limits) -> Limits {
    limits.value_bytes(limits.value_bytes.saturating_add(2 * WRITE_BYTES as u64))
}

/// Whether the host would accept a call with these arguments.
pub(crate) fn check_call(args: &[Value], limits: &Limits) -> Result<(), Limit> {
    let mut budget = ValueBudget::new(&call_limits(limits));
    args.iter().try_for_each(|arg| budget.value(arg)).map_err(|limit| match limit {
        Limit::ValueBytes(_) => Limit::ValueBytes(limits.value_bytes),
        other => other,
    })
}

//! The messages between a host and a worker, as bytes. Decoding trusts nothing.
//!
//! ```
//! use runtime_core::{Limits, engine::Reply};
//! use runtime_worker::wire::{FromWorker, Inbox};
//!
//! let mut inbox = Inbox::default();
//! FromWorker::Reply(Reply::Exited(3)).encode(inbox.buffer());
//! let frame = inbox.next_frame(FromWorker::most_bytes(&Limits::default()))?.unwrap();
//! assert_eq!(FromWorker::decode(frame, &Limits::default())?, FromWorker::Reply(Reply::Exited(3)));
//! # Ok::<(), runtime_worker::wire::Malformed>(())
//! ```

mod frame;
mod from_host;
mod from_worker;
mod value;

pub use frame::{Frame, Inbox};
pub(crate) use from_host::FromHost;
pub use from_worker::FromWorker;
pub(crate) use from_worker::{WRITE_BYTES, check_call, output_header};

/// Bytes that are no message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Malformed;

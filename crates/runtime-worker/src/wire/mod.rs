//! The messages between a host and a worker, as bytes. Decoding trusts nothing.

mod frame;
mod from_host;
mod from_worker;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use frame::Inbox;
pub(crate) use from_host::FromHost;
pub(crate) use from_worker::FromWorker;
pub(crate) use from_worker::{WRITE_BYTES, check_call, output_header};

/// Bytes that are no message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Malformed;

//! What a guest can ask of its host, as types.
//!
//! To add an operation, add a row to the table in [`operations`] and an arm to `Performer::perform`.
//! The row also gives it a [`Client`] method, a name for guest-side drivers, and an encoding.

mod answer;
mod by_name;
pub(super) mod hash;
mod operations;
mod perform;
pub(crate) mod serial;

use std::time::Duration;

pub use answer::{Answer, Finished};
pub use operations::{Client, Operation};
pub(super) use perform::Performer;
use serde::{Deserialize, Serialize};
pub use serial::HoldsValues;

use crate::ToolError;
use crate::fs::Errno;

/// One message from a guest, to which the host gives an [`Answer`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Do this now.
    Perform(Operation),
    /// Start this and answer at once, with whether it started. With too many in flight it does
    /// not: wait, then try again.
    Start {
        /// Of the guest's choosing. It comes back with the result.
        id: u64,
        /// What to do.
        operation: Operation,
    },
    /// Answer with the started operations that have ended, once there is one or the time has
    /// passed. With none in flight this is a sleep.
    Wait(Option<Duration>),
}

/// Why a [`Request`] failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum CallError {
    /// A file operation failed, or the request was malformed.
    #[error(transparent)]
    Os(#[from] Errno),
    /// A tool failed.
    #[error(transparent)]
    Tool(#[from] ToolError),
}

//! What the host answers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CallError, serial};
use crate::Value;
use crate::fs::{DirEntry, Errno, Handle, Metadata};

macro_rules! answers {
    ($($(#[doc = $doc:literal])* $variant:ident($(#[$serde:meta])? $type:ty),)*) => {
        /// The result of a [`Request`](super::Request). Its serde form leaves out
        /// [values](super::HoldsValues).
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Answer {
            $($(#[doc = $doc])* $variant($(#[$serde])? $type),)*
        }

        $(
            impl From<$type> for Answer {
                fn from(answer: $type) -> Self {
                    Self::$variant(answer)
                }
            }

            impl TryFrom<Answer> for $type {
                type Error = CallError;

                fn try_from(answer: Answer) -> Result<Self, CallError> {
                    match answer {
                        Answer::$variant(answer) => Ok(answer),
                        _ => Err(Errno::EIO.into()),
                    }
                }
            }
        )*
    };
}

answers! {
    /// It was done.
    Done(()),
    /// Yes or no.
    Flag(bool),
    /// A count, a position or a mask.
    Number(u64),
    /// An open file.
    Handle(Handle),
    /// Part of a file.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    /// A path.
    Path(#[serde(with = "serial::path")] PathBuf),
    /// What `stat` tells.
    Metadata(Metadata),
    /// A listing.
    Entries(Vec<DirEntry>),
    /// The tools' names.
    Names(Vec<String>),
    /// A tool's value.
    Value(#[serde(with = "serial::detached")] Value),
    /// The started operations that have ended.
    Finished(Vec<Finished>),
}

/// A started operation that has ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    /// What the guest started it under.
    pub id: u64,
    /// How it ended.
    pub result: Result<Answer, CallError>,
}

//! The crate's `unsafe` code and raw system calls.
#![allow(unsafe_code)]

pub(crate) mod filter;
pub(crate) mod process;
pub(crate) mod reactor;
pub(crate) mod shared;
pub(crate) mod signals;

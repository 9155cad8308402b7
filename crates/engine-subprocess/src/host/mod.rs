//! The host's side: the pool, and talking to a guest.

mod driver;
mod error;
mod fork_server;
mod fuse;
mod interpreter;
mod layout;
mod mirror;
pub(crate) mod pool;
pub(crate) mod process;
mod shell;
mod streams;
mod trees;

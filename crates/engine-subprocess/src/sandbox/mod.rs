//! The processes that confine guests. All of them have one thread.
//!
//! A pool has one fork server, which forks a supervisor for each guest. The supervisor builds the
//! guest's view of the files, starts it or has the Python template fork it, watches its limits, and
//! kills it.

mod filter;
pub(crate) mod fork_server;
mod guest_files;
mod inherited;
mod launch;
mod limit_monitor;
mod namespaces;
mod new_files;
mod rules;
mod supervisor;
mod transformer;
mod view;

//! The crate's promises, tested with an interpreter whose programs are native code.

mod confinement;
mod conversation;
mod lifetime;
mod probe;
#[path = "../../../../tests/processes.rs"]
mod processes;

//! The half of the crate that makes images, as text in and text out. `example` tests a running guest.

mod link;
mod meter;
mod optimise;
mod snapshot;
mod text;
mod verify;

//! State that must not be used on both sides of a fork.
//!
//! A fork of the host has copies of its handles on helpers, and none of the threads that serve them.
//! It must neither use nor close those, and starts helpers of its own.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

/// The process that made something.
#[derive(Debug, Clone, Copy)]
pub struct Owner(u32);

impl Owner {
    /// Why a session cannot be used by another.
    pub const INHERITED: &str = "its session belongs to the process that this one was forked from";

    /// This process.
    pub fn current() -> Self {
        Self(std::process::id())
    }

    /// False in a fork of the owner.
    pub fn is_current(self) -> bool {
        self.0 == std::process::id()
    }
}

/// A value of which each process has its own. Inherited ones are never dropped. It takes no lock,
/// since a lock that another thread held at the fork would stay held.
#[derive(Debug)]
pub struct PerProcess<T> {
    owner: Owner,
    value: OnceLock<T>,
    of_fork: OnceLock<Box<Self>>,
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self { owner: Owner::current(), value: OnceLock::new(), of_fork: OnceLock::new() }
    }
}

impl<T> PerProcess<T> {
    /// This process's value, which `make` makes on first use.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        match self.owner.is_current() {
            true => self.value.get_or_init(make),
            false => self.of_fork.get_or_init(Box::default).get_or_init(make),
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if !self.owner.is_current() {
            std::mem::forget(std::mem::take(&mut self.value));
        }
    }
}

/// A number that changes whenever this process forks. A fork keeps open every pipe that was open, so
/// closing one that is older than it no longer gives the reader an end of input.
pub fn fork_count() -> u64 {
    static FORKS: AtomicU64 = AtomicU64::new(0);
    static WATCH: Once = Once::new();
    extern "C" fn count() {
        FORKS.fetch_add(1, Relaxed);
    }
    WATCH.call_once(|| crate::sys::process::after_fork(count));
    FORKS.load(Relaxed)
}

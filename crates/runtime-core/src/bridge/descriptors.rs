//! Sharing the process's descriptors out among guests, so that one that leaks them fails alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// A scope that has fewer than this open is served until guests' whole share is gone.
const FEW: u64 = 8;

/// Over all scopes.
static IN_USE: AtomicU64 = AtomicU64::new(0);

/// How many descriptors one scope's open files take. Clones share the count.
#[derive(Clone, Default)]
pub(super) struct Descriptors(Arc<AtomicU64>);

/// Counts until it is dropped.
pub(super) struct Descriptor(Descriptors);

impl Descriptors {
    /// Guests may have three quarters of the process's limit. A scope that has more than a few
    /// may take only as many as stay free of the first half, so several can leak and leave some.
    /// The error is the process's limit.
    pub(super) fn take(&self) -> Result<Descriptor, u64> {
        let own = self.0.load(Relaxed);
        let all = IN_USE.load(Relaxed);
        let fits = |limit: u64| match own {
            0..FEW => all < limit / 4 * 3,
            _ => all + own < limit / 2,
        };
        // No limit is so low that this needs a system call.
        if all >= FEW {
            let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
            if !fits(limit) && !fits(raise_descriptor_limit()) {
                return Err(limit);
            }
        }
        self.0.fetch_add(1, Relaxed);
        IN_USE.fetch_add(1, Relaxed);
        Ok(Descriptor(self.clone()))
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
        IN_USE.fetch_sub(1, Relaxed);
    }
}

/// Doubles the process's soft limit on descriptors, up to the hard one, and returns the new one.
pub fn raise_descriptor_limit() -> u64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let soft = current.unwrap_or(u64::MAX);
    let doubled = soft.saturating_mul(2).min(maximum.unwrap_or(u64::MAX));
    let raised = setrlimit(Resource::Nofile, Rlimit { current: Some(doubled), maximum });
    raised.map_or(soft, |()| doubled)
}

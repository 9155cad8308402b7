//! Keeping a panic in a mount, a tool or an engine to the call that caused it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;

/// The result of `work`, or `None` if it panicked. The panic's message may name the host's
/// files, so it goes only to the panic hook.
pub(crate) fn catch_panic<T>(work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
    AssertUnwindSafe(work).catch_unwind().map(Result::ok)
}

/// Drops a value whose destructor may panic.
pub(crate) fn drop_quietly<T>(value: T) {
    catch_unwind(AssertUnwindSafe(|| drop(value))).ok();
}

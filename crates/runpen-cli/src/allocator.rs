//! Settings of the C library's allocator.
#![allow(unsafe_code)]

/// Has glibc merge small blocks as they are freed. It would otherwise put that off, and a value of
/// millions of items that was dropped on another thread would then hold up the serving one.
pub(crate) fn merge_on_free() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it only sets a parameter, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MXFAST, 0);
    }
}

//! Clocks, randomness and memory use.

use runtime_core::Value;
use runtime_core::fs::Errno;
use rustix::time::{ClockId, clock_gettime};

/// `process.arch`.
pub(super) const ARCH: &str = cfg_select! {
    target_arch = "x86_64" => "x64",
    target_arch = "aarch64" => "arm64",
    _ => std::env::consts::ARCH,
};

/// Milliseconds on a clock that never goes back.
pub(super) fn now() -> f64 {
    milliseconds(ClockId::Monotonic)
}

/// Microseconds of user time, of system time, and bytes of heap. A worker can only read the sum of
/// the two times, which is given as the first.
pub(super) fn usage() -> Value {
    let micros = (milliseconds(ClockId::ProcessCPUTime) * 1e3) as u64;
    Value::from_iter([micros, 0, heap_bytes() as u64])
}

/// Whether `malloc` has refused a request. An engine that is out of memory may have no room left
/// to say so, but `errno` does: nothing else that a worker calls sets it to `ENOMEM`.
pub fn allocation_failed() -> bool {
    std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM)
}

pub(super) fn random(count: usize) -> Result<Vec<u8>, Errno> {
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes).map_err(|_| Errno::EIO)?;
    Ok(bytes)
}

/// The bytes of a `Float64Array` of numbers from 0 up to 1.
pub(super) fn random_fractions(count: usize) -> Result<Vec<u8>, Errno> {
    let mut bytes = random(count.saturating_mul(8))?;
    for slot in bytes.as_chunks_mut::<8>().0 {
        let fraction = (u64::from_ne_bytes(*slot) >> 11) as f64 / (1u64 << 53) as f64;
        *slot = fraction.to_ne_bytes();
    }
    Ok(bytes)
}

fn milliseconds(clock: ClockId) -> f64 {
    let time = clock_gettime(clock);
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

#[cfg(target_env = "gnu")]
#[allow(unsafe_code)]
fn heap_bytes() -> usize {
    // SAFETY: it takes no argument and only reads the allocator's counters.
    let counters = unsafe { libc::mallinfo2() };
    counters.uordblks + counters.hblkhd
}

/// Only glibc's allocator tells.
#[cfg(not(target_env = "gnu"))]
fn heap_bytes() -> usize {
    0
}

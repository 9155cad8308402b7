//! One end of the byte streams between the host and a worker.
//!
//! Bytes travel through two rings in shared memory. A side with nothing to do spins briefly on its
//! wakeup flag, then sleeps on a socket, where the other side wakes it. The socket also tells each of the
//! other's death.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use crate::sys::process::current_core;
use crate::sys::shared::{Header, RING_BYTES, Shared, Side, Wakeup};
use crate::wire::Malformed;

/// Sent on the socket to wake the other side. Any other byte from a worker is its last words.
pub(crate) const WAKE: u8 = 0;
/// Waking a sleeping core takes about half of this.
const SPIN: Duration = Duration::from_micros(120);

const QUIET: u32 = 0;
const NOTIFIED: u32 = 1;
const ASLEEP: u32 = 2;

pub(crate) struct Channel {
    shared: Arc<Shared>,
    side: Side,
    // This side's own counts are never read back from memory that the other can write.
    written: u32,
    read: u32,
}

impl Channel {
    pub(crate) fn new(shared: Arc<Shared>, side: Side) -> Self {
        Self { shared, side, written: 0, read: 0 }
    }

    pub(crate) fn header(&self) -> &Header {
        self.shared.header()
    }

    /// How much [`Self::put`] can take.
    pub(crate) fn room(&self) -> Result<usize, Malformed> {
        let taken = self.header().counts[self.side.other() as usize].read.load(Acquire);
        RING_BYTES.checked_sub(self.written.wrapping_sub(taken) as usize).ok_or(Malformed)
    }

    /// Adds `parts`, for which there must be room. The other side sees all of them or none.
    pub(crate) fn put(&mut self, parts: &[&[u8]]) {
        for part in parts {
            self.shared.put(self.side, self.written, part);
            self.written = self.written.wrapping_add(part.len() as u32);
        }
        self.header().counts[self.side as usize].written.store(self.written, Release);
    }

    /// Adds as much of `data` as there is room for, and returns the rest.
    pub(crate) fn put_some<'a>(&mut self, data: &'a [u8]) -> Result<&'a [u8], Malformed> {
        let (now, later) = data.split_at(self.room()?.min(data.len()));
        self.put(&[now]);
        Ok(later)
    }

    /// Appends all that has arrived, and says how much that was.
    pub(crate) fn take(&mut self, into: &mut Vec<u8>) -> Result<usize, Malformed> {
        let sent = self.header().counts[self.side.other() as usize].written.load(Acquire);
        let count = sent.wrapping_sub(self.read) as usize;
        if count > RING_BYTES {
            return Err(Malformed);
        }
        if count > 0 {
            self.shared.get(self.side.other(), self.read, count, into);
            self.read = sent;
            self.header().counts[self.side as usize].read.store(sent, Release);
        }
        Ok(count)
    }

    /// Tells the other side to look. True if it is asleep, and must be sent [`WAKE`].
    #[must_use]
    pub(crate) fn notify(&self) -> bool {
        self.wakeup(self.side).core.store(current_core(), Relaxed);
        self.wakeup(self.side.other()).state.swap(NOTIFIED, AcqRel) == ASLEEP
    }

    /// Waits a moment for the wakeup flag. If it stays quiet the result is true, and the caller must sleep
    /// on the socket and then call [`Self::wake`].
    #[must_use]
    pub(crate) fn doze(&self) -> bool {
        let wakeup = self.wakeup(self.side);
        if self.header().may_spin.load(Relaxed) != 0 {
            let started = Instant::now();
            let here = current_core();
            // The other side may need this very core. Yielding it instead of sleeping would cost a
            // whole time slice on a busy machine.
            while wakeup.state.load(Relaxed) == QUIET
                && self.wakeup(self.side.other()).core.load(Relaxed) != here
                && started.elapsed() < SPIN
            {
                std::hint::spin_loop();
            }
        }
        let asleep = wakeup.state.compare_exchange(QUIET, ASLEEP, AcqRel, Acquire).is_ok();
        if !asleep {
            self.wake();
        }
        asleep
    }

    /// Resets the wakeup flag. Whatever was put before it was set can now be taken.
    pub(crate) fn wake(&self) {
        let wakeup = self.wakeup(self.side);
        wakeup.core.store(current_core(), Relaxed);
        wakeup.state.swap(QUIET, AcqRel);
    }

    fn wakeup(&self, side: Side) -> &Wakeup {
        &self.header().wakeups[side as usize]
    }
}

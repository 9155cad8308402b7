//! The memory that the host shares with one worker. Either side may find anything in it.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use rustix::fs::{MemfdFlags, SealFlags};
use rustix::mm::{MapFlags, ProtFlags};

/// The size of each side's ring. A power of two, so that positions may wrap.
pub(crate) const RING_BYTES: usize = 128 << 10;
const HEADER_BYTES: usize = size_of::<Header>();
const TOTAL_BYTES: usize = HEADER_BYTES + 2 * RING_BYTES;

/// One end of a channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Host,
    Worker,
}

impl Side {
    pub(crate) fn other(self) -> Self {
        if self == Self::Host { Self::Worker } else { Self::Host }
    }
}

/// Only atomics, for which any bits are valid.
#[repr(C)]
pub(crate) struct Header {
    /// Written by the kernel as it forks.
    pub(crate) pid: AtomicI32,
    /// The size of the template's address space, which the memory limit comes on top of.
    pub(crate) mapped_bytes: AtomicU64,
    /// Likewise its resident size.
    pub(crate) resident_bytes: AtomicU64,
    /// Nonzero while the job is asked to stop.
    pub(crate) interrupted: AtomicU32,
    /// A bit for each output stream that the sink has refused.
    pub(crate) broken: AtomicU32,
    /// Nonzero while there are cores to spare for spinning.
    pub(crate) may_spin: AtomicU32,
    pub(crate) wakeups: [Wakeup; 2],
    pub(crate) counts: [Counts; 2],
}

/// What one side watches while it waits, on a cache line of its own.
#[repr(C, align(64))]
pub(crate) struct Wakeup {
    pub(crate) state: AtomicU32,
    /// The core that this side was last seen on.
    pub(crate) core: AtomicU32,
}

/// How many bytes one side has put in its own ring and taken from the other's, wrapping.
#[repr(C, align(64))]
pub(crate) struct Counts {
    pub(crate) written: AtomicU32,
    pub(crate) read: AtomicU32,
}

/// A mapping of a [`Header`] and two rings.
pub(crate) struct Shared(NonNull<u8>);

// SAFETY: the mapping belongs to no thread, and is reached only by atomics and by copying bytes.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Shared {
    /// Zeroed memory, and the descriptor by which the template maps it.
    pub(crate) fn create() -> io::Result<(Self, OwnedFd)> {
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let file = rustix::fs::memfd_create(c"runpen-channel", flags)?;
        rustix::fs::ftruncate(&file, TOTAL_BYTES as u64)?;
        // A file that shrank would kill the host with SIGBUS.
        rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW)?;
        Ok((Self::map(&file)?, file))
    }

    pub(crate) fn map(file: impl AsFd) -> io::Result<Self> {
        let anywhere = std::ptr::null_mut();
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new mapping at an address of the kernel's choosing aliases nothing.
        let at =
            unsafe { rustix::mm::mmap(anywhere, TOTAL_BYTES, access, MapFlags::SHARED, file, 0) }?;
        NonNull::new(at.cast()).map(Self).ok_or_else(|| io::ErrorKind::OutOfMemory.into())
    }

    pub(crate) fn header(&self) -> &Header {
        // SAFETY: the mapping is page-aligned, large enough and outlives the reference.
        unsafe { self.0.cast().as_ref() }
    }

    /// Copies `data` into the ring that `writer` writes.
    pub(crate) fn put(&self, writer: Side, position: u32, data: &[u8]) {
        let mut from = data.as_ptr();
        for (at, length) in self.spans(writer, position, data.len()) {
            // SAFETY: the spans lie in the mapping, and their lengths add up to that of `data`.
            unsafe {
                at.copy_from_nonoverlapping(from, length);
                from = from.add(length);
            }
        }
    }

    /// Appends a copy of `count` bytes, so that nothing is ever parsed where it could still change.
    pub(crate) fn get(&self, writer: Side, position: u32, count: usize, into: &mut Vec<u8>) {
        into.reserve(count);
        for (at, length) in self.spans(writer, position, count) {
            // SAFETY: the span lies in the mapping, room is reserved, and any byte is a valid `u8`.
            unsafe {
                at.copy_to_nonoverlapping(into.as_mut_ptr().add(into.len()), length);
                into.set_len(into.len() + length);
            }
        }
    }

    /// The stretch up to the ring's end, and the one that wraps round.
    fn spans(&self, writer: Side, position: u32, count: usize) -> [(*mut u8, usize); 2] {
        assert!(count <= RING_BYTES);
        let ring = self.0.as_ptr().wrapping_add(HEADER_BYTES + writer as usize * RING_BYTES);
        let start = position as usize % RING_BYTES;
        let first = count.min(RING_BYTES - start);
        [(ring.wrapping_add(start), first), (ring, count - first)]
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no reference into it outlives `self`.
        unsafe { rustix::mm::munmap(self.0.as_ptr().cast(), TOTAL_BYTES) }.ok();
    }
}

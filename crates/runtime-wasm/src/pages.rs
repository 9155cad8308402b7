//! An instance's memory as a copy-on-write view of the snapshot, and restoring it after a run.
//!
//! A page is *dirty* once the instance has its own copy. A restore overwrites the dirty pages with
//! the snapshot's content and keeps them, which spares the next run its page faults.
//!
//! # Skipping the scan
//!
//! Asking the kernel for the dirty pages costs more than a small run does. So the last answer is
//! used again if the process has had no page fault since just before it was given. That is sound
//! because a clean page is absent or read-only: the first write to it faults, whether the guest,
//! the host or a system call makes it. The count covers every thread, even those that have ended,
//! so a fault elsewhere can only cause a needless scan.
//!
//! These events could escape that count:
//!
//! | Event | Answer |
//! |---|---|
//! | the kernel collapses pages into a writable huge page | [`map_snapshot`] turns huge pages off |
//! | a dirty page is swapped out, migrated or merged (KSM) | it stays in the list, and a scan finds it too |
//! | the process forks, and the child's count starts again | the count is compared together with the process id |
//! | the kernel keeps no count | a count of 0 is never trusted |
//! | another process writes to the memory, as a debugger does | not covered: such a process already controls the host |
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap};

use crate::image::Shared;
use crate::pagemap::Scan;

/// An instance with more dirty memory is not restored. This bounds what an idle instance holds.
const MAX_DIRTY_BYTES: usize = 4 << 20;
/// With more dirty memory than this, every [`DISCARD_INTERVAL`]th restore drops the pages.
const MAX_KEPT_BYTES: usize = MAX_DIRTY_BYTES / 8;
const DISCARD_INTERVAL: u32 = 200;
/// The address space that wasmtime reserves for a 32-bit memory.
const RESERVED_BYTES: usize = 4 << 30;

/// Puts the snapshot into `memory`, which is the whole memory of a new instance of `image`.
pub(crate) fn map_snapshot(memory: &mut [u8], image: &Shared) -> io::Result<()> {
    let place = &mut memory[image.snapshot.stored_range()];
    if !place.is_empty() {
        let start = place.as_mut_ptr().cast();
        let access = ProtFlags::READ | ProtFlags::WRITE;
        let flags = MapFlags::PRIVATE | MapFlags::FIXED;
        // SAFETY: these are whole pages of wasmtime's own mapping, which it never moves and unmaps
        // as a whole. They stay readable and writable, and nothing else refers to them.
        unsafe { mmap(start, place.len(), access, flags, &image.file, image.file_offset)? };
    }

    // Either advice fails only where the kernel has no huge pages.
    // SAFETY: the advice changes no content.
    unsafe { madvise(memory.as_mut_ptr().cast(), memory.len(), Advice::LinuxNoHugepage) }.ok();
    // An instance that grows is never restored, so the memory that it adds may use huge pages.
    let end = memory.as_mut_ptr_range().end.cast();
    // SAFETY: as above, and the range is in wasmtime's reservation.
    unsafe { madvise(end, RESERVED_BYTES - memory.len(), Advice::LinuxHugepage) }.ok();
    Ok(())
}

/// The pages of one instance that may differ from the snapshot.
#[derive(Default)]
pub(crate) struct DirtyPages {
    ranges: Vec<Range<usize>>,
    /// The count just before `ranges` was found.
    faults: Option<FaultCount>,
    restores: u32,
}

impl DirtyPages {
    /// Makes `memory` equal to the snapshot again. `false` if it must be thrown away instead.
    pub(crate) fn restore(&mut self, memory: &mut [u8], image: &Shared) -> bool {
        let faults = FaultCount::now();
        let list_is_current = faults.is_some() && faults == self.faults;
        if !list_is_current {
            match image.pagemap.scan(memory, image.snapshot.stored_range()) {
                Ok(Scan::Dirty(ranges)) => self.ranges = ranges,
                Ok(Scan::Fragmented) => return false,
                Err(_) => return self.discard(memory),
            }
            self.faults = faults;
        }

        self.restores = self.restores.wrapping_add(1);
        let dirty_bytes: usize = self.ranges.iter().map(Range::len).sum();
        if dirty_bytes > MAX_DIRTY_BYTES {
            return false;
        }
        // Drop the dirty pages now and then, so that one large run does not slow every later restore.
        if dirty_bytes > MAX_KEPT_BYTES && self.restores.is_multiple_of(DISCARD_INTERVAL) {
            return self.discard(memory);
        }
        for range in &self.ranges {
            image.snapshot.copy_to(memory, range.clone());
        }
        true
    }

    /// Drops every private page, so that each is read from the snapshot, or as zeros, when next used.
    pub(crate) fn discard(&mut self, memory: &mut [u8]) -> bool {
        self.faults = None;
        // SAFETY: the pages are borrowed exclusively, and stay mapped.
        unsafe { madvise(memory.as_mut_ptr().cast(), memory.len(), Advice::LinuxDontNeed) }.is_ok()
    }
}

/// The page faults of all threads of a process.
#[derive(Clone, Copy, PartialEq, Eq)]
struct FaultCount {
    process: u32,
    count: libc::c_long,
}

impl FaultCount {
    /// `None` where the kernel keeps no count.
    fn now() -> Option<Self> {
        let mut usage = std::mem::MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: the kernel writes only to `usage`, for which zeros are valid too.
        let usage = unsafe {
            libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr());
            usage.assume_init()
        };
        let count = usage.ru_minflt + usage.ru_majflt;
        (count > 0).then(|| Self { process: std::process::id(), count })
    }
}

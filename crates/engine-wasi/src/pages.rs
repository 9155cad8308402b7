//! An instance's memory as a copy-on-write view of the snapshot, and putting it back after a run.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap};

use crate::abi::STACK_BYTES;
use crate::image;

/// Up to this much is copied back and stays resident, which spares the next run its page faults.
/// It also bounds what an idle instance holds.
const MOST_DIRTY_BYTES: usize = 4 << 20;

/// Puts the snapshot into the memory of a new instance.
pub(crate) fn map_snapshot(memory: &mut [u8], (file, offset): &(File, u64)) -> io::Result<()> {
    let place = &mut memory[STACK_BYTES..][..image::memory().len()];
    let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
    // SAFETY: these are whole pages of wasmtime's own mapping, which it never moves and unmaps as
    // a whole. They stay readable and writable, and nothing else refers to them.
    unsafe { mmap(place.as_mut_ptr().cast(), place.len(), access, flags, file, *offset)? };
    // The kernel could otherwise merge pages into a writable huge one, with no fault to count. This
    // fails only where it has no huge pages.
    // SAFETY: the advice changes no content.
    unsafe { madvise(memory.as_mut_ptr().cast(), memory.len(), Advice::LinuxNoHugepage) }.ok();
    // An instance that grows is never restored, so there they are welcome.
    // SAFETY: as above, and wasmtime has reserved all of a 32-bit memory.
    unsafe {
        madvise(
            memory.as_mut_ptr_range().end.cast(),
            (4 << 30) - memory.len(),
            Advice::LinuxHugepage,
        )
    }
    .ok();
    Ok(())
}

/// The pages of one instance that are its own, and so may differ from the snapshot.
#[derive(Default)]
pub(crate) struct Written {
    ranges: Vec<Range<usize>>,
    /// The process's count of page faults when `ranges` was found.
    faults: Option<Faults>,
    restores: u32,
}

impl Written {
    /// Makes `memory` equal to the snapshot again. `false` if it is better thrown away.
    pub(crate) fn restore(&mut self, memory: &mut [u8]) -> bool {
        // A page becomes the instance's own only in a fault, so with none the list still holds.
        let faults = Faults::now();
        if faults.is_none() || faults != self.faults {
            match written_pages(memory) {
                Ok(Some(ranges)) => (self.ranges, self.faults) = (ranges, faults),
                Ok(None) => return false,
                // Linux before 6.7 cannot say which pages were written.
                Err(_) => return self.discard(memory),
            }
        }
        self.restores = self.restores.wrapping_add(1);
        match self.ranges.iter().map(Range::len).sum::<usize>() {
            bytes if bytes > MOST_DIRTY_BYTES => return false,
            // Or small runs would for ever copy back what a large one once wrote.
            bytes if bytes > MOST_DIRTY_BYTES / 8 && self.restores.is_multiple_of(200) => {
                return self.discard(memory);
            }
            _ => self.ranges.iter().for_each(|range| copy_back(memory, range.clone())),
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

/// Counts over all threads, those that have ended too.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Faults {
    process: u32,
    count: libc::c_long,
}

impl Faults {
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

fn copy_back(memory: &mut [u8], range: Range<usize>) {
    let snapshot = image::memory();
    let [start, end] =
        [STACK_BYTES, STACK_BYTES + snapshot.len()].map(|edge| edge.clamp(range.start, range.end));
    // Filling nothing is not free: it costs a masked store, which is slow beside a shared page.
    for zeros in [range.start..start, end..range.end].into_iter().filter(|zeros| !zeros.is_empty())
    {
        memory[zeros].fill(0);
    }
    if start < end {
        memory[start..end].copy_from_slice(&snapshot[start - STACK_BYTES..end - STACK_BYTES]);
    }
}

/// `struct page_region` of `linux/fs.h`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Region {
    start: u64,
    end: u64,
    categories: u64,
}

/// `struct pm_scan_arg` of `linux/fs.h`.
#[repr(C)]
#[derive(Default)]
struct Scan {
    size: u64,
    flags: u64,
    start: u64,
    end: u64,
    walk_end: u64,
    vec: u64,
    vec_len: u64,
    max_pages: u64,
    category_inverted: u64,
    category_mask: u64,
    category_anyof_mask: u64,
    return_mask: u64,
}

/// The pages that are this process's own: not the file's, and not the kernel's page of zeros.
/// `None` if they lie in too many pieces.
fn written_pages(memory: &[u8]) -> io::Result<Option<Vec<Range<usize>>>> {
    const PAGEMAP_SCAN: u32 = rustix::ioctl::opcode::read_write::<Scan>(b'f', 16);
    const FILE: u64 = 1 << 2;
    const PRESENT: u64 = 1 << 3;
    const SWAPPED: u64 = 1 << 4;
    const ZERO_PAGE: u64 = 1 << 5;
    static PAGEMAP: LazyLock<(u32, Option<File>)> =
        LazyLock::new(|| (std::process::id(), File::open("/proc/self/pagemap").ok()));

    // After a fork the file would still describe the parent.
    let pagemap = PAGEMAP.1.as_ref().filter(|_| PAGEMAP.0 == std::process::id());
    let pagemap = pagemap.ok_or(io::ErrorKind::Unsupported)?;
    let (span, mut regions) = (memory.as_ptr_range(), [Region::default(); 512]);
    let mut scan = Scan {
        size: size_of::<Scan>() as u64,
        start: span.start as u64,
        end: span.end as u64,
        vec: regions.as_mut_ptr() as u64,
        vec_len: regions.len() as u64,
        category_inverted: FILE | ZERO_PAGE,
        category_mask: FILE | ZERO_PAGE,
        category_anyof_mask: PRESENT | SWAPPED,
        ..Scan::default()
    };
    // SAFETY: the kernel writes only to `scan` and to at most `vec_len` regions.
    let count = unsafe { libc::ioctl(pagemap.as_raw_fd(), PAGEMAP_SCAN as _, &raw mut scan) };
    let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
    let range =
        |region: &Region| (region.start - scan.start) as usize..(region.end - scan.start) as usize;
    Ok((scan.walk_end == scan.end && count < regions.len())
        .then(|| regions[..count].iter().map(range).collect()))
}

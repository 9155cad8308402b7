//! Asks the kernel which pages of a mapping are no longer the mapped file's.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

// From `linux/fs.h`.
const PAGEMAP_SCAN: u32 = rustix::ioctl::opcode::read_write::<ScanArguments>(b'f', 16);
const PAGE_IS_FILE: u64 = 1 << 2;
const PAGE_IS_PRESENT: u64 = 1 << 3;
const PAGE_IS_SWAPPED: u64 = 1 << 4;
const PAGE_IS_PFNZERO: u64 = 1 << 5;

const MAX_REGIONS: usize = 512;

/// `/proc/self/pagemap` of the process that opened it.
#[derive(Debug)]
pub(crate) struct Pagemap {
    process: u32,
    file: Option<File>,
}

pub(crate) enum Scan {
    /// The ranges that may differ from the snapshot.
    Dirty(Vec<Range<usize>>),
    /// They lie in too many pieces to list.
    Fragmented,
}

impl Pagemap {
    pub(crate) fn open() -> Self {
        Self { process: std::process::id(), file: File::open("/proc/self/pagemap").ok() }
    }

    /// Finds the dirty pages of `memory`, in which `mapped` is a private mapping of a file and the
    /// rest is anonymous. Fails before Linux 6.7, without `/proc`, and after a fork.
    pub(crate) fn scan(&self, memory: &[u8], mapped: Range<usize>) -> io::Result<Scan> {
        // After a fork the file would still describe the parent.
        let file = self.file.as_ref().filter(|_| self.process == std::process::id());
        let file = file.ok_or(io::ErrorKind::Unsupported)?;
        let span = memory.as_ptr_range();
        let mut regions = [Region::default(); MAX_REGIONS];
        let mut arguments = ScanArguments {
            size: size_of::<ScanArguments>() as u64,
            start: span.start as u64,
            end: span.end as u64,
            vec: regions.as_mut_ptr() as u64,
            vec_len: regions.len() as u64,
            category_inverted: PAGE_IS_FILE,
            category_mask: PAGE_IS_FILE,
            category_anyof_mask: PAGE_IS_PRESENT | PAGE_IS_SWAPPED,
            return_mask: PAGE_IS_PFNZERO,
            ..ScanArguments::default()
        };
        // SAFETY: the kernel writes only to `arguments` and to at most `vec_len` regions.
        let count = unsafe { libc::ioctl(file.as_raw_fd(), PAGEMAP_SCAN as _, &raw mut arguments) };
        let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
        if arguments.walk_end != arguments.end || count >= regions.len() {
            return Ok(Scan::Fragmented);
        }

        let mut dirty = Vec::with_capacity(count);
        for region in &regions[..count] {
            let mut start = (region.start - arguments.start) as usize;
            let mut end = (region.end - arguments.start) as usize;
            // In anonymous memory, the kernel's shared page of zeros is clean. In place of a page
            // of the file it is dirty: the guest zeroed that page, and then same-page merging (KSM
            // with `use_zero_pages`) replaced the guest's copy.
            if region.categories & PAGE_IS_PFNZERO != 0 {
                start = start.max(mapped.start);
                end = end.min(mapped.end);
            }
            if start < end {
                dirty.push(start..end);
            }
        }
        Ok(Scan::Dirty(dirty))
    }
}

/// `struct page_region`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Region {
    start: u64,
    end: u64,
    categories: u64,
}

/// `struct pm_scan_arg`.
#[repr(C)]
#[derive(Default)]
struct ScanArguments {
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

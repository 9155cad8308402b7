//! Uses code and data that are embedded in the executable where they lie, without a copy.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::File;
use std::os::unix::fs::FileExt;

use rustix::mm::{MprotectFlags, mprotect};
use wasmtime::error::Context;
use wasmtime::{CustomCodeMemory, Result};

/// The executable's file, and the offset of `bytes` in it, at which they can be mapped.
///
/// `None` if they are on the heap or in a shared library, or the executable cannot be read.
pub(crate) fn find(bytes: &[u8]) -> Option<(File, u64)> {
    let offset = file_offset(bytes)?;
    if !offset.is_multiple_of(rustix::param::page_size() as u64) {
        return None;
    }
    // When a program is started through the loader, /proc/self/exe is the loader.
    let file = File::open("/proc/self/exe").ok()?;
    let mut sample = [0; 4096];
    file.read_exact_at(&mut sample, offset).ok()?;
    bytes.starts_with(&sample).then_some((file, offset))
}

/// Looks for `bytes` in the executable's read-only segments.
fn file_offset(bytes: &[u8]) -> Option<u64> {
    struct Search {
        address: u64,
        length: u64,
        offset: Option<u64>,
    }

    /// Visits the first object only, which is the executable.
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, data: *mut c_void) -> i32 {
        // SAFETY: the loader passes a valid record.
        let info = unsafe { &*info };
        // SAFETY: the record points to this many headers.
        let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        // SAFETY: this is the pointer that `file_offset` passed.
        let search = unsafe { &mut *data.cast::<Search>() };
        for header in headers {
            if header.p_type == libc::PT_LOAD
                && header.p_flags & libc::PF_W == 0
                && let Some(inside) = search.address.checked_sub(info.dlpi_addr + header.p_vaddr)
                && inside + search.length <= header.p_filesz
            {
                search.offset = Some(header.p_offset + inside);
            }
        }
        1
    }

    let mut search =
        Search { address: bytes.as_ptr() as u64, length: bytes.len() as u64, offset: None };
    // SAFETY: `visit` writes only to `search`, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.offset
}

/// Makes embedded code executable where it lies.
pub(crate) struct CodeInPlace;

impl CustomCodeMemory for CodeInPlace {
    fn required_alignment(&self) -> usize {
        rustix::param::page_size()
    }

    fn publish_executable(&self, start: *const u8, length: usize) -> Result<()> {
        let access = MprotectFlags::READ | MprotectFlags::EXEC;
        // SAFETY: wasmtime names whole pages of the code, which stay readable and unchanged.
        unsafe { mprotect(start.cast_mut().cast(), length, access) }.context(
            "this process may not make memory executable \
             (under systemd, set MemoryDenyWriteExecute=no)",
        )
    }

    /// The pages stay executable, since another image may have loaded the same code.
    fn unpublish_executable(&self, _: *const u8, _: usize) -> Result<()> {
        Ok(())
    }
}

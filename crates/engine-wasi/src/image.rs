//! What the build script made, in place in the executable. Nothing is copied to use it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, LazyLock};

use rustix::mm::{MprotectFlags, mprotect};
use wasmtime::{CustomCodeMemory, Engine, Module};

/// What the build script learned about the image.
pub(crate) struct Facts {
    /// The size of the guest's memory in the snapshot.
    pub(crate) memory_bytes: usize,
    /// The address of C's `errno`.
    pub(crate) errno: usize,
    /// The bits to set, by address, for the guest to see a Ctrl-C.
    pub(crate) interrupt: &'static [(usize, u8)],
    /// Each file of [`library`]: its path, start and end, sorted by path.
    pub(crate) library: &'static [(&'static str, usize, usize)],
}

pub(crate) static FACTS: Facts = include!(concat!(env!("OUT_DIR"), "/image.rs"));

/// A symbol that another version of this crate in the same program does not have.
macro_rules! label {
    ($name:ident, $end:literal) => {
        concat!(
            "runpen_wasi_",
            env!("CARGO_PKG_VERSION_MAJOR"),
            "_",
            env!("CARGO_PKG_VERSION_MINOR"),
            "_",
            stringify!($name),
            "_",
            $end
        )
    };
}

/// Unlike `include_bytes!`, this gives whole pages, and rustc never handles the bytes.
macro_rules! embed {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub(crate) fn $name() -> &'static [u8] {
            unsafe extern "C" {
                #[link_name = label!($name, "start")]
                static START: u8;
                #[link_name = label!($name, "end")]
                static END: u8;
            }
            let (start, end) = (&raw const START, &raw const END);
            // SAFETY: the two labels enclose read-only bytes that live as long as the program.
            unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) }
        }

        std::arch::global_asm!(
            // An incremental build would otherwise keep the old bytes.
            concat!("/* ", env!("IMAGE_HASH"), " */"),
            ".pushsection .rodata.runpen_wasi, \"a\"",
            ".balign 65536",
            concat!(".globl ", label!($name, "start"), ", ", label!($name, "end")),
            concat!(label!($name, "start"), ":"),
            concat!(".incbin \"", env!("OUT_DIR"), "/", stringify!($name), ".bin\""),
            concat!(label!($name, "end"), ":"),
            ".balign 65536",
            ".popsection",
            options(raw),
        );
    };
}

embed! {
    /// The compiled interpreter.
    code
}
embed! {
    /// The booted interpreter's memory, from the end of its stack. What follows it is zeros.
    memory
}
embed! {
    /// The standard library's files.
    library
}

/// The interpreter, loaded once for the process.
pub(crate) struct Loaded {
    pub(crate) module: Module,
    /// A file that holds [`memory`], and where, for instances to map.
    pub(crate) snapshot: (File, u64),
}

pub(crate) fn loaded() -> Result<&'static Loaded, String> {
    static LOADED: LazyLock<Result<Loaded, String>> =
        LazyLock::new(|| load().map_err(|error| format!("{error:#}")));
    LOADED.as_ref().map_err(String::clone)
}

fn load() -> wasmtime::Result<Loaded> {
    let mut config = crate::abi::engine_config();
    let engine = Engine::new(config.with_custom_code_memory(Some(Arc::new(InPlace))))?;
    // SAFETY: the build script compiled these bytes with the same wasmtime and settings, and they
    // never change or go away.
    let module = unsafe { Module::deserialize_raw(&engine, code().into())? };
    Ok(Loaded { module, snapshot: snapshot_in_executable().map_or_else(snapshot_copy, Ok)? })
}

/// `None` if this crate is in a shared library, or the executable cannot be read.
fn snapshot_in_executable() -> Option<(File, u64)> {
    /// Visits the first object only, which is the executable.
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> i32 {
        // SAFETY: the loader passes a valid record with that many headers, and the pointer below.
        let (info, found) = unsafe { (&*info, &mut *found.cast::<Option<u64>>()) };
        // SAFETY: as above.
        let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        *found =
            headers.iter().filter(|header| header.p_type == libc::PT_LOAD).find_map(|header| {
                let inside =
                    (memory().as_ptr() as u64).checked_sub(info.dlpi_addr + header.p_vaddr)?;
                (inside < header.p_filesz).then_some(header.p_offset + inside)
            });
        1
    }
    let mut offset: Option<u64> = None;
    // SAFETY: `visit` writes only to `offset`, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut offset).cast()) };

    // When a program is started through the loader, /proc/self/exe is the loader.
    let (file, offset, mut sample) = (File::open("/proc/self/exe").ok()?, offset?, [0; 4096]);
    file.read_exact_at(&mut sample, offset).ok()?;
    memory().starts_with(&sample).then_some((file, offset))
}

fn snapshot_copy() -> std::io::Result<(File, u64)> {
    let mut file =
        File::from(rustix::fs::memfd_create("runpen-wasi", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.write_all(memory())?;
    Ok((file, 0))
}

/// Makes the code executable where it lies.
struct InPlace;

impl CustomCodeMemory for InPlace {
    fn required_alignment(&self) -> usize {
        rustix::param::page_size()
    }

    fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
        // SAFETY: wasmtime names whole pages of `code`, which stay readable and unchanged.
        unsafe {
            mprotect(start.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC)
        }
        .map_err(Into::into)
    }

    fn unpublish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
        // SAFETY: as above, and no guest runs once the module is dropped.
        unsafe { mprotect(start.cast_mut().cast(), length, MprotectFlags::READ) }
            .map_err(Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sources_of_the_snapshot_hold_it() {
        for (file, offset) in [snapshot_in_executable().unwrap(), snapshot_copy().unwrap()] {
            let mut held = vec![0; memory().len()];
            file.read_exact_at(&mut held, offset).unwrap();
            assert!(held == memory());
        }
    }
}

//! What the build script made, in place in the executable. Nothing is copied to use it.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use runtime_wasm::{Image, Snapshot};

use crate::abi::STACK_BYTES;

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

/// The interpreter's image, loaded once for the process.
pub(crate) fn get() -> Result<&'static Image, String> {
    static IMAGE: LazyLock<Result<Image, String>> =
        LazyLock::new(|| load().map_err(|error| format!("{error:#}")));
    IMAGE.as_ref().map_err(String::clone)
}

fn load() -> wasmtime::Result<Image> {
    wasmtime::ensure!(
        !code().is_empty(),
        "it was built with DOCS_RS set, so it has no interpreter"
    );
    let snapshot = Snapshot::new(STACK_BYTES, memory(), FACTS.memory_bytes)?;
    // SAFETY: the build script compiled these bytes with wasmtime, and they are in read-only pages.
    unsafe { Image::load_in_place(code(), snapshot) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_snapshot_is_mapped_from_the_executable() {
        assert!(super::get().unwrap().is_mapped_from_executable());
    }
}

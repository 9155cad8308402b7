//! The files that `src/image.rs` embeds.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

use wasmtime::Result;

use crate::boot::InterruptBits;
use crate::library::Index;

/// `src/image.rs` describes each part.
#[derive(Default)]
pub(crate) struct Output {
    pub(crate) code: Vec<u8>,
    pub(crate) memory: Vec<u8>,
    pub(crate) memory_bytes: usize,
    pub(crate) errno: u32,
    pub(crate) interrupt: InterruptBits,
    pub(crate) library: Vec<u8>,
    pub(crate) library_index: Index,
}

impl Output {
    pub(crate) fn write(self, out: &Path) -> Result<()> {
        let Self { code, memory, memory_bytes, errno, interrupt, library, library_index } = self;
        let mut hasher = DefaultHasher::new();
        for (name, bytes) in [("code.bin", code), ("memory.bin", memory), ("library.bin", library)]
        {
            hasher.write(&bytes);
            fs::write(out.join(name), bytes)?;
        }
        println!("cargo::rustc-env=IMAGE_HASH={:x}", hasher.finish());
        let facts = format!(
            "Facts {{ memory_bytes: {memory_bytes}, errno: {errno}, interrupt: &{interrupt:?}, \
             library: &{library_index:?} }}"
        );
        Ok(fs::write(out.join("image.rs"), facts)?)
    }
}

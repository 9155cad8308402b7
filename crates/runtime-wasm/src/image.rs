//! A guest that is ready to run.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use rustix::fs::{MemfdFlags, memfd_create};
use wasmtime::{Engine, Module, Result};

use crate::abi::engine_config;
use crate::executable::{self, CodeInPlace};
use crate::pagemap::Pagemap;
use crate::snapshot::Snapshot;

/// A guest's compiled code and its snapshot, from which any number of instances start.
///
/// Clones share both.
#[derive(Debug, Clone)]
pub struct Image(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) module: Module,
    pub(crate) snapshot: Snapshot,
    /// Holds the snapshot's pages at `file_offset`, for instances to map.
    pub(crate) file: File,
    pub(crate) file_offset: u64,
    pub(crate) pagemap: Pagemap,
}

impl Image {
    /// Loads a copy of `code`, which is a module that wasmtime compiled and serialised.
    ///
    /// # Errors
    ///
    /// If the code was compiled for another processor, by another wasmtime, or without the settings
    /// of [`engine_config`]; or the system refuses the memory.
    ///
    /// # Safety
    ///
    /// `code` is run as machine code, so it must be exactly what wasmtime produced.
    pub unsafe fn load(code: &[u8], snapshot: Snapshot) -> Result<Self> {
        let engine = Engine::new(&engine_config(snapshot.stack_bytes()))?;
        // SAFETY: the caller vouches for the bytes.
        let module = unsafe { Module::deserialize(&engine, code)? };
        Self::new(module, snapshot)
    }

    /// Like [`Self::load`], but runs `code` where it lies in the executable.
    ///
    /// # Errors
    ///
    /// As for [`Self::load`], and if `code` does not start at a page boundary.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`]. The pages of `code` must also be read-only.
    pub unsafe fn load_in_place(code: &'static [u8], snapshot: Snapshot) -> Result<Self> {
        let mut config = engine_config(snapshot.stack_bytes());
        config.with_custom_code_memory(Some(Arc::new(CodeInPlace)));
        let engine = Engine::new(&config)?;
        // SAFETY: the caller vouches for the bytes, which never change or go away.
        let module = unsafe { Module::deserialize_raw(&engine, code.into())? };
        Self::new(module, snapshot)
    }

    /// The memory that each instance starts with.
    pub fn snapshot(&self) -> &Snapshot {
        &self.0.snapshot
    }

    /// Whether instances map the snapshot from the executable, and not from a copy in memory.
    pub fn is_mapped_from_executable(&self) -> bool {
        // The executable starts with its header, and a copy holds nothing but the pages.
        self.0.file_offset != 0
    }

    fn new(module: Module, snapshot: Snapshot) -> Result<Self> {
        let (file, file_offset) = match executable::find(snapshot.pages()) {
            Some(place) => place,
            None => (memory_file(snapshot.pages())?, 0),
        };
        Ok(Self(Arc::new(Shared { module, snapshot, file, file_offset, pagemap: Pagemap::open() })))
    }
}

fn memory_file(content: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("runpen-snapshot", MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    Ok(file)
}

//! A guest's memory between two calls.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use wasmtime::{Result, ensure};

use crate::abi::PAGE_BYTES;

/// A guest's memory between two calls: an empty stack, then the stored pages, then zeros.
#[derive(Clone)]
pub struct Snapshot {
    stack_bytes: usize,
    pages: Cow<'static, [u8]>,
    memory_bytes: usize,
}

impl Snapshot {
    /// Puts a snapshot together again from its stored parts.
    ///
    /// # Errors
    ///
    /// If a size is not a multiple of 64 KiB, or the stack and pages do not fit in the memory.
    pub fn new(
        stack_bytes: usize,
        pages: impl Into<Cow<'static, [u8]>>,
        memory_bytes: usize,
    ) -> Result<Self> {
        let pages = pages.into();
        let sizes = [stack_bytes, pages.len(), memory_bytes];
        ensure!(
            sizes.iter().all(|size| size.is_multiple_of(PAGE_BYTES)),
            "a snapshot must consist of whole 64 KiB pages"
        );
        ensure!(
            stack_bytes.saturating_add(pages.len()) <= memory_bytes,
            "a snapshot's stack and pages must fit in its memory"
        );
        Ok(Self { stack_bytes, pages, memory_bytes })
    }

    /// Copies `memory`, without the stack at its start and the zeros at its end.
    ///
    /// # Errors
    ///
    /// As for [`Self::new`].
    pub fn capture(memory: &[u8], stack_bytes: usize) -> Result<Self> {
        let data = memory.get(stack_bytes..).unwrap_or_default();
        let used = data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let end = used.next_multiple_of(PAGE_BYTES).min(data.len());
        Self::new(stack_bytes, data[..end].to_vec(), memory.len())
    }

    /// The size of the C stack, which is also the address of [`Self::pages`].
    pub fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    /// The memory from the end of the stack to the last page that is not all zeros.
    pub fn pages(&self) -> &[u8] {
        &self.pages
    }

    /// The size of the whole memory.
    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    /// Whether `memory` equals the snapshot in every byte.
    pub fn matches(&self, memory: &[u8]) -> bool {
        let stored = self.stored_range();
        memory.len() == self.memory_bytes
            && memory[stored.clone()] == *self.pages
            && memory[..stored.start].iter().chain(&memory[stored.end..]).all(|&byte| byte == 0)
    }

    /// The addresses of [`Self::pages`].
    pub(crate) fn stored_range(&self) -> Range<usize> {
        self.stack_bytes..self.stack_bytes + self.pages.len()
    }

    /// Makes `range` of `memory` equal to the snapshot.
    pub(crate) fn copy_to(&self, memory: &mut [u8], range: Range<usize>) {
        let stored = self.stored_range();
        let start = stored.start.clamp(range.start, range.end);
        let end = stored.end.clamp(range.start, range.end);
        for zeros in [range.start..start, end..range.end] {
            // An empty fill still costs a masked store, which is slow next to a shared page.
            if !zeros.is_empty() {
                memory[zeros].fill(0);
            }
        }
        if start < end {
            memory[start..end]
                .copy_from_slice(&self.pages[start - stored.start..end - stored.start]);
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Snapshot")
            .field("stored", &self.stored_range())
            .field("memory_bytes", &self.memory_bytes)
            .finish_non_exhaustive()
    }
}

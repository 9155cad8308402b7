//! The settings of a [`Linker`](super::Linker), whose methods describe them.

use std::collections::{HashMap, HashSet};
use std::fmt;

#[derive(Clone, Default)]
pub(super) struct Options<'a> {
    pub(super) stack_bytes: usize,
    pub(super) reserved_bytes: usize,
    pub(super) objects: Vec<&'a [u8]>,
    pub(super) syscalls: HashMap<&'a str, u32>,
    pub(super) exposed: HashSet<&'a str>,
    pub(super) undefined: HashSet<&'a str>,
    pub(super) undefined_modules: Vec<&'a str>,
    pub(super) export_prefix: Option<&'a str>,
}

impl fmt::Debug for Options<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Options")
            .field("stack_bytes", &self.stack_bytes)
            .field("objects", &self.objects.len())
            .finish_non_exhaustive()
    }
}

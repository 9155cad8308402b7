//! Links shared objects statically into one module.

mod emit;
mod options;
mod relocate;
mod resolve;
mod stubs;

pub(crate) use emit::FUEL_GLOBAL;
pub use emit::Linked;
use options::Options;
pub use relocate::Body;
use resolve::Resolver;
pub use resolve::Symbols;
use wasmtime::error::Context;
use wasmtime::{Result, ensure};

use crate::abi::PAGE_BYTES;
use crate::object::Object;

/// Links shared objects (the tool conventions' `dylink.0`) statically into one module.
///
/// Calls between them become direct, and addresses become constants. The module's only import is
/// `host.syscall`, and its only state is its memory, its stack pointer and its fuel. The memory
/// holds the stack, so that an overflow traps; then the reserved bytes, the data, and the heap.
///
/// The first object to define a name wins, even for calls inside a later object. It can import the
/// function that it replaced from the module `original`.
#[derive(Debug, Clone)]
pub struct Linker<'a>(Options<'a>);

impl<'a> Linker<'a> {
    /// A linker for a guest with a C stack of this size, which is a multiple of 64 KiB.
    pub fn new(stack_bytes: usize) -> Self {
        Self(Options { stack_bytes, ..Options::default() })
    }

    /// Leaves this many bytes after the stack for the host's own use.
    pub fn reserve(mut self, bytes: usize) -> Self {
        self.0.reserved_bytes = bytes;
        self
    }

    /// Adds a shared object. At boot, all start functions run in the order in which their objects
    /// were added, and then each object's relocations and constructors.
    pub fn object(mut self, bytes: &'a [u8]) -> Self {
        self.0.objects.push(bytes);
        self
    }

    /// Turns every call of the function `name` into this system call, even if an object defines it.
    pub fn syscall(mut self, name: &'a str, number: u32) -> Self {
        self.0.syscalls.insert(name, number);
        self
    }

    /// Treats these functions as if their objects exported them. They are found by debug name.
    pub fn expose(mut self, names: &[&'a str]) -> Self {
        self.0.exposed.extend(names);
        self
    }

    /// Lets these functions stay undefined. Calling one traps.
    pub fn allow_undefined(mut self, names: &[&'a str]) -> Self {
        self.0.undefined.extend(names);
        self
    }

    /// Makes each function trap that is imported from a module whose name starts with `prefix`.
    pub fn allow_undefined_modules(mut self, prefix: &'a str) -> Self {
        self.0.undefined_modules.push(prefix);
        self
    }

    /// Exports the objects' functions whose names start with `prefix`. By default none is exported.
    pub fn export_prefix(mut self, prefix: &'a str) -> Self {
        self.0.export_prefix = Some(prefix);
        self
    }

    /// Links the objects.
    ///
    /// # Errors
    ///
    /// - An import is neither defined, nor a system call, nor allowed to be undefined.
    /// - An object is not valid WebAssembly 2, or has a passive segment.
    /// - An object has state that a snapshot would miss: a mutable global, or a table that changes.
    /// - A system call has more than six arguments, or a type other than `i32` and `i64`.
    /// - The stack is not a multiple of 64 KiB, or does not fit in the memory with the data.
    pub fn link(&self) -> Result<Linked> {
        self.link_patched(|_, _| Ok(()))
    }

    /// Links the objects, and lets `patch` change each function once it has been relocated.
    ///
    /// # Errors
    ///
    /// As for [`Self::link`], and if `patch` fails.
    pub fn link_patched(
        &self,
        mut patch: impl FnMut(&mut Body<'_>, &Symbols<'_>) -> Result<()>,
    ) -> Result<Linked> {
        let stack_bytes = self.0.stack_bytes;
        ensure!(
            stack_bytes > 0 && stack_bytes.is_multiple_of(PAGE_BYTES),
            "the stack must be a multiple of 64 KiB"
        );
        let mut objects = Vec::new();
        for (index, bytes) in self.0.objects.iter().enumerate() {
            objects.push(Object::parse(bytes).with_context(|| format!("in object {index}"))?);
        }
        emit::emit(&Resolver::resolve(&self.0, &objects)?, &mut patch)
    }
}

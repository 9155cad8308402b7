//! What a linked module and its host agree on.

use wasmtime::{Config, WasmFeatures};

/// How many arguments a system call has, after its number.
pub const SYSCALL_ARGUMENTS: usize = 6;

/// A system call's arguments. An `i32` is sign-extended, and an unused argument is 0.
pub type SyscallArgs = [i64; SYSCALL_ARGUMENTS];

/// WebAssembly's page, which is also the largest page of any supported system.
pub(crate) const PAGE_BYTES: usize = 1 << 16;

// The names under which a module exports all of its state.
pub(crate) const MEMORY_EXPORT: &str = "memory";
pub(crate) const STACK_EXPORT: &str = "stack";
pub(crate) const FUEL_EXPORT: &str = "fuel";

/// The settings to compile a guest with, given the size of the C stack in its memory.
///
/// An [`Image`](crate::Image) loads its code with the same settings. Only those of the code
/// generator, such as the target, may be added.
pub fn engine_config(stack_bytes: usize) -> Config {
    // A guest can measure only its C stack. The machine's stack must outlast that in every
    // recursion, so that the guest reports the overflow and does not trap. Untouched pages are free.
    let machine_stack_bytes = 16 * stack_bytes;
    let mut config = Config::new();
    config
        // Metering knows no way to loop or call but those of WebAssembly 2.
        .wasm_features(!WasmFeatures::WASM2, false)
        .wasm_branch_hinting(true)
        .max_wasm_stack(machine_stack_bytes)
        .async_stack_size(machine_stack_bytes + (2 << 20))
        // An instance maps the snapshot into its memory, which must stay a plain, fixed mapping.
        .memory_may_move(false)
        .memory_init_cow(false)
        .native_unwind_info(false)
        .generate_address_map(false)
        .wasm_backtrace_max_frames(None);
    config
}

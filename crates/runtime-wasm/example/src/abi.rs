//! What the build script and the host agree on.

/// The size of the guest's C stack.
pub const STACK_BYTES: usize = 1 << 16;
/// The system call that asks for more fuel.
pub const REFUEL: u32 = 0;
/// The system call behind the guest's `log`.
pub const LOG: u32 = 1;

//! The signal handlers that workers inherit from their template.

use std::ffi::{c_int, c_void};
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::process::Signal;

use crate::Interpreter;

/// Tells a worker that its job is interrupted.
pub(crate) const INTERRUPT: Signal = Signal::USR1;
/// A fault this close to the end of the stack is an overflow.
const GUARD_BYTES: usize = 1 << 20;
const HANDLER_STACK_BYTES: usize = 64 << 10;

/// The lowest address of the interpreter's stack.
pub(crate) static STACK_END: AtomicUsize = AtomicUsize::new(0);

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

pub(crate) fn install<I: Interpreter>() -> io::Result<()> {
    let memory = Vec::<u8>::with_capacity(HANDLER_STACK_BYTES).leak().as_mut_ptr();
    let stack = libc::stack_t { ss_sp: memory.cast(), ss_flags: 0, ss_size: HANDLER_STACK_BYTES };
    // SAFETY: the memory is leaked, so it stays the handlers' own.
    check(unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) })?;
    handle(libc::SIGSEGV, on_fault, libc::SA_RESETHAND)?;
    handle(INTERRUPT.as_raw(), on_interrupt::<I>, libc::SA_RESTART)
}

fn handle(signal: c_int, handler: Handler, flags: c_int) -> io::Result<()> {
    // SAFETY: zeroes are a valid `sigaction`, and both handlers are async-signal-safe.
    check(unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = flags | libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, std::ptr::null_mut())
    })
}

fn check(status: c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

extern "C" fn on_interrupt<I: Interpreter>(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    I::on_interrupt();
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: with SA_SIGINFO the kernel passes a valid record.
    let address = unsafe { (*info).si_addr() } as usize;
    if address.abs_diff(STACK_END.load(Relaxed)) < GUARD_BYTES {
        rustix::io::write(rustix::stdio::stderr(), b"its stack overflowed\n").ok();
    }
    // The filter forbids raising the signal again, so report it as a shell would.
    super::process::exit(128 + signal);
}

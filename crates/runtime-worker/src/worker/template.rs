//! The template: the host's executable started again, which boots an interpreter and forks.

use std::convert::Infallible;
use std::error::Error;
use std::ffi::CString;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::sync::atomic::Ordering::Relaxed;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::process::{DumpableBehavior, Pid};
use rustix::stdio::{stdin, stdout};

use crate::Interpreter;
use crate::channel::WAKE;
use crate::pool::Footprint;
use crate::sys::process::{
    close_other_descriptors, exit, fill_heap_gaps, fork_sibling, tune_malloc, use_utc,
};
use crate::sys::shared::Shared;
use crate::sys::{filter, signals};
use crate::wire::role;

/// The thread's own data takes some of its stack.
const STACK_SLACK_BYTES: usize = 1 << 20;

/// Becomes the template of `I` if the process was started for that, and otherwise returns.
pub fn enter<I: Interpreter>() {
    if let Some(host) = role(I::DESCRIPTOR.name).claim().unwrap_or_else(|reason| fail(reason)) {
        let Err(error) = start::<I>(host);
        fail(error)
    }
}

/// Standard error is a socket to the host.
fn fail(reason: impl std::fmt::Display) -> ! {
    eprintln!("{reason}");
    exit(1)
}

fn start<I: Interpreter>(host: Pid) -> Result<Infallible, Box<dyn Error>> {
    super::die_with(host)?;
    close_other_descriptors()?;
    // A core dump would put a guest's data on the host's disk.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    tune_malloc();
    use_utc();
    // Without the location, which is a path on the machine that built this.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{}", panic.payload_as_str().unwrap_or("it panicked"));
    }));
    let name = format!("runpen-{}", I::DESCRIPTOR.name);
    rustix::thread::set_name(&CString::new(&*name)?)?;
    let thread = std::thread::Builder::new().stack_size(I::STACK_BYTES + STACK_SLACK_BYTES);
    let body = move || {
        // In a worker this is the only thread, so nobody could join it.
        if let Ok(Err(error)) = std::panic::catch_unwind(|| serve::<I>(host)) {
            fail(error);
        }
        exit(101)
    };
    thread.spawn(body)?.join().ok();
    exit(101)
}

fn serve<I: Interpreter>(host: Pid) -> Result<Infallible, Box<dyn Error>> {
    let top = 0u8;
    signals::STACK_END.store((&raw const top).addr() - I::STACK_BYTES, Relaxed);
    let filter = filter::compile()?;
    let mut interpreter = I::boot()?;
    signals::install::<I>()?;
    fill_heap_gaps();
    let footprint = Footprint::of("self")?;
    rustix::io::write(stdout(), &[WAKE])?;
    loop {
        let Some([memory, socket]) = next_order()? else { exit(0) };
        let forked = Shared::map(memory)
            .and_then(|shared| Ok(fork_sibling(&shared.header().pid)?.then_some(shared)));
        match forked {
            Ok(None) => {}
            Ok(Some(shared)) => {
                shared.header().mapped_bytes.store(footprint.mapped, Relaxed);
                shared.header().resident_bytes.store(footprint.resident, Relaxed);
                interpreter.start_threads();
                super::confine(socket, host, &filter)?;
                super::work(&mut interpreter, shared);
            }
            Err(error) => {
                rustix::io::write(socket, format!("cannot fork: {error}").as_bytes()).ok();
            }
        }
    }
}

/// The memory and the socket of the next worker. `None` once the host is gone.
fn next_order() -> io::Result<Option<[OwnedFd; 2]>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        let mut byte = [0];
        rustix::net::recvmsg(
            stdin(),
            &mut [IoSliceMut::new(&mut byte)],
            &mut attached,
            RecvFlags::empty(),
        )
    })?;
    let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = attached.drain().next() else {
        return Ok(None);
    };
    Ok(descriptors.next().zip(descriptors.next()).map(Into::into))
}

//! What runs outside the host's process: the template, and the workers that it forks.

pub mod host;
mod link;
pub(crate) mod template;

use std::error::Error;
use std::os::fd::OwnedFd;

use runtime_core::engine::{Job, Reply, ValueBudget};
use rustix::process::{Pid, Signal};

use self::link::Link;
use crate::Interpreter;
use crate::sys::process::{close_other_descriptors, exit, touch_heap};
use crate::sys::shared::Shared;
use crate::wire::FromWorker;

/// Leaves the new process with `socket` as its only descriptor, and no way to get another.
fn confine(
    socket: OwnedFd,
    host: Pid,
    filter: seccompiler::BpfProgramRef,
) -> Result<(), Box<dyn Error>> {
    rustix::stdio::dup2_stdin(&socket)?;
    rustix::stdio::dup2_stdout(&socket)?;
    rustix::stdio::dup2_stderr(&socket)?;
    drop(socket);
    close_other_descriptors()?;
    die_with(host)?;
    seccompiler::apply_filter_all_threads(filter)
        .map_err(|error| format!("the kernel refused the seccomp filter: {error}").into())
}

/// Has the kernel kill this process when the host's reaper thread ends, however that happens.
fn die_with(host: Pid) -> std::io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if rustix::process::getppid() != Some(host) {
        exit(0);
    }
    Ok(())
}

/// A confined worker's life.
fn work<I: Interpreter>(interpreter: &mut I, shared: Shared) -> ! {
    interpreter.prepare();
    touch_heap();
    Link::connect(shared);
    loop {
        let Some(job) = Link::with(Link::next_job) else { exit(0) };
        let last = !I::REUSABLE && !matches!(&job, Job::Eval(job) if job.session);
        let mut reply = interpreter.execute(job);
        if let Reply::Value(Some(value)) | Reply::Printed(value) = &reply
            && let Err(limit) = ValueBudget::new(&host::limits()).value(value)
        {
            reply = Reply::OverLimit(limit);
        }
        if last {
            host::exit(reply);
        }
        Link::with(|link| link.send(FromWorker::Reply(reply)));
        interpreter.after_reply();
    }
}

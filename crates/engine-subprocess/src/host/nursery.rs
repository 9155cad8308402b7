//! The host's handle on a nursery.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::pipe::{PipeFlags, pipe_with};

use super::process::{Ends, Process};
use crate::plan::{self, Greeting, Plan, Setup};
use crate::{Confinement, cell, sys};

/// A nursery that is silent for this long is given up.
const PATIENCE: Duration = Duration::from_secs(30);

/// Dropping it ends the nursery and the template. A guest lives as long as its [`Process`].
pub(super) struct Nursery {
    child: Child,
    socket: OwnedFd,
    pub(super) confinement: Confinement,
}

impl Nursery {
    pub(super) fn start(setup: &Setup) -> io::Result<Self> {
        if !runtime_worker::before_main::is_in_executable(*std::hint::black_box(&sys::ENTRY)) {
            return Err(io::Error::other("it must be linked into the executable, not a library"));
        }
        let (socket, theirs) = plan::pair()?;
        for direction in [Timeout::Recv, Timeout::Send] {
            set_socket_timeout(&socket, direction, Some(PATIENCE))?;
        }
        plan::send(&socket, &(), &[plan::pack(setup)?.as_fd()])?;
        let child = Command::new("/proc/self/exe")
            .arg0("runpen-warden")
            .arg(cell::SWITCH)
            .env_clear()
            .current_dir("/")
            .stdin(theirs)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut nursery = Self { child, socket, confinement: Confinement::Unconfined };
        let greeting = plan::receive::<Greeting>(&nursery.socket)?;
        let (greeting, _) = greeting.ok_or(io::Error::other("its first process did not start"))?;
        nursery.confinement = greeting.map_err(io::Error::other)?;
        Ok(nursery)
    }

    pub(super) fn is_alive(&self) -> bool {
        !plan::is_closed(&self.socket, Duration::ZERO)
    }

    /// Orders a guest, and does not wait for it.
    pub(super) fn launch(&self, plan: &Plan) -> io::Result<Process> {
        let pipe = || pipe_with(PipeFlags::CLOEXEC);
        let (control, (channel, their_channel)) = (plan::pair()?, UnixStream::pair()?);
        let (stdin, stdout, stderr, bell) = (pipe()?, pipe()?, pipe()?, pipe()?);
        let theirs = [
            control.1,
            plan::pack(plan)?,
            stdin.0,
            stdout.1,
            stderr.1,
            their_channel.into(),
            bell.0,
        ];
        plan::send(&self.socket, &plan.warm, &theirs.each_ref().map(AsFd::as_fd))?;
        let ours = [control.0, stdin.1, stdout.0, stderr.0, channel.into(), bell.1];
        ours.iter().try_for_each(|end| rustix::io::ioctl_fionbio(end, true))?;
        let [control, stdin, stdout, stderr, channel, bell] = ours;
        let ends =
            Ends { stdin: Some(stdin), outputs: [Some(stdout), Some(stderr)], channel, bell };
        Ok(Process::new(plan, control, ends))
    }
}

impl Drop for Nursery {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

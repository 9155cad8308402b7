//! The host's handle on a fork server.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::pipe::{PipeFlags, pipe_with};

use super::process::{Ends, Process};
use crate::plan::{self, Greeting, Plan, Setup};
use crate::sandbox::fork_server::{CONSTRUCTOR, ROLE};
use crate::settings::Confinement;

/// A fork server that is silent for this long is given up.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Dropping it ends the fork server and the template. A guest lives as long as its [`Process`].
pub(super) struct ForkServer {
    child: Child,
    socket: OwnedFd,
    pub(super) confinement: Confinement,
}

impl ForkServer {
    pub(super) fn start(setup: &Setup) -> io::Result<Self> {
        let (socket, theirs) = plan::pair()?;
        for direction in [Timeout::Recv, Timeout::Send] {
            set_socket_timeout(&socket, direction, Some(TIMEOUT))?;
        }
        plan::send(&socket, &(), &[plan::pack(setup)?.as_fd()])?;
        let child = ROLE
            .command(*std::hint::black_box(&CONSTRUCTOR), None)?
            .stdin(theirs)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut fork_server = Self { child, socket, confinement: Confinement::Unconfined };
        let greeting = plan::receive::<Greeting>(&fork_server.socket)?;
        let (greeting, _) = greeting.ok_or(io::Error::other("its first process did not start"))?;
        fork_server.confinement = greeting.map_err(io::Error::other)?;
        Ok(fork_server)
    }

    pub(super) fn is_alive(&self) -> bool {
        !plan::is_closed(&self.socket, Duration::ZERO)
    }

    /// Orders a guest, and does not wait for it.
    pub(super) fn launch(&self, plan: &Plan) -> io::Result<Process> {
        let pipe = || pipe_with(PipeFlags::CLOEXEC);
        let (control, (channel, their_channel)) = (plan::pair()?, UnixStream::pair()?);
        let stdin = pipe()?;
        let stdout = pipe()?;
        let stderr = pipe()?;
        let wakeup = pipe()?;
        let theirs = [
            control.1,
            plan::pack(plan)?,
            stdin.0,
            stdout.1,
            stderr.1,
            their_channel.into(),
            wakeup.0,
        ];
        plan::send(&self.socket, &plan.warm, &theirs.each_ref().map(AsFd::as_fd))?;
        let ours = [control.0, stdin.1, stdout.0, stderr.0, channel.into(), wakeup.1];
        ours.iter().try_for_each(|end| rustix::io::ioctl_fionbio(end, true))?;
        let [control, stdin, stdout, stderr, channel, wakeup] = ours;
        let ends =
            Ends { stdin: Some(stdin), outputs: [Some(stdout), Some(stderr)], channel, wakeup };
        Ok(Process::new(plan, self.confinement, control, ends))
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

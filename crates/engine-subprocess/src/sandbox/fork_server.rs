//! The fork server: a helper process that forks a supervisor for each guest.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use libc::{CLONE_NEWIPC, CLONE_NEWNS, CLONE_NEWUTS};
use runtime_core::engine::{PROTOCOL_HASH, hash_source};
use runtime_worker::helper::{Role, close_other_descriptors, exit};
use rustix::process::{Signal, getegid, geteuid};
use rustix::stdio::stdin;

use super::inherited::ForkServer;
use super::namespaces::{choose, isolate, namespaces_of_guest};
use super::{filter, launch, supervisor, view};
use crate::plan::{self, Greeting, Plan, Report, Setup};
use crate::sys;

pub(crate) const ROLE: Role = Role {
    name: "supervisor",
    protocol: hash_source(
        PROTOCOL_HASH,
        &[include_bytes!("../plan.rs"), include_bytes!("../host/driver.rs")],
    ),
};

runtime_worker::constructor!(pub(crate) static CONSTRUCTOR = enter);

/// Becomes a fork server if the process was started for that, and otherwise returns.
extern "C" fn enter() {
    let started = match ROLE.claim() {
        Ok(None) => return,
        Ok(Some(_)) => ForkServer::start().map_err(|error| error.to_string()),
        Err(reason) => Err(reason),
    };
    let greet = |greeting: Greeting| plan::send(stdin(), &greeting, &[]);
    match started {
        Ok(server) => greet(Ok(server.confinement)).and_then(|()| server.serve()).ok(),
        Err(reason) => {
            // Exiting with the set-up unread would reset the connection, and lose the reason.
            rustix::io::ioctl_fionbio(stdin(), true).ok();
            plan::receive::<()>(stdin()).ok();
            greet(Err(reason)).ok()
        }
    };
    exit(0)
}

impl ForkServer {
    fn start() -> io::Result<Self> {
        close_other_descriptors()?;
        rustix::process::setsid()?;
        rustix::process::umask(0o022.into());
        sys::ignore_signal(libc::SIGPIPE, true);
        sys::ignore_signal(libc::SIGCHLD, false);
        let (_, mut files) = plan::receive::<()>(stdin())?.ok_or(io::ErrorKind::BrokenPipe)?;
        let setup: Setup = plan::unpack(files.pop().ok_or(io::ErrorKind::InvalidData)?)?;
        let owner = (geteuid().as_raw(), getegid().as_raw());
        let confinement = choose(&setup, owner)?;
        isolate(confinement, owner)?;
        let filters = filter::compile(confinement).map_err(io::Error::other)?;
        sys::ignore_signal(libc::SIGCHLD, true);
        Ok(Self { confinement, setup, owner, filters, template: None })
    }

    /// Forks a supervisor for each order, until the host is gone.
    fn serve(mut self) -> io::Result<()> {
        while let Some((warm, descriptors)) = plan::receive::<bool>(stdin())? {
            if warm && self.template.as_ref().is_none_or(|one| plan::is_closed(one, Duration::ZERO))
            {
                let plan = self.setup.template.as_ref();
                self.template = plan.and_then(|plan| self.start_template(plan).ok());
            }
            match sys::fork(namespaces_of_guest(self.confinement)) {
                Ok(Some(_)) => {}
                Ok(None) => {
                    supervisor::run(&self, descriptors);
                    exit(0)
                }
                Err(error) => {
                    let report = Report::Refused(format!("cannot make its process: {error}"));
                    descriptors.first().map(|control| plan::send(control, &report, &[]));
                }
            }
        }
        Ok(())
    }

    /// The template sees only the interpreter, and keeps just the right to join a guest's
    /// namespaces. If it fails, guests are started without it.
    fn start_template(&self, plan: &Plan) -> io::Result<OwnedFd> {
        let (ours, theirs) = plan::pair()?;
        if sys::fork(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS)?.is_none() {
            let become_template = || {
                rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
                sys::ignore_signal(libc::SIGCHLD, false);
                view::build(plan, None)?;
                launch::template(self, plan, theirs)
            };
            become_template().ok();
            exit(1);
        }
        Ok(ours)
    }
}

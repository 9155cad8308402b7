//! The processes that confine guests. They are this executable, started again before its `main`.
//!
//! A pool has one nursery, which forks a warden for each guest. The warden builds the guest's view
//! of the files, starts it or has the Python template fork it, watches its limits, and kills it.
//! All of them have one thread.

mod filter;
mod kit;
mod launch;
mod new_files;
mod patrol;
mod rules;
mod transformer;
mod view;
mod warden;

use std::os::fd::OwnedFd;
use std::time::Duration;
use std::{fs, io};

use libc::{CLONE_NEWIPC, CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER, CLONE_NEWUTS};
use runtime_worker::before_main::{arguments, close_other_descriptors, exit};
use rustix::process::{Signal, WaitOptions, getegid, geteuid};
use rustix::stdio::stdin;

use crate::plan::{self, Greeting, Plan, Report, Setup};
use crate::{Confinement, sys};

/// A nursery's only argument.
pub(crate) const SWITCH: &str = concat!("--runpen-nursery-", env!("CARGO_PKG_VERSION"));

/// The first Landlock that lets files move between folders, and the first that scopes signals.
const LANDLOCK_WITH_NAMESPACES: i64 = 2;
const LANDLOCK_ALONE: i64 = 6;

/// What every warden inherits.
struct Nursery {
    confinement: Confinement,
    setup: Setup,
    /// The user and group that started it.
    owner: (u32, u32),
    filters: Vec<seccompiler::BpfProgram>,
    template: Option<OwnedFd>,
}

/// Becomes a nursery if the process was started for that, and otherwise returns.
pub(crate) extern "C" fn enter() {
    if matches!(&arguments()[..], [_, switch] if switch == SWITCH) {
        let greet = |greeting: Greeting| plan::send(stdin(), &greeting, &[]);
        match Nursery::start() {
            Ok(nursery) => greet(Ok(nursery.confinement)).and_then(|()| nursery.serve()).ok(),
            Err(error) => greet(Err(error.to_string())).ok(),
        };
        exit(0)
    }
}

impl Nursery {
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

    /// Forks a warden for each order, until the host is gone.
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
                    warden::run(&self, descriptors);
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

/// The strongest confinement that works here.
fn choose(setup: &Setup, owner: (u32, u32)) -> io::Result<Confinement> {
    let landlock = sys::landlock_version();
    if !setup.confined {
        return Ok(Confinement::Unconfined);
    }
    if setup.namespaces && landlock >= LANDLOCK_WITH_NAMESPACES {
        let root = (owner.0 == 0).then_some(Confinement::Root);
        let mut candidates = root.into_iter().chain([Confinement::UserNamespaces]);
        if let Some(found) = candidates.find(|&candidate| works(candidate, owner)) {
            return Ok(found);
        }
    }
    if landlock >= LANDLOCK_ALONE {
        return Ok(Confinement::Landlock);
    }
    Err(io::Error::other(format!(
        "this kernel cannot confine a host interpreter: that needs namespaces and Landlock \
         {LANDLOCK_WITH_NAMESPACES} (Linux 5.19), or Landlock {LANDLOCK_ALONE} (Linux 6.12), and it \
         has Landlock {landlock}. To run without confinement, use Settings::unconfined"
    )))
}

/// Tries what a warden will do. A container may allow a namespace and then refuse its mounts.
fn works(confinement: Confinement, owner: (u32, u32)) -> bool {
    let succeeds = |namespaces, attempt: &dyn Fn() -> bool| match sys::fork(namespaces) {
        Ok(None) => exit((!attempt()).into()),
        Ok(child) => matches!(
            rustix::process::waitpid(child, WaitOptions::empty()),
            Ok(Some((_, status))) if status.exit_status() == Some(0)
        ),
        Err(_) => false,
    };
    let as_warden = || map_guest_user(confinement, owner).is_ok() && view::probe().is_ok();
    succeeds(0, &|| {
        isolate(confinement, owner).is_ok()
            && succeeds(namespaces_of_guest(confinement), &as_warden)
    })
}

/// Enters the namespaces that a pool's guests share. The network one has no interface that is up.
fn isolate(confinement: Confinement, owner: (u32, u32)) -> io::Result<()> {
    match confinement {
        Confinement::Root => sys::unshare(CLONE_NEWNET),
        Confinement::UserNamespaces => {
            sys::unshare(CLONE_NEWUSER | CLONE_NEWNET)?;
            map_user((0, 0), owner)
        }
        Confinement::Landlock | Confinement::Unconfined => Ok(()),
    }
}

fn namespaces_of_guest(confinement: Confinement) -> libc::c_int {
    let each = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;
    match confinement {
        Confinement::Root => each,
        // The kernel counts a user's processes for each user namespace.
        Confinement::UserNamespaces => each | CLONE_NEWUSER,
        Confinement::Landlock | Confinement::Unconfined => 0,
    }
}

fn map_guest_user(confinement: Confinement, owner: (u32, u32)) -> io::Result<()> {
    if confinement == Confinement::UserNamespaces { map_user(owner, (0, 0)) } else { Ok(()) }
}

fn map_user(inside: (u32, u32), outside: (u32, u32)) -> io::Result<()> {
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{} {} 1", inside.0, outside.0))?;
    fs::write("/proc/self/gid_map", format!("{} {} 1", inside.1, outside.1))
}

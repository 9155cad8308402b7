//! Starting an interpreter, confined.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit};
use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::BpfProgram;

use super::guest_files;
use super::inherited::ForkServer;
use crate::plan::{self, GUEST_FILES, GuestKind, MAX_TASKS, Plan};
use crate::settings::Confinement;
use crate::sys;

/// Where the guest files are in a guest's own tree.
pub(super) const GUEST_FILES_FOLDER: &str = "/dev/runpen";
/// The number of the first of [`Sandbox::extra`], clear of those that scripts use.
const FIRST_EXTRA: RawFd = 100;
/// V8 maps stacks and code that it never touches. The limit monitor holds it to the real limit.
const NODE_SLACK_BYTES: u64 = 512 << 20;

/// A place made ready for a guest.
pub(super) struct Sandbox {
    pub(super) guest_files: PathBuf,
    pub(super) scratch: PathBuf,
    pub(super) cwd: PathBuf,
    pub(super) ruleset: Option<OwnedFd>,
    pub(super) streams: [OwnedFd; 3],
    /// The channel, the wakeup pipe, and for Node the transformer.
    pub(super) extra: Vec<OwnedFd>,
}

/// What a process gives up for good.
pub(super) struct Restrictions {
    limits: Vec<(Resource, u64)>,
    ruleset: Option<OwnedFd>,
    filters: Vec<BpfProgram>,
    kept: CapabilitySet,
}

impl Restrictions {
    pub(super) fn new(fork_server: &ForkServer, plan: &Plan, ruleset: Option<OwnedFd>) -> Self {
        let limits = limits(fork_server, plan);
        let filters = fork_server.filters.clone();
        Self { limits, ruleset, filters, kept: CapabilitySet::empty() }
    }

    pub(super) fn apply(&self) -> io::Result<()> {
        rustix::process::setsid()?;
        sys::clear_signal_mask();
        sys::ignore_signal(libc::SIGXFSZ, true);
        for &(resource, value) in &self.limits {
            rustix::process::setrlimit(
                resource,
                Rlimit { current: Some(value), maximum: Some(value) },
            )?;
        }
        if self.filters.is_empty() {
            return Ok(());
        }
        // With this, not even root gains a capability by `exec`.
        rustix::thread::set_no_new_privs(true)?;
        let kept = self.kept;
        let inheritable = CapabilitySet::empty();
        let sets = CapabilitySets { effective: kept, permitted: kept, inheritable };
        rustix::thread::set_capabilities(None, sets)?;
        self.ruleset.as_ref().map_or(Ok(()), |ruleset| sys::enter_landlock(ruleset.as_fd()))?;
        self.filters
            .iter()
            .try_for_each(|one| seccompiler::apply_filter(one))
            .map_err(io::Error::other)
    }
}

fn limits(fork_server: &ForkServer, plan: &Plan) -> Vec<(Resource, u64)> {
    let slack = if plan.kind == GuestKind::Node { NODE_SLACK_BYTES } else { 0 };
    // Without a user namespace the kernel counts all of the user's tasks.
    let others = match fork_server.confinement {
        Confinement::Landlock | Confinement::Unconfined => tasks_of_machine(),
        Confinement::Root | Confinement::UserNamespaces => 0,
    };
    let wanted = [
        (Resource::Core, 0),
        (Resource::Data, plan.memory.saturating_add(slack)),
        (Resource::Fsize, plan.disk_growth.max(plan.scratch_bytes).min(i64::MAX as u64)),
        (Resource::Nofile, plan.open_files.saturating_add(if slack > 0 { 32 } else { 3 })),
        (Resource::Nproc, MAX_TASKS + others),
    ];
    let most = |resource| rustix::process::getrlimit(resource).maximum.unwrap_or(u64::MAX);
    wanted.map(|(resource, value)| (resource, value.min(most(resource)))).into()
}

fn tasks_of_machine() -> u64 {
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let count = load.split(['/', ' ']).nth(4).and_then(|count| count.parse().ok());
    count.unwrap_or(4096)
}

fn command(plan: &Plan, guest_files: &Path, scratch: &Path) -> io::Result<Command> {
    guest_files::save(plan, guest_files)?;
    let mut command = Command::new(&plan.program);
    command.args(plan.args.iter().map(|arg| match arg.strip_prefix(GUEST_FILES) {
        Some(name) => guest_files.join(name).into(),
        None => OsString::from(arg),
    }));
    command.env_clear().env("HOME", scratch).env("TMPDIR", scratch).envs(&plan.env);
    if plan.kind == GuestKind::Shell {
        let path = plan.env.get("PATH").map_or("", String::as_str);
        command.env("PATH", format!("{path}:{}", guest_files.display()));
    }
    Ok(command)
}

/// Starts the interpreter as a child of this process.
pub(super) fn anew(fork_server: &ForkServer, plan: &Plan, sandbox: Sandbox) -> io::Result<Pid> {
    let mut command = command(plan, &sandbox.guest_files, &sandbox.scratch)?;
    let ([stdin, stdout, stderr], extra) = (sandbox.streams, sandbox.extra);
    command.current_dir(sandbox.cwd).stdin(stdin).stdout(stdout).stderr(stderr);
    let restrictions = Restrictions::new(fork_server, plan, sandbox.ruleset);
    sys::before_exec(&mut command, move || {
        extra.iter().zip(FIRST_EXTRA..).try_for_each(|(one, to)| sys::place(one.as_fd(), to))?;
        restrictions.apply()
    });
    let failed =
        |error| io::Error::other(format!("cannot run {}: {error}", plan.program.display()));
    Ok(Pid::from_child(&command.spawn().map_err(failed)?))
}

/// Becomes the Python template, which takes its orders from `socket`.
pub(super) fn template(fork_server: &ForkServer, plan: &Plan, socket: OwnedFd) -> io::Result<()> {
    let mut command = command(plan, GUEST_FILES_FOLDER.as_ref(), "/tmp".as_ref())?;
    command.current_dir("/tmp").stdin(socket.try_clone()?).stdout(socket.try_clone()?);
    let restrictions = Restrictions {
        limits: vec![(Resource::Core, 0)],
        kept: CapabilitySet::SYS_ADMIN | CapabilitySet::SYS_CHROOT,
        ..Restrictions::new(fork_server, plan, None)
    };
    sys::before_exec(command.stderr(socket), move || restrictions.apply());
    Err(command.exec())
}

/// Has the template fork into this process's namespaces. The result gives the fork's status.
pub(super) fn from_template(
    fork_server: &ForkServer,
    plan: &Plan,
    sandbox: &Sandbox,
) -> io::Result<OwnedFd> {
    let template = fork_server.template.as_ref().ok_or(io::ErrorKind::NotFound)?;
    let ruleset = sandbox.ruleset.as_ref().ok_or(io::ErrorKind::NotFound)?;
    let user = (fork_server.confinement == Confinement::UserNamespaces).then_some("user");
    let names = ["pid"].into_iter().chain(user).chain(["mnt", "ipc"]);
    let namespaces = names.map(|name| File::open(format!("/proc/self/ns/{name}")));
    let namespaces = namespaces.collect::<io::Result<Vec<_>>>()?;
    let (ours, theirs) = plan::pair()?;
    let descriptors = [&theirs, ruleset].into_iter().chain(&sandbox.streams).chain(&sandbox.extra);
    let descriptors: Vec<BorrowedFd> =
        descriptors.map(AsFd::as_fd).chain(namespaces.iter().map(AsFd::as_fd)).collect();
    let limits = limits(fork_server, plan)
        .into_iter()
        .map(|(kind, value)| format!("{}={value} ", kind as u32));
    plan::send(template, &limits.collect::<String>(), &descriptors)?;
    // With no copy of its end here, the template's death ends the wait for its answer.
    drop(theirs);
    plan::receive::<i32>(&ours)?.ok_or(io::ErrorKind::BrokenPipe)?;
    Ok(ours)
}

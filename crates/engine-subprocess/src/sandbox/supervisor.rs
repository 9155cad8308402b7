//! The process that stands over one guest. With namespaces it is the guest's init.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal, WaitOptions};

use super::inherited::ForkServer;
use super::launch::{self, Sandbox};
use super::limit_monitor::{self, LimitMonitor};
use super::{namespaces, rules, transformer, view};
use crate::folder::TempFolder;
use crate::plan::{self, Activity, GuestKind, MAX_TASKS, Plan, Report};
use crate::settings::Confinement;
use crate::sys;

/// How often a busy guest is checked against its limits, and how soon an idle one is paused.
const ROUND: Duration = Duration::from_millis(40);
const IDLE_ROUND: Duration = Duration::from_secs(2);
/// The kernel never reuses a process id below this.
const RESERVED_IDS: u64 = 300;

/// A guest's first process.
enum First {
    Child(Pid),
    /// The template's child, whose status comes through this socket.
    Forked(OwnedFd),
}

/// Runs a guest to its end. `descriptors` are the control socket, the plan, and the guest's own.
pub(super) fn run(fork_server: &ForkServer, descriptors: Vec<OwnedFd>) {
    let Ok([control, plan, stdin, stdout, stderr, channel, wakeup]) =
        <[_; 7]>::try_from(descriptors)
    else {
        return;
    };
    let mut folder = None;
    let guard = || {
        // The host notices a dead fork server by its socket, so no copy of that may stay open.
        rustix::stdio::dup2_stdin(rustix::stdio::stderr())?;
        sys::ignore_signal(libc::SIGCHLD, false);
        let (plan, children): (Plan, _) = (plan::unpack(plan)?, sys::watch_children()?);
        let mut sandbox = Sandbox {
            guest_files: launch::GUEST_FILES_FOLDER.into(),
            scratch: "/tmp".into(),
            cwd: plan.cwd.clone(),
            ruleset: None,
            streams: [stdin, stdout, stderr],
            extra: vec![channel, wakeup],
        };
        if fork_server.confinement.has_namespaces() {
            furnish_namespaces(fork_server, &plan, &control, &mut sandbox)?;
        } else {
            let folder = folder.insert(TempFolder::new(&fork_server.setup.temp)?);
            furnish_folder(fork_server, &plan, folder.path(), &mut sandbox)?;
        }
        if plan.lend_scratch {
            plan::send(&control, &Report::Scratch, &[File::open(&sandbox.scratch)?.as_fd()])?;
        }
        let limit_monitor =
            LimitMonitor::new(&plan, folder.is_some().then(|| sandbox.scratch.clone()));
        let first = start(fork_server, &plan, sandbox)?;
        plan::send(&control, &Report::Started, &[])?;
        watch(&control, &children, first, limit_monitor)
    };
    let report = guard().unwrap_or_else(|error| Some(Report::Refused(error.to_string())));
    limit_monitor::kill_all();
    drop(folder);
    report.map(|report| plan::send(&control, &report, &[]));
}

fn furnish_namespaces(
    fork_server: &ForkServer,
    plan: &Plan,
    control: &OwnedFd,
    sandbox: &mut Sandbox,
) -> io::Result<()> {
    namespaces::map_guest_user(fork_server.confinement, fork_server.owner)?;
    // RLIMIT_NPROC does not bind root. Before Linux 6.14 this setting is the whole machine's.
    if fork_server.owner.0 == 0 && std::process::id() == 1 && kernel_version() >= (6, 14) {
        fs::write("/proc/sys/kernel/pid_max", (MAX_TASKS + RESERVED_IDS).to_string()).ok();
    }
    view::build(plan, Some(control.as_fd()))?;
    if !plan.bridged {
        fs::create_dir_all(&plan.cwd)?;
    }
    sandbox.ruleset = Some(rules::inside_view(plan)?);
    Ok(())
}

fn furnish_folder(
    fork_server: &ForkServer,
    plan: &Plan,
    folder: &Path,
    sandbox: &mut Sandbox,
) -> io::Result<()> {
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    (sandbox.guest_files, sandbox.scratch) = (folder.join("runpen"), folder.join("tmp"));
    [&sandbox.guest_files, &sandbox.scratch].into_iter().try_for_each(fs::create_dir)?;
    let mounted = |entry: &plan::Entry| plan.cwd.starts_with(&entry.guest);
    if !plan.view.iter().any(mounted) {
        sandbox.cwd = PathBuf::clone(&sandbox.scratch);
    }
    if fork_server.confinement != Confinement::Unconfined {
        sandbox.ruleset = Some(rules::on_host(plan, &sandbox.guest_files, &sandbox.scratch)?);
    }
    Ok(())
}

fn kernel_version() -> (u32, u32) {
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let mut numbers = release.split(['.', '-']).map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

fn start(fork_server: &ForkServer, plan: &Plan, mut sandbox: Sandbox) -> io::Result<First> {
    if plan.warm
        && let Ok(status) = launch::from_template(fork_server, plan, &sandbox)
    {
        return Ok(First::Forked(status));
    }
    if plan.kind == GuestKind::Node {
        let ruleset = sandbox.ruleset.as_ref().map(OwnedFd::try_clone).transpose()?;
        sandbox.extra.push(transformer::start(launch::Restrictions::new(
            fork_server,
            plan,
            ruleset,
        ))?);
    }
    launch::anew(fork_server, plan, sandbox).map(First::Child)
}

/// Waits until the guest ends or passes a limit. `None` if the host has let go of it.
fn watch(
    control: &OwnedFd,
    children: &OwnedFd,
    first: First,
    mut limit_monitor: LimitMonitor,
) -> io::Result<Option<Report>> {
    let mut activity = Activity::Idle;
    let mut paused = false;
    let mut next_round = None::<Instant>;
    let status = match &first {
        First::Forked(status) => Some(status),
        First::Child(_) => None,
    };
    loop {
        let watched = [control, children].into_iter().chain(status);
        let mut watched: Vec<_> = watched.map(|one| PollFd::new(one, PollFlags::IN)).collect();
        let left = next_round.map(|at| at.saturating_duration_since(Instant::now()));
        let left = left.and_then(|left| left.try_into().ok());
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, left.as_ref()))?;
        let is_ready =
            |index: usize| watched.get(index).is_some_and(|one| !one.revents().is_empty());

        if is_ready(0) {
            let Some((now, _)) = plan::receive(control)? else { return Ok(None) };
            activity = now;
            if now == Activity::Busy && std::mem::take(&mut paused) {
                limit_monitor::signal_all(Signal::CONT);
                next_round = None;
            }
            if next_round.is_none() {
                limit_monitor.renew();
            }
            next_round.get_or_insert_with(|| Instant::now() + ROUND);
        }
        if is_ready(1) {
            rustix::io::read(children, &mut [0; 128])?;
            while let Ok(Some((child, status))) = rustix::process::wait(WaitOptions::NOHANG) {
                if matches!(first, First::Child(first) if first == child) {
                    return Ok(Some(Report::Ended(status.as_raw())));
                }
            }
        }
        if let Some(status) = status.filter(|_| is_ready(2)) {
            let status = plan::receive(status)?.map_or(libc::SIGKILL, |(status, _)| status);
            return Ok(Some(Report::Ended(status)));
        }
        if next_round.is_some_and(|at| Instant::now() >= at) {
            if let Some(report) = limit_monitor.check() {
                return Ok(Some(report));
            }
            // Between a session's calls no deadline runs, so its processes do not either.
            // A timer can wake them, so the rounds go on, slowly.
            paused = activity == Activity::Idle;
            if paused {
                limit_monitor::signal_all(Signal::STOP);
            }
            next_round = Some(Instant::now() + if paused { IDLE_ROUND } else { ROUND });
        }
    }
}

//! The process that stands over one guest. With namespaces it is the guest's init.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, Signal, WaitOptions};

use super::launch::{self, Cell};
use super::patrol::{self, Patrol};
use super::{Nursery, rules, transformer, view};
use crate::folder::TempFolder;
use crate::plan::{self, Activity, Kit, MOST_TASKS, Plan, Report};
use crate::{Confinement, sys};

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
pub(super) fn run(nursery: &Nursery, descriptors: Vec<OwnedFd>) {
    let Ok([control, plan, stdin, stdout, stderr, channel, bell]) = <[_; 7]>::try_from(descriptors)
    else {
        return;
    };
    let mut folder = None;
    let guard = || {
        // The host notices a dead nursery by its socket, so no copy of that may stay open.
        rustix::stdio::dup2_stdin(rustix::stdio::stderr())?;
        sys::ignore_signal(libc::SIGCHLD, false);
        let (plan, children): (Plan, _) = (plan::unpack(plan)?, sys::watch_children()?);
        let mut cell = Cell {
            kit: launch::KIT_FOLDER.into(),
            scratch: "/tmp".into(),
            cwd: plan.cwd.clone(),
            ruleset: None,
            streams: [stdin, stdout, stderr],
            extra: vec![channel, bell],
        };
        if nursery.confinement.has_namespaces() {
            furnish_namespaces(nursery, &plan, &control, &mut cell)?;
        } else {
            let folder = folder.insert(TempFolder::new(&nursery.setup.temp)?);
            furnish_folder(nursery, &plan, folder.path(), &mut cell)?;
        }
        if plan.lend_scratch {
            plan::send(&control, &Report::Scratch, &[File::open(&cell.scratch)?.as_fd()])?;
        }
        let patrol = Patrol::new(&plan, folder.is_some().then(|| cell.scratch.clone()));
        let first = start(nursery, &plan, cell)?;
        plan::send(&control, &Report::Started, &[])?;
        watch(&control, &children, first, patrol)
    };
    let report = guard().unwrap_or_else(|error| Some(Report::Refused(error.to_string())));
    patrol::kill_all();
    drop(folder);
    report.map(|report| plan::send(&control, &report, &[]));
}

fn furnish_namespaces(
    nursery: &Nursery,
    plan: &Plan,
    control: &OwnedFd,
    cell: &mut Cell,
) -> io::Result<()> {
    super::map_guest_user(nursery.confinement, nursery.owner)?;
    // RLIMIT_NPROC does not bind root. Before Linux 6.14 this setting is the whole machine's.
    if nursery.owner.0 == 0 && std::process::id() == 1 && kernel_version() >= (6, 14) {
        fs::write("/proc/sys/kernel/pid_max", (MOST_TASKS + RESERVED_IDS).to_string()).ok();
    }
    view::build(plan, Some(control.as_fd()))?;
    if !plan.bridged {
        fs::create_dir_all(&plan.cwd)?;
    }
    cell.ruleset = Some(rules::inside_view(plan)?);
    Ok(())
}

fn furnish_folder(
    nursery: &Nursery,
    plan: &Plan,
    folder: &Path,
    cell: &mut Cell,
) -> io::Result<()> {
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    (cell.kit, cell.scratch) = (folder.join("kit"), folder.join("tmp"));
    [&cell.kit, &cell.scratch].into_iter().try_for_each(fs::create_dir)?;
    let mounted = |entry: &plan::Entry| plan.cwd.starts_with(&entry.guest);
    if !plan.view.iter().any(mounted) {
        cell.cwd = PathBuf::clone(&cell.scratch);
    }
    if nursery.confinement != Confinement::Unconfined {
        cell.ruleset = Some(rules::on_host(plan, &cell.kit, &cell.scratch)?);
    }
    Ok(())
}

fn kernel_version() -> (u32, u32) {
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let mut numbers = release.split(['.', '-']).map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

fn start(nursery: &Nursery, plan: &Plan, mut cell: Cell) -> io::Result<First> {
    if plan.warm
        && let Ok(status) = launch::from_template(nursery, plan, &cell)
    {
        return Ok(First::Forked(status));
    }
    if plan.kit == Kit::Node {
        let ruleset = cell.ruleset.as_ref().map(OwnedFd::try_clone).transpose()?;
        cell.extra.push(transformer::start(launch::Bonds::new(nursery, plan, ruleset))?);
    }
    launch::anew(nursery, plan, cell).map(First::Child)
}

/// Waits until the guest ends or passes a limit. `None` if the host has let go of it.
fn watch(
    control: &OwnedFd,
    children: &OwnedFd,
    first: First,
    mut patrol: Patrol,
) -> io::Result<Option<Report>> {
    let (mut activity, mut paused, mut next_round) = (Activity::Idle, false, None::<Instant>);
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
                patrol::signal_all(Signal::CONT);
                next_round = None;
            }
            if next_round.is_none() {
                patrol.renew();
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
            if let Some(report) = patrol.check() {
                return Ok(Some(report));
            }
            // Between a session's calls no deadline runs, so its processes do not either.
            // A timer can wake them, so the rounds go on, slowly.
            paused = activity == Activity::Idle;
            if paused {
                patrol::signal_all(Signal::STOP);
            }
            next_round = Some(Instant::now() + if paused { IDLE_ROUND } else { ROUND });
        }
    }
}

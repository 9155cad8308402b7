//! One guest, from the host's side.

use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use runtime_core::engine::{Guest, Host, Job, Reply};
use runtime_core::{CancellationToken, Env, Limit, Result, Stream, async_trait};
use runtime_worker::helper::{Owner, fork_count};
use tokio::io::Interest;

use super::driver::{self, Link};
use super::error::failed;
use super::mirror::{Export, Mirror};
use super::streams::{OutputPipe, feed, when_ready};
use super::{fuse, shell};
use crate::frames::Inbox;
use crate::plan::{self, Activity, Entry, GuestKind, MAX_TASKS, Plan, Report};
use crate::settings::Confinement;

/// The longest wait for a supervisor to kill its guest.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);
/// How V8, C++ and bash say, as they die, that an allocation failed.
const OUT_OF_MEMORY_MESSAGES: &[&str] = &["out of memory", "bad_alloc", "alloc: cannot allocate"];

/// The host's ends of a guest's descriptors.
pub(super) struct Ends {
    pub(super) stdin: Option<OwnedFd>,
    pub(super) outputs: [Option<OwnedFd>; 2],
    pub(super) channel: OwnedFd,
    pub(super) wakeup: OwnedFd,
}

/// A confined interpreter and all that it has started. Dropping it kills them.
pub struct Process {
    kind: GuestKind,
    control: OwnedFd,
    stdin: Option<OwnedFd>,
    output_pipes: [OutputPipe; 2],
    link: Link,
    view: Vec<Entry>,
    mirror: Option<Mirror>,
    /// A tmpfs does. A plain folder is removed as the guest ends.
    scratch_outlives_guest: bool,
    /// Ends the FUSE server's wait for the bridge.
    dropped: CancellationToken,
    /// Whether the caller could tell if it ran on for a moment.
    is_noticeable: bool,
    owner: Owner,
    forks_at_start: u64,
}

runtime_core::opaque_debug!(Process);

impl Process {
    pub(super) fn new(plan: &Plan, confinement: Confinement, control: OwnedFd, ends: Ends) -> Self {
        let Ends { stdin, outputs: [stdout, stderr], channel, wakeup } = ends;
        let output_pipe = |pipe, stream| OutputPipe { pipe, stream, tail: Vec::new() };
        // A guest that waited may be in a folder that was replaced since, so it enters a mount anew.
        let holds = |entry: &Entry| entry.identity.is_some() && plan.cwd.starts_with(&entry.guest);
        let cwd = if plan.view.iter().any(holds) { Default::default() } else { plan.cwd.clone() };
        let inbox = Inbox::default();
        let env = Env::new();
        Self {
            kind: plan.kind,
            control,
            stdin,
            output_pipes: [
                output_pipe(stdout, Stream::Stdout),
                output_pipe(stderr, Stream::Stderr),
            ],
            link: Link { channel, wakeup, inbox, decoder: driver::Decoder::default(), cwd, env },
            view: plan.view.clone(),
            mirror: None,
            scratch_outlives_guest: confinement.has_namespaces(),
            dropped: CancellationToken::new(),
            is_noticeable: false,
            owner: Owner::current(),
            forks_at_start: fork_count(),
        }
    }

    /// Whether a guest that was started ahead of time can still be given a job.
    pub(super) fn is_usable(&self) -> bool {
        self.forks_at_start == fork_count() && !plan::is_closed(&self.control, Duration::ZERO)
    }

    /// Waits until the interpreter has been started, and serves its files if they are bridged.
    pub(super) async fn ready(mut self, host: &Host) -> Result<Self> {
        loop {
            match next_report(&self.control).await {
                Some((Report::Started, _)) => return Ok(self),
                Some((Report::Scratch, Some(folder))) => {
                    self.mirror = Mirror::new(folder, &self.view, host)
                }
                Some((Report::Fuse, Some(device))) => {
                    let files = host.files().clone();
                    let dropped = self.dropped.clone();
                    fuse::serve(device, files, self.view.clone(), dropped).map_err(failed)?;
                }
                Some((Report::Refused(reason), _)) => return Err(failed(reason)),
                _ => return Err(failed("the process that confines the guest died")),
            }
        }
    }

    fn conclude(&mut self, report: Option<Report>, host: &Host) -> Reply {
        let stop = |reason: &dyn std::fmt::Display| {
            host.output().push(Stream::Stderr, format!("runpen: {reason}\n").as_bytes()).ok();
            Reply::Terminated(1)
        };
        match report {
            Some(Report::Ended(status)) => self.ended(ExitStatus::from_raw(status)),
            Some(Report::OverMemory) => Reply::OutOfMemory,
            Some(Report::OverDisk) => stop(&Limit::DiskGrowth(host.limits().disk_growth)),
            Some(Report::OverFiles) => stop(&Limit::FilesCreated(host.limits().files_created)),
            Some(Report::OverScratch) => stop(&Limit::HeldBytes(host.limits().held_bytes)),
            Some(Report::OverTasks) => {
                stop(&format_args!("the limit on processes and threads is {MAX_TASKS}"))
            }
            _ => Reply::Crashed("the process that confines the guest died".into()),
        }
    }

    fn ended(&self, status: ExitStatus) -> Reply {
        let tail = String::from_utf8_lossy(&self.output_pipes[1].tail);
        let has_died =
            status.signal().is_some() || self.kind == GuestKind::Shell && status.code() == Some(2);
        match (status.code(), status.signal()) {
            _ if has_died && OUT_OF_MEMORY_MESSAGES.iter().any(|words| tail.contains(words)) => {
                Reply::OutOfMemory
            }
            (Some(code), _) => Reply::Terminated(code),
            (_, Some(signal @ (libc::SIGHUP | libc::SIGINT | libc::SIGPIPE | libc::SIGTERM))) => {
                Reply::Terminated(128 + signal)
            }
            _ => Reply::Crashed(format!("it died of {status}")),
        }
    }

    /// Gives the bridge the files of this guest's scratch that a later call or the caller may want.
    async fn export(&mut self, host: &Host, is_session: bool, has_ended: bool) {
        let which = match (is_session, host.collects()) {
            (true, _) if has_ended && !self.scratch_outlives_guest => Export::WithoutRemovals,
            (true, _) => Export::All,
            (false, Some((collect, _))) => Export::Only(collect.extensions),
            (false, None) => return,
        };
        if let Some(mirror) = &mut self.mirror {
            Box::pin(mirror.export(host, which)).await;
        }
    }
}

async fn next_report(control: &OwnedFd) -> Option<(Report, Option<OwnedFd>)> {
    let received = when_ready(control.as_fd(), Interest::READABLE, || plan::receive(control)).await;
    received.ok()?.map(|(report, mut descriptors)| (report, descriptors.pop()))
}

#[async_trait]
impl Guest for Process {
    async fn execute(&mut self, job: Job, host: &Arc<Host>) -> Reply {
        if !self.owner.is_current() {
            return Reply::Crashed(Owner::INHERITED.into());
        }
        let is_session = matches!(&job, Job::Eval(eval) if eval.session);
        let is_console = self.kind == GuestKind::Shell && !matches!(job, Job::Run(_));
        self.is_noticeable = true;
        if is_session && let Some(mirror) = &mut self.mirror {
            Box::pin(mirror.import(host)).await;
        }
        plan::send(&self.control, &Activity::Busy, &[]).ok();
        // A session's pipe is closed unfilled, since it could serve only the first call.
        let input = if is_console { None } else { self.stdin.take().filter(|_| !is_session) };
        let Self { kind, control, stdin, output_pipes: [stdout, stderr], link, .. } = self;
        stderr.tail.clear();
        let ended = CancellationToken::new();
        let talk = async {
            let _ends_the_pumps = ended.drop_guard_ref();
            let converse = async {
                let reply = match kind {
                    GuestKind::Shell => shell::converse(link, stdin, job, host).await,
                    GuestKind::Python | GuestKind::Node => driver::converse(link, job, host).await,
                };
                match reply {
                    Some(reply) => reply,
                    // It has closed its channel, so the supervisor will tell how it ends.
                    None => std::future::pending().await,
                }
            };
            let feed = async {
                feed(input, host).await;
                std::future::pending().await
            };
            tokio::select! {
                biased;
                reply = converse => Ok(reply),
                report = next_report(control) => Err(report.map(|(report, _)| report)),
                never = feed => never,
            }
        };
        let stdout = stdout.pump(host, &ended, is_session);
        let stderr = stderr.pump(host, &ended, is_session);
        let (talked, (), ()) = tokio::join!(talk, stdout, stderr);
        let has_ended = talked.is_err();
        let reply = match talked {
            Ok(reply) => reply,
            Err(report) => {
                let may_have_replied = self.kind != GuestKind::Shell && !is_session;
                let last = match may_have_replied {
                    true => driver::last_reply(&mut self.link, host).await,
                    false => None,
                };
                last.unwrap_or_else(|| self.conclude(report, host))
            }
        };
        if is_session {
            plan::send(&self.control, &Activity::Idle, &[]).ok();
        }
        self.is_noticeable = self.view.iter().any(|entry| entry.kind.is_writable());
        self.export(host, is_session, has_ended).await;
        reply
    }

    fn salvage(&mut self, host: &Host) {
        if self.owner.is_current() {
            self.output_pipes.iter_mut().for_each(|pipe| pipe.drain(host));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.owner.is_current() {
            return;
        }
        self.dropped.cancel();
        rustix::net::shutdown(&self.control, rustix::net::Shutdown::Write).ok();
        if self.is_noticeable {
            plan::is_closed(&self.control, KILL_TIMEOUT);
        }
    }
}

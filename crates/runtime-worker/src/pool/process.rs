//! A worker as a process: signalling, limiting and reaping it, and why it died.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use parking_lot::Mutex;
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};

use crate::channel::WAKE;
use crate::helper::Owner;
use crate::sys::shared::Shared;

const MAX_CRASH_OUTPUT_BYTES: usize = 1024;

/// A worker that has been ordered. It is a child of the reaper's thread once it is forked.
pub(super) struct Process {
    pub(super) shared: Arc<Shared>,
    /// Non-blocking. It hangs up when the worker dies, or if none is ever forked.
    pub(super) socket: Arc<UnixStream>,
    /// Held while the id is used, so that it is never used after it is free again.
    life: Mutex<Life>,
    pub(super) owner: Owner,
}

#[derive(Clone, Copy)]
enum Life {
    Ordered,
    Forked(Pid),
    /// With the signal that ended it, or else its exit code, if known.
    Reaped(Option<i32>, Option<i32>),
}

impl Process {
    pub(super) fn new(shared: Shared, socket: UnixStream) -> Self {
        let life = Mutex::new(Life::Ordered);
        Self { shared: Arc::new(shared), socket: Arc::new(socket), life, owner: Owner::current() }
    }

    /// The id is read from shared memory once, and before the worker can have run a guest's code:
    /// no job is sent until [`Self::limit_memory`] has found it.
    fn pid(&self, life: &mut Life) -> Option<Pid> {
        if let Life::Ordered = life {
            *life = Life::Forked(Pid::from_raw(self.shared.header().pid.load(Acquire).max(0))?);
        }
        let Life::Forked(pid) = *life else { return None };
        // A host that ignores SIGCHLD or waits for any child has the id freed behind our back.
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        rustix::process::waitid(WaitId::Pid(pid), peek).is_ok().then_some(pid)
    }

    pub(super) fn signal(&self, signal: Signal) {
        if !self.owner.is_current() {
            return;
        }
        let life = &mut *self.life.lock();
        if let Some(pid) = self.pid(life) {
            rustix::process::kill_process(pid, signal).ok();
        } else if let Life::Ordered = life {
            // It will read the end of its input and exit.
            self.socket.shutdown(std::net::Shutdown::Write).ok();
        }
    }

    /// Limits the address space, which covers every allocator. The worker cannot change it.
    pub(super) fn limit_memory(&self, bytes: u64) -> io::Result<()> {
        let life = &mut *self.life.lock();
        let pid = self.pid(life).ok_or(rustix::io::Errno::SRCH)?;
        let maximum = rustix::process::getrlimit(Resource::As).maximum;
        let limit = Rlimit { current: Some(bytes.min(maximum.unwrap_or(u64::MAX))), maximum };
        rustix::process::prlimit(Some(pid), Resource::As, limit)?;
        Ok(())
    }

    pub(super) fn is_alive(&self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let Life::Forked(pid) = *self.life.lock() else { return false };
        matches!(rustix::process::waitid(WaitId::Pid(pid), peek), Ok(None))
    }

    pub(super) fn footprint(&self) -> Option<Footprint> {
        let life = &mut *self.life.lock();
        Footprint::of(self.pid(life)?.as_raw_pid()).ok()
    }

    /// Kills the worker if it lives, waits for it, and says how it ended.
    pub(super) fn reap(&self) -> String {
        let life = &mut *self.life.lock();
        if let Some(pid) = self.pid(life) {
            rustix::process::kill_process(pid, Signal::KILL).ok();
            let wait = || rustix::process::waitid(WaitId::Pid(pid), WaitIdOptions::EXITED);
            let status = rustix::io::retry_on_intr(wait).ok().flatten();
            *life = Life::Reaped(
                status.and_then(|status| status.terminating_signal()),
                status.and_then(|status| status.exit_status()),
            );
        }
        match *life {
            Life::Reaped(Some(signal), _) => format!("its worker was killed by signal {signal}"),
            Life::Reaped(_, Some(code @ 129..)) => {
                format!("its worker died of signal {}", code - 128)
            }
            Life::Reaped(_, Some(code)) => format!("its worker exited with code {code}"),
            Life::Ordered => "its template died".into(),
            _ => "its worker died".into(),
        }
    }
}

/// A process's memory in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub(crate) mapped: u64,
    /// Not counting files, such as the executable.
    pub(crate) resident: u64,
}

impl Footprint {
    pub(crate) fn of(process: impl std::fmt::Display) -> io::Result<Self> {
        let text = std::fs::read_to_string(format!("/proc/{process}/statm"))?;
        let page = rustix::param::page_size() as u64;
        let sizes: Vec<u64> = text.split(' ').map_while(|pages| pages.parse().ok()).collect();
        let [mapped, resident, files, ..] = sizes[..] else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        Ok(Self { mapped: mapped * page, resident: resident.saturating_sub(files) * page })
    }
}

/// The start of what a process wrote to its own standard streams, such as a panic's message.
#[derive(Default)]
pub(super) struct CrashOutput(Vec<u8>);

impl CrashOutput {
    pub(super) fn add(&mut self, bytes: &[u8]) {
        let room = MAX_CRASH_OUTPUT_BYTES - self.0.len();
        self.0.extend(bytes.iter().filter(|byte| **byte != WAKE).take(room));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.0.len() == MAX_CRASH_OUTPUT_BYTES
    }

    /// Whether Rust's handler of failed allocations spoke, or a collection could not even ask.
    pub(super) fn reports_out_of_memory(&self) -> bool {
        let text = String::from_utf8_lossy(&self.0);
        text.contains("memory allocation of ") || text.contains("capacity overflow")
    }

    /// One line, fit for a terminal.
    pub(super) fn summary(&self) -> Option<String> {
        let text = String::from_utf8_lossy(&self.0).replace(char::is_control, " ");
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

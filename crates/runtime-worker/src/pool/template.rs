//! The host's handle on a template.

use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use super::process::LastWords;
use crate::channel::WAKE;
use crate::worker::template::{SWITCH, VERSION};

/// A template that is silent for this long is given up.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often a template may be killed from outside while it boots.
const BOOTS: usize = 3;

/// How to start a template.
#[derive(Clone)]
pub(super) struct Recipe {
    pub(super) engine: &'static str,
    /// `None` if the current executable will not do and no other was named.
    pub(super) program: Option<PathBuf>,
}

/// A booted template. Dropping it kills and reaps it, and leaves its workers alone.
pub(super) struct Template {
    child: Child,
    pub(super) socket: UnixStream,
}

impl Template {
    /// Starts one as a child of this thread, and waits until it has booted.
    pub(super) fn boot(recipe: &Recipe) -> Result<Self, String> {
        let program = recipe.program.as_deref().ok_or(
            "it was loaded as a library, so its pool needs a worker program (`with_program`)",
        )?;
        let failed = |why| format!("the worker program {} did not start: {why}", program.display());
        let mut words = LastWords::default();
        for _ in 0..BOOTS {
            let mut template =
                Self::spawn(program, recipe.engine).map_err(|e| failed(e.to_string()))?;
            match template.await_boot(&mut words) {
                Ok(true) => return Ok(template),
                Ok(false) if words.is_empty() => {}
                Ok(false) => break,
                Err(error) => return Err(failed(format!("it did not answer: {error}"))),
            }
        }
        let silent = || format!("it ended without serving the {} engine", recipe.engine);
        Err(failed(words.summary().unwrap_or_else(silent)))
    }

    fn spawn(program: &Path, engine: &str) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let stream = || theirs.try_clone().map(OwnedFd::from);
        let program = if program.parent() == Some("".as_ref()) {
            program.into()
        } else {
            std::path::absolute(program)?
        };
        let child = Command::new(program)
            .arg0("runpen-worker")
            .args([SWITCH, engine, VERSION, &std::process::id().to_string()])
            .env_clear()
            .current_dir("/")
            // A terminal's Ctrl-C is the host's to handle.
            .process_group(0)
            .stdin(stream()?)
            .stdout(stream()?)
            .stderr(stream()?)
            .spawn()?;
        Ok(Self { child, socket })
    }

    /// False if it ended, or talks on like a program that is no template.
    fn await_boot(&mut self, words: &mut LastWords) -> io::Result<bool> {
        let mut buffer = [0; 512];
        while !words.is_full() {
            match self.socket.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) if buffer[count - 1] == WAKE => return Ok(true),
                Ok(count) => words.add(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    /// Asks for a worker on this memory and socket. It answers for itself.
    pub(super) fn order(&self, descriptors: [BorrowedFd; 2]) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&descriptors));
        let (socket, data) = (self.socket.as_fd(), [IoSlice::new(&[WAKE])]);
        rustix::io::retry_on_intr(|| {
            rustix::net::sendmsg(socket, &data, &mut attached, SendFlags::NOSIGNAL)
        })?;
        Ok(())
    }
}

impl Drop for Template {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

//! The host's handle on a template.

use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use super::process::CrashOutput;
use crate::channel::WAKE;
use crate::wire::role;

/// A template that is silent for this long is given up.
const TIMEOUT: Duration = Duration::from_secs(30);
/// How often a template may be killed from outside while it boots.
const BOOTS: usize = 3;

/// How to start a template.
#[derive(Clone)]
pub(super) struct Recipe {
    pub(super) engine: &'static str,
    pub(super) constructor: extern "C" fn(),
    /// The pool's own choice of executable.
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
        let command = role(recipe.engine).command(recipe.constructor, recipe.program.as_deref());
        let mut command = command.map_err(|error| error.to_string())?;
        let program = PathBuf::from(command.get_program());
        let failed = |why| format!("the helper program {} did not start: {why}", program.display());
        let mut words = CrashOutput::default();
        for _ in 0..BOOTS {
            let mut template = Self::spawn(&mut command).map_err(|e| failed(e.to_string()))?;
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

    fn spawn(command: &mut Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        socket.set_write_timeout(Some(TIMEOUT))?;
        let stream = || theirs.try_clone().map(OwnedFd::from);
        command.stdin(stream()?).stdout(stream()?).stderr(stream()?);
        // A terminal's Ctrl-C is the host's to handle.
        let child = command.process_group(0).spawn();
        // While the command holds the template's end of the socket, its death goes unnoticed.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let child = child?;
        Ok(Self { child, socket })
    }

    /// False if it ended, or talks on like a program that is no template.
    fn await_boot(&mut self, words: &mut CrashOutput) -> io::Result<bool> {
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
        let socket = self.socket.as_fd();
        let data = [IoSlice::new(&[WAKE])];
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

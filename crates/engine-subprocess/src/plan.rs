//! What the host and the processes that confine a guest tell each other.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use runtime_core::Env;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::settings::Confinement;

/// Stands for the folder of guest files at the start of an argument. No real one holds a NUL.
pub(crate) const GUEST_FILES: &str = "\0kit";
/// Processes and threads of one guest.
pub(crate) const MAX_TASKS: u64 = 512;

/// How a fork server is to confine its guests.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) namespaces: bool,
    pub(crate) confined: bool,
    /// Where scratch folders go when there is no mount namespace.
    pub(crate) temp: PathBuf,
    pub(crate) template: Option<Plan>,
}

/// One guest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) kind: GuestKind,
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) env: Env,
    /// Saved as `main` among the guest files.
    pub(crate) script: Option<Vec<u8>>,
    /// Whether a fork of the template will do.
    pub(crate) warm: bool,
    /// Parents come before what is below them.
    pub(crate) view: Vec<Entry>,
    /// Whether all that is not in `view` is served by the host, over FUSE.
    pub(crate) bridged: bool,
    pub(crate) cwd: PathBuf,
    /// Whether the host wants a descriptor of `/tmp`.
    pub(crate) lend_scratch: bool,
    pub(crate) memory: u64,
    pub(crate) scratch_bytes: u64,
    pub(crate) disk_growth: u64,
    pub(crate) files_created: u64,
    pub(crate) open_files: u64,
}

/// The guest-side files of a language.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum GuestKind {
    Python,
    Node,
    Shell,
}

/// A part of the host that a guest sees.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) guest: PathBuf,
    /// The host's path, or a link's target.
    pub(crate) source: PathBuf,
    pub(crate) kind: Kind,
    /// The device and inode of a workspace's folder, so that no other can take its place.
    pub(crate) identity: Option<(u64, u64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Link,
    File,
    Folder,
    WritableFolder,
    /// Writable, and thrown away afterwards, so it may hold links and pipes.
    OwnFolder,
}

impl Kind {
    pub(crate) fn is_writable(self) -> bool {
        matches!(self, Self::WritableFolder | Self::OwnFolder)
    }
}

/// A fork server's first message.
pub(crate) type Greeting = Result<Confinement, String>;

/// From the host to a supervisor. Closing the socket kills the guest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Activity {
    Busy,
    Idle,
}

/// From a supervisor to the host.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Report {
    /// With a mounted `/dev/fuse`.
    Fuse,
    /// With the guest's `/tmp`.
    Scratch,
    Started,
    /// The guest could not be started.
    Refused(String),
    /// The guest's first process ended, with this status of `wait`.
    Ended(i32),
    OverMemory,
    OverTasks,
    OverDisk,
    OverFiles,
    OverScratch,
}

const MAX_DESCRIPTORS: usize = 12;
const MESSAGE_BYTES: usize = 8192;

/// Two ends of a socket that keeps messages apart.
pub(crate) fn pair() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?)
}

pub(crate) fn send(
    socket: impl AsFd,
    message: &impl Serialize,
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut attached = net::SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        attached.push(net::SendAncillaryMessage::ScmRights(descriptors));
    }
    let text = serde_json::to_vec(message)?;
    let send = || net::sendmsg(&socket, &[IoSlice::new(&text)], &mut attached, SendFlags::NOSIGNAL);
    Ok(rustix::io::retry_on_intr(send).map(drop)?)
}

/// The next message, or `None` once the other end is closed.
pub(crate) fn receive<T: DeserializeOwned>(
    socket: impl AsFd,
) -> io::Result<Option<(T, Vec<OwnedFd>)>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut attached = net::RecvAncillaryBuffer::new(&mut space);
    let mut text = [0; MESSAGE_BYTES];
    let length = loop {
        let parts = &mut [IoSliceMut::new(&mut text)];
        match net::recvmsg(&socket, parts, &mut attached, RecvFlags::CMSG_CLOEXEC) {
            // A reset only says that the other end left a message unread. Its own still follow.
            Err(rustix::io::Errno::INTR | rustix::io::Errno::CONNRESET) => {}
            received => break received?.bytes,
        }
    };
    let descriptors = match attached.drain().next() {
        Some(net::RecvAncillaryMessage::ScmRights(descriptors)) => descriptors.collect(),
        _ => Vec::new(),
    };
    (length > 0).then(|| Ok((serde_json::from_slice(&text[..length])?, descriptors))).transpose()
}

/// A file in memory that holds `message`, which may be of any size.
pub(crate) fn pack(message: &impl Serialize) -> io::Result<OwnedFd> {
    let file = rustix::fs::memfd_create("plan", rustix::fs::MemfdFlags::CLOEXEC)?;
    let file = std::fs::File::from(file);
    std::os::unix::fs::FileExt::write_all_at(&file, &serde_json::to_vec(message)?, 0)?;
    Ok(file.into())
}

pub(crate) fn unpack<T: DeserializeOwned>(file: OwnedFd) -> io::Result<T> {
    Ok(serde_json::from_str(&io::read_to_string(std::fs::File::from(file))?)?)
}

/// Whether the other end of `socket` is closed, after waiting for that at most `timeout`.
pub(crate) fn is_closed(socket: &OwnedFd, timeout: std::time::Duration) -> bool {
    let watched = &mut [rustix::event::PollFd::new(socket, rustix::event::PollFlags::RDHUP)];
    let timeout = timeout.try_into().unwrap_or_default();
    rustix::io::retry_on_intr(|| rustix::event::poll(watched, Some(&timeout))) != Ok(0)
}

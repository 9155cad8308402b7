//! The bridge as a file system, for what no bind mount can show. One thread serves one guest.

mod locks;
mod nodes;
mod tree;
mod waiting;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fuser::*;
use locks::{Asker, Lock};
use nodes::Nodes;
use parking_lot::Mutex;
use runtime_core::CancellationToken;
use runtime_core::fs::{
    Attributes, Errno, FileKind, Files, FsResult, Handle, LockKind, Metadata, OpenOptions,
};
use tree::Tree;
use waiting::{SharedLocks, Waiting};

use crate::plan::Entry;

/// How long the kernel may remember what never changes. It remembers nothing else.
const FOREVER: Duration = Duration::from_secs(1 << 30);
/// Folders open at once, each of which holds its listing.
const MAX_LISTINGS: usize = 256;

type Listing = Vec<(OsString, FileKind)>;

/// Serves `device` until the guest's mounts are gone.
pub(super) fn serve(
    device: OwnedFd,
    files: Arc<Files>,
    system: Vec<Entry>,
    dropped: CancellationToken,
) -> io::Result<()> {
    // fuser takes a buffer of over 16 MiB for each session, and uses little of it.
    crate::sys::map_large_blocks();
    // The kernel has applied the guest's own.
    files.set_umask(0);
    let tree = Tree::new(files, system, dropped);
    let server = Server {
        tree,
        nodes: Mutex::new(Nodes::new()),
        listings: Mutex::default(),
        locks: SharedLocks::default(),
        waiting: Waiting::default(),
    };
    let run = || Session::from_fd(server, device, SessionACL::All, Config::default())?.run();
    std::thread::Builder::new().name("runpen-fuse".into()).spawn(run).map(drop)
}

struct Server {
    tree: Tree,
    nodes: Mutex<Nodes>,
    listings: Mutex<(u64, HashMap<u64, Listing>)>,
    locks: SharedLocks,
    waiting: Waiting,
}

/// Answers with `$answer` if `$work` succeeds, and otherwise with its errno.
macro_rules! answer {
    ($reply:ident, $work:expr, $value:pat => $answer:expr) => {{
        let result: FsResult<_> = $work;
        match result {
            Ok($value) => $answer,
            Err(errno) => $reply.error(fuser::Errno::from(std::io::Error::from(errno))),
        }
    }};
}

fn file_type(kind: FileKind) -> FileType {
    match kind {
        FileKind::File => FileType::RegularFile,
        FileKind::Dir => FileType::Directory,
        FileKind::Symlink => FileType::Symlink,
        FileKind::Other => FileType::CharDevice,
    }
}

fn attributes(ino: INodeNo, found: Metadata) -> FileAttr {
    FileAttr {
        ino,
        size: found.size,
        blocks: found.size.div_ceil(512),
        atime: found.accessed,
        mtime: found.modified,
        ctime: found.changed,
        crtime: found.changed,
        kind: file_type(found.kind),
        perm: (found.mode & 0o1777) as u16,
        nlink: 1,
        uid: rustix::process::geteuid().as_raw(),
        gid: rustix::process::getegid().as_raw(),
        rdev: 0,
        blksize: 64 << 10,
        flags: 0,
    }
}

fn handle(file: FileHandle) -> Handle {
    Handle(file.0 as u32)
}

fn lock_kind(kind: LockType) -> LockKind {
    match kind {
        LockType::Read => LockKind::Shared,
        LockType::Write => LockKind::Exclusive,
        LockType::Unlock => LockKind::Unlocked,
    }
}

impl Server {
    fn asker(&self, node: INodeNo, file: FileHandle, owner: LockOwner) -> Asker {
        Asker { node, owner, file: handle(file), path: self.path(node).ok() }
    }

    fn lock(&self, request: &Request, asker: Asker, lock: Lock, waits: bool, reply: ReplyEmpty) {
        let (tree, locks) = (&self.tree, self.locks.clone());
        let set =
            tree.wait(async { locks.lock().await.set(&tree.files, &asker, lock.clone()).await });
        answer!(reply, set, is_set => match (is_set, waits) {
            (true, _) => reply.ok(),
            (false, true) => self.waiting.start(tree, locks, request.request_id(), asker, lock, reply),
            (false, false) => reply.error(fuser::Errno::EAGAIN),
        });
    }

    fn path(&self, node: INodeNo) -> FsResult<PathBuf> {
        self.nodes.lock().path(node)
    }

    /// The path of an entry that may be changed.
    fn child(&self, parent: INodeNo, name: &OsStr) -> FsResult<PathBuf> {
        Some(self.path(parent)?.join(name))
            .filter(|path| !self.tree.is_fixed(path))
            .ok_or(Errno::EBUSY)
    }

    fn enter(&self, path: PathBuf, found: Metadata) -> (Duration, FileAttr) {
        let lifetime = if self.tree.is_fixed(&path) { FOREVER } else { Duration::ZERO };
        (lifetime, attributes(self.nodes.lock().look_up(path, file_type(found.kind)), found))
    }

    fn found(&self, path: FsResult<PathBuf>, reply: ReplyEntry) {
        let entry =
            path.and_then(|path| self.tree.stat(&path).map(|found| self.enter(path, found)));
        answer!(reply, entry, (lifetime, found) => reply.entry(&lifetime, &found, Generation(0)));
    }

    fn describe(&self, node: INodeNo, file: Option<FileHandle>) -> FsResult<FileAttr> {
        let orphan = self.nodes.lock().orphan(node);
        let found = match file.map(handle).or(orphan) {
            Some(file) => self.tree.wait(self.tree.files.fstat(file)),
            None => self.tree.stat(&self.path(node)?),
        };
        found.map(|found| attributes(node, found))
    }

    fn change(&self, node: INodeNo, changes: SetAttr, file: Option<FileHandle>) -> FsResult<()> {
        let (tree, files, orphan) = (&self.tree, &self.tree.files, self.nodes.lock().orphan(node));
        let file = file.map(handle).or(orphan);
        match (changes.size, file) {
            (Some(size), Some(file)) => return tree.wait(files.set_len(file, size)),
            (Some(size), None) => {
                let options = OpenOptions { create: false, truncate: false, ..OpenOptions::WRITE };
                let file = tree.wait(files.open(self.path(node)?, options))?;
                return tree.wait(files.set_len(file, size)).and(files.close(file));
            }
            (None, _) => {}
        }
        let time = |time| match time {
            TimeOrNow::SpecificTime(time) => time,
            TimeOrNow::Now => SystemTime::now(),
        };
        let wanted = Attributes {
            mode: changes.mode.map(|mode| mode.bits().into()),
            accessed: changes.atime.map(time),
            modified: changes.mtime.map(time),
        };
        match file {
            _ if wanted == Attributes::default() => Ok(()),
            Some(file) => tree.wait(files.set_file_attributes(file, wanted)),
            None => tree.wait(files.set_attributes(self.path(node)?, wanted, false)),
        }
    }

    fn open_file(&self, path: &Path, flags: OpenFlags, mode: u32) -> FsResult<Handle> {
        let has = |flag| flags.0 & flag != 0;
        let options = OpenOptions {
            read: flags.0 & libc::O_ACCMODE != libc::O_WRONLY,
            write: has(libc::O_ACCMODE),
            append: has(libc::O_APPEND),
            create: has(libc::O_CREAT),
            exclusive: has(libc::O_EXCL),
            truncate: has(libc::O_TRUNC),
            directory: false,
            no_follow: true,
            mode,
        };
        self.tree.wait(self.tree.files.open(path, options))
    }

    fn hold(&self, node: INodeNo, file: Handle) -> FileHandle {
        self.nodes.lock().handles(node).into_iter().for_each(|handles| handles.push(file));
        FileHandle(file.0.into())
    }

    fn remove(&self, path: FsResult<PathBuf>, is_folder: bool, reply: ReplyEmpty) {
        let (tree, files) = (&self.tree, &self.tree.files);
        let removed = path.and_then(|path| {
            let done = if is_folder {
                tree.wait(files.remove_dir(&path))
            } else {
                tree.wait(files.remove_file(&path))
            };
            done.map(|()| self.nodes.lock().remove(&path))
        });
        answer!(reply, removed, () => reply.ok());
    }
}

impl Filesystem for Server {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let wanted = InitFlags::FUSE_ATOMIC_O_TRUNC
            | InitFlags::FUSE_AUTO_INVAL_DATA
            | InitFlags::FUSE_POSIX_LOCKS
            | InitFlags::FUSE_FLOCK_LOCKS;
        config.add_capabilities(wanted).map_err(|_| io::ErrorKind::Unsupported.into())
    }

    fn interrupt(&self, _: &Request, request: RequestId) -> Result<(), fuser::Errno> {
        self.waiting.interrupt(request);
        Ok(())
    }

    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.found(self.path(parent).map(|folder| folder.join(name)), reply);
    }

    fn forget(&self, _: &Request, node: INodeNo, lookups: u64) {
        self.nodes.lock().forget(node, lookups);
    }

    fn getattr(&self, _: &Request, node: INodeNo, file: Option<FileHandle>, reply: ReplyAttr) {
        answer!(reply, self.describe(node, file), found => reply.attr(&Duration::ZERO, &found));
    }

    fn setattr(
        &self,
        _: &Request,
        node: INodeNo,
        changes: SetAttr,
        file: Option<FileHandle>,
        _: bool,
        reply: ReplyAttr,
    ) {
        let changed = self.change(node, changes, file).and_then(|()| self.describe(node, file));
        answer!(reply, changed, found => reply.attr(&Duration::ZERO, &found));
    }

    fn access(&self, _: &Request, node: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        let check = |path| self.tree.wait(self.tree.files.access(path, true));
        let allowed =
            if mask.contains(AccessFlags::W_OK) { self.path(node).and_then(check) } else { Ok(()) };
        answer!(reply, allowed, () => reply.ok());
    }

    fn readlink(&self, _: &Request, node: INodeNo, reply: ReplyData) {
        let target = self.path(node).and_then(|path| self.tree.read_link(&path));
        answer!(reply, target, target => reply.data(target.as_os_str().as_bytes()));
    }

    fn mkdir(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: Mode,
        _: Mode,
        _: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let make = |path| {
            self.tree.wait(self.tree.files.create_dir(&path, mode.bits().into())).map(|()| path)
        };
        self.found(self.child(parent, name).and_then(make), reply);
    }

    fn symlink(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        target: &Path,
        _: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let make = |path| self.tree.wait(self.tree.files.symlink(target, &path)).map(|()| path);
        self.found(self.child(parent, name).and_then(make), reply);
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.remove(self.child(parent, name), false, reply);
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.remove(self.child(parent, name), true, reply);
    }

    fn rename(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        let rename = || {
            // Programs fall back on a plain rename.
            flags.is_empty().then_some(()).ok_or(Errno::EINVAL)?;
            let (from, to) = (self.child(parent, name)?, self.child(new_parent, new_name)?);
            self.tree.wait(self.tree.files.rename(&from, &to))?;
            self.nodes.lock().rename(&from, &to);
            Ok(())
        };
        answer!(reply, rename(), () => reply.ok());
    }

    fn open(&self, _: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let file = self.path(node).and_then(|path| self.open_file(&path, flags, 0));
        answer!(reply, file, file => reply.opened(self.hold(node, file), FopenFlags::empty()));
    }

    fn create(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: Mode,
        _: Mode,
        flags: OpenFlags,
        _: bool,
        _: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyCreate,
    ) {
        let created = self.child(parent, name).and_then(|path| {
            let file =
                self.open_file(&path, OpenFlags(flags.0 | libc::O_CREAT), mode.bits().into())?;
            let (_, found) = self.enter(path, self.tree.wait(self.tree.files.fstat(file))?);
            Ok((self.hold(found.ino, file), found))
        });
        let plain = FopenFlags::empty();
        answer!(reply, created, (file, found) => reply.created(&Duration::ZERO, &found, Generation(0), file, plain));
    }

    fn read(
        &self,
        _: &Request,
        _: INodeNo,
        file: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let read = self.tree.wait(async {
            // The kernel takes a short read for the end of the file.
            let (mut buffer, mut filled) = (vec![0; size as usize], 0);
            while filled < buffer.len() {
                let (rest, at) = (&mut buffer[filled..], offset + filled as u64);
                match self.tree.files.read_at(handle(file), rest, at).await? {
                    0 => buffer.truncate(filled),
                    count => filled += count,
                }
            }
            Ok(buffer)
        });
        answer!(reply, read, bytes => reply.data(&bytes));
    }

    fn write(
        &self,
        _: &Request,
        _: INodeNo,
        file: FileHandle,
        offset: u64,
        data: &[u8],
        _: WriteFlags,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let written = self.tree.wait(self.tree.files.write_at(handle(file), data, offset));
        answer!(reply, written, () => reply.written(data.len() as u32));
    }

    fn fsync(&self, _: &Request, _: INodeNo, file: FileHandle, _: bool, reply: ReplyEmpty) {
        answer!(reply, self.tree.wait(self.tree.files.sync(handle(file))), () => reply.ok());
    }

    fn getlk(
        &self,
        _: &Request,
        node: INodeNo,
        file: FileHandle,
        owner: LockOwner,
        start: u64,
        last: u64,
        kind: LockType,
        reply: ReplyLock,
    ) {
        let (asker, range) = (self.asker(node, file, owner), start..last.saturating_add(1));
        let found = self.tree.wait(async {
            self.locks.lock().await.conflict(&self.tree.files, &asker, range, lock_kind(kind)).await
        });
        let found = found.map(|kind| match kind {
            LockKind::Shared => LockType::Read,
            LockKind::Exclusive => LockType::Write,
            LockKind::Unlocked => LockType::Unlock,
        });
        answer!(reply, found, kind => reply.locked(start, last, kind, 0));
    }

    fn setlk(
        &self,
        request: &Request,
        node: INodeNo,
        file: FileHandle,
        owner: LockOwner,
        start: u64,
        last: u64,
        kind: LockType,
        _: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let lock = Lock::Range(start..last.saturating_add(1), lock_kind(kind));
        self.lock(request, self.asker(node, file, owner), lock, waits, reply);
    }

    fn flock(
        &self,
        request: &Request,
        node: INodeNo,
        file: FileHandle,
        owner: LockOwner,
        kind: LockType,
        _: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        self.lock(
            request,
            self.asker(node, file, owner),
            Lock::Whole(lock_kind(kind)),
            waits,
            reply,
        );
    }

    fn flush(
        &self,
        _: &Request,
        node: INodeNo,
        _: FileHandle,
        owner: LockOwner,
        reply: ReplyEmpty,
    ) {
        let released = self.tree.wait(async {
            self.locks.lock().await.release_owner(&self.tree.files, node, owner).await;
            Ok(())
        });
        answer!(reply, released, () => reply.ok());
    }

    fn release(
        &self,
        _: &Request,
        node: INodeNo,
        file: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        let is_last = self.nodes.lock().handles(node).is_none_or(|held| {
            held.retain(|one| *one != handle(file));
            held.is_empty()
        });
        self.locks.blocking_lock().release_file(&self.tree.files, node, handle(file), is_last);
        answer!(reply, self.tree.wait(self.tree.files.close_and_check(handle(file))), () => reply.ok());
    }

    fn opendir(&self, _: &Request, node: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let opened = self.path(node).and_then(|path| {
            let (listing, (last, listings)) = (self.tree.list(&path)?, &mut *self.listings.lock());
            (listings.len() < MAX_LISTINGS).then_some(()).ok_or(Errno::EMFILE)?;
            *last += 1;
            listings.insert(*last, listing);
            Ok(FileHandle(*last))
        });
        answer!(reply, opened, folder => reply.opened(folder, FopenFlags::empty()));
    }

    fn readdir(
        &self,
        _: &Request,
        _: INodeNo,
        folder: FileHandle,
        offset: u64,
        mut reply: ReplyDirectory,
    ) {
        // The number that stands for "unknown" in a listing.
        const UNKNOWN: INodeNo = INodeNo(0xffff_ffff);
        let listings = self.listings.lock();
        let listing = listings.1.get(&folder.0).map_or(&[][..], Vec::as_slice);
        let dots = [".", ".."].map(|name| (OsString::from(name), FileKind::Dir));
        for (index, (name, kind)) in dots.iter().chain(listing).enumerate().skip(offset as usize) {
            if reply.add(UNKNOWN, index as u64 + 1, file_type(*kind), name) {
                break;
            }
        }
        reply.ok();
    }

    fn releasedir(
        &self,
        _: &Request,
        _: INodeNo,
        folder: FileHandle,
        _: OpenFlags,
        reply: ReplyEmpty,
    ) {
        self.listings.lock().1.remove(&folder.0);
        reply.ok();
    }
}

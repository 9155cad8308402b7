//! bashkit's file system, on the bridge.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bashkit::{
    DirEntry, Error, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait,
};
use runtime_core::Value;
use runtime_core::fs::{Attributes, FileKind, time_from_nanos};

use super::archive::Archiving;
use super::kept_modes::KeptModes;
use super::operands::NO_PATH;
use super::text::Guard;
use super::{ask, by_path, call, devices, in_place, intact, rewrite, umask};

const PIECE_BYTES: usize = 1 << 20;

/// bashkit follows links above this, so here a link is described as itself.
#[derive(Default)]
pub(super) struct Bridge {
    /// For a command that handles only text.
    pub(super) text: Option<Arc<Guard>>,
    pub(super) captures: Arc<[String]>,
    /// For `ls -a`: a listing holds `.` and `..`.
    pub(super) dots: bool,
    /// For `tar -c`.
    pub(super) archiving: Option<Archiving>,
    /// For `find`: folders that it was given as `.` or `..`, and so cannot remove.
    pub(super) kept: Vec<PathBuf>,
    /// For `cp -r`: whether copies get their originals' modes, whatever the umask.
    pub(super) preserves_modes: Option<bool>,
    pub(super) kept_modes: Option<KeptModes>,
}

/// A path for the host. One that came of an empty operand is empty, which is `ENOENT` there.
pub(super) fn for_host(path: &Path) -> PathBuf {
    if path.iter().any(|part| part == NO_PATH) { PathBuf::new() } else { path.into() }
}

/// The same, as an argument of one of the shell's own operations.
pub(super) fn name(path: &Path) -> Value {
    Value::Bytes(for_host(path).into_os_string().into_encoded_bytes())
}

/// Refuses to make an entry whose name the shell has damaged.
fn check_name(path: &Path) -> io::Result<()> {
    intact::check_name(path.as_os_str().as_encoded_bytes())
}

pub(super) fn set_attributes(path: &Path, attributes: Attributes) -> Result<()> {
    ask(|host| host.set_attributes(for_host(path), attributes, false))
}

/// Makes `content` all of a file, which gets `mode` less the umask if it is new.
pub(super) fn write(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    check_name(path)?;
    call("write_file", [name(path), content.into(), mode.into()]).map(drop)
}

/// An error as a command's message ends.
pub(super) fn reason(error: &Error) -> String {
    match error {
        Error::Io(error) => error.to_string(),
        other => other.to_string(),
    }
}

fn metadata(mode: &Value, size: &Value, modified: &Value) -> Metadata {
    let [mode, size, modified] =
        [mode, size, modified].map(|number| number.as_i64().unwrap_or_default());
    let file_type = match mode & 0o170000 {
        0o040000 => FileType::Directory,
        0o120000 => FileType::Symlink,
        _ => FileType::File,
    };
    let modified = time_from_nanos(modified);
    Metadata {
        file_type,
        size: size as u64,
        mode: mode as u32 & 0o7777,
        modified,
        created: modified,
    }
}

pub(super) fn stat(path: &Path) -> Result<Metadata> {
    ask(|host| host.stat(described(path))).map(for_bashkit)
}

pub(super) fn lstat(path: &Path) -> Result<Metadata> {
    ask(|host| host.lstat(described(path))).map(for_bashkit)
}

/// The host has no endless devices, so another device is described in their place.
fn described(path: &Path) -> PathBuf {
    if devices::is_endless(path) { "/dev/null".into() } else { for_host(path) }
}

fn for_bashkit(found: runtime_core::fs::Metadata) -> Metadata {
    let file_type = match found.kind {
        FileKind::Dir => FileType::Directory,
        FileKind::Symlink => FileType::Symlink,
        _ => FileType::File,
    };
    let modified = found.modified;
    Metadata { file_type, size: found.size, mode: found.mode & 0o7777, modified, created: modified }
}

/// The path of an existing file, with no link in it.
pub(super) fn real_path(path: &Path) -> Option<PathBuf> {
    let real = ask(|host| host.real_path(for_host(path))).ok()?;
    Some(real.to_string_lossy().as_ref().into())
}

/// Whether following `path` ends at `file`, which is then no link.
pub(super) fn leads_to(path: &Path, file: &Path) -> bool {
    lstat(file).is_ok_and(|found| !found.file_type.is_symlink())
        && real_path(path).is_some_and(|real| Some(real) == real_path(file))
}

pub(super) fn is(error: &Error, kind: ErrorKind) -> bool {
    matches!(error, Error::Io(error) if error.kind() == kind)
}

impl FileSystemExt for Bridge {}

#[async_trait]
impl FileSystem for Bridge {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        if devices::is_endless(path) {
            return Ok(devices::read(path)?);
        }
        self.archiving.iter().try_for_each(|archive| archive.admit(path))?;
        let content = match call("read_file", [name(path)]) {
            Ok(Value::Bytes(content)) => content,
            Ok(_) => Vec::new(),
            Err(error) => return self.stub(path, &error).map(String::into_bytes).ok_or(error),
        };
        intact::note_input(&content);
        if let Some(kept) = &self.kept_modes {
            kept.note_read(path);
        }
        match &self.text {
            Some(guard) => Ok(guard.admit(&path.to_string_lossy(), content)?),
            None => Ok(rewrite::if_script(path, content, &self.captures)),
        }
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let content = &*self.outgoing(content)?;
        if self.text.as_ref().is_some_and(|guard| guard.edits.hold(path, content)) {
            return Ok(());
        }
        match self.kept_modes.as_ref().and_then(|kept| kept.of(path, content.len())) {
            Some(kept) => write(path, content, kept.mode | 0o200).and_then(|()| kept.give_to(path)),
            None => write(path, content, 0o666),
        }
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let content = &*self.outgoing(content)?;
        check_name(path)?;
        let mut pieces = content.chunks(PIECE_BYTES).chain(content.is_empty().then_some(content));
        pieces.try_for_each(|piece| call("append_file", [name(path), piece.into()]).map(drop))
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        check_name(path)?;
        let made = || ask(|host| host.create_dir(for_host(path), 0o777));
        match (made(), path.parent()) {
            (Err(error), Some(parent)) if recursive && is(&error, ErrorKind::NotFound) => {
                self.mkdir(parent, true).await.and_then(|()| made())
            }
            (Err(_), _) if recursive && stat(path).is_ok_and(|found| found.file_type.is_dir()) => {
                Ok(())
            }
            (made, _) => made,
        }
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        if self.kept.iter().any(|kept| kept == path) {
            return Err(io::Error::new(ErrorKind::InvalidInput, "Invalid argument").into());
        }
        if !lstat(path)?.file_type.is_dir() {
            return ask(|host| host.remove_file(for_host(path)));
        }
        if recursive {
            for entry in self.read_dir(path).await? {
                self.remove(&path.join(entry.name), true).await?;
            }
        }
        ask(|host| host.remove_dir(for_host(path)))
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        lstat(path).or_else(|error| {
            let size = self.stub(path, &error).ok_or(error)?.len() as u64;
            Ok(metadata(&0o555.into(), &size.into(), &0.into()))
        })
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let entry = |entry: &Value| match entry.as_list()? {
            [Value::String(name), mode, size, modified] => {
                Some(DirEntry { name: name.clone(), metadata: metadata(mode, size, modified) })
            }
            _ => None,
        };
        let listed = call("list", [name(path)])?;
        let dots = [".", ".."].into_iter().filter(|_| self.dots).filter_map(|name| {
            Some(DirEntry { name: name.into(), metadata: stat(&path.join(name)).ok()? })
        });
        let entries: Vec<_> =
            dots.chain(listed.as_list().into_iter().flatten().filter_map(entry)).collect();
        self.archiving.iter().try_for_each(|archive| archive.admit_listing(path, &entries))?;
        Ok(entries)
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        match lstat(path) {
            Err(error)
                if is(&error, ErrorKind::NotFound) || is(&error, ErrorKind::NotADirectory) =>
            {
                Ok(false)
            }
            found => found.map(|_| true),
        }
    }

    /// As `mv` does, it copies what cannot be renamed, and removes the source only then.
    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        if self.text.as_ref().is_some_and(|guard| guard.edits.rename(from, to)) {
            return Ok(());
        }
        [from, to].into_iter().try_for_each(check_name)?;
        match ask(|host| host.rename(for_host(from), for_host(to))) {
            Err(error) if is(&error, ErrorKind::CrossesDevices) => self.copy_tree(from, to).await?,
            renamed => return renamed,
        }
        self.remove(from, true).await
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let mode = stat(from)?.mode;
        write(to, &self.outgoing(&self.read_file(from).await?)?, mode)?;
        if self.preserves_modes == Some(true) { self.chmod(to, mode).await } else { Ok(()) }
    }

    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        [target, link].into_iter().try_for_each(check_name)?;
        ask(|host| host.symlink(for_host(target), for_host(link)))
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        // The bridge knows whether the link leaves its mount, and bashkit does not.
        if let Err(error) = stat(path)
            && is(&error, ErrorKind::PermissionDenied)
        {
            return Err(error);
        }
        let target = ask(|host| host.read_link(for_host(path)))?;
        Ok(target.to_string_lossy().as_ref().into())
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        if self.text.is_some() && in_place::is_temporary(path) {
            return Ok(());
        }
        let mode = if self.preserves_modes == Some(false) { umask::applied_to(mode) } else { mode };
        set_attributes(path, Attributes { mode: Some(mode), ..Default::default() })
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        set_attributes(path, Attributes { modified: Some(time), ..Default::default() })
    }
}

impl Bridge {
    fn stub(&self, path: &Path, error: &Error) -> Option<String> {
        is(error, ErrorKind::NotFound).then(|| by_path::stub(path, &self.captures)).flatten()
    }

    fn outgoing<'c>(&self, content: &'c [u8]) -> io::Result<Cow<'c, [u8]>> {
        intact::check(content)?;
        Ok(self.text.as_ref().map_or(content.into(), |guard| guard.release(content)))
    }

    async fn copy_tree(&self, from: &Path, to: &Path) -> Result<()> {
        match lstat(from)?.file_type {
            FileType::Symlink => self.symlink(&self.read_link(from).await?, to).await,
            FileType::Directory => {
                self.mkdir(to, false).await?;
                for entry in self.read_dir(from).await? {
                    Box::pin(self.copy_tree(&from.join(&entry.name), &to.join(&entry.name)))
                        .await?;
                }
                Ok(())
            }
            _ => {
                self.copy(from, to).await?;
                self.chmod(to, stat(from)?.mode).await
            }
        }
    }
}

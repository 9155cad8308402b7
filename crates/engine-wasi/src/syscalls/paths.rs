//! Calls that name a path.

use std::collections::HashMap;
use std::path::PathBuf;

use runtime_core::Reach;
use runtime_core::fs::{DirEntry, Errno, OpenOptions};

use super::files::{open_options, unsigned};
use super::{Answer, Args, Call, Failure, handle};
use crate::abi::{self, STATIC_BUFFER, Syscall};

const AT_FDCWD: i64 = -2;
const AT_SYMLINK_NOFOLLOW: i64 = 1;
const AT_REMOVEDIR: i64 = 4;
const W_OK: i64 = 2;
const X_OK: i64 = 1;
const PATH_MAX: i64 = 4096;

/// Open `DIR`s. Their entries are host memory, so they count against the guest's memory limit.
#[derive(Default)]
pub(super) struct Listings {
    open: HashMap<i64, (std::vec::IntoIter<DirEntry>, u64)>,
    bytes: u64,
    last_id: i32,
}

impl Listings {
    fn add(&mut self, entries: Vec<DirEntry>, limit: u64) -> Answer {
        let bytes = entries.iter().map(|entry| 64 + entry.name.len() as u64).sum::<u64>() + 256;
        if self.bytes + bytes > limit {
            return Err(Failure(libc::ENOMEM));
        }
        self.bytes += bytes;
        self.last_id = self.last_id % i32::MAX + 1;
        self.open.insert(self.last_id.into(), (entries.into_iter(), bytes));
        Ok(self.last_id.into())
    }

    pub(super) fn close(&mut self, id: i64) -> Answer {
        self.bytes -= self.open.remove(&id).ok_or(Errno::EBADF)?.1;
        Ok(0)
    }
}

impl Call<'_> {
    pub(super) async fn on_path(&mut self, syscall: Syscall, args @ [a, b, c, ..]: Args) -> Answer {
        use Syscall as S;
        const CWD: i64 = AT_FDCWD;
        // Each call is its `at` form from the working directory.
        let (syscall, [a, b, c, d]) = match syscall {
            S::Open => (S::OpenAt, [CWD, a, b, c]),
            S::OpenNoMode => (S::OpenAt, [CWD, a, b, 0]),
            S::Stat => (S::StatAt, [CWD, a, b, 0]),
            S::StatLink => (S::StatAt, [CWD, a, b, AT_SYMLINK_NOFOLLOW]),
            S::Access => (S::AccessAt, [CWD, a, b, 0]),
            S::MakeDir => (S::MakeDirAt, [CWD, a, b, 0]),
            S::Unlink => (S::UnlinkAt, [CWD, a, 0, 0]),
            S::RemoveDir => (S::UnlinkAt, [CWD, a, AT_REMOVEDIR, 0]),
            S::Rename => (S::RenameAt, [CWD, a, CWD, b]),
            S::Symlink => (S::SymlinkAt, [CWD, b, a, 0]),
            S::SymlinkAt => (S::SymlinkAt, [b, c, a, 0]),
            S::ReadLink => (S::ReadLinkAt, [CWD, a, b, c]),
            S::Truncate | S::RealPath | S::OpenDir | S::ChangeDir => (syscall, [CWD, a, b, 0]),
            S::GetDir => {
                return self.memory.put_text(
                    a,
                    b,
                    self.host.files().cwd().as_os_str().as_encoded_bytes(),
                );
            }
            _ => (syscall, [a, b, c, args[3]]),
        };
        let (files, path) = (self.host.files(), self.path_at(a, b)?);
        match syscall {
            S::OpenAt => {
                // The mode is a variadic argument, which C passes by pointer.
                let mode =
                    if c & abi::O_CREAT != 0 && d != 0 { self.memory.int(d)? } else { 0o666 };
                return Ok(files.open(path, open_options(c, mode)).await?.0.into());
            }
            S::StatAt if d & AT_SYMLINK_NOFOLLOW != 0 => {
                return self.put_stat(c, files.lstat(path).await?);
            }
            S::StatAt => return self.put_stat(c, files.stat(path).await?),
            S::AccessAt if c & X_OK != 0 && files.stat(&path).await?.mode & 0o111 == 0 => {
                Err(Errno::EACCES)
            }
            S::AccessAt => files.access(path, c & W_OK != 0).await,
            S::MakeDirAt => files.create_dir(path, c as u32).await,
            S::UnlinkAt if c & AT_REMOVEDIR != 0 => files.remove_dir(path).await,
            S::UnlinkAt => files.remove_file(path).await,
            S::RenameAt => files.rename(path, self.path_at(c, d)?).await,
            S::SymlinkAt => files.symlink(self.memory.path(c)?, path).await,
            S::SetTimesAt => {
                files.set_attributes(path, self.times(c)?, d & AT_SYMLINK_NOFOLLOW == 0).await
            }
            S::ChangeDir => files.chdir(path).await,
            S::ReadLinkAt => {
                let target = files.read_link(path).await?.into_os_string().into_encoded_bytes();
                let length = target.len().min(d as u32 as usize);
                return self.memory.put(c, &target[..length]).map(|_| length as i64);
            }
            S::RealPath if c != 0 => {
                return self.memory.put_text(
                    c,
                    PATH_MAX,
                    files.real_path(path).await?.as_os_str().as_encoded_bytes(),
                );
            }
            S::Truncate => {
                let file = files.open(path, OpenOptions::READ.update()).await?;
                let cut = async { files.set_len(file, unsigned(c)?).await }.await;
                self.host.close(file).await.and(cut)
            }
            S::OpenDir => {
                let limit = self.host.limits().memory_for(Reach::Workspace);
                return self.process.listings.add(files.read_dir(path).await?, limit);
            }
            _ => Err(Errno::ENOSYS),
        }?;
        Ok(0)
    }

    /// `readdir`. The end is a null pointer with `errno` untouched.
    pub(super) fn next_entry(&mut self, id: i64) -> Answer {
        let Some(entry) = self.process.listings.open.get_mut(&id).ok_or(Errno::EBADF)?.0.next()
        else {
            return Ok(0);
        };
        let dirent = abi::dirent_struct(entry.kind.mode_bits(), entry.name.as_encoded_bytes());
        self.memory.put(STATIC_BUFFER.into(), &dirent).map(|_| STATIC_BUFFER.into())
    }

    fn path_at(&self, folder: i64, address: i64) -> Answer<PathBuf> {
        let path = self.memory.path(address)?;
        if folder == AT_FDCWD || path.is_absolute() || path.as_os_str().is_empty() {
            return Ok(path.into());
        }
        Ok(self.host.files().opened_as(handle(folder))?.0.join(path))
    }
}

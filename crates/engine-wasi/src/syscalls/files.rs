//! Calls on an open file.

use std::io::SeekFrom;
use std::time::{Duration, SystemTime};

use runtime_core::fs::{Attributes, Errno, Handle, Metadata, OpenOptions};

use super::{Answer, Args, Call, handle, interruptibly};
use crate::abi::{self, Syscall};

const O_APPEND: i64 = 1;
const O_DIRECTORY: i64 = 0x2000;
const O_EXCL: i64 = 0x4000;
const O_TRUNC: i64 = 0x8000;
const O_NOFOLLOW: i64 = 0x0100_0000;
const O_RDONLY: i64 = 0x0400_0000;
const O_WRONLY: i64 = 0x1000_0000;

pub(super) fn open_options(flags: i64, mode: i64) -> OpenOptions {
    let has = |flag| flags & flag != 0;
    OpenOptions {
        // Programs written for Linux pass 0 to read.
        read: has(O_RDONLY) || !has(O_WRONLY),
        write: has(O_WRONLY),
        append: has(O_APPEND),
        create: has(abi::O_CREAT),
        exclusive: has(O_EXCL),
        truncate: has(O_TRUNC),
        directory: has(O_DIRECTORY),
        no_follow: has(O_NOFOLLOW),
        mode: mode as u32,
    }
}

pub(super) fn unsigned(number: i64) -> Result<u64, Errno> {
    number.try_into().map_err(|_| Errno::EINVAL)
}

/// Nanoseconds since the epoch. A file's time can be further from it than an `i64` of them reaches.
fn wide_nanos(time: SystemTime) -> i128 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

fn system_time(seconds: i64, nanos: i64) -> Option<SystemTime> {
    let whole = Duration::from_secs(seconds.unsigned_abs());
    let whole = match seconds {
        ..0 => SystemTime::UNIX_EPOCH.checked_sub(whole)?,
        _ => SystemTime::UNIX_EPOCH.checked_add(whole)?,
    };
    let nanos = u64::try_from(nanos).ok().filter(|&nanos| nanos < 1_000_000_000)?;
    whole.checked_add(Duration::from_nanos(nanos))
}

impl Call<'_> {
    /// `read` and `write`, which are most of all calls.
    pub(super) async fn transfer(
        &mut self,
        syscall: Syscall,
        [file, address, length, ..]: Args,
    ) -> Answer {
        let bytes = self.memory.bytes_mut(address, length)?;
        if syscall == Syscall::Read {
            let read = self.host.read(handle(file), bytes);
            return Ok(match handle(file) {
                // A person may be waiting to type, and press Ctrl-C instead.
                Handle::STDIN => {
                    Box::pin(interruptibly(self.host, self.process.interrupted, read)).await??
                }
                _ => read.await?,
            } as i64);
        }
        self.host.write(handle(file), bytes).await?;
        Ok(bytes.len() as i64)
    }

    pub(super) async fn on_file(&mut self, syscall: Syscall, [file, b, c, d, ..]: Args) -> Answer {
        use Syscall as S;
        let (files, file) = (self.host.files(), handle(file));
        Ok(match syscall {
            S::ReadAt => {
                files.read_at(file, self.memory.bytes_mut(b, c)?, unsigned(d)?).await? as i64
            }
            S::WriteAt => {
                files.write_at(file, self.memory.bytes(b, c)?, unsigned(d)?).await.map(|()| c)?
            }
            S::Tell => files.seek(file, SeekFrom::Current(0)).await? as i64,
            S::Seek => {
                let to = match c {
                    0 => SeekFrom::Start(unsigned(b)?),
                    1 => SeekFrom::Current(b),
                    2 => SeekFrom::End(b),
                    _ => return Err(Errno::EINVAL.into()),
                };
                files.seek(file, to).await? as i64
            }
            S::Sync => files.sync(file).await.map(|()| 0)?,
            S::TruncateFile => files.set_len(file, unsigned(b)?).await.map(|()| 0)?,
            S::StatFile => self.put_stat(b, files.fstat(file).await?)?,
            S::SetFileTimes => files.set_file_attributes(file, self.times(b)?).await.map(|()| 0)?,
            _ => return Err(Errno::ENOSYS.into()),
        })
    }

    /// `fcntl`. Nothing is inherited and nothing blocks, so there is nothing to set.
    pub(super) fn control(&self, file: i64, command: i64) -> Answer {
        const FD_CLOEXEC: i64 = 1;
        let options = match file {
            0 => OpenOptions::READ,
            1 | 2 => OpenOptions::WRITE,
            _ => self.host.files().opened_as(handle(file))?.1,
        };
        let flag = |set: bool, flag: i64| if set { flag } else { 0 };
        match command {
            1 => Ok(FD_CLOEXEC),
            3 => Ok(flag(options.read, O_RDONLY)
                | flag(options.write, O_WRONLY)
                | flag(options.append, O_APPEND)),
            2 | 4 => Ok(0),
            _ => Err(Errno::EINVAL.into()),
        }
    }

    pub(super) fn put_stat(&mut self, address: i64, found: Metadata) -> Answer {
        let Metadata { kind, size, mode, device, inode, accessed, modified, changed, .. } = found;
        let times = [accessed, modified, changed].map(wide_nanos);
        let stat = abi::stat_struct(kind.mode_bits() | mode, device, inode, size, times);
        self.memory.put(address, &stat)
    }

    /// The pair of times that `utimensat` takes. A null pointer is now.
    pub(super) fn times(&self, address: i64) -> Answer<Attributes> {
        const NOW: i64 = -1;
        const OMIT: i64 = -2;
        let time = |offset| -> Answer<_> {
            Ok(match if address == 0 { (0, NOW) } else { self.memory.time(address + offset)? } {
                (_, NOW) => Some(SystemTime::now()),
                (_, OMIT) => None,
                (seconds, nanos) => Some(system_time(seconds, nanos).ok_or(Errno::EINVAL)?),
            })
        };
        Ok(Attributes { mode: None, accessed: time(0)?, modified: time(16)? })
    }
}

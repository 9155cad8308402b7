//! The host's operations by name, for guest-side drivers.

use std::ffi::{OsStr, OsString};
use std::io::SeekFrom;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Host;
use crate::fs::{Attributes, Errno, FsResult, Handle, Metadata, OpenOptions};
use crate::{ToolError, Value};

/// The most that one `read` returns.
const READ_BYTES: usize = 1 << 20;

/// Why [`Host::serve`] failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    /// A file operation failed, or the request was malformed.
    #[error(transparent)]
    Os(#[from] Errno),
    /// A tool failed.
    #[error(transparent)]
    Tool(#[from] ToolError),
}

impl Host {
    /// Does one operation. Paths and data are strings or bytes; a name comes back as a string if
    /// it is UTF-8. Times are nanoseconds since the epoch. Arguments in brackets may be null or
    /// left out.
    ///
    /// | Operation | Arguments | Result |
    /// |---|---|---|
    /// | `open` | path, x86-64 Linux flags, mode | handle |
    /// | `close`, `sync` | handle | |
    /// | `read` | handle, most bytes, \[offset\] | bytes, at most 1 MiB |
    /// | `write` | handle, data, \[offset\] | count |
    /// | `seek` | handle, offset, whence | position |
    /// | `truncate` | handle, size | |
    /// | `stat`, `lstat`; `fstat` | path; handle | `st_mode`, inode, device, size, and the times of access, modification and status change |
    /// | `access` | path, for writing | |
    /// | `readdir` | path | pairs of a name and the type bits of `st_mode` |
    /// | `mkdir` | path, mode | |
    /// | `umask` | \[mask\] | the mask before |
    /// | `rmdir`, `unlink`, `chdir` | path | |
    /// | `rename`; `symlink` | from, to; target, path | |
    /// | `readlink`, `realpath`; `getcwd` | path; | path |
    /// | `setattr` | path or handle, \[mode\], \[access time\], \[modification time\], \[keep a link\] | |
    /// | `has_writers`, `has_stdin` | | bool |
    /// | `tools` | | names |
    /// | `tool` | name, map | the tool's value |
    /// | `tool_start` | id, name, map | whether it started. With too many in flight it does not: `wait`, then try again |
    /// | `wait` | \[seconds\] | triples of id, success, and value or message, once a started call has ended. With none in flight it is a sleep |
    pub async fn serve(&self, op: &str, mut args: Vec<Value>) -> Result<Value, CallError> {
        let mut take = |index| args.get_mut(index).map(std::mem::take).unwrap_or_default();
        Ok(match op {
            "tool" => self.call_tool(take(0).as_str().ok_or(Errno::EINVAL)?, take(1)).await?,
            "tool_start" => {
                let (Value::Int(id), Value::String(name)) = (take(0), take(1)) else {
                    return Err(Errno::EINVAL.into());
                };
                Box::pin(self.start_tool(id as u64, name, take(2))).await.into()
            }
            "wait" => {
                let timeout =
                    take(0).as_f64().and_then(|s| Duration::try_from_secs_f64(s.max(0.0)).ok());
                let triple = |(id, result): (u64, Result<Value, ToolError>)| {
                    let ok = result.is_ok();
                    vec![
                        Value::Int(id as i64),
                        ok.into(),
                        result.unwrap_or_else(|e| e.to_string().into()),
                    ]
                };
                Box::pin(self.wait_for_tools(timeout)).await.into_iter().map(triple).collect()
            }
            "tools" => self.tool_names().into_iter().collect(),
            "has_writers" => self.files().has_open_writers().into(),
            "has_stdin" => self.stdin().is_connected().into(),
            _ => Box::pin(self.serve_file(op, Args(&args))).await?,
        })
    }

    async fn serve_file(&self, op: &str, args: Args<'_>) -> FsResult<Value> {
        let files = self.files();
        let nothing = |()| Value::Null;
        match op {
            "open" => {
                let options = OpenOptions::from_linux_flags(args.int(1)?, args.int(2)?);
                files.open(args.path(0)?, options).await.map(|handle| handle.0.into())
            }
            "close" => self.close(args.handle()?).map(nothing),
            "sync" => files.sync(args.handle()?).await.map(nothing),
            "read" => {
                let mut buffer = vec![0; args.int::<usize>(1)?.min(READ_BYTES)];
                let count = match args.optional(2)? {
                    Some(offset) => files.read_at(args.handle()?, &mut buffer, offset).await?,
                    None => self.read(args.handle()?, &mut buffer).await?,
                };
                buffer.truncate(count);
                Ok(Value::Bytes(buffer))
            }
            "write" => {
                let data = args.bytes(1)?;
                match args.optional(2)? {
                    Some(offset) => files.write_at(args.handle()?, data, offset).await?,
                    None => self.write(args.handle()?, data).await?,
                }
                Ok((data.len() as u64).into())
            }
            "seek" => {
                let to = match args.int(2)? {
                    0 => SeekFrom::Start(args.int(1)?),
                    1 => SeekFrom::Current(args.int(1)?),
                    2 => SeekFrom::End(args.int(1)?),
                    _ => return Err(Errno::EINVAL),
                };
                files.seek(args.handle()?, to).await.map(Value::from)
            }
            "truncate" => files.set_len(args.handle()?, args.int(1)?).await.map(nothing),
            "stat" => files.stat(args.path(0)?).await.map(stat_value),
            "lstat" => files.lstat(args.path(0)?).await.map(stat_value),
            "fstat" => files.fstat(args.handle()?).await.map(stat_value),
            "access" => files.access(args.path(0)?, args.flag(1)).await.map(nothing),
            "readdir" => {
                let entries = files.read_dir(args.path(0)?).await?.into_iter();
                Ok(entries
                    .map(|entry| vec![name_value(entry.name), entry.kind.mode_bits().into()])
                    .collect())
            }
            "mkdir" => files.create_dir(args.path(0)?, args.int(1)?).await.map(nothing),
            "umask" => {
                let before = args.optional(0)?.map_or(files.umask(), |mask| files.set_umask(mask));
                Ok(before.into())
            }
            "rmdir" => files.remove_dir(args.path(0)?).await.map(nothing),
            "unlink" => files.remove_file(args.path(0)?).await.map(nothing),
            "chdir" => files.chdir(args.path(0)?).await.map(nothing),
            "rename" => files.rename(args.path(0)?, args.path(1)?).await.map(nothing),
            "symlink" => files.symlink(args.path(0)?, args.path(1)?).await.map(nothing),
            "readlink" => files.read_link(args.path(0)?).await.map(|path| name_value(path.into())),
            "realpath" => files.real_path(args.path(0)?).await.map(|path| name_value(path.into())),
            "getcwd" => Ok(name_value(files.cwd().into())),
            "setattr" => {
                let attributes = Attributes {
                    mode: args.optional(1)?,
                    accessed: args.time(2)?,
                    modified: args.time(3)?,
                };
                match args.handle() {
                    Ok(handle) => files.set_file_attributes(handle, attributes).await,
                    Err(_) => files.set_attributes(args.path(0)?, attributes, !args.flag(4)).await,
                }
                .map(nothing)
            }
            _ => Err(Errno::ENOSYS),
        }
    }
}

#[derive(Clone, Copy)]
struct Args<'a>(&'a [Value]);

impl<'a> Args<'a> {
    fn bytes(self, index: usize) -> FsResult<&'a [u8]> {
        self.0.get(index).and_then(Value::as_bytes).ok_or(Errno::EINVAL)
    }

    fn path(self, index: usize) -> FsResult<&'a Path> {
        self.bytes(index).map(|bytes| OsStr::from_bytes(bytes).as_ref())
    }

    fn optional<T: TryFrom<i64>>(self, index: usize) -> FsResult<Option<T>> {
        match self.0.get(index) {
            None | Some(Value::Null) => Ok(None),
            Some(value) => {
                value.as_i64().and_then(|n| n.try_into().ok()).map(Some).ok_or(Errno::EINVAL)
            }
        }
    }

    fn int<T: TryFrom<i64>>(self, index: usize) -> FsResult<T> {
        self.optional(index)?.ok_or(Errno::EINVAL)
    }

    fn flag(self, index: usize) -> bool {
        self.0.get(index) == Some(&Value::Bool(true))
    }

    fn handle(self) -> FsResult<Handle> {
        self.int(0).map(Handle).map_err(|_| Errno::EBADF)
    }

    fn time(self, index: usize) -> FsResult<Option<SystemTime>> {
        Ok(self.optional(index)?.map(crate::fs::time_from_nanos))
    }
}

fn stat_value(found: Metadata) -> Value {
    let numbers =
        [u64::from(found.kind.mode_bits() | found.mode), found.inode, found.device, found.size];
    let times = [found.accessed, found.modified, found.changed]
        .map(|time| Value::Int(crate::fs::nanos_of(time)));
    numbers.into_iter().map(Value::from).chain(times).collect()
}

pub(super) fn name_value(name: OsString) -> Value {
    name.into_string().map_or_else(|odd| Value::Bytes(odd.into_vec()), Value::String)
}

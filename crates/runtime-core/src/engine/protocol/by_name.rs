//! Requests and answers as names and plain values, which is all that code inside an interpreter has.

use std::ffi::OsString;
use std::io::SeekFrom;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{Answer, Finished, Operation, Request};
use crate::Value;
use crate::fs::{
    Attributes, DirEntry, Errno, FsResult, Handle, Metadata, OpenOptions, nanos_of, time_from_nanos,
};

impl Request {
    /// Reads a request that is spelled as [`Host::serve`](crate::engine::Host::serve) describes.
    ///
    /// # Errors
    ///
    /// `EINVAL` if an argument is of the wrong kind, or `EBADF` if that one is a handle.
    pub fn named(name: &str, args: Vec<Value>) -> FsResult<Self> {
        let mut args = Arguments(args.into_iter());
        Ok(match name {
            "wait" => {
                let seconds = args.next().as_f64().map(|seconds| seconds.max(0.0));
                Self::Wait(seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
            }
            "start" => {
                let id = args.take()?;
                let name: String = args.take()?;
                Self::Start { id, operation: Operation::named(&name, args)? }
            }
            "tool_start" => {
                Self::Start { id: args.take()?, operation: Operation::named("tool", args)? }
            }
            "setattr" if matches!(args.0.as_slice(), [Value::Int(_), ..]) => {
                Self::Perform(Operation::named("fsetattr", args)?)
            }
            _ => Self::Perform(Operation::named(name, args)?),
        })
    }
}

impl Answer {
    /// The answer as [`Host::serve`](crate::engine::Host::serve) describes it.
    pub fn into_value(self) -> Value {
        match self {
            Self::Done(()) => Value::Null,
            Self::Flag(flag) => flag.into(),
            Self::Number(number) => number.into(),
            Self::Handle(handle) => handle.0.into(),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Path(path) => Value::from_name(path.into()),
            Self::Metadata(found) => metadata_value(found),
            Self::Entries(entries) => entries.into_iter().map(entry_value).collect(),
            Self::Names(names) => names.into_iter().collect(),
            Self::Value(value) => value,
            Self::Finished(all) => all.into_iter().map(finished_value).collect(),
        }
    }
}

fn metadata_value(found: Metadata) -> Value {
    let mode = u64::from(found.kind.mode_bits() | found.mode);
    let numbers = [mode, found.inode, found.device, found.size].map(Value::from);
    let times = [found.accessed, found.modified, found.changed].map(|time| nanos_of(time).into());
    numbers.into_iter().chain(times).collect()
}

fn entry_value(entry: DirEntry) -> Value {
    Value::List(vec![Value::from_name(entry.name), entry.kind.mode_bits().into()])
}

fn finished_value(Finished { id, result }: Finished) -> Value {
    let succeeded = result.is_ok();
    let outcome = result.map_or_else(|error| error.to_string().into(), Answer::into_value);
    Value::List(vec![id.into(), succeeded.into(), outcome])
}

/// The arguments that have not been read yet. One that was left out is null.
pub(super) struct Arguments(std::vec::IntoIter<Value>);

impl Arguments {
    pub(super) fn take<T: FromArguments>(&mut self) -> FsResult<T> {
        T::from_arguments(self)
    }

    pub(super) fn into_rest(self) -> Value {
        Value::List(self.0.collect())
    }

    fn next(&mut self) -> Value {
        self.0.next().unwrap_or_default()
    }

    fn optional_number<T: TryFrom<i64>>(&mut self) -> FsResult<Option<T>> {
        match self.next() {
            Value::Null => Ok(None),
            Value::Int(number) => number.try_into().map(Some).map_err(|_| Errno::EINVAL),
            _ => Err(Errno::EINVAL),
        }
    }

    fn number<T: TryFrom<i64>>(&mut self) -> FsResult<T> {
        self.optional_number()?.ok_or(Errno::EINVAL)
    }

    fn time(&mut self) -> FsResult<Option<SystemTime>> {
        Ok(self.optional_number()?.map(time_from_nanos))
    }
}

/// A field of an [`Operation`], which takes one argument or several.
pub(super) trait FromArguments: Sized {
    fn from_arguments(args: &mut Arguments) -> FsResult<Self>;
}

macro_rules! from_arguments {
    ($($type:ty => |$args:ident| $read:expr;)*) => {$(
        impl FromArguments for $type {
            fn from_arguments($args: &mut Arguments) -> FsResult<Self> {
                $read
            }
        }
    )*};
}

from_arguments! {
    Value => |args| Ok(args.next());
    bool => |args| Ok(args.next() == Value::Bool(true));
    u32 => |args| args.number();
    u64 => |args| args.number();
    Option<u32> => |args| args.optional_number();
    Option<u64> => |args| args.optional_number();
    Handle => |args| args.number().map(Handle).map_err(|_| Errno::EBADF);
    PathBuf => |args| Ok(OsString::from_vec(args.take()?).into());
    OpenOptions => |args| Ok(OpenOptions::from_linux_flags(args.number()?, args.number()?));
    String => |args| match args.next() {
        Value::String(text) => Ok(text),
        _ => Err(Errno::EINVAL),
    };
    Vec<u8> => |args| args.next().into_bytes().ok_or(Errno::EINVAL);
    Attributes => |args| {
        Ok(Attributes { mode: args.take()?, accessed: args.time()?, modified: args.time()? })
    };
    SeekFrom => |args| match (args.number::<i64>()?, args.number()?) {
        (offset @ 0.., 0) => Ok(SeekFrom::Start(offset as u64)),
        (offset, 1) => Ok(SeekFrom::Current(offset)),
        (offset, 2) => Ok(SeekFrom::End(offset)),
        _ => Err(Errno::EINVAL),
    };
}

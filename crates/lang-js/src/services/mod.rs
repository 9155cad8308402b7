//! The operations behind `native.call`: those done in the worker, and the rest passed to the host.

mod collation;
mod encoding;
mod hashes;
mod resolver;
mod system;
mod urls;

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use runtime_core::engine::CallError;
use runtime_core::fs::{Errno, Handle, OpenOptions};
use runtime_core::{Reach, Value};
use unicode_width::UnicodeWidthStr;

use self::collation::Collation;
use self::hashes::Hashes;
pub use self::system::allocation_failed;
use crate::Goal;
use crate::host::host;

/// What an interrupted job exits with. The host reports the interruption instead.
const INTERRUPTED: i32 = 130;

thread_local! {
    static EXIT_CODE: Cell<Option<i32>> = const { Cell::new(None) };
    static HASHES: RefCell<Hashes> = RefCell::default();
}

/// What an operation makes the engine throw.
#[derive(Debug, Clone, PartialEq)]
pub enum Thrown {
    /// This value, for the driver to catch.
    Value(Value),
    /// Something that ends the job, and that the guest cannot catch if the engine can help it.
    /// Every later operation of the job throws it too.
    Halt,
}

/// Does an operation for the driver.
///
/// # Errors
///
/// What the engine must throw in the driver.
pub fn serve(op: &str, args: Vec<Value>) -> Result<Value, Thrown> {
    if halted().is_some() {
        return Err(Thrown::Halt);
    }
    let result = dispatch(op, Args(args));
    if halted().is_some() { Err(Thrown::Halt) } else { result }
}

pub(crate) fn begin_job() {
    EXIT_CODE.set(None);
    resolver::forget();
}

/// The exit code of a job that has called `process.exit` or been interrupted.
pub(crate) fn halted() -> Option<i32> {
    EXIT_CODE.get().or_else(|| host().is_interrupted().then_some(INTERRUPTED))
}

pub(crate) fn source_text(bytes: Vec<u8>) -> String {
    encoding::decode(bytes, "utf8")
}

fn dispatch(op: &str, mut args: Args) -> Result<Value, Thrown> {
    let found = |value: Option<Value>| value.ok_or(Thrown::from(Errno::EINVAL));
    Ok(match op {
        "now" => system::now().into(),
        "exit" => {
            EXIT_CODE.set(Some((args.int(0)? & 0xff) as i32));
            Value::Null
        }
        "library" => found(crate::library(args.text(0)?).map(Value::from))?,
        "transform" => transform(&args)?,
        "resolve" => resolver::resolve(args.text(0)?, args.text(1)?, args.flag(2))?,
        "package_type" => resolver::package_type(args.text(0)?).into(),
        // Whole files, so that their pieces never become JavaScript values.
        "read_file" => {
            let content = match args.int(0) {
                Ok(handle) => {
                    host().read_to_end(Handle(handle.try_into().map_err(|_| Errno::EBADF)?))?
                }
                Err(_) => host().read_file(args.take_path(0)?, args.open_options(1, 0o666)?)?,
            };
            match args.text(2) {
                Ok(encoding) => encoding::decode(content, encoding).into(),
                Err(_) => Value::Bytes(content),
            }
        }
        "write_file" => {
            let options = args.open_options(1, args.int(2)?)?;
            let data = args.take(3).into_bytes().ok_or(Errno::EINVAL)?;
            host().write_file(args.take_path(0)?, options, data)?;
            Value::Null
        }
        "errno" => {
            let errno = Errno::from_code(args.int(0)? as i32);
            Value::from_iter([errno.name(), errno.message()])
        }
        "encode" => Value::Bytes(encoding::encode(args.take_text(0)?, args.text(1)?)),
        "decode" => encoding::decode(args.take_bytes(0)?, args.text(1)?).into(),
        "compare" => (args.bytes(0)?.cmp(args.bytes(1)?) as i32).into(),
        "width" => (args.text(0)?.width() as u64).into(),
        "collate" => {
            let numeric = args.flag(2);
            let accents = args.flag(3);
            let ignore_punctuation = args.flag(5);
            let order = Collation { numeric, accents, cases: args.int(4)?, ignore_punctuation };
            (order.compare(args.text(0)?, args.text(1)?) as i32).into()
        }
        "url_parse" => urls::parse(args.text(0)?, args.text(1).ok()),
        "url_set" => found(urls::set(args.text(0)?, args.text(1)?, args.text(2)?))?,
        "query_parse" => urls::parse_query(args.text(0)?),
        "query_format" => found(urls::format_query(args.list(0)).map(Value::from))?,
        "random" => Value::Bytes(system::random(args.count(0)?)?),
        "random_fractions" => Value::Bytes(system::random_fractions(args.count(0)?)?),
        "usage" => system::usage(),
        "allocation_failed" => allocation_failed().into(),
        "arch" => system::ARCH.into(),
        "memory_limit" => (host().limits().memory_for(Reach::Workspace) as f64).into(),
        _ => match op.strip_prefix("hash_") {
            Some(step) => found(HASHES.with_borrow_mut(|hashes| hash(hashes, step, &args))?)?,
            None => host().call(op, args.0)?,
        },
    })
}

fn transform(args: &Args) -> Result<Value, Thrown> {
    let goal = Goal::named(args.text(1)?).ok_or(Errno::EINVAL)?;
    let constants: Vec<_> = args.list(3).iter().filter_map(Value::as_str).collect();
    crate::transform(args.text(0)?, goal, args.flag(2), &constants)
        .map_err(|error| Thrown::Value(error.into_value()))
}

fn hash(hashes: &mut Hashes, step: &str, args: &Args) -> Result<Option<Value>, Errno> {
    Ok(match step {
        "start" => hashes.start(args.text(0)?).map(Value::from),
        "copy" => hashes.copy(args.int(0)?).map(Value::from),
        "update" => hashes.update(args.int(0)?, args.bytes(1)?).map(|()| Value::Null),
        "finish" => hashes.finish(args.int(0)?).map(Value::Bytes),
        _ => None,
    })
}

struct Args(Vec<Value>);

impl Args {
    fn take(&mut self, index: usize) -> Value {
        self.0.get_mut(index).map(std::mem::take).unwrap_or_default()
    }

    fn take_text(&mut self, index: usize) -> Result<String, Errno> {
        if let Value::String(text) = self.take(index) { Ok(text) } else { Err(Errno::EINVAL) }
    }

    fn take_bytes(&mut self, index: usize) -> Result<Vec<u8>, Errno> {
        if let Value::Bytes(bytes) = self.take(index) { Ok(bytes) } else { Err(Errno::EINVAL) }
    }

    fn take_path(&mut self, index: usize) -> Result<PathBuf, Errno> {
        Ok(OsString::from_vec(self.take(index).into_bytes().ok_or(Errno::EINVAL)?).into())
    }

    /// The flags are at `index`.
    fn open_options(&self, index: usize, mode: i64) -> Result<OpenOptions, Errno> {
        let flags = u32::try_from(self.int(index)?).map_err(|_| Errno::EINVAL)?;
        Ok(OpenOptions::from_linux_flags(flags, mode.try_into().map_err(|_| Errno::EINVAL)?))
    }

    fn text(&self, index: usize) -> Result<&str, Errno> {
        self.0.get(index).and_then(Value::as_str).ok_or(Errno::EINVAL)
    }

    fn bytes(&self, index: usize) -> Result<&[u8], Errno> {
        self.0.get(index).and_then(Value::as_bytes).ok_or(Errno::EINVAL)
    }

    fn int(&self, index: usize) -> Result<i64, Errno> {
        self.0.get(index).and_then(Value::as_i64).ok_or(Errno::EINVAL)
    }

    fn count(&self, index: usize) -> Result<usize, Errno> {
        self.int(index)?.try_into().map_err(|_| Errno::EINVAL)
    }

    fn list(&self, index: usize) -> &[Value] {
        self.0.get(index).and_then(Value::as_list).unwrap_or_default()
    }

    fn flag(&self, index: usize) -> bool {
        self.0.get(index) == Some(&Value::Bool(true))
    }
}

impl From<Errno> for Thrown {
    fn from(errno: Errno) -> Self {
        Self::Value(errno.code().into())
    }
}

impl From<CallError> for Thrown {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Os(errno) => errno.into(),
            CallError::Tool(error) => Self::Value(error.to_string().into()),
        }
    }
}

//! Monty's file operations, which each take a whole path, on the bridge.

use std::path::{Component, Path, PathBuf};

use libc::{O_APPEND, O_CREAT, O_RDONLY, O_TRUNC, O_WRONLY, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG};
use monty_types::{
    ExcType, FileMode, MontyException, MontyFileHandle, MontyObject, OsFunctionCall, StringRepr,
};
use runtime_core::Value;
use runtime_core::engine::CallError;
use runtime_core::fs::Errno;
use runtime_worker::host;

/// The first read is small, since the host clears a buffer of the size asked for.
const READ_BYTES: std::ops::Range<i64> = 16 << 10..1 << 20;
const REPLACE: i32 = O_WRONLY | O_CREAT | O_TRUNC;
const APPEND: i32 = O_WRONLY | O_CREAT | O_APPEND;

type Served<T> = Result<T, CallError>;

/// The file that the last operation appended to, still open. To Monty each `write` is an operation
/// on a path, and most are followed by another.
#[derive(Default)]
pub(crate) struct Appending(Option<(String, Value)>);

impl Appending {
    fn append(&mut self, path: &str, data: Value) -> Served<MontyObject> {
        let (_, file) = match &mut self.0 {
            Some(open) if open.0 == path => open,
            _ => {
                self.close();
                self.0.insert((path.into(), open_file(path, APPEND & !O_CREAT)?))
            }
        };
        write(file, data)
    }

    /// Must be called before anything else could move the file.
    pub(crate) fn close(&mut self) {
        if let Some((_, file)) = self.0.take() {
            host::call("close", vec![file]).ok();
        }
    }
}

impl Drop for Appending {
    fn drop(&mut self) {
        self.close();
    }
}

pub(crate) fn serve(
    call: OsFunctionCall,
    appending: &mut Appending,
) -> Result<MontyObject, MontyException> {
    let path = call.fs_primary_path().ok_or_else(|| call.on_no_handler())?.to_owned();
    let destination = call.rename_destination().map(String::from);
    let nul_in_destination = destination.as_ref().is_some_and(|path| path.contains('\0'));
    if !call.is_existence_check() && (path.contains('\0') || nul_in_destination) {
        let message = call.embedded_null_message(nul_in_destination);
        return Err(MontyException::new(ExcType::ValueError, Some(message.into())));
    }
    let wants_text = matches!(call, OsFunctionCall::ReadText(_));
    let appends = matches!(call, OsFunctionCall::AppendText(_) | OsFunctionCall::AppendBytes(_));
    let performed = match call {
        OsFunctionCall::AppendText(args) => appending.append(&path, Value::String(args.data)),
        OsFunctionCall::AppendBytes(args) => appending.append(&path, Value::Bytes(args.data)),
        call => {
            appending.close();
            perform(call, &path)
        }
    };
    match (performed, destination) {
        (Ok(MontyObject::Bytes(content)), _) if wants_text => decode(content),
        (Ok(result), _) => Ok(result),
        (Err(CallError::Os(Errno::ENOENT)), _) if appends => {
            let problem =
                "was moved or removed while open, and the monty engine holds only its path";
            Err(MontyException::new(
                ExcType::OSError,
                Some(format!("{} {problem}", StringRepr(&path))),
            ))
        }
        (Err(error), None) => Err(os_error(error, StringRepr(&path))),
        (Err(error), Some(to)) => {
            Err(os_error(error, format_args!("{} -> {}", StringRepr(&path), StringRepr(&to))))
        }
    }
}

fn perform(call: OsFunctionCall, path: &str) -> Served<MontyObject> {
    use OsFunctionCall as Call;
    let is = |op, kind| MontyObject::Bool(kind_of(op, path) == Ok(kind));
    let nothing = |_| MontyObject::None;
    match call {
        Call::Exists(_) => Ok(MontyObject::Bool(kind_of("stat", path).is_ok())),
        Call::IsFile(_) => Ok(is("stat", S_IFREG)),
        Call::IsDir(_) => Ok(is("stat", S_IFDIR)),
        Call::IsSymlink(_) => Ok(is("lstat", S_IFLNK)),
        Call::Stat(_) => stat(path),
        Call::ReadText(_) | Call::ReadBytes(_) => {
            with_file(path, O_RDONLY, read_to_end).map(MontyObject::Bytes)
        }
        Call::WriteText(args) => {
            with_file(path, REPLACE, |file| write(file, Value::String(args.data)))
        }
        Call::WriteBytes(args) => {
            with_file(path, REPLACE, |file| write(file, Value::Bytes(args.data)))
        }
        Call::Open(args) => open(path, args.mode),
        Call::Iterdir(_) => list(path),
        Call::Resolve(_) => resolve(path).map(path_object),
        Call::Absolute(_) => absolute(path).map(path_object),
        Call::Mkdir(args) => {
            make_folder(path, args.parents, args.exist_ok).map(|()| MontyObject::None)
        }
        Call::Unlink(_) => host::call("unlink", vec![path.into()]).map(nothing),
        Call::Rmdir(_) => host::call("rmdir", vec![path.into()]).map(nothing),
        Call::Rename(args) => {
            host::call("rename", vec![path.into(), args.dst.as_str().into()]).map(nothing)
        }
        _ => Err(Errno::ENOSYS.into()),
    }
}

/// The exception that Python raises. Monty has only these subclasses of `OSError`.
pub(crate) fn os_error(error: CallError, subject: impl std::fmt::Display) -> MontyException {
    let CallError::Os(errno) = error else { return MontyException::runtime_error(error) };
    let kind = match errno {
        Errno::ENOENT => ExcType::FileNotFoundError,
        Errno::EEXIST => ExcType::FileExistsError,
        Errno::EISDIR => ExcType::IsADirectoryError,
        Errno::ENOTDIR => ExcType::NotADirectoryError,
        Errno::EACCES | Errno::EPERM => ExcType::PermissionError,
        _ => ExcType::OSError,
    };
    MontyException::new(kind, Some(format!("[Errno {}] {errno}: {subject}", errno.code())))
}

fn decode(content: Vec<u8>) -> Result<MontyObject, MontyException> {
    let text = String::from_utf8(content).map_err(|error| {
        let (bytes, error) = (error.as_bytes(), error.utf8_error());
        let start = error.valid_up_to();
        let end = error.error_len().map_or(bytes.len(), |length| start + length);
        let reason = monty_types::utf8_error_reason(bytes[start], error.error_len());
        let message =
            monty_types::unicode_decode_error_msg("utf-8", bytes[start], start, end, reason);
        MontyException::new(ExcType::UnicodeDecodeError, Some(message))
    })?;
    Ok(MontyObject::String(crate::source::universal_newlines(text)))
}

fn open_file(path: &str, flags: i32) -> Served<Value> {
    host::call("open", vec![path.into(), flags.into(), 0o666.into()])
}

fn with_file<T>(path: &str, flags: i32, action: impl FnOnce(&Value) -> Served<T>) -> Served<T> {
    let file = open_file(path, flags)?;
    let result = action(&file);
    host::call("close", vec![file])?;
    result
}

pub(crate) fn read_to_end(file: &Value) -> Served<Vec<u8>> {
    let mut content = Vec::new();
    loop {
        let size = (content.len() as i64).clamp(READ_BYTES.start, READ_BYTES.end);
        match host::call("read", vec![file.clone(), size.into()])?.as_bytes() {
            None | Some([]) => return Ok(content),
            Some(piece) => content.extend_from_slice(piece),
        }
    }
}

/// The result counts characters of text, and bytes of anything else.
fn write(file: &Value, data: Value) -> Served<MontyObject> {
    let count =
        data.as_str().map_or(data.as_bytes().map_or(0, <[u8]>::len), |text| text.chars().count());
    host::call("write", vec![file.clone(), data])?;
    Ok(MontyObject::Int(count as i64))
}

/// Has the effects and the errors of opening. Monty's file object holds only the path.
fn open(path: &str, mode: FileMode) -> Served<MontyObject> {
    let flags = if mode.truncate() {
        REPLACE
    } else if mode.create() {
        APPEND
    } else {
        O_RDONLY
    };
    with_file(path, flags, |_| Ok(()))?;
    if flags == O_RDONLY && kind_of("stat", path) == Ok(S_IFDIR) {
        return Err(Errno::EISDIR.into());
    }
    Ok(MontyObject::FileHandle(MontyFileHandle { path: path.into(), mode, position: 0 }))
}

fn status(op: &str, path: &str) -> Served<[i64; 7]> {
    let fields = host::call(op, vec![path.into()])?;
    let fields = fields.as_list().unwrap_or_default();
    Ok(std::array::from_fn(|at| fields.get(at).and_then(Value::as_i64).unwrap_or(0)))
}

fn kind_of(op: &str, path: &str) -> Served<u32> {
    Ok(status(op, path)?[0] as u32 & S_IFMT)
}

fn stat(path: &str) -> Served<MontyObject> {
    let [mode, inode, device, size, accessed, modified, changed] = status("stat", path)?;
    let [accessed, modified, changed] = [accessed, modified, changed].map(|at| at as f64 / 1e9);
    Ok(monty_types::stat_result(mode, inode, device, 1, 0, 0, size, accessed, modified, changed))
}

fn list(path: &str) -> Served<MontyObject> {
    let entries = host::call("readdir", vec![path.into()])?;
    let names =
        entries.as_list().unwrap_or_default().iter().filter_map(|entry| entry.as_list()?.first());
    Ok(MontyObject::List(
        names.map(|name| path_object(Path::new(path).join(path_of(name)))).collect(),
    ))
}

fn make_folder(path: &str, parents: bool, exist_ok: bool) -> Served<()> {
    let parent =
        Path::new(path).parent().and_then(Path::to_str).filter(|parent| !parent.is_empty());
    match (host::call("mkdir", vec![path.into(), 0o777.into()]), parent) {
        (Err(CallError::Os(Errno::ENOENT)), Some(parent)) if parents => {
            make_folder(parent, true, true)?;
            make_folder(path, false, exist_ok)
        }
        (Err(_), _) if exist_ok && kind_of("stat", path) == Ok(S_IFDIR) => Ok(()),
        (result, _) => result.map(drop),
    }
}

fn absolute(path: &str) -> Served<PathBuf> {
    Ok(path_of(&host::call("getcwd", vec![])?).join(path))
}

/// Follows links as far as the path exists, as `Path.resolve` does.
fn resolve(path: &str) -> Served<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in absolute(path)?.components() {
        if part == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(part);
        if let Ok(real) =
            host::call("realpath", vec![resolved.as_os_str().as_encoded_bytes().into()])
        {
            resolved = path_of(&real);
        }
    }
    Ok(resolved)
}

/// Monty's strings cannot hold a name that is not UTF-8.
fn path_of(name: &Value) -> PathBuf {
    String::from_utf8_lossy(name.as_bytes().unwrap_or_default()).into_owned().into()
}

fn path_object(path: PathBuf) -> MontyObject {
    MontyObject::Path(path.to_string_lossy().into())
}

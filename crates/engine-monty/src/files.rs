//! Monty's file operations, which each take a whole path, on the bridge.

use std::path::{Component, Path, PathBuf};

use monty_types::{
    ExcType, FileMode, MontyException, MontyFileHandle, MontyObject, OsFunctionCall, StringRepr,
};
use runtime_core::engine::CallError;
use runtime_core::fs::{Errno, FileKind, Handle, Metadata, OpenOptions, nanos_of};
use runtime_worker::HOST;

use crate::errors::os_error;

type Served<T> = Result<T, CallError>;

/// The file that the last operation appended to, still open. To Monty each `write` is an operation
/// on a path, and most are followed by another.
#[derive(Default)]
pub(crate) struct Appending(Option<(String, Handle)>);

impl Appending {
    fn append(&mut self, path: &str, data: Vec<u8>) -> Served<()> {
        let file = match &self.0 {
            Some((open, file)) if open == path => *file,
            _ => {
                self.close();
                let file =
                    HOST.open(path.into(), OpenOptions { create: false, ..OpenOptions::APPEND })?;
                self.0 = Some((path.into(), file));
                file
            }
        };
        HOST.write(file, data, None).map(drop)
    }

    /// Must be called before anything else could move the file.
    pub(crate) fn close(&mut self) {
        if let Some((_, file)) = self.0.take() {
            HOST.close(file).ok();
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
        OsFunctionCall::AppendText(args) => {
            write_text(args.data, |data| appending.append(&path, data))
        }
        OsFunctionCall::AppendBytes(args) => {
            write_bytes(args.data, |data| appending.append(&path, data))
        }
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
    let is =
        |found: Served<Metadata>, kind| MontyObject::Bool(found.is_ok_and(|it| it.kind == kind));
    let nothing = |()| MontyObject::None;
    let replace = |data| HOST.write_file(path.into(), OpenOptions::WRITE, data);
    match call {
        Call::Exists(_) => Ok(MontyObject::Bool(HOST.stat(path.into()).is_ok())),
        Call::IsFile(_) => Ok(is(HOST.stat(path.into()), FileKind::File)),
        Call::IsDir(_) => Ok(is(HOST.stat(path.into()), FileKind::Dir)),
        Call::IsSymlink(_) => Ok(is(HOST.lstat(path.into()), FileKind::Symlink)),
        Call::Stat(_) => HOST.stat(path.into()).map(stat_result),
        Call::ReadText(_) | Call::ReadBytes(_) => {
            HOST.read_file(path.into(), OpenOptions::READ).map(MontyObject::Bytes)
        }
        Call::WriteText(args) => write_text(args.data, replace),
        Call::WriteBytes(args) => write_bytes(args.data, replace),
        Call::Open(args) => open(path, args.mode),
        Call::Iterdir(_) => list(path),
        Call::Resolve(_) => resolve(path).map(path_object),
        Call::Absolute(_) => absolute(path).map(path_object),
        Call::Mkdir(args) => {
            make_folder(path, args.parents, args.exist_ok).map(|()| MontyObject::None)
        }
        Call::Unlink(_) => HOST.remove_file(path.into()).map(nothing),
        Call::Rmdir(_) => HOST.remove_dir(path.into()).map(nothing),
        Call::Rename(args) => HOST.rename(path.into(), args.dst.as_str().into()).map(nothing),
        _ => Err(Errno::ENOSYS.into()),
    }
}

fn decode(content: Vec<u8>) -> Result<MontyObject, MontyException> {
    let text = String::from_utf8(content).map_err(|error| {
        let bytes = error.as_bytes();
        let error = error.utf8_error();
        let start = error.valid_up_to();
        let end = error.error_len().map_or(bytes.len(), |length| start + length);
        let reason = monty_types::utf8_error_reason(bytes[start], error.error_len());
        let message =
            monty_types::unicode_decode_error_msg("utf-8", bytes[start], start, end, reason);
        MontyException::new(ExcType::UnicodeDecodeError, Some(message))
    })?;
    Ok(MontyObject::String(crate::source::universal_newlines(text)))
}

/// The result counts characters.
fn write_text(text: String, write: impl FnOnce(Vec<u8>) -> Served<()>) -> Served<MontyObject> {
    let count = text.chars().count() as i64;
    write(text.into_bytes()).map(|()| MontyObject::Int(count))
}

fn write_bytes(data: Vec<u8>, write: impl FnOnce(Vec<u8>) -> Served<()>) -> Served<MontyObject> {
    let count = data.len() as i64;
    write(data).map(|()| MontyObject::Int(count))
}

/// Has the effects and the errors of opening. Monty's file object holds only the path.
fn open(path: &str, mode: FileMode) -> Served<MontyObject> {
    let options = if mode.truncate() {
        OpenOptions::WRITE
    } else if mode.create() {
        OpenOptions::APPEND
    } else {
        OpenOptions::READ
    };
    HOST.close(HOST.open(path.into(), options)?)?;
    if !options.write && is_dir(path) {
        return Err(Errno::EISDIR.into());
    }
    Ok(MontyObject::FileHandle(MontyFileHandle { path: path.into(), mode, position: 0 }))
}

fn is_dir(path: &str) -> bool {
    HOST.stat(path.into()).is_ok_and(|found| found.is_dir())
}

fn stat_result(found: Metadata) -> MontyObject {
    let mode = i64::from(found.kind.mode_bits() | found.mode);
    let [inode, device, size] = [found.inode, found.device, found.size].map(u64::cast_signed);
    let [accessed, modified, changed] =
        [found.accessed, found.modified, found.changed].map(|time| nanos_of(time) as f64 / 1e9);
    monty_types::stat_result(mode, inode, device, 1, 0, 0, size, accessed, modified, changed)
}

fn list(path: &str) -> Served<MontyObject> {
    let entries = HOST.read_dir(path.into())?.into_iter();
    Ok(MontyObject::List(entries.map(|it| path_object(Path::new(path).join(it.name))).collect()))
}

fn make_folder(path: &str, parents: bool, exist_ok: bool) -> Served<()> {
    let parent =
        Path::new(path).parent().and_then(Path::to_str).filter(|parent| !parent.is_empty());
    match (HOST.create_dir(path.into(), 0o777), parent) {
        (Err(CallError::Os(Errno::ENOENT)), Some(parent)) if parents => {
            make_folder(parent, true, true)?;
            make_folder(path, false, exist_ok)
        }
        (Err(_), _) if exist_ok && is_dir(path) => Ok(()),
        (result, _) => result,
    }
}

fn absolute(path: &str) -> Served<PathBuf> {
    Ok(HOST.cwd()?.join(path))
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
        if let Ok(real) = HOST.real_path(resolved.clone()) {
            resolved = real;
        }
    }
    Ok(resolved)
}

/// Monty's strings cannot hold a name that is not UTF-8.
fn path_object(path: PathBuf) -> MontyObject {
    MontyObject::Path(path.to_string_lossy().into())
}

//! The table of operations.

use std::io::SeekFrom;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::by_name::Arguments;
use super::{Answer, CallError, Finished, Request, serial};
use crate::fs::{Attributes, DirEntry, FsResult, Handle, Metadata, OpenOptions};
use crate::{Limits, Value};

macro_rules! operations {
    ($(
        $(#[doc = $doc:literal])*
        $variant:ident = $name:literal,
        $method:ident($($(#[$serde:meta])? $field:ident: $type:ty),*) -> $answer:ty;
    )*) => {
        /// One thing that a guest asks for. Its serde form leaves out [values](super::HoldsValues).
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[allow(missing_docs, reason = "each variant's own text explains its fields")]
        #[non_exhaustive]
        pub enum Operation {
            $(
                $(#[doc = $doc])*
                ///
                #[doc = concat!("By name: `", $name, "`.")]
                $variant { $($(#[$serde])? $field: $type),* },
            )*
            /// One that only some engine's own host side knows. The workspace answers `ENOSYS`.
            Custom {
                name: String,
                #[serde(with = "serial::detached")]
                args: Value,
            },
        }

        impl Operation {
            pub(super) fn named(name: &str, mut args: Arguments) -> FsResult<Self> {
                Ok(match name {
                    $($name => Self::$variant { $($field: args.take()?),* },)*
                    _ => Self::Custom { name: name.into(), args: args.into_rest() },
                })
            }
        }

        /// The guest's end of the protocol, for an interpreter that blocks. An implementation
        /// supplies the first three methods.
        ///
        /// # Errors
        ///
        /// Each method fails as its operation does on the host.
        #[allow(clippy::missing_errors_doc, reason = "they are the same for all")]
        pub trait Client {
            /// Sends a request, and waits for its answer.
            fn request(&self, request: Request) -> Result<Answer, CallError>;

            /// The job's limits on memory and on values. The other fields hold defaults.
            fn limits(&self) -> Limits;

            /// Whether a session's job has been asked to stop.
            fn is_interrupted(&self) -> bool;

            /// Makes a request that is [spelled by name](crate::engine::Host::serve), as the code
            /// inside an interpreter spells it.
            fn call(&self, name: &str, args: Vec<Value>) -> Result<Value, CallError> {
                self.request(Request::named(name, args)?).map(Answer::into_value)
            }

            /// See [`Request::Start`].
            fn start(&self, id: u64, operation: Operation) -> Result<bool, CallError> {
                self.request(Request::Start { id, operation })?.try_into()
            }

            /// See [`Request::Wait`].
            fn wait(&self, timeout: Option<Duration>) -> Result<Vec<Finished>, CallError> {
                self.request(Request::Wait(timeout))?.try_into()
            }

            /// Reads from a handle's position to the end.
            fn read_to_end(&self, handle: Handle) -> Result<Vec<u8>, CallError> {
                /// Most files fit, and the host makes a buffer of the size that is asked for.
                const FIRST_READ_BYTES: usize = 16 << 10;
                let mut content = Vec::new();
                loop {
                    let max_bytes = (content.len() * 8).max(FIRST_READ_BYTES) as u64;
                    let piece = self.read(handle, max_bytes, None)?;
                    if piece.is_empty() {
                        return Ok(content);
                    }
                    content.extend_from_slice(&piece);
                }
            }

            /// Opens a file, reads all of it and closes it.
            fn read_file(&self, path: PathBuf, options: OpenOptions) -> Result<Vec<u8>, CallError> {
                let handle = self.open(path, options)?;
                let content = self.read_to_end(handle);
                self.close(handle).and(content)
            }

            /// Opens a file, writes `data` and closes it.
            fn write_file(
                &self,
                path: PathBuf,
                options: OpenOptions,
                data: Vec<u8>,
            ) -> Result<(), CallError> {
                let handle = self.open(path, options)?;
                let written = self.write(handle, data, None);
                let closed = self.close(handle);
                written.and(closed)
            }

            $(
                $(#[doc = $doc])*
                fn $method(&self, $($field: $type),*) -> Result<$answer, CallError> {
                    self.request(Request::Perform(Operation::$variant { $($field),* }))?.try_into()
                }
            )*
        }
    };
}

operations! {
    /// Opens a file, or a folder for reading.
    Open = "open",
    open(#[serde(with = "serial::path")] path: PathBuf, options: OpenOptions) -> Handle;

    /// Closes a file. An error means that what was written may be lost.
    Close = "close", close(handle: Handle) -> ();

    /// Reads up to 1 MiB at `offset`, or at the handle's position. Nothing means the end.
    Read = "read", read(handle: Handle, max_bytes: u64, offset: Option<u64>) -> Vec<u8>;

    /// Writes all of `data` at `offset`, or at the handle's position, and counts it.
    Write = "write",
    write(handle: Handle, #[serde(with = "serde_bytes")] data: Vec<u8>, offset: Option<u64>) -> u64;

    /// Moves the handle's position, and gives it.
    Seek = "seek", seek(handle: Handle, #[serde(with = "serial::SeekFrom")] to: SeekFrom) -> u64;

    /// Cuts or extends an open file.
    SetLen = "truncate", set_len(handle: Handle, size: u64) -> ();

    /// Waits until what was written is durable.
    Sync = "sync", sync(handle: Handle) -> ();

    /// Describes what a path leads to.
    Stat = "stat", stat(#[serde(with = "serial::path")] path: PathBuf) -> Metadata;

    /// Describes an entry itself, even if it is a link.
    StatLink = "lstat", lstat(#[serde(with = "serial::path")] path: PathBuf) -> Metadata;

    /// Describes an open file.
    StatFile = "fstat", fstat(handle: Handle) -> Metadata;

    /// Succeeds if a path exists and, with `write`, is on a mount that can be written.
    Access = "access", access(#[serde(with = "serial::path")] path: PathBuf, write: bool) -> ();

    /// Lists a folder.
    ReadDir = "readdir", read_dir(#[serde(with = "serial::path")] path: PathBuf) -> Vec<DirEntry>;

    /// Makes a folder.
    CreateDir = "mkdir", create_dir(#[serde(with = "serial::path")] path: PathBuf, mode: u32) -> ();

    /// Removes an empty folder.
    RemoveDir = "rmdir", remove_dir(#[serde(with = "serial::path")] path: PathBuf) -> ();

    /// Removes a file or a link.
    RemoveFile = "unlink", remove_file(#[serde(with = "serial::path")] path: PathBuf) -> ();

    /// Moves an entry within one mount.
    Rename = "rename",
    rename(
        #[serde(with = "serial::path")] from: PathBuf,
        #[serde(with = "serial::path")] to: PathBuf
    ) -> ();

    /// Makes a link at `path`.
    Symlink = "symlink",
    symlink(
        #[serde(with = "serial::path")] target: PathBuf,
        #[serde(with = "serial::path")] path: PathBuf
    ) -> ();

    /// Reads a link's target.
    ReadLink = "readlink", read_link(#[serde(with = "serial::path")] path: PathBuf) -> PathBuf;

    /// The absolute path of an entry, with no link in it.
    RealPath = "realpath", real_path(#[serde(with = "serial::path")] path: PathBuf) -> PathBuf;

    /// Changes the mode or times of what a path leads to, or with `keep_link` of the entry itself.
    SetAttributes = "setattr",
    set_attributes(
        #[serde(with = "serial::path")] path: PathBuf,
        attributes: Attributes,
        keep_link: bool
    ) -> ();

    /// Changes the mode or times of an open file.
    SetFileAttributes = "fsetattr",
    set_file_attributes(handle: Handle, attributes: Attributes) -> ();

    /// Changes the working directory.
    ChangeDir = "chdir", chdir(#[serde(with = "serial::path")] path: PathBuf) -> ();

    /// The working directory.
    CurrentDir = "getcwd", cwd() -> PathBuf;

    /// Gives the umask, and then sets it to `mask` if there is one.
    Umask = "umask", umask(mask: Option<u32>) -> u64;

    /// Whether the guest has a file open for writing, and so may have something to flush.
    HasWriters = "has_writers", has_writers() -> bool;

    /// Whether the caller gave any standard input.
    HasStdin = "has_stdin", has_stdin() -> bool;

    /// The tools, as the guest's language spells them: `NAME`, or `NAMESPACE.NAME`.
    ToolNames = "tools", tool_names() -> Vec<String>;

    /// Whether the workspace has any tool, or a group that may get some.
    HasTools = "has_tools", has_tools() -> bool;

    /// A tool's stub, or null for a namespace. For anything else the error says what may be meant.
    ToolHelp = "tool_help", tool_help(name: String) -> Value;

    /// Calls a tool with a map of arguments.
    CallTool = "tool", call_tool(name: String, #[serde(with = "serial::detached")] args: Value) -> Value;
}

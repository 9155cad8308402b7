//! Doing an operation, on the host.

use super::{Answer, CallError, Operation};
use crate::engine::Output;
use crate::fs::{Errno, Files, FsResult, Handle};
use crate::{Language, Stdin, Stream, ToolError, Value};

const MAX_READ_BYTES: u64 = 1 << 20;

/// The parts of a [`Host`](crate::engine::Host) that operations use. A started one has its own.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Performer<'h> {
    pub(in crate::engine) language: Language,
    pub(in crate::engine) files: &'h Files,
    pub(in crate::engine) stdin: &'h Stdin,
    pub(in crate::engine) output: &'h Output,
}

impl Performer<'_> {
    pub(in crate::engine) async fn perform(
        self,
        operation: Operation,
    ) -> Result<Answer, CallError> {
        let files = self.files;
        Ok(match operation {
            Operation::CallTool { name, args } => self.call_tool(&name, args).await?.into(),
            Operation::ToolNames {} => {
                Box::pin(files.dispatch().registry().settled()).await.paths(self.language).into()
            }
            Operation::HasTools {} => (!files.dispatch().registry().is_empty()).into(),
            Operation::ToolHelp { name } => {
                Value::from(files.dispatch().registry().help(&name, self.language).await?).into()
            }
            Operation::HasWriters {} => files.has_open_writers().into(),
            Operation::HasStdin {} => self.stdin.is_connected().into(),
            // Boxed, so that a tool call does not pay for the size of the file operations' futures.
            operation => Box::pin(self.perform_on_files(operation)).await?,
        })
    }

    async fn perform_on_files(self, operation: Operation) -> FsResult<Answer> {
        let files = self.files;
        Ok(match operation {
            Operation::Open { path, options } => files.open(path, options).await?.into(),
            Operation::Close { handle } => self.close(handle).await?.into(),
            Operation::Read { handle, max_bytes, offset } => {
                let mut buffer = vec![0; max_bytes.min(MAX_READ_BYTES) as usize];
                let count = match offset {
                    Some(offset) => files.read_at(handle, &mut buffer, offset).await?,
                    None => self.read(handle, &mut buffer).await?,
                };
                buffer.truncate(count);
                buffer.into()
            }
            Operation::Write { handle, data, offset } => {
                match offset {
                    Some(offset) => files.write_at(handle, &data, offset).await?,
                    None => self.write(handle, &data).await?,
                }
                (data.len() as u64).into()
            }
            Operation::Seek { handle, to } => files.seek(handle, to).await?.into(),
            Operation::SetLen { handle, size } => files.set_len(handle, size).await?.into(),
            Operation::Sync { handle } => files.sync(handle).await?.into(),
            Operation::Stat { path } => files.stat(path).await?.into(),
            Operation::StatLink { path } => files.lstat(path).await?.into(),
            Operation::StatFile { handle } => files.fstat(handle).await?.into(),
            Operation::Access { path, write } => files.access(path, write).await?.into(),
            Operation::ReadDir { path } => files.read_dir(path).await?.into(),
            Operation::CreateDir { path, mode } => files.create_dir(path, mode).await?.into(),
            Operation::RemoveDir { path } => files.remove_dir(path).await?.into(),
            Operation::RemoveFile { path } => files.remove_file(path).await?.into(),
            Operation::Rename { from, to } => files.rename(from, to).await?.into(),
            Operation::Symlink { target, path } => files.symlink(target, path).await?.into(),
            Operation::ReadLink { path } => files.read_link(path).await?.into(),
            Operation::RealPath { path } => files.real_path(path).await?.into(),
            Operation::SetAttributes { path, attributes, keep_link } => {
                files.set_attributes(path, attributes, !keep_link).await?.into()
            }
            Operation::SetFileAttributes { handle, attributes } => {
                files.set_file_attributes(handle, attributes).await?.into()
            }
            Operation::ChangeDir { path } => files.chdir(path).await?.into(),
            Operation::CurrentDir {} => files.cwd().into(),
            Operation::Umask { mask } => {
                u64::from(mask.map_or(files.umask(), |mask| files.set_umask(mask))).into()
            }
            Operation::CallTool { .. }
            | Operation::ToolNames {}
            | Operation::HasTools {}
            | Operation::ToolHelp { .. }
            | Operation::HasWriters {}
            | Operation::HasStdin {}
            | Operation::Custom { .. } => return Err(Errno::ENOSYS),
        })
    }

    pub(in crate::engine) fn call_tool(
        self,
        name: &str,
        args: Value,
    ) -> impl Future<Output = Result<Value, ToolError>> {
        self.files.dispatch().call_tool_from(self.language, self.files.scope(), name, args)
    }

    pub(in crate::engine) async fn read(
        self,
        handle: Handle,
        buffer: &mut [u8],
    ) -> FsResult<usize> {
        match handle {
            Handle::STDIN => self.stdin.read(buffer).await.map_err(Errno::from),
            _ => Box::pin(self.files.read(handle, buffer)).await,
        }
    }

    pub(in crate::engine) async fn write(self, handle: Handle, data: &[u8]) -> FsResult<()> {
        match handle {
            Handle::STDOUT => self.output.write(Stream::Stdout, data).await,
            Handle::STDERR => self.output.write(Stream::Stderr, data).await,
            // Boxed, so that printing does not pay for the size of its future.
            _ => Box::pin(self.files.write(handle, data)).await,
        }
    }

    pub(in crate::engine) async fn close(self, handle: Handle) -> FsResult<()> {
        if handle.is_stream() { Ok(()) } else { self.files.close_and_check(handle).await }
    }
}

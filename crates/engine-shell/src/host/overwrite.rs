//! Giving a file new content without damaging it on a full disk or a spent quota.

use std::path::Path;

use runtime_core::engine::Host;
use runtime_core::fs::{FileKind, Files, FsResult, Handle, OpenOptions};

/// Makes `content` all of the file at `path`, which gets `mode` if it is new.
pub(super) async fn write_file(
    host: &Host,
    path: &Path,
    content: &[u8],
    mode: u32,
) -> FsResult<()> {
    let files = host.files();
    let file =
        files.open(path, OpenOptions { truncate: false, mode, ..OpenOptions::WRITE }).await?;
    let written = match files.fstat(file).await {
        Ok(found) if found.kind == FileKind::File => {
            overwrite(files, file, found.size, content).await
        }
        _ => host.write(file, content).await,
    };
    host.close(file).await.and(written)
}

/// What needs new room is written first, while the old content can still be restored.
async fn overwrite(files: &Files, file: Handle, old_size: u64, content: &[u8]) -> FsResult<()> {
    let (head, tail) = content.split_at(old_size.min(content.len() as u64) as usize);
    if !tail.is_empty()
        && let Err(errno) = files.write_at(file, tail, old_size).await
    {
        files.set_len(file, old_size).await.ok();
        return Err(errno);
    }
    if !head.is_empty()
        && let Err(errno) = files.write_at(file, head, 0).await
    {
        // A sparse or copy-on-write file needs room for this too. Empty is better than a mix.
        files.set_len(file, 0).await.ok();
        return Err(errno);
    }
    if tail.is_empty() { files.set_len(file, content.len() as u64).await } else { Ok(()) }
}

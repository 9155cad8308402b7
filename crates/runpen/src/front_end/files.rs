//! An application's own reads and writes of the files of a workspace or a session.

use std::path::Path;

use runtime_core::Workspace;
use runtime_core::fs::{Errno, Files, FsResult};

/// The largest file that is read whole unless the caller asks. A guest can give a sparse file any size.
pub const DEFAULT_READ_BYTES: u64 = 256 << 20;

/// Whether a write to this absolute guest path would outlast a call that has no session.
pub fn is_mounted(workspace: &Workspace, path: &Path) -> bool {
    workspace.mounts().iter().any(|point| path.starts_with(&point.path))
}

/// Makes or replaces a file, and the folders above it.
///
/// # Errors
///
/// As [`Files`].
pub async fn write_with_folders(files: &Files, path: &Path, content: &[u8]) -> FsResult<()> {
    match files.write_file(path, content).await {
        Err(Errno::ENOENT) => {}
        written => return written,
    }
    let folders: Vec<_> = path.ancestors().skip(1).collect();
    for folder in folders.into_iter().rev() {
        if files.stat(folder).await == Err(Errno::ENOENT) {
            match files.create_dir(folder, 0o777).await {
                // Another write may have made it meanwhile.
                Ok(()) | Err(Errno::EEXIST) => {}
                Err(errno) => return Err(errno),
            }
        }
    }
    files.write_file(path, content).await
}

//! The edits of `sed -i` and `yq -i`. They are held until the command has ended, since only then is
//! it known whether a cap cut them short. Each then replaces its file in one rename.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bashkit::{FileSystem, Result};
use parking_lot::Mutex;

use super::ask;
use super::files::{self, Bridge};

/// bashkit writes an edit to a file whose name starts with this, and renames that.
const TEMPORARY: &str = ".bashkit-";

#[derive(Default)]
pub(super) struct HeldWrites(Mutex<Vec<Write>>);

struct Write {
    path: PathBuf,
    content: Vec<u8>,
    /// The file that this one then replaces.
    replaces: Option<PathBuf>,
}

impl HeldWrites {
    /// Holds a write if it is an edit, and says whether it did.
    pub(super) fn hold(&self, path: &Path, content: &[u8]) -> bool {
        let is_edit = is_temporary(path);
        if is_edit {
            self.0.lock().push(Write {
                path: path.into(),
                content: content.into(),
                replaces: None,
            });
        }
        is_edit
    }

    /// Notes a rename if it is that of a held edit, and says whether it was.
    pub(super) fn rename(&self, from: &Path, to: &Path) -> bool {
        let mut writes = self.0.lock();
        let write = writes.last_mut().filter(|write| write.path == from);
        write.map(|write| write.replaces = Some(to.into())).is_some()
    }

    /// Makes the edits, and returns a complaint of the first that fails.
    pub(super) async fn apply(&self) -> Option<String> {
        let writes = std::mem::take(&mut *self.0.lock());
        for Write { path, content, replaces } in writes {
            let Some(target) = replaces else { continue };
            if let Err(error) = replace(&target, &path, &content).await {
                return Some(format!(
                    "couldn't edit {}: {}",
                    target.display(),
                    files::reason(&error)
                ));
            }
        }
        None
    }
}

pub(super) fn is_temporary(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TEMPORARY))
}

async fn replace(target: &Path, temporary: &Path, content: &[u8]) -> Result<()> {
    let bridge = Bridge::default();
    let mode = files::stat(target)?.mode;
    let replaced = async {
        files::write(temporary, content, mode)?;
        bridge.chmod(temporary, mode).await?;
        bridge.rename(temporary, target).await
    };
    let Err(error) = replaced.await else { return Ok(()) };
    ask(|host| host.remove_file(files::for_host(temporary))).ok();
    // Policy may allow only the file itself. A write to it that finds no room changes nothing.
    if files::is(&error, ErrorKind::PermissionDenied) {
        return files::write(target, content, mode);
    }
    Err(error)
}

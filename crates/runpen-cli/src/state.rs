//! The user's folder for console history and saved patches.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

/// `$XDG_STATE_HOME/runpen`, which only its owner can enter.
pub(crate) fn folder() -> io::Result<PathBuf> {
    let stated =
        std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = stated.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let folder = base.ok_or_else(|| io::Error::other("there is no home folder"))?.join("runpen");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    Ok(folder)
}

//! The user's folder for console history and saved overlay changes.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use runpen::fs::ChangeStore;

/// `$XDG_STATE_HOME/runpen`, which only its owner can enter.
pub(crate) fn folder() -> io::Result<PathBuf> {
    let folder = path()?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    Ok(folder)
}

/// Nothing is made until a change is saved.
pub(crate) fn change_store() -> io::Result<ChangeStore> {
    Ok(ChangeStore::new(path()?.join("changes")))
}

fn path() -> io::Result<PathBuf> {
    let stated =
        std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = stated.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let missing = || io::Error::other("there is no home folder to save in: set XDG_STATE_HOME");
    Ok(base.ok_or_else(missing)?.join("runpen"))
}

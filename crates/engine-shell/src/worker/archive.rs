//! What `tar -c` would damage. bashkit stores a link's target in its place, and cuts a long name.

use std::io;
use std::path::{Path, PathBuf};

use bashkit::DirEntry;

use super::files;
use super::halt::halt;
use super::stand_in::last_flag;

pub(super) const MAX_NAME_BYTES: usize = 100;

/// A call of `tar` that makes an archive.
pub(super) struct Archiving {
    /// Where each argument leads, and its length as written.
    roots: Vec<(PathBuf, usize)>,
    follows_links: bool,
}

impl Archiving {
    pub(super) fn of(cwd: &Path, args: &[String]) -> Option<Self> {
        let mut args = args.to_vec();
        if let Some(letters) = args.first_mut().filter(|first| !first.starts_with('-')) {
            letters.insert(0, '-');
        }
        last_flag(&args, &[('c', "--create")])?;
        // Any argument could be the folder of `-C`.
        let named = args.iter().map(|arg| arg.strip_prefix("--directory=").unwrap_or(arg));
        let folders = named
            .map(|arg| cwd.join(arg))
            .filter(|folder| files::stat(folder).is_ok_and(|found| found.file_type.is_dir()));
        let changes_folder = args.iter().any(|arg| arg.starts_with("--directory"))
            || last_flag(&args, &[('C', "--directory")]).is_some();
        let folders: Vec<_> = folders.take_while(|_| changes_folder).chain([cwd.into()]).collect();
        let root = |folder: &PathBuf, arg: &String| {
            (bashkit::normalize_path(&folder.join(arg)), arg.trim_matches('/').len())
        };
        let roots = folders.iter().flat_map(|folder| args.iter().map(move |arg| root(folder, arg)));
        let follows_links = last_flag(&args, &[('h', "--dereference")]).is_some();
        Some(Self { roots: roots.collect(), follows_links })
    }

    /// Admits a folder, and the broken links in it, which `tar` never comes to read.
    pub(super) fn admit_listing(&self, folder: &Path, entries: &[DirEntry]) -> io::Result<()> {
        let links = entries.iter().filter(|entry| entry.metadata.file_type.is_symlink());
        let mut broken =
            links.map(|link| folder.join(&link.name)).filter(|link| files::stat(link).is_err());
        self.admit(folder).and_then(|()| broken.try_for_each(|link| self.admit(&link)))
    }

    /// Halts the line if the archive could not hold `path` as it is.
    pub(super) fn admit(&self, path: &Path) -> io::Result<()> {
        let name_length = |(root, written): &(PathBuf, usize)| {
            let below = path.strip_prefix(root).ok()?.as_os_str().len();
            Some(written + below + usize::from(below > 0))
        };
        let is_link = || files::lstat(path).is_ok_and(|found| found.file_type.is_symlink());
        let problem = if self.roots.iter().filter_map(name_length).min() > Some(MAX_NAME_BYTES) {
            "a name of more than 100 bytes"
        } else if !self.follows_links && is_link() {
            "a link"
        } else {
            return Ok(());
        };
        let path = path.display();
        Err(halt(format!("tar: {path}: cannot store {problem} (use `python3 -m tarfile`)")))
    }
}

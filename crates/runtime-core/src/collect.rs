//! Bringing back files that a call wrote, such as plots, which scratch would not keep.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::Reach;
use crate::fs::{FileKind, Files, Mode};

/// How many entries are searched for what a host process wrote.
const MAX_SEARCHED: usize = 5000;
/// The kernel stamps files with a clock that lags by up to a tick.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Which of the files that a call wrote to put in its result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collect {
    /// Extensions, in lower case and without the dot.
    pub extensions: &'static [&'static str],
    /// The most files.
    pub max_files: usize,
    /// The most bytes, over all of them.
    pub max_bytes: u64,
}

/// A file that a call wrote.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collected {
    /// Its guest path.
    pub path: PathBuf,
    /// `None` if it is past [`Collect::max_bytes`].
    pub content: Option<Vec<u8>>,
}

impl Collect {
    /// Up to `max_files` files with one of `extensions`, and `max_bytes` of their content.
    pub const fn new(
        extensions: &'static [&'static str],
        max_files: usize,
        max_bytes: u64,
    ) -> Self {
        Self { extensions, max_files, max_bytes }
    }

    pub(crate) fn note(&self, path: &Path, paths: &mut Vec<PathBuf>) {
        let wanted = path
            .extension()
            .is_some_and(|found| self.extensions.iter().any(|one| found.eq_ignore_ascii_case(one)));
        if wanted && paths.len() < self.max_files && !paths.iter().any(|known| known == path) {
            paths.push(path.into());
        }
    }

    pub(crate) async fn gather(
        self,
        files: &Files,
        reach: Reach,
        since: SystemTime,
    ) -> Vec<Collected> {
        let mut paths = files.scope().take_written();
        if reach == Reach::Host {
            self.search(files, since - CLOCK_TICK, &mut paths).await;
        }
        let mut collected = Vec::new();
        let mut room = self.max_bytes;
        for path in paths {
            match files.read_file_within(&path, room).await {
                Ok(content) => {
                    room -= content.len() as u64;
                    collected.push(Collected { path, content: Some(content) });
                }
                Err(crate::fs::Errno::EFBIG) => collected.push(Collected { path, content: None }),
                // It was removed again, or policy hides it.
                Err(_) => {}
            }
        }
        collected
    }

    /// A host process writes to plain folders without passing the bridge.
    async fn search(&self, files: &Files, since: SystemTime, paths: &mut Vec<PathBuf>) {
        let plain = files
            .dispatch()
            .resolver()
            .mounts()
            .iter()
            .filter(|point| point.mode == Mode::ReadWrite);
        let mut folders: std::collections::VecDeque<_> =
            plain.map(|point| (point, PathBuf::new())).collect();
        let mut searched = 0;
        while let Some((point, folder)) = folders.pop_front().filter(|_| searched < MAX_SEARCHED) {
            for entry in point.mount.read_dir(&folder).await.unwrap_or_default() {
                searched += 1;
                let inner = folder.join(entry.name);
                let mut candidate = Vec::new();
                self.note(&inner, &mut candidate);
                if entry.kind == FileKind::Dir {
                    folders.push_back((point, inner));
                } else if !candidate.is_empty()
                    && point.mount.stat(&inner).await.is_ok_and(|found| found.changed >= since)
                {
                    self.note(&point.path.join(inner), paths);
                }
            }
        }
    }
}

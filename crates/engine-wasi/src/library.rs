//! The standard library as a read-only mount, served from the executable.

use std::path::Path;

use runtime_core::async_trait;
use runtime_core::fs::{
    DirEntry, Errno, FileKind, FsResult, Metadata, Mount, MountFile, OpenOptions,
};

use crate::image::{self, FACTS};

pub(crate) struct Library;

fn file(path: &Path) -> Option<&'static [u8]> {
    let index = FACTS.library.binary_search_by_key(&path.to_str()?, |entry| entry.0).ok()?;
    let (_, start, end) = FACTS.library[index];
    Some(&image::library()[start..end])
}

/// The rest of each path under `folder`.
fn paths_below(folder: &Path) -> impl Iterator<Item = &'static str> + use<> {
    let prefix = folder.join("").to_string_lossy().into_owned();
    let first = FACTS.library.partition_point(|entry| *entry.0 < *prefix);
    FACTS.library[first..].iter().map_while(move |entry| entry.0.strip_prefix(&prefix))
}

#[async_trait]
impl Mount for Library {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        match file(path) {
            Some(content) => Content(content).stat().await,
            None => paths_below(path)
                .next()
                .map(|_| Metadata::new(FileKind::Dir, 0))
                .ok_or(Errno::ENOENT),
        }
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        let entry = |rest: &'static str| {
            rest.split_once('/').map_or((rest, FileKind::File), |(name, _)| (name, FileKind::Dir))
        };
        let mut entries: Vec<_> = paths_below(path).map(entry).collect();
        entries.dedup();
        Ok(entries.into_iter().map(|(name, kind)| DirEntry::new(name, kind)).collect())
    }

    async fn open(&self, path: &Path, _: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        Ok(Box::new(Content(file(path).ok_or(Errno::ENOENT)?)))
    }
}

struct Content(&'static [u8]);

#[async_trait]
impl MountFile for Content {
    async fn stat(&self) -> FsResult<Metadata> {
        Ok(Metadata::new(FileKind::File, self.0.len() as u64))
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        Ok(std::io::Read::read(&mut self.0.get(offset as usize..).unwrap_or_default(), buffer)?)
    }
}

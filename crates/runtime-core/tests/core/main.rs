//! runtime-core with no engine.

mod detect;
mod disk;
mod faulty;
mod mounts;
mod overlay;
mod overlay_model;
mod resolver;
mod store;
mod tools;
mod values;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(work)
}

/// Each entry: its `st_mode`, and the content of a file or the target of a link.
type Tree = BTreeMap<PathBuf, (u32, Option<String>)>;

fn tree(root: &Path) -> Tree {
    let (mut entries, mut pending) = (Tree::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let found = path.symlink_metadata().unwrap();
        let target =
            fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
        let content = target.or_else(|_| fs::read(&path)).ok();
        if found.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        let content = content.map(|bytes| bytes.escape_ascii().to_string());
        entries.insert(path.strip_prefix(root).unwrap().into(), (found.mode(), content));
    }
    entries
}

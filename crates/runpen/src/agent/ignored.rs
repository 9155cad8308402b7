//! Which paths of a mount git would ignore.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;
use runtime_core::engine::offload;
use runtime_core::fs::Files;

/// A guest can write these files. Beyond the bounds their rules are left out, so more is shown.
const MAX_FILE_BYTES: u64 = 64 << 10;
const MAX_RULES_BYTES: usize = 256 << 10;
const MAX_FILES: usize = 256;

/// Compiled rules, by their text.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<Vec<u8>, Arc<Gitignore>>>);

/// The rules of one mount, read as they are needed.
pub(super) struct Rules<'a> {
    cache: &'a Cache,
    files: Files,
    mount: &'a Path,
    folders: HashMap<PathBuf, Folder>,
    room: usize,
}

#[derive(Clone, Default)]
struct Folder {
    /// The outermost ignored folder that it is or is in.
    ignored_as: Option<PathBuf>,
    /// Those that apply inside it, outermost first, each with its own folder.
    rules: Vec<(PathBuf, Arc<Gitignore>)>,
}

impl<'a> Rules<'a> {
    pub(super) fn new(cache: &'a Cache, files: Files, mount: &'a Path) -> Self {
        Self { cache, files, mount, folders: HashMap::new(), room: MAX_RULES_BYTES }
    }

    /// If git would ignore `path`, the ignored folder that it is in, or else itself.
    pub(super) async fn ignored_as(&mut self, path: &Path) -> Option<PathBuf> {
        let parent = path.parent()?;
        let unknown: Vec<_> =
            parent.ancestors().take_while(|folder| !self.folders.contains_key(*folder)).collect();
        for folder in unknown.into_iter().rev() {
            let entered = self.enter(folder).await;
            self.folders.insert(folder.into(), entered);
        }
        let folder = &self.folders[parent];
        folder.ignored_as.clone().or_else(|| folder.ignores(path, false).then(|| path.into()))
    }

    /// Its parent has been entered.
    async fn enter(&mut self, path: &Path) -> Folder {
        let mut folder =
            path.parent().map(|parent| self.folders[parent].clone()).unwrap_or_default();
        if folder.ignored_as.is_none() && (path.ends_with(".git") || folder.ignores(path, true)) {
            folder.ignored_as = Some(path.into());
        }
        if folder.ignored_as.is_none() {
            let of_repository = path.parent().is_none().then_some(".git/info/exclude");
            for name in of_repository.into_iter().chain([".gitignore"]) {
                let rules = self.read(&path.join(name)).await;
                folder.rules.extend(rules.map(|rules| (path.into(), rules)));
            }
        }
        folder
    }

    async fn read(&mut self, file: &Path) -> Option<Arc<Gitignore>> {
        let text = self.files.read_file_within(self.mount.join(file), MAX_FILE_BYTES).await.ok()?;
        self.room = self.room.checked_sub(text.len().max(MAX_RULES_BYTES / MAX_FILES))?;
        if let Some(known) = self.cache.0.lock().get(&text) {
            return Some(known.clone());
        }
        let (text, rules) = offload(move || {
            let rules = compile(&String::from_utf8_lossy(&text));
            (text, rules)
        })
        .await;
        let mut cache = self.cache.0.lock();
        if cache.len() >= MAX_FILES || cache.keys().map(Vec::len).sum::<usize>() > MAX_RULES_BYTES {
            cache.clear();
        }
        Some(cache.entry(text).or_insert(Arc::new(rules)).clone())
    }
}

impl Folder {
    /// The innermost file that has a rule for `path` decides.
    fn ignores(&self, path: &Path, is_dir: bool) -> bool {
        let verdict = |(folder, rules): &(PathBuf, Arc<Gitignore>)| {
            let matched = rules.matched(path.strip_prefix(folder).ok()?, is_dir);
            (!matched.is_none()).then(|| matched.is_ignore())
        };
        self.rules.iter().rev().find_map(verdict).unwrap_or(false)
    }
}

/// As git does, it passes over a line that is no pattern.
fn compile(text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in text.trim_start_matches('\u{feff}').lines() {
        builder.add_line(None, line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

//! From one mount's edits to the steps that apply them, or to their conflicts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::commit::Target;
use super::merge::with_mode;
use super::{Item, Resolution, Stamp, Step, absent_as_none, resolve, sqlite};
use crate::fs::{Errno, FileKind, LockKind, Metadata, Mount, OpenOptions};

/// An operation that failed, and its path inside the mount.
pub(super) type Fault = (PathBuf, Errno);

/// What a commit does to one mount.
#[derive(Default)]
pub(super) struct Plan {
    /// If there is any, the rest is empty.
    pub(super) conflicts: BTreeSet<PathBuf>,
    /// The files that a program of the host is working on. If there is any, the rest is empty.
    pub(super) in_use: Vec<PathBuf>,
    /// The files to write under temporary names first.
    pub(super) staging: Vec<Staging>,
    pub(super) steps: Vec<Step>,
    pub(super) temporaries: Vec<PathBuf>,
}

pub(super) struct Staging {
    pub(super) name: PathBuf,
    pub(super) item: Item,
    /// The index of the step that puts it in place, which needs its stamp.
    pub(super) step: usize,
}

/// What is at a path, and what is to be there instead.
struct Put {
    old: Option<Metadata>,
    new: Option<Item>,
}

struct Planner<'t> {
    lower: &'t dyn Mount,
    /// Makes this commit's temporary names its own.
    token: u64,
    puts: BTreeMap<PathBuf, Put>,
    /// The entries that stay and get another mode, with the old one and the new.
    modes: BTreeMap<PathBuf, (u32, u32)>,
    /// The folders of the tree below that were seen to exist, and that stay.
    lasting: BTreeSet<PathBuf>,
    plan: Plan,
}

/// With `force`, the guest's version wins a conflict wherever there is room for it.
pub(super) async fn plan(target: &Target, force: bool, token: u64) -> Result<Plan, Fault> {
    let lower = &*target.lower;
    let umask = if lower.host_path().is_some() { host_umask()? } else { 0 };
    let mut planner = Planner {
        lower,
        token,
        puts: BTreeMap::new(),
        modes: BTreeMap::new(),
        lasting: BTreeSet::from([PathBuf::new()]),
        plan: Plan::default(),
    };
    for (path, edit) in &target.edits {
        let (old, resolution) = resolve(lower, path, edit, umask).await.map_err(at(path))?;
        let new = match resolution {
            Resolution::Landed => continue,
            Resolution::SetMode(mode) => {
                planner.modes.insert(path.clone(), (old.map_or(mode, |old| old.mode), mode));
                continue;
            }
            Resolution::Put(new) => new,
            Resolution::Conflict if force => {
                let base = edit.base.as_deref();
                edit.new.as_ref().map(|new| with_mode(new, base, old.as_ref(), umask))
            }
            Resolution::Conflict => {
                planner.plan.conflicts.insert(path.clone());
                continue;
            }
        };
        planner.make_room(path, umask).await?;
        planner.puts.insert(path.clone(), Put { old, new });
    }
    planner.check_removed_folders(force).await?;
    planner.check_sources().await?;
    planner.check_users().await?;
    if planner.plan.conflicts.is_empty() && planner.plan.in_use.is_empty() {
        planner.order_steps();
    }
    Ok(planner.plan)
}

impl Planner<'_> {
    /// Sees to it that the folders above `path` will exist. The host may have removed them.
    async fn make_room(&mut self, path: &Path, umask: u32) -> Result<(), Fault> {
        for folder in path.ancestors().skip(1) {
            if self.lasting.contains(folder) {
                break;
            } else if self.puts.contains_key(folder) {
                continue;
            }
            match absent_as_none(self.lower.stat(folder).await).map_err(at(folder))? {
                Some(found) if found.is_dir() => self.lasting.insert(folder.into()),
                Some(_) => self.plan.conflicts.insert(folder.into()),
                None => {
                    let new = Some(Item::new(FileKind::Dir, 0o755 & !umask, b""));
                    self.puts.insert(folder.into(), Put { old: None, new }).is_none()
                }
            };
        }
        Ok(())
    }

    /// A folder goes only if all in it does. With `force`, one that is only removed stays instead.
    async fn check_removed_folders(&mut self, force: bool) -> Result<(), Fault> {
        let removed = self.puts.iter().filter(|(_, put)| put.old.is_some_and(|old| old.is_dir()));
        let removed: Vec<_> = removed.map(|(path, _)| path.clone()).collect();
        for folder in removed.into_iter().rev() {
            let entries = self.lower.read_dir(&folder).await.map_err(at(&folder))?;
            let mut staying: Vec<_> =
                entries.iter().map(|entry| folder.join(&entry.name)).collect();
            staying.retain(|path| self.puts.get(path).is_none_or(|put| put.new.is_some()));
            if staying.is_empty() {
                continue;
            } else if force && self.puts[&folder].new.is_none() {
                self.puts.remove(&folder);
                self.lasting.insert(folder);
            } else {
                self.plan.conflicts.extend(staying);
            }
        }
        Ok(())
    }

    /// A file that was moved without being read needs its source as it was.
    async fn check_sources(&mut self) -> Result<(), Fault> {
        for (path, put) in &self.puts {
            if let Some(new) = put.new.as_ref().filter(|new| new.content.is_none() && !new.is_dir())
                && self.vacated_source(new).is_none()
                && new.open_source(self.lower).await.map_err(at(path))?.is_none()
            {
                self.plan.conflicts.insert(path.clone());
            }
        }
        Ok(())
    }

    /// Replacing a database under a program that has it locked, or beside a log that is not its
    /// own, would corrupt it.
    async fn check_users(&mut self) -> Result<(), Fault> {
        for (path, put) in &self.puts {
            let is_database = put.new.as_ref().is_some_and(sqlite::is_database);
            let belongs_to_one = is_database || sqlite::database_of(path).is_some();
            if !belongs_to_one || put.old.is_none_or(|old| old.kind != FileKind::File) {
                continue;
            }
            let file = self.lower.open(path, OpenOptions::READ).await.map_err(at(path))?;
            let lock = file.conflicting_lock(0..u64::MAX, LockKind::Exclusive).await;
            let log = sqlite::log_of(path);
            let log_stays = !self.puts.contains_key(&log)
                && self.lower.stat(&log).await.is_ok_and(|found| found.size > 0);
            if lock.is_ok_and(|lock| lock != LockKind::Unlocked) || (is_database && log_stays) {
                self.plan.in_use.push(path.clone());
            }
        }
        Ok(())
    }

    /// The path that `new` was moved from, if it is unchanged there and is leaving.
    fn vacated_source<'i>(&self, new: &'i Item) -> Option<&'i Path> {
        let source = new.source.as_ref().filter(|_| !new.is_dir())?;
        let old = self.puts.get(&source.path)?.old?;
        (old.kind == new.kind && Stamp::of(&old) == source.stamp).then_some(&*source.path)
    }

    fn order_steps(&mut self) {
        let wanted = self.puts.iter().filter_map(|(to, put)| {
            Some((self.vacated_source(put.new.as_ref()?)?.to_owned(), to.clone()))
        });
        // From where to where a file moves whole. Any other copy of it is staged.
        let moves: BTreeMap<_, _> = wanted.collect();
        let puts = std::mem::take(&mut self.puts);

        for (path, put) in &puts {
            if let Some(old) = put.old.filter(|old| old.is_dir() && old.mode & 0o300 != 0o300) {
                let new = old.mode | 0o300;
                self.plan.steps.push(Step::SetMode { path: path.clone(), old: old.mode, new });
            }
        }
        let mut moving = BTreeMap::new();
        for (path, put) in puts.iter().rev() {
            let Some(old) = put.old else { continue };
            if old.is_dir() {
                self.plan.steps.push(Step::RemoveDir { path: path.clone(), mode: old.mode });
            } else if moves.contains_key(path) || put.new.as_ref().is_none_or(Item::is_dir) {
                let aside = self.temporary(path);
                moving.extend(moves.get(path).map(|to| (to, (aside.clone(), old))));
                let step = Step::SetAside { path: path.clone(), aside, old: Stamp::of(&old) };
                self.plan.steps.push(step);
            }
        }
        for (path, put) in &puts {
            let Some(item) = &put.new else { continue };
            let replaced = put.old.filter(|old| !old.is_dir() && !moves.contains_key(path));
            self.put(path, item, replaced, moving.remove(path));
        }
        // Last and from the inside out, since a folder's mode may forbid filling it.
        for (path, (old, new)) in std::mem::take(&mut self.modes).into_iter().rev() {
            self.plan.steps.push(Step::SetMode { path, old, new });
        }
    }

    /// `moved` is where the file waits and what it is, if it moves whole.
    fn put(
        &mut self,
        path: &Path,
        item: &Item,
        replaced: Option<Metadata>,
        moved: Option<(PathBuf, Metadata)>,
    ) {
        if item.is_dir() {
            self.plan.steps.push(Step::MakeDir { path: path.into(), mode: item.mode });
            self.modes.insert(path.into(), (item.mode | 0o700, item.mode));
            return;
        }
        let (staged, new) = match moved {
            Some((aside, found)) => {
                if item.kind == FileKind::File && item.mode != found.mode {
                    self.modes.insert(path.into(), (found.mode, item.mode));
                }
                (aside, Stamp::of(&found))
            }
            None => {
                let name = self.temporary(path);
                let step = self.plan.steps.len();
                self.plan.staging.push(Staging { name: name.clone(), item: item.clone(), step });
                (name, Stamp::default())
            }
        };
        let step = match replaced.as_ref().map(Stamp::of) {
            Some(old) => {
                Step::Replace { path: path.into(), staged, aside: self.temporary(path), old, new }
            }
            None => Step::Place { path: path.into(), staged, new },
        };
        self.plan.steps.push(step);
    }

    /// A new name in the nearest folder above `path` that stays, and so on the same disk.
    fn temporary(&mut self, path: &Path) -> PathBuf {
        let folder = path.ancestors().skip(1).find(|folder| self.lasting.contains(*folder));
        let name = format!(".runpen-{:016x}-{}", self.token, self.plan.temporaries.len());
        let name = folder.unwrap_or(Path::new("")).join(name);
        self.plan.temporaries.push(name.clone());
        name
    }
}

pub(super) fn at(path: &Path) -> impl FnOnce(Errno) -> Fault {
    move |errno| (path.into(), errno)
}

/// The system call cannot read it without setting it, which other threads would see.
fn host_umask() -> Result<u32, Fault> {
    let path = Path::new("/proc/self/status");
    let status = std::fs::read_to_string(path).map_err(Errno::from).map_err(at(path))?;
    let digits = status.lines().find_map(|line| line.strip_prefix("Umask:"));
    Ok(digits.and_then(|digits| u32::from_str_radix(digits.trim(), 8).ok()).unwrap_or(0o022))
}

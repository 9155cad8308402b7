//! Random guest operations, host edits, applies and kills on an overlay. A plain folder gets the
//! same operations and edits, and the mounted one must equal it after every apply.
//!
//! Guests edit the first line of a file and the host its last, so both must always survive.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use runtime_core::Workspace;
use runtime_core::fs::{
    ApplyOptions, Attributes, ChangeStore, CommitError, Errno, Mode, OpenOptions,
};
use tempfile::TempDir;

use crate::faulty::{Fault, Faulty};
use crate::{block_on, seeded, tree};

#[derive(Debug, Clone)]
enum Step {
    Edit(String, Saving),
    /// The host edits the file between the guest's read and its write.
    StaleEdit(String),
    Create(String),
    Mkdir(String),
    Link(String),
    Remove(String),
    Move(String, String),
    Chmod(String, u32),
    HostEdit(String),
    HostCreate(String),
    /// The host edits the guest's line, sees the apply refused, and takes its edit back.
    Clash(String),
    Commit,
    /// From outside, while the workspace lives on.
    Apply,
    /// The process is killed between calls.
    Kill,
    /// It is killed after this many of a commit's changes to the folder.
    KillInCommit(i64),
}

#[derive(Debug, Clone, Copy)]
enum Saving {
    Truncate,
    InPlace,
    RenameOver,
    RemoveAndCreate,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let path = || "(a|b|d|e|d/a|d/b|e/a|d/e|d/e/a)";
    let savings = [Saving::Truncate, Saving::InPlace, Saving::RenameOver, Saving::RemoveAndCreate];
    let step = prop_oneof![
        8 => (path(), prop::sample::select(savings.to_vec())).prop_map(|(path, how)| Step::Edit(path, how)),
        2 => path().prop_map(Step::StaleEdit),
        4 => path().prop_map(Step::Create),
        3 => path().prop_map(Step::Mkdir),
        1 => path().prop_map(Step::Link),
        4 => path().prop_map(Step::Remove),
        5 => (path(), path()).prop_map(|(from, to)| Step::Move(from, to)),
        2 => (path(), prop::sample::select(vec![0o700, 0o755])).prop_map(|(path, mode)| Step::Chmod(path, mode)),
        6 => path().prop_map(Step::HostEdit),
        2 => path().prop_map(Step::HostCreate),
        2 => path().prop_map(Step::Clash),
        1 => Just(Step::Commit),
        2 => Just(Step::Apply),
        1 => Just(Step::Kill),
        2 => (0..12i64).prop_map(Step::KillInCommit),
    ];
    prop::collection::vec(step, 1..60)
}

const GUEST_LINE: usize = 0;
const HOST_LINE: usize = 4;

/// Every line has one length, so that only content can tell two versions apart.
fn with_line(text: &str, index: usize, serial: usize) -> String {
    let mut lines: Vec<_> = text.split_inclusive('\n').map(String::from).collect();
    lines[index] = format!("{index} {serial:04}\n");
    lines.concat()
}

fn new_text(serial: usize) -> String {
    (0..=HOST_LINE).map(|index| format!("{index} {serial:04}\n")).collect()
}

struct World {
    folder: TempDir,
    plain: TempDir,
    _state: TempDir,
    store: ChangeStore,
    mount: Faulty,
    workspace: Workspace,
    serial: usize,
    /// Since the last apply: where guests made, removed or moved an entry.
    reshaped: BTreeSet<PathBuf>,
    /// The files that guests edited.
    edited: BTreeSet<PathBuf>,
    /// Those of them that the host edited too.
    merged: BTreeSet<PathBuf>,
    /// The files that the host has ever edited. A file that was written before such an edit was
    /// read cannot be moved over one without a conflict.
    host_edited: BTreeSet<PathBuf>,
}

impl World {
    fn new() -> Self {
        let [folder, plain, state] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        for root in [folder.path(), plain.path()] {
            fs::create_dir(root.join("d")).unwrap();
            for (serial, name) in ["a", "b", "d/a"].into_iter().enumerate() {
                fs::write(root.join(name), new_text(serial)).unwrap();
            }
        }
        let store = ChangeStore::new(state.path());
        let (mount, workspace) = start(folder.path(), &store, true);
        let [reshaped, edited, merged] = Default::default();
        let serial = 10;
        Self {
            folder,
            plain,
            _state: state,
            store,
            mount,
            workspace,
            serial,
            reshaped,
            edited,
            merged,
            host_edited: BTreeSet::new(),
        }
    }

    fn is_file(&self, path: &Path) -> bool {
        self.plain.path().join(path).symlink_metadata().is_ok_and(|found| found.is_file())
    }

    /// Whether the host can change `path` without a conflict.
    fn is_hosts(&self, path: &Path) -> bool {
        !path.ancestors().any(|above| self.reshaped.contains(above))
    }

    /// Whether a guest can remove, move or replace `path` without a conflict.
    fn is_guests(&self, path: &Path) -> bool {
        !self.merged.iter().any(|merged| merged.starts_with(path))
    }

    fn edit_plain(&self, path: &Path, line: usize) {
        let path = self.plain.path().join(path);
        fs::write(&path, with_line(&fs::read_to_string(&path).unwrap(), line, self.serial))
            .unwrap();
    }

    fn host_edit(&mut self, path: &Path) {
        let file = self.folder.path().join(path);
        let text = with_line(&fs::read_to_string(&file).unwrap(), HOST_LINE, self.serial);
        fs::write(file, text).unwrap();
        self.edit_plain(path, HOST_LINE);
        self.host_edited.insert(path.into());
        if self.edited.contains(path) {
            self.merged.insert(path.into());
        }
    }

    async fn edit(&mut self, path: &Path, how: Saving, stale: bool) -> Result<(), Errno> {
        let (files, guest) = (self.workspace.files(), Path::new("/w").join(path));
        let read = String::from_utf8(files.read_file(&guest).await?).unwrap();
        let expected = fs::read_to_string(self.plain.path().join(path)).unwrap();
        assert_eq!(read.lines().next(), expected.lines().next(), "{path:?}");
        assert!(
            read == expected || self.merged.contains(path),
            "{path:?}: {read} is not {expected}"
        );
        self.edited.insert(path.into());
        if stale {
            self.host_edit(path);
        }
        let text = with_line(&read, GUEST_LINE, self.serial);
        let mode = Attributes { mode: Some(files.stat(&guest).await?.mode), ..Default::default() };
        match how {
            Saving::InPlace => files.write_file(&guest, text.as_bytes()).await?,
            Saving::Truncate => {
                let file = files.open(&guest, OpenOptions::WRITE).await?;
                files.write(file, text.as_bytes()).await?;
            }
            Saving::RenameOver => {
                files.write_file("/w/draft", text.as_bytes()).await?;
                files.rename("/w/draft", &guest).await?;
            }
            Saving::RemoveAndCreate => {
                files.remove_file(&guest).await?;
                files.write_file(&guest, text.as_bytes()).await?;
            }
        }
        files.set_attributes(&guest, mode, true).await?;
        self.edit_plain(path, GUEST_LINE);
        Ok(())
    }

    /// Does a guest's operation that makes, removes or moves the entries at `paths`.
    async fn reshape(
        &mut self,
        paths: &[&Path],
        plain: impl FnOnce() -> std::io::Result<()>,
        ours: impl Future<Output = Result<(), Errno>>,
    ) {
        if !paths.iter().all(|path| self.is_guests(path)) {
            return;
        }
        for path in paths {
            // A guest that has looked knows of the host's edits.
            self.workspace.files().read_file(Path::new("/w").join(path)).await.ok();
        }
        let (expected, found) = (plain(), ours.await);
        assert_eq!(found.is_ok(), expected.is_ok(), "{paths:?}: {found:?}, {expected:?}");
        self.reshaped.extend(paths.iter().filter(|_| found.is_ok()).map(PathBuf::from));
    }

    async fn take(&mut self, step: &Step) -> Result<(), TestCaseError> {
        self.serial += 1;
        let (files, root, text) =
            (self.workspace.files(), self.plain.path().to_owned(), new_text(self.serial));
        files.chdir("/w").await?;
        let at = |path: &String| root.join(path);
        match step {
            Step::Edit(path, how) if self.is_file(path.as_ref()) => {
                self.edit(path.as_ref(), *how, false).await?;
            }
            Step::StaleEdit(path)
                if self.is_file(path.as_ref()) && self.is_hosts(path.as_ref()) =>
            {
                self.edit(path.as_ref(), Saving::Truncate, true).await?;
            }
            Step::Create(path) if at(path).symlink_metadata().is_err() => {
                let ours = files.write_file(path, text.as_bytes());
                self.reshape(&[path.as_ref()], || fs::write(at(path), &text), ours).await;
            }
            Step::Mkdir(path) => {
                let ours = files.create_dir(path, 0o777);
                self.reshape(&[path.as_ref()], || fs::create_dir(at(path)), ours).await;
            }
            Step::Link(path) => {
                let plain = || std::os::unix::fs::symlink("nowhere", at(path));
                self.reshape(&[path.as_ref()], plain, files.symlink("nowhere", path)).await;
            }
            Step::Remove(path) => {
                let plain = || fs::remove_file(at(path)).or_else(|_| fs::remove_dir(at(path)));
                let ours = async { files.remove_file(path).await.or(files.remove_dir(path).await) };
                self.reshape(&[path.as_ref()], plain, ours).await;
            }
            Step::Move(from, to) if !self.host_edited.contains(Path::new(to)) => {
                let plain = || fs::rename(at(from), at(to));
                self.reshape(&[from.as_ref(), to.as_ref()], plain, files.rename(from, to)).await;
            }
            Step::Chmod(path, mode) if at(path).exists() => {
                fs::set_permissions(at(path), fs::Permissions::from_mode(*mode))?;
                let attributes = Attributes { mode: Some(*mode), ..Default::default() };
                files.set_attributes(path, attributes, true).await?;
            }
            Step::HostEdit(path) if self.is_file(path.as_ref()) && self.is_hosts(path.as_ref()) => {
                self.host_edit(path.as_ref());
            }
            Step::HostCreate(path) if self.is_hosts(path.as_ref()) => {
                let is_made =
                    at(path).symlink_metadata().is_err() && fs::write(at(path), &text).is_ok();
                if is_made {
                    fs::write(self.folder.path().join(path), &text)?;
                }
            }
            Step::Clash(path)
                if self.edited.contains(Path::new(path)) && self.is_hosts(path.as_ref()) =>
            {
                self.clash(path.as_ref()).await?;
            }
            Step::Commit | Step::Apply | Step::Kill | Step::KillInCommit(_) => {
                self.land(step).await?
            }
            _ => {}
        }
        self.workspace.save_changes().await?;
        Ok(())
    }

    async fn clash(&mut self, path: &Path) -> Result<(), TestCaseError> {
        let file = self.folder.path().join(path);
        let before = fs::read_to_string(&file)?;
        fs::write(&file, with_line(&before, GUEST_LINE, self.serial))?;
        let untouched = tree(self.folder.path());
        let refused = self.apply_saved().await;
        prop_assert!(
            matches!(&refused, Err(CommitError::Conflict(named)) if named[..] == [file.clone()]),
            "{refused:?}"
        );
        prop_assert_eq!(tree(self.folder.path()), untouched);
        Ok(fs::write(file, before)?)
    }

    async fn apply_saved(&self) -> Result<(), CommitError> {
        for id in self.store.ids()? {
            self.store.open(&id).await?.apply(ApplyOptions::default()).await?;
        }
        Ok(())
    }

    async fn land(&mut self, how: &Step) -> Result<(), TestCaseError> {
        match how {
            Step::Commit => self.workspace.commit().await?,
            Step::Apply => self.apply_saved().await?,
            Step::KillInCommit(changes) => {
                self.mount.fail_after(*changes);
                let committed = self.workspace.commit().await;
                prop_assert!(committed.is_ok() || self.mount.has_failed(), "{committed:?}");
                self.restart();
                for recovery in self.store.recover().await {
                    recovery.outcome?;
                }
                self.apply_saved().await?;
            }
            _ => {
                self.restart();
                self.apply_saved().await?;
            }
        }
        prop_assert_eq!(tree(self.folder.path()), tree(self.plain.path()));
        prop_assert_eq!(self.workspace.save_changes().await?, None);
        prop_assert_eq!(self.store.ids()?, [""; 0]);
        [self.reshaped, self.edited, self.merged] = Default::default();
        Ok(())
    }

    fn restart(&mut self) {
        let can_exchange = self.serial.is_multiple_of(2);
        (self.mount, self.workspace) = start(self.folder.path(), &self.store, can_exchange);
    }
}

fn start(folder: &Path, store: &ChangeStore, can_exchange: bool) -> (Faulty, Workspace) {
    let mount = Faulty::new(folder, Fault::Kill, can_exchange);
    let builder = Workspace::builder().mount("/w", mount.clone(), Mode::Overlay);
    (mount, builder.change_store(store.clone()).build().unwrap())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_acknowledged_write_and_no_host_edit_is_lost(steps in steps()) {
        block_on(async {
            let mut world = World::new();
            for step in steps.iter().chain([&Step::Apply]) {
                world.take(step).await?;
            }
            Ok::<_, TestCaseError>(())
        })?;
    }
}

//! Saved change sets, and commits that fail or are killed at every step.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use runtime_core::Workspace;
use runtime_core::fs::{
    ApplyOptions, Attributes, ChangeStore, CommitError, DiskMount, Mode, Mount, OpenOptions,
    StoreError,
};
use tempfile::TempDir;

use crate::faulty::{Fault, Faulty};
use crate::{block_on, seeded, tree};

struct Project {
    folder: TempDir,
    state: TempDir,
    store: ChangeStore,
}

impl Project {
    fn new() -> Self {
        let [folder, state] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for name in ["d/e", "venv/bin", "other"] {
            fs::create_dir_all(folder.path().join(name)).unwrap();
        }
        for name in ["a", "b", "c", "d/e/f", "file", "other/x"] {
            fs::write(folder.path().join(name), format!("{name}\n")).unwrap();
        }
        symlink("/usr/bin/python3", folder.path().join("venv/bin/python")).unwrap();
        Self { folder, store: ChangeStore::new(state.path()), state }
    }

    fn disk(&self) -> DiskMount {
        DiskMount::open(&self.folder).unwrap()
    }

    fn workspace(&self, mount: impl Mount, mode: Mode) -> Workspace {
        Workspace::builder()
            .mount("/w", mount, mode)
            .change_store(self.store.clone())
            .build()
            .unwrap()
    }

    fn log(&self, id: &str) -> PathBuf {
        self.state.path().join(id).with_extension("changes")
    }

    async fn apply(&self, id: &str, options: ApplyOptions) -> Result<(), CommitError> {
        self.store.open(id).await?.apply(options).await
    }
}

/// One change of every kind.
async fn change_everything(workspace: &Workspace) {
    let files = workspace.files();
    files.chdir("/w").await.unwrap();
    files.write_file("a", b"edited\n").await.unwrap();
    files.rename("b", "c").await.unwrap();
    files.rename("d", "moved").await.unwrap();
    files.write_file("d", b"was a folder").await.unwrap();
    files.remove_file("file").await.unwrap();
    files.create_dir("file", 0o777).await.unwrap();
    files.write_file(OsStr::from_bytes(b"file/odd \xff\n"), &[0; 10]).await.unwrap();
    files.create_dir("empty", 0o700).await.unwrap();
    files.symlink("a", "link").await.unwrap();
    files.rename("venv", ".git").await.unwrap();
    let private = Attributes { mode: Some(0o600), ..Default::default() };
    files.set_attributes("other/x", private, true).await.unwrap();
}

async fn changed_directly() -> crate::Tree {
    let plain = Project::new();
    change_everything(&plain.workspace(plain.disk(), Mode::ReadWrite)).await;
    tree(plain.folder.path())
}

#[tokio::test]
async fn a_saved_set_holds_any_file_link_mode_or_folder() {
    let project = Project::new();
    let workspace = project.workspace(project.disk(), Mode::Overlay);
    change_everything(&workspace).await;
    let id = workspace.save_changes().await.unwrap().unwrap();
    let (set, overlay) =
        (project.store.open(&id).await.unwrap(), workspace.mounts()[0].overlay().unwrap());
    assert_eq!(set.mounts[0].changes, overlay.changes().await.unwrap());
    assert_eq!(set.diff().await.unwrap(), [overlay.diff().await.unwrap()]);
    assert_eq!(project.log(&id).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    drop(workspace);
    set.apply(ApplyOptions::default()).await.unwrap();
    assert_eq!(tree(project.folder.path()), changed_directly().await);
    assert!(matches!(project.store.open(&id).await, Err(StoreError::NotFound(_))));
}

#[tokio::test]
async fn a_commit_that_fails_at_any_step_is_undone_and_one_that_is_killed_is_finished() {
    let after = changed_directly().await;
    for (fault, can_exchange) in
        [Fault::Once, Fault::Kill].into_iter().flat_map(|it| [(it, true), (it, false)])
    {
        for changes in 0.. {
            let project = Project::new();
            let before = tree(project.folder.path());
            let mount = Faulty::new(project.folder.path(), fault, can_exchange);
            let workspace = project.workspace(mount.clone(), Mode::Overlay);
            change_everything(&workspace).await;
            mount.fail_after(changes);
            let committed = workspace.commit().await;
            let case = format!("{fault:?} after {changes}: {committed:?}");
            if fault == Fault::Once && committed.is_err() {
                assert_eq!(tree(project.folder.path()), before, "{case}");
                workspace.commit().await.unwrap();
            }
            drop(workspace);
            assert!(project.store.recover().await.iter().all(|it| it.outcome.is_ok()), "{case}");
            // It was killed before it had done anything.
            for id in project.store.ids().unwrap() {
                assert_eq!(tree(project.folder.path()), before, "{case}");
                project.apply(&id, ApplyOptions::default()).await.unwrap();
            }
            assert_eq!(tree(project.folder.path()), after, "{case}");
            if !mount.has_failed() {
                assert!(changes > 20);
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_conflict_in_one_overlay_stops_the_commit_of_all() {
    let [first, second] = [(); 2].map(|()| Project::new());
    let builder = Workspace::builder().mount("/1", first.disk(), Mode::Overlay);
    let workspace = builder.mount("/2", second.disk(), Mode::Overlay).build().unwrap();
    for path in ["/1/a", "/2/a"] {
        workspace.files().write_file(path, b"ours\n").await.unwrap();
    }
    fs::write(second.folder.path().join("a"), "theirs\n").unwrap();
    let error = workspace.commit().await.unwrap_err();
    assert!(
        matches!(&error, CommitError::Conflict(paths) if paths == &[Path::new("/2/a")]),
        "{error}"
    );
    assert_eq!(fs::read(first.folder.path().join("a")).unwrap(), b"a\n");
}

#[tokio::test]
async fn a_conflict_can_be_settled_either_way() {
    for (keep, expected) in [(true, "theirs\n"), (false, "ours\n")] {
        let project = Project::new();
        let workspace = project.workspace(project.disk(), Mode::Overlay);
        for path in ["/w/a", "/w/b"] {
            workspace.files().write_file(path, b"ours\n").await.unwrap();
        }
        let id = workspace.save_changes().await.unwrap().unwrap();
        let file = project.folder.path().canonicalize().unwrap().join("a");
        fs::write(&file, "theirs\n").unwrap();
        let options = ApplyOptions::default();
        project
            .apply(&id, if keep { options.keep(&file) } else { options.force(true) })
            .await
            .unwrap();
        assert_eq!(fs::read_to_string(file).unwrap(), expected);
        assert_eq!(fs::read(project.folder.path().join("b")).unwrap(), b"ours\n");
        if keep {
            let rest = project.store.open(&id).await.unwrap();
            assert_eq!(rest.mounts[0].changes.len(), 1);
            rest.discard().await.unwrap();
        }
        assert_eq!(workspace.save_changes().await.unwrap(), None);
        assert_eq!(workspace.files().read_file("/w/a").await.unwrap(), expected.as_bytes());
    }
}

#[tokio::test]
async fn keeping_the_target_of_a_move_keeps_its_source() {
    let project = Project::new();
    let workspace = project.workspace(project.disk(), Mode::Overlay);
    workspace.files().rename("/w/d", "/w/target").await.unwrap();
    let id = workspace.save_changes().await.unwrap().unwrap();
    let target = project.folder.path().canonicalize().unwrap().join("target");
    fs::write(&target, "mine").unwrap();
    project.apply(&id, ApplyOptions::default().keep(&target)).await.unwrap();
    assert_eq!(fs::read(project.folder.path().join("d/e/f")).unwrap(), b"d/e/f\n");
    fs::remove_file(&target).unwrap();
    project.apply(&id, ApplyOptions::default()).await.unwrap();
    assert_eq!(fs::read(target.join("e/f")).unwrap(), b"d/e/f\n");
}

#[tokio::test]
async fn a_save_writes_what_changed_and_the_log_does_not_grow_for_ever() {
    let project = Project::new();
    let workspace = project.workspace(project.disk(), Mode::Overlay);
    let files = workspace.files();
    files.write_file("/w/big", &vec![1; 8 << 20]).await.unwrap();
    let id = workspace.save_changes().await.unwrap().unwrap();
    let size = || project.log(&id).metadata().unwrap().len();
    let before = size();
    let file = files.open("/w/big", OpenOptions::APPEND).await.unwrap();
    files.write(file, b"more").await.unwrap();
    files.rename("/w/big", "/w/renamed").await.unwrap();
    workspace.save_changes().await.unwrap();
    assert!(size() - before < 4096);

    for fill in 0..20 {
        files.write_file("/w/renamed", &vec![fill; 8 << 20]).await.unwrap();
        workspace.save_changes().await.unwrap();
    }
    assert!(size() < 100 << 20);
    project.apply(&id, ApplyOptions::default()).await.unwrap();
    assert!(fs::read(project.folder.path().join("renamed")).unwrap() == vec![19; 8 << 20]);
}

#[tokio::test]
async fn only_a_discard_discards_and_a_store_that_fails_is_tried_again() {
    let project = Project::new();
    let workspace = project.workspace(project.disk(), Mode::Overlay);
    workspace.files().write_file("/w/new", b"1").await.unwrap();
    let id = workspace.save_changes().await.unwrap().unwrap();

    fs::remove_dir_all(&project.state).unwrap();
    fs::write(&project.state, "a file where the folder was").unwrap();
    assert!(matches!(workspace.save_changes().await, Err(StoreError::Io { .. })));
    fs::remove_file(&project.state).unwrap();
    assert_eq!(workspace.save_changes().await.unwrap().as_ref(), Some(&id));

    let set = project.store.open(&id).await.unwrap();
    assert_eq!(set.mounts[0].changes.len(), 1);
    set.discard().await.unwrap();
    assert_eq!(workspace.save_changes().await.unwrap(), None);
    assert!(workspace.files().stat("/w/new").await.is_err());
}

/// Written by `change_everything`. Every later release must read it.
const VERSION_1: &[u8] = include_bytes!("version-1.changes");

async fn patch_of(log: &[u8]) -> Result<String, StoreError> {
    let state = tempfile::tempdir().unwrap();
    fs::write(state.path().join("x.changes"), log).unwrap();
    Ok(ChangeStore::new(state.path()).open("x").await?.diff().await?.concat())
}

#[tokio::test]
async fn version_1_opens_and_a_later_version_is_named() {
    let project = Project::new();
    let workspace = project.workspace(project.disk(), Mode::Overlay);
    change_everything(&workspace).await;
    let expected = workspace.mounts()[0].overlay().unwrap().diff().await.unwrap();
    assert_eq!(patch_of(VERSION_1).await.unwrap(), expected);

    let mut later = VERSION_1.to_vec();
    later[15] = 2;
    assert!(matches!(patch_of(&later).await, Err(StoreError::TooNew { version: 2, .. })));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_save_that_was_cut_short_never_happened(at in 19..VERSION_1.len()) {
        prop_assert_eq!(block_on(patch_of(&VERSION_1[..at]))?, "");
    }

    #[test]
    fn damage_is_noticed(at in 0..VERSION_1.len(), flipped in 1..=255u8) {
        let mut log = VERSION_1.to_vec();
        log[at] ^= flipped;
        prop_assert!(block_on(patch_of(&log)).is_err());
    }
}

//! Reviewing and committing an overlay while the host goes on working.

use std::fs;
use std::path::Path;

use runtime_core::fs::{CommitError, DiskMount, Errno, Mode, OpenOptions, Overlay};
use runtime_core::{Limits, Workspace};
use tempfile::TempDir;

fn fixture(limits: Limits) -> (TempDir, Workspace) {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("d")).unwrap();
    for name in ["a", "b", "d/c"] {
        fs::write(root.path().join(name), "old\n").unwrap();
    }
    let builder = Workspace::builder().mount("/w", DiskMount::open(&root).unwrap(), Mode::Overlay);
    (root, builder.limits(limits).build().unwrap())
}

fn overlay(workspace: &Workspace) -> &Overlay {
    workspace.mounts()[0].overlay().unwrap()
}

#[tokio::test]
async fn changes_are_listed_until_they_are_discarded() {
    let (root, workspace) = fixture(Limits::default());
    let files = workspace.files();
    files.write_file("/w/a", b"new\n").await.unwrap();
    files.write_file("/w/b", b"old\n").await.unwrap();
    files.rename("/w/d", "/w/e").await.unwrap();
    files.create_dir("/w/empty", 0o777).await.unwrap();
    fs::write(root.path().join("late"), "seen").unwrap();
    assert_eq!(workspace.files().read_file("/w/late").await.unwrap(), b"seen");

    let changes = overlay(&workspace).changes().await.unwrap();
    let listed: Vec<_> = changes
        .iter()
        .map(|change| format!("{} {}", change.kind.name(), change.path.display()))
        .collect();
    assert_eq!(listed, ["modified a", "deleted d/c", "added e/c", "added empty"]);
    overlay(&workspace).discard().await;
    assert_eq!(files.read_file("/w/a").await.unwrap(), b"old\n");
}

#[tokio::test]
async fn a_change_on_the_host_stops_the_whole_commit() {
    type Edit = fn(&Path) -> std::io::Result<()>;
    let edits: [(&str, Edit); 5] = [
        ("a", |root| fs::write(root.join("a"), "theirs\n")),
        ("a", |root| fs::remove_file(root.join("a"))),
        ("new", |root| fs::write(root.join("new"), "theirs\n")),
        ("d/added", |root| fs::write(root.join("d/added"), "theirs\n")),
        ("d", |root| {
            fs::remove_dir_all(root.join("d"))
                .and_then(|()| std::os::unix::fs::symlink("..", root.join("d")))
        }),
    ];
    for (conflict, edit) in edits {
        let (root, workspace) = fixture(Limits::default());
        let files = workspace.files();
        for name in ["/w/a", "/w/b", "/w/new"] {
            files.write_file(name, b"ours\n").await.unwrap();
        }
        files.remove_file("/w/d/c").await.unwrap();
        files.remove_dir("/w/d").await.unwrap();
        edit(root.path()).unwrap();
        let error = overlay(&workspace).commit().await.unwrap_err();
        assert!(
            matches!(&error, CommitError::Conflict(paths) if paths == &[Path::new(conflict)]),
            "{conflict}: {error}"
        );
        assert_eq!(fs::read(root.path().join("b")).unwrap(), b"old\n");
    }
}

#[tokio::test]
async fn an_edit_of_what_was_read_before_the_host_changed_it_conflicts() {
    let (root, workspace) = fixture(Limits::default());
    let read = workspace.files().read_file("/w/a").await.unwrap();
    fs::write(root.path().join("a"), "theirs\n").unwrap();
    workspace.files().write_file("/w/a", &[&read, &b"more\n"[..]].concat()).await.unwrap();
    assert!(matches!(overlay(&workspace).commit().await, Err(CommitError::Conflict(_))));
}

#[tokio::test]
async fn commit_waits_for_files_to_be_closed() {
    let (_root, workspace) = fixture(Limits::default());
    let files = workspace.files();
    files.open("/w/a", OpenOptions::APPEND).await.unwrap();
    assert!(matches!(overlay(&workspace).commit().await, Err(CommitError::Busy)));
    drop(files);
    overlay(&workspace).commit().await.unwrap();
}

#[tokio::test]
async fn copying_a_file_up_counts_against_the_limit_and_moving_it_does_not() {
    let (root, workspace) = fixture(Limits::default().held_bytes(100_000));
    fs::write(root.path().join("big"), [7; 200_000]).unwrap();
    assert_eq!(workspace.files().open("/w/big", OpenOptions::APPEND).await, Err(Errno::ENOSPC));
    workspace.files().rename("/w/big", "/w/moved").await.unwrap();
    overlay(&workspace).commit().await.unwrap();
    assert_eq!(fs::read(root.path().join("moved")).unwrap(), [7; 200_000]);
}

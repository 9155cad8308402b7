//! Reviewing and committing an overlay while the host goes on working.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use runtime_core::fs::{CommitError, DiskMount, Errno, Flaw, Mode, OpenOptions, Overlay};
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
    let files = workspace.files();
    let file = files.open("/w/big", OpenOptions::APPEND).await.unwrap();
    assert_eq!(files.write(file, b"more").await, Err(Errno::ENOSPC));
    drop(files);
    workspace.files().rename("/w/big", "/w/moved").await.unwrap();
    overlay(&workspace).commit().await.unwrap();
    assert_eq!(fs::read(root.path().join("moved")).unwrap(), [7; 200_000]);
}

#[tokio::test]
async fn a_file_that_was_opened_and_not_written_is_no_change() {
    let (root, workspace) = fixture(Limits::default());
    let files = workspace.files();
    let file = files.open("/w/a", OpenOptions::READ.update()).await.unwrap();
    files.read(file, &mut [0; 9]).await.unwrap();
    fs::write(root.path().join("a"), "theirs\n").unwrap();
    assert_eq!(files.read_at(file, &mut [0; 9], 0).await, Ok(7));
    assert_eq!(overlay(&workspace).changes().await.unwrap(), []);
    assert_eq!(workspace.mounts()[0].mount.held_bytes(), Some(0));
}

#[tokio::test]
async fn a_file_whose_write_failed_is_not_committed_until_it_is_written_again() {
    let (root, workspace) = fixture(Limits::default().held_bytes(100_000));
    for (content, flaw) in [(&[7; 200_000][..], Some(Flaw::WriteFailed)), (b"fits", None)] {
        let files = workspace.files();
        let file = files.open("/w/a", OpenOptions::WRITE).await.unwrap();
        assert_eq!(files.write(file, content).await.is_err(), flaw.is_some());
        drop(files);
        assert_eq!(overlay(&workspace).changes().await.unwrap()[0].flaw, flaw);
        assert_eq!(
            overlay(&workspace).diff().await.unwrap().starts_with("# a: a write"),
            flaw.is_some()
        );
        assert_eq!(
            matches!(workspace.commit().await, Err(CommitError::Incomplete(_))),
            flaw.is_some()
        );
    }
    assert_eq!(fs::read(root.path().join("a")).unwrap(), b"fits");
}

async fn git_apply(root: &Path, workspace: &Workspace) {
    let patch = overlay(workspace).diff().await.unwrap();
    let mut git = Command::new("git");
    let git = git.args(["apply", "--whitespace=nowarn"]).current_dir(root).stdin(Stdio::piped());
    let mut git = git.spawn().unwrap();
    git.stdin.take().unwrap().write_all(patch.as_bytes()).unwrap();
    assert!(git.wait().unwrap().success(), "{patch:.2000}");
}

#[tokio::test]
async fn work_goes_on_after_the_host_applies_the_patch() {
    let (root, workspace) = fixture(Limits::default());
    let files = workspace.files();
    files.rename("/w/b", "/w/moved").await.unwrap();
    files.write_file("/w/a", b"first\n").await.unwrap();
    git_apply(root.path(), &workspace).await;

    files.write_file("/w/a", b"second\n").await.unwrap();
    assert_eq!(files.read_file("/w/moved").await.unwrap(), b"old\n");
    assert_eq!(overlay(&workspace).changes().await.unwrap().len(), 1);
    workspace.commit().await.unwrap();
    assert_eq!(fs::read(root.path().join("a")).unwrap(), b"second\n");
}

#[tokio::test]
async fn git_takes_a_patch_of_large_files_and_of_links_that_it_must_not_show() {
    let (root, workspace) = fixture(Limits::default());
    fs::File::create(root.path().join("huge")).unwrap().set_len(20 << 20).unwrap();
    fs::write(root.path().join("blank"), format!("start\n{}end\n", "\n".repeat(1 << 20))).unwrap();
    std::os::unix::fs::symlink("/secret/python", root.path().join("link")).unwrap();
    let (files, blank) = (workspace.files(), "\n".repeat(1 << 19));
    files.remove_file("/w/huge").await.unwrap();
    files.remove_file("/w/link").await.unwrap();
    files.write_file("/w/blank", blank.as_bytes()).await.unwrap();
    assert!(!overlay(&workspace).diff().await.unwrap().contains("secret"));
    git_apply(root.path(), &workspace).await;
    assert_eq!(fs::read_dir(&root).unwrap().count(), 4);
    assert!(fs::read_to_string(root.path().join("blank")).unwrap() == blank);
}

proptest::proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn git_takes_the_patch_of_any_edit(
        [old, new] in proptest::array::uniform2("(a\n|b\n|c\r\n|\n){0,3}x?"),
        kept in proptest::array::uniform3("(a\n|k\n|l\n){0,9}"),
    ) {
        let (root, workspace) = fixture(Limits::default());
        let [old, new] = [old, new].map(|edit| kept.join(&edit));
        fs::write(root.path().join("a"), &old)?;
        crate::block_on(async {
            workspace.files().write_file("/w/a", new.as_bytes()).await.unwrap();
            workspace.files().write_file("/w/b", b"so that there is a patch").await.unwrap();
            git_apply(root.path(), &workspace).await;
        });
        assert_eq!(fs::read_to_string(root.path().join("a"))?, new);
    }
}

#[tokio::test]
async fn a_read_by_another_guest_does_not_excuse_leaving_the_hosts_edit_out() {
    for by_rename in [false, true] {
        for (written, conflicts) in
            [("G\n1\n2\n", true), ("1\n2\n", true), ("G\n1\n2\nmine\n", false)]
        {
            let (root, workspace) = fixture(Limits::default());
            fs::write(root.path().join("a"), "1\n2\n").unwrap();
            let writer = workspace.files();
            writer.read_file("/w/a").await.unwrap();
            if by_rename {
                writer.write_file("/w/draft", written.as_bytes()).await.unwrap();
            }
            fs::write(root.path().join("a"), "1\n2\nmine\n").unwrap();
            let other = workspace.files();
            other.read_file("/w/a").await.unwrap();
            match by_rename {
                true => other.rename("/w/draft", "/w/a").await.unwrap(),
                false => writer.write_file("/w/a", written.as_bytes()).await.unwrap(),
            }
            assert_eq!(workspace.commit().await.is_err(), conflicts, "{by_rename} {written}");
            let expected = if conflicts { "1\n2\nmine\n" } else { written };
            assert_eq!(fs::read_to_string(root.path().join("a")).unwrap(), expected);
        }
    }
}

#[tokio::test]
async fn an_edit_that_hides_its_time_conflicts_even_in_a_file_too_large_to_keep() {
    let (root, workspace) = fixture(Limits::default());
    let mut file = fs::File::create(root.path().join("large")).unwrap();
    file.set_len(33 << 20).unwrap();
    let before = file.metadata().unwrap();
    workspace.files().open("/w/large", OpenOptions::WRITE).await.unwrap();
    // The kernel's clock for files may tick only every few milliseconds.
    let changed = |found: &fs::Metadata| (found.ctime(), found.ctime_nsec());
    while changed(&file.metadata().unwrap()) == changed(&before) {
        file.write_all(b"x").unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    }
    assert!(matches!(workspace.commit().await, Err(CommitError::Conflict(_))));
}

//! What a guest cannot do to the host through a disk mount.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use runtime_core::fs::{Attributes, DiskMount, Errno, Files, LockKind, Mode, OpenOptions};
use runtime_core::{Limits, Workspace};
use tempfile::TempDir;

/// `mounted/` is at `/w`, and `outside/canary` is beside it.
fn fixture(limits: Limits) -> (TempDir, Files) {
    let root = tempfile::tempdir().unwrap();
    for folder in ["mounted", "outside"] {
        fs::create_dir(root.path().join(folder)).unwrap();
    }
    fs::write(root.path().join("outside/canary"), "secret").unwrap();
    let mount = DiskMount::open(root.path().join("mounted")).unwrap();
    let files = Workspace::builder()
        .mount("/w", mount, Mode::ReadWrite)
        .limits(limits)
        .build()
        .unwrap()
        .files();
    (root, files)
}

#[tokio::test]
async fn the_hosts_own_links_do_not_lead_out() {
    let (root, files) = fixture(Limits::default());
    symlink("../outside", root.path().join("mounted/relative")).unwrap();
    symlink(root.path().join("outside"), root.path().join("mounted/absolute")).unwrap();
    for link in ["/w/relative", "/w/absolute"] {
        assert_eq!(files.read_file(format!("{link}/canary")).await, Err(Errno::EACCES));
        assert_eq!(files.write_file(format!("{link}/new"), b"").await, Err(Errno::EACCES));
        assert_eq!(files.symlink(&link[3..], "/w/through").await, Err(Errno::EPERM));
    }
    assert_eq!(files.read_link("/w/absolute").await, Err(Errno::EACCES));
    assert_eq!(files.read_file("/w/../outside/canary").await, Err(Errno::ENOENT));
}

#[tokio::test]
async fn an_absolute_link_inside_is_stored_as_a_relative_one() {
    let (root, files) = fixture(Limits::default());
    files.create_dir("/w/d", 0o777).await.unwrap();
    files.symlink("/w/target", "/w/d/link").await.unwrap();
    assert_eq!(
        fs::read_link(root.path().join("mounted/d/link")).unwrap().to_str(),
        Some("../target")
    );
}

#[tokio::test]
async fn a_folder_swapped_for_a_link_never_leads_out() {
    let (root, files) = fixture(Limits::default());
    let [folder, link, live] =
        ["folder", "link", "d"].map(|name| root.path().join("mounted").join(name));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("canary"), "inside").unwrap();
    symlink("../outside", &link).unwrap();
    static STOP: AtomicBool = AtomicBool::new(false);
    let swapper = std::thread::spawn(move || {
        for one in [&folder, &link]
            .into_iter()
            .cycle()
            .take_while(|_| !STOP.load(Relaxed))
            .take(50_000_000)
        {
            fs::rename(one, &live).and_then(|()| fs::rename(&live, one)).unwrap();
        }
    });
    let (mut tries, mut read) = (0, 0);
    while (tries < 20_000 || read == 0) && !swapper.is_finished() {
        tries += 1;
        if let Ok(content) = files.read_file("/w/d/canary").await {
            assert_eq!(content, b"inside");
            read += 1;
        }
        files.write_file("/w/d/planted", b"").await.ok();
    }
    STOP.store(true, Relaxed);
    swapper.join().unwrap();
    assert!(read > 0);
    assert_eq!(fs::read_dir(root.path().join("outside")).unwrap().count(), 1);
}

#[tokio::test]
async fn only_files_and_folders_open() {
    let (root, files) = fixture(Limits::default());
    assert!(
        std::process::Command::new("mkfifo")
            .arg(root.path().join("mounted/pipe"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(files.open("/w/pipe", OpenOptions::READ).await, Err(Errno::EACCES));
}

#[tokio::test]
async fn no_file_that_a_guest_wrote_is_setuid() {
    let (root, files) = fixture(Limits::default());
    let path = |name: &str| root.path().join("mounted").join(name);
    fs::write(path("old"), "")
        .and_then(|()| fs::set_permissions(path("old"), PermissionsExt::from_mode(0o6755)))
        .unwrap();
    files.write_file("/w/old", b"mine").await.unwrap();
    files.open("/w/made", OpenOptions { mode: 0o6755, ..OpenOptions::WRITE }).await.unwrap();
    files.write_file("/w/set", b"").await.unwrap();
    files
        .set_attributes("/w/set", Attributes { mode: Some(0o6755), ..Default::default() }, true)
        .await
        .unwrap();
    for name in ["old", "made", "set"] {
        assert_eq!(fs::metadata(path(name)).unwrap().permissions().mode() & 0o7000, 0, "{name}");
    }
}

#[tokio::test]
async fn growth_is_net_and_an_open_file_keeps_its_share() {
    let (_root, files) = fixture(Limits::default().disk_growth(1000));
    for _ in 0..5 {
        files.write_file("/w/f", &[0; 900]).await.unwrap();
        files.remove_file("/w/f").await.unwrap();
    }
    files.write_file("/w/f", &[1; 900]).await.unwrap();
    assert_eq!(files.write_file("/w/f", &[2; 1001]).await, Err(Errno::ENOSPC));
    assert_eq!(files.read_file("/w/f").await.unwrap(), [1; 900]);

    let held = files.open("/w/f", OpenOptions::READ.update()).await.unwrap();
    assert_eq!(files.set_len(held, 1 << 40).await, Err(Errno::ENOSPC));
    files.remove_file("/w/f").await.unwrap();
    assert_eq!(files.write_file("/w/g", &[0; 900]).await, Err(Errno::ENOSPC));
}

#[tokio::test]
async fn a_guest_that_closes_a_file_leaves_the_applications_lock_on_it() {
    use rustix::fs::{FlockOperation, fcntl_lock};

    let root = tempfile::tempdir().unwrap();
    let path = root.path().canonicalize().unwrap().join("db");
    let own = fs::File::create(&path).unwrap();
    fcntl_lock(&own, FlockOperation::NonBlockingLockExclusive).unwrap();
    let mount = DiskMount::open(&root).unwrap();
    let files = Workspace::builder().mount("/w", mount, Mode::ReadWrite).build().unwrap().files();
    let descriptors = || {
        let links =
            fs::read_dir("/proc/self/fd").unwrap().map(|entry| fs::read_link(entry?.path()));
        links.filter(|target| target.as_ref().is_ok_and(|target| *target == path)).count()
    };
    for _ in 0..10 {
        let file = files.open("/w/db", OpenOptions::READ).await.unwrap();
        assert_eq!(files.lock_range(file, 0..1, LockKind::Shared).await, Ok(false));
        files.close(file).unwrap();
    }
    assert_eq!(descriptors(), 2);

    drop(own);
    files.read_file("/w/db").await.unwrap();
    assert_eq!(descriptors(), 0);
}

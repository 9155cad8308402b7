//! Which mount owns a path, against a model that works on strings.

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use runtime_core::Workspace;
use runtime_core::fs::{Errno, MemoryMount, Mode, MountPoint, Resolver};

use crate::{block_on, seeded};

const PATH: &str = "(/(a|ab|b|é)){0,3}";

fn rooted(path: &str) -> &str {
    if path.is_empty() { "/" } else { path }
}

fn point(path: &str) -> MountPoint {
    MountPoint::new(rooted(path), Arc::new(MemoryMount::new()), Mode::ReadWrite)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_longest_prefix_on_a_boundary_owns_a_path(mounts in prop::collection::btree_set(PATH, 0..5), path in PATH) {
        let resolver = Resolver::new(mounts.iter().map(|path| point(path)).collect()).unwrap();
        let owner = mounts.iter().filter(|mount| format!("{path}/").starts_with(&format!("{mount}/"))).max_by_key(|mount| mount.len());
        let wanted = owner.map(|mount| (rooted(mount), path[mount.len()..].trim_start_matches('/')));
        let found = resolver.resolve(Path::new(rooted(&path)));
        prop_assert_eq!(found.map(|(point, rest)| (point.path.to_str().unwrap(), rest.to_str().unwrap())), wanted);
    }

    #[test]
    fn every_mount_can_be_reached_by_listing_from_the_root(mounts in prop::collection::btree_set(PATH, 1..5)) {
        let builder = mounts.iter().fold(Workspace::builder(), |builder, path| builder.mount(rooted(path), MemoryMount::new(), Mode::ReadWrite));
        let files = builder.build().unwrap().files();
        for mount in mounts.iter().map(String::as_str).chain(["/tmp"]) {
            for path in Path::new(mount).ancestors().filter(|path| path.file_name().is_some()) {
                let listing = block_on(files.read_dir(path.parent().unwrap())).unwrap();
                prop_assert_eq!(listing.iter().filter(|entry| entry.name == path.file_name().unwrap()).count(), 1);
                prop_assert!(block_on(files.stat(path)).unwrap().is_dir());
                prop_assert_eq!(block_on(files.remove_dir(path)), Err(Errno::EBUSY));
            }
        }
    }
}

#[test]
fn a_bad_mount_point_is_refused_with_the_cause() {
    for (paths, cause) in [
        (&["w"][..], "must start with /"),
        (&["/a/../b"], ".."),
        (&["/a", "/a/"], "already mounted"),
    ] {
        let error = Resolver::new(paths.iter().map(|path| point(path)).collect()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn tmp_is_scratch_under_a_root_mount_that_has_none() {
    let files = Workspace::builder()
        .mount("/", MemoryMount::new(), Mode::ReadOnly)
        .build()
        .unwrap()
        .files();
    assert_eq!(files.write_file("/tmp/a", b"").await, Ok(()));
    assert_eq!(files.write_file("/a", b"").await, Err(Errno::EROFS));
}

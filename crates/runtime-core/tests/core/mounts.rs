//! Random operations on each kind of mount give what Linux gives.

use std::fs;
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use runtime_core::Workspace;
use runtime_core::fs::{
    Attributes, DiskMount, Errno, FileKind, Files, FsResult, Handle, MemoryMount, Mode, OpenOptions,
};

use crate::{Tree, block_on, seeded, tree};

#[derive(Debug, Clone)]
enum Op {
    Open(usize, String, OpenOptions),
    Close(usize),
    Read(usize, usize),
    Write(usize, Vec<u8>),
    WriteAt(usize, Vec<u8>, u64),
    Seek(usize, SeekFrom),
    Truncate(usize, u64),
    Put(String, Vec<u8>),
    Stat(String, bool),
    List(String),
    Mkdir(String),
    Rmdir(String),
    Unlink(String),
    Rename(String, String),
    Symlink(String, String),
    Readlink(String),
    Chmod(String, u32),
}

const SLOTS: usize = 2;

fn ops() -> impl Strategy<Value = Vec<Op>> {
    // `x/..` stays inside, because no link here leads upward.
    let path = || prop_oneof![12 => "(a|b|c é)(/(a|b)){0,1}", 2 => "[ab]/[ab]/[ab]", 1 => "[ab]/(\\.|\\.\\./[ab]|[ab]/|)"];
    let modes =
        [OpenOptions::READ, OpenOptions::WRITE, OpenOptions::APPEND, OpenOptions::CREATE_NEW];
    let options = (prop::sample::select(modes.to_vec()), any::<bool>())
        .prop_map(|(mode, plus)| if plus { mode.update() } else { mode });
    let data = || prop_oneof![4 => "[xy\n\r]{0,12}".prop_map(String::into_bytes), 1 => any::<[u8; 3]>().prop_map(Vec::from)];
    let seek = prop_oneof![
        (0..20u64).prop_map(SeekFrom::Start),
        (-9..9i64).prop_map(SeekFrom::End),
        (-9..9i64).prop_map(SeekFrom::Current)
    ];
    let op = prop_oneof![
        3 => (0..SLOTS, path(), options).prop_map(|(slot, path, options)| Op::Open(slot, path, options)),
        1 => (0..SLOTS).prop_map(Op::Close),
        3 => (0..SLOTS, 1..20usize).prop_map(|(slot, count)| Op::Read(slot, count)),
        3 => (0..SLOTS, data()).prop_map(|(slot, data)| Op::Write(slot, data)),
        1 => (0..SLOTS, data(), 0..20u64).prop_map(|(slot, data, at)| Op::WriteAt(slot, data, at)),
        2 => (0..SLOTS, seek).prop_map(|(slot, to)| Op::Seek(slot, to)),
        1 => (0..SLOTS, 0..20u64).prop_map(|(slot, size)| Op::Truncate(slot, size)),
        3 => (path(), data()).prop_map(|(path, data)| Op::Put(path, data)),
        2 => (path(), any::<bool>()).prop_map(|(path, follow)| Op::Stat(path, follow)),
        1 => path().prop_map(Op::List),
        5 => path().prop_map(Op::Mkdir),
        2 => path().prop_map(Op::Rmdir),
        2 => path().prop_map(Op::Unlink),
        4 => (path(), path()).prop_map(|(from, to)| Op::Rename(from, to)),
        1 => ("[ab](/[ab])?", path()).prop_map(|(target, path)| Op::Symlink(target, path)),
        1 => path().prop_map(Op::Readlink),
        1 => (path(), prop::sample::select(vec![0o700, 0o755])).prop_map(|(path, mode)| Op::Chmod(path, mode)),
    ];
    prop::collection::vec(op, 0..50)
}

struct Linux<'a> {
    root: &'a Path,
    slots: [Option<fs::File>; SLOTS],
}

impl Linux<'_> {
    fn apply(&mut self, op: &Op) -> std::io::Result<String> {
        let root = self.root;
        let at = |path: &str| root.join(path);
        let file =
            |slot: &usize| self.slots[*slot].as_ref().ok_or(std::io::Error::from(Errno::EBADF));
        let done = |()| String::new();
        match op {
            Op::Open(slot, path, how) => {
                let flags = [
                    (how.create, libc::O_CREAT),
                    (how.exclusive, libc::O_EXCL),
                    (how.truncate, libc::O_TRUNC),
                    (how.append, libc::O_APPEND),
                ];
                let flags = flags.iter().filter(|(set, _)| *set).map(|(_, flag)| flag).sum();
                let opened = fs::File::options()
                    .read(how.read)
                    .write(how.write)
                    .mode(0o644)
                    .custom_flags(flags)
                    .open(at(path))?;
                self.slots[*slot] = opened.metadata()?.is_file().then_some(opened);
                Ok(String::new())
            }
            Op::Close(slot) => Ok(self.slots[*slot].take().is_some().to_string()),
            Op::Read(slot, count) => {
                let mut buffer = vec![0; *count];
                file(slot)?.read(&mut buffer).map(|count| format!("{:?}", &buffer[..count]))
            }
            Op::Write(slot, data) => file(slot)?.write(data).map(|_| String::new()),
            Op::WriteAt(slot, data, offset) => {
                file(slot)?.write_at(data, *offset).map(|_| String::new())
            }
            Op::Seek(slot, to) => file(slot)?.seek(*to).map(|position| position.to_string()),
            Op::Truncate(slot, size) => file(slot)?.set_len(*size).map(done),
            Op::Put(path, data) => fs::write(at(path), data).map(done),
            Op::Stat(path, follow) => {
                let found =
                    if *follow { fs::metadata(at(path)) } else { fs::symlink_metadata(at(path)) }?;
                Ok(format!("{} {:?}", found.is_symlink(), (!found.is_dir()).then_some(found.len())))
            }
            Op::List(path) => {
                let mut names: Vec<_> =
                    fs::read_dir(at(path))?.map(|entry| entry.unwrap().file_name()).collect();
                names.sort();
                Ok(format!("{names:?}"))
            }
            Op::Mkdir(path) => fs::create_dir(at(path)).map(done),
            Op::Rmdir(path) => fs::remove_dir(at(path)).map(done),
            Op::Unlink(path) => fs::remove_file(at(path)).map(done),
            Op::Rename(from, to) => fs::rename(at(from), at(to)).map(done),
            Op::Symlink(target, path) => std::os::unix::fs::symlink(target, at(path)).map(done),
            Op::Readlink(path) => fs::read_link(at(path)).map(|target| format!("{target:?}")),
            Op::Chmod(path, mode) => {
                fs::set_permissions(at(path), fs::Permissions::from_mode(*mode)).map(done)
            }
        }
    }
}

async fn apply(files: &Files, slots: &mut [Option<Handle>; SLOTS], op: &Op) -> FsResult<String> {
    let file = |slot: &usize| slots[*slot].ok_or(Errno::EBADF);
    let done = |()| String::new();
    match op {
        Op::Open(slot, path, how) => {
            let opened = files.open(path, *how).await?;
            let kept = (!files.fstat(opened).await?.is_dir()).then_some(opened);
            let closed =
                [std::mem::replace(&mut slots[*slot], kept), kept.is_none().then_some(opened)];
            closed.into_iter().flatten().try_for_each(|handle| files.close(handle)).map(done)
        }
        Op::Close(slot) => {
            Ok(slots[*slot].take().is_some_and(|handle| files.close(handle).is_ok()).to_string())
        }
        Op::Read(slot, count) => {
            let mut buffer = vec![0; *count];
            files
                .read(file(slot)?, &mut buffer)
                .await
                .map(|count| format!("{:?}", &buffer[..count]))
        }
        Op::Write(slot, data) => files.write(file(slot)?, data).await.map(done),
        Op::WriteAt(slot, data, offset) => {
            files.write_at(file(slot)?, data, *offset).await.map(done)
        }
        Op::Seek(slot, to) => {
            files.seek(file(slot)?, *to).await.map(|position| position.to_string())
        }
        Op::Truncate(slot, size) => files.set_len(file(slot)?, *size).await.map(done),
        Op::Put(path, data) => files.write_file(path, data).await.map(done),
        Op::Stat(path, follow) => {
            let found = if *follow { files.stat(path).await } else { files.lstat(path).await }?;
            Ok(format!(
                "{} {:?}",
                found.kind == FileKind::Symlink,
                (!found.is_dir()).then_some(found.size)
            ))
        }
        Op::List(path) => Ok(format!(
            "{:?}",
            files.read_dir(path).await?.into_iter().map(|entry| entry.name).collect::<Vec<_>>()
        )),
        Op::Mkdir(path) => files.create_dir(path, 0o777).await.map(done),
        Op::Rmdir(path) => files.remove_dir(path).await.map(done),
        Op::Unlink(path) => files.remove_file(path).await.map(done),
        Op::Rename(from, to) => files.rename(from, to).await.map(done),
        Op::Symlink(target, path) => files.symlink(target, path).await.map(done),
        Op::Readlink(path) => files.read_link(path).await.map(|target| format!("{target:?}")),
        Op::Chmod(path, mode) => files
            .set_attributes(path, Attributes { mode: Some(*mode), ..Default::default() }, true)
            .await
            .map(done),
    }
}

/// Applies `ops` to the workspace's working directory and to the real folder `model`.
fn compare(workspace: &Workspace, model: &Path, ops: &[Op]) -> Result<(), TestCaseError> {
    let (files, mut slots, mut linux) =
        (workspace.files(), [None; SLOTS], Linux { root: model, slots: [None, None] });
    block_on(async {
        files.chdir(workspace.cwd()).await.unwrap();
        for op in ops {
            let (ours, theirs) =
                (apply(&files, &mut slots, op).await, linux.apply(op).map_err(Errno::from));
            // With two faults at once, a rename may report either.
            let both_fail = matches!((op, &ours, &theirs), (Op::Rename(from, to), Err(_), Err(_)) if from.contains('/') || to.contains('/'));
            prop_assert!(
                ours == theirs || both_fail,
                "{op:?}: {ours:?}, but Linux gives {theirs:?}"
            );
        }
        Ok(())
    })
}

/// What git keeps of a tree: no folders, and of a mode its type and whether the owner can run it.
fn tracked(root: &Path) -> Tree {
    let mut entries = tree(root);
    entries.retain(|_, (_, content)| content.is_some());
    entries.values_mut().for_each(|(mode, _)| *mode &= libc::S_IFMT | 0o100);
    entries
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn scratch(ops in ops()) {
        compare(&Workspace::builder().build()?, tempfile::tempdir()?.path(), &ops)?;
    }

    #[test]
    fn memory(ops in ops()) {
        let workspace = Workspace::builder().mount("/w", MemoryMount::new(), Mode::ReadWrite).build()?;
        compare(&workspace, tempfile::tempdir()?.path(), &ops)?;
    }

    #[test]
    fn disk(ops in ops()) {
        let (folder, model) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let workspace = Workspace::builder().mount("/w", DiskMount::open(&folder)?, Mode::ReadWrite).build()?;
        compare(&workspace, model.path(), &ops)?;
        prop_assert_eq!(tree(folder.path()), tree(model.path()));
    }

    #[test]
    fn overlay_with_its_patch_and_its_commit(before in ops(), ops in ops()) {
        let [folder, model, patched] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        for root in [&folder, &model, &patched] {
            let mut linux = Linux { root: root.path(), slots: [None, None] };
            before.iter().for_each(|op| drop(linux.apply(op)));
        }
        let workspace = Workspace::builder().mount("/w", DiskMount::open(&folder)?, Mode::Overlay).build()?;
        compare(&workspace, model.path(), &ops)?;
        prop_assert_eq!(tree(folder.path()), tree(patched.path()));

        let overlay = workspace.mounts()[0].overlay().unwrap();
        let patch = block_on(overlay.diff())?;
        // Git cannot put a file where it finds a folder that it does not track, or pass a link.
        let (old, new) = (tree(folder.path()), tree(model.path()));
        let beyond_git = old.iter().any(|(path, old)| new.get(path).is_some_and(|new| old.1.is_some() != new.1.is_some()));
        if !beyond_git {
            let mut git = Command::new("git").args(["apply", "--allow-empty", "--whitespace=nowarn"]).current_dir(&patched).stdin(Stdio::piped()).spawn()?;
            git.stdin.take().unwrap().write_all(patch.as_bytes())?;
            prop_assert!(git.wait()?.success(), "{patch}");
            prop_assert_eq!(tracked(patched.path()), tracked(model.path()), "{}", patch);
        }

        block_on(overlay.commit())?;
        prop_assert_eq!(tree(folder.path()), new);
        prop_assert_eq!(block_on(overlay.changes())?, []);
    }
}

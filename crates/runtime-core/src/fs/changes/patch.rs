//! Changes in git's patch format, against what they were based on.

use std::collections::HashMap;
use std::path::Path;

use super::hunks::write_hunks;
use super::{Edit, Edits, Item};
use crate::fs::content::{Content, Pieces};
use crate::fs::{Errno, FileKind, FsResult, Mount};

/// The largest file of the tree below that is read into memory.
const MAX_READ_BYTES: u64 = 256 << 20;
/// In a patch that would be longer than this, a removed file is named by its hash and not quoted.
const MAX_QUOTING_BYTES: u64 = 16 << 20;
const LINK_MODE: u32 = 0o120000;

/// One side of a file's change.
struct Side {
    /// Git's mode for it.
    mode: u32,
    body: Body,
}

enum Body {
    Bytes(Vec<u8>),
    /// Git's hash of the content, which is all that a binary patch needs of the old side.
    Hash(String),
}

/// The latest version of every edit that is `wanted`. A comment comes before one that has a flaw.
pub(in crate::fs) async fn patch(
    lower: &dyn Mount,
    edits: &Edits,
    wanted: impl Fn(&Path) -> bool,
) -> FsResult<String> {
    let mut moves = moves(edits);
    moves.retain(|from, moved| wanted(from) && wanted(moved.to));
    let mut patch = String::new();
    for (path, versions) in edits.iter().filter(|(path, _)| wanted(path)) {
        tokio::task::consume_budget().await;
        let Some(edit) = versions.latest() else { continue };
        if let Some(flaw) = versions.flaw() {
            patch += &format!("# {}: {}\n", name("", path), flaw.reason());
        }
        let origin = edit.new.as_ref().and_then(|new| new.source.as_ref());
        match origin.and_then(|source| moves.get_key_value(&*source.path)) {
            Some((from, moved)) if moved.to == path => write_move(&mut patch, from, moved),
            _ if moves.contains_key(&**path) => {}
            _ => write_edit(&mut patch, lower, path, edit).await?,
        }
    }
    Ok(patch)
}

struct Move<'e> {
    to: &'e Path,
    old_mode: u32,
    new_mode: u32,
}

/// The files that went unchanged to a new name, by their old one.
fn moves(edits: &Edits) -> HashMap<&Path, Move<'_>> {
    let moves = edits.iter().filter_map(|(to, versions)| {
        let new = versions.latest().filter(|edit| edit.base.is_none())?.new.as_ref()?;
        let from = &*new.source.as_ref()?.path;
        let removal = edits.get(from)?.latest().filter(|edit| edit.new.is_none())?;
        let old = removal.base.as_ref().filter(|old| old.same_content(new))?;
        Some((from, Move { to, old_mode: git_mode(old)?, new_mode: git_mode(new)? }))
    });
    moves.collect()
}

fn write_move(patch: &mut String, from: &Path, moved: &Move<'_>) {
    *patch += &format!("diff --git {} {}\n", name("a/", from), name("b/", moved.to));
    write_modes(patch, Some(moved.old_mode), Some(moved.new_mode));
    let from = name("", from);
    let to = name("", moved.to);
    *patch += &format!("similarity index 100%\nrename from {from}\nrename to {to}\n");
}

async fn write_edit(
    patch: &mut String,
    lower: &dyn Mount,
    path: &Path,
    edit: &Edit,
) -> FsResult<()> {
    let old = edit.base.as_deref().and_then(|item| Some((item, git_mode(item)?)));
    let new = edit.new.as_ref().and_then(|item| Some((item, git_mode(item)?)));
    if let Some(((old, old_mode), (new, new_mode))) = old.zip(new)
        && old.same_content(new)
    {
        let [old, new] = [old_mode, new_mode].map(|mode| Side { mode, body: Body::Bytes(vec![]) });
        write_section(patch, path, Some(&old), Some(&new));
        return Ok(());
    }
    let new = match new {
        Some((item, mode)) => {
            let body = Body::Bytes(read(lower, item).await?.ok_or(Errno::ESTALE)?);
            Some(Side { mode, body })
        }
        None => None,
    };
    let old = match old {
        Some((item, mode)) => {
            let room = MAX_QUOTING_BYTES.saturating_sub(patch.len() as u64);
            let max_bytes = if new.is_some() { MAX_READ_BYTES } else { room };
            let body = old_body(lower, item, max_bytes).await?.unwrap_or_else(|| {
                *patch += &format!("# {}: the host has changed it meanwhile\n", name("", path));
                // No file has this hash, so git refuses the patch as it should.
                Body::Hash("f".repeat(40))
            });
            Some(Side { mode, body })
        }
        None => None,
    };
    match (&old, &new) {
        (Some(old), Some(new)) if (old.mode == LINK_MODE) != (new.mode == LINK_MODE) => {
            write_section(patch, path, Some(old), None);
            write_section(patch, path, None, Some(new));
        }
        (None, None) => {}
        _ => write_section(patch, path, old.as_ref(), new.as_ref()),
    }
    Ok(())
}

/// Git has no folders, and of a file's mode only whether it runs.
fn git_mode(item: &Item) -> Option<u32> {
    match item.kind {
        FileKind::File => Some(if item.mode & 0o100 != 0 { 0o100755 } else { 0o100644 }),
        FileKind::Symlink => Some(LINK_MODE),
        FileKind::Dir | FileKind::Other => None,
    }
}

/// `None` if its content was not kept, and the host has changed it since.
async fn read(lower: &dyn Mount, item: &Item) -> FsResult<Option<Vec<u8>>> {
    if let Some(content) = &item.content {
        return Ok(Some(content.to_vec()));
    } else if item.size() > MAX_READ_BYTES {
        return Err(Errno::EFBIG);
    }
    let Some(file) = item.open_source(lower).await? else { return Ok(None) };
    Ok(Some(Content::read_from(&*file, item.size()).await?.to_vec()))
}

async fn old_body(lower: &dyn Mount, item: &Item, max_bytes: u64) -> FsResult<Option<Body>> {
    // An absolute target is a path of the host, and a model may read the patch.
    let hidden = item.link_target().is_some_and(|target| target.is_absolute());
    if item.size() <= max_bytes && !hidden {
        return Ok(read(lower, item).await?.map(Body::Bytes));
    } else if let Some(content) = &item.content {
        return Ok(Some(Body::Hash(blob_id(&content.to_vec()))));
    }
    let Some(file) = item.open_source(lower).await? else { return Ok(None) };
    let mut hash = blob_hasher(item.size());
    let mut pieces = Pieces::new(&*file, item.size());
    while let Some(piece) = pieces.next().await? {
        hash.update(&piece);
    }
    Ok(Some(Body::Hash(hash.digest().to_string())))
}

fn write_section(patch: &mut String, path: &Path, old: Option<&Side>, new: Option<&Side>) {
    let [old_mode, new_mode] = [old, new].map(|side| side.map(|side| side.mode));
    let [before, after] = [old, new].map(|side| match side.map(|side| &side.body) {
        None => Some(&[][..]),
        Some(Body::Bytes(bytes)) => Some(&bytes[..]),
        Some(Body::Hash(_)) => None,
    });
    if before == after && old_mode == new_mode {
        return;
    }
    let a = name("a/", path);
    let b = name("b/", path);
    *patch += &format!("diff --git {a} {b}\n");
    write_modes(patch, old_mode, new_mode);
    if before == after {
        return;
    }
    let [old_id, new_id] = [old, new].map(|side| match side.map(|side| &side.body) {
        None => "0".repeat(40),
        Some(Body::Bytes(bytes)) => blob_id(bytes),
        Some(Body::Hash(id)) => id.clone(),
    });
    let same_mode = old_mode.filter(|_| old_mode == new_mode);
    let same_mode = same_mode.map_or(String::new(), |mode| format!(" {mode:o}"));
    *patch += &format!("index {old_id}..{new_id}{same_mode}\n");

    let [Some(before_text), Some(after_text)] = [before, after]
        .map(|bytes| str::from_utf8(bytes?).ok().filter(|text| !text.contains('\0')))
    else {
        *patch += &binary(after.unwrap_or_default());
        return;
    };
    let label = |side: Option<&Side>, name: String| match side {
        None => "/dev/null".into(),
        Some(_) if name.contains(' ') => name + "\t",
        Some(_) => name,
    };
    *patch += &format!("--- {}\n+++ {}\n", label(old, a), label(new, b));
    write_hunks(patch, before_text, after_text);
}

fn write_modes(patch: &mut String, old: Option<u32>, new: Option<u32>) {
    *patch += &match (old, new) {
        (None, Some(mode)) => format!("new file mode {mode:o}\n"),
        (Some(mode), None) => format!("deleted file mode {mode:o}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => return,
    };
}

fn binary(content: &[u8]) -> String {
    const DIGITS: &[u8; 85] =
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    let mut text = format!("GIT binary patch\nliteral {}\n", content.len());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(content, 1).chunks(52) {
        // A letter gives the line's length, from A for 1 to z for 52.
        text.push(DIGITS[9 + line.len()].into());
        for group in line.chunks(4) {
            let number = (0..4)
                .fold(0, |number, at| number << 8 | u32::from(group.get(at).copied().unwrap_or(0)));
            text.extend(
                (0..5)
                    .rev()
                    .map(|place| char::from(DIGITS[(number / 85u32.pow(place) % 85) as usize])),
            );
        }
        text.push('\n');
    }
    text + "\n"
}

fn blob_hasher(size: u64) -> sha1_smol::Sha1 {
    sha1_smol::Sha1::from(format!("blob {size}\0"))
}

fn blob_id(content: &[u8]) -> String {
    let mut hash = blob_hasher(content.len() as u64);
    hash.update(content);
    hash.digest().to_string()
}

fn name(prefix: &str, path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    let plain = |byte: &u8| (b' '..=b'~').contains(byte) && !b"\"\\".contains(byte);
    let spelled: String = bytes
        .iter()
        .map(|byte| if plain(byte) { char::from(*byte).into() } else { format!("\\{byte:03o}") })
        .collect();
    if bytes.iter().all(plain) {
        format!("{prefix}{spelled}")
    } else {
        format!("\"{prefix}{spelled}\"")
    }
}

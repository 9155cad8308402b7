//! An overlay's changes in git's patch format.

use std::path::Path;
use std::time::Duration;

use super::changes::{Difference, read_piece};
use super::layers::Layers;
use crate::fs::{Errno, FileKind, FsResult, Metadata, OpenOptions};

/// A file that was only moved or removed can be of any size, and a patch is held in memory.
const LARGEST_FILE: u64 = 256 << 20;
/// After this long on one file, the patch is still right but may not be the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(1);
const LINK_MODE: u32 = 0o120000;

/// One side of a file's change: git's mode for it, and its content.
type Side = (u32, Vec<u8>);

pub(super) async fn write(layers: &Layers) -> FsResult<String> {
    let mut patch = String::new();
    for Difference { path, old, new, same_content, .. } in layers.differences().await? {
        let mut sides = [None, None];
        for (is_new, (side, entry)) in sides.iter_mut().zip([old, new]).enumerate() {
            if let Some(mode) = entry.and_then(git_mode) {
                let content = if same_content {
                    Vec::new()
                } else {
                    content(layers, &path, mode, is_new == 1).await?
                };
                *side = Some((mode, content));
            }
        }
        match &sides {
            [Some(old), Some(new)] if (old.0 == LINK_MODE) != (new.0 == LINK_MODE) => {
                patch += &(section(&path, Some(old), None) + &section(&path, None, Some(new)));
            }
            [old, new] if old != new => patch += &section(&path, old.as_ref(), new.as_ref()),
            _ => {}
        }
    }
    Ok(patch)
}

/// Git has no folders, and of a file's mode only whether it runs.
fn git_mode(entry: Metadata) -> Option<u32> {
    match entry.kind {
        FileKind::File => Some(if entry.mode & 0o100 != 0 { 0o100755 } else { 0o100644 }),
        FileKind::Symlink => Some(LINK_MODE),
        FileKind::Dir | FileKind::Other => None,
    }
}

async fn content(layers: &Layers, path: &Path, mode: u32, new: bool) -> FsResult<Vec<u8>> {
    if mode == LINK_MODE {
        let target =
            if new { layers.read_link(path).await } else { layers.lower.read_link(path).await };
        // An absolute target is a path of the host, which a disk mount does not tell.
        let target = target
            .or_else(|errno| if errno == Errno::EACCES { Ok("/".into()) } else { Err(errno) });
        return Ok(target?.into_os_string().into_encoded_bytes());
    }
    let file = if new {
        layers.content(path).await?
    } else {
        layers.lower.open(path, OpenOptions::READ).await?
    };
    if file.stat().await?.size > LARGEST_FILE {
        return Err(Errno::EFBIG);
    }
    read_piece(&*file, 0, LARGEST_FILE).await
}

fn section(path: &Path, old: Option<&Side>, new: Option<&Side>) -> String {
    let (a, b) = (name("a/", path), name("b/", path));
    let mut text = format!("diff --git {a} {b}\n");
    match (old, new) {
        (None, Some((mode, _))) => text += &format!("new file mode {mode:o}\n"),
        (Some((mode, _)), None) => text += &format!("deleted file mode {mode:o}\n"),
        (Some((old, _)), Some((new, _))) if old != new => {
            text += &format!("old mode {old:o}\nnew mode {new:o}\n")
        }
        _ => {}
    }
    let [before, after] = [old, new].map(|side| side.map_or(&[][..], |(_, content)| content));
    if before == after {
        return text;
    }
    let unchanged_mode = old
        .zip(new)
        .filter(|(old, new)| old.0 == new.0)
        .map_or(String::new(), |(old, _)| format!(" {:o}", old.0));
    text += &format!("index {}..{}{unchanged_mode}\n", blob_id(old), blob_id(new));
    match [before, after]
        .map(|bytes| str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')))
    {
        [Some(before), Some(after)] => {
            let label = |side: Option<_>, name: String| {
                side.map_or(
                    "/dev/null".into(),
                    |_| if name.contains(' ') { name + "\t" } else { name },
                )
            };
            text + &format!("--- {}\n+++ {}\n", label(old, a), label(new, b))
                + &hunks(before, after)
        }
        _ => text + &binary(after),
    }
}

/// Only a line feed ends a line for git; `similar` would end one at a lone carriage return too.
fn hunks(before: &str, after: &str) -> String {
    let [before, after] =
        [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = similar::TextDiff::configure().timeout(SEARCH_TIME).diff_slices(&before, &after);
    let mut text = String::new();
    for group in diff.grouped_ops(3) {
        let changes: Vec<_> = group.iter().flat_map(|op| diff.iter_changes(op)).collect();
        let range = |lines: Vec<usize>| {
            format!("{},{}", lines.first().map_or(0, |first| first + 1), lines.len())
        };
        let old = range(changes.iter().filter_map(similar::Change::old_index).collect());
        text += &format!(
            "@@ -{old} +{} @@\n",
            range(changes.iter().filter_map(similar::Change::new_index).collect())
        );
        for change in changes {
            let unended = if change.value().ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            text += &format!("{}{}{unended}", change.tag(), change.value());
        }
    }
    text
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

fn blob_id(side: Option<&Side>) -> String {
    side.map_or("0".repeat(40), |(_, content)| {
        let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", content.len()));
        hash.update(content);
        hash.digest().to_string()
    })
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

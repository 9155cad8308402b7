//! Reading an archive ahead of `tar -x`, which would cut long names and drop modes and times.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use bashkit::{BuiltinContext, Result};

use super::archive::MAX_NAME_BYTES;
use super::halt::halt;
use super::kept_modes::{Attributes, KeptModes};
use super::stand_in::{last_flag, original};
use super::{files, settings, umask};

const BLOCK: usize = 512;

/// A call of `tar` that reads an archive.
#[derive(Default)]
pub(super) struct Extraction {
    files: Vec<(PathBuf, Attributes)>,
    /// The folders that it may make, by their whole paths.
    folders: Vec<(PathBuf, Attributes)>,
}

impl Extraction {
    /// Halts the line if the archive has a name that `tar` would cut or misplace.
    pub(super) async fn of(ctx: &BuiltinContext<'_>) -> Result<Self> {
        let mut args = ctx.args.to_vec();
        if let Some(letters) = args.first_mut().filter(|first| !first.starts_with('-')) {
            letters.insert(0, '-');
        }
        let keeps_modes =
            last_flag(&args, &[('p', "--preserve-permissions"), ('p', "--same-permissions")]);
        let strip = value(&args, "--strip-components").and_then(|count| count.parse().ok());
        let base = value(&args, "-C").or_else(|| value(&args, "--directory"));
        let base = ctx.cwd.join(base.unwrap_or("."));

        let (archive, mut extraction) = (read(ctx).await?, Self::default());
        let mut rest = &archive[..];
        while let Some((header, after)) = rest.split_first_chunk::<BLOCK>() {
            let Some(size) = octal(&header[124..136]) else { break };
            if has_long_name(header, after.get(..size).unwrap_or_default()) {
                return Err(halt("tar: a name in the archive is too long for this shell, or is not ASCII (use `python3 -m tarfile`)").into());
            }
            rest = after.get(size.next_multiple_of(BLOCK)..).unwrap_or_default();

            let name = String::from_utf8_lossy(&header[..MAX_NAME_BYTES]);
            let parts = Path::new(name.trim_end_matches('\0')).components();
            let parts = parts.filter(|part| *part != Component::RootDir).skip(strip.unwrap_or(0));
            let name: PathBuf = parts.filter(|part| *part != Component::CurDir).collect();
            let mode = octal(&header[100..108]).unwrap_or(0o644) as u32 & 0o777;
            let attributes = Attributes {
                mode: if keeps_modes.is_some() { mode } else { umask::applied_to(mode) },
                modified: UNIX_EPOCH
                    + Duration::from_secs(octal(&header[136..148]).unwrap_or(0) as u64),
            };
            match header[156] {
                b'0' | 0 => extraction.files.push((name, attributes)),
                b'5' if files::lstat(&base.join(&name)).is_err() => {
                    extraction.folders.push((base.join(name), attributes));
                }
                _ => {}
            }
        }
        Ok(extraction)
    }

    pub(super) fn file_modes(&self) -> KeptModes {
        KeptModes::Members(self.files.iter().cloned().collect())
    }

    /// Folders get their modes last, since those may forbid writing.
    pub(super) fn finish_folders(&self) -> Result<()> {
        let mut made = self
            .folders
            .iter()
            .rev()
            .filter(|(path, _)| files::lstat(path).is_ok_and(|found| found.file_type.is_dir()));
        made.try_for_each(|(path, attributes)| attributes.give_to(path))
    }
}

/// The value of an option, which follows it or `=`.
fn value<'a>(args: &'a [String], option: &str) -> Option<&'a str> {
    args.iter().enumerate().find_map(|(at, arg)| match arg.strip_prefix(option)? {
        "" => args.get(at + 1).map(String::as_str),
        attached => Some(attached.strip_prefix('=').unwrap_or(attached)),
    })
}

/// The archive, decompressed.
async fn read(ctx: &BuiltinContext<'_>) -> Result<Vec<u8>> {
    let mut archive = ctx.stdin_bytes().unwrap_or_default().to_vec();
    for arg in ctx.args {
        let path = ctx.cwd.join(arg.strip_prefix("--file=").unwrap_or(arg));
        if ctx.fs.stat(&path).await.is_ok_and(|found| found.file_type.is_file()) {
            archive = ctx.fs.read_file(&path).await?;
            break;
        }
    }
    for (magic, command) in [(&b"\x1f\x8b"[..], "gunzip"), (b"BZh", "bunzip2")] {
        if archive.starts_with(magic) {
            let shell = settings::builder(ctx.cwd, ctx.env, &Arc::default());
            archive = original(shell, command, &[], Some(&archive)).await?.stdout.into_bytes();
        }
    }
    Ok(archive)
}

fn octal(field: &[u8]) -> Option<usize> {
    usize::from_str_radix(String::from_utf8_lossy(field).trim_matches(['\0', ' ']), 8).ok()
}

/// Whether an entry has such a name in any of the three forms: ustar's, GNU's or pax's.
fn has_long_name(header: &[u8; BLOCK], content: &[u8]) -> bool {
    let mut records = content.split(|byte| *byte == b'\n');
    let is_long_path = |record: &[u8]| {
        let record = String::from_utf8_lossy(record);
        record
            .split_once(" path=")
            .is_some_and(|(_, name)| name.len() > MAX_NAME_BYTES || !name.is_ascii())
    };
    let has_prefix = header[257..].starts_with(b"ustar\0") && header[345] != 0;
    has_prefix || header[156] == b'L' || (header[156] == b'x' && records.any(is_long_path))
}

//! Reading a unified diff, and applying its hunks.

use std::iter::Peekable;

/// The changes to one file.
pub(super) struct FilePatch<'a> {
    /// `None` for a file that is made.
    pub(super) old: Option<String>,
    /// `None` for a file that is removed.
    pub(super) new: Option<String>,
    pub(super) mode: Option<u32>,
    hunks: Vec<Hunk<'a>>,
}

struct Hunk<'a> {
    old: Side<'a>,
    new: Side<'a>,
}

struct Side<'a> {
    /// How many lines of the file come before it.
    start: usize,
    /// Each with its line ending, if it has one.
    lines: Vec<&'a [u8]>,
}

const NOT_TEXT: &str =
    "can only change lines: not rename or copy, nor patch a binary or empty file";

/// Returns the reason if the patch cannot be applied as it is meant.
pub(super) fn parse(patch: &[u8], reverse: bool) -> Result<Vec<FilePatch<'_>>, &'static str> {
    let mut lines = patch.split_inclusive(|byte| *byte == b'\n').peekable();
    let (mut files, mut mode, mut awaits_hunks) = (Vec::new(), None, false);
    let mode_header = if reverse { "old mode " } else { "new mode " };
    while let Some(line) = lines.next() {
        let line = String::from_utf8_lossy(line);
        let starts_file = line.starts_with("diff --git ");
        if awaits_hunks && (starts_file || line.starts_with("rename ") || line.starts_with("copy "))
        {
            return Err(NOT_TEXT);
        }
        awaits_hunks |= starts_file;
        let headers = [mode_header, "new file mode ", "deleted file mode "];
        if let Some(octal) = headers.iter().find_map(|header| line.strip_prefix(header)) {
            mode = Some(u32::from_str_radix(octal.trim(), 8).map_err(|_| NOT_TEXT)?);
        }
        if line.starts_with("@@ -") {
            return Err("a hunk has no file, or the one before it is longer than its header says");
        }
        let Some(old) = line.strip_prefix("--- ") else { continue };
        let Some(new) = lines.next_if(|next| next.starts_with(b"+++ ")) else { continue };
        let mut hunks = Vec::new();
        while let Some(header) = lines.next_if(|next| next.starts_with(b"@@ -")) {
            let hunk = Hunk::parse(&String::from_utf8_lossy(header), &mut lines);
            hunks.push(hunk.ok_or("a hunk does not have the lines that its header counts")?);
        }
        if mode.is_some_and(|mode| mode & 0o170000 != 0o100000) {
            return Err(NOT_TEXT);
        }
        let (mut old, mut new) = (name(old), name(&String::from_utf8_lossy(&new[4..])));
        if reverse {
            std::mem::swap(&mut old, &mut new);
            hunks.iter_mut().for_each(|hunk| std::mem::swap(&mut hunk.old, &mut hunk.new));
        }
        files.push(FilePatch { old, new, mode: mode.take().map(|mode| mode & 0o777), hunks });
        awaits_hunks = false;
    }
    if awaits_hunks { Err(NOT_TEXT) } else { Ok(files) }
}

/// `diff -N` gives a missing file the time zero.
fn name(header: &str) -> Option<String> {
    let (name, time) = header.trim_end().split_once('\t').unwrap_or((header.trim_end(), ""));
    let is_missing = name == "/dev/null" || time.starts_with("1970-01-01 00:00:00.000000000 +0000");
    (!is_missing).then(|| name.trim_matches('"').into())
}

impl<'a> Hunk<'a> {
    fn parse(header: &str, lines: &mut Peekable<impl Iterator<Item = &'a [u8]>>) -> Option<Self> {
        let mut ranges = header.split(' ').skip(1).map(|range| {
            let range = range.get(1..)?;
            let (first, count) = range.split_once(',').unwrap_or((range, "1"));
            let (first, count): (usize, usize) = (first.parse().ok()?, count.parse().ok()?);
            Some((Side { start: first.saturating_sub(count.min(1)), lines: Vec::new() }, count))
        });
        let ((mut old, old_count), (mut new, new_count)) = (ranges.next()??, ranges.next()??);
        while old.lines.len() < old_count || new.lines.len() < new_count {
            let (sign, mut text) = match lines.next()? {
                // An editor has trimmed a blank line of context.
                line @ (b"\n" | b"\r\n") => (&b' ', line),
                line => line.split_first()?,
            };
            if lines.next_if(|next| next.starts_with(b"\\")).is_some() {
                text = text.strip_suffix(b"\n")?;
            } else if !text.ends_with(b"\n") || !b" +-".contains(sign) {
                return None;
            }
            old.lines.extend((*sign != b'+').then_some(text));
            new.lines.extend((*sign != b'-').then_some(text));
        }
        // `-- ` starts the signature of a mail.
        let goes_on = lines.peek().is_some_and(|next| {
            next.starts_with(b"+") || (next.starts_with(b"-") && !next.starts_with(b"--"))
        });
        (!goes_on && old.lines.len() == old_count && new.lines.len() == new_count)
            .then_some(Self { old, new })
    }

    /// The place nearest to `expected`, and not before `first`, where the old lines are.
    fn place(&self, file: &[&[u8]], first: usize, expected: usize) -> Option<usize> {
        let (old, new) = (&self.old.lines, &self.new.lines);
        let before = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let after = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        let last = file.len().checked_sub(old.len())?;
        let fits = |&at: &usize| {
            // Context on one side only means that the file ends on the other.
            let is_off_its_end =
                (after == 0 && before > 0 && at != last) || (before == 0 && after > 0 && at != 0);
            let is_applied = || {
                let start =
                    if before == 0 { (at + old.len()).checked_sub(new.len()) } else { Some(at) };
                new.len() > old.len() && start.is_some_and(|start| file[start..].starts_with(new))
            };
            file[at..].starts_with(old)
                && (at == expected || !(old.is_empty() || is_off_its_end))
                && !(is_off_its_end && is_applied())
        };
        (first..=last).filter(fits).min_by_key(|&at| (at.abs_diff(expected), at < expected))
    }
}

impl FilePatch<'_> {
    /// Whether it needs nothing of the old file, which may then be missing.
    pub(super) fn starts_empty(&self) -> bool {
        self.hunks.iter().all(|hunk| hunk.old.start == 0 && hunk.old.lines.is_empty())
    }

    /// The new content, or the number of the first hunk that does not fit.
    pub(super) fn apply(&self, content: &[u8]) -> Result<Vec<u8>, usize> {
        let file: Vec<_> = content.split_inclusive(|byte| *byte == b'\n').collect();
        let (mut patched, mut done, mut stated) = (Vec::new(), 0, 0);
        for (index, hunk) in self.hunks.iter().enumerate() {
            let expected = hunk.old.start.saturating_sub(stated).saturating_add(done);
            let at = hunk.place(&file, done, expected).ok_or(index + 1)?;
            patched.extend(file[done..at].concat());
            patched.extend(hunk.new.lines.concat());
            done = at + hunk.old.lines.len();
            stated = hunk.old.start.saturating_add(hunk.old.lines.len());
        }
        patched.extend(file[done..].concat());
        Ok(patched)
    }
}

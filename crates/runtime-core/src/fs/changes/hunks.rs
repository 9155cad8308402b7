//! The lines that differ between two texts, in the unified format.

use std::fmt::Write;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

const CONTEXT_LINES: usize = 3;
/// After this long on one file, the patch is still right but may not be the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(1);

/// Comparing takes some tens of bytes for each line, so very many very short lines are refused.
pub(super) fn worth_comparing(texts: &[&[u8]]) -> bool {
    const ALWAYS_LINES: usize = 500_000;
    const MIN_LINE_BYTES: usize = 8;
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    let breaks = texts.iter().flat_map(|text| text.iter()).filter(|byte| b"\r\n".contains(byte));
    breaks.count() <= ALWAYS_LINES.max(bytes / MIN_LINE_BYTES)
}

/// Appends the hunks that turn `before` into `after`.
pub(super) fn write_hunks(patch: &mut String, before: &str, after: &str) {
    // Lines that both start or end with take no memory, but for those that give context.
    let (head, skipped) = common(lines(before), lines(after));
    let before = &before[head..];
    let after = &after[head..];
    let (tail, _) = common(lines(before).rev(), lines(after).rev());
    let before = &before[..before.len() - tail];
    let after = &after[..after.len() - tail];

    if before.is_empty()
        || after.is_empty()
        || !worth_comparing(&[before, after].map(str::as_bytes))
    {
        return write_replacement(patch, skipped, before, after);
    }
    let [before, after] = [before, after].map(|text| lines(text).collect::<Vec<_>>());
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline);
    let mut old_at = 0;
    let mut new_at = 0;
    for group in similar::group_diff_ops(ops, CONTEXT_LINES) {
        // Only the ranges of equal lines are sure to tell where a hunk starts on both sides.
        if let Some(&DiffOp::Equal { old_index, new_index, .. }) = group.first() {
            (old_at, new_at) = (old_index, new_index);
        }
        let old_count = group.iter().map(|op| op.old_range().len()).sum();
        let new_count = group.iter().map(|op| op.new_range().len()).sum();
        write_header(patch, (skipped + old_at, old_count), (skipped + new_at, new_count));
        for (tag, old, new) in group.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                write_lines(patch, ' ', before[old].iter().copied());
            } else {
                write_lines(patch, '-', before[old].iter().copied());
                write_lines(patch, '+', after[new].iter().copied());
            }
        }
    }
}

/// One hunk that replaces all but the lines that both texts start and end with.
fn write_replacement(patch: &mut String, skipped: usize, before: &str, after: &str) {
    write_header(patch, (skipped, lines(before).count()), (skipped, lines(after).count()));
    let head = same_bytes(lines(before), lines(after));
    let tail = same_bytes(lines(&before[head..]).rev(), lines(&after[head..]).rev());
    write_lines(patch, ' ', lines(&before[..head]));
    write_lines(patch, '-', lines(&before[head..before.len() - tail]));
    write_lines(patch, '+', lines(&after[head..after.len() - tail]));
    write_lines(patch, ' ', lines(&before[before.len() - tail..]));
}

/// Only a line feed ends a line for git.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split_inclusive('\n')
}

fn same_bytes<'t>(a: impl Iterator<Item = &'t str>, b: impl Iterator<Item = &'t str>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum()
}

/// The bytes and the number of the equal lines that both begin with, less those for context.
fn common<'t>(
    a: impl Iterator<Item = &'t str> + Clone,
    b: impl Iterator<Item = &'t str>,
) -> (usize, usize) {
    let count = a.clone().zip(b).take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT_LINES);
    (a.take(count).map(str::len).sum(), count)
}

/// Each side is the number of lines before the hunk, and in it.
fn write_header(patch: &mut String, old: (usize, usize), new: (usize, usize)) {
    let [old, new] =
        [old, new].map(|(before, count)| format!("{},{count}", before + usize::from(count > 0)));
    writeln!(patch, "@@ -{old} +{new} @@").ok();
}

fn write_lines<'t>(patch: &mut String, sign: char, lines: impl Iterator<Item = &'t str>) {
    for line in lines {
        patch.push(sign);
        patch.push_str(line);
        if !line.ends_with('\n') {
            patch.push_str("\n\\ No newline at end of file\n");
        }
    }
}

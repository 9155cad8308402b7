//! Keeps the head and the tail of a guest's output, in bounded memory.

use std::io::{self, Write};

use crate::{Limit, OutputLimit, Stream, Truncated, Wording};

/// The longest character of UTF-8.
const CHAR_BYTES: usize = 4;

pub(super) struct Capture {
    limit: OutputLimit,
    wording: Wording,
    streams: [Kept; 2],
}

/// One stream: its first bytes, then after a possible gap its last bytes.
#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    /// Units in the gap.
    dropped: u64,
}

impl Capture {
    pub(super) fn new(limit: OutputLimit, wording: Wording) -> Self {
        Self { limit, wording, streams: Default::default() }
    }

    pub(super) fn push(&mut self, stream: Stream, data: &[u8]) {
        // Enough bytes at each end for half of the limit, whatever the characters are.
        let side = match self.limit {
            OutputLimit::Bytes(bytes) => bytes / 2 + CHAR_BYTES,
            OutputLimit::Chars(chars) => (chars / 2 + 2).saturating_mul(CHAR_BYTES),
        };
        let limit = self.limit;
        let kept = &mut self.streams[stream as usize];
        for piece in data.chunks(side.max(4096)) {
            kept.bytes.extend_from_slice(piece);
            if kept.bytes.len() > side.saturating_mul(3) {
                let gap =
                    boundary(&kept.bytes, side)..boundary(&kept.bytes, kept.bytes.len() - side);
                kept.dropped += units(limit, &kept.bytes[gap.clone()]).count() as u64;
                kept.bytes.drain(gap);
            }
        }
    }

    /// Standard output and error, cut to the limit. Each may use what the other leaves of its half.
    pub(super) fn finish(self) -> (Vec<u8>, Vec<u8>, Truncated) {
        let Self { limit, wording, streams: [out, err] } = self;
        let (OutputLimit::Bytes(budget) | OutputLimit::Chars(budget)) = limit;
        let totals =
            [&out, &err].map(|kept| kept.dropped + units(limit, &kept.bytes).count() as u64);
        let out_share = totals[0]
            .min((budget as u64).saturating_sub(totals[1]).max(budget as u64 / 2))
            as usize;
        let (stdout, out_cut) = cut(out.bytes, totals[0], out_share, limit, wording);
        let (stderr, err_cut) = cut(err.bytes, totals[1], budget - out_share, limit, wording);
        (stdout, stderr, Truncated { stdout: out_cut, stderr: err_cut })
    }
}

impl OutputLimit {
    /// The head and tail of `text`, cut as captured output is.
    pub fn apply(self, text: &str) -> String {
        let mut capture = Capture::new(self, Wording::default());
        capture.push(Stream::Stdout, text.as_bytes());
        String::from_utf8_lossy(&capture.finish().0).into()
    }

    /// The same for all that `produce` writes, which is never held whole, and whether it was cut.
    ///
    /// # Errors
    ///
    /// That of `produce`.
    pub fn apply_to_writes(
        self,
        wording: Wording,
        produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<(String, bool)> {
        let mut capture = Capture::new(self, wording);
        produce(&mut capture)?;
        let (kept, _, truncated) = capture.finish();
        Ok((String::from_utf8_lossy(&kept).into(), truncated.any()))
    }
}

impl Write for Capture {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.push(Stream::Stdout, data);
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn cut(
    mut bytes: Vec<u8>,
    total: u64,
    share: usize,
    limit: OutputLimit,
    wording: Wording,
) -> (Vec<u8>, u64) {
    if total <= share as u64 {
        return (bytes, 0);
    }
    let unit = if matches!(limit, OutputLimit::Bytes(_)) { "bytes" } else { "characters" };
    let reason = wording.apply(Limit::Output(limit).to_string());
    let marker = |count: u64| format!("\n[... {count} {unit} cut: {reason} ...]\n");
    // The marker counts toward the limit, unless that would leave little else.
    let room = marker(total).len();
    let keep = if share >= 4 * room { share - room } else { share };

    let head_end = boundary(&bytes, units(limit, &bytes).nth(keep / 2).unwrap_or(bytes.len()));
    let mut tail_start =
        units(limit, &bytes).rev().take(keep - keep / 2).last().unwrap_or(bytes.len());
    while boundary(&bytes, tail_start) != tail_start {
        tail_start += 1;
    }
    let tail_start = tail_start.max(head_end);
    let kept =
        units(limit, &bytes[..head_end]).count() + units(limit, &bytes[tail_start..]).count();
    let count = total.saturating_sub(kept as u64);
    bytes.splice(head_end..tail_start, marker(count).into_bytes());
    (bytes, count)
}

/// The offsets at which the limit's units start.
fn units(limit: OutputLimit, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    let (every_byte, some_bytes) = match limit {
        OutputLimit::Bytes(_) => (0..bytes.len(), 0..0),
        OutputLimit::Chars(_) => (0..0, 0..bytes.len()),
    };
    every_byte.chain(some_bytes.filter(|&at| boundary(bytes, at) == at))
}

/// The start of the character that holds the byte at `at`. A stray byte is its own character.
fn boundary(bytes: &[u8], at: usize) -> usize {
    let continues = |at: &usize| bytes.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    match (at.saturating_sub(CHAR_BYTES - 1)..=at).rev().find(|at| !continues(at)) {
        Some(lead) if lead < at && at - lead < bytes[lead].leading_ones() as usize => lead,
        _ => at,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn captured(
        limit: OutputLimit,
        out: &[u8],
        err: &[u8],
        piece: usize,
    ) -> (Vec<u8>, Vec<u8>, Truncated) {
        let mut capture = Capture::new(limit, Wording::default());
        out.chunks(piece).for_each(|chunk| capture.push(Stream::Stdout, chunk));
        err.chunks(piece).for_each(|chunk| capture.push(Stream::Stderr, chunk));
        capture.finish()
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn keeps_head_and_tail_and_counts_the_rest(
            out in "[aé€😀]{0,3000}", err in "[bé€😀]{0,900}", size in 0..1500usize, chars: bool, piece in 1..500usize,
        ) {
            let limit = if chars { OutputLimit::Chars(size) } else { OutputLimit::Bytes(size) };
            let length = |text: &str| if chars { text.chars().count() } else { text.len() };
            let (stdout, stderr, truncated) = captured(limit, out.as_bytes(), err.as_bytes(), piece);
            prop_assert_eq!(truncated.any(), length(&out) + length(&err) > size);

            let mut kept = 0;
            for (given, got, count) in [(&out, stdout, truncated.stdout), (&err, stderr, truncated.stderr)] {
                let got = String::from_utf8(got).unwrap();
                let (head, tail) = match got.split_once("\n[... ") {
                    Some((head, rest)) => (head, rest.split_once("...]\n").unwrap().1),
                    None => (&*got, ""),
                };
                prop_assert!(given.starts_with(head) && given.ends_with(tail));
                prop_assert_eq!(length(head) + length(tail) + count as usize, length(given));
                kept += length(head) + length(tail);
            }
            prop_assert!(kept <= size);
        }

        #[test]
        fn binary_output_is_bounded_too(out in prop::collection::vec(0x7f..=0xffu8, 0..9000), size in 0..300usize) {
            let (stdout, ..) = captured(OutputLimit::Chars(size), &out, b"", 1000);
            prop_assert!(stdout.len() <= size * CHAR_BYTES + 200);
        }
    }
}

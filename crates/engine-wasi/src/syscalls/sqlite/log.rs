//! A write-ahead log: a header, then frames that each hold one page. A frame counts if its salts
//! are the header's, its checksum continues those before it, and a commit frame follows.

use std::collections::BTreeMap;

use runtime_core::fs::{Files, Handle};

use super::{Error, Result, read_fully};

const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
/// Its lowest bit is set if checksums read words as big-endian.
const MAGIC: u32 = 0x377f_0682;
const FORMAT_VERSION: u32 = 3_007_000;
/// The most that is read between two yields.
const MAX_BATCH_BYTES: usize = 256 << 10;
/// More than one page takes in a map.
const ENTRY_BYTES: u64 = 32;

type Checksum = [u32; 2];

/// A place in one log, just after its header or a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    header: [u8; HEADER_BYTES],
    offset: u64,
    checksum: Checksum,
}

/// The index of a log's committed frames.
pub(super) struct Log {
    /// After the last commit.
    end: Position,
    /// The size of the database in pages at that commit, or 0 if there was none.
    page_count: u32,
    /// By page number: where its newest content is.
    pages: BTreeMap<u32, u64>,
}

/// The frames of one transaction.
struct Transaction {
    end: Position,
    pages: BTreeMap<u32, u64>,
}

impl Log {
    /// Reads only the header. `None` if it is not valid, which makes the log empty.
    pub(super) async fn open(files: &Files, file: Handle) -> Result<Option<Self>> {
        let mut header = [0; HEADER_BYTES];
        let count = read_fully(files, file, &mut header, 0).await?;
        Ok(Self::new(header).filter(|_| count == HEADER_BYTES))
    }

    fn new(header: [u8; HEADER_BYTES]) -> Option<Self> {
        let start = Position { header, offset: HEADER_BYTES as u64, checksum: [0; 2] };
        let checksum = start.sum(start.checksum, &header[..24]);
        let valid = word(&header, 0) & !1 == MAGIC
            && word(&header, 1) == FORMAT_VERSION
            && (512..=65_536).contains(&word(&header, 2))
            && word(&header, 2).is_power_of_two()
            && checksum == [word(&header, 6), word(&header, 7)];
        let end = Position { checksum, ..start };
        valid.then_some(Self { end, page_count: 0, pages: BTreeMap::new() })
    }

    pub(super) fn position(&self) -> Position {
        self.end
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.end.header == other.end.header
    }

    /// Whether the file is still this log. A writer replaces the header before any frame.
    pub(super) async fn is_intact(&self, files: &Files, file: Handle) -> Result<bool> {
        Ok(Self::open(files, file).await?.is_some_and(|now| self.is_same(&now)))
    }

    pub(super) fn held_bytes(&self) -> u64 {
        self.pages.len() as u64 * ENTRY_BYTES
    }

    pub(super) fn page_bytes(&self) -> u64 {
        word(&self.end.header, 2).into()
    }

    /// `None` if nothing is committed.
    pub(super) fn database_bytes(&self) -> Option<u64> {
        (self.page_count > 0).then(|| u64::from(self.page_count) * self.page_bytes())
    }

    /// Where the log has the byte at this offset of the database.
    pub(super) fn find(&self, offset: u64) -> Option<u64> {
        let number = u32::try_from(offset / self.page_bytes() + 1).ok()?;
        Some(self.pages.get(&number)? + offset % self.page_bytes())
    }

    /// Each page's offset in the database, and in the log.
    pub(super) fn pages(&self) -> impl Iterator<Item = (u64, u64)> {
        let kept = self.pages.range(..=self.page_count);
        kept.map(|(&number, &in_log)| (u64::from(number - 1) * self.page_bytes(), in_log))
    }

    /// Indexes the transactions committed since it last looked, in at most `room` bytes.
    pub(super) async fn catch_up(&mut self, files: &Files, file: Handle, room: u64) -> Result<()> {
        // A writer that never pauses must not keep this going.
        let length = files.fstat(file).await?.size;
        let frame_bytes = FRAME_HEADER_BYTES + self.page_bytes() as usize;
        let mut open = Transaction { end: self.end, pages: BTreeMap::new() };
        let mut batch = vec![0; frame_bytes];
        while open.end.offset < length {
            let count = read_fully(files, file, &mut batch, open.end.offset).await?;
            let mut frames = batch[..count].chunks_exact(frame_bytes);
            let goes_on = frames.all(|frame| self.add(&mut open, frame)) && count == batch.len();
            if self.held_bytes() + open.pages.len() as u64 * ENTRY_BYTES > room {
                return Err(Error::LogTooLarge);
            } else if !goes_on {
                break;
            } else if batch.len() * 2 <= MAX_BATCH_BYTES {
                batch.resize(batch.len() * 2, 0);
            } else {
                tokio::task::yield_now().await;
            }
        }
        Ok(())
    }

    /// Whether a transaction has been committed since it last looked.
    pub(super) async fn has_more(&self, files: &Files, file: Handle, room: u64) -> Result<bool> {
        let mut rest = Self { end: self.end, page_count: 0, pages: BTreeMap::new() };
        rest.catch_up(files, file, room.saturating_sub(self.held_bytes())).await?;
        Ok(rest.end != self.end)
    }

    /// Takes the next frame. Returns `false` if it is not valid, which ends the log.
    fn add(&mut self, open: &mut Transaction, frame: &[u8]) -> bool {
        let (head, page) = frame.split_at(FRAME_HEADER_BYTES);
        let (number, page_count) = (word(head, 0), word(head, 1));
        if number == 0 || head[8..16] != open.end.header[16..24] {
            return false;
        }
        let checksum = open.end.sum(open.end.sum(open.end.checksum, &head[..8]), page);
        if checksum != [word(head, 4), word(head, 5)] {
            return false;
        }
        open.pages.insert(number, open.end.offset + FRAME_HEADER_BYTES as u64);
        open.end = Position { offset: open.end.offset + frame.len() as u64, checksum, ..open.end };
        if page_count > 0 {
            self.pages.extend(std::mem::take(&mut open.pages));
            self.end = open.end;
            self.page_count = page_count;
        }
        true
    }
}

impl Position {
    /// Continues a checksum, in this log's byte order.
    fn sum(&self, start: Checksum, bytes: &[u8]) -> Checksum {
        let big_endian = word(&self.header, 0) & 1 == 1;
        let read =
            |word| if big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
        bytes.as_chunks().0.as_chunks().0.iter().fold(start, |[first, second], &[a, b]| {
            let first = first.wrapping_add(read(a)).wrapping_add(second);
            [first, second.wrapping_add(read(b)).wrapping_add(first)]
        })
    }
}

/// The field at this index of a header.
fn word(header: &[u8], index: usize) -> u32 {
    u32::from_be_bytes(header.as_chunks().0[index])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PAGE_BYTES: usize = 512;
    const FRAME_BYTES: usize = FRAME_HEADER_BYTES + PAGE_BYTES;

    /// A log with a frame for each page number, which commits if its flag is set.
    fn encode(big_endian: bool, frames: &[(u32, bool)]) -> Vec<u8> {
        let words =
            |words: &[u32]| words.iter().flat_map(|it| it.to_be_bytes()).collect::<Vec<_>>();
        let magic = MAGIC | u32::from(big_endian);
        let header = words(&[magic, FORMAT_VERSION, PAGE_BYTES as u32, 0, 7, 8, 0, 0]);
        let start =
            Position { header: header[..].try_into().unwrap(), offset: 0, checksum: [0; 2] };
        let mut checksum = start.sum([0; 2], &header[..24]);
        let mut bytes = [&header[..24], &words(&checksum)].concat();
        for &(number, commits) in frames {
            let head = words(&[number, if commits { 9 } else { 0 }]);
            let page = [number as u8; PAGE_BYTES];
            checksum = start.sum(start.sum(checksum, &head), &page);
            bytes.extend([&head, &header[16..24], &words(&checksum), &page[..]].concat());
        }
        bytes
    }

    fn index(bytes: &[u8]) -> BTreeMap<u32, u64> {
        let (header, frames) = bytes.split_first_chunk().unwrap();
        let Some(mut log) = Log::new(*header) else { return BTreeMap::new() };
        let mut open = Transaction { end: log.end, pages: BTreeMap::new() };
        frames.chunks_exact(FRAME_BYTES).all(|frame| log.add(&mut open, frame));
        log.pages
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_log_ends_at_the_last_commit_before_any_damage(
            big_endian: bool,
            frames in prop::collection::vec((1..10u32, any::<bool>()), 0..12),
            damaged: prop::sample::Index,
        ) {
            let mut bytes = encode(big_endian, &frames);
            let damaged = damaged.index(bytes.len());
            bytes[damaged] ^= 1;
            let whole = &frames[..damaged.saturating_sub(HEADER_BYTES) / FRAME_BYTES];
            let committed = whole.iter().rposition(|frame| frame.1).map_or(0, |last| last + 1);
            let offsets = ((HEADER_BYTES + FRAME_HEADER_BYTES) as u64..).step_by(FRAME_BYTES);
            let expected: BTreeMap<_, _> = whole[..committed].iter().map(|frame| frame.0).zip(offsets).collect();
            prop_assert_eq!(index(&bytes), expected);
        }
    }
}

//! A file's bytes in host memory.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use super::{Errno, FsResult, MountFile};

const CHUNK_BYTES: usize = 64 << 10;
/// How many chunks are read before other tasks get a turn.
const CHUNKS_PER_TURN: usize = 16;

/// A file's bytes, in chunks that clones share until one of them writes. So a snapshot is cheap,
/// and a store can tell which parts it has already.
#[derive(Clone, Default)]
pub(super) struct Content {
    /// All but the last are full.
    chunks: Vec<Arc<Chunk>>,
}

#[derive(Clone)]
pub(super) struct Chunk {
    /// Changes whenever the bytes do.
    pub(super) id: u64,
    pub(super) bytes: Vec<u8>,
}

impl Content {
    /// `None` unless all but the last chunk are full.
    pub(super) fn from_chunks(chunks: Vec<Arc<Chunk>>) -> Option<Self> {
        let mut sizes = chunks.iter().map(|chunk| chunk.bytes.len());
        let last_fits = sizes.next_back().is_none_or(|size| (1..=CHUNK_BYTES).contains(&size));
        (last_fits && sizes.all(|size| size == CHUNK_BYTES)).then_some(Self { chunks })
    }

    pub(super) fn chunks(&self) -> &[Arc<Chunk>] {
        &self.chunks
    }

    pub(super) fn len(&self) -> u64 {
        let last = self.chunks.last().map_or(0, |chunk| chunk.bytes.len());
        (self.chunks.len().saturating_sub(1) * CHUNK_BYTES + last) as u64
    }

    pub(super) fn to_vec(&self) -> Vec<u8> {
        self.chunks.iter().map(|chunk| &chunk.bytes[..]).collect::<Vec<_>>().concat()
    }

    pub(super) fn read_at(&self, buffer: &mut [u8], offset: u64) -> usize {
        let wanted = self.len().saturating_sub(offset).min(buffer.len() as u64) as usize;
        let mut filled = 0;
        while filled < wanted {
            let at = offset as usize + filled;
            let rest = &self.chunks[at / CHUNK_BYTES].bytes[at % CHUNK_BYTES..];
            let count = rest.len().min(wanted - filled);
            buffer[filled..filled + count].copy_from_slice(&rest[..count]);
            filled += count;
        }
        wanted
    }

    /// Returns where the write ended. A gap reads as zeros.
    pub(super) fn write_at(&mut self, mut data: &[u8], offset: u64) -> FsResult<u64> {
        let end = offset.checked_add(data.len() as u64).ok_or(Errno::EFBIG)?;
        if offset > self.len() {
            self.set_len(offset)?;
        }
        let mut at = offset as usize;
        while !data.is_empty() {
            let start = at % CHUNK_BYTES;
            let (piece, rest) = data.split_at(data.len().min(CHUNK_BYTES - start));
            match self.chunks.get_mut(at / CHUNK_BYTES) {
                None => self.chunks.push(Chunk::new(piece.to_vec())),
                Some(chunk) => {
                    let bytes = Chunk::edit(chunk);
                    let (over, beyond) = piece.split_at(piece.len().min(bytes.len() - start));
                    bytes[start..start + over.len()].copy_from_slice(over);
                    extend_to(bytes, bytes.len() + beyond.len());
                    bytes.extend_from_slice(beyond);
                }
            }
            at += piece.len();
            data = rest;
        }
        Ok(end)
    }

    pub(super) fn set_len(&mut self, size: u64) -> FsResult<()> {
        static ZEROS: LazyLock<Arc<Chunk>> = LazyLock::new(|| Chunk::new(vec![0; CHUNK_BYTES]));
        let size = usize::try_from(size).map_err(|_| Errno::EFBIG)?;
        let count = size.div_ceil(CHUNK_BYTES);
        let old_count = self.chunks.len();
        self.chunks.try_reserve(count.saturating_sub(old_count)).map_err(|_| Errno::ENOSPC)?;
        self.chunks.resize_with(count, || ZEROS.clone());
        // Only the chunks that were or now are last can have the wrong length.
        for index in [old_count.min(count), count].into_iter().filter_map(|n| n.checked_sub(1)) {
            let wanted = (size - index * CHUNK_BYTES).min(CHUNK_BYTES);
            if self.chunks[index].bytes.len() != wanted {
                let bytes = Chunk::edit(&mut self.chunks[index]);
                extend_to(bytes, wanted);
                bytes.resize(wanted, 0);
                bytes.shrink_to(wanted * 2);
            }
        }
        Ok(())
    }

    /// Reads the first `size` bytes of `file`, or all that it has if that is less.
    pub(super) async fn read_from(file: &dyn MountFile, size: u64) -> FsResult<Self> {
        let mut pieces = Pieces::new(file, size);
        let mut content = Self::default();
        while let Some(bytes) = pieces.next().await? {
            content.chunks.push(Chunk::new(bytes));
        }
        Ok(content)
    }

    /// Whether `file` starts with these bytes.
    pub(super) async fn is_start_of(&self, file: &dyn MountFile) -> FsResult<bool> {
        let mut pieces = Pieces::new(file, self.len());
        for chunk in &self.chunks {
            if pieces.next().await?.as_ref() != Some(&chunk.bytes) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl From<&[u8]> for Content {
    fn from(bytes: &[u8]) -> Self {
        Self { chunks: bytes.chunks(CHUNK_BYTES).map(|piece| Chunk::new(piece.into())).collect() }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        let mut pairs = self.chunks.iter().zip(&other.chunks);
        self.len() == other.len() && pairs.all(|(a, b)| Arc::ptr_eq(a, b) || a.bytes == b.bytes)
    }
}

impl Chunk {
    fn new(bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { id: next_id(), bytes })
    }

    fn edit(chunk: &mut Arc<Self>) -> &mut Vec<u8> {
        let chunk = Arc::make_mut(chunk);
        chunk.id = next_id();
        &mut chunk.bytes
    }
}

fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// Makes room for `size` bytes, doubling as a `Vec` would but never past a full chunk.
fn extend_to(bytes: &mut Vec<u8>, size: usize) {
    if size > bytes.capacity() {
        bytes.reserve_exact(size.max(bytes.capacity() * 2).min(CHUNK_BYTES) - bytes.len());
    }
}

/// Reads a file a chunk at a time, and lets other tasks run now and then.
pub(super) struct Pieces<'f> {
    file: &'f dyn MountFile,
    offset: u64,
    end: u64,
}

impl<'f> Pieces<'f> {
    pub(super) fn new(file: &'f dyn MountFile, size: u64) -> Self {
        Self { file, offset: 0, end: size }
    }

    /// Only the last piece is short.
    pub(super) async fn next(&mut self) -> FsResult<Option<Vec<u8>>> {
        let mut piece = vec![0; (self.end - self.offset).min(CHUNK_BYTES as u64) as usize];
        let mut filled = 0;
        while filled < piece.len() {
            match self.file.read_at(&mut piece[filled..], self.offset + filled as u64).await? {
                0 => {
                    piece.truncate(filled);
                    self.end = self.offset + filled as u64;
                }
                count => filled = (filled + count).min(piece.len()),
            }
        }
        if piece.is_empty() {
            return Ok(None);
        }
        self.offset += piece.len() as u64;
        if self.offset.is_multiple_of((CHUNK_BYTES * CHUNKS_PER_TURN) as u64) {
            tokio::task::yield_now().await;
        } else {
            tokio::task::consume_budget().await;
        }
        Ok(Some(piece))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Offsets at and around the edges of chunks.
    fn offset() -> impl Strategy<Value = usize> {
        (0..4usize, 0..5usize).prop_map(|(chunk, step)| (chunk * CHUNK_BYTES + step).max(2) - 2)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_acts_as_a_vector_and_leaves_its_clones_alone(steps in prop::collection::vec((offset(), prop::option::of(offset())), 1..8)) {
            let mut content = Content::default();
            let mut model = Vec::new();
            for (fill, (at, length)) in (1..).zip(steps) {
                let snapshot = content.clone();
                let before = model.clone();
                if let Some(length) = length {
                    content.write_at(&vec![fill; length], at as u64)?;
                    model.resize(model.len().max(at + length), 0);
                    model[at..at + length].fill(fill);
                } else {
                    content.set_len(at as u64)?;
                    model.resize(at, 0);
                }
                let mut read = vec![0; 3 * CHUNK_BYTES];
                let count = content.read_at(&mut read, 1);
                prop_assert!(read[..count] == model[1.min(model.len())..][..count]);
                prop_assert!(content == model[..].into() && snapshot.to_vec() == before);
            }
        }
    }
}

//! The file of a change set: a heading, then frames that are only ever appended.
//!
//! The heading is `runpen changes\n` and the version in 4 bytes. A frame is a head of 24 bytes
//! (chunk id in 8, length in 8, the payload's CRC-32, the CRC-32 of those 20 bytes) and its
//! payload: a chunk of some file, or with the id `u64::MAX` a [`Record`]. Numbers are
//! little-endian. A last frame that is cut short was never acknowledged, and is ignored.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::format::{Record, VERSION};
use super::journal::OpenCommit;
use super::{SetFiles, StoreError, io_error};
use crate::fs::content::{Chunk, Content};

const MAGIC: &[u8; 15] = b"runpen changes\n";
const HEADING_BYTES: usize = MAGIC.len() + 4;
const HEAD_BYTES: usize = 24;
const RECORD_ID: u64 = u64::MAX;
const BUFFER_BYTES: usize = 64 << 10;
/// How long a writer waits for another.
pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Log {
    pub(super) files: SetFiles,
    pub(super) file: Arc<File>,
    /// Where the last whole frame that was read or written ends.
    pub(super) end: u64,
    /// The commit that has begun and not ended.
    pub(super) commit: Option<OpenCommit>,
    chunks: HashMap<u64, Frame>,
}

#[derive(Clone, Copy)]
struct Frame {
    id: u64,
    /// Of its payload.
    offset: u64,
    length: u64,
    checksum: u32,
}

impl Log {
    /// Opens an existing log, of which only the heading is read so far.
    pub(super) fn open(files: SetFiles, write: bool) -> Result<Self, StoreError> {
        let file = match File::options().read(true).write(write).open(&files.log) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(StoreError::NotFound(files.id));
            }
            file => file.map_err(io_error(&files.log))?,
        };
        let mut heading = [0; HEADING_BYTES];
        let read = file.read_exact_at(&mut heading, 0);
        let (magic, version) = heading.split_last_chunk().expect("it ends with the version");
        match u32::from_le_bytes(*version) {
            _ if read.is_err() || magic != MAGIC => Err(StoreError::Damaged(files.log)),
            VERSION => Ok(Self::on(files, file)),
            version => Err(StoreError::TooNew { path: files.log, version }),
        }
    }

    /// Opens an existing log and takes its lock. Its owner may replace or remove it until then.
    pub(super) fn open_locked(files: &SetFiles, timeout: Duration) -> Result<Self, StoreError> {
        loop {
            let log = Self::open(files.clone(), true)?;
            log.lock(timeout)?;
            if log.is_in_place() {
                return Ok(log);
            }
        }
    }

    /// Makes a locked log with what `fill` appends, in place of any that the set has.
    pub(super) fn create(
        files: &SetFiles,
        fill: impl FnOnce(&mut Self) -> Result<(), StoreError>,
    ) -> Result<Self, StoreError> {
        let start = || {
            files.make_folders()?;
            let mut options = File::options();
            let file =
                options.read(true).write(true).create(true).mode(0o600).open(&files.draft)?;
            file.write_all_at(&[&MAGIC[..], &VERSION.to_le_bytes()].concat(), 0)?;
            file.lock().map(|()| file)
        };
        let mut log = Self::on(files.clone(), start().map_err(io_error(&files.log))?);
        let made = fill(&mut log).and_then(|()| {
            // A power cut must not lose the old log along with the new one.
            let flushed = if files.log.exists() { log.file.sync_data() } else { Ok(()) };
            let placed = flushed.and_then(|()| std::fs::rename(&files.draft, &files.log));
            placed.map_err(io_error(&files.log))
        });
        if made.is_err() {
            std::fs::remove_file(&files.draft).ok();
        }
        made.map(|()| log)
    }

    fn on(files: SetFiles, file: File) -> Self {
        let file = Arc::new(file);
        let end = HEADING_BYTES as u64;
        Self { files, file, end, commit: None, chunks: HashMap::new() }
    }

    pub(super) fn lock(&self, timeout: Duration) -> Result<(), StoreError> {
        let started = Instant::now();
        loop {
            match self.file.try_lock() {
                Ok(()) => return Ok(()),
                Err(TryLockError::Error(error)) => return Err(io_error(&self.files.log)(error)),
                Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => {
                    return Err(StoreError::Locked(self.files.log.clone()));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    /// Whether the set's path still leads to this file.
    pub(super) fn is_in_place(&self) -> bool {
        let identity = |found: std::fs::Metadata| (found.dev(), found.ino());
        let named = self.files.log.metadata().map(identity);
        self.file.metadata().map(identity).is_ok_and(|open| named.is_ok_and(|named| named == open))
    }

    /// Reads the records that were appended since this last read or wrote.
    pub(super) fn read_new(&mut self, mut each: impl FnMut(Record)) -> Result<(), StoreError> {
        let file = self.file.clone();
        let path = self.files.log.clone();
        let size = file.metadata().map_err(io_error(&path))?.len();
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, &*file);
        reader.seek(SeekFrom::Start(self.end)).map_err(io_error(&path))?;
        while self.end + HEAD_BYTES as u64 <= size {
            let mut head = [0; HEAD_BYTES];
            reader.read_exact(&mut head).map_err(io_error(&path))?;
            // Some file systems leave zeros where a power cut stopped an append.
            if head == [0; HEAD_BYTES] {
                break;
            }
            let frame = Frame::parse(head, self.end).ok_or_else(|| self.damaged())?;
            if frame.length > size - frame.offset {
                break;
            } else if frame.id == RECORD_ID {
                let record = postcard::from_bytes(&self.payload(frame)?);
                let record = record.map_err(|_| self.damaged())?;
                if let Some(record) = OpenCommit::follow(&mut self.commit, record) {
                    each(record);
                }
            } else {
                self.chunks.insert(frame.id, frame);
            }
            reader.seek_relative(frame.length as i64).map_err(io_error(&path))?;
            self.end = frame.offset + frame.length;
        }
        Ok(())
    }

    /// Appends those of `chunks` that it lacks, then `record`. On failure it stays as it was.
    pub(super) fn append<'c>(
        &mut self,
        chunks: impl Iterator<Item = &'c Chunk>,
        record: Record,
    ) -> Result<(), StoreError> {
        let mut added = HashMap::new();
        let mut end = self.end;
        let write = || {
            self.drop_tail()?;
            let mut writer = BufWriter::with_capacity(BUFFER_BYTES, &*self.file);
            writer.seek(SeekFrom::Start(end))?;
            for chunk in chunks.filter(|chunk| !self.chunks.contains_key(&chunk.id)) {
                if let Entry::Vacant(slot) = added.entry(chunk.id) {
                    slot.insert(Frame::write(&mut writer, &mut end, chunk.id, &chunk.bytes)?);
                }
            }
            let payload = postcard::to_stdvec(&record).map_err(io::Error::other)?;
            Frame::write(&mut writer, &mut end, RECORD_ID, &payload)?;
            writer.flush()
        };
        if let Err(error) = write() {
            self.drop_tail().ok();
            return Err(io_error(&self.files.log)(error));
        }
        self.end = end;
        self.chunks.extend(added);
        OpenCommit::follow(&mut self.commit, record);
        Ok(())
    }

    /// Cuts off what a writer that failed or was killed left after the last whole frame.
    pub(super) fn drop_tail(&self) -> io::Result<()> {
        if self.file.metadata()?.len() > self.end { self.file.set_len(self.end) } else { Ok(()) }
    }

    /// `loaded` lets files share the chunks that they have in common.
    pub(super) fn content(
        &self,
        ids: &[u64],
        loaded: &mut HashMap<u64, Arc<Chunk>>,
    ) -> Result<Content, StoreError> {
        let mut chunks = Vec::with_capacity(ids.len());
        for &id in ids {
            if let Entry::Vacant(slot) = loaded.entry(id) {
                let frame = *self.chunks.get(&id).ok_or_else(|| self.damaged())?;
                slot.insert(Arc::new(Chunk { id, bytes: self.payload(frame)? }));
            }
            chunks.push(loaded[&id].clone());
        }
        Content::from_chunks(chunks).ok_or_else(|| self.damaged())
    }

    fn payload(&self, frame: Frame) -> Result<Vec<u8>, StoreError> {
        let mut bytes = vec![0; frame.length as usize];
        self.file.read_exact_at(&mut bytes, frame.offset).map_err(io_error(&self.files.log))?;
        if crc32fast::hash(&bytes) == frame.checksum { Ok(bytes) } else { Err(self.damaged()) }
    }

    pub(super) fn damaged(&self) -> StoreError {
        StoreError::Damaged(self.files.log.clone())
    }
}

impl SetFiles {
    pub(super) fn make_folders(&self) -> io::Result<()> {
        let pending = self.marker.parent().expect("it is in the store's folder");
        DirBuilder::new().recursive(true).mode(0o700).create(pending)
    }
}

impl Frame {
    fn parse(head: [u8; HEAD_BYTES], at: u64) -> Option<Self> {
        let (checked, own_checksum) = head.split_last_chunk()?;
        let (id, rest) = checked.split_first_chunk()?;
        let (length, checksum) = rest.split_first_chunk()?;
        (crc32fast::hash(checked) == u32::from_le_bytes(*own_checksum)).then_some(Self {
            id: u64::from_le_bytes(*id),
            offset: at + HEAD_BYTES as u64,
            length: u64::from_le_bytes(*length),
            checksum: u32::from_le_bytes(checksum.try_into().ok()?),
        })
    }

    /// Writes a frame at `end`, and advances that.
    fn write(out: &mut impl Write, end: &mut u64, id: u64, payload: &[u8]) -> io::Result<Self> {
        let length = payload.len() as u64;
        let checksum = crc32fast::hash(payload);
        let head = [&id.to_le_bytes()[..], &length.to_le_bytes(), &checksum.to_le_bytes()].concat();
        out.write_all(&head)?;
        out.write_all(&crc32fast::hash(&head).to_le_bytes())?;
        out.write_all(payload)?;
        let offset = *end + HEAD_BYTES as u64;
        *end = offset + length;
        Ok(Self { id, offset, length, checksum })
    }
}

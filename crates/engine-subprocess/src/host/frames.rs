//! Messages on a guest's channel: a little-endian 32-bit length, and that many bytes.

use std::os::fd::BorrowedFd;

use runtime_core::Value;

const LENGTH_BYTES: usize = 4;
const READ_BYTES: usize = 256 << 10;
/// What is kept of a message that is too long: enough to tell a call from a reply.
const HEAD_BYTES: usize = 64;

/// A value in `marshal` format, as a message.
pub(crate) fn frame(value: &Value) -> Vec<u8> {
    let mut bytes = vec![0; LENGTH_BYTES];
    lang_python::marshal::encode(value, &mut bytes);
    let length = (bytes.len() - LENGTH_BYTES) as u32;
    bytes[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    bytes
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Message {
    Whole(Vec<u8>),
    /// The start of one that is past the limit.
    TooLong(Vec<u8>),
}

/// Bytes that have arrived and are not yet used.
#[derive(Default)]
pub(super) struct Inbox {
    bytes: Vec<u8>,
    /// How much of the first message was thrown away.
    dropped: usize,
}

impl Inbox {
    /// Reads what is at hand; 0 means the end.
    pub(super) fn fill(&mut self, channel: BorrowedFd) -> std::io::Result<usize> {
        self.bytes.reserve(self.bytes.len().clamp(4096, READ_BYTES));
        Ok(rustix::io::read(channel, rustix::buffer::spare_capacity(&mut self.bytes))?)
    }

    /// The next message, if all of it has arrived.
    pub(super) fn next(&mut self, most: usize) -> Option<Message> {
        let length = u32::from_le_bytes(*self.bytes.first_chunk()?) as usize;
        let (is_too_long, end) =
            (length > most.max(HEAD_BYTES), LENGTH_BYTES + length - self.dropped);
        if self.bytes.len() < end {
            let excess = self.bytes.len().saturating_sub(LENGTH_BYTES + HEAD_BYTES);
            if is_too_long {
                self.dropped += excess;
                self.bytes.truncate(LENGTH_BYTES + HEAD_BYTES);
            }
            return None;
        }
        let rest = self.bytes.split_off(end);
        let mut body = std::mem::replace(&mut self.bytes, rest);
        body.drain(..LENGTH_BYTES);
        let was_cut = std::mem::take(&mut self.dropped) > 0;
        Some(if is_too_long || was_cut { Message::TooLong(body) } else { Message::Whole(body) })
    }
}

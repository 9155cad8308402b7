//! Messages on a guest's channel: a little-endian 32-bit length, and that many bytes.

use std::os::fd::BorrowedFd;

use runtime_core::Value;
use runtime_core::engine::MAX_INLINE_BYTES;
use runtime_worker::frames::{self, Frame};

const MIN_READ_BYTES: usize = 4096;
const MAX_READ_BYTES: usize = 256 << 10;

pub(crate) type Inbox = frames::Inbox<4>;

/// A value in `marshal` format, as a message.
pub(crate) fn frame(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    Inbox::append(&mut bytes, |out| lang_python::marshal::encode(value, out));
    bytes
}

/// Reads what is at hand; 0 means the end.
pub(crate) fn fill(inbox: &mut Inbox, channel: BorrowedFd) -> std::io::Result<usize> {
    let bytes = inbox.buffer();
    bytes.reserve(bytes.len().clamp(MIN_READ_BYTES, MAX_READ_BYTES));
    Ok(rustix::io::read(channel, rustix::buffer::spare_capacity(bytes))?)
}

/// A message that has arrived, which can go to another thread.
pub(crate) enum Message {
    Short(Frame<Vec<u8>>),
    /// An inbox that holds just this message, to spare a copy.
    Long(Inbox),
}

impl Message {
    /// The next one, if all of it has arrived.
    pub(crate) fn take(inbox: &mut Inbox, max_bytes: u64) -> Option<Self> {
        let fits = inbox.next_length()? <= max_bytes;
        if let Some(long) = fits.then(|| inbox.split_off_long(MAX_INLINE_BYTES)).flatten() {
            return Some(Self::Long(long));
        }
        Some(Self::Short(match inbox.next_frame(max_bytes)? {
            Frame::Whole(bytes) => Frame::Whole(bytes.into()),
            Frame::TooLong(head) => Frame::TooLong(head.into()),
        }))
    }

    pub(crate) fn frame(&mut self) -> Frame<&[u8]> {
        match self {
            Self::Short(Frame::Whole(bytes)) => Frame::Whole(bytes),
            Self::Short(Frame::TooLong(head)) => Frame::TooLong(head),
            Self::Long(inbox) => inbox.next_frame(u64::MAX).expect("it holds one message"),
        }
    }
}

//! Cuts a stream into frames: a kind, a little-endian 64-bit length, and a body.

use super::Malformed;

pub(super) const HEADER_BYTES: usize = 9;
/// A buffer that one large message grew past this is not kept for the next.
const KEPT_BYTES: usize = 4 << 20;

/// One message, not yet decoded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub(super) kind: u8,
    pub(super) body: &'a [u8],
}

pub(super) fn header(kind: u8, length: usize) -> [u8; HEADER_BYTES] {
    let mut header = [kind; HEADER_BYTES];
    header[1..].copy_from_slice(&(length as u64).to_le_bytes());
    header
}

/// Appends a frame whose body `fill` writes, and whose kind it returns.
pub(super) fn append(out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>) -> u8) {
    let (start, body) = (out.len(), out.len() + HEADER_BYTES);
    out.resize(body, 0);
    let header = header(fill(out), out.len() - body);
    out[start..body].copy_from_slice(&header);
}

/// Bytes that have arrived and are not yet used.
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    bytes: Vec<u8>,
    used: usize,
}

impl Inbox {
    /// Where to append what arrives.
    pub(crate) fn buffer(&mut self) -> &mut Vec<u8> {
        self.bytes.drain(..std::mem::take(&mut self.used));
        if self.bytes.is_empty() {
            self.bytes.shrink_to(KEPT_BYTES);
        }
        &mut self.bytes
    }

    /// Takes out the next frame as an inbox of its own, if all of it is here and it is longer than
    /// `min`. Output is never that long.
    pub(crate) fn split_long_frame(&mut self, min: usize) -> Option<Self> {
        let ([_, length @ ..], rest) =
            self.bytes[self.used..].split_first_chunk::<HEADER_BYTES>()?;
        let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
        if length <= min || length > rest.len() {
            return None;
        }
        let later = self.bytes.split_off(self.used + HEADER_BYTES + length);
        Some(std::mem::replace(self, Self { bytes: later, used: 0 }))
    }

    /// The next frame, if all of it is here. One longer than `most` is refused from its header.
    pub(crate) fn next_frame(&mut self, most: u64) -> Result<Option<Frame<'_>>, Malformed> {
        let unused = &self.bytes[self.used..];
        let Some(([kind, length @ ..], rest)) = unused.split_first_chunk::<HEADER_BYTES>() else {
            return Ok(None);
        };
        let length = u64::from_le_bytes(*length);
        if length > most {
            return Err(Malformed);
        }
        let Some(body) = rest.get(..length.try_into().map_err(|_| Malformed)?) else {
            return Ok(None);
        };
        self.used += HEADER_BYTES + body.len();
        Ok(Some(Frame { kind: *kind, body }))
    }
}

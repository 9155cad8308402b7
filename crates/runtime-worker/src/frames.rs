//! Cuts a stream of bytes into messages, each a little-endian length and that many bytes.

/// What is kept of a message that is too long: enough to tell what kind it is.
const HEAD_BYTES: usize = 64;
/// A buffer that one large message grew past this is not kept for the next.
const KEPT_BYTES: usize = 4 << 20;

/// One message, not yet decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Frame<B> {
    /// All of it.
    Whole(B),
    /// The start of one that is past the limit. The rest was thrown away as it came.
    TooLong(B),
}

/// Bytes that have arrived and are not yet used. A length takes `N` bytes, and at most 8.
#[derive(Debug, Default)]
pub struct Inbox<const N: usize> {
    bytes: Vec<u8>,
    used: usize,
    /// How much of the first message was thrown away.
    dropped: u64,
}

impl<const N: usize> Inbox<N> {
    /// What goes before a message of `length` bytes.
    pub fn header(length: usize) -> [u8; N] {
        std::array::from_fn(|index| length.to_le_bytes()[index])
    }

    /// Appends to `out` the message that `fill` writes.
    pub fn append(out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        out.resize(start + N, 0);
        fill(out);
        let header = Self::header(out.len() - start - N);
        out[start..start + N].copy_from_slice(&header);
    }

    /// Where to append what arrives.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        self.bytes.drain(..std::mem::take(&mut self.used));
        if self.bytes.is_empty() {
            self.bytes.shrink_to(KEPT_BYTES);
        }
        &mut self.bytes
    }

    /// The length that the next message claims, once that has arrived.
    pub fn next_length(&self) -> Option<u64> {
        let header = self.bytes[self.used..].first_chunk::<N>()?;
        Some(header.iter().rev().fold(0, |length, &byte| length << 8 | u64::from(byte)))
    }

    /// The next message, if all of it has arrived.
    pub fn next_frame(&mut self, max_bytes: u64) -> Option<Frame<&[u8]>> {
        let length = self.next_length()?;
        let is_too_long = length > max_bytes.max(HEAD_BYTES as u64) || self.dropped > 0;
        let start = self.used + N;
        let present = self.bytes.len() - start;
        if (present as u64) < length - self.dropped {
            if is_too_long && present > HEAD_BYTES {
                self.dropped += (present - HEAD_BYTES) as u64;
                self.bytes.truncate(start + HEAD_BYTES);
            }
            return None;
        }
        self.used = start + (length - std::mem::take(&mut self.dropped)) as usize;
        let body = &self.bytes[start..self.used];
        Some(if is_too_long { Frame::TooLong(&body[..HEAD_BYTES]) } else { Frame::Whole(body) })
    }

    /// Takes out the next message as an inbox of its own, which another thread can decode, if it
    /// is longer than `min_bytes` and all of it has arrived. This copies only what follows it.
    pub fn split_off_long(&mut self, min_bytes: usize) -> Option<Self> {
        let length = usize::try_from(self.next_length()?).ok()?;
        let present = self.bytes.len() - self.used - N;
        if length <= min_bytes || length > present || self.dropped > 0 {
            return None;
        }
        let later = self.bytes.split_off(self.used + N + length);
        Some(std::mem::replace(self, Self { bytes: later, ..Self::default() }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn messages_survive_any_cutting_and_long_ones_are_not_held(
            sent in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..400), 1..6),
            piece in 1..90usize,
            split: bool,
        ) {
            const MAX_BYTES: usize = 100;
            let mut stream = Vec::new();
            for message in &sent {
                Inbox::<4>::append(&mut stream, |out| out.extend(message));
            }
            let mut inbox = Inbox::<4>::default();
            let mut expected = sent.iter();
            for piece in stream.chunks(piece) {
                prop_assert!(inbox.buffer().len() <= 4 + MAX_BYTES);
                inbox.buffer().extend(piece);
                loop {
                    let mut long = inbox.split_off_long(if split { 10 } else { usize::MAX });
                    let Some(frame) = long.as_mut().unwrap_or(&mut inbox).next_frame(MAX_BYTES as u64) else { break };
                    let message = &expected.next().unwrap()[..];
                    let fits = message.len() <= MAX_BYTES;
                    prop_assert_eq!(frame, if fits { Frame::Whole(message) } else { Frame::TooLong(&message[..HEAD_BYTES]) });
                }
            }
            prop_assert_eq!(expected.len(), 0);
        }
    }
}

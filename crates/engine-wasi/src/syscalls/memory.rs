//! The guest's memory, with every access checked.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Answer, Failure};

const FAULT: Failure = Failure(libc::EFAULT);
const PATH_MAX: usize = 4096;

pub(super) struct Memory<'a>(pub(super) &'a mut [u8]);

/// Addresses and lengths arrive sign-extended from 32 bits.
fn span(address: i64, length: i64) -> std::ops::Range<usize> {
    let start = address as u32 as usize;
    start..start + length as u32 as usize
}

impl Memory<'_> {
    pub(super) fn bytes(&self, address: i64, length: i64) -> Answer<&[u8]> {
        self.0.get(span(address, length)).ok_or(FAULT)
    }

    pub(super) fn bytes_mut(&mut self, address: i64, length: i64) -> Answer<&mut [u8]> {
        self.0.get_mut(span(address, length)).ok_or(FAULT)
    }

    pub(super) fn int(&self, address: i64) -> Answer {
        Ok(i32::from_le_bytes(self.bytes(address, 4)?.try_into().map_err(|_| FAULT)?).into())
    }

    /// The seconds and the fraction of a `timespec` or a `timeval`.
    pub(super) fn time(&self, address: i64) -> Answer<(i64, i64)> {
        let seconds = i64::from_le_bytes(self.bytes(address, 8)?.try_into().map_err(|_| FAULT)?);
        Ok((seconds, self.int(address + 8)?))
    }

    pub(super) fn path(&self, address: i64) -> Answer<&Path> {
        let rest = self.0.get(address as u32 as usize..).ok_or(FAULT)?;
        let text = CStr::from_bytes_until_nul(&rest[..rest.len().min(PATH_MAX)]);
        Ok(OsStr::from_bytes(text.map_err(|_| Failure(libc::ENAMETOOLONG))?.to_bytes()).as_ref())
    }

    /// Returns 0, as most calls do.
    pub(super) fn put(&mut self, address: i64, bytes: &[u8]) -> Answer {
        self.bytes_mut(address, bytes.len() as i64)?.copy_from_slice(bytes);
        Ok(0)
    }

    /// Writes a C string into a buffer of `room` bytes, and returns its address.
    pub(super) fn put_text(&mut self, address: i64, room: i64, text: &[u8]) -> Answer {
        if text.len() >= room as u32 as usize {
            return Err(Failure(libc::ERANGE));
        }
        self.put(address, &[text, &[0]].concat()).map(|_| address)
    }
}

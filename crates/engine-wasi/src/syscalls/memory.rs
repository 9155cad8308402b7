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

    pub(super) fn array<const N: usize>(&self, address: i64) -> Answer<[u8; N]> {
        self.bytes(address, N as i64)?.try_into().map_err(|_| FAULT)
    }

    pub(super) fn int(&self, address: i64) -> Answer {
        Ok(i32::from_le_bytes(self.array(address)?).into())
    }

    pub(super) fn long(&self, address: i64) -> Answer {
        self.array(address).map(i64::from_le_bytes)
    }

    /// The seconds and the fraction of a `timespec` or a `timeval`.
    pub(super) fn time(&self, address: i64) -> Answer<(i64, i64)> {
        Ok((self.long(address)?, self.int(address + 8)?))
    }

    /// A C string no longer than a path.
    pub(super) fn text(&self, address: i64) -> Answer<&CStr> {
        let rest = self.0.get(address as u32 as usize..).ok_or(FAULT)?;
        CStr::from_bytes_until_nul(&rest[..rest.len().min(PATH_MAX)])
            .map_err(|_| Failure(libc::ENAMETOOLONG))
    }

    pub(super) fn path(&self, address: i64) -> Answer<&Path> {
        Ok(OsStr::from_bytes(self.text(address)?.to_bytes()).as_ref())
    }

    /// Up to `max_length` characters of a string of `wchar_t` that holds ASCII.
    pub(super) fn wide_text(&self, address: i64, max_length: usize) -> Answer<Vec<u8>> {
        let rest = self.0.get(address as u32 as usize..).ok_or(FAULT)?;
        Ok(rest.iter().step_by(4).copied().take(max_length).take_while(|&byte| byte != 0).collect())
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

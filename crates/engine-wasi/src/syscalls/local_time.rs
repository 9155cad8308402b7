//! Local time in the guest's zone, and formatting a time.

use lang_python::local_time::{MAX_DIRECTIVE_BYTES, Tm, Zone, format_first};

use super::{Answer, Args, Call, Failure};
use crate::abi::{self, STATIC_BUFFER, STATIC_BUFFER_BYTES, Syscall, TM_BYTES};

const OVERFLOW: Failure = Failure(libc::EOVERFLOW);
const WCHAR_BYTES: i64 = 4;
/// How much of a format is read at a time, and how much text is made of it before a yield.
const WINDOW: usize = 4096;
/// The Unix epoch in SQLite's unit of time, the millisecond of the Julian day count.
const JULIAN_EPOCH: i64 = 210_866_760_000_000;

impl Call<'_> {
    pub(super) fn convert_time(&mut self, syscall: Syscall, [a, b, ..]: Args) -> Answer {
        let zone = &self.process.zone;
        match syscall {
            Syscall::SetZone => match Zone::from_tz(&self.memory.text(a)?.to_string_lossy()) {
                Ok(zone) => self.process.zone = zone,
                Err(error) => return self.put_static(&error.to_string()),
            },
            Syscall::LocalTime => return self.put_tm(b, zone.localtime(self.memory.long(a)?)),
            Syscall::UniversalTime => return self.put_tm(b, Tm::utc(self.memory.long(a)?)),
            Syscall::MakeTime => {
                let seconds = zone.mktime(&self.tm(a)?.0);
                return self.put_tm(a, zone.localtime(seconds)).map(|_| seconds);
            }
            _ => return sqlite_shift(zone, a, b != 0).ok_or(OVERFLOW),
        }
        Ok(0)
    }

    /// `wcsftime`, which CPython gives only ASCII. Returns 0 if the text does not fit.
    pub(super) async fn format_time(&mut self, [buffer, room, mut format, tm, ..]: Args) -> Answer {
        let (mut time, name) = self.tm(tm)?;
        if name != 0 {
            time.zone = self.memory.text(name.into())?.to_string_lossy().into();
        }
        let mut written = 0;
        loop {
            let window = self.memory.wide_text(format, WINDOW)?;
            let is_last = window.len() < WINDOW;
            // A directive must not be cut in two.
            let usable = if is_last { window.len() } else { WINDOW - MAX_DIRECTIVE_BYTES };
            let mut text = Vec::new();
            let mut used = 0;
            while used < usable && text.len() < WINDOW {
                match format_first(&window[used..], &time, &self.process.zone, &mut text) {
                    Some(length) => used += length,
                    None => return Ok(0),
                }
            }
            if written + text.len() as i64 >= i64::from(room as u32) {
                return Ok(0);
            }
            self.memory.put(buffer + written * WCHAR_BYTES, &abi::wide_text(&text))?;
            written += text.len() as i64;
            if is_last && used == usable {
                return Ok(written);
            }
            format += used as i64 * WCHAR_BYTES;
            tokio::task::yield_now().await;
        }
    }

    /// A `struct tm`, and the address of its zone's name.
    fn tm(&self, address: i64) -> Answer<(Tm, u32)> {
        Ok(abi::read_tm(&self.memory.array::<TM_BYTES>(address)?))
    }

    fn put_tm(&mut self, address: i64, time: Option<Tm>) -> Answer {
        let time = time.ok_or(OVERFLOW)?;
        self.put_static(&time.zone)?;
        self.memory.put(address, &abi::tm_struct(&time, STATIC_BUFFER)).map(|_| address)
    }

    /// Returns a pointer to `text`, which holds until the next such call.
    pub(super) fn put_static(&mut self, text: &str) -> Answer {
        self.memory.put_text(STATIC_BUFFER.into(), STATIC_BUFFER_BYTES as i64, text.as_bytes())
    }
}

/// SQLite's modifier `localtime`, or else `utc`.
fn sqlite_shift(zone: &Zone, time: i64, to_local: bool) -> Option<i64> {
    let seconds = time.checked_sub(JULIAN_EPOCH)?.div_euclid(1000);
    let shift = if to_local {
        zone.localtime(seconds)?.offset.into()
    } else {
        zone.mktime(&Tm { is_dst: -1, ..Tm::utc(seconds)? }) - seconds
    };
    time.checked_add(shift * 1000)
}

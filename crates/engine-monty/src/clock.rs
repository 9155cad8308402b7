//! The date and time, in the zone that the guest's `TZ` names.

use std::time::SystemTime;

use lang_python::local_time::{Tm, Zone};
use monty_types::{ExcType, MontyDateTime, MontyException, MontyTimeZone};
use runtime_core::Env;

/// `datetime.now(zone)`.
pub(crate) fn now(zone: Option<MontyTimeZone>, env: &Env) -> Result<MontyDateTime, MontyException> {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let seconds = elapsed.as_secs() as i64;
    let offset_seconds = zone.as_ref().map(|zone| zone.offset_seconds);
    let time = match offset_seconds {
        Some(offset) => Tm::utc(seconds + i64::from(offset)),
        None => local_zone(env)?.localtime(seconds),
    };
    let time = time.ok_or_else(|| MontyException::new(ExcType::OverflowError, None))?;
    Ok(MontyDateTime {
        year: time.year + 1900,
        month: time.month as u8 + 1,
        day: time.day as u8,
        hour: time.hour as u8,
        minute: time.minute as u8,
        second: time.second as u8,
        microsecond: elapsed.subsec_micros(),
        offset_seconds,
        timezone_name: zone.and_then(|zone| zone.name),
    })
}

/// Monty's `timestamp()` takes a naive time as UTC and asks the host nothing, so in any other zone
/// source that calls it is refused.
pub(crate) fn check_timestamps(env: &Env) -> Result<(), MontyException> {
    if local_zone(env)?.is_utc() {
        return Ok(());
    }
    let problem =
        "the monty engine's timestamp() cannot honour TZ; unset TZ, or use the wasi engine";
    Err(MontyException::new(ExcType::NotImplementedError, Some(problem.into())))
}

fn local_zone(env: &Env) -> Result<Zone, MontyException> {
    Zone::from_tz(env.get("TZ").map_or("", String::as_str))
        .map_err(|error| MontyException::new(ExcType::ValueError, Some(error.to_string())))
}

//! File times as guests count them.

use std::time::{Duration, SystemTime};

/// Nanoseconds since the epoch, saturating.
pub fn nanos_of(time: SystemTime) -> i64 {
    let nanos = |span: Duration| i64::try_from(span.as_nanos()).unwrap_or(i64::MAX);
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or_else(|before| -nanos(before.duration()), nanos)
}

/// The time this many nanoseconds after the epoch.
pub fn time_from_nanos(nanos: i64) -> SystemTime {
    let span = Duration::from_nanos(nanos.unsigned_abs());
    if nanos < 0 { SystemTime::UNIX_EPOCH - span } else { SystemTime::UNIX_EPOCH + span }
}

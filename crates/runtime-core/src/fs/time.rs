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

/// serde's own form of a time cannot be before the epoch.
pub(super) mod as_nanos {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{SystemTime, nanos_of, time_from_nanos};

    pub(crate) fn serialize<S: Serializer>(time: &SystemTime, out: S) -> Result<S::Ok, S::Error> {
        nanos_of(*time).serialize(out)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<SystemTime, D::Error> {
        i64::deserialize(input).map(time_from_nanos)
    }
}

pub(super) mod as_optional_nanos {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{SystemTime, nanos_of, time_from_nanos};

    type Time = Option<SystemTime>;

    pub(crate) fn serialize<S: Serializer>(time: &Time, out: S) -> Result<S::Ok, S::Error> {
        time.map(nanos_of).serialize(out)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Time, D::Error> {
        Ok(Option::deserialize(input)?.map(time_from_nanos))
    }
}

//! The Gregorian calendar, over every year that C's `struct tm` holds.

use jiff::Timestamp;
use jiff::civil::Date;

const DAY: i64 = 86_400;
/// The calendar repeats every 400 years, weekdays and all.
pub(super) const CYCLE_SECONDS: i64 = 146_097 * DAY;
const EPOCH: Date = Date::constant(1970, 1, 1);

/// C's `struct tm`. A guest can put any number in any field.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tm {
    /// Years since 1900.
    pub year: i32,
    /// Months since January.
    pub month: i32,
    /// The day of the month, from 1.
    pub day: i32,
    /// The hour.
    pub hour: i32,
    /// The minute.
    pub minute: i32,
    /// The second.
    pub second: i32,
    /// Days since Sunday.
    pub weekday: i32,
    /// Days since the first of January.
    pub year_day: i32,
    /// Positive in daylight saving time, and negative if that is not known.
    pub is_dst: i32,
    /// Seconds east of UTC.
    pub offset: i32,
    /// The zone's abbreviation, or nothing.
    pub zone: String,
}

impl Tm {
    /// `gmtime`. `None` if the year does not fit.
    pub fn utc(seconds: i64) -> Option<Self> {
        let within_cycle = Timestamp::from_second(seconds.rem_euclid(CYCLE_SECONDS)).ok()?;
        let time = jiff::tz::Offset::UTC.to_datetime(within_cycle);
        let year = i64::from(time.year()) + seconds.div_euclid(CYCLE_SECONDS) * 400;
        Some(Self {
            year: (year - 1900).try_into().ok()?,
            month: i32::from(time.month()) - 1,
            day: time.day().into(),
            hour: time.hour().into(),
            minute: time.minute().into(),
            second: time.second().into(),
            weekday: time.weekday().to_sunday_zero_offset().into(),
            year_day: i32::from(time.day_of_year()) - 1,
            is_dst: 0,
            offset: 0,
            zone: "GMT".into(),
        })
    }

    /// `timegm`: a field that is out of range carries into the next.
    pub(super) fn as_utc_seconds(&self) -> i64 {
        let years = i64::from(self.year) - 70 + i64::from(self.month.div_euclid(12));
        let month = self.month.rem_euclid(12) as i8 + 1;
        let first = Date::constant(1970 + years.rem_euclid(400) as i16, month, 1);
        years.div_euclid(400) * CYCLE_SECONDS
            + first.duration_since(EPOCH).as_secs()
            + (i64::from(self.day) - 1) * DAY
            + i64::from(self.hour) * 3600
            + i64::from(self.minute) * 60
            + i64::from(self.second)
    }

    pub(super) fn full_year(&self) -> i64 {
        i64::from(self.year) + 1900
    }

    /// The year and the week of ISO 8601, which are those of the week's Thursday.
    pub(super) fn iso_week(&self) -> (i64, i64) {
        let length =
            |year: i64| 365 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        let year = self.full_year();
        let thursday = i64::from(self.year_day) - (i64::from(self.weekday) + 6).rem_euclid(7) + 3;
        if thursday < 0 {
            (year - 1, (thursday + length(year - 1)) / 7 + 1)
        } else if thursday >= length(year) {
            (year + 1, (thursday - length(year)) / 7 + 1)
        } else {
            (year, thursday / 7 + 1)
        }
    }
}

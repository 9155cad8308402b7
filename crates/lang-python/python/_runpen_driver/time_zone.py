"""`time.tzset`, for an interpreter whose engine keeps the time zone."""

import os
import time
from collections.abc import Callable

YEAR_SECONDS = 31_557_600


def install(set_zone: "Callable[[bytes], object]") -> None:
    """`set_zone` takes the value of `TZ`, and changes what `time.localtime` answers."""

    def tzset() -> None:
        """Take the local time zone from os.environ['TZ']."""
        set_zone(os.fsencode(os.environ.get("TZ", "")))
        new_year = int(time.time()) // YEAR_SECONDS * YEAR_SECONDS
        seasons = time.localtime(new_year), time.localtime(new_year + YEAR_SECONDS // 2)
        standard, summer = sorted(seasons, key=lambda season: season.tm_gmtoff)
        vars(time).update(
            timezone=-standard.tm_gmtoff,
            altzone=-summer.tm_gmtoff,
            daylight=int(standard.tm_gmtoff != summer.tm_gmtoff),
            tzname=(standard.tm_zone, summer.tm_zone),
        )

    vars(time)["tzset"] = tzset

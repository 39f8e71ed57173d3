"""The time zone in which a report is written."""

from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Cookie, Depends, Query

from app.platform.errors import Invalid

_known = cache(available_timezones)


def _asked_for(
    time_zone: Annotated[str, Query(description="An IANA name.", examples=["Europe/Madrid"])] = "UTC",
) -> ZoneInfo:
    if time_zone not in _known():
        raise Invalid("There is no such time zone. Use a name like Europe/Madrid.", field="time_zone")
    return ZoneInfo(time_zone)


def _of_browser(lesionwise_zone: Annotated[str, Cookie()] = "UTC") -> ZoneInfo:
    """static/js/page.js sets the cookie. Falling back to UTC is safe: times are printed with their zone."""
    return ZoneInfo(lesionwise_zone if lesionwise_zone in _known() else "UTC")


ZoneAskedFor = Annotated[ZoneInfo, Depends(_asked_for)]
ZoneOfBrowser = Annotated[ZoneInfo, Depends(_of_browser)]

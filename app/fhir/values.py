"""The grammar of search values: lists, tokens, references and dates."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import and_, not_
from sqlalchemy.orm import InstrumentedAttribute

from app.chart.reading import Condition

_DATE = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T(\d\d:\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?(Z|[+ -]\d\d:\d\d)?)?)?)?",
    re.ASCII,
)


class Token(NamedTuple):
    system: str | None  # None is any system; empty is no system
    code: str  # empty is any code

    @classmethod
    def of(cls, value: str) -> "Token":
        *system, code = (re.sub(r"\\(.)", r"\1", part) for part in split(value, "|"))
        if len(system) > 1 or not (code or any(system)):
            raise ValueError("Write a token as `value` or `system|value`.")
        return cls(system[0] if system else None, code)

    def matches(self, system: str, code: str) -> bool:
        return self.system in (None, system) and self.code in ("", code)


def split(value: str, separator: str) -> list[str]:
    """At each separator that no backslash escapes."""
    parts = [""]
    for piece in re.findall(r"\\.|.", value, re.DOTALL):
        if piece == separator:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def uuids(values: Iterable[str], kind: str = "") -> list[UUID]:
    """From ids, or references to `kind`. Any other value matches nothing."""
    found = []
    for value in values:
        with suppress(ValueError):
            found.append(UUID(value.rpartition(f"{kind}/")[2] if kind else value))
    return found


def period(text: str) -> tuple[datetime, datetime]:
    """The start and the exclusive end of what a date or time denotes at its precision, in UTC by default."""
    try:
        if not (parts := _DATE.fullmatch(text)):
            raise ValueError
        year, month, day, minute, second, fraction, zone = parts.groups()
        zone = (zone or "Z").replace(" ", "+")  # a plus sign that was not escaped in the address
        clock = f"{minute or '00:00'}:{second or '00'}.{fraction or 0}{zone}"
        start = datetime.fromisoformat(f"{year}-{month or '01'}-{day or '01'}T{clock}").astimezone(UTC)
        if not day:
            return start, (start + timedelta(days=31 if month else 366)).replace(day=1)
        microseconds = 10 ** max(0, 6 - len(fraction or ""))
        return start, start + timedelta(microseconds=microseconds) * (
            1 if second else 60 if minute else 86400
        )
    except (ValueError, OverflowError):
        raise ValueError("Write a date as 2027-01-31 or 2027-01-31T09:30:00Z.") from None


def compare_time(column: InstrumentedAttribute[datetime], value: str) -> Condition:
    prefix, text = (value[:2], value[2:]) if value[:2].isalpha() else ("eq", value)
    start, end = period(text)
    within = and_(column >= start, column < end)
    conditions = {
        "eq": within,
        "ne": not_(within),
        "ge": column >= start,
        "le": column < end,
        **dict.fromkeys(("gt", "sa"), column >= end),
        **dict.fromkeys(("lt", "eb"), column < start),
    }
    if prefix not in conditions:
        raise ValueError(f"A date's prefix is one of: {', '.join(conditions)}.")
    return conditions[prefix]

"""How people spell names, numbers, answers and dates. Each reader raises ValueError with the cause."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Literal

DateOrder = Literal["day_first", "month_first"]

_YES = {"1", "yes", "y", "true", "t", "✓", "✔", "present", "positive"}
_YES |= {"ja", "wahr", "oui", "vrai", "si", "sí", "verdadero"}
_NO = {"0", "no", "n", "false", "f", "absent", "negative", "nein", "falsch", "non", "faux", "falso"}
_UNKNOWN = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null"}
_UNKNOWN |= {"unknown", "not known", "not assessed", "not_assessed", "not recorded"}
_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(r"[t ,]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?$")
_YEAR_LAST = re.compile(r"(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{4})")
_EXCEL_SHORT = re.compile(r"(\d{1,2})[-/. ]?[a-z]{3,}[-/. ]?(\d\d)")  # 02-Jan-27


def normalise(name: str) -> str:
    """`Image ID`, `image-id` and ` IMAGE_ID ` are all `image_id`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def is_unknown(text: str) -> bool:
    return text.casefold() in _UNKNOWN


def today() -> date:
    return datetime.now(UTC).astimezone().date()


def read_number(text: str, *, point_is_decimal: bool) -> float:
    if not re.fullmatch(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        raise ValueError("is not a number")
    grouped = re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", text)
    if grouped and not (grouped[1] == "." and point_is_decimal):
        raise ValueError(
            "could have a decimal mark or a thousands separator; write it with fewer or more decimals"
        )
    return float(text.replace(",", "."))


def read_yes_no(text: str) -> bool:
    answer = text.casefold()
    if answer not in _YES and answer not in _NO:
        with suppress(ValueError):
            answer = f"{read_number(text, point_is_decimal=True):g}"  # such as 1.0
    if answer not in _YES and answer not in _NO:
        raise ValueError("is not yes or no; write yes, no, 1 or 0, or leave it empty")
    return answer in _YES


def date_order(text: str) -> DateOrder | None:
    """The order that a date such as 25/03/2024 proves."""
    if not (parts := _YEAR_LAST.match(text)):
        return None
    return "day_first" if int(parts[1]) > 12 else "month_first" if int(parts[2]) > 12 else None


def read_date(text: str, column_order: DateOrder | None) -> date:
    year, month, day = _year_month_day(_TIME.sub("", text.casefold()), column_order)
    with suppress(ValueError):
        return date(year, month, day)
    raise ValueError("is not a day in the calendar")


def _year_month_day(text: str, column_order: DateOrder | None) -> tuple[int, int, int]:
    if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text) or re.fullmatch(
        r"((?:19|20)\d\d)(\d\d)(\d\d)", text
    ):
        return int(parts[1]), int(parts[2]), int(parts[3])
    if parts := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, parts.groups())
        order = date_order(text) or column_order
        if order is None and first != second:
            raise ValueError("could be day first or month first; write dates as YYYY-MM-DD")
        return (year, first, second) if order == "month_first" else (year, second, first)
    words = re.findall(r"[a-z]{3,}", text)
    numbers = sorted(re.findall(r"\d+", text), key=len)
    months = [i for i, name in enumerate(_MONTHS.split(), 1) for word in words if name.startswith(word)]
    if len(months) == 1 and len(numbers) == 2 and len(numbers[0]) <= 2 and len(numbers[1]) == 4:
        return int(numbers[1]), months[0], int(numbers[0])
    if len(months) == 1 and (parts := _EXCEL_SHORT.fullmatch(text)):
        return _full_year(int(parts[2])), months[0], int(parts[1])
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        raise ValueError("looks like a spreadsheet's count of days; format the column as dates")
    raise ValueError("is not a date with a four-digit year; write dates as YYYY-MM-DD")


def _full_year(two_digits: int) -> int:
    """Up to next year, so that a slip is refused as a future date instead of passing as a century ago."""
    latest = today().year + 1
    return latest - (latest - two_digits) % 100

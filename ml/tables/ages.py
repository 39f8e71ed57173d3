"""Ages as people and DICOM write them, and from a birth date."""

import re
from datetime import date

from ml.tables.spelling import read_number

_UNIT_WORDS = {
    "years": "y a yr yrs year years yo",
    "months": "m mo mos mth mths mon month months",
    "weeks": "w wk wks week weeks",
    "days": "d day days",
}
UNITS = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}
_IN_A_YEAR = {"years": 1, "months": 12, "weeks": 365.25 / 7, "days": 365.25}
_QUANTITY = re.compile(r"([\d.,]+)[ -]?([a-z]+)[ ,]*(?:and )?")
_OLD = re.compile(r"([ -]old| of age|(?<=y)[/.]o)?\.?$")


def read_age(text: str, unit: str | None = None, *, point_is_decimal: bool = True) -> int:
    """Completed years, from "67", "30 months", "018M" or "2y 6m". `unit` is what the column says."""
    written = _OLD.sub("", text.casefold(), count=1)
    quantities = _QUANTITY.findall(written)
    if _QUANTITY.sub("", written) or not quantities or any(word not in UNITS for _, word in quantities):
        quantities = [(text, unit or "years")]
    if unit and UNITS[quantities[0][1]] != unit:
        raise ValueError(f"is not in {unit}, as the table says it is")
    years = sum(
        read_number(number, point_is_decimal=point_is_decimal) / _IN_A_YEAR[UNITS[word]]
        for number, word in quantities
    )
    return int(years // 1)


def age_on(day: date, born: date) -> int:
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

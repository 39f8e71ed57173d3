"""What a table says about each image's patient, lesion and findings."""

import re
from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from ml.schemas.presentation import Presentation
from ml.tables.ages import UNITS, age_on, read_age
from ml.tables.columns import Columns
from ml.tables.image_names import image_id_of
from ml.tables.metadata_fields import AGE_FIELDS, CONCERNS, FIELDS, IMAGE_COLUMNS, looks_like_age
from ml.tables.reader import Row, read_table
from ml.tables.site_columns import place_in
from ml.tables.spelling import today
from ml.tables.table import quoted
from ml.vocabulary import FINDINGS, Ethnicity, Geography, Sex

_SEXES = {sex.value: sex for sex in Sex} | {"f": Sex.FEMALE, "woman": Sex.FEMALE, "w": Sex.FEMALE}
_SEXES |= {"m": Sex.MALE, "man": Sex.MALE, "o": Sex.OTHER}
_SKIN_TYPES = {
    prefix + spelling: number
    for number, roman in enumerate(("i", "ii", "iii", "iv", "v", "vi"), 1)
    for spelling in (roman, f"{number}", f"{number}_0", f"{number}_00")
    for prefix in ("", "type_")
}
_ETHNICITIES = {ethnicity.value: ethnicity for ethnicity in Ethnicity}
_GEOGRAPHIES = {geography.value: geography for geography in Geography}
_HAM10000_IDS = range(24306, 34321)


def read_presentations(source: bytes | Path) -> dict[str, Presentation]:
    """Presentations by image id, which is the image file's name without its suffix."""
    table = read_table(source, IMAGE_COLUMNS)
    reader = PresentationReader(Columns(table, FIELDS))
    presentations: dict[str, Presentation] = {}
    lines: dict[str, int] = {}
    for row in table.rows:
        image_id, presentation = image_id_in(row), reader.presentation(row)
        first_line = lines.setdefault(image_id, row.line)
        if presentations.setdefault(image_id, presentation) != presentation:
            raise row.error(f"{quoted(image_id)} is also in row {first_line}, with other values.")
    return presentations


def image_id_in(row: Row) -> str:
    if image_id := _image_named(row, row.table.columns_named(*IMAGE_COLUMNS)):
        return image_id
    raise row.error("The cell is empty.", row.table.require(*IMAGE_COLUMNS))


def _image_named(row: Row, columns: list[str]) -> str | None:
    return row.agreed(
        columns,
        lambda column: image_id_of(row.text(column) or "") or None,
        lambda one, other: one if one.casefold() == other.casefold() else None,
    )


class PresentationReader:
    """Reads the rows of a table with `metadata_fields.FIELDS`. Raises TableError unless they are settled."""

    def __init__(self, columns: Columns) -> None:
        columns.check()
        self._columns = columns
        self._is_ham10000 = {"dx", "dx_type"} <= columns.table.columns.keys()
        self._like_age = [column for column in columns.left_out if looks_like_age(column)]
        self._age_units = {column: unit for name, unit in AGE_FIELDS.items() for column in columns.of(name)}

    def presentation(self, row: Row) -> Presentation:
        fields = {
            "patient": {
                "age": self._age(row),
                "sex": self._choice(row, "sex", _SEXES),
                "fitzpatrick": self._choice(row, "fitzpatrick", _SKIN_TYPES),
                "ethnicity": self._choice(row, "ethnicity", _ETHNICITIES),
                "geography": self._choice(row, "geography", _GEOGRAPHIES),
            },
            "lesion": {
                "site": place_in(row, self._columns).site,
                "size_mm": row.agreed(
                    self._columns.of("size_mm"), lambda column: row.number(column, ("mm",))
                ),
            },
            "findings": self._answers(row, [finding.name for finding in FINDINGS]),
            "concern": self._answers(row, CONCERNS),
        }
        try:
            return Presentation.model_validate(fields)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            name = str(fault["loc"][-1])
            sources = (
                [*self._age_units, *self._columns.of("birth_date")]
                if name == "age"
                else self._columns.of(name)
            )
            column = next(filter(row.known_text, sources))
            cause = fault["msg"].replace("Input", quoted(row.required_text(column)))
            raise row.error(f"{cause}.", column) from None

    def _choice(self, row: Row, name: str, spellings: Mapping[str, object]) -> object:
        return row.agreed(self._columns.of(name), lambda column: row.choice(column, spellings))

    def _answers(self, row: Row, names: Collection[str]) -> dict[str, bool]:
        answers = ((name, row.agreed(self._columns.of(name), row.yes_no)) for name in names)
        return {name: answer for name, answer in answers if answer is not None}

    def birth_date(self, row: Row) -> date | None:
        born = row.agreed(self._columns.of("birth_date"), row.date)
        if born and born > today():
            raise row.error("The date is in the future.", self._columns.first("birth_date"))
        return born

    def photo_date(self, row: Row) -> date | None:
        taken = row.agreed(self._columns.of("photo_date"), row.date)
        return taken and min(taken, today())

    def _age(self, row: Row) -> int | None:
        age = self._stated_age(row)
        if born := self.birth_date(row):
            reckoned = age_on(self.photo_date(row) or today(), born)
            # An age may be from an earlier day, but not from a later one.
            if age is not None and age > reckoned + 1 and not self._is_approximate(row, age, reckoned):
                raise row.error(f"This contradicts the age, {age}.", self._columns.first("birth_date"))
            return reckoned if age is None else min(age, reckoned)
        if age is None and (column := next(filter(row.known_text, self._like_age), None)):
            raise row.error(
                'This looks like an age, and the row has none. Give it in years under "age".', column
            )
        return age

    def _is_approximate(self, row: Row, age: int, exact: int) -> bool:
        return bool(row.known_text("age_approx")) and _unrounded(exact, age) is not None

    def _stated_age(self, row: Row) -> int | None:
        image_id = _image_named(row, self._columns.of("image_id")) or ""
        unit_of_row = row.agreed(self._columns.of("age_unit"), lambda column: row.choice(column, UNITS))

        def years_under(column: str) -> int | None:
            # HAM10000 writes 0 for unknown. Anywhere else it is an infant, who must be referred.
            if row.text(column) in ("0", "0.0") and (self._is_ham10000 or _in_ham10000(image_id)):
                return None
            unit = self._age_units[column] or unit_of_row
            return row.read(
                column, lambda text: read_age(text, unit, point_is_decimal=row.table.point_is_decimal)
            )

        return row.agreed(
            self._age_units, years_under, _unrounded if "age_approx" in self._age_units else None
        )


def _unrounded(age: int, approximate: int) -> int | None:
    """ISIC's `age_approx` goes in fives."""
    return age if approximate % 5 == 0 and abs(age - approximate) < 5 else None


def _in_ham10000(image_id: str) -> bool:
    number = re.fullmatch(r"ISIC_(\d{7})", image_id, re.IGNORECASE)
    return number is not None and int(number[1]) in _HAM10000_IDS

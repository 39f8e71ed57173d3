"""Writing CSV that a spreadsheet opens as text, never as formulas."""

import csv
from collections.abc import Mapping, Sequence
from typing import TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")  # and their full-width forms


class SpreadsheetWriter:
    """Writes the header at once. A column that a row lacks is left empty."""

    def __init__(self, stream: TextIO, columns: Sequence[str]) -> None:
        # Quoting all text keeps a semicolon from starting a new cell where that is the separator.
        self._writer = csv.DictWriter(stream, columns, quoting=csv.QUOTE_NONNUMERIC)
        csv.writer(stream).writerow(columns)

    def write(self, row: Mapping[str, object]) -> None:
        self._writer.writerow({column: _escape_formula(value) for column, value in row.items()})


def _escape_formula(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value

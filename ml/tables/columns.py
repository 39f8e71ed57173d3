"""Which column of a table is read as what, in a form that a person can check and correct."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ml.tables.reader import read_table
from ml.tables.spelling import normalise
from ml.tables.table import Row, Table, quoted

LEAVE_OUT = "leave_out"
_ROWS_SAMPLED = 500

# A person's corrections: from a heading, in any spelling, to a field's name or LEAVE_OUT.
Choices = Mapping[str, str]


@dataclass(frozen=True)
class Field:
    """Something that a column can be read as. The functions take a table and a normalised heading."""

    name: str
    label: str
    headings: Sequence[str] = ()  # normalised, best first
    required: bool = False
    # Whether a column under some other heading is this field too.
    recognises: Callable[[Table, str], bool] = lambda _table, _column: False
    # Whether a column that would be left out might be this field, given whether another is read as it.
    resembles: Callable[[Table, str, bool], bool] = lambda _table, _column, _is_read: False


@dataclass(frozen=True)
class Column:
    heading: str  # as written
    field: Field | None  # None if it is left out
    example: str | None  # its first cell that says anything
    might_be: Field | None = None  # if set, a person must say what the column is before any row is read


class Columns:
    """A table's columns as they are read. `check` must pass before rows are."""

    def __init__(self, table: Table, fields: Sequence[Field], choices: Choices | None = None) -> None:
        self.table, self.fields = table, fields
        chosen = self._chosen(choices or {})
        self.choices = {
            column: field.name if field else LEAVE_OUT
            for column, field in chosen.items()
            if column in table.columns
        }
        read_as = {
            column: chosen[column] if column in chosen else self._recognised(column)
            for column in table.columns
        }
        self._of = {
            field.name: sorted(
                (column for column in read_as if read_as[column] is field),
                key=lambda column: (column not in chosen, _rank(column, field.headings)),
            )
            for field in fields
        }
        self.left_out = [column for column, field in read_as.items() if field is None]
        self.listing = [
            Column(
                heading=table.heading(column),
                field=field,
                example=next(iter(sample(table, column)), None),
                might_be=None if field or column in chosen else self._resembled(column),
            )
            for column, field in read_as.items()
        ]

    def of(self, field: str) -> list[str]:
        """The normalised headings that are read as this field, best first."""
        return self._of.get(field, [])

    def first(self, field: str) -> str | None:
        return next(iter(self.of(field)), None)

    def cells(self, row: Row, field: str) -> list[str]:
        """The different things that the row says under this field's columns."""
        return list(dict.fromkeys(filter(None, map(row.known_text, self.of(field)))))

    def written(self, row: Row, *fields: str) -> str:
        """The row's own words, whether or not they can be read."""
        return ", ".join(cell for field in fields for cell in self.cells(row, field)).replace("\0", " ")

    @property
    def questions(self) -> list[Column]:
        return [column for column in self.listing if column.might_be]

    @property
    def missing(self) -> list[Field]:
        return [field for field in self.fields if field.required and not self.of(field.name)]

    def corrected(self, choices: Choices) -> "Columns":
        """Keeps only the choices that change or settle something, so that the rest follow the cells."""
        wanted, columns = self._chosen(choices), Columns(self.table, self.fields)
        while needed := {
            column: field.name if (field := wanted[column]) else LEAVE_OUT
            for column, read in zip(self.table.columns, columns.listing, strict=True)
            if column in wanted and (read.might_be or read.field is not wanted[column])
        }:
            columns = Columns(self.table, self.fields, columns.choices | needed)
        return columns

    def check(self) -> None:
        """Raises TableError for the first question or missing field."""
        for column in self.listing:
            if column.might_be:
                cause = f"This looks like {quoted(column.might_be.name)}. Rename it to that, or remove it."
                raise self.table.error(cause, column.heading)
        if missing := self.missing:
            raise self.table.error(f"The header has no {quoted(missing[0].name)} column.")

    def _chosen(self, choices: Choices) -> dict[str, Field | None]:
        """Choices for headings that this table lacks are passed over, so remembered ones can be given."""
        named = {LEAVE_OUT: None} | {field.name: field for field in self.fields}
        for heading, name in choices.items():
            if name not in named:
                raise self.table.error(f"{quoted(name)} is not one of {', '.join(named)}.", heading)
        return {normalise(heading): named[name] for heading, name in choices.items()}

    def _recognised(self, column: str) -> Field | None:
        listed = next((field for field in self.fields if column in field.headings), None)
        return listed or next((field for field in self.fields if field.recognises(self.table, column)), None)

    def _resembled(self, column: str) -> Field | None:
        return next(
            (
                field
                for field in self.fields
                if field.resembles(self.table, column, bool(self.of(field.name)))
            ),
            None,
        )


def read_columns(source: bytes | Path, fields: Sequence[Field], choices: Choices | None = None) -> Columns:
    """Raises TableError for a file that is no table. One with no known heading is read, to be corrected."""
    known = [heading for field in fields for heading in (field.name, *field.headings)]
    table = read_table(source, dict.fromkeys([*known, *map(normalise, choices or ())]), or_widest_row=True)
    return Columns(table, fields, choices)


def sample(table: Table, column: str) -> list[str]:
    """The different things that the column's first cells say."""
    cells = (row.known_text(column) for row in islice(table.rows, _ROWS_SAMPLED))
    return list(dict.fromkeys(filter(None, cells)))


def mostly(table: Table, column: str, holds: Callable[[str], object]) -> bool:
    cells = sample(table, column)
    return bool(cells) and 2 * sum(bool(holds(cell)) for cell in cells) >= len(cells)


def words_of(column: str) -> set[str]:
    """The words of a normalised heading, without numbering: `diagnosis2` is `diagnosis`."""
    return {word.rstrip("0123456789") for word in column.split("_")} - {""}


def _rank(column: str, headings: Sequence[str]) -> int:
    return headings.index(column) if column in headings else len(headings)

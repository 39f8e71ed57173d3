"""A table's rows, with typed cells and errors that say where the fault is."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TypeVar

from ml.tables.spelling import (
    DateOrder,
    date_order,
    is_unknown,
    normalise,
    read_date,
    read_number,
    read_yes_no,
)

T = TypeVar("T")

MAX_CELLS = 10_000_000
_LONGEST_QUOTE = 60


class TableError(ValueError):
    """The message is for whoever gave the table. It may quote a cell, so keep it out of logs."""

    def __init__(
        self, cause: str, *, file: str | None = None, row: int | None = None, column: str | None = None
    ) -> None:
        parts = file, f"row {row}" if row else None, column and f"column {quoted(column)}"
        place = ", ".join(filter(None, parts))
        self.message = f"{place if file else place[0].upper() + place[1:]}: {cause}" if place else cause
        super().__init__(self.message)
        self.cause, self.file, self.row, self.column = cause, file, row, column


def quoted(text: str) -> str:
    text = text.replace("\n", " ")
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'


@dataclass(eq=False)
class Table:
    file: str | None
    header_line: int
    headings: list[str]  # as written
    columns: dict[str, int]  # normalised heading to position
    point_is_decimal: bool
    rows: list["Row"] = field(default_factory=list, repr=False)
    _date_orders: dict[str, DateOrder | None] = field(default_factory=dict, repr=False)

    def column(self, *names: str) -> str | None:
        """The first of these normalised names that the table has."""
        return next(iter(self.columns_named(*names)), None)

    def columns_named(self, *names: str) -> list[str]:
        return [name for name in dict.fromkeys(names) if name in self.columns]

    def heading(self, column: str) -> str:
        return self.headings[self.columns[column]] if column in self.columns else column

    def require(self, *names: str) -> str:
        if column := self.column(*names):
            return column
        raise self.error(f"The header has no {quoted(names[0])} column.")

    def error(self, cause: str, column: str | None = None, line: int | None = None) -> TableError:
        heading = column and self.heading(column)
        return TableError(cause, file=self.file, row=line or self.header_line, column=heading)

    def date_order(self, column: str) -> DateOrder | None:
        """The order of day and month, if some dates in the column prove it and none contradicts it."""
        if column not in self._date_orders:
            orders = {date_order(row.text(column) or "") for row in self.rows} - {None}
            self._date_orders[column] = orders.pop() if len(orders) == 1 else None
        return self._date_orders[column]


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """An empty cell or a missing column reads as None; in typed readers, so do "n/a" and the like."""

    table: Table = field(repr=False)
    line: int  # as an editor or spreadsheet numbers it
    cells: list[str] = field(repr=False)

    def text(self, column: str | None) -> str | None:
        position = self.table.columns.get(column) if column else None
        return None if position is None or position >= len(self.cells) else self.cells[position] or None

    def known_text(self, column: str | None) -> str | None:
        text = self.text(column)
        return None if text is None or is_unknown(text) else text

    def required_text(self, column: str) -> str:
        if text := self.text(column):
            return text
        raise self.error("The cell is empty.", column)

    def read(self, column: str | None, reader: Callable[[str], T]) -> T | None:
        """`reader` raises ValueError with the words that follow the cell's text, such as "is not a site"."""
        if (text := self.known_text(column)) is None:
            return None
        try:
            return reader(unicodedata.normalize("NFKC", text))
        except ValueError as error:
            raise self.error(f"{quoted(text)} {error}.", column) from None

    def number(self, column: str | None, units: tuple[str, ...] = ()) -> float | None:
        """`units` are lower-case words that may follow the number."""

        def without_unit(text: str) -> float:
            unit = max((unit for unit in units if text.lower().endswith(unit)), key=len, default="")
            digits = text[: len(text) - len(unit)].strip()
            return read_number(digits, point_is_decimal=self.table.point_is_decimal)

        return self.read(column, without_unit)

    def yes_no(self, column: str | None) -> bool | None:
        return self.read(column, read_yes_no)

    def date(self, column: str | None) -> date | None:
        return self.read(column, lambda text: read_date(text, self.table.date_order(column or "")))

    def choice(self, column: str | None, spellings: Mapping[str, T]) -> T | None:
        """`spellings` has normalised keys."""

        def chosen(text: str) -> T:
            if (key := normalise(text)) in spellings:
                return spellings[key]
            options = dict.fromkeys(str(value) for value in spellings.values())
            raise ValueError(f"is not one of {', '.join(options)}")

        return self.read(column, chosen)

    def agreed(
        self,
        columns: Iterable[str],
        read: Callable[[str], T | None],
        reconcile: Callable[[T, T], T | None] | None = None,
    ) -> T | None:
        """One value from columns that name the same field. `reconcile` may settle two that differ."""
        value, source = None, ""
        for column in columns:
            other = read(column)
            if other is None or other == value:
                continue
            settled = other if value is None else reconcile(value, other) if reconcile else None
            if settled is None:
                raise self.error(
                    f"{quoted(self.required_text(column))} contradicts {quoted(self.required_text(source))} "
                    f"under {quoted(self.table.heading(source))}. Correct one, or remove a column.",
                    column,
                )
            value, source = settled, source if settled == value else column
        return value

    def error(self, cause: str, column: str | None = None) -> TableError:
        return self.table.error(cause, column, self.line)

"""The one reader for CSV, TSV and Excel files as people save them."""

import csv
import io
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

from bs4 import UnicodeDammit

from ml.tables.spelling import normalise
from ml.tables.table import MAX_CELLS, Row, Table, TableError, quoted

__all__ = ["MAX_TABLE_BYTES", "Row", "Table", "TableError", "read_table"]

MAX_TABLE_BYTES = 50 * 1024 * 1024
MAX_ROWS = 500_000
MAX_COLUMNS = 1000
HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = "\0 \t\r\n\xa0\u202f\u200b\u200e\u200f\ufeff"

Record = tuple[int, list[str]]
IsKey = Callable[[str], bool]  # of a normalised heading


class HeaderNotFoundError(TableError):
    """No row near the top names a key column."""


def read_table(source: bytes | Path, key_columns: Collection[str], *, or_widest_row: bool = False) -> Table:
    """The header is the row with one of `key_columns` (normalised); titles above it are skipped.

    With `or_widest_row`, a table that has none of them is read too, for a person to name its columns.
    """
    file = source.name if isinstance(source, Path) else None
    try:
        data = _contents(source)
        read = _read_workbook if data.startswith(_WORKBOOK_STARTS) else _read_text
        table = read(data, key_columns.__contains__, file) or (or_widest_row and read(data, bool, file))
        if not table:
            key = quoted(next(iter(key_columns)))
            raise HeaderNotFoundError(
                f"No header with the column {key} is in the first {HEADER_WITHIN} rows."
            )
        return table
    except TableError as error:
        raise type(error)(error.cause, file=file, row=error.row, column=error.column) from None


def _contents(source: bytes | Path) -> bytes:
    if isinstance(source, Path):
        try:
            with source.open("rb") as opened:
                source = opened.read(MAX_TABLE_BYTES + 1)
        except OSError as error:
            raise TableError(f"The table cannot be opened: {error.strerror}.") from None
    if not source.strip():
        raise TableError("The table is empty.")
    if len(source) > MAX_TABLE_BYTES:
        raise TableError(f"The table is larger than {MAX_TABLE_BYTES >> 20} MB. Split it.")
    return source


def _read_workbook(data: bytes, is_key: IsKey, file: str | None) -> Table | None:
    from ml.tables.workbook import visible_sheets

    tables = {}
    for name, rows in visible_sheets(data):
        if header := _find_header(enumerate(rows, 1), is_key):
            tables[name] = _table(file, header, enumerate(rows, 1), point_is_decimal=True)
    if not tables:
        return None
    filled = [name for name, table in tables.items() if table.rows] or list(tables)[:1]
    if len(filled) > 1:
        raise TableError(f"The sheets {', '.join(map(quoted, filled))} each hold such a table. Keep one.")
    return tables[filled[0]]


def _read_text(data: bytes, is_key: IsKey, file: str | None) -> Table | None:
    # Excel's "CSV" is Windows-1252. Its "Unicode text" is UTF-16, which a byte-order mark announces.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if max(text.count(separator) for separator in _SEPARATORS) > MAX_CELLS:
        raise TableError(f"The table has more than {MAX_CELLS:,} cells. Split it.")
    headers = {}
    for separator in _SEPARATORS:
        if header := _find_header(_records(text, separator, strict=False), is_key):
            headers[separator] = header
    if not headers:
        return None
    # The separator is the one that splits the header into most columns.
    separator = max(headers, key=lambda separator: len(headers[separator][1]))
    records = _records(text, separator, strict=True)
    return _table(file, headers[separator], records, point_is_decimal=separator == ",")


def _records(text: str, separator: str, *, strict: bool) -> Iterator[Record]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise TableError(
            "A quotation mark is misplaced or never closed, or a cell is far too long.", row=line
        ) from None


def _find_header(records: Iterator[Record], is_key: IsKey) -> Record | None:
    """The widest row that names a key column, since a title such as "File: March" may name one too."""
    candidates = []
    with suppress(TableError):  # under a wrong separator, or reported when the rows are read
        for line, cells in islice(records, HEADER_WITHIN):
            if any(is_key(normalise(cell)) for cell in cells[:MAX_COLUMNS]):
                candidates.append((line, cells))
    return max(candidates, key=lambda record: len(_trimmed(record[1])), default=None)


def _table(file: str | None, header: Record, records: Iterable[Record], *, point_is_decimal: bool) -> Table:
    header_line, headings = header[0], _trimmed(header[1])
    if len(headings) > MAX_COLUMNS:
        raise TableError(f"The table has more than {MAX_COLUMNS:,} columns.", row=header_line)
    columns: dict[str, int] = {}
    for position, heading in enumerate(headings):
        if (name := normalise(heading)) and columns.setdefault(name, position) != position:
            raise TableError("The column appears twice.", row=header_line, column=heading)
    table = Table(file, header_line, headings, columns, point_is_decimal)
    overhanging = []
    for line, untrimmed in dropwhile(lambda record: record[0] <= header_line, records):
        if line > header_line + 4 * MAX_ROWS or len(table.rows) == MAX_ROWS:
            raise TableError(f"The table has more than {MAX_ROWS:,} rows. Split it.")
        cells = _trimmed(untrimmed)
        if len(cells) > len(headings):
            raise _more_cells_than_headings(line)
        if cells and cells != headings:  # pasting tables together repeats the header
            table.rows.append(Row(table, line, cells))
            if len(untrimmed) > len(header[1]):
                overhanging.append(line)
    # An empty extra cell on every row is a style. On some rows, a decimal comma may have shifted the values.
    if 0 < len(overhanging) < len(table.rows):
        raise _more_cells_than_headings(overhanging[0])
    return table


def _more_cells_than_headings(line: int) -> TableError:
    return TableError(
        "The row has more cells than the header. Give every column a heading, and put quotation marks round "
        "a value that holds the separator.",
        row=line,
    )


def _trimmed(cells: list[str]) -> list[str]:
    cells = [unicodedata.normalize("NFC", cell.strip(_INVISIBLE)) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells

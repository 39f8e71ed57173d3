"""The cells of an Excel workbook, as text."""

import io
import re
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ml.tables.number_formats import numbers_as_shown
from ml.tables.table import MAX_CELLS, TableError

MAX_UNPACKED_BYTES = 250 * 1024 * 1024
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br=["\']([A-Za-z]{1,7})(\d{1,10})["\'][^<>]*(?<!/)>')


def visible_sheets(data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet's name and its rows from row 1 on."""
    try:
        shown = {}
        if data.startswith(b"PK"):
            _check_unpacked_size(data)
            shown = numbers_as_shown(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=True)
                yield sheet.name, _rows(cells, shown.get(sheet.name, {}))
    except (TableError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in the Rust reader is no Exception
        raise TableError("The workbook is damaged or has a password. Save it again without one.") from None


def _rows(sheet: CalamineSheet, shown: dict[tuple[int, int], str]) -> list[list[str]]:
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_text(cell) for cell in row] for row in cells]
    for (row_number, column_number), text in shown.items():
        rows[row_number - 1][column_number - 1] = text
    # A cell merged down several rows, such as a patient's id, belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _check_unpacked_size(data: bytes) -> None:
    """The reader allocates the whole rectangle around a sheet's cells, and aborts if it cannot."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise TableError("The file is not an .xlsx workbook. Save it as .xlsx or CSV.")
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TableError(f"The workbook unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Split it.")
        for part in archive.infolist():
            rows, letters = 0, {b"A"}
            for cell in _FILLED_CELL.finditer(archive.read(part)):
                letters.add(cell[1])
                rows = max(rows, int(cell[2]))
            last = max((name.decode().upper() for name in letters), key=_column_number)
            if rows * _column_number(last) > MAX_CELLS:
                raise TableError(
                    f"A sheet reaches to {last}{rows}, which is more than {MAX_CELLS:,} cells. "
                    "Delete stray cells, or split it."
                )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    # Excel keeps the id 1042 as 1042.0, and shows 15 digits.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)

"""The cells of an Excel workbook, as text."""

import io
import re
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ml.tables.table import TableError

MAX_UNPACKED_BYTES = 250 * 1024 * 1024
MAX_CELLS = 10_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br=["\']([A-Za-z]{1,7})(\d{1,10})["\'][^<>]*(?<!/)>')


def visible_sheets(data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet's name and its rows from row 1 on."""
    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                rows = workbook.get_sheet_by_name(sheet.name).to_python(False, preserve_errors=True)
                yield sheet.name, [[_text(cell) for cell in row] for row in rows]
    except (TableError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in the Rust reader is no Exception
        raise TableError("The workbook is damaged or has a password. Save it again without one.") from None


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

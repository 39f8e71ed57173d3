"""Whole numbers as a workbook shows them: the identifier 0013 is often stored as 13 with the format 0000."""

import html
import io
import re
import zipfile

_FORMAT_CODE = re.compile(r'formatCode="([^"]*)"')
_PIECE = re.compile(r'"[^"]*"|\\.|[-0 /]')


def numbers_as_shown(data: bytes) -> dict[str, dict[tuple[int, int], str]]:
    """By sheet, then by row and column from 1: the cells whose format pads them or adds fixed text."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    codes = {html.unescape(code) for code in _FORMAT_CODE.findall(styles.decode(errors="replace"))}
    padding = {code for code in codes if code != "0" and "0" in code and not _PIECE.sub("", code)}
    if not padding:
        return {}

    # The main reader knows no formats. This one does, but is many times slower.
    from openpyxl import load_workbook

    shown = {}
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size
        shown[sheet.title] = {
            (cell.row, cell.column): _formatted(int(cell.value), cell.number_format)
            for row in sheet.iter_rows()
            for cell in row
            if cell.number_format in padding and re.fullmatch(r"\d{1,15}(\.0)?", repr(cell.value))
        }
    return shown


def _formatted(number: int, code: str) -> str:
    pieces = _PIECE.findall(code)
    places = pieces.count("0")
    digits = str(number).zfill(places)
    first = len(digits) - places + 1  # the first place takes the digits that have none
    filling = iter([digits[:first], *digits[first:]])
    return "".join(next(filling) if piece == "0" else piece.strip('"').removeprefix("\\") for piece in pieces)

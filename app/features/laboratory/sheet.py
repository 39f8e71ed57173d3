"""From the rows of a laboratory's table to results that can be recorded."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pydantic import ValidationError

from app.chart.models import search_key
from app.chart.schemas.histology import HistologyReport
from app.features.laboratory.models import Gravity, Said
from ml.tables.identifiers import PATIENT
from ml.tables.laboratory import LaboratorySheet, Result, Specimen
from ml.tables.pathology.reading import NeedsPerson, Reading, wording_key
from ml.tables.table import Row, TableError, quoted

_LONGEST_TEXT = 10_000


@dataclass(slots=True)
class Entry:
    """One row, as far as it can be read."""

    row: Row
    found: Result
    patient: str
    site: str
    key: str = ""  # the same whenever the row is sent again, in whichever file
    specimen: Specimen | None = None
    report: HistologyReport | None = None
    doubt: str | None = None  # why there is no diagnosis
    mismatch: str | None = None  # why there is no case
    held: bool = False

    @property
    def reading(self) -> Reading | None:
        return self.found.reading if isinstance(self.found.reading, Reading) else None

    @property
    def gravity(self) -> Gravity:
        return gravity_of(self.found.reading)

    def said(self) -> Said:
        cells = zip(self.row.table.headings, self.row.cells, strict=False)
        return Said(
            line=self.row.line,
            patient=self.patient[:_LONGEST_TEXT],
            site=self.site[:_LONGEST_TEXT],
            wording=self.found.wording[:_LONGEST_TEXT],
            note=self.found.note[:_LONGEST_TEXT],
            specimen=self.specimen,
            reading=self.reading,
            doubt=self.doubt,
            mismatch=self.mismatch,
            held=self.held,
            cells=[(_storable(heading), _storable(cell)) for heading, cell in cells if cell],
        )


def gravity_of(reading: Reading | NeedsPerson) -> Gravity:
    if isinstance(reading, Reading):
        return Gravity.CANCER if reading.diagnosis.is_cancer else Gravity.OTHER
    return Gravity.MAY_BE_CANCER if reading.may_be_cancer else Gravity.OTHER


def report_of(reading: Reading, *, wording: str, note: str, specimen: Specimen | None) -> HistologyReport:
    return HistologyReport(
        diagnosis=reading.diagnosis,
        invasion=reading.invasion,
        breslow_mm=reading.breslow_mm,
        margins=reading.margins,
        wording=wording,
        note=note,
        reported_on=specimen.reported_on if specimen else None,
    )


def read_entries(sheet: LaboratorySheet, answered: Callable[[str], Reading | None]) -> Iterator[Entry]:
    seen = Counter[str]()
    for row in sheet.rows:
        entry = _read(row, sheet, answered)
        said = _what_it_says(entry)
        seen[said] += 1  # two specimens may be reported in the very same words
        entry.key = hashlib.sha256(f"{seen[said]}\n{said}".encode()).hexdigest()
        yield entry


def _read(row: Row, sheet: LaboratorySheet, answered: Callable[[str], Reading | None]) -> Entry:
    found = sheet.result(row, answered)
    patient = (row.known_text(sheet.columns.first(PATIENT.name)) or "").replace("\0", " ")
    entry = Entry(row, found, patient=patient, site=sheet.columns.written(row, "site", "side"))
    try:
        entry.specimen = sheet.specimen(row)
    except TableError as error:
        entry.mismatch = _storable(f'Under "{error.column}": {error.cause}' if error.column else error.cause)
    if isinstance(found.reading, NeedsPerson):
        warning = " It may be a cancer." if found.reading.may_be_cancer else ""
        cause = f"{quoted(found.wording)} needs a person. {found.reading.reason}{warning}"
        entry.doubt = _storable(cause) if found.wording else f"The row has no diagnosis.{warning}"
        return entry
    try:
        entry.report = report_of(
            found.reading, wording=found.wording, note=found.note, specimen=entry.specimen
        )
    except ValidationError as error:
        problem = error.errors()[0]
        column = sheet.columns.first(str(problem["loc"][0])) if problem["loc"] else None
        where = f'Under "{row.table.heading(column)}": ' if column else ""
        entry.specimen, entry.mismatch = None, where + problem["msg"].removeprefix("Value error, ")
    return entry


def _what_it_says(entry: Entry) -> str:
    """Saving a file again may change its columns' order and its dates' format, which change nothing here."""
    found, specimen = entry.found, entry.specimen
    if specimen is None:
        return repr(sorted(filter(None, entry.row.cells)))
    names = specimen.case_id, specimen.external_id, search_key(specimen.patient or ""), specimen.issuer or ""
    dates = specimen.case_date, specimen.biopsy_date, specimen.reported_on
    # Only a doubt that another cell raises makes the columns that are left out count.
    doubted = sorted(filter(None, entry.row.cells)) if found.doubted_elsewhere else None
    words = sorted(specimen.place.terms), wording_key(found.wording), found.note.split(), doubted
    return "\n".join(map(str, (*names, *dates, *words)))


def _storable(text: str) -> str:
    return text[:_LONGEST_TEXT].replace("\0", " ")

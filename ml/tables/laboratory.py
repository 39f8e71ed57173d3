"""A laboratory's table of histology results: its columns, and what each row says."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import get_args
from uuid import UUID

from ml.tables.columns import Choices, Columns, Field, read_columns, words_of
from ml.tables.identifiers import BIRTH_DATE, EXTERNAL_ID, ISSUER, NAME, PATIENT, name_in, patient_in
from ml.tables.pathology.reading import NeedsPerson, Reading, read_wording, with_remarks, wording_key
from ml.tables.site_columns import SIDE, SITE, place_in
from ml.tables.sites import Place
from ml.tables.spelling import DateOrder, read_date
from ml.tables.table import Row, Table, TableError

MOST_ROWS = 20_000

_NOT_GIVEN = Place()
_POINTS_ELSEWHERE = re.compile(r"\b(see|comments?|notes?|report|below|above|attached|addendum|other)\b", re.I)
_DIAGNOSIS_WORDS = {"diagnosis", "diagnoses", "diag", "dx", "diagnose", "result", "results", "conclusion"}
_PATHOLOGY_WORDS = {"histology", "histopathology", "pathology", "dermatopathology", "histo"}
_PATHOLOGICAL = {"histological", "histologic", "histopathological", "histopathologic", "pathological"}
_PATHOLOGICAL |= {"pathologic", "pathologist", "pathologists", "path", "microscopic", "final", "lab"}
_PATHOLOGICAL |= {"laboratory", "biopsy", *_PATHOLOGY_WORDS}
_CLINICAL = {"clinical", "clin", "clinician", "provisional", "suspected", "preop", "preoperative", "pre"}
_CLINICAL |= {"referral", "referring", "differential", "working", "request", "requested", "previous", "prior"}
_CLINICAL |= {"gp", "dermoscopic", "initial"}
_CLINICAL_SUBJECTS = {"details", "history", "information", "info", "notes", "impression", "histology"}
_FURTHER = {"second", "secondary", "third", "additional", "other", "further", "incidental", "b", "ii", "nd"}
_QUALIFIERS = {"primary", "main", "first", "a", "i", "s", "text", "summary", "report", "findings", *_FURTHER}
_NOT_A_DIAGNOSIS = {"date", "time", "by", "id", "no", "number", "ref", "status"}


def _is_pathological(column: str) -> bool:
    words = words_of(column)
    names_a_result = words & (_DIAGNOSIS_WORDS | _PATHOLOGY_WORDS)
    return bool(names_a_result and words & _PATHOLOGICAL) and words <= (
        _DIAGNOSIS_WORDS | _PATHOLOGICAL | _QUALIFIERS
    )


def _is_unqualified(column: str) -> bool:
    """Such as "Diagnosis", "Dx" or "Result 2", which do not say whose diagnosis it is."""
    words = words_of(column)
    return bool(words & _DIAGNOSIS_WORDS) and words <= _DIAGNOSIS_WORDS | _QUALIFIERS


def _is_further(column: str) -> bool:
    return bool(words_of(column) & _FURTHER) or column[-1] in "23456789"


def _is_diagnosis(table: Table, column: str) -> bool:
    if _is_pathological(column):
        return True
    if not _is_unqualified(column) or any(map(_is_pathological, table.columns)):
        return False
    rivals = [other for other in table.columns if _is_unqualified(other) and not _is_further(other)]
    return _is_further(column) or len(rivals) == 1


def _resembles_diagnosis(_table: Table, column: str, is_read: bool) -> bool:
    if _is_unqualified(column):
        # Beside the pathologist's column this is the clinician's. Rows still watch it for a cancer.
        return not is_read or _is_further(column)
    words = words_of(column)
    if words & _NOT_A_DIAGNOSIS or (is_read and words & {"code", "codes"}):
        return False
    return bool(words & {*_DIAGNOSIS_WORDS, *_PATHOLOGY_WORDS, "malignant", "malignancy", "addendum"})


def _is_clinical(_table: Table, column: str) -> bool:
    words = words_of(column)
    if column in ("ddx", "differential", "impression", "indication", "history"):
        return True
    about_diagnosis = words & (_DIAGNOSIS_WORDS | _CLINICAL_SUBJECTS)
    may_be_this_result = words & _PATHOLOGICAL and not words & {"previous", "prior"}
    return bool(words & _CLINICAL and about_diagnosis and not may_be_this_result)


def _is_breslow(_table: Table, column: str) -> bool:
    words = words_of(column)
    return "breslow" in words and words <= {"breslow", "s", "depth", "thickness", "in", "mm"}


def _is_margins(_table: Table, column: str) -> bool:
    rest = words_of(column) - {"status", "excision", "surgical", "peripheral", "lateral", "deep", "mm"}
    return rest in ({"margin"}, {"margins"})


def _hinted_by(name: str, label: str, headings: str, hints: str) -> Field:
    """A field that any heading with one of the hints might be, unless another column is read as it."""
    return Field(
        name,
        label,
        headings.split(),
        resembles=lambda _table, column, is_read: (
            not is_read and any(set(hint.split("_")) <= words_of(column) for hint in hints.split())
        ),
    )


FIELDS = (
    Field(
        "diagnosis",
        "Diagnosis on histology",
        ("histology", "histopathology", "final_diagnosis"),
        required=True,
        recognises=_is_diagnosis,
        resembles=_resembles_diagnosis,
    ),
    Field("clinical_diagnosis", "Clinical diagnosis or history (not recorded)", recognises=_is_clinical),
    Field(
        "breslow_mm",
        "Breslow depth in mm",
        recognises=_is_breslow,
        resembles=lambda _table, column, _: bool(words_of(column) & {"breslow", "thickness"}),
    ),
    Field(
        "margins",
        "Margins",
        recognises=_is_margins,
        resembles=lambda _table, column, _: bool(words_of(column) & {"margin", "margins", "excised"}),
    ),
    Field("invasion", "In situ or invasive", ("invasion", "in_situ_or_invasive", "in_situ_invasive")),
    Field("case_id", "Case id", ("case_id",)),
    *(EXTERNAL_ID, PATIENT, ISSUER, NAME, BIRTH_DATE, SITE, SIDE),
    _hinted_by("case_date", "Date of the photo", "case_date photo_date date_of_photo", "photo_date"),
    _hinted_by(
        "biopsy_date",
        "Date of the biopsy",
        "biopsy_date date_of_biopsy collection_date date_collected date_of_collection collected "
        "specimen_date sample_date procedure_date date_of_procedure excision_date date_of_excision "
        "date_taken date",
        "biopsy_date collection_date surgery_date operation_date",
    ),
    _hinted_by(
        "reported_on",
        "Date of the report",
        "reported_on report_date date_of_report date_reported reported_date reported result_date "
        "date_authorised date_authorized authorised_date authorized_date",
        "report_date",
    ),
    Field("note", "Note", ("note", "notes", "details", "comment", "comments", "remarks")),
)


@dataclass(frozen=True)
class Result:
    """What a row says was found."""

    wording: str  # as written, with any second diagnosis, depth and margins from their own columns
    note: str
    reading: Reading | NeedsPerson
    # Whether another cell of the row is what needs a person. An answer remembered for the wording won't do.
    doubted_elsewhere: bool = False

    @property
    def question(self) -> str | None:
        """The same for rows that one person's answer settles. None if the answer would hold for no other."""
        if self.doubted_elsewhere or not any(map(str.isalpha, self.wording)):
            return None
        asked = (self.wording, self.note) if _POINTS_ELSEWHERE.search(self.wording) else (self.wording,)
        return "\n".join(map(wording_key, filter(None, asked)))


@dataclass(frozen=True)
class Specimen:
    """What a row says of the case that its result belongs to."""

    case_id: UUID | None = None
    external_id: str | None = None
    patient: str | None = None
    issuer: str | None = None  # empty for the clinic's own; None if the table does not say
    reported_on: date | None = None
    name: str | None = None
    birth_dates: frozenset[date] = frozenset()  # two if the order of day and month is not known
    place: Place = _NOT_GIVEN
    case_date: date | None = None
    biopsy_date: date | None = None

    @property
    def day(self) -> date | None:
        """The latest on which it can have been taken."""
        return self.biopsy_date or self.reported_on


class LaboratorySheet:
    """Raises TableError for a file that is no table. Show `columns`, call `check`, then read `rows`."""

    def __init__(self, data: bytes, choices: Choices | None = None) -> None:
        self.columns: Columns = read_columns(data, FIELDS, choices)
        self.rows = self.columns.table.rows

    def check(self) -> None:
        """Raises TableError unless the columns are settled and there are rows to import."""
        table = self.columns.table
        self.columns.check()
        if not any(map(self.columns.of, ("case_id", EXTERNAL_ID.name, PATIENT.name))):
            raise table.error('The header has no "case_id", "external_id" or "patient_identifier" column.')
        if not self.rows:
            raise table.error("There are no results under the header.")
        if len(self.rows) > MOST_ROWS:
            raise table.error(f"The table has more than {MOST_ROWS:,} results. Split it.")

    def result(self, row: Row, answered: Callable[[str], Reading | None] = lambda _: None) -> Result:
        """Never raises, so a row whose specimen cannot be read still shows whether it holds a cancer.

        `answered` gives what a person once said to a `Result.question`.
        """
        diagnoses, notes = self.columns.cells(row, "diagnosis"), self.columns.cells(row, "note")
        wording = "; ".join([*diagnoses, *self._measures(row)]).replace("\0", " ")
        result = Result(wording, "\n".join(notes).replace("\0", " "), read_wording(wording))
        if not diagnoses and isinstance(result.reading, NeedsPerson):
            reading = replace(result.reading, reason="There is no diagnosis.")
            result = replace(result, reading=reading, doubted_elsewhere=True)
        result = self._with_remarks(result, row)
        if isinstance(result.reading, NeedsPerson) and (
            answer := result.question and answered(result.question)
        ):
            return replace(result, reading=self._with_remarks(replace(result, reading=answer), row).reading)
        return result

    def _with_remarks(self, result: Result, row: Row) -> Result:
        for column in (*self.columns.of("note"), *self.columns.left_out):
            if cell := row.known_text(column):
                is_note = column not in self.columns.left_out
                reading = with_remarks(result.reading, cell, row.table.heading(column), is_note=is_note)
                is_doubted = isinstance(reading, NeedsPerson) and reading is not result.reading
                result = Result(result.wording, result.note, reading, result.doubted_elsewhere or is_doubted)
        return result

    def specimen(self, row: Row) -> Specimen:
        """Raises TableError for a cell that cannot be read, or cells that contradict each other."""
        if any("\0" in cell for cell in row.cells):
            raise row.error("A cell holds the NUL character.")
        columns = self.columns
        specimen = Specimen(
            case_id=row.agreed(columns.of("case_id"), lambda column: row.read(column, _case_id)),
            external_id=row.agreed(columns.of(EXTERNAL_ID.name), row.known_text),
            patient=patient_in(row, columns),
            issuer=(row.known_text(issuer) or "") if (issuer := columns.first(ISSUER.name)) else None,
            reported_on=self._date(row, "reported_on"),
            name=name_in(row, columns),
            birth_dates=frozenset(self._birth_dates(row)),
        )
        if specimen.case_id:  # which settles it, so an unknown site or a doubtful date need not stop the row
            with suppress(TableError):
                return replace(specimen, biopsy_date=self._date(row, "biopsy_date"))
            return specimen
        return replace(
            specimen,
            place=place_in(row, columns),
            case_date=self._date(row, "case_date"),
            biopsy_date=self._date(row, "biopsy_date"),
        )

    def _measures(self, row: Row) -> list[str]:
        """Columns of measures as a pathologist would write them, so that one reader serves both."""
        said = [cell for column in self.columns.of("invasion") if (cell := row.known_text(column))]
        for field, subject in (("breslow_mm", "Breslow"), ("margins", "Margins")):
            for column in self.columns.of(field):
                if cell := row.known_text(column):
                    unit = " mm" if "mm" in words_of(column) and cell[-1].isdigit() else ""
                    is_whole = any(word in cell.casefold() for word in ("breslow", "margin", "excis"))
                    said.append(cell if is_whole else f"{subject} {cell}{unit}")
        return said

    def _birth_dates(self, row: Row) -> Iterator[date]:
        """They only confirm the identifier, so one that cannot be read does not stop the row."""
        for column in self.columns.of(BIRTH_DATE.name):
            known = row.table.date_order(column)
            for order in (known,) if known else get_args(DateOrder):
                with suppress(ValueError):
                    yield read_date(row.text(column) or "", order)

    def _date(self, row: Row, field: str) -> date | None:
        return next(filter(None, map(row.date, self.columns.of(field))), None)


def _case_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise ValueError('is not a case id; your own system\'s ids go under "external_id"') from None

"""From the rows of a laboratory's table to results that can be recorded."""

from dataclasses import dataclass
from datetime import date
from uuid import UUID

from pydantic import ValidationError

from app.chart.schemas.histology import NewHistology
from ml.tables.laboratory import LaboratorySheet
from ml.tables.pathology.reading import NeedsPerson
from ml.tables.reader import Row
from ml.tables.table import quoted
from ml.vocabulary import Side, Site

_ADVICE = (
    'Record it on the case, or write the diagnosis plainly, such as "other benign" or "other malignant".'
)


@dataclass(frozen=True)
class Entry:
    """One row: the result, and what it says of its case."""

    row: Row
    result: NewHistology
    case_id: UUID | None
    external_id: str | None
    patient: str | None
    issuer: str | None  # empty for the clinic's own; None if the table does not say
    site: Site | None
    side: Side | None
    case_date: date | None
    not_after: date | None  # the biopsy, or failing that its report


def open_sheet(data: bytes) -> LaboratorySheet:
    sheet = LaboratorySheet(data)
    sheet.check()
    return sheet


def read_entry(row: Row, sheet: LaboratorySheet) -> Entry:
    """Raises TableError for a row that needs a person."""
    found, column = sheet.result(row), sheet.columns.first("diagnosis")
    if not found.wording:
        raise row.error("There is no diagnosis. Remove the row until its result is in.", column)
    if isinstance(found.reading, NeedsPerson):
        warning = " It may be a cancer." if found.reading.may_be_cancer else ""
        cause = f"{quoted(found.wording)} needs a person. {found.reading.reason}{warning} {_ADVICE}"
        raise row.error(cause, column)
    specimen = sheet.specimen(row)
    try:
        result = NewHistology(
            diagnosis=found.reading.diagnosis,
            invasion=found.reading.invasion,
            breslow_mm=found.reading.breslow_mm,
            margins=found.reading.margins,
            wording=found.wording,
            reported_on=specimen.reported_on,
            note=found.note,
        )
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise row.error(
            cause, sheet.columns.first(str(problem["loc"][0])) if problem["loc"] else column
        ) from None
    return Entry(
        row=row,
        result=result,
        case_id=specimen.case_id,
        external_id=specimen.external_id,
        patient=specimen.patient,
        issuer=specimen.issuer,
        site=specimen.place.site,
        side=specimen.place.side,
        case_date=specimen.case_date,
        not_after=specimen.biopsy_date or specimen.reported_on,
    )

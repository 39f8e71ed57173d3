"""Reading a laboratory's table of results."""

from dataclasses import dataclass
from datetime import date
from uuid import UUID

from pydantic import ValidationError

from app.chart.histology.models import Pathology
from app.chart.patients.models import Side
from app.chart.schemas.histology import NewHistology
from ml.tables.diagnoses import read_label
from ml.tables.reader import Row, Table, read_table
from ml.tables.sites import narrower_site, site_named
from ml.tables.spelling import normalise
from ml.vocabulary import Site

MOST_ROWS = 20_000
# The first name of each that a table has is used, so a bare "diagnosis" yields to "histology".
_HEADINGS = {
    "diagnosis": "histological_diagnosis histology_diagnosis histopathological_diagnosis pathology_diagnosis "
    "final_diagnosis histology histopathology diagnosis dx result",
    "case_id": "case_id",
    "external_id": "external_id",
    "patient": "patient_identifier patient_id mrn hospital_number patient",
    "issuer": "issuer",
    "case_date": "case_date photo_date",
    "biopsy_date": "biopsy_date date_of_biopsy collection_date collected date",
    "reported_on": "reported_on report_date date_of_report date_reported reported",
    "note": "note notes details comment comments",
}
# All of these that a table has are read, and must agree.
_SITE_HEADINGS = ("site", "body_site", "anatomical_site", "anatomic_site", "localization")
_SIDE_HEADINGS = ("side", "laterality")
_SIDES = {side.value: side for side in Side} | {
    "l": Side.LEFT,
    "lt": Side.LEFT,
    "r": Side.RIGHT,
    "rt": Side.RIGHT,
}

Columns = dict[str, str | None]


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


def open_sheet(data: bytes) -> tuple[Table, Columns]:
    table = read_table(data, ["diagnosis", *_HEADINGS["diagnosis"].split()])
    columns = {name: table.column(*headings.split()) for name, headings in _HEADINGS.items()}
    if not (columns["case_id"] or columns["external_id"] or columns["patient"]):
        raise table.error('The header has no "case_id", "external_id" or "patient_identifier" column.')
    if not table.rows:
        raise table.error("There are no results under the header.")
    if len(table.rows) > MOST_ROWS:
        raise table.error(f"The table has more than {MOST_ROWS:,} results. Split it.")
    return table, columns


def read_entry(row: Row, columns: Columns) -> Entry:
    if any("\0" in cell for cell in row.cells):
        raise row.error("A cell holds the NUL character.")
    diagnosis = row.read(columns["diagnosis"], _pathology)
    if diagnosis is None:
        raise row.error("There is no diagnosis. Remove the row until its result is in.", columns["diagnosis"])
    try:
        result = NewHistology(
            diagnosis=diagnosis,
            reported_on=row.date(columns["reported_on"]),
            note=row.text(columns["note"]) or "",
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise row.error(
            problem["msg"].removeprefix("Value error, "), columns[str(problem["loc"][0])]
        ) from None
    if row.known_text(columns["case_id"]):
        # The id settles it, so an unknown site or a doubtful date need not stop the file.
        site, side, columns = None, None, columns | dict.fromkeys(("case_date", "biopsy_date"))
    else:
        site, side = _place(row)
    return Entry(
        row=row,
        result=result,
        case_id=row.read(columns["case_id"], _case_id),
        external_id=row.text(columns["external_id"]),
        patient=row.text(columns["patient"]),
        issuer=(row.text(columns["issuer"]) or "") if columns["issuer"] else None,
        site=site,
        side=side,
        case_date=row.date(columns["case_date"]),
        not_after=row.date(columns["biopsy_date"]) or result.reported_on,
    )


def _place(row: Row) -> tuple[Site | None, Side | None]:
    sites, sides = row.table.columns_named(*_SITE_HEADINGS), row.table.columns_named(*_SIDE_HEADINGS)

    def side_under(column: str) -> Side | None:
        return row.choice(column, _SIDES) if column in sides else _side_within(row.text(column) or "")

    site = row.agreed(sites, lambda column: row.read(column, _site), narrower_site)
    return site, row.agreed([*sides, *sites], side_under)


def _pathology(text: str) -> Pathology:
    label = read_label(text)
    if label.malignant is None:
        raise ValueError('does not say whether it is cancer; write "other benign" or "other malignant"')
    return Pathology(label.diagnosis or ("other_malignant" if label.malignant else "other_benign"))


def _case_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise ValueError('is not a case id; your own system\'s ids go under "external_id"') from None


def _site(text: str) -> Site:
    if site := site_named(text):
        return site
    raise ValueError(f"is not a known site; use one of {', '.join(Site)}")


def _side_within(site: str) -> Side | None:
    sides = {_SIDES[word] for word in normalise(site).split("_") if word in _SIDES}
    return sides.pop() if len(sides) == 1 else None

"""Patient identifiers as record systems and spreadsheets write them."""

import re

from ml.tables.columns import Columns, Field, words_of
from ml.tables.spelling import is_unknown
from ml.tables.table import Row, Table, quoted

_NUMBER = ("number", "no", "nr", "num")
# Best first: the clinic's own number before a national one.
_HEADINGS = (
    *(
        f"{whose}{joint}{what}"
        for what in ("identifier", "id", "mrn", *_NUMBER, "code", "ref", "reference")
        for whose in ("patient", "pat", "pt")
        for joint in ("_", "")
    ),
    *("mrn", "pid", "urn", "patienten_id", "patientennummer"),
    *(
        f"{whose}{joint}{what}"
        for whose in (
            "mrn",
            "medical_record",
            "record",
            "hospital",
            "hosp",
            "chart",
            "ur",
            "nhs",
            "chi",
            "nhi",
        )
        for what in _NUMBER
        for joint in ("_", "")
    ),
    *("nhs", "chi", "nhi", "identifier", "patient"),
)
_PERSON_WORDS = {"patient", "pat", "pt", "subject", "participant", "person", "client", "hospital", "unit"}
_NUMBER_WORDS = {"id", "identifier", "key", "code", "ref", "uid", *_NUMBER}
_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def _resembles_patient(_table: Table, column: str, is_read: bool) -> bool:
    words = words_of(column)
    return not is_read and bool(
        words & {"mrn", "nhs", "pid"} or (words & _PERSON_WORDS and words & _NUMBER_WORDS)
    )


PATIENT = Field("patient_identifier", "Patient identifier", _HEADINGS, resembles=_resembles_patient)
ISSUER = Field("issuer", "Issuer of the identifier", ("patient_issuer", "issuer"))
NAME = Field(
    "patient_name",
    "Patient's name, or part of it",
    (
        *("patient_name", "full_name", "name_of_patient", "forename", "forenames", "first_name"),
        *("given_name", "surname", "last_name", "family_name"),
    ),
)
BIRTH_DATE = Field(
    "birth_date",
    "Date of birth",
    ("birth_date", "date_of_birth", "dob", "d_o_b", "birthdate", "patient_birth_date", "patient_dob"),
)
EXTERNAL_ID = Field("external_id", "Your system's id for the case", ("external_id",))


def names_nobody(identifier: str) -> bool:
    """Data sets write -1 for an unknown patient, which would file all of them as one."""
    return is_unknown(identifier) or identifier.casefold() in ("-1", "-1.0", "none", "anonymous", "anon")


def patient_in(row: Row, columns: Columns) -> str | None:
    """The identifier in the best column. Another column's is of another series, so it never stands in."""
    given = [column for column in columns.of(PATIENT.name) if not names_nobody(row.text(column) or "")]
    if not given:
        return None
    if (best := columns.first(PATIENT.name)) != given[0]:
        other = quoted(row.table.heading(given[0]))
        raise row.error(f"The cell names no patient, but {other} does. Fill it in.", best)
    identifier = row.required_text(given[0])
    if _ROUNDED_BY_EXCEL.fullmatch(identifier):  # it would file several patients as one
        cause = "A spreadsheet has rounded this identifier. Format the column as text and enter it again."
        raise row.error(cause, best)
    return identifier


def name_in(row: Row, columns: Columns) -> str | None:
    """A full name, or its parts from their own columns."""
    parts = columns.cells(row, NAME.name)
    return (
        " ".join(
            part for part in parts if not any(part != other and part in other.split() for other in parts)
        )
        or None
    )

"""Which row of the metadata table belongs to which image, and what it says of the case."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from pydantic import ValidationError

from app.access.accounts.actor import Actor
from app.chart.column_choices import as_chosen
from app.chart.schemas.entries import NewCase
from app.features.batches.contents import Upload, tidy_name
from app.platform.clinic import Clinic
from app.platform.errors import Invalid
from ml.tables.ages import age_on
from ml.tables.columns import LEAVE_OUT, Choices, Columns, read_columns
from ml.tables.identifiers import EXTERNAL_ID, ISSUER, PATIENT, name_in, patient_in
from ml.tables.image_names import image_id_of
from ml.tables.metadata import PresentationReader
from ml.tables.metadata_fields import BATCH_FIELDS
from ml.tables.reader import Row, TableError
from ml.tables.site_columns import place_in
from ml.tables.spelling import today

ROWS_LISTED = 1000  # of those with no image; the rest are only counted
_DEEPEST_PATH = 8


@dataclass(frozen=True)
class Entry:
    """What the table gives one image: a case to create, or the reason why not."""

    row: int | None = None
    new: NewCase | None = None
    error: str | None = None
    patient: tuple[str, str | None] | None = None  # identifier and issuer
    site: str = ""  # in the table's own words


@dataclass(frozen=True)
class Matching:
    entries: dict[Upload, Entry]  # an image with no row has none
    spare_rows: list[tuple[str, Entry]]
    spare_count: int


def batch_columns(clinic: Clinic, actor: Actor, upload: Upload, choices: Choices) -> Columns:
    with _refusing_bad_table():
        columns = read_columns(upload.read(), BATCH_FIELDS, dict.fromkeys(choices, LEAVE_OUT))
    return as_chosen(clinic, actor, columns, choices)


def names_patients(columns: Columns) -> bool:
    return bool(columns.of(PATIENT.name))


@contextmanager
def _refusing_bad_table() -> Iterator[None]:
    try:
        yield
    except (TableError, Invalid) as error:
        raise Invalid(error.message, code="bad_table", field="metadata") from None


def match_table(columns: Columns, images: list[Upload]) -> Matching:
    """A fault in the header refuses the batch. A fault in a row fails that row's image alone."""
    with _refusing_bad_table():
        reader = _EntryReader(columns)
    names = _ImageNames(images)
    entries: dict[Upload, Entry] = {}
    ambiguous: dict[str, tuple[Row, list[Upload]]] = {}
    spare: list[Row] = []
    for row in columns.table.rows:
        named = names.find(reader.file_name(row))
        if not named:
            spare.append(row)
        elif len(named) == 1:
            entries[named[0]] = _agreed(entries.get(named[0]), reader.entry(row))
        else:
            ambiguous.setdefault(reader.file_name(row), (row, named))
    for row, named in ambiguous.values():
        cause = f"Row {row.line} fits several files. Rename them, or give their folders in the table."
        entries |= dict.fromkeys(named, Entry(row.line, error=cause))
    if images and not entries:
        message = "No row names any of these images. The table's image_id column must hold their file names."
        raise Invalid(message, code="bad_table", field="metadata")
    listed = [(reader.file_name(row), reader.entry(row)) for row in spare[:ROWS_LISTED]]
    return Matching(entries, listed, len(spare))


def _endings(path: str) -> Iterator[str]:
    """Longest first: `A/b.jpg` gives `a/b.jpg`, `a/b`, `b.jpg` and `b`."""
    *folders, file = path.casefold().split("/")[-_DEEPEST_PATH:]
    for start in range(len(folders) + 1):
        for name in dict.fromkeys((file, image_id_of(file))):
            yield "/".join([*folders[start:], name])


class _ImageNames:
    def __init__(self, images: list[Upload]) -> None:
        self._ending_in: dict[str, list[Upload]] = defaultdict(list)
        self._called: dict[str, list[Upload]] = defaultdict(list)
        for image in images:
            for name in _endings(image.name):
                self._ending_in[name].append(image)
                if name.count("/") == image.name.count("/"):
                    self._called[name].append(image)

    def find(self, written: str) -> list[Upload]:
        """A row may give more or less of the path than the upload has, but not a different folder."""
        for name in _endings(written):
            index = self._ending_in if name.count("/") == written.count("/") else self._called
            if name in index:
                return index[name]
        return []


def _agreed(earlier: Entry | None, entry: Entry) -> Entry:
    if earlier is None or (entry.error and not earlier.error):
        return entry
    if earlier.error or earlier.new == entry.new:
        return earlier
    cause = f"Rows {earlier.row} and {entry.row} both name this image, with different values."
    return Entry(earlier.row, error=cause, patient=earlier.patient)


class _EntryReader:
    def __init__(self, columns: Columns) -> None:
        self._presentations = PresentationReader(columns)
        self._columns = columns

    def file_name(self, row: Row) -> str:
        return tidy_name(next(filter(None, map(row.text, self._columns.of("image_id"))), ""))

    def entry(self, row: Row) -> Entry:
        patient, site = None, self._columns.written(row, "site", "side")
        try:
            identity = self._identity(row)
            known = self._validated(row, {"patient": identity}).patient
            patient = (known.identifier, known.issuer) if known.identifier else None
            fields = self._presentations.presentation(row).model_dump()
            fields["patient"] |= identity
            fields["lesion"]["side"] = place_in(row, self._columns).side
            fields["external_id"] = row.agreed(self._columns.of(EXTERNAL_ID.name), row.known_text)
            if identity:
                fields["patient"]["name"] = name_in(row, self._columns)
            born = self._presentations.birth_date(row)
            with suppress(TableError):  # if the age rested on it, the row has failed already
                fields["taken_on"] = self._presentations.photo_date(row)
            # A rounded age, or one from an earlier day, stands without the birth date that it does not fit.
            if born and age_on(fields.get("taken_on") or today(), born) - fields["patient"]["age"] <= 1:
                fields["patient"]["birth_date"] = born
            return Entry(row.line, new=self._validated(row, fields), patient=patient, site=site)
        except TableError as error:
            return Entry(row.line, error=error.message.replace("\0", " "), patient=patient, site=site)

    def _identity(self, row: Row) -> dict[str, str | None]:
        if identifier := patient_in(row, self._columns):
            return {
                "identifier": identifier,
                "issuer": row.agreed(self._columns.of(ISSUER.name), row.known_text),
            }
        return {}

    def _validated(self, row: Row, fields: dict[str, object]) -> NewCase:
        try:
            return NewCase.model_validate(fields)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ").removesuffix(".")
            name = str(fault["loc"][-1])
            raise row.error(
                f"{cause}.", self._columns.first(PATIENT.name if name == "identifier" else name)
            ) from None

"""Which row of the metadata table belongs to which image, and what it says of the case."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pydantic import ValidationError

from app.chart.patients.models import Side
from app.chart.schemas.cases import NewCase
from app.features.batches.contents import Upload, tidy_name
from app.platform.errors import Invalid
from app.platform.inference.known_facts import fill_gaps
from ml.serving.decision import ADULT_AGE, SKIN_TYPES_OUTSIDE_EVIDENCE
from ml.tables.metadata import IMAGE_COLUMNS, PresentationReader, image_id_of
from ml.tables.reader import Row, Table, TableError, read_table

ROWS_LISTED = 1000  # of those with no image; the rest are only counted
_DEEPEST_PATH = 8
# Best first.
_IDENTIFIER_COLUMNS = (
    *(
        f"{whose}{joint}{what}"
        for what in ("identifier", "id", "mrn", "number", "no", "nr", "num", "code", "ref", "reference")
        for whose in ("patient", "pat", "pt")
        for joint in ("_", "")
    ),
    *(
        "mrn",
        "medical_record_number",
        "record_number",
        "hospital_number",
        "nhs_number",
        "identifier",
        "patient",
    ),
)
_SIDES = {spelling: side for side in Side for spelling in (side.value, side.value[0])}
_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """What the table gives one image: a case to create, or the reason why not."""

    row: int | None = None
    new: NewCase | None = None
    error: str | None = None
    patient: tuple[str, str | None] | None = None  # identifier and issuer


@dataclass(frozen=True)
class Matching:
    entries: dict[Upload, Entry]  # an image with no row has none
    spare_rows: list[tuple[str, Entry]]
    spare_count: int


def match_table(upload: Upload, images: list[Upload]) -> Matching:
    """A fault in the header refuses the batch. A fault in a row fails that row's image alone."""
    try:
        table = read_table(upload.read(), IMAGE_COLUMNS)
        reader = _EntryReader(table)
    except (TableError, Invalid) as error:
        raise Invalid(error.message, code="bad_table", field="metadata") from None
    names = _ImageNames(images)
    entries: dict[Upload, Entry] = {}
    ambiguous: dict[str, tuple[Row, list[Upload]]] = {}
    spare: list[Row] = []
    for row in table.rows:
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
    if not entries:
        message = "No row names any of these images. The table's image_id column must hold their file names."
        raise Invalid(message, code="bad_table", field="metadata")
    listed = [(reader.file_name(row), reader.entry(row)) for row in spare[:ROWS_LISTED]]
    return Matching(_sharing_cautions(entries), listed, len(spare))


def _sharing_cautions(entries: dict[Upload, Entry]) -> dict[Upload, Entry]:
    """A case inherits only from those before it, so a later row's child or dark skin must reach the rest.

    An adult's age is not shared: it would overrule a child's in a DICOM file.
    """
    cautions: dict[object, dict[str, int]] = defaultdict(dict)
    for entry in entries.values():
        if entry.patient and entry.new:
            age, skin_type = entry.new.patient.age, entry.new.patient.fitzpatrick
            if age is not None and age < cautions[entry.patient].get("age", ADULT_AGE):
                cautions[entry.patient]["age"] = age
            if skin_type and skin_type in SKIN_TYPES_OUTSIDE_EVIDENCE:
                cautions[entry.patient]["fitzpatrick"] = skin_type

    def completed(entry: Entry) -> Entry:
        if not entry.new:
            return entry
        patient = fill_gaps(entry.new.patient, **cautions[entry.patient])
        return replace(entry, new=entry.new.model_copy(update={"patient": patient}))

    return {image: completed(entry) for image, entry in entries.items()}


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
    def __init__(self, table: Table) -> None:
        self._presentations = PresentationReader(table)
        self._image = table.require(*IMAGE_COLUMNS)
        self._sides = table.columns_named("side", "lesion_side", "laterality")
        self._columns = {
            "identifier": table.column(*_IDENTIFIER_COLUMNS),
            "issuer": table.column("patient_issuer", "issuer"),
            "external_id": table.column("external_id"),
        }

    def file_name(self, row: Row) -> str:
        return tidy_name(row.text(self._image) or "")

    def entry(self, row: Row) -> Entry:
        patient = None
        try:
            identity = self._identity(row)
            known = self._validated(row, {"patient": identity}).patient
            patient = (known.identifier, known.issuer) if known.identifier else None
            fields = self._presentations.presentation(row).model_dump()
            fields["patient"] |= identity
            fields["lesion"]["side"] = row.agreed(self._sides, lambda column: row.choice(column, _SIDES))
            fields["external_id"] = row.known_text(self._columns["external_id"])
            return Entry(row.line, new=self._validated(row, fields), patient=patient)
        except TableError as error:
            return Entry(row.line, error=error.message.replace("\0", " "), patient=patient)

    def _identity(self, row: Row) -> dict[str, str | None]:
        identifier = row.known_text(self._columns["identifier"])
        if identifier is None:
            return {}
        if _ROUNDED_BY_EXCEL.fullmatch(identifier):  # it would file several patients as one
            cause = "A spreadsheet has rounded this identifier. Format the column as text and enter it again."
            raise row.error(cause, self._columns["identifier"])
        return {"identifier": identifier, "issuer": row.known_text(self._columns["issuer"])}

    def _validated(self, row: Row, fields: dict[str, object]) -> NewCase:
        try:
            return NewCase.model_validate(fields)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ").removesuffix(".")
            raise row.error(f"{cause}.", self._columns.get(str(fault["loc"][-1]))) from None

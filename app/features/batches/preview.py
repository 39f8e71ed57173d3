"""What a batch would do, for a person to check before it runs. Nothing is stored."""

import base64
import hashlib

from app.access.accounts.actor import Actor
from app.chart.column_choices import ColumnsView
from app.chart.models import identity_key
from app.chart.reading import audit_reads
from app.chart.schemas.entries import NewCase
from app.features.batches.contents import Upload, contents_of
from app.features.batches.repeats import REPEATED, find_repeat
from app.features.batches.schemas import BatchPreview, PlannedFile
from app.features.batches.spool import Spool
from app.features.batches.table import Entry, Matching, batch_columns, match_table, names_patients
from app.platform.clinic import Clinic
from app.platform.errors import Invalid
from ml.photos.display import display_jpeg
from ml.photos.photo import PhotoError
from ml.tables.columns import Choices

NO_PATIENTS = (
    "The table has no patient column, so every image becomes a quick case, filed under no patient. "
    "If one of its columns names the patient, choose it."
)
_THUMBNAIL_SIDE = 160


def needs_a_look(clinic: Clinic, actor: Actor, *, spool: Spool) -> bool:
    """Whether the table's columns raise a question, or name no patient."""
    _, table = contents_of(spool.parts)
    columns = table and batch_columns(clinic, actor, table, {})
    return bool(columns and (columns.questions or columns.missing or not names_patients(columns)))


def preview_batch(
    clinic: Clinic, actor: Actor, *, spool: Spool, choices: Choices, pictured: slice = slice(0)
) -> BatchPreview:
    """A table may come without its images. The files with an error come first; those `pictured` get one."""
    images, table = contents_of(spool.parts, table_suffices=True)
    matching, view, warnings = Matching({}, [], 0), None, []
    if table:
        columns = batch_columns(clinic, actor, table, choices)
        try:
            matching, view = match_table(columns, images), ColumnsView.of(columns)
        except Invalid as refusal:
            images, view = [], ColumnsView.of(columns, refusal.message)
        warnings = [] if names_patients(columns) else [NO_PATIENTS]
    seen: set[tuple[str, bytes]] = set()
    planned: list[tuple[PlannedFile, Upload | None]] = [
        (_planned(clinic, actor, image, matching.entries.get(image, Entry(new=NewCase())), seen), image)
        for image in images
    ]
    if not images:
        planned = [(_as_read(name, entry), None) for name, entry in matching.spare_rows]
    planned.sort(key=lambda each: each[0].error is None)
    files = [file for file, _ in planned]
    files[pictured] = [_with_thumbnail(file, image) for file, image in planned[pictured]]
    audit_reads(clinic, actor, {file.case_id for file in files if file.case_id}, action="case.listed")
    return BatchPreview(
        columns=view,
        warnings=warnings,
        images=len(images),
        images_without_row=len(images) - len(matching.entries) if table else 0,
        rows_without_image=matching.spare_count,
        files=files,
    )


def _as_read(name: str, entry: Entry) -> PlannedFile:
    return PlannedFile(
        name=name, table_row=entry.row, site_in_file=entry.site, new=entry.new, error=entry.error
    )


def _planned(
    clinic: Clinic, actor: Actor, image: Upload, entry: Entry, seen: set[tuple[str, bytes]]
) -> PlannedFile:
    file = _as_read(image.name, entry)
    if not (entry.new and entry.patient):
        return file
    try:
        data = image.read()
    except Invalid as error:
        return file.model_copy(update={"error": error.message})
    with clinic.db.read() as session:
        repeat = find_repeat(session, actor, data, entry.new)
    if repeat:
        found = {"skipped": not repeat.news, "error": repeat.message, "case_id": repeat.case_id}
        return file.model_copy(update=found)
    if (key := (identity_key(*entry.patient), hashlib.sha256(data).digest())) in seen:
        return file.model_copy(update={"skipped": True, "error": REPEATED})
    seen.add(key)
    return file


def _with_thumbnail(file: PlannedFile, image: Upload | None) -> PlannedFile:
    if image is None:
        return file
    try:
        jpeg = display_jpeg(image.read(), _THUMBNAIL_SIDE)
    except (PhotoError, Invalid) as error:
        return file.model_copy(update={"error": file.error or error.message})
    return file.model_copy(update={"thumbnail": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"})

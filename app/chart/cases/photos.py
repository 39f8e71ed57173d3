"""An uploaded file on its way to being a case's image."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy.exc import IntegrityError

from app.chart.models import CaseImage, search_key
from app.chart.terms import ImageKind
from app.platform.clinic import Clinic
from app.platform.errors import AppError, Conflict, Invalid, TooLarge
from app.platform.inference.known_facts import dicom_facts
from app.platform.storage.tables import now
from ml.photos.decode import MAX_BYTES, decode
from ml.photos.photo import Photo, PhotoError


class Upload(NamedTuple):
    data: bytes
    kind: ImageKind
    field: str  # for errors
    taken_on: date | None = None  # in place of the date in the file


def read_photo(data: bytes, field: str = "image") -> Photo:
    try:
        return decode(data)
    except PhotoError as error:
        refusal = TooLarge if len(data) > MAX_BYTES else Invalid
        raise refusal(error.message, code=error.code, field=field) from None


def check_same_patient(photo: Photo, identifiers: Iterable[str], birth_date: date | None) -> None:
    """`identifiers` is read only for a DICOM file that names a patient."""
    named, born = (photo.dicom.patient_id, photo.dicom.birth_date) if photo.dicom else (None, None)
    message = "The DICOM file {} than this case does. Check both."
    if named and (keys := set(map(search_key, identifiers))) and search_key(named) not in keys:
        raise Invalid(
            message.format("names another patient"), code="patient_mismatch", field="patient.identifier"
        )
    if born and birth_date and born != birth_date:
        raise Conflict(
            message.format("gives another birth date"), code="record_mismatch", field="patient.birth_date"
        )


def earlier_than_today(day: date | None) -> date | None:
    return day if day and day < now().date() else None


@contextmanager
def storing_image(
    clinic: Clinic, data: bytes, kind: ImageKind, field: str = "image"
) -> Iterator[tuple[Photo, Callable[[], CaseImage]]]:
    """Decodes the image while another core writes it. The function waits for that, and gives the row."""
    image_id = uuid4()
    sha256 = clinic.images.start_put(image_id, data)
    try:
        photo = read_photo(data, field)
        yield (
            photo,
            lambda: CaseImage(
                id=image_id,
                kind=kind,
                sha256=sha256.result(),
                media_type=photo.media_type,
                size_bytes=len(data),
                width=photo.width,
                height=photo.height,
                dicom=dicom_facts(photo),
                taken_on=earlier_than_today(photo.taken_on),
            ),
        )
    except (AppError, IntegrityError):
        # Only a refusal is sure to have committed nothing. After any other failure the row may exist.
        if sha256.exception() is None:
            clinic.images.delete(image_id)
        raise

"""An uploaded file on its way to being a case's image."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from sqlalchemy.exc import IntegrityError

from app.cases.models import CaseImage, ImageKind
from app.clinic import Clinic
from app.errors import AppError, Invalid, TooLarge
from ml.photos.decode import MAX_BYTES, decode
from ml.photos.photo import Photo, PhotoError


def read_photo(data: bytes) -> Photo:
    try:
        return decode(data)
    except PhotoError as error:
        refusal = TooLarge if len(data) > MAX_BYTES else Invalid
        raise refusal(error.message, code=error.code, field="image") from None


def check_same_patient(photo: Photo, identifier: str | None) -> None:
    named = photo.dicom.patient_id if photo.dicom else None
    if named and identifier and named != identifier:
        message = "The DICOM file names another patient than this case does. Check both."
        raise Invalid(message, code="patient_mismatch", field="patient.identifier")


@contextmanager
def storing_image(
    clinic: Clinic, data: bytes, photo: Photo, kind: ImageKind
) -> Iterator[tuple[CaseImage, Future[None]]]:
    """The image's row, and its write under way. Wait for the write before committing the row."""
    image = CaseImage(
        kind=kind,
        sha256=hashlib.sha256(data).hexdigest(),
        media_type=photo.media_type,
        size_bytes=len(data),
        width=photo.width,
        height=photo.height,
    )
    written = clinic.images.start_put(image.id, data)
    try:
        yield image, written
    except (AppError, IntegrityError):
        # Only a refusal is sure to have committed nothing. After any other failure the row may exist.
        if written.exception() is None:
            clinic.images.delete(image.id)
        raise

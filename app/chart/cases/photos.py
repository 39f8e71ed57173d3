"""An uploaded file on its way to being a case's image."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from sqlalchemy.exc import IntegrityError

from app.chart.models import CaseImage
from app.chart.registry import is_same_identifier
from app.chart.terms import ImageKind
from app.platform.clinic import Clinic
from app.platform.errors import AppError, Invalid, TooLarge
from app.platform.inference.known_facts import dicom_facts
from ml.photos.decode import MAX_BYTES, decode
from ml.photos.photo import Photo, PhotoError


def read_photo(data: bytes, field: str = "image") -> Photo:
    try:
        return decode(data)
    except PhotoError as error:
        refusal = TooLarge if len(data) > MAX_BYTES else Invalid
        raise refusal(error.message, code=error.code, field=field) from None


def check_same_patient(photo: Photo, identifier: str | None) -> None:
    named = photo.dicom.patient_id if photo.dicom else None
    if named and identifier and not is_same_identifier(named, identifier):
        message = "The DICOM file names another patient than this case does. Check both."
        raise Invalid(message, code="patient_mismatch", field="patient.identifier")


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
            ),
        )
    except (AppError, IntegrityError):
        # Only a refusal is sure to have committed nothing. After any other failure the row may exist.
        if sha256.exception() is None:
            clinic.images.delete(image_id)
        raise

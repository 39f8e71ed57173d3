"""Where in an image the model finds evidence for cancer, drawn to lie over it."""

import io
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sqlalchemy.exc import IntegrityError

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.cases.photos import read_photo
from app.chart.models import HeatMap
from app.chart.reading import read_state
from app.chart.withholding import refuse_if_withheld
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound
from ml.photos.field import Box
from ml.photos.photo import Photo

_LONGEST_SIDE = 768
_EVIDENCE = (0, 229, 255)  # cyan, which no lesion is
_STRONGEST_ALPHA = 170
_FAINTEST_SEEN_ALPHA = 34
_UNMAPPED = (20, 20, 20, 170)


@dataclass(frozen=True)
class Overlay:
    image_id: UUID
    model_version: str
    by_assessing_model: bool
    png: bytes  # empty until it is drawn

    def is_blank(self) -> bool:
        """Nothing is marked strongly enough to be seen over a photo."""
        pixels = np.asarray(Image.open(io.BytesIO(self.png)))
        is_evidence = (pixels[..., :3] == _EVIDENCE).all(axis=-1)
        return not (pixels[..., 3][is_evidence] >= _FAINTEST_SEEN_ALPHA).any()


def find_heat_map(clinic: Clinic, actor: Actor, *, case_id: UUID, image_id: UUID | None = None) -> Overlay:
    """For the image last assessed, unless another is named. Quick: it may still need `draw_heat_map`."""
    version = clinic.model.current().assessor.bundle.version
    state = read_state(clinic, actor, case_id)
    image_id = image_id or state.facts.assessment.image_id
    assessment = next((each for each in reversed(state.facts.assessments) if each.image_id == image_id), None)
    if assessment is None:
        raise NotFound("This case has no such assessed image.")
    if assessment.result.image is None:
        raise Conflict("The model did not read this image, so it has no heat map.", code="not_assessed")
    with clinic.db.write() as session:
        refuse_if_withheld(session, actor, [state])
        kept = session.get(HeatMap, (image_id, version))
        audit(session, actor, "case.heat_map_viewed", subject_id=case_id, image_id=str(image_id))
    return Overlay(image_id, version, version == assessment.model_version, kept.png if kept else b"")


def draw_heat_map(clinic: Clinic, wanted: Overlay) -> Overlay:
    """Many passes of the model: run it through the gate."""
    assessor = clinic.model.current().assessor
    if assessor.bundle.version != wanted.model_version:
        raise Conflict("The model has just been changed. Try again.", code="model_changed")
    photo = read_photo(clinic.images.get(wanted.image_id))
    png = overlay_png(*assessor.heat_map(photo), photo)
    with suppress(IntegrityError), clinic.db.write() as session:  # kept by another request, or erased
        session.add(HeatMap(image_id=wanted.image_id, model_version=wanted.model_version, png=png))
    return replace(wanted, png=png)


def overlay_png(grid: NDArray[np.float32], box: Box, photo: Photo) -> bytes:
    """Transparent, in the photo's shape. What lies outside the map's `box` is dimmed."""
    scale = _LONGEST_SIDE / max(photo.image.size)
    left, top, right, bottom = (round(edge * scale) for edge in box)
    size = max(1, right - left), max(1, bottom - top)
    strength = Image.fromarray((grid.clip(0, 1) * _STRONGEST_ALPHA).astype(np.uint8))
    evidence = Image.new("RGBA", size, _EVIDENCE)
    evidence.putalpha(strength.resize(size, Image.Resampling.BICUBIC))
    width, height = (max(1, round(length * scale)) for length in photo.image.size)
    overlay = Image.new("RGBA", (width, height), _UNMAPPED)
    overlay.paste(evidence, (left, top))
    file = io.BytesIO()
    overlay.save(file, "PNG")
    return file.getvalue()

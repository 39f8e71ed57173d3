"""What aligning two photos of a lesion shows. It is advice to the reader, and changes no conclusion."""

import cmath
import math
from functools import lru_cache
from uuid import UUID

from app.chart.cases.photos import read_photo
from app.features.follow_up.photos import Choice
from app.features.follow_up.schemas import AlignmentView, Comparison, LesionPhoto, Match
from app.platform.clinic import Clinic
from app.platform.storage.images import ImageStore
from ml.photos.alignment.align import Alignment, align
from ml.photos.alignment.planes import Placement

_MESSAGES = {
    Match.ALIGNED: "The photos are aligned. That does not mean that the lesion is unchanged.",
    Match.LOOKS_DIFFERENT: "The two photos do not look like the same lesion. One may be filed under the "
    "wrong lesion or patient, or the lesion may have changed a great deal. Look at both.",
    Match.CANNOT_ALIGN: "The two photos cannot be aligned. One is not a usable dermoscopic photo, so this "
    "does not say whether they show the same lesion.",
}


def compare(clinic: Clinic, choice: Choice) -> Comparison:
    """Decodes the photos: run it through the gate."""
    photo, baselines = choice
    for baseline in baselines:
        if (found := _aligned(clinic.images, photo.image_id, baseline.image_id)).is_found:
            return _comparison(photo, baseline, Match.ALIGNED, _in_pixels(found.placement, photo, baseline))
    both_usable = photo.readable and baselines[0].readable
    return _comparison(photo, baselines[0], Match.LOOKS_DIFFERENT if both_usable else Match.CANNOT_ALIGN)


def _comparison(
    photo: LesionPhoto, baseline: LesionPhoto, match: Match, alignment: AlignmentView | None = None
) -> Comparison:
    return Comparison(
        photo=photo, baseline=baseline, match=match, message=_MESSAGES[match], alignment=alignment
    )


@lru_cache(maxsize=2000)  # a follow-up's page asks on every view, and a stored image never changes
def _aligned(images: ImageStore, image_id: UUID, baseline_id: UUID) -> Alignment:
    return align(read_photo(images.get(image_id)), read_photo(images.get(baseline_id)))


def _in_pixels(placement: Placement, photo: LesionPhoto, baseline: LesionPhoto) -> AlignmentView:
    factor, shift = placement.between(1 / photo.width, 1 / baseline.width)
    photo_side, baseline_side = (max(each.width, each.height) for each in (photo, baseline))
    return AlignmentView(
        matrix=(factor.real, factor.imag, -factor.imag, factor.real, shift.real, shift.imag),
        rotation_degrees=round(math.degrees(cmath.phase(factor)), 1),
        magnification=round(baseline_side / photo_side / abs(factor), 3),
    )

"""Whether a photo is good enough to assess, with advice for the retake."""

from ml.assessment import Reason
from ml.photos.photo import VIEW_SIDE, Photo


def quality_problems(photo: Photo) -> list[Reason]:
    if min(photo.width, photo.height) < VIEW_SIDE:
        return [Reason(code="too_small", message="The image is too small. Upload the camera's original.")]
    return []

"""The JPEG that is shown for a stored image. Callers check the right to see it, and audit."""

from functools import lru_cache
from uuid import UUID

from app.platform.storage.images import ImageStore
from ml.photos.display import display_jpeg

_LARGEST_THUMBNAIL = 320


def shown_jpeg(images: ImageStore, image_id: UUID, max_side: int | None) -> bytes:
    is_thumbnail = max_side is not None and max_side <= _LARGEST_THUMBNAIL
    return (_remembered if is_thumbnail else _drawn)(images, image_id, max_side)


def _drawn(images: ImageStore, image_id: UUID, max_side: int | None) -> bytes:
    return display_jpeg(images.get(image_id), max_side)


# Browsers may not keep them, and a list would decode fifty originals on every view. About 10 kB each.
_remembered = lru_cache(maxsize=1000)(_drawn)

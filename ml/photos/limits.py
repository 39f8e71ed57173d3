"""What one file may cost in bytes, pixels, memory and parsing."""

import io
import threading
from contextlib import AbstractContextManager, nullcontext

from ml.photos.photo import PhotoError

MAX_BYTES = 50 * 1024 * 1024
MAX_PIXELS = 100_000_000
MAX_SIDE = 65_535
# Up to here an image is decoded whole, so that every format gives exactly the same pixels.
ORDINARY_PIXELS = 4_000_000
_HUGE_PIXELS = 25_000_000
_MAX_READS = 300_000

_large_decodes = threading.BoundedSemaphore(4)
_huge_decodes = threading.BoundedSemaphore(1)


def too_large() -> PhotoError:
    return PhotoError("too_large", f"The file is larger than {MAX_BYTES >> 20} MB. Export it as a JPEG.")


def too_many_pixels() -> PhotoError:
    return PhotoError(
        "too_many_pixels",
        f"The image has too many pixels: the limit is {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} "
        "pixels a side. Export a smaller copy.",
    )


def room_for(width: int, height: int) -> AbstractContextManager[object]:
    """Refuses an image past the limits. Hold the result while decoding: large images take turns."""
    pixels = width * height
    if pixels > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise too_many_pixels()
    if pixels > _HUGE_PIXELS:
        return _huge_decodes
    return _large_decodes if pixels > ORDINARY_PIXELS else nullcontext()


class MeteredFile(io.BytesIO):
    """Stops a parser from crawling through megabytes of padding or empty chunks a few bytes at a time."""

    _reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        if self._reads > _MAX_READS:
            raise RuntimeError("The file has too many parts.")
        return super().read(size)

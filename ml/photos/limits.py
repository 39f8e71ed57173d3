"""What one file may cost in bytes, pixels, memory and parsing."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ml.photos.photo import Photo, PhotoError

MAX_BYTES = 50 * 1024 * 1024
MAX_PIXELS = 100_000_000
MAX_WEBP_PIXELS = 50_000_000  # its decoder holds four copies
MAX_SIDE = 65_535
# Up to here an image is decoded whole, so that every format gives exactly the same pixels.
ORDINARY_PIXELS = 4_000_000
_HUGE_PIXELS = 25_000_000
_MAX_READS = 300_000

# Threads of their own, and not a semaphore: the allocator keeps what each thread has freed for that thread.
_large_decodes = ThreadPoolExecutor(3, "large-decodes")
_huge_decodes = ThreadPoolExecutor(1, "huge-decodes")


def too_large() -> PhotoError:
    return PhotoError("too_large", f"The file is larger than {MAX_BYTES >> 20} MB. Export it as a JPEG.")


def too_many_pixels(limit: int = MAX_PIXELS) -> PhotoError:
    return PhotoError(
        "too_many_pixels",
        f"The image has too many pixels: the limit is {limit // 10**6} megapixels and {MAX_SIDE:,} "
        "pixels a side. Export a smaller copy.",
    )


def decode_in_turn(size: tuple[int, int], decode: Callable[[], Photo]) -> Photo:
    """Refuses an image past the limits. Large images take turns, which bounds the memory."""
    pixels = size[0] * size[1]
    if pixels > MAX_PIXELS or max(size) > MAX_SIDE:
        raise too_many_pixels()
    if pixels <= ORDINARY_PIXELS:
        return decode()
    return (_huge_decodes if pixels > _HUGE_PIXELS else _large_decodes).submit(decode).result()


class MeteredFile(io.BytesIO):
    """Stops a parser from crawling through megabytes of padding or empty chunks a few bytes at a time."""

    _reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        if self._reads > _MAX_READS:
            raise RuntimeError("The file has too many parts.")
        return super().read(size)

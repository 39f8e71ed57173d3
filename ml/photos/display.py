"""The copy of a photo that is shown: any browser displays it, and it carries no metadata."""

import io

from PIL import Image

from ml.photos.decode import decode_reduced

# Above the cameras of dermatoscopes and most phones, and within what a phone's browser will draw.
MAX_DISPLAY_SIDE = 6144


def display_jpeg(data: bytes, max_side: int | None = None) -> bytes:
    """An upright sRGB JPEG no longer than `max_side`, never enlarged. Raises PhotoError."""
    side = min(max_side or MAX_DISPLAY_SIDE, MAX_DISPLAY_SIDE)

    def reduction(width: int, height: int) -> int:
        longest = max(width, height)
        # Past the ceiling, round up: resampling so many pixels finely would cost seconds.
        return -(-longest // side) if side == MAX_DISPLAY_SIDE else longest // side

    photo = decode_reduced(data, reduction)
    image = photo.image
    if max(image.size) > side:
        scale = side / max(photo.width, photo.height)
        size = max(1, round(photo.width * scale)), max(1, round(photo.height * scale))
        image = image.resize(size, Image.Resampling.BICUBIC)
    output = io.BytesIO()
    # Full colour resolution keeps fine vessels red.
    image.save(output, "JPEG", quality=92, subsampling="4:4:4")
    return output.getvalue()

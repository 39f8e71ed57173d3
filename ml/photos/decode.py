"""From a file's bytes to an upright sRGB photo, or an error that names the cause."""

import logging
import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import date
from typing import cast

from PIL import ExifTags, Image

from ml.photos import formats
from ml.photos.colour import declared_profile, named_profile, opaque_copy, stated_space, to_srgb
from ml.photos.formats import Format
from ml.photos.limits import (
    MAX_BYTES,
    MAX_PIXELS,
    MAX_WEBP_PIXELS,
    ORDINARY_PIXELS,
    MeteredFile,
    decode_in_turn,
    too_large,
    too_many_pixels,
)
from ml.photos.photo import Photo, PhotoError
from ml.photos.views import VIEW_SIDE

__all__ = ["MAX_BYTES", "MAX_PIXELS", "decode", "decode_reduced"]

# From an original's width and height to the whole factor by which it may be reduced.
Reduction = Callable[[int, int], int]

_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_MIN_FIELD_SHARE = 0.25
_SIDEWAYS = (5, 6, 7, 8)
_MAX_SCANNED_PIXELS = 30 * MAX_PIXELS

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# These libraries quote the tags that they dislike, and tags hold names and places.
warnings.filterwarnings("ignore", module=r"(PIL|pydicom|pi_heif)\b")
for _library in ("PIL", "pydicom", "pylibjpeg", "openjpeg"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
    logging.getLogger(_library).propagate = False


def decode(data: bytes) -> Photo:
    """The photo, for assessment. Raises PhotoError and nothing else for a bad file. Thread-safe."""
    photo = decode_reduced(data, _reduction_for_assessment)
    if photo.image.width == photo.width or (field_side := photo.centre.box.height) >= 1.25 * VIEW_SIDE:
        return photo
    # The skin fills a small part of a reduced photo, so more of its pixels are needed.
    share = max(field_side / min(photo.image.size), _MIN_FIELD_SHARE)
    return decode_reduced(data, lambda width, height: int(share * _reduction_for_assessment(width, height)))


def _reduction_for_assessment(width: int, height: int) -> int:
    return 1 if width * height <= ORDINARY_PIXELS else min(width, height) // (3 * VIEW_SIDE // 2)


def decode_reduced(data: bytes, reduction: Reduction) -> Photo:
    if not data:
        raise PhotoError("empty", "The file is empty. Choose the image again.")
    if len(data) > MAX_BYTES:
        raise too_large()
    kind = formats.identify(data)
    try:
        if kind is formats.DICOM:
            return _decode_dicom(data, reduction)
        image = _open(data, kind)
        return decode_in_turn(image.size, lambda: _develop(image, kind, data, reduction))
    except (PhotoError, MemoryError, ImportError):
        raise
    except Image.DecompressionBombError:
        raise too_many_pixels() from None
    except Exception as error:
        # Decoders raise nearly anything on a damaged file, in words that may quote its tags.
        if formats.ends_early(data, kind) or "truncated" in str(error).lower():
            raise formats.truncated(kind) from None
        raise PhotoError(
            "damaged",
            f"The {kind.name} file cannot be read: it is damaged, truncated or of a rare kind. "
            "Copy it again, or export it as a JPEG.",
        ) from None


def _open(data: bytes, kind: Format) -> Image.Image:
    """Reads the header only. An MPO, a burst or a multi-page file opens at its main picture."""
    if kind is formats.HEIC:
        from pi_heif import HeifImageFile

        return cast(Image.Image, HeifImageFile(MeteredFile(data)))
    image = Image.open(MeteredFile(data), formats=[kind.name.upper()])
    if kind is formats.WEBP and image.width * image.height > MAX_WEBP_PIXELS:
        raise too_many_pixels(MAX_WEBP_PIXELS)
    if kind is formats.TIFF and _is_raw_preview(image.getexif(), data):
        raise formats.unsupported("a camera RAW file")
    # Each scan of a progressive JPEG is a pass over all pixels; encoders write about ten.
    scans = data.count(b"\xff\xda") if image.info.get("progressive") else 0
    if scans > 100 and scans * image.width * image.height > _MAX_SCANNED_PIXELS:
        raise ValueError("The file has too many scans.")
    return image


def _is_raw_preview(tags: Image.Exif, data: bytes) -> bool:
    reduced_copy = tags.get(ExifTags.Base.NewSubfileType) == 1
    return reduced_copy or ExifTags.Base.DNGVersion in tags or data[8:10] == b"CR"


def _decode_dicom(data: bytes, reduction: Reduction) -> Photo:
    from ml.photos.dicom import DicomFile

    file = DicomFile(data)
    jpeg = file.plain_jpeg()
    header = _open(jpeg, formats.JPEG) if jpeg else None

    def develop() -> Photo:
        image = header or file.pixels()
        if profile := file.profile:
            image.info["icc_profile"] = profile
        return replace(
            _develop(image, formats.DICOM, data, reduction), dicom=file.facts, taken_on=file.taken_on
        )

    return decode_in_turn(header.size if header else file.size, develop)


def _develop(image: Image.Image, kind: Format, data: bytes, reduction: Reduction) -> Photo:
    """Reduces first, so that turning and colour conversion work on few pixels."""
    width, height = image.size
    factor = max(1, reduction(width, height))
    is_jpeg = image.format in ("JPEG", "MPO")
    if is_jpeg and factor > 1:
        image.draft(None, (max(1, width // factor), max(1, height // factor)))
        factor //= round(width / image.width)
    space = stated_space(image, kind, data)
    profile, orientation = _colour_and_orientation(image, kind)
    taken_on = _date_taken(image)
    image.load()
    if is_jpeg and _ends_in_filler(image):
        raise formats.truncated(kind)

    with closing(image):  # now, while it is still this image's turn
        pixels = opaque_copy(image, factor)
    if orientation in _UPRIGHTING:
        pixels = pixels.transpose(_UPRIGHTING[orientation])
    if orientation in _SIDEWAYS:
        width, height = height, width
    pixels = to_srgb(pixels, profile or named_profile(space))
    pixels.info = {}
    return Photo(pixels, width, height, kind.media_type, taken_on=taken_on)


def _colour_and_orientation(image: Image.Image, kind: Format) -> tuple[bytes | None, int | None]:
    # The TIFF and HEIC decoders turn the image themselves.
    turned = kind in (formats.TIFF, formats.HEIC)
    if kind is formats.PNG:
        image.load()  # its EXIF may follow the pixels, and their faults must not pass for the EXIF's
    try:
        return declared_profile(image), None if turned else image.getexif().get(ExifTags.Base.Orientation)
    except Exception:
        # Editors often leave broken EXIF beside sound pixels.
        return image.info.get("icc_profile"), None


def _date_taken(image: Image.Image) -> date | None:
    try:
        written = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        return date.fromisoformat(written[:10].replace(":", "-"))
    except Exception:  # absent, or broken in any of many ways
        return None


def _ends_in_filler(jpeg: Image.Image) -> bool:
    """Where a JPEG's data stop at a marker, the decoder silently fills the rest with mid-grey."""

    def is_filler(row: int) -> bool:
        return not jpeg.crop((0, row, jpeg.width, row + 1)).tobytes().strip(b"\x80")

    return is_filler(jpeg.height - 1) and not is_filler(0)

"""From the pixels and colour space that a file holds to 8-bit sRGB."""

import io
import math
import re
import struct
from functools import cache, lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

from ml.photos import formats
from ml.photos.photo import PhotoError

# Red, green and blue as XYZ under D50, then an ICC parametric tone curve.
_SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
_SPACES = {
    "DISPLAYP3": (
        ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407)),
        _SRGB_CURVE,
    ),
    "ADOBERGB": (
        ((0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)),
        (563 / 256, 1, 0, 0, 0),
    ),
    "BT2020": (
        ((0.67348, 0.27904, -0.00193), (0.16566, 0.67534, 0.02998), (0.12505, 0.04561, 0.79684)),
        _SRGB_CURVE,
    ),
}
_D50 = (0.9642, 1.0, 0.8249)
# Codes of ITU-T H.273, which HEIC, AVIF and PNG files use in place of a profile.
_PRIMARIES = {9: "BT2020", 12: "DISPLAYP3"}
_NEAR_SRGB_PRIMARIES = (0, 1, 2, 5, 6, 7, 22)  # 0 and 2 are "not stated"
_NEAR_SRGB_CURVES = (0, 1, 2, 4, 5, 6, 7, 11, 12, 13, 14, 15)
# Where the primaries and the curve are stated: a box of HEIC and AVIF, a chunk of PNG, a tag of a profile.
_CODES_IN_BOX = re.compile(rb"\0\0\0\x13colrnclx\0(.)\0(.)", re.DOTALL)
_CODES_IN_FILE = {
    formats.HEIC: _CODES_IN_BOX,
    formats.AVIF: _CODES_IN_BOX,
    formats.PNG: re.compile(rb"\0\0\0\x04cICP(.)(.)", re.DOTALL),
}
_CODES_IN_PROFILE = re.compile(rb"cicp\0\0\0\0(.)(.)", re.DOTALL)
_PLAIN_MODES = ("RGB", "L", "CMYK", "LAB")
_BAND_ROWS = 128
_LARGEST_CACHED_PROFILE = 4_000_000


def named_profile(space: str) -> bytes | None:
    """An ICC profile for a colour space that a file only names. Names are DICOM's."""
    return _matrix_profile(space) if space in _SPACES else None


@cache
def _matrix_profile(space: str) -> bytes:
    def fixed(numbers: tuple[float, ...]) -> bytes:
        return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)

    primaries, curve = _SPACES[space]
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(_D50)}
    for channel, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(primary)
        tags[channel + b"TRC"] = b"para\0\0\0\0\0\3\0\0" + fixed(curve)
    index, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        index += struct.pack(">4sII", name, offset, len(body))
        offset += len(body)
    header = struct.pack(">I4xI12s12x4s28x12s48x", offset, 4 << 24, b"mntrRGB XYZ ", b"acsp", fixed(_D50))
    return header + index + b"".join(tags.values())


def stated_space(image: Image.Image, kind: formats.Format, data: bytes) -> str:
    """The name of the colour space that the file gives by H.273's codes, if any. Refuses HDR.

    Pillow reports these codes for no format, and pi-heif only for a file without a profile.
    """
    profile = image.info.get("icc_profile")
    profile = profile if isinstance(profile, bytes) else b""
    in_file = _CODES_IN_FILE[kind].search(data) if kind in _CODES_IN_FILE else None
    stated = [
        (ord(found[1]), ord(found[2])) for found in (in_file, _CODES_IN_PROFILE.search(profile)) if found
    ]
    if nclx := image.info.get("nclx_profile"):
        stated.insert(0, (nclx["color_primaries"], nclx["transfer_characteristics"]))
    for primaries, curve in stated:
        convertible = profile or primaries in (*_PRIMARIES, *_NEAR_SRGB_PRIMARIES)
        if curve not in _NEAR_SRGB_CURVES or not convertible:
            raise PhotoError(
                "unsupported_colour",
                "The image is in HDR (PQ or HLG) or a rare colour space. Export it as an ordinary JPEG.",
            )
    return _PRIMARIES.get(stated[0][0], "") if stated else ""


def declared_profile(image: Image.Image) -> bytes | None:
    if isinstance(profile := image.info.get("icc_profile"), bytes) and profile:
        return profile
    return named_profile("ADOBERGB") if _camera_chose_adobe_rgb(image.getexif()) else None


def _camera_chose_adobe_rgb(exif: Image.Exif) -> bool:
    """Cameras embed no profile for Adobe RGB: they write "uncalibrated" and the index R03."""
    details = exif.get_ifd(ExifTags.IFD.Exif)
    return (
        details.get(ExifTags.Base.ColorSpace) == 0xFFFF
        and ExifTags.IFD.Interop in details
        and exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    )


def opaque_copy(image: Image.Image, factor: int) -> Image.Image:
    """Reduced by `factor`, as 8-bit RGB, L, CMYK or LAB, and still in its own colour space."""
    if image.mode in _PLAIN_MODES and not image.has_transparency_data:
        return image.reduce(factor)
    # Converting it whole would take several times its memory.
    step = factor * _BAND_ROWS
    boxes = [(0, top, image.width, min(top + step, image.height)) for top in range(0, image.height, step)]
    # An alpha channel of all zeros is just unused.
    erases = image.has_transparency_data and any(_alpha(image.crop(box)).getbbox() for box in boxes)
    size = math.ceil(image.width / factor), math.ceil(image.height / factor)
    copy = Image.new("L" if image.mode.startswith(("I", "F")) else "RGB", size)
    for box in boxes:
        copy.paste(_eight_bit(image.crop(box), erases=erases).reduce(factor), (0, box[1] // factor))
    return copy


def _eight_bit(image: Image.Image, *, erases: bool) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        white = 1 if image.mode == "F" else 65535
        return image.convert("F").point(lambda value: value * (255 / white)).convert("L")
    opaque = image.convert("RGBA").convert("RGB") if image.has_transparency_data else image.convert("RGB")
    if erases:  # what was erased stays hidden, in a dermatoscope's black
        opaque.paste(0, mask=_alpha(image).point([255] + [0] * 255))
    return opaque


def _alpha(image: Image.Image) -> Image.Image:
    return (image if image.mode == "RGBA" else image.convert("RGBA")).getchannel("A")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and image.mode in ("RGB", "CMYK"):
        build = _transform if len(profile) <= _LARGEST_CACHED_PROFILE else _transform.__wrapped__
        if transform := build(profile, image.mode):
            return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB, whose rounding would only add noise, and for a profile that viewers ignore too."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        colours = np.mgrid[0:256:51, 0:256:51, 0:256:51].T.reshape(1, -1, 3)
        converted = np.asarray(transform.apply(Image.fromarray(colours.astype(np.uint8))))
        if np.abs(converted - colours).mean() < 0.5:
            return None
    return transform

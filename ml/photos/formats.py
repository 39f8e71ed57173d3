"""Knowing a file by its content, since names and declared types are often wrong."""

import re
from dataclasses import dataclass

from ml.photos.photo import PhotoError


@dataclass(frozen=True)
class Format:
    name: str
    media_type: str
    signature: bytes  # a regular expression for the start of the file


# DICOM comes first because its preamble may imitate a TIFF header.
DICOM = Format("DICOM", "application/dicom", rb".{128}DICM")
JPEG = Format("JPEG", "image/jpeg", rb"\xff\xd8\xff")
PNG = Format("PNG", "image/png", rb"\x89PNG\r\n\x1a\n")
WEBP = Format("WebP", "image/webp", rb"RIFF....WEBP")
TIFF = Format("TIFF", "image/tiff", rb"II[*+]\0|MM\0[*+]")
BMP = Format("BMP", "image/bmp", rb"BM.{13}\0\0\0")
AVIF = Format("AVIF", "image/avif", rb"....ftyp(....){0,6}avi[fs]")
HEIC = Format("HEIC", "image/heic", rb"....ftyp(he[iv][cxms]|mif1|msf1)")
FORMATS = (DICOM, JPEG, PNG, WEBP, TIFF, BMP, AVIF, HEIC)

_MISTAKEN_FOR_PHOTOS = {
    rb"%PDF": "a PDF",
    rb"GIF8[79]a": "a GIF, which has too few colours",
    rb"PK\x03\x04": "a ZIP archive or an Office document",
    rb"FUJIFILMCCD|IIRO|IIU\0|....ftypcrx ": "a camera RAW file",
    rb"....ftyp|RIFF....AVI |\x1a\x45\xdf\xa3": "a video",
    rb"8BPS": "a Photoshop document",
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": "a JPEG 2000 image",
    rb"\0\0\0\x0cJXL |\xff\x0a": "a JPEG XL image",
    rb"\s*(<\?xml.*)?<svg": "an SVG drawing",
    rb"\s*<(?i:!doctype|html)": "a web page",
    rb"(\xef\xbb\xbf)?[\t\r\n -~]+\Z": "text",
}


def identify(data: bytes) -> Format:
    start = data[:256]
    for known in FORMATS:
        if re.match(known.signature, start, re.DOTALL):
            return known
    for signature, description in _MISTAKEN_FOR_PHOTOS.items():
        if re.match(signature, start, re.DOTALL):
            raise unsupported(description)
    raise unsupported("not an image of a known kind")


def unsupported(description: str) -> PhotoError:
    return PhotoError(
        "unsupported_format",
        f"The file is {description}. Use a JPEG, PNG, HEIC, WebP, TIFF, BMP, AVIF or DICOM image.",
    )


def truncated(kind: Format) -> PhotoError:
    return PhotoError(
        "truncated",
        f"The {kind.name} file is truncated: part of the image is missing. Copy or export it again.",
    )


def ends_early(data: bytes, kind: Format) -> bool:
    """For a file that failed to decode: does its container show that the end is missing?"""
    if kind is JPEG:
        return data.rfind(b"\xff\xd9") <= data.rfind(b"\xff\xda")
    if kind is PNG:
        return b"IEND" not in data
    if kind is WEBP:
        return int.from_bytes(data[4:8], "little") + 8 > len(data)
    if kind is BMP:
        return int.from_bytes(data[2:6], "little") > len(data)
    if kind in (HEIC, AVIF) and (box := data.find(b"mdat") - 4) > 0:
        return box + int.from_bytes(data[box : box + 4]) > len(data)
    return False

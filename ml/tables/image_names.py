"""How a table names an image file."""

import re
import unicodedata

# For finding images in a folder. Decoding never looks at a name.
IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for of_format in (
        "dcm dicom",
        "jpg jpeg jfif mpo",
        "png",
        "webp",
        "tif tiff",
        "bmp",
        "avif",
        "heic heif hif",
    )
    for suffix in of_format.split()
)


def image_id_of(name: str) -> str:
    """`photos/a.JPG` and `a` are both `a`."""
    file = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    stem, _, suffix = file.rpartition(".")
    return stem if stem and f".{suffix.lower()}" in IMAGE_SUFFIXES else file

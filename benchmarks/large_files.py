"""One real photo enlarged, with a sensor's grain, in the formats that cameras and dermatoscopes save."""

import io
import math

import numpy as np
import pillow_heif
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid

from benchmarks.photos import ordinary_photos


def jpeg(megapixels: float) -> bytes:
    file = io.BytesIO()
    _enlarged(megapixels).save(file, "JPEG", quality=90)
    return file.getvalue()


def heic(megapixels: float) -> bytes:
    """In tiles, as a phone saves it."""
    file = io.BytesIO()
    picture = pillow_heif.from_pillow(_enlarged(megapixels))
    picture.save(file, quality=50, tile_size=512, enc_params={"preset": "ultrafast"})
    return file.getvalue()


def dicom(megapixels: float) -> bytes:
    """Uncompressed."""
    dataset, file = Dataset(), io.BytesIO()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.DermoscopicPhotographyImageStorage
    dataset.set_pixel_data(np.asarray(_enlarged(megapixels)), "RGB", 8)
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def _enlarged(megapixels: float) -> Image.Image:
    unit = round(math.sqrt(megapixels * 1e6 / 12))
    pixels = np.asarray(Image.open(io.BytesIO(ordinary_photos()[0])).resize((4 * unit, 3 * unit)))
    grain = np.random.default_rng(0).integers(0, 6, (*pixels.shape[:2], 1), dtype=np.uint8)
    return Image.fromarray(np.minimum(pixels, 250) + grain)

"""A drawn stand-in for a dermoscopic image, and the ways in which it can be saved."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate


def lesion(width=600, height=450):
    """A mottled brown spot, off centre so that every turn and flip differs."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[0:450, 0:600]
    spot = np.exp(-((((x - 260) / 110) ** 2 + ((y - 190) / 80) ** 2) ** 2))[..., None]
    mottle = Image.fromarray(rng.integers(0, 30, (30, 40, 3), np.uint8)).resize((600, 450))
    pixels = (1 - spot) * [205, 150, 130] + spot * [95, 50, 30] + np.asarray(mottle)
    grain = rng.normal(0, 4, (450, 600, 1))
    if width >= 224:  # to be in focus; in a thumbnail it would be noise, which JPEG drops
        texture = Image.fromarray(rng.normal(0, 5, (90, 120)).astype(np.float32)).resize((600, 450))
        grain += np.asarray(texture)[..., None]
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).resize((width, height))


def skin(width, height):
    grain = np.random.default_rng(0).normal(0, 4, (height, width, 1))
    return Image.fromarray((grain + np.array([215, 160, 140])).astype(np.uint8))


def saved(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.register_heif_opener()
        options = {"quality": 95, "enc_params": {"preset": "ultrafast"}} | options
    image.save(file, kind, **options)
    return file.getvalue()


def exif(tags):
    block = Image.Exif()
    block.update(tags)
    return block.tobytes()


def difference(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b, int)).mean()


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png(width, height, *, bits=8, rows=b"", before_pixels=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, 2, 0, 0, 0))
    pixels = png_chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + header + before_pixels + pixels + png_chunk(b"IEND", b"")


def dicom(pixels, interpretation="RGB", *, syntax=uid.ExplicitVRLittleEndian, frame=None, **tags):
    """`frame` is the compressed picture. A tag given as None is removed."""
    pixels = np.asarray(pixels)
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.DermoscopicPhotographyImageStorage
    dataset.set_pixel_data(pixels, interpretation, 8 * pixels.itemsize)
    dataset.SOPInstanceUID = dataset.file_meta.MediaStorageSOPInstanceUID = "1.2.3"
    if syntax == uid.RLELossless:
        dataset.compress(syntax, generate_instance_uid=False)
    dataset.file_meta.TransferSyntaxUID = syntax
    if frame:
        dataset.PixelData = encapsulate([frame])
    for keyword, value in tags.items():
        if value is None:
            delattr(dataset, keyword)
        else:
            setattr(dataset, keyword, value)
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def every_format(image):
    jpeg = saved(image, "JPEG", quality=95)
    return {
        **{kind: saved(image, kind) for kind in ("PNG", "TIFF", "BMP", "HEIF")},
        "JPEG": jpeg,
        "progressive": saved(image, "JPEG", quality=95, progressive=True),
        "MPO": saved(image, "MPO", quality=95, save_all=True, append_images=[image.rotate(180)]),
        "LZW": saved(image, "TIFF", compression="tiff_lzw"),
        "WEBP": saved(image, "WEBP", quality=95),
        "AVIF": saved(image, "AVIF", quality=95, speed=10),
        "DICOM": dicom(image, PatientID="A-17", PatientAge="067Y"),
        "DICOM RLE": dicom(image, syntax=uid.RLELossless),
        "DICOM JPEG": dicom(image, "YBR_FULL", syntax=uid.JPEGBaseline8Bit, frame=jpeg),
    }

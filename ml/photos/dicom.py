"""The picture in a DICOM file."""

import zlib
from datetime import date

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from pydicom import dcmread, uid
from pydicom.encaps import get_frame
from pydicom.filereader import read_dataset, read_preamble
from pydicom.pixels import apply_color_lut, pixel_array  # type: ignore[attr-defined]
from pydicom.pixels.utils import get_expected_length

from ml.photos import formats
from ml.photos.colour import named_profile
from ml.photos.dicom_facts import photo_dates, read_facts, text_of
from ml.photos.limits import MAX_BYTES, MeteredFile, too_large
from ml.photos.photo import DicomFacts, PhotoError

_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_READABLE = (*uid.UncompressedTransferSyntaxes, *_JPEG, uid.JPEG2000Lossless, uid.JPEG2000, uid.RLELossless)
_RLE_HEADER_BYTES = 64


class DicomFile:
    """A multi-frame file is read at its first frame."""

    def __init__(self, data: bytes) -> None:
        self._dataset = dcmread(MeteredFile(_within_limit_once_inflated(data)))
        self._syntax: uid.UID = self._dataset.file_meta.TransferSyntaxUID
        if "PixelData" not in self._dataset:
            if "Rows" in self._dataset or not self._dataset:
                raise formats.truncated(formats.DICOM)
            raise PhotoError("no_image", "The DICOM file holds no image: it is a report, or is truncated.")
        self.size = int(self._dataset.Columns), int(self._dataset.Rows)

    def plain_jpeg(self) -> bytes | None:
        """The camera's JPEG, if that is what the file wraps: it then decodes exactly as it would alone."""
        if self._syntax not in _JPEG:
            return None
        jpeg = self._first_frame()
        stated_rgb = self._text("PhotometricInterpretation") == "RGB"
        return None if stated_rgb and not _states_own_colours(jpeg) else jpeg

    def pixels(self) -> Image.Image:
        self._check_decodable()
        array = pixel_array(self._dataset, index=0)  # turns YBR into RGB itself
        bits = int(self._dataset.BitsStored)
        interpretation = self._text("PhotometricInterpretation")
        if interpretation == "PALETTE COLOR":
            array = apply_color_lut(array, self._dataset)
            bits = 16 if array.max() > 255 else 8
        if bits > 8:
            array = array.clip(0) >> (bits - 8)
        array = array.astype(np.uint8, copy=False)
        return Image.fromarray(255 - array if interpretation == "MONOCHROME1" else array)

    def _check_decodable(self) -> None:
        """Memory was granted for the size in the tags, so the pixels must be of that size."""
        if self._syntax not in _READABLE:
            raise PhotoError(
                "unsupported_format",
                "The DICOM file's compression cannot be read. Export it uncompressed, or with JPEG baseline, "
                "JPEG 2000 or RLE.",
            )
        expected_bytes = get_expected_length(self._dataset)
        if not self._syntax.is_compressed:
            if len(self._dataset.PixelData) < expected_bytes:
                raise formats.truncated(formats.DICOM)
        elif self._syntax == uid.RLELossless:
            if len(self._first_frame()) > 2 * expected_bytes + _RLE_HEADER_BYTES:
                raise ValueError("The frame is larger than the tags say.")
        elif Image.open(MeteredFile(self._first_frame()), formats=["JPEG", "JPEG2000"]).size != self.size:
            raise ValueError("The frame's size differs from the tags'.")

    def _first_frame(self) -> bytes:
        frames = int(self._dataset.get("NumberOfFrames") or 1)
        return get_frame(self._dataset.PixelData, 0, number_of_frames=frames)

    @property
    def profile(self) -> bytes | None:
        return self._dataset.get("ICCProfile") or named_profile(self._text("ColorSpace"))

    @property
    def facts(self) -> DicomFacts:
        return read_facts(self._dataset)

    @property
    def taken_on(self) -> date | None:
        return next(photo_dates(self._dataset), None)

    def _text(self, keyword: str) -> str:
        return text_of(self._dataset, keyword)


def _states_own_colours(jpeg: bytes) -> bool:
    """Converters often tag a camera's YCbCr JPEG as RGB, so the tag decides only where the JPEG is silent."""
    header = JpegImageFile(MeteredFile(jpeg))
    # Only luminance and chroma are sampled or quantised unlike each other.
    components_differ = len({tuple(treatment) for _, *treatment in header.layer}) > 1
    return components_differ or not header.info.keys().isdisjoint({"jfif", "exif", "adobe_transform"})


def _within_limit_once_inflated(data: bytes) -> bytes:
    """pydicom inflates a deflated file whole, however large it grows."""
    file = MeteredFile(data)
    read_preamble(file, force=False)
    meta = read_dataset(file, False, True, stop_when=lambda tag, _vr, _length: tag >> 16 != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        inflated = zlib.decompressobj(-zlib.MAX_WBITS).decompress(file.read(), MAX_BYTES + 1)
        if len(inflated) > MAX_BYTES:
            raise too_large()
    return data

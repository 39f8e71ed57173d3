import io

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from ml.photos.colour import named_profile
from ml.photos.decode import decode
from ml.photos.display import MAX_DISPLAY_SIDE, display_jpeg
from ml.photos.photo import PhotoError
from tests.ml.photos.samples import dicom, difference, exif, lesion, saved

LESION = lesion(120, 90)
TAGS = exif({ExifTags.Base.Artist: "Ada Secret", ExifTags.IFD.GPSInfo: {1: "N", 28: "Ada Secret"}})
PNG_TEXT = PngImagePlugin.PngInfo()
PNG_TEXT.add_text("comment", "Ada Secret")


def shown(data, max_side=None):
    return Image.open(io.BytesIO(display_jpeg(data, max_side)))


@pytest.mark.parametrize(
    "file",
    [
        saved(LESION, "JPEG", exif=TAGS, comment="Ada Secret", xmp=b"Ada Secret") + b"Ada Secret",
        saved(LESION, "PNG", exif=TAGS, pnginfo=PNG_TEXT),
        saved(LESION, "HEIF", exif=TAGS),
        dicom(LESION, PatientName="Ada Secret"),
    ],
    ids=["jpeg", "png", "heic", "dicom"],
)
def test_no_metadata_is_served(file):
    assert b"Ada Secret" in file
    assert b"Ada Secret" not in display_jpeg(file)
    assert [marker for marker, _ in shown(file).applist] == ["APP0"]


def test_what_is_shown_is_what_is_assessed():
    file = saved(LESION, "PNG", exif=exif({274: 6}), icc_profile=named_profile("DISPLAYP3"))
    assert shown(file).size == (90, 120)
    assert difference(shown(file), decode(file).image) < 2


@pytest.mark.parametrize("kind", ["JPEG", "BMP"])
@pytest.mark.parametrize(
    ("max_side", "size"), [(None, (2800, 2100)), (5000, (2800, 2100)), (1000, (1000, 750)), (160, (160, 120))]
)
def test_size_is_kept_unless_limited(kind, max_side, size):
    assert shown(saved(LESION.resize((2800, 2100)), kind), max_side).size == size


def test_a_giant_image_is_brought_within_what_browsers_draw():
    assert MAX_DISPLAY_SIDE / 2 <= shown(saved(LESION.resize((9000, 300)), "JPEG")).width <= MAX_DISPLAY_SIDE


def test_a_bad_file_is_refused():
    with pytest.raises(PhotoError, match="PDF"):
        display_jpeg(b"%PDF-1.7")

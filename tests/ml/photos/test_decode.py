import io
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image

from ml.photos.colour import opaque_copy
from ml.photos.decode import MAX_BYTES, decode
from ml.photos.photo import PhotoError
from tests.ml.photos.samples import dicom, difference, every_format, exif, lesion, png, png_chunk, saved

# pytest undoes the filter that silences these in service, which the last test checks.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LESION = lesion()
SMALL = lesion(96, 64)
FILES = every_format(SMALL)
# What a camera does to an upright scene for each orientation that it then records.
AS_STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def refusal(data):
    with pytest.raises(PhotoError) as raised:
        decode(data)
    return raised.value


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_picture(name):
    photo = decode(FILES[name])
    assert (photo.width, photo.height, photo.image.mode) == (96, 64, "RGB")
    assert difference(photo.image, SMALL) < 3


def test_the_media_type_comes_from_the_content():
    types = [decode(FILES[name]).media_type for name in ("MPO", "HEIF", "DICOM JPEG")]
    assert types == ["image/jpeg", "image/heic", "application/dicom"]


@pytest.mark.parametrize("size", [(600, 450), (1921, 1081)])
def test_lossless_copies_of_a_jpeg_give_exactly_its_view(size):
    jpeg = saved(lesion(*size), "JPEG")
    pixels = Image.open(io.BytesIO(jpeg)).convert("RGB")
    copies = [saved(pixels, kind, compress_level=1) for kind in ("PNG", "TIFF", "BMP")]
    copies += [saved(pixels, "WEBP", lossless=True, method=0, quality=0), dicom(pixels)]
    copies += [saved(pixels.rotate(90, expand=True), "TIFF", exif=exif({ExifTags.Base.Orientation: 6}))]
    for copy in copies:
        assert np.array_equal(decode(copy).view, decode(jpeg).view)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", AS_STORED)
def test_every_orientation_comes_out_upright(kind, orientation):
    stored = Image.fromarray(AS_STORED[orientation](np.asarray(SMALL)))
    options = {} if kind == "TIFF" else {"quality": 95}
    photo = decode(saved(stored, kind, exif=exif({ExifTags.Base.Orientation: orientation}), **options))
    assert (photo.width, photo.height) == SMALL.size
    assert difference(photo.image, SMALL) < 3


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_large_photo_is_reduced_but_reports_its_own_size(kind):
    stored = lesion(3001, 2251).rotate(90, expand=True)
    photo = decode(saved(stored, kind, exif=exif({ExifTags.Base.Orientation: 6})))
    assert (photo.width, photo.height) == (3001, 2251)
    assert 336 <= photo.image.height < 672
    assert difference(photo.view, decode(saved(LESION, "BMP")).view) < 1.5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_does_not_cost_the_photo(kind):
    assert difference(decode(saved(SMALL, kind, quality=95, exif=b"Exif\0\0rubbish!")).image, SMALL) < 3


def test_a_motion_photo_is_read_without_its_video():
    video = b"\0\0\0\x18ftypmp42" + random.Random(0).randbytes(2_000_000)
    assert difference(decode(FILES["progressive"] + video).image, SMALL) < 3


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("kept", [0.6, 0.95])
def test_a_truncated_file_is_refused_as_such(name, kept):
    whole = FILES["JPEG"] if name == "MPO" else FILES[name]
    error = refusal(whole[: int(len(whole) * kept)])
    assert "truncated" in error.message
    assert error.code == "truncated" or name == "LZW"  # its index is at the end, so the cause is unknowable


def test_a_truncated_jpeg_that_was_given_an_ending_is_refused():
    whole = saved(LESION, "JPEG")
    assert refusal(whole[: len(whole) // 2] + b"\xff\xd9").code == "truncated"


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (b"", "empty", "empty"),
        (b"%PDF-1.7\n\xe2\xe3", "unsupported_format", "PDF"),
        (b"image_id,age\na,40\n", "unsupported_format", "text"),
        (b"BMI,age,weight,height,name\n", "unsupported_format", "text"),
        (b"<?xml version='1.0'?><svg/>", "unsupported_format", "SVG"),
        (b"\0\0\0\x14ftypqt  \0\0\0\0", "unsupported_format", "video"),
        (saved(SMALL, "GIF"), "unsupported_format", "GIF"),
        (saved(SMALL, "TIFF", tiffinfo={254: 1}), "unsupported_format", "RAW"),
        (bytes(range(256)), "unsupported_format", "not an image"),
        (png(10_001, 10_000), "too_many_pixels", "100 megapixels"),
        (png(60_000, 60_000), "too_many_pixels", "100 megapixels"),
        (png(1, 70_000), "too_many_pixels", "a side"),
        (dicom(SMALL, Rows=20_000, Columns=20_000), "too_many_pixels", "100 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(data, code, words):
    error = refusal(data)
    assert error.code == code
    assert words in error.message


def test_the_byte_limit_is_inclusive():
    assert decode(FILES["JPEG"].ljust(MAX_BYTES, b"\0")).width == 96
    assert refusal(FILES["JPEG"].ljust(MAX_BYTES + 1, b"\0")).code == "too_large"


def test_a_hundred_megapixels_are_accepted():
    photo = decode(saved(Image.new("L", (10_000, 10_000), 90), "JPEG"))
    assert photo.width == 10_000
    assert photo.image.width < 896


def test_files_made_of_padding_are_refused_rather_than_crawled():
    rows = b"\0\1\2\3"
    assert decode(png(1, 1, rows=rows, before_pixels=png_chunk(b"prVt", b"") * 100)).width == 1
    assert refusal(png(1, 1, rows=rows, before_pixels=png_chunk(b"prVt", b"") * 200_000)).code == "damaged"


def test_a_jpeg_of_endless_scans_is_refused():
    whole = saved(Image.new("L", (3000, 3000)), "JPEG", progressive=True)
    last_scan = whole[whole.rfind(b"\xff\xda") : -2]
    assert refusal(whole[:-2] + last_scan * 1000 + b"\xff\xd9").code == "damaged"


def test_threads_get_the_same_pictures():
    files = list(FILES.values()) * 3
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(decode, files))
    assert all(photo.image == decode(file).image for photo, file in zip(together, files, strict=True))


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 8])):
        # Half of the changes go to the header, where most of the parsing is.
        at = rng.randrange(min(len(data), rng.choice([700, len(data)])))
        replacement = rng.choice([rng.randbytes(1), rng.randbytes(4), b"\xff" * 4, b"\0" * 4, b""])
        data[at : at + rng.choice([len(replacement), len(replacement), 3])] = replacement
    return bytes(data)


@pytest.mark.parametrize("name", FILES)
def test_a_mutated_file_gives_a_photo_or_a_photo_error(name):
    rng, refused = random.Random(name), 0
    for _ in range(100):
        try:
            assert decode(mutated(FILES[name], rng)).view.shape == (224, 224, 3)
        except PhotoError:
            refused += 1
    assert refused > 0


def test_tags_reach_no_log_or_warning_and_rare_libraries_load_late(tmp_path):
    files = {
        "a.jpg": saved(SMALL, "JPEG", exif=exif({315: "Ada Secret"})[:-4]),
        "b.tif": saved(SMALL, "TIFF", tiffinfo={315: "Ada Secret"}),
        "c.dcm": dicom(SMALL, PatientID="A", SpecificCharacterSet="ISO_IR 100").replace(
            b"ISO_IR 100", b"Ada Secret"
        ),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    script = (
        "import logging, pathlib, sys; logging.basicConfig(level=0); from ml.photos.decode import decode\n"
        "for name in sys.argv[1:]:\n"
        "    photo = decode(pathlib.Path(name).read_bytes())\n"
        "    print(photo.width, *{'pydicom', 'pillow_heif'} & {*sys.modules})"
    )
    paths = [tmp_path / name for name in files]
    run = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("96\n96\n96 pydicom\n", "")


def test_a_webp_is_refused_sooner_as_its_decoder_needs_more_memory(monkeypatch):
    monkeypatch.setattr("ml.photos.decode.MAX_WEBP_PIXELS", SMALL.width * SMALL.height - 1)
    with pytest.raises(PhotoError, match="too many pixels"):
        decode(saved(SMALL, "WEBP"))


@pytest.mark.parametrize("factor", [1, 3])
def test_converting_in_bands_gives_the_pixels_of_converting_whole(factor):
    image = Image.effect_noise((50, 1000), 60).convert("RGBA")
    image.paste((9, 9, 9, 0), (0, 700, 50, 1000))
    whole = image.convert("RGB")
    whole.paste(0, (0, 700, 50, 1000))
    assert opaque_copy(image, factor).tobytes() == whole.reduce(factor).tobytes()

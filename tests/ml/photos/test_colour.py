import io
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from ml.photos.colour import named_profile
from ml.photos.decode import decode
from ml.photos.photo import PhotoError
from tests.ml.photos.samples import dicom, difference, exif, lesion, png, png_chunk, saved

LESION = lesion(120, 90)
PIXELS = np.asarray(LESION)
SRGB = ImageCms.createProfile("sRGB")
PRESS_PROFILE = Path("/usr/share/color/icc/ghostscript/default_cmyk.icc")


def in_space(profile, mode="RGB"):
    return ImageCms.profileToProfile(LESION, SRGB, io.BytesIO(profile), outputMode=mode)


def untagged(image):
    return Image.fromarray(np.asarray(image))


@pytest.mark.parametrize(
    ("space", "red"), [("DISPLAYP3", (234, 51, 35)), ("ADOBERGB", (219, 0, 0)), ("BT2020", (208, 74, 34))]
)
def test_named_spaces_put_pure_red_where_their_standards_do(space, red):
    srgb_red = Image.new("RGB", (1, 1), "red")
    converted = ImageCms.profileToProfile(srgb_red, SRGB, io.BytesIO(named_profile(space)))
    assert converted.getpixel((0, 0)) == pytest.approx(red, abs=2)


@pytest.mark.parametrize("space", ["DISPLAYP3", "ADOBERGB"])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_a_wide_gamut_is_converted_by_its_profile(space, kind):
    wide, options = untagged(in_space(named_profile(space))), {} if kind == "TIFF" else {"quality": 98}
    converted = decode(saved(wide, kind, icc_profile=named_profile(space), **options)).image
    assert difference(converted, LESION) < 2.5 < difference(wide, LESION)
    assert np.asarray(converted).mean((0, 1)) == pytest.approx(PIXELS.mean((0, 1)), abs=1)


def test_spaces_that_are_only_named_are_converted_too():
    adobe, p3 = (untagged(in_space(named_profile(space))) for space in ("ADOBERGB", "DISPLAYP3"))
    camera = exif({ExifTags.IFD.Exif: {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}})
    files = [
        saved(adobe, "JPEG", quality=98, exif=camera),
        saved(p3, "HEIF", color_primaries=12, transfer_characteristics=13),
        dicom(adobe, ColorSpace="ADOBERGB"),
        dicom(p3, ICCProfile=named_profile("DISPLAYP3")),
    ]
    for file in files:
        assert np.asarray(decode(file).image).mean((0, 1)) == pytest.approx(PIXELS.mean((0, 1)), abs=1)


def stating(kind, image, primaries, curve, **options):
    """A file that gives its colour space by the codes of H.273."""
    if kind == "HEIF":
        return saved(image, kind, color_primaries=primaries, transfer_characteristics=curve, **options)
    if kind == "PNG":
        file = saved(image, kind, **options)
        return file[:33] + png_chunk(b"cICP", bytes([primaries, curve, 0, 1])) + file[33:]
    file = saved(image, kind, quality=98, speed=10, **options)
    at = file.index(b"colrnclx") + 8
    return file[:at] + bytes([0, primaries, 0, curve]) + file[at + 4 :]


@pytest.mark.parametrize(
    ("kind", "options"),
    [("HEIF", {}), *product(["AVIF", "PNG"], [{}, {"icc_profile": named_profile("BT2020")}])],
)
@pytest.mark.parametrize(("primaries", "curve"), [(9, 16), (9, 18), (12, 16), (1, 8)], ids=str)
def test_hdr_is_refused_rather_than_washed_out(kind, primaries, curve, options):
    with pytest.raises(PhotoError, match="HDR"):
        decode(stating(kind, LESION, primaries, curve, **options))


@pytest.mark.parametrize("kind", ["AVIF", "PNG"])
def test_a_wide_gamut_given_by_codes_is_converted(kind):
    file = stating(kind, untagged(in_space(named_profile("DISPLAYP3"))), 12, 13)
    assert np.asarray(decode(file).image).mean((0, 1)) == pytest.approx(PIXELS.mean((0, 1)), abs=1)


@pytest.mark.parametrize("profile", [ImageCms.ImageCmsProfile(SRGB).tobytes(), b"not a profile"], ids=len)
def test_an_srgb_or_unreadable_profile_changes_nothing(profile):
    assert decode(saved(LESION, "PNG", icc_profile=profile)).image == LESION


@pytest.mark.skipif(not PRESS_PROFILE.exists(), reason="needs Ghostscript's CMYK profile (libgs-common)")
@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_is_converted_by_its_profile(kind):
    profile = PRESS_PROFILE.read_bytes()
    inks = in_space(profile, "CMYK")
    converted = decode(saved(inks, kind, icc_profile=profile)).image
    assert difference(converted, LESION) < 4 < difference(inks.convert("RGB"), LESION)


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("LAB", "TIFF"), ("YCbCr", "TIFF")])
def test_other_colour_models_without_a_profile(mode, kind):
    assert difference(decode(saved(LESION.convert(mode), kind)).image, LESION) < 4


def test_sixteen_bits_give_the_eight_bit_picture():
    deep = (PIXELS.astype(np.uint16) * 257).astype(">u2")
    rows = b"".join(b"\0" + row.tobytes() for row in deep)
    assert decode(png(120, 90, bits=16, rows=rows)).image == LESION


@pytest.mark.parametrize(
    ("scale", "kind"), [(np.uint16(257), "PNG"), (np.uint16(257), "TIFF"), (np.float32(1 / 255), "TIFF")]
)
def test_deep_greyscale_keeps_its_levels(scale, kind):
    green = PIXELS[..., 1]
    assert difference(decode(saved(Image.fromarray(green * scale), kind)).image.getchannel("G"), green) <= 1


@pytest.mark.parametrize("alpha", [255, 128, 0])
def test_uniform_alpha_gives_the_rgb_picture(alpha):
    image = LESION.copy()
    image.putalpha(alpha)
    assert decode(saved(image, "PNG")).image == LESION


def test_an_erased_area_stays_hidden():
    alpha = Image.new("L", LESION.size, 255)
    alpha.paste(0, (0, 0, 10, 10))
    image, expected = LESION.copy(), LESION.copy()
    image.putalpha(alpha)
    expected.paste(0, (0, 0, 10, 10))
    assert decode(saved(image, "PNG")).image == expected


def test_a_palette_gives_its_colours():
    palette = LESION.quantize()
    assert decode(saved(palette, "PNG")).image == palette.convert("RGB")

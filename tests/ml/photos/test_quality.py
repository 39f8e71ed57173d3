import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from ml.evaluation.alterations import HARMLESS, UNUSABLE, altered
from ml.photos.decode import decode
from ml.photos.quality import quality_problems
from tests.ml.photos.samples import lesion, saved

LESION = lesion()
NOISE = np.random.default_rng(0).integers(0, 256, (450, 600, 3), np.uint8)


def codes(image):
    return [reason.code for reason in quality_problems(decode(saved(image, "JPEG", quality=85)))]


def scaled(image, gain):
    return image.point(lambda level: min(255, round(level * gain)))


def with_dark_corners(image):
    field = Image.new("L", image.size)
    ImageDraw.Draw(field).circle((300, 225), 180, fill=255)
    return Image.composite(image, Image.new("RGB", image.size), field)


@pytest.mark.parametrize(
    "image",
    [LESION, lesion(299, 224), lesion(1000, 450), scaled(LESION, 0.6), with_dark_corners(LESION)],
    ids=["plain", "smallest", "phone screen", "dim", "dark corners"],
)
def test_a_usable_photo_passes(image):
    assert codes(image) == []


@pytest.mark.parametrize(
    ("image", "code"),
    [
        (lesion(298, 223), "too_small"),
        (lesion(1, 1), "too_small"),
        (lesion(1500, 450), "extreme_aspect_ratio"),
        (scaled(LESION, 0.25), "too_dark"),
        (Image.new("RGB", (600, 450)), "too_dark"),
        (scaled(LESION, 2), "overexposed"),
        (Image.new("RGB", (600, 450), "tan"), "blank"),
        (Image.fromarray(NOISE), "noise"),
        (LESION.filter(ImageFilter.GaussianBlur(4)), "blurred"),
        (LESION.convert("L"), "greyscale"),
        (ImageOps.colorize(LESION.convert("L"), "#281400", "#ffe6be"), "greyscale"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_is_named_once(image, code):
    assert codes(image) == [code]


@pytest.mark.parametrize("source", ["ham10000", "milk10k"])
def test_real_dermoscopy_passes_until_it_is_spoilt(calibration_rows, source):
    photos = [decode(row.path.read_bytes()) for row in random.Random(0).sample(calibration_rows(source), 400)]
    assert sum(bool(quality_problems(photo)) for photo in photos) <= 4
    for photo in photos[:40]:
        image = photo.image.resize((600, 450))
        assert codes(image.filter(ImageFilter.GaussianBlur(4))) == ["blurred"]
        assert codes(scaled(image, 0.2)) == ["too_dark"]
        assert codes(image.convert("L"))


def test_a_dermatoscopes_black_ring_is_not_taken_for_blur(originals):
    ringed = [altered(decode(path.read_bytes()), HARMLESS["Dark corners"]) for path in originals[::3]]
    assert [photo for photo in ringed if quality_problems(photo)] == []


def test_sensor_noise_does_not_hide_heavy_blur(originals):
    for path in originals[::10]:
        grainy = altered(decode(path.read_bytes()), UNUSABLE["Heavy blur with sensor noise"])
        assert [reason.code for reason in quality_problems(grainy)] == ["blurred"]

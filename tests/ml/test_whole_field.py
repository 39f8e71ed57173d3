"""Real lesions, framed as clinics frame them."""

from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from ml.evaluation.alterations import in_screenshot, through_clip_on
from ml.photos.decode import decode
from ml.schemas.presentation import Presentation
from tests.ml.photos.samples import saved


@pytest.fixture(scope="module")
def assess(assessor):
    return lambda image: assessor.assess(decode(saved(image, "JPEG", quality=95)), Presentation())


@pytest.fixture(scope="module")
def lesions(calibration_rows, assess):
    """`lesions("mel", "suspicious", 3)` are calibration images of that class that get that outcome."""

    @cache
    def find(diagnosis, outcome, count):
        paths = (row.path for row in calibration_rows("ham10000") if row.diagnosis == diagnosis)
        found = (image for image in map(Image.open, paths) if assess(image).outcome == outcome)
        return [next(found) for _ in range(count)]

    return find


def beside(mole, other):
    """A 16:9 frame with the mole in its middle and the other lesion at its left edge."""
    frame = Image.fromarray(np.pad(np.asarray(mole), ((0, 0), (64, 64), (0, 0)), mode="reflect"))
    mask = Image.new("L", (200, 200))
    ImageDraw.Draw(mask).circle((100, 100), 90, 255)
    frame.paste(ImageOps.fit(other, mask.size), (-25, 44), mask.filter(ImageFilter.GaussianBlur(5)))
    return frame


def test_a_melanoma_at_the_edge_decides_over_a_mole_in_the_middle(assess, lesions):
    for mole, melanoma in zip(
        lesions("nv", "likely_benign", 10), lesions("mel", "suspicious", 10), strict=True
    ):
        result = assess(beside(mole, melanoma))
        assert result.outcome in ("suspicious", "uncertain")
        assert result.image.region.left < 0.22


def test_a_cleared_photo_was_looked_at_from_edge_to_edge(assess, lesions):
    regions = assess(lesions("nv", "likely_benign", 1)[0]).image.assessed_regions
    assert (min(region.left for region in regions), max(region.right for region in regions)) == (0, 1)


@pytest.mark.parametrize("framed", [through_clip_on, in_screenshot])
def test_a_framed_photo_ends_as_the_bare_one(assess, lesions, framed):
    same = [
        assess(framed(image)).outcome == outcome
        for diagnosis, outcome in (("nv", "likely_benign"), ("mel", "suspicious"))
        for image in lesions(diagnosis, outcome, 10)
    ]
    assert np.mean(same) >= 0.85


def test_bare_skin_is_a_retake(assess, calibration_rows):
    moles = [row.path for row in calibration_rows("ham10000") if row.diagnosis == "nv"][:30]
    corners = [np.asarray(Image.open(mole))[:72, :96] for mole in moles]
    plain = [corner for corner in corners if corner.std((0, 1)).max() < 8]
    results = [assess(Image.fromarray(np.pad(skin, ((108,), (144,), (0,)), "symmetric"))) for skin in plain]
    assert len(results) >= 5 and np.mean([result.outcome == "retake" for result in results]) >= 0.7
    assert "likely_benign" not in {result.outcome for result in results}
    assert "no_lesion" in {reason.code for result in results for reason in result.reasons}


@pytest.mark.parametrize("name", ["clip_on_small_field", "screenshot", "melanoma_off_centre"])
def test_the_supplied_cancers_are_assessed_and_not_cleared(assessor, shared_data, name):
    photo = decode((shared_data.parent / "inputs" / "photos" / f"{name}.jpg").read_bytes())
    assert assessor.assess(photo, Presentation()).outcome in ("suspicious", "uncertain")

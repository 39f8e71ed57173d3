import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from ml.evaluation.alterations import in_screenshot, through_clip_on
from ml.photos.decode import decode
from ml.photos.field import find_fields
from ml.photos.quality import quality_problems
from tests.ml.photos.samples import difference, lesion, saved

LESION = lesion()


def photo(image):
    return decode(saved(image, "JPEG", quality=85))


def on_page(colour, *corners, image=LESION):
    page = Image.new("RGB", (1920, 1080), colour)
    for corner in corners:
        page.paste(image, corner)
    return page


def test_a_photo_that_is_all_skin_is_left_as_it_is():
    (field,) = find_fields(LESION)
    assert field.box == (0, 0, 600, 450) and field.image is LESION


def test_a_round_field_is_cut_out_and_its_corners_are_filled_with_skin():
    found = photo(through_clip_on(LESION))
    (field,) = found.fields
    assert field.box == pytest.approx((275, 150, 725, 600), abs=18)
    assert field.image.convert("L").getextrema()[0] > 40
    assert quality_problems(found) == []


@pytest.mark.parametrize("colour", ["white", (243, 244, 246), (60, 64, 72), (24, 24, 24), "black", "navy"])
def test_a_picture_is_found_on_a_page_of_any_plain_colour(colour):
    found = photo(on_page(colour, (700, 300)))
    assert [field.box for field in found.fields] == [pytest.approx((700, 300, 1300, 750), abs=8)]
    assert difference(found.view, photo(LESION).view) < 5 and quality_problems(found) == []


def test_text_and_toolbars_are_not_skin():
    assert [field.box for field in photo(in_screenshot(LESION)).fields] == [
        pytest.approx((600, 225, 1200, 675), abs=8)
    ]


def test_a_round_field_is_found_within_a_screenshot():
    (field,) = photo(on_page("white", (400, 200), image=through_clip_on(LESION))).fields
    assert field.box == pytest.approx((675, 350, 1125, 800), abs=25)


@pytest.mark.parametrize("colour", ["white", "black"])
def test_every_picture_on_a_page_is_looked_at(colour):
    found = photo(on_page(colour, (100, 100), (1100, 500)))
    boxes = [view.box for view in (found.centre, *found.other_views)]
    for point in ((120, 120), (680, 530), (1120, 520), (1680, 930)):
        assert any(box.holds(*point) for box in boxes)


@pytest.mark.parametrize("centre", [(0, 225), (0, 0), (300, 450)])
def test_a_black_lesion_at_the_edge_is_not_taken_for_the_surround(centre):
    image = LESION.copy()
    ImageDraw.Draw(image).circle(centre, 170, (12, 10, 10))
    (field,) = find_fields(image)
    assert field.image.tobytes() == image.tobytes()


def test_a_black_lesion_at_the_rim_of_a_round_field_is_kept():
    image = LESION.copy()
    ImageDraw.Draw(image).circle((110, 225), 110, (12, 10, 10))
    (field,) = find_fields(through_clip_on(image))
    assert (np.asarray(field.image.convert("L")) < 20).mean() > 0.1


def test_a_small_field_in_a_large_photo_is_decoded_finely_enough():
    framed = ImageOps.pad(through_clip_on(LESION), (1600, 750))
    found = photo(ImageOps.expand(framed, (0, 225)).resize((4000, 3000)))
    assert found.centre.box.height > 300


def test_a_field_of_too_few_pixels_is_a_retake():
    small = through_clip_on(LESION).resize((300, 225))
    assert [reason.code for reason in quality_problems(photo(small))] == ["field_too_small"]


@pytest.mark.parametrize("seed", range(4))
def test_any_arrangement_of_shapes_gives_views_inside_the_photo(seed):
    draw = np.random.default_rng(seed)
    for _ in range(15):
        image = Image.new(
            "RGB", tuple(draw.choice([1, 3, 224, 500, 900], 2)), draw.choice(["white", "black"])
        )
        for _ in range(draw.integers(4)):
            patch = LESION.resize(tuple(draw.integers(2, 500, 2)))
            oval = Image.new("L", patch.size, int(draw.choice([0, 255])))
            ImageDraw.Draw(oval).ellipse((0, 0, *patch.size), 255)
            image.paste(patch, tuple(draw.integers(-50, 400, 2)), oval)
        found = decode(saved(image, "BMP"))
        if not quality_problems(found):
            for view in (found.centre, *found.other_views):
                assert view.pixels.shape == (224, 224, 3)
                assert (
                    min(view.box) >= 0 and view.box.right <= image.width and view.box.bottom <= image.height
                )

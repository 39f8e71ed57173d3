import numpy as np
import pytest
from PIL import Image, ImageDraw

from ml.photos.photo import Photo
from ml.serving.whole_field import BARE_CONTRAST, FAINT_CONTRAST
from tests.ml.photos.samples import skin

BROWN = (90, 55, 40)


def photo(size, *spots, shade=0.0):
    image = skin(*size)
    for centre, radius, colour in spots:
        ImageDraw.Draw(image).circle(centre, radius, colour)
    y, x = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    shaded = np.asarray(image) * (1 - shade * (x * x + y * y)[..., None] ** 2 / 4)
    return Photo(Image.fromarray(shaded.astype(np.uint8)), *size, "image/png")


def close_ups(found):
    return [view.box for view in found.other_views if view.box.width < min(found.image.size)]


@pytest.mark.parametrize("size", [(450, 450), (470, 450), (600, 450), (450, 800), (1125, 450)])
def test_the_views_cover_the_whole_field(size):
    found, seen = photo(size), np.zeros(size[::-1], bool)
    for view in (found.centre, *found.other_views):
        left, top, right, bottom = map(round, view.box)
        seen[top:bottom, left:right] = True
    assert seen.all()


@pytest.mark.parametrize("shade", [0, 0.6])
def test_one_lesion_in_the_middle_needs_no_close_up(shade):
    found = photo((600, 450), ((300, 225), 120, BROWN), shade=shade)
    assert [view.adds_only_plain_skin for view in found.other_views] == [True]


@pytest.mark.parametrize("centre", [(70, 225), (730, 60), (400, 400), (30, 420)])
def test_a_second_lesion_gets_a_close_up(centre):
    (box,) = close_ups(photo((800, 450), ((400, 200), 60, BROWN), (centre, 45, BROWN)))
    assert box.holds(*centre)


def test_a_lesion_that_touches_the_middle_one_gets_a_close_up():
    found = photo((800, 450), ((400, 225), 190, BROWN), ((130, 225), 90, (30, 25, 35)))
    assert any(box.holds(60, 225) for box in close_ups(found))
    assert [view.adds_only_plain_skin for view in found.other_views[:2]] == [False, True]


def test_a_freckle_and_a_coloured_sticker_get_none():
    spots = ((400, 225), 60, BROWN), ((90, 90), 9, BROWN), ((790, 300), 110, (20, 140, 210))
    assert close_ups(photo((800, 450), *spots)) == []


@pytest.mark.parametrize("shade", [0, 0.6])
def test_skin_is_bare_until_it_has_a_spot_anywhere(shade):
    assert photo((600, 450), shade=shade).contrast < BARE_CONTRAST
    assert photo((600, 450), ((300, 225), 20, (190, 125, 105)), shade=shade).contrast > FAINT_CONTRAST
    assert photo((600, 450), ((50, 200), 30, BROWN), shade=shade).contrast > FAINT_CONTRAST

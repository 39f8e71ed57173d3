import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from ml.photos.alignment.align import align
from ml.photos.decode import decode
from ml.photos.masks import oval
from ml.photos.photo import Photo
from tests.samples import blank_picture, encoded
from tests.skins import on_skin, skin_photo


def worst_miss(found, size=(600, 450), baseline_offset=0, baseline_width=600, **pose):
    """In the baseline's pixels, around the lesion."""
    points = complex(*size) / 2 + np.array([0, 100, 100j, -100 - 100j]) * max(size) / 600
    right = on_skin(points, size=size, **pose) - on_skin(0) + baseline_offset
    return abs(found.placement.of(points / size[0]) * baseline_width - right).max()


def through_a_dermatoscope(photo):
    """A round field with a ruler, in a black surround that is wider on the left."""
    image = Image.open(io.BytesIO(photo))
    for x in range(150, 450, 12):
        ImageDraw.Draw(image).line((x, 385, x, 385 + (25 if x % 5 else 40)), "black", 2)
    frame = Image.new("RGB", (800, 500))
    frame.paste(image, (150, 20), Image.fromarray(oval((450, 600))))
    return encoded(frame, quality=90)


@settings(max_examples=8)
@given(
    turn=st.floats(-180, 180),
    zoom=st.floats(0.7, 2.5),
    shift=st.complex_numbers(max_magnitude=60),
    light=st.floats(0.6, 1.1),
    size=st.sampled_from([(600, 450), (450, 600), (900, 506)]),
)
def test_a_known_turn_scale_and_shift_is_recovered(**pose):
    found = align(decode(skin_photo(**pose)), decode(skin_photo()))
    assert found.is_found
    assert worst_miss(found, **pose) < 1


def test_the_placement_is_in_the_whole_photo_when_the_field_is_a_part_of_it():
    found = align(decode(skin_photo(turn=70)), decode(through_a_dermatoscope(skin_photo())))
    assert found.is_found
    assert worst_miss(found, baseline_offset=150 + 20j, baseline_width=800, turn=70) < 1


@pytest.mark.parametrize("taken", [bytes, through_a_dermatoscope])
def test_another_lesion_of_the_same_size_and_colour_is_not_found(taken):
    assert not align(decode(taken(skin_photo(1))), decode(taken(skin_photo(0)))).is_found


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (40, 900), (30, 30)])
def test_a_sliver_or_a_blank_aligns_with_nothing(size):
    lesion = decode(skin_photo())
    sliver = Photo(Image.effect_noise(size, 40).convert("RGB"), *size, "image/png")
    for odd in (sliver, decode(blank_picture())):
        assert not align(odd, lesion).is_found
        assert not align(lesion, odd).is_found

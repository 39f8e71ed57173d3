import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.chart.body_map.geometry import contains
from app.chart.body_map.pins import Pin
from app.chart.body_map.sheets import REGIONS, SHEETS, middle_of, place_of
from app.platform.errors import Invalid


def pin(view, x, y):
    return Pin(view=view, x=x / SHEETS[view].width, y=y / SHEETS[view].height)


@pytest.mark.parametrize(
    ("view", "x", "y", "name", "site", "side"),
    [
        ("front", 120, 90, "Left upper chest", "trunk", "left"),
        ("front", 80, 340, "Right shin", "lower_extremity", "right"),
        ("front", 100, 150, "Upper abdomen, midline", "trunk", "midline"),
        ("back", 120, 105, "Right scapula", "trunk", "right"),
        ("back", 40, 185, "Back of the left forearm", "upper_extremity", "left"),
        ("head", 130, 115, "Left cheek", "head_neck", "left"),
        ("head", 92, 138, "Lower lip, right", "mucosa", "right"),
        ("head", 320, 100, "Right occipital scalp", "head_neck", "right"),
        ("head", 165, 333, "Right side of the nose", "head_neck", "right"),  # seen from the right
        ("hands", 28, 105, "Nail of the right thumb", "nail", "right"),
        ("hands", 300, 140, "Back of the left hand", "hand_foot", "left"),
        ("hands", 165, 335, "Underside of the right thumb", "palm_sole", "right"),
        ("feet", 70, 22, "Nail of the right great toe", "nail", "right"),
        ("feet", 130, 250, "Underside of the right great toe", "palm_sole", "right"),
        ("feet", 300, 400, "Left heel", "palm_sole", "left"),
    ],
)
def test_a_pin_gives_the_patients_own_side_and_the_site(view, x, y, name, site, side):
    place = place_of(pin(view, x, y))
    assert (place.name, place.site, place.side) == (name, site, side)


@pytest.mark.parametrize(
    ("view", "x", "y", "code"),
    [
        ("front", 5, 5, "off_the_body"),
        ("front", 100, 45, "needs_closer_view"),
        ("back", 175, 235, "needs_closer_view"),
        ("back", 80, 412, "needs_closer_view"),
    ],
)
def test_a_pin_that_cannot_tell_the_site_is_refused(view, x, y, code):
    with pytest.raises(Invalid) as refusal:
        place_of(pin(view, x, y))
    assert refusal.value.code == code


def test_every_region_can_be_chosen_by_name():
    assert [name for name in REGIONS if place_of(middle_of(name)).name != name] == []


def test_regions_of_one_name_have_one_meaning():
    meanings = {
        (region.name, region.site, region.side)
        for sheet in SHEETS.values()
        for figure in sheet.figures
        for region in figure.regions
    }
    assert len(meanings) == len({name for name, _, _ in meanings})


@settings(max_examples=10)
@given(st.floats(0, 1))
def test_every_point_of_the_skin_is_in_a_region(offset):
    for sheet in SHEETS.values():
        y = offset * sheet.height
        for figure in sheet.figures:
            on_skin = [(x, y) for x in range(0, sheet.width, 7) if contains(figure.outline, (x, y))]
            assert [point for point in on_skin if figure.region_at(point) is None] == []


def test_a_second_lesion_in_one_region_does_not_hide_the_first():
    first = middle_of("Left scapula")
    second = middle_of("Left scapula", [first])
    assert math.dist(*map(SHEETS["back"].point_of, (first, second))) >= 12
    assert place_of(second).name == "Left scapula"

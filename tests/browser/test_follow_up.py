import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from app.features.similar import search
from tests.app.desk import Desk
from tests.app.features.similar.arranging import confirmed, index_all
from tests.browser.steps import PHONE, check_page, choose_photo, press
from tests.skins import skin_photo


@pytest.fixture
def desk(clinic, api):
    return Desk(clinic, api())


def lesion_with(desk, *photos):
    """Its cases, oldest first."""
    ids = []
    for photo in photos:
        ids.append(desk.case("likely_benign", photo=photo, follows=ids[0] if ids else None))
    return [desk.get(case_id).json() for case_id in ids]


def middle_of_view(page):
    image = Image.open(io.BytesIO(page.locator(".aligned .viewer-window").screenshot())).convert("L")
    x, y, reach = image.width // 2, image.height // 2, image.height // 4
    return np.asarray(image.crop((x - reach, y - reach, x + reach, y + reach)), float)


def test_wipe_overlay_and_blink_by_keyboard(page_as, desk):
    first, _ = lesion_with(desk, skin_photo(), skin_photo(turn=120, zoom=1.25, shift=15j))
    page = page_as()
    page.goto(f"/lesions/{first['lesion']['id']}")
    expect(page.locator(".aligned")).to_contain_text("25% larger")
    page.wait_for_load_state("networkidle")
    check_page(page)

    page.get_by_label("Wipe").press("ArrowRight")
    slider = page.get_by_role("slider")
    slider.press("Home")
    earlier = middle_of_view(page)
    slider.press("End")
    assert 0 < abs(middle_of_view(page) - earlier).mean() < 2
    page.get_by_label("Do not resize").check()
    assert abs(middle_of_view(page) - earlier).mean() > 8

    page.get_by_label("Overlay").press("ArrowRight")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.locator(".later-photo")).to_have_css("opacity", "1")
    expect(page.locator(".later-photo")).to_have_css("opacity", "0")


def test_blink_waits_for_a_tap_if_motion_is_unwanted(page_as, desk):
    first, _ = lesion_with(desk, skin_photo(), skin_photo(turn=20))
    page = page_as(reduced_motion="reduce", has_touch=True, viewport=PHONE)
    page.goto(f"/lesions/{first['lesion']['id']}")
    page.get_by_label("Blink").tap()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.locator(".later-photo")).to_have_css("opacity", "0")
    page.get_by_role("button", name="Switch").tap()
    expect(page.locator(".later-photo")).to_have_css("opacity", "1")


def test_choosing_other_photos_aligns_those_and_a_failure_is_said(page_as, desk):
    first, second, _ = lesion_with(desk, skin_photo(), skin_photo(turn=20), skin_photo(1))
    page = page_as()
    page.goto(f"/lesions/{first['lesion']['id']}#{first['image_id']},{second['image_id']}")
    expect(page.locator(".aligned image")).to_have_count(1)

    choices = page.get_by_role("radiogroup", name="Second photo").get_by_role("radio")
    page.route("**/aligned*", lambda route: route.fulfill(status=503), times=1)
    choices.last.check()
    expect(page.get_by_text("The photos have not been aligned.")).to_be_visible()
    expect(page.locator(".aligned")).to_be_hidden()
    press(page, "Try again")
    expect(page.get_by_text("do not look like the same lesion")).to_be_visible()
    choices.first.check()
    expect(page.get_by_text("Choose two different photos")).to_be_visible()


def test_the_baseline_follows_the_chosen_lesion_and_a_wrong_photo_is_warned_of(page_as, desk, image_ending):
    first = desk.get(desk.case("likely_benign", photo=skin_photo(), patient="A-1")).json()
    page = page_as()
    page.goto("/cases/new")
    identifier, baseline = page.get_by_label("Patient identifier"), page.get_by_alt_text("baseline photo")
    identifier.fill("A-1")
    page.get_by_role("radio", name="Follow-up").check()
    expect(baseline).to_have_attribute("src", re.compile(first["image_id"]))
    identifier.fill("A-2")
    expect(baseline).to_have_count(0)

    page.goto(f"/cases/new?lesion_id={first['lesion']['id']}")
    expect(baseline).to_be_visible()
    choose_photo(page, image_ending("likely_benign"))
    press(page, "Assess")
    expect(page.get_by_text("do not look like the same lesion")).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="See both photos").click()
    expect(page.get_by_role("link", name="the later case")).to_be_visible()


def test_similar_lesions_stand_beside_the_differential(page_as, desk, clinic, monkeypatch):
    monkeypatch.setattr(search, "LEAST_OF_EACH", 1)
    confirmed(desk, "nv", skin_photo(1, zoom=3))
    cancer = confirmed(desk, "mel", skin_photo(turn=3))
    case_id = desk.case("uncertain", photo=skin_photo())
    page = page_as()
    index_all(clinic)
    page.goto(f"/cases/{case_id}")
    expect(page.locator(".similar-lesions a").first).to_have_attribute("href", f"/cases/{cancer}")
    expect(page.get_by_role("heading", name="Differential")).to_be_visible()
    check_page(page)

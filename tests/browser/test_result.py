"""The result must not mislead, and must be legible wherever it is listed."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from ml.serving.assessor import Assessor
from tests.app.arranged import arranged_case
from tests.browser.steps import PHONE, TABLET, check_page, press, unfold
from tests.samples import blank_picture, new_case, picture


def test_a_suspicious_lesion_whose_likeliest_diagnosis_is_benign_is_explained(page_as, api, clinic):
    case_id, page = arranged_case(clinic, api().actor, "suspicious", risk=0.45), page_as()
    page.goto(f"/cases/{case_id}")
    banner = page.get_by_role("region", name="Suspicious")
    expect(banner.get_by_role("img", name="Cancer risk of 45%, where under")).to_be_visible()
    expect(banner).to_contain_text("Nevus is the likeliest single diagnosis")
    expect(page.get_by_text("The rest are not ruled out")).to_be_visible()
    expect(page.get_by_text("Basal cell carcinoma only")).to_have_count(0)
    check_page(page)


def test_what_was_assessed_is_outlined_over_the_photo(page_as, api, image_ending):
    case, page = new_case(api(), image=image_ending("likely_benign")), page_as()
    page.goto(f"/cases/{case['id']}")
    outlines = page.get_by_role("img", name="The parts that were assessed: 1")
    expect(outlines).to_be_visible()
    photo = page.get_by_alt_text("The dermoscopic photo").bounding_box()
    assert outlines.locator("rect").bounding_box() == pytest.approx(photo, abs=6)
    press(page, "Outline")
    expect(outlines).to_be_hidden()


def test_a_findings_score_says_what_it_learnt_from(page_as, api):
    case, page = new_case(api(), {"findings": {"ulceration": True}}), page_as()
    page.goto(f"/cases/{case['id']}")
    expect(page.get_by_text("Training findings: model-labelled")).to_be_visible()


def test_a_tablets_list_keeps_names_whole_and_drops_an_overruled_risk(page_as, api, clinic):
    client, page = api(), page_as(viewport=TABLET)
    case_id = arranged_case(clinic, client.actor, "likely_benign", patient="MRN-4417")
    page.goto("/cases")
    row = page.get_by_role("row").filter(has_text="MRN-4417")
    expect(row).to_contain_text("1.0%")
    client.post(f"/api/v1/cases/{case_id}/histology", json={"diagnosis": "akiec"})
    page.reload()
    expect(row).to_contain_text("Histology: actinic keratosis")
    expect(row).not_to_contain_text("1.0%")
    assert row.get_by_role("link").evaluate("link => link.getClientRects().length") == 1


def test_a_wrong_context_photo_is_withdrawn(page_as, api):
    case, page = new_case(api()), page_as()
    page.goto(f"/cases/{case['id']}")
    press(page, "Context photo")
    page.get_by_label("Photo of the area").set_input_files(
        {"name": "back.jpg", "mimeType": "image/jpeg", "buffer": picture(7)}
    )
    press(page, "Store the photo")
    expect(page.get_by_alt_text("Context photo 1")).to_be_visible()
    press(page, "Wrong photo?")
    page.get_by_role("radio", name="Context photo").check()
    check_page(page)
    press(page, "Withdraw the photo")
    expect(page.get_by_text("The photo is withdrawn.")).to_be_visible()
    expect(page.get_by_alt_text("Context photo 1")).to_have_count(0)


def test_the_conclusion_and_the_action_lead_and_the_models_workings_are_folded(page_as, api, image_ending):
    case, page = new_case(api(), image=image_ending("suspicious")), page_as(viewport=PHONE)
    page.goto(f"/cases/{case['id']}")
    banner = page.get_by_role("region", name="Suspicious")
    expect(banner.get_by_role("button", name="Record a plan")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("It is the entropy")).to_be_hidden()
    unfold(page, "How sure the model is")
    expect(page.get_by_text("It is the entropy")).to_be_visible()
    expect(page.get_by_role("main")).not_to_contain_text(re.compile(r"\d\.\d\d%"))
    check_page(page)


def test_an_earlier_result_opens_with_its_photo(page_as, api, image_ending):
    client, page = api(), page_as()
    case = new_case(client, {"findings": {"ulceration": True}}, image_ending("suspicious"))
    client.post(f"/api/v1/cases/{case['id']}/retake", files={"image": blank_picture()}).raise_for_status()
    page.goto(f"/cases/{case['id']}")
    press(page, "Open")
    earlier = page.get_by_role("dialog")
    for words in ("not the case's result", "Cancer risk98%", "Ulceration", "Differential"):
        expect(earlier).to_contain_text(words)
    expect(earlier.get_by_alt_text("The photo")).to_have_attribute("src", re.compile(case["image_id"]))
    check_page(page)


@pytest.mark.parametrize("heat", [0.05, 1])
def test_a_blank_heat_map_says_that_it_is_blank(page_as, api, image_ending, monkeypatch, heat):
    grid = np.full((7, 7), heat, np.float32)
    monkeypatch.setattr(Assessor, "heat_map", lambda _, photo: (grid, photo.centre.box))
    case, page = new_case(api(), image=image_ending("likely_benign")), page_as()
    page.goto(f"/cases/{case['id']}")
    press(page, "Heat map")
    expect(page.get_by_alt_text("Heat map")).not_to_have_js_property("naturalWidth", 0)
    expect(page.get_by_text("This map is blank")).to_be_visible(visible=heat < 1)

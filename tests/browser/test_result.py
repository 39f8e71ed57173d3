"""The result must not mislead, and must be legible wherever it is listed."""

import pytest
from playwright.sync_api import expect

from tests.app.arranged import arranged_case
from tests.browser.steps import TABLET, check_page, press
from tests.samples import new_case, picture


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

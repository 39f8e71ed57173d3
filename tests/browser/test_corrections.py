"""Changing one's mind must leave nothing of the first choice behind."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.desk import in_days
from tests.browser.steps import check_page, choose_photo, press
from tests.samples import new_case


def test_changing_monitor_to_discharge_ends_the_recall(page_as, api, image_ending):
    client, page = api(), page_as()
    case, soon = new_case(client, image=image_ending("likely_benign")), in_days(3)
    client.post(f"/api/v1/cases/{case['id']}/plans", json={"action": "monitor", "recall_on": soon})
    page.goto(f"/cases/{case['id']}")
    press(page, "Change the plan")
    for action, recall in ("Discharge", ""), ("Biopsy", soon), ("Discharge", ""):
        page.get_by_label(action, exact=True).check()
        expect(page.get_by_label("Recall date")).to_have_value(recall)
    press(page, "Record and sign")
    expect(page.get_by_text("The plan is recorded.")).to_be_visible()
    assert client.get("/api/v1/worklists/recalls").json()["items"] == []


def test_a_move_with_nothing_changed_keeps_a_follow_up_with_its_lesion(page_as, api, image_ending):
    client, page = api(), page_as()
    first = new_case(client, {"patient": {"identifier": "A-1"}}, image_ending("suspicious"))
    visit = new_case(client, {"lesion": {"id": first["lesion"]["id"]}}, image_ending("likely_benign"))
    page.goto(f"/cases/{visit['id']}")
    press(page, "Wrong patient or lesion?")
    expect(page.get_by_label("Where it is now")).to_be_checked()
    with page.expect_navigation():
        press(page, "Move the case")
    expect(page.locator("#outcome")).to_have_text("Not cleared")
    assert client.get(f"/api/v1/cases/{visit['id']}").json() == visit


def test_choosing_a_follow_up_keeps_the_site_just_entered(page_as, api, image_ending):
    client, page = api(), page_as()
    first = new_case(client, {"patient": {"identifier": "A-1"}}, image_ending("likely_benign"))
    page.goto("/cases/new")
    choose_photo(page, image_ending("likely_benign", 1))
    page.get_by_label("Site").select_option("palm_sole")
    page.get_by_label("Patient identifier").fill("A-1")
    page.get_by_label("Follow-up.").check()
    press(page, "Assess")
    expect(page.locator("#outcome")).to_have_text("Uncertain")
    lesion = client.get(f"/api/v1/lesions/{first['lesion']['id']}").json()
    assert (lesion["site"], len(lesion["cases"])) == ("palm_sole", 2)


def test_changing_the_identifier_keeps_nothing_of_the_last_patient(page_as, api, image_ending):
    client, page = api(), page_as()
    adult = new_case(client, {"patient": {"identifier": "A-1", "age": 66}}, image_ending("likely_benign"))
    new_case(client, {"patient": {"identifier": "C-1", "age": 9}}, image_ending("likely_benign", 1))
    page.goto(f"/cases/new?patient_id={adult['patient']['id']}")
    expect(page.get_by_text("On record: 66 y")).to_be_visible()
    choose_photo(page, image_ending("likely_benign", 2))
    page.get_by_label("Patient identifier").fill("C-1")
    expect(page.get_by_text("On record: 9 y")).to_be_visible()
    press(page, "Assess")
    page.wait_for_url(re.compile(r"/cases/[0-9a-f-]{36}$"))
    case = client.get("/api/v1/cases").json()["items"][0]
    assert (case["patient"]["age"], case["entered"]["patient"]["age"]) == (9, None)
    assert case["standing"]["code"] == "uncertain"


def test_a_plan_opens_as_it_stands_but_its_details_are_no_reason_to_discharge(page_as, api, image_ending):
    client, page = api(), page_as()
    path = f"/cases/{new_case(client, image=image_ending('suspicious'))['id']}"
    client.post(f"/api/v1{path}/plans", json={"action": "excise", "note": "2 mm margin"})
    page.goto(path)
    press(page, "Change the plan")
    details = page.get_by_label("Details of the plan")
    expect(page.get_by_role("radio", name="Excise")).to_be_checked()
    expect(details).to_have_value("2 mm margin")
    page.get_by_role("radio", name="Discharge").check()
    press(page, "Record and sign")
    expect(page.locator(".field-error")).to_contain_text("Give your reason")
    page.get_by_role("radio", name="Excise").check()
    expect(details).to_have_value("2 mm margin")

    client.post(f"/api/v1{path}/histology", json={"diagnosis": "mel"})
    page.reload()
    press(page, "Change the plan")
    expect(page.get_by_text("The last plan was: excise. 2 mm margin")).to_be_visible()
    expect(page.get_by_role("dialog").get_by_role("radio", checked=True)).to_have_count(0)


@pytest.mark.parametrize(
    ("opens", "choice", "field", "sends", "kept_in"),
    [
        ("Record a plan", "Excise", "Details of the plan", "Record and sign", "plans"),
        ("Add yours", "I disagree", "Your reasons", "Record the impression", "impressions"),
    ],
)
def test_an_entry_refused_for_news_shows_the_news_and_keeps_its_text(
    page_as, api, image_ending, opens, choice, field, sends, kept_in
):
    client, page = api(), page_as()
    path = f"/cases/{new_case(client, image=image_ending('likely_benign'))['id']}"
    page.goto(path)
    press(page, opens)
    page.get_by_label(choice).check()
    page.get_by_label(field).fill("Allergic to lidocaine.")
    client.post(f"/api/v1{path}/retake", files={"image": image_ending("suspicious")})
    client.post(f"/api/v1{path}/histology", json={"diagnosis": "mel", "note": "Nodular."})
    press(page, sends)
    for words in ("It now reads: Histology: melanoma", "Model: suspicious", "Nodular."):
        expect(page.locator("[data-problems]")).to_contain_text(words)
    assert client.get(f"/api/v1{path}").json()[kept_in] == []
    check_page(page)
    with page.expect_navigation():
        press(page, sends)
    assert [each["note"] for each in client.get(f"/api/v1{path}").json()[kept_in]] == [
        "Allergic to lidocaine."
    ]

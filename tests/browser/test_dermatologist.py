"""A dermatologist's day."""

import io
import re
from datetime import UTC, datetime

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.steps import PHONE, check_page, choose_photo, finding, lose_cookies, press, unfold
from tests.samples import PASSWORD, REFERRED, blank_picture, new_case, picture


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def assess(page, button="Assess"):
    press(page, button)
    page.wait_for_url(re.compile(r"/cases/[0-9a-f-]{36}$"))


def test_two_lesions_a_plan_and_a_report(page_as, image_ending):
    page = page_as(timezone_id="Asia/Tokyo", permissions=["clipboard-read", "clipboard-write"])
    expect(page.get_by_text("Nothing needs you now")).to_be_visible()
    check_page(page)

    follow(page, "Assess a lesion")
    choose_photo(page, image_ending("suspicious"))
    unfold(page, "More")
    page.get_by_label("Context photo").set_input_files(
        {"name": "back.jpg", "mimeType": "image/jpeg", "buffer": picture(7)}
    )
    page.get_by_label("Patient identifier").fill("Müller-17")
    page.get_by_label("Issuer").fill("St Anne's")
    expect(page.get_by_text("A new patient")).to_be_visible()
    page.get_by_label("Age", exact=True).fill("67")
    page.get_by_label("Site").select_option(label="Trunk")
    page.get_by_label("Side").select_option(label="Left")
    assess(page)
    expect(page.locator("#outcome")).to_have_text("Suspicious")
    expect(page.get_by_alt_text("Context photo 1")).to_be_visible()
    press(page, "Heat map")
    expect(page.get_by_alt_text("Heat map")).not_to_have_js_property("naturalWidth", 0)
    expect(page.get_by_text("Cyan marks where")).to_be_visible()
    check_page(page)

    follow(page, "Another lesion")
    expect(page.get_by_label("Patient identifier")).to_have_value("Müller-17")
    expect(page.get_by_text("On record: 67 y")).to_be_visible()
    expect(page.get_by_label("Age", exact=True)).to_be_empty()
    choose_photo(page, image_ending("likely_benign"))
    page.get_by_label("Site").select_option(label="Upper extremity")
    assess(page)
    expect(page.locator("#outcome")).to_have_text("Likely benign")
    press(page, "Add yours")
    page.get_by_label("I disagree with the model's result").check()
    check_page(page)
    press(page, "Record the impression")
    expect(page.locator("#outcome")).to_have_text("Not cleared")
    follow(page, "Change findings")
    finding(page, "Pigment network", "Present").check()
    check_page(page)
    assess(page, "Assess again")
    expect(page.get_by_text("Model: likely benign")).to_be_visible()
    check_page(page)

    page.goto("/")
    unplanned = page.locator("#plans tbody tr")
    expect(unplanned).to_have_count(2)
    unplanned.filter(has_text="Trunk, left").get_by_role("link").click()
    press(page, "Record a plan")
    page.get_by_label("Monitor").check()
    press(page, "Record and sign")
    expect(page.locator(".field-error")).to_have_text("Monitoring needs a recall date.")
    page.get_by_label("Excise").check()
    press(page, "3 months")
    page.get_by_label("Details of the plan").fill("2 mm margin")
    check_page(page)
    lose_cookies(page, name=re.compile("login"))
    press(page, "Record and sign")
    page.get_by_label("Your email").fill(page.user.email)
    page.get_by_label("Your password").fill(PASSWORD)
    press(page, "Carry on")
    expect(page.get_by_text("Result outstanding")).to_be_visible()

    press(page, "Chart note")
    press(page, "Copy the note")
    note = page.evaluate("navigator.clipboard.readText()")
    assert re.search(r"Plan: Excise \(.* JST\)\. 2 mm margin", note)
    check_page(page)
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        follow(page, "Download PDF")
    assert "Müller-17" in PdfReader(download.value.path()).pages[0].extract_text()
    page.add_init_script("print = () => (window.printed = true)")
    follow(page, "Print")
    page.wait_for_function("() => window.printed")
    check_page(page)
    assert len(PdfReader(io.BytesIO(page.pdf())).pages) == 1

    page.goto("/")
    expect(unplanned).to_have_count(1)
    expect(page.locator("#biopsies")).to_contain_text("Plan: excise")


def test_answers_a_recall_and_its_follow_up(page_as, api, image_ending):
    clinic, expert = api(), api("reviewer")
    mole = {"patient": {"identifier": "AB-204", "age": 41}, "lesion": {"site": "trunk", "size_mm": 4}}
    recalled = new_case(clinic, mole, image_ending("likely_benign"))
    plan = {"action": "monitor", "recall_on": str(datetime.now(UTC).date())}
    clinic.post(f"/api/v1/cases/{recalled['id']}/plans", json=plan)
    answered = new_case(clinic, {"patient": {"identifier": "CD-9"}, **REFERRED}, image_ending("uncertain"))
    expert.post(f"/api/v1/cases/{answered['id']}/verdicts", json={"decision": "discharge"})
    missed = new_case(clinic, {"patient": {"identifier": "EF-3"}}, image_ending("likely_benign", 1))
    clinic.post(f"/api/v1/cases/{missed['id']}/histology", json={"diagnosis": "mel"})
    new_case(clinic, image=blank_picture())

    page = page_as()
    expect(page.locator(".worklist h2")).to_have_text(
        ["Cancers with no plan", "Answers from experts", "Retakes", "Recalls due"]
    )
    check_page(page)
    follow(page, "EF-3")
    expect(page.locator("#outcome")).to_have_text("Histology: melanoma")
    check_page(page)
    page.goto("/home")
    follow(page, "CD-9")
    press(page, "Mark as seen")
    expect(page.locator(".worklist")).to_have_count(3)

    page.get_by_role("link", name="New case").click()
    choose_photo(page, image_ending("likely_benign", 2))
    page.get_by_label("Patient identifier").fill("ab-204")
    page.get_by_label("Lesion 1: Trunk").check()
    expect(page.get_by_text("On record: 41 y")).to_be_visible()
    check_page(page)
    assess(page)
    expect(page.get_by_text("41 y", exact=True)).to_be_visible()
    follow(page, "Compare")
    first, second = page.locator("#panes .viewer").all()
    first.get_by_role("button", name="Zoom in").click()
    expect(second.locator(".viewer-stage")).to_have_attribute("style", re.compile(r"scale\(1\.[1-9]"))
    page.get_by_role("radiogroup", name="Second photo").get_by_role("radio").first.check()
    expect(second.locator("img")).to_have_attribute("src", re.compile(recalled["image_id"]))
    check_page(page)
    follow(page, "Follow-up")
    expect(page.get_by_text("Lesion 1: Trunk").first).to_be_visible()
    check_page(page)

    page.goto("/home")
    expect(page.locator("#recalls")).to_have_count(0)
    follow(page, "Entered by me")
    page.goto("/")
    expect(page.get_by_text("Nothing needs you now")).to_be_visible()

    page.get_by_role("link", name="Patients").click()
    page.get_by_label("Find a patient").press_sequentially("ab")
    expect(page.locator("#patients tbody tr")).to_have_count(1)
    check_page(page)
    follow(page, "AB-204")
    expect(page.get_by_text("2 cases")).to_be_visible()
    assert "AB-204" not in page.url + page.title()
    check_page(page)


def test_a_photo_under_the_wrong_patient_is_noticed_and_moved_on_a_phone(page_as, api):
    new_case(api(), {"patient": {"identifier": "A-1"}}, picture())
    page = page_as(viewport=PHONE, has_touch=True, is_mobile=True)
    warning = page.get_by_text("already filed under another patient")
    page.goto("/cases/new")
    page.get_by_label("Patient identifier").fill("A-2")
    choose_photo(page, picture())
    expect(warning).to_be_visible()
    page.get_by_label("Patient identifier").fill("A-1")
    expect(warning).to_have_count(0)
    page.get_by_label("Patient identifier").fill("A-2")
    expect(warning).to_be_visible()
    assess(page)
    expect(warning).to_be_visible()

    press(page, "Wrong patient or lesion?")
    page.get_by_label("Patient identifier").fill("A-1")
    expect(page.get_by_text("Known patient.")).to_be_visible()
    check_page(page)
    press(page, "Move the case")
    expect(page.get_by_role("heading", name="A-1")).to_be_visible()
    expect(warning).to_have_count(0)


def test_a_findings_form_takes_in_what_a_colleague_saved_meanwhile(page_as, api):
    client, page = api(), page_as()
    case = new_case(client, {"patient": {"age": 50}, "findings": {"vessels": True}})
    address = f"/api/v1/cases/{case['id']}"
    page.goto(f"/cases/{case['id']}/findings")
    page.get_by_label("Age", exact=True).fill("51")
    finding(page, "Pigment network", "Present").check()
    theirs = {
        "patient": {"age": 52, "fitzpatrick": 5},
        "lesion": {"site": "nail", "size_mm": 4.5},
        "findings": {"ulceration": True},
        "concern": {"bleeding": True},
    }
    client.post(f"{address}/assessments", json=theirs).raise_for_status()
    client.post(f"{address}/retake", files={"image": picture(1)}).raise_for_status()
    press(page, "Assess again")
    refusal = page.locator("[data-problems]")
    for words in ("Photo: replaced", "Age: 52, but the form keeps what you entered", "bleeds: ticked"):
        expect(refusal).to_contain_text(words)
    expect(page.locator("#findings summary")).to_contain_text("2 present")
    check_page(page)
    assess(page, "Assess again")
    saved = client.get(address).json()
    assert saved["findings"] == {"ulceration": True, "pigment_network": True}
    assert (saved["patient"]["age"], saved["patient"]["fitzpatrick"]) == (51, 5)
    assert (saved["lesion"]["site"], saved["concern"]["bleeding"]) == ("nail", True)

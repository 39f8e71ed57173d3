import re

import pytest
from playwright.sync_api import expect

from app.access.local.password_links import issue_first_admin_link
from tests.browser.steps import PHONE, check_page, choose_photo, finding, log_in, press
from tests.samples import PASSWORD, REFERRED, new_case


@pytest.mark.real_model
def test_from_a_new_installation_to_an_experts_verdict(clinic, open_page, page_as, lesion_photo):
    admin = open_page()
    admin.goto(issue_first_admin_link(clinic))
    check_page(admin)
    admin.get_by_label("Name").fill("Dr Okafor")
    admin.get_by_label("Email").fill("okafor@example.org")
    admin.get_by_label("Password", exact=True).fill(PASSWORD)
    admin.get_by_label("Password again").fill(PASSWORD)
    press(admin, "Create the admin")
    expect(admin.get_by_role("navigation", name="Main")).to_contain_text("Dr Okafor")
    check_page(admin)

    clinician = page_as("clinician")
    expect(clinician.get_by_role("link", name="Queue")).to_have_count(0)
    clinician.get_by_role("link", name="New case").click()
    choose_photo(clinician, lesion_photo)
    expect(clinician.locator("#photo-check .notice")).to_be_visible()
    clinician.get_by_label("Patient identifier").fill("MRN-4417")
    clinician.get_by_label("Age", exact=True).fill("67")
    clinician.get_by_label("Site").select_option(label="Head or neck")
    clinician.get_by_label("Size in mm").press_sequentially("6,5")
    finding(clinician, "Arborizing telangiectasia", "Present").check()
    press(clinician, "The rest are absent")
    expect(clinician.get_by_text("1 present, 15 absent, 0 not assessed")).to_be_visible()
    clinician.get_by_label("Refer to an expert whatever the result").check()
    check_page(clinician)
    press(clinician, "Assess")

    expect(clinician.get_by_text("Waiting for an expert.")).to_be_visible()
    expect(clinician.locator("#outcome")).not_to_have_text("Likely benign")
    expect(clinician.get_by_text("6.5 mm")).to_be_visible()
    expect(clinician.get_by_alt_text("The dermoscopic photo")).not_to_have_js_property("naturalWidth", 0)
    assert "4417" not in clinician.url + clinician.title()
    check_page(clinician)

    admin.reload()
    admin.get_by_role("link", name=re.compile(r"Queue\s*1")).click()
    expect(admin.get_by_role("heading", name="Queue")).to_be_visible()
    check_page(admin)
    admin.get_by_role("link", name="MRN-4417").click()
    expect(admin.get_by_text("Yours; lapses")).to_be_visible()
    check_page(admin)
    admin.get_by_label("Biopsy").check()
    admin.get_by_label("Note to the referrer").fill("Punch the upper edge.")
    press(admin, "Record the verdict")
    expect(admin.get_by_text("Nothing is waiting")).to_be_visible()

    clinician.goto("/cases")
    check_page(clinician)
    clinician.get_by_label("Patient identifier").fill("MRN-4417")
    press(clinician, "Find")
    expect(clinician.get_by_text("This patient's cases")).to_be_visible()
    assert "4417" not in clinician.url
    clinician.get_by_role("link", name="MRN-4417").click()
    expect(clinician.get_by_text("Punch the upper edge.")).to_be_visible()
    check_page(clinician)

    press(clinician, "Log out")
    expect(clinician.get_by_role("heading", name="Log in")).to_be_visible()
    check_page(clinician)
    clinician.go_back()
    expect(clinician.get_by_role("heading", name="Log in")).to_be_visible()


def test_a_link_to_a_case_leads_there_after_logging_in(open_page, make_user, api):
    case = new_case(api(), {"patient": {"identifier": "A-17"}})
    page = open_page()
    page.goto(f"/cases/{case['id']}")
    log_in(page, make_user())
    expect(page.get_by_role("heading", name="A-17")).to_be_visible()


def test_a_phone_reaches_the_queue_through_the_menu(page_as, api):
    new_case(api(), REFERRED)
    page = page_as("reviewer", viewport=PHONE, has_touch=True, is_mobile=True)
    press(page, "Menu")
    page.get_by_role("link", name="Queue").tap()
    page.get_by_role("link", name="Quick case").tap()
    expect(page.get_by_role("heading", name="Your verdict")).to_be_visible()


def test_error_pages(page_as):
    page = page_as("clinician")
    for path, text in [("/queue", "needs the reviewer role"), ("/nowhere", "nothing at this address")]:
        page.goto(path)
        expect(page.get_by_role("main")).to_contain_text(text)
        check_page(page)

"""An admin sets up a practice, its nurse refers, and an expert answers."""

from playwright.sync_api import expect

from tests.browser.steps import check_page, press
from tests.samples import new_case
from tests.scripted import picture_ending


def test_a_practice_refers_and_follows_the_answer(page_as, api):
    admin, nurse = page_as("admin"), page_as("clinician")
    admin.goto("/admin/users")
    press(admin, f"Manage {nurse.user.name}")
    dialog = admin.get_by_role("dialog")
    expect(dialog.get_by_label("Practice", exact=True)).to_be_hidden()
    dialog.get_by_role("radio", name="Referrer").check()
    dialog.get_by_label("Practice", exact=True).fill("Riverside")
    press(admin, "Save")
    expect(admin.get_by_role("cell", name="Referrer, Riverside", exact=True)).to_be_visible()

    admin.get_by_role("link", name="Referrals").click()
    admin.get_by_label("Sunday").uncheck()
    admin.get_by_label("Holidays").fill("Christmas")
    press(admin, "Save the rules")
    expect(admin.locator("main .form-problems").first).to_contain_text("valid date")
    admin.get_by_label("Holidays").fill("2030-12-25, 2030-12-26")
    press(admin, "Save the rules")
    expect(admin.get_by_label("Holidays")).to_have_value("2030-12-25 2030-12-26")
    expect(admin.get_by_label("Sunday")).not_to_be_checked()

    entered = {
        "patient": {"identifier": "R-1", "name": "Ada Okafor", "immunosuppressed": True},
        "lesion": {"label": "Left scapula", "duration": "months", "symptoms": ["itching"]},
    }
    case = new_case(api("referrer", practice="Riverside"), entered, picture_ending("suspicious"))
    nurse.goto(f"/cases/{case['id']}")
    expect(nurse.get_by_text("The case is with an expert.").first).to_be_visible()
    expect(nurse.get_by_role("link", name="Histology")).to_have_count(0)

    admin.reload()
    check_page(admin)
    admin.get_by_role("row", name="Riverside").get_by_role("link", name="1").click()
    expect(admin.get_by_role("row", name="R-1")).to_contain_text("Immunosuppressed")
    admin.get_by_role("row", name="R-1").get_by_role("link").click()
    expect(admin.get_by_role("heading", level=1)).to_contain_text("Lesion 1: Left scapula")
    for told in ("Ada Okafor", "Immunosuppressed", "Months", "Itching", "Riverside"):
        expect(admin.locator("main")).to_contain_text(told)
    admin.wait_for_load_state()
    admin.keyboard.type("6\n")
    expect(admin.get_by_text("Nothing is waiting")).to_be_visible()

    nurse.reload()
    press(nurse, "Record a plan")
    expect(nurse.get_by_role("dialog").get_by_role("radio")).to_have_count(2)
    press(nurse, "Record and sign")
    expect(nurse.get_by_text("Follow the plan: excise.")).to_be_visible()

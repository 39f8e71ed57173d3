"""Adding a patient, correcting the record beside a colleague, and a merge that is undone."""

from playwright.sync_api import expect

from tests.browser.steps import check_page, press
from tests.samples import new_case


def test_a_record_is_added_found_and_corrected(page_as):
    page, colleague = page_as("clinician"), page_as("clinician")
    page.goto("/patients")
    press(page, "New patient")
    page.get_by_label("Identifier", exact=True).fill("A-17")
    page.get_by_label("Name").fill("Zoë O'Neill")
    page.get_by_label("Birth date").fill("1960-04-03")
    page.get_by_role("radiogroup", name="Immunosuppressed").get_by_label("Yes").check()
    check_page(page)
    press(page, "Add the patient")
    expect(page.get_by_role("group", name="Patient", exact=True)).to_contain_text("Immunosuppressed")

    colleague.goto("/patients")
    colleague.get_by_label("Find a patient").fill("oneill 1960-04-03")
    expect(colleague.get_by_role("heading", name="Matches")).to_be_visible()
    colleague.get_by_role("link", name="Zoë O'Neill").click()
    for each in (page, colleague):
        each.get_by_role("link", name="Edit record").click()
    colleague.get_by_role("radiogroup", name="Agrees to photography").get_by_label("No", exact=True).check()
    press(colleague, "Save")
    expect(colleague.get_by_text("No photography")).to_be_visible()
    page.get_by_label("Name").fill("Zoë Jansen")
    press(page, "Save")
    expect(page.get_by_text("This record has changed since you opened it")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_value("Zoë Jansen")
    check_page(page)


def test_a_suggested_merge_is_made_and_undone(api, page_as):
    kept, _ = (
        new_case(api(), {"patient": {"identifier": identifier, "name": name, "birth_date": "1960-04-03"}})
        for identifier, name in (("A-17", "Jane Smith"), ("B-2", "Janet Smith"))
    )
    page = page_as("clinician")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/patients/{kept['patient']['id']}")
    check_page(page)
    page.get_by_role("link", name="Compare the two").click()
    expect(page.get_by_text("The name differs.")).to_be_visible()
    check_page(page)
    press(page, "Merge the records")
    expect(page.locator(".lesion")).to_have_count(2)
    page.get_by_role("link", name="Edit record").click()
    press(page, "Undo the merge")
    expect(page.get_by_role("heading", name="Janet Smith")).to_be_visible()
    page.get_by_role("link", name="Edit record").click()
    page.get_by_label("Find the duplicate").press_sequentially("a-1")
    expect(page.locator("#duplicates")).to_contain_text("Jane Smith")

from playwright.sync_api import expect

from tests.app.arranged import arranged_case
from tests.browser.steps import check_page, press


def choose_table(page, text):
    file = {"name": "results.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("CSV or Excel file").set_input_files(file)


def test_one_result_is_recorded_amended_and_withdrawn(page_as, clinic):
    page = page_as("clinician")
    arranged_case(clinic, page.user, "suspicious", patient="P-1")
    page.goto("/histology")
    page.get_by_label("Patient identifier").fill("P-1")
    press(page, "Find")
    page.get_by_role("link", name="P-1").click()
    for opens, diagnosis, saves in (
        ("Add result", "Nevus", "Record"),
        ("Amend result", "Other malignant", "Amend"),
    ):
        press(page, opens)
        page.get_by_role("dialog").get_by_label("Diagnosis").select_option(label=diagnosis)
        press(page, f"{saves} the result")
        expect(page.locator(".care")).to_contain_text(diagnosis)
        page.wait_for_load_state()
    press(page, "Amend result")
    check_page(page)
    page.on("dialog", lambda question: question.accept())
    press(page, "Withdraw: it belongs to another case")
    expect(page.get_by_role("button", name="Add result")).to_be_visible()


def test_from_a_file_of_results_to_the_dashboard(page_as, clinic):
    page = page_as("admin")
    page.goto("/admin/dashboard")
    expect(page.get_by_text("No cases in this period")).to_be_visible()
    check_page(page)
    for patient, outcome in (("P-1", "likely_benign"), ("P-2", "uncertain")):
        arranged_case(clinic, page.user, outcome, patient=patient, site="trunk")

    page.get_by_role("link", name="Histology").click()
    check_page(page)
    choose_table(page, "patient_id,site,diagnosis\nP-1,back,melanoma\nP-2,back,BCC?")
    expect(page.get_by_role("row", name="Row 3")).to_contain_text("Needs a person")
    choose_table(page, "patient_id,site,diagnosis\nP-1,back,melanoma\nP-2,back,BCC")
    expect(page.get_by_text("would record 2 results")).to_be_visible()
    press(page, "Import")
    expect(page.get_by_text("Recorded 2 results.")).to_be_visible()
    expect(page.get_by_role("listitem")).to_have_text("P-1, row 2")
    check_page(page)

    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_text("1 of 2 cancers were never shown as likely benign")).to_be_visible()
    expect(page.get_by_role("link", name="P-1")).to_be_visible()
    page.get_by_label("Percent of new likely-benign cases").fill("2,5")
    press(page, "Save")
    expect(page.get_by_text("The share for a second read is saved.")).to_be_visible()
    expect(page.get_by_label("Percent of new likely-benign cases")).to_have_value("2.5")
    check_page(page)
    page.get_by_role("link", name="Cancers shown as likely benign").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Cancers shown as likely benign")
    check_page(page)

"""An admin tunes the thresholds, changes the model, exports, looks into the audit trail and erases."""

import zipfile
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.app.features.models.arranging import confirmed_case, other_bundle
from tests.browser.steps import check_page, press
from tests.samples import new_case

CANCER_RISK = "Likely benign: cancer risk below"


def test_thresholds_are_previewed_confirmed_and_reverted(clinic, api, page_as):
    confirmed_case(clinic, api(), "mel", cancer_risk=0.2, melanoma_risk=0.15, entropy=0.1)
    own = clinic.model.current().thresholds
    page = page_as("admin")
    page.get_by_role("link", name="Model", exact=True).click()
    check_page(page)

    cancer_risk = page.get_by_label(CANCER_RISK, exact=True)
    cancer_risk.fill("much")
    expect(page.get_by_text("These values cannot be previewed")).to_be_visible()
    page.get_by_label("Suspicious: cancer risk from", exact=True).fill("0.8")
    cancer_risk.fill("0,3")
    page.get_by_label("Slider: Likely benign: melanoma").press("End")
    missed = page.get_by_role("table", name="The clinic's cases").get_by_role("row", name="Melanomas missed")
    expect(missed.get_by_role("cell").last).to_contain_text("1 100.0%")

    press(page, "Save thresholds")
    expect(page.locator("main .form-problems")).to_contain_text("Confirm that you accept this")
    assert clinic.model.current().thresholds == own
    check_page(page)
    page.get_by_label("I accept").check()
    page.get_by_label("Reason for the change").fill("Short of reviewers")
    press(page, "Save thresholds")
    expect(page.get_by_role("table", name="Changes of thresholds")).to_contain_text("Short of reviewers")
    assert clinic.model.current().thresholds.benign_cancer_risk == 0.3

    page.get_by_role("link", name="Fill in the bundle's own").click()
    expect(cancer_risk).to_have_value(str(own.benign_cancer_risk))
    press(page, "Save thresholds")
    page.get_by_role("link", name="Fill in change 1").click()
    expect(cancer_risk).to_have_value("0.3")
    assert clinic.model.current().thresholds == own
    check_page(page)


def test_training_data_goes_out_and_a_bundle_comes_in(clinic, api, page_as, tmp_path):
    confirmed_case(clinic, api(), "bcc")
    shipped, other = clinic.model.current().assessor.bundle.version, other_bundle(tmp_path / "other")
    page = page_as("admin")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/admin/model/training-data")
    expect(page.get_by_text("Nothing to export yet")).to_be_visible()
    page.get_by_label("Clinic-wide basis").fill("Ethics approval 12")
    press(page, "Record the basis")
    expect(page.get_by_role("button", name="Withdraw the basis")).to_be_visible()
    check_page(page)
    with page.expect_download() as download:
        press(page, "Download")
    assert "labels.csv" in zipfile.ZipFile(download.value.path()).namelist()

    page.get_by_role("link", name="Bundles").click()
    page.get_by_label("Bundle files").set_input_files(other.folder / "manifest.json")
    press(page, "Install")
    expect(page.get_by_text("This bundle cannot be used")).to_be_visible()
    page.get_by_label("Bundle files").set_input_files(list(other.folder.iterdir()))
    press(page, "Install")
    for version in (other.version, shipped):
        press(page, f"Switch to {version}")
        expect(page.get_by_role("row").filter(has_text="In use")).to_contain_text(version)
        assert clinic.model.current().assessor.bundle.version == version
    check_page(page)


def test_the_trail_is_searched_and_outlives_an_erasure(api, page_as):
    clinician, zone = api(), "Pacific/Kiritimati"
    case = new_case(clinician, {"patient": {"identifier": "MRN-5"}})
    for _ in range(55):
        clinician.get(f"/api/v1/cases/{case['id']}")
    day = datetime.fromisoformat(case["created_at"]).astimezone(ZoneInfo(zone)).date()
    page = page_as("admin", timezone_id=zone)
    page.get_by_role("link", name="Audit trail").click()
    check_page(page)

    events = page.locator("#events")
    page.get_by_label("Patient identifier").fill("MRN-5")
    page.get_by_label("Last day").fill(str(day - timedelta(1)))
    press(page, "Search")
    expect(events).to_contain_text("No event matches")
    page.get_by_label("First day").fill(str(day))
    page.get_by_label("Last day").fill(str(datetime.now(ZoneInfo(zone)).date()))
    press(page, "Search")
    press(page, "Older")
    expect(events).to_contain_text("Case created")
    expect(events).not_to_contain_text("Key created")
    assert "MRN" not in page.url

    page.goto(f"/admin/erase/patients/{case['patient']['id']}")
    page.get_by_label("Type MRN-5 to confirm").fill("MRN-6")
    press(page, "Erase for good")
    expect(page.locator(".field-error")).to_contain_text("Nothing was erased")
    check_page(page)
    page.get_by_label("Type MRN-5 to confirm").fill("MRN-5")
    press(page, "Erase for good")
    expect(events).to_contain_text("Patient erased")
    assert clinician.get(f"/api/v1/cases/{case['id']}").status_code == 404


def test_a_clinician_reads_the_model_card(page_as):
    page = page_as("clinician")
    page.get_by_role("link", name="Model card").click()
    expect(page.locator("article table").first).to_be_visible()
    check_page(page)


def test_a_failed_preview_leaves_no_word_on_missed_cancers(page_as):
    page = page_as("admin")
    page.goto("/admin/model")
    expect(page.get_by_text("Misses no known cancer")).to_be_visible()
    page.route("**/admin/model/preview", lambda route: route.abort())
    page.get_by_label(CANCER_RISK, exact=True).fill("0.2")
    expect(page.get_by_text("These values have not been previewed.")).to_have_count(2)
    expect(page.get_by_text("Misses no known cancer")).to_have_count(0)


def test_going_back_to_the_trail_repeats_the_search_that_it_shows(api, page_as):
    new_case(api())
    page = page_as("admin", timezone_id="America/Lima")
    page.goto("/admin/audit")
    page.get_by_label("Did what").select_option("Case created")
    page.get_by_label("Last day").fill("2999-01-31")
    press(page, "Search")
    page.wait_for_url("**/admin/audit?action=*")
    page.goto("/admin/users")
    page.go_back()
    expect(page.get_by_label("Did what")).to_have_value("case.created")
    expect(page.get_by_label("Last day")).to_have_value("2999-01-31")
    expect(page.locator("#events tbody tr")).to_have_count(1)

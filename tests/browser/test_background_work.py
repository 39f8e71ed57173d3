import threading
from pathlib import Path

from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.app.features.batches.sending import zipped
from tests.browser.steps import check_page, press
from tests.receivers import eventually
from tests.samples import picture


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_an_admin_adds_a_webhook_and_redelivers(page_as, receiver):
    page, target = page_as("admin"), receiver(503)
    page.goto("/admin/webhooks")
    check_page(page)
    press(page, "Add a webhook")
    page.get_by_label("Address").fill("ftp://ehr.test/")
    press(page, "Add the webhook")
    expect(page.locator(".field-error")).to_contain_text("http")
    check_page(page)
    page.get_by_label("Address").fill(target.url)
    press(page, "Add the webhook")
    secret = page.locator("#secret").inner_text()
    check_page(page)
    page.get_by_role("link", name="Done").click()

    press(page, "Send a test event")
    expect(page.locator("summary").filter(has_text="Answered 503.")).to_be_visible()
    check_page(page)
    target.status = 204
    press(page, "Send again")
    expect(page.locator("summary").filter(has_text="Answered 204.")).to_be_visible()
    headers, body = eventually(lambda: target.requests)[-1]
    assert Webhook(secret).verify(body, headers)["type"] == "webhook.test"

    press(page, "Settings")
    page.get_by_label("Paused").check()
    check_page(page)
    press(page, "Save")
    expect(page.get_by_text("when you resume it")).to_be_visible()
    page.goto("/admin/webhooks")
    check_page(page)


def test_a_clinician_sends_a_batch_and_downloads_its_results(page_as, clinic, monkeypatch):
    held = threading.Event()
    monkeypatch.setattr(clinic.gate, "wait_until_idle", lambda **_: held.wait(120))
    page = page_as()
    page.goto("/batches")
    check_page(page)
    archive = zipped({"<b>one.jpg": picture(1), "two.jpg": picture(2)})
    page.get_by_label("Images, or").set_input_files([file("set.zip", archive), file("notes.jpg", b"words")])
    table = b"photo,ours,age\ntwo,A-17,60\nthree,A-18,41"
    page.get_by_label("Table (optional)").set_input_files(file("table.csv", table))
    expect(page.get_by_text("No row can be read yet")).to_be_visible()
    page.get_by_label("photo", exact=True).select_option("image_id")
    expect(page.get_by_role("row", name="two.jpg")).to_contain_text("Quick case")
    expect(page.get_by_text("no patient column")).to_be_visible()
    check_page(page)
    page.get_by_label("ours").select_option("patient_identifier")
    expect(page.get_by_role("row", name="two.jpg")).to_contain_text("A-17")
    press(page, "Start the batch")
    expect(page.get_by_text("0 of 3 files assessed")).to_be_visible()
    check_page(page)

    held.set()
    expect(page.get_by_role("link", name="<b>one.jpg")).to_be_visible()
    expect(page.get_by_text("2 of 3 files assessed")).to_be_visible()
    expect(page.get_by_role("row", name="two.jpg")).to_contain_text("A-17")
    expect(page.get_by_text("no row for 2 files")).to_be_visible()
    check_page(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download results").click()
    assert len(Path(download.value.path()).read_text("utf-8-sig").splitlines()) == 4
    page.get_by_role("link", name="Rows with no image").click()
    expect(page.get_by_role("row", name="three")).to_contain_text("Row 3")
    page.goto("/batches")
    check_page(page)

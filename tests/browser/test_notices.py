from playwright.sync_api import expect

from tests.browser.steps import check_page, press
from tests.receivers import eventually
from tests.samples import new_case
from tests.scripted import picture_ending

FIELDS = {
    "Host": "host",
    "Port": "port",
    "User name": "username",
    "Password": "password",
    "Sender's address": "sender",
    "Certificate authority": "certificate",
}


def test_an_admin_sets_up_email_and_follows_a_notice(api, page_as, mail_server):
    inbox, page = mail_server(), page_as("admin")
    page.goto("/admin/email")
    for label, name in FIELDS.items():
        page.locator("main").get_by_label(label, exact=True).fill(str(inbox.settings[name]))
    press(page, "Save")
    press(page, "Send me a test")
    expect(page.get_by_text("The server accepted the test")).to_be_visible()
    case = new_case(api(), {"concern": {"suspects_malignancy": True}}, picture_ending("uncertain"))
    eventually(lambda: any(case["id"] in message.get_content() for message in inbox.messages))
    page.reload()
    check_page(page)
    page.goto("/notices")
    check_page(page)
    page.locator(".row", has_text="An urgent case is waiting").get_by_role("button", name="Open").click()
    page.wait_for_url(f"**/queue/{case['id']}")

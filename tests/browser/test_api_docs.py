from playwright.sync_api import expect

from tests.samples import picture


def test_a_case_can_be_sent_from_the_reference_with_a_key(open_page, api):
    client, page = api(), open_page()
    page.goto("/api/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.get_by_label("auth-bearer-value").fill(client.headers["Authorization"].removeprefix("Bearer "))
    page.get_by_role("button", name="Apply credentials").first.click()
    page.get_by_role("button", name="Close", exact=True).first.click()
    call = page.locator("#operations-Cases-create_case")
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Try it out").click()
    photo = {"name": "lesion.jpg", "mimeType": "image/jpeg", "buffer": picture()}
    call.locator("input[type=file]").first.set_input_files(photo)
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table tbody .response-col_status")).to_contain_text("201")
    assert client.get("/api/v1/cases").json()["items"][0]["external_id"] == "order-4711"


def test_a_login_is_enough_to_try_a_call(page_as):
    page = page_as()
    page.goto("/api/docs")
    call = page.locator("#operations-Cases-search_cases")
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Try it out").click()
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table tbody .response-col_status")).to_contain_text("200")

"""Every way of giving a photo, and every failure in the middle of the form."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from app.http.cookies import LOGIN_COOKIE
from tests.browser.steps import check_page, choose_photo, finding, press
from tests.samples import PASSWORD, blank_picture, encoded, picture

SEND_FILE = """([type, bytes, text]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], `${type}.jpg`));
    if (text) data.setData("text/plain", text);
    const options = {dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true};
    document.activeElement.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""


@pytest.fixture
def page(page_as):
    """The form, filled in."""
    page = page_as("clinician")
    page.goto("/cases/new")
    choose_photo(page, picture())
    expect(page.locator("#photo-check .notice")).to_be_visible()
    page.get_by_label("Patient identifier").fill("A-17")
    finding(page, "Ulceration", "Present").check()
    finding(page, "Vessels", "Absent").check()
    return page


@pytest.fixture
def stored(api):
    client = api()
    return lambda: client.get("/api/v1/cases").json()["items"]


def expect_one_whole_case(page, stored, image=None):
    expect(page.locator("#outcome")).to_be_visible()
    (case,) = stored()
    assert case["patient"]["identifier"] == "A-17"
    assert case["findings"] == {"ulceration": True, "vessels": False}
    assert case["images"][0]["size_bytes"] == len(image or picture())


def log_in_again(page, user):
    page.get_by_label("Your email").fill(user.email)
    page.get_by_label("Your password").fill(PASSWORD)
    press(page, "Carry on")


@pytest.mark.parametrize("way", ["drop", "paste"])
def test_a_photo_can_be_dropped_or_pasted(page, stored, way):
    other = picture(1, (400, 300))
    page.evaluate(SEND_FILE, [way, list(other), ""])
    expect(page.get_by_alt_text("The chosen photo")).to_have_js_property("naturalWidth", 400)
    press(page, "Assess")
    expect_one_whole_case(page, stored, other)


def test_pasting_a_cell_scanning_a_barcode_or_cancelling_the_picker_changes_nothing(page, stored):
    page.get_by_label("Patient identifier").press("Enter")
    page.evaluate(SEND_FILE, ["paste", list(blank_picture()), "A-17"])
    page.locator("#image").set_input_files([])
    assert stored() == []
    press(page, "Assess")
    expect_one_whole_case(page, stored)


def test_a_format_that_browsers_cannot_draw_is_still_previewed(page):
    choose_photo(page, encoded(Image.open(io.BytesIO(picture(size=(500, 400)))), "TIFF"), "lesion.tif")
    preview = page.get_by_alt_text("The chosen photo")
    expect(preview).to_have_js_property("naturalWidth", 500)
    expect(preview).to_be_visible()


def test_a_poor_photo_is_reported_at_once_and_can_be_retaken_later(page, stored):
    choose_photo(page, blank_picture())
    expect(page.get_by_text("Retake this photo if you can")).to_be_visible()
    press(page, "Assess")
    expect(page.locator("#outcome")).to_have_text("Retake")
    expect(page.get_by_role("heading", name="Differential")).to_have_count(0)
    press(page, "Retake")
    check_page(page)
    page.get_by_label("New photo").set_input_files({"name": "b.jpg", "mimeType": "", "buffer": picture()})
    with page.expect_navigation():
        press(page, "Assess the new photo")
    assert len(stored()[0]["images"]) == 2


def test_a_file_that_is_no_image_loses_nothing(page, stored):
    choose_photo(page, picture()[:2000])
    expect(page.get_by_text("This file cannot be used")).to_be_visible()
    press(page, "Assess")
    expect(page.locator("#new-case .form-problems")).to_contain_text("Photo:")
    choose_photo(page, picture())
    press(page, "Assess")
    expect_one_whole_case(page, stored)


def test_a_wrong_value_is_marked_and_loses_nothing(page, stored):
    age = page.get_by_label("Age", exact=True)
    age.fill("sixty")
    press(page, "Assess")
    expect(age).to_have_accessible_error_message("Enter a whole number.")
    expect(page.locator("#new-case .form-problems")).to_be_focused()
    check_page(page)
    age.fill("60")
    expect(page.locator(".field-error")).to_have_count(0)
    press(page, "Assess")
    expect_one_whole_case(page, stored)


@pytest.mark.parametrize("lost", [{"name": LOGIN_COOKIE}, {}], ids=["login", "every cookie"])
def test_an_expired_login_loses_nothing(page, stored, lost):
    page.context.clear_cookies(**lost)
    press(page, "Assess")
    expect(page.get_by_role("dialog")).to_contain_text("Your login has expired")
    check_page(page)
    log_in_again(page, page.user)
    expect_one_whole_case(page, stored)


def test_someone_else_cannot_send_an_abandoned_form(page, stored, make_user):
    page.context.clear_cookies(name=LOGIN_COOKIE)
    press(page, "Assess")
    other = make_user(name="Dr Other")
    log_in_again(page, other)
    expect(page.get_by_role("navigation", name="Main")).to_contain_text("Dr Other")
    assert stored() == []


@pytest.mark.parametrize(
    "fail",
    [
        lambda route: route.abort(),
        lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"),
    ],
    ids=["no connection", "proxy error"],
)
def test_a_server_that_is_down_loses_nothing(page, stored, fail):
    page.route("**/cases/new", fail, times=1)
    press(page, "Assess")
    expect(page.get_by_text("The server did not answer.")).to_be_visible()
    press(page, "Assess")
    expect_one_whole_case(page, stored)


def test_sending_again_after_a_lost_answer_makes_one_case(page, stored):
    page.evaluate("""() => {
        const send = fetch;
        fetch = async (...request) => { fetch = send; await send(...request); throw new TypeError("lost"); };
    }""")
    press(page, "Assess")
    expect(page.get_by_text("The server did not answer.")).to_be_visible()
    assert len(stored()) == 1
    page.get_by_role("button", name="Assess", exact=True).dblclick()
    expect_one_whole_case(page, stored)

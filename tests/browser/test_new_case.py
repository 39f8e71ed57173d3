"""Every way of giving a photo, and every failure in the middle of the form."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from app.http.cookies import LOGIN_COOKIE
from tests.browser.steps import PHONE, check_page, choose_photo, finding, lose_cookies, press, unfold
from tests.samples import PASSWORD, blank_picture, encoded, new_case, picture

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
    choose_photo(page, blank_picture())
    expect(page.get_by_role("dialog")).to_contain_text("Retake this photo if you can")
    check_page(page)
    choose_photo(page, picture())
    with page.expect_navigation():
        press(page, "Assess the new photo")
    assert len(stored()[0]["images"]) == 2


def test_a_retake_that_is_another_patients_photo_is_noticed_before_it_is_sent(page_as, api, image_ending):
    client, page, theirs = api(), page_as(), image_ending("likely_benign")
    new_case(client, {"patient": {"identifier": "A-1"}}, theirs)
    page.goto(f"/cases/{new_case(client, {'patient': {'identifier': 'A-2'}})['id']}")
    press(page, "Another view")
    expect(page.get_by_label("A further view")).to_be_checked()
    page.keyboard.press("Escape")
    press(page, "Retake")
    expect(page.get_by_label("A retake")).to_be_checked()
    choose_photo(page, theirs)
    expect(page.get_by_role("dialog")).to_contain_text("already filed under another patient")


@pytest.mark.parametrize(
    ("fail", "reason"),
    [
        (lambda route: route.abort(), "The server did not answer."),
        (lambda route: route.fulfill(status=503, body="<div data-problems><p>Busy.</p></div>"), "Busy."),
    ],
    ids=["no connection", "refused"],
)
def test_a_check_that_fails_says_so_until_it_is_tried_again(page, image_ending, fail, reason):
    page.route("**/cases/new/photo", fail, times=1)
    choose_photo(page, image_ending("likely_benign"))
    page.get_by_label("Patient identifier").fill("A-18")
    expect(page.get_by_text("A new patient")).to_be_visible()
    expect(page.locator("#photo-check p")).to_have_text(["The photo has not been checked", reason])
    press(page, "Check again")
    expect(page.locator("#photo-check")).to_contain_text("good enough to assess")


def test_the_form_is_short_on_a_phone_and_assess_is_always_in_reach(page_as):
    page = page_as(viewport=PHONE, has_touch=True, is_mobile=True)
    page.goto("/cases/new")
    assert page.evaluate("document.documentElement.scrollHeight") < 2.5 * PHONE["height"]
    expect(page.get_by_role("button", name="Assess", exact=True)).to_be_in_viewport(ratio=1)


def test_a_name_history_and_symptoms_reach_the_record_and_the_banner(page, stored):
    page.get_by_label("Name", exact=True).fill("Zoë O'Neill")
    page.get_by_label("Birth date").fill("1960-03-04")
    page.get_by_label("Label", exact=True).fill("Left scapula")
    unfold(page, "History and consent")
    page.get_by_label("Present for").select_option("months")
    page.get_by_label("Itching").check()
    page.get_by_role("radiogroup", name="Immunosuppressed").get_by_label("Yes").check()
    check_page(page)
    press(page, "Assess")
    expect_one_whole_case(page, stored)
    banner = page.get_by_role("group", name="Patient", exact=True)
    for words in ("Zoë O'Neill", "A-17", "1960", "Immunosuppressed", "Lesion 1: Left scapula"):
        expect(banner).to_contain_text(words)
    (case,) = stored()
    assert (case["lesion"]["duration"], case["lesion"]["symptoms"]) == ("months", ["itching"])
    assert "Neill" not in page.url + page.title()


def test_a_contradiction_stops_with_both_values_and_loses_nothing(page, api, stored):
    man = {"identifier": "A-17", "name": "Tom Berg", "birth_date": "1942-05-06", "sex": "male"}
    api().post("/api/v1/patients", json=man).raise_for_status()
    refusal, confirmation = page.locator("[data-problems]"), page.get_by_label("It is the right patient")
    page.get_by_label("Birth date").fill("1995-07-08")
    press(page, "Assess")
    expect(refusal).to_contain_text("is 8 Jul 1995, but the record has 6 May 1942")
    expect(confirmation).to_have_count(0)

    page.get_by_label("Birth date").fill("")
    page.get_by_label("Sex").select_option("female")
    press(page, "Assess")
    expect(refusal).to_contain_text("is female, but the record has male")
    confirmation.check()
    page.get_by_label("Age", exact=True).fill("31")
    press(page, "Assess")
    expect(refusal).to_contain_text("The age entered is 31")
    assert stored() == []
    check_page(page)
    confirmation.check()
    press(page, "Assess")
    expect_one_whole_case(page, stored)
    expect(page.get_by_text("Check that this is the right patient")).to_be_visible()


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
    lose_cookies(page, **lost)
    press(page, "Assess")
    expect(page.get_by_role("dialog")).to_contain_text("Your login has expired")
    check_page(page)
    log_in_again(page, page.user)
    expect_one_whole_case(page, stored)


def test_someone_else_cannot_send_an_abandoned_form(page, stored, make_user):
    lose_cookies(page, name=LOGIN_COOKIE)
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

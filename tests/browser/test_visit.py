"""A skin check on the visit's screen."""

import re
from base64 import b64encode

import pytest
from playwright.sync_api import expect

from app.chart.body_map.sheets import SHEETS
from tests.app.visiting import Visiting
from tests.browser.firefox import FIREFOX, firefox_in
from tests.browser.steps import PHONE, check_page, press
from tests.samples import PASSWORD
from tests.scripted import picture_ending

MOST_CLICKS = 25
# The outcome of each photo, where it is pinned, and the label that this gives.
LESIONS = [
    ("likely_benign", "front", 120, 90, "Left upper chest"),
    ("suspicious", "back", 120, 105, "Right scapula"),
    ("likely_benign", "back", 85, 150, "Left mid back"),
    ("uncertain", "front", 80, 340, "Right shin"),
    ("likely_benign", "back", 40, 185, "Back of the left forearm"),
    ("likely_benign", "front", 115, 160, "Left upper abdomen"),
    ("likely_benign", "back", 118, 350, "Right calf"),
    ("suspicious", "head", 130, 115, "Left cheek"),
]
COUNT_CLICKS = (
    "addEventListener('pointerdown', () => (sessionStorage.clicks = +(sessionStorage.clicks ?? 0) + 1))"
)
DROP_FILES = """(contents) => {
  const dataTransfer = new DataTransfer();
  for (const text of contents) dataTransfer.items.add(new File([Uint8Array.fromBase64(text)], "IMG.jpg"));
  document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def files(*outcomes):
    return [
        {"name": f"IMG_{number}.jpg", "mimeType": "image/jpeg", "buffer": picture_ending(outcome, number)}
        for number, outcome in enumerate(outcomes)
    ]


def click_map(page, view, x, y):
    expect(page.locator("body")).not_to_have_class(re.compile("placing"))
    sheet = page.locator(f"#sheet-{view}")
    scale = sheet.bounding_box()["width"] / SHEETS[view].width
    sheet.click(position={"x": x * scale, "y": y * scale})


def row(page, label):
    return page.locator(".visit-lesion", has=page.locator(".lesion-head", has_text=label))


@pytest.fixture
def clinician(api):
    client = api()
    client.post(
        "/api/v1/patients", json={"identifier": "A-17", "name": "Ada Byron", "birth_date": "1961-12-10"}
    )
    return client


def assert_signed(clinician):
    (listed,) = clinician.get("/api/v1/visits").json()["items"]
    visit = clinician.get(f"/api/v1/visits/{listed['id']}").json()
    assert (visit["status"], visit["note"]) == ("signed", "Full skin check.")
    plans = {case["lesion"]["label"]: case["plan"] and case["plan"]["action"] for case in visit["cases"]}
    assert plans == {label: "discharge" for *_, label in LESIONS} | {
        "Right scapula": "excise",
        "Left cheek": "biopsy",
        "Right shin": None,
    }


def test_eight_lesions_take_at_most_25_clicks(page_as, clinician):
    page = page_as()
    page.add_init_script(COUNT_CLICKS)
    page.goto("/home")
    page.get_by_role("link", name="New visit").click()
    page.get_by_label("Find the patient").fill("byron")
    page.get_by_role("button", name="Ada Byron").click()
    page.wait_for_url(re.compile("/visits/[0-9a-f]"))
    with page.expect_file_chooser() as chooser:
        press(page, "Choose photos")
    chooser.value.set_files(files(*(outcome for outcome, *_ in LESIONS)))
    expect(page.locator("#strip button")).to_have_count(len(LESIONS))
    for _, view, x, y, label in LESIONS:
        if view == "head":
            click_map(page, "front", 100, 30)
        click_map(page, view, x, y)
        expect(row(page, label)).to_be_visible()
    expect(page.locator(".lesion-head .lesion-number")).to_have_text(list("28413567"))
    for label, plan in ("Right scapula", "Excise"), ("Left cheek", "Biopsy"):
        row(page, label).get_by_role("button", name=plan, exact=True).click()
        expect(row(page, label).locator(".quick-plan .badge")).to_have_text(plan)
    press(page, "Discharge the 5 likely benign")
    expect(page.locator("#sign-row")).to_contain_text("Your signature covers")
    page.get_by_label("Note for the letter").fill("Full skin check.")
    press(page, "Sign the visit")
    expect(page.locator("#signed")).to_contain_text("Signed by")
    with page.expect_download() as letter:
        page.get_by_role("link", name="Letter", exact=True).click()
    assert letter.value.path().read_bytes().startswith(b"%PDF")
    assert len(LESIONS) < int(page.evaluate("sessionStorage.clicks")) <= MOST_CLICKS
    assert_signed(clinician)
    check_page(page)


@pytest.mark.skipif(not FIREFOX, reason="needs Firefox on the PATH")
def test_the_same_in_firefox(live_server, make_user, clinician, tmp_path):
    photos = {
        tmp_path / file["name"]: file["buffer"] for file in files(*(outcome for outcome, *_ in LESIONS))
    }
    for path, data in photos.items():
        path.write_bytes(data)
    with firefox_in(tmp_path / "profile") as page:
        page.goto(f"{live_server}/visits/new")
        page.type("[name=email]", make_user().email)
        page.type("[name=password]", PASSWORD)
        with page.loading_a_page():
            page.click("button", "Log in")
        page.type("[type=search]", "byron")
        with page.loading_a_page():
            page.click("button", "Ada Byron")
        page.choose_files("#files", photos)
        page.find(f"#strip button:nth-child({len(LESIONS)})")
        for _, view, x, y, label in LESIONS:
            if view == "head":
                page.click("#sheet-front", at=(0.5, 0.07))
            page.click(f"#sheet-{view}", at=(x / SHEETS[view].width, y / SHEETS[view].height))
            page.find("body:not(.placing) .lesion-head", label)
        for number, plan in (2, "Excise"), (8, "Biopsy"):
            page.click(f"[aria-label='Plan for lesion {number}'] button", plan)
            page.find(".quick-plan .badge", plan)
        page.click("button", "Discharge the 5 likely benign")
        page.find("#sign-row", "Your signature covers")
        page.type("#note", "Full skin check.")
        page.click("button", "Sign the visit")
        page.find("#signed", "Signed")
    assert page.faults == []
    assert_signed(clinician)


def test_an_unfinished_visit_survives_a_reload_and_mistakes_can_be_undone(page_as, clinician):
    page, visit = page_as(), Visiting(clinician)
    for outcome in ("likely_benign", "retake", "suspicious"):
        visit.drop(outcome)
    page.goto("/home")
    expect(page.locator("#visits")).to_contain_text("1 suspicious")
    page.locator("#visits").get_by_role("link", name="Ada Byron").click()
    page.wait_for_url(f"**/visits/{visit.id}")  # until then its script does not hear the keys

    page.locator("#sheet-front").focus()
    for key in ("Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(row(page, "Left lower chest")).to_contain_text("Likely benign")
    with page.expect_response(re.compile("/note$")):
        page.get_by_label("Note for the letter").fill("Allergic to lidocaine.")
    page.reload()
    expect(page.get_by_label("Note for the letter")).to_have_value("Allergic to lidocaine.")
    press(page, "Sign the visit")
    expect(page.locator("#sign")).to_contain_text("Place or remove every photo")

    page.once("dialog", lambda question: question.accept())
    press(page, "Remove")
    press(page, "Put it back")
    press(page, "Photo 2: suspicious")
    expect(page.locator("#tray .badge")).to_have_text("Suspicious")
    page.locator(".pin").click()
    press(page, "Another view")
    expect(row(page, "Left lower chest")).to_contain_text("Suspicious")
    page.locator(".pin").click()
    expect(page.get_by_text("The view that decides")).to_be_visible()
    check_page(page)
    page.locator(".lesion-photos li", has_text="decides").get_by_role("button").click()
    expect(row(page, "Left lower chest").locator(".badges")).to_contain_text("Likely benign")

    page.get_by_text("Label, size, symptoms and your concern").click()
    page.get_by_label("The lesion has changed").check()
    page.once("dialog", lambda question: question.dismiss())
    press(page, "Discharge the 1 likely benign")
    press(page, "Save the details")
    expect(row(page, "Left lower chest")).to_contain_text("With an expert")
    assert visit.read()["cases"][0]["plan"] is None

    press(page, "Move the pin")
    expect(page.locator("#prompt")).to_contain_text("Click the place of lesion 1")
    page.get_by_label("Or choose the place from a list").select_option("Right sole")
    press(page, "Place")
    expect(row(page, "Right sole")).to_be_visible()
    expect(page.locator("#sheet-feet .pin")).to_be_visible()


def test_a_signature_is_refused_once_after_a_change_in_another_window(page_as, clinician):
    page, visit = page_as(), Visiting(clinician)
    case = visit.lesion()
    visit.discharge()
    page.goto(f"/visits/{visit.id}")
    press(page, "Ask the history")
    page.get_by_role("radiogroup", name="Immunosuppressed").get_by_label("Yes").check()
    press(page, "Save")
    expect(page.locator(".patient-banner")).to_contain_text("Immunosuppressed")
    visit.plan(case, "biopsy")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(row(page, "Left scapula")).to_contain_text(re.compile("biopsy", re.IGNORECASE))
    with page.expect_response(re.compile("/screen")):
        press(page, "Sign the visit")
    expect(page.locator("#sign")).to_contain_text("has changed since you read it")
    expect(page.locator("#version")).to_have_value(visit.read()["version"])
    press(page, "Sign the visit")
    expect(page.locator("#signed")).to_contain_text("Signed by")


def test_a_follow_up_shows_its_baseline_and_waits_out_a_lost_connection(page_as, clinician):
    earlier = Visiting(clinician)
    earlier.lesion()
    earlier.sign(accept_gaps=True)
    page, visit = page_as(viewport=PHONE, has_touch=True), Visiting(clinician)
    page.goto(f"/visits/{visit.id}")
    page.locator(".pin.earlier").tap()
    expect(page.get_by_alt_text("The lesion's baseline photo")).to_be_visible()
    page.route("**/photos", lambda route: route.abort(), times=1)
    page.evaluate(DROP_FILES, [b64encode(each).decode() for each in (picture_ending("suspicious"), b"text")])
    expect(page.locator("#uploads")).to_contain_text("has not arrived yet")
    expect(page.locator("#uploads")).to_contain_text("was not added")
    press(page, "Dismiss")
    page.locator(".pin.earlier").tap()
    expect(row(page, "Left scapula")).to_contain_text("Follow-up")


@pytest.mark.settings(public_url="http://skin.example")
def test_photos_from_a_phone_appear_on_the_desktop(page_as, open_page, clinician):
    page, visit = page_as(), Visiting(clinician)
    page.goto(f"/visits/{visit.id}")
    press(page, "Use a phone")
    address = page.get_by_alt_text("QR code").get_attribute("data-url")
    phone = open_page(viewport=PHONE)
    phone.goto(address.removeprefix("http://skin.example"))
    expect(
        page.get_by_text(f"Phone connected to visit {phone.locator('#code:not(:empty)').inner_text()}")
    ).to_be_visible()
    expect(page.get_by_alt_text("QR code")).to_be_hidden()
    phone.locator("#files").set_input_files(files("suspicious"))
    expect(page.locator("#tray .badge")).to_have_text("Suspicious")
    expect(phone.locator("#uploads")).to_contain_text("Photo 1 arrived")
    assert "#" not in phone.url and not re.search("Byron|A-17|uspicious", phone.content())
    check_page(phone)
    press(page, "Disconnect")
    expect(phone.get_by_text("This code has ended")).to_be_visible()


def test_a_visit_opened_for_the_wrong_patient_is_moved_and_discarded(page_as, clinician):
    page = page_as()
    page.goto("/visits/new")
    check_page(page)
    page.get_by_label("Identifier", exact=True).fill("B-2")
    press(page, "Start the visit")
    page.get_by_role("link", name="Wrong patient?").click()
    page.get_by_label("Find the patient").fill("A-17")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Ada Byron").click()
    expect(page.get_by_text("The visit has been moved")).to_be_visible()
    page.goto("/visits")
    page.get_by_role("link", name="Ada Byron").click()
    press(page, "Discard the visit")
    expect(page.get_by_text("Nothing needs you now")).to_be_visible()


def test_a_server_that_no_phone_can_reach_says_so(page_as, clinician):
    page = page_as()
    page.goto(f"/visits/{Visiting(clinician).id}")
    press(page, "Use a phone")
    expect(page.get_by_role("dialog")).to_contain_text("A phone cannot reach this server")

import re

from playwright.sync_api import expect

from tests.app.arranged import REASON, arranged_case
from tests.browser.steps import check_page, lose_cookies, press
from tests.samples import PASSWORD, picture


def at_case(page, patient):
    expect(page.get_by_role("group", name="Patient", exact=True)).to_contain_text(patient)
    page.wait_for_load_state()


def verdict_of(client, case_id):
    return client.get(f"/api/v1/cases/{case_id}").json()["referral"]["verdict"]


def test_a_queue_is_cleared_by_keyboard(page_as, api, clinic):
    client = api("reviewer")
    earlier = arranged_case(clinic, client.actor, "uncertain", patient="P-1", days_ago=180)
    client.post(
        f"/api/v1/cases/{earlier}/verdicts", json={"decision": "monitor", "note": "Again in six months."}
    )
    first = arranged_case(clinic, client.actor, "uncertain", follows=earlier, days_ago=2)
    second, third = (
        arranged_case(clinic, client.actor, "uncertain", patient=name) for name in ("P-2", "P-3")
    )
    client.post(f"/api/v1/cases/{first}/impressions", json={"diagnosis": "mel", "note": "It has darkened."})
    page = page_as("reviewer")
    page.goto("/queue")
    expect(page.get_by_role("link", name=re.compile(r"Overdue\s*1"))).to_be_visible()
    check_page(page)

    page.keyboard.press("n")
    at_case(page, "P-1")
    expect(page.get_by_text("It has darkened.")).to_be_visible()
    expect(page.get_by_text("Again in six months.")).to_be_visible()
    expect(page.get_by_text("Yours; lapses")).to_be_visible()
    check_page(page)
    page.keyboard.press("h")
    expect(page.get_by_alt_text("Heat map")).not_to_have_js_property("naturalWidth", 0)
    page.keyboard.press("z")
    expect(page.locator(".viewer-stage")).to_have_attribute("style", re.compile(r"scale\(1\.\d"))
    page.keyboard.type("4tExcise 2 mm clear")
    page.keyboard.press("Control+Enter")

    at_case(page, "P-2")
    page.keyboard.press("n")
    at_case(page, "P-3")
    page.keyboard.type("1\n")
    expect(page.get_by_text("No other case is free.")).to_be_visible()
    assert (verdict_of(client, first)["decision"], verdict_of(client, first)["note"]) == (
        "biopsy",
        "Excise 2 mm clear",
    )
    assert (verdict_of(client, second), verdict_of(client, third)["decision"]) == (None, "discharge")


def test_answering_before_seeing_the_model(page_as, api, clinic):
    client, page = api(), page_as("reviewer")
    page.goto("/queue")
    press(page, "Answer before seeing the model")
    expect(page.get_by_text("You answer first.")).to_be_visible()
    case_id = arranged_case(clinic, client.actor, "uncertain", patient="P-1")
    page.reload()
    check_page(page)
    page.get_by_role("link", name="P-1").click()
    at_case(page, "P-1")
    expect(page.get_by_text(REASON.message)).to_have_count(0)
    check_page(page)
    page.keyboard.type("2\n")
    expect(page.get_by_text(REASON.message)).to_be_visible()
    verdict = verdict_of(client, case_id)
    assert (verdict["blind"], verdict["within_days"]) == (True, 91)
    check_page(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert verdict_of(client, case_id) == verdict


def test_a_half_written_verdict_survives_a_stray_key_the_sidebar_a_reload_and_an_expired_login(
    page_as, api, clinic
):
    client, page = api(), page_as("reviewer")
    case_id = arranged_case(clinic, client.actor, "uncertain")
    page.goto(f"/queue/{case_id}")
    page.keyboard.type("3tAsk about growth")
    page.keyboard.press("Escape")
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    page.keyboard.type("n")
    page.get_by_role("link", name="Patients").click()
    assert questions == ["Your verdict is not recorded. Leave it?"] * 2
    page.reload()
    lose_cookies(page)
    press(page, "Record the verdict")
    page.get_by_label("Your email").fill(page.user.email)
    page.get_by_label("Your password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert verdict_of(client, case_id)["note"] == "Ask about growth"


def test_the_rows_and_counts_follow_the_queue(page_as, api, clinic):
    page = page_as("reviewer")
    page.clock.install()
    page.goto("/queue")
    arranged_case(clinic, api().actor, "uncertain", patient="P-1")
    page.clock.fast_forward("00:31")
    expect(page.get_by_role("link", name="P-1")).to_be_visible()
    expect(page.get_by_role("link", name=re.compile(r"Urgent\s*1"))).to_be_visible()
    expect(page.get_by_role("link", name=re.compile(r"Queue\s*1"))).to_be_visible()
    arranged_case(clinic, api().actor, "uncertain", patient="P-2")
    page.clock.fast_forward("00:16")
    expect(page.get_by_role("link", name="P-2")).to_be_visible()


def test_arrows_move_the_photo_and_a_slip_is_named_and_undone(page_as, api, clinic):
    client, page = api(), page_as("reviewer")
    case_id = arranged_case(clinic, client.actor, "uncertain", patient="P-1", site="trunk", side="left")
    arranged_case(clinic, client.actor, "uncertain", patient="P-2")
    page.goto(f"/queue/{case_id}")
    page.keyboard.type("z")
    page.keyboard.type("tNarrow margin")
    for key in ("Escape", "4", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".viewer-stage")).to_have_attribute("style", re.compile(r"translate\(-\d"))
    page.keyboard.press("Enter")
    at_case(page, "P-2")
    expect(page.get_by_text(re.compile(r"You recorded biopsy for P-1.*Trunk, left", re.I))).to_be_visible()
    check_page(page)
    page.keyboard.press("u")
    at_case(page, "P-1")
    assert verdict_of(client, case_id) is None
    expect(page.get_by_label("Note to the referrer")).to_have_value("Narrow margin")
    expect(page.locator("[name=decision]:checked")).to_have_count(0)


def test_amending_a_colleagues_verdict_is_deliberate_and_starts_empty(page_as, api, clinic):
    colleague, page = api("reviewer"), page_as("reviewer")
    case_id = arranged_case(clinic, colleague.actor, "uncertain", patient="P-1")
    page.goto("/queue")
    colleague.post(f"/api/v1/cases/{case_id}/verdicts", json={"decision": "biopsy", "note": "Her note."})
    page.get_by_role("link", name="P-1").click()
    at_case(page, "P-1")
    page.keyboard.type("1\n")
    page.get_by_role("link", name="Amend their verdict").click()
    expect(page.get_by_label("Note to the referrer")).to_have_value("")
    expect(page.locator("[name=decision]:checked")).to_have_count(0)
    assert verdict_of(colleague, case_id)["decision"] == "biopsy"


def test_a_full_verdict_is_recorded_once_the_longer_question_is_read(page_as, api, clinic):
    client, page = api(), page_as("reviewer")
    case_id = arranged_case(clinic, client.actor, "uncertain")
    client.post(f"/api/v1/cases/{case_id}/context-images", files={"image": picture(2)}).raise_for_status()
    page.goto(f"/queue/{case_id}")
    assert page.locator(".viewer").nth(1).bounding_box()["width"] > 500
    press(page, "Save phrases that you often use")
    page.get_by_label("One phrase on each line").fill("Take a 2 mm margin.\nWarn of the scar.")
    press(page, "Save the phrases")
    press(page, "Take a 2 mm margin.")
    press(page, "Warn of the scar.")
    page.get_by_role("radio", name="Excise").check()
    page.get_by_label("Within").select_option("2 weeks")
    page.get_by_label("Your impression").select_option("Other malignant")
    page.get_by_label("Which diagnosis").fill("Merkel cell carcinoma")
    client.post(f"/api/v1/cases/{case_id}/referrals", json={"question": 'It "bleeds" now.'})
    press(page, "Record the verdict")
    expect(page.get_by_text('It "bleeds" now.')).to_be_visible()
    check_page(page)
    press(page, "Record the verdict")
    expect(page.get_by_text("You recorded excise within 2 weeks")).to_be_visible()
    verdict = verdict_of(client, case_id)
    assert verdict["impression"] == "Other malignant (Merkel cell carcinoma)"
    assert verdict["note"] == "Take a 2 mm margin. Warn of the scar."

import re

from tests.app.arranged import arranged_case
from tests.samples import REFERRED, new_case


def test_a_claimed_case_takes_no_other_verdict_until_released(api, browser_client):
    review = f"/queue/{new_case(api(), REFERRED)['id']}"
    holder, other = browser_client("reviewer"), browser_client("reviewer")
    holder.post(f"{review}/claim")
    assert "Record the verdict" not in other.get(review).text
    refusal = other.post(f"{review}/verdict", data={"decision": "discharge"})
    assert refusal.status_code == 409
    assert f"{holder.user.name} is reviewing" in refusal.text
    holder.post(f"{review}/release")
    assert other.get("/queue/count").text == "1"
    assert other.post(f"{review}/verdict", data={"decision": "discharge"}).status_code == 303
    assert other.get("/queue/count").text == ""


def test_the_referrer_sees_an_amended_verdict_in_place_of_the_models_advice(api, browser_client):
    case_id = new_case(api())["id"]
    clinician, reviewer = browser_client("clinician"), browser_client("reviewer")
    clinician.post(f"/cases/{case_id}/refer", data={"question": "Excise or watch?"})
    assert "Excise or watch?" in reviewer.get("/queue").text
    for decision in ("monitor", "biopsy"):
        form = reviewer.get(f"/queue/{case_id}").text
        hidden = dict(re.findall(r'name="(assessment_id|amends)" value="([^"]+)"', form))
        reviewer.post(f"/queue/{case_id}/verdict", data={"decision": decision, **hidden})
    page = clinician.get(f"/cases/{case_id}").text
    assert "Follow the expert&#39;s verdict: biopsy." in page
    assert "Amends the verdict “monitor”" in page


def test_a_run_of_cases_keeps_its_filter_and_does_not_return_to_one_skipped(browser_client, clinic):
    reviewer = browser_client("reviewer")
    first, second, third = (arranged_case(clinic, reviewer.user, "uncertain") for _ in range(3))
    arranged_case(clinic, reviewer.user, "likely_benign", second_read=True)

    def then(action, url, **form):
        path, _, query = url.partition("?")
        return reviewer.post(f"{path}/{action}?{query}", data=form).headers["Location"]

    at_first = then("next", "/queue?urgency=urgent")
    at_second = then("skip", at_first)
    at_third = then("verdict", at_second, decision="biopsy", then="next")
    assert [url.split("?")[0] for url in (at_first, at_second, at_third)] == [
        f"/queue/{case}" for case in (first, second, third)
    ]
    assert f'href="/queue/{second}?urgency=urgent' in reviewer.get(at_third).text
    assert then("verdict", at_third, decision="monitor", then="next") == f"/queue?previous={third}"
    assert first in reviewer.get("/queue?only=unclaimed").text


def test_a_verdict_does_not_answer_a_question_that_the_reviewer_has_not_seen(api, browser_client):
    case_id = new_case(api())["id"]
    clinician, reviewer = browser_client("clinician"), browser_client("reviewer")
    clinician.post(f"/cases/{case_id}/refer", data={})

    def open_form():
        page = reviewer.get(f"/queue/{case_id}").text
        return {"decision": "discharge", **dict(re.findall(r'name="(question_length)" value="(\d+)"', page))}

    stale = open_form()
    clinician.post(f"/cases/{case_id}/refer", data={"question": "It has begun\r\nto bleed. 🩸"})
    assert reviewer.post(f"/queue/{case_id}/verdict", data=stale).status_code == 409
    assert reviewer.post(f"/queue/{case_id}/verdict", data=open_form()).status_code == 303


def test_opening_a_case_claims_it_and_frees_the_last(browser_client, clinic):
    reviewer, other = browser_client("reviewer"), browser_client("reviewer")
    first, second = (arranged_case(clinic, reviewer.user, "uncertain") for _ in range(2))
    reviewer.get(f"/queue/{first}")
    assert f"{reviewer.user.name} is reviewing this case" in other.get(f"/queue/{first}").text
    reviewer.get(f"/queue/{second}")
    assert "Record the verdict" in other.get(f"/queue/{first}").text


def test_an_admin_who_skips_or_leaves_a_colleagues_case_does_not_release_it(browser_client, clinic):
    holder, admin = browser_client("reviewer"), browser_client("admin")
    review = f"/queue/{arranged_case(clinic, holder.user, 'uncertain')}"
    holder.get(review)
    for action in ("skip", "leave"):
        admin.post(f"{review}/{action}")
    assert "Release their claim" in admin.get(review).text


def test_a_verdict_that_comes_second_is_told_the_first(browser_client, clinic):
    quick, slow = browser_client("reviewer"), browser_client("reviewer")
    url = f"/queue/{arranged_case(clinic, quick.user, 'uncertain')}/verdict"
    quick.post(url, data={"decision": "biopsy", "note": "Irregular streaks."})
    refusal = slow.post(url, data={"decision": "discharge"})
    assert refusal.status_code == 409
    assert all(words in refusal.text for words in (quick.user.name, "biopsy", "Irregular streaks."))


def test_an_open_queue_is_sent_rows_only_when_they_have_changed(browser_client, clinic):
    reviewer = browser_client("reviewer")
    poll = re.search(r'hx-get="(/queue/rows[^"]+)"', reviewer.get("/queue").text)[1]
    assert reviewer.get(poll).status_code == 204
    assert arranged_case(clinic, reviewer.user, "uncertain") in reviewer.get(poll).text


def test_the_wrong_patient_warning_is_not_withheld(api, browser_client):
    reviewer = browser_client("reviewer")
    reviewer.put("/api/v1/queue/preferences", json={"blind": True})
    cases = [new_case(api(), REFERRED | {"patient": {"identifier": name}}) for name in ("P-1", "P-2")]
    assert "already filed under another patient" in reviewer.get(f"/queue/{cases[1]['id']}").text

import pytest

from tests.samples import REFERRED, all_pages, new_case, picture


@pytest.fixture
def reviewer(api):
    return api("reviewer")


@pytest.fixture
def url(reviewer):
    return f"/api/v1/cases/{new_case(reviewer, REFERRED)['id']}"


@pytest.mark.parametrize(("decision", "status"), [("biopsy", "reviewed"), ("new_photo", "needs_retake")])
def test_a_verdict_takes_the_case_out_of_the_queue(reviewer, url, decision, status):
    answered = reviewer.post(f"{url}/verdicts", json={"decision": decision, "diagnosis": "mel"}).json()
    assert answered == reviewer.get(url).json()
    assert (answered["status"], answered["referral"]["verdict"]["decision"]) == (status, decision)
    assert answered["referral"]["verdict"]["reviewer"]["id"] == str(reviewer.actor.id)
    assert all_pages(reviewer, "/api/v1/queue") == []
    assert reviewer.post(f"{url}/claim").json()["code"] == "not_in_queue"


def test_a_verdict_respects_another_reviewers_claim(api, reviewer, url):
    api("reviewer").post(f"{url}/claim")
    assert (
        reviewer.post(f"{url}/verdicts", json={"decision": "discharge"}).json()["code"] == "already_claimed"
    )


def test_a_correction_is_an_amendment_of_the_standing_verdict(reviewer, url):
    first = reviewer.post(f"{url}/verdicts", json={"decision": "discharge"}).json()["referral"]["verdict"]
    assert reviewer.post(f"{url}/verdicts", json={"decision": "biopsy"}).status_code == 409
    amendment = {"decision": "biopsy", "amends": first["id"]}
    referral = reviewer.post(f"{url}/verdicts", json=amendment).json()["referral"]
    assert referral["verdicts"] == [first, referral["verdict"]]
    assert referral["verdict"]["decision"] == "biopsy"
    assert reviewer.post(f"{url}/verdicts", json=amendment).json()["code"] == "stale_verdict"


def test_a_verdict_on_an_outdated_assessment_is_refused(reviewer, url):
    seen = reviewer.get(url).json()["assessment_id"]
    reviewer.post(f"{url}/retake", files={"image": picture(1)})
    verdict = {"decision": "discharge", "assessment_id": seen}
    assert reviewer.post(f"{url}/verdicts", json=verdict).json()["code"] == "case_changed"


def test_a_new_photo_that_an_expert_asked_for_goes_back_to_the_queue(reviewer):
    url = f"/api/v1/cases/{new_case(reviewer)['id']}"
    reviewer.post(f"{url}/referrals", json={})
    reviewer.post(f"{url}/verdicts", json={"decision": "new_photo"})
    case = reviewer.post(f"{url}/retake", files={"image": picture(1)}).json()
    assert (case["status"], case["referral"]["verdict"]) == ("awaiting_review", None)
    assert case["earlier_referrals"][0]["verdict"]["decision"] == "new_photo"


def test_amending_an_older_verdict_cannot_hide_a_newer_one(desk):
    case_id = desk.case("likely_benign")
    older = desk.verdict(case_id, "discharge")["referral"]["verdict"]["id"]
    desk.verdict(case_id, "biopsy")
    assert (
        desk.post(case_id, "verdicts", decision="discharge", amends=older).json()["code"] == "stale_verdict"
    )


def test_a_second_opinion_does_not_settle_a_call_for_biopsy(desk):
    case_id = desk.case("likely_benign")
    desk.verdict(case_id, "biopsy", diagnosis="mel")
    second = desk.verdict(case_id, "discharge")["referral"]["verdict"]["id"]
    case = desk.do(case_id, "seen", verdict_id=second)
    assert (case["standing"]["reassuring"], case["need"]) == (False, "plan")
    assert "earlier verdict feared cancer" in case["standing"]["advice"]

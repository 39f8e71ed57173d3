import pytest

from app.chart.review import verdicts
from tests.app.desk import in_days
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


@pytest.mark.parametrize(
    ("verdict", "advice", "code"),
    [
        ({"decision": "excise", "within_days": 14}, "excise within 2 weeks", "suspicious"),
        ({"decision": "treat"}, "treat", "not_cleared"),
        ({"decision": "treat", "diagnosis": "bkl", "within_days": 45}, "treat within 45 days", "not_cleared"),
        ({"decision": "monitor", "within_days": 91}, "monitor, and see again in 3 months", "not_cleared"),
        ({"decision": "discharge", "diagnosis": "other_malignant"}, "discharge", "suspicious"),
    ],
)
def test_advice_reaches_the_clinician_and_clears_nothing(desk, verdict, advice, code):
    case = desk.verdict(desk.case("uncertain"), **verdict)
    assert (case["standing"]["code"], case["need"]) == (code, "answer")
    assert f"Follow the expert's verdict: {advice}." in case["standing"]["advice"]


def test_an_answer_that_cannot_wait_is_urgent(desk):
    cases = [desk.verdict(desk.case("likely_benign"), "excise", within_days=days) for days in (14, 42)]
    assert [case["urgency"] for case in cases] == ["urgent", "routine"]


def test_the_interval_is_the_recall_until_a_plan_replaces_it(desk):
    case_id = desk.case("uncertain")
    desk.plan(case_id, "monitor", recall_on=in_days(365))
    assert desk.verdict(case_id, "monitor", within_days=5)["recall_on"] == in_days(5)
    assert desk.lists_holding(case_id) == ["answers", "recalls"]
    assert desk.plan(case_id, "monitor", recall_on=in_days(30))["recall_on"] == in_days(30)


def test_a_diagnosis_outside_the_models_classes_is_named(desk):
    case = desk.verdict(desk.case("uncertain"), "discharge", diagnosis="other_benign", diagnosis_name="Wart")
    assert case["standing"]["code"] == "likely_benign"
    assert "impression is other benign (Wart)." in case["standing"]["summary"]


@pytest.mark.parametrize(
    "wrong", [{"within_days": 14}, {"diagnosis": "no_residual"}, {"diagnosis_name": "Merkel cell carcinoma"}]
)
def test_what_does_not_fit_a_verdict_is_refused_by_name(reviewer, url, wrong):
    refusal = reviewer.post(f"{url}/verdicts", json={"decision": "discharge", **wrong})
    assert [error["field"] for error in refusal.json()["errors"]] == list(wrong)


def undo(client, case):
    return client.delete(f"/api/v1/cases/{case['id']}/verdicts/{case['referral']['verdict']['id']}").json()


def test_undoing_an_amendment_and_then_the_verdict_puts_the_case_back(reviewer, url):
    first = reviewer.post(f"{url}/verdicts", json={"decision": "biopsy"}).json()
    slip = {"decision": "discharge", "amends": first["referral"]["verdict"]["id"]}
    assert undo(reviewer, reviewer.post(f"{url}/verdicts", json=slip).json())["referral"] == first["referral"]
    undone = undo(reviewer, first)
    assert all_pages(reviewer, "/api/v1/queue") == [undone]
    assert undone["referral"]["claimed_by"]["id"] == str(reviewer.actor.id)
    assert undo(reviewer, first)["code"] == "stale_verdict"


def test_only_ones_own_fresh_verdict_that_nobody_has_acted_on_is_undone(desk, api, monkeypatch):
    planned, seen, old = (desk.verdict(desk.case("uncertain"), "discharge") for _ in range(3))
    desk.plan(planned["id"], "discharge")
    desk.do(seen["id"], "seen", verdict_id=seen["referral"]["verdict"]["id"])
    assert [undo(desk.client, case)["code"] for case in (planned, seen)] == ["too_late"] * 2
    assert undo(api("admin"), old)["code"] == "stale_verdict"
    monkeypatch.setattr(verdicts, "UNDO_MINUTES", 0)
    assert undo(desk.client, old)["code"] == "too_late"

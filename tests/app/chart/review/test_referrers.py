import pytest

from tests.app.desk import Desk, in_days
from tests.samples import all_pages, new_case
from tests.scripted import picture_ending


@pytest.fixture
def gp(api, clinic):
    return Desk(clinic, api("referrer", practice="Riverside"))


def send(sender, outcome, skip=0, **entered):
    return new_case(sender.client, entered, picture_ending(outcome, skip))


def may_plan(sender, case):
    return set(sender.read(case)["allowed_actions"]) - {"refer_onward"}


@pytest.mark.parametrize("outcome", ["suspicious", "uncertain", "retake"])
def test_what_is_not_likely_benign_goes_to_an_expert_and_cannot_be_discharged(gp, desk, outcome):
    case = send(gp, outcome)
    assert (case["status"], case["standing"]["code"]) == ("awaiting_review", outcome)
    assert "is with an expert" in case["standing"]["advice"]
    assert gp.lists_holding(case["id"]) == ["referrals"]
    for plan in ({"action": "discharge", "note": "Sure."}, {"action": "monitor", "recall_on": in_days(90)}):
        assert gp.post(case["id"], "plans", **plan).json()["code"] == "expert_decides"
    assert gp.post(case["id"], "histology", diagnosis="nv").status_code == 403
    gp.plan(case["id"], "refer_onward")
    [waiting] = all_pages(desk.client, "/api/v1/queue")
    assert (waiting["id"], waiting["practice"]["name"]) == (case["id"], "Riverside")


def test_a_likely_benign_case_is_theirs_until_they_fear_cancer(gp):
    case = send(gp, "likely_benign")
    assert (case["referral"], may_plan(gp, case)) == (None, {"discharge", "monitor"})
    assert gp.do(case["id"], "impressions", diagnosis="mel")["referral"]["urgency"] == "urgent"
    assert may_plan(gp, case) == set()


def test_a_better_photo_replaces_a_blurred_one_but_not_a_suspicious_one(gp):
    blurred, feared = send(gp, "retake"), send(gp, "suspicious")
    after = [gp.retake(case["id"], picture_ending("likely_benign")) for case in (blurred, feared)]
    assert [case["status"] for case in after] == ["assessed", "awaiting_review"]
    withdrawn = gp.client.delete(f"/api/v1/cases/{feared['id']}/images/{feared['image_id']}")
    assert withdrawn.json()["code"] == "expert_decides"


@pytest.mark.parametrize(
    ("verdict", "allowed"),
    [
        ({"decision": "discharge"}, {"discharge"}),
        ({"decision": "discharge", "diagnosis": "mel"}, set()),
        ({"decision": "excise"}, {"excise"}),
        ({"decision": "see_in_person"}, set()),
    ],
)
def test_they_follow_the_expert(gp, desk, verdict, allowed):
    case = send(gp, "suspicious")
    desk.do(case["id"], "verdicts", **verdict)
    assert (gp.lists_holding(case["id"]), may_plan(gp, case)) == (["answers"], allowed)


def test_they_keep_to_the_experts_interval_and_the_follow_up_goes_back(gp, desk):
    case = send(gp, "uncertain")
    desk.do(case["id"], "verdicts", decision="monitor", within_days=91)
    assert gp.post(case["id"], "plans", action="monitor", recall_on=in_days(92)).status_code == 403
    gp.plan(case["id"], "monitor", recall_on=in_days(91))
    assert send(gp, "likely_benign", lesion={"id": case["lesion"]["id"]})["status"] == "awaiting_review"


def test_a_discharge_overrules_neither_an_earlier_expert_nor_the_clinic(gp, desk):
    disputed, planned = send(gp, "suspicious"), send(gp, "suspicious")
    desk.do(disputed["id"], "verdicts", decision="biopsy")
    for case in (disputed, planned):
        desk.verdict(case["id"], "discharge")
    desk.plan(planned["id"], "monitor", recall_on=in_days(30))
    assert [may_plan(gp, case) for case in (disputed, planned)] == [set(), set()]


def test_colleagues_share_cases_which_stay_when_one_moves(api, browser_client, gp):
    admin, nurse = api("admin"), browser_client("referrer")

    def move(**change):
        admin.patch(f"/api/v1/users/{nurse.user.id}", json=change).raise_for_status()
        return {case["id"] for case in all_pages(nurse, "/api/v1/cases")}

    theirs = send(gp, "likely_benign")["id"]
    assert move(practice=" RIVERSIDE") == {theirs}
    hers = new_case(nurse)["id"]
    assert move(practice="Hilltop") == set()
    assert {case["id"] for case in all_pages(gp.client, "/api/v1/cases")} == {theirs, hers}


def test_the_whole_chart_protects_a_patient_without_being_shown(gp, desk):
    child = {"identifier": "P-1", "name": "Zoë O'Neill", "birth_date": in_days(-3300)}
    send(desk, "likely_benign", patient=child)
    case = send(gp, "likely_benign", 1, patient={"identifier": "P-1"})
    assert case["status"] == "awaiting_review"
    url = f"/api/v1/patients/{case['patient']['id']}"
    shown = f"{case} {gp.client.get(url).json()}"
    assert [word for word in ("Neill", child["birth_date"], "under 18") if word in shown] == []
    assert gp.client.patch(url, json={"name": "Another"}).status_code == 403


def test_they_correct_a_record_that_is_theirs_alone(gp):
    case = send(gp, "likely_benign", patient={"identifier": "P-1", "name": "Zoe Neil"})
    corrected = gp.client.patch(f"/api/v1/patients/{case['patient']['id']}", json={"name": "Zoë O'Neill"})
    assert corrected.json()["name"] == "Zoë O'Neill"


def test_a_referrer_with_no_practice_named_gets_one_of_their_own(api):
    one, other = (api("referrer").actor.practice for _ in range(2))
    assert one.id != other.id
    admin, key = api("admin"), api("referrer").actor
    for wider in ({"practice": one.name}, {"role": "clinician"}):
        assert admin.patch(f"/api/v1/keys/{key.id}", json=wider).json()["code"] == "key_widened"
    staff = admin.post("/api/v1/keys", json={"name": "Oops", "role": "clinician", "practice": one.name})
    assert staff.json()["code"] == "not_a_referrer"


def test_turnaround_and_overdue_cases_by_practice_and_reviewer(api, clinic, gp, desk):
    admin = api("admin")
    answered, late = (gp.case("suspicious", days_ago=2) for _ in range(2))
    desk.case("uncertain")
    desk.do(answered, "verdicts", decision="biopsy")
    admin.put(f"/api/v1/cases/{late}/assignment", json={"reviewer_id": str(desk.client.actor.id)})
    workload = admin.get("/api/v1/queue/workload").json()
    for group, name in (("practices", "Riverside"), ("reviewers", desk.client.actor.name)):
        rows = [
            (each["name"], each["waiting"], each["overdue"], each["on_time"]["value"])
            for each in workload[group]
        ]
        assert rows == [(name, 1, 1, 0), (None, 1, 0, None)]
        assert workload[group][0]["median_minutes"] == 2 * 24 * 60
    theirs = all_pages(admin, "/api/v1/queue", practice_id=workload["practices"][0]["id"])
    assert [case["id"] for case in theirs] == [late]

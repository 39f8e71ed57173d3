from concurrent.futures import ThreadPoolExecutor

import pytest

from app.chart.review import queue
from app.chart.review.queue import count_queue, list_queue
from app.chart.schemas.review import QueueFilter
from tests.app.arranged import arranged_case
from tests.app.chart.cases.test_query_plans import plan_of
from tests.samples import REFERRED, all_pages, blank_picture, new_case

WORRIED = {"concern": {"asks_expert": True, "melanoma_features": True}}


def test_the_queue_is_by_urgency_then_age(api, clinic):
    client = api("reviewer")
    older, urgent, newer = (new_case(client, case, blank_picture()) for case in (REFERRED, WORRIED, REFERRED))
    new_case(client, image=blank_picture())
    assert all_pages(client, "/api/v1/queue", limit=1) == [urgent, older, newer]
    assert all_pages(client, "/api/v1/queue", urgency="urgent") == [urgent]
    assert urgent["referral"]["due_at"] < older["referral"]["due_at"]
    assert count_queue(clinic, client.actor).waiting == 3


def test_a_corrected_concern_takes_its_urgency_back_but_not_the_request(api):
    client = api()
    case = new_case(client, REFERRED, blank_picture())
    url = f"/api/v1/cases/{case['id']}/assessments"
    worse, milder = (client.post(url, json=entry).json() for entry in (WORRIED, {"concern": {}}))
    assert [each["referral"]["urgency"] for each in (case, worse, milder)] == ["soon", "urgent", "soon"]
    assert milder["referral"]["due_at"] == case["referral"]["due_at"]
    assert milder["status"] == "awaiting_review"


def test_referring_again_adds_the_question_and_no_second_entry(api):
    client = api("reviewer")
    url = f"/api/v1/cases/{new_case(client, image=blank_picture())['id']}/referrals"
    for question in ("First?", "Second?", "Second?"):
        assert client.post(url, json={"question": question}).status_code == 201
    [case] = all_pages(client, "/api/v1/queue")
    assert case["referral"]["question"] == "First?\n\nSecond?"


def test_of_many_claims_at_once_one_wins(api):
    url = f"/api/v1/cases/{new_case(api(), REFERRED)['id']}/claim"
    reviewers = [api("reviewer") for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda reviewer: reviewer.post(url).status_code, reviewers))
    assert sorted(statuses) == [200] + [409] * 7


def test_only_its_holder_releases_a_claim(api):
    holder, other = api("reviewer"), api("reviewer")
    url = f"/api/v1/cases/{new_case(holder, REFERRED)['id']}/claim"
    assert holder.post(url).json()["referral"]["claimed_by"]["id"] == str(holder.actor.id)
    assert holder.post(url).status_code == 200
    assert other.delete(url).status_code == 409
    assert holder.delete(url).json()["referral"]["claimed_by"] is None
    assert other.post(url).status_code == 200


@pytest.mark.settings(claim_minutes=1e-9)
def test_a_lapsed_claim_can_be_taken(api):
    url = f"/api/v1/cases/{new_case(api(), REFERRED)['id']}/claim"
    assert [api("reviewer").post(url).status_code for _ in range(2)] == [200, 200]


def listed(client, **query):
    return [case["id"] for case in all_pages(client, "/api/v1/queue", limit=1, **query)]


def test_each_filter_lists_what_it_counts(api, clinic):
    me, other = api("reviewer"), api("reviewer")
    late, mine, theirs = (arranged_case(clinic, me.actor, "uncertain", days_ago=days) for days in (9, 0, 0))
    sampled = arranged_case(clinic, me.actor, "likely_benign", second_read=True)
    me.post(f"/api/v1/cases/{mine}/claim")
    other.post(f"/api/v1/cases/{theirs}/claim")
    expected = {"overdue": [late], "mine": [mine], "unclaimed": [late, sampled], "second_reads": [sampled]}
    assert {only: listed(me, only=only) for only in expected} == expected
    assert listed(me, only="overdue", urgency="routine") == []
    counts = {only: len(cases) for only, cases in expected.items()}
    assert me.get("/api/v1/queue/counts").json() == {
        "waiting": 4,
        "assigned": 0,
        "urgent": 3,
        "soon": 0,
        "routine": 1,
        **counts,
    }
    assert api("reviewer", own_cases_only=True).get("/api/v1/queue/counts").json()["waiting"] == 0


def test_counting_stops_in_a_long_queue(browser_client, clinic, monkeypatch):
    monkeypatch.setattr(queue, "MOST_COUNTED", 3)
    reviewer = browser_client("reviewer")
    for _ in range(4):
        arranged_case(clinic, reviewer.user, "uncertain")
    assert reviewer.get("/queue/count").text == "2+"


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("urgency", [None, "soon"])
@pytest.mark.parametrize(
    ("only", "index"),
    [("overdue", "due"), ("mine", "claims"), ("second_reads", "second_reads"), ("assigned", "assigned")],
)
def test_a_filter_that_matches_few_cases_has_its_own_index(api, clinic, only, index, urgency):
    actor = api("reviewer").actor
    plan = plan_of(clinic, lambda: list_queue(clinic, actor, where=QueueFilter(only=only, urgency=urgency)))
    assert f"ix_referrals_{index} " in plan[0]
    assert all(step.startswith("SEARCH") for step in plan), plan


def test_reviewers_asking_for_the_next_case_together_each_get_their_own(api, clinic):
    reviewers = [api("reviewer") for _ in range(5)]
    cases = [arranged_case(clinic, reviewers[0].actor, "uncertain") for _ in range(4)]
    with ThreadPoolExecutor(5) as pool:
        given = list(pool.map(lambda reviewer: reviewer.post("/api/v1/queue/next").json(), reviewers))
    assert sorted(case["id"] for case in given if case) == sorted(cases)


def test_the_next_case_is_ones_own_until_answered_or_skipped(api, clinic):
    client = api("reviewer")
    first, second = (arranged_case(clinic, client.actor, "uncertain") for _ in range(2))
    given = [
        client.post("/api/v1/queue/next", json={"skip": skip}).json()["id"] for skip in ([], [], [first])
    ]
    assert given == [first, first, second]


def test_a_clinicians_impression_of_cancer_makes_the_referral_urgent(api):
    case = new_case(api(), REFERRED | {"impression": "mel"}, blank_picture())
    assert case["referral"]["urgency"] == "urgent"


def test_an_assigned_case_is_offered_to_others_only_once_it_is_overdue(api, clinic):
    admin, chosen, other = api("admin"), api("reviewer"), api("reviewer")
    fresh, late = (arranged_case(clinic, admin.actor, "uncertain", days_ago=days) for days in (0, 9))
    other.post(f"/api/v1/cases/{fresh}/claim")
    for case_id in (fresh, late):
        given = admin.put(f"/api/v1/cases/{case_id}/assignment", json={"reviewer_id": str(chosen.actor.id)})
        referral = given.json()["referral"]
        assert (referral["assigned_to"]["id"], referral["claimed_by"]) == (str(chosen.actor.id), None)
    assert (listed(chosen, only="assigned"), listed(other, only="assigned")) == ([late, fresh], [])
    assert other.post("/api/v1/queue/next").json()["id"] == late
    assert other.post("/api/v1/queue/next", json={"skip": [late]}).json() is None
    admin.put(f"/api/v1/cases/{fresh}/assignment", json={"reviewer_id": None})
    assert other.post("/api/v1/queue/next", json={"skip": [late]}).json()["id"] == fresh


def test_a_case_is_assigned_only_to_someone_who_can_answer_it(api, clinic):
    admin = api("admin")
    url = f"/api/v1/cases/{arranged_case(clinic, admin.actor, 'uncertain')}/assignment"
    for unfit in (api(), api("reviewer", read_only=True), api("reviewer", own_cases_only=True)):
        assert admin.put(url, json={"reviewer_id": str(unfit.actor.id)}).json()["code"] == "not_a_reviewer"


def test_an_admin_releases_anyones_claim(api):
    url = f"/api/v1/cases/{new_case(api(), REFERRED)['id']}/claim"
    api("reviewer").post(url)
    assert api("admin").delete(url).json()["referral"]["claimed_by"] is None


@pytest.mark.parametrize("leaves", [("POST", "/disable", None), ("PATCH", "", {"role": "clinician"})])
def test_someone_who_can_no_longer_review_holds_no_case(api, browser_client, clinic, leaves):
    admin, holder = api("admin"), browser_client("reviewer")
    case_id = arranged_case(clinic, admin.actor, "uncertain")
    admin.put(f"/api/v1/cases/{case_id}/assignment", json={"reviewer_id": str(holder.user.id)})
    holder.post(f"/api/v1/cases/{case_id}/claim")
    method, action, body = leaves
    admin.request(method, f"/api/v1/users/{holder.user.id}{action}", json=body).raise_for_status()
    assert listed(admin, only="unclaimed") == [case_id]
    referral = admin.post("/api/v1/queue/next").json()["referral"]
    assert (referral["claimed_by"]["id"], referral["assigned_to"]) == (str(admin.actor.id), None)

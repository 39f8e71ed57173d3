from concurrent.futures import ThreadPoolExecutor

import pytest

from app.review.queue import count_queue
from tests.samples import REFERRED, all_pages, blank_picture, new_case

WORRIED = {"concern": {"asks_expert": True, "melanoma_features": True}}


def test_the_queue_is_by_urgency_then_age(api, clinic):
    client = api("reviewer")
    older, urgent, newer = (new_case(client, case, blank_picture()) for case in (REFERRED, WORRIED, REFERRED))
    new_case(client, image=blank_picture())
    assert all_pages(client, "/api/v1/queue", limit=1) == [urgent, older, newer]
    assert all_pages(client, "/api/v1/queue", urgency="urgent") == [urgent]
    assert urgent["referral"]["due_at"] < older["referral"]["due_at"]
    assert count_queue(clinic, client.actor) == 3


def test_a_waiting_case_can_only_become_more_urgent(api):
    client = api()
    case = new_case(client, REFERRED, blank_picture())
    url = f"/api/v1/cases/{case['id']}/assessments"
    worse, milder = (client.post(url, json=entry).json() for entry in (WORRIED, {"concern": {}}))
    assert [each["referral"]["urgency"] for each in (case, worse, milder)] == ["soon", "urgent", "urgent"]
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

"""What one visit of a lesion means for the next."""

import pytest

from tests.app.desk import in_days
from tests.samples import new_case


@pytest.fixture
def benign_follow_up(desk, image_ending):
    def of(case_id):
        lesion_id = desk.get(case_id).json()["lesion"]["id"]
        return new_case(desk.client, {"lesion": {"id": lesion_id}}, image_ending("likely_benign"))

    return of


@pytest.mark.parametrize(
    ("earlier", "plan", "need"),
    [
        ("suspicious", {"action": "monitor", "recall_on": in_days(0)}, "plan"),
        ("suspicious", {"action": "refer_onward"}, "plan"),
        ("likely_benign", {"action": "monitor", "recall_on": in_days(0)}, None),
    ],
)
def test_a_photo_alone_does_not_end_the_watch_on_a_feared_lesion(desk, benign_follow_up, earlier, plan, need):
    case_id = desk.case(earlier)
    desk.plan(case_id, **plan)
    visit = benign_follow_up(case_id)
    assert (visit["need"], visit["standing"]["reassuring"]) == (need, need is None)


@pytest.mark.parametrize(
    ("decision", "cleared"), [("new_photo", False), ("monitor", False), ("discharge", True)]
)
def test_a_follow_up_does_not_answer_for_the_expert(desk, benign_follow_up, decision, cleared):
    case_id = desk.case("uncertain")
    desk.verdict(case_id, decision)
    assert benign_follow_up(case_id)["standing"]["reassuring"] == cleared


def test_a_concern_reaches_a_follow_up_that_was_already_taken(desk):
    earlier = desk.case("likely_benign", second_read=True, days_ago=5)
    later = desk.case("likely_benign", follows=earlier)
    before = desk.get(later).json()
    desk.do(earlier, "verdicts", decision="biopsy", diagnosis="mel")
    after = desk.get(later).json()
    assert (before["standing"]["title"], after["standing"]["title"]) == ("Likely benign", "Not cleared")
    assert after["updated_at"] > before["updated_at"]


def test_a_question_makes_a_second_read_a_real_referral(desk, benign_follow_up):
    case_id = desk.case("likely_benign", second_read=True)
    assert not desk.do(case_id, "referrals", question="It has begun to bleed.")["referral"]["second_read"]
    assert not benign_follow_up(case_id)["standing"]["reassuring"]


@pytest.mark.parametrize("known", [{"patient": {"age": 9}}, {"lesion": {"site": "nail"}}])
def test_one_bare_visit_does_not_make_the_record_forget(desk, benign_follow_up, known):
    first = new_case(desk.client, known)
    bare = desk.case("retake", follows=first["id"])
    reasons = benign_follow_up(bare)["assessment"]["reasons"]
    assert [reason["code"] for reason in reasons] == ["outside_evidence"]

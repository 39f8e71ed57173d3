from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.chart.queue_rules import QueueRules, Weekday
from app.chart.terms import Urgency
from tests.app.desk import in_days
from tests.samples import new_case
from tests.scripted import picture_ending

WEEKDAYS = list(Weekday)[:5]
RULES = "/api/v1/queue/rules"


@pytest.mark.parametrize(
    ("referred", "urgency", "due"),
    [
        ("2027-01-08 15:00+01:00", "urgent", "2027-01-11 15:00+01:00"),  # a Friday
        ("2027-01-09 02:00+01:00", "urgent", "2027-01-11 23:59:59.999999+01:00"),  # a Saturday
        ("2027-01-05 09:00+01:00", "soon", "2027-01-11 09:00+01:00"),  # over the holiday
        ("2027-03-26 09:00+01:00", "urgent", "2027-03-29 09:00+02:00"),  # the clocks go forward
    ],
)
def test_due_times_count_working_days_where_the_clinic_is(referred, urgency, due):
    rules = QueueRules(working_days=WEEKDAYS, holidays=["2027-01-06"], time_zone="Europe/Madrid")
    assert rules.due_at(datetime.fromisoformat(referred), Urgency(urgency)) == datetime.fromisoformat(due)


@given(
    st.datetimes(datetime(2027, 1, 1), datetime(2029, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.lists(st.sampled_from(Weekday), min_size=1, unique=True),
)
def test_an_answer_is_due_on_a_working_day_and_never_sooner_than_by_the_calendar(start, days):
    due = [QueueRules(working_days=days).due_at(start, urgency) for urgency in Urgency]
    assert due == sorted(due) and due[0] >= start + timedelta(days=1)
    assert {list(Weekday)[each.weekday()] for each in due} <= set(days)


def test_a_holiday_moves_what_is_waiting_and_the_feed_of_changes_says_so(api, desk):
    before = desk.get(desk.case("uncertain")).json()
    api("admin").put(RULES, json={"holidays": [in_days(1)]}).raise_for_status()
    after = desk.read(before)
    was, now = (datetime.fromisoformat(case["referral"]["due_at"]) for case in (before, after))
    assert now - was == timedelta(days=1)
    assert after["updated_at"] > before["updated_at"]


def test_every_new_suspicious_case_is_reviewed_and_stays_on_its_clinicians_list(api, desk):
    admin = api("admin")
    earlier = new_case(desk.client, image=picture_ending("suspicious"))
    admin.put(RULES, json={"review_suspicious": True})
    feared, mild = (
        new_case(desk.client, image=picture_ending(each)) for each in ("suspicious", "likely_benign")
    )
    admin.put(RULES, json={})
    statuses = [desk.read(case)["status"] for case in (earlier, feared, mild)]
    assert statuses == ["needs_plan", "awaiting_review", "assessed"]
    assert desk.lists_holding(feared["id"]) == ["plans"]
    assert desk.retake(mild["id"], picture_ending("suspicious"))["status"] == "awaiting_review"
    assert desk.do(feared["id"], "verdicts", decision="excise")["status"] == "reviewed"


@pytest.mark.parametrize("wrong", [{"working_days": []}, {"time_zone": "Mars"}, {"urgent_days": 4}])
def test_rules_that_cannot_be_kept_are_refused(api, wrong):
    assert api("admin").put(RULES, json=wrong).status_code == 422

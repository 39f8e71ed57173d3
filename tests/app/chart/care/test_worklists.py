import re

import pytest

from app.chart.care.worklists import WorkFilter, Worklist, list_work
from tests.app.chart.cases.test_query_plans import plan_of
from tests.app.desk import in_days
from tests.samples import all_pages, new_case


@pytest.mark.parametrize(
    ("outcomes", "lists"),
    [
        (["suspicious"], ["plans"]),
        (["suspicious", "likely_benign"], ["plans"]),
        (["suspicious", "retake"], ["plans"]),
        (["suspicious", "uncertain"], ["plans"]),
        (["retake"], ["retakes"]),
        (["uncertain"], []),
        (["likely_benign"], []),
    ],
)
def test_where_a_new_result_is_listed(desk, outcomes, lists):
    assert desk.lists_holding(desk.case(*outcomes)) == lists


@pytest.mark.parametrize(
    ("outcome", "decision", "once_seen"),
    [
        ("uncertain", "discharge", []),
        ("suspicious", "discharge", ["plans"]),
        ("uncertain", "biopsy", ["answers"]),
    ],
)
def test_an_answer_stays_until_it_is_seen_or_acted_on(desk, outcome, decision, once_seen):
    case_id = desk.case(outcome)
    verdict = desk.verdict(case_id, decision)["referral"]["verdict"]
    assert desk.lists_holding(case_id) == ["answers"]
    desk.do(case_id, "seen", verdict_id=verdict["id"])
    assert desk.lists_holding(case_id) == once_seen
    desk.plan(case_id, "treat")
    assert desk.lists_holding(case_id) == []
    desk.do(case_id, "verdicts", decision="see_in_person", amends=verdict["id"])
    assert desk.lists_holding(case_id) == ["answers"]
    assert desk.post(case_id, "seen", verdict_id=verdict["id"]).status_code == 409


def test_a_biopsy_waits_for_its_result_and_a_cancer_for_its_plan(desk):
    case_id = desk.case("suspicious")
    desk.plan(case_id, "biopsy")
    desk.plan(case_id, "monitor", recall_on=in_days(60))
    assert desk.lists_holding(case_id) == ["biopsies"]
    desk.do(case_id, "referrals")
    desk.do(case_id, "histology", diagnosis="bcc")
    assert desk.lists_holding(case_id) == ["cancers"]
    desk.plan(case_id, "excise")
    assert desk.lists_holding(case_id) == ["biopsies"]
    desk.plan(case_id, "treat", cancels_biopsy=True)
    assert desk.lists_holding(case_id) == []


def test_a_recall_is_listed_near_its_date_and_ends_with_the_visit(desk):
    due, distant = desk.case("likely_benign"), desk.case("likely_benign")
    for case_id, days in ((due, 0), (distant, 90)):
        lesion = desk.plan(case_id, "monitor", recall_on=in_days(days))["lesion"]
        assert desk.lists_holding(case_id) == ([] if days else ["recalls"])
        visit = new_case(desk.client, {"lesion": {"id": lesion["id"]}})
    assert desk.get(due).json()["recall_on"] is None
    assert desk.get(distant).json()["recall_on"] == in_days(90)
    desk.plan(visit["id"], "discharge")
    assert desk.get(distant).json()["recall_on"] is None


def test_a_list_is_paged_most_urgent_first_and_can_be_ones_own(desk, api):
    doubted = desk.do(desk.case("likely_benign", days_ago=9), "impressions", disagrees=True)["id"]
    urgent = [desk.case("suspicious", days_ago=days) for days in (2, 1)]
    listed = all_pages(desk.client, "/api/v1/worklists/plans", limit=1)
    assert [case["id"] for case in listed] == [*urgent, doubted]
    assert api().get("/api/v1/worklists/plans?mine=true").json()["items"] == []
    assert {work["count"] for work in api(own_cases_only=True).get("/api/v1/worklists").json()} == {0}


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("mine", [False, True])
@pytest.mark.parametrize("name", [Worklist.PLANS, Worklist.RECALLS, Worklist.BIOPSIES])
def test_each_list_reads_its_own_index_and_sorts_nothing(clinic, api, name, mine):
    actor = api().actor
    plan = plan_of(clinic, lambda: list_work(clinic, actor, name=name, where=WorkFilter(mine=mine)))
    assert all(step.startswith("SEARCH") for step in plan), plan
    assert re.search(r"ix_cases_\w*(need|recall_on|biopsy_planned_at)", str(plan)), plan

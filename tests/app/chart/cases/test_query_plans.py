"""A list costs the same at any size if it reads no whole table, and sorts no more than a patient's cases."""

from itertools import combinations
from uuid import uuid4

import pytest
from sqlalchemy import event

from app.chart.loading import load_statements
from app.chart.reading import list_cases
from app.chart.review.queue import list_queue
from app.chart.schemas.entries import CaseSearch
from app.chart.schemas.review import QueueFilter
from tests.samples import REFERRED, blank_picture, new_case


@pytest.fixture
def database_url():
    return None


def plan_of(clinic, list_page):
    queries = []
    event.listen(clinic.db.engine, "before_cursor_execute", lambda *call: queries.append(call[2:4]))
    list_page()
    statement, parameters = queries[0]
    with clinic.db.engine.connect() as connection:
        return [
            step[-1] for step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)
        ]


@pytest.mark.parametrize(
    ("service", "where"),
    [
        (list_cases, CaseSearch()),
        (list_cases, CaseSearch(status="awaiting_review")),
        (list_cases, CaseSearch(outcome="retake")),
        (list_cases, CaseSearch(mine=True)),
        (list_cases, CaseSearch(changed_since="2020-01-01T00:00:00Z")),
        (list_queue, QueueFilter()),
        (list_queue, QueueFilter(urgency="soon")),
    ],
)
def test_a_later_page_seeks_in_an_index_and_sorts_nothing(clinic, api, service, where):
    client = api()
    for _ in range(2):
        new_case(client, REFERRED, blank_picture())
    cursor = service(clinic, client.actor, where=where.model_copy(update={"limit": 1})).next
    later = where.model_copy(update={"cursor": cursor})
    plan = plan_of(clinic, lambda: service(clinic, client.actor, where=later))
    assert all(step.startswith("SEARCH") for step in plan), plan


def test_any_two_filters_are_both_sought_in_one_index(clinic, api):
    actor = api().actor
    filters = {
        "mine": True,
        "status": "planned",
        "outcome": "likely_benign",
        "urgency": "urgent",
        "standing": "suspicious",
    }
    for pair in combinations(filters.items(), 2):
        where = CaseSearch(**dict(pair))
        plan = plan_of(clinic, lambda where=where: list_cases(clinic, actor, where=where))
        assert [step.count("=?") for step in plan if " cases " in step] == [2], plan


def test_a_narrowed_keys_feed_passes_over_no_one_elses_changes(clinic, api):
    actor, where = api(own_cases_only=True).actor, CaseSearch(changed_since="2020-01-01T00:00:00Z")
    plan = plan_of(clinic, lambda: list_cases(clinic, actor, where=where))
    assert any("(created_by_id=? AND updated_at>?)" in step for step in plan), plan


@pytest.mark.parametrize(
    "where",
    [{"patient_identifier": "7"}, {"patient_id": uuid4()}, {"lesion_id": uuid4()}, {"external_id": "V1"}],
)
@pytest.mark.parametrize("also", [{}, {"status": "assessed"}, {"mine": True}])
def test_a_search_starts_from_what_is_sought(clinic, api, where, also):
    actor = api().actor
    plan = plan_of(clinic, lambda: list_cases(clinic, actor, where=CaseSearch(**where, **also)))
    from_cases = [step for step in plan if " cases " in step]
    assert all("lesion_id=?" in step or "external_id=?" in step or "(id=?)" in step for step in from_cases), (
        plan
    )
    assert not any(step.startswith("SCAN") for step in plan), plan


def test_what_a_patients_cases_say_is_sought_through_their_lesions(clinic):
    with clinic.db.read() as session:
        plan = plan_of(clinic, lambda: load_statements(session, [uuid4()], but=[uuid4()]))
    assert not any(step.startswith("SCAN") for step in plan), plan

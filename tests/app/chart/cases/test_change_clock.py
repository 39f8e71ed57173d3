import threading
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from uuid import UUID

from app.chart.changes import changing
from app.chart.reading import list_cases
from app.chart.schemas.entries import CaseFilter
from app.platform.storage.tables import now
from tests.samples import REFERRED, all_pages, blank_picture, new_case


def test_the_feed_does_not_pass_a_change_that_commits_late(api, clinic):
    client = api()
    slow, quick = (UUID(new_case(client, image=blank_picture())["id"]) for _ in range(2))
    since, stamped, may_commit = now(), threading.Event(), threading.Event()

    def change(case_id):
        with changing(clinic, client.actor, case_id) as (change, state):
            change.record(state.case, "case.reassessed")
            if case_id == slow:
                stamped.set()
                may_commit.wait()

    with ThreadPoolExecutor(2) as writers:
        writers.submit(change, slow)
        assert stamped.wait(20)
        overtook = wait([writers.submit(change, quick)], timeout=0.5).done
        may_commit.set()
    assert not overtook
    feed = list_cases(clinic, client.actor, where=CaseFilter(changed_since=since))
    assert [case.id for case in feed.items] == [slow, quick]


def test_a_clock_that_runs_behind_loses_no_change(api, monkeypatch):
    client = api()
    first = new_case(client, image=blank_picture())
    monkeypatch.setattr("app.chart.change_clock.now", lambda: now() - timedelta(hours=1))
    second = new_case(client, image=blank_picture())
    feed = all_pages(client, "/api/v1/cases", changed_since=first["updated_at"])
    assert [case["id"] for case in feed] == [first["id"], second["id"]]


def test_the_list_and_the_feed_take_the_same_filters(api):
    client = api()
    urgent = new_case(client, {"concern": {"suspects_malignancy": True}}, blank_picture())
    other = new_case(client, REFERRED, blank_picture())
    for feed in ({}, {"changed_since": urgent["updated_at"]}):
        for query, expected in [
            ({"urgency": "urgent"}, urgent),
            ({"created_before": other["created_at"]}, urgent),
            ({"created_since": other["created_at"]}, other),
        ]:
            assert [case["id"] for case in all_pages(client, "/api/v1/cases", **query, **feed)] == [
                expected["id"]
            ]


def test_histology_brings_the_lesions_other_cases_back_into_the_feed(api):
    client = api()
    first = new_case(client, image=blank_picture())
    second = new_case(client, {"lesion": {"id": first["lesion"]["id"]}}, blank_picture())
    since = now().isoformat()
    client.post(f"/api/v1/cases/{second['id']}/histology", json={"diagnosis": "mel"})
    feed = all_pages(client, "/api/v1/cases", changed_since=since)
    assert {case["id"]: case["standing"]["cancer"] for case in feed} == {
        first["id"]: True,
        second["id"]: True,
    }

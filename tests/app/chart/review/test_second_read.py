import random

import pytest
from sqlalchemy import event, select

from app.access.audit.models import AuditEvent
from app.chart.cases.intake import create_case
from app.chart.review import second_read
from app.chart.schemas.entries import NewCase
from tests.samples import new_case
from tests.scripted import picture_ending, scripted_clinic


@pytest.fixture
def admin(api):
    return api("admin")


def is_picked(clinic, actor, outcome="likely_benign"):
    case = create_case(clinic, actor, image=picture_ending(outcome), new=NewCase())
    return bool(case.referral and case.referral.second_read)


def test_the_share_of_likely_benign_cases_is_picked_and_by_default_none(admin, clinic, monkeypatch):
    assert admin.get("/api/v1/second-read").json() == {"percent": 0}
    assert not any(is_picked(clinic, admin.actor) for _ in range(10))
    admin.put("/api/v1/second-read", json={"percent": 25})
    monkeypatch.setattr(random, "random", iter([0, 0.249, 0.25, 0.999]).__next__)
    assert [is_picked(clinic, admin.actor) for _ in range(4)] == [True, True, False, False]
    admin.put("/api/v1/second-read", json={"percent": 100})
    assert not is_picked(clinic, admin.actor, "suspicious")
    with clinic.db.read() as session:
        changes = select(AuditEvent.details).filter_by(action="second_read.changed", actor_id=admin.actor.id)
        assert sorted(details["percent"] for details in session.scalars(changes)) == ["100", "25"]


def test_an_upload_asks_the_database_nothing_more(admin, clinic):
    admin.put("/api/v1/second-read", json={"percent": 100})
    queries = []
    event.listen(clinic.db.engine, "before_cursor_execute", lambda *call: queries.append(call[2]))
    assert is_picked(clinic, admin.actor)
    assert not any("second_read_shares" in query for query in queries)


def test_another_server_follows_a_change(admin, clinic, settings, monkeypatch):
    monkeypatch.setattr(second_read, "_REMEMBER_SECONDS", -1)
    with scripted_clinic(settings) as other:
        assert not is_picked(other, admin.actor)
        admin.put("/api/v1/second-read", json={"percent": 100})
        assert is_picked(other, admin.actor)


def test_a_picked_case_keeps_its_assessment_and_the_queue_says_why(admin, browser_client, image_ending):
    unpicked = new_case(admin, image=image_ending("likely_benign"))
    admin.put("/api/v1/second-read", json={"percent": 100})
    picked = new_case(admin, image=image_ending("likely_benign"))
    assert picked["assessment"] == unpicked["assessment"]
    assert (unpicked["referral"], picked["referral"]["urgency"]) == (None, "routine")
    assert "Picked at random" in browser_client("reviewer").get("/queue").text

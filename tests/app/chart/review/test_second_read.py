import random
from uuid import UUID

import pytest
from sqlalchemy import event, select

from app.access.audit.models import AuditEvent
from app.chart.cases.models import Case
from app.chart.review import second_read
from app.chart.review.second_read import sample_for_second_read
from tests.app.arranged import arranged_case
from tests.samples import new_case
from tests.scripted import scripted_clinic


@pytest.fixture
def admin(api):
    return api("admin")


def is_picked(clinic, actor, case_id):
    with clinic.db.read() as session:
        case = session.get_one(Case, UUID(case_id))
        sample_for_second_read(clinic, case, actor)
        return bool(case.referral and case.referral.second_read)


def test_the_share_of_likely_benign_cases_is_picked_and_by_default_none(admin, clinic):
    benign, suspicious = (
        arranged_case(clinic, admin.actor, each) for each in ("likely_benign", "suspicious")
    )
    assert admin.get("/api/v1/second-read").json() == {"percent": 0}
    assert not any(is_picked(clinic, admin.actor, benign) for _ in range(20))
    admin.put("/api/v1/second-read", json={"percent": 25})
    random.seed(0)
    assert 12 <= sum(is_picked(clinic, admin.actor, benign) for _ in range(100)) <= 38
    admin.put("/api/v1/second-read", json={"percent": 100})
    assert not is_picked(clinic, admin.actor, suspicious)
    with clinic.db.read() as session:
        changes = select(AuditEvent.details).filter_by(action="second_read.changed", actor_id=admin.actor.id)
        assert sorted(details["percent"] for details in session.scalars(changes)) == ["100", "25"]


def test_an_upload_asks_the_database_nothing_more(admin, clinic):
    admin.put("/api/v1/second-read", json={"percent": 100})
    case_id, queries = arranged_case(clinic, admin.actor, "likely_benign"), []
    event.listen(clinic.db.engine, "before_cursor_execute", lambda *call: queries.append(call[2]))
    assert is_picked(clinic, admin.actor, case_id)
    assert not any("second_read_shares" in query for query in queries)


def test_another_server_follows_a_change(admin, clinic, settings, monkeypatch):
    monkeypatch.setattr(second_read, "_REMEMBER_SECONDS", -1)
    case_id = arranged_case(clinic, admin.actor, "likely_benign")
    with scripted_clinic(settings) as other:
        assert not is_picked(other, admin.actor, case_id)
        admin.put("/api/v1/second-read", json={"percent": 100})
        assert is_picked(other, admin.actor, case_id)


def test_a_picked_case_keeps_its_assessment_and_the_queue_says_why(admin, browser_client, image_ending):
    unpicked = new_case(admin, image=image_ending("likely_benign"))
    admin.put("/api/v1/second-read", json={"percent": 100})
    picked = new_case(admin, image=image_ending("likely_benign"))
    assert picked["assessment"] == unpicked["assessment"]
    assert (unpicked["referral"], picked["referral"]["urgency"]) == (None, "routine")
    assert "Picked at random" in browser_client("reviewer").get("/queue").text

"""An image under two patients, and moving a case to the right one."""

import pytest
from sqlalchemy import select

from app.access.audit.models import AuditEvent
from tests.app.desk import in_days
from tests.samples import all_pages, new_case, picture


def of(identifier, issuer=None):
    return {"patient": {"identifier": identifier, "issuer": issuer}}


def warned_of(answer):
    return [warning["case_id"] for warning in answer["warnings"]]


def move(desk, case_id, filing):
    return desk.client.put(f"/api/v1/cases/{case_id}/filing", json=filing)


def test_the_same_image_warns_only_under_another_patient(api):
    client = api()
    assert warned_of(new_case(client)) == []
    first = new_case(client, of("A"), picture(1))
    assert warned_of(new_case(client, of("B"))) == []
    check = client.post("/api/v1/photo-checks", files={"image": picture(1)}, data={"identifier": "B"})
    assert warned_of(check.json()) == [first["id"]]
    assert warned_of(new_case(client, of("A", "Elsewhere"), picture(1))) == [first["id"]]
    assert warned_of(new_case(client, of("B"))) == []
    assert warned_of(new_case(api(own_cases_only=True), of("C"), picture(1))) == []


def test_moving_either_case_ends_the_warning_and_is_audited(desk):
    wrong, right = new_case(desk.client, of("A")), new_case(desk.client, of("B"))
    assert warned_of(right) == [wrong["id"]]
    moved = move(desk, wrong["id"], of("B")).json()
    assert moved["patient"]["id"] == right["patient"]["id"]
    assert warned_of(moved) == warned_of(desk.get(right["id"]).json()) == []
    with desk.clinic.db.read() as session:
        subjects = {event.action: str(event.subject_id) for event in session.scalars(select(AuditEvent))}
    assert subjects["case.refiled"] == wrong["id"]
    assert subjects["patient.case_removed"] == wrong["patient"]["id"]
    assert subjects["patient.case_added"] == right["patient"]["id"]


def test_a_moved_case_takes_its_cancer_along_and_leaves_the_recall_due(desk):
    earlier = desk.case("likely_benign", patient="A", days_ago=90)
    lesion = desk.plan(earlier, "monitor", recall_on=in_days(0))["lesion"]
    visit = new_case(desk.client, {"lesion": {"id": lesion["id"]}})["id"]
    desk.do(visit, "histology", diagnosis="bcc")
    assert desk.get(earlier).json()["standing"]["cancer"]
    assert move(desk, visit, of("B")).json()["standing"]["cancer"]
    left = desk.get(earlier).json()
    assert (left["patient"]["identifier"], left["standing"]["cancer"]) == ("A", False)
    assert desk.lists_holding(earlier) == ["recalls"]


def test_a_benign_visit_moved_onto_a_cancer_counts_as_a_miss(desk, api):
    visit, biopsied = desk.case("likely_benign", days_ago=90), desk.case("suspicious", patient="A")
    lesion = desk.do(biopsied, "histology", diagnosis="mel")["lesion"]
    assert not move(desk, visit, {"lesion_id": lesion["id"]}).json()["standing"]["reassuring"]
    assert [case["id"] for case in all_pages(api("admin"), "/api/v1/histology/missed-cancers")] == [biopsied]


def test_a_quick_case_joins_a_lesion_unless_the_patient_differs(desk):
    lesion_id = desk.get(desk.case("retake", patient="A")).json()["lesion"]["id"]
    quick = desk.case("retake")
    assert move(desk, quick, {"lesion_id": lesion_id, **of("B")}).json()["code"] == "lesion_mismatch"
    assert move(desk, quick, {"lesion_id": lesion_id}).json()["patient"]["identifier"] == "A"


def test_a_context_photo_is_stored_and_never_assessed(api):
    client = api()
    case = client.post("/api/v1/cases", files={"image": picture(), "context_image": picture(1)}).json()
    after = client.post(f"/api/v1/cases/{case['id']}/context-images", files={"image": picture(2)}).json()
    assert [image["kind"] for image in after["images"]] == ["dermoscopic", "context", "context"]
    assert after["assessment_id"] == case["assessment_id"]
    assert after["image_id"] == after["images"][0]["id"]
    refused = client.post("/api/v1/cases", files={"image": picture(), "context_image": b"not a photo"})
    assert refused.status_code == 422
    assert "context_image" in refused.text


@pytest.mark.parametrize(("age", "status"), [(9, "awaiting_review"), (40, "assessed")])
def test_a_benign_case_moved_to_a_childs_record_is_referred(desk, age, status):
    new_case(desk.client, {"patient": {"identifier": "A", "age": age}})
    assert move(desk, desk.case("likely_benign"), of("A")).json()["status"] == status


def test_a_benign_case_moved_onto_a_nail_lesion_is_referred(desk):
    lesion_id = desk.get(desk.case("retake", site="nail")).json()["lesion"]["id"]
    moved = move(desk, desk.case("likely_benign"), {"lesion_id": lesion_id}).json()
    assert "this site (nail" in moved["standing"]["reasons"][0]["message"]
    assert moved["status"] == "awaiting_review"


def test_a_move_that_changes_nothing_is_audited_as_a_read(desk):
    case = new_case(desk.client)
    move(desk, case["id"], {"lesion_id": case["lesion"]["id"]})
    with desk.clinic.db.read() as session:
        assert "case.viewed" in session.scalars(select(AuditEvent.action)).all()

import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from app.chart.cases.models import Case
from app.chart.patients.models import Lesion, Patient
from app.platform.storage.inserting import insert_new
from tests.samples import picture, post_case

EVERY_PART = """{"patient": {"identifier": "A-17", "age": 67}, "lesion": {"site": "trunk", "side": "left"},
"external_id": "visit-1", "question": "Is it a melanoma?", "impression": "mel"}"""


def count(clinic, table):
    with clinic.db.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_a_case_with_every_part_reads_back_as_it_was_answered(api):
    client, files = api(), {"image": picture(), "context_image": picture(1)}
    answered = client.post("/api/v1/cases", files=files, data={"case": EVERY_PART}).json()
    assert (len(answered["images"]), len(answered["impressions"])) == (2, 1)
    assert answered["referral"]["question"] == "Is it a melanoma?"
    assert answered["created_by"] == {"id": str(client.actor.id), "name": client.actor.name}
    assert client.get(f"/api/v1/cases/{answered['id']}").json() == answered


def test_a_new_parent_is_inserted_once_and_a_stored_one_never(clinic):
    patient = Patient(identifier="A-17", issuer="")
    lesions = [Lesion(patient=patient), Lesion(patient=patient)]
    with clinic.db.write() as session:
        assert insert_new(session.connection(), *lesions) == [patient, *lesions]
    with clinic.db.write() as session:
        stored = session.scalars(select(Patient)).one()
        assert stored.search_key == b"a-17"
        assert insert_new(session.connection(), third := Lesion(patient=stored)) == [third]
    with clinic.db.read() as session:
        assert session.scalars(select(Lesion.patient_id)).all() == [patient.id] * 3


def test_the_rows_go_with_their_transaction(api, clinic):
    assert post_case(api()).status_code == 201
    with pytest.raises(IntegrityError), clinic.db.write() as session:
        insert_new(session.connection(), Case(lesion=Lesion()))
    assert (count(clinic, Case), count(clinic, Lesion)) == (1, 1)

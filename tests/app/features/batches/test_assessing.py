import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import UUID

import pytest
from sqlalchemy import select, update

from app.chart.models import Patient
from app.features.batches import assessing
from app.features.batches.assessing import MAX_TRIES, assess_next
from app.features.batches.ending import prune_batches
from app.features.batches.models import Batch, BatchFile
from app.platform.errors import Unavailable
from app.platform.storage.tables import now
from tests.app.features.batches.sending import (
    files_of,
    finish,
    new_batch,
    post_batch,
    results_of,
    stored_objects,
    zipped,
)
from tests.receivers import eventually
from tests.samples import all_pages, new_case, picture
from tests.scripted import picture_ending

TWO = {"a.jpg": picture(1), "b.jpg": picture(2)}
TABLE = """Clinic list
Image ID;Patient ID;Age;Site;Side;Asks expert;External ID
a;007;67;trunk;L;yes;visit-1
bad_row;A-2;old;trunk;;;
missing;A-3;40;trunk;;;
"""


def test_files_become_cases_and_each_fault_is_reported(api, clinic, live_server, caplog):
    caplog.set_level(logging.DEBUG, "lesionwise")
    client = api("reviewer")
    archive = zipped({"Quill/A.JPG": picture(1), "bad_row.jpg": picture(2), "__MACOSX/._A.JPG": "", "x/": ""})
    batch = new_batch(client, {"set.zip": archive, "=Quill.jpg": picture(3), "notes.jpg": b"Quill"}, TABLE)
    path = f"/api/v1/batches/{batch['id']}"
    eventually(lambda: client.get(path).json()["status"] == "finished")
    expected = {"total": 4, "assessed": 2, "failed": 2, "images_without_row": 2, "rows_without_image": 1}
    assert client.get(path).json().items() >= expected.items()

    files = files_of(client, batch, limit=3)
    case = files["Quill/A.JPG"]["case"]
    assert (case["patient"]["identifier"], case["patient"]["age"]) == ("007", 67)
    assert (case["lesion"]["side"], case["external_id"]) == ("left", "visit-1")
    assert case["id"] in [queued["id"] for queued in all_pages(client, "/api/v1/queue")]
    assert files["bad_row.jpg"]["error"].startswith('Row 4, column "Age": "old"')
    assert (files["notes.jpg"]["status"], files["=Quill.jpg"]["table_row"]) == ("failed", None)
    assert files_of(client, batch, status="no_image")["missing"]["table_row"] == 5
    assert "Quill/A.JPG" in files_of(client, batch, outcome=case["assessment"]["outcome"])
    assert len(stored_objects(clinic)) == 2

    rows = results_of(client, batch)
    assert [row["file"] for row in rows] == ["Quill/A.JPG", "bad_row.jpg", "'=Quill.jpg", "notes.jpg"]
    assert (rows[0]["case_id"], rows[0]["outcome"]) == (case["id"], case["assessment"]["outcome"])
    assert [bool(row["error"]) for row in rows] == [False, True, False, True]
    assert "Quill" not in caplog.text

    alone = new_case(client, image=picture(3))
    assert alone["assessment"] == files["=Quill.jpg"]["case"]["assessment"]


def test_workers_that_race_make_one_case_a_file(api, clinic):
    batch = new_batch(client := api(), TWO)
    with ThreadPoolExecutor(2) as workers:
        list(workers.map(lambda _: finish(clinic, batch), range(2)))
    assert [file["status"] for file in files_of(client, batch).values()] == ["assessed"] * 2
    assert len(all_pages(client, "/api/v1/cases")) == len(stored_objects(clinic)) == 2


def test_an_image_that_breaks_the_server_is_given_up_but_an_outage_fails_none(api, clinic, monkeypatch):
    batch = new_batch(client := api(), TWO)
    for failure in (Unavailable("The store is down."), MemoryError()):

        def fail(*_, failure=failure, **__):
            raise failure

        monkeypatch.setattr(assessing, "create_case", fail)
        for _ in range(MAX_TRIES):
            with pytest.raises(type(failure)):
                assess_next(clinic, UUID(batch["id"]))
    monkeypatch.undo()
    finish(clinic, batch)
    assert [file["status"] for file in files_of(client, batch).values()] == ["failed", "assessed"]


def test_a_retry_under_one_key_is_one_batch(api, clinic):
    client, key = api(), {"Idempotency-Key": "monday"}
    with ThreadPoolExecutor(3) as retries:
        ids = set(retries.map(lambda _: post_batch(client, TWO, headers=key).json()["id"], range(3)))
    assert (len(ids), len(stored_objects(clinic))) == (1, 2)
    assert post_batch(client, {"a.jpg": picture(1)}, headers=key).json()["code"] == "idempotency_key_reused"


def test_cancelling_and_deleting_drop_what_waits_and_keep_the_cases(api, clinic):
    batch = new_batch(client := api(), TWO)
    path = f"/api/v1/batches/{batch['id']}"
    assess_next(clinic, UUID(batch["id"]))
    assert api().post(f"{path}/cancel").status_code == api().delete(path).status_code == 403
    assert client.post(f"{path}/cancel").json().items() >= {"status": "cancelled", "cancelled": 1}.items()
    finish(clinic, batch)
    assert [row["status"] for row in results_of(client, batch)] == ["assessed", "cancelled"]
    assert api("admin").delete(path).status_code == 204
    assert client.get(path).status_code == 404
    assert len(all_pages(client, "/api/v1/cases")) == len(stored_objects(clinic)) == 1


def test_a_limited_key_sees_only_its_own_batches(api):
    limited = api(own_cases_only=True)
    own, other = new_batch(limited, TWO), new_batch(api(), TWO)
    assert [batch["id"] for batch in all_pages(limited, "/api/v1/batches")] == [own["id"]]
    path = f"/api/v1/batches/{other['id']}"
    answers = [limited.get(path + part) for part in ("", "/files", "/results.csv")]
    answers += [limited.post(f"{path}/cancel"), limited.delete(path)]
    assert {answer.status_code for answer in answers} == {404}


def erase(admin, path):
    typed = {"confirmation": admin.get(f"{path}/erasure").json()["confirmation"]}
    admin.post(f"{path}/erasure", json=typed).raise_for_status()


def test_erasure_takes_names_and_waiting_images_too(api, clinic):
    admin = api("admin")
    files = {"quick.jpg": picture(), "done.jpg": picture(1), "broken.jpg": b"?", "waits.jpg": picture(2)}
    batch = new_batch(admin, files, "image_id,mrn\ndone,A-1\nbroken,A-1\nwaits,A-1\nabsent,A-1")
    for _ in range(3):
        assess_next(clinic, UUID(batch["id"]))
    found = files_of(admin, batch)
    erase(admin, f"/api/v1/patients/{found['done.jpg']['case']['patient']['id']}")
    erase(admin, f"/api/v1/cases/{found['quick.jpg']['case']['id']}")
    finish(clinic, batch)
    with clinic.db.read() as session:
        assert session.scalars(select(BatchFile.name)).all() == []
    assert all_pages(admin, "/api/v1/cases") == stored_objects(clinic) == []


def test_a_patient_erased_during_the_assessment_does_not_come_back(api, clinic, monkeypatch):
    batch = new_batch(admin := api("admin"), {"a.jpg": picture()}, "image_id,mrn\na,A-1")
    with clinic.db.read() as session:
        patient_id = session.scalar(select(Patient.id))
    create_case = assessing.create_case

    def erase_first(*arguments, **options):
        erase(admin, f"/api/v1/patients/{patient_id}")
        return create_case(*arguments, **options)

    monkeypatch.setattr(assessing, "create_case", erase_first)
    finish(clinic, batch)
    assert all_pages(admin, "/api/v1/patients") == stored_objects(clinic) == []


def test_a_batch_is_forgotten_a_month_after_it_ends(api, clinic):
    client = api()
    old, running = new_batch(client, {"a.jpg": b"?"}), new_batch(client, TWO)
    finish(clinic, old)
    with clinic.db.write() as session:
        session.execute(
            update(Batch).where(Batch.ended_at.is_not(None)).values(ended_at=now() - timedelta(31))
        )
    prune_batches(clinic)
    assert [batch["id"] for batch in all_pages(client, "/api/v1/batches")] == [running["id"]]


def test_the_results_never_call_a_proven_cancer_likely_benign(desk, image_ending):
    batch = new_batch(desk.client, {"a.jpg": image_ending("likely_benign")})
    finish(desk.clinic, batch)
    desk.do(files_of(desk.client, batch)["a.jpg"]["case"]["id"], "histology", diagnosis="mel")
    results = desk.client.get(f"/api/v1/batches/{batch['id']}/results.csv").text
    assert "not_cleared" in results
    assert "likely_benign" not in results


def test_a_childs_age_or_a_dark_skin_type_on_a_later_row_reaches_the_patients_other_images(api, clinic):
    files = {f"{number}.jpg": picture_ending("likely_benign", number) for number in range(1, 8)}
    table = "file,mrn,age,fitzpatrick\n1,ab1,,\n2,B,,\n3,,,\n4,AB1,9,\n5,B,40,2\n6,C,,\n7,C,,6"
    batch = new_batch(client := api(), files, table)
    finish(clinic, batch)
    codes = {name: file["case"]["standing"]["code"] for name, file in files_of(client, batch).items()}
    assert [name for name, code in codes.items() if code == "likely_benign"] == ["2.jpg", "3.jpg", "5.jpg"]


def test_an_erasure_takes_the_rows_that_name_the_patient_and_none_of_anothers(api, clinic):
    admin = api("admin")
    batch = new_batch(admin, {"misfiled.jpg": picture()}, "image_id,mrn\nmisfiled,A\nabsent,later")
    finish(clinic, batch)
    misfiled = files_of(admin, batch)["misfiled.jpg"]["case"]
    admin.put(
        f"/api/v1/cases/{misfiled['id']}/filing", json={"patient": {"identifier": "B"}}
    ).raise_for_status()
    for case in (misfiled, new_case(admin, {"patient": {"identifier": "LATER"}})):
        erase(admin, f"/api/v1/patients/{case['patient']['id']}")
    with clinic.db.read() as session:
        assert session.scalars(select(BatchFile.name)).all() == ["misfiled.jpg"]

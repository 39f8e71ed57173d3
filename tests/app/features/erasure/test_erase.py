import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from uuid import UUID

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import delete, event, func, select
from sqlalchemy.exc import OperationalError

from app.chart.models import Patient
from app.features.batches.assessing import assess_next
from app.features.erasure import erase as erasing
from app.features.erasure import leftovers
from app.features.erasure.leftovers import clear_leftovers
from app.features.erasure.models import Leftover
from app.platform.errors import Unavailable
from app.platform.storage.tables import Table
from tests.app.features.batches.sending import files_of, new_batch
from tests.app.features.models.arranging import record_histology
from tests.app.visiting import Visiting
from tests.receivers import eventually
from tests.samples import REFERRED, all_pages, new_case, picture

# Every text typed about the patient starts with this.
MARK = "Zq7erased"
IDENTIFIER = f"{MARK}-MRN"
HOLD_NO_PATIENT = """
    access_tokens accounts audit_events batches bundles column_choices ehr_calls ehr_links ehrs emails
    erasure_leftovers known_browsers letterheads logins mailroom model_choices notice_preferences
    own_systems password_guesses password_links pending_rebuilds practices queue_settings running_imports
    saved_phrases second_read_shares similarity_indexes training_bases webhooks write_back_targets
"""


def succeeds(response):
    assert response.is_success, response.text
    return response


def full_record(admin, patient=None, seed=1):
    """A case that has been through every feature."""
    entered = {"patient": patient or {}, "external_id": f"{MARK}-visit", "question": f"{MARK} question"}
    case = new_case(admin, entered, picture(seed))
    path = f"/api/v1/cases/{case['id']}"
    succeeds(admin.post(f"{path}/context-images", files={"image": (f"{MARK}.jpg", picture(seed + 100))}))
    succeeds(admin.post(f"{path}/impressions", json={"diagnosis": "nv", "note": f"{MARK} impression"}))
    succeeds(admin.post(f"{path}/claim"))
    succeeds(admin.post(f"{path}/verdicts", json={"decision": "biopsy", "note": f"{MARK} verdict"}))
    succeeds(admin.post(f"{path}/plans", json={"action": "biopsy", "note": f"{MARK} plan"}))
    record_histology(admin, case, "mel", note=f"{MARK} histology")
    for reading in ("image", "heat-map", "report.pdf"):
        admin.get(f"{path}/{reading}")
    return case


def erase_patient(admin, case, confirmation=IDENTIFIER):
    return admin.post(
        f"/api/v1/patients/{case['patient']['id']}/erasure", json={"confirmation": confirmation}
    )


def tables_holding(clinic, *texts):
    with clinic.db.read() as session:
        contents = {
            table.name: repr(session.execute(select(table)).all()).lower()
            for table in Table.metadata.tables.values()
        }
    return {name for name, rows in contents.items() if any(text.lower() in rows for text in texts)}


def files_holding(clinic, *secrets):
    files = {
        path: path.read_bytes().lower() for path in clinic.settings.data_dir.rglob("*") if path.is_file()
    }
    return [path.name for path, data in files.items() if any(secret.lower() in data for secret in secrets)]


def half_done_batch(clinic, admin):
    """Of the patient's files one becomes a case, one fails and one still waits."""
    files = {f"{MARK}-1.jpg": picture(4), f"{MARK}-2.jpg": picture(4)[:900], f"{MARK}-3.jpg": picture(5)}
    rows = "".join(f"{name},{IDENTIFIER},{MARK} hospital\n" for name in files)
    batch = new_batch(admin, files, f"image_id,patient_id,issuer\n{rows}".encode())
    for _ in range(2):
        assess_next(clinic, UUID(batch["id"]))
    assert [file["status"] for file in files_of(admin, batch).values()] == ["assessed", "failed", "waiting"]


def test_only_the_audit_fact_is_left_of_a_patient(clinic, api, receiver):
    admin, patient = api("admin"), {"identifier": IDENTIFIER, "issuer": f"{MARK} hospital"}
    succeeds(admin.post("/api/v1/webhooks", json={"url": receiver().url}))
    cases = [full_record(admin, patient, seed) for seed in (1, 2)]
    half_done_batch(clinic, admin)
    other = [{"identifier": f"{MARK}-NHS"}]
    visit = Visiting(admin, **patient, name=f"{MARK} Name", other_identifiers=other)
    succeeds(visit.sign(note=f"{MARK} note"))
    bystander = new_case(admin, {"patient": {"identifier": "MRN-2"}, **REFERRED}, picture(3))
    secrets = [MARK.encode(), *(picture(seed) for seed in (1, 2, 4, 5, 101, 102))]
    ids = [
        cases[0]["patient"]["id"],
        *(each for case in cases for each in (case["id"], case["lesion"]["id"])),
    ]
    assert files_holding(clinic, *secrets)
    assert "batch_files" in tables_holding(clinic, IDENTIFIER)
    assert "webhook_deliveries" in tables_holding(clinic, *ids)
    extent = admin.get(f"/api/v1/patients/{ids[0]}/erasure").json()
    assert (extent["lesions"], extent["cases"], extent["images"]) == (3, 3, 5)

    assert erase_patient(admin, cases[0]).json() == {"cases": 3, "images": 5, "complete": True}

    assert tables_holding(clinic, MARK) == set()
    assert tables_holding(clinic, *ids) == {"audit_events"}
    assert files_holding(clinic, *secrets) == []
    assert admin.get(f"/api/v1/cases/{cases[0]['id']}").status_code == 404
    succeeds(admin.get(f"/api/v1/cases/{bystander['id']}/image"))
    (fact,) = all_pages(admin, "/api/v1/audit", action="patient.erased")
    assert (fact["actor"]["id"], fact["subject"]["id"]) == (str(admin.actor.id), ids[0])


def test_two_patients_stay_warned_of_an_image_that_a_third_also_had(api):
    admin = api("admin")
    erased, one, other = (
        new_case(admin, {"patient": {"identifier": name}}) for name in (IDENTIFIER, "B", "C")
    )
    succeeds(erase_patient(admin, erased))
    warned = [admin.get(f"/api/v1/cases/{case['id']}").json()["warnings"] for case in (one, other)]
    assert [[warning["case_id"] for warning in each] for each in warned] == [[other["id"]], [one["id"]]]


def test_a_follow_up_forgets_what_an_erased_case_said(desk, api):
    erased = desk.case("suspicious")
    follow_up = desk.case("likely_benign", follows=erased)
    succeeds(api("admin").post(f"/api/v1/cases/{erased}/erasure", json={"confirmation": erased[:8]}))
    assert (desk.get(follow_up).json()["standing"]["code"], desk.lists_holding(follow_up)) == (
        "likely_benign",
        [],
    )


def test_a_case_with_no_patient_is_erased_alone(clinic, api):
    admin = api("admin")
    case = full_record(admin)
    follow_up = new_case(admin, {"lesion": {"id": case["lesion"]["id"]}}, picture(2))

    def erase(case):
        succeeds(admin.post(f"/api/v1/cases/{case['id']}/erasure", json={"confirmation": case["id"][:8]}))

    erase(case)
    assert files_holding(clinic, MARK.encode(), picture(1)) == []
    succeeds(admin.get(f"/api/v1/cases/{follow_up['id']}/image"))
    erase(follow_up)
    assert tables_holding(clinic, MARK, case["id"], case["lesion"]["id"]) == {"audit_events"}


def test_a_patient_without_a_case_leaves_no_trace_either(clinic, api):
    with clinic.db.write() as session:
        session.add(patient := Patient(identifier=IDENTIFIER, issuer=""))
    succeeds(erase_patient(api("admin"), {"patient": {"id": patient.id}}))
    assert files_holding(clinic, MARK.encode()) == []


def test_a_wrong_confirmation_or_target_erases_nothing(api):
    admin = api("admin")
    case = new_case(admin, {"patient": {"identifier": IDENTIFIER}})
    assert erase_patient(admin, case, "someone else").json()["code"] == "not_confirmed"
    alone = admin.post(f"/api/v1/cases/{case['id']}/erasure", json={"confirmation": case["id"][:8]})
    assert alone.json()["code"] == "case_has_patient"
    assert erase_patient(api("reviewer"), case).status_code == 403
    succeeds(admin.get(f"/api/v1/cases/{case['id']}/image"))


def test_a_crash_after_the_commit_is_finished_when_a_server_starts(clinic, app, api, monkeypatch):
    admin = api("admin")
    case = new_case(admin, {"patient": {"identifier": IDENTIFIER}}, picture(1))
    monkeypatch.setattr(erasing, "clear_leftovers", lambda _: 1 / 0)
    assert erase_patient(admin, case).status_code == 500
    assert files_holding(clinic, picture(1))

    with TestClient(app):
        eventually(lambda: not tables_holding(clinic, case["image_id"]))
    assert files_holding(clinic, MARK.encode(), picture(1)) == []


def test_an_image_store_that_is_away_is_reported_and_tried_again(clinic, api, monkeypatch):
    def away(_image_id):
        raise Unavailable("Away.")

    admin = api("admin")
    case = new_case(admin, {"patient": {"identifier": IDENTIFIER}}, picture(1))
    with monkeypatch.context() as patch:
        patch.setattr(clinic.images, "delete", away)
        assert erase_patient(admin, case).json()["complete"] is False
    assert clear_leftovers(clinic)
    assert files_holding(clinic, picture(1)) == []


@pytest.mark.parametrize("database_url", [None])
def test_a_long_read_only_delays_the_emptying_of_the_log(clinic, api, monkeypatch):
    monkeypatch.setattr(leftovers, "_WAIT_FOR_READERS_MS", 10)
    admin = api("admin")
    case = new_case(admin, {"patient": {"identifier": IDENTIFIER}})
    with closing(sqlite3.connect(clinic.db.engine.url.database)) as backup:
        backup.execute("BEGIN").execute("SELECT * FROM patients")
        assert erase_patient(admin, case).json()["complete"] is False
    assert clear_leftovers(clinic)
    assert files_holding(clinic, MARK.encode()) == []


@pytest.mark.parametrize("database_url", [None])
def test_an_upload_waits_for_a_rewrite_that_outlasts_sqlites_patience(clinic, api):
    admin, uploads = api("admin"), []
    case = new_case(admin, {"patient": {"identifier": IDENTIFIER}})

    @event.listens_for(clinic.db.engine, "checkout")
    def lose_patience(connection, *_):
        connection.execute("PRAGMA busy_timeout=0")

    @event.listens_for(clinic.db.engine, "before_cursor_execute")
    def upload_meanwhile(_connection, cursor, statement, *_):
        if statement == "VACUUM":
            cursor.execute("BEGIN IMMEDIATE")
            uploads.append(pool.submit(new_case, admin, {}, picture(2)))
            wait(uploads, timeout=1)
            cursor.execute("ROLLBACK")

    with ThreadPoolExecutor(1) as pool:
        assert erase_patient(admin, case).json()["complete"]
    succeeds(admin.get(f"/api/v1/cases/{uploads[0].result()['id']}"))


@pytest.mark.parametrize("database_url", [None])
def test_a_rewrite_that_fills_the_disk_gives_the_space_back_and_is_logged(clinic, api, caplog):
    def fill_the_disk(_connection, _cursor, statement, *_):
        if statement == "VACUUM":
            raise OperationalError(statement, None, sqlite3.OperationalError("database or disk is full"))

    admin = api("admin")
    case = new_case(admin, {"patient": {"identifier": IDENTIFIER}})
    event.listen(clinic.db.engine, "after_cursor_execute", fill_the_disk)
    assert erase_patient(admin, case).json()["complete"] is False
    assert Path(f"{clinic.db.engine.url.database}-wal").stat().st_size == 0
    assert "An erasure is unfinished" in caplog.text


@pytest.mark.parametrize("database_url", [None])
def test_no_copy_stays_in_a_page_that_a_row_once_moved_from(clinic):
    chance = random.Random(1)
    identifiers = [f"{chance.getrandbits(40):013}{chance.choice([MARK, 'stays'])}" for _ in range(20_000)]
    with clinic.db.write() as session:
        session.add_all(
            Patient(id=UUID(int=chance.getrandbits(128)), identifier=each, issuer="") for each in identifiers
        )
    with clinic.db.write() as session:
        session.connection().execute(delete(Patient).where(Patient.identifier.endswith(MARK)))
        session.add(Leftover())
    assert clear_leftovers(clinic)
    assert files_holding(clinic, MARK.encode()) == []
    with clinic.db.read() as session:
        assert session.scalar(select(func.count(Patient.id))) == sum("stays" in each for each in identifiers)


def test_every_table_about_a_patient_follows_the_erasure_on_an_index(app):
    erased = {"patients"}
    for table in Table.metadata.sorted_tables:
        for key in table.foreign_keys:
            if key.column.table.name not in erased:
                continue
            assert key.ondelete in ("CASCADE", "SET NULL"), key
            if key.ondelete == "CASCADE":
                erased.add(table.name)
            keyed = [
                *table.indexes,
                *(each for each in table.constraints if each not in table.foreign_key_constraints),
            ]
            assert any(list(each.columns)[:1] == [key.parent] for each in keyed), key.parent
    assert {"images", "verdicts", "histology"} <= erased
    assert set(Table.metadata.tables) - erased == set(HOLD_NO_PATIENT.split()), "Erase it, or list it."

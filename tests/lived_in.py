"""A made-up clinic with a row in every table, and everything that a clinic holds."""

from datetime import timedelta
from uuid import UUID, uuid4

from fastapi.testclient import TestClient
from sqlalchemy import select

from app.access.accounts.schemas import NewKey, NewUser
from app.access.ehr.models import EhrCall, Launch
from app.access.local.keys import create_key
from app.access.local.users import create_user
from app.access.smart.models import AccessToken
from app.chart.models import HeatMap, PendingRebuild
from app.features.backup.stored_objects import named_objects
from app.features.erasure.models import Leftover
from app.features.laboratory.models import RunningImport
from app.features.models.models import InstalledBundle
from app.features.notifications.mailroom import pass_on_alerts
from app.http.cookies import CSRF_COOKIE, CSRF_HEADER
from app.platform.storage.tables import now
from app.server import create_app
from app.tables import METADATA
from tests.app.features.similar.arranging import index_all
from tests.app.visiting import Visiting
from tests.samples import PASSWORD, REFERRED, blank_picture, new_case
from tests.scripted import picture_ending

EMAIL = "zoë@example.org"
NOTE = 'Grew «fast», 3 µm; "bled" \\ 🩸\nSecond line'


def client_of(clinic, key):
    """It runs no background work, so batches and deliveries stay waiting."""
    return TestClient(create_app(clinic), headers={"Authorization": f"Bearer {key}"}, follow_redirects=False)


def live_in(clinic):
    """Takes a scripted clinic, and returns an admin's key."""
    key = create_key(clinic, None, new=NewKey(name="Records system", role="admin"))
    client = client_of(clinic, key.token)

    def send(path, body=None, method="POST", **options):
        response = client.request(method, f"/api/v1{path}", json=body, **options)
        assert response.is_success, (path, response.text)
        return response

    user = create_user(clinic, None, new=NewUser(email=EMAIL, name="Zoë Ó", role="admin"), password=PASSWORD)
    invited = send("/users", {"email": "new@example.org", "role": "reviewer"}).json()
    send(f"/users/{invited['id']}/password-link")
    browser = TestClient(client.app, cookies={CSRF_COOKIE: "t"}, headers={CSRF_HEADER: "t"})
    for email, password in (EMAIL, PASSWORD), ("nobody@example.org", "a wrong guess"):
        browser.post("/login", data={"email": email, "password": password}, follow_redirects=False)
    hook = send("/webhooks", {"url": "http://127.0.0.1:9/hook"}).json()
    send(f"/webhooks/{hook['id']}", {"paused": True}, "PATCH")
    ehr = send(
        "/ehrs",
        {"name": "EHR", "fhir_url": "https://ehr.test/fhir", "client_id": "skin", "writes_back": True},
    ).json()
    send(f"/ehrs/{ehr['id']}/links", {"ehr_user": "Practitioner/1", "user_id": str(user.id)})
    send("/identifier-systems", {"systems": ["urn:oid:1.2.3"]}, "PUT")
    send("/second-read", {"percent": 2.5}, "PUT")
    send("/letterhead", {"name": "Hårbour Clinic", "contact": NOTE}, "PUT")
    send("/training-data/basis", {"basis": NOTE}, "PUT")
    send("/keys", {"name": "Riverside's system", "role": "referrer", "practice": "Riverside"})
    send("/queue/rules", {"holidays": ["2027-12-25"]}, "PUT")
    send("/queue/phrases", {"phrases": [NOTE]}, "PUT")
    send("/queue/preferences", {"blind": True}, "PUT")
    version = clinic.model.current().assessor.bundle.version
    send("/model/thresholds", {"thresholds": None, "bundle_version": version, "note": NOTE}, "PUT")

    entered = {
        "patient": {"identifier": "Å-17", "name": "Åsa Ó", "age": 67, "sex": "male", "fitzpatrick": 2},
        "lesion": {"site": "head_neck", "size_mm": 6.5},
        "findings": {"arborizing_telangiectasia": True, "pigment_network": False},
    }
    photo = picture_ending("suspicious")
    reviewed = new_case(client, entered | REFERRED, photo)
    assert reviewed["assessment"]["image"]
    path = f"/cases/{reviewed['id']}"
    send(f"{path}/impressions", {"diagnosis": "bcc", "note": NOTE})
    send(f"{path}/claim")
    answered = send(f"{path}/verdicts", {"decision": "biopsy", "diagnosis": "bcc", "note": NOTE}).json()
    send(f"{path}/seen", {"verdict_id": answered["referral"]["verdict"]["id"]})
    send(f"{path}/histology", {"diagnosis": "bcc", "reported_on": f"{now():%Y-%m-%d}", "note": NOTE})
    send(f"{path}/plans", {"action": "monitor", "recall_on": f"{now() + timedelta(days=90):%Y-%m-%d}"})
    follow_up = new_case(client, {"lesion": {"id": reviewed["lesion"]["id"]}} | REFERRED, photo)
    send(f"/cases/{follow_up['id']}/assessments", {"findings": {"pigment_network": True}})
    send(f"/cases/{follow_up['id']}/claim")
    new_case(client, image=blank_picture())
    visit = Visiting(client, "Å-17")
    visit.lesion()
    visit.sign(note=NOTE, accept_gaps=True).raise_for_status()
    visit.drop(amend=True)
    send(f"/visits/{visit.id}/phone-link")
    send(f"/ehrs/{ehr['id']}", ehr["settings"] | {"name": "EHR", "writes_back": False}, "PUT")
    results = {"file": ("results.csv", f"Ref,Diagnosis\nÅ-17,{NOTE.split(',')[0]}")}
    choices = {"columns": '{"Ref": "patient_identifier"}'}
    send("/histology/import?keep_unmatched=true", files=results, data=choices)
    send("/batches", files=[("files", ("waiting.jpg", blank_picture())), ("files", ("empty.jpg", b""))])
    index_all(clinic)

    mail = {"host": "127.0.0.1", "port": 9, "sender": EMAIL, "link_base": "https://clinic.example"}
    send("/mail-server", mail, "PUT")
    send("/me/notice-preferences", {"channels": {"daily": "off"}}, "PUT")
    pass_on_alerts(clinic)

    # A real bundle is far too large to keep among the tests.
    bundle_id, bundle = uuid4(), b"stands for a bundle"
    sha256 = clinic.images.put(bundle_id, bundle)
    with clinic.db.write() as session:
        installed = {"version": "other", "sha256": sha256, "size_bytes": len(bundle)}
        session.add(InstalledBundle(id=bundle_id, installed_by_id=user.id, **installed))
        session.add(PendingRebuild())
        session.add(RunningImport(created_by_id=user.id, done=1, total=2))
        session.add(HeatMap(image_id=UUID(reviewed["images"][0]["id"]), model_version="other", png=b"\0\xff"))
        session.add(Leftover())
        launched = {"ehr_id": UUID(ehr["id"]), "user_id": user.id, "visit_id": UUID(visit.id)}
        session.add(Launch(**launched, ehr_patient_id="7"))
        session.add(EhrCall(ehr_id=UUID(ehr["id"]), jti_hash="a", expires_at=now()))
        session.add(AccessToken(client_id=key.id, jti_hash="a", token_hash="b", scope="", expires_at=now()))
    return key.token


def contents(clinic):
    """Every row, read through the models' own types, and every object that one names."""
    with clinic.db.engine.connect() as connection:
        held = {
            name: {row[: len(table.primary_key)]: row for row in connection.execute(_keyed(table))}
            for name, table in METADATA.tables.items()
        }
        held["objects"] = {name: clinic.images.get(name) for name, _ in named_objects(connection)}
    # A copy is itself audited.
    events = held["audit_events"].items()
    held["audit_events"] = {key: row for key, row in events if not row.action.startswith("clinic.")}
    return held


def _keyed(table):
    return select(*(column.label(None) for column in table.primary_key), table)

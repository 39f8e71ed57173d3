"""Every route, called by a narrowed key with the real ids of someone else's records."""

import re
from types import SimpleNamespace
from uuid import uuid4

import pytest
from sqlalchemy import select

from app.access.accounts.actor import Role
from app.chart.care.worklists import Worklist
from app.platform.storage.tables import Table
from tests.app.arranged import arranged_case
from tests.app.http.test_permissions import guarded_routes
from tests.app.visiting import Visiting
from tests.samples import new_case, picture

IDENTIFIER, PRIVATE = "THEIRS-17", "private-words"
WRITTEN_BY_READING = ("audit_events", "heat_maps")
OWN_CHOICES = ("notice_preferences", "accounts", "saved_phrases")


@pytest.fixture
def database_url():
    return None


@pytest.fixture(params=["own cases", "referrer"])
def narrowed(request, api):
    """With as high a role as its limit allows."""
    return api("admin", own_cases_only=True) if request.param == "own cases" else api("referrer")


@pytest.fixture
def theirs(api):
    """A patient whose case is in the queue, with a plan and histology; a batch; an unmatched result."""
    owner, sender = api("admin"), api("referrer", practice=PRIVATE)
    entered = {"patient": {"identifier": IDENTIFIER, "age": 67}, "external_id": PRIVATE, "question": PRIVATE}
    case = new_case(sender, entered)
    path = f"/api/v1/cases/{case['id']}"
    owner.post(f"{path}/plans", json={"action": "biopsy", "note": PRIVATE}).raise_for_status()
    owner.post(f"{path}/histology", json={"diagnosis": "mel", "note": PRIVATE}).raise_for_status()
    batch = sender.post("/api/v1/batches", files={"files": (f"{PRIVATE}.jpg", picture())}).json()
    patient = f"/api/v1/patients/{case['patient']['id']}"
    record = owner.post(f"{patient}/identifiers", json={"identifier": f"{IDENTIFIER}-B"}).json()
    owner.patch(patient, json={"name": PRIVATE}).raise_for_status()
    visit = Visiting(owner, IDENTIFIER)
    table = {"file": ("results.csv", f"mrn,diagnosis\n{IDENTIFIER},{PRIVATE}")}
    report = owner.post("/api/v1/histology/import?keep_unmatched=true", files=table).json()
    ids = {
        "notice_id": str(uuid4()),  # a key is given no notices; test_notices.py tries another user's
        "record_id": record["other_identifiers"][0]["id"],
        "visit_id": visit.id,
        "photo_id": visit.drop(),
        "result_id": report["unmatched"][0]["id"],
        "case_id": case["id"],
        "patient_id": case["patient"]["id"],
        "lesion_id": case["lesion"]["id"],
        "batch_id": batch["id"],
    }
    return SimpleNamespace(
        owner=owner, ids=ids, image_id=case["images"][0]["id"], assessment_id=case["assessment_id"]
    )


def addresses(route, theirs):
    """The route's path, filled in every way that reaches their records."""
    if route.path.endswith("{name}"):
        return [route.path.format(name=name) for name in Worklist]
    if fhir_type := re.fullmatch(r"/fhir/(\w+)/\{id\}", route.path):
        if fhir_type[1] == "Binary":
            return [route.path.format(id=theirs.image_id)]
        found = theirs.owner.get(f"/fhir/{fhir_type[1]}").json().get("entry", [])
        return [route.path.format(id=entry["resource"]["id"]) for entry in found[:3]]
    if route.permission.role is Role.ADMIN:
        known = {**theirs.ids, "kind": "patients", "subject_id": theirs.ids["patient_id"]}
        return [re.sub(r"\{(.*?)\}", lambda name: known.get(name[1], theirs.image_id), route.path)]
    return [
        route.path.format(**theirs.ids, image_id=theirs.image_id, verdict_id=theirs.image_id)
    ]  # a new kind of id needs a record


def body(method, path, theirs):
    """Valid for the route, so that the answer comes from its access check and not from validation."""
    if method == "GET":
        return {"params": {"patient_id": theirs.ids["patient_id"]}} if path.endswith("/merge") else {}
    if path.endswith("/import"):
        table = f"case_id,diagnosis\n{theirs.ids['case_id']},nevus\n"
        return {"files": {"file": ("results.csv", table)}}
    if re.search(r"/(retake|views|context|context-images|photos?|photo-checks|same-image|assess)$", path):
        return {"files": {"image": ("lesion.jpg", picture())}}
    by_ending = {
        "/plans?": {"action": "biopsy"},
        "/(impressions?|histology)": {"diagnosis": "nv"},
        "/verdicts?": {"decision": "discharge"},
        "/withdraw-photo": {"image_id": theirs.image_id},
        "/findings": {"assessment_id": theirs.assessment_id},
        "/(place|move)": {"region": "Nape"},
        "/visits/.*/patient": {"patient_id": theirs.ids["patient_id"]},
        "/discharge": {"case_ids" if path.startswith("/api/") else "case_ids[]": [theirs.ids["case_id"]]},
        "/(sign|signatures)": {"version": "any"},
        "/details": {"assessment_id": theirs.assessment_id},
        "/dismiss": {"reason": "None"},
        "/seen": {"verdict_id": theirs.image_id},
        "/patients/search": {"identifier": IDENTIFIER[:4]},
        "/identifiers": {"identifier": "MINE-2"},
        "/merges?": {"patient_id": theirs.ids["patient_id"]},
        "/cases/search": {"patient_identifier": IDENTIFIER},
        "/known": {"patient.identifier": IDENTIFIER.lower()},
    }
    fields = next((fields for ending, fields in by_ending.items() if re.search(f"{ending}$", path)), {})
    return {"json" if path.startswith("/api/") else "data": fields}


def walk(app, client, theirs):
    for route in guarded_routes(app):
        if route.permission.role:
            for path in addresses(route, theirs):
                for method in route.methods:
                    yield route, method, path, client.request(method, path, **body(method, path, theirs))


def stored(clinic, *but):
    with clinic.db.read() as session:
        tables = (
            table for name, table in Table.metadata.tables.items() if name not in (*WRITTEN_BY_READING, *but)
        )
        return {table.name: session.execute(select(table)).all() for table in tables}


def test_a_narrowed_key_sees_and_touches_nothing_else(app, api, clinic, theirs, narrowed):
    client, reader, faults = narrowed, api("admin", read_only=True), []
    marks = {IDENTIFIER, PRIVATE, theirs.image_id, *theirs.ids.values()}
    before = stored(clinic, *OWN_CHOICES)
    for route, method, path, response in walk(app, client, theirs):
        names_theirs = re.search(r"\{\w*id\}", route.path) and not path.startswith("/fhir/Device")
        if names_theirs and response.status_code not in (403, 404):
            faults.append((method, route.path, response.status_code))
        sent = f"{path} {body(method, path, theirs)}"
        if shown := [
            mark for mark in marks if mark not in sent and mark in f"{response.text}{response.headers}"
        ]:
            faults.append((method, route.path, shown))
        if response.status_code >= 500:
            faults.append((method, route.path, response.status_code))
        if names_theirs and method == "GET" and route.permission.role is not Role.ADMIN:
            assert reader.get(path).status_code != 404, f"{route.path} was tried on nothing"
    assert faults == []
    after = stored(clinic, *OWN_CHOICES)
    # The import page keeps the row that the key itself sent.
    own = [row for row in after["laboratory_rows"] if row.created_by_id == client.actor.id]
    after["laboratory_rows"] = [row for row in after["laboratory_rows"] if row not in own]
    assert ([row.case_id for row in own], after) == ([None] * client.actor.own_cases_only, before)


def test_what_a_limited_key_is_told_does_not_change_when_others_add_records(request, app, narrowed):
    """Counts and other traces that name no one."""
    client = narrowed
    paths = [
        r.path for r in guarded_routes(app) if "GET" in r.methods and r.permission.role and "{" not in r.path
    ]

    def answers():
        unique = r'[0-9a-f-]{36}|"(lastUpdated|timestamp)":"[^"]*"'
        return {path: re.sub(unique, "", client.get(path).text) for path in paths}

    answers()  # takes the CSRF cookie
    before = answers()
    request.getfixturevalue("theirs")
    assert [path for path, text in answers().items() if text != before[path]] == []


def test_sharing_a_patient_or_photo_opens_none_of_their_cases(app, theirs, narrowed):
    client = narrowed
    own = new_case(client, {"patient": {"identifier": IDENTIFIER}})
    other = new_case(client, {"patient": {"identifier": "MINE-1"}})
    moved = client.put(f"/api/v1/cases/{own['id']}/filing", json={"lesion_id": theirs.ids["lesion_id"]})
    assert moved.status_code in (404, 422)
    answers = [("own", str(own)), ("other", str(other))]
    answers += [(path, response.text) for _, _, path, response in walk(app, client, theirs)]
    for case in (own, other):
        answers += [
            (path, client.get(path).text) for path in (f"/cases/{case['id']}", f"/queue/{case['id']}")
        ]
    marks = (PRIVATE, theirs.ids["case_id"], theirs.ids["lesion_id"])
    leaks = [(path, mark) for path, text in answers for mark in marks if mark in text and mark not in path]
    assert [(path, mark) for path, mark in leaks if not path.endswith("/import")] == []  # it quotes its input


def test_a_read_only_key_leaves_every_record_as_it_was(app, api, clinic, theirs):
    client = api("admin", read_only=True)
    before = stored(clinic)
    statuses = {
        (method, path): response.status_code for _, method, path, response in walk(app, client, theirs)
    }
    assert list(statuses.values()).count(200) > 50
    assert [call for call, status in statuses.items() if status >= 500] == []
    assert stored(clinic) == before


def test_no_route_shows_a_blind_reviewer_the_result_of_a_waiting_case(app, api, clinic, theirs):
    client = api("reviewer")
    client.put("/api/v1/queue/preferences", json={"blind": True})
    case_id = arranged_case(clinic, theirs.owner.actor, "suspicious", patient="WAITING-1", risk=0.8713)
    case = theirs.owner.post(f"/api/v1/cases/{case_id}/referrals", json={}).json()
    theirs.ids |= {"case_id": case_id, "patient_id": case["patient"]["id"], "lesion_id": case["lesion"]["id"]}
    marks = ("0.8713", "87.13", "87.1%", "87%", "model's summary", "model&#39;s summary")

    def leaks(caller):
        reads = (route for route in guarded_routes(app) if route.permission.role and "GET" in route.methods)
        texts = {path: caller.get(path).text for route in reads for path in addresses(route, theirs)}
        return [path for path, text in texts.items() if any(mark in text for mark in marks)]

    assert leaks(client) == []
    assert len(leaks(api("reviewer", read_only=True))) > 10

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.access.smart.scopes import actions_held, grant
from tests.app.http.test_permissions import calls
from tests.samples import new_case, post_case

TYPES = ("*", "Patient", "Task")
ACTIONS = ("read", "write", "*", "r", "s", "rs", "c", "cu", "cruds", "x")
SCOPES = st.lists(st.sampled_from([f"system/{t}.{a}" for t in TYPES for a in ACTIONS]), max_size=4).map(
    " ".join
)


@pytest.fixture
def database_url():
    return None


@given(SCOPES, SCOPES)
def test_a_grant_is_exactly_what_was_both_registered_and_requested(registered, requested):
    granted = grant(registered=registered, requested=requested)
    for name in (*TYPES, "Media"):
        assert actions_held(granted, name) == actions_held(registered, name) & actions_held(requested, name)


def test_a_grant_keeps_the_spelling_that_was_asked_for():
    assert grant(registered="system/*.rs", requested="system/*.read openid system/*.write") == "system/*.read"


@pytest.mark.parametrize(
    ("scope", "allowed"),
    [
        ("system/*.read", "rest search report patient patients posted include chain modifier"),
        ("system/*.rs", "rest search report patient patients posted include chain modifier"),
        ("system/*.r", "report patient"),
        ("system/*.write", "submit"),
        ("system/*.cud", "submit"),
        ("system/*.u", ""),
        ("system/Patient.read", "patient patients"),
        ("system/Patient.r", "patient"),
        ("system/DiagnosticReport.*", "report posted"),
        ("system/*.*", "rest search report patient patients posted include chain modifier submit change"),
    ],
)
def test_a_token_can_do_just_what_its_scope_says(api, register, scope, allowed):
    case = new_case(api(), {"patient": {"identifier": "A-17"}})
    client = register().with_token(scope=scope)
    search = "/fhir/DiagnosticReport/_search"
    answers = {
        "rest": client.get(f"/api/v1/cases/{case['id']}"),
        "search": client.post("/api/v1/cases/search", json={}),
        "report": client.get(f"/fhir/DiagnosticReport/{case['id']}"),
        "patient": client.get(f"/fhir/Patient/{case['patient']['id']}"),
        "patients": client.get("/fhir/Patient?identifier=A-17"),
        "posted": client.post(search, data={"_count": "1"}),
        "include": client.post(search, data={"_include": "DiagnosticReport:subject"}),
        "chain": client.get("/fhir/DiagnosticReport?patient.identifier=A-17"),
        "modifier": client.get("/fhir/DiagnosticReport?patient:identifier=A-17"),
        "submit": post_case(client),
        "change": client.post(f"/api/v1/cases/{case['id']}/assessments", json={}),
        "queue": client.get("/api/v1/queue"),
        "keys": client.get("/api/v1/keys"),
    }
    assert {name for name, answer in answers.items() if answer.is_success} == set(allowed.split())
    assert {answer.status_code for answer in answers.values() if not answer.is_success} == {403}


def test_a_token_that_cannot_read_learns_nothing_by_submitting(api, register):
    case = new_case(api(), {"patient": {"identifier": "A-17", "age": 67}, "lesion": {"site": "nail"}})
    writer = register("system/*.write").with_token()
    assert post_case(writer, {"lesion": {"id": case["lesion"]["id"]}}).status_code in (404, 422)
    assert case["id"] not in post_case(writer, {"patient": {"identifier": "A-17"}}).text


def test_on_no_route_does_reading_allow_a_change_or_writing_a_read(app, register):
    system = register()
    reader, writer = (system.with_token(scope=f"system/*.{action}") for action in ("read", "write"))
    open_to_writer = set()
    for permission, method, path in calls(app):
        if permission.role:
            if method != "GET" and not permission.only_reads:
                assert reader.request(method, path).status_code == 403, (method, path)
            if writer.request(method, path).status_code != 403:
                open_to_writer.add((method, path.rstrip("/")))
    assert open_to_writer == {("POST", "/api/v1/cases"), ("POST", "/api/v1/assess"), ("POST", "/fhir")}

from datetime import timedelta
from uuid import uuid4

import pytest
from sqlalchemy import event

from app.features.audit_search.schemas import AuditSearch
from app.features.audit_search.search import search_trail
from app.features.audit_search.wording import in_words
from app.platform.storage.tables import now
from tests.samples import all_pages, blank_picture, new_case


@pytest.fixture
def day(api):
    """Two clinicians each make a case; then the second looks at the first's."""
    one, other = api(), api()
    first = new_case(one, {"patient": {"identifier": "MRN-1"}}, blank_picture())
    noon = now()
    second = new_case(other, {"patient": {"identifier": "MRN-2"}}, blank_picture())
    other.get(f"/api/v1/cases/{first['id']}")
    return first, second, other.actor, noon


def found(admin, **where):
    events = admin.post("/api/v1/audit/search", json=where).json()["items"]
    return [
        (each["action"], each["subject"]["id"])
        for each in events
        if each["action"] in ("case.created", "case.viewed")
    ]


def test_each_filter_finds_its_events_newest_first(api, day):
    first, second, other, noon = day
    admin = api("admin", read_only=True)
    made, made_next, viewed = (
        ("case.created", first["id"]),
        ("case.created", second["id"]),
        ("case.viewed", first["id"]),
    )
    assert found(admin) == [viewed, made_next, made]
    assert found(admin, actor_id=str(other.id)) == [viewed, made_next]
    assert found(admin, action="case.created") == [made_next, made]
    assert found(admin, case_id=first["id"]) == [viewed, made]
    assert found(admin, patient_id=second["patient"]["id"]) == [made_next]
    assert found(admin, patient_identifier="mrn-1", actor_id=str(other.id)) == [viewed]
    assert found(admin, patient_identifier="MRN-1", case_id=second["id"]) == []
    assert found(admin, patient_identifier="nobody") == []
    assert found(admin, since=noon.isoformat()) == [viewed, made_next]
    assert found(admin, until=noon.isoformat()) == [made]


def test_pages_join_up_and_never_name_a_patient(api, day):
    admin = api("admin")
    whole = admin.get("/api/v1/audit")
    assert all_pages(admin, "/api/v1/audit", limit=2) == whole.json()["items"]
    assert "MRN-" not in whole.text
    assert admin.get("/api/v1/audit", params={"patient_identifier": "MRN-1"}).status_code == 422
    actions = {each["action"] for each in admin.get("/api/v1/audit/facets").json()["actions"]}
    assert actions == {each["action"] for each in whole.json()["items"]}


def test_looking_into_a_patients_trail_is_audited(api, day):
    admin = api("admin")
    found(admin, patient_identifier="MRN-1")
    newest = admin.get("/api/v1/audit").json()["items"][0]
    assert (newest["description"], newest["subject"]["id"]) == ("Audit trail viewed", day[0]["patient"]["id"])


def test_the_page_takes_a_pasted_address_and_names_what_is_wrong(browser_client, day):
    admin, case_id = browser_client("admin"), day[0]["id"]
    page = admin.post("/admin/audit", data={"case_id": f"https://clinic.example/cases/{case_id}#plan"})
    assert "Case viewed" in page.text
    assert day[1]["id"] not in page.text
    assert "first eight" in admin.post("/admin/audit", data={"case_id": case_id[:5]}).text
    backwards = {"since": now().isoformat(), "until": (now() - timedelta(1)).isoformat()}
    assert "ends before it begins" in admin.post("/admin/audit", data=backwards).text


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("case.viewed", "Case viewed"),
        ("case.histology_amended", "Histology amended"),
        ("user.sso_linked", "User SSO linked"),
        ("user.sign_in_failed", "Login failed"),
    ],
)
def test_actions_read_as_words(action, words):
    assert in_words(action) == words


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("period", [{}, {"since": "2020-01-01T00:00:00Z"}])
@pytest.mark.parametrize(
    ("where", "seeks"),
    [
        ({"until": "2999-01-01T00:00:00Z"}, "created_at<"),
        ({"actor_id": uuid4()}, "actor_id=?"),
        ({"action": "case.viewed"}, "action=?"),
        ({"actor_id": uuid4(), "action": "case.viewed"}, "actor_id=? AND action=?"),
        ({"case_id": uuid4(), "actor_id": uuid4(), "action": "case.viewed"}, "subject_id=?"),
        ({"patient_id": uuid4(), "action": "case.viewed"}, "subject_id=?"),
    ],
)
def test_a_search_seeks_in_an_index_and_sorts_nothing(clinic, api, where, seeks, period):
    actor, queries = api("admin").actor, []
    event.listen(clinic.db.engine, "before_cursor_execute", lambda *call: queries.append(call[2:4]))
    search_trail(clinic, actor, where=AuditSearch(**where, **period))
    statement, parameters = next(query for query in queries if "FROM audit_events" in query[0])
    with clinic.db.engine.connect() as connection:
        ((*_, step),) = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)
    assert step.startswith("SEARCH")
    assert seeks in step


def test_a_moved_cases_past_stays_in_the_trail_of_the_patient_it_was_under(api):
    admin = api("admin")
    case = new_case(admin, {"patient": {"identifier": "A"}})
    path = f"/api/v1/cases/{case['id']}"
    admin.get(path)
    moved = admin.put(f"{path}/filing", json={"patient": {"identifier": "B"}}).json()
    admin.get(f"{path}/note")
    trails = [all_pages(admin, "/api/v1/audit", patient_id=each["patient"]["id"]) for each in (case, moved)]
    assert [
        {event["action"] for event in trail if event["action"].startswith("case.")} for trail in trails
    ] == [
        {"case.created", "case.viewed"},
        {"case.refiled", "case.report_made"},
    ]


def test_a_case_is_found_by_the_short_id_that_the_trail_prints(browser_client, day):
    admin, (first, second, *_) = browser_client("admin"), day
    page = admin.post("/admin/audit", data={"case_id": f"Case {first['id'][:8]}"}).text
    assert first["id"] in page and second["id"] not in page
    assert "No case has" in admin.post("/admin/audit", data={"case_id": first["patient"]["id"][:8]}).text


def test_a_key_named_like_a_person_is_shown_as_a_key(browser_client):
    admin = browser_client("admin")
    token = admin.post("/api/v1/keys", json={"name": "Dr Amal", "role": "admin"}).json()["token"]
    admin.post(
        "/api/v1/keys", json={"name": "Other", "role": "admin"}, headers={"Authorization": f"Bearer {token}"}
    )
    page = admin.get("/admin/audit").text
    assert page.count("Dr Amal") == page.count("Dr Amal (API key)") > 2

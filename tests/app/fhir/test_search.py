from datetime import UTC, datetime
from urllib.parse import quote
from uuid import uuid4

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.diagnosticreport import DiagnosticReport
from fhirclient.models.patient import Patient
from fhirclient.server import FHIRServer

from app.fhir.query import Position, Query
from app.fhir.resource_types import RESOURCE_TYPES
from app.fhir.search import search
from app.fhir.values import period
from tests.app.chart.cases.test_query_plans import plan_of
from tests.app.fhir.checks import PATIENT_URL, bundle_of, entries, found, media, patient, read, valid
from tests.samples import REFERRED, blank_picture, new_case

MRN = "https://ehr.example/mrn"
SQLITE_ONLY = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def client(api):
    return api()


@pytest.fixture
def cases(client):
    """Two lesions of one patient; the same number from another issuer; and a quick case."""
    first = {"patient": {"identifier": "7", "issuer": MRN}, "findings": {"vessels": True, "pink_veil": False}}
    entered = [first | {"external_id": "a,b|c"}, first | REFERRED, {"patient": {"identifier": "7"}}, {}]
    return [new_case(client, case, blank_picture()) for case in entered]


def test_each_parameter_picks_its_cases(client, cases):
    ids = [case["id"] for case in cases]
    subject, second = cases[0]["patient"]["id"], quote(cases[1]["created_at"])
    for query, expected in {
        "": [3, 2, 1, 0],
        "_sort=date&_format=json": [0, 1, 2, 3],
        f"_id={ids[0]},{ids[2]},nonsense": [2, 0],
        f"_id={ids[0]}&_id={ids[2]}": [],
        f"patient={subject}": [1, 0],
        f"subject:Patient=http://testserver/fhir/Patient/{subject}": [1, 0],
        f"subject=Group/{subject}": [],
        f"patient=Patient/{cases[3]['lesion']['id']}": [3],
        f"patient={cases[0]['lesion']['id']}": [],
        "patient.identifier=7": [2, 1, 0],
        f"patient.identifier={MRN}|7": [1, 0],
        "subject:identifier=|7": [2],
        "patient.identifier=urn:other|7": [],
        r"identifier=a\,b\|c": [0],
        r"identifier=urn:other|a\,b\|c": [],
        f"identifier=urn:ietf:rfc:3986|urn:uuid:{ids[1]}": [1],
        "status=final,cancelled": [],
        "status=preliminary,final&patient.identifier=|7": [2],
        f"date=ge{second}": [3, 2, 1],
        f"date=lt{second}": [0],
        f"date=ge2020&date=le{cases[3]['created_at'][:10]}": [3, 2, 1, 0],
        "date=2020-02": [],
        f"_lastUpdated=gt{quote(cases[1]['updated_at'])}": [2, 3],
        f"media=Media/{cases[2]['image_id']}": [2],
        f"based-on={cases[1]['referral']['id']}": [1],
    }.items():
        assert found(client, "DiagnosticReport", f"_count=2&{query}") == [ids[n] for n in expected], query


def test_a_patient_is_listed_once(client, cases):
    follow_up = new_case(client, {"lesion": {"id": cases[3]["lesion"]["id"]}}, blank_picture())
    expected = [follow_up["lesion"]["id"], cases[2]["patient"]["id"], cases[0]["patient"]["id"]]
    assert found(client, "Patient", "_count=1") == expected
    assert found(client, "Patient", f"identifier={MRN}|7") == expected[2:]


def test_pages_split_a_cases_observations_and_lose_none(client, cases):
    every = found(client, "Observation")
    assert found(client, "Observation", "_count=1") == every
    assert len(set(every)) == len(every) == 9
    sought = found(client, "Observation", "code=urn:lesionwise:finding|vessels&_count=1")
    assert sought == [f"{case['id']}.vessels" for case in (cases[1], cases[0])]


@SQLITE_ONLY
def test_a_rare_code_is_found_beyond_the_cases_that_one_page_looks_through(client, cases, monkeypatch):
    monkeypatch.setattr("app.fhir.search.MAX_COUNT", 0)
    assert len(found(client, "Observation", "code=vessels")) == 2


@SQLITE_ONLY
def test_includes_come_once_each(client, cases):
    bundle = read(
        client, "DiagnosticReport", patient=cases[0]["patient"]["id"], _include="DiagnosticReport:subject"
    )
    assert (bundle["total"], [each["resourceType"] for each in entries(bundle, "include")]) == (
        2,
        ["Patient"],
    )
    whole = read(client, "DiagnosticReport", _id=cases[1]["id"], _include="*")
    included = sorted(f"{each['resourceType']}/{each['id']}" for each in entries(whole, "include"))
    report = entries(whole)[0]
    references = [report["subject"], *report["result"], *report["basedOn"], report["media"][0]["link"]]
    assert included == sorted(each["reference"] for each in references)


def test_a_count_of_none_gives_the_total_of_every_page(client, cases, monkeypatch):
    for kind, query in [*((kind, "") for kind in RESOURCE_TYPES), ("Observation", "code=vessels")]:
        for spelling in ("_count=0", "_summary=count"):
            bundle = read(client, f"{kind}?{query}&{spelling}")
            assert (bundle["total"], entries(bundle)) == (len(found(client, kind, query)), []), kind
    monkeypatch.setattr("app.fhir.search._MOST_CASES_COUNTED", 3)
    valid(client.get("/fhir/Observation?_count=0"), 400)
    assert read(client, "DiagnosticReport", _count=0)["total"] == 4


@SQLITE_ONLY
def test_an_include_may_name_the_type_of_its_target(client, cases):
    def included(target):
        return entries(
            read(client, "DiagnosticReport", _include=f"DiagnosticReport:result{target}"), "include"
        )

    assert included(":Observation") == included("") != included(":Patient") == []


@SQLITE_ONLY
def test_a_search_by_post_joins_the_body_and_the_address(api, cases):
    reader = api(read_only=True)
    response = reader.post("/fhir/DiagnosticReport/_search?_count=1", data={"patient.identifier": "|7"})
    assert [report["id"] for report in entries(valid(response))] == [cases[2]["id"]]
    valid(reader.post("/fhir/DiagnosticReport/_search", json={"patient.identifier": "7"}), 415)
    valid(reader.post("/fhir/DiagnosticReport/_search", content="patient.identifier=7"), 415)


@SQLITE_ONLY
def test_what_is_not_understood_is_refused_and_never_widens_the_result(client):
    for query in [
        *("pateint=1", "patient=", "patient", "patient=1,", "patient:missing=true", "status:not=final"),
        *("patient.name=Smith", f"patient.identifier={MRN}|", "identifier=a|b|c", "identifier=%00"),
        *("date=yesterday", "date=ap2027", "date=2027-02-30", "date=9999", "date=0001-01-01T00:00%2B10:00"),
        *("_count=-1", "_sort=status", "_include=Patient:link", "_revinclude=*", "_format=xml"),
        *("_cursor=x", "_summary=text", "_id=" + "1," * 300 + "1"),
    ]:
        valid(client.get(f"/fhir/DiagnosticReport?{query}", headers={"Prefer": "handling=lenient"}), 400)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2027", "2027-01-01T00:00Z", "2028-01-01T00:00Z"),
        ("2028", "2028-01-01T00:00Z", "2029-01-01T00:00Z"),
        ("2027-02", "2027-02-01T00:00Z", "2027-03-01T00:00Z"),
        ("2027-12-31", "2027-12-31T00:00Z", "2028-01-01T00:00Z"),
        ("2027-01-01T10:00 02:00", "2027-01-01T08:00Z", "2027-01-01T08:01Z"),
        ("2027-01-01T10:00:05Z", "2027-01-01T10:00:05Z", "2027-01-01T10:00:06Z"),
        ("2027-01-01T10:00:05.123Z", "2027-01-01T10:00:05.123Z", "2027-01-01T10:00:05.124Z"),
    ],
)
def test_a_date_spans_its_precision(text, start, end):
    assert period(text) == (datetime.fromisoformat(start), datetime.fromisoformat(end))


@SQLITE_ONLY
@pytest.mark.parametrize("limited", [False, True])
def test_every_search_seeks_in_an_index_that_suits_it(clinic, api, limited):
    actor, some = api(own_cases_only=limited).actor, uuid4()
    resume = ("_cursor", Position(datetime.now(UTC), some, "").cursor)
    narrow = {"_id", "patient", "subject", "patient.identifier", "subject.identifier", "identifier"}
    narrow |= {"media", "based-on", "focus"}
    for kind in (RESOURCE_TYPES[name] for name in RESOURCE_TYPES.keys() - {"Device", "CodeSystem"}):
        for name, parameter in kind.parameters.items():
            value = {"date": "ge2027", "token": f"{some},urn:uuid:{some}"}.get(parameter.type, str(some))
            terms = [(name, parameter.documentation.split(",")[0] if name == "status" else value), resume]
            if name != "date" and "date" in kind.parameters:
                terms.append(("date", "ge2020"))
            query = Query.of(kind, terms)
            plan = plan_of(clinic, lambda query=query: search(clinic, actor, query=query))
            assert not [step for step in plan if step.startswith("SCAN")], (kind.name, name, plan)
            walks = [step for step in plan if " cases " in step and ("_at" in step or "created_by" in step)]
            if name in narrow:
                assert not walks, (kind.name, name, plan)
            else:
                # The last step sorts the page, whose cases were fetched by id.
                assert "(id=?)" in plan[0] and len(walks) == 1, (name, plan)
                assert not any("TEMP B-TREE" in step for step in plan[:-1]), (name, plan)


@SQLITE_ONLY
def test_a_fhir_client_library_submits_searches_and_follows_references(live_server, client, cases):
    server = FHIRServer(None, f"{live_server}/fhir")
    server.session.headers["Authorization"] = client.headers["Authorization"]
    assert server.capabilityStatement.fhirVersion == "4.0.1"
    identifier = [{"system": MRN, "value": "7"}]
    sent = Bundle(bundle_of(patient(identifier=identifier), media(subject={"reference": PATIENT_URL})))
    answer = Bundle(sent.create(server))
    wanted = {"patient.identifier": f"{MRN}|7", "_count": "2"}
    reports = list(DiagnosticReport.where(wanted).perform_resources_iter(server))
    assert [report.id for report in reports[1:]] == [cases[1]["id"], cases[0]["id"]]
    report = DiagnosticReport.read(reports[0].id, server)
    assert report.media[0].link.reference == answer.entry[1].response.location
    assert report.subject.resolved(Patient).identifier[0].value == "7"

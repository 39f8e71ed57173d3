import base64
from itertools import chain

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from app.access.audit.models import AuditEvent
from app.fhir.resource_types import RESOURCE_TYPES
from ml.vocabulary import FINDINGS
from tests import node
from tests.app.fhir.checks import entries, found, read, valid, walk
from tests.samples import REFERRED, blank_picture, new_case, post_case

EVERYTHING = {
    "patient": {
        **{"identifier": "A-17", "issuer": "https://ehr.example/mrn", "age": 67, "sex": "male"},
        **{"fitzpatrick": 2, "ethnicity": "hispanic", "geography": "above_tropic_of_cancer"},
    },
    "lesion": {"site": "head_neck", "size_mm": 6.5, "side": "left"},
    "findings": {finding.name: (True, False, None)[index % 3] for index, finding in enumerate(FINDINGS)},
    "concern": {"bleeding": True},
    "external_id": "order-1",
    "question": "Is this a BCC?",
}


@pytest.fixture
def database_url():
    return None


def act(client, case, action, /, **body):
    response = client.post(f"/api/v1/cases/{case['id']}/{action}", json=body)
    assert response.is_success, response.text
    return response.json()


def codes(report):
    return [concept["coding"][0]["code"] for concept in report["conclusionCode"]]


@pytest.fixture
def busy_client(api, image_ending):
    client = api("reviewer")
    whole = new_case(client, EVERYTHING, image_ending("suspicious"))
    act(client, whole, "verdicts", decision="biopsy", diagnosis="bcc", note="Punch.")
    act(client, whole, "plans", action="biopsy")
    act(client, whole, "histology", diagnosis="other_malignant")
    act(client, whole, "referrals")
    act(client, whole, "claim")
    new_case(client, REFERRED, blank_picture())
    return client


@node.needs_node
def test_every_resource_keeps_the_invariants(busy_client):
    for address in ("metadata", *RESOURCE_TYPES):
        answer = read(busy_client, address)
        for resource in (answer, *entries(answer)):
            assert node.ask(resource, "validate.mjs", "medplum") == []
    [observation, *_] = entries(read(busy_client, "Observation", code="assessment"))
    assert "obs-6" in str(
        node.ask(observation | {"dataAbsentReason": {"text": "?"}}, "validate.mjs", "medplum")
    )
    assert node.ask(observation | {"status": "done"}, "validate.mjs")


def test_every_resource_is_valid_and_every_reference_and_code_resolves(busy_client):
    client = busy_client
    searched = {kind: entries(read(client, kind)) for kind in RESOURCE_TYPES}
    assert all(searched.values())
    resources = {f"{each['resourceType']}/{each['id']}": each for each in chain(*searched.values())}
    for address, resource in resources.items():
        assert read(client, address) == resource
    elements = [value for value in walk(list(resources.values())) if isinstance(value, dict)]
    assert {element["reference"] for element in elements if "reference" in element} <= resources.keys()
    published = {
        (system["url"], term["code"], term["display"])
        for system in searched["CodeSystem"]
        for term in system["concept"]
    }
    used = {tuple(each.values()) for each in elements if list(each) == ["system", "code", "display"]}
    assert {coding for coding in used if coding[0].startswith("urn:lesionwise")} <= published
    [pdf] = searched["DiagnosticReport"][0]["presentedForm"]
    assert client.get(f"/fhir/{pdf['url']}").content.startswith(b"%PDF")
    assert read(client, pdf["url"], _format="json")["contentType"] == pdf["contentType"]
    for image in searched["Media"]:
        jpeg = client.get(f"/fhir/{image['content']['url']}").content
        assert jpeg.startswith(b"\xff\xd8")
        assert base64.b64decode(read(client, image["content"]["url"], _format="json")["data"]) == jpeg


def test_the_risks_are_the_cases_in_percent_and_marked_as_machine_made(api, image_ending):
    client = api()
    case = new_case(client, image=image_ending("suspicious"))
    scores = case["assessment"]["image"]
    risks = read(client, f"RiskAssessment/{case['id']}")
    given_risks = {
        each["outcome"]["coding"][0]["code"]: each["probabilityDecimal"] for each in risks["prediction"]
    }
    expected = {"cancer_risk": scores["cancer_risk"], **scores["probabilities"]}
    assert given_risks == pytest.approx({code: 100 * risk for code, risk in expected.items()}, abs=1e-4)
    for address in ("RiskAssessment/{}", "DiagnosticReport/{}", "Observation/{}.assessment"):
        assert read(client, address.format(case["id"]))["meta"]["security"][0]["code"] == "AIAST"
    assert codes(read(client, f"DiagnosticReport/{case['id']}"))[0] == "suspicious"


def test_a_retake_has_no_risks(api):
    client = api()
    case = new_case(client, image=blank_picture())
    valid(client.get(f"/fhir/RiskAssessment/{case['id']}"), 404)
    assert codes(read(client, f"DiagnosticReport/{case['id']}")) == ["retake", "needs_retake", "retake"]


def test_a_report_is_signed_only_for_the_assessment_that_was_seen(api):
    client = api("reviewer")
    case = new_case(client, REFERRED)

    def state():
        report = read(client, f"DiagnosticReport/{case['id']}")
        assert found(client, "DiagnosticReport", f"status={report['status']}") == [case["id"]]
        return report["status"], len(report.get("resultsInterpreter", []))

    assert state() == ("preliminary", 0)
    act(client, case, "verdicts", decision="discharge")
    assert state() == ("final", 1)
    act(client, case, "plans", action="discharge")
    assert state() == ("amended", 2)
    act(client, case, "assessments", findings={"ulceration": True})
    assert state() == ("preliminary", 0)
    assert "discharge" not in codes(read(client, f"DiagnosticReport/{case['id']}"))
    act(client, case, "plans", action="excise")
    assert state() == ("amended", 1)


def test_a_call_for_a_new_photo_signs_nothing(api):
    client = api("reviewer")
    case = new_case(client, REFERRED)
    act(client, case, "verdicts", decision="new_photo")
    assert read(client, f"DiagnosticReport/{case['id']}")["status"] == "preliminary"


def test_a_cancer_never_reads_as_likely_benign(api, image_ending):
    client = api()
    case = new_case(client, image=image_ending("likely_benign"))
    assert codes(read(client, f"DiagnosticReport/{case['id']}"))[0] == "likely_benign"
    act(client, case, "histology", diagnosis="mel")
    report = read(client, f"DiagnosticReport/{case['id']}")
    assert codes(report) == ["mel", "not_cleared", "needs_plan", "cancer_on_histology"]
    assert report["conclusion"].startswith("Histology: melanoma")
    assessment = read(client, f"Observation/{case['id']}.assessment")
    assert assessment["valueCodeableConcept"]["coding"][0]["code"] == "not_cleared"


def test_only_histology_gets_an_icd_code_and_only_one_that_its_details_bear_out(api, image_ending):
    client = api()
    for site, result, expected in [
        ("trunk", {"diagnosis": "mel", "breslow_mm": 0.8}, ["mel", "93655004", "C43.5"]),
        ("head_neck", {"diagnosis": "mel", "invasion": "in_situ"}, ["mel", "93655004", "D03.9"]),
        ("trunk", {"diagnosis": "mel"}, ["mel", "93655004"]),
        ("mucosa", {"diagnosis": "mel", "invasion": "invasive"}, ["mel"]),
        ("upper_extremity", {"diagnosis": "bcc"}, ["bcc", "254701007", "C44.6"]),
        ("trunk", {"diagnosis": "bkl"}, ["bkl"]),
    ]:
        case = new_case(client, {"lesion": {"site": site}}, image_ending("suspicious"))
        act(client, case, "histology", **result)
        diagnosis = read(client, f"DiagnosticReport/{case['id']}")["conclusionCode"][0]
        assert [coding["code"] for coding in diagnosis["coding"]] == expected
    predictions = str(read(client, "RiskAssessment"))
    assert "93655004" in predictions and "icd-10" not in predictions


def test_a_task_follows_its_referral(api):
    client = api("reviewer")
    case = new_case(client, REFERRED)
    referral = case["referral"]["id"]
    for action, body, task, request in [
        (None, {}, "requested", "active"),
        ("claim", {}, "in-progress", "active"),
        ("verdicts", {"decision": "biopsy"}, "completed", "completed"),
    ]:
        if action:
            act(client, case, action, **body)
        statuses = ("requested", "in-progress", "completed")
        assert [status for status in statuses if found(client, "Task", f"status={status}")] == [task]
        assert found(client, "ServiceRequest", f"status={request}") == [referral]


def test_a_limited_key_finds_only_its_own_and_every_read_is_audited(api, clinic):
    other, limited = api(), api(own_cases_only=True)
    own = new_case(limited, {**REFERRED, "patient": {"identifier": "A-17", "sex": "female"}})
    theirs = new_case(other, {**REFERRED, "patient": {"identifier": "A-17", "sex": "male"}})
    new_case(other, {"patient": {"identifier": "B-2"}})
    for kind in RESOURCE_TYPES.keys() - {"Device", "CodeSystem"}:
        bundle = read(limited, kind, _include="*")
        assert theirs["id"] not in str(bundle) and "B-2" not in str(bundle)
        for hidden in set(found(other, kind)) - set(found(limited, kind)):
            valid(limited.get(f"/fhir/{kind}/{hidden}"), 404)
    for binary in ("image_id", "id"):
        valid(limited.get(f"/fhir/Binary/{theirs[binary]}"), 404)
    assert read(limited, f"Patient/{own['patient']['id']}")["gender"] == "female"
    with clinic.db.read() as session:
        reads = select(AuditEvent).filter_by(actor_id=limited.actor.id)
        assert {(event.action, str(event.subject_id)) for event in session.scalars(reads)} == {
            (f"case.{action}", own["id"]) for action in ("created", "listed")
        } | {(f"patient.{action}", own["patient"]["id"]) for action in ("listed", "viewed")}


def test_metadata_and_codes_are_public_and_errors_are_operation_outcomes(anonymous):
    statement = read(anonymous, "metadata")
    assert {each["type"] for each in statement["rest"][0]["resource"]} == {*RESOURCE_TYPES, "Binary"}
    token_url = statement["rest"][0]["security"]["extension"][0]["extension"][0]["valueUri"]
    assert token_url == anonymous.get("/fhir/.well-known/smart-configuration").json()["token_endpoint"]
    assert found(anonymous, "CodeSystem", "url=urn:lesionwise:finding") == ["finding"]
    for response, status, code in [
        (anonymous.get("/fhir/Patient"), 401, "login"),
        (anonymous.get("/fhir/Condition"), 404, "not-found"),
        (anonymous.delete("/fhir/Patient/1"), 405, "not-supported"),
    ]:
        assert valid(response, status)["issue"][0]["code"] == code


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(min_size=1, max_size=12) | st.sampled_from(["a\u00a0b", "urn:a b", "\x1c", "a\x0cb"]))
def test_whatever_was_typed_gives_valid_resources(api, text):
    client = api(own_cases_only=True)
    typed = {"patient": {"identifier": text, "issuer": text}, "external_id": text, "question": text}
    if post_case(client, typed, blank_picture()).is_success:
        assert read(client, "DiagnosticReport", _include="*")["total"] == 1

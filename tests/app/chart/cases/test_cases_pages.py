import html
import re
from uuid import uuid4

import pytest

from ml.schemas.presentation import Concern, LesionExam, PatientProfile
from ml.vocabulary import FINDINGS
from tests.app.arranged import arranged_case
from tests.samples import picture

MARKUP = "<img src=x onerror=alert(1)>"


def send(client, fields):
    return client.post("/cases/new", data=fields, files={"image": ("a.jpg", picture())})


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_the_form_has_every_declared_field(browser_client):
    page = browser_client().get("/cases/new").text
    declared = {
        "patient": PatientProfile.model_fields,
        "lesion": LesionExam.model_fields,
        "concern": Concern.model_fields,
        "findings": [finding.name for finding in FINDINGS],
    }
    names = {f"{part}.{name}" for part, fields in declared.items() for name in fields}
    assert names <= set(re.findall(r'name="([^"]+)"', page))
    assert all(finding.definition in words(page) for finding in FINDINGS)
    assert re.search(r"not used by the score: [^.]*ethnicity", words(page))


def test_the_same_form_is_one_case_and_a_changed_one_is_another(browser_client):
    client = browser_client()
    forms = [
        {"submission": "1"},
        {"submission": "1"},
        {"submission": "1", "patient.age": "5"},
        {"submission": "2"},
    ]
    first, again, changed, fresh = (send(client, form).headers["Location"] for form in forms)
    assert first == again
    assert len({first, changed, fresh}) == 3


def test_a_missing_photo_is_named(browser_client):
    response = browser_client().post("/cases/new", data={"patient.age": "5"}, headers={"HX-Request": "true"})
    assert response.status_code == 422
    assert 'data-field="image"' in response.text


def test_entered_text_stays_text(browser_client):
    client = browser_client("reviewer")
    case = send(client, {"patient.identifier": MARKUP, "question": MARKUP}).headers["Location"]
    ids = client.get(f"/api/v1{case}").json()
    patient, lesion = ids["patient"]["id"], ids["lesion"]["id"]
    paths = [case, "/cases", "/queue", case.replace("cases", "queue"), f"{case}/report", f"{case}/note"]
    paths += ["/patients", f"/patients/{patient}", f"/lesions/{lesion}", f"/cases/new?patient_id={patient}"]
    pages = [client.get(path) for path in paths]
    pages.append(
        client.post("/patients/known", data={"patient.identifier": MARKUP, "patient.issuer": "North"})
    )
    for page in [*pages, client.post("/cases/search", data={"patient_identifier": MARKUP})]:
        assert MARKUP not in page.text
        assert html.escape(MARKUP) in page.text


def test_the_list_keeps_its_filter_from_page_to_page(browser_client):
    client = browser_client()
    for name in ("P-1", "P-2"):
        send(client, {"patient.identifier": name, "concern.asks_expert": "true"})
    first = client.get("/cases?status=awaiting_review&limit=1").text
    second = client.get(html.unescape(re.search(r'href="([^"]*awaiting_review[^"]*cursor=[^"]*)"', first)[1]))
    assert re.findall(r">(P-\d)<", first + second.text) == ["P-2", "P-1"]
    assert "No cases here" in client.get("/cases?status=reviewed").text


def test_a_result_is_never_certain_and_a_low_bcc_score_is_not_benign(clinic, browser_client):
    client = browser_client()
    page = client.get(f"/cases/{arranged_case(clinic, client.user, 'likely_benign', risk=1e-9)}").text
    assert page.count('class="member"') == 30
    assert not re.search(r"\b(0|100)%", words(page))
    assert "outcome tone-good" in page
    with_findings = client.get(send(client, {"findings.vessels": "false"}).headers["Location"]).text
    assert "does not make a lesion benign" in words(with_findings)


def test_changed_findings_replace_the_old_even_by_nothing(browser_client):
    client = browser_client()
    case = send(client, {"findings.vessels": "true", "patient.age": "50"}).headers["Location"]
    assert re.search(r'name="findings.vessels" value="true" checked', client.get(f"{case}/findings").text)
    seen = {"assessment_id": client.get(f"/api/v1{case}").json()["assessment_id"]}
    client.post(f"{case}/findings", data={"findings.vessels": "", "patient.age": "50", **seen})
    changed = client.get(f"/api/v1{case}").json()
    assert (changed["findings"], changed["patient"]["age"]) == ({}, 50)
    assert changed["earlier_assessments"][0]["presentation"]["findings"] == {"vessels": True}


@pytest.mark.parametrize("role", ["clinician", "admin"])
def test_only_an_admin_is_offered_erasure(browser_client, role):
    client = browser_client(role)
    quick, named = (send(client, form).headers["Location"] for form in ({}, {"patient.identifier": "A"}))
    patient = f"/patients/{client.get(f'/api/v1{named}').json()['patient']['id']}"
    for path in (quick, patient):
        assert (f"/admin/erase{path}" in client.get(path).text) == (role == "admin")
    assert "/admin/erase" not in client.get(named).text


def test_a_findings_form_that_was_opened_before_another_assessment_changes_nothing(browser_client):
    client = browser_client()
    case = send(client, {"patient.age": "50"}).headers["Location"]
    seen = {"assessment_id": client.get(f"/api/v1{case}").json()["assessment_id"]}
    client.post(f"{case}/findings", data={"patient.age": "50", "concern.bleeding": "true", **seen})
    stale = client.post(f"{case}/findings", data={"patient.age": "51", **seen})
    assert stale.status_code == 409
    assert "The lesion bleeds: ticked" in words(stale.text).replace(" :", ":")
    for unnamed in ({}, {"assessment_id": str(uuid4())}):
        assert client.post(f"{case}/findings", data=unnamed).status_code == 422
    kept = client.get(f"/api/v1{case}").json()
    assert (kept["patient"]["age"], kept["concern"]["bleeding"]) == (50, True)

import html
import re
from types import SimpleNamespace

import pytest

from app.cases.models import CaseStatus
from app.cases.schemas import CaseView
from app.web.responses import templates
from ml.assessment import BccScores, ImageResult, Outcome
from ml.presentation import Concern, LesionExam, PatientProfile
from ml.vocabulary import DIAGNOSES, FINDINGS
from tests.samples import new_case, picture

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
    pages = [client.get(path) for path in (case, "/cases", "/queue", case.replace("cases", "queue"))]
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


@pytest.fixture
def benign(api):
    """A case that the model is as sure of as it can be."""
    case = CaseView.model_validate(new_case(api(), {"findings": {"vessels": False}}))
    image = ImageResult(
        probabilities={diagnosis: float(diagnosis == "nv") for diagnosis in DIAGNOSES},
        member_cancer_risks=[0] * 30,
        cannot_rule_out=["nv"],
        **dict.fromkeys(["cancer_risk", "entropy", "disagreement", "ambiguity", "unfamiliarity"], 0),
    )
    bcc = BccScores(findings=0, image=0, fused=0, effects={"vessels": 0})
    changes = {"outcome": Outcome.LIKELY_BENIGN, "advice": "Reassure.", "image": image, "bcc": bcc}
    assessment = case.assessment.model_copy(update=changes)
    return case.model_copy(update={"assessment": assessment, "referral": None, "status": CaseStatus.ASSESSED})


def result_page(case):
    actor = SimpleNamespace(id=1, name="A", role="clinician", has_role=lambda role: False)
    frame = {"actor": actor, "navigation": SimpleNamespace(sections={}), "csrf_token": "", "flash": ""}
    return templates.get_template("cases/case.html").render(case=case, **frame)


def test_a_result_is_never_certain_and_a_low_bcc_score_is_not_benign(benign):
    page = result_page(benign)
    assert page.count('class="member"') == 30
    assert not re.search(r"\b(0|100)%", words(page))
    assert "does not make a lesion benign" in words(page)
    assert "outcome tone-good" in page
    assert "Reassure." in page


@pytest.mark.parametrize("status", [CaseStatus.NEEDS_PLAN, CaseStatus.AWAITING_REVIEW])
def test_likely_benign_does_not_reassure_while_a_concern_stands(benign, status):
    page = result_page(benign.model_copy(update={"status": status}))
    assert "outcome tone-good" not in page
    assert "Reassure." not in page

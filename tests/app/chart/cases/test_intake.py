import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID, uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from app.chart.models import Case, CaseAssessment, Patient
from ml.vocabulary import DIAGNOSES
from tests.ml.photos.samples import dicom, lesion
from tests.samples import REFERRED, blank_picture, new_case, picture, post_case

DESIGN_EXAMPLE = {
    "patient": {"identifier": "A-17", "age": 67, "sex": "male"},
    "lesion": {"site": "head_neck", "size_mm": 6},
    "findings": {"arborizing_telangiectasia": True, "pigment_network": False},
}


def count(clinic, table):
    with clinic.db.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def stored_files(clinic):
    return list((clinic.settings.data_dir / "images").glob("??/*"))


def test_an_upload_is_stored_as_it_was_answered(api, clinic):
    client = api()
    response = post_case(client, DESIGN_EXAMPLE)
    case = response.json()
    assert response.status_code == 201
    assert client.get(response.headers["Location"]).json() == case
    assert case["patient"].items() >= DESIGN_EXAMPLE["patient"].items()
    assert case["lesion"].items() >= DESIGN_EXAMPLE["lesion"].items()
    assert case["findings"] == DESIGN_EXAMPLE["findings"]
    assert case["assessment"]["bcc"]["findings"] is not None
    assert clinic.images.get(UUID(case["image_id"])) == picture()
    assert case["images"][0]["sha256"] == hashlib.sha256(picture()).hexdigest()


@pytest.mark.real_model
def test_real_lesions_get_the_status_that_their_outcome_calls_for(api, shared_data):
    client, statuses = api(), {}
    wanted = {"likely_benign": "assessed", "suspicious": "needs_plan", "uncertain": "awaiting_review"}
    for path in sorted((shared_data / "originals").glob("*.jpg")):
        case = new_case(client, image=path.read_bytes())
        assessment = case["assessment"]
        assert (case["status"] == "awaiting_review") == assessment["refer_to_expert"]
        if assessment["outcome"] == "uncertain" or not assessment["reasons"]:
            assert list(assessment["image"]["probabilities"]) == list(DIAGNOSES)
            statuses[assessment["outcome"]] = case["status"]
        if statuses.keys() == wanted.keys():
            break
    assert statuses == wanted


def test_the_case_may_be_a_file_part_or_left_out(api):
    client = api()
    parts = {"image": ("a.jpg", picture()), "case": ("case.json", json.dumps(DESIGN_EXAMPLE))}
    assert client.post("/api/v1/cases", files=parts).json()["patient"]["age"] == 67
    assert new_case(client)["patient"]["id"] is None


@pytest.mark.parametrize(
    ("case", "field"),
    [
        ({"findings": {"pigment_netwrok": True}}, "findings.pigment_netwrok"),
        ({"patient": {"age": 200}}, "patient.age"),
        ({"patient": {"identifier": "a\0b"}}, "patient.identifier"),
        ({"patient": {"issuer": "St Mary's"}}, "patient"),
        ({"lesion": {"id": str(uuid4())}}, "lesion.id"),
        ({"lesoin": {}}, "lesoin"),
        ([], "case"),
    ],
)
def test_a_bad_case_is_refused_by_field_and_nothing_is_stored(api, clinic, case, field):
    response = post_case(api(), case)
    assert response.status_code == 422
    assert response.headers["Content-Type"] == "application/problem+json"
    assert [error["field"] for error in response.json()["errors"]] == [field]
    assert (count(clinic, Case), stored_files(clinic)) == (0, [])


def test_a_file_that_is_no_image_is_refused_with_the_cause(api, clinic):
    problem = post_case(api(), image=b"%PDF-1.7").json()
    assert (problem["status"], problem["code"]) == (422, "unsupported_format")
    assert "PDF" in problem["detail"]
    assert stored_files(clinic) == []


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters(), max_size=30))
def test_any_text_is_stored_as_typed_or_refused(api, text):
    client = api()
    response = post_case(client, {"question": text, "patient": {"identifier": f"<{text}>"}})
    assert response.status_code in (201, 422)
    if response.status_code == 201:
        assert client.get(response.headers["Location"]).json()["patient"]["identifier"] == f"<{text}>"


def test_a_question_refers_the_case(api):
    case = new_case(api(), {"question": "Shave or excise?"})
    assert case["assessment"]["refer_to_expert"]
    assert (case["status"], case["referral"]["question"]) == ("awaiting_review", "Shave or excise?")


def test_a_patient_is_known_by_identifier_and_issuer(api):
    client = api()
    ours, again, theirs = (
        new_case(client, {"patient": patient})["patient"]["id"]
        for patient in ({"identifier": "7"}, {"identifier": " 7 "}, {"identifier": "7", "issuer": "North"})
    )
    assert ours == again != theirs


def test_a_follow_up_inherits_from_its_lesion_and_may_not_contradict_it(api):
    client = api()
    first = new_case(client, DESIGN_EXAMPLE)
    same_lesion = {"id": first["lesion"]["id"]}
    second = new_case(client, {"lesion": same_lesion})
    assert second["patient"] == first["patient"]
    assert second["lesion"] == first["lesion"] | {"size_mm": None}
    other_patient = post_case(client, {"lesion": same_lesion, "patient": {"identifier": "B-2"}})
    assert other_patient.json()["code"] == "lesion_mismatch"


def test_dicom_fills_gaps_and_must_name_the_same_patient(api):
    client = api()
    file = dicom(lesion(), PatientID="A-17", PatientAge="012Y", PatientSex="F", BodyPartExamined="BACK")
    case = new_case(client, {"patient": {"identifier": "A-17", "sex": "other"}}, file)
    assert (case["patient"]["age"], case["patient"]["sex"], case["lesion"]["site"]) == (12, "other", "trunk")
    assert post_case(client, {"patient": {"identifier": "B-2"}}, file).json()["code"] == "patient_mismatch"


def test_a_retake_stays_open_and_a_new_photo_adds_an_assessment(api):
    client = api()
    first = new_case(client, DESIGN_EXAMPLE, blank_picture())
    assert (first["status"], first["assessment"]["image"]) == ("needs_retake", None)
    second = client.post(f"/api/v1/cases/{first['id']}/retake", files={"image": picture()}).json()
    assert [earlier["result"] for earlier in second["earlier_assessments"]] == [first["assessment"]]
    assert [image["id"] for image in second["images"]] == [first["image_id"], second["image_id"]]
    assert second["findings"] == first["findings"]


def test_new_findings_add_an_assessment_and_keep_the_rest(api):
    client = api()
    first = new_case(client, DESIGN_EXAMPLE | REFERRED)
    second = client.post(f"/api/v1/cases/{first['id']}/assessments", json={"findings": {"vessels": True}})
    case = second.json()
    assert (case["findings"], case["patient"]) == ({"vessels": True}, first["patient"])
    assert case["referral"]["id"] == first["referral"]["id"]
    assert case["earlier_assessments"][0]["presentation"]["findings"] == first["findings"]


def test_an_assessment_cannot_be_changed(api, clinic):
    new_case(api())
    with pytest.raises(TypeError, match="never changed"), clinic.db.write() as session:
        session.scalars(select(CaseAssessment)).one().model_version = "another"


def test_no_case_is_acknowledged_without_its_image(api, clinic):
    folder = clinic.settings.data_dir / "images"
    folder.rmdir()
    folder.touch()
    response = post_case(api())
    assert (response.status_code, response.json()["code"]) == (503, "image_store_unavailable")
    assert count(clinic, Case) == 0


@pytest.mark.settings(inference_workers=8)
def test_32_uploaders_at_once_all_succeed(api, clinic):
    client = api()
    with ThreadPoolExecutor(32) as uploaders:
        cases = list(uploaders.map(lambda _: new_case(client, DESIGN_EXAMPLE), range(32)))
    assert len({case["id"] for case in cases}) == count(clinic, Case) == 32
    assert count(clinic, Patient) == 1


@pytest.mark.settings(inference_workers=4)
def test_retries_under_one_key_make_one_case(api, clinic):
    client, key = api(), {"Idempotency-Key": "visit-9"}
    with ThreadPoolExecutor(4) as retries:
        ids = set(retries.map(lambda _: post_case(client, REFERRED, headers=key).json()["id"], range(4)))
    assert len(ids) == count(clinic, Case) == len(stored_files(clinic)) == 1
    assert post_case(client, DESIGN_EXAMPLE, headers=key).json()["code"] == "idempotency_key_reused"
    assert post_case(api(), REFERRED, headers=key).json()["id"] not in ids

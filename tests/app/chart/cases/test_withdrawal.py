"""A photo that was added to the wrong case."""

import io
from zipfile import ZipFile

from app.features.models.consent import record_basis
from app.features.models.export import export_confirmed
from app.features.models.schemas import NewTrainingBasis
from tests.samples import blank_picture, new_case, picture


def add(desk, case_id, part, image):
    return desk.client.post(f"/api/v1/cases/{case_id}/{part}", files={"image": image}).json()


def withdraw(desk, case_id, image_id):
    return desk.client.delete(f"/api/v1/cases/{case_id}/images/{image_id}")


def test_withdrawing_a_wrong_retake_brings_back_the_result_that_it_hid(desk, image_ending):
    case = new_case(desk.client, image=image_ending("suspicious"))
    wrong = add(desk, case["id"], "retake", image_ending("likely_benign"))["image_id"]
    desk.plan(case["id"], "discharge", note="It looks benign now.")
    after = withdraw(desk, case["id"], wrong).json()
    assert (after["assessment"], after["images"]) == (case["assessment"], case["images"])
    assert (after["need"], after["signoff"]) == ("plan", "preliminary")
    assert len(after["earlier_assessments"]) == 1
    assert desk.get(case["id"], f"/heat-map?image_id={wrong}").status_code == 404


def test_the_photo_that_is_left_is_assessed_with_the_findings_entered_since(desk, image_ending):
    case = new_case(desk.client, image=image_ending("likely_benign"))
    wrong = add(desk, case["id"], "retake", picture(1))["image_id"]
    desk.do(case["id"], "assessments", findings={"arborizing_telangiectasia": True})
    after = withdraw(desk, case["id"], wrong).json()
    assert (after["image_id"], after["standing"]["code"]) == (case["image_id"], "uncertain")


def test_a_withdrawn_photo_is_served_nowhere_and_warns_nobody(desk):
    case = new_case(desk.client, {"patient": {"identifier": "A"}})
    wrong = add(desk, case["id"], "context-images", picture(1))["images"][1]["id"]
    owner = new_case(desk.client, {"patient": {"identifier": "B"}}, picture(1))
    assert owner["warnings"]
    after = withdraw(desk, case["id"], wrong).json()
    assert (after["images"], after["assessment_id"]) == (case["images"], case["assessment_id"])
    assert desk.get(owner["id"]).json()["warnings"] == []
    for path in (f"/api/v1/cases/{case['id']}/image?image_id=", "/fhir/Media/", "/fhir/Binary/"):
        assert desk.client.get(path + wrong).status_code == 404


def test_a_withdrawn_photo_is_not_exported_under_this_lesions_diagnosis(desk, image_ending):
    other = desk.case("suspicious")
    case_id = new_case(desk.client, image=blank_picture())["id"]
    withdraw(desk, case_id, add(desk, case_id, "retake", image_ending("likely_benign"))["image_id"])
    for each in (other, case_id):
        desk.do(each, "histology", diagnosis="mel")
    record_basis(desk.clinic, desk.client.actor, new=NewTrainingBasis(basis="Ethics approval 12"))
    archive = ZipFile(io.BytesIO(b"".join(export_confirmed(desk.clinic, desk.client.actor))))
    assert sum(name.endswith(".png") for name in archive.namelist()) == 1


def test_a_case_cannot_withdraw_anothers_photo(desk):
    case, other = new_case(desk.client), new_case(desk.client)
    assert withdraw(desk, case["id"], other["image_id"]).status_code == 404


def test_the_page_withdraws_through_the_same_service(desk, browser_client):
    case = new_case(desk.client)
    wrong = add(desk, case["id"], "retake", picture(1))["image_id"]
    browser_client().post(f"/cases/{case['id']}/withdraw-photo", data={"image_id": wrong})
    assert desk.get(case["id"]).json()["image_id"] == case["image_id"]

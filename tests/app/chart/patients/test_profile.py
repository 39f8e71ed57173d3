"""A case entered without age or skin type takes them from the patient's other cases."""

import json
from datetime import timedelta
from uuid import UUID

import pytest
from sqlalchemy import update

from app.chart.models import Case
from app.chart.rebuild import rebuild_charts
from app.platform.storage.tables import now
from tests.ml.photos.samples import dicom, lesion
from tests.samples import blank_picture, new_case

BARE = {"patient": {"identifier": "A-17"}}


def case_of(client, **facts):
    return new_case(client, {"patient": {"identifier": "A-17", **facts}}, blank_picture())


def backdate(clinic, case, days):
    with clinic.db.engine.begin() as connection:
        moved = update(Case).filter_by(id=UUID(case["id"]))
        connection.execute(moved.values(created_at=now() - timedelta(days=days)))
    rebuild_charts(clinic)


def reassess(client, case, **parts):
    response = client.post(f"/api/v1/cases/{case['id']}/assessments", json=parts)
    assert response.status_code == 201
    return response.json()


@pytest.mark.parametrize("facts", [{"age": 9}, {"age": 40, "fitzpatrick": 6}])
def test_a_new_lesion_of_a_patient_outside_the_evidence_is_never_cleared(api, image_ending, facts):
    client, image = api(), image_ending("likely_benign")
    case_of(api(), **facts)
    unstored = client.post("/api/v1/assess", files={"image": image}, data={"case": json.dumps(BARE)}).json()
    case = new_case(client, BARE, image)
    assert case["patient"].items() >= facts.items()
    assert (case["status"], unstored["outcome"]) == ("awaiting_review", "uncertain")


def test_a_follow_up_learns_from_the_patients_other_lesions(api):
    client = api()
    first = case_of(client)
    case_of(client, age=9)
    assert new_case(client, {"lesion": {"id": first["lesion"]["id"]}})["patient"]["age"] == 9


def test_a_case_assessed_again_takes_what_its_record_has_come_to_hold(api, image_ending):
    client, image = api(), image_ending("likely_benign")
    unusable, cleared = new_case(client, image=blank_picture()), new_case(client, BARE, image)
    case_of(client, age=9)
    client.put(f"/api/v1/cases/{unusable['id']}/filing", json=BARE).raise_for_status()
    retaken = client.post(f"/api/v1/cases/{unusable['id']}/retake", files={"image": image}).json()
    for case in (retaken, reassess(client, cleared)):
        assert (case["patient"]["age"], case["assessment"]["outcome"]) == (9, "uncertain")


def test_a_dicom_files_age_comes_before_the_records(api):
    client = api()
    first = case_of(client, age=30)
    for known in (BARE, {"lesion": {"id": first["lesion"]["id"]}}):
        case = new_case(client, known, dicom(lesion(), PatientID="A-17", PatientAge="012Y"))
        assert case["patient"]["age"] == 12
        reassess(client, case, patient={"age": 30})


def test_what_is_entered_wins_and_only_the_gap_is_filled(api):
    client = api()
    case_of(client, age=9, fitzpatrick=5)
    patient = case_of(client, age=19)["patient"]
    assert (patient["age"], patient["fitzpatrick"]) == (19, 5)


def test_nothing_comes_from_another_issuers_patient_and_a_key_is_shown_only_what_its_own_cases_say(api):
    case_of(api(), age=9, fitzpatrick=5)
    narrowed = api(own_cases_only=True)
    for case, referred in ((case_of(api(), issuer="Elsewhere"), False), (case_of(narrowed), True)):
        assert (case["patient"]["age"], case["patient"]["fitzpatrick"]) == (None, None)
        assert case["assessment"]["refer_to_expert"] == referred
    case_of(narrowed, age=10)
    assert case_of(narrowed)["patient"]["age"] == 10


def test_a_patient_seen_every_few_months_still_grows_older(api, clinic):
    client = api()
    for days, age in ((800, 16), (600, 16), (400, 17), (200, 17)):
        backdate(clinic, case_of(client, age=age), days)
    assert case_of(client)["patient"]["age"] == 18


def test_a_correction_counts_as_the_last_word_but_a_mere_reassessment_does_not(api):
    client = api()
    mistyped = case_of(client, age=70)
    copied = case_of(client)
    reassess(client, mistyped, patient={"age": 40})
    reassess(client, copied, findings={"ulceration": False})
    assert case_of(client)["patient"]["age"] == 40


def test_a_case_moved_from_another_patient_does_not_make_a_child_an_adult(api):
    client = api()
    case_of(client, age=9, fitzpatrick=5)
    misfiled = new_case(client, {"patient": {"identifier": "B", "age": 60, "fitzpatrick": 2}})
    client.put(f"/api/v1/cases/{misfiled['id']}/filing", json=BARE).raise_for_status()
    patient = case_of(client)["patient"]
    assert (patient["age"], patient["fitzpatrick"]) == (9, 5)


def test_a_birthday_does_make_a_child_an_adult(api):
    client = api()
    case_of(client, age=17)
    case_of(client, age=18)
    assert case_of(client)["patient"]["age"] == 18


def test_forms_show_what_the_record_holds_though_the_newest_case_is_bare(api, browser_client):
    case_of(api(), age=9, fitzpatrick=5)
    bare = case_of(api(own_cases_only=True))
    browser = browser_client()
    for query in ({"patient_id": bare["patient"]["id"]}, {"lesion_id": bare["lesion"]["id"]}):
        page = browser.get("/cases/new", params=query).text
        assert "9 y · Fitzpatrick V" in page
        assert 'value="9"' not in page  # or it would pass for something said in the new case

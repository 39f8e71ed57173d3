import pytest

from tests.app.arranged import arranged_case
from tests.samples import all_pages


@pytest.fixture
def admin(api):
    return api("admin")


def record(client, case_id, **result):
    return client.post(f"/api/v1/cases/{case_id}/histology", json=result)


def missed(admin):
    return [case["id"] for case in all_pages(admin, "/api/v1/histology/missed-cancers", limit=1)]


def test_a_correction_names_what_it_corrects_and_overwrites_nothing(admin, clinic):
    case_id = arranged_case(clinic, admin.actor, "suspicious")
    first = record(admin, case_id, diagnosis="nv", note="Punch").json()["histology"]
    assert record(admin, case_id, diagnosis="mel").status_code == 409
    case = record(admin, case_id, diagnosis="other_malignant", amends=first["id"]).json()
    assert record(admin, case_id, diagnosis="bcc", amends=first["id"]).status_code == 409
    assert case["histology"]["is_cancer"]
    assert case["histology_results"] == [first, case["histology"]]
    assert [each["histology"] for each in all_pages(admin, "/api/v1/histology")] == [case["histology"]]


def test_a_cancer_shown_as_likely_benign_reaches_the_clinician_until_withdrawn(admin, clinic, browser_client):
    clinician = browser_client()
    case_id = arranged_case(clinic, clinician.user, "likely_benign")
    assert case_id not in clinician.get("/home").text
    case = record(admin, case_id, diagnosis="mel").json()
    assert (case["status"], missed(admin)) == ("needs_plan", [case_id])
    assert case_id in clinician.get("/home").text
    case = record(admin, case_id, withdrawn=True, amends=case["histology"]["id"]).json()
    assert (case["status"], case["histology"], missed(admin)) == ("assessed", None, [])
    assert all_pages(admin, "/api/v1/histology") == []
    assert record(admin, case_id, diagnosis="nv").status_code == 201


def test_a_cancer_is_missed_if_any_assessment_or_earlier_visit_cleared_it(admin, clinic):
    reassessed = arranged_case(clinic, admin.actor, "likely_benign", "suspicious")
    first_visit = arranged_case(clinic, admin.actor, "likely_benign", days_ago=200)
    second_visit = arranged_case(clinic, admin.actor, "suspicious", follows=first_visit)
    caught = arranged_case(clinic, admin.actor, "uncertain")
    for case_id in (reassessed, second_visit, caught):
        record(admin, case_id, diagnosis="bcc")
    record(admin, arranged_case(clinic, admin.actor, "likely_benign"), diagnosis="other_benign")
    assert missed(admin) == [second_visit, reassessed]


@pytest.mark.parametrize(
    "result",
    [{}, {"withdrawn": True}, {"diagnosis": "other"}, {"diagnosis": "nv", "reported_on": "2999-01-01"}],
)
def test_an_incomplete_or_impossible_result_is_refused(admin, clinic, result):
    assert record(admin, arranged_case(clinic, admin.actor, "suspicious"), **result).status_code == 422

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.chart.patients.search import search_patients
from app.chart.schemas.patients import PatientSearch
from tests.app.arranged import arranged_case
from tests.app.chart.cases.test_query_plans import plan_of
from tests.samples import all_pages

IDENTIFIERS = ["AB-1", "ab-10", "AB_2", "AB%3", "Straße 4", "ÉCOLE-5", "Иванов", "李6", "AC"]


def search(client, start, **options):
    return client.post("/api/v1/patients/search", json={"identifier": start, **options}).json()


@pytest.fixture
def client(clinic, api):
    client = api()
    for identifier in IDENTIFIERS:
        arranged_case(clinic, client.actor, "likely_benign", patient=identifier)
    return client


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(IDENTIFIERS), st.integers(1, 8), st.sampled_from([str.upper, str.lower, str]))
def test_a_search_finds_just_the_identifiers_that_begin_so(client, identifier, length, in_case):
    start = in_case(identifier[:length]).strip()
    expected = {each for each in IDENTIFIERS if each.casefold().startswith(start.casefold())}
    assert {patient["identifier"] for patient in search(client, start)["items"]} == expected


def test_an_exact_match_is_first_and_the_rest_are_admitted_to(client):
    found = search(client, "ab-1", limit=1)
    assert ([patient["identifier"] for patient in found["items"]], found["more"]) == (["AB-1"], True)
    assert [each["identifier"] for each in all_pages(client, "/api/v1/patients", limit=4)] == IDENTIFIERS[
        ::-1
    ]


def test_a_key_limited_to_its_own_cases_sees_only_those(clinic, api, client):
    limited = api(own_cases_only=True)
    own = arranged_case(clinic, limited.actor, "retake", patient="AB-1")
    (patient,) = search(limited, "a")["items"]
    assert patient["lesion_count"] == 1
    lesions = limited.get(f"/api/v1/patients/{patient['id']}").json()["lesions"]
    assert [case["id"] for lesion in lesions for case in lesion["cases"]] == [own]
    assert limited.get(f"/api/v1/patients/{search(client, 'ac')['items'][0]['id']}").status_code == 404


def test_a_patient_has_lesions_and_a_lesion_has_cases_over_time(clinic, api):
    client = api()
    first = arranged_case(clinic, client.actor, "retake", patient="P", side="left", days_ago=90)
    other = arranged_case(clinic, client.actor, "retake", patient="P", days_ago=30)
    later = arranged_case(clinic, client.actor, "suspicious", follows=first)
    lesions = client.get(f"/api/v1/patients/{search(client, 'p')['items'][0]['id']}").json()["lesions"]
    assert [[case["id"] for case in lesion["cases"]] for lesion in lesions] == [[later, first], [other]]
    assert client.get(f"/api/v1/lesions/{lesions[0]['id']}").json() == {**lesions[0], "more": False}


@pytest.mark.parametrize("database_url", [None])
def test_a_search_reads_an_index_and_sorts_nothing(clinic, api):
    actor = api().actor
    (step,) = plan_of(clinic, lambda: search_patients(clinic, actor, search=PatientSearch(identifier="a")))
    assert step.startswith("SEARCH patients USING INDEX ix_patients_search_key")

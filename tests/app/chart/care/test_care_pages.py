import re

import pytest

from app.chart.care.worklists import Worklist
from tests.app.arranged import arranged_case
from tests.samples import new_case, picture
from tests.scripted import picture_ending


@pytest.fixture
def database_url():
    return None


def test_a_long_list_leads_from_the_home_page_to_all_of_it(clinic, browser_client):
    client = browser_client()
    for number in range(7):
        arranged_case(clinic, client.user, "suspicious", patient=f"P-{number}")
    assert client.get("/").headers["Location"] == "/home"
    home = client.get("/home").text
    everything = client.get(re.search(r'href="([^"]+)">Show all 7', home)[1]).text
    assert [len(re.findall(r">P-\d<", page)) for page in (home, everything)] == [6, 7]
    for name in set(Worklist) - {Worklist.PLANS}:
        assert "Nothing is left" in client.get(f"/home/{name}").text


def test_a_quick_case_gains_a_context_photo_and_a_patient(clinic, browser_client):
    client = browser_client()
    case = f"/cases/{arranged_case(clinic, client.user, 'retake')}"
    client.post(f"{case}/context", files={"image": ("back.jpg", picture(1))})
    client.post(f"{case}/filing", data={"patient.identifier": "A-1", "side": "left"})
    page = client.get(case).text
    assert all(words in page for words in ("Context photo 1", "<h1><bdi>A-1</bdi></h1>", "Lesion 1: left"))
    assert ">A-1<" in client.post("/patients/search", data={"identifier": " "}).text


def test_the_follow_up_picker_says_when_it_leaves_lesions_out(clinic, browser_client, monkeypatch):
    client = browser_client()
    monkeypatch.setattr("app.chart.patients.records.MOST_CASES", 2)
    for lesions in range(1, 4):
        arranged_case(clinic, client.user, "retake", patient="A-1")
        picker = client.post("/patients/known", data={"patient.identifier": "A-1"}).text
        assert ("Only the 2 lesions seen most recently" in picker) == (lesions > 2)


def test_the_form_knows_a_patient_by_any_identifier_and_before_their_first_case(api, browser_client):
    record = {
        "identifier": "A-1",
        "name": "<Zoë> O'Neill",
        "birth_date": "1960-03-04",
        "immunosuppressed": True,
    }
    api().post("/api/v1/patients", json=record | {"other_identifiers": [{"identifier": "NHS-9"}]})
    for identifier in ("a-1", "nhs-9"):
        found = browser_client().post("/patients/known", data={"patient.identifier": identifier}).text
        for words in ("Known patient", "&lt;Zoë&gt; O&#39;Neill · born <time", "Immunosuppressed: yes"):
            assert words in found
        assert "Which lesion" not in found


def test_a_case_gains_a_view_a_close_up_and_symptoms(api, browser_client):
    client, rest = browser_client(), api()
    first = new_case(rest, image=picture_ending("suspicious"))
    path = f"/cases/{first['id']}"
    client.post(
        f"{path}/retake",
        files={"image": ("b.jpg", picture_ending("likely_benign"))},
        data={"further_view": "true"},
    )
    client.post(f"{path}/context", files={"image": ("c.jpg", picture(1))}, data={"close_up": "true"})
    client.post(f"{path}/lesion-history", data={"duration": "weeks", "symptoms[]": ["itching", "pain"]})
    case, page = rest.get(f"/api/v1{path}").json(), client.get(path).text
    assert (case["image_id"], len(case["view_ids"])) == (first["image_id"], 2)
    for words in ("Other views", "Close-up 1", "<dd>Weeks</dd>", "<dd>Itching, Pain</dd>"):
        assert words in page
    assert "Earlier in this case" not in page

import re

import pytest

from app.chart.care.worklists import Worklist
from tests.app.arranged import arranged_case
from tests.samples import picture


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
    assert all(words in page for words in ("Context photo 1", "<h1>A-1</h1>", "Site not recorded, left"))
    assert ">A-1<" in client.post("/patients/search", data={"identifier": " "}).text
